"""Statistics on scores: intervals, a sequential test and Elo ratings."""

from .elo import CrossTable, Rating, cycles, elo_ratings, placed, seat_ratings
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
