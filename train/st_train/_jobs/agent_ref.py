"""An agent in a form that can be sent to a worker which has none of the user's files."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import os
import pickle
import random
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import cloudpickle
import numpy as np

import st_agents
from st_agents import Agent, AgentError
from st_agents._load import network_source
from st_agents._user import UserBot
from st_env import Rules
from st_env._input import require, word

from .._cores import one_thread
from .chance import private_random

CACHED_AGENTS = 32
_loaded = threading.local()  # An agent has scratch arrays, so the threads of a Dask worker cannot share it.
_global_generators = threading.RLock()
_imported: set["AgentRef"] = set()


@dataclasses.dataclass(frozen=True)
class AgentRef:
    """Picklable, with a checkpoint's weights or a bot's source inside. Make one with `of` or `network`."""

    name: str
    # "name" and "module" are loaded by `text` alone. For "checkpoint" and "file", `data` is the file and
    # `text` is what follows its path in the spelling. An "object" is pickled in `data`.
    kind: Literal["name", "module", "checkpoint", "file", "object"]
    text: str = ""
    data: bytes = dataclasses.field(default=b"", repr=False)
    path: str = ""
    searches: bool = False
    is_users: bool = False
    # An object that cannot be pickled. It plays in this process only.
    bound: Any = dataclasses.field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, spelling: Any, rules: Rules) -> "AgentRef":
        """From anything that `st_agents.load` takes. It is loaded once here, so that errors come early."""
        if isinstance(spelling, AgentRef):
            return spelling
        if isinstance(spelling, str) and word(spelling) == "ppo":
            return cls.network("ppo")  # It plays any rules, so only those who run it need to import torch.
        agent = st_agents.load(spelling, rules)
        name, is_users = agent.name, isinstance(agent, UserBot)
        source = None if is_users else network_source(name)
        searches = not is_users and (
            "+" in name[len(source) :] if source else word(name).startswith("ismcts")
        )
        if isinstance(agent, UserBot) and ":" in name:
            return cls._of_code(name)
        if not isinstance(spelling, str | os.PathLike):
            bot = agent._bot if isinstance(agent, UserBot) else agent
            try:
                return cls(name, "object", data=cloudpickle.dumps(bot), searches=searches, is_users=is_users)
            except Exception:
                return cls(name, "object", searches=searches, is_users=is_users, bound=bot)
        if source and source != "ppo":
            return dataclasses.replace(
                cls.network(source), name=name, text=name[len(source) :], searches=searches
            )
        return cls(name, "name", name, searches=searches)

    @classmethod
    def _of_code(cls, spelling: str) -> Self:
        source, _, bot = spelling.rpartition(":")
        if not source.lower().endswith(".py"):
            file = getattr(sys.modules[source], "__file__", None) or ""
            if Path(file).name != f"{source}.py":  # Part of a package, which workers must have installed.
                return cls(spelling, "module", spelling, is_users=True)
            source = file
        path = Path(source).resolve()
        return cls(spelling, "file", f":{bot}", path.read_bytes(), str(path), is_users=True)

    @classmethod
    def network(cls, source: str | os.PathLike[str], name: str | None = None) -> Self:
        """`ppo`, a run or a checkpoint, of whatever rules, without the state that only a resume needs."""
        text = os.fspath(source)
        require("train", f"the network {text}", "torch")
        if word(text) == "ppo":
            return cls(name or "ppo", "name", "ppo")
        import torch

        from st_agents._checkpoint import read_checkpoint

        buffer = io.BytesIO()
        torch.save({key: value for key, value in read_checkpoint(text).items() if key != "training"}, buffer)
        return cls(name or text, "checkpoint", data=buffer.getvalue())

    @property
    def is_network(self) -> bool:
        return self.kind == "checkpoint" or (self.kind == "name" and network_source(self.text) == "ppo")

    @property
    def game_seconds(self) -> float:
        """A rough guess at what its moves in one game cost, for `Runner.map(seconds=...)`."""
        return 1.0 if self.searches else 5e-3 if self.is_users else 4e-4 if self.is_network else 1e-4

    @contextlib.contextmanager
    def spelled(self) -> Iterator[str]:
        """A spelling that loads this agent on this machine, for as long as the block lasts."""
        if self.kind in ("name", "module"):
            yield self.text
        elif self.kind == "file":
            yield _bot_file(self.path, self.data) + self.text
        else:
            with tempfile.TemporaryDirectory(prefix="schotten-") as folder:
                if self.kind == "checkpoint":
                    (path := Path(folder, "network.pt")).write_bytes(self.data)
                    yield f"{path}{self.text}"
                else:
                    maker = f"import pickle\n\ndef Bot():\n    return pickle.loads({self.data!r})\n"
                    (path := Path(folder, "pickled_bot.py")).write_text(maker)
                    yield f"{path}:Bot"

    def load(self, rules: Rules) -> Agent:
        """The agent. Built-in ones and networks are kept for the next job. A user's bot is made anew,
        so that whatever it remembers cannot depend on which jobs this worker has had before."""
        if self.is_users or self.bound is not None:
            return self._make(rules)
        if not hasattr(_loaded, "make"):
            _loaded.make = functools.lru_cache(CACHED_AGENTS)(AgentRef._make)
        return _loaded.make(self, rules)

    def _make(self, rules: Rules) -> Agent:
        if self.kind == "object":
            try:
                bot = pickle.loads(self.data) if self.bound is None else self.bound
            except Exception as error:
                raise AgentError(f"cannot copy {self.name}: {type(error).__name__}: {error}") from error
            agent = st_agents.load(bot, rules)
        else:
            with self.spelled() as spelling:
                agent = st_agents.load(spelling, rules)
        if agent is not self.bound:
            agent.name = self.name
        return agent


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="schotten-")


def _bot_file(origin: str, source: bytes) -> str:
    """The user's own file if this machine has it, so that the bot finds what lies beside it; else a copy."""
    with contextlib.suppress(OSError):
        if Path(origin).read_bytes() == source:
            return origin
    path = Path(_scratch().name, hashlib.sha256(source).hexdigest()[:16], Path(origin).name)
    with _global_generators:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(source)
    return str(path)


@contextlib.contextmanager
def seated(agents: Sequence[AgentRef], rules: Rules, seed: int) -> Iterator[list[Agent]]:
    """The agents, loaded for one job.

    Users' bots often draw on the global generators of `random` and numpy, so while one of them plays
    these are seeded, and afterwards they are put back. `seed` must be unrelated to the deals.
    """
    if not any(agent.is_users for agent in agents):
        loaded = [agent.load(rules) for agent in agents]
        with one_thread():  # Only now, since loading may be what imports torch.
            yield loaded
        return
    with _global_generators, private_random():
        before = random.getstate(), np.random.get_state()
        try:
            for agent in agents:  # Code that runs on import may use the generators too, so it runs first.
                if agent.kind in ("file", "module") and agent not in _imported:
                    agent.load(rules)
                    _imported.add(agent)
            random.seed(int(seed))
            np.random.seed(int(seed) % (1 << 32))
            loaded = [agent.load(rules) for agent in agents]
            with one_thread():
                yield loaded
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])
