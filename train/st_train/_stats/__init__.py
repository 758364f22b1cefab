"""Statistics on scores: intervals, a sequential test, control variates and Elo ratings."""

from .control import LEAST_SAMPLES, mean_with_interval, without_luck
from .elo import (
    CrossTable,
    Rating,
    cycles,
    elo_ratings,
    expected_scores,
    placed,
    placed_without_luck,
    seat_ratings,
)
from .known import known_ratings
from .scores import (
    CONFIDENCE,
    GAME_SCORES,
    PAIR_SCORES,
    Interval,
    Pairs,
    Sprt,
    difference_interval,
    interval,
    t_score,
    with_seeds,
    z_score,
)
