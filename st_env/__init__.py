"""Schotten Totten and Schotten Totten 2: the rules, single games and batches of them."""

from . import render
from ._games import Batch, Game, Match, Outcome, Views
from ._rules import PRESETS, Rules, rules
from ._support import moved
from .errors import FileError, IllegalMove, MissingExtra, PositionError, RulesError, SchottenError

__version__ = "0.2.0"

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
    "Views",
    "rules",
]

moved("st_env._game", "st_env._games.game", "Game", "Outcome")
moved("st_env._batch", "st_env._games.batch", "Batch")
moved("st_env._match", "st_env._games.match", "Match")
moved("st_env._dealer", "st_env._adapters.dealer", "Node", "dealer_for")
