"""Looking ahead: rollouts, and the search that is built on them."""

from .proofs import forced_wins
from .rollout_loop import rollout
from .search import DEFAULT_BUDGET, MAX_BUDGET, Search
