"""One open game, which many requests share."""

import secrets
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from st_agents import Agent
from st_env import FileError, SchottenError

from ..open_game import OpenGame
from ..records import Contest
from ..saves import Saves, digest
from .shown import in_play

_HINTED_MOVES = 5
_NOT_OVER = "the game is not over, and its record holds the hidden cards"


class Refusal(SchottenError):
    """A request that is well formed but cannot be met, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Table:
    """An open game that many requests share. Every change raises `version`, and must quote the last one.

    The opponent thinks in a thread of its own, and no agent runs while the lock is held.
    """

    def __init__(
        self, open_game: OpenGame, adviser: Callable[[], Agent], saves: Saves, wish: dict[str, Any]
    ) -> None:
        self.id, self._wish = secrets.token_urlsafe(12), wish
        self.open_game, self.version, self.thinking = open_game, 0, False
        self.used = time.monotonic()
        self._lock, self._hinting = threading.RLock(), threading.Lock()
        self._load_adviser = adviser
        self._adviser: Agent | None = None
        self._saves, self._worth_keeping = saves, saves.path is not None
        self._failed, self._unsaved = False, False
        self._go_on()

    def state(self) -> dict[str, Any]:
        with self._lock:
            self.used = time.monotonic()
            failed = self._failed and not self.open_game.has_next_game  # Asking for that game asks again.
            status = {
                "thinking": self.thinking,
                "failed": failed,
                "unsaved": self._unsaved,
                "wish": self._wish,
            }
            file = self._saves.path and str(self._saves.path)
            return {"id": self.id, "version": self.version, "file": file, **status, **in_play(self.open_game)}

    def change(self, version: int, action: Callable[[OpenGame], None]) -> dict[str, Any]:
        with self._lock:
            self._check(version)
            action(self.open_game)
            self.version += 1
            self._worth_keeping = True
            self._go_on()
            return self.state()

    def hint(self, version: int) -> dict[str, Any]:
        with self._lock:
            self._check(version)
            self.open_game.check_turn()
            view, history = self.open_game.view(), self.open_game.history()
        if not self._hinting.acquire(blocking=False):
            raise Refusal(429, "a hint for this game is already being worked out")
        try:
            self._adviser = self._adviser or self._load_adviser()
            analysis = self._adviser.analyse(view, history)
        finally:
            self._hinting.release()
        moves = list(analysis.moves.items())[:_HINTED_MOVES]
        return {"version": version, "agent": self._adviser.name, "moves": moves, "win": analysis.win}

    def holds(self, path: Path, contest: Contest) -> bool:
        """Whether this is the game that was read from a file."""
        with self._lock:
            is_its_file = self._saves.path is not None and self._saves.path.resolve() == path.resolve()
            return is_its_file and (
                self.thinking or digest(self.open_game.contest.record()) == digest(contest.record())
            )

    def so_far(self) -> tuple[Contest, int]:
        """A copy of the game or match, and how many of its games the person has seen to their end."""
        with self._lock:
            finished = self.open_game.index + (self.open_game.game.outcome is not None)
            if not finished:
                raise Refusal(409, _NOT_OVER)
            return self.open_game.contest.copy(), finished

    def record(self) -> dict[str, Any]:
        """A match's own record holds the seed of the games to come, so until it is over this is one game."""
        with self._lock:
            if not (game := self.open_game.game).outcome:
                raise Refusal(409, _NOT_OVER)
            return (self.open_game.contest if self.open_game.contest.outcome else game).record()

    def _check(self, version: int) -> None:
        if version != self.version:
            raise Refusal(409, "the game has moved on since this page showed it")

    def _go_on(self) -> None:
        self._keep()
        if self.open_game.opponent_to_move and not self.thinking:
            self.thinking, self._failed = True, False
            threading.Thread(target=self._answer, daemon=True).start()

    def _answer(self) -> None:
        try:
            while True:
                move = self.open_game.think()
                with self._lock:
                    if not self.open_game.has_next_game:  # Else the page still shows the game before.
                        self.version += 1
                    self.open_game.make(move)
                    self._keep()
                    if not self.open_game.opponent_to_move:
                        self.thinking = False
                        return
        except Exception as error:  # Whatever it was, the page must stop waiting.
            print(f"error: {error}".encode("unicode_escape").decode(), file=sys.stderr)
            with self._lock:
                self.thinking, self._failed = False, True

    def _keep(self) -> None:
        if self._worth_keeping:
            try:
                self._saves.keep(self.open_game.contest.record(), self.open_game)
                self._unsaved = False
            except FileError:
                self._unsaved = True
