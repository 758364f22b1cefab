// The dialog that starts a game, with the choices that the server offers.

import { $, fill, h } from "./dom.js";
import { GAMES, OPPONENTS, gameName } from "./names.js";
import { showRules } from "./panels.js";

const rank = (game) => (game.name in GAMES ? Object.keys(GAMES).indexOf(game.name) : 99);

// `start` gets the choices, and throws if the server refuses them. Returns a function that shows a new offer.
export function prepareSetup(offer, start) {
  const form = $("setup").querySelector("form");
  const list = (name, options, wanted = form.elements[name].value) => {
    const select = fill(form.elements[name], options.map(([value, label]) => h("option", { value }, label)));
    if (options.some(([value]) => String(value) === String(wanted))) select.value = wanted;
  };
  const chosen = () => offer.games.find((each) => each.name === form.elements.game.value);
  const named = (name) => {
    const elo = chosen().ratings[name];
    const rating = elo === undefined ? "" : `, rated ${elo > 0 ? "+" : ""}${String(elo).replace("-", "−")}`;
    return [name, `${name in OPPONENTS ? `${OPPONENTS[name][0]}: ` : ""}${name}${rating}`];
  };
  const explain = () => {
    const scale = "Ratings are Elo among our agents in the game without tactic cards: a lead of 200 wins three games in four.";
    $("about-game").firstChild.textContent = GAMES[chosen().name]?.[1] ?? "Your own variant.";
    $("about-opponent").textContent = `${OPPONENTS[form.elements.opponent.value]?.[1] ?? ""} ${scale}`;
  };
  const follow = (wanted = {}) => {
    const game = chosen();
    const seats = game.siege ? ["Attacker", "Defender"] : ["Move first", "Move second"];
    const rounds = game.siege ? [2] : [...new Set([2, 4, 6, offer.rounds ?? 2])].sort((a, b) => a - b);
    list("opponent", game.opponents.map(named), wanted.opponent);
    list("seat", [...seats.entries()], wanted.seat);
    list("rounds", [["", "One game"], ...rounds.map((n) => [n, `A match of ${n}, changing seats`])], wanted.rounds);
    explain();
  };
  const present = (latest) => {
    offer = latest;
    list("game", offer.games.toSorted((a, b) => rank(a) - rank(b)).map(({ name }) => [name, gameName(name)]), offer.game);
    follow({ ...offer, rounds: offer.rounds ?? "" });
  };
  present(offer);
  form.elements.game.addEventListener("change", () => follow());
  form.elements.opponent.addEventListener("change", explain);
  $("read-rules").addEventListener("click", () => showRules(chosen()));

  let dealing = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (dealing) return;
    dealing = true;
    const { game, opponent, seat, rounds } = Object.fromEntries(new FormData(form));
    try {
      await start({ game, opponent, seat: Number(seat), rounds: Number(rounds) || null });
      $("setup").close();
    } catch (error) {
      $("setup-error").textContent = error.message;
    } finally {
      dealing = false;
    }
  });
  return present;
}

export function showSetup() {
  $("setup-error").textContent = "";
  if (!$("setup").open) $("setup").showModal();
}
