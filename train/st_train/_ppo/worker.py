"""A process that `process_group.assembled` starts. It follows the leader, and never outlives it."""

import pickle
import sys
from typing import BinaryIO

from st_env import SchottenError

from .._jobs import listening
from .process_group import joined
from .run import follow


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    rank, size, meeting, cast = listening(requests).get()
    pickle.dump("ready", replies)
    replies.flush()
    try:
        with joined(rank, size, meeting) as group:
            follow(group, lambda _: cast)
    except (SchottenError, RuntimeError) as error:
        sys.exit(f"worker {rank} stopped: {str(error).splitlines()[0]}")
