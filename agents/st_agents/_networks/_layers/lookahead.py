"""The `lookahead` network: the layers of `hybrid`, which are also shown the threats of the ending."""

from ..._kernels.cards import UNIT
from ..._kernels.lookahead import LANE_THREATS, MOVE_THREATS
from .._encodings import LOOKAHEAD
from .cards import CardsShape, with_more_inputs
from .design import Design, Inputs, NetworkOutput, Ops, Shapes, linear_layers
from .hybrid import HYBRID_DESIGN

_TO_LOGIT = 4  # A sure win must be able to outweigh a dislike of dozens of logits.


def _weights(shape: CardsShape) -> Shapes:
    shapes = with_more_inputs(HYBRID_DESIGN.weights(shape), LANE_THREATS, MOVE_THREATS)
    return shapes | linear_layers(threats_out=(MOVE_THREATS, 1, False))


def _forward(ops: Ops, shape: CardsShape, batch: Inputs) -> NetworkOutput:
    output = HYBRID_DESIGN.forward(ops, shape, batch)
    threats = ops.exact(ops.features(batch.by_move[0][: len(batch.actions), -MOVE_THREATS:]))
    return output._replace(logits=output.logits + ops.linear("threats_out", threats, _TO_LOGIT / UNIT)[:, 0])


LOOKAHEAD_DESIGN = Design(LOOKAHEAD, CardsShape, _weights, _forward)
