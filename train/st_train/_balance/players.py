"""Who plays in a study, each with a key that changes whenever their play could."""

import contextlib
import dataclasses
import functools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from st_agents import AgentError
from st_agents._code import Code, sha256
from st_agents._load import Spec, as_a_path, parse
from st_agents._networks import CHECKPOINT_NAME
from st_env import MissingExtra, Rules, SchottenError
from st_env._support import brief, require, with_plain_names, word

from .._jobs import entered
from .._ppo import DEFAULT_NETWORK, ConfigError, network_code, starting_network, try_job
from .begun import Begun, settings_key
from .study import SCRATCH

# In every job's key. Change it only when the same job would now give another result: that makes
# users do all their stored work again.
_EDITION = "0.1.0"


def _hashed(text: str) -> str:
    """`ppo` and the version that it means in this study are one player, with the same jobs and seeds."""
    return sha256(with_plain_names(text).encode())


def digest(*parts: Any) -> str:
    return _hashed(json.dumps([_EDITION, *parts], sort_keys=True))


def seed_for(*parts: Any) -> int:
    """A seed that depends on these parts alone: other variants can come and go without changing it."""
    return int(_hashed(json.dumps(parts))[:7], 16)


@dataclasses.dataclass(frozen=True)
class Player:
    """An agent that the study names (`spec`), or a network that it trains (`file`, within its folder)."""

    name: str
    key: str
    spec: Spec | None = None
    file: str = ""
    code: Code | None = None  # The class of that network, if it is a user's.

    @property
    def network_code(self) -> Code | None:
        return self.spec.code if self.spec else self.code

    @property
    def game_seconds(self) -> float:
        return self.spec.game_seconds if self.spec else 4e-4


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """One training run."""

    arm: str
    title: str
    rules: Rules
    init: Player | None
    steps: int
    seed: int
    settings: Mapping[str, Any]
    opponent: Player | None = None
    code: Code | None = None
    kind: str = DEFAULT_NETWORK  # What these settings train from scratch, if they name no network.

    @property
    def origin(self) -> str:
        return self.init.name if self.init else SCRATCH

    @property
    def config(self) -> dict[str, Any]:
        return {**self.settings, "steps": self.steps, "seed": self.seed}

    @property
    def job_settings(self) -> dict[str, Any]:
        is_new = self.init is None and self.settings.get("network") is None
        return self.config | ({"network": self.kind} if is_new else {})

    def tried(self, init: Spec | None) -> Spec:
        """Its first network. Settings that its job would refuse are refused now."""
        opponent = self.opponent.name if self.opponent else None
        return try_job(self.job_settings, self.rules, init and init.network_alone(), self.code, opponent)

    @functools.cached_property
    def player(self) -> Player:
        others = [player and player.key for player in (self.init, self.opponent)]
        others += [*self.code.hashes.values()] if self.code else []
        start = self.init.spec if self.init else None
        if self.kind == "odds" and start and start.source == "ppo-v2":
            others.append(start.source)  # What is stored under the plain key started from ppo-v1.
        key = digest(self.rules.to_dict(), self.config, others)
        stem = re.sub("[^a-z0-9]+", "-", f"{self.arm[:40]} {self.title}".lower()).strip("-")
        name = f"{self.title} ({self.steps} steps from {self.origin}; training seed {self.seed})"
        return Player(
            name,
            key,
            file=f"networks/{stem}-{key[:12]}.pt",
            code=self.code or (self.init.network_code if self.init else None),
        )


@contextlib.contextmanager
def blaming(key: str) -> Iterator[None]:
    """Name the study's key in an error."""
    try:
        yield
    except SchottenError as error:
        raise (MissingExtra if isinstance(error, MissingExtra) else ConfigError)(f"{key}: {error}") from None


def _network_named(spelling: str) -> Spec | None:
    try:
        spec = parse(spelling)
    except AgentError:
        if os.path.exists(spelling):  # It is ambiguous, or no checkpoint.
            raise
        return None
    return spec if spec.kind == "network" else None


class Cast:
    """Loads the agents that a study names. `begun` gets the SHA-256 of their files."""

    def __init__(self, move_seconds: float | None, stored: Begun) -> None:
        self._move_seconds = move_seconds
        self.begun = dataclasses.replace(stored, agent_files={}, files_beside={})

    def _player(self, spec: Spec) -> Player:
        self.begun.agent_files.update(spec.hashes)
        self.begun.files_beside.update(spec.hashes_beside)
        parts = [spec.name, "+".join(each for _, each in spec.hashes + spec.hashes_beside) or None]
        return Player(spec.name, digest(*parts, *filter(None, [spec.search_edition])), spec)

    def agent(self, spelling: str | Spec, rules: Rules) -> Player:
        spec = entered(spelling, rules, self._move_seconds)
        if spec.is_shipped:
            spec.load(rules)  # It may be missing or damaged.
        return self._player(spec)

    def default_network(self, settings: Mapping[str, Any]) -> str:
        if settings.get("network") is not None:
            return DEFAULT_NETWORK
        return self.begun.default_networks.setdefault(settings_key(settings), DEFAULT_NETWORK)

    def code(self, settings: Mapping[str, Any]) -> Code | None:
        """The user's class that the settings name, packed."""
        if (code := network_code(settings.get("network"))) is None:
            return None
        code = code.packed()
        self.begun.agent_files[code.text] = code.digest
        self.begun.files_beside.update(code.hashes_beside)
        return code

    def first_network(self, spelling: str, rules: Rules) -> Player | None:
        """What training starts from: None for scratch."""
        require("train", "training", "torch", "tensorboard")
        if word(spelling) == SCRATCH:
            return None
        if (spec := _network_named(spelling)) is None or spec.searches:
            raise ConfigError(f"expected '{SCRATCH}', 'ppo', a run or a checkpoint; got {brief(spelling)}")
        return self._player(starting_network(spec, rules))

    def history(self, run: str, rules: Rules) -> dict[int, Player]:
        """A run's snapshots and its last checkpoint, by their steps."""
        if (spec := _network_named(as_a_path(run))) is None or not Path(spec.source).is_dir():
            raise ConfigError(f"there is no run's folder at {run}")
        require("train", f"the run {run}", "torch")
        from st_agents._networks._torch import read_checkpoint

        paths = [*sorted(Path(spec.source, "snapshots").glob("*.pt")), Path(spec.source, CHECKPOINT_NAME)]
        return {read_checkpoint(path)["steps"]: self.agent(spec.beside(path), rules) for path in paths}
