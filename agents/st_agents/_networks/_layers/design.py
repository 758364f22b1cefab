"""What a network's layers are written in."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Protocol

from pydantic import Field

from st_env._support import Int, Model

Width = Annotated[Int, Field(ge=8, le=2048)]
Depth = Annotated[Int, Field(ge=0, le=16)]
Shapes = dict[str, tuple[int, ...]]


class Inputs(Protocol):
    """An `Encoded`, or the same as tensors on a device."""

    @property
    def by_view(self) -> tuple[Any, ...]: ...

    @property
    def by_move(self) -> tuple[Any, ...]: ...

    @property
    def counts(self) -> Any: ...

    @property
    def actions(self) -> Any: ...

    @property
    def owners(self) -> Any: ...

    @property
    def grid_rows(self) -> int: ...


class Ops(Protocol):
    """Operations on the arrays of one library, with one set of weights.

    None has a result whose shape depends on an array's entries, since a GPU would have to be waited for.
    """

    learning: bool

    def index(self, size: int, entry: int) -> Any:
        """int64 [size], filled with this entry."""

    def where(self, condition: Any, x: Any, y: Any) -> Any: ...

    def features(self, stored: Any) -> Any:
        """From int8 as it is, or from int16 as the bits of bfloat16."""

    def exact(self, x: Any) -> Any:
        """In float32, if the layers work in less."""

    def weight(self, name: str) -> Any: ...

    def linear(self, name: str, x: Any, scale: float = 1) -> Any: ...

    def relu(self, x: Any) -> Any:
        """It may overwrite x."""

    def tanh(self, x: Any) -> Any: ...

    def normal(self, x: Any) -> Any:
        """Each row with mean 0 and variance 1. Without this, most units of a trunk die early in training."""

    def join(self, parts: list[Any], axis: int) -> Any: ...

    def rows(self, x: Any, index: Any) -> Any: ...

    def add_rows(self, x: Any, rows: Any, index: Any) -> Any:
        """relu(x + rows[index]). It may overwrite x."""

    def pool(self, x: Any, *groupings: tuple[Any, int]) -> tuple[Any, ...]:
        """For each index and number of groups, the root of the sum of the squares of each group's rows."""


class NetworkOutput(NamedTuple):
    """What a network says of B views with N legal moves. All but the logits is the mover's, -1 to 1."""

    logits: Any  # [N]
    values: Any  # [B]
    lanes: Any = None  # [B, L]: who will claim each lane. Forecasts serve only to teach the layers.
    after: Any = None  # [N]: the same for each move's own lane, once that move is made.


class Design(NamedTuple):
    """A network's layers. No weight depends on the rules."""

    encoding: int
    shape: type[Model]
    weights: Callable[[Any], Shapes]
    forward: Callable[[Ops, Any, Inputs], NetworkOutput]


def move_columns(ops: Ops, batch: Inputs, padding: int) -> Any:
    """int64 [N or more]: each move's place among all the lanes, and then the views for moves without one."""
    (views, lanes), move_views = batch.by_view[1].shape[:2], batch.owners
    move_lanes, columns = batch.by_move[1][: len(move_views)], ops.index(len(batch.by_move[1]), padding)
    columns[: len(move_views)] = ops.where(
        move_lanes < 0, views * lanes + move_views, move_views * lanes + move_lanes
    )
    return columns


def linear_layers(**layers: tuple[int, int] | tuple[int, int, bool]) -> Shapes:
    """From each layer's inputs and outputs. A third entry, False, leaves out its bias."""
    shapes: Shapes = {}
    for name, (inputs, outputs, *without_bias) in layers.items():
        shapes |= {f"{name}.weight": (outputs, inputs)} | (
            {} if without_bias else {f"{name}.bias": (outputs,)}
        )
    return shapes
