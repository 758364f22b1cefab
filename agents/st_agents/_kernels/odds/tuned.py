"""The numbers of the odds model, by game and seat. `tools/tune_odds.py` found them by self-play.

Networks see features made with these numbers: a change needs a new encoding.
"""

import functools
import json
from importlib.resources import files

import numpy as np

from .work import TUNED, TUNED_NAMES


@functools.cache
def tuned_for(game: str) -> np.ndarray:
    """TUNED [2], by seat."""
    numbers = json.loads(files(__package__).joinpath("odds.json").read_text())
    roles = ("st1", "st1") if game == "st1" else ("attacker", "defender")
    return np.array([tuple(numbers[role][name] for name in TUNED_NAMES) for role in roles], TUNED)
