"""Speed on this machine with random legal play, beside other libraries' games in the same run."""

import contextlib
import functools
import importlib.util
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import st_env
from st_env import Batch, MissingExtra, Rules, SchottenError
from st_env._games import MAX_BATCH
from st_env._rules import OFFERED_PRESETS, RulesLike
from st_env._support import brief, require, whole_number

from ._jobs import cores

__all__ = ["measure"]

BENCH_FORMAT = 1
MAX_SECONDS = 600
LARGE = 10  # The large batch holds this many times the games.
_ROUNDS = 5
# The games of a new batch are all at their first move. This many steps spread them out.
_SETTLING_STEPS = 150
_FIRST_STEP = "import st_env; b = st_env.Batch('st1', 64, 0); b.mask; b.observe(); b.step(b.random_actions())"
_PGX_PEERS = ("pgx_connect_four", "pgx_connect_four_scanned")
_PGX_CHILD = "import sys; from st_train.bench import _serve_pgx; _serve_pgx(*map(int, sys.argv[1:]))"
_PGX_STEPS = 32  # In one turn, or one scan; fewer where they would make more than _PGX_MOVES.
_PGX_MOVES = 1 << 20

# Plays a little and returns the number of moves made. Deals and resets take time but are no moves.
Workload = Callable[[], int]


