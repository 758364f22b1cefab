// The dialog that starts a game, with the choices that the server offers.

import { $, fill, h } from "./dom.js";

const NAMES = {
  st1: "Schotten Totten",
  "st1-tactics": "Schotten Totten with tactic cards",
  "st1-2004": "Schotten Totten, 2004 edition",
  st2: "Schotten Totten 2",
  "st2-tactics": "Schotten Totten 2 with tactic cards",
  ppo: "ppo: the trained network",
  "ppo+search": "ppo+search: the network with search",
  ismcts: "ismcts: tree search",
  odds: "odds: counts the cards",
  greedy: "greedy: builds its own sides",
  random: "random: any legal move",
};

// `start` gets the choices, and throws if the server refuses them.
export function prepareSetup(offer, start) {
  const form = $("setup").querySelector("form");
  const list = (name, options, wanted = form.elements[name].value) => {
    const select = fill(form.elements[name], options.map(([value, label]) => h("option", { value }, label)));
    if (options.some(([value]) => String(value) === String(wanted))) select.value = wanted;
  };
  const named = (name) => [name, NAMES[name] ?? name];
  const follow = (wanted = {}) => {
    const game = offer.games.find((each) => each.name === form.elements.game.value);
    const seats = game.siege ? ["Attacker", "Defender"] : ["Move first", "Move second"];
    const rounds = game.siege ? [2] : [...new Set([2, 4, 6, offer.rounds ?? 2])].sort((a, b) => a - b);
    list("opponent", game.opponents.map(named), wanted.opponent);
    list("seat", [...seats.entries()], wanted.seat);
    list("rounds", [["", "One game"], ...rounds.map((n) => [n, `A match of ${n}, changing seats`])], wanted.rounds);
  };
  list("game", offer.games.map((game) => named(game.name)), offer.game);
  follow(offer);
  form.elements.game.addEventListener("change", () => follow());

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
}

export function showSetup() {
  $("setup-error").textContent = "";
  if (!$("setup").open) $("setup").showModal();
}
