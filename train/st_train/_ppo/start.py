"""The network that a run starts from: a new one of some kind, or a trained one."""

import dataclasses
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from st_agents._code import Code
from st_agents._load import CODE, Spec, network_named
from st_agents._networks import CHECKPOINT_NAME, HAVE_FEATURES, HAVE_HISTORIES, NETWORK_KINDS, USERS
from st_agents._networks._layers import DESIGNS, SEE_CARDS
from st_env import Rules
from st_env._support import brief, checked, nearest, word

from .config import ConfigError, TrainConfig
from .defaults import DEFAULT_NETWORK, DEFAULTS, Defaults, column_of

# The settings of a network's size, by the names in its shape.
SIZES = {name: f"{name}_width" for name in ("lane", "trunk", "move", "head")} | {"depth": "depth"}
_NOT_IN_JOBS = ("save_seconds", "monitor_seconds", "monitor_steps", "monitor_games")


class Start(NamedTuple):
    network: Any
    code: Code | None  # Its class, if that is a user's.
    config: TrainConfig  # With that network's name and defaults filled in.
    init: Spec | None


def network_code(network: Any) -> Code | None:
    """The user's class that the setting `network` names or is; None for a built-in kind."""
    if network is None or isinstance(network, Code):
        return network
    if not isinstance(network, str):
        name = getattr(network, "__name__", type(network).__name__)
        script = getattr(sys.modules["__main__"], "__file__", None)
        module = getattr(network, "__module__", "__main__")
        return Code(f"{Path(script).name if script and module == '__main__' else module}:{name}", network)
    if word(network) in NETWORK_KINDS:
        return None
    if not CODE.fullmatch(network.strip()):
        raise ConfigError(
            f"unknown network {brief(network)}: {nearest(word(network), NETWORK_KINDS)} "
            "(or name a class of your own, as in my_net.py:Net)"
        )
    return Code(network.strip())


def starting_network(spelling: Any, rules: Rules, code: Code | None = None) -> Spec:
    """What `init` names, checked: a network of any variant of the game, in the class `code` if given."""
    spec = network_named(spelling, "init")
    spec = dataclasses.replace(spec, code=code or spec.code)
    spec.network(rules, any_variant=True)
    return spec.packed(rules)


def _given_sizes(config: TrainConfig, kind: str) -> dict[str, int]:
    sizes = {name: size for name, key in SIZES.items() if (size := getattr(config, key)) is not None}
    for name in sizes:
        if kind not in DESIGNS or name not in DESIGNS[kind].shape.model_fields:
            raise ConfigError(f"{SIZES[name]} is not a setting of the network {kind}")
    return sizes


def _new_network(config: TrainConfig, kind: str, code: Code | None, table: Defaults) -> Any:
    from st_agents._networks._torch import DesignedNetwork, MlpShape, mlp_network, users_network

    shape = _given_sizes(config, kind)
    if code:
        return users_network(code, config.rules, config.network_args, config.seed)
    if kind == "mlp":
        return mlp_network(
            checked(MlpShape, config.network_args, ConfigError, "network_args"), config.rules, config.seed
        )
    defaults = table[column_of(kind, is_new=True)]
    shape = {name: size for name, key in SIZES.items() if (size := defaults.get(key))} | shape
    if kind in SEE_CARDS and config.rules.game == "st1":
        shape["neighbours"] = 32
    return DesignedNetwork(kind, DESIGNS[kind].shape(**shape), config.seed)


def _trained_network(config: TrainConfig, kind: str | None, init: Spec) -> Any:
    network = init.network(config.rules, any_variant=True)
    if network.kind in SEE_CARDS and kind in SEE_CARDS[SEE_CARDS.index(network.kind) + 1 :]:
        network = network.as_kind(kind)
    if kind not in (None, network.kind):
        raise ConfigError(f"{init.name} is a network of the kind {network.kind}, so it cannot start {kind}")
    sizes, can_grow = _given_sizes(config, network.kind), network.kind in SEE_CARDS
    for name, size in sizes.items():
        if size < (own := getattr(network.shape, name)) or (size > own and not can_grow):
            raise ConfigError(
                f"{SIZES[name]} cannot be {size}: {init.name} has {own}, and "
                + ("can only grow" if can_grow else f"a network of the kind {network.kind} keeps its widths")
            )
    return network.at_least(sizes) if sizes and can_grow else network


