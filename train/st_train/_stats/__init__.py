"""Statistics on scores: intervals, a sequential test and Elo ratings."""

from .elo import CrossTable, Rating, cycles, elo_ratings, placed, seat_ratings
from .scores import CONFIDENCE, GAME_SCORES, Interval, Pairs, Sprt, difference_interval, interval, z_score
