"""The settings of a training run and its totals. Settings come from TOML files, flags and Python alike."""

import math
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, JsonValue, PlainSerializer, PlainValidator, model_validator

import st_env
from st_agents._load import as_a_path
from st_agents._networks._layers import Depth, Width
from st_env import Rules, SchottenError
from st_env._rules import rules_from_data
from st_env._support import Bool, Float, Int, Model, Word, checked, read_toml, tidy_keys, word
from st_env.pickles import pickled_in

from .defaults import DEFAULT_NETWORK, DEFAULTS

CONFIG_FORMAT = 1
BUDGET = ("minutes", "steps")
# What a resume may change. The first four alter the weights that it arrives at.
FREE = (
    *("workers", "device", "games", "minibatch", *BUDGET, "move_seconds", "on_fault"),
    *("save_seconds", "monitor_seconds", "monitor_steps", "monitor_games"),
)

Share = Annotated[Float, Field(ge=0, le=1)]
Positive = Annotated[Float, Field(gt=0)]
Spelling = Annotated[
    str, BeforeValidator(lambda value: as_a_path(value) if isinstance(value, os.PathLike) else value)
]
RulesField = Annotated[Rules, PlainValidator(rules_from_data), PlainSerializer(Rules.to_dict)]


class ConfigError(SchottenError):
    """A config, study or run folder that cannot be used as asked."""


def by_network(key: str) -> Any:
    """The default network's value, until `start.resolve` knows the network."""
    return DEFAULTS[DEFAULT_NETWORK][key]


