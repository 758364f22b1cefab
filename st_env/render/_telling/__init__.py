"""Moves in words: what one brings about, and how two differ."""

from .comparison import contrast
from .narration import narrate, story
from .primer import primer
from .prompting import prompt
