"""Judging played games by their moves: the luck in their results, and what each turn lost."""

from .luck import Judge, luck_in
from .traces import Trace
from .turns import DEALS, Review, Turn, review_game
