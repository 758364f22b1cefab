"""The `hybrid` network: the layers of `cards`, which are also told what the odds model thinks."""

from ..._kernels.cards import MOVE_WIDTH, UNIT
from ..._kernels.hybrid import ADDED_WIDTH, OF_MOVES
from ..._kernels.odds import SCORE
from .._encodings import HYBRID
from .cards import CARDS_DESIGN, CardsShape, with_more_inputs
from .design import Design, Inputs, NetworkOutput, Ops, Shapes
from .odds import PRIOR

_SCORE = MOVE_WIDTH + OF_MOVES.tolist().index(SCORE)


def _weights(shape: CardsShape) -> Shapes:
    return with_more_inputs(CARDS_DESIGN.weights(shape), ADDED_WIDTH, ADDED_WIDTH) | {"trust": ()}


def _forward(ops: Ops, shape: CardsShape, batch: Inputs) -> NetworkOutput:
    output = CARDS_DESIGN.forward(ops, shape, batch)
    scores = ops.exact(ops.features(batch.by_move[0][: len(batch.actions), _SCORE]))
    return output._replace(logits=output.logits + PRIOR / UNIT * ops.weight("trust") * scores)


HYBRID_DESIGN = Design(HYBRID, CardsShape, _weights, _forward)
