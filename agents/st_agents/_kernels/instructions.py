"""Pieces for loops that are written as vector instructions. Vectors hold float32."""

from typing import Any

from llvmlite import ir

INDEX = ir.IntType(32)


def entry_at(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    """A pointer into an array of the numba type `kind`."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def load(builder: Any, vector: ir.VectorType, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)


def store(builder: Any, entries: Any, pointer: Any) -> None:
    builder.store(entries, builder.bitcast(pointer, entries.type.as_pointer()), align=4)


def spread(builder: Any, vector: ir.VectorType, scalar: Any) -> Any:
    """A vector with this in every entry."""
    first = builder.insert_element(ir.Constant(vector, None), scalar, INDEX(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INDEX, vector.count), None))
