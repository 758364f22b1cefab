"""Encoding 5: that of `cards`, with some columns of encoding 1."""

from .columns import ADDED_WIDTH, OF_LANES, OF_MOVES, add_columns
