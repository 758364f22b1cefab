"""An agent as one value, which jobs send and studies key on."""

import dataclasses
import hashlib
from typing import Any, Literal, Self

from st_env import Rules
from st_env._support import require

from .._agent import Agent
from .._bots import GreedyBot, Ismcts, OddsBot, RandomBot
from .._outside import AgentError, Code, UserBot
from .._search import Search
from ..networks import NetworkEvaluator, Policy, network_file

BOTS: dict[str, type[Agent]] = {"random": RandomBot, "greedy": GreedyBot, "odds": OddsBot}
SHIPPED_NAMES = ("ppo",)


@dataclasses.dataclass(frozen=True)
class Spec:
    """`source` is a bot's or shipped network's name or a checkpoint's path; `code` is a class or object."""

    name: str
    kind: Literal["bot", "network", "user"]
    source: str = ""
    searches: bool = False
    budget: int | None = None
    code: Code | None = None
    # Once it is packed: its checkpoint without the state that only a resume needs, and its files' SHA-256.
    weights: bytes = dataclasses.field(default=b"", repr=False)
    hashes: tuple[tuple[str, str], ...] = ()

    @property
    def is_bound(self) -> bool:
        """Whether it is an object that cannot leave this process."""
        return self.code is not None and self.code.bound is not None

    @property
    def game_seconds(self) -> float:
        """A rough guess at what its moves in one game cost."""
        return 1.0 if self.searches else {"user": 5e-3, "network": 4e-4, "bot": 1e-4}[self.kind]

    def without_search(self) -> Self:
        return dataclasses.replace(self, name=self.source, searches=False, budget=None)

    def _checkpoint(self, rules: Rules) -> dict[str, Any]:
        require("train", f"the agent {self.name}", "torch")
        from ..networks._torch import read_checkpoint

        return read_checkpoint(network_file(self.source, rules), self.weights)

    def network(self, rules: Rules, any_variant: bool = False) -> Any:
        """Its network as a torch module. A shipped one serves any variant."""
        data = self._checkpoint(rules)
        from ..networks._torch import network_for

        return network_for(rules, data, self.source, any_variant or self.source in SHIPPED_NAMES)

    def load(self, rules: Rules, seed: int = 0) -> Agent:
        if self.kind == "network":
            evaluator = NetworkEvaluator(rules, self.network(rules))
            if self.searches:
                return Search(self.name, rules, seed, evaluator, self.budget)
            return Policy(self.name, rules, seed, evaluator)
        if self.code is None:
            if self.searches:
                return Ismcts(self.name, rules, seed, self.budget)
            return BOTS[self.source](self.name, rules, seed)
        made = self.code.make()
        if not isinstance(made, Agent):
            return UserBot(self.name, rules, made)
        if made.rules != rules:
            raise AgentError(f"{made.name} was loaded for {made.rules}, not for {rules}")
        return made

    def packed(self, rules: Rules) -> Self:
        """With the user's files inside, so that it loads anywhere, and whatever becomes of them."""
        if self.hashes:
            return self
        code, weights = self.code and self.code.packed(), self.weights
        files = {code.text: code.source} if code and code.source else {}
        if self.source in SHIPPED_NAMES:
            require("train", f"the agent {self.name}", "torch")
            if (path := network_file(self.source, rules)).is_file():
                files[f"{self.source} for {path.stem}"] = path.read_bytes()
        elif self.kind == "network":
            data = self._checkpoint(rules)
            from ..networks._torch import as_bytes

            weights = as_bytes({key: value for key, value in data.items() if key != "training"})
            files[self.source] = self.weights or network_file(self.source, rules).read_bytes()
        hashes = tuple((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
        return dataclasses.replace(self, code=code, weights=weights, hashes=hashes)
