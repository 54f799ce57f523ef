"""An upper bound on exp(), at most 6.2% too high, at a tenth of its cost (Schraudolph, 1999).

Write 1023 + x in fixed point, and reinterpret those bits as a float64. The integer part becomes
the exponent, and the fraction becomes the mantissa. The result interpolates linearly between the
integer powers of two, and so lies just above 2**x. Adding 2048 makes the 52 mantissa bits of a
float64 hold that fixed-point number.

The bound is infinite for NaN and where exp() overflows. It may be too low for a subnormal exp().
"""

import numpy as np

from urnkit._core import bitgen
from urnkit._core.arrays import FloatView
from urnkit._core.scratch import COMPILED, ScratchBuffer
from urnkit._inputs.weight_vector import WeightVector

MIN_FIXED_POINT = 2048.0  # reinterpreted as 0.0
MAX_FIXED_POINT = 4095.0  # reinterpreted as infinity
EXPONENT_BIAS = 1023.0
ROUNDING_MARGIN = 2.0**-30  # exceeds the rounding error, so that the result stays an upper bound
FIXED_POINT_BIAS = MIN_FIXED_POINT + EXPONENT_BIAS + ROUNDING_MARGIN
LOG2_E = 1.4426950408889634
MANTISSA_MASK = 2**52 - 1


def compute_exp_bounds(
    log_weights: WeightVector, start: int, stop: int, shift: float, scratch: ScratchBuffer
) -> None:
    """Write bounds on exp(log_weights[start:stop] - shift) to the start of `scratch`."""
    if not COMPILED:
        log_weights.read(start, stop, scratch.floats)
        write_bounds_with_numpy(scratch, stop - start, shift)
    elif log_weights.is_float32:
        write_bounds(log_weights.float32_values, start, stop, shift, scratch.floats)
    else:
        write_bounds(log_weights.float64_values, start, stop, shift, scratch.floats)


def compute_exp_bounds_in_place(scratch: ScratchBuffer, count: int) -> None:
    if COMPILED:
        write_bounds(scratch.floats, 0, count, 0.0, scratch.floats)
    else:
        write_bounds_with_numpy(scratch, count, 0.0)


def write_bounds_with_numpy(scratch: ScratchBuffer, count: int, shift: float) -> None:
    """`write_bounds` in place, for the pure build, in which reinterpreting a scalar is slow."""
    values = scratch.float_array[:count]
    with np.errstate(all="ignore"):
        fixed_points = (values - shift) * LOG2_E + FIXED_POINT_BIAS
    fixed_points = np.maximum(np.fmin(fixed_points, MAX_FIXED_POINT), MIN_FIXED_POINT)
    values.view(np.uint64)[:] = (fixed_points.view(np.uint64) & MANTISSA_MASK) << 11


def write_bounds(
    log_weights: FloatView, start: int, stop: int, shift: float, out: FloatView
) -> None:
    lower, upper, log2_e = MIN_FIXED_POINT, MAX_FIXED_POINT, LOG2_E
    bias, mantissa_mask = FIXED_POINT_BIAS, MANTISSA_MASK
    for i in range(stop - start):
        fixed_point = (log_weights[start + i] - shift) * log2_e + bias
        fixed_point = fixed_point if fixed_point < upper else upper  # also replaces NaN
        fixed_point = fixed_point if fixed_point > lower else lower
        mantissa = bitgen.reinterpret_as_word(fixed_point) & mantissa_mask
        out[i] = bitgen.reinterpret_as_float(mantissa << 11)  # into the 11-bit exponent field
