"""The `hybrid` network: the layers of `cards`, which are also told what the odds model thinks."""

from typing import Any

import numpy as np

from ..._kernels.cards import MOVE_WIDTH, UNIT
from ..._kernels.hybrid import ADDED_WIDTH, OF_MOVES
from ..._kernels.odds import SCORE
from .._encodings import HYBRID
from .cards import CARDS_DESIGN, CardsShape
from .design import Design, Inputs, NetworkOutput, Ops, Shapes
from .odds import PRIOR

_WIDENED = ("lane_in.weight", "move_in.weight")
_SCORE = MOVE_WIDTH + OF_MOVES.tolist().index(SCORE)


def _weights(shape: CardsShape) -> Shapes:
    shapes = CARDS_DESIGN.weights(shape)
    return (
        shapes | {name: (shapes[name][0], shapes[name][1] + ADDED_WIDTH) for name in _WIDENED} | {"trust": ()}
    )


def _forward(ops: Ops, shape: CardsShape, batch: Inputs) -> NetworkOutput:
    output = CARDS_DESIGN.forward(ops, shape, batch)
    scores = ops.exact(ops.features(batch.by_move[0][: len(batch.actions), _SCORE]))
    return output._replace(logits=output.logits + PRIOR / UNIT * ops.weight("trust") * scores)


def from_cards(weights: dict[str, Any]) -> dict[str, np.ndarray]:
    """The weights of a hybrid that plays just as a network of the kind `cards` with these does."""
    wider = {name: np.pad(weights[name], [(0, 0), (0, ADDED_WIDTH)]) for name in _WIDENED}
    return (
        {name: np.asarray(each) for name, each in weights.items()}
        | wider
        | {"trust": np.zeros((), np.float32)}
    )


HYBRID_DESIGN = Design(HYBRID, CardsShape, _weights, _forward)
