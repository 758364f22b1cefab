"""Going over a game: the mover's chances at each decision, and the moves that cost the most.

A move is judged on what its player knew. The hidden cards are dealt many times, and on each deal
the judge plays on both from that move and from its own choice.
"""

from typing import NamedTuple

import numpy as np

from st_agents import Agent
from st_env import Views
from st_env._games import Running, views_in
from st_env._support import generators

from .records import Frame

DEALS = 48
MOST_MISTAKES = 5  # Of each player.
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
    views = views_in([frames[i].game for i in steps], 0, judge._recalls, generators(0, len(steps)))
    played = np.array([rules.action(str(frames[i + 1].move)) for i in steps])
    scored = judge._score(views)
    best = scored.best(views._records)
    played_out = scored.wins is None

    doubted = np.flatnonzero(best != played)
    rows = np.arange(len(views)) if played_out else doubted
    after_best = np.zeros((len(views), DEALS))
    after_best[rows] = _scores(judge, views._take(rows), best[rows])
    losses = after_best[doubted] - _scores(judge, views._take(doubted), played[doubted])
    mistakes = [
        Mistake(steps[row] + 1, rules.move(best[row]), float(loss.mean()))
        for row, loss in zip(doubted, losses, strict=True)
        if loss.mean() >= max(LEAST_LOSS, STANDARD_ERRORS * loss.std(ddof=1) / DEALS**0.5)
    ]
    mistakes.sort(key=lambda mistake: -mistake.loss)
    by_player = [[each for each in mistakes if frames[each.number].mover == p] for p in range(2)]
    mistakes = [each for each in mistakes if any(each in own[:MOST_MISTAKES] for own in by_player)]
    wins = after_best.mean(axis=1) if scored.wins is None else scored.wins
    return Review(dict(zip(steps, wins.tolist(), strict=True)), mistakes, played_out)


def _scores(judge: Agent, views: Views, actions: np.ndarray) -> np.ndarray:
    """float64 [B, DEALS]: the viewer's score after an action, at his next turn or at the end."""
    copies, actions = views._take(np.repeat(np.arange(len(views)), DEALS)), np.repeat(actions, DEALS)
    games = Running.imagined(copies, np.tile(generators(0, DEALS), len(views)))
    scores, movers, answered = np.zeros(len(copies)), copies.player, np.zeros(len(copies), np.bool_)
    while len(games.live):
        rewards, done = games.step(actions)
        scores[games.live[done]] = (rewards[done, movers[games.live[done]]] + 1) / 2
        games.drop(done)
        if not len(games.live):
            break
        scored = judge._score(games.views())
        actions = scored.best(games.states)
        if scored.wins is not None:
            own_move = games.states["player"] == movers[games.live]
            answered[games.live] |= ~own_move
            back = own_move & answered[games.live]
            scores[games.live[back]], actions = scored.wins[back], actions[~back]
            games.drop(back)
    return scores.reshape(-1, DEALS)
