"""The `cards` network, in which the moves see each other.

They form a grid of cards by lanes. A pooled row says what else a card could do, and a pooled column
what else a lane could get. No lane has a weight of its own, so a mirrored table gets mirrored outputs.
Such pooling is that of Deep Sets (Zaheer and others, 2017), over both axes of the grid.

Each unit of depth is a residual block that passes messages over the grid again. By then a move knows how the
whole game stands, so a card can be saved for the lane that matters.
"""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from st_env._support import Int, Model
from st_env.pickles import pickled_in

from ..._kernels.cards import LANE_WIDTH, MOVE_WIDTH, SUMMARY_WIDTH, UNIT
from ..._migrations import pickled_cards_shape
from .._encodings import CARDS, padded
from .design import Depth, Design, Inputs, NetworkOutput, Ops, Shapes, Width, linear_layers, move_columns

# Fixed scales, which keep sums and pooled rows near the size of a layer's other inputs. Weights rest on them.
_POOLED, _TO_HEAD, _TO_LANE, _TO_VALUE, _LANE_SUM = 1 / 2, 1 / 2, 1 / 4, 1 / 8, 3


@pickled_in("st_agents")
class CardsShape(Model):
    lane: Width = 96
    trunk: Width = 192
    move: Width = 64
    head: Width = 32
    neighbours: Annotated[Int, Field(ge=0, le=2048)] = 0  # What a stone tells those near it. ST2 needs none.
    depth: Depth = 0

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(pickled_cards_shape(state))


def _neighbour_weights(shape: CardsShape) -> Shapes:
    lane, near = shape.lane, shape.neighbours
    return linear_layers(to_near=(lane, near), from_near=(2 * near, lane, False)) if near else {}


def _block_weights(shape: CardsShape) -> Shapes:
    """The layers named `_out` start at zero, so that a new block changes nothing."""
    lane, trunk, move, head = shape.lane, shape.trunk, shape.move, shape.head
    return linear_layers(
        move_in=(move, head, False),
        card_to_move=(move, head, False),
        lane_to_move=(lane, head, False),
        trunk_to_move=(trunk, head),
        move_hidden=(head, head),
        lane_in=(lane, lane),
        column_to_lane=(head, lane, False),
        card_in=(move, move),
        row_to_card=(head, move, False),
        trunk_in=(trunk, trunk),
        lanes_to_trunk=(lane, trunk, False),
        hand_to_trunk=(move, trunk, False),
        trunk_to_lane=(trunk, lane),
        move_out=(head, move, False),
        card_out=(move, move, False),
        lane_out=(lane, lane, False),
        trunk_out=(trunk, trunk, False),
    ) | _neighbour_weights(shape)


def _weights(shape: CardsShape) -> Shapes:
    lane, trunk, move, head = shape.lane, shape.trunk, shape.move, shape.head
    first = linear_layers(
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
    ) | _neighbour_weights(shape)
    block = _block_weights(shape).items()
    return first | {f"block{i}_{name}": size for i in range(shape.depth) for name, size in block}


def with_more_inputs(shapes: Shapes, of_lanes: int, of_moves: int) -> Shapes:
    """For an encoding that appends so many columns."""
    added = {"lane_in.weight": of_lanes, "move_in.weight": of_moves}
    return shapes | {name: (shapes[name][0], shapes[name][1] + more) for name, more in added.items()}


class _Grid(NamedTuple):
    """Where the N moves of B views lie, in C columns and R rows. Padding has a column, row and view."""

    columns: Any  # [N]. A view has a column for each lane, and one for its moves without a lane.
    rows: Any  # [N]. A row is a card, or a kind of move without one.
    row_views: Any  # [R]
    views: int
    lanes: int

    @classmethod
    def of(cls, ops: Ops, batch: Inputs) -> Self:
        (views, lanes), begins_row, moves = batch.by_view[1].shape[:2], batch.by_move[2], len(batch.actions)
        rows = ops.index(len(begins_row), batch.grid_rows)
        rows[:moves] = begins_row[:moves].cumsum(0) - 1
        row_views = ops.index(padded(batch.grid_rows + 1, 32), views)
        row_views[rows[:moves]] = batch.owners
        return cls(move_columns(ops, batch, views * (lanes + 1)), rows, row_views, views, lanes)

    @property
    def column_count(self) -> int:
        return self.views * (self.lanes + 1) + 1

    def by_column(self, ops: Ops, of_lanes: Any, of_views: Any) -> Any:
        """[C, width], from [B, L, width] and [B, width]."""
        return ops.join([of_lanes.reshape(self.views * self.lanes, -1), of_views, of_views[:1]], 0)


