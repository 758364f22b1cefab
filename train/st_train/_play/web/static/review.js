// Stepping through a game, with a graph of the win estimate and the largest mistakes.

import { arrivals, drawBoard } from "./board.js";
import { illustrated, moveInWords } from "./cards.js";
import { $, fill, h, keepingFocus, percent, svg } from "./dom.js";
import { drawPanels } from "./panels.js";

const [WIDTH, HEIGHT, LEFT, PAD] = [320, 130, 34, 10];

export class Review {
  // `links` are [label, action] pairs for leaving; `at` is the step to start on.
  constructor(data, { title, links, at = 0, onStep }) {
    Object.assign(this, data, { title, links, onStep, last: data.steps.length - 1 });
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
    this.onStep(this.at);
    keepingFocus(() => this.draw());
  }

  draw() {
    const { steps, at, rules } = this;
    const { scene, told } = steps[at];
    const fresh = at ? [0, 1].flatMap((row) => arrivals(steps[at - 1].scene, scene, row)) : [];
    drawPanels(scene, rules, `${this.title}: ${rules.name}`, steps.slice(1, at + 1));
    drawBoard(scene, rules, { fresh });
    const mistake = this.mistakes.find((each) => each.number === at);
    fill(
      $("status"),
      at ? [`Move ${at} of ${this.last}: `, moveInWords(steps[at].move, rules), "."] : "The start.",
      mistake && h("span", { class: "warning" }, " Better: ", moveInWords(mistake.better, rules), "."),
      at === this.last && ` ${scene.status}`,
    );
    fill($("latest"), illustrated(told.join(" ")));
    fill(
      $("advice"),
      h("div", { class: "buttons" }, this.links.map(([label, action]) => h("button", { "data-key": label, disabled: !action, onclick: action }, label))),
      h("h2", {}, `Chance to win: ${scene.names[0]} `, steps[at].win !== null && h("b", {}, percent(steps[at].win))),
      this.graph(),
      h("p", { class: "legend" }, `From ${this.judge}. Solid: knowing the bottom hand. Dashed: knowing the top one.`),
      h("h2", {}, "Largest mistakes"),
      this.mistakes.map((each) => this.mistake(each)),
      !this.mistakes.length && h("p", {}, "No move was clearly worse than the agent's own choice."),
    );
    $("table").dataset.mode = "review";
  }

  mistake({ number, better, loss }) {
    const { move, mine } = this.steps[number];
    const marks = ["ranked", "mistake", mine ? "near" : "far", number === this.at && "current"];
    return h(
      "button",
      { class: marks, "data-key": `mistake ${number}`, onclick: () => this.go(number) },
      h("span", {}, `${number}. `, moveInWords(move, this.rules), ", not ", moveInWords(better, this.rules)),
      h("span", {}, `−${percent(loss)}`),
    );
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
