"""The statistics of a study: spread between seeds, effects, and many comparisons at once.

docs/studies.md gives the reasons. All intervals are at 95%.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .._stats import CONFIDENCE, GAME_SCORES, interval, t_score, z_score

LEVEL = 1 - CONFIDENCE
Z = z_score()


class Sample(NamedTuple):
    """Player 0's score in a series. `seeds` has a figure for each training seed, if there are any."""

    mean: float
    variance: float  # Of one game.
    games: int
    seeds: np.ndarray | None = None


class Effect(NamedTuple):
    size: float
    interval: tuple[float, float]
    sampling_error: float
    p: float


def share_interval(total: float, games: int) -> list[float]:
    """For a count out of `games`. For a score with draws it errs on the wide side."""
    return list(interval([1, 0], [total, games - total]))


def seed_figures(cross_play: np.ndarray) -> np.ndarray:
    """[S] from [S, S]: the score that each seed implies, by what it adds as player 0 and as player 1.

    A seed that is just stronger raises its row and lowers its column, which leaves its figure as it is.
    The figures average to the mean of the matrix.
    """
    return cross_play.mean(axis=1) + cross_play.mean(axis=0) - cross_play.mean()


def _moments(joint: np.ndarray) -> tuple[float, float, float]:
    """The two variances and the covariance of the scores on shared deals."""
    shares = joint / joint.sum()
    first, second = shares.sum(axis=1), shares.sum(axis=0)
    a, b = GAME_SCORES - first @ GAME_SCORES, GAME_SCORES - second @ GAME_SCORES
    return float(first @ a**2), float(second @ b**2), float(a @ shares @ b)


def correlation(joint: np.ndarray) -> tuple[float, tuple[float, float]] | None:
    """Of the scores on shared deals. None if either score never varies.

    Fisher's own interval is too narrow for lopsided wins and losses, so the error on his scale comes from
    the counts, by the delta method. Half a deal of each kind is added, lest an empty cell pass for certainty.
    """
    first, second, both = _moments(joint)
    if first * second == 0 or joint.sum() <= 3:
        return None
    r = max(-1, min(1, both / math.sqrt(first * second)))
    padded = joint + np.outer([1, 0, 1], [1, 0, 1]) / 2
    shares, (first, second, both) = padded / padded.sum(), _moments(padded)
    a = (GAME_SCORES - shares.sum(axis=1) @ GAME_SCORES)[:, None] / math.sqrt(first)
    b = (GAME_SCORES - shares.sum(axis=0) @ GAME_SCORES) / math.sqrt(second)
    centre = both / math.sqrt(first * second)
    influence = (a * b - centre * (a**2 + b**2) / 2) / (1 - centre**2)
    reach = Z * math.sqrt((shares * influence**2).sum() / joint.sum())
    low, high = (math.tanh(math.atanh(centre) + side * reach) for side in (-1, 1))
    return r, (min(r, low), max(r, high))


def effect(variant: Sample, base: Sample, joint: np.ndarray) -> Effect:
    """The variant's score less the base's. The test must pass on the games and on the seeds."""
    size, both = variant.mean - base.mean, variant.games * base.games
    shared = 2 * _moments(joint)[2] * int(joint.sum()) / both
    variance = max(0, variant.variance / variant.games + base.variance / base.games - shared)
    # The last term keeps a few equal results from passing for certainty.
    error = math.sqrt(variance + Z**2 / min(variant.games, base.games) ** 2)
    reach, p = Z * error, 2 * float(scipy.special.ndtr(-abs(size) / error))
    if variant.seeds is not None or base.seeds is not None:
        parts = [
            (each.variance / each.games, math.inf)
            if each.seeds is None
            else (float(each.seeds.var(ddof=1)) / len(each.seeds), len(each.seeds) - 1)
            for each in (variant, base)
        ]
        if spread := sum(part**2 / count for part, count in parts):
            total = sum(part for part, _ in parts)
            freedom = total**2 / spread  # Welch's.
            reach = max(reach, t_score(freedom) * math.sqrt(total))
            p = max(p, 2 * float(scipy.special.stdtr(freedom, -abs(size) / math.sqrt(total))))
    return Effect(size, (max(-1, size - reach), min(1, size + reach)), Z * error, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that, of the effects below LEVEL, any at all is false with at most that chance."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, i in enumerate(np.argsort(p_values, kind="stable")):
        adjusted[i] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[i]))
    return adjusted
