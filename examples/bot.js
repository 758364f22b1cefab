// A bot in JavaScript: schotten eval "cmd:node examples/bot.js" random
// It puts a card beside others of its value or colour, and otherwise opens a lane with a high one.
const lines = require("node:readline").createInterface({ input: process.stdin });

function worth(move, view) {
  const [card, lane] = move.split("@");
  if (!lane) return move === "pass" || move.startsWith("claim") ? 0 : -100;
  const side = view.lanes[lane - 1].sides[view.viewer];
  const value = (name) => Number(name.slice(1)) || 0;
  if (side.length === 0) return 10 + value(card);
  if (side.every((other) => value(other) === value(card))) return 40;
  return side.every((other) => other[0] === card[0]) ? 30 : -side.length;
}

lines.on("line", (line) => {
  const { view, legal } = JSON.parse(line);
  const move = legal.reduce((best, each) => (worth(each, view) > worth(best, view) ? each : best));
  console.log(JSON.stringify({ move }));
});
