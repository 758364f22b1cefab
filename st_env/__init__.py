"""Schotten Totten and Schotten Totten 2: the rules, single games and batches of them."""

from ._batch import Batch
from ._game import Game, Outcome
from ._match import Match
from ._rules import PRESETS, Rules, rules
from .errors import FileError, IllegalMove, MissingExtra, PositionError, RulesError, SchottenError

__version__ = "0.1.0"

__all__ = [
    "PRESETS",
    "Batch",
    "FileError",
    "Game",
    "IllegalMove",
    "Match",
    "MissingExtra",
    "Outcome",
    "PositionError",
    "Rules",
    "RulesError",
    "SchottenError",
    "rules",
]
