"""Whatever runs many games: training, evaluation, balance studies and the command line."""

from ._balance import balance
from ._config import ConfigError
from ._contest import Unfinished
from ._evaluation import Evaluation, evaluate
from ._exploit import Exploit, exploit
from ._stats import Sprt
from ._tournament import Tournament, tournament
from ._training import Trained, train

__all__ = [
    "ConfigError",
    "Evaluation",
    "Exploit",
    "Sprt",
    "Tournament",
    "Trained",
    "Unfinished",
    "balance",
    "evaluate",
    "exploit",
    "tournament",
    "train",
]
