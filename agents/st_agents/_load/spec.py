"""An agent as one value, which jobs send and studies key on."""

import dataclasses
import importlib.util
import os
from pathlib import Path
from typing import Any, Literal, Self

from st_env import Rules
from st_env._support import require

from .._agent import Agent, AgentError
from .._bots import GreedyBot, Ismcts, OddsBot, RandomBot, Weaker
from .._code import Code, hashes_of, name_from, program_files, sha256
from .._networks import (
    SHIPPED_VERSIONS,
    VIEWS_IN_A_GPU_PASS,
    Policy,
    array_network,
    check_rules,
    kind_of,
    network_file,
    open_checkpoint,
)
from .._networks._layers import DESIGNS
from .._outside import Program, UserBot, command_words
from .._search import DEFAULT_BUDGET, EDITION, LARGE_BUDGET, Search

BOTS: dict[str, type[Agent]] = {"random": RandomBot, "greedy": GreedyBot, "odds": OddsBot}
# What plays a small search's rollouts: three times as fast, and nearly as strong without tactic cards.
_QUICK_NETWORKS = {"ppo-v2": "zero-v1", "ppo-v3": "zero-v1"}


@dataclasses.dataclass(frozen=True)
class Spec:
    """`source` is a bot's name, a shipped network's with its version, a checkpoint's path or a command.

    `code` is a user's bot, or the class of his network.
    """

    name: str
    kind: Literal["bot", "network", "user", "program"]
    source: str = ""
    searches: bool = False
    budget: int | None = None
    code: Code | None = None
    batched: bool = (
        True  # Whether it plays many views at once. Of a user's bot, that shows once it is loaded.
    )
    # Once it is packed: its checkpoint without the state that only a resume needs, and its files' SHA-256.
    weights: bytes = dataclasses.field(default=b"", repr=False)
    hashes: tuple[tuple[str, str], ...] = ()
    hashes_beside: tuple[tuple[str, str], ...] = ()  # Of the modules and data that its code depends on.
    epsilon: float = 0  # The chance that it misses its best move.
    device: str = "cpu"  # Where a network plays, as for `choose_device`.
    # For a user's bot or program:
    folder: str = ""  # Where a program was named.
    move_seconds: float | None = None
    forfeits: bool = False

    @property
    def is_bound(self) -> bool:
        """Whether it is an object that cannot leave this process."""
        return self.code is not None and self.code.bound is not None

    @property
    def runs_in_subprocess(self) -> bool:
        return self.kind == "user" and not self.is_bound

    @property
    def identity(self) -> tuple[Any, ...]:
        """Once it is packed, this is equal for two spellings of one player."""
        files = tuple(each for _, each in (*self.hashes, *self.hashes_beside))
        named = self.code.text.rpartition(":")[2] if self.code else self.kind != "network" and self.source
        return self.kind, named, files, self.search_edition or self.searches, self.budget, self.epsilon

    @property
    def search_edition(self) -> int | None:
        """Of a network's search. Games of different editions are never pooled."""
        return EDITION if self.searches and self.kind == "network" else None

    @property
    def is_shipped(self) -> bool:
        return self.kind == "network" and self.source in SHIPPED_VERSIONS

    @property
    def is_slow(self) -> bool:
        """Whether its moves may be dear enough to keep one by one, and its games to judge."""
        return self.searches or self.kind in ("user", "program")

    @property
    def game_seconds(self) -> float:
        """A rough guess at what its moves in one game cost."""
        return 1.0 if self.searches else 5e-3 if not self.batched else 1e-4 if self.kind == "bot" else 4e-4

    def _network_name(self, checkpoint: str | Path) -> str:
        return f"{self.code.text}@{checkpoint}" if self.code else str(checkpoint)

    def beside(self, checkpoint: str | Path) -> str:
        """The spelling of this agent with another checkpoint."""
        search = "+search" * self.searches + (f":{self.budget}" if self.budget else "")
        return self._network_name(checkpoint) + search + (f"~{self.epsilon:g}" if self.epsilon else "")

    def network_alone(self) -> Self:
        """Without its search and its epsilon."""
        name = self._network_name(self.source) if self.searches or self.epsilon else self.name
        return dataclasses.replace(self, name=name, searches=False, budget=None, epsilon=0)

    def _opened(self, rules: Rules) -> dict[str, Any]:
        return open_checkpoint(network_file(self.source, rules), self.weights)

    def _tensors(self, rules: Rules) -> dict[str, Any]:
        require("train", f"the agent {self.name}", "torch")
        from .._networks._torch import read_checkpoint

        return read_checkpoint(network_file(self.source, rules), self.weights)

    def _policy(self, rules: Rules) -> Policy:
        """On a CPU, a network of a built-in design plays without torch."""
        if self.device != "cpu":
            require("train", f"the device {self.device}", "torch")
            from .._networks._torch import SplitPlayer, choose_device

            if (device := choose_device(self.device)).type != "cpu":
                return Policy(self.name, rules, SplitPlayer(self.network(rules), device), VIEWS_IN_A_GPU_PASS)
        if self.code or kind_of(data := self._opened(rules), self.source) not in DESIGNS:
            return Policy(self.name, rules, self.network(rules))
        check_rules(data, self.source, rules, self.is_shipped)
        return Policy(self.name, rules, array_network(data, self.source))

    def _search(self, rules: Rules, seed: int) -> Search:
        budget, quick = self.budget or DEFAULT_BUDGET, None
        if self.source in _QUICK_NETWORKS and budget < LARGE_BUDGET and not rules.tactics:
            quick = Spec(self.name, "network", _QUICK_NETWORKS[self.source], device=self.device)._policy(
                rules
            )
        return Search(self._policy(rules), rules, budget, seed=seed, name=self.name, rollout_evaluator=quick)

    def network(self, rules: Rules, any_variant: bool = False) -> Any:
        """Its network as a torch module. A shipped one serves any variant."""
        check_rules(data := self._tensors(rules), self.source, rules, any_variant or self.is_shipped)
        from .._networks._torch import network_from, warn_if_changed

        network = network_from(data, self.source, rules, self.code)
        if not self.hashes:  # Once is enough, and not again in every job.
            warn_if_changed(network, data, self.source)
        return network

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        """The agent, in this process."""
        return self.around(self.at_its_best(rules, seed), seed)

    def around(self, agent: Agent, seed: int = 0) -> Agent:
        """The agent with its epsilon, and its way with faults."""
        agent = Weaker(self.name, seed, agent, self.epsilon) if self.epsilon else agent
        if self.kind in ("user", "program"):
            agent._forfeits = self.forfeits
        return agent

    def at_its_best(self, rules: Rules, seed: int = 0) -> Agent:
        if self.kind == "network":
            return self._search(rules, seed) if self.searches else self._policy(rules)
        if self.kind == "program":
            return Program(self.name, rules, self.source, self.folder, self.move_seconds)
        if self.code is None:
            if self.searches:
                return Ismcts(self.name, rules, seed, self.budget)
            return BOTS[self.source](self.name, rules, seed)
        made, imports = self.code.make(name=self.name, rules=rules, seed=seed)
        if isinstance(made, Agent):
            if getattr(made, "rules", rules) != rules:
                raise AgentError(f"{self.name} was loaded for {made.rules}, not for {rules}")
            if self.kind == "bot":
                return made
            vars(made).setdefault("name", self.name)
            vars(made).setdefault("rules", rules)
        return UserBot(self.name, rules, made, imports)

    def packed(self, rules: Rules) -> Self:
        """With the user's files inside, so that it loads anywhere, and whatever becomes of them."""
        if self.hashes:
            return self
        code, weights = self.code and self.code.packed(), self.weights
        files, beside = {}, code.hashes_beside if code else {}
        if self.kind == "program":
            words = command_words(self.source)
            files = {each: Path(each).read_bytes() for each in words if os.path.isfile(each)}
            found = hashes_of(program_files(words))
            beside = {name_from(os.getcwd(), path): each for path, each in found.items()}
        elif self.is_shipped:
            if (path := network_file(self.source, rules)).is_file():
                files[f"{self.source} for {path.stem}"] = path.read_bytes()
        elif self.kind == "network":
            resumable = "training" in self._opened(rules)
            files[self.source] = weights = self.weights or network_file(self.source, rules).read_bytes()
            if resumable and importlib.util.find_spec("torch"):
                from .._networks._torch import as_bytes

                weights = as_bytes(
                    {key: each for key, each in self._tensors(rules).items() if key != "training"}
                )
        hashes = {code.text: code.digest} if code and code.digest else {}
        hashes |= {name: sha256(each) for name, each in files.items()}
        return dataclasses.replace(
            self,
            code=code,
            weights=weights,
            hashes=tuple(hashes.items()),
            hashes_beside=tuple(beside.items()),
            folder=self.folder or (os.getcwd() if self.kind == "program" else ""),
        )
