"""Fresh processes on this machine."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from st_agents._outside import python_child

from .call import JobError


class _Worker:
    def __init__(self) -> None:
        self.child, self.is_busy = python_child(f"{__package__}.worker"), False
        self._function: bytes | None = None

    def run(self, function: bytes, job: bytes) -> bytes:
        self.child.send((None if function is self._function else function, job))
        self._function = function
        if (reply := self.child.answer()) is None:
            raise JobError(
                f"a worker process {self.child.ending()}. A network may have crashed it, or memory ran out: "
                "try fewer --workers"
            )
        return reply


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
