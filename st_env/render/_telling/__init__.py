"""Moves in words: what one brings about, and how two differ."""

from .comparison import contrast
from .narration import narrate, story
from .prompting import prompt
from .rules_in_brief import primer
