"""The `cards` network, in which the moves see each other.

They form a grid of cards by lanes. A pooled row says what else a card could do, and a pooled column
what else a lane could get. No lane has a weight of its own, so a mirrored table gets mirrored opinions.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from st_env._support import Int, Model

from ..._kernels.cards import LANE_WIDTH, MOVE_WIDTH, SUMMARY_WIDTH, UNIT
from .._encodings import CARDS, Encoded, padded
from .design import Design, Opinion, Ops, Shapes, Width, linear_layers


class CardsShape(Model):
    lane: Width = 96
    trunk: Width = 192
    move: Width = 64
    head: Width = 32
    neighbours: Annotated[Int, Field(ge=0, le=2048)] = 0  # What a stone tells those near it. ST2 needs none.


def _weights(shape: CardsShape) -> Shapes:
    lane, trunk, move, head, near = shape.lane, shape.trunk, shape.move, shape.head, shape.neighbours
    return linear_layers(
        lane_in=(LANE_WIDTH, lane, False),
        summary_to_lane=(SUMMARY_WIDTH, lane),
        lane_hidden=(lane, lane),
        move_in=(MOVE_WIDTH, move, False),
        lane_to_move=(lane, move),
        summary_to_move=(SUMMARY_WIDTH, move),
        move_hidden=(move, move),
        column_to_lane=(move, lane),
        row_hidden=(move, move),
        trunk_in=(lane + move + SUMMARY_WIDTH, trunk),
        trunk_hidden=(trunk, trunk),
        trunk_to_lane=(trunk, lane),
        head_in=(move, head, False),
        lane_to_head=(lane, head),
        row_to_head=(2 * move, head, False),
        trunk_to_head=(trunk, head),
        logit=(head, 1, False),
        value=(trunk, 1),
        lane_value=(lane, 1),
        move_value=(move, 1),
    ) | (linear_layers(to_near=(lane, near), from_near=(2 * near, lane, False)) if near else {})


def _grid(batch: Encoded, views: int, lanes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each move's column and row, and each row's view. Rows of padding get a spare column, row and view."""
    (_, homes, firsts), owners = batch.by_move, batch.owners
    columns = np.full(len(homes), views * (lanes + 1))
    columns[: len(owners)] = np.where(
        homes[: len(owners)] < 0, views * lanes + owners, owners * lanes + homes[: len(owners)]
    )
    rows, real = np.cumsum(firsts) - 1, owners[firsts[: len(owners)]]
    rows[len(owners) :] = len(real)
    row_owners = np.full(padded(len(real) + 1, 32), views)
    row_owners[: len(real)] = real
    return columns, rows, row_owners


def _beside(ops: Ops, x: Any) -> Any:
    """For each lane, the sums of the lanes one and two places away."""
    count, edge = x.shape[1], x[:, :1] * 0
    wide = ops.join([edge, edge, x, edge, edge], 1)
    return ops.join(
        [wide[:, 2 - far : 2 - far + count] + wide[:, 2 + far : 2 + far + count] for far in (1, 2)], 2
    )


def _forward(ops: Ops, shape: CardsShape, batch: Encoded) -> Opinion:
    summaries, lanes, moves = map(ops.features, (*batch.by_view, batch.by_move[0]))
    summaries, (views, count) = summaries / UNIT, lanes.shape[:2]
    columns, rows, row_owners = _grid(batch, views, count)

    def by_column(of_lanes: Any, of_views: Any) -> Any:
        return ops.join([of_lanes.reshape(views * count, -1), of_views, of_views[:1]], 0)

    x = ops.linear("lane_in", lanes, 1 / UNIT)
    x += ops.linear("summary_to_lane", summaries)[:, None]
    x = ops.relu(ops.linear("lane_hidden", ops.relu(x)))
    settings = by_column(ops.linear("lane_to_move", x), ops.linear("summary_to_move", summaries))
    y = ops.relu(
        ops.linear("move_hidden", ops.add_rows(ops.linear("move_in", moves, 1 / UNIT), settings, columns))
    )

    in_column, in_row = ops.pool(y, (columns, len(settings)), (rows, len(row_owners)))
    card = ops.relu(ops.linear("row_hidden", in_row, 1 / 2))
    (hand,) = ops.pool(card, (row_owners, views + 1))
    x = ops.relu(x + ops.linear("column_to_lane", in_column[: views * count], 1 / 2).reshape(x.shape))
    if shape.neighbours:
        x = ops.relu(x + ops.linear("from_near", _beside(ops, ops.relu(ops.linear("to_near", x))), 1 / 2))
    trunk = ops.relu(
        ops.normal(ops.linear("trunk_in", ops.join([x.sum(1) / 3, hand[:views] / 2, summaries], 1)))
    )
    trunk = trunk + ops.relu(ops.normal(ops.linear("trunk_hidden", trunk)))
    x = ops.relu(x + ops.linear("trunk_to_lane", trunk, 1 / 4)[:, None])

    whole = ops.linear("trunk_to_head", trunk, 1 / 2)
    z = ops.linear("head_in", y)
    z += ops.rows(ops.linear("row_to_head", ops.join([in_row, card], 1), 1 / 2), rows)
    z = ops.add_rows(z, by_column(ops.linear("lane_to_head", x) + whole[:, None], whole), columns)
    real = len(batch.counts)
    logits = ops.linear("logit", ops.exact(z))[: len(batch.actions), 0]
    values = ops.tanh(ops.linear("value", ops.exact(trunk[:real]))[:, 0] / 8)
    taken = ops.tanh(ops.linear("lane_value", ops.exact(x[:real]))[..., 0])
    after = ops.tanh(ops.exact(ops.linear("move_value", y))[: len(logits), 0]) if ops.learning else None
    return Opinion(logits, values, taken, after)


# No move may be pruned: that would change the pooled rows.
_SETTINGS = {"learning_rate": 0.008, "games": 128, "minibatch": 512, "keep": 0.5, "prune": 0.0}
CARDS_DESIGN = Design(CARDS, CardsShape, _weights, _forward, _SETTINGS)
