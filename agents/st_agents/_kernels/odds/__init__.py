"""The odds model: the chance of each formation and lane, and from those a score for each move."""

from .moves import CHANGE, KNOWN_TACTICS, OPINIONS, SCORE, odds_scores, rate_moves
from .outlook import HALF, ONE, ZERO, assess, proved
from .tuned import tuned_for
from .work import EXPECTED, HELD, REACH, SIDE, SIDE_WIDTH, WIDTH, WORK, Work
