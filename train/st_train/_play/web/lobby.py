"""The games that a server has open, and what it offers for new ones."""

import itertools
import math
import secrets
import shlex
import threading
import time
from pathlib import Path
from typing import Any

import st_env
from st_agents import Agent
from st_agents._load import as_stored, with_version
from st_env import FileError, Game, Match, Rules, SchottenError
from st_env._games import seat_of
from st_env._rules import OFFERED_PRESETS
from st_env._support import brief, whole_number

from ..._jobs import dismiss_bots, entered, limited, own_agent
from ..._stats import known_ratings
from ..open_game import OpenGame
from ..players import BUILT_IN_AGENTS, DEFAULT_AGENT, is_built_in, judge_for, warm_up
from ..records import Contest, games_of, numbered_game, safe_viewer
from ..saves import FOLDER, Saves, Seating
from .saved_games import Saved, SavedGames
from .shown import about, in_list, in_match, in_play, in_review
from .table import Refusal, Table

MAX_TABLES = 32
IDLE_SECONDS = 3600


class Lobby:
    """Offers the rules, seat and opponent of `first`, and beside them every preset and built-in agent.

    Each table loads agents of its own, so none waits for another.
    """

    def __init__(
        self,
        first: OpenGame,
        opponents: list[str],
        adviser: str,
        seed: int | None,
        folder: Path = FOLDER,
        move_seconds: float | None = None,
    ) -> None:
        self._first, self._adviser, self._saved_games = first, adviser, SavedGames(folder)
        self._seeds = itertools.repeat(None) if seed is None else itertools.count(seed)
        self._rules = {str(each): each for each in (*map(st_env.rules, OFFERED_PRESETS), first.rules)}
        self._move_seconds = move_seconds
        self._own = [name for name in opponents if name not in BUILT_IN_AGENTS]
        self._opponents: dict[str, list[str]] = {}  # By the name of the rules.
        for rules in self._rules.values():
            self._offered(rules)
        dismiss_bots()
        self._default_opponent = opponents[0]
        self._tables: dict[str, Table] = {}
        self._lock, self._reviewing = threading.RLock(), threading.Semaphore(2)

    def _plays(self, opponent: str, rules: Rules) -> bool:
        try:
            entered(as_stored(opponent), rules, self._move_seconds)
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
                about(rules) | {"opponents": self._opponents[name], "ratings": known_ratings()[rules.game]}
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
        return self.add(OpenGame(contest, seat, self._opponent(opponent, rules, seed)))

    def _opponent(self, spelling: str, rules: Rules, seed: int | None = None) -> Agent:
        chance = secrets.randbits(32) if seed is None else seed
        return own_agent(limited(as_stored(spelling), self._move_seconds), rules, chance)

    def _offered(self, rules: Rules) -> list[str]:
        if str(rules) not in self._opponents:
            own = (name for name in self._own if self._plays(name, rules))
            self._opponents[str(rules)] = list(dict.fromkeys([*own, *BUILT_IN_AGENTS]))
        return self._opponents[str(rules)]

    def _same_opponent(self, saved: Saved) -> str | None:
        """A file never chooses a path or a module: only a built-in agent, or one named at the start."""
        name = saved.seating and saved.seating.wanted
        return name if name and (name in self._offered(saved.contest.rules) or is_built_in(name)) else None

    def saved_games(self) -> dict[str, Any]:
        games, faults, older = self._saved_games.latest()
        listed = [
            in_list(each.contest, each.seating)
            | {"name": each.path.name, "time": each.time}
            | {"choices": None if self._same_opponent(each) else self._offered(each.contest.rules)}
            | {"command": each.seating and _command(each.path, each.seating.wanted)}
            for each in games
        ]
        return {"games": listed, "faults": faults, "older": older}

    def go_on(self, name: str, opponent: str | None) -> Table:
        """A saved game, from its latest move and in its own file: at its table, if that is still open."""
        with self._lock:
            saved = self._saved_games.get(name)
            contest, same = saved.contest, self._same_opponent(saved)
            if table := next((x for x in self._tables.values() if x.holds(saved.path, contest)), None):
                return table
            if contest.outcome:
                raise Refusal(409, f"{name} is finished")
            if not same and opponent not in self._offered(contest.rules):
                raise SchottenError(f"the opponent of {name} is not on offer: choose one that is")
            saves = Saves(saved.path)
            saves.adopt(saved.path)
            return self.add(
                OpenGame(contest, saved.seat, self._opponent(str(same or opponent), contest.rules)), saves
            )

    def add(self, open_game: OpenGame, saves: Saves | None = None) -> Table:
        saves = saves or Saves(folder=self._saved_games.folder)
        with self._lock:
            if len(self._tables) >= MAX_TABLES:
                spare = [table for table in self._tables.values() if _is_spare(table)]
                if not spare:
                    raise Refusal(429, f"the limit of {MAX_TABLES} open games is reached: finish one first")
                del self._tables[min(spare, key=lambda table: table.used).id]
            wish = self._offer_again(open_game)
            table = Table(open_game, lambda: self._fitting(self._adviser, open_game.rules), saves, wish)
            self._tables[table.id] = table
        return table

    def _offer_again(self, open_game: OpenGame) -> dict[str, Any]:
        """The choices that start another such game. Those of a saved one may not have been on offer."""
        rules, name, contest = open_game.rules, open_game.opponent.name, open_game.contest
        self._rules = self._rules | {str(rules): rules}
        offered = {with_version(each): each for each in self._offered(rules)}
        if name not in offered and is_built_in(name):
            self._offered(rules).insert(0, name)
        rounds = contest.rounds if isinstance(contest, Match) else None
        return {
            "game": str(rules),
            "opponent": offered.get(name, name),
            "seat": open_game.person,
            "rounds": rounds,
        }

    def table(self, key: str) -> Table:
        if (table := self._tables.get(key)) is None:
            raise Refusal(404, "that game is no longer open")
        return table

    def leave(self, key: str) -> None:
        """Offer a table's place to a new game. Another tab may still show it, so it stays until then."""
        self.table(key).used = -math.inf

    def _review(
        self, contest: Contest, number: int, games: int, person: int | None, opponent: str | None
    ) -> dict[str, Any]:
        """Game `number` of the first `games`. `person` is his seat in the first game, if that is known."""
        game = numbered_game(contest, whole_number(number, "the number of a game in this record", 1, games))
        if not self._reviewing.acquire(blocking=False):
            raise Refusal(429, "two games are being reviewed already: try again in a moment")
        try:
            seat = None if person is None else seat_of(person, number - 1)
            found = in_review(game, self._fitting(judge_for(self._adviser), game.rules), seat)
        finally:
            self._reviewing.release()
        found |= {"number": number, "opponent": opponent, "players": None}
        if person is None and contest.players:  # The bottom one first.
            names = [contest.players[seat_of(seat, number - 1)] for seat in range(2)]
            found["players"] = names[::-1] if safe_viewer(game) else names
        return found | in_match(contest, games, person)

    def review_table(self, key: str, number: int | None) -> dict[str, Any]:
        """By default the game that has just ended."""
        contest, finished = (table := self.table(key)).so_far()
        number = finished if number is None else number
        return self._review(contest, number, finished, table.open_game.person, table.open_game.opponent.name)

    def review_upload(self, contest: Contest, number: int) -> dict[str, Any]:
        return self._review_record(contest, number, self._saved_games.seating_of(contest))

    def _review_record(self, contest: Contest, number: int, seating: Seating | None) -> dict[str, Any]:
        person, opponent = (seating.seat, seating.opponent) if seating else (None, None)
        return self._review(contest, number, len(games_of(contest)), person, opponent)

    def review_saved(self, name: str, number: int) -> dict[str, Any]:
        if not (saved := self._saved_games.get(name)).contest.outcome:
            raise Refusal(409, f"{name} is not finished")
        return self._review_record(saved.contest, number, saved.seating)

    def _fitting(self, spelling: str, rules: Rules) -> Agent:
        """A user's network knows one set of rules; the default agent stands in for the others."""
        try:
            return own_agent(limited(as_stored(spelling), self._move_seconds), rules)
        except FileError:
            return own_agent(as_stored(DEFAULT_AGENT), rules)


def _command(path: Path, opponent: str) -> str:
    """The record brings its own rules."""
    return shlex.join(["schotten", "play", "--web", "--resume", str(path), f"--against={opponent}"])


def _is_spare(table: Table) -> bool:
    """One whose opponent is thinking never is, so that the limit holds for threads too."""
    idle = time.monotonic() - table.used > IDLE_SECONDS
    return not table.thinking and (idle or table.open_game.contest.outcome is not None)
