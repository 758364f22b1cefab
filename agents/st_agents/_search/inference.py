"""What the opponent's play says about his hand, from the view and its history alone.

A hand is as likely as the evaluator would have been to make his last moves with it (Rebstock and others,
2019). He may play otherwise than the evaluator, so no hand is ruled out.
"""

from typing import Any

import numpy as np

from st_env import Views
from st_env._core import layout as L
from st_env._core import loops
from st_env._games import batch_of, join, records_of, take
from st_env._rules import codebook

from .._kernels import retrace
from .deals import Deals, WeightedDeals
from .rollout_loop import evaluated

MOVES_WEIGHED = 3
_TEMPERATURE = 5.0
_SURPRISE = 0.25  # The chance that he makes a move at random.


def _chances(logits: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Of these actions, one for each row of logits."""
    weights = np.exp((logits - logits.max(1, keepdims=True)) / _TEMPERATURE)
    chances = weights[np.arange(len(actions)), actions] / weights.sum(1)
    return (1 - _SURPRISE) * chances + _SURPRISE / np.isfinite(logits).sum(1)


def inferred_deals(evaluator: Any, view: Views, deals: Deals, candidates: int) -> Deals:
    """Weights so many of `deals`. It is for a game without tactic cards whose deck is not yet empty.

    They stay as they are if the history does not reach back to the deal.
    """
    rules, record, other = view.rules, codebook(view.rules).record, 1 - view.player[0]
    events = view.events[0, :, 1].astype(np.int64)
    actions = events[(events >= 0) & (events < rules.num_actions)]
    games = np.empty(len(actions), L.STATE)
    if not retrace(record, records_of(view), actions, games):
        return deals
    if not len(moves := np.flatnonzero((games["player"] == other) & (games["moves"] > 1))[-MOVES_WEIGHED:]):
        return deals

    orders, hand_size = deals.take(candidates), records_of(view)["hidden"][0, L.MAIN]
    hands, earlier = orders[:, :hand_size].astype(np.int64), []
    for move in range(len(actions) - 1, moves[0] - 1, -1):
        card = record["card"][0, actions[move]]
        if games["player"][move] == other and card != L.NONE:  # Any card of his may be the one he then drew.
            hands[np.arange(candidates), deals.rng.integers(hand_size, size=candidates)] = card
        if move in moves:
            earlier.append(take(games, np.full(candidates, move)))
            earlier[-1]["hand"][:, other, L.MAIN] = (1 << hands).sum(1)
    loops.resume_games(record, states := join(earlier))
    logits, _ = evaluated(evaluator, batch_of(rules, states).views())
    chances = _chances(logits, actions[moves[::-1]].repeat(candidates))
    return WeightedDeals(orders, chances.reshape(-1, candidates).prod(0, np.float64), hand_size, deals.rng)
