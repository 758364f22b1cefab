// Cards, large and small. Each colour has a symbol of its own.

import { h, once, svg } from "./dom.js";

export const COLOURS = { R: "red", G: "green", B: "blue", Y: "yellow", P: "purple", O: "orange" };
const BACKS = { "??": "hidden card", "T?": "hidden tactic card" };

export const isMain = (name) => /^[RGBYPO]\d+$/.test(name);
export const spoken = (name) => BACKS[name] ?? (isMain(name) ? `${COLOURS[name[0]]} ${name.slice(1)}` : name);
export const suit = (letter) => svg("svg", { class: "suit", "aria-hidden": "true" }, svg("use", { href: `#suit-${letter}` }));

function face(name, rules) {
  if (name in BACKS) return name === "T?" && h("span", { class: "emblem" }, "T");
  if (isMain(name)) {
    return [h("span", { class: "corner" }, name.slice(1), suit(name[0])), h("span", { class: "emblem" }, suit(name[0]))];
  }
  const glyph = rules.glyphs[name];
  return [h("span", { class: "corner" }, name.replace(/\d$/, "")), h("span", { class: "emblem" }, glyph)];
}

// With `action`, the card is a button.
export function card(name, rules, { action, marks = [], pressed, why } = {}) {
  const kind = name in BACKS ? ["back", name === "T?" && "tactic-back"] : [isMain(name) ? `suit-${name[0]}` : "tactic"];
  return h(
    action ? "button" : "span",
    {
      class: ["card", ...kind, ...marks],
      role: !action && "img",
      title: [rules.tactics[name], why].filter(Boolean).join(" ") || null,
      "aria-label": spoken(name),
      "aria-pressed": pressed?.toString(),
      "data-card": !(name in BACKS) && name,
      "data-key": action && `card ${name}`,
      onclick: action && once(action),
    },
    face(name, rules),
  );
}

const chip = (name) =>
  h("span", { class: ["chip", `suit-${name[0]}`], role: "img", "aria-label": spoken(name) }, name.slice(1), suit(name[0]));

// A sentence with the main cards that it names drawn small.
export const illustrated = (words) => words.split(/\b([RGBYPO]\d+)\b/).map((part) => (isMain(part) ? chip(part) : part));

export function moveInWords(move, rules) {
  const lane = rules.siege ? "tile" : "stone";
  return illustrated(
    move
      .replace("@", ` on ${lane} `)
      .replace(/^(to|claim) (?=\d)/, `$1 ${lane} `)
      .replace(/^retreat /, `retreat from ${lane} `)
      .replace(/^oil /, `oil on ${lane} `),
  );
}
