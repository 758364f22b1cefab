"""Who plays in a study, each with a key that changes whenever their play could."""

import contextlib
import dataclasses
import functools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from st_agents import AgentError
from st_agents._load import Spec, parse
from st_agents._outside import Code, sha256
from st_agents.networks import CHECKPOINT_NAME, network_file
from st_env import PRESETS, MissingExtra, Rules, SchottenError
from st_env import rules as make_rules
from st_env._support import brief, read_json, require, word

from .._jobs import entered
from .._ppo import DEFAULT_NETWORK, ConfigError, network_code, starting_network, try_network
from .study import SCRATCH

# In every job's key. Change it only when the same job would now give another result: that makes
# users do all their stored work again.
_EDITION = "0.1.0"
MARKER = "study.json"


def digest(*parts: Any) -> str:
    return sha256(json.dumps([_EDITION, *parts], sort_keys=True).encode())


def seed_for(*parts: Any) -> int:
    """A seed that depends on these parts alone: other variants can come and go without changing it."""
    return int(sha256(json.dumps(parts).encode())[:7], 16)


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

    @property
    def origin(self) -> str:
        return self.init.name if self.init else SCRATCH

    @property
    def config(self) -> dict[str, Any]:
        return {**self.settings, "steps": self.steps, "seed": self.seed}

    @functools.cached_property
    def player(self) -> Player:
        others = [player and player.key for player in (self.init, self.opponent)]
        others += [*self.code.hashes.values()] if self.code else []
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


def _as_begun(folder: Path | None) -> tuple[dict[str, str], str]:
    """The SHA-256 of the agents' files and the default network with which a study began in this folder."""
    with contextlib.suppress(SchottenError, LookupError, TypeError, ValueError):
        if folder:
            marker = read_json(folder / MARKER)
            return dict(marker["agent_files"]), marker.get("default_network", "odds")
    return {}, DEFAULT_NETWORK


class Cast:
    """Loads the agents that a study names, and notes the SHA-256 of their files in `digests`.

    A study that began when `ppo` was today's `ppo-v1` goes on with that, and so keeps its finished jobs.
    Likewise it keeps its `default_network`.
    """

    def __init__(self, move_seconds: float | None, folder: Path | None) -> None:
        self._move_seconds = move_seconds
        stored, self.default_network = _as_begun(folder)
        self._keeps_first_ppo = any(
            stored[name] == sha256(network_file("ppo-v1", make_rules(preset)).read_bytes())
            for preset in PRESETS
            if (name := f"ppo for {preset}") in stored
        )
        self.digests: dict[str, str] = {}

    def _player(self, spec: Spec, rules: Rules) -> Player:
        if self._keeps_first_ppo and spec.is_shipped and spec.source == "ppo":
            spec = dataclasses.replace(spec, source="ppo-v1", hashes=()).packed(rules)
            hashes = tuple((name.replace("ppo-v1", "ppo"), each) for name, each in spec.hashes)
            spec = dataclasses.replace(spec, hashes=hashes)
        self.digests.update(spec.hashes)
        return Player(spec.name, digest(spec.name, "+".join(each for _, each in spec.hashes) or None), spec)

    def agent(self, spelling: str, rules: Rules) -> Player:
        spec = entered(spelling, rules, self._move_seconds)
        if spec.is_shipped:
            spec.load(rules)  # It may be missing or damaged.
        return self._player(spec, rules)

    def code(self, settings: Mapping[str, Any], rules: Rules, init: Player | None) -> Code | None:
        """The user's class that the settings name, packed. A network that cannot be trained is refused."""
        if settings.get("network") is None:
            return None
        code = network_code(settings["network"])
        try_network(settings, rules, init.spec if init else None, code)
        if code := code and code.packed():
            self.digests.update(code.hashes)
        return code

    def first_network(self, spelling: str, rules: Rules) -> Player | None:
        """What training starts from: None for scratch."""
        require("train", "training", "torch", "tensorboard", "filelock")
        if word(spelling) == SCRATCH:
            return None
        with contextlib.suppress(AgentError):
            if (spec := parse(spelling)).kind == "network" and not spec.searches:
                return self._player(starting_network(spec, rules), rules)
        raise ConfigError(f"expected '{SCRATCH}', 'ppo', a run or a checkpoint; got {brief(spelling)}")

    def history(self, run: str, rules: Rules) -> dict[int, Player]:
        """A run's snapshots and its last checkpoint, by their steps."""
        spec = None
        with contextlib.suppress(AgentError):
            spec = parse(run)
        if spec is None or not Path(spec.source).is_dir():
            raise ConfigError(f"there is no run's folder at {run}")
        require("train", f"the run {run}", "torch")
        from st_agents.networks._torch import read_checkpoint

        paths = [*sorted(Path(spec.source, "snapshots").glob("*.pt")), Path(spec.source, CHECKPOINT_NAME)]
        return {read_checkpoint(path)["steps"]: self.agent(spec.beside(path), rules) for path in paths}
