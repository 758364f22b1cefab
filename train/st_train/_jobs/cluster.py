"""The workers of a Dask scheduler.

By design, and not measured, these would limit a hundred machines:

- Too few jobs. One is 1,024 games between compiled agents, up to 64 with a bot that takes one view at a time,
  and 8 with search. A training job uses one core, so an exploit trains on two workers at most.
- Every job passes through one scheduler and one command, which also writes every record.
- Results are counted in order, with four jobs under way for each worker, so a slow one holds up the rest.
- Every worker imports numba, and fetches all the checkpoints once.
"""

import contextlib
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future

from st_env import __version__
from st_env._support import brief, require

from .agents import dismiss_bots
from .call import JobError, execute

CONNECT_SECONDS = 5
# How long a cluster may be without any worker: one that has died may be on its way back.
VACANT_SECONDS = 60


class Cluster:
    def __init__(self, address: str) -> None:
        require("cluster", "--scheduler", "distributed")
        import distributed

        self._address = address = address.strip()
        if not address:  # Dask would fall back on a default of its own.
            raise JobError("cannot reach a Dask scheduler: its address is empty")
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise JobError(
                f"cannot reach a Dask scheduler at {brief(address)}: {str(error).strip()[:200]}"
            ) from None
        self._used = False
        self._executor = self._client.get_executor(pure=False)
        self._slots, self._asked, self._staffed = 0, -float("inf"), time.monotonic()
        try:
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def _check_versions(self) -> None:
        def installed() -> str:  # Local, so that it is sent by value to workers that lack this package.
            try:
                import st_env
            except ImportError:
                return "no copy"
            return f"version {st_env.__version__}"

        for worker, found in self._client.run(installed, on_error="ignore").items():
            if found != f"version {__version__}":
                raise JobError(
                    f"the Dask worker {worker} has {found} of schotten-totten-rl: install {__version__} there"
                )

    def _lost(self) -> JobError:
        return JobError(f"lost the Dask scheduler at {self._address}")

    def slots(self) -> int:
        """How many jobs can run at once. Workers may join and leave at any time."""
        now = time.monotonic()
        if now - self._asked >= 1:
            if self._client.status != "running":
                raise self._lost()
            try:
                self._slots, self._asked = sum(self._client.nthreads().values()), now
            except (OSError, RuntimeError, AttributeError):  # The last, if the client has just closed itself.
                raise self._lost() from None
            if self._slots:
                self._staffed = now
            elif now - self._staffed > VACANT_SECONDS:
                raise JobError(
                    f"the Dask scheduler at {self._address} has had no worker for {VACANT_SECONDS} s"
                )
        return max(1, self._slots)

    def submitter(self, function: bytes) -> Callable[[bytes], Future[bytes]]:
        self._used = True
        # A task, not scattered data: the scheduler can then make it again when its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = self._client.submit(bytes, function, pure=False)

        def submit(job: bytes) -> Future[bytes]:
            if self._client.status != "running":
                raise self._lost()
            return self._executor.submit(execute, shared, job)

        return submit

    def reply(self, future: Future[bytes]) -> bytes:
        try:
            return future.result()
        except CancelledError:
            raise self._lost() from None
        except Exception as error:  # What a job raises is inside its reply, so this is the cluster's own.
            raise JobError(f"a job failed on the Dask cluster: {type(error).__name__}: {error}") from None

    def close(self) -> None:
        with contextlib.suppress(Exception):  # It may be lost already.
            if self._used and self._client.status == "running":
                self._client.run(dismiss_bots)
        self._client.close()
