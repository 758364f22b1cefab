"""Programs in any language as bots: a line of JSON to them for each move, and one back."""

import contextlib
import json
import os
import shlex
import shutil
import weakref
from typing import Any

import numpy as np

from st_env import Rules, Views
from st_env._rules import PRESET_OPTIONS
from st_env._support import brief

from .._agent import Agent, AgentError, one_by_one
from .._code import LoadError
from .bot import checked_move
from .child import Child, start_limit

MAX_ANSWER_BYTES = 1 << 16


def command_words(command: str) -> list[str]:
    """Quotes work as in a shell, but no shell runs it."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise AgentError(f"cannot read the command {brief(command)}: {error}") from None
    if not words:
        raise AgentError("name a program after cmd:, as in 'cmd:node bot.js'")
    return words


def _close(children: dict[int, Child]) -> None:
    while children:
        children.popitem()[1].close()


class Program(Agent):
    """Each seat has a process of its own, so that none meets a deal from both sides."""

    needs_history = True

    def __init__(
        self, name: str, rules: Rules, command: str, folder: str = "", move_seconds: float | None = None
    ) -> None:
        super().__init__(name, rules)
        self._command, self._words = command, command_words(command)
        # A cluster's worker may lack the folder in which it was named.
        self._folder, self._seconds = folder if os.path.isdir(folder) else "", move_seconds
        first = self._words[0]
        if not (
            found := shutil.which(os.path.join(self._folder, first) if os.path.dirname(first) else first)
        ):
            raise AgentError(f"cannot run {name}: there is no program {brief(first)}")
        self._words[0] = os.path.abspath(found)  # Windows itself would not find npx as npx.cmd.
        options = rules.model_dump(mode="json")
        self._options = {key: options[key] for key in ("preset", *PRESET_OPTIONS[rules.preset])}
        self._processes: dict[int, Child] = {}
        weakref.finalize(self, _close, self._processes)

    def __reduce__(self) -> Any:
        return Program, (self.name, self.rules, self._command, self._folder, self._seconds)

    def close(self) -> None:
        """End its processes. The next move would start new ones."""
        _close(self._processes)

    def _exchange(self, seat: int, request: dict[str, Any]) -> bytes:
        seconds = self._seconds if seat in self._processes else start_limit(self._seconds)
        if seat not in self._processes:
            try:
                self._processes[seat] = Child(self._words, self._folder or None)
            except OSError as error:
                raise LoadError(f"cannot run {self.name}: {error.strerror}") from None
        child, line = self._processes[seat], b""
        try:
            with child.timed(self.name, seconds), contextlib.suppress(OSError):
                child.requests.write(json.dumps(request).encode() + b"\n")
                child.requests.flush()
                line = child.replies.readline(MAX_ANSWER_BYTES + 1)
        finally:
            if not line:
                self._processes.pop(seat).close()
        if not line:
            raise AgentError(f"{self.name} {child.ending()}")
        return line

    def _ask(self, views: Views, i: int, legal: list[str]) -> str:
        view = views.view(i)
        request = {"game": int(views.game[i]), "view": view, "legal": legal, "history": views.history(i)}
        line = self._exchange(view["viewer"], request | {"options": self._options})
        try:
            answer = json.loads(line if len(line) <= MAX_ANSWER_BYTES else b"")["move"]
        except (ValueError, RecursionError, TypeError, KeyError):
            self.close()  # Its later lines would answer the wrong questions.
            raise AgentError(
                f"{self.name} wrote {brief(line.decode(errors='replace').strip())}, but an answer is "
                'one line such as {"move": "R7@3"}; anything else belongs on its standard error'
            ) from None
        return checked_move(self, answer, legal)

    def _act(self, views: Views) -> np.ndarray:
        return one_by_one(views, lambda i, legal: self._ask(views, i, legal))
