// A game in progress. The server lists the legal moves, and each of them is given a control here.

import { api } from "./api.js";
import { arrivals, drawBoard } from "./board.js";
import { illustrated, moveInWords } from "./cards.js";
import { $, calm, fill, h, keepingFocus, once, percent, toast } from "./dom.js";
import { drawClaims, drawPanels } from "./panels.js";

const PAUSE = 600; // Milliseconds for which one's own move stands alone before the answer shows.
const LONGEST_RETRY = 4000; // Milliseconds between requests to a server that does not answer.
const BUTTONS = {
  "draw main": "Draw a main card",
  "draw tactic": "Draw a tactic card",
  "to discard": "Discard it",
  pass: "Pass",
  end: "End the turn",
};
const EXTRAS = { claim: "Claim", retreat: "Retreat", oil: "Pour oil" };
const RESULTS = { won: "You win", lost: "You lose", drawn: "A draw" };
const MATCH_RESULTS = { won: "You win the match", lost: "You lose the match", drawn: "The match is drawn" };
const CHOICES = [
  [/^claim /, "claim"],
  [/^oil /, "pour oil"],
  [/^retreat /, "retreat"],
  [/^(?!pass$)[a-z]+\d?(@|$)/, "play a tactic card"],
  [/^discard /, "discard a card"],
  [/^pass$/, "pass"],
];

// The person's last turn, or as much of the present one as he has played, and all that has followed.
function latestTurns(log) {
  const last = log.findLastIndex((event) => event.mine);
  return log.slice(log.findLastIndex((event, i) => i < last && !event.mine) + 1);
}

export class Play {
  constructor(state, { review, newGame, lost }) {
    Object.assign(this, { review, newGame, lost, rules: state.rules, chosen: null, hint: null, fresh: [], busy: false, open: true, failures: 0 });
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
    if (state.version !== earlier?.version) {
      drawClaims(latestTurns(state.log));
      $("log").scrollTop = 0;
      if ($("discard").querySelector(".lit")) $("discard").scrollIntoView({ block: "nearest" });
    }
    if (state.thinking) this.awaitAnswer();
  }

  async awaitAnswer() {
    if (this.waiting) return;
    this.waiting = true;
    try {
      const pause = new Promise((done) => setTimeout(done, calm() ? 0 : PAUSE));
      const [state] = await Promise.all([api("GET", `${this.path}?wait=true`), pause]);
      this.waiting = false;
      this.failures = 0;
      this.accept(state.version < this.state.version ? this.state : state);
    } catch (error) {
      this.waiting = false;
      if (!this.open) return;
      if (error.status === 404) return this.lost();
      this.failures += 1;
      this.draw();
      setTimeout(() => this.open && this.awaitAnswer(), Math.min(LONGEST_RETRY, 150 * 2 ** this.failures));
    }
  }

