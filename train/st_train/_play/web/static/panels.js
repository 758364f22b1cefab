// What stands around the board: the heading, the log, the unseen cards and the rules.

import { onLanes } from "./board.js";
import { COLOURS, card, illustrated, spoken, suit } from "./cards.js";
import { $, fill, h } from "./dom.js";

const KEYS =
  "Tab or the arrow keys go from control to control, and Enter presses one. With a card chosen, 1 to 9 " +
  "play it on that lane and Escape puts it down. H asks for a hint and U takes a move back. " +
  "In a review, the arrow keys step through the game.";

const FORMATIONS = [
  ["Colour run", "R4 R5 R6"],
  ["Same value", "R8 G8 B8"],
  ["One colour", "G1 G4 G9"],
  ["Run", "R2 G3 B4"],
  ["Anything else", "Y2 B5 R9"],
];
const TIE_MARK = "“1st” on a lane points to the side that was completed first. That side wins a tie.";

export function showRules(rules) {
  const example = ([name, cards]) => h("li", {}, h("span", { class: "hand" }, cards.split(" ").map((each) => card(each, rules))), name);
  const extras = { Formations: [h("ol", { id: "formations" }, FORMATIONS.map(example)), TIE_MARK] };
  const entries = [...Object.entries(rules.primer), ...Object.entries(rules.tactics), ["Keys", KEYS]];
  const entry = ([term, words]) => [h("dt", { class: term in rules.tactics && "minor" }, term), h("dd", {}, words, extras[term])];
  fill($("primer"), entries.map(entry));
  $("rules").showModal();
}

const sideOf = (near) => (near ? "near" : "far");

// The claims of some moves, each in its claimant's colour. On a small screen they lie over the board until tapped.
export function drawClaims(events) {
  const claims = events.flatMap((event) => Object.entries(event.claims));
  const notes = claims.map(([words, near]) => h("p", { class: ["claim", sideOf(near)] }, illustrated(words)));
  fill($("claims"), notes.length > 0 && h("div", { onclick: () => fill($("claims")) }, notes, h("button", { "aria-label": "Dismiss" }, "×")));
  $("claims").firstChild?.scrollIntoView({ block: "nearest" });
}

export function drawPanels(scene, rules, subtitle, log) {
  $("welcome").hidden = true;
  $("table").hidden = $("show-rules").hidden = false;
  $("title").textContent = rules.siege ? "Schotten Totten 2" : "Schotten Totten";
  $("subtitle").textContent = subtitle;
  $("key").textContent = scene.lanes.some((lane) => lane.first !== null) ? TIE_MARK : "";
  drawUnseen(scene, rules);
  const events = []; // One for each turn, the latest first.
  for (const { mine, told, claims } of log) {
    if (events[0]?.mine !== mine) events.unshift({ mine, told: [] });
    events[0].told.push(told.map((words) => h("span", { class: words in claims && ["claim", sideOf(claims[words])] }, illustrated(`${words} `))));
  }
  fill(
    $("log"),
    events.map((event) => h("li", { class: sideOf(event.mine) }, event.told)),
    !events.length && h("li", { class: "empty" }, "No move yet."),
  );
}

function drawUnseen(scene, rules) {
  const gone = new Set([...onLanes(scene), ...(scene.discard ?? [])]);
  const held = new Set(scene.hands[0]);
  const [low, high] = rules.values;
  const values = Array.from({ length: high - low + 1 }, (_, i) => low + i);
  const letters = Object.keys(COLOURS).slice(0, rules.colours);
  const cell = (name, words, kind) => {
    const where = gone.has(name) ? "gone" : held.has(name) ? "held" : "unseen";
    const meaning = { gone: "face up", held: "in hand", unseen: "unseen" }[where];
    const label = `${spoken(name)}: ${meaning}`;
    return h("span", { class: ["cell", kind, where], role: "img", title: label, "aria-label": label }, words);
  };
  const rows = letters.map((letter) =>
    h("div", { class: ["row", `suit-${letter}`] }, suit(letter), values.map((value) => cell(letter + value, value))),
  );
  const tactics = Object.keys(rules.tactics).map((name) => cell(name, name, "tactic"));
  fill($("unseen"), rows, tactics.length > 0 && h("div", { class: "tactics" }, tactics));
  $("unseen-count").textContent = `${$("unseen").querySelectorAll(".unseen").length} (outlined: in hand)`;
}
