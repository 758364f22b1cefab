"""Keeping a slow agent's moves as they are made, so that a stop or a kill loses only those in flight.

A journal (format 1) is a text file with a line for each move: its key, the action, and the seconds that it
took. An action of -1 is a forfeit. The key is a hash of the game's seed and the cards in view, plus the
number of that game's earlier decisions with the same hash.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from st_agents import Agent, AgentError
from st_agents._code import LoadError
from st_env import Views
from st_env._core import layout as L

from .._jobs import is_abandoned

Moves = dict[int, tuple[int, float]]  # By key, the action and its seconds.


class Journal(NamedTuple):
    known: Moves  # Those that an earlier command made.
    path: Path | None  # To which new ones are added.


def read_moves(path: Path) -> tuple[Moves, bool]:
    """Its moves, and whether all its whole lines were such. A kill may have cut the last one short."""
    moves, is_sound = {}, True
    for line in path.read_text("latin-1").split("\n")[:-1]:
        try:
            key, action, seconds, end = line.split()
            if end != ".":
                raise ValueError
            moves[int(key)] = int(action), float(seconds)
        except ValueError:
            is_sound = is_sound and not line
    return moves, is_sound


class Journaled(Agent):
    """Repeats the agent's known moves, and notes its new ones. Unless `batched`, it asks one at a time."""

    def __init__(self, agent: Agent, journal: Journal, batched: bool) -> None:
        super().__init__(agent.name, agent.rules)
        self._agent, self._path, self._batched = agent, journal.path, batched
        self._known, self._new = journal.known, dict[int, int]()
        self.needs_history, self._forfeits = agent.needs_history, agent._forfeits
        self._answered, self.recalled_seconds = Counter[int](), 0.0

    def _note(self, keys: Iterable[int], actions: Iterable[int], seconds: float) -> None:
        """A worker that does not share the folder, or has filled the disk, plays on all the same."""
        moves = dict(zip(keys, actions, strict=True))
        self._new |= moves
        lines = "".join(f"\n{key} {action} {seconds / len(moves):.4g} .\n" for key, action in moves.items())
        if self._path:
            with contextlib.suppress(OSError), open(self._path, "a", encoding="ascii") as file:
                file.write(lines)

    def _recall(self, views: Views, keys: list[int]) -> None:
        for row, key in enumerate(keys):
            if key in self._known and key not in self._new:
                action, seconds = self._known[key]
                is_legal = 0 <= action < self.rules.num_actions and views.mask[row, action]
                if is_legal or (action == L.NONE and self._forfeits):
                    self._new[key] = action
                    self.recalled_seconds += seconds

    def _ask(self, views: Views, rows: list[int], keys: list[int]) -> None:
        if is_abandoned():
            raise LoadError("the contest is over")
        started = time.perf_counter()
        try:
            actions = self._agent.act(views[rows]).tolist()
        except AgentError as error:
            if is_abandoned():
                raise LoadError("the contest is over") from None
            at = 0 if len(rows) == 1 else error.index
            error.index, error._answers = None if at is None else rows[at], ()
            if self._forfeits and not isinstance(error, LoadError):
                lost = [keys[row] for row in (rows if at is None else [rows[at]])]
                self._note(lost, [L.NONE] * len(lost), time.perf_counter() - started)
            raise
        self._note([keys[row] for row in rows], actions, time.perf_counter() - started)

    def _act(self, views: Views) -> np.ndarray:
        hashes = self._noise(views).tolist()
        keys = [each + self._answered[each] for each in hashes]
        self._recall(views, keys)
        missing = [row for row, key in enumerate(keys) if key not in self._new]
        for rows in [missing] if self._batched and missing else [[row] for row in missing]:
            self._ask(views, rows, keys)
        self._answered.update(hashes)
        return np.array([self._new[key] for key in keys], np.int64)
