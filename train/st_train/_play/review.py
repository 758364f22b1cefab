"""Going over a game: the mover's chances at each decision, and the moves that cost the most.

A move is judged on what its player knew. The hidden cards are dealt many times, and on each deal
the judge plays on both from that move and from its own choice.
"""

from typing import NamedTuple

import numpy as np

from st_agents import Agent
from st_env._core import layout as L
from st_env._core import loops
from st_env._games import step, views_of
from st_env._support import generators

from .records import Frame

DEALS = 48
MOST_MISTAKES = 5
LEAST_LOSS = 0.03
STANDARD_ERRORS = 3  # A game has dozens of moves, so at two some would be marked by chance.


class Mistake(NamedTuple):
    number: int  # Of the move, from 1.
    better: str
    loss: float  # In expected score.


class Review(NamedTuple):
    wins: dict[int, float]  # By frame: the expected score of the player to move, from his own view.
    mistakes: list[Mistake]  # The largest first.
    played_out: bool  # The judge has no estimate of its own, so the figures come from whole games.


def review(judge: Agent, frames: list[Frame], viewer: int | None = None) -> Review:
    """Judge every move, or only those of `viewer`."""
    steps = [i for i, frame in enumerate(frames[1:]) if viewer in (None, frame.mover)]
    if not steps:
        return Review({}, [], False)
    rules = judge.rules
    views = np.concatenate([views_of(rules, frames[i].game._states) for i in steps]).astype(L.STATE)
    played = np.array([rules.action(str(frames[i + 1].move)) for i in steps])
    scored = judge._score(views, generators(0, len(views)))
    best = scored.best(views)
    played_out = scored.wins is None

    doubted = np.flatnonzero(best != played)
    rows = np.arange(len(views)) if played_out else doubted
    after_best = np.zeros((len(views), DEALS))
    after_best[rows] = _scores(judge, views[rows], best[rows])
    losses = after_best[doubted] - _scores(judge, views[doubted], played[doubted])
    mistakes = [
        Mistake(steps[row] + 1, rules.move(best[row]), float(loss.mean()))
        for row, loss in zip(doubted, losses, strict=True)
        if loss.mean() >= max(LEAST_LOSS, STANDARD_ERRORS * loss.std(ddof=1) / DEALS**0.5)
    ]
    mistakes.sort(key=lambda mistake: -mistake.loss)
    wins = after_best.mean(axis=1) if scored.wins is None else scored.wins
    return Review(dict(zip(steps, wins.tolist(), strict=True)), mistakes[:MOST_MISTAKES], played_out)


def _scores(judge: Agent, views: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """float64 [B, DEALS]: the viewer's score after an action, at his next turn or at the end."""
    states, actions = np.repeat(views, DEALS), np.repeat(actions, DEALS)
    seeds = np.tile(generators(0, DEALS), len(views))
    loops.imagine_games(judge._record, states, seeds)
    scores, rows = np.zeros(len(states)), np.arange(len(states))
    movers, answered = states["player"].astype(np.int64), np.zeros(len(states), np.bool_)
    while len(rows):
        rewards, done = step(judge.rules, states, actions)
        scores[rows[done]] = (rewards[done, movers[rows[done]]] + 1) / 2
        states, rows = states[~done], rows[~done]
        if not len(rows):
            break
        seen = views_of(judge.rules, states)
        scored = judge._score(seen, seeds[rows])
        actions = scored.best(seen)
        if scored.wins is not None:
            own_move = states["player"] == movers[rows]
            answered[rows] |= ~own_move
            back = own_move & answered[rows]
            scores[rows[back]] = scored.wins[back]
            states, rows, actions = states[~back], rows[~back], actions[~back]
    return scores.reshape(-1, DEALS)
