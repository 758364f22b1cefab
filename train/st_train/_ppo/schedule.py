"""What changes as a run goes on.

It follows the updates and steps taken rather than the budget, so that a run can be extended without a trace.
"""

import math
from typing import NamedTuple

from .config import TrainConfig

_WARM_UP_UPDATES = 4
_COOLING_SHARE = 0.4  # Of `cool_until`, over which the rate falls in a straight line.
_COOLED = 0.02  # The share of the rate that is then left.


class Schedule(NamedTuple):
    learning_rate: float
    entropy_bonus: float


def schedule_at(config: TrainConfig, updates: int, steps: int) -> Schedule:
    age = 1 + steps / config.anneal_steps
    rate = config.learning_rate * min(1, (updates + 1) / _WARM_UP_UPDATES) / math.sqrt(age)
    if config.cool_until is not None:
        rate *= min(1, max(_COOLED, (1 - steps / config.cool_until) / _COOLING_SHARE))
    return Schedule(rate, config.entropy / age**0.3)


def pool_interval(updates: int, size: int) -> int:
    """Members join at ever longer intervals, so that the pool spans the last half or so of the run."""
    return 1 << (updates // (2 * size)).bit_length()
