"""The odds model's chances and opinions, as further columns beside the features of `cards`."""

import numpy as np

from st_env._core.jit import kernel
from st_env._core.layout import COLOUR_RUN, RUN, Array

from ..arrays import float32
from ..cards import as_stored
from ..encoding1 import BEST_CHANGE, CHANCE, WORTH
from ..odds import EXPECTED, HELD, OPINIONS, REACH, SIDE_WIDTH

_KINDS = range(RUN, COLOUR_RUN + 1)
_SIDE = (EXPECTED, *(REACH + kind for kind in _KINDS), *(HELD + kind for kind in _KINDS))
# Columns of encoding 1. The others say nothing that `cards` does not.
OF_LANES = np.array([*_SIDE, *(SIDE_WIDTH + column for column in _SIDE), CHANCE, WORTH, BEST_CHANGE])
OF_MOVES = np.array([*_SIDE, *OPINIONS])
ADDED_WIDTH = 24


@kernel
def add_columns(features: Array, columns: Array, start: int, out: Array) -> None:
    """From int16 [N, WIDTH], the bits of bfloat16, into int8 [N, any], from its column `start` on.

    Against numpy's `take`, `clip` and casts: 8 times as fast for one view, and 1.2 for 256.
    """
    words = np.empty(len(columns), np.int32)
    values = words.view(float32)
    for n in range(len(out)):
        source, target = features[n], out[n, start:]
        for j in range(len(columns)):
            words[j] = source[columns[j]] << 16
        for j in range(len(columns)):
            target[j] = as_stored(values[j])
