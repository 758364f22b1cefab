"""Where jobs run, and how many are under way at once."""

import contextlib
import functools
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Self

import cloudpickle

from st_env._support import whole_number

from .agents import dismiss_bots
from .call import JobError, unpack
from .cluster import Cluster
from .pool import Pool
from .processor import cores, one_thread
from .threads import Threads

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

    def map[J, R](
        self,
        function: Callable[[J], R],
        jobs: Iterable[J],
        *,
        seconds: float = math.inf,
        threads: int | None = None,
    ) -> Iterator[tuple[int, R]]:
        """Yield each job's number and `function(job)` as they finish.

        `function` goes to each worker once, so bind what is large to it with `functools.partial`.
        `jobs` is read only a little ahead. `seconds` guesses the whole work on one core; if it is small
        the jobs start in this process, and move to a pool if the guess proves wrong.
        With `threads` they all run in this process, so many at once. What a job raises is raised here.
        """
        if threads:
            with one_thread(), contextlib.closing(Threads(threads)) as backend:
                yield from _spread(
                    lambda job: backend.submit(functools.partial(function, job)),
                    Future.result,
                    backend.slots,
                    enumerate(jobs),
                )
            return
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
        remote, submit = self._backend, self._backend.submitter(cloudpickle.dumps(function))
        yield from _spread(
            lambda job: submit(cloudpickle.dumps(job)),
            lambda each: unpack(remote.reply(each)),
            remote.slots,
            numbered,
        )


def _spread[J, R](
    submit: Callable[[J], Future[Any]],
    result_of: Callable[[Future[Any]], R],
    slots: Callable[[], int],
    jobs: Iterator[tuple[int, J]],
) -> Iterator[tuple[int, R]]:
    pending: dict[Future[Any], int] = {}
    try:
        while True:
            room = JOBS_PER_SLOT * slots()
            while len(pending) < room and (entry := next(jobs, None)) is not None:
                pending[submit(entry[1])] = entry[0]
            if not pending:
                return
            for future in sorted(
                wait(pending, timeout=1, return_when=FIRST_COMPLETED).done, key=pending.__getitem__
            ):
                yield pending.pop(future), result_of(future)
    finally:
        for future in pending:
            future.cancel()
