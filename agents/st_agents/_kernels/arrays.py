"""The types of the arrays and numbers that kernels hand each other."""

from typing import Annotated, Any

import numba
import numpy as np

from st_env._core.layout import Array

# In a kernel the annotation `float` means this type, and plain literals would widen it.
float32: Any = np.float32

MAX_MOVES = 192  # Legal at once: a full hand on every lane, with retreats and claims.

type Rows = Annotated[Array, numba.float32[:, ::1]]
type Floats = Annotated[Array, numba.float32[::1]]
type Integers = Annotated[Array, numba.int64[::1]]
type Bytes = Annotated[Array, numba.int8[::1]]
