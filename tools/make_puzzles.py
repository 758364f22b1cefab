"""Finds a set of puzzles in the games of `ppo-v2` against itself, and prints the file that holds them.

    python tools/make_puzzles.py st2 > st2.jsonl

A published set never changes: this is for checking it, and for making one with a new name. A game gives one
position at most, at the start of a turn. What the network thinks of it, or plays there, has no say.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import st_agents
import st_env
from st_agents._kernels import UNSOLVED
from st_agents._search import LAST_CARDS, forced_wins, longest_proof
from st_env._support import generators

MOST_TURNS = 3
BY_TURNS = {"st1": (200, 200, 200), "st2": (225, 275, 100)}  # Long forced wins are rare in ST2.
MOST_WINNING = 0.4  # Of the legal moves.
POSITIONS = 100_000  # For the proof of one move. A position that needs more is passed over.
STREAM = 30


def late_turns(rules: st_env.Rules, first: int, games: int = 128) -> list[list[st_env.Views]]:
    """For each game, the views at the start of its last turns."""
    agent = st_agents.load("ppo-v2", rules)
    batch = st_env.Batch.from_deals(rules, generators(0, games, STREAM, start=first))
    found, movers = [[] for _ in range(games)], np.full(games, -1)
    while len(batch):
        views = batch.views()
        for row in np.flatnonzero((views.player != movers[views.game]) & (views.deck_size <= LAST_CARDS)):
            found[views.game[row]].append(views[[row]])
        movers[views.game] = views.player
        batch = batch[~batch.step(agent.act(views))[1]]
    return found


def puzzle_in(view: st_env.Views, wanted: set[int]) -> dict[str, Any] | None:
    """Every other move must be proved not to win within MOST_TURNS, so that no slower win is a miss."""
    if longest_proof(view, MOST_TURNS) < MOST_TURNS:
        wanted = set() if view.player[0] else wanted - {MOST_TURNS}
    actions = np.flatnonzero(view.mask[0])
    winning, length = np.zeros(len(actions), bool), 0
    for turns in range(1, MOST_TURNS + 1):
        if not length and turns > max(wanted, default=0):
            return None
        for row in np.flatnonzero(~winning):
            (result,) = forced_wins(view, actions[[row]], turns, POSITIONS)
            if result == UNSOLVED or (result and length):
                return None
            winning[row] = result
            if winning.mean() > MOST_WINNING or (result and turns not in wanted):
                return None
        length = length or turns * winning.any()
    moves = [view.rules.move(action) for action in actions[winning]]
    return {"turns": int(length), "winning": moves, "view": view.view(0)} if length else None


def puzzles(rules: st_env.Rules) -> Iterator[dict[str, Any]]:
    missing, first = dict(enumerate(BY_TURNS[rules.game], 1)), 0
    while any(missing.values()):
        for views in (games := late_turns(rules, first)):
            wanted = {turns for turns, count in missing.items() if count}
            if wanted and (found := next(filter(None, (puzzle_in(each, wanted) for each in views)), None)):
                missing[found["turns"]] -= 1
                yield found
        first += len(games)
        print(f"After {first:,} games, these are missing: {missing}", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("preset", choices=("st1", "st2"))
    for each in sorted(puzzles(st_env.rules(parser.parse_args().preset)), key=lambda each: each["turns"]):
        print(json.dumps(each, separators=(",", ":")))
