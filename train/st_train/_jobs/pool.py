"""Fresh processes on this machine.

multiprocessing's would import the caller's script again, which breaks one without a `__main__` guard,
and would outlive a parent that is killed.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .call import JobError


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers.
        )
        self._function: bytes | None = None

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def run(self, function: bytes, job: bytes) -> bytes:
        assert self.process.stdout
        try:
            if self._function is None:
                self._send([os.fspath(entry) for entry in sys.path])
            self._send((None if function is self._function else function, job))
            self._function = function
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = self.process.wait()
            how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            raise JobError(
                f"a worker process {how}. A bot may have crashed it, or memory ran out: try fewer --workers"
            ) from None


class Pool:
    """Up to `size` processes, each started when it is first needed."""

    def __init__(self, size: int) -> None:
        self._size, self._threads = size, ThreadPoolExecutor(size)
        self._workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def slots(self) -> int:
        return self._size

    def _run(self, function: bytes, job: bytes) -> bytes:
        with self._lock:
            if self._closed:
                raise JobError("the pool is closed")
            if self._idle.empty():
                try:
                    self._workers.append(_Worker())
                except OSError as error:
                    raise JobError(f"cannot start a worker: {error.strerror}; try fewer --workers") from None
                self._idle.put(self._workers[-1])
            worker = self._idle.get()
        reply = worker.run(function, job)
        self._idle.put(worker)
        return reply

    def submitter(self, function: bytes) -> Callable[[bytes], Future[bytes]]:
        return lambda job: self._threads.submit(self._run, function, job)

    def reply(self, future: Future[bytes]) -> bytes:
        return future.result()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            with contextlib.suppress(OSError), worker.process:  # Closes its pipes, and waits.
                pass
