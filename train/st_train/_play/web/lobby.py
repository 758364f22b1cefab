"""The games that a server has open, and what it offers for new ones."""

import itertools
import math
import secrets
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import st_env
from st_agents import Agent
from st_env import FileError, Game, Match, Rules, SchottenError
from st_env._support import brief

from ..._jobs import dismiss_bots, entered, limited, own_agent
from ..players import BUILT_IN_AGENTS, DEFAULT_AGENT, judge_for, warm_up
from ..records import games_of, numbered_game
from ..saves import FOLDER, Saves
from ..sitting import Sitting
from .shown import in_play, in_review

MAX_TABLES = 32
IDLE_SECONDS = 3600
_HINTED_MOVES = 5


class Refusal(SchottenError):
    """A request that is well formed but cannot be met, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Table:
    """A sitting that many requests share. Every change raises `version`, and must quote the last one.

    The opponent thinks in a thread of its own, and no agent runs while the lock is held.
    """

    def __init__(self, sitting: Sitting, adviser: Callable[[], Agent], folder: Path) -> None:
        self.id = secrets.token_urlsafe(12)
        self.sitting, self.version, self.thinking = sitting, 0, False
        self.used = time.monotonic()
        self._lock, self._hinting = threading.RLock(), threading.Lock()
        self._load_adviser = adviser
        self._adviser: Agent | None = None
        self._saves, self._worth_keeping = Saves(folder=folder), False
        self._failed, self._unsaved = False, False
        self._go_on()

    def state(self) -> dict[str, Any]:
        with self._lock:
            self.used = time.monotonic()
            status = {"thinking": self.thinking, "failed": self._failed, "unsaved": self._unsaved}
            file = self._saves.path and str(self._saves.path)
            return {"id": self.id, "version": self.version, "file": file, **status, **in_play(self.sitting)}

    def change(self, version: int, action: Callable[[Sitting], None]) -> dict[str, Any]:
        with self._lock:
            self._check(version)
            action(self.sitting)
            self.version += 1
            self._worth_keeping = True
            self._go_on()
            return self.state()

    def hint(self, version: int) -> dict[str, Any]:
        with self._lock:
            self._check(version)
            self.sitting.check_turn()
            view, history = self.sitting.view(), self.sitting.history()
        if not self._hinting.acquire(blocking=False):
            raise Refusal(429, "a hint for this game is already being worked out")
        try:
            self._adviser = self._adviser or self._load_adviser()
            analysis = self._adviser.analyse(view, history)
        finally:
            self._hinting.release()
        moves = list(analysis.moves.items())[:_HINTED_MOVES]
        return {"version": version, "agent": self._adviser.name, "moves": moves, "win": analysis.win}

    def finished_game(self) -> tuple[Game, int]:
        """The game on the table and the person's seat in it, once it has no secrets left."""
        with self._lock:
            if not self.sitting.game.outcome:
                raise Refusal(409, "the game is not over, and its record holds the hidden cards")
            return self.sitting.game, self.sitting.seat

    def record(self) -> dict[str, Any]:
        """A match's own record holds the seed of the games to come, so until it is over this is one game."""
        with self._lock:
            game, _ = self.finished_game()
            return (self.sitting.contest if self.sitting.contest.outcome else game).record()

    def _check(self, version: int) -> None:
        if version != self.version:
            raise Refusal(409, "the game has moved on since this page showed it")

    def _go_on(self) -> None:
        if not self.sitting.opponent_to_move:
            self._keep()
        elif not self.thinking:
            self.thinking, self._failed = True, False
            threading.Thread(target=self._answer, daemon=True).start()

    def _answer(self) -> None:
        try:
            while True:
                move = self.sitting.think()
                with self._lock:
                    if not self.sitting.has_next_game:  # Else the page still shows the game before.
                        self.version += 1
                    self.sitting.make(move)
                    if not self.sitting.opponent_to_move:
                        self._keep()
                        self.thinking = False
                        return
        except Exception as error:  # Whatever it was, the page must stop waiting.
            print(f"error: {error}".encode("unicode_escape").decode(), file=sys.stderr)
            with self._lock:
                self.thinking, self._failed = False, True

    def _keep(self) -> None:
        if self._worth_keeping:
            try:
                self._saves.keep(self.sitting.contest.record())
                self._unsaved = False
            except FileError:
                self._unsaved = True


