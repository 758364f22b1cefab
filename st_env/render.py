"""Games for people to read: the table as text or a picture, and moves and matches in words.

A drawing takes a position or a view, and shows no card that it was not given.
"""

from ._narration import narrate
from ._picture import image, svg
from ._text import paint, text
from ._words import standing

__all__ = ["image", "narrate", "paint", "standing", "svg", "text"]
