"""The `odds` network: one encoder for all lanes, a trunk for the whole game, and a score for each move."""

from typing import Any

from st_env._core.layout import MAX_LANES
from st_env._support import Model
from st_env.pickles import pickled_in

from ..._kernels.odds import SCORE, WIDTH
from .._encodings import ODDS_FEATURES
from .design import Design, Inputs, NetworkOutput, Ops, Shapes, Width, linear_layers, move_columns

# The layers learn a correction to the odds model's score of a move, times this and a learned `trust`.
PRIOR = 6
_TO_LANE, _TO_VALUE, _LANE_SUM = 1 / 4, 1 / 8, 3  # Fixed scales, as in `cards`.


@pickled_in("st_agents")
class OddsShape(Model):
    lane: Width = 96
    trunk: Width = 192
    move: Width = 64


def _weights(shape: OddsShape) -> Shapes:
    lane, trunk, move = shape.lane, shape.trunk, shape.move
    return {"place": (MAX_LANES, lane), "trust": ()} | linear_layers(
        lane_in=(WIDTH, lane, False),
        table_to_lane=(WIDTH, lane),
        lane_hidden=(lane, lane),
        trunk_in=(lane + WIDTH, trunk),
        trunk_hidden=(trunk, trunk),
        trunk_to_lane=(trunk, lane),
        lane_to_move=(lane, move),
        trunk_to_move=(trunk, move),
        move_in=(WIDTH, move, False),
        move_hidden=(move, move // 2),
        logit=(move // 2, 1, False),
        value=(trunk, 1),
        lane_value=(lane, 1),
    )


def _encode(ops: Ops, table: Any, lane_features: Any) -> tuple[Any, Any]:
    """The lanes [B, L, lane] and the trunk [B, trunk], each in the light of the other."""
    lanes = ops.linear("lane_in", lane_features)
    lanes += ops.linear("table_to_lane", table)[:, None]
    lanes += ops.weight("place")[: lanes.shape[1]]
    lanes = ops.relu(ops.linear("lane_hidden", ops.relu(lanes)))
    trunk = ops.relu(ops.normal(ops.linear("trunk_in", ops.join([lanes.sum(1) / _LANE_SUM, table], 1))))
    trunk = trunk + ops.relu(ops.normal(ops.linear("trunk_hidden", trunk)))
    return ops.relu(lanes + ops.linear("trunk_to_lane", trunk, _TO_LANE)[:, None]), trunk


def _policy_head(ops: Ops, move_features: Any, lanes: Any, trunk: Any, batch: Inputs) -> Any:
    """[N]: each move is scored in the light of its lane, or of the trunk if it has none."""
    by_lane = ops.linear("lane_to_move", lanes).reshape(lanes.shape[0] * lanes.shape[1], -1)
    context = ops.join([by_lane, ops.linear("trunk_to_move", trunk)], 0)
    moves = ops.add_rows(ops.linear("move_in", move_features), context, move_columns(ops, batch, 0))
    correction = ops.linear("logit", ops.exact(ops.relu(ops.linear("move_hidden", moves))))[:, 0]
    return correction + PRIOR * ops.weight("trust") * ops.exact(move_features[:, SCORE])


def _forward(ops: Ops, shape: OddsShape, batch: Inputs) -> NetworkOutput:
    table, lane_features, move_features = map(ops.features, (*batch.by_view, batch.by_move[0]))
    lanes, trunk = _encode(ops, table, lane_features)
    views, legal = len(batch.counts), len(batch.actions)  # The rest is padding.
    return NetworkOutput(
        logits=_policy_head(ops, move_features, lanes, trunk, batch)[:legal],
        values=ops.tanh(ops.linear("value", ops.exact(trunk[:views]))[:, 0] * _TO_VALUE),
        lanes=ops.tanh(ops.linear("lane_value", ops.exact(lanes[:views]))[..., 0]),
    )


ODDS = Design(ODDS_FEATURES, OddsShape, _weights, _forward)
