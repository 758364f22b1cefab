"""Where jobs run, and how many are under way at once."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Self, TypeVar

import cloudpickle

from st_env._support import whole_number

from .agents import dismiss_bots
from .call import JobError, unpack
from .cluster import Cluster
from .pool import Pool
from .processor import cores, one_thread

J = TypeVar("J")
R = TypeVar("R")

MAX_WORKERS = 1024
# Less work than this does not repay starting processes, which must each import numba and torch.
POOL_SECONDS = 8.0
# The same while this process has no torch either: then it would spend as long on the import, or none would.
LIGHT_POOL_SECONDS = 3.0
JOBS_PER_SLOT = 4


class Runner:
    """Runs jobs on the Dask cluster at `scheduler`, or on `workers` processes; 1 means this process.

    With neither it uses every core, once the work is worth it. Use it in a `with` block: the workers,
    with the agents that they have loaded, serve one `map` after another until it ends.
    """

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        if workers is not None and scheduler is not None:
            raise JobError("give --workers or --scheduler, not both: a cluster has its own workers")
        self._workers = None if workers is None else whole_number(workers, "workers", 1, MAX_WORKERS)
        self._backend: Pool | Cluster | None = None
        if scheduler is not None:
            self._backend = Cluster(scheduler)
        elif self._workers is not None and self._workers > 1:
            self._backend = Pool(self._workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend is not None:
            self._backend.close()
        dismiss_bots()

    def map(
        self,
        function: Callable[[J], R],
        jobs: Iterable[J],
        *,
        seconds: float = math.inf,
        ordered: bool = False,
    ) -> Iterator[tuple[int, R]]:
        """Yield each job's number and `function(job)` as they finish, or if `ordered` in the order given.

        `function` goes to each worker once, so bind what is large to it with `functools.partial`.
        `jobs` is read only a little ahead. `seconds` guesses the whole work on one core; if it is small
        the jobs start in this process, and move to a pool if the guess proves wrong.
        What a job raises is raised here, in its turn.
        """
        started = time.monotonic()
        small = seconds < (POOL_SECONDS if "torch" in sys.modules else LIGHT_POOL_SECONDS)
        numbered = enumerate(jobs)
        while self._backend is None:
            if (
                self._workers is None
                and not (small and time.monotonic() - started < POOL_SECONDS)
                and cores() > 1
            ):
                self._backend = Pool(cores())
                break
            if (entry := next(numbered, None)) is None:
                return
            with one_thread():
                result = function(entry[1])
            yield entry[0], result
        yield from _spread(self._backend, function, numbered, ordered)


def _spread(
    backend: Pool | Cluster, function: Callable[[J], R], jobs: Iterator[tuple[int, J]], ordered: bool
) -> Iterator[tuple[int, R]]:
    submit = backend.submitter(cloudpickle.dumps(function))
    pending: dict[Future[bytes], int] = {}  # Oldest first.
    try:
        while True:
            room = JOBS_PER_SLOT * backend.slots()
            while len(pending) < room and (entry := next(jobs, None)) is not None:
                pending[submit(cloudpickle.dumps(entry[1]))] = entry[0]
            if not pending:
                return
            awaited = [next(iter(pending))] if ordered else list(pending)
            for future in wait(awaited, timeout=1, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), unpack(backend.reply(future))
    finally:
        for future in pending:
            future.cancel()
