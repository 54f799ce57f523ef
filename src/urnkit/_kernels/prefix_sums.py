"""Binary search in the prefix sums of a copy of the weights, in rounds: for short rows.

A round makes many interleaved draws with replacement and rejects the duplicates, which gives the
distribution of successive draws. The sampled weights are zeroed before the next round. Only each
group of 8 weights has a prefix sum, so that updating them is fast. O(N + k log N), plus O(N / 8)
for each further round. The group size is a literal, because the loops over a group are unrolled.

Layout of the scratch buffer, which for 4,096 items fits a pooled buffer:

    region       length           contents
    weights      8 * group_count  the weights not yet drawn, padded with zeros
    group sums   group_count      the weight of each group
    prefix sums  group_count + 1  the weight before each group, and then the total
    targets      BATCH_SIZE       one round's uniform variates below the total
"""

import math

from urnkit._core.arrays import BATCH_SIZE, FloatView, IntView
from urnkit._core.random_source import RandomSource, fetch_words, word_to_target
from urnkit._core.scratch import ScratchBuffer
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weight_vector import WeightVector
from urnkit._kernels import INVALID_WEIGHTS

INFINITY = math.inf


def count_groups(size: int) -> int:
    return (size + 7) >> 3


def get_group_sums_offset(group_count: int) -> int:
    return 8 * group_count


def get_prefix_sums_offset(group_count: int) -> int:
    return get_group_sums_offset(group_count) + group_count


def get_targets_offset(group_count: int) -> int:
    return get_prefix_sums_offset(group_count) + group_count + 1


def sample_by_prefix_sums(
    weights: WeightVector | None,
    start: int,
    size: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    """If `weights` is None, the weights are already at the start of `scratch`."""
    group_count = count_groups(size)
    group_sums_offset = get_group_sums_offset(group_count)
    targets_offset = get_targets_offset(group_count)
    if weights is None:
        total = load_weights(scratch.floats, 0, size, scratch.floats)
    elif weights.is_float32:
        total = load_weights(weights.float32_values, start, size, scratch.floats)
    else:
        total = load_weights(weights.float64_values, start, size, scratch.floats)
    if not total < INFINITY:
        return INVALID_WEIGHTS

    sampled_count, batch_size, work = 0, BATCH_SIZE, 0
    while sampled_count < k and total > 0:
        round_offset, count = out_offset + sampled_count, min(batch_size, k - sampled_count)
        fetch_words(source, scratch.words, targets_offset, count)
        for i in range(targets_offset, targets_offset + count):
            scratch.floats[i] = word_to_target(scratch.words[i], total)
        search_targets(scratch.floats, scratch.ints, group_count, out, round_offset, count)
        accepted_count = reject_duplicates(scratch.floats, out, round_offset, count)
        sampled_count += accepted_count
        if sampled_count < k:
            for i in range(round_offset, round_offset + accepted_count):
                group = out[i] >> 3
                scratch.floats[group_sums_offset + group] = sum_group(scratch.floats, group)
            total = update_prefix_sums(scratch.floats, group_count)
            # With skewed weights, most of a full batch would be rejected.
            batch_size = min(BATCH_SIZE, 2 * accepted_count + 1)
            work = poll_signals(work + group_count)
    return sampled_count


def load_weights(weights: FloatView, start: int, size: int, floats: FloatView) -> float:
    """Fill the weights, group sums and prefix sums. Return the total: inf or NaN if invalid."""
    group_count = count_groups(size)
    group_sums_offset = get_group_sums_offset(group_count)
    prefix_sums_offset = get_prefix_sums_offset(group_count)
    if copy_weights(weights, start, size, floats):
        return INFINITY
    for i in range(size, 8 * group_count):
        floats[i] = 0.0
    floats[prefix_sums_offset] = total = 0.0
    for group in range(group_count):
        group_sum = floats[group_sums_offset + group] = sum_group(floats, group)
        total = floats[prefix_sums_offset + group + 1] = total + group_sum
    return total


def copy_weights(weights: FloatView, start: int, size: int, floats: FloatView) -> int:
    """Copy the weights in a loop that vectorizes. Return the number that are negative."""
    negative_count = 0
    for i in range(size):
        weight = floats[i] = weights[start + i]
        negative_count += weight < 0
    return negative_count


def sum_group(floats: FloatView, group: int) -> float:
    start = 8 * group
    even_sum = (floats[start] + floats[start + 2]) + (floats[start + 4] + floats[start + 6])
    odd_sum = (floats[start + 1] + floats[start + 3]) + (floats[start + 5] + floats[start + 7])
    return even_sum + odd_sum


def update_prefix_sums(floats: FloatView, group_count: int) -> float:
    """Recompute the prefix sums from the group sums, and return the total.

    Taking four groups at a time makes the chain of dependent additions a quarter as long.
    """
    group_sums_offset = get_group_sums_offset(group_count)
    prefix_sums_offset = get_prefix_sums_offset(group_count)
    total, group = 0.0, 0
    while group + 4 <= group_count:
        partial_sum = 0.0
        for i in range(4):
            partial_sum += floats[group_sums_offset + group + i]
            floats[prefix_sums_offset + group + i + 1] = total + partial_sum
        total += partial_sum
        group += 4
    while group < group_count:
        total = floats[prefix_sums_offset + group + 1] = total + floats[group_sums_offset + group]
        group += 1
    return total


def search_targets(
    floats: FloatView, ints: IntView, group_count: int, out: IntView, out_offset: int, count: int
) -> None:
    """Write the index that each of `count` targets selects to out[out_offset:].

    `floats` and `ints` are views of the scratch buffer. The searches are branchless and
    interleaved, so that they overlap. Until the last loop, `out` holds offsets of prefix sums.
    """
    prefix_sums_offset = get_prefix_sums_offset(group_count)
    targets_offset = get_targets_offset(group_count)
    for i in range(count):
        out[out_offset + i] = prefix_sums_offset
    range_length = group_count
    while range_length > 1:
        step = range_length >> 1
        for i in range(count):
            # Nonnegative floats have the same order as their bit patterns.
            difference = ints[targets_offset + i] - ints[out[out_offset + i] + step]
            out[out_offset + i] += step & ~(difference >> 63)
        range_length -= step
    for i in range(count):
        index = group_start = 8 * (out[out_offset + i] - prefix_sums_offset)
        partial_sum, target = 0.0, floats[targets_offset + i] - floats[out[out_offset + i]]
        for member in range(7):
            partial_sum += floats[group_start + member]
            index += partial_sum <= target
        # Rounding can put the target past the group's last positive weight.
        while index > group_start and not floats[index] > 0:
            index -= 1
        out[out_offset + i] = index


def reject_duplicates(weights: FloatView, out: IntView, out_offset: int, count: int) -> int:
    """Compact out[out_offset:][:count] to distinct indices, zero their weights, and count them."""
    accepted_count = 0
    for i in range(count):
        index = out[out_offset + accepted_count] = out[out_offset + i]
        accepted_count += weights[index] > 0
        weights[index] = 0.0
    return accepted_count
