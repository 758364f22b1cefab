"""Feature encoding 4, that of the `cards` network: exact facts and counts, which no colour's name changes.

Nothing here is tuned or estimated, and nothing comes from a bot.
"""

from .rows import LANE_WIDTH, MOVE_WIDTH, SUMMARY_WIDTH, UNIT, as_stored, try_move, write_cards
