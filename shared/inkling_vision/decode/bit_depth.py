"""Detects samples of 9 to 14 bits that are stored unscaled in a 16-bit file, as scientific cameras write them."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

STORED_BITS = 16
REDUCED_DEPTHS = range(9, 15)


def resolve_bit_depth(bands: Iterable[NDArray[Any]], declared_bits: int) -> int:
    """Return `declared_bits` if the colour samples in `bands` occupy that many low bits, and otherwise 16.

    PNG specifies that samples are scaled to 16 bits whatever their declared depth. In a dark picture that is scaled,
    the low bits are padding: 0, or 1 after rounding.
    """
    padding_mask, has_low_bits = (1 << STORED_BITS - declared_bits) - 1, False
    for band in bands:
        if band.max() >> declared_bits:
            return STORED_BITS
        has_low_bits = has_low_bits or (band & padding_mask).max() > 1
    return declared_bits if has_low_bits else STORED_BITS
