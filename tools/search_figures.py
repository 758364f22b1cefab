"""What a search gains in each phase of a game, and for how much time.

    python tools/search_figures.py st2 ppo+search:1000 --over ppo-v2
    python tools/search_figures.py st2 ppo+search:16000 --over ppo+search --games 20

Both agents play a whole turn from the same positions of the judge's self-play. Where they differ, the judge
plays both on for four more turns, on the same fresh deals. The gains are in points of one player's game.
Their sum overstates the gain in a match, where an earlier gain leaves less to win.
"""

import argparse
import time

import numpy as np

import st_agents
import st_env
from st_agents._search import Deals, chosen_turns, dealt, hidden_main_cards
from st_train._stats import z_score

PHASES = ((31, 99), (19, 30), (13, 18), (7, 12), (0, 6))  # Cards in the deck.
JUDGE, TURNS = "ppo-v2", 4


def turn_starts(judge: st_agents.Agent, games: int, seed: int) -> list[st_env.Game]:
    batch, found = st_env.Batch(judge.rules, games, seed, autoreset=False, history=True), []
    begins = np.ones(games, bool)
    while len(batch):
        found += map(batch.game, np.flatnonzero(begins).tolist())
        before = batch.views()
        done = batch.step(judge.act(before))[1]
        batch = batch[~done]
        begins = batch.views().turn_owner != before.turn_owner[~done]
    return found


def whole_turns(agent: st_agents.Agent, starts: st_env.Batch) -> tuple[list[list[int]], float]:
    """Also the processor's seconds."""
    started = time.process_time()
    return chosen_turns(agent.act, starts), time.process_time() - started


def score_after(judge: st_agents.Agent, start: st_env.Batch, turn: list[int], deals: int, seed: int) -> float:
    view = start.views()
    orders = Deals(hidden_main_cards(view), np.random.default_rng(seed)).take(deals)
    worlds = dealt(view[[0] * deals], np.zeros(deals, np.int64), orders)
    for action in turn[:-1]:
        worlds.step(np.full(deals, action))
    return float(st_agents.rollout(judge, worlds, np.full(deals, turn[-1]), TURNS).mean() / 2)


def measure(
    rules: str, agent: str, over: str, games: int, turns: int, deals: int, seed: int, last_cards: int
) -> None:
    judge, *players = (st_agents.load(each, rules) for each in (JUDGE, agent, over))
    everything = st_env.Batch.from_games(turn_starts(judge, games, seed), history=True)
    decks, rng, total = everything.views().deck_size, np.random.default_rng(seed), np.zeros(3)
    for least, most in (each for each in PHASES if each[1] <= last_cards):
        rows = rng.permutation(np.flatnonzero((least <= decks) & (decks <= most)))
        starts, in_a_game = everything[rows[:turns]], len(rows) / games / 2
        (own, seconds), (other, _) = (whole_turns(player, starts) for player in players)
        gains = np.zeros(len(starts))
        for row in (row for row in range(len(starts)) if own[row] != other[row]):
            after = [score_after(judge, starts[[row]], each[row], deals, row) for each in (own, other)]
            gains[row] = 100 * in_a_game * (after[0] - after[1])
        found = np.array([gains.mean(), gains.var(ddof=1) / len(gains), seconds / len(gains) * in_a_game])
        total += found
        show(f"{least} to {most} cards, {len(gains):,} turns", *found)
    show("in all", *total)


def show(label: str, gain: float, variance: float, seconds: float) -> None:
    print(f"{label}: {gain:+.1f} +/- {z_score() * variance**0.5:.1f} points in {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules", choices=("st1", "st2"))
    parser.add_argument("agent")
    parser.add_argument("--over", default=JUDGE, help="The agent that it is compared with.")
    parser.add_argument("--games", type=int, default=400, help="From which the positions come.")
    parser.add_argument("--turns", type=int, default=1000, help="At most, in each phase.")
    parser.add_argument("--deals", type=int, default=24, help="On which two turns that differ are judged.")
    parser.add_argument("--last-cards", type=int, default=99, help="Leave out the phases with more.")
    parser.add_argument("--seed", type=int, default=71)
    measure(**vars(parser.parse_args()))
