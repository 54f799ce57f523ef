"""Gumbel-top-k sampling (Kool, van Hoof and Welling, 2019), and the shifting of log-weights.

An item's log key is the logarithm of a standard exponential variate minus its log-weight, which is
its negated Gumbel score. The `k` smallest keys give the sample, in O(N + k log k). No exp() is
needed, so the keys are comparable across any range of log-weights, and across machines.
"""

import math

import numpy as np

from urnkit._core.arrays import FloatArray, FloatView, IndexArray
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import as_view
from urnkit._kernels import MIN_SHIFTED_LOG_WEIGHT

INFINITY = math.inf
# Shifted log-weights up to this are negligible relative to MIN_SHIFTED_LOG_WEIGHT, and become -inf.
# Above it, exp() has full precision.
NEGLIGIBLE_LOG_WEIGHT = -700.0
UNIFORM_CHUNK_SIZE = 65536


def find_max_log_weight(log_weights: FloatView, size: int) -> float:
    """Return the maximum of log_weights[:size], or infinity if any is NaN or +inf."""
    # Independent maxima allow instruction-level parallelism.
    max0 = max1 = max2 = max3 = -INFINITY
    start = 0
    while start + 4 <= size:
        max0, max1 = max(log_weights[start], max0), max(log_weights[start + 1], max1)
        max2, max3 = max(log_weights[start + 2], max2), max(log_weights[start + 3], max3)
        start += 4
    for i in range(start, size):
        max0 = max(log_weights[i], max0)
    return INFINITY if count_nans(log_weights, size) else max(max0, max1, max2, max3)


def count_nans(log_weights: FloatView, size: int) -> int:
    count = 0
    for i in range(size):
        count += log_weights[i] != log_weights[i]
    return count


def count_above(log_weights: FloatView, size: int, shift: float, threshold: float) -> int:
    """Return the number of log_weights[:size] that exceed `threshold` after subtracting `shift`."""
    count = 0
    for i in range(size):
        count += log_weights[i] - shift > threshold
    return count


def has_enough_significant(log_weights: FloatView, size: int, shift: float, k: int) -> bool:
    """Return whether `k` log-weights, or all finite ones, are usable after subtracting `shift`."""
    count = count_above(log_weights, size, shift, MIN_SHIFTED_LOG_WEIGHT)
    return count >= k or count == count_above(log_weights, size, 0.0, -INFINITY)


def try_shift_log_weights(log_weights: FloatView, size: int, max_log_weight: float, k: int) -> bool:
    """Subtract `max_log_weight` in place if exp() then gives usable weights for `k` draws.

    Return whether it does.
    """
    if not has_enough_significant(log_weights, size, max_log_weight, k):
        return False
    shift_log_weights(log_weights, size, max_log_weight)
    return True


def shift_log_weights(log_weights: FloatView, size: int, shift: float) -> None:
    negligible, infinity = NEGLIGIBLE_LOG_WEIGHT, INFINITY
    for i in range(size):
        shifted = log_weights[i] - shift
        log_weights[i] = shifted if shifted > negligible else -infinity


def shift_first_tier(log_weights: FloatView, size: int, max_log_weight: float, k: int) -> int:
    """Shift as `try_shift_log_weights` does. Return how many of `k` draws the result serves.

    That is less than `k` if a mask such as -1e9 divides the items into two tiers, of which the
    first is drawn before any of the second. It is 0, and nothing is shifted, if two are not enough.
    """
    if try_shift_log_weights(log_weights, size, max_log_weight, k):
        return k
    tier_size, next_max = 0, -INFINITY
    for i in range(size):
        if log_weights[i] - max_log_weight > MIN_SHIFTED_LOG_WEIGHT:
            tier_size += 1
        elif log_weights[i] > next_max:
            next_max = log_weights[i]
    is_separate = next_max - max_log_weight <= NEGLIGIBLE_LOG_WEIGHT
    if not (is_separate and has_enough_significant(log_weights, size, next_max, k)):
        return 0
    shift_log_weights(log_weights, size, max_log_weight)
    return tier_size


def generate_log_exponentials(source: RandomSource, count: int) -> FloatArray:
    """Return the logarithms of `count` standard exponential variates."""
    variates = np.empty(count)
    view: FloatView = as_view(variates)
    start = 0
    while start < count:
        source.fill_negative_uniforms(view[start:], min(UNIFORM_CHUNK_SIZE, count - start))
        start += UNIFORM_CHUNK_SIZE
    np.log1p(variates, variates)
    np.log(np.negative(variates, variates), variates)
    return variates


def select_smallest_keys(keys: FloatArray, k: int) -> IndexArray:
    """Return the positions of the `k` smallest keys, and of any that tie with the k-th."""
    if k >= len(keys):
        return np.arange(len(keys), dtype=np.int64)
    return np.flatnonzero(keys <= np.partition(keys, k - 1)[k - 1] if k else [])


def sample_gumbel_top_k(log_weights: FloatArray, source: RandomSource, k: int) -> IndexArray:
    """Return up to `k` indices in draw order, from valid log-weights of any magnitude."""
    indices = np.flatnonzero(log_weights > -INFINITY)
    variates = generate_log_exponentials(source, len(indices))
    keys = variates - log_weights[indices]
    candidates = select_smallest_keys(keys, k)
    indices, variates, keys = indices[candidates], variates[candidates], keys[candidates]
    # A huge log-weight absorbs the whole variate, so ties are broken by the rounding error.
    rounding_errors = variates - (keys + log_weights[indices])
    order = np.argsort(keys)
    if (keys[order[1:]] == keys[order[: len(order) - 1]]).any():
        order = np.lexsort((rounding_errors, keys))
    return indices[order[:k]]
