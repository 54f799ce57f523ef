# cython: cdivision=True
"""Inclusion probabilities proportional to size (PPS), capped at 1.

Each round caps the items whose probabilities exceed 1, and rescales the others, until no further
item is capped. The uncapped weights are summed pairwise, in a tree whose nodes are kept between
rounds. A round skips each subtree whose whole sum would not be capped, so for k << N only the first
round reads every weight. No weight is subtracted from a sum, so there is no cancellation.

Node i has the children 2i and 2i + 1, and the root is node 1. Layout of the scratch buffer:

    region  length               contents
    block   PAIRWISE_BLOCK_SIZE  the weights of one leaf, with zeros for the capped items
    nodes   2 per node           the sum of its uncapped weights, and its number of capped items
"""

from typing import Any, SupportsIndex

import numpy as np

from urnkit._core.arrays import MAX_FLOAT, FloatArray, FloatView
from urnkit._core.errors import make_exhausted_error
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import Labels, as_float64_array, check_weights

PAIRWISE_BLOCK_SIZE = 128
ROOT = 1

_empty = np.empty


def proportional_probabilities(weights: Any, k: SupportsIndex) -> FloatArray:
    """Compute each item's probability of being in a `sample_proportional` of size `k`.

    A probability is ``k * weight / total``. Any that would exceed 1 is capped at 1, and the others
    are rescaled so that all sum to `k`.

    Parameters
    ----------
    weights : iterable of float or array_like
        A finite, non-negative weight for each of the N items, as for `sample`.
    k : int
        The sample size.

    Returns
    -------
    numpy.ndarray
        A float64 array of shape (N,).

    Raises
    ------
    ExhaustedError
        If fewer than `k` weights are positive.
    ValueError
        If `k` is negative, or a weight is invalid, as for `sample`.
    TypeError
        If `k` is not an integer, or a weight is not a real number.

    See Also
    --------
    inclusion_probabilities : Compute the inclusion probabilities of `sample`.

    Notes
    -----
    The cost is O(N) for each round of capping. A few rounds suffice, unless the weights span
    hundreds of orders of magnitude.

    Examples
    --------
    >>> from urnkit import proportional_probabilities
    >>> proportional_probabilities([1, 3, 0, 96], 2).tolist()
    [0.25, 0.75, 0.0, 1.0]
    """
    weight_view = as_view(as_float64_array(weights))
    uncapped_count, total = compute_uncapped_remainder(weight_view, as_count(k, "k"), "index", None)
    probabilities: FloatArray = _empty(len(weight_view))
    write_probabilities(weight_view, uncapped_count, total, as_view(probabilities))
    return probabilities


def write_probabilities(weights: FloatView, k: int, total: float, out: FloatView) -> None:
    for i in range(len(weights)):
        out[i] = min(weights[i] / total * k, 1.0)


def compute_uncapped_remainder(
    weights: FloatView, k: int, label_prefix: str, labels: Labels
) -> tuple[int, float]:
    """Return `k` minus the number of capped items, and the total weight of the uncapped items.

    This also validates the weights. The total is positive, even if `k` is 0.
    """
    size = len(weights)
    tree = acquire_scratch(get_node_offset(size // 16 + 2))  # a leaf has at least 64 weights
    root_offset = get_node_offset(ROOT)
    update_node(weights, 0, size, 1, MAX_FLOAT, False, tree, ROOT)  # caps only invalid weights
    if tree.ints[root_offset + 1] or tree.floats[root_offset] > MAX_FLOAT / 2:
        check_weights(weights, label_prefix, labels)
    if k > size:
        raise make_exhausted_error(k, int(np.count_nonzero(weights)))
    uncapped_count, total, work = k, MAX_FLOAT, 0
    while uncapped_count:
        # A total that passed validation may still overflow when summed in a different order.
        total = min(tree.floats[root_offset], MAX_FLOAT)
        if not total:
            raise make_exhausted_error(k, int(np.count_nonzero(weights)))
        update_node(weights, 0, size, uncapped_count, total, True, tree, ROOT)
        remaining_count = k - tree.ints[root_offset + 1]
        # The count reaches 0 only if the last probabilities exceed 1 by a rounding error.
        if not 0 < remaining_count < uncapped_count:
            break
        uncapped_count, work = remaining_count, poll_signals(work + size)
    tree.release()
    return uncapped_count, total


def get_node_offset(node: int) -> int:
    return PAIRWISE_BLOCK_SIZE + 2 * node


def update_node(
    weights: FloatView,
    start: int,
    stop: int,
    k: int,
    total: float,
    is_initialized: bool,
    tree: ScratchBuffer,
    node: int,
) -> None:
    """Update the subtree of weights[start:stop], capping each item with k * weight > total.

    The order of the additions is NumPy's. It determines the last bit, and so the seeded draws.
    """
    offset = get_node_offset(node)
    if is_initialized and tree.floats[offset] * k <= total:
        return
    if stop - start <= PAIRWISE_BLOCK_SIZE:
        tree.ints[offset + 1] = copy_uncapped(weights, start, stop - start, k, total, tree.floats)
        tree.floats[offset] = sum_block(tree.floats, stop - start)
        return
    middle = start + (stop - start) // 16 * 8
    update_node(weights, start, middle, k, total, is_initialized, tree, 2 * node)
    update_node(weights, middle, stop, k, total, is_initialized, tree, 2 * node + 1)
    left_offset, right_offset = get_node_offset(2 * node), get_node_offset(2 * node + 1)
    tree.floats[offset] = tree.floats[left_offset] + tree.floats[right_offset]
    tree.ints[offset + 1] = tree.ints[left_offset + 1] + tree.ints[right_offset + 1]


def copy_uncapped(
    weights: FloatView, start: int, count: int, k: int, total: float, block: FloatView
) -> int:
    """Copy `count` weights to `block`. Zero the capped or invalid ones, and return their number."""
    uncapped_count = 0
    for i in range(count):
        weight = weights[start + i]
        is_uncapped = (weight >= 0) & (weight * k <= total)
        block[i] = weight if is_uncapped else 0.0
        uncapped_count += is_uncapped
    return count - uncapped_count


def sum_block(block: FloatView, count: int) -> float:
    sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = sum6 = sum7 = 0.0
    start = 0
    while start + 8 <= count:
        sum0, sum1 = sum0 + block[start], sum1 + block[start + 1]
        sum2, sum3 = sum2 + block[start + 2], sum3 + block[start + 3]
        sum4, sum5 = sum4 + block[start + 4], sum5 + block[start + 5]
        sum6, sum7 = sum6 + block[start + 6], sum7 + block[start + 7]
        start += 8
    total = ((sum0 + sum1) + (sum2 + sum3)) + ((sum4 + sum5) + (sum6 + sum7))
    for i in range(start, count):
        total += block[i]
    return total
