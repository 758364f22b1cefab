// Building elements. Text only ever goes in as text nodes, so nothing from a record can become markup.

export const $ = (id) => document.getElementById(id);

export const calm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export const percent = (share) => `${Math.round(100 * share)}%`;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const DOUBLE_CLICK = 300; // Milliseconds. Browsers count far slower clicks as one series.
let lastClick = {};

// A click handler that ignores the second half of a double click, which may land on a new control.
// Slower clicks on one and the same control all count.
export const once = (action) => (event) => {
  const click = { key: event.currentTarget.dataset.key, time: event.timeStamp };
  const isDeliberate = click.key && click.key === lastClick.key && click.time - lastClick.time >= DOUBLE_CLICK;
  lastClick = click;
  if (event.detail <= 1 || isDeliberate) action(event);
};

// Redraw, and give the focus back to the control with the same `data-key`.
export function keepingFocus(draw) {
  const key = document.activeElement?.dataset?.key;
  draw();
  if (key) document.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

let toastTimer;

export function toast(message) {
  $("toast").textContent = message[0].toUpperCase() + message.slice(1);
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 7000);
}
