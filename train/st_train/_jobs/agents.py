"""Agents on their way to a job, and in it."""

import contextlib
import dataclasses
import functools
import random
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from st_agents import Agent, load
from st_agents._load import Spec, parse
from st_agents._outside import Program, UserBot
from st_env import Rules

from .chance import private_random
from .processor import one_thread

CACHED_AGENTS = 32
_loaded = threading.local()  # An agent has scratch arrays, so the threads of a Dask worker cannot share it.
_global_generators = threading.RLock()
_imported: set[Spec] = set()
_programs: "weakref.WeakSet[Program]" = weakref.WeakSet()


def entered(spelling: Any, rules: Rules) -> Spec:
    """An agent, packed for jobs. It is loaded once here, so that errors come early."""
    spec = parse(spelling)
    if not spec.is_shipped:  # They play any rules, so only those who run them need load them.
        agent = load(spelling, rules)
        spec = dataclasses.replace(spec, batched=agent._batched) if isinstance(agent, UserBot) else spec
    return spec.packed(rules)


def _agent(spec: Spec, rules: Rules) -> Agent:
    """Built-in agents, networks and programs are kept for the next job. A user's bot is made anew, so that
    whatever it remembers cannot depend on which jobs this worker has had before."""
    if spec.kind == "user" or spec.is_bound:
        return spec.load(rules)
    if not hasattr(_loaded, "load"):
        _loaded.load = functools.lru_cache(CACHED_AGENTS)(Spec.load)
    if isinstance(agent := _loaded.load(spec, rules), Program):
        _programs.add(agent)
    return agent


def dismiss_programs() -> None:
    """Close the input of every program that has played in this process, unless another job is using one."""
    if _global_generators.acquire(blocking=False):
        try:
            for program in list(_programs):
                program.close()
        finally:
            _global_generators.release()


@contextlib.contextmanager
def _seeded(specs: Sequence[Spec], rules: Rules, seed: int) -> Iterator[None]:
    with _global_generators, private_random():
        before = random.getstate(), np.random.get_state()
        try:
            for spec in specs:  # Code that runs on import may use the generators too, so it runs first.
                if spec.code and spec.code.source and spec not in _imported:
                    spec.load(rules)
                    _imported.add(spec)
            random.seed(int(seed))
            np.random.seed(int(seed) % (1 << 32))
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])


@contextlib.contextmanager
def seated(specs: Sequence[Spec], rules: Rules, seed: int) -> Iterator[list[Agent]]:
    """The agents, loaded for one job.

    Users' bots often draw on the global generators of `random` and numpy, so while one of them plays
    these are seeded, and afterwards they are put back. `seed` must be unrelated to the deals.
    """
    users = any(spec.kind in ("user", "program") for spec in specs)
    with _seeded(specs, rules, seed) if users else contextlib.nullcontext():
        loaded = [_agent(spec, rules) for spec in specs]
        with one_thread():  # Only now, since loading may be what imports torch.
            yield loaded
