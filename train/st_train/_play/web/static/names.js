// What the page calls the games and the built-in opponents.

export const GAMES = {
  st1: ["Schotten Totten", "Build the better three cards at each of nine stones. Five stones win, or three in a row."],
  "st1-tactics": ["Schotten Totten with tactic cards", "The same game with a second deck of jokers and tricks."],
  "st1-2004": ["Schotten Totten, 2004 edition", "Tactic cards are in the main deck, and the game goes on until all stones are taken."],
  st2: ["Schotten Totten 2", "One player attacks a wall, and the other must hold it until the deck runs out."],
  "st2-tactics-v1": ["Schotten Totten 2 with tactic cards", "The siege with a second deck of jokers and tricks."],
  "st2-tactics-v0": ["Schotten Totten 2 with guessed tactic cards", "An older version of the tactic cards, in which four are guesses."],
};

export const OPPONENTS = {
  random: ["Warm-up", "It plays any legal move."],
  "greedy~0.5": ["Beginner", "It builds its own sides, and slips on half of its moves."],
  greedy: ["Easy", "It builds its own sides, and does not count cards."],
  ismcts: ["Medium", "It tries many deals before each move."],
  odds: ["Hard", "It counts the cards."],
  zero: ["Expert", "A network that learned from the rules alone."],
  ppo: ["Expert", "A network that is also told the odds."],
  "ppo+search:1000": ["Master", "The same network, looking ahead."],
  "ppo+search": ["Strongest", "It looks ahead for over ten times as long."],
};

export const gameName = (name) => GAMES[name]?.[0] ?? name;
