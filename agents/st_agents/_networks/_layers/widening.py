"""Giving a trained network with the layers of `cards` more units, so that it need not start again.

Like Net2Net (Chen, Goodfellow and Shlens, 2016), it keeps the function that the network computes.
"""

from typing import Any

import numpy as np

from .cards import CardsShape
from .design import Shapes


def _input_parts(name: str, shape: CardsShape, inputs: int) -> list[int]:
    """The widths of the arrays that are joined into a layer's inputs."""
    first = {"trunk_in.weight": [shape.lane, shape.move], "row_to_head.weight": [shape.move]}.get(name, [])
    return [*first, inputs - sum(first)]


def widened(
    weights: dict[str, Any], old: CardsShape, new: CardsShape, sizes: Shapes
) -> dict[str, np.ndarray]:
    """Weights of these sizes. A new unit is a copy of an old one, and as yet nothing listens to it.

    The outputs stay the same, except that normalising shifts them a little if such a layer grows
    by other than a whole factor.
    """
    grown = {}
    for name, size in sizes.items():
        array = np.asarray(weights[name])
        if len(size) == 2:
            had, wanted = _input_parts(name, old, array.shape[1]), _input_parts(name, new, size[1])
            parts = zip(np.split(array, np.cumsum(had)[:-1], 1), wanted, strict=True)
            array = np.hstack([np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part, width in parts])
        grown[name] = array.take(np.arange(size[0]), 0, mode="wrap") if size else array
    return grown
