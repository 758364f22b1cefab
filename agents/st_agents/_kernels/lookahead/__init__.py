"""Encoding 8: that of `hybrid`, with the threats that stand before and after each move of the ending."""

from .columns import LANE_THREATS, MOVE_THREATS, write_threats
