"""The built-in bots, which need no training: random, greedy, odds and ismcts."""

from .heuristics import GreedyBot, OddsBot, RandomBot
from .ismcts import Ismcts
from .weaker import Weaker
