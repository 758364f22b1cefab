// The dialog that lists the saved games: those to go on with, and those to review.

import { api } from "./api.js";
import { $, fill, h, once } from "./dom.js";
import { gameName } from "./names.js";

const RESULTS = { won: "You won.", lost: "You lost.", drawn: "A draw." };

export const savedPath = (name) => `saved/${encodeURIComponent(name)}`;

function row(game, { goOn, review }) {
  const seats = game.rules.startsWith("st2") ? ["as Attacker", "as Defender"] : ["moving first", "moving second"];
  const against = game.opponent && [` against ${game.opponent}`, game.stand_in && ` (${game.stand_in} has stood in)`, !game.standing && `, ${seats[game.seat]}`];
  const when = new Date(1000 * game.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const choices = !game.finished && game.choices;
  const select = choices && h("select", { "aria-label": "Opponent" }, choices.map((name) => h("option", { selected: name === (game.stand_in ?? "ppo") }, name)));
  const why = game.opponent ? [`To go on against ${game.opponent}, start the table with `, h("code", {}, game.command), ". Or choose a stand-in:"] : "This file names no opponent. Choose one:";
  const act = async () => {
    try {
      await (game.finished ? review(game.name) : goOn(game.name, select ? select.value : null));
      $("games").close();
    } catch (error) {
      $("games-note").textContent = error.message;
      $("games-note").scrollIntoView({ block: "center" });
    }
  };
  return h(
    "li",
    { "data-file": game.name },
    h(
      "div",
      {},
      h("p", {}, h("b", {}, gameName(game.rules)), against),
      h("p", { class: "legend" }, `${game.standing ?? RESULTS[game.result] ?? ""} ${game.moves} move${game.moves === 1 ? "" : "s"}, ${when}, ${game.name}`),
      select && h("label", {}, why, select),
    ),
    h("button", { class: !game.finished && "primary", onclick: once(act) }, game.finished ? "Review" : "Go on"),
  );
}

// With `ifUnfinished` it opens only if there is a game to go on with. Returns whether it did.
export async function showGames(actions, { note = "", ifUnfinished = false } = {}) {
  const { games, faults, older } = await api("GET", "saved");
  if (ifUnfinished && games.every((game) => game.finished)) return false;
  const group = (title, finished) => {
    const some = games.filter((game) => game.finished === finished);
    return some.length > 0 && [h("h3", {}, title), h("ul", {}, some.map((game) => row(game, actions)))];
  };
  $("games-note").textContent = note;
  fill(
    $("saved"),
    group("Unfinished", false),
    group("Finished", true),
    !games.length && h("p", {}, "No game is saved yet. Each is kept from your first move."),
    Object.entries(faults).map(([name, cause]) => h("p", { class: "legend" }, `${name} cannot be opened: ${cause}`)),
    older > 0 && h("p", { class: "legend" }, `The folder has ${older} older files, which schotten play --resume opens.`),
  );
  if (!$("games").open) $("games").showModal();
  return true;
}
