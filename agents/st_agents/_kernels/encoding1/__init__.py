"""Feature encoding 1: what the odds model makes of a view. Released, so it never changes."""

from .features import write_features