def _without_effect(config: TrainConfig, network: Any, forecasts: bool) -> dict[str, str]:
    """The settings that cannot change this run, each with the reason. `config` has its defaults."""
    reasons: dict[str, str] = {}

    def note(reason: str, *keys: str) -> None:
        reasons.update(dict.fromkeys(keys, reason))

    if config.opponent is None:
        note("without an opponent", "move_seconds", "on_fault")
    else:
        note("with an opponent, being for self-play", "fork_turns", "pool_share", "pool_size")
    if not config.pool_share and "pool_share" not in config.model_fields_set:
        note("without a pool_share above 0", "pool_size")
    if not config.fork_turns:
        note("without fork_turns", "fork_chance", "fork_temperature", "fork_moves", "fork_deck", "fork_loss")
    if config.fork_turns and not config.pool_share:
        note("with fork_turns and no pool", "clip", "entropy_moves")
    if config.fork_turns and config.fork_loss == "ranking" and not config.pool_share:
        note("with the fork_loss ranking and no pool", "entropy")
    if not forecasts:
        note("on a network that gives no forecast for the lanes", "lane_weight", "lane_lambda")
    if network.kind != USERS:
        note(f"on the network {network.kind}", "train_mode")
    return reasons


def _own_args(config: TrainConfig, network: Any) -> dict[str, Any]:
    """Those that the network was made with. A config that gives others is refused."""
    own = getattr(network.shape, "args", {})
    if config.network_args and network.kind in DESIGNS:
        raise ConfigError(f"network_args is for mlp and your own networks; {network.kind} has lane_width")
    if config.init is not None and any(own.get(key) != each for key, each in config.network_args.items()):
        raise ConfigError(f"network_args cannot change: {config.init} was made with {own or 'none'}")
    return own


def resolve(given: TrainConfig, network: Any, forecasts: bool, table: Defaults = DEFAULTS) -> TrainConfig:
    """The config as it will run: with the network's defaults and widths, and with nothing that is ignored."""
    defaults = dict(table[column_of(network.kind, is_new=given.init is None)])
    defaults |= {} if given.opponent is None else {"pool_share": 0.0}
    filled = {key: value for key, value in defaults.items() if key not in given.model_fields_set}
    filled |= {key: getattr(network.shape, name, None) for name, key in SIZES.items()}
    filled["network_args"] = _own_args(given, network)
    config = TrainConfig.model_construct(given.model_fields_set, **dict(given) | filled)
    if config.prune and (network.kind in SEE_CARDS or network.encoding in HAVE_FEATURES):
        raise ConfigError(
            f"prune must be 0 for the network {network.name}, whose moves see each other; odds can prune"
        )
    for key, reason in _without_effect(config, network, forecasts).items():
        is_off = key == "lane_weight" and not config.lane_weight
        if getattr(config, key) != defaults.get(key, TrainConfig.model_fields[key].default) and not is_off:
            raise ConfigError(f"{key} has no effect {reason}: leave it out")
    if config.fork_turns and network.encoding in HAVE_HISTORIES:
        raise ConfigError(
            "fork_turns must be 0 for a network that reads the history, which forks do not keep"
        )
    if config.fork_deck is not None and config.init is None:
        raise ConfigError("fork_deck teaches only the ending, so it needs an init that knows the rest")
    if config.fork_turns and config.prune:
        raise ConfigError("prune must be 0 with fork_turns, because forks try unlikely moves")
    return config


def first_network(
    config: TrainConfig, init: Spec | str | None = None, code: Code | None = None, table: Defaults = DEFAULTS
) -> Start:
    """Tried on every set of rules that it is to learn."""
    from st_agents._networks._torch import try_out

    config.refuse_cold_steps()
    code = network_code(code or config.network)
    kind = USERS if code else word(config.network)
    if config.init is None:
        first, network = None, _new_network(config, kind or DEFAULT_NETWORK, code, table)
    else:
        first = starting_network(init or config.init, config.rules, code)
        network, code = _trained_network(config, kind, first), first.code
    forecasts = [try_out(network, rules) for rules in dict.fromkeys((config.rules, *config.also))]
    names = {"network": code.text if code else network.kind, "init": first and first.name}
    resolved = resolve(config, network, all(forecasts), table)
    return Start(network, code, resolved.model_copy(update=names), first)


def try_job(
    settings: Mapping[str, Any],
    rules: Rules,
    init: Spec | None,
    code: Code | None,
    opponent: str | None = None,
) -> Spec:
    """Refuse now what a job with these settings would refuse or ignore later. Returns its first network."""
    from st_agents._networks._torch import checkpoint_bytes

    for key in _NOT_IN_JOBS:
        if settings.get(key):
            raise ConfigError(
                f"{key} has no effect here, where only the trained network is kept: leave it out"
            )
    given = {**settings, "rules": rules.to_dict(), "init": init and init.name, "opponent": opponent}
    start = first_network(checked(TrainConfig, given, ConfigError, "settings"), init, code)
    weights = checkpoint_bytes(rules, start.network, 0, 0)
    return Spec("the trained network", "network", CHECKPOINT_NAME, code=start.code, weights=weights)
