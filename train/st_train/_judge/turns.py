"""Reviewing a game: what each turn lost against the judge's own, on what its player knew.

The hidden cards are dealt many times, and on each deal the judge plays on both from the turn that was played
and from its own. A turn in which the player comes to see a new card is judged in parts.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from st_agents import Search, rollout
from st_agents._networks import Policy
from st_agents._search import chosen_turns, goes_on
from st_env import Batch, Game, Views
from st_env._games import join
from st_env._support import generators

DEALS = 32
_TURNS = 2  # Of the player's own, after which a judge that can values the position.
_SEARCHED_CARDS, _SEARCH_BUDGET = 12, 700
_LEAST_LOSS = 0.03
_STANDARD_ERRORS = 3  # A game has dozens of turns, so at two some would be marked by chance.


class Turn(NamedTuple):
    """Losses are in expected score, from 0 to 1. A turn that is better than the judge's has one below 0."""

    start: int  # The number of moves before it.
    player: int
    deck_size: int
    played: list[str]
    better: list[str]  # The judge's own turn.
    loss: float
    error: float  # The standard error of the loss.

    @property
    def is_mistake(self) -> bool:
        return self.loss >= max(_LEAST_LOSS, _STANDARD_ERRORS * self.error)


class Review(NamedTuple):
    turns: list[Turn]
    wins: dict[int, float]  # Before each move: the expected score of its player, from his own view.


def _worlds(views: Views, deals: int) -> Batch:
    return Batch.from_views(views, deals, np.tile(generators(0, deals), len(views)))


def _own_actions(judge: Any, views: Views) -> np.ndarray:
    """A network's errors come late, so there it searches."""
    actions, late = judge.act(views), views.deck_size <= _SEARCHED_CARDS
    if isinstance(judge, Policy):
        actions[late] = Search(judge, views.rules, _SEARCH_BUDGET).act(views[late])
    return actions


def _own_turns(judge: Any, views: Views) -> list[list[int]]:
    return chosen_turns(lambda each: _own_actions(judge, each), _worlds(views, 1))


def _scores(judge: Any, views: Views, turns: Sequence[list[int]]) -> np.ndarray:
    """float64 [B, DEALS]: the viewer's score after each turn."""
    scores, lengths = np.empty((len(turns), DEALS)), np.array([*map(len, turns)])
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        worlds, steps = (
            _worlds(views[rows], DEALS),
            np.array([turns[row] for row in rows.tolist()]).repeat(DEALS, 0).T,
        )
        for actions in steps[:-1]:
            worlds.step(actions)
        results = rollout(judge, worlds, steps[-1], turns=_TURNS if hasattr(judge, "evaluate") else None)
        scores[rows] = (results.reshape(-1, DEALS) + 1) / 2
    return scores


def review_game(judge: Any, games: Sequence[Game], viewer: int | None = None) -> Review:
    """`games` are one game before each of its moves, and after the last. It judges all, or those of `viewer`.

    A judge without `evaluate` plays every rollout to the end.
    """
    actions, states = games[-1]._actions[len(games[0]._actions) :], join(game._states for game in games)
    moves = [move for move in range(len(actions)) if viewer in (None, games[move].player)]
    if not moves:
        return Review([], {})
    views = Batch.from_games([games[move] for move in moves], history=judge.needs_history).views()
    continued = goes_on(states[:-1], states[1:])
    played: dict[int, list[int]] = {}  # By the row of its first view.
    for row, move in enumerate(moves):
        if not (move and continued[move - 1]):
            turn = played[row] = []
        turn.append(actions[move])
    if continued[moves[-1]]:  # The record ends within a turn.
        played.popitem()

    rows = [*played]
    own = dict(zip(rows, _own_turns(judge, views[rows]), strict=True))
    doubted = [row for row in rows if own[row] != played[row]]
    after_own = _scores(judge, views[doubted], [own[row] for row in doubted])
    losses = dict(
        zip(
            doubted, after_own - _scores(judge, views[doubted], [played[row] for row in doubted]), strict=True
        )
    )
    spell, turns = games[0].rules.move, []
    for row in rows:
        loss = losses.get(row, np.zeros(DEALS))
        both = [*map(spell, played[row])], [*map(spell, own[row])]
        where = moves[row], int(views.player[row]), int(views.deck_size[row])
        turns.append(Turn(*where, *both, float(loss.mean()), float(loss.std(ddof=1) / DEALS**0.5)))

    if hasattr(judge, "evaluate"):
        wins = (judge.evaluate(views)[1] + 1) / 2
    else:
        wins = _scores(judge, views, judge.act(views)[:, None].tolist()).mean(1)
    return Review(turns, dict(zip(moves, wins.tolist(), strict=True)))
