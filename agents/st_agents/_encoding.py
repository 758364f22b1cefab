"""Features of many views in compact form: only the legal moves have rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from st_env import Rules
from st_env._rules import tables

from ._agent import move_counts
from ._kernels import features
from ._kernels.work import WIDTH
from ._tuned import tuned_for

ENCODING = 1  # Raised whenever a feature changes its meaning, since networks depend on them.


def _padded(rows: int, least: int) -> int:
    """Matrix libraries build and keep code for each shape that they meet, so only a few shapes are used."""
    step = max(least, 1 << max(rows.bit_length() - 4, 0))
    return -(-rows // step) * step


def _blank(rows: int, least: int, *shape: int) -> np.ndarray:
    array = np.empty((_padded(rows, least), *shape, WIDTH), np.int16)
    array[rows:] = 0
    return array


class Encoded(NamedTuple):
    """B views with N legal moves. Features are the bits of bfloat16 numbers, with rows of zeros appended."""

    tables: np.ndarray  # int16 [B or more, WIDTH]
    lanes: np.ndarray  # int16 [B or more, L, WIDTH]
    moves: np.ndarray  # int16 [N or more, WIDTH], view after view
    counts: np.ndarray  # int64 [B]: the legal moves of each view
    actions: np.ndarray  # int64 [N]
    homes: np.ndarray  # int64 [N]: the lane that a move is about, or -1

    @classmethod
    def blank(cls, counts: np.ndarray, lanes: int) -> Self:
        views, moves = len(counts), int(counts.sum())
        rows = _blank(views, 8), _blank(views, 8, lanes), _blank(moves, 128)
        return cls(*rows, counts, np.empty(moves, np.int64), np.empty(moves, np.int64))

    @property
    def starts(self) -> np.ndarray:
        """int64 [B]: the first move row of each view."""
        return np.cumsum(self.counts) - self.counts

    @property
    def owners(self) -> np.ndarray:
        """int64 [N]: the view of each move."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def with_moves(self, rows: np.ndarray) -> Self:
        """The same views with only these move rows, which must be in rising order."""
        moves = _blank(len(rows), 128)
        self.moves.take(rows, axis=0, out=moves[: len(rows)], mode="clip")
        counts = np.bincount(self.owners[rows], minlength=len(self.counts))
        return type(self)(self.tables, self.lanes, moves, counts, self.actions[rows], self.homes[rows])

    @classmethod
    def gather(cls, parts: Sequence[tuple[Self, np.ndarray]]) -> Self:
        """The numbered views of each part, in one."""
        out = cls.blank(
            np.concatenate([part.counts[views] for part, views in parts]), parts[0][0].lanes.shape[1]
        )
        view_at = move_at = 0
        for part, views in parts:
            counts = part.counts[views]
            rows = np.repeat(part.starts[views] - (np.cumsum(counts) - counts), counts) + np.arange(
                counts.sum()
            )
            for field, chosen, at in (
                *((name, views, view_at) for name in ("tables", "lanes")),
                *((name, rows, move_at) for name in ("moves", "actions", "homes")),
            ):
                getattr(part, field).take(
                    chosen, axis=0, out=getattr(out, field)[at : at + len(chosen)], mode="clip"
                )
            view_at, move_at = view_at + len(views), move_at + len(rows)
        return out


class Encoder:
    def __init__(self, rules: Rules) -> None:
        self._record, self._tuned, self._lanes = tables(rules).record, tuned_for(rules), rules.lanes

    def __call__(self, views: np.ndarray) -> Encoded:
        out = Encoded.blank(move_counts(views), self._lanes)
        features.encode(
            self._record, self._tuned, views, out.tables, out.lanes, out.moves, out.actions, out.homes
        )
        return out
