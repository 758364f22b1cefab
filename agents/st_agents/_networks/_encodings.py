"""What networks are shown. An encoding never changes once a network on it is released."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np

from st_env import Views
from st_env._core import loops
from st_env._games import records_of
from st_env._rules import codebook

from .._kernels import list_actions, move_counts
from .._kernels.cards import LANE_WIDTH, MOVE_WIDTH, SUMMARY_WIDTH, write_cards
from .._kernels.encoding1 import write_features
from .._kernels.hybrid import ADDED_WIDTH, OF_LANES, OF_MOVES, add_columns
from .._kernels.lookahead import LANE_THREATS, MOVE_THREATS, write_threats
from .._kernels.odds import WIDTH, tuned_for

VIEW_STEP, MOVE_STEP = 8, 128  # For `padded`.
_LEAST_FOR_A_THREAD = 32  # Views. Fewer take less time than waking it.

Layout = Sequence[tuple[tuple[int, ...], Any]]  # The shape and dtype of each of some arrays.


def padded(rows: int, least: int) -> int:
    """Matrix libraries build and keep code for each shape that they meet, so only a few shapes are used."""
    step = max(least if rows > least // 2 else least // 8, 1 << max(rows.bit_length() - 4, 0))
    return -(-rows // step) * step


class Encoded(NamedTuple):
    """B views with N legal moves in all. Only legal moves have rows, and rows of zeros may be appended."""

    by_view: tuple[np.ndarray, ...]  # Each [B or more, ...]
    by_move: tuple[np.ndarray, ...]  # Each [N or more, ...], view after view
    counts: np.ndarray  # int64 [B]: the legal moves of each view
    actions: np.ndarray  # int64 [N]

    @property
    def starts(self) -> np.ndarray:
        """int64 [B]: the first move row of each view."""
        return np.cumsum(self.counts) - self.counts

    @property
    def owners(self) -> np.ndarray:
        """int64 [N]: the view of each move."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def has_grid(self) -> bool:
        """Whether it has the arrays of `cards`, whose last says which moves begin a row of their grid."""
        return len(self.by_move) == len(_CARDS.by_move)

    @property
    def grid_rows(self) -> int:
        return int(np.count_nonzero(self.by_move[-1])) if self.has_grid else 0

    def grid_rows_by_view(self) -> np.ndarray:
        """int64 [B]."""
        if not self.has_grid:
            return np.zeros(len(self.counts), np.int64)
        return np.add.reduceat(self.by_move[-1], self.starts, dtype=np.int64)

    def part(self, views: slice, moves: slice) -> Self:
        """Not a copy."""
        by_view, by_move = [each[views] for each in self.by_view], [each[moves] for each in self.by_move]
        return type(self)(tuple(by_view), tuple(by_move), self.counts[views], self.actions[moves])


def _separate_arrays(layout: Layout) -> list[np.ndarray]:
    return [np.empty(*each) for each in layout]


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, "encoder")


