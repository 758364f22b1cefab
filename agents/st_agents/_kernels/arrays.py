"""The types of the arrays and numbers that kernels hand each other."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from st_env._core.layout import Array

# In a kernel the annotation `float` means this type, and plain literals would widen it.
float32: Any = np.float32

MAX_MOVES = 192  # Legal at once: a full hand on every lane, with retreats and claims.

Rows: TypeAlias = Annotated[Array, numba.float32[:, ::1]]
Floats: TypeAlias = Annotated[Array, numba.float32[::1]]
Integers: TypeAlias = Annotated[Array, numba.int64[::1]]
Bytes: TypeAlias = Annotated[Array, numba.int8[::1]]
