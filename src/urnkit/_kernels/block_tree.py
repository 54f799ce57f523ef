# cython: cdivision=True
"""A sum tree over blocks of weights, then a linear scan of the selected block: for k << N.

The weights are read in place: O(N + k log N) time, and O(N / 32 + k) memory. Node i of the tree is
the sum of nodes 2i and 2i + 1. The root is node 1, and block b is node `leaf_count` + b.

For log-weights, the tree holds upper bounds on exp(log_weight - shift). A proposed item is accepted
with probability exp() / bound, which makes the distribution exact. Log-weights far from `shift` are
left to the caller: the result is INVALID_WEIGHTS if they are too high, and less than `k` if they
are too low.

Layout of the scratch buffer:

    region         length                        contents
    weights        CHUNK_LENGTH                  the weights or bounds of one chunk or block
    partial sums   CHUNK_LENGTH / 8              four for every 32 weights of a chunk
    tree           leaf_count + block_count + 1  the nodes, and a sibling for the last block
    sampled masks  block_count                   for each block, a bit for each sampled item
"""

import math

from urnkit._core.arrays import FloatView, IntView
from urnkit._core.errors import make_concurrent_change_error
from urnkit._core.random_source import RandomSource, fetch_word, word_to_target, word_to_uniform
from urnkit._core.scratch import ScratchBuffer
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weight_vector import WeightVector
from urnkit._inputs.weights import sum_or_inf
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.exp_bound import compute_exp_bounds

INFINITY = math.inf
UNDERFLOW_THRESHOLD = 2.0**-960  # in a smaller total, the underflow of exp() is not negligible
CHUNK_LENGTH = 1024  # weights converted at once: they stay in the L1 cache

PARTIAL_SUMS_OFFSET = CHUNK_LENGTH
TREE_OFFSET = PARTIAL_SUMS_OFFSET + CHUNK_LENGTH // 8


def get_sampled_masks_offset(leaf_count: int, block_count: int) -> int:
    return TREE_OFFSET + leaf_count + block_count + 1


def choose_block_size(size: int, k: int) -> int:
    """Return 64 from 256 items per draw, or else 32: large blocks sum faster but scan slower.

    The sizes are literals, so that the compiler can unroll and vectorize the loops over a block.
    """
    return 64 if size >= 256 * k else 32


