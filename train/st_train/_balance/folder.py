"""A study's folder: `study.json`, the finished `jobs/` and `networks/`, and the report.

A job's file is named after all that went into it, so no other job's result can be taken for it.
"""

import contextlib
import filecmp
import itertools
import json
import os
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from st_env import FileError, __version__
from st_env._support import brief, is_format, parse_json, write_atomically

from .._ppo import ConfigError
from .games import ROW
from .plan import Plan, Stretch
from .players import MARKER, Network

FOLDER_FORMAT = 1


class Folder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._seed, self._marker = path, plan.study.seed, path / MARKER
        self._series = plan.series
        self._identity = {
            "format": FOLDER_FORMAT,
            "version": __version__,
            "study": plan.study.as_data(),
            "agent_files": dict(plan.digests),
            "default_network": plan.default_network,
        }

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(f"cannot write to {self.path}: {error.strerror}") from None

    def _stored(self) -> dict[str, Any] | None:
        try:
            data = parse_json(self._marker.read_text("utf-8"), str(self._marker))
        except (OSError, ValueError):
            return None
        parts = ("study", "agent_files")
        if not isinstance(data, dict) or not all(isinstance(data.get(key), dict) for key in parts):
            return None
        if not is_format(data.get("format"), FOLDER_FORMAT):
            raise FileError(f"{self._marker} has format {brief(data.get('format'))}, not {FOLDER_FORMAT}")
        return data

    def _change(self, stored: dict[str, Any]) -> str | None:
        for part, what in (("study", "its key {!r}"), ("agent_files", "the file of {}")):
            old, new = stored[part], self._identity[part]
            assert isinstance(new, dict)
            for key in (*new, *old):
                if old.get(key) != new.get(key):
                    return what.format(key)
        return None

    def _check(self, update: bool) -> None:
        if (stored := self._stored()) is None:
            hidden = (".lock", f".{self._marker.name}.")
            if self.path.is_dir() and any(not each.name.startswith(hidden) for each in self.path.iterdir()):
                raise ConfigError(f"{self.path} is not empty and holds no study: choose another folder")
        elif (change := self._change(stored)) and not update:
            raise ConfigError(
                f"{self.path} holds a study that differs in {change}. Choose another folder, or add "
                "--update to do again only the jobs that the change affects"
            )

    def _warn_of_two_searches(self) -> None:
        """Version 0.1 searched less well. Its games are kept, but should not be topped up unnoticed."""
        if (stored := self._stored()) is None or stored.get("version", "0.1.0") != "0.1.0":
            return
        specs = (
            (series, player.spec) for series in self._series for player in itertools.chain(*series.seatings)
        )
        searching = {series for series, spec in specs if spec and spec.kind == "network" and spec.searches}
        if len({self._job(stretch).exists() for each in searching for stretch in each.stretches()}) == 2:
            warnings.warn(
                f"{self.path} holds games of the weaker +search of version 0.1, and the rest will be played "
                "by today's. For figures of one search, choose another folder",
                stacklevel=1,
            )

    @contextlib.contextmanager
    def claimed(self, update: bool) -> Iterator[None]:
        """Make the folder this study's, and keep other processes out of it."""
        import filelock

        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        with self.writing():
            self._check(update)
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise ConfigError(f"another study is running in {self.path}") from None
        try:
            with self.writing():
                self._check(update)
                for leftover in self.path.rglob(".*.partial"):
                    leftover.unlink()
            self._warn_of_two_searches()
            write_atomically(self._marker, json.dumps(self._identity, indent=1) + "\n")
            yield
        finally:
            lock.release()

    def _job(self, stretch: Stretch) -> Path:
        return self.path / "jobs" / stretch.key(self._seed)[:24]

    def save_rows(self, stretch: Stretch, rows: np.ndarray) -> None:
        data = rows.tobytes()
        write_atomically(self._job(stretch), zlib.crc32(data).to_bytes(4) + data)

    def find_rows(self, stretch: Stretch) -> np.ndarray | None:
        """None if the job is still to do, or its file is damaged."""
        try:
            data = self._job(stretch).read_bytes()
        except OSError:
            return None
        whole = len(data) == 4 + ROW.itemsize * (stretch.stop - stretch.start)
        return (
            np.frombuffer(data[4:], ROW) if whole and zlib.crc32(data[4:]).to_bytes(4) == data[:4] else None
        )

    def rows(self, stretch: Stretch) -> np.ndarray:
        if (rows := self.find_rows(stretch)) is None:
            raise FileError(f"{self._job(stretch)} was changed while the study ran: run it again")
        return rows

    def _snapshot_folder(self, network: Network) -> Path:
        return (self.path / network.player.file).with_suffix("")

    def has_network(self, network: Network) -> bool:
        return (self.path / network.player.file).exists()

    def save_network(self, network: Network, final: bytes, snapshots: dict[str, bytes]) -> None:
        for name, data in snapshots.items():
            write_atomically(self._snapshot_folder(network) / name, data)
        write_atomically(self.path / network.player.file, final)  # Last, as it marks the job done.

    def snapshots(self, network: Network) -> dict[int, str]:
        paths = self._snapshot_folder(network).glob(f"{'[0-9]' * 12}.pt")
        return {int(path.stem): path.relative_to(self.path).as_posix() for path in paths}

    def draft(self, name: str) -> Path:
        """Where to write a file of the report, until `publish`."""
        return self.path / f".{name.replace('/', '-')}.partial"

    def publish(self, names: list[str]) -> None:
        """Put the drafts in place. A file that they would change or outdate is moved to `earlier/N/`."""
        places = (self.path / "earlier" / str(number) for number in itertools.count(1))
        attic = next(place for place in places if not place.exists())
        plots = [f"plots/{path.name}" for path in self.path.glob("plots/*.svg")]
        for name in dict.fromkeys([*plots, *names]):
            target, draft = self.path / name, self.draft(name)
            if target.exists() and not (name in names and filecmp.cmp(target, draft, shallow=False)):
                (attic / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(target, attic / name)
            if name in names:
                target.parent.mkdir(exist_ok=True)
                os.replace(draft, target)
