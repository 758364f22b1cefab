"""Finding the games in files and folders, and who played them."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from st_env import FileError, Game, SchottenError
from st_env._games import seat_of
from st_env._support import read_json

from .._play import PERSON, Seating, from_record, games_of

MAX_FILES = 100_000


class Found(NamedTuple):
    file: str
    number: int  # Among the games of its record, from 1.
    game: Game
    names: tuple[str, str]  # Of player 0 and player 1.


def _games_in(path: Path) -> list[Found]:
    data = read_json(path)
    try:
        contest = from_record(data)
    except SchottenError as error:
        raise type(error)(f"{path}: {error}") from None
    names = contest.players
    if names is None and (seating := Seating.beside(path, contest)):
        names = (seating.opponent, PERSON) if seating.seat else (PERSON, seating.opponent)
    if names is None and not isinstance(contest, Game):
        names = "participant 0", "participant 1"
    names = names or (("Attacker", "Defender") if contest.rules.game == "st2" else ("player 0", "player 1"))
    return [
        Found(
            str(path), index + 1, game, game.players or (names[seat_of(0, index)], names[seat_of(1, index)])
        )
        for index, game in enumerate(games_of(contest))
        if game._actions
    ]


def games_under(paths: Sequence[Path], passed_over: dict[str, str]) -> Iterator[Found]:
    """A file that is named must be a record. One in a folder that is none goes into `passed_over`."""
    files: dict[str, tuple[Path, bool]] = {}
    for path in paths:
        inside = (
            sorted(each for each in path.glob("*") if not each.name.startswith("."))
            if path.is_dir()
            else None
        )
        files |= {
            os.path.realpath(each): (each, inside is None) for each in ([path] if inside is None else inside)
        }
    if len(files) > MAX_FILES:
        raise FileError(f"{len(files):,} files are more than the limit of {MAX_FILES:,}")
    for path, is_named in files.values():
        try:
            if not is_named and not path.is_file():
                raise FileError(f"{path} is no file")
            yield from _games_in(path)
        except SchottenError as error:
            if is_named:
                raise
            passed_over[str(path)] = str(error)
            warnings.warn(f"passed over: {error}", stacklevel=1)