class Encoding(NamedTuple):
    """The layout of one view's rows and of one move's, and a function that fills those and the actions."""

    by_view: Callable[[Views], Layout]
    by_move: Layout
    write: Callable[[Views, Encoded], None]

    def __call__(
        self,
        views: Views,
        threads: int = 1,
        allocate: Callable[[Layout], list[np.ndarray]] = _separate_arrays,
    ) -> Encoded:
        counts = move_counts(records_of(views))
        size, moves, by_view = len(counts), int(counts.sum()), self.by_view(views)
        view_rows, move_rows = padded(size, VIEW_STEP), padded(moves, MOVE_STEP)
        layout = [((view_rows, *shape), dtype) for shape, dtype in by_view]
        layout += [((move_rows, *shape), dtype) for shape, dtype in self.by_move]
        *arrays, own_counts, actions = allocate([*layout, ((size,), np.int64), ((moves,), np.int64)])
        own_counts[:] = counts
        for place, array in enumerate(arrays):
            array[size if place < len(by_view) else moves :] = 0
        out = Encoded(tuple(arrays[: len(by_view)]), tuple(arrays[len(by_view) :]), own_counts, actions)
        if (parts := min(threads, size // _LEAST_FOR_A_THREAD)) < 2:
            self.write(views, out)
            return out
        cuts, ends = np.linspace(0, size, parts + 1, dtype=int), np.append(out.starts, moves)

        def write_part(start: int, stop: int) -> None:
            self.write(views[start:stop], out.part(slice(start, stop), slice(ends[start], ends[stop])))

        list(_pool(threads, os.getpid()).map(write_part, cuts, cuts[1:]))
        return out


def _write_odds(views: Views, out: Encoded) -> None:
    (summaries, lanes), (moves, move_lanes) = out.by_view, out.by_move
    record, tuned = codebook(views.rules).record, tuned_for(views.rules.game)
    write_features(record, tuned, records_of(views), summaries, lanes, moves, out.actions, move_lanes)


def _write_cards(views: Views, out: Encoded) -> None:
    (*_, summaries, lanes), (moves, move_lanes, begins_row) = out.by_view, out.by_move
    record = codebook(views.rules).record
    write_cards(record, records_of(views), summaries, lanes, moves, move_lanes, begins_row, out.actions)


def _write_hybrid(views: Views, out: Encoded) -> None:
    _write_cards(views, out)
    odds, lanes = _ODDS(views), out.by_view[1][: len(views)]
    add_columns(odds.by_view[1].reshape(-1, WIDTH), OF_LANES, LANE_WIDTH, lanes.reshape(-1, lanes.shape[2]))
    add_columns(odds.by_move[0], OF_MOVES, MOVE_WIDTH, out.by_move[0][: len(out.actions)])


def _write_lookahead(views: Views, out: Encoded) -> None:
    _write_hybrid(views, out)
    write_threats(
        codebook(views.rules).record, records_of(views), out.actions, out.by_view[1], out.by_move[0]
    )


# By view a summary and the lanes. By move its features, and its lane or -1.
_ODDS = Encoding(
    lambda views: [((WIDTH,), np.int16), ((views.rules.lanes, WIDTH), np.int16)],
    [((WIDTH,), np.int16), ((), np.int64)],
    _write_odds,
)


def _like_cards(lane_width: int, move_width: int, write: Callable[[Views, Encoded], None]) -> Encoding:
    """By view a summary and the lanes; by move its features, its lane or -1, and whether it begins a row."""
    return Encoding(
        lambda views: [((SUMMARY_WIDTH,), np.int8), ((views.rules.lanes, lane_width), np.int8)],
        [((move_width,), np.int8), ((), np.int64), ((), np.bool_)],
        write,
    )


_CARDS = _like_cards(LANE_WIDTH, MOVE_WIDTH, _write_cards)


def _observations(history: bool, features: bool) -> Encoding:
    """By view the environments' observation and mask, then any events, and then any arrays of `cards`."""

    def by_view(views: Views) -> Layout:
        layout: list[Any] = [((codebook(views.rules).observation_size,), np.int8)]
        layout += [((views.rules.num_actions,), np.int8)]
        layout += [(views[:0].events.shape[1:], np.int16)] if history else []
        return [*layout, *_CARDS.by_view(views)] if features else layout

    def write(views: Views, out: Encoded) -> None:
        records, (observations, masks, *rest) = records_of(views), (x[: len(views)] for x in out.by_view)
        loops.observe_views(codebook(views.rules).record, records, observations)
        loops.write_masks(records, masks)
        if history:
            rest[0][:] = views.events
        if features:
            _write_cards(views, out)
        else:
            list_actions(records, out.actions)

    return Encoding(by_view, _CARDS.by_move if features else (), write)


ODDS_FEATURES, OBSERVATIONS, WITH_HISTORIES, CARDS, HYBRID = 1, 2, 3, 4, 5
WITH_FEATURES, WITH_HISTORIES_AND_FEATURES, LOOKAHEAD = 6, 7, 8
HAVE_HISTORIES = (WITH_HISTORIES, WITH_HISTORIES_AND_FEATURES)
HAVE_FEATURES = (WITH_FEATURES, WITH_HISTORIES_AND_FEATURES)
ENCODINGS = {
    ODDS_FEATURES: _ODDS,
    OBSERVATIONS: _observations(history=False, features=False),
    WITH_HISTORIES: _observations(history=True, features=False),
    CARDS: _CARDS,
    HYBRID: _like_cards(LANE_WIDTH + ADDED_WIDTH, MOVE_WIDTH + ADDED_WIDTH, _write_hybrid),
    WITH_FEATURES: _observations(history=False, features=True),
    WITH_HISTORIES_AND_FEATURES: _observations(history=True, features=True),
    LOOKAHEAD: _like_cards(
        LANE_WIDTH + ADDED_WIDTH + LANE_THREATS, MOVE_WIDTH + ADDED_WIDTH + MOVE_THREATS, _write_lookahead
    ),
}
