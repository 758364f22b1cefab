// A game in progress. The server lists the legal moves, and each of them is given a control here.

import { api } from "./api.js";
import { arrivals, drawBoard } from "./board.js";
import { illustrated, moveInWords } from "./cards.js";
import { $, calm, fill, h, keepingFocus, once, percent, toast } from "./dom.js";
import { drawPanels } from "./panels.js";

const PAUSE = 600; // Milliseconds for which one's own move stands alone before the answer shows.
const BUTTONS = {
  "draw main": "Draw a main card",
  "draw tactic": "Draw a tactic card",
  "to discard": "Discard it",
  pass: "Pass",
  end: "End the turn",
};
const EXTRAS = { claim: "Claim", retreat: "Retreat", oil: "Pour oil" };
const RESULTS = { won: "You win", lost: "You lose", drawn: "A draw" };

export class Play {
  constructor(state, { review, newGame }) {
    Object.assign(this, { review, newGame, chosen: null, hint: null, fresh: [], busy: false, open: true });
    this.path = `tables/${encodeURIComponent(state.id)}`;
    this.accept(state);
  }

  leave() {
    this.open = false;
  }

  accept(state) {
    const earlier = this.state;
    if (!this.open || state.version < earlier?.version) return;
    this.state = state;
    if (state.version !== earlier?.version) {
      const news = state.log.slice(earlier?.log.length ?? state.log.length);
      const answered = news.some((event) => !event.mine);
      this.fresh = answered ? arrivals(earlier.scene, state.scene, 1) : [];
      this.chosen = this.hint = null;
      $("spoken").textContent = news.flatMap((event) => event.told).join(" ");
    }
    this.draw();
    if (state.thinking) this.awaitAnswer();
  }

  async awaitAnswer() {
    if (this.waiting) return;
    this.waiting = true;
    try {
      const pause = new Promise((done) => setTimeout(done, calm() ? 0 : PAUSE));
      const [state] = await Promise.all([api("GET", `${this.path}?wait=true`), pause]);
      this.waiting = false;
      this.accept(state.version < this.state.version ? this.state : state);
    } catch (error) {
      this.waiting = false;
      if (this.open) toast(error.message);
    }
  }

  async refresh() {
    await api("GET", this.path).then((state) => this.accept(state), (error) => toast(error.message));
  }

  async send(action, more = {}) {
    if (this.busy) return;
    this.busy = true;
    $("board").setAttribute("aria-busy", "true");
    try {
      this.accept(await api("POST", `${this.path}/${action}`, { version: this.state.version, ...more }));
    } catch (error) {
      toast(error.message);
      if (error.status === 409) await this.refresh();
    } finally {
      this.busy = false;
      $("board").removeAttribute("aria-busy");
    }
  }

  // The handler that plays a move, or undefined if the move is not legal.
  playing(move) {
    return this.state.legal.includes(move) ? () => this.send("move", { move }) : undefined;
  }

  laneMove(number) {
    return this.chosen ? `${this.chosen}@${number}` : `to ${number}`;
  }

  choose(name) {
    this.chosen = this.chosen === name ? null : name;
    this.draw();
    if (this.chosen && document.body.classList.contains("keyboard")) {
      (document.querySelector(".lane.lit .stone") ?? $("choices").querySelector("button"))?.focus();
    }
  }

  async askForHint() {
    if (this.hint || !this.state.legal.length) return;
    const version = this.state.version;
    this.hint = { moves: [] };
    this.draw();
    let hint = null;
    try {
      hint = await api("POST", `${this.path}/hint`, { version });
    } catch (error) {
      toast(error.message);
      if (error.status === 409) await this.refresh();
    }
    if (!this.open || this.state.version !== version) return;
    this.hint = hint;
    this.draw();
  }

  onKey(key) {
    if (key === "h") this.askForHint();
    else if (key === "u" && this.state.can_undo) this.send("undo");
    else if (key === "escape" && this.chosen) {
      const name = this.chosen;
      this.choose(name);
      document.querySelector(`[data-key="card ${name}"]`)?.focus();
    } else if (/^[1-9]$/.test(key)) this.playing(this.laneMove(key))?.();
    else if (key.startsWith("arrow")) {
      const controls = [...$("board").querySelectorAll("button")];
      const step = key === "arrowleft" || key === "arrowup" ? -1 : 1;
      controls.at((controls.indexOf(document.activeElement) + step) % controls.length)?.focus();
    } else return false;
    return true;
  }

  controls() {
    const { legal, scene } = this.state;
    const best = this.hint?.moves[0]?.[0] ?? "";
    const [bestCard, bestLane] = [best.replace(/^(pick|discard) |@.*/, ""), best.match(/(?:@|^to )(\d+)/)?.[1]];
    const playable = (name) => legal.some((move) => move.replace(/^discard |@.*/, "") === name);
    return {
      card: (name) => {
        const marks = [name === bestCard && "advised"];
        const pick = this.playing(`pick ${name}`);
        if (pick) return { action: pick, marks: [...marks, "lit"] };
        if (!playable(name)) {
          const idle = scene.hands[0].includes(name) && scene.hands[0].some(playable);
          return { marks: [idle && "idle"] };
        }
        const pressed = name === this.chosen;
        return { action: () => this.choose(name), pressed, marks: [...marks, pressed && "chosen"] };
      },
      lane: (number) => ({
        action: this.playing(this.laneMove(number)),
        marks: [String(number) === bestLane && [null, bestCard].includes(this.chosen) && "advised"],
      }),
      // A lit lane is one target, so that a tap meant to play a card cannot retreat.
      extras: (number) =>
        !this.playing(this.laneMove(number)) &&
        Object.entries(EXTRAS).map(([verb, label]) => this.moveButton(`${verb} ${number}`, label, `${label}: lane ${number}`)),
    };
  }

