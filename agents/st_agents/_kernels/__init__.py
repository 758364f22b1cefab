"""Compiled parts of the agents. They are handed views only, never a whole game.

A kernel that stands in for a library call says how many times as fast it is as the quickest call we found.
That is on one core with AVX2, in float32, with the arrays that `ppo` has in ST2 for one view and for 256.
"""

from .choice import (
    Scores,
    best_rows,
    blank_scores,
    list_actions,
    move_counts,
    promote_next_best,
    sample_rows,
    softmax_rows,
    uniform_actions,
    view_noise,
)
from .endings import UNSOLVED, solve_moves
from .forced import prove_moves
from .greedy import greedy_scores
from .hidden_cards import deal_in_order, retrace
from .pooling import FLOOR, add_rows, add_rows_gradient, cut_off, normalise_rows, pool_gradient, pool_rows
from .products import aligned, product
from .trees import search_trees
from .waiting import interruptibly
