"""Games in play: one, a batch or a match, and their positions, views and records."""

from .batch import Batch, batch_of, records_of, worlds_of
from .fields import field_reader, offset_of, states_in
from .game import Game, Outcome
from .histories import History, Logs, read_history
from .match import MATCH_FORMAT, SEED_BITS, Match
from .position import describe, turn_owner
from .position_reader import PositionReader, read_view
from .refusals import refusal, unplayable
from .rows import MAX_BATCH
from .running import Running, views_in
from .scoring import MAX_REPLAYS, is_replayed, match_length, match_winner, score_bounds, seat_of
from .states import (
    breached_tiles,
    deal,
    full_states,
    join,
    legal_actions,
    masks,
    observations,
    put,
    take,
    views_of,
)
from .views import GAME_BITS, Views, checked_views, joined_views
