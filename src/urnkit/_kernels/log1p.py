# cython: cdivision=True
"""log(1 + x) for -1 < x <= 0, to a few units in the last place, in a loop that vectorizes.

NumPy vectorizes its log1p only with AVX-512, and is several times slower without it. This one
uses only IEEE 754 arithmetic, so its results are also the same on every processor.

With 1 + x = m * 2**e and m in [sqrt(1/2), sqrt(2)), log(1 + x) = e * log(2) + 2 * atanh(s), where
s = (m - 1) / (m + 1). As |s| < 0.172, ten terms of the Taylor series of atanh are enough.
"""

from typing import Any

from urnkit._core import bitgen
from urnkit._core.arrays import FloatView
from urnkit._core.scratch import COMPILED, ScratchBuffer


def apply_log1p(values: ScratchBuffer, count: int) -> None:
    """Replace each of values.floats[:count] with its log1p."""
    if COMPILED:
        replace_with_log1p(values.floats, count)
    else:
        values.float_array[:count] = compute_log1p(values.float_array[:count])


def replace_with_log1p(values: FloatView, count: int) -> None:
    for i in range(count):
        values[i] = compute_log1p(values[i])


def compute_log1p(x: Any) -> Any:
    """`x` is a scalar in compiled code, and otherwise an array."""
    rounded_sum = 1.0 + x
    rounding_error = x - (rounded_sum - 1.0)
    biased_exponent = bitgen.reinterpret_as_word(rounded_sum * 1.4142135623730951) >> 52
    power = bitgen.reinterpret_as_float(biased_exponent << 52)
    # AVX2 cannot convert a 64-bit integer, so it is written to the mantissa of 2**52.
    exponent_bits = biased_exponent | bitgen.reinterpret_as_word(2.0**52)
    exponent = bitgen.reinterpret_as_float(exponent_bits) - (2.0**52 + 1023.0)
    s = (rounded_sum - power + rounding_error) / (rounded_sum + power)
    s2 = s * s
    s4 = s2 * s2  # two interleaved Horner chains have half the latency of one
    odd_terms = 2.0 / 3 + s4 * (2.0 / 7 + s4 * (2.0 / 11 + s4 * (2.0 / 15 + s4 * (2.0 / 19))))
    even_terms = 2.0 / 5 + s4 * (2.0 / 9 + s4 * (2.0 / 13 + s4 * (2.0 / 17)))
    return exponent * 0.6931471805599453 + s * (2.0 + (s2 * odd_terms + s4 * even_terms))
