"""Fixed positions with a forced win, and an agent's score on them."""

from .positions import Puzzle, load_puzzles
from .solving import PuzzleScore, puzzles
