"""Games in play: one, a batch or a match, and their positions, views and records."""

from .batch import MAX_BATCH, Batch
from .game import Game, Outcome
from .match import MATCH_FORMAT, SEED_BITS, Match
from .position import describe
from .position_reader import PositionReader
from .refusals import refusal
from .scoring import MAX_REPLAYS, is_replayed, match_length, match_winner, score_bounds, seat_of
from .states import deal, legal_actions, masks, observations, put, step, take, views_of
