"""Whatever runs many games: training, evaluation, balance studies and the command line."""

from ._balance import balance
from ._contests import (
    Evaluation,
    Exploit,
    Placing,
    Tournament,
    Unfinished,
    evaluate,
    exploit,
    rate,
    tournament,
)
from ._ppo import ConfigError, Trained, train
from ._stats import Sprt
from ._sweeps import Sweep, SweepGroup, sweep

__all__ = [
    "ConfigError",
    "Evaluation",
    "Exploit",
    "Placing",
    "Sprt",
    "Sweep",
    "SweepGroup",
    "Tournament",
    "Trained",
    "Unfinished",
    "balance",
    "evaluate",
    "exploit",
    "rate",
    "sweep",
    "tournament",
    "train",
]
