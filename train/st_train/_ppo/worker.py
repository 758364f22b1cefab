"""A process that `team.assembled` starts. It follows the leader, and never outlives it."""

import pickle
import sys
from typing import BinaryIO

from st_env import SchottenError

from .._jobs import listening
from .run import follow
from .team import joined


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    rank, size, meeting = listening(requests).get()
    pickle.dump("ready", replies)
    replies.flush()
    try:
        with joined(rank, size, meeting) as team:
            follow(team)
    except (SchottenError, RuntimeError) as error:
        sys.exit(f"worker {rank} stopped: {str(error).splitlines()[0]}")
