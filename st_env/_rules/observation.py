"""The layout of an observation, declared once; offsets, size and bounds follow from it."""

import math

import numpy as np

from .._core.layout import MAX_SIDE, OBSERVATION_PARTS
from .._core.observe import LANE_COLUMNS, TABLE_COLUMNS
from .options import Options

_COUNTS = (
    *("deck", "tactic_deck", "their_hand", "their_tactics", "cauldrons", "passes", "draws", "returns"),
    *("my_tactics_played", "their_tactics_played", "my_jokers_played", "their_jokers_played"),
)
_MOST = np.iinfo(np.int8).max


def observation_parts(options: Options) -> dict[str, tuple[int, ...]]:
    """Name and shape of each part, in storage order. The viewer's side comes first."""
    cards = options.colours * (options.max_value - options.min_value + 1) + len(options.tactics)
    shapes: list[tuple[int, ...]] = [
        (cards,),
        (cards,),
        (2, options.lanes, cards),
        (options.lanes, len(LANE_COLUMNS)),
        (len(TABLE_COLUMNS),),
    ]
    if options.tactics:
        shapes += [(cards,), (cards,), (len(options.tactics),), (cards,)]
    parts = dict(zip(OBSERVATION_PARTS, shapes, strict=False))
    return parts if options.max_retreats is None else parts | {"retreats": (1,)}


def part_offsets(options: Options) -> list[int]:
    """Where each part starts, and last the size of the whole."""
    return np.cumsum([0, *(math.prod(shape) for shape in observation_parts(options).values())]).tolist()


def split(options: Options, observation: np.ndarray) -> dict[str, np.ndarray]:
    """The named parts of observations [..., size], sharing their memory."""
    offsets = part_offsets(options)
    return {
        name: observation[..., start:end].reshape(*observation.shape[:-1], *shape)
        for (name, shape), start, end in zip(
            observation_parts(options).items(), offsets, offsets[1:], strict=False
        )
    }


def upper_bounds(options: Options) -> np.ndarray:
    """int8 [size]: a value that no entry exceeds. None is ever below 0."""
    high = np.ones(part_offsets(options)[-1], np.int8)
    parts = split(options, high)
    parts["sides"][:] = MAX_SIDE
    parts["lanes"][:, : LANE_COLUMNS.index("my_priority")] = MAX_SIDE
    parts["table"][[TABLE_COLUMNS.index(name) for name in _COUNTS]] = _MOST
    if options.tactics:
        parts["known_deck"][:] = _MOST
    if options.max_retreats is not None:
        parts["retreats"][:] = _MOST
    return high
