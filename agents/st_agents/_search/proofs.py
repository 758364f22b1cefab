"""What exact solvers can prove of a view: forced wins, and the result once nothing is hidden."""

import numpy as np

from st_env import SchottenError, Views
from st_env._games import records_of
from st_env._rules import codebook

from .._kernels import UNSOLVED, interruptibly, prove_moves, solve_moves

LAST_CARDS = 12  # With more in the deck, a forced win of several turns is too rare to look for.
_LONG = 1_000_000  # Positions.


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


def longest_proof(view: Views, turns: int) -> int:
    """Of up to so many turns, the longest forced win that is worth looking for."""
    if view.deck_size[0] > LAST_CARDS:
        return 1
    # The Defender wins only once the deck has run out, and until then he can stop nearly any long plan.
    return min(turns, 2) if view.rules.game == "st2" and view.deck_size[0] >= 2 * turns else turns


def quickest_wins(view: Views, actions: np.ndarray, turns: int, positions: int) -> np.ndarray:
    """bool, for each action: whether it is proved to win in the fewest turns that any is."""
    wins = np.zeros(len(actions), np.bool_)

    def prove(abandoned: np.ndarray) -> None:
        for each in range(1, longest_proof(view, turns) + 1):
            if not wins.any() and not abandoned[0]:
                wins[:] = forced_wins(view, actions, each, positions) == 1

    interruptibly(prove, positions * len(actions) > 10 * _LONG)
    return wins


def exact_results(view: Views, actions: np.ndarray, positions: int) -> np.ndarray:
    """int64, for each action in turn until one wins: 1, 0, -1, or UNSOLVED. ST1's deck must be empty."""
    results = np.full(len(actions), UNSOLVED)
    if view.rules.game == "st1" and not view.deck_size[0]:
        given = codebook(view.rules).record, records_of(view), actions, positions, results
        interruptibly(lambda _: solve_moves(*given), positions > _LONG)
    return results
