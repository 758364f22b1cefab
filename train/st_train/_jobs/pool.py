"""Fresh processes on this machine.

multiprocessing's would import the caller's script again, which breaks one without a `__main__` guard,
and would outlive a parent that is killed.
"""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from st_agents._outside import Child

from .call import JobError


class _Worker:
    def __init__(self) -> None:
        script = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        self.child = Child(script, env=os.environ | {"OMP_NUM_THREADS": "1"})
        self.is_busy = False
        self._function: bytes | None = None

    def _send(self, message: Any) -> None:
        pickle.dump(message, self.child.requests)
        self.child.requests.flush()

    def run(self, function: bytes, job: bytes) -> bytes:
        try:
            if self._function is None:
                self._send([os.fspath(entry) for entry in sys.path])
            self._send((None if function is self._function else function, job))
            self._function = function
            return pickle.load(self.child.replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise JobError(
                f"a worker process {self.child.ending()}. A network may have crashed it, or memory ran out: "
                "try fewer --workers"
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
            worker.is_busy = True
        reply = worker.run(function, job)
        worker.is_busy = False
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
            if worker.is_busy:
                worker.child.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.child.close()
