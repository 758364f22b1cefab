"""A readable game of each preset, kept in tests/st_env/golden to catch any change of behaviour.

`python tests/playthrough.py` writes the files anew. Read the diff first: a change to moves,
observations or rewards needs a new version of the environments.
"""

import hashlib
import random
import textwrap
from collections import defaultdict
from pathlib import Path

import st_env
from compose import is_main

GOLDEN = Path(__file__).parent / "st_env" / "golden"


def grouped(moves):
    """Cards that go to the same lanes are named together, as in `R1 G2 @ 1 3`."""
    lanes, cards = defaultdict(list), defaultdict(list)
    for card, lane in (move.split("@") for move in moves if "@" in move):
        lanes[card].append(lane)
    for card, numbers in lanes.items():
        cards[" ".join(numbers)].append(card)
    groups = [f"{' '.join(names)} @ {numbers}" for numbers, names in cards.items()]
    return ", ".join(groups + [move for move in moves if "@" not in move])


def choose(moves, rng):
    """Chance, with a taste for tactic cards and little for retreats."""
    weights = [1 if is_main(move) or "retreat" in move else 30 if "@" not in move else 4 for move in moves]
    return rng.choices(moves, weights)[0]


def playthrough(preset):
    batch, rng = st_env.Batch(preset, 1, seed=1), random.Random(1)
    game, record = batch.game(0), st_env.Game(preset, seed=1).record()
    lines = [f"{preset}, seed 1, {batch.rules.num_actions} actions, {batch.observe().size} entries observed"]
    for key in ("deck", "tactic_deck"):
        lines += textwrap.wrap(f"{key}: {' '.join(record[key])}", 100) if record.get(key) else []
    lines += ["", "player, digest of his observation, move, action number, rewards, legal moves"]
    while not game.outcome:
        seen = hashlib.sha256(batch.observe().tobytes()).hexdigest()[:8]
        player, legal = game.player, game.legal_moves()
        move = choose(legal, rng)
        action = batch.rules.action(move)
        game.play(move)
        first, second = batch.step([action])[0][0]
        lines.append(f"{player} {seen} {move:<13} {action:>3} {first:2.0f} {second:2.0f}  {grouped(legal)}")
    lines += ["", f"winner {game.outcome.winner}, {game.outcome.reason}"]
    for number, lane in enumerate(game.position()["lanes"], 1):
        marks = lane.get("modes", []) + ["damaged"] * lane["damaged"]
        marks += [f"{key}={lane[key]}" for key in ("first", "owner") if lane[key] is not None]
        lines.append(" ".join([f"lane {number}:", *lane["sides"][0], "/", *lane["sides"][1], *marks]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name in st_env.PRESETS:
        (GOLDEN / f"{name}.txt").write_text(playthrough(name))
