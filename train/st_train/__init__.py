"""Whatever runs many games: training, evaluation, balance studies and the command line."""

from ._balance import balance
from ._contests import (
    Evaluation,
    Exploit,
    Placing,
    SearchExploit,
    Tournament,
    Unfinished,
    WithoutLuck,
    evaluate,
    exploit,
    rate,
    tournament,
)
from ._ppo import ConfigError, Trained, train
from ._puzzles import Puzzle, PuzzleScore, load_puzzles, puzzles
from ._review import Mistake, PlayerReview, Review, review
from ._stats import Sprt
from ._sweeps import Sweep, SweepGroup, sweep

__all__ = [
    "ConfigError",
    "Evaluation",
    "Exploit",
    "Mistake",
    "Placing",
    "PlayerReview",
    "Puzzle",
    "PuzzleScore",
    "Review",
    "SearchExploit",
    "Sprt",
    "Sweep",
    "SweepGroup",
    "Tournament",
    "Trained",
    "Unfinished",
    "WithoutLuck",
    "balance",
    "evaluate",
    "exploit",
    "load_puzzles",
    "puzzles",
    "rate",
    "review",
    "sweep",
    "tournament",
    "train",
]