class TrainConfig(Model):
    """Every setting of a run: the keys of a config file, and the keywords of `st_train.train`.

    The defaults that are `by_network` stand in [a table](../training.md#defaults). A run's `config.json`
    records what it got. A setting that could have no effect on the run is refused.
    """

    format: Annotated[Int, Field(ge=CONFIG_FORMAT, le=CONFIG_FORMAT)] = CONFIG_FORMAT
    """The version of this format, 1."""
    rules: RulesField = Field(default_factory=st_env.rules)
    """A preset, by default `st1`, or a table with `preset` and options."""
    also: Annotated[tuple[RulesField, ...], Field(max_length=64)] = ()
    """More variants of the same game. Updates take turns among `rules` and these."""
    seed: Annotated[Int, Field(ge=0, lt=1 << 63)] = 0
    """Fixes the first weights and every deal."""

    # Whichever budget is reached first ends the run.
    minutes: Positive | None = None
    """The budget of the whole run, resumes included and start-up not. Without any budget it is 5."""
    steps: Annotated[Int, Field(ge=1, lt=1 << 63)] | None = None
    """The budget in decisions of the learner. Only this one is reproducible, and only on a CPU."""

    workers: Annotated[Int, Field(ge=1, le=4096)] | None = None
    """Processes that train together. The default is one a core, up to 8, or one on Windows or with a GPU.

    Under `torchrun`, the processes that it starts are the workers.
    """
    device: Annotated[Literal["auto", "cpu", "cuda"], Word] = "auto"
    """`cpu`, `cuda`, or `auto` for whichever is faster in a short trial. The run records the one it took."""
    network: Spelling | None = None
    """`hybrid`, `lookahead`, `cards`, `odds`, `mlp`, or a class of your own, as in `my_net.py:Net`.

    The default is `hybrid`, or the kind of `init`.
    """
    network_args: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for your own class, or `width` for `mlp`, which has 128. A checkpoint keeps them."""
    train_mode: Bool = True
    """Whether your own network learns in torch's training mode. False keeps it in evaluation mode."""
    init: Spelling | None = None
    """A shipped network, a run or a checkpoint of any variant of the game, to start from.

    It brings its own kind and widths, except that `cards` can become `hybrid`, and either can become
    `lookahead`. Those three also grow to any width or depth that you raise above theirs. Any other such
    change is refused. A network on the observation needs a variant with as many cards, lanes and actions.
    """
    opponent: Spelling | None = None
    """An agent to train against, in place of self-play and the pool. From Python it may be an object."""
    move_seconds: Positive | None = None
    """The limit for a move of an opponent of your own."""
    on_fault: Annotated[Literal["stop", "forfeit"], Word] = "stop"
    """`stop`, or `forfeit`. The share of forfeits is logged as `opponent/fault_rate`."""
    seat: Annotated[Int, Field(ge=0, le=1)] | None = None
    """The only seat to take against `opponent`."""

    lane_width: Width | None = None
    """Of the lanes' layers, which `mlp` lacks. Its default is by network, or that of `init`."""
    trunk_width: Width | None = None
    """Of their trunk."""
    move_width: Width | None = None
    """Of their moves' layers."""
    head_width: Width | None = None
    """Of the layer that scores a move in `cards`, `hybrid` and `lookahead`."""
    depth: Depth | None = None
    """The residual blocks of those three. The default is none, or those of `init`."""

    games: Annotated[Int, Field(ge=1, le=16384)] = by_network("games")
    """Whole games in an update, for each worker. On a GPU the default is up to 64 times as many."""
    minibatch: Annotated[Int, Field(ge=1, le=1 << 20)] = by_network("minibatch")
    """Samples in a gradient step, for each worker. On a GPU the default is up to 8 times as many."""
    keep: Annotated[Float, Field(gt=0, le=1)] = by_network("keep")
    """The share of samples that is trained on. Those with forks always are."""
    fork_turns: Annotated[Int, Field(ge=0, le=100)] = 0
    """In self-play, learn the policy from forks that last this many of the mover's turns. 0 is plain PPO.

    A fork tries another move on the same cards. It needs a `prune` of 0, and a network without history.
    `clip` and `entropy_moves` then apply only to the updates against the pool.
    """
    fork_chance: Positive = 0.7
    """A decision forks with this chance times the share of the deck that is drawn; less in a won game."""
    fork_temperature: Annotated[Float, Field(ge=1, le=100)] = 2.5
    """Forks draw moves by the logits over a temperature, which rises with each from 2.5 to this.

    A higher one reaches more disliked moves. The loss `mean` compares the moves at it too.
    """
    fork_loss: Annotated[Literal["mean", "ranking"], Word] = "mean"
    """`mean` raises the mean result of the moves tried. `ranking` learns their order, without entropy."""
    fork_moves: Annotated[Int, Field(ge=1, le=64)] = 3
    """How many other moves a decision tries when it forks."""
    fork_deck: Annotated[Int, Field(ge=0, le=100)] | None = None
    """Learn only the ending: fork with at most this many cards in the deck, and play as `init` before that.

    The value still learns from the whole game.
    """
    prune: Share = by_network("prune")
    """Moves that were less likely than this, and not played, are left out of the gradient steps.

    It must be 0 for `cards`, `hybrid`, `lookahead` and networks on the features, whose moves see each other.
    """
    muon: Bool = True
    """Muon for the weights of linear layers. False is Adam alone, which wants a quarter of the rate."""
    learning_rate: Annotated[Float, Field(gt=0, le=1)] = by_network("learning_rate")
    """At the start."""
    entropy: Annotated[Float, Field(ge=0, le=10)] = by_network("entropy")
    """The bonus for entropy, at the start."""
    entropy_moves: Annotated[Int, Field(ge=2, le=1000)] = by_network("entropy_moves")
    """A position with n legal moves, if that is fewer than this, gets log(this) / log(n) times the bonus.

    Otherwise small choices are hardly explored, and the policy is easier to exploit.
    """
    anneal_steps: Positive = by_network("anneal_steps")
    """With age = 1 + steps / this, the rate falls as age^-0.5 and the entropy bonus as age^-0.3."""
    cool_until: Positive | None = None
    """A number of steps. Over its last two fifths the rate also falls in a straight line, to a fiftieth.

    The run ends there, and cannot be extended past it. So set it to `steps`, once that budget is final.
    """
    advantage_lambda: Share = by_network("advantage_lambda")
    """The decay of the returns that train the policy."""
    value_lambda: Share = by_network("value_lambda")
    """The same for the value."""
    lane_lambda: Share = by_network("lane_lambda")
    """The same for the lanes' forecasts."""
    value_weight: Annotated[Float, Field(ge=0, le=100)] = by_network("value_weight")
    """The weight of the value loss."""
    lane_weight: Annotated[Float, Field(ge=0, le=100)] = by_network("lane_weight")
    """The weight of the lanes' loss."""
    clip: Positive = 0.2
    """PPO's clip range."""
    average: Share = 0.15
    """The saved network is a moving average over about this share of the run."""
    pool_share: Share = by_network("pool_share")
    """The share of updates that is played against a frozen past self."""
    pool_size: Annotated[Int, Field(ge=1, le=64)] = 8
    """How many past selves are kept."""

    save_seconds: Annotated[Float, Field(ge=0)] = 30
    """How often to save."""
    monitor_seconds: Annotated[Float, Field(ge=0)] = 30
    """How often to play the bots."""
    monitor_steps: Annotated[Int, Field(ge=1, lt=1 << 63)] | None = None
    """Play the bots before training and at each multiple of these steps, in place of `monitor_seconds`."""
    monitor_games: Annotated[Int, Field(ge=0, le=100_000)] = 200
    """How many games to play against each bot; 0 switches that off."""

    @model_validator(mode="after")
    def _settings_agree(self) -> "TrainConfig":
        if any(rules.game != self.rules.game for rules in self.also):
            raise ValueError(f"'also' can only list variants of {self.rules.game}")
        if self.also and self.opponent is not None:
            raise ValueError("'also' is for self-play: a fixed opponent plays one set of rules")
        if self.seat is not None and self.opponent is None:
            raise ValueError("a fixed seat needs a fixed opponent: in self-play the network takes both")
        return self

    @property
    def last_step(self) -> int | None:
        """The budget in steps, or else where the rate has cooled."""
        return self.steps or (math.ceil(self.cool_until) if self.cool_until else None)

    def refuse_cold_steps(self, done: int = 0) -> None:
        """Past `cool_until`, a run would learn at a fiftieth of its rate."""
        if self.cool_until and (self.steps or done + 1) > math.ceil(self.cool_until):
            raise ConfigError(
                f"this budget goes past cool_until = {self.cool_until:,.0f} steps, where the rate has "
                f"run out: {'start a new run from this one with --init' if done else 'raise cool_until'}"
            )


def is_listed(key: str, value: Any) -> bool:
    """Whether it lists the values of a sweep. `also` is a list by itself, so for it that takes lists."""
    if not isinstance(value, list | tuple | range):
        return False
    return key != "also" or (len(value) > 0 and all(isinstance(each, list | tuple) for each in value))


def read_settings(source: str | os.PathLike[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings that a TOML file or a dict gives, checked, with the others left out."""
    is_file = isinstance(source, str | os.PathLike)
    data = read_toml(source) if isinstance(source, str | os.PathLike) else source or {}
    if is_file and not data:
        warnings.warn(f"{source} is empty, so every setting has its default", stacklevel=1)
    for key, value in data.items() if isinstance(data, Mapping) else ():
        if word(key) in TrainConfig.model_fields and is_listed(word(key), value):
            raise ConfigError(f"{key} lists values: st_train.sweep and schotten train run those, as a sweep")
    checked(TrainConfig, data, ConfigError, str(source) if is_file else "config")
    return tidy_keys(data)


@pickled_in("st_train")
class Trained(NamedTuple):
    """A run's totals, resumes included. `finished` is False if Ctrl-C or SIGTERM stopped it, after a save."""

    steps: int
    seconds: float
    checkpoint: Path
    finished: bool
