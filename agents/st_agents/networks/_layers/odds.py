"""The `odds` network: one encoder for all lanes, a trunk for the whole game, and a score for each move."""

import numpy as np

from st_env._core.layout import MAX_LANES
from st_env._support import Model

from ..._kernels.odds import SCORE, WIDTH
from .._encodings import ODDS_FEATURES, Encoded
from .design import Design, Opinion, Ops, Shapes, Width, linear_layers

# The layers learn a correction to the odds model's score of a move, times this and a learned `trust`.
PRIOR = 6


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


def _forward(ops: Ops, shape: OddsShape, batch: Encoded) -> Opinion:
    summaries, lanes, moves = map(ops.features, (*batch.by_view, batch.by_move[0]))
    (rows, count), views, owners = lanes.shape[:2], len(batch.counts), batch.owners
    x = ops.linear("lane_in", lanes)
    x += ops.linear("table_to_lane", summaries)[:, None]
    x += ops.weight("place")[:count]
    x = ops.relu(ops.linear("lane_hidden", ops.relu(x)))
    trunk = ops.relu(ops.normal(ops.linear("trunk_in", ops.join([x.sum(1) / 3, summaries], 1))))
    trunk = trunk + ops.relu(ops.normal(ops.linear("trunk_hidden", trunk)))
    x = ops.relu(x + ops.linear("trunk_to_lane", trunk, 1 / 4)[:, None])

    # A move is scored in the light of its lane, or of the trunk if it has none.
    by_lane = ops.linear("lane_to_move", x).reshape(rows * count, -1)
    homes, setting = batch.by_move[1][: len(owners)], np.zeros(len(moves), np.int64)
    setting[: len(owners)] = np.where(homes < 0, rows * count + owners, owners * count + homes)
    y = ops.add_rows(
        ops.linear("move_in", moves), ops.join([by_lane, ops.linear("trunk_to_move", trunk)], 0), setting
    )
    y = ops.exact(ops.relu(ops.linear("move_hidden", y)))
    logits = ops.linear("logit", y)[:, 0] + PRIOR * ops.weight("trust") * ops.exact(moves[:, SCORE])
    values = ops.tanh(ops.linear("value", ops.exact(trunk[:views]))[:, 0] / 8)
    taken = ops.tanh(ops.linear("lane_value", ops.exact(x[:views]))[..., 0])
    return Opinion(logits[: len(owners)], values, taken)


ODDS = Design(ODDS_FEATURES, OddsShape, _weights, _forward, {})
