"""The inputs of the `cards` network, for users' own networks."""

from typing import NamedTuple

import numpy as np

from st_env import Views
from st_env._games import checked_views
from st_env.pickles import pickled_in

from ._encodings import CARDS, ENCODINGS
from ._layers import Inputs


@pickled_in("st_agents")
class Features(NamedTuple):
    """B views, with L lanes and N legal moves in all. The first three count in 32nds: divide them by 32."""

    table: np.ndarray
    """int8 [B, 96]: the whole game."""
    lanes: np.ndarray
    """int8 [B, L, 96]: each lane."""
    moves: np.ndarray
    """int8 [N, 64]: each legal move, view after view."""
    view: np.ndarray
    """int64 [N]: each move's view."""
    action: np.ndarray
    """int64 [N]: its action number."""
    lane: np.ndarray
    """int64 [N]: the lane that it changes, counted from 0, or -1."""


def features(views: Views) -> Features:
    """What the `cards` network sees: exact facts and counts, from the side of the player to move.

    Their widths are the same under all rules. [Features](../features.md) names every column.
    """
    return features_in(ENCODINGS[CARDS](checked_views(views, "features")))


def features_in(batch: Inputs) -> Features:
    """From an encoding that ends with the arrays of `cards`."""
    (*_, table, lanes), (moves, move_lanes, _) = batch.by_view, batch.by_move
    count, legal = len(batch.counts), len(batch.actions)
    return Features(
        table[:count], lanes[:count], moves[:legal], batch.owners, batch.actions, move_lanes[:legal]
    )
