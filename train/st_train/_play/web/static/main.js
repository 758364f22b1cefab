// Which screen is up. The address holds all that a reload needs: #table=ID, and for a review the number of
// a game in &review, with &saved=FILE or &upload=KEY if it is not that table's.

import { api } from "./api.js";
import { $, toast } from "./dom.js";
import { savedPath, showGames } from "./games.js";
import { showRules } from "./panels.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { prepareSetup, showSetup } from "./setup.js";

const MAX_UPLOAD = 1 << 20;

let screen = null;
let visits = 0;
let presentOffer = null;
const uploads = new Map(); // The bytes of each opened record, one to a character.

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

function fetchReview({ table, saved, upload, review }) {
  const query = review === "last" ? "" : `?game=${Number(review)}`;
  if (!upload) return api("GET", `${saved ? savedPath(saved) : tablePath(table)}/review${query}`);
  const text = uploads.get(upload) ?? stored("sessionStorage", upload);
  if (text === null) throw new Error("Open the record again: this tab no longer has it.");
  return api("POST", `review${query}`, Uint8Array.from(text, (c) => c.charCodeAt(0)));
}

// Fetch what a place needs, and return the function that puts it on the screen.
async function load(place) {
  const { table } = place;
  if (!place.review) {
    const state = await api("GET", tablePath(table));
    stored("localStorage", "table", table);
    return () => new Play(state, { review: () => visit({ table, review: "last" }), newGame: playAgain, lost });
  }
  const data = await fetchReview(place);
  let timer;
  const onStep = (at, turned) => {
    clearTimeout(timer); // Browsers limit how often the address may change.
    const ticket = visits;
    timer = setTimeout(() => ticket === visits && history.replaceState(null, "", hashOf({ ...place, at, turned })), 200);
  };
  const options = {
    at: Math.trunc(place.at) || 0,
    turned: Boolean(place.turned),
    back: table && (() => visit({ table })),
    openGame: (review) => visit({ ...place, review, at: 0 }),
  };
  return () => new Review(data, { ...options, onStep });
}

// Put a place on the screen. If that fails it throws, and the screen stays as it was.
async function show(place, push = true) {
  const ticket = ++visits;
  document.body.classList.add("loading");
  try {
    const make = await load(place);
    if (ticket !== visits) return;
    history[push ? "pushState" : "replaceState"](null, "", hashOf(place));
    screen?.leave();
    screen = make();
  } finally {
    if (ticket === visits) document.body.classList.remove("loading");
  }
}

const isLost = (error, place) => error.status === 404 && !place.saved;

const visit = (place) => show(place).catch((error) => (isLost(error, place) ? lost() : toast(error.message)));

const openTable = () => screen && address().table;

async function leaving(action) {
  const old = address().table;
  const { id } = await action();
  await show({ table: id }, false);
  if (old && old !== id) await api("POST", `${tablePath(old)}/leave`).catch(() => {});
}

const saved = {
  goOn: (name, opponent) => leaving(() => api("POST", savedPath(name), { opponent })),
  review: (name) => show({ table: openTable(), saved: name, review: 1 }),
};

const myGames = (options) => showGames(saved, options).catch((error) => toast(error.message));

const lost = () => myGames({ note: "The table was closed or restarted. Your games are kept: choose one to go on." });

async function playAgain(wish) {
  await api("GET", "offer").then((offer) => presentOffer({ ...offer, ...wish }), (error) => toast(error.message));
  showSetup();
}

async function arrive() {
  const place = address();
  const named = Boolean(place.table || place.review);
  if (!named) place.table = stored("localStorage", "table");
  try {
    if (place.table || named) return await show(place, false);
  } catch (error) {
    if (named && !isLost(error, place)) toast(error.message);
    else if (screen) return lost();
  }
  if (screen) return;
  $("welcome").hidden = false;
  if (!(await myGames({ ifUnfinished: true }))) showSetup();
}

async function openRecord() {
  const [file] = $("file").files;
  if (!file) return;
  const bytes = file.size <= MAX_UPLOAD && new Uint8Array(await file.arrayBuffer());
  $("file").value = "";
  if (!bytes) return toast(`${file.name} is larger than the limit of 1 MiB.`);
  const upload = Math.random().toString(36).slice(2);
  uploads.set(upload, Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  await visit({ table: openTable(), upload, review: 1 });
  if (address().upload === upload) stored("sessionStorage", upload, uploads.get(upload));
}

$("new-game").addEventListener("click", showSetup);
$("my-games").addEventListener("click", () => myGames());
$("start-another").addEventListener("click", () => {
  $("games").close();
  showSetup();
});
$("show-rules").addEventListener("click", () => showRules(screen.rules));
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
  presentOffer = prepareSetup(await api("GET", "offer"), (wish) => leaving(() => api("POST", "tables", wish)));
  await arrive();
} catch (error) {
  toast(error.message);
}
