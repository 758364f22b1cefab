"""How a budget is spent: on which positions, and how far ahead. `tools/search_figures.py` measures the gains.

A position's gain from n evaluations is near G * n / (n + h). G is large in the last turns, where a few
hundred evaluations get half of it, and small in the opening, where that takes a thousand. So a small budget
goes to the ending alone, and a large one to the whole game.
"""

import numpy as np

from st_env import Rules, Views
from st_env._rules import codebook

_LATE = 0.4  # The share of the deck from which a position gets the whole budget.
_OPENING_SHARE = 0.55  # What the first move gets of it.
_EARLY_CUT = 1600  # Evaluations, times the share that a position lacks. Fewer would gain nothing there.
_DEEPER = (4000, 16_000)  # The budgets from which a rollout lasts one more turn.
_TURNS = {"st1": (1, 5), "st2": (1.2, 1)}  # The moves in one, and how many follow the last draw.
_MOVES_IN_A_TACTIC_TURN = 2


def default_turns(budget: int) -> int:
    return 3 + sum(budget >= each for each in _DEEPER)


def decay_for(budget: int) -> float:
    """Of the lambda-return. Early values are steady but biased, so they count for less among many deals."""
    return 1 - 0.35 * min(1, 1000 / budget) ** 0.3


def _full_deck(rules: Rules) -> int:
    record = codebook(rules).record[0]
    return max(1, record["main_cards"] - record["hand_size"] - record["second_hand_size"])


def evaluations_for(views: Views, values: np.ndarray, budget: int, min_share: float) -> np.ndarray:
    """int64 [B]: fewer for an early position, and for one whose result is in little doubt."""
    shares = np.interp(views.deck_size / _full_deck(views.rules), (_LATE, 1), (1, _OPENING_SHARE))
    doubts = (2 * (1 - values**2)).clip(min_share, 1)
    return (budget * shares * doubts - _EARLY_CUT * (1 - shares)).clip(0).astype(np.int64)


def rollout_lengths(views: Views, turns: int) -> np.ndarray:
    """[B]: about how many evaluations one rollout takes."""
    if views.rules.tactics:
        return np.full(len(views), 2 * turns * _MOVES_IN_A_TACTIC_TURN)
    moves, last_turns = _TURNS[views.rules.game]
    return moves * np.minimum(2 * turns, views.deck_size + last_turns)