def sample_by_block_tree(
    weights: WeightVector,
    start: int,
    stop: int,
    shift: float,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    block_size = choose_block_size(stop - start, k)
    block_count, leaf_count = (stop - start + block_size - 1) // block_size, 1
    while leaf_count < block_count:
        leaf_count *= 2
    tree_offset = TREE_OFFSET
    root_offset, leaves_offset = tree_offset + 1, tree_offset + leaf_count
    masks_offset = get_sampled_masks_offset(leaf_count, block_count)
    scratch.reserve(masks_offset + block_count)

    sum_blocks(weights, start, stop, shift, block_size, scratch, leaves_offset)
    build_tree(scratch.floats, tree_offset, leaf_count, block_count)
    if not scratch.floats[root_offset] < INFINITY:
        return INVALID_WEIGHTS
    for block in range(block_count):
        scratch.words[masks_offset + block] = 0

    low_bit = 1  # a literal 1 would be shifted as a 32-bit integer
    min_total = UNDERFLOW_THRESHOLD if weights.is_log else 0.0
    sampled_count = work = 0
    while sampled_count < k and scratch.floats[root_offset] > min_total:
        work = poll_signals(work + block_size)
        block = select_block(scratch.floats, tree_offset, leaf_count, fetch_word(source))
        block_start = start + block * block_size
        item_count = min(block_size, stop - block_start)
        load_weights(weights, block_start, block_start + item_count, shift, scratch)
        sampled_mask = scratch.words[masks_offset + block]
        if sampled_mask:
            for item in range(item_count):
                scratch.floats[item] = 0.0 if sampled_mask >> item & 1 else scratch.floats[item]
        target = word_to_target(fetch_word(source), scratch.floats[leaves_offset + block])
        item = scan_block(scratch.floats, item_count, target)
        if weights.is_log:
            weight = math.exp(weights.get_value(block_start + item) - shift)
            if word_to_uniform(fetch_word(source)) * scratch.floats[item] > weight:
                continue
        scratch.floats[item] = 0.0
        scratch.words[masks_offset + block] = sampled_mask | low_bit << item
        block_sum = sum_or_inf(scratch.floats, 0, item_count)
        if not block_sum < INFINITY:
            raise_concurrent_change_error()
        update_leaf(scratch.floats, tree_offset, leaf_count + block, block_sum)
        out[out_offset + sampled_count] = block * block_size + item
        sampled_count += 1
    return sampled_count


def sum_blocks(
    weights: WeightVector,
    start: int,
    stop: int,
    shift: float,
    block_size: int,
    scratch: ScratchBuffer,
    sums_offset: int,
) -> None:
    """Write the sum of each block to scratch.floats[sums_offset:]."""
    work = 0
    while start < stop:
        count = min(CHUNK_LENGTH, stop - start)
        if weights.is_float32 or weights.is_log:
            load_weights(weights, start, start + count, shift, scratch)
            sum_chunk_blocks(
                scratch.floats,
                0,
                count,
                block_size,
                not weights.is_log,
                scratch.floats,
                sums_offset,
            )
        else:
            sum_chunk_blocks(
                weights.float64_values, start, count, block_size, True, scratch.floats, sums_offset
            )
        start += count
        sums_offset += count // block_size
        work = poll_signals(work + (count >> 3))


def sum_chunk_blocks(
    weights: FloatView,
    start: int,
    count: int,
    block_size: int,
    may_be_negative: bool,
    floats: FloatView,
    sums_offset: int,
) -> None:
    """Write the sum of each block of one chunk. If any weight is negative, one sum is infinite.

    Every 32 weights are first reduced to 4 partial sums, because that loop vectorizes.
    """
    full_block_count, partial_sums_offset = count // block_size, PARTIAL_SUMS_OFFSET
    for group in range(full_block_count * block_size >> 5):
        for lane in range(4):
            i = start + 32 * group + lane
            low_sum = (weights[i] + weights[i + 4]) + (weights[i + 8] + weights[i + 12])
            high_sum = (weights[i + 16] + weights[i + 20]) + (weights[i + 24] + weights[i + 28])
            floats[partial_sums_offset + 4 * group + lane] = low_sum + high_sum
    sums_per_block = block_size >> 3
    for block in range(full_block_count):
        total, block_offset = 0.0, partial_sums_offset + block * sums_per_block
        for i in range(block_offset, block_offset + sums_per_block, 4):
            total += (floats[i] + floats[i + 1]) + (floats[i + 2] + floats[i + 3])
        floats[sums_offset + block] = total
    if full_block_count * block_size < count:
        tail_start = start + full_block_count * block_size
        floats[sums_offset + full_block_count] = sum_or_inf(weights, tail_start, start + count)
    negative_count = 0
    for i in range(start, start + count if may_be_negative else start):
        negative_count += weights[i] < 0
    if negative_count:
        floats[sums_offset] = INFINITY


def load_weights(
    weights: WeightVector, start: int, stop: int, shift: float, scratch: ScratchBuffer
) -> None:
    """Write weights[start:stop], or bounds on the exp() of log-weights, to scratch.floats."""
    if weights.is_log:
        compute_exp_bounds(weights, start, stop, shift, scratch)
    else:
        weights.read(start, stop, scratch.floats)


def build_tree(floats: FloatView, tree_offset: int, first_node: int, node_count: int) -> None:
    """Sum the levels above `node_count` nodes. Of the empty nodes, only siblings are set."""
    while first_node > 1:
        if node_count & 1:
            floats[tree_offset + first_node + node_count] = 0.0
        first_node, node_count = first_node >> 1, (node_count + 1) >> 1
        for node in range(first_node, first_node + node_count):
            left_offset = tree_offset + 2 * node
            floats[tree_offset + node] = floats[left_offset] + floats[left_offset + 1]


def select_block(floats: FloatView, tree_offset: int, leaf_count: int, word: int) -> int:
    """Return the block that a random word selects. Rounding never selects a block of weight 0."""
    node, target = 1, word_to_target(word, floats[tree_offset + 1])
    while node < leaf_count:
        left_sum = floats[tree_offset + 2 * node]
        is_right = (target >= left_sum) & (floats[tree_offset + 2 * node + 1] > 0)
        target -= left_sum * is_right  # a branch would often be mispredicted
        node = 2 * node + is_right
    return node - leaf_count


def update_leaf(floats: FloatView, tree_offset: int, node: int, weight: float) -> None:
    floats[tree_offset + node] = weight
    while node > 1:
        weight += floats[tree_offset + (node ^ 1)]
        node >>= 1
        floats[tree_offset + node] = weight


def scan_block(weights: FloatView, count: int, target: float) -> int:
    """Return the item of weights[:count] whose interval contains `target`. Its weight is not 0."""
    prefix_sum = 0.0
    for item in range(count):
        prefix_sum += weights[item]
        if prefix_sum > target:
            return item
    for item in range(count - 1, -1, -1):  # rounding put the target past the last interval
        if weights[item] > 0:
            return item
    return raise_concurrent_change_error()


def raise_concurrent_change_error() -> int:
    raise make_concurrent_change_error()
