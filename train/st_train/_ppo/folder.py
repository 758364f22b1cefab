"""A run's folder, as `st_train.train` lists it."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import filelock

from st_agents.networks import CHECKPOINT_NAME
from st_agents.networks._torch import read_checkpoint
from st_env import FileError, __version__
from st_env._support import Int, Model, checked, read_json, word, write_atomically

from .config import BUDGET, FREE, ConfigError, TrainConfig

DEFAULT_MINUTES = 5
_LOCK = ".lock"


class _Leg(Model):
    steps: Int
    version: str
    hashes: dict[str, dict[str, str]]


class _Provenance(_Leg):
    """How the run began, and in `resumed` each resume with another version or other files."""

    format: Literal[1] = 1
    directory: str
    resumed: tuple[_Leg, ...] = ()


def _essence(config: TrainConfig, key: str) -> Any:
    """A network's file may move, and its class may be given as an object: the class's name must stay."""
    return word(str(config.network).rpartition(":")[2]) if key == "network" else getattr(config, key)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint, self.config = path / CHECKPOINT_NAME, path / "config.json"
        self._provenance = path / "provenance.json"

    def snapshot(self, steps: int) -> Path:
        return self.path / "snapshots" / f"{steps:012}.pt"

    def _refuse_if_used(self) -> None:
        if self.path.is_dir() and any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            hint = "add --resume to go on with it, or choose" if self.config.exists() else "choose"
            raise ConfigError(f"{self.path} is not empty: {hint} another folder with --out")

    def settle(self, settings: dict[str, Any], resume: bool) -> TrainConfig:
        """The config to run with. A resume takes the stored one, and refuses what contradicts it."""
        if not (resume and self.config.exists()):
            self._refuse_if_used()
            has_budget = any(settings.get(key) is not None for key in BUDGET)
            if resume and not has_budget:
                raise ConfigError(f"there is no run to resume in {self.path}")
            return checked(
                TrainConfig,
                settings | ({} if has_budget else {"minutes": DEFAULT_MINUTES}),
                ConfigError,
                "config",
            )
        stored = checked(TrainConfig, read_json(self.config), ConfigError, str(self.config))
        if "prune" not in stored.model_fields_set:  # A run from before the setting goes on as it began.
            stored = stored.model_copy(update={"prune": 0.0})
        stored = stored.model_copy(update={"network": stored.network or "odds"})
        merged = stored.model_dump()
        if any(key in settings for key in BUDGET):
            merged |= dict.fromkeys(BUDGET)
        config = checked(TrainConfig, merged | settings, ConfigError, "config")
        for key in TrainConfig.model_fields:
            if key not in FREE and _essence(config, key) != _essence(stored, key):
                raise ConfigError(
                    f"the run in {self.path} has {key} = {getattr(stored, key)}, which a resume cannot "
                    f"change to {getattr(config, key)}; start a new run from its network with --init"
                )
        return config

    @contextlib.contextmanager
    def locked(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. The system frees the lock when its process dies, however it dies."""
        lock = filelock.FileLock(self.path / _LOCK, blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise ConfigError(f"another run is writing to {self.path}") from None
        except OSError as error:
            raise FileError(f"cannot write to {self.path}: {error.strerror}") from None
        try:
            if not resume:
                self._refuse_if_used()
            for leftover in self.path.rglob(".*.partial"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def write_config(self, config: TrainConfig) -> None:
        write_atomically(self.config, json.dumps(config.model_dump(), indent=1) + "\n")

    def _origin(self) -> _Provenance | None:
        if not self._provenance.exists():
            return None
        return checked(_Provenance, read_json(self._provenance), FileError, str(self._provenance))

    def as_at_first(self, wanted: bool) -> contextlib.AbstractContextManager[None]:
        """Meanwhile, relative paths mean what they did when the run began, if that directory is there."""
        first = self._origin() if wanted else None
        return (
            contextlib.chdir(first.directory)
            if first and os.path.isdir(first.directory)
            else contextlib.nullcontext()
        )

    def note_provenance(self, steps: int, hashes: dict[str, dict[str, str]]) -> None:
        leg = _Leg(steps=steps, version=__version__, hashes=hashes)
        kept = self._origin() or _Provenance(directory=os.getcwd(), **leg.model_dump())
        last = (kept, *kept.resumed)[-1]
        if last.version != leg.version or last.hashes != last.hashes | hashes:
            kept = kept.model_copy(update={"resumed": (*kept.resumed, leg)})
        write_atomically(self._provenance, json.dumps(kept.model_dump(), indent=1) + "\n")

    def saved(self) -> dict[str, Any]:
        data = read_checkpoint(self.checkpoint)
        if "training" not in data:
            raise FileError(f"{self.checkpoint} holds a network only; train on from it with --init")
        return data
