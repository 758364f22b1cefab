"""A contest's folder. `contest.json` (format 1) says what it holds, and `jobs/` has its games."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from st_env import FileError, __version__
from st_env._support import Int, Model, Versions, checked, read_json, write_atomically

from .._jobs import locked
from .pairings import Lineup, identity_of

CONTEST_FILE, UNFINISHED_FILE = "contest.json", "unfinished.zip"
# What shows that a command has used a folder.
_TRACES = {
    "a study": ("study.json",),
    "a training run": ("checkpoint.pt", "provenance.json"),
    "a sweep": ("sweep.json",),
    "an exploit": (UNFINISHED_FILE, "exploit.json"),
    "a contest": (CONTEST_FILE,),
}


class Begun(Model):
    format: Literal[1] = 1
    command: str
    version: str
    versions: dict[str, str]
    rules: dict[str, Any]
    seed: Int
    rounds: Int | None
    names: list[str]
    agents: list[Any]


def _read(folder: Path) -> Begun | None:
    path = folder / CONTEST_FILE
    return checked(Begun, read_json(path), FileError, str(path)) if os.path.exists(path) else None


def versions_of_contest(folder: str | os.PathLike[str] | None) -> Versions:
    """What the names without a version meant when it began."""
    return begun.versions if folder is not None and (begun := _read(Path(folder))) else {}


def refuse_others(folder: Path, own: str) -> None:
    for what, names in _TRACES.items():
        if what != own and any(os.path.exists(folder / name) for name in names):
            raise FileError(f"{folder} holds {what}: choose another folder")


def prepared_folder(path: str | os.PathLike[str] | None, *patterns: str) -> Path | None:
    """Make the folder, before any work is done; refuse it if writing such files might replace one."""
    if path is None:
        return None
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise FileError(f"cannot write to {folder}: permission denied")
    for taken in (found for pattern in patterns for found in folder.glob(pattern)):
        raise FileError(f"{taken} already exists: choose another folder")
    return folder


@contextlib.contextmanager
def in_use(folder: Path) -> Iterator[None]:
    with locked(folder, FileError(f"another command is writing to {folder}")):
        for leftover in folder.glob("jobs/.*.partial"):
            leftover.unlink()
        yield


def _difference(stored: Begun, now: Begun) -> str | None:
    if stored.command != now.command:
        return f"the games of 'schotten {stored.command}'"
    if stored.agents != now.agents:
        changed = [new for old, new in zip(stored.agents, now.agents, strict=False) if old != new]
        if stored.names == now.names:
            return f"the games of {now.names[now.agents.index(changed[0])]} before it was changed"
        return f"the games of {', '.join(stored.names)}"
    for key in ("rules", "seed", "rounds"):
        if getattr(stored, key) != getattr(now, key):
            return f"games with {key} = {getattr(stored, key)}"
    return None


@contextlib.contextmanager
def claimed(folder: Path, command: str, lineup: Lineup, versions: Versions, *outputs: str) -> Iterator[None]:
    """Make the folder this contest's, and keep other commands out. Another's is left as it is."""
    now = Begun(
        command=command,
        version=__version__,
        versions=dict(versions),
        rules=lineup.rules.to_dict(),
        seed=lineup.seed,
        rounds=lineup.rounds,
        names=[agent.name for agent in lineup.agents],
        agents=[*map(identity_of, lineup.agents)],
    )

    def is_begun() -> bool:
        refuse_others(folder, "a contest")
        if (stored := _read(folder)) and (difference := _difference(stored, now)):
            raise FileError(f"{folder} holds {difference}: choose another folder")
        prepared_folder(folder, *(() if stored else outputs))
        return stored is not None

    is_begun()
    with in_use(folder):
        if not is_begun():
            write_atomically(folder / CONTEST_FILE, json.dumps(now.model_dump(), indent=1) + "\n")
        yield


def write_new(path: Path, data: dict[str, Any]) -> Path:
    """Write JSON under this name or, if that is taken, under a numbered one. Returns the path."""
    target, number = path, 1
    while os.path.lexists(target):
        number += 1
        target = path.with_stem(f"{path.stem}-{number}")
    write_atomically(target, json.dumps(data, indent=1, allow_nan=False) + "\n")
    return target
