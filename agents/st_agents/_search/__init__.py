"""Looking ahead: rollouts, and the search that is built on them."""

from .deals import Deals, dealt, hidden_main_cards
from .proofs import LAST_CARDS, forced_wins, longest_proof
from .rollout_loop import rollout
from .search import DEFAULT_BUDGET, EDITION, LARGE_BUDGET, MAX_BUDGET, Search
from .turns import chosen_turns, goes_on
