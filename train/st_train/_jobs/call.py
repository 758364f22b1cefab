"""One job, as it runs wherever it has been sent."""

import functools
import os
import pickle
import traceback
from typing import Any

import cloudpickle

from st_env import SchottenError

from .processor import one_thread


class JobError(SchottenError):
    """A worker that died, or a cluster that cannot be reached or used."""


@functools.lru_cache(maxsize=2)
def _function(data: bytes) -> Any:
    return pickle.loads(data)


def execute(function: bytes, job: bytes) -> bytes:
    """Run a pickled function on a pickled job, on a worker. `unpack` reads the reply."""
    os.environ["OMP_NUM_THREADS"] = "1"  # For a torch that the job itself imports.
    try:
        with one_thread():
            return cloudpickle.dumps((_function(function)(pickle.loads(job)), None))
    except Exception as error:
        trace = traceback.format_exc()
        error.add_note(f"On a worker:\n{trace}")
        try:
            reply = cloudpickle.dumps((None, error))
            pickle.loads(reply)
        except Exception:
            reply = cloudpickle.dumps((None, RuntimeError(trace)))
        return reply


def unpack(reply: bytes) -> Any:
    """The result of a job, or else raise what it raised."""
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result
