"""Agents on their way to a job, and in it."""

import contextlib
import dataclasses
import functools
import math
import random
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from st_agents import Agent, AgentError
from st_agents._code import Code
from st_agents._load import Host, SharedAgent, SharedHost, Spec, SubprocessAgent, parse
from st_agents._networks import SHIPPED_VERSIONS
from st_agents._outside import Program, UserBot, private_random
from st_env import PRESETS, Rules, SchottenError, __version__
from st_env._support import brief, require, versions_now, word

from .processor import one_thread

CACHED_AGENTS = 32
_here = threading.local()  # An agent has scratch arrays, so the threads of a Dask worker cannot share it.
_global_generators = threading.RLock()


class _Seats:
    """What one thread keeps from job to job. Users' bots have a process for each side of the table,
    so that none meets a deal from both."""

    everywhere: ClassVar["weakref.WeakSet[_Seats]"] = weakref.WeakSet()

    def __init__(self) -> None:
        self.hosts, self.in_use = (Host(), Host()), threading.RLock()
        self.programs: weakref.WeakSet[Program] = weakref.WeakSet()
        self.kept = functools.lru_cache(CACHED_AGENTS)(Spec.at_its_best)
        self.shared_host: Callable[[Any], SharedHost] | None = None
        self.abandoned = threading.Event()
        self.everywhere.add(self)


def _seats() -> _Seats:
    if not hasattr(_here, "seats"):
        _here.seats = _Seats()
    return _here.seats


@contextlib.contextmanager
def share_hosts(host_for: Callable[[Any], SharedHost], abandoned: threading.Event) -> Iterator[None]:
    """Meanwhile this thread is one of many whose bots share a process, until they are `abandoned`."""
    seats = _seats()
    seats.shared_host, seats.abandoned = host_for, abandoned
    try:
        yield
    finally:
        for program in list(seats.programs):
            program.close()


def is_abandoned() -> bool:
    """Whether nobody waits for this thread's job any more."""
    return _seats().abandoned.is_set()


def dismiss_bots() -> None:
    """End the processes of users' bots and programs, but for those that a job is using."""
    for seats in list(_Seats.everywhere):
        if seats.in_use.acquire(blocking=False):
            try:
                for host in seats.hosts:
                    host.close()
                for program in list(seats.programs):
                    program.close()
            finally:
                seats.in_use.release()


def limited(spelling: Any, move_seconds: float | None = None, on_fault: str = "stop") -> Spec:
    """An agent under the limits that hold for users' bots and programs."""
    if not (move_seconds is None or (isinstance(move_seconds, int | float) and 0 < move_seconds < math.inf)):
        raise SchottenError(f"the seconds for a move must be a number above 0, not {brief(move_seconds)}")
    if word(on_fault) not in ("stop", "forfeit"):
        raise SchottenError(f"a fault is met with stop or forfeit, not {brief(on_fault)}")
    if (spec := parse(spelling)).kind not in ("user", "program"):
        return spec
    return dataclasses.replace(
        spec,
        move_seconds=move_seconds or spec.move_seconds,
        forfeits=spec.forfeits or word(on_fault) != "stop",
    )


def checked_device(device: Any, scheduler: str | None) -> str:
    """Where networks are to play. Only a cluster's own workers can tell whether they have a GPU."""
    if (name := word(device)) not in ("cpu", "cuda", "auto"):
        raise SchottenError(f"the device must be cpu, cuda or auto, not {brief(device)}")
    if name == "cpu" or scheduler is not None:
        return name
    require("train", f"the device {name}", "torch")
    from st_agents._networks._torch import choose_device

    return name if choose_device(name).type != "cpu" else "cpu"


def _tried_in_subprocess(spec: Spec, rules: Rules) -> Spec | None:
    """None for an object that cannot get to another process."""
    sent = spec.packed(rules) if spec.is_bound else spec
    if sent.is_bound:
        return None
    with _seats().in_use:
        try:
            return _seats().hosts[0].packed(sent, rules)
        except AgentError as error:
            if spec.is_bound and str(error).startswith("cannot copy"):
                return None
            raise


