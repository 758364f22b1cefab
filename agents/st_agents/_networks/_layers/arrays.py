"""The built-in networks on numpy, which is how they play."""

from typing import Any

import numpy as np

from st_env._support import Model
from st_env.pickles import pickled_in

from ..._kernels import add_rows, aligned, cut_off, normalise_rows, pool_rows, product
from .._encodings import Encoded
from .cards import CARDS_DESIGN
from .design import NetworkOutput
from .hybrid import HYBRID_DESIGN
from .lookahead import LOOKAHEAD_DESIGN
from .odds import ODDS

DESIGNS = {"odds": ODDS, "cards": CARDS_DESIGN, "hybrid": HYBRID_DESIGN, "lookahead": LOOKAHEAD_DESIGN}
SEE_CARDS = ("cards", "hybrid", "lookahead")  # Each has the inputs of the one before, and more.

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it gives the layers'
# arrays back to the system after every pass, and a third of the time goes to faulting them in again.
np.empty(30 << 20, np.uint8)


@pickled_in("st_agents")
class ArrayNetwork:
    """It is its own `Ops`."""

    learning = False

    def __init__(self, kind: str, shape: Model, weights: dict[str, np.ndarray]) -> None:
        self.kind, self.shape, self.encoding = kind, shape, DESIGNS[kind].encoding
        self._weights = {name: np.asarray(each).astype(np.float32) for name, each in weights.items()}
        self._layers: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def infer(self, batch: Encoded) -> NetworkOutput:
        return DESIGNS[self.kind].forward(self, self.shape, batch)

    def index(self, size: int, entry: int) -> np.ndarray:
        return np.full(size, entry)

    def where(self, condition: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.where(condition, x, y)

    def features(self, stored: np.ndarray) -> np.ndarray:
        if stored.dtype == np.int8:
            return stored.astype(np.float32)
        return np.left_shift(stored, 16, dtype=np.int32).view(np.float32)

    def exact(self, x: np.ndarray) -> np.ndarray:
        return x

    def weight(self, name: str) -> np.ndarray:
        return self._weights[name]

    def linear(self, name: str, x: np.ndarray, scale: float = 1) -> np.ndarray:
        if name not in self._layers:
            matrix, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
            zeros = np.zeros(len(matrix), np.float32)
            self._layers[name] = aligned(matrix.T * scale), zeros if bias is None else bias * scale
        matrix, bias = self._layers[name]
        y = product(x.reshape(-1, len(matrix)), matrix, bias)
        return y if x.ndim == 2 else y.reshape(*x.shape[:2], -1)

    def relu(self, x: np.ndarray) -> np.ndarray:
        cut_off(x.reshape(-1))
        return x

    def tanh(self, x: np.ndarray) -> np.ndarray:
        return np.tanh(x)

    def normal(self, x: np.ndarray) -> np.ndarray:
        normalise_rows(x)
        return x

    def join(self, parts: list[Any], axis: int) -> np.ndarray:
        return np.concatenate(parts, axis)

    def rows(self, x: np.ndarray, index: np.ndarray) -> np.ndarray:
        return x.take(index, 0)

    def add_rows(self, x: np.ndarray, rows: np.ndarray, index: np.ndarray) -> np.ndarray:
        add_rows(x, rows, index)
        return x

    def pool(self, x: np.ndarray, *groupings: tuple[np.ndarray, int]) -> tuple[np.ndarray, ...]:
        pooled = tuple(np.empty((groups, x.shape[1]), np.float32) for _, groups in groupings)
        for (index, _), out in zip(groupings, pooled, strict=True):
            pool_rows(x, index, out)
        return pooled
