"""The scratch record in which a view is assessed, the columns of its features, and the tuned numbers."""

from typing import Annotated, Any

import numpy as np

from st_env._core.jit import record
from st_env._core.layout import CARD_IDS, MAX_COLOURS, MAX_LANES, MAX_SIDE, MAX_VALUES

from ..arrays import MAX_MOVES

WIDTH = 64  # Of a row of features, be it a lane's, a move's or the table's.
MOST_OUTS = 12
# What else a card could do: its two best gains, its two best fits with a started side, and how well it
# goes with the rest of the hand.
BEST_GAIN, NEXT_GAIN, BEST_FIT, NEXT_FIT, WITH_HAND, USES = range(6)

# An outlook is what one side may become: up to three outcomes of each kind, then its features.
OUTCOMES = 16
CHANCE, STRENGTH, SIDE = 0, OUTCOMES, 2 * OUTCOMES
NEED, COMPLETE, NEEDS_ONE, NEEDS_TWO, EMPTY, TOTAL, EXPECTED, EXPOSED, DOOMED = range(9)
REACH, HELD = 8, 12  # Plus a kind from RUN to COLOUR_RUN: its chance, and the share of it that is in hand.
SIDE_WIDTH = 17
OUTLOOK_WIDTH = SIDE + SIDE_WIDTH

# Outlooks 2 * lane and 2 * lane + 1 are the mover's side and the other, as they stand.
TRIED = 2 * MAX_LANES  # Two more, after a move.
OPENED = TRIED + 2  # The last card that was tried on an empty side.

TUNED_NAMES = (
    # The chance of getting an unseen card, as a share of the plain odds, by the cards that a side needs.
    *("my_luck_1", "my_luck_2", "my_luck_3", "my_luck_4"),
    *("their_luck_1", "their_luck_2", "their_luck_3", "their_luck_4"),
    # The chance that a card of the hand is spent on this side, likewise.
    *("keep_1", "keep_2", "keep_3", "keep_4"),
    *("lean", "spread", "blur", "haste", "slack"),
    # What a lane is worth.
    *("any_lane", "adjacent", "damaged", "last_tile"),
    # What a placement is worth beside its gain.
    *("elsewhere", "wanted", "synergy", "proved", "opens", "completes", "leaves_one", "value", "unopposed"),
    *("dump", "reveals", "support"),
    # The gain that is asked of a retreat, a cauldron and a tactic card.
    *("retreat", "retreat_early", "retreat_card", "oil", "oil_early", "oil_unfinished"),
    *("tactic", "tactic_early", "tactic_hand"),
)
TUNED = record([(name, np.float32) for name in TUNED_NAMES])

WORK = record(
    [
        ("pool", np.int64),  # The main cards that the mover cannot place.
        ("opened", np.int64),  # Says which card and face the OPENED outlook is for.
        ("moves", np.int64),
        ("pool_values", np.int64, (MAX_COLOURS,)),
        ("outs", np.int64, (MAX_VALUES,)),  # Cards of the pool, by value.
        ("sums_hand", np.int64, (2, MAX_SIDE + 1)),  # The hand that `sums` was estimated for.
        ("action", np.int64, (MAX_MOVES,)),
        ("lane", np.int64, (MAX_MOVES,)),  # The lane that a move is about, or NONE.
        ("mean", np.float32),
        ("early", np.float32),  # The share of the main deck that is left.
        ("tail", np.float32, (2, MAX_SIDE + 1, MAX_SIDE + 1, MOST_OUTS + 1)),  # See `outlook.prepare`.
        ("keep", np.float32, (MAX_SIDE + 1, MAX_SIDE + 1)),
        ("sums", np.float32, (2, MAX_SIDE + 1, 3)),
        ("outlook", np.float32, (OPENED + 1, OUTLOOK_WIDTH)),
        ("chance", np.float32, (MAX_LANES,)),  # That the mover wins the lane.
        ("worth", np.float32, (MAX_LANES,)),
        ("tally", np.float32, (MAX_LANES + 1,)),
        ("uses", np.float32, (CARD_IDS, USES)),
        ("score", np.float32, (MAX_MOVES,)),
    ]
)

type Work = Annotated[Any, WORK]
type Tuned = Annotated[Any, TUNED]
