"""Many instances of a user's bot in one process, which all may be waiting on a service at once."""

import itertools
import sys
import threading
import weakref
from concurrent.futures import Future
from typing import Any

import numpy as np

from st_env import Rules, Views
from st_env._games import records_of

from .._agent import Agent, AgentError
from .._code import LoadError
from .._outside import SILENT_SECONDS, python_child, start_limit
from .spec import Spec


class _Process:
    """It answers requests in any order, each by its ticket."""

    def __init__(self) -> None:
        try:
            self.child = python_child(f"{__package__}.shared_worker")
        except OSError as error:
            raise LoadError(f"cannot start a process for a bot: {error.strerror}") from None
        self.ending: str | None = None
        self._waiting: dict[int, Future[Any]] = {}
        self._lock, self._tickets = threading.Lock(), itertools.count()
        threading.Thread(target=self._hand_out_replies, daemon=True).start()

    def _hand_out_replies(self) -> None:
        while (reply := self.child.answer()) is not None:
            self._waiting.pop(reply[0]).set_result(reply[1])
        ending = self.child.ending()
        with self._lock:
            self.ending = ending
        for future in self._waiting.values():
            future.set_result(None)

    def ask(self, name: str, seconds: float | None, *request: Any) -> Any:
        future: Future[Any] = Future()
        with self._lock:
            if self.ending is None:
                self._waiting[ticket := next(self._tickets)] = future
                self.child.send((ticket, *request))
            else:
                future.set_result(None)
        try:
            reply = future.result(seconds or SILENT_SECONDS)
        except TimeoutError:
            if seconds:
                raise AgentError(f"{name} gave no answer within {seconds:g} s") from None
            print(f"{name} has not answered for a minute. --move-seconds sets a limit.", file=sys.stderr)
            reply = future.result()
        if reply is None:
            raise AgentError(f"{name} {self.ending}")
        if isinstance(reply, BaseException):
            raise reply
        return reply


class SharedHost:
    """The process of one bot in one seat. It starts when it is needed, and again after a crash."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lock, self._is_closed = threading.Lock(), False
        self.instances = itertools.count()
        self.dropped: list[int] = []  # Instances that it may forget.

    def running(self) -> _Process:
        with self._lock:
            if self._is_closed:
                raise LoadError("the contest is over")
            if self._process is None or self._process.ending:
                self._process = _Process()
            return self._process

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._process:
                self._process.child.kill()


class SharedAgent(Agent):
    """Stands for a new instance of a user's bot in `host`. After a late move it is another."""

    def __init__(self, spec: Spec, rules: Rules, host: SharedHost) -> None:
        super().__init__(spec.name, rules)
        self._spec, self._host = spec, host
        self._take_seat()

    def _take_seat(self) -> None:
        host, process = self._host, self._host.running()
        self._instance, dropped, host.dropped = next(host.instances), host.dropped, []
        request = "seat", self._instance, self._spec, self.rules, dropped
        try:
            self.needs_history = process.ask(self.name, start_limit(self._spec.move_seconds), *request)
        except AgentError as error:
            raise LoadError(f"{error}, while starting up") from None
        self._process: _Process | None = process
        weakref.finalize(self, lambda instance: host.dropped.append(instance), self._instance)

    def _act(self, views: Views) -> np.ndarray:
        if self._process is not self._host.running():
            self._take_seat()
        assert self._process
        parts = bytearray(records_of(views).tobytes()), views.game, views._seeds, views._entries
        seconds = self._spec.move_seconds and self._spec.move_seconds * len(views)
        try:
            return np.array(self._process.ask(self.name, seconds, "act", self._instance, *parts), np.int64)
        except AgentError:
            self._process = None
            raise
