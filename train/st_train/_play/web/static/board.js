// Drawing a scene: both hands, the lanes and the discard pile. The near player is first in every pair.

import { card, spoken } from "./cards.js";
import { $, calm, fill, h, once } from "./dom.js";

const FACES = {
  any: "every formation counts",
  high: "the higher total wins",
  low: "the lower total wins",
  same: "only same value counts",
  colour: "only one colour counts",
  run: "only a run counts",
};

// `controls` says what can be clicked: card(name), lane(number) and extras(number), and `tools` lie beside the near hand. All are optional.
// Cards named in `fresh` are marked as just played.
export function drawBoard(scene, rules, { controls = {}, fresh = [] } = {}) {
  const before = places();
  const farHand = $("far").querySelector(".hand")?.getBoundingClientRect();
  const draw = (name) => {
    const { marks = [], ...rest } = controls.card?.(name) ?? {};
    return card(name, rules, { ...rest, marks: [...marks, fresh.includes(name) && "fresh", ...([scene.picked, ...scene.offered].includes(name) ? ["chosen", "picked"] : [])] });
  };
  const board = $("board");
  board.classList.toggle("siege", scene.siege);
  board.style.setProperty("--lanes", scene.lanes.length);
  board.style.setProperty("--depth", Math.max(...scene.lanes.map((lane) => lane.capacity), scene.siege ? scene.depth : 0));
  const facts = h("ul", { class: "facts" }, scene.facts.map((fact) => h("li", { class: fact === "last turn" && "urgent" }, fact)));
  drawPlayer($("far"), scene, 1, draw, facts);
  drawPlayer($("near"), scene, 0, draw, controls.tools);
  fill($("lanes"), scene.lanes.map((lane) => drawLane(lane, scene, draw, controls)));
  $("discard").hidden = !scene.discard?.length && !scene.notes.length;
  fill(
    $("discard"),
    scene.discard?.length > 0 && [h("span", { class: "label" }, "Discarded"), scene.discard.map(draw)],
    scene.notes.map((note) => h("p", {}, note)),
  );
  if (!calm()) slide(before, farHand, fresh);
}

// The same scene from the other side of the table.
export function turnedRound(scene) {
  const other = (row) => (row === null ? null : 1 - row);
  const lanes = scene.lanes.map((lane) => ({ ...lane, sides: lane.sides.toReversed(), owner: other(lane.owner), first: other(lane.first) }));
  const pairs = ["names", "holdings", "hands"].map((key) => [key, scene[key].toReversed()]);
  return { ...scene, ...Object.fromEntries(pairs), lanes, mover: other(scene.mover) };
}

export const onLanes = (scene) => scene.lanes.flatMap((lane) => [...lane.sides.flat(), ...lane.modes]);

// The cards of one side of the table that were not in the same place in an earlier scene.
export function arrivals(earlier, scene, row) {
  return scene.lanes.flatMap((lane, i) => lane.sides[row].filter((name) => !earlier.lanes[i].sides[row].includes(name)));
}

function drawPlayer(element, scene, row, draw, beside) {
  const name = scene.names[row];
  element.classList.toggle("to-move", scene.mover === row);
  fill(
    element,
    h("div", { class: "who" }, h("strong", {}, name), h("span", {}, scene.holdings[row])),
    h("div", { class: "hand", role: "group", "aria-label": `Hand of ${name}` }, scene.hands[row].map(draw)),
    beside,
  );
}

function drawLane(lane, scene, draw, controls) {
  const { action, marks = [] } = controls.lane?.(lane.number) ?? {};
  const side = (row) => {
    const cards = lane.sides[row].map(draw);
    const free = lane.owner === null ? lane.capacity - cards.length : 0;
    const outline = h("span", { class: "room", "--places": lane.capacity, "aria-hidden": "true" });
    return h("div", { class: ["side", row ? "far" : "near"] }, free > 0 && outline, row ? cards.reverse() : cards);
  };
  const owner = ["won-near", "won-far"][lane.owner];
  const extras = controls.extras?.(lane.number);
  return h(
    "div",
    { class: ["lane", owner, lane.damaged && "damaged", action && "lit", ...marks], "data-lane": lane.number },
    side(1),
    h(
      action ? "button" : "div",
      {
        class: "stone",
        role: !action && "img",
        title: (scene.siege || lane.modes.length > 0) && `${lane.capacity} cards a side; ${FACES[lane.face]}`,
        "aria-label": describe(lane, scene),
        "data-key": action && `lane ${lane.number}`,
        onclick: action && once(action),
      },
      stoneFace(lane, scene),
    ),
    side(0),
    h("div", { class: "extras" }, extras),
  );
}

function stoneFace(lane, scene) {
  const small = (words) => h("small", {}, words);
  const first = lane.first !== null && h("small", { class: "first", title: "Completed first: this side wins a tie" }, `${"▼▲"[lane.first]} 1st`);
  if (scene.siege) {
    return [
      h("small", { class: "number" }, lane.number, first),
      h("b", {}, `${lane.capacity} ${lane.face}`),
      small(lane.damaged ? "damaged" : [h("span", { class: "then" }, "then "), lane.next_face]),
    ];
  }
  return [lane.owner === 1 && small("▲"), h("b", {}, lane.number), lane.modes.map(small), first, lane.owner === 0 && small("▼")];
}

function describe(lane, scene) {
  const cards = (row) => `${scene.names[row]}: ${lane.sides[row].map(spoken).join(", ") || "no cards"}`;
  return [
    `${scene.siege ? "Tile" : "Stone"} ${lane.number}`,
    (scene.siege || lane.modes.length > 0) && `${lane.capacity} cards, ${FACES[lane.face]}`,
    lane.damaged && "damaged",
    lane.owner !== null && `won by ${scene.names[lane.owner]}`,
    lane.first !== null && `completed first by ${scene.names[lane.first]}`,
    cards(0),
    cards(1),
  ].filter(Boolean).join(". ");
}

function places() {
  const cards = [...$("board").querySelectorAll("[data-card]")];
  return new Map(cards.map((element) => [element.dataset.card, { element, box: element.getBoundingClientRect() }]));
}

// Let every card glide from where it was. The opponent's come from his hand, and drawn ones fade in.
function slide(before, farHand, fresh) {
  if (!before.size) return;
  for (const [name, { element, box }] of places()) {
    const from = before.get(name)?.box ?? (fresh.includes(name) && { x: farHand.x + farHand.width / 2, y: farHand.y });
    if (!from) element.animate({ opacity: [0, 1] }, 350);
    else if (Math.hypot(from.x - box.x, from.y - box.y) > 20) {
      const translate = [`${from.x - box.x}px ${from.y - box.y}px`, "0 0"];
      element.animate({ translate }, { duration: 320, easing: "cubic-bezier(.2,.7,.3,1)" });
    }
  }
}
