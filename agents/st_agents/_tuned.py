"""The numbers of the odds model, by game and seat. `tools/tune_odds.py` found them by self-play.

Networks see features made with these numbers: a change needs a new `ENCODING` in `_encoding`.
"""

import json
from importlib.resources import files

import numpy as np

from st_env import Rules

from ._kernels.work import TUNED, TUNED_NAMES


def tuned_for(rules: Rules) -> np.ndarray:
    """TUNED [2], by seat."""
    table = json.loads(files(__package__).joinpath("odds.json").read_text())
    roles = ("st1", "st1") if rules.game == "st1" else ("attacker", "defender")
    return np.array([tuple(table[role][name] for name in TUNED_NAMES) for role in roles], TUNED)
