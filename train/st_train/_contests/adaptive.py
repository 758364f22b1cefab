"""Choosing the opponents of an adaptive rating, round by round. Any change here needs a new PROTOCOL."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._stats import Rating, expected_scores

PROTOCOL = "adaptive-1"
GAMES, LIMITS = 48, (8, 24_000)
JUDGE_SECONDS = 2.0
_FIRST_ROUND = 4  # Deals.
_FIRST_GUESS = -200  # Elo: between `greedy` and `odds`.
# A game tells most where its result is most in doubt. But a rating from one rung alone would hold that
# rung's own weaknesses, and so each gets games by this power of the variance of its result.
_FOCUS = 3


def rounds(deals: int) -> Iterator[int]:
    """The deals in each. They grow, and do not depend on the total, so that a rating can be extended."""
    done = 0
    while done < deals:
        yield (size := min(deals - done, done + _FIRST_ROUND))
        done += size


def shares(deals: int, anchors: Sequence[Rating], played: Sequence[int], so_far: Rating | None) -> list[int]:
    """The deals against each rung, by Webster's method, counting those that were `played` before."""
    expected = expected_scores(
        so_far.elo if so_far else _FIRST_GUESS, np.array([each.elo for each in anchors])
    )
    weights, totals = (expected * (1 - expected)) ** (_FOCUS if so_far else 1), np.array(played)
    for _ in range(deals):
        totals[np.argmax(weights / (totals + 0.5))] += 1
    return (totals - played).tolist()
