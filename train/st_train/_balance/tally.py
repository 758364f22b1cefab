"""Running totals over the rows of many games, in memory that does not grow with their number."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from st_env import Rules
from st_env._core import layout as L

from .games import BLOCK, scores


class Tally:
    """Histograms of what happened in a series of games."""

    def __init__(self, rules: Rules, seatings: int) -> None:
        self.rules, self.games = rules, 0
        self.seating_scores = np.zeros(seatings)  # Player 0's total at each seating.
        self.counts: defaultdict[str | tuple[str, int], Counter[float]] = defaultdict(Counter)

    def _count(self, key: str | tuple[str, int], values: np.ndarray) -> None:
        found, counts = np.unique(values, return_counts=True)
        self.counts[key].update(dict(zip(found.tolist(), counts.tolist(), strict=True)))

    def add(self, seating: int, rows: np.ndarray) -> None:
        self.games += len(rows)
        self.seating_scores[seating] += scores(rows).sum()
        self._count("score", scores(rows))
        for winner in (0, 1, L.NONE):
            self._count(("reason", winner), rows["reason"][rows["winner"] == winner])
        for field in ("turns", "breached", "retreats", "cauldrons", "cancelled", "passes", "ended_by_passes"):
            self._count(field, rows[field])
        for player in range(2):
            self._count(("blocked", player), rows["blocked"][:, player])
            self._count(("tactics", player), rows["tactics"][:, player])
        for lane in range(self.rules.lanes):
            turns = rows["claimed"][:, lane]
            self._count(("claimed", lane), turns[turns > 0])
            for player in range(2):
                self._count(("owned", 2 * lane + player), rows["owned"][:, player] >> lane & 1)


def blocks(stretches: Iterable[tuple[int, np.ndarray]]) -> Iterator[np.ndarray]:
    """Player 0's scores block by block, from the first deal and the rows of consecutive stretches."""
    for _, parts in itertools.groupby(stretches, key=lambda stretch: stretch[0] // BLOCK):
        yield np.concatenate([scores(rows) for _, rows in parts])


def joint(first: Iterable[np.ndarray], second: Iterable[np.ndarray]) -> np.ndarray:
    """int64 [3, 3]: on the deals that two series share, how often each pair of results came up.

    A result is 0, 1 or 2: twice player 0's score.
    """
    counts = np.zeros(9, np.int64)
    for a, b in zip(first, second, strict=False):
        shared = min(len(a), len(b))
        counts += np.bincount((6 * a[:shared] + 2 * b[:shared]).astype(np.int64), minlength=9)
    return counts.reshape(3, 3)
