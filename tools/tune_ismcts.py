"""Compare constants for `ismcts` with those that it has: exploration, the greedy bias, and widening.

    python tools/tune_ismcts.py st2 0.5,0.03,0.5 0.25,0.06,0.5
    python tools/tune_ismcts.py st2 0.5,0.06,0.5 --play --games 600

Whole games are too noisy to screen many trials. So each trial first moves in the same positions, and
`ppo` values what comes of it; the sum over a game estimates the gain. `--play` confirms one by games.
"""

import argparse

import numpy as np

import st_agents
import st_env
from st_agents._agent import Agent
from st_agents._ismcts import Ismcts
from st_env import Rules
from st_env._core import loops
from st_env._input import generators
from st_env._position import step, take, views_of
from st_train._arena import MONITORING, TRAINING, play, scores_by_seat
from st_train._stats import Pairs, z_score

DEALS = 16


def searcher(rules: Rules, trial: str | None = None) -> Ismcts:
    agent = Ismcts("ismcts", rules, 0, None)
    if trial is not None:
        exploration, bias, widening = map(float, trial.split(","))
        agent._settings = exploration, bias, widening
    return agent


def positions(rules: Rules, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a game of `ismcts` against itself for each seed: the game's number, the view, and the move."""
    agent, deals, seen = searcher(rules), generators(0, len(seeds), TRAINING, 0), []
    play(rules, (agent, agent), deals, seeds, lambda *turn: seen.append(turn))
    numbers, states, moves, _ = zip(*seen, strict=True)
    views = views_of(rules, np.concatenate(states, dtype=states[0].dtype))
    return np.concatenate(numbers), views, np.concatenate(moves)


def worth(judge: Agent, views: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The mover's expected score after each move, over some deals of the hidden cards."""
    rows, movers, total = np.arange(len(views)), views["player"], np.zeros(len(views))
    for deal in range(DEALS):
        states = take(views, rows)
        loops.imagine_games(judge._record, states, generators(deal, len(views), TRAINING, 2))
        rewards, done = step(judge.rules, states, moves)
        scores, live = (rewards[rows, movers] + 1) / 2, take(states, ~done)
        wins = judge._rate(views_of(judge.rules, live), np.zeros(len(live), np.int64)).wins
        scores[~done] = np.where(live["player"] == movers[~done], wins, 1 - wins)
        total += scores
    return total / DEALS


def screen(rules: Rules, trials: list[str], games: int) -> None:
    judge, seeds = st_agents.load("ppo", rules), generators(0, games, TRAINING, 1)
    numbers, views, moves = positions(rules, seeds)
    present = worth(judge, views, moves)
    for trial in trials:
        tried = searcher(rules, trial)._act(views, seeds[numbers])
        gains = np.bincount(numbers, worth(judge, views, tried) - present) / 2  # A game has two players.
        margin = z_score() * gains.std(ddof=1) / np.sqrt(games)
        print(f"{trial}: {100 * gains.mean():+.1f} ± {100 * margin:.1f} points a game", flush=True)


def confirm(rules: Rules, trials: list[str], games: int) -> None:
    for trial in trials:
        agents = searcher(rules, trial), searcher(rules)
        pairs = Pairs.of(scores_by_seat(rules, *agents, games // 2, 0, MONITORING))
        low, high = pairs.interval()
        print(f"{trial}: {pairs.score():.1%} ({low:.1%} to {high:.1%}) over {games:,} games", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=st_env.PRESETS)
    parser.add_argument("trials", nargs="+", help="three numbers, such as 0.5,0.03,0.5")
    parser.add_argument("--games", type=int, default=50)
    parser.add_argument("--play", action="store_true")
    args = parser.parse_args()
    (confirm if args.play else screen)(st_env.rules(args.preset), args.trials, args.games)