  async refused(error) {
    if (error.status === 404) return this.lost();
    toast(error.message);
    if (error.status === 409) await this.refresh();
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
      await this.refused(error);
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
    drawClaims([]);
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
      await this.refused(error);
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
      const controls = [...$("board").querySelectorAll("button:enabled")].filter((button) => button.offsetParent);
      const step = key === "arrowleft" || key === "arrowup" ? -1 : 1;
      controls.at((controls.indexOf(document.activeElement) + step) % controls.length)?.focus();
    } else return false;
    return true;
  }

  controls() {
    const { legal, unplayable, can_undo, result } = this.state;
    const best = this.hint?.moves[0]?.[0] ?? "";
    const [bestCard, bestLane] = [best.replace(/^(pick|discard) |@.*/, ""), best.match(/(?:@|^to )(\d+)/)?.[1]];
    const playable = (name) => legal.some((move) => move.replace(/^discard |@.*/, "") === name);
    return {
      card: (name) => {
        const marks = [name === bestCard && "advised"];
        const pick = this.playing(`pick ${name}`);
        if (pick) return { action: pick, marks: [...marks, "lit"] };
        const why = name in unplayable && this.whyNot(name);
        if (!playable(name) && !why) return {};
        const pressed = name === this.chosen;
        return { action: () => this.choose(name), pressed, why, marks: [...marks, pressed && "chosen", why && "idle"] };
      },
      lane: (number) => ({
        action: this.playing(this.laneMove(number)),
        marks: [String(number) === bestLane && [null, bestCard].includes(this.chosen) && "advised"],
      }),
      // A lit lane is one target, so that a tap meant to play a card cannot retreat.
      extras: (number) =>
        !this.playing(this.laneMove(number)) &&
        Object.entries(EXTRAS).map(([verb, label]) => this.moveButton(`${verb} ${number}`, label, `${label}: lane ${number}`)),
      tools:
        !result &&
        h(
          "div",
          { class: "tools" },
          this.button("Hint", () => this.askForHint(), { disabled: !legal.length, "aria-keyshortcuts": "h" }),
          this.button("Undo", () => this.send("undo"), { disabled: !can_undo, "aria-keyshortcuts": "u" }),
        ),
    };
  }

  whyNot(name) {
    return `${name} cannot be played: ${this.state.unplayable[name]}.`;
  }

  moveButton(move, label, spoken) {
    const action = this.playing(move);
    const bright = move.startsWith("claim") || (!spoken && move !== "end");
    const marks = [bright && "primary", move === this.hint?.moves[0]?.[0] && "advised"];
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
      const onward = state.has_next_game ? ["Next game", () => this.send("next")] : ["Play again", () => this.newGame(state.wish)];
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
    if (state.match_result) return state.standing;
    if (state.result) return state.scene.status;
    if (this.failures > 1) return "The server does not answer. Trying again…";
    if (state.thinking) return `${state.opponent} is thinking…`;
    if (chosen in state.unplayable) return this.whyNot(chosen);
    return (state.scene.facts.includes("last turn") ? "This is the last turn. " : "") + this.task();
  }

  task() {
    const { state, chosen } = this;
    const lane = state.rules.siege ? "tile" : "stone";
    const where = state.legal.some((move) => move.startsWith(`${chosen}@`)) ? `Choose a ${lane} for ${chosen}.` : "";
    if (chosen in state.rules.tactics) return `${chosen}: ${state.rules.tactics[chosen]} ${where}`;
    if (where) return where;
    if (!state.scene.status.includes("play a card")) return state.scene.status;
    if (state.legal.some((move) => /^[A-Z]/.test(move))) {
      const isFirst = !state.log.some((event) => event.mine);
      return isFirst ? `Your move: click a card in your hand, then a ${lane} to play it on.` : state.scene.status;
    }
    const open = CHOICES.filter(([pattern]) => state.legal.some((move) => pattern.test(move))).map(([, words]) => words);
    const choices = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(open);
    return `Your move: no main card can be placed. You ${open.length > 1 ? "may" : "must"} ${choices}.`;
  }

  advice() {
    const { state, hint } = this;
    const notes = [
      state.standing && h("p", { class: "standing" }, state.standing),
      state.match_result && h("p", {}, `The last game: ${state.scene.status.replace(":", ",").toLowerCase()}`),
      state.earlier_games > 0 && !state.result && h("div", { class: "buttons" }, this.button(`Review game ${state.earlier_games}`, this.review)),
      state.unsaved && h("p", { class: "warning" }, "The server cannot save this game in its folder."),
    ];
    if (state.result) {
      const link = h("a", { href: `api/${this.path}/record`, download: "record.json" }, "Download the record");
      const kept = state.file && !state.unsaved && `. It is also kept in ${state.file}.`;
      const heading = MATCH_RESULTS[state.match_result] ?? RESULTS[state.result] + (state.standing ? " this game" : "");
      return [h("h2", { class: ["result", state.match_result || state.result] }, heading), notes, h("p", {}, link, kept)];
    }
    if (!hint?.agent) return [notes, hint && h("p", {}, "Thinking…")];
    const row = ([move, share]) =>
      h(
        "button",
        { class: "ranked", "--share": percent(share), "data-key": `hint ${move}`, onclick: once(this.playing(move)) },
        h("span", {}, moveInWords(move, state.rules)),
        h("span", {}, percent(share)),
      );
    const estimate = hint.win === null ? `${hint.agent} would play:` : [`${hint.agent} puts your chance to win at `, h("b", {}, percent(hint.win))];
    const legend = `The percentages below say how strongly ${hint.agent} prefers each move. They are not chances to win.`;
    const rows = hint.moves.filter(([, share], i) => !i || share >= 0.005).map(row);
    return [notes, h("p", { id: "estimate" }, estimate), h("p", { class: "legend" }, legend), rows];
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
      const advised = this.hint?.agent && ["Hint: ", moveInWords(this.hint.moves[0][0], rules), "."];
      fill($("latest"), advised || illustrated(answer.filter((sentence) => sentence !== scene.status).join(" ")));
    });
    Object.assign($("table").dataset, { mode: result ? "over" : thinking ? "waiting" : "play", version });
    if (document.activeElement === document.body && document.body.classList.contains("keyboard")) {
      ($("board").querySelector(".primary, .lit.card, .lit .stone") ?? $("near").querySelector(".hand button"))?.focus();
    }
  }
}
