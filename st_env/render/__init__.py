"""Games for people to read: the table as text or a picture, and moves and matches in words.

A drawing takes a position or a view, and shows no card that it was not given.
"""

from .._games import Game
from ._picture import image, svg
from ._scene import read_scene
from ._telling import contrast, narrate, primer, prompt, story
from ._text import WIDTH, paint, text
from ._words import counted, standing

__all__ = ["image", "narrate", "paint", "prompt", "standing", "svg", "text"]

# A notebook shows a game as its table, with both hands. Set here, so that games need not import drawing.
Game._repr_svg_ = lambda game: svg(game.position())  # type: ignore[attr-defined]
