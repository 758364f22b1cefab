"""From one seed to the generators of many games."""

import numpy as np

from .checks import whole_number


def generators(seed: int | None, count: int, *stream: int, start: int = 0) -> np.ndarray:
    """int64 [count]: independent generator states, from number `start` of an endless sequence.

    Different `stream` numbers give unrelated sequences from one seed; no seed gives fresh entropy.
    """
    entropy = None if seed is None else whole_number(seed, "a seed", 0)
    source = np.random.PCG64(np.random.SeedSequence(entropy, spawn_key=stream))
    return (source.advance(start) if start else source).random_raw(count).view(np.int64)
