"""Whole turns: a move together with those that follow it before its player learns anything new."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from st_env import Batch, Views
from st_env._core import layout as L
from st_env._games import joined_views, records_of

from .rollout_loop import evaluated

_LEVELS = 2  # Of moves that are listed after the first. The rollout makes any further ones.
_FOLLOWERS = 3  # Of each move.
LEAST_LOGIT = -1e9  # An evaluator may give -inf to a legal move too.


def goes_on(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """bool [n], from STATE [n] twice: whether the same player decides again, having seen no new card."""
    rows, mover = np.arange(len(before)), before["player"]
    had, has = (
        each["hand"][rows, mover] | each["known"][rows, mover] | each["seen"] for each in (before, after)
    )
    return (after["player"] == mover) & (after["phase"] != L.OVER) & ~(has & ~had).any(1)


def chosen_turns(act: Callable[[Views], np.ndarray], starts: Batch) -> list[list[int]]:
    """For each game, the actions of the whole turn that `act` plays. `starts` is left as it was."""
    turns: list[list[int]] = [[] for _ in range(len(starts))]
    worlds, rows = starts[:], np.arange(len(starts))
    while len(rows):
        before, actions = records_of(worlds[:]), act(worlds.views())
        worlds.step(actions)
        for row, action in zip(rows, actions.tolist(), strict=True):
            turns[row].append(action)
        going = goes_on(before, records_of(worlds))
        worlds, rows = worlds[going], rows[going]
    return turns


class Turns(NamedTuple):
    """Each begins with one of `firsts`, and ends with one of `actions` in one of the `rows` of some views."""

    roots: np.ndarray  # The row in which it began.
    firsts: np.ndarray
    rows: np.ndarray
    actions: np.ndarray
    gaps: np.ndarray  # By how many logits its moves trail the evaluator's choices, in all.

    def part(self, chosen: np.ndarray) -> "Turns":
        return Turns(*(each[chosen] for each in self))

    def likeliest(self, groups: np.ndarray, counts: np.ndarray) -> "Turns":
        """So many of each group, in order."""
        order = np.lexsort((self.gaps, groups))
        ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
        return self.part(order[ranks < counts[groups[order]]])


def _moves(views: Views, logits: np.ndarray) -> Turns:
    rows, actions = np.nonzero(views.mask)
    legal = logits[rows, actions].clip(LEAST_LOGIT)
    return Turns(rows, actions, rows, actions, logits.max(1)[rows].astype(np.float64) - legal)


def likeliest_turns(
    evaluator: Any, views: Views, logits: np.ndarray, counts: np.ndarray
) -> tuple[Views, Turns]:
    """Up to `counts` turns for each view, and those views followed by the ones that come within a turn."""
    turns, level = (moves := _moves(views, logits)).likeliest(moves.roots, counts), 0
    for _ in range(_LEVELS):
        unseen = np.flatnonzero((turns.rows >= level) & (counts[turns.roots] > 1))
        worlds = Batch.from_views(views[turns.rows[unseen]], seed=0)
        before = records_of(worlds[:])
        worlds.step(turns.actions[unseen])
        if not (going := goes_on(before, records_of(worlds))).any():
            break
        begun, within = turns.part(unseen[going]), worlds[going].views()
        moves = _moves(within, evaluated(evaluator, within)[0])
        moves = moves.likeliest(moves.roots, np.full(len(within), _FOLLOWERS))
        begun, level = begun.part(moves.roots), len(views)
        longer = begun._replace(rows=level + moves.rows, actions=moves.actions, gaps=begun.gaps + moves.gaps)
        others = turns.part(np.setdiff1d(np.arange(len(turns.rows)), unseen[going]))
        turns = Turns(*map(np.concatenate, zip(others, longer, strict=True)))
        views, turns = joined_views(views, within), turns.likeliest(turns.roots, counts)
    return views, turns
