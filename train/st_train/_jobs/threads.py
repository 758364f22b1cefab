"""Threads of this process, for jobs that spend their time waiting on a bot."""

import queue
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from st_agents._load import SharedHost

from .agents import share_hosts


class Threads:
    """They are daemons, unlike those of a `ThreadPoolExecutor`, so that no bot can hold up the exit."""

    def __init__(self, size: int) -> None:
        self._size, self._is_closed = size, threading.Event()
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._hosts: defaultdict[Any, SharedHost] = defaultdict(SharedHost)
        self._lock = threading.Lock()
        for _ in range(size):
            threading.Thread(target=self._work, daemon=True).start()

    def slots(self) -> int:
        return self._size

    def _host(self, key: Any) -> SharedHost:
        with self._lock:
            return self._hosts[key]

    def _work(self) -> None:
        with share_hosts(self._host, self._is_closed):
            while task := self._tasks.get():
                future, call = task
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(call())
                    except BaseException as error:
                        future.set_exception(error)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        self._tasks.put((future := Future[Any](), call))
        return future

    def close(self) -> None:
        self._is_closed.set()
        for _ in range(self._size):
            self._tasks.put(None)
        with self._lock:
            for host in self._hosts.values():
                host.close()
