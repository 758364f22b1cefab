"""A person at the table: playing in a terminal or a browser, and going over a game afterwards."""

from .animation import gif
from .console import Console
from .engine import serve_moves
from .open_game import PERSON, OpenGame
from .players import DEFAULT_ADVISER, DEFAULT_AGENT, is_built_in, warm_up
from .records import (
    Contest,
    frames,
    from_record,
    games_of,
    keys_of,
    numbered_game,
    rewound,
    safe_viewer,
    seen_by,
)
from .saves import Saves, Seating, digest, latest_copy
from .terminal import Terminal
from .typed import typed_view
