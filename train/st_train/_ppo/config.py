"""The settings of a training run and its totals. Settings come from TOML files, flags and Python alike."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

import st_env
from st_env import Rules, SchottenError
from st_env._rules import rules_from_data
from st_env._support import Bool, Float, Int, Model, Word, checked, read_toml, tidy_keys

CONFIG_FORMAT = 1
# A trained network is disturbed less by small steps, and by no more exploring than it ended with.
FINE_TUNING = {"learning_rate": 0.003, "entropy": 0.02}
BUDGET = ("minutes", "steps")
# What a resume may change. Only `workers` and `device` alter the weights that it arrives at.
FREE: tuple[str, ...] = (
    *BUDGET,
    "workers",
    "device",
    "save_seconds",
    "monitor_seconds",
    "monitor_steps",
    "monitor_games",
)
FREE += ("move_seconds", "on_fault")

Share = Annotated[Float, Field(ge=0, le=1)]
Positive = Annotated[Float, Field(gt=0)]
Width = Annotated[Int, Field(ge=8, le=2048)]
Spelling = Annotated[
    str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)
]
RulesField = Annotated[Rules, PlainValidator(rules_from_data), PlainSerializer(Rules.to_dict)]


class ConfigError(SchottenError):
    """A config, study or run folder that cannot be used as asked."""


class TrainConfig(Model):
    """Every setting of a run. docs/training.md explains them."""

    format: Annotated[Int, Field(ge=CONFIG_FORMAT, le=CONFIG_FORMAT)] = CONFIG_FORMAT
    rules: RulesField = Field(default_factory=st_env.rules)
    also: Annotated[tuple[RulesField, ...], Field(max_length=64)] = ()
    seed: Annotated[Int, Field(ge=0, lt=1 << 63)] = 0

    # The budget, counted over the whole run with its resumes. Whichever is reached first ends it.
    minutes: Positive | None = None
    steps: Annotated[Int, Field(ge=1, lt=1 << 63)] | None = None

    workers: Annotated[Int, Field(ge=1, le=4096)] | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], Word] = "auto"
    network: Spelling | None = None
    init: Spelling | None = None
    opponent: Spelling | None = None
    move_seconds: Positive | None = None
    on_fault: Annotated[Literal["stop", "forfeit"], Word] = "stop"
    seat: Annotated[Int, Field(ge=0, le=1)] | None = None

    lane_width: Width = 96
    trunk_width: Width = 192
    move_width: Width = 64

    games: Annotated[Int, Field(ge=1, le=16384)] = 256
    minibatch: Annotated[Int, Field(ge=1, le=1 << 20)] = 1024
    keep: Annotated[Float, Field(gt=0, le=1)] = 0.7
    prune: Share = 0.005
    muon: Bool = True
    learning_rate: Annotated[Float, Field(gt=0, le=1)] = 0.012
    entropy: Annotated[Float, Field(ge=0, le=10)] = 0.04
    anneal_steps: Positive = 2e6
    cool_until: Positive | None = None
    advantage_lambda: Share = 0.55
    value_lambda: Share = 0.8
    lane_lambda: Share = 1.0
    value_weight: Annotated[Float, Field(ge=0, le=100)] = 2.0
    lane_weight: Annotated[Float, Field(ge=0, le=100)] = 2.0
    clip: Positive = 0.2
    average: Share = 0.15
    pool_share: Share = 0.05
    pool_size: Annotated[Int, Field(ge=1, le=64)] = 8

    save_seconds: Annotated[Float, Field(ge=0)] = 30
    monitor_seconds: Annotated[Float, Field(ge=0)] = 30
    monitor_steps: Annotated[Int, Field(ge=1, lt=1 << 63)] | None = None
    monitor_games: Annotated[Int, Field(ge=0, le=100_000)] = 200

    @model_validator(mode="after")
    def _settings_agree(self) -> "TrainConfig":
        if any(rules.game != self.rules.game for rules in self.also):
            raise ValueError(f"'also' can only list variants of {self.rules.game}")
        if self.also and self.opponent is not None:
            raise ValueError("'also' is for self-play: a fixed opponent plays one set of rules")
        if self.seat is not None and self.opponent is None:
            raise ValueError("a fixed seat needs a fixed opponent: in self-play the network takes both")
        return self


def read_settings(source: str | os.PathLike[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings that a TOML file or a dict gives, checked, with the others left out."""
    is_file = isinstance(source, str | os.PathLike)
    data = read_toml(source) if isinstance(source, str | os.PathLike) else source or {}
    if is_file and not data:
        warnings.warn(f"{source} is empty, so every setting has its default", stacklevel=1)
    checked(TrainConfig, data, ConfigError, str(source) if is_file else "config")
    return tidy_keys(data)


class Trained(NamedTuple):
    """A run's totals, resumes included. `finished` is False if Ctrl-C or SIGTERM stopped it, after a save."""

    steps: int
    seconds: float
    checkpoint: Path
    finished: bool
