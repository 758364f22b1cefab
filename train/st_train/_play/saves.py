"""Writing records without ever replacing a file that holds something else.

A small hidden file beside a record says which seat was the person's, and whom he goes on against.
"""

import contextlib
import itertools
import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from st_agents._code import sha256
from st_env import FileError, SchottenError
from st_env._support import Int, Model, checked, encodable, read_json, write_atomically

from .._migrations import as_digested, stored_seating
from .open_game import OpenGame
from .records import Contest, games_of

FOLDER = Path("games")


def digest(record: dict[str, Any]) -> str:
    """Of the play alone, whoever is named in it."""
    play = {key: each for key, each in record.items() if key != "players"}
    return sha256(as_digested(json.dumps(play, sort_keys=True)).encode())[:16]


def deal_of(contest: Contest) -> str:
    return digest(games_of(contest)[0].record() | {"moves": []})


class Seating(Model):
    """Who played a saved game. `deal` shows whether it still speaks of the record beside it."""

    format: Literal[1] = 1
    opponent: Annotated[str, Field(max_length=4096)]
    seat: Annotated[Int, Field(ge=0, le=1)]  # The person's, in the first game.
    deal: str
    first_opponent: Annotated[str, Field(max_length=4096)] | None = None  # For whom `opponent` stands in.
    origin: str | None = None  # The digest of the record, kept elsewhere, that this one goes on from.

    @property
    def wanted(self) -> str:
        """The opponent to go on against, if that is possible."""
        return self.first_opponent or self.opponent

    @classmethod
    def read(cls, path: Path, contest: Contest | None = None) -> Self | None:
        """None for a record that came without one, or has since been replaced by another game."""
        if not os.path.exists(note := _note(path)):
            return None
        found = checked(cls, stored_seating(read_json(note)), FileError, str(note))
        return found if contest is None or found.deal == deal_of(contest) else None

    @classmethod
    def beside(cls, path: Path, contest: Contest | None = None) -> Self | None:
        """As `read`, but None also for a damaged file: for callers that then ask, or write it anew."""
        with contextlib.suppress(SchottenError):
            return cls.read(path, contest)
        return None


def _note(path: Path) -> Path:
    return path.with_name(f".{path.name}.seating")


def latest_copy(path: Path, contest: Contest, folder: Path = FOLDER) -> Path | None:
    """Where the browser table has gone on with a record: in its own file, if that lies in the folder."""
    if path.resolve().parent == folder.resolve():
        return path
    origin = digest(contest.record())
    copies = [
        each for each in folder.glob("*.json") if (seen := Seating.beside(each)) and seen.origin == origin
    ]
    return max(copies, key=lambda each: each.stat().st_mtime, default=None)


class Saves:
    """The files of one game or match. `path` is kept up to date; without one, a free name is taken.

    A file is replaced only while it still holds what this object last wrote or adopted there.
    """

    def __init__(self, path: Path | None = None, folder: Path = FOLDER, origin: str | None = None) -> None:
        self.path, self._folder, self._origin = path, folder, origin
        self._ours: dict[Path, bytes] = {}
        self._first_opponent: str | None = None

    def adopt(self, path: Path) -> None:
        """Allow an existing file to be replaced."""
        self._ours[path.resolve()] = path.read_bytes()
        self._origin = found.origin if (found := Seating.beside(path)) else None
        self._first_opponent = found.wanted if found else None

    def keep(self, record: dict[str, Any], open_game: OpenGame | None = None) -> Path:
        """If another table has changed its file meanwhile, the game goes on in a new one."""
        if (
            self.path
            and self.path.resolve() in self._ours
            and self.path.exists()
            and not self._is_ours(self.path)
        ):
            self._folder, self.path = self.path.parent, None
        if self.path is None:
            names = (self._folder / f"{record['rules']['preset']}-{n}.json" for n in itertools.count(1))
            self.path = next(name for name in names if self._claim(name))
        self.write(self.path, record)
        if open_game:
            self._note_seating(self.path, open_game)
        return self.path

    def _note_seating(self, path: Path, open_game: OpenGame) -> None:
        opponent = encodable(open_game.opponent.name)[:4096]
        seating = Seating(
            opponent=opponent,
            seat=open_game.person,
            deal=deal_of(open_game.contest),
            origin=self._origin,
            first_opponent=self._first_opponent if self._first_opponent != opponent else None,
        )
        if Seating.beside(path) != seating:
            write_atomically(
                _note(path),
                seating.model_dump_json(exclude=None if seating.first_opponent else {"first_opponent"})
                + "\n",
            )

    def write(self, path: Path, record: dict[str, Any]) -> None:
        if not self._claim(path) and not self._is_ours(path):
            raise FileError(f"{path} already exists and is left as it is: choose another name")
        data = f"{json.dumps(record)}\n".encode()
        write_atomically(path, data)
        self._ours[path.resolve()] = data

    def _claim(self, path: Path) -> bool:
        """Create an empty file, unless the name is taken. Two tables cannot both succeed."""
        try:
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                return False
        except OSError as error:
            raise FileError(f"cannot write {path}: {error.strerror}") from None
        except ValueError:
            raise FileError(f"cannot write {str(path)!r}: no file can have that name") from None
        self._ours[path.resolve()] = b""
        return True

    def _is_ours(self, path: Path) -> bool:
        try:
            return path.resolve() in self._ours and path.read_bytes() == self._ours[path.resolve()]
        except (OSError, RuntimeError):
            return False
