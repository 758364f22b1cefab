"""Users' own bots: any class with `choose(view, legal)`."""

import hashlib
import importlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from st_env import IllegalMove, Rules, SchottenError
from st_env._input import brief
from st_env._position import describe, legal_actions

from ._agent import Agent, Ratings, blank_ratings, move_counts
from ._kernels import choice


class AgentError(SchottenError):
    """An agent that cannot be loaded, or a user's bot that raised or played an illegal move.

    `index` says which view of a batch it failed on. Whoever runs the games adds that game's `record`.
    """

    index: int | None = None
    record: dict[str, Any] | None = None


def _import(source: str) -> ModuleType:
    if not source.lower().endswith(".py"):
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        return importlib.import_module(source)
    path = Path(source).resolve(strict=True)
    name = f"_schotten_bot_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # As for a script, the modules beside it can be imported.
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def make_bot(spelling: str) -> Any:
    """An instance of the class that `file.py:Class` or `package.module:Class` names."""
    source, _, name = spelling.rpartition(":")
    try:
        return getattr(_import(source), name)()
    except (Exception, SystemExit) as error:
        raise AgentError(f"cannot load {spelling}: {_told(error)}") from error


class UserBot(Agent):
    """Hands a user's bot each view as plain data, and checks its answer."""

    def __init__(self, name: str, rules: Rules, bot: Any) -> None:
        super().__init__(name, rules)
        if not callable(getattr(bot, "choose", None)):
            raise AgentError(f"{name} has no method choose(view, legal)")
        self._bot = bot

    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        try:
            answer = self._bot.choose(view, list(legal))
        except (Exception, SystemExit) as error:
            raise AgentError(f"{self.name} raised {_told(error)}") from error
        try:
            move = self.rules.move(self.rules.action(answer))
        except IllegalMove:
            move = None
        if move is None or move not in legal:
            raise AgentError(f"{self.name} played {brief(answer)}, which is not a legal move there")
        return move

    def _act(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        for i, view in enumerate(views):
            legal = [self.rules.move(action) for action in legal_actions(view)]
            try:
                actions[i] = self.rules.action(self.choose(describe(self.rules, view), legal))
            except AgentError as error:
                error.index = i
                raise
        return actions

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        actions, scores, _ = blank_ratings(views)
        choice.list_actions(views, actions)
        scores[actions != np.repeat(self._act(views, seeds), move_counts(views))] = -1000
        return Ratings(actions, scores)
