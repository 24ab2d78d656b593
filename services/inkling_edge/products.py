"""A matrix product in 16-bit whole numbers, which is exact, and about twice as fast as BLAS is in float32."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Shorts = NDArray[np.int16]

ROWS, COLUMNS = 4, 32
"""A tile of the result. It fits the registers of AVX2 and of Arm."""


def padded(right: NDArray[Any]) -> Shorts:
    """With columns of zeros, up to a whole number of tiles."""
    return np.pad(right, ((0, 0), (0, -right.shape[1] % COLUMNS))).astype(np.int16, order="C")


@njit(cache=True, nogil=True)
def product(left: Shorts, right: Shorts) -> Shorts:
    """`left @ right`, for a result of whole tiles. Sums wrap round on the way, so only the result need fit 16 bits."""
    if len(left) % ROWS or right.shape[1] % COLUMNS or left.shape[1] != len(right):
        raise ValueError("the matrices do not make whole tiles")
    result = np.empty((len(left), right.shape[1]), np.int16)
    for row in range(0, len(left), ROWS):
        for column in range(0, right.shape[1], COLUMNS):
            _tile(left, right, result, row, column)
    return result


@intrinsic
def _tile(_typing: Any, left: Any, right: Any, result: Any, row: Any, column: Any) -> Any:
    """In LLVM's own vectors, which suit any processor: Numba's loops would not keep the sums in registers."""
    vector = ir.VectorType(ir.IntType(16), COLUMNS)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)]
        rows = [builder.add(arguments[3], context.get_constant(types.intp, step)) for step in range(ROWS)]

        def at(which: int, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, signature.args[which], arrays[which], index)

        def tile_row(which: int, down: Any) -> Any:
            return builder.bitcast(at(which, down, arguments[4]), vector.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as loop:
            factors = builder.load(tile_row(1, loop.index), align=2)
            for down, total in zip(rows, sums, strict=True):
                first = builder.insert_element(vector(None), builder.load(at(0, down, loop.index)), cgutils.int32_t(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, COLUMNS)(None))
                builder.store(builder.add(builder.load(total), builder.mul(spread, factors)), total)
        for down, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), tile_row(2, down), align=2)

    return types.void(left, right, result, types.intp, types.intp), generate
