"""A weighted sample with its exponential keys, so that it can be merged into a reservoir.

The keys are generated after the sample, conditional on its order: each spacing between successive
keys is exponential, with the total weight of the items not yet drawn as its rate. This adds
O(N + k log k) to the cost of the sample.
"""

import math

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import as_view
from urnkit._inputs.weight_vector import wrap_float64_view
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.dispatch import sample_weighted


def sample_with_log_keys(
    weights: FloatArray, k: int, source: RandomSource
) -> tuple[IndexArray, FloatArray, float]:
    """Return up to `k` indices in draw order, the logarithms of their keys, and the total weight.

    The total is infinite if it overflows, or if any weight is invalid.
    """
    indices = np.empty(min(k, len(weights)), np.int64)
    weight_vector = wrap_float64_view(as_view(weights), False)
    sampled_count = sample_weighted(
        weight_vector, len(weights), len(indices), source, indices.data, 0
    )
    if sampled_count == INVALID_WEIGHTS:
        return indices[:0], np.empty(0), math.inf
    indices, negative_uniforms = indices[:sampled_count], np.empty(sampled_count)
    source.fill_negative_uniforms(as_view(negative_uniforms), sampled_count)
    with np.errstate(all="ignore"):
        # The weight not yet drawn, from after the last draw back to before the first.
        remaining_totals = np.cumsum(
            np.append(weights[indices], sum_excluding(weights, indices))[::-1]
        )
        log_spacings = np.log(-np.log1p(negative_uniforms)) - np.log(remaining_totals[:0:-1])
        return indices, np.logaddexp.accumulate(log_spacings), float(remaining_totals[-1])


def sum_excluding(weights: FloatArray, excluded_indices: IndexArray) -> float:
    """Sum the runs between the excluded indices. Subtraction could cancel catastrophically."""
    sorted_indices = np.sort(excluded_indices)
    starts, stops = np.append(0, sorted_indices + 1), np.append(sorted_indices, len(weights))
    boundaries = np.column_stack([starts, stops])[starts < stops].ravel().astype(np.intp)
    return float(np.add.reduceat(weights, boundaries[boundaries < len(weights)])[::2].sum())
