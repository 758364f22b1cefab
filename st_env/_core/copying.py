"""Copying a game's record. numba's own assignment moves it byte by byte, ten times as slowly."""

from typing import Any

from numba import intp, void
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import COMPILED
from .layout import STATE, State


def _plain(target: State, source: State) -> None:
    for name in STATE.names or ():
        target[name] = source[name]


def _compiled(typing: Any, target: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], context.get_constant(intp, 1), STATE.itemsize)

    return void(target, source), emit


copy_state: Any = intrinsic(_compiled) if COMPILED else _plain