class Lobby:
    """Offers the rules, seat and opponent of `first`, and beside them every preset and built-in agent.

    Each table loads agents of its own, so none waits for another.
    """

    def __init__(
        self,
        first: Sitting,
        opponents: list[str],
        adviser: str,
        seed: int | None,
        folder: Path = FOLDER,
        move_seconds: float | None = None,
    ) -> None:
        self._first, self._adviser, self._folder = first, adviser, folder
        self._seeds = itertools.repeat(None) if seed is None else itertools.count(seed)
        self._rules = {str(each): each for each in (*map(st_env.rules, st_env.PRESETS), first.rules)}
        self._move_seconds = move_seconds
        self._built_in = BUILT_IN_AGENTS
        own = [name for name in opponents if name not in self._built_in]
        self._opponents = {
            game: list(dict.fromkeys([*(x for x in own if self._plays(x, rules)), *self._built_in]))
            for game, rules in self._rules.items()
        }
        dismiss_bots()
        self._default_opponent = opponents[0]
        self._tables: dict[str, Table] = {}
        self._lock, self._reviewing = threading.Lock(), threading.Semaphore(2)

    def _plays(self, opponent: str, rules: Rules) -> bool:
        try:
            entered(opponent, rules, self._move_seconds)
        except SchottenError:
            if rules == self._first.rules:
                raise
            return False
        return True

    def warm_up(self) -> None:
        for name in self._opponents[str(self._first.rules)]:
            warm_up(name, self._first.rules)
        in_play(self._first)

    def offer(self) -> dict[str, Any]:
        first = self._first
        return {
            "games": [
                {"name": name, "siege": rules.game == "st2", "opponents": self._opponents[name]}
                for name, rules in self._rules.items()
            ],
            "game": str(first.rules),
            "opponent": self._default_opponent,
            "seat": first.person,
            "rounds": first.contest.rounds if isinstance(first.contest, Match) else None,
        }

    def open(self, game: str, opponent: str, seat: int, rounds: int | None) -> Table:
        if game not in self._rules:
            raise SchottenError(f"the game {brief(game)} is not on offer")
        if opponent not in self._opponents[game]:
            raise SchottenError(f"the opponent {brief(opponent)} is not on offer for {game}")
        rules, seed = self._rules[game], next(self._seeds)
        contest = Game(rules, seed) if rounds is None else Match(rules, seed, rounds=rounds)
        agent = own_agent(
            limited(opponent, self._move_seconds), rules, secrets.randbits(32) if seed is None else seed
        )
        return self.add(Sitting(contest, seat, agent))

    def add(self, sitting: Sitting) -> Table:
        with self._lock:
            if len(self._tables) >= MAX_TABLES:
                spare = [table for table in self._tables.values() if _is_spare(table)]
                if not spare:
                    raise Refusal(429, f"the limit of {MAX_TABLES} open games is reached: finish one first")
                del self._tables[min(spare, key=lambda table: table.used).id]
            table = Table(sitting, lambda: self._fitting(self._adviser, sitting.rules), self._folder)
            self._tables[table.id] = table
        return table

    def table(self, key: str) -> Table:
        if (table := self._tables.get(key)) is None:
            raise Refusal(404, "that game is no longer open")
        return table

    def leave(self, key: str) -> None:
        """Offer a table's place to a new game. Another tab may still show it, so it stays until then."""
        self.table(key).used = -math.inf

    def review(self, game: Game, seat: int | None = None) -> dict[str, Any]:
        if not self._reviewing.acquire(blocking=False):
            raise Refusal(429, "two games are being reviewed already: try again in a moment")
        try:
            return in_review(game, self._fitting(judge_for(self._adviser), game.rules), seat)
        finally:
            self._reviewing.release()

    def review_upload(self, contest: Game | Match, number: int) -> dict[str, Any]:
        return self.review(numbered_game(contest, number)) | {"games": len(games_of(contest))}

    def _fitting(self, spelling: str, rules: Rules) -> Agent:
        """A user's network knows one set of rules; the default agent stands in for the others."""
        try:
            return own_agent(limited(spelling, self._move_seconds), rules)
        except FileError:
            return own_agent(DEFAULT_AGENT, rules)


def _is_spare(table: Table) -> bool:
    """One whose opponent is thinking never is, so that the limit holds for threads too."""
    idle = time.monotonic() - table.used > IDLE_SECONDS
    return not table.thinking and (idle or table.sitting.contest.outcome is not None)
