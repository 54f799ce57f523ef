"""Weights in arithmetic progression, sampled by inverting the prefix sum in exact integers.

The prefix sum is quadratic in the index, so `find` needs one integer square root and no storage.
"""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any, SupportsFloat

import numpy as np

from urnkit._core.arrays import FloatArray
from urnkit._core.errors import format_value, make_total_overflow_error
from urnkit._inputs.scalars import as_float, as_real


class Arithmetic:
    """Represent the weights ``start, start + step, start + 2 * step, ...`` without storing them.

    An instance can be the `weights` of `sample`, `shuffled`, `sample_proportional`, `sample_many`
    and `Urn`, which take its length from the population.

    Parameters
    ----------
    start : float
        The weight of the first item. It must be finite and non-negative.
    step : float
        The difference between consecutive weights. It may be negative, provided that no weight in
        the population is negative.

    Raises
    ------
    ValueError
        If `start` is negative, or either argument is not a finite float64. A negative weight later
        in the progression raises ValueError in the call that uses it.
    TypeError
        If an argument is not a real number.

    Notes
    -----
    A float is interpreted as the decimal that it prints as, so ``Arithmetic(1, -0.1)`` reaches
    exactly zero. A progression whose last weight is negative only by the rounding error of a float
    `step` also ends at zero.

    If k is a small fraction of a large population, `sample` and `sample_many` cost O(k) per
    sample. Otherwise, the weights are expanded to an array, in O(N) time and memory.

    Examples
    --------
    >>> from urnkit import Arithmetic, Urn, sample
    >>> len(sample(10**12, 3, Arithmetic(1, 1)))
    3
    >>> dict(Urn("abc", Arithmetic(3, -1)))
    {'a': 3.0, 'b': 2.0, 'c': 1.0}
    """

    __module__ = "urnkit"

    def __init__(self, start: SupportsFloat, step: SupportsFloat) -> None:
        self._start, self._step = as_rational(start, "start"), as_rational(step, "step")
        self._rounded = isinstance(step, float | np.floating)
        if self._start < 0:
            raise ValueError(f"start must be non-negative, not {start}")

    def _to_array(self, size: int) -> FloatArray:
        return IntegerProgression(self, size).to_array(size)

    def __repr__(self) -> str:
        return f"Arithmetic({float(self._start)}, {float(self._step)})"


def as_rational(value: Any, name: str) -> Fraction | int:
    if type(value) is int and value.bit_length() <= 1000:
        return value
    value = as_real(value, "value", "argument", name)
    if isinstance(value, np.integer | np.bool_):
        value = int(value)
    try:
        is_finite = math.isfinite(as_float(value, "argument", name))
    except ValueError:
        is_finite = False
    if not is_finite:
        raise ValueError(
            f"{name} must be finite and representable as float64, not {format_value(value)}"
        )
    return Fraction(value) if isinstance(value, Rational) else Fraction(str(value))


class IntegerProgression:
    """An `Arithmetic` multiplied by `scale` to integers, and reversed if `is_decreasing`."""

    def __init__(self, weights: Arithmetic, size: int) -> None:
        start: Any = weights._start
        step: Any = weights._step
        self.is_decreasing = step < 0
        if self.is_decreasing:
            start += max(size - 1, 0) * step
            if weights._rounded and -weights._start / 2**48 < start < 0:
                # The last weight is negative only by the rounding error of a float step.
                start, step = 0, Fraction(weights._start, size - 1)
            if start < 0:
                index = weights._start // -step + 1
                value = float(weights._start + index * step)
                raise ValueError(f"the weight of index {index} is {value}, which is negative")
        self.scale = math.lcm(start.denominator, step.denominator)
        self.start, self.step = int(start * self.scale), int(abs(step) * self.scale)
        if self.compute_prefix_sum(size) >= self.scale << 1024:
            raise make_total_overflow_error()

    def compute_prefix_sum(self, count: int) -> int:
        return self.start * count + self.step * (count * (count - 1) // 2)

    def find_index(self, target: int) -> int:
        """Return the largest i with `compute_prefix_sum(i) <= target`, by the quadratic formula."""
        if not self.step:
            return target // self.start
        linear_term = 2 * self.start - self.step
        return (math.isqrt(linear_term**2 + 8 * self.step * target) - linear_term) // (
            2 * self.step
        )

    def to_array(self, size: int) -> FloatArray:
        ascending_weights = self.start / self.scale + self.step / self.scale * np.arange(
            float(size)
        )
        return ascending_weights[::-1].copy() if self.is_decreasing else ascending_weights
