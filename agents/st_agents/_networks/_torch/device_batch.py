"""Encoded views on a device, where they can be joined and cut into minibatches without a transfer."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from st_env import Views

from .._encodings import MOVE_STEP, VIEW_STEP, Encoded, Encoding, padded
from .transfers import Upload, upload


def _joined(tensors: Sequence[Tensor]) -> Tensor:
    """Histories differ in length, and are filled up to the longest."""
    if len({each.shape[1:] for each in tensors}) > 1:
        longest = max(each.shape[1] for each in tensors)
        tensors = [functional.pad(each, (0, 0, 0, longest - each.shape[1]), value=-1) for each in tensors]
    return torch.cat(list(tensors))


def _padded_rows(tensors: Sequence[Tensor], rows: Tensor, least: int) -> tuple[Tensor, ...]:
    rows = functional.pad(rows, (0, padded(len(rows), least) - len(rows)))
    return tuple(each.index_select(0, rows) for each in tensors)


@dataclasses.dataclass
class DeviceBatch:
    """An `Encoded` as tensors. Its padding may be any rows, since no output depends on those."""

    by_view: tuple[Tensor, ...]
    by_move: tuple[Tensor, ...]
    counts: Tensor
    actions: Tensor
    grid_rows: int

    @classmethod
    def _like(cls, encoded: Encoded, tensors: Sequence[Tensor]) -> Self:
        (*rows, counts, actions), split = tensors, len(encoded.by_view)
        return cls(tuple(rows[:split]), tuple(rows[split:]), counts, actions, encoded.grid_rows)

    @classmethod
    def of(cls, encoded: Encoded, device: torch.device) -> Self:
        arrays = [*encoded.by_view, *encoded.by_move, encoded.counts, encoded.actions]
        return cls._like(encoded, upload(arrays, device))

    @classmethod
    def encode(
        cls, encoding: Encoding, views: Views, device: torch.device, threads: int
    ) -> tuple[Encoded, Self]:
        """The views on the host and on the device. The encoder writes straight into what is sent."""
        transfer = Upload(device)
        encoded = encoding(views, threads, transfer.allocate)
        return encoded, cls._like(encoded, transfer.send())

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All their views, without padding."""
        by_view = zip(*([each[: len(part.counts)] for each in part.by_view] for part in parts), strict=True)
        by_move = zip(*([each[: len(part.actions)] for each in part.by_move] for part in parts), strict=True)
        return cls(
            tuple(map(_joined, by_view)),
            tuple(map(_joined, by_move)),
            torch.cat([part.counts for part in parts]),
            torch.cat([part.actions for part in parts]),
            sum(part.grid_rows for part in parts),
        )

    @functools.cached_property
    def starts(self) -> Tensor:
        return self.counts.cumsum(0) - self.counts

    @functools.cached_property
    def owners(self) -> Tensor:
        return torch.repeat_interleave(self.counts, output_size=len(self.actions))

    def take(self, views: Tensor, moves: int, grid_rows: int) -> Self:
        """These views. The host says how many moves and grid rows they have, so that it need not ask."""
        counts = self.counts.index_select(0, views)
        shifts = self.starts.index_select(0, views) - (counts.cumsum(0) - counts)
        rows = shifts.repeat_interleave(counts, output_size=moves) + torch.arange(moves, device=views.device)
        return type(self)(
            _padded_rows(self.by_view, views, VIEW_STEP),
            _padded_rows(self.by_move, rows, MOVE_STEP),
            counts,
            self.actions.index_select(0, rows),
            grid_rows,
        )

    def with_moves(self, rows: Tensor, counts: Tensor) -> Self:
        """The same views with only these moves, of which they have `counts`. They must have no grid."""
        by_move = tuple(each.index_select(0, rows) for each in self.by_move)
        return type(self)(self.by_view, by_move, counts, self.actions.index_select(0, rows), 0)
