"""The network that a run starts from: a new one of some kind, or a trained one."""

import contextlib
import dataclasses
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from st_agents import AgentError
from st_agents._load import CODE, Spec, parse
from st_agents._outside import Code
from st_agents.networks import NETWORK_KINDS, USERS, NetworkEvaluator
from st_agents.networks._layers import CardsShape, OddsShape
from st_env import Rules
from st_env._support import Model, brief, checked, nearest, word

from .config import ConfigError, TrainConfig

DEFAULT_NETWORK = "hybrid"
_FIRST_WIDTHS = ("lane_width", "trunk_width", "move_width")  # Alone, they choose the network `odds`.
_SEE_CARDS = ("cards", "hybrid")
_WIDTHS_OF = {"odds": _FIRST_WIDTHS} | dict.fromkeys(_SEE_CARDS, (*_FIRST_WIDTHS, "head_width"))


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
    """What `init` names, checked: a network of any variant of the game. `code` is its class, if not named."""
    spec = Spec(str(spelling), "network", str(spelling))  # Anything else is a checkpoint that is missing.
    with contextlib.suppress(AgentError):
        spec = named if (named := parse(spelling)).kind == "network" else spec
    spec = dataclasses.replace(spec, code=spec.code or code)
    spec.network(rules, any_variant=True)
    return spec.without_search().packed(rules)


def _widths(config: TrainConfig) -> dict[str, int]:
    """Those that differ from the defaults, by their names in a network's shape."""
    return {
        key.removesuffix("_width"): getattr(config, key)
        for key in _WIDTHS_OF[DEFAULT_NETWORK]
        if getattr(config, key) != TrainConfig.model_fields[key].default
    }


def _shape(config: TrainConfig, kind: str) -> Model:
    if kind != "odds":
        return CardsShape(neighbours=32 if config.rules.game == "st1" else 0, **_widths(config))
    return OddsShape(lane=config.lane_width, trunk=config.trunk_width, move=config.move_width)


def first_network(config: TrainConfig, init: Spec | None = None, code: Code | None = None) -> Start:
    """Tried on every set of rules that it is to learn."""
    from st_agents.networks._torch import DesignedNetwork, MlpShape, mlp_network, users_network

    code = network_code(code or config.network)
    kind = USERS if code else word(config.network)
    widths = _widths(config)
    prunes = "prune" in config.model_fields_set and config.prune > 0
    for_odds = kind == "odds" if kind else prunes or not config.model_fields_set.isdisjoint(_FIRST_WIDTHS)
    if config.init is not None:
        init = starting_network(init or config.init, config.rules, code)
        if init.is_shipped and init.source == "ppo" and for_odds:
            init = starting_network("ppo-v1", config.rules)  # Such settings were written for that `ppo`.
        network, code = init.network(config.rules, any_variant=True), init.code
        if (network.kind, kind) == ("cards", "hybrid"):
            network = network.as_hybrid()
        if kind not in (None, network.kind):
            raise ConfigError(
                f"{config.init} is a network of the kind {network.kind}, so it cannot start {kind}"
            )
        if widths and network.kind in _SEE_CARDS:
            network = network.at_least(widths)
    elif code:
        network = users_network(code.text, code.get(), config.rules, config.seed)
    elif kind == "mlp":
        network = mlp_network(MlpShape(), config.rules, config.seed)
    else:
        kind = "odds" if for_odds else kind or DEFAULT_NETWORK
        network = DesignedNetwork(kind, _shape(config, kind), config.seed)
    for width in widths:
        if f"{width}_width" not in _WIDTHS_OF.get(network.kind, ()):
            raise ConfigError(f"{width}_width is not a setting of the network {network.kind}")
    if network.kind in _SEE_CARDS and prunes:
        raise ConfigError(f"prune must be 0 for the network {network.kind}, whose moves see each other")
    if config.fork_turns and NetworkEvaluator(network).recalls:
        raise ConfigError(
            "fork_turns must be 0 for a network that reads the history, which forks do not keep"
        )
    for rules in (config.rules, *config.also):
        network.check(rules)
    unset = {key: value for key, value in network.settings.items() if key not in config.model_fields_set}
    config = config.model_copy(update=unset | {"network": code.text if code else network.kind})
    if config.fork_turns and config.prune:
        raise ConfigError("prune must be 0 with fork_turns, because forks try unlikely moves")
    return Start(network, code, config, init)


def try_network(settings: Mapping[str, Any], rules: Rules, init: Spec | None, code: Code | None) -> None:
    """Refuse now what a job with these settings would refuse later."""
    given = {**settings, "rules": rules.to_dict(), "init": init and init.name, "seat": None}
    first_network(checked(TrainConfig, given, ConfigError, "settings"), init, code)
