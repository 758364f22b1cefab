"""The two inner loops of the odds model, as vector instructions: numba unrolls them into scalar code."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32
from numba.core import cgutils
from numba.extending import intrinsic

from st_env._core.jit import COMPILED
from st_env._core.layout import KIND, Array

from ..instructions import INDEX, entry_at, load, spread, store
from .work import CHANCE, OUTCOMES, STRENGTH

_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, OUTCOMES)
_KINDS = [float(i // 3 * KIND) for i in range(OUTCOMES)]
_TINY = 1e-20


def plain_settle(outlook: Array) -> float:
    """Turn each outcome's total, weighted by its chance, into its strength. Returns the expected total."""
    totals = outlook[STRENGTH : STRENGTH + OUTCOMES]
    expected = totals.sum()
    totals[:] = totals / (outlook[CHANCE : CHANCE + OUTCOMES] + _TINY) + _KINDS
    return expected


def plain_outrank(mine: Array, theirs: Array, tie: float, slope: float) -> float:
    """The chance that an outcome of one outlook beats one of another; a small lead counts in part."""
    lead = mine[STRENGTH : STRENGTH + OUTCOMES, None] + tie - theirs[STRENGTH : STRENGTH + OUTCOMES]
    chances = mine[CHANCE : CHANCE + OUTCOMES] @ np.clip(0.5 + lead * slope, 0, 1)
    return np.dot(chances, theirs[CHANCE : CHANCE + OUTCOMES])


def _all(value: float) -> ir.Constant:
    return ir.Constant(_VECTOR, [value] * OUTCOMES)


def _sum(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
    reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{OUTCOMES}f32")
    return builder.call(reduce, [_FLOAT(0.0), vector], fastmath=("fast",))


def _settle(typing: Any, outlook: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = entry_at(context, builder, outlook, args[0], INDEX(STRENGTH))
        totals, chances = (
            load(builder, _VECTOR, place),
            load(builder, _VECTOR, entry_at(context, builder, outlook, args[0], INDEX(CHANCE))),
        )
        strengths = builder.fadd(
            builder.fdiv(totals, builder.fadd(chances, _all(_TINY))), ir.Constant(_VECTOR, _KINDS)
        )
        store(builder, strengths, place)
        return _sum(builder, totals)

    return float32(outlook), emit


def _outrank(typing: Any, mine: Any, theirs: Any, tie: Any, slope: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def of_mine(offset: int) -> Any:
            return spread(
                builder, _VECTOR, builder.load(entry_at(context, builder, mine, args[0], INDEX(offset)))
            )

        strengths, chances = (
            load(builder, _VECTOR, entry_at(context, builder, theirs, args[1], INDEX(at)))
            for at in (STRENGTH, CHANCE)
        )
        bar, slopes = (
            builder.fsub(strengths, spread(builder, _VECTOR, args[2])),
            spread(builder, _VECTOR, args[3]),
        )
        beaten = _all(0.0)
        for i in range(OUTCOMES - 1):  # The last one is padding.
            lead = builder.fadd(builder.fmul(builder.fsub(of_mine(STRENGTH + i), bar), slopes), _all(0.5))
            lead = builder.select(builder.fcmp_ordered(">", lead, _all(0.0)), lead, _all(0.0))
            lead = builder.select(builder.fcmp_ordered("<", lead, _all(1.0)), lead, _all(1.0))
            beaten = builder.fadd(beaten, builder.fmul(lead, of_mine(CHANCE + i)))
        return _sum(builder, builder.fmul(beaten, chances))

    return float32(mine, theirs, float32, float32), emit


settle: Any = intrinsic(_settle) if COMPILED else plain_settle
outrank: Any = intrinsic(_outrank) if COMPILED else plain_outrank
