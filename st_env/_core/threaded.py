"""The loops of a batch on several threads. Each splits the games into parts for its twin in `loops`.

They use numba's threads, which stay awake between calls: waking a Python thread costs as much as a
step of a thousand games.
"""

import os
import threading
from typing import Any

from numba import prange

from . import loops
from .jit import inner, parallel_kernel
from .layout import NONE, Array

_lock = threading.Lock()  # Not all of numba's threading layers can be entered twice at once.
_started_in: int | None = None


def run(name: str, parts: int, *arguments: Any) -> Any:
    """Call a loop, in `parts` at once where that is safe: threads do not survive a fork."""
    global _started_in
    if parts == 1 or _started_in not in (None, os.getpid()):
        return getattr(loops, name)(*arguments)
    _started_in = os.getpid()
    with _lock:
        return globals()[name](parts, *arguments)


@inner
def _span(part: int, parts: int, size: int) -> tuple[int, int]:
    return size * part // parts, size * (part + 1) // parts


@parallel_kernel
def first_illegal(parts: int, states: Array, actions: Array) -> int:
    first = len(states)
    for part in prange(parts):
        a, b = _span(part, parts, len(states))
        fault = loops.first_illegal(states[a:b], actions[a:b])
        first = min(first, len(states) if fault == NONE else a + fault)
    return NONE if first == len(states) else first


@parallel_kernel
def step_games(
    parts: int, rules: Array, states: Array, actions: Array, rewards: Array, done: Array, redeal: bool
) -> None:
    for part in prange(parts):
        a, b = _span(part, parts, len(states))
        loops.step_games(rules, states[a:b], actions[a:b], rewards[a:b], done[a:b], redeal)


@parallel_kernel
def write_masks(parts: int, states: Array, out: Array) -> None:
    for part in prange(parts):
        a, b = _span(part, parts, len(states))
        loops.write_masks(states[a:b], out[a:b])


@parallel_kernel
def write_observations(parts: int, rules: Array, states: Array, viewer: int, out: Array) -> None:
    for part in prange(parts):
        a, b = _span(part, parts, len(states))
        loops.write_observations(rules, states[a:b], viewer, out[a:b])


@parallel_kernel
def random_actions(parts: int, states: Array, generators: Array, out: Array) -> None:
    for part in prange(parts):
        a, b = _span(part, parts, len(states))
        loops.random_actions(states[a:b], generators[a:b], out[a:b])
