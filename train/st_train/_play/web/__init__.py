"""The table in a browser. Importing this folder needs the `web` extra."""

from .lobby import Lobby
from .server import listen, serve
