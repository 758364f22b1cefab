"""The one engine of contests and studies: chunks of games go in, and come out played, stored and judged.

It resumes from what is stored, shows progress, and keeps a slow agent's moves as they are made.
"""

from .chunks import Chunk, Failure, Played, Stream, Watcher, play_chunk
from .engine import Engine
from .journal import Journal, Journaled
from .judging import MAX_JUDGED_GAMES, Judging, checked_seconds, judging_for
from .progress import Meter, console, meter
from .store import JOBS_FOLDER, Store
