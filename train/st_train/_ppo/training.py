"""Training from Python. torch is imported only when it is called."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import st_env
from st_agents._load import parse
from st_env._support import brief, going_on_with, require, word

from .config import BUDGET, ConfigError, Trained, is_listed, read_settings
from .start import network_code
from .stored import versions_of_run


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: bool = False,
    callback: Callable[[dict[str, float]], object] | None = None,
    **settings: Any,
) -> Trained | None:
    """Train a network by PPO into the folder `out`. Under torchrun, every rank but 0 returns None.

    `config` is a TOML file or a dict, and `settings` override it, as `rules="st2"` or `minutes=5` do.
    `network` may be a class, and `opponent` a bot. `callback` gets each row of metrics.csv as a dict.

    The folder gets:

    - `config.json`, with every setting.
    - `provenance.json`, with the `version`, and the `hashes` of the opponent, the first network and your
      class, each with the files that it depends on. Under `resumed` are the steps at which they changed. A
      resume reads relative paths from its `directory`, if that still exists, and takes names such as `ppo`
      for the `versions` that they meant at first.
    - `checkpoint.pt`, with the network and all that a resume needs, and `snapshots/`, with the network at
      each doubling of the steps.
    - `metrics.csv` and `tensorboard/`, with losses, entropy, KL, clip fraction, explained variance, speed,
      the self-play score of player 0, and scores against `random`, `greedy` and `odds` by seat.

    `metrics.csv` has a row about every two seconds, with `format` (1), `steps`, `seconds` and the figures.
    Scores such as `score/odds` are filled in when the bots are played, with their 95% interval in
    `score/odds_low` and `score/odds_high`, and `score/games`. A resume drops the rows past its checkpoint.

    A folder that is not empty is refused without `resume`, and so is one that another run is writing to. A
    resume may change the budget, `workers`, `device`, `games`, `minibatch` and the `save_` and `monitor_`
    settings. It is refused if the folder holds no run, or has lost its checkpoint. A run that was killed
    before its first save begins again.
    """
    if not (callback is None or callable(callback)):
        raise ConfigError(f"callback must be a function that takes a row, not {brief(callback)}")
    with going_on_with(versions_of_run(Path(out)) if resume else {}):
        merged, objects = merged_settings(config, settings)
        require("train", "training", "torch", "tensorboard")
        from .run import run

        return run(merged, objects, Path(out), resume, progress, callback)


def check_resume(settings: Mapping[str, Any], out: Path) -> None:
    """Refuse now what a resume of this run with these settings would refuse."""
    from .folder import Folder

    Folder(out).settle(read_settings(settings), resume=True)


def merged_settings(
    config: str | os.PathLike[str] | Mapping[str, Any] | None, settings: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """All the settings that are given, checked, and apart from them those that are objects."""
    if isinstance(config, Mapping):
        given = {word(key): each for key, each in config.items() if word(key) in ("network", "opponent")}
        settings = {key: each for key, each in given.items() if not isinstance(each, str)} | settings
        config = {
            key: each for key, each in config.items() if word(key) not in given.keys() & settings.keys()
        }
    merged = read_settings(config)
    if "rules" in settings and not is_listed("rules", settings["rules"]):
        settings["rules"] = st_env.rules(settings["rules"])
    settings = {key: each for key, each in settings.items() if key not in BUDGET or each is not None}
    if settings.keys() & BUDGET:
        merged = {key: value for key, value in merged.items() if key not in BUDGET}
    objects: dict[str, Any] = {}  # What is given as an object has only its name in the config.
    for key, read in (("init", parse), ("opponent", parse), ("network", network_code)):
        if not isinstance(settings.get(key), str | os.PathLike | list | None):
            objects[key] = read(settings[key])
    names = {key: each.text if key == "network" else each.name for key, each in objects.items()}
    return read_settings(merged | settings | names), objects