def measure(
    rules: Iterable[RulesLike] = OFFERED_PRESETS,
    *,
    seconds: float = 1.0,
    size: int = 4096,
    seed: int = 0,
    startup: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> dict[str, Any]:
    """Moves per second of each set of rules and of the peers, and their ratios, as plain JSON data.

    Each rate is the median of five turns that last `seconds` together. The workloads take their turns
    in rotation, so that a change in the machine's load touches them alike. Rules with tactic cards
    bring their base game along. A peer that is not installed is None, and so are the ratios to it.
    Pgx belongs to no extra. Where it is installed, it plays `size` games at once on one core.
    """
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= MAX_SECONDS:
        raise SchottenError(f"seconds must be above 0 and at most {MAX_SECONDS}, not {brief(seconds)}")
    size = whole_number(size, "size", 2, MAX_BATCH // LARGE)
    seed = whole_number(seed, "a seed", 0)
    chosen = [st_env.rules(each) for each in ([rules] if isinstance(rules, str | Rules | dict) else rules)]
    chosen += [st_env.rules(each.game) for each in chosen if each.tactics]

    workloads: dict[tuple[str, str], Workload] = {}
    games: dict[str, dict[str, Any]] = {}
    for each in dict.fromkeys(chosen):
        progress(f"preparing {each}")
        own, games[str(each)] = _prepare(each, size, seed)
        workloads |= {(str(each), name): work for name, work in own.items()}
    missing = []
    for name, (module, make) in _PEERS.items():
        try:
            require("bench", name, module)
            workloads["peer", name] = make(seed)
        except MissingExtra as error:
            missing.append(str(error))

    with contextlib.ExitStack() as children:
        if _has_pgx():
            progress("preparing Pgx")
            try:
                workloads |= children.enter_context(_pgx(size, seed))
            except SchottenError as error:
                missing.append(str(error))
        rates = _rates(workloads, seconds, progress)
    peers = {name: rates.get(("peer", name)) for name in (*_PEERS, *_PGX_PEERS)}
    for each in dict.fromkeys(chosen):
        speed = {name: rate for (owner, name), rate in rates.items() if owner == str(each)}
        base = rates[each.game, "mask"] if each.tactics else None
        games[str(each)] |= {"moves_per_second": speed, "ratios": _ratios(speed, peers, base)}
    if startup:
        progress("starting Python with an empty cache")
    return {
        "format": BENCH_FORMAT,
        "machine": _machine(),
        "seconds": seconds,
        "size": size,
        "large_size": size * LARGE,
        "peers": peers,
        "missing": missing,
        "games": games,
        "startup_seconds": _startup() if startup else None,
    }


def _prepare(rules: Rules, size: int, seed: int) -> tuple[dict[str, Workload], dict[str, Any]]:
    """The workloads of one set of rules, and what can be said of it without a clock."""
    from st_env import schotten_totten_2_v0, schotten_totten_v0

    module = schotten_totten_v0 if rules.game == "st1" else schotten_totten_2_v0
    batch = _settled(rules, size, seed, threads=1)
    workloads = {
        "mask": _batch_steps(batch),
        "mask_observation": _batch_steps(batch, observe=True),
        "aec": _aec_episodes(module.env(rules=rules), seed),
    }
    facts = {"state_bytes": batch._states.itemsize, "threads_identical": None}
    if not rules.tactics:
        twin, large, large_twin = (
            _settled(rules, games, seed, threads)
            for games, threads in ((size, 2), (size * LARGE, 1), (size * LARGE, 2))
        )
        facts["threads_identical"] = _same_games(batch, twin) and _same_games(large, large_twin)
        workloads |= {
            "mask_two_threads": _batch_steps(twin),
            "large_mask": _batch_steps(large),
            "large_mask_two_threads": _batch_steps(large_twin),
        }
    return workloads, facts


def _settled(rules: Rules, size: int, seed: int, threads: int) -> Batch:
    batch = Batch(rules, size, seed, threads=threads)
    for _ in range(_SETTLING_STEPS):
        batch.step(batch.random_actions())
    return batch


def _same_games(one: Batch, other: Batch) -> bool:
    return np.array_equal(one._states, other._states) and np.array_equal(one.mask, other.mask)


def _batch_steps(batch: Batch, observe: bool = False) -> Workload:
    def run() -> int:
        batch.step(batch.random_actions())
        if observe:
            batch.observe()
        return len(batch.mask)

    return run


def _aec_episodes(env: Any, seed: int) -> Workload:
    """PettingZoo's standard loop, the same for our environments and the peer."""
    choice = random.Random(seed).choice
    env.reset(seed=seed)

    def run() -> int:
        moves = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(choice(np.flatnonzero(observation["action_mask"])))
                moves += 1
        return moves

    return run


def _connect_four(seed: int) -> Workload:
    import pettingzoo

    return _aec_episodes(pettingzoo.make("aec", "classic/connect_four_v3"), seed)


def _gin_rummy(seed: int, in_place: bool = False) -> Workload:
    """OpenSpiel observes in two ways: `observation_tensor` builds a new list, and an observer
    overwrites one array in place. The second is quicker, so both are measured."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("gin_rummy")
    observe = make_observation(game).set_from if in_place else pyspiel.State.observation_tensor
    choice = random.Random(seed).choice
    over = int(pyspiel.PlayerId.TERMINAL)

    def run() -> int:
        moves, state = 0, game.new_initial_state()
        while (player := state.current_player()) != over:
            if player >= 0:  # Otherwise chance deals a card, each as likely as the next.
                observe(state, player)
                moves += 1
            state.apply_action(choice(state.legal_actions()))
        return moves

    return run


_PEERS: dict[str, tuple[str, Callable[[int], Workload]]] = {
    "connect_four_v3": ("pygame", _connect_four),
    "gin_rummy": ("pyspiel", _gin_rummy),
    "gin_rummy_in_place": ("pyspiel", functools.partial(_gin_rummy, in_place=True)),
}


def _has_pgx() -> bool:
    return importlib.util.find_spec("pgx") is not None


@contextlib.contextmanager
def _pgx(size: int, seed: int) -> Iterator[dict[tuple[str, str], Workload]]:
    """Pgx's workloads. They run in a child, since JAX takes every core or GPU that it finds on its import."""
    command = [sys.executable, "-c", _PGX_CHILD, str(size), str(seed % (1 << 30))]
    settings = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "JAX_PLATFORMS": "cpu",
        "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
    }
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=os.environ | settings
        ) as child,
    ):

        def run(name: str) -> int:
            assert child.stdin and child.stdout
            with contextlib.suppress(OSError, ValueError):
                child.stdin.write(f"{name}\n".encode())
                return int(child.stdout.readline())
            log.seek(0)
            reason = log.read().strip().rpartition("\n")[2] or "it gave no reason"
            raise SchottenError(f"Pgx is installed, but does not run: {reason}")

        try:
            for name in _PGX_PEERS:
                run(name)
            yield {("peer", name): functools.partial(run, name) for name in _PGX_PEERS}
        finally:
            child.kill()


