"""Whatever runs many games: training, evaluation, balance studies and the command line."""

from ._config import ConfigError
from ._training import Trained, train

__all__ = ["ConfigError", "Trained", "train"]