  moveButton(move, label, spoken) {
    const action = this.playing(move);
    const marks = [!spoken && "primary", move === this.hint?.moves[0]?.[0] && "advised"];
    const attributes = { class: marks, "aria-label": spoken, "data-move": move, "data-key": move };
    return action && h("button", { ...attributes, onclick: once(action) }, label);
  }

  button(label, action, attributes = {}) {
    return h("button", { "data-key": label, onclick: once(action), ...attributes }, label);
  }

  choices() {
    const { state, chosen } = this;
    if (state.failed) return this.button("Ask again", () => this.send("retry"), { class: "primary" });
    if (state.result) {
      const onward = state.has_next_game ? ["Next game", () => this.send("next")] : ["Play again", this.newGame];
      return [this.button("Review", this.review), this.button(...onward, { class: "primary" })];
    }
    return [
      chosen && this.moveButton(chosen, `Play ${chosen}`),
      chosen && this.moveButton(`discard ${chosen}`, ["Discard ", illustrated(chosen)]),
      Object.entries(BUTTONS).map(([move, label]) => this.moveButton(move, label)),
    ];
  }

  status() {
    const { state, chosen } = this;
    if (state.failed) return `${state.opponent} failed to move. The server's terminal says why.`;
    if (state.result) return state.scene.status;
    if (state.thinking) return `${state.opponent} is thinking…`;
    if (chosen in state.rules.tactics) return `${chosen}: ${state.rules.tactics[chosen]}`;
    if (state.legal.some((move) => move.startsWith(`${chosen}@`))) {
      return `Choose a ${state.rules.siege ? "tile" : "stone"} for ${chosen}.`;
    }
    const stuck = state.scene.status.includes("play a card") && !state.legal.some((move) => /^[A-Z]/.test(move));
    if (!stuck) return state.scene.status;
    const verbs = ["retreat", "discard", "pass"].filter((verb) => state.legal.some((move) => move.startsWith(verb)));
    return `Your move: no main card can be placed, so ${verbs.join(" or ")}.`;
  }

  advice() {
    const { state, hint } = this;
    const notes = [
      state.standing && h("p", { class: "standing" }, state.standing),
      state.unsaved && h("p", { class: "warning" }, "The server cannot save this game in its folder."),
    ];
    if (state.result) {
      const link = h("a", { href: `api/${this.path}/record`, download: "record.json" }, "Download the record");
      const kept = state.file && !state.unsaved && `. It is also kept in ${state.file}.`;
      return [h("h2", { class: ["result", state.result] }, RESULTS[state.result]), notes, h("p", {}, link, kept)];
    }
    const buttons = h(
      "div",
      { class: "buttons" },
      this.button("Hint", () => this.askForHint(), { disabled: !state.legal.length, "aria-keyshortcuts": "h" }),
      this.button("Undo", () => this.send("undo"), { disabled: !state.can_undo, "aria-keyshortcuts": "u" }),
    );
    if (!hint?.agent) return [notes, buttons, hint && h("p", {}, "Thinking…")];
    const row = ([move, share]) =>
      h(
        "button",
        { class: "ranked", "--share": percent(share), "data-key": `hint ${move}`, onclick: once(this.playing(move)) },
        h("span", {}, moveInWords(move, state.rules)),
        h("span", {}, percent(share)),
      );
    const estimate = hint.win === null ? `${hint.agent} would play:` : [`${hint.agent} puts your chance to win at `, h("b", {}, percent(hint.win))];
    return [notes, buttons, h("p", { id: "estimate" }, estimate), hint.moves.filter(([, share], i) => !i || share >= 0.005).map(row)];
  }

  draw() {
    const { scene, rules, opponent, log, result, thinking, version } = this.state;
    keepingFocus(() => {
      drawPanels(scene, rules, `${rules.name} against ${opponent}`, log);
      const farName = rules.siege ? `${scene.names[1]} (${opponent})` : opponent;
      const names = [rules.siege ? scene.names[0] : "You", farName];
      drawBoard({ ...scene, names }, rules, { controls: this.controls(), fresh: this.fresh });
      fill($("status"), illustrated(this.status()));
      fill($("choices"), this.choices());
      fill($("advice"), this.advice());
      const answer = log.slice(log.findLastIndex((event) => event.mine) + 1).flatMap((event) => event.told);
      fill($("latest"), illustrated(answer.filter((sentence) => sentence !== scene.status).join(" ")));
    });
    Object.assign($("table").dataset, { mode: result ? "over" : thinking ? "waiting" : "play", version });
    if (document.activeElement === document.body && document.body.classList.contains("keyboard")) {
      ($("board").querySelector("#choices .primary, .lit.card, .lit .stone") ?? $("near").querySelector("button"))?.focus();
    }
  }
}
