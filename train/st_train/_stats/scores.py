"""Intervals and a sequential test for scores from 0 to 1.

The two games of a deal are not independent, so the unit of every statistic is the pair.
"""

import dataclasses
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from st_env import SchottenError
from st_env._support import brief
from st_env.pickles import pickled_in

CONFIDENCE = 0.95
GAME_SCORES = np.array([0, 0.5, 1])
PAIR_SCORES = np.linspace(0, 1, 5)


@pickled_in("st_train")
class Interval(NamedTuple):
    low: float
    high: float


def z_score(confidence: float = CONFIDENCE) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def t_score(freedom: float) -> float:
    return float(scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2))


def with_seeds(sampling: Sequence[float], seeds: np.ndarray) -> Interval:
    """Student's interval over training seeds' scores, never narrower than that of the games alone."""
    mean = float(seeds.mean())
    reach = t_score(len(seeds) - 1) * float(seeds.std(ddof=1)) / math.sqrt(len(seeds))
    return Interval(max(0, min(sampling[0], mean - reach)), min(1, max(sampling[1], mean + reach)))


def interval(scores: ArrayLike, counts: ArrayLike | None = None, confidence: float = CONFIDENCE) -> Interval:
    """For the mean of independent scores from 0 to 1, each seen `counts` times (once by default).

    It is the normal interval after about two 0s and two 1s are added to the sample, which keeps it
    honest for few games and after a clean sweep. For wins and losses it is Agresti and Coull's.
    """
    z = z_score(confidence)
    values = np.append(np.asarray(scores, float), [0, 1])
    seen = np.ones(len(values) - 2) if counts is None else np.asarray(counts, float)
    weights = np.append(seen, [z * z / 2] * 2)
    mean = float(np.average(values, weights=weights))
    margin = z * math.sqrt(np.average((values - mean) ** 2, weights=weights) / weights.sum())
    return Interval(max(0.0, mean - margin), min(1.0, mean + margin))


def difference_interval(
    differences: ArrayLike, counts: ArrayLike | None = None, confidence: float = CONFIDENCE
) -> Interval:
    """For the mean difference, from -1 to 1, between two scores on the same deals."""
    low, high = interval((np.asarray(differences, float) + 1) / 2, counts, confidence)
    return Interval(2 * low - 1, 2 * high - 1)


@dataclasses.dataclass(frozen=True, eq=False)
class Pairs:
    """All that the statistics need of any number of paired deals. They add up with `+`.

    counts: int64 [3, 3], the deals on which an agent scored i halves as player 0 and j halves as player 1.
    """

    counts: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((3, 3), np.int64))

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        """From float [2, pairs]: the agent's score on each deal as player 0 and as player 1."""
        halves = np.rint(2 * scores).astype(np.int64)
        return cls(np.bincount(3 * halves[0] + halves[1], minlength=9).reshape(3, 3))

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.counts + other.counts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pairs) and np.array_equal(self.counts, other.counts)

    def __len__(self) -> int:
        return int(self.counts.sum())

    def swapped(self) -> "Pairs":
        """The same deals as the opponent saw them."""
        return Pairs(self.counts[::-1, ::-1].T)

    def player0(self) -> "Pairs":
        """The same deals, with the score of whoever was player 0 in each of the two games."""
        return Pairs(self.counts[:, ::-1])

    @property
    def totals(self) -> np.ndarray:
        """int64 [5]: the deals with each of PAIR_SCORES."""
        return np.array([np.trace(self.counts[::-1], offset) for offset in range(-2, 3)])

    def _sample(self, seat: int | None) -> tuple[np.ndarray, np.ndarray]:
        return (PAIR_SCORES, self.totals) if seat is None else (GAME_SCORES, self.counts.sum(axis=1 - seat))

    def score(self, seat: int | None = None) -> float:
        """The mean score in both seats or in one. There must be at least one pair."""
        values, counts = self._sample(seat)
        return float(values @ counts) / len(self)

    def interval(self, seat: int | None = None, confidence: float = CONFIDENCE) -> Interval:
        return interval(*self._sample(seat), confidence)


def _evidence_against(mean: float, totals: np.ndarray) -> np.ndarray:
    """float [n]: how much less likely each row of `totals` [n, 5] is under the best distribution with this
    mean than under the best of all, as a logarithm. It is found from the concave dual, by bisection."""
    offsets = PAIR_SCORES - mean
    low, high = np.full((len(totals), 1), -1 / (1 - mean)), np.full((len(totals), 1), 1 / mean)
    for _ in range(36):
        tilt = (low + high) / 2
        rising = (totals * offsets / (1 + tilt * offsets)).sum(axis=1, keepdims=True) > 0
        low, high = np.where(rising, tilt, low), np.where(rising, high, tilt)
    return (totals * np.log1p(tilt * offsets)).sum(axis=1)


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Sprt:
    """A sequential test of "the score is at most `low`" against "it is at least `high`".

    `alpha` is the chance of answering "high" when the first is true, and `beta` that of answering "low"
    when the second is. Between the two either answer may come. It is the generalised sequential
    probability ratio test on the five scores that a pair can have, with Wald's bounds.
    """

    low: float = 0.5
    high: float = 0.55
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        if not all(isinstance(each, int | float) for each in dataclasses.astuple(self)):
            raise SchottenError(f"a sequential test takes numbers, not {brief(dataclasses.astuple(self))}")
        if not 0 < self.low < self.high < 1:
            raise SchottenError(
                f"a sequential test needs scores with 0 < low < high < 1, not {self.low} and {self.high}"
            )
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise SchottenError(f"error rates must be between 0 and 0.5, not {self.alpha} and {self.beta}")

    def _ratios(self, totals: np.ndarray) -> np.ndarray:
        return _evidence_against(self.low, totals) - _evidence_against(self.high, totals)

    def _sides(self, totals: np.ndarray) -> np.ndarray:
        ratios = self._ratios(totals)
        lower, upper = math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)
        return (ratios >= upper).astype(int) - (ratios <= lower)

    def _verdict(self, pairs: Pairs) -> Literal["low", "high"] | None:
        side = self._sides(pairs.totals[None])[0]
        return "high" if side > 0 else "low" if side < 0 else None

    def _needed(self, before: Pairs, scores: np.ndarray) -> int | None:
        """How many of the further pairs, float [2, n], it takes to reach a verdict; None if more."""
        steps = np.eye(5, dtype=np.int64)[np.rint(2 * scores.sum(axis=0)).astype(np.int64)]
        settled = np.flatnonzero(self._sides(before.totals + steps.cumsum(axis=0)))
        return int(settled[0]) + 1 if len(settled) else None
