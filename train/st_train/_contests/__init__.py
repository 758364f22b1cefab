"""Agents measured against each other: evaluations, ratings, tournaments and best responses."""

from .best_response import DEFAULT_SEARCH, Exploit, SearchExploit, exploit
from .contest import Contest, Means, deferring_files
from .evaluation import DEFAULT_GAMES, Evaluation, WithoutLuck, evaluate
from .exploiters import versions_of_exploit
from .folder import CONTEST_FILE, UNFINISHED_FILE, versions_of_contest, write_new
from .ladder import Placing, rate
from .pairings import Lineup
from .results import Interrupted, Signed, Unfinished, plain, signature
from .round_robin import PLOT_FILE, Tournament, tournament
