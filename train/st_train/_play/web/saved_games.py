"""The saved games in a folder. A request names one by its file's name, and reaches no other file."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from st_env import SchottenError
from st_env._support import brief, read_json

from ..records import Contest, from_record, games_of
from ..saves import Seating, deal_of
from .table import Refusal

MOST_LISTED = 100


class Saved(NamedTuple):
    path: Path
    time: float
    contest: Contest
    seating: Seating | None

    @property
    def seat(self) -> int:
        """Without a seating, a game was always saved at the person's move."""
        return self.seating.seat if self.seating else self.contest.player


class SavedGames:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _times(self) -> dict[str, float]:
        """When each file was last written, the latest first."""
        found = {}
        for path in self.folder.glob("*.[jJ][sS][oO][nN]"):
            with contextlib.suppress(OSError):
                if path.is_file() and path.name.isprintable():
                    found[path.name] = path.stat().st_mtime
        return dict(sorted(found.items(), key=lambda each: -each[1]))

    def _read(self, name: str, time: float) -> Saved:
        contest = from_record(read_json(path := self.folder / name))
        return Saved(path, time, contest, Seating.beside(path, contest))

    def get(self, name: str) -> Saved:
        if (time := self._times().get(name)) is None:
            raise Refusal(404, f"there is no saved game {brief(name)}")
        return self._read(name, time)

    def latest(self) -> tuple[list[Saved], dict[str, str], int]:
        """The latest games, why other files among them cannot be read, and how many files are older."""
        games, faults, times = [], {}, self._times()
        for name in [*times][:MOST_LISTED]:
            try:
                games.append(self._read(name, times[name]))
            except SchottenError as error:
                faults[name] = str(error)
        return games, faults, max(0, len(times) - MOST_LISTED)

    def seating_of(self, contest: Contest) -> Seating | None:
        """Who played a record that comes from elsewhere, if those very moves were made here.

        One deal may have been played several times, and in both seats.
        """
        deal, moves = deal_of(contest), games_of(contest)[0].record()["moves"]
        for name, time in self._times().items():
            if (seating := Seating.beside(self.folder / name)) and seating.deal == deal:
                with contextlib.suppress(SchottenError):
                    saved = self._read(name, time)
                    is_begun = games_of(saved.contest)[0].record()["moves"][: len(moves)] == moves
                    if is_begun and (
                        contest.players in (None, saved.contest.players) or not saved.contest.players
                    ):
                        return saved.seating
        return None
