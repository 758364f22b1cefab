"""Scores with a control variate taken out: their luck, whose mean is known to be zero."""

import math

import numpy as np

from .scores import Interval, t_score

LEAST_SAMPLES = 4
_PRIOR_SAMPLES, _PRIOR_VARIANCE = 6, 0.08  # The luck is at first believed whole, as firmly as so many show.
# Most of the spread comes from rare large errors, which a small sample may lack. So each has one this large.
_RARE_ERROR = 0.3


def without_luck(scores: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """Each of some independent scores, less the share of its luck that shows in the others.

    A share that is fitted without the sample itself leaves the mean unbiased. Where one side nearly always
    wins, it falls towards 0.
    """
    others, prior = max(1, len(scores) - 1), _PRIOR_SAMPLES * _PRIOR_VARIANCE
    mean_score, total_luck = (scores.sum() - scores) / others, luck.sum() - luck
    covariance = scores @ luck - scores * luck - mean_score * total_luck
    variance = luck @ luck - luck**2 - total_luck**2 / others
    return scores - ((covariance + prior) / (variance + prior)).clip(0, 1) * luck


def margin_of_mean(residuals: np.ndarray) -> float:
    """Half of Student's interval."""
    count = len(residuals)
    return t_score(count - 1) * math.sqrt((residuals @ residuals + _RARE_ERROR**2) / (count - 1) / count)


def mean_with_interval(scores: np.ndarray) -> tuple[float, Interval]:
    """For scores without luck, which one by one can lie outside 0 to 1."""
    margin = margin_of_mean(scores - (mean := float(scores.mean())))
    low, mean, high = np.clip([mean - margin, mean, mean + margin], 0, 1).tolist()
    return mean, Interval(low, high)
