"""Training from Python. torch is imported only when it is called."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import st_env
from st_agents._load import Spec
from st_env._support import require

from .config import Trained, read_settings


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Trained | None:
    """Train a network by PPO into the folder `out`. Under torchrun, every rank but 0 returns None.

    `config` is a TOML file or a dict, and `settings` override it, as `rules="st2"` or `minutes=5` do.
    """
    merged = read_settings(config)
    if "rules" in settings:
        settings["rules"] = st_env.rules(settings["rules"])
    if "minutes" in settings or "steps" in settings:
        merged = {key: value for key, value in merged.items() if key not in ("minutes", "steps")}
    specs = {key: each for key, each in settings.items() if isinstance(each, Spec)}
    merged = read_settings(merged | settings | {key: spec.name for key, spec in specs.items()})
    require("train", "training", "torch", "tensorboard", "filelock")
    from .run import run

    return run(merged, Path(out), resume, progress, specs)
