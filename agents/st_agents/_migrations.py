"""From what earlier releases stored to today's form. Each function runs once, as its data is loaded."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from st_env._games import Running, records_of
from st_env._migrations import moved, stored_rules

_SEARCH_OF_0_2 = {
    "turns": None,
    "max_moves": 16,
    "max_logit_gap": 30,
    "rounds": 4,
    "prior_deals": 14,
    "logit_value": 0.005,
    "min_improvement": 0.015,
    "min_share": 0.15,
}


def stored_checkpoint(data: dict[str, Any]) -> dict[str, Any]:
    """Version 0.1 had one kind of network, and did not name it."""
    return {"network": "odds"} | data | {"rules": stored_rules(data["rules"])}


def pickled_agent(state: dict[str, Any]) -> dict[str, Any]:
    renamed = {"_recalls": "needs_history", "_slip": "_epsilon"}
    return {renamed.get(key, key): value for key, value in state.items()}


def pickled_policy(state: dict[str, Any]) -> dict[str, Any]:
    """Version 0.1 held the network beside its encoder, and version 0.2 in an evaluator."""
    network = state["_evaluate"].network if "_evaluate" in state else state["_network"]
    kept = {key: value for key, value in state.items() if key not in ("_evaluate", "_encode")}
    return kept | {"_network": network}


def pickled_search(
    state: dict[str, Any], policy_of: Callable[[Any], Any], settings_of: Callable[..., Any]
) -> dict[str, Any]:
    """Up to version 0.2 it held a network as a policy did, and its settings were constants."""
    if "_evaluator" not in state:
        state = pickled_policy(state)
        state |= {"_evaluator": policy_of(state.pop("_network")), "_settings": settings_of(**_SEARCH_OF_0_2)}
    return {"_player": state["_evaluator"]} | state


def pickled_vector_env(state: dict[str, Any]) -> dict[str, Any]:
    """Version 0.1 had one opponent for all games, and dealt anew in the same step."""
    if "_games" in state:
        return state
    size, mode = state["num_envs"], AutoresetMode.SAME_STEP
    return state | {
        "autoreset_mode": mode,
        "metadata": {"autoreset_mode": mode, "render_modes": []},
        "_games": Running(state["rules"], records_of(state["_batch"]), np.arange(size), state["_luck"], None),
        "_opponents": np.full(size, state["_setting"].opponent, object),
        "_ended": np.zeros(size, np.bool_),
    }


def pickled_network(state: dict[str, Any]) -> dict[str, Any]:
    return {"kind": "odds", "encoding": 1} | state


def pickled_cards_shape(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"__dict__": {"depth": 0} | state["__dict__"]}


def pickled_users_shape(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"__dict__": {"args": {}} | state["__dict__"]}


def pickled_setting(state: dict[str, Any]) -> dict[str, Any]:
    return {"aec" if key == "table" else key: value for key, value in state.items()}


def pickled_seat_env(state: dict[str, Any]) -> dict[str, Any]:
    renamed = {"_table": "_aec", "opponent": "_playing", "seat": "_seat"}
    return {"_episodes": 0} | {renamed.get(key, key): value for key, value in state.items()}


moved("st_agents._gym_vector", "st_agents._gym.vector", "SeatVectorEnv")
moved("st_agents._ismcts", "st_agents._bots.ismcts", "Ismcts")
moved("st_agents._user", "st_agents._outside", "UserBot", "AgentError")
moved("st_agents._policy", "st_agents._networks._policy", "Policy")
moved("st_agents._network", "st_agents._networks._torch.designed", Network="DesignedNetwork")
moved("st_agents._network", "st_agents._networks._layers", Shape="OddsShape")
moved("st_agents._encoding", "types", Encoder="SimpleNamespace")  # It is read and dropped.
moved("st_agents._search.rollouts", "st_agents", "Search")
moved("st_agents.networks._policy", "st_agents._networks", "Policy")
moved("st_agents.networks._policy", "types", NetworkEvaluator="SimpleNamespace")
for _module, _names in {
    "_layers.arrays": ["ArrayNetwork"],
    "_layers.cards": ["CardsShape"],
    "_layers.odds": ["OddsShape"],
    "_torch.designed": ["DesignedNetwork"],
    "_torch.observing": ["ObservingNetwork", "MlpShape", "UsersShape"],
}.items():
    moved(f"st_agents.networks.{_module}", f"st_agents._networks.{_module}", *_names)
