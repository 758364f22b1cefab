"""Scientiae, a separate game. Its public face is `st_env.scientiae_v0`."""

from .cards import DISCOVERY, SCIENTIST, TOOL, Card, Play, begin
from .deck import DECK
from .drawing import text
from .game import OVER, Game
from .observation import Layout
from .rules import Rules