def _neighbour_sums(ops: Ops, lanes: Any) -> Any:
    """[B, L, 2 * width]: for each lane, the sums of the lanes one and two places away."""
    count, edge = lanes.shape[1], lanes[:, :1] * 0
    wide = ops.join([edge, edge, lanes, edge, edge], 1)
    return ops.join(
        [wide[:, 2 - far : 2 - far + count] + wide[:, 2 + far : 2 + far + count] for far in (1, 2)], 2
    )


def _encode_lanes(ops: Ops, lane_features: Any, table: Any) -> Any:
    """[B, L, lane]: each lane, in the light of the whole game."""
    lanes = ops.linear("lane_in", lane_features, 1 / UNIT)
    lanes += ops.linear("summary_to_lane", table)[:, None]
    return ops.relu(ops.linear("lane_hidden", ops.relu(lanes)))


def _encode_moves(ops: Ops, move_features: Any, lanes: Any, table: Any, grid: _Grid) -> Any:
    """[N, move]: each move, in the light of its lane, or of the whole game if it has none."""
    context = grid.by_column(ops, ops.linear("lane_to_move", lanes), ops.linear("summary_to_move", table))
    moves = ops.add_rows(ops.linear("move_in", move_features, 1 / UNIT), context, grid.columns)
    return ops.relu(ops.linear("move_hidden", moves))


def _update_lanes(ops: Ops, shape: CardsShape, lanes: Any, columns: Any, grid: _Grid) -> Any:
    """[B, L, lane]: each lane hears what it could get, and in ST1 how its neighbours stand."""
    offers = ops.linear("column_to_lane", columns[: grid.views * grid.lanes], _POOLED)
    lanes = ops.relu(lanes + offers.reshape(lanes.shape))
    if not shape.neighbours:
        return lanes
    nearby = _neighbour_sums(ops, ops.relu(ops.linear("to_near", lanes)))
    return ops.relu(lanes + ops.linear("from_near", nearby, _POOLED))


def _encode_game(ops: Ops, lanes: Any, hand: Any, table: Any) -> Any:
    """[B, trunk]: all the lanes, the hand [B, move] and the table, through a residual block."""
    whole = ops.join([lanes.sum(1) / _LANE_SUM, hand * _POOLED, table], 1)
    trunk = ops.relu(ops.normal(ops.linear("trunk_in", whole)))
    return trunk + ops.relu(ops.normal(ops.linear("trunk_hidden", trunk)))


class _Embeddings(NamedTuple):
    moves: Any  # [N, move]
    cards: Any  # [R, move]
    lanes: Any  # [B, L, lane]
    trunk: Any  # [B, trunk]


