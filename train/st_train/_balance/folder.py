"""A study's folder: `study.json`, the finished `jobs/` and `networks/`, and the report."""

import contextlib
import filecmp
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

from st_env import FileError
from st_env._support import replace_file, write_atomically

from .._jobs import LOCK_FILE, locked
from .._ppo import ConfigError
from .begun import MARKER, Begun
from .plan import Plan
from .players import Network
from .study import with_versions


class Folder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._now = path, plan.begun

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(f"cannot write to {self.path}: {error.strerror}") from None

    def _change(self, stored: Begun) -> str | None:
        for old, new, what in (
            (with_versions(stored.study or {}), self._now.study or {}, "its key {!r}"),
            (stored.agent_files, self._now.agent_files, "the file of {}"),
        ):
            for key in (*new, *old):
                if old.get(key) != new.get(key):
                    return what.format(key)
        return None

    def _checked(self, update: bool) -> Begun:
        if (stored := Begun.read(self.path)).study is None:
            hidden = (LOCK_FILE, f".{MARKER}.")
            if self.path.is_dir() and any(not each.name.startswith(hidden) for each in self.path.iterdir()):
                raise ConfigError(f"{self.path} is not empty and holds no study: choose another folder")
        elif (change := self._change(stored)) and not update:
            raise ConfigError(
                f"{self.path} holds a study that differs in {change}. Choose another folder, or add "
                "--update to do again only the jobs that the change affects"
            )
        return stored

    @contextlib.contextmanager
    def claimed(self, update: bool) -> Iterator[None]:
        """Make the folder this study's, and keep other processes out of it."""
        with self.writing():
            self._checked(update)
        with locked(self.path, ConfigError(f"another study is running in {self.path}")):
            with self.writing():
                stored = self._checked(update)
                for leftover in self.path.rglob(".*.partial"):
                    leftover.unlink()
            changed = sorted(
                {name for name, _ in stored.files_beside.items() ^ self._now.files_beside.items()}
            )
            if stored.study and changed and not update:
                warnings.warn(
                    f"{', '.join(changed[:5])} may have changed, so the affected jobs are done again",
                    stacklevel=1,
                )
            write_atomically(self.path / MARKER, self._now.as_text())
            yield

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
                replace_file(target, attic / name)
            if name in names:
                target.parent.mkdir(exist_ok=True)
                replace_file(draft, target)