def _serve_pgx(size: int, seed: int) -> None:
    """Play a turn of each workload that standard input names, and print its number of moves."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    workloads = dict(zip(_PGX_PEERS, _pgx_connect_four(size, seed), strict=True))
    for name in sys.stdin:
        print(workloads[name.strip()](), flush=True)


def _pgx_connect_four(size: int, seed: int) -> tuple[Workload, Workload]:
    """Random play under `jit` and `vmap`, with masks, observations and new games for those that end.

    The first workload comes back to Python after every move, as a `Batch` does. The second makes many moves
    in one `scan`, and keeps what a learner would. Both draw moves and reset games in their own way, which is
    a tenth quicker than `act_randomly` and `auto_reset` of `pgx.experimental`.
    """
    import jax
    import jax.numpy as jnp
    import pgx

    env, steps = pgx.make("connect_four"), max(1, min(_PGX_STEPS, _PGX_MOVES // size))

    def new_games(key: Any) -> Any:
        return jax.vmap(env.init)(jax.random.split(key, size))

    def step(games: Any, key: Any) -> tuple[Any, Any]:
        key, for_moves, for_games = jax.random.split(key, 3)
        noise = jax.random.bits(for_moves, games.legal_action_mask.shape, jnp.uint16).astype(jnp.int32)
        moved = jax.vmap(env.step)(games, jnp.where(games.legal_action_mask, noise, -1).argmax(1))

        def renewed(new: Any, old: Any) -> Any:
            return jnp.where(jnp.expand_dims(moved.terminated, range(1, old.ndim)), new, old)

        return jax.tree.map(renewed, new_games(for_games), moved).replace(rewards=moved.rewards), key

    def step_and_keep(carried: Any, _: None) -> tuple[Any, Any]:
        games, key = step(*carried)
        return (games, key), (games.observation, games.legal_action_mask, games.rewards)

    one_step = jax.jit(step)
    many_steps = jax.jit(lambda carried: jax.lax.scan(step_and_keep, carried, length=steps))
    carried = jax.jit(new_games)(jax.random.key(seed)), jax.random.key(seed + 1)

    def stepwise() -> int:
        nonlocal carried
        for _ in range(steps):
            carried = one_step(*carried)
        jax.block_until_ready(carried)
        return steps * size

    def scanned() -> int:
        nonlocal carried
        carried, _ = jax.block_until_ready(many_steps(carried))
        return steps * size

    return stepwise, scanned


def _rates(
    workloads: dict[Any, Workload], seconds: float, progress: Callable[[str], None]
) -> dict[Any, float]:
    samples: dict[Any, list[float]] = {key: [] for key in workloads}
    for turn in range(_ROUNDS):
        progress(f"timing, round {turn + 1} of {_ROUNDS}")
        for key, work in workloads.items():
            work()  # Compiles if need be, and brings the data back into the processor's cache.
            moves, elapsed, start = 0, 0.0, time.perf_counter()
            while elapsed < seconds / _ROUNDS:
                moves += work()
                elapsed = time.perf_counter() - start
            samples[key].append(moves / elapsed)
    return {key: statistics.median(rates) for key, rates in samples.items()}


def _ratios(speed: dict[str, float], peers: dict[str, float | None], base: float | None) -> dict[str, Any]:
    pairs = {
        "mask_to_connect_four": (speed["mask"], peers["connect_four_v3"]),
        "mask_observation_to_gin_rummy": (speed["mask_observation"], peers["gin_rummy"]),
        "mask_observation_to_gin_rummy_in_place": (speed["mask_observation"], peers["gin_rummy_in_place"]),
        "mask_observation_to_pgx": (speed["mask_observation"], peers["pgx_connect_four"]),
        "mask_observation_to_pgx_scanned": (speed["mask_observation"], peers["pgx_connect_four_scanned"]),
        "aec_to_connect_four": (speed["aec"], peers["connect_four_v3"]),
        "mask_to_base_game": (speed["mask"], base),
        "two_threads_to_one": (speed.get("mask_two_threads"), speed["mask"]),
        "large_two_threads_to_one": (speed.get("large_mask_two_threads"), speed.get("large_mask")),
        "large_time_per_move": (speed["mask"], speed.get("large_mask")),
    }
    return {name: ours / other if ours and other else None for name, (ours, other) in pairs.items()}


def _startup() -> dict[str, float]:
    """The whole life of a Python that imports and steps once: with an empty cache, then with that cache."""
    times = {}
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold", "warm"):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", _FIRST_STEP], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )
            times[name] = time.perf_counter() - start
    return times


def _machine() -> dict[str, Any]:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    versions = {"python": platform.python_version()}
    for package in ("numpy", "numba", "pettingzoo", "open_spiel", "pgx", "jax"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "processor": models[0] if models else platform.processor() or platform.machine(),
        "cores": cores(),
        "versions": versions,
    }
