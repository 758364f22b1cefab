"""Layers of networks that gather or scatter rows, each in one pass, with their gradients.

Arrays are [rows, width], and an index is int64 with an entry for each row of `x`. Sums over rows are float32.
The other arrays of a layer that learns may be uint16, which stands for the bits of bfloat16.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from st_env._core.jit import kernel
from st_env._core.layout import Array

from .arrays import float32

FLOOR = 1e-4  # Under the root, so that an empty group has a gradient.


@register_jitable(fastmath=True)
def _read(entry: Any) -> Any:
    if isinstance(entry, np.uint16):
        return np.uint32(np.uint32(entry) << 16).view(np.float32)
    return entry


@register_jitable(fastmath=True)
def _rounded(number: Any, like: Any) -> Any:
    """What to store in place of the entry `like`."""
    if isinstance(like, np.uint16):
        return np.uint16(np.uint32(float32(number).view(np.uint32) + np.uint32(0x8000)) >> 16)
    return number


@kernel
def pool_rows(x: Array, index: Array, out: Array) -> None:
    """out: overwritten with the root of the sum of the squares of the rows of x that belong to each."""
    out[:] = FLOOR
    for n in range(len(x)):
        source, target = x[n], out[index[n]]
        for j in range(len(source)):
            target[j] += _read(source[j]) * _read(source[j])
    flat = out.reshape(-1)
    for j in range(len(flat)):
        flat[j] = math.sqrt(flat[j])


@kernel
def pool_gradient(x: Array, index: Array, ratio: Array, out: Array) -> None:
    """Add to `out` the gradient of x, given that of the pooled rows divided by those rows."""
    for n in range(len(x)):
        source, scale, target = x[n], ratio[index[n]], out[n]
        for j in range(len(source)):
            target[j] = _rounded(_read(target[j]) + _read(source[j]) * scale[j], target[j])


@kernel
def add_rows(x: Array, rows: Array, index: Array) -> None:
    """Add to each row of x its own of `rows`, and cut the sum off at 0."""
    for n in range(len(x)):
        source, target = rows[index[n]], x[n]
        for j in range(len(target)):
            target[j] = _rounded(max(_read(target[j]) + _read(source[j]), float32(0)), target[j])


@kernel
def add_rows_gradient(result: Array, gradient: Array, index: Array, of_x: Array, of_rows: Array) -> None:
    """of_x is overwritten, and of_rows is added to."""
    for n in range(len(result)):
        passed, given, own, shared = result[n], gradient[n], of_x[n], of_rows[index[n]]
        for j in range(len(passed)):
            own[j] = given[j] if _read(passed[j]) > 0 else _rounded(float32(0), given[j])
        for j in range(len(passed)):
            shared[j] += _read(own[j])


@kernel
def cut_off(x: Array) -> None:
    """x: float32 [n], whose entries below 0 become 0."""
    for j in range(len(x)):
        x[j] = max(x[j], float32(0))


@kernel
def normalise_rows(x: Array) -> None:
    for n in range(len(x)):
        row, mean, variance = x[n], float32(0), float32(0)
        for j in range(len(row)):
            mean += row[j]
        mean /= float32(len(row))
        for j in range(len(row)):
            variance += (row[j] - mean) * (row[j] - mean)
        scale = float32(1 / math.sqrt(variance / len(row) + 1e-5))
        for j in range(len(row)):
            row[j] = (row[j] - mean) * scale
