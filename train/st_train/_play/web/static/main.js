// Which screen is up. The address holds all that a reload needs: #table=ID, with &review or &upload.

import { api } from "./api.js";
import { $, toast } from "./dom.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { prepareSetup, showSetup } from "./setup.js";

const MAX_UPLOAD = 1 << 20;

let screen = null;
let visits = 0;
let upload = null; // The bytes of the opened record, one to a character.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const hashOf = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
const tablePath = (id) => `tables/${encodeURIComponent(id)}`;

// A browser may forbid storage or run out of it. All that is lost then is a convenience.
function stored(kind, key, value) {
  try {
    if (value !== undefined) window[kind].setItem(key, value);
    return window[kind].getItem(key);
  } catch {
    return null;
  }
}

// Fetch what a place needs, and return the function that puts it on the screen.
async function load(place) {
  const { table } = place;
  const back = ["Back to the game", () => visit({ table })];
  let timer;
  const onStep = (at) => {
    clearTimeout(timer); // Browsers limit how often the address may change.
    const ticket = visits;
    timer = setTimeout(() => ticket === visits && history.replaceState(null, "", hashOf({ ...place, at })), 200);
  };
  const options = { at: Math.trunc(place.at) || 0, onStep };
  if (place.upload) {
    upload ??= stored("sessionStorage", "upload");
    if (upload === null) throw new Error("Open the record again: this tab no longer has it.");
    const number = Number(place.upload);
    const data = await api("POST", `review?game=${number}`, Uint8Array.from(upload, (c) => c.charCodeAt(0)));
    const other = (n) => (n >= 1 && n <= data.games ? () => visit({ table, upload: n }) : undefined);
    const games = data.games > 1 ? [["Previous game", other(number - 1)], ["Next game", other(number + 1)]] : [];
    const title = data.games > 1 ? `Game ${number} of ${data.games}` : "Record";
    return () => new Review(data, { ...options, title, links: [...(table ? [back] : []), ...games] });
  }
  if (place.review) {
    const data = await api("GET", `${tablePath(table)}/review`);
    return () => new Review(data, { ...options, title: "Review", links: [back] });
  }
  const state = await api("GET", tablePath(table));
  stored("localStorage", "table", table);
  return () => new Play(state, { review: () => visit({ table, review: 1 }), newGame: showSetup });
}

// Returns whether the place could be shown. If not, the screen stays as it was.
async function visit(place, { push = true, quiet = false } = {}) {
  const ticket = ++visits;
  document.body.classList.add("loading");
  try {
    const show = await load(place);
    if (ticket !== visits) return true;
    history[push ? "pushState" : "replaceState"](null, "", hashOf(place));
    screen?.leave();
    screen = show();
    return true;
  } catch (error) {
    if (!quiet) toast(error.message);
    return false;
  } finally {
    if (ticket === visits) document.body.classList.remove("loading");
  }
}

async function arrive() {
  const place = address();
  const named = Boolean(place.table || place.upload);
  if (!named) place.table = stored("localStorage", "table");
  if ((place.table || named) && (await visit(place, { push: false, quiet: !named }))) return;
  if (screen) return;
  $("welcome").hidden = false;
  showSetup();
}

async function start(wish) {
  const old = address().table;
  const { id } = await api("POST", "tables", wish);
  await visit({ table: id }, { push: false });
  if (old) await api("POST", `${tablePath(old)}/leave`).catch(() => {});
}

async function openRecord() {
  const [file] = $("file").files;
  if (!file) return;
  const bytes = file.size <= MAX_UPLOAD && new Uint8Array(await file.arrayBuffer());
  $("file").value = "";
  if (!bytes) return toast(`${file.name} is larger than the limit of 1 MiB.`);
  const earlier = upload;
  upload = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  if (await visit({ table: screen && address().table, upload: 1 })) stored("sessionStorage", "upload", upload);
  else upload = earlier;
}

$("new-game").addEventListener("click", showSetup);
$("show-rules").addEventListener("click", () => $("rules").showModal());
$("open-record").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", openRecord);
$("toast").addEventListener("click", () => ($("toast").hidden = true));
for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
addEventListener("popstate", arrive);
addEventListener("pointerdown", () => document.body.classList.remove("keyboard"));
addEventListener("keydown", (event) => {
  document.body.classList.add("keyboard");
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target === $("log") && event.key.startsWith("Arrow")) return;
  // A key that is held down must not play card after card.
  const held = event.repeat && screen instanceof Play && !/^(Arrow|Tab)/.test(event.key);
  if (held || screen?.onKey(event.key.toLowerCase())) event.preventDefault();
});

try {
  prepareSetup(await api("GET", "offer"), start);
  await arrive();
} catch (error) {
  toast(error.message);
}
