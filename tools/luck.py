"""The scores of saved games, with the luck of the draws taken out. It serves where games are slow.

    schotten eval ppo+search ppo-v1 --rules st2 --games 200 --save-games games
    python tools/luck.py games

When a player first decides with new cards, he could as well have drawn any others of the deck. His luck is
how much more `ppo` values his view than it values those others on average. The mean of that is zero,
whoever plays and however wrong the values are, so subtracting it only narrows the interval.
"""

import argparse
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import st_agents
import st_env
from st_env._core import layout as L
from st_env._core import loops
from st_env._games import Running
from st_env._games.states import join, take
from st_env._rules import codebook
from st_train._stats.scores import z_score

Judge = Callable[[st_env.Views], np.ndarray]  # The mover's expected score in each view.
TRUST = 0.8  # The share of the luck that shows in the result, as fitted to other games of `ppo`.


def other_draws(rules: st_env.Rules, state: np.ndarray, new: int, rng: np.random.Generator) -> np.ndarray:
    """The position, and then others in which the mover drew other cards than the set `new`.

    His cards and the deck form a ring in random order, and each position starts at another place in it.
    """
    player, size = state["player"][0], state["deck_size"][0, L.MAIN]
    drawn = rng.permutation([card for card in range(L.FIRST_TACTIC) if new >> card & 1])
    ring = np.concatenate([drawn, state["deck"][0, L.MAIN, :size]])
    orders = np.stack([np.roll(ring, -start) for start in range(len(ring))])
    states = take(state, np.zeros(len(ring), np.int64))
    states["hand"][:, player, L.MAIN] ^= new ^ (1 << orders[:, : len(drawn)]).sum(1)
    states["deck"][:, L.MAIN, :size] = orders[:, len(drawn) :]
    loops.resume_games(codebook(rules).record, states)
    return states


def score_and_luck(record: dict, judge: Judge, rng: np.random.Generator) -> tuple[float, float]:
    """Both are player 0's."""
    game = st_env.Game.from_record(record | {"moves": []})
    held, draws = [0, 0], []
    for move in record["moves"]:
        hand = int(game._states["hand"][0, game.player, L.MAIN])
        if new := hand & ~held[game.player]:
            draws.append(other_draws(game.rules, game._states, new, rng))
        held[game.player] = hand
        game.play(move)
    states = join(draws)
    values = judge(Running(game.rules, states, np.arange(len(states)), None, None).views())
    values = np.where(states["player"] == 0, values, 1 - values)
    luck = sum(each[0] - each.mean() for each in np.split(values, np.cumsum([*map(len, draws)])[:-1]))
    return {0: 1, None: 0.5, 1: 0}[game.outcome.winner], luck


def summary(scores: np.ndarray) -> str:
    margin = z_score() * scores.std(ddof=1) / math.sqrt(len(scores))
    return f"{scores.mean():.1%} ({scores.mean() - margin:.1%} to {scores.mean() + margin:.1%})"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="of one pairing, each with another --seed")
    folders = parser.parse_args(arguments).folders
    deals = []  # For each, the records with the first agent as player 0 and as player 1.
    for folder in folders:
        paths = sorted(folder.glob("deal*-seat[01]-*.json"))
        seats = [path.name.split("-")[1] for path in paths]
        if len(seats) < 4 or seats != ["seat0", "seat1"] * (len(seats) // 2):
            parser.error(f"{folder} must hold both games of two deals or more, as --save-games writes them")
        deals += [
            [json.loads(path.read_bytes()) for path in pair]
            for pair in zip(paths[::2], paths[1::2], strict=True)
        ]
    rules = st_env.Game.from_record(deals[0][0]).rules
    if rules.tactics or any(record["rules"] != deals[0][0]["rules"] for pair in deals for record in pair):
        parser.error("the games must have the same rules, and no tactic cards")
    agent, rng = st_agents.load("ppo", rules), np.random.default_rng(0)
    scores, luck = np.array(
        [
            [score_and_luck(each, lambda views: agent._score(views).wins, rng) for each in pair]
            for pair in deals
        ]
    ).T
    print(f"{scores.size:,} games")
    for label, each in (("as played", scores), ("without luck", scores - TRUST * luck)):
        first, player0 = (each[0] + 1 - each[1]) / 2, each.mean(0)
        print(f"{label}: the first agent {summary(first)}, player 0 {summary(player0)}")


if __name__ == "__main__":
    main()
