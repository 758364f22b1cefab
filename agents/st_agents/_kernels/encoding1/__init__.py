"""Feature encoding 1: what the odds model makes of a view. Released, so it never changes."""

from .features import BEST_CHANGE, CHANCE, WORTH, write_features
