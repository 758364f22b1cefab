"""Finding the best turn of one position with few rollouts, by successive halving (Karnin, Koren and Somekh,
2013). The policy's preference is a prior, and the turns of greatest expected improvement go on.
"""

import math
from typing import NamedTuple

import numpy as np

from st_env.pickles import pickled_in

_LEAST_FIRST_DEALS = 4  # With fewer rollouts than give each turn so many, fewer turns start.
_FIRST_ROUND = 1.5  # Its share of the rollouts, against a later one's.
_MOST_DEALS_AT_ONCE = 256  # This bounds the memory, whatever the budget.
_SURE_LOGITS = 10  # Beyond so many, a policy's dislike says little more: its worst errors lie far out.
_PRIOR_VARIANCE = 0.04  # It is added to a sum of squares, since a few equal results prove no tie.


@pickled_in("st_agents")
class Settings(NamedTuple):
    """`Search` explains each."""

    turns: int | None
    max_moves: int
    max_logit_gap: float
    rounds: int
    prior_deals: float
    logit_value: float
    min_improvement: float
    min_share: float

    def round_sizes(self, rollouts: int) -> list[int]:
        later = rollouts / (self.rounds - 1 + _FIRST_ROUND)
        return [int(later * _FIRST_ROUND), *[int(later)] * (self.rounds - 1)]

    def starters(self, rollouts: int) -> int:
        return max(1, min(self.max_moves, self.round_sizes(rollouts)[0] // _LEAST_FIRST_DEALS))

    def prior(self, gaps: np.ndarray) -> np.ndarray:
        """The value that a turn is expected to lose, if it trails by so many logits."""
        return self.logit_value * _SURE_LOGITS * np.log1p(gaps / _SURE_LOGITS)


def expected_improvement(deficit: np.ndarray, error: np.ndarray) -> np.ndarray:
    """What knowing each move's true value would gain on average, if it trails with this normal error."""
    z = deficit / error
    chance_ahead = np.array([math.erfc(each / math.sqrt(2)) / 2 for each in z])
    return error * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) - deficit * chance_ahead


class SuccessiveHalving:
    """Until it `is_done`, play what `ask` gives and `tell` the results. `deficits` then rank the turns.

    They begin as the prior. A turn without a competitor is played on `lone_deals`, for its value alone.
    """

    def __init__(self, gaps: np.ndarray, rollouts: int, lone_deals: int, settings: Settings) -> None:
        self._rollouts, self._settings, self._sizes = rollouts, settings, settings.round_sizes(rollouts)
        self._prior = settings.prior(gaps)
        self.deficits = self._prior.copy()  # The value that each turn loses against the best.
        self._turns = np.arange(len(gaps))  # Those still in, the best first.
        self._deals_left = min(lone_deals, rollouts) if len(gaps) == 1 else self._sizes.pop(0) // len(gaps)
        self._results = np.empty((len(gaps), 0))  # [turns, deals]

    @property
    def is_done(self) -> bool:
        return not self._deals_left

    @property
    def best(self) -> int:
        return int(self._turns[0])

    @property
    def value(self) -> float | None:
        """Of the best turn; None if no rollout was played."""
        return float(self._results[0].mean()) if self._results.size else None

    def ask(self) -> tuple[np.ndarray, int]:
        """The turns to try, and on how many new deals. All are to meet the same: common random numbers."""
        return self._turns, min(self._deals_left, _MOST_DEALS_AT_ONCE)

    def tell(self, results: np.ndarray) -> None:
        """results: [turns, deals]."""
        self._results = np.hstack([self._results, results])
        self._deals_left -= results.shape[1]
        if self._deals_left or len(self._turns) == 1:
            return
        self._halve()
        if self._sizes and len(self._turns) > 1:
            self._deals_left = self._sizes.pop(0) // len(self._turns)

    def _halve(self) -> None:
        settings, played = self._settings, self._results.shape[1]
        deals = settings.prior_deals + played
        posterior = (self._results.sum(1) - settings.prior_deals * self._prior[self._turns]) / deals
        order = np.argsort(-posterior, kind="stable")
        turns, results = self._turns[order], self._results[order]
        self.deficits[turns] = deficits = posterior.max() - posterior[order]

        # The turns meet the same deals, so only their differences are noise. A few deals can hide a rare
        # difference, so each borrows some variance from the others.
        variances = (results[1:] - results[0]).var(1, ddof=1)
        variances = (played * (3 * variances + variances.mean()) / 4 + _PRIOR_VARIANCE) / (played + 2)
        gains = expected_improvement(deficits[1:], np.sqrt(variances / deals))
        promising = np.argsort(-gains, kind="stable")[: len(turns) // 2]
        is_worth_it = gains[promising] >= settings.min_improvement / math.sqrt(self._rollouts)
        kept = np.append(0, 1 + promising[is_worth_it])
        self._turns, self._results = turns[kept], results[kept]
