"""Compensated summation, accurate at any magnitude and for any number of weights."""

from urnkit._core.arrays import MAX_FLOAT, FloatView
from urnkit._inputs.weights import sum_or_inf

BLOCK_SIZE = 64


def clamp_to_finite(total: float) -> float:
    """Cap `total` at MAX_FLOAT: a sum that is finite in one order can overflow in another."""
    return total if total < MAX_FLOAT else MAX_FLOAT


def compute_rounding_error(a: float, b: float) -> float:
    """Return the exact sum minus the rounded `a + b`, for a, b >= 0 (Fast2Sum; Dekker, 1971)."""
    return min(a, b) - ((a + b) - max(a, b))


def sum_compensated(weights: FloatView, size: int) -> float:
    """Sum weights[:size], compensating between blocks so that the error does not grow with N."""
    total = compensation = 0.0
    start = 0
    while start < size:
        block_sum = sum_or_inf(weights, start, min(start + BLOCK_SIZE, size))
        compensation += compute_rounding_error(total, block_sum)
        total += block_sum
        start += BLOCK_SIZE
    return total + compensation
