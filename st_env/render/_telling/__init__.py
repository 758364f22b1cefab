"""Moves in words: what one brings about, and how two differ."""

from .contrast import contrast
from .narration import narrate, story
