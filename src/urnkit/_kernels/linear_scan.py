"""Linear scan, with the prefix sums recomputed for each draw: O(N k), for a few items.

It has almost no fixed cost. Layout of the scratch buffer:

    region        length  contents
    weights       size    the caller's copy of the weights; each is zeroed once drawn
    prefix sums   size    the inclusive prefix sums of the weights
    random words  k       one for each draw
"""

import math

from urnkit._core.arrays import IntView
from urnkit._core.random_source import RandomSource, fetch_words, word_to_target
from urnkit._core.scratch import ScratchBuffer
from urnkit._kernels import INVALID_WEIGHTS

INFINITY = math.inf


def sample_by_linear_scan(
    size: int, k: int, source: RandomSource, scratch: ScratchBuffer, out: IntView, out_offset: int
) -> int:
    """Sample from the `size` weights at the start of `scratch`."""
    prefix_sums_offset = size
    words_offset = prefix_sums_offset + size

    total, min_weight, drawable_count = 0.0, 0.0, 0
    for i in range(size):
        weight = scratch.floats[i]
        total = scratch.floats[prefix_sums_offset + i] = total + weight
        min_weight = min(weight, min_weight)
        drawable_count += weight > 0
    if min_weight < 0 or not total < INFINITY:
        return INVALID_WEIGHTS

    k = min(k, drawable_count)
    fetch_words(source, scratch.words, words_offset, k)
    for draw in range(k):
        target, index = word_to_target(scratch.words[words_offset + draw], total), 0
        for i in range(size - 1):  # counting avoids the mispredicted branches of a search
            index += scratch.floats[prefix_sums_offset + i] <= target
        out[out_offset + draw] = index
        scratch.floats[index] = total = 0.0
        if draw + 1 < k:
            for i in range(size):
                total = scratch.floats[prefix_sums_offset + i] = total + scratch.floats[i]
    return k
