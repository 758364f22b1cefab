"""Who plays in a study, each with a key that changes whenever their play could."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from st_agents._load import network_source
from st_env import MissingExtra, Rules, SchottenError, __version__
from st_env._input import brief, require, word

from .._config import ConfigError
from .._jobs import AgentRef
from .study import SCRATCH


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps([__version__, *parts], sort_keys=True).encode()).hexdigest()


def seed_for(*parts: Any) -> int:
    """A seed that depends on these parts alone: other variants can come and go without changing it."""
    return int(hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:7], 16)


@dataclasses.dataclass(frozen=True)
class Player:
    """An agent that the study names (`ref`), or a network that it trains (`file`, within its folder)."""

    name: str
    key: str
    ref: AgentRef | None = None
    file: str = ""

    @property
    def game_seconds(self) -> float:
        return self.ref.game_seconds if self.ref else 4e-4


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

    @property
    def origin(self) -> str:
        return self.init.name if self.init else SCRATCH

    @property
    def config(self) -> dict[str, Any]:
        return {**self.settings, "steps": self.steps, "seed": self.seed}

    @functools.cached_property
    def player(self) -> Player:
        others = [player and player.key for player in (self.init, self.opponent)]
        key = digest(self.rules.to_dict(), self.config, others)
        stem = re.sub("[^a-z0-9]+", "-", f"{self.arm[:40]} {self.title}".lower()).strip("-")
        name = f"{self.title} ({self.steps} steps from {self.origin}; training seed {self.seed})"
        return Player(name, key, file=f"networks/{stem}-{key[:12]}.pt")


@contextlib.contextmanager
def blaming(key: str) -> Iterator[None]:
    """Name the study's key in an error."""
    try:
        yield
    except SchottenError as error:
        raise (MissingExtra if isinstance(error, MissingExtra) else ConfigError)(f"{key}: {error}") from None


class Cast:
    """Loads the agents that a study names, and notes the SHA-256 of their files in `digests`."""

    def __init__(self) -> None:
        self.digests: dict[str, str] = {}

    def _source(self, ref: AgentRef, rules: Rules) -> tuple[str, bytes] | None:
        if ref.kind == "file":
            return ref.name, ref.data
        if ref.kind == "module":
            file = getattr(sys.modules[ref.text.rpartition(":")[0]], "__file__", None)
            return (ref.name, Path(file).read_bytes()) if file and Path(file).is_file() else None
        if (source := network_source(ref.name)) is None:
            return None
        from st_agents._checkpoint import CHECKPOINT_NAME, SHIPPED, shipped_preset

        if source == "ppo":
            return f"ppo for {shipped_preset(rules)}", (SHIPPED / f"{shipped_preset(rules)}.pt").read_bytes()
        return source, (Path(source, CHECKPOINT_NAME) if Path(source).is_dir() else Path(source)).read_bytes()

    def _player(self, ref: AgentRef, rules: Rules) -> Player:
        found = None
        if source := self._source(ref, rules):
            found = self.digests[source[0]] = hashlib.sha256(source[1]).hexdigest()
        return Player(ref.name, digest(ref.name, found), ref)

    def agent(self, spelling: str, rules: Rules) -> Player:
        ref = AgentRef.of(spelling, rules)
        if ref.kind == "name":
            ref.load(rules)  # `of` leaves the shipped network unread, and it may be missing or damaged.
        return self._player(ref, rules)

    def first_network(self, spelling: str, rules: Rules) -> Player | None:
        """What training starts from: None for scratch."""
        require("train", "training", "torch", "tensorboard", "filelock")
        from st_agents._checkpoint import load_network

        if word(spelling) == SCRATCH:
            return None
        source = network_source(spelling.strip())
        if source is None or word(source) != word(spelling):
            raise ConfigError(f"expected '{SCRATCH}', 'ppo', a run or a checkpoint; got {brief(spelling)}")
        load_network(source, rules, any_variant=True)
        return self._player(AgentRef.network(source), rules)

    def history(self, run: str, rules: Rules) -> dict[int, Player]:
        """A run's snapshots and its last checkpoint, by their steps."""
        if not Path(run).is_dir():
            raise ConfigError(f"there is no run's folder at {run}")
        require("train", f"the run {run}", "torch")
        from st_agents._checkpoint import CHECKPOINT_NAME, read_checkpoint

        paths = [*sorted(Path(run, "snapshots").glob("*.pt")), Path(run, CHECKPOINT_NAME)]
        return {read_checkpoint(path)["steps"]: self.agent(str(path), rules) for path in paths}
