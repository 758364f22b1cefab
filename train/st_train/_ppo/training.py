"""Training from Python. torch is imported only when it is called."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import st_env
from st_agents._load import parse
from st_env._support import brief, require, word

from .config import ConfigError, Trained, read_settings
from .start import network_code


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
      class. Under `resumed` are the steps at which they changed. A resume reads relative paths from its
      `directory`, if that still exists.
    - `checkpoint.pt`, with the network and all that a resume needs, and `snapshots/`, with the network at
      each doubling of the steps.
    - `metrics.csv` and `tensorboard/`, with losses, entropy, KL, clip fraction, explained variance, speed,
      the self-play score of player 0, and scores against `random`, `greedy` and `odds` by seat.

    `metrics.csv` has a row about every two seconds, with `format` (1), `steps`, `seconds` and the figures.
    Scores such as `score/odds` are filled in when the bots are played, with their 95% interval in
    `score/odds_low` and `score/odds_high`, and `score/games`. A resume drops the rows past its checkpoint.

    A folder that is not empty is refused without `resume`, and so is one that another run is writing to. A
    resume may change the budget, `workers`, `device` and the `save_` and `monitor_` settings. If the folder
    holds no run yet, `resume` with a budget starts one, so a job script can always pass it.
    """
    if isinstance(config, Mapping):
        given = {word(key): each for key, each in config.items() if word(key) in ("network", "opponent")}
        settings = {key: each for key, each in given.items() if not isinstance(each, str)} | settings
        config = {
            key: each for key, each in config.items() if word(key) not in given.keys() & settings.keys()
        }
    merged = read_settings(config)
    if "rules" in settings:
        settings["rules"] = st_env.rules(settings["rules"])
    if "minutes" in settings or "steps" in settings:
        merged = {key: value for key, value in merged.items() if key not in ("minutes", "steps")}
    objects: dict[str, Any] = {}  # What is given as an object has only its name in the config.
    for key, read in (("init", parse), ("opponent", parse), ("network", network_code)):
        if not isinstance(settings.get(key), str | os.PathLike | None):
            objects[key] = read(settings[key])
    names = {key: each.text if key == "network" else each.name for key, each in objects.items()}
    merged = read_settings(merged | settings | names)
    if not (callback is None or callable(callback)):
        raise ConfigError(f"callback must be a function that takes a row, not {brief(callback)}")
    require("train", "training", "torch", "tensorboard", "filelock")
    from .run import run

    return run(merged, Path(out), resume, progress, objects, callback)
