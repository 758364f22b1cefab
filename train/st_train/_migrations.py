"""From what earlier releases stored to today's form. Each function runs once, as its data is loaded.

Up to version 0.2, files held names without their versions. Data that is not as expected is passed on as it
is, for its reader to refuse.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from st_env._migrations import GUESSED, PLAIN_NAME, moved, stored_rules
from st_env._support import tidy_keys, with_plain_names, word

VERSIONS_OF_0_2 = {PLAIN_NAME: GUESSED, "ppo": "ppo-v2", "zero": "zero-v1"}
VERSIONS_OF_0_1 = VERSIONS_OF_0_2 | {"ppo": "ppo-v1"}
_CARDS_OF_0_2 = {
    **{"lane_width": 96, "trunk_width": 192, "move_width": 64, "head_width": 32},
    **{"games": 128, "minibatch": 512, "keep": 0.5, "prune": 0.0, "pool_share": 0.05},
    **{"learning_rate": 0.008, "entropy": 0.04, "entropy_moves": 2, "anneal_steps": 2e6},
    **{"advantage_lambda": 0.55, "value_lambda": 0.8, "lane_lambda": 1.0},
    **{"value_weight": 2.0, "lane_weight": 2.0},
}
_AGENTS_OF_0_2 = (["odds"], ["random", "greedy", "odds"])  # The defaults of a quick answer, and of a study.
_PPO = re.compile(r"\s*ppo(?=\s*(?:$|[+~]))", re.IGNORECASE)


def _agent(spelling: Any, ppo: str = "ppo-v2") -> Any:
    return (
        _PPO.sub(ppo, spelling, count=1) if isinstance(spelling, str) and _PPO.match(spelling) else spelling
    )


def _is_without(key: str, data: Any) -> bool:
    return isinstance(data, Mapping) and key not in map(word, data)


def stored_config(data: Any) -> Any:
    """A run's config.json. Version 0.1 had only the network `odds`, and at first no pruning. Up to version
    0.2, a user's network learned in evaluation mode, and a run of `odds` took `ppo` for `ppo-v1`."""
    if not _is_without("train_mode", data):
        return data
    config = {"prune": 0.0, "also": []} | {word(key): each for key, each in data.items()}
    network = config.get("network") or "odds"
    return config | {
        "network": network,
        "train_mode": ":" not in str(network),
        "rules": stored_rules(config.get("rules", "st1")),
        "also": [*map(stored_rules, config["also"])] if isinstance(config["also"], list) else config["also"],
        "init": _agent(config.get("init"), "ppo-v1" if network == "odds" else "ppo-v2"),
        "opponent": _agent(config.get("opponent"), "ppo-v2" if "network" in config else "ppo-v1"),
    }


def stored_provenance(data: Any) -> Any:
    """Whether a run had been saved was not noted, so it may have been."""
    return {"versions": VERSIONS_OF_0_2, "saved": True, **data} if _is_without("versions", data) else data


def versions_without_provenance(config: Any) -> dict[str, str]:
    """Version 0.1 wrote no provenance.json."""
    return VERSIONS_OF_0_1 if _is_without("network", config) else {}


def stored_exploit(about: dict[str, Any]) -> dict[str, Any]:
    """The about.json of an unfinished exploit."""
    if "versions" in about:
        return about
    purpose = about["purpose"] | {"rules": stored_rules(about["purpose"]["rules"])}
    return about | {"versions": VERSIONS_OF_0_2, "purpose": purpose, "files": {}}


def _settings_in(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict) and isinstance(data.get("settings"), dict):
        yield tidy_keys(data["settings"])
    for each in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _settings_in(each)


def _chose_odds(settings: dict[str, Any]) -> bool:
    """In version 0.2, the settings that version 0.1 had for its one network selected that network."""
    return bool(settings.keys() & {"lane_width", "trunk_width", "move_width"} or settings.get("prune"))


def stored_study(marker: dict[str, Any]) -> dict[str, Any]:
    """A study's study.json. Version 0.1 named no default network, and 0.2 had other defaults."""
    marker = {"defaults": {"new cards": _CARDS_OF_0_2}} | marker
    listed = marker["study"].get("agents")
    were_default = (each for each in _AGENTS_OF_0_2 if listed == [{"agent": name} for name in each])
    marker = {"default_agents": next(were_default, [])} | marker
    if "versions" in marker:
        return marker
    is_first = marker.get("default_network", "odds") == "odds"
    versions = VERSIONS_OF_0_1 if is_first else VERSIONS_OF_0_2

    def versioned(name: str) -> str:
        plain, of, preset = name.partition(" for ")
        return versions.get(plain, plain) + of + preset if of else name

    return marker | {
        "versions": versions,
        "agent_files": {versioned(name): each for name, each in marker["agent_files"].items()},
        "files_beside": {},
        "default_networks": {
            json.dumps(settings, sort_keys=True): "odds"
            for settings in ({}, *_settings_in(marker["study"]))
            if "network" not in settings and (is_first or _chose_odds(settings))
        },
    }


def stored_rows(data: bytes, games: int, recorder: Any) -> dict[str, np.ndarray]:
    """A study's job of format 1 held the rows of its recorder alone: neither the moves nor their time."""
    if recorder is None or len(data) != games * recorder.dtype.itemsize:
        return {}
    rows = np.frombuffer(data, recorder.dtype)
    return {
        "scores": np.where(rows["winner"] < 0, 0.5, rows["winner"] == 0),
        "forfeited": np.full(games, -1, np.int8),
        "thought": np.zeros((games, 2, 2), np.float32),
        "lengths": np.zeros(games, np.int16),
        "deals": np.zeros((games, 0), np.int64),
        "actions": np.zeros((games, 0, 0), np.int16),
        "rows": rows,
    }


def stored_seating(data: Any) -> Any:
    return (
        data | {"opponent": _agent(data["opponent"])}
        if isinstance(data, dict) and "opponent" in data
        else data
    )


def as_digested(record: str) -> str:
    """A saved game is known by the digest of its record, which a preset's new name must not change."""
    return with_plain_names(record, {PLAIN_NAME: GUESSED})


def pickled_result(state: dict[str, Any]) -> dict[str, Any]:
    """Version 0.1 did not sign its results."""
    return {"version": None, "hashes": {}, "faults": {}} | state


moved("st_train._contests.common", "st_train._contests.results", "Unfinished", "Interrupted", "ByAgent")
moved("st_train._evaluation", "st_train", "Evaluation")
moved("st_train._exploit", "st_train", "Exploit")
moved("st_train._tournament", "st_train", "Tournament")
moved("st_train._training", "st_train", "Trained")
moved("st_train._ratings", "st_train._stats.elo", "Rating")
moved("st_train._duels", "st_train._engine", "Failure")
moved("st_train._contests.duels", "st_train._engine", "Failure")
