"""The moves that force a win."""

import numpy as np

from st_env import SchottenError, Views
from st_env._games import records_of
from st_env._rules import codebook

from .._kernels import prove_moves


def forced_wins(view: Views, actions: np.ndarray, turns: int, positions: int) -> np.ndarray:
    """int64, for each legal action of one view: 1 if it wins within so many of the mover's turns, against
    every deal and every defence, 0 if it does not, or UNSOLVED if that takes more than so many positions."""
    if view.rules.tactics:
        raise SchottenError(f"forced wins are proved only without tactic cards, not in {view.rules}")
    record, records = codebook(view.rules).record, records_of(view)
    results = np.empty(len(actions), np.int64)
    prove_moves(record, records, actions, turns, False, positions, results)
    if turns > 1 and view.deck_size[0] and len(rest := np.flatnonzero(results != 1)):
        with_draws = np.empty(len(rest), np.int64)
        prove_moves(record, records, actions[rest], turns, True, positions, with_draws)
        results[rest] = with_draws
    return results