def _block(ops: Ops, shape: CardsShape, number: int, old: _Embeddings, grid: _Grid) -> _Embeddings:
    """From the whole game down to the moves, and back up through the lanes and the cards."""

    def layer(name: str, x: Any, scale: float = 1) -> Any:
        return ops.linear(f"block{number}_{name}", x, scale)

    def activated(x: Any) -> Any:
        return ops.relu(ops.normal(x.reshape(-1, x.shape[-1]))).reshape(x.shape)

    of_game = layer("trunk_to_move", old.trunk, _TO_HEAD)
    context = grid.by_column(ops, layer("lane_to_move", old.lanes) + of_game[:, None], of_game)
    moves = layer("move_in", old.moves)
    moves += ops.rows(layer("card_to_move", old.cards), grid.rows)
    moves = activated(layer("move_hidden", ops.add_rows(moves, context, grid.columns)))

    columns, rows = ops.pool(moves, (grid.columns, grid.column_count), (grid.rows, len(grid.row_views)))
    cards = activated(layer("card_in", old.cards) + layer("row_to_card", rows, _POOLED))
    (hand,) = ops.pool(cards, (grid.row_views, grid.views + 1))
    offers = layer("column_to_lane", columns[: grid.views * grid.lanes], _POOLED)
    lanes = activated(layer("lane_in", old.lanes) + offers.reshape(old.lanes.shape))
    if shape.neighbours:
        nearby = _neighbour_sums(ops, ops.relu(layer("to_near", lanes)))
        lanes = ops.relu(lanes + layer("from_near", nearby, _POOLED))

    trunk = layer("trunk_in", old.trunk, _TO_HEAD) + layer("hand_to_trunk", hand[: grid.views], _POOLED)
    trunk = activated(trunk + layer("lanes_to_trunk", lanes.sum(1), 1 / _LANE_SUM))
    lanes = ops.relu(lanes + layer("trunk_to_lane", trunk)[:, None])
    changes = map(layer, ("move_out", "card_out", "lane_out", "trunk_out"), (moves, cards, lanes, trunk))
    return _Embeddings(*(each + change for each, change in zip(old, changes, strict=True)))


def _policy_head(ops: Ops, moves: Any, rows: Any, lanes: Any, trunk: Any, grid: _Grid) -> Any:
    """[N]: a logit for each move, from itself, its row [R, 2 * move], its lane and the trunk."""
    of_game = ops.linear("trunk_to_head", trunk, _TO_HEAD)
    hidden = ops.linear("head_in", moves)
    hidden += ops.rows(ops.linear("row_to_head", rows, _POOLED), grid.rows)
    context = grid.by_column(ops, ops.linear("lane_to_head", lanes) + of_game[:, None], of_game)
    return ops.linear("logit", ops.exact(ops.add_rows(hidden, context, grid.columns)))[:, 0]


def _forward(ops: Ops, shape: CardsShape, batch: Inputs) -> NetworkOutput:
    table, lane_features, move_features = map(ops.features, (*batch.by_view, batch.by_move[0]))
    table, grid = table / UNIT, _Grid.of(ops, batch)
    lanes = _encode_lanes(ops, lane_features, table)  # [B, L, lane]
    moves = _encode_moves(ops, move_features, lanes, table, grid)  # [N, move]

    # [C, move]: what else a lane could get. [R, move]: what else a card could do.
    columns, rows = ops.pool(moves, (grid.columns, grid.column_count), (grid.rows, len(grid.row_views)))
    cards = ops.relu(ops.linear("row_hidden", rows, _POOLED))  # [R, move]
    (hand,) = ops.pool(cards, (grid.row_views, grid.views + 1))
    lanes = _update_lanes(ops, shape, lanes, columns, grid)
    trunk = _encode_game(ops, lanes, hand[: grid.views], table)  # [B, trunk]
    lanes = ops.relu(lanes + ops.linear("trunk_to_lane", trunk, _TO_LANE)[:, None])
    for number in range(shape.depth):
        moves, cards, lanes, trunk = _block(ops, shape, number, _Embeddings(moves, cards, lanes, trunk), grid)

    views, legal = len(batch.counts), len(batch.actions)  # The rest is padding.
    return NetworkOutput(
        logits=_policy_head(ops, moves, ops.join([rows, cards], 1), lanes, trunk, grid)[:legal],
        values=ops.tanh(ops.linear("value", ops.exact(trunk[:views]))[:, 0] * _TO_VALUE),
        lanes=ops.tanh(ops.linear("lane_value", ops.exact(lanes[:views]))[..., 0]),
        after=ops.tanh(ops.exact(ops.linear("move_value", moves))[:legal, 0]) if ops.learning else None,
    )


CARDS_DESIGN = Design(CARDS, CardsShape, _weights, _forward)