def entered(spelling: Any, rules: Rules, move_seconds: float | None = None, on_fault: str = "stop") -> Spec:
    """An agent, packed for jobs. It is loaded once here, so that errors come early."""
    try:
        spec = limited(spelling, move_seconds, on_fault)
        if spec.code and spec.code.is_in_main:
            spec = dataclasses.replace(spec, code=Code(spec.code.text, spec.code.get()[0]))
        if spec.kind == "user" and (tried := _tried_in_subprocess(spec, rules)):
            return tried
        if not spec.is_shipped:  # They play any rules, so only those who run them need load them.
            agent = spec.at_its_best(rules)
            if isinstance(agent, UserBot):
                if spec.move_seconds:
                    raise AgentError(
                        f"{spec.name} cannot be pickled, so it plays in this process, where move_seconds "
                        "cannot stop it: name it as file.py:Class, or leave out the limit"
                    )
                return dataclasses.replace(spec, batched=agent._batched)
        return spec.packed(rules)
    except BaseException:
        dismiss_bots()  # The next try must see the user's mended code.
        raise


def own_agent(spelling: str | Spec, rules: Rules, seed: int = 0, chance: int | None = None) -> Agent:
    """An agent that is shared with nobody; a user's bot has a process for as long as it is kept.
    Networks get one thread, which is the quickest for one view."""
    spec = parse(spelling)
    if spec.runs_in_subprocess:
        return spec.around(
            SubprocessAgent(spec, rules, Host(), seed if chance is None else chance, seed), seed
        )
    agent = spec.load(rules, seed)
    if spec.kind == "network" and "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    return agent


@contextlib.contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Meanwhile `random` and numpy draw from this seed, for users' code that runs in this process."""
    with _global_generators, private_random():
        before = random.getstate(), np.random.get_state()
        try:
            random.seed(seed)
            np.random.seed(seed % (1 << 32))
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])


@contextlib.contextmanager
def seated(specs: Sequence[Spec], rules: Rules, seed: int) -> Iterator[list[Agent]]:
    """One or two agents, loaded for one job.

    Built-in agents, networks and programs are kept for the next. A user's bot is made anew, so that what
    it remembers cannot depend on which jobs this worker has had. Such bots often draw on the global
    generators of `random` and numpy, which get `seed`. That must be unrelated to the deals.
    """
    seats, loaded = _seats(), []
    bound = not seats.shared_host and any(spec.kind == "user" and spec.is_bound for spec in specs)
    with seats.in_use, seeded_globals(int(seed)) if bound else contextlib.nullcontext():
        for host, spec in zip(seats.hosts, specs, strict=False):
            if spec.runs_in_subprocess and not seats.shared_host:
                host.start()
        for side, spec in enumerate(specs):
            if spec.runs_in_subprocess and seats.shared_host:
                agent: Agent = SharedAgent(spec, rules, seats.shared_host((spec, side)))
            elif spec.runs_in_subprocess:
                agent = SubprocessAgent(
                    spec, rules, seats.hosts[side], int(seed) + side * specs[0].runs_in_subprocess
                )
            else:
                agent = spec.at_its_best(rules) if spec.is_bound else seats.kept(spec, rules)
            if isinstance(agent, Program):
                seats.programs.add(agent)
            loaded.append(spec.around(agent))
        with one_thread():  # Only now, since loading may be what imports torch.
            yield loaded


def provenance(agents: Iterable[Spec]) -> dict[str, Any]:
    """Who played, exactly. A built-in bot has no files: the version says what it was."""
    hashes = {agent.name: dict(agent.hashes + agent.hashes_beside) for agent in agents}
    return {"version": __version__, "hashes": hashes}


def versions_in_use() -> dict[str, str]:
    """What the plain names of presets and shipped networks mean, for work that is to go on with them."""
    return versions_now((*PRESETS, *SHIPPED_VERSIONS))
