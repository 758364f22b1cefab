"""Agents measured against each other: evaluations, tournaments and best responses."""

from .best_response import Exploit, exploit
from .common import Interrupted, Unfinished, plain, write_new
from .evaluation import DEFAULT_GAMES, Evaluation, evaluate
from .exploiters import UNFINISHED_FILE, versions_of_exploit
from .ladder import Placing, rate
from .round_robin import PLOT_FILE, Tournament, tournament
