// Stepping through a game, with a graph of the win estimate and the largest mistakes.

import { arrivals, drawBoard, turnedRound } from "./board.js";
import { illustrated, moveInWords } from "./cards.js";
import { $, fill, h, keepingFocus, percent, svg } from "./dom.js";
import { drawClaims, drawPanels } from "./panels.js";

const [WIDTH, HEIGHT, LEFT, PAD] = [320, 130, 34, 10];

const turnedStep = (step) => ({
  ...step,
  scene: turnedRound(step.scene),
  mine: !step.mine,
  win: step.win === null ? null : 1 - step.win,
  claims: Object.fromEntries(Object.entries(step.claims).map(([words, near]) => [words, !near])),
});

const turnInWords = (moves, rules) => moves.map((move, i) => [i ? ", then " : "", moveInWords(move, rules)]);

export class Review {
  // `at` is the step to start on. `back` leaves, if there is a table, and `openGame` shows another game of a match.
  constructor(data, { at = 0, turned, back, openGame, onStep }) {
    Object.assign(this, data, { back, openGame, onStep, last: data.steps.length - 1, turned });
    const players = data.players ?? [null, data.opponent];
    const names = (scene) => scene.names.map((seat, row) => (players[row] ? `${seat} (${players[row]})` : seat));
    this.upright = data.steps.map((step) => ({ ...step, scene: { ...step.scene, names: names(step.scene) } }));
    this.slider = h("input", { type: "range", min: 0, max: this.last, "aria-label": "Move" });
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
    const button = (label, spoken, where) => h("button", { "aria-label": spoken, onclick: () => this.go(where()) }, label);
    fill(
      $("choices"),
      button("«", "First move", () => 0),
      button("‹", "Previous move", () => this.at - 1),
      this.slider,
      button("›", "Next move", () => this.at + 1),
      button("»", "Last move", () => this.last),
    );
    this.go(at);
  }

  leave() {}

  onKey(key) {
    const where = { arrowleft: this.at - 1, arrowright: this.at + 1, home: 0, end: this.last }[key];
    if (where !== undefined) this.go(where);
    return where !== undefined;
  }

  go(at) {
    this.slider.value = this.at = Math.max(0, Math.min(this.last, at));
    this.steps = this.turned ? this.upright.map(turnedStep) : this.upright;
    this.onStep(this.at, Number(this.turned));
    keepingFocus(() => this.draw());
  }

  turn() {
    this.turned = !this.turned;
    this.go(this.at);
  }

  draw() {
    const { steps, at, rules } = this;
    const { scene, told } = steps[at];
    const fresh = at ? [0, 1].flatMap((row) => arrivals(steps[at - 1].scene, scene, row)) : [];
    const button = (label, onclick, more = {}) => h("button", { "data-key": label, onclick, ...more }, label);
    drawPanels(scene, rules, `Review${this.standing ? ` of game ${this.number}` : ""}: ${rules.name}`, steps.slice(1, at + 1));
    drawBoard(scene, rules, { fresh, controls: { tools: h("div", { class: "tools" }, button("Turn the table", () => this.turn())) } });
    drawClaims([steps[at]]);
    const mistake = this.mistakes.find((each) => each.number === at);
    fill(
      $("status"),
      at ? [`Move ${at} of ${this.last}: `, moveInWords(steps[at].move, rules), "."] : "The start.",
      mistake && h("span", { class: "warning" }, " Better: ", turnInWords(mistake.better, rules), "."),
      at === this.last && ` ${scene.status}`,
    );
    fill($("latest"), illustrated(told.join(" ")));
    // The bottom player's latest estimate. Those between are made with the other hand.
    const isOwn = (step) => step.win !== null && step.scene.mover !== 1;
    const own = steps.slice(0, at + 1).findLast(isOwn) ?? steps.find(isOwn);
    const game = (result, i) =>
      button(`Game ${i + 1}${result ? `: ${result}` : ""}`, () => this.openGame(i + 1), { "aria-current": i + 1 === this.number && "true" });
    fill(
      $("advice"),
      h("div", { class: "buttons" }, this.back && button("Back to the game", this.back)),
      this.standing && [h("p", { class: "standing" }, this.standing), h("div", { class: "buttons games" }, this.results.map(game))],
      this.mistakesOf(true),
      h("h2", {}, `Chance to win: ${scene.names[0]} `, own && h("b", {}, percent(own.win))),
      this.graph(),
      h("p", { class: "legend" }, `From ${this.judge}. Solid: knowing the bottom hand. Dashed: knowing the top one. Beside a mistake is the chance that it cost.`),
      this.mistakesOf(false),
    );
    $("table").dataset.mode = "review";
  }

  // The person's own come first, however the table is turned.
  mistakesOf(own) {
    const some = this.mistakes.filter(({ number }) => this.upright[number].mine === own);
    const title = own && this.seated ? "Your mistakes" : `Mistakes of ${this.opponent ?? this.upright[0].scene.names[own ? 0 : 1]}`;
    if (!own && !some.length) return null;
    return [h("h2", {}, title), some.map((each) => this.mistake(each)), !some.length && h("p", {}, "No turn was clearly worse than the judge's own choice.")];
  }

  mistake({ number, played, better, loss, changes }) {
    const { mine } = this.steps[number];
    const marks = ["ranked", "mistake", mine ? "near" : "far", number === this.at && "current"];
    const change = ([lane, ...both]) => [
      h("dt", {}, lane),
      ["As played", "Better"].map((label, i) => h("dd", {}, h("i", {}, `${label}: `), illustrated(both[i]))),
    ];
    return [
      h(
        "button",
        { class: marks, "data-key": `mistake ${number}`, onclick: () => this.go(number) },
        h("span", {}, `Move ${number}: played `, turnInWords(played, this.rules), "; better: ", turnInWords(better, this.rules)),
        h("span", {}, `−${percent(loss)}`),
      ),
      number === this.at && h("dl", { class: "changes" }, changes.map(change)),
    ];
  }

  graph() {
    const x = (step) => LEFT + (step / Math.max(1, this.last)) * (WIDTH - LEFT - PAD);
    const y = (win) => PAD + (1 - win) * (HEIGHT - 2 * PAD);
    const line = (row) => {
      const points = this.steps.flatMap(({ win, scene }, i) =>
        win !== null && scene.mover !== 1 - row ? [`${x(i)},${y(win)}`] : [],
      );
      return points.length > 1 && svg("polyline", { class: row ? "far" : "near", points: points.join(" ") });
    };
    const grid = [0, 0.5, 1].map((win) => [
      svg("line", { class: "grid", x1: LEFT, x2: WIDTH - PAD, y1: y(win), y2: y(win) }),
      svg("text", { x: LEFT - 5, y: y(win) + 3 }, percent(win)),
    ]);
    const marks = this.mistakes.map(({ number }) =>
      svg("circle", { class: "mark", cx: x(number - 1), cy: y(this.steps[number - 1].win), r: 4.5 }),
    );
    const onclick = (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      const step = ((((event.clientX - box.x) / box.width) * WIDTH - LEFT) / (WIDTH - LEFT - PAD)) * this.last;
      const near = this.mistakes.find(({ number }) => Math.abs(x(number - 1) - x(step)) < 5);
      this.go(near?.number ?? Math.round(step));
    };
    return svg(
      "svg",
      { id: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The win estimate at each move", onclick },
      grid,
      svg("line", { class: "cursor", x1: x(this.at), x2: x(this.at), y1: PAD / 2, y2: HEIGHT - PAD / 2 }),
      line(1),
      line(0),
      marks,
    );
  }
}
