"""From a config that lists values to its runs, and sweep.json, which keeps that config."""

import itertools
import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import JsonValue

from st_agents._load import as_a_path
from st_env import FileError, Rules
from st_env._support import Model, checked, read_json, read_toml, tidy_keys

from .._ppo import BUDGET, ConfigError, TrainConfig, is_listed

SWEEP_FILE = "sweep.json"
MAX_RUNS = 256

ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | None


class Begun(Model):
    format: Literal[1] = 1
    settings: dict[str, JsonValue]
    directory: str  # From which its relative paths count.
    versions: dict[str, str]


def read_begun(folder: Path) -> Begun | None:
    path = folder / SWEEP_FILE
    return checked(Begun, read_json(path), FileError, str(path)) if path.exists() else None


def overridden(settings: Mapping[str, Any], by: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the old one, even one in the other unit."""
    dropped = BUDGET if any(by.get(key) is not None for key in BUDGET) else ()
    return {key: each for key, each in settings.items() if key not in dropped} | dict(by)


def given_settings(config: ConfigLike, settings: Mapping[str, Any]) -> dict[str, Any]:
    data = read_toml(config) if isinstance(config, str | os.PathLike) else config or {}
    return overridden(tidy_keys(data), settings)


def is_sweep(config: ConfigLike, settings: Mapping[str, Any]) -> bool:
    return any(is_listed(*each) for each in given_settings(config, settings).items())


def as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Rules):
            return value.to_dict()
        if isinstance(value, range | os.PathLike):
            return [*value[: MAX_RUNS + 1]] if isinstance(value, range) else as_a_path(value)
        raise ConfigError(f"a sweep keeps its settings in a file, so name {value!r} as file.py:Class")

    return json.loads(json.dumps(settings, default=plain))


class Run(NamedTuple):
    settings: dict[str, Any]
    listed: dict[str, Any]  # Its own value of each listed setting but the seed.
    seed: int
    label: str  # The same for runs that differ only by their seed.
    folder: str


def _spelled(key: str, value: Any, config: TrainConfig) -> str:
    if key == "rules":
        return f"rules={config.rules}"
    return f"{key}={value if isinstance(value, str) else json.dumps(value)}"


def _run(settings: dict[str, Any], chosen: dict[str, Any]) -> Run:
    config = checked(TrainConfig, settings | chosen, ConfigError, "config")
    listed = {key: each for key, each in chosen.items() if key != "seed"}
    words = [_spelled(key, each, config) for key, each in sorted(listed.items())]
    stem = "".join(re.sub(r"[^\w.=-]+", "_", each, flags=re.ASCII).strip("_") + "," for each in words)
    if len(stem) > 200:
        raise ConfigError(f"the listed values make too long a name for a folder: {stem[:60]}...")
    return Run(settings | chosen, listed, config.seed, ", ".join(words) or "all", f"{stem}seed={config.seed}")


def runs_of(settings: dict[str, Any]) -> list[Run]:
    """All combinations for one seed come before the next seed, so that a stopped sweep has each of them."""
    lists = {key: each for key, each in settings.items() if is_listed(key, each)}
    lists = {key: lists[key] for key in sorted(lists, key=lambda key: key != "seed")}
    for key in (key for key, each in lists.items() if not each):
        raise ConfigError(f"{key} lists no value")
    if (count := math.prod(map(len, lists.values()))) > MAX_RUNS:
        raise ConfigError(f"the lists make {count:,} runs, which is more than the limit of {MAX_RUNS}")
    runs: dict[str, Run] = {}
    for values in itertools.product(*lists.values()):
        run = _run(settings, dict(zip(lists, values, strict=True)))
        if runs.setdefault(run.folder.lower(), run) is not run:
            raise ConfigError(f"two runs would share the folder {run.folder}: list each value once")
    return [*runs.values()]
