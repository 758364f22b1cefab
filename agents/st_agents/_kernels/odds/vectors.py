"""The two inner loops of the odds model, as vector instructions: numba unrolls them into scalar code."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32
from numba.core import cgutils
from numba.extending import intrinsic

from st_env._core.jit import COMPILED
from st_env._core.layout import KIND, Array

from .work import CHANCE, OUTCOMES, STRENGTH

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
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
    return (
        mine[CHANCE : CHANCE + OUTCOMES]
        @ np.clip(0.5 + lead * slope, 0, 1)
        @ theirs[CHANCE : CHANCE + OUTCOMES]
    )


def _all(value: float) -> ir.Constant:
    return ir.Constant(_VECTOR, [value] * OUTCOMES)


def _spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_all(0.0), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INDEX, OUTCOMES), [0] * OUTCOMES))


def _at(context: Any, builder: Any, kind: Any, array: Any, offset: int) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [_INDEX(offset)])


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)


def _sum(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
    reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{OUTCOMES}f32")
    return builder.call(reduce, [_FLOAT(0.0), vector], fastmath=("fast",))


def _settle(typing: Any, outlook: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = _at(context, builder, outlook, args[0], STRENGTH)
        totals, chances = (
            _load(builder, place),
            _load(builder, _at(context, builder, outlook, args[0], CHANCE)),
        )
        strengths = builder.fadd(
            builder.fdiv(totals, builder.fadd(chances, _all(_TINY))), ir.Constant(_VECTOR, _KINDS)
        )
        builder.store(strengths, builder.bitcast(place, _VECTOR.as_pointer()), align=4)
        return _sum(builder, totals)

    return float32(outlook), emit


def _outrank(typing: Any, mine: Any, theirs: Any, tie: Any, slope: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def of_mine(offset: int) -> Any:
            return _spread(builder, builder.load(_at(context, builder, mine, args[0], offset)))

        strengths, chances = (
            _load(builder, _at(context, builder, theirs, args[1], at)) for at in (STRENGTH, CHANCE)
        )
        bar, slopes = builder.fsub(strengths, _spread(builder, args[2])), _spread(builder, args[3])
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
