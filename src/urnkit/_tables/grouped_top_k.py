"""Streaming weighted sampling per group, by exponential keys (Efraimidis and Spirakis, 2006).

A row's exponential key is -log(1 - u) / weight, where the uniform variate u is derived from its
64-bit word. Ascending key order is the order of successive draws, so a group's sample is its top-k:
the k rows with the smallest keys. Keys are stored as logarithms ("log keys"), so weights may have
any magnitude. A key depends only on the row's word and weight, so the top-k of several partial
results is the top-k of all their rows.

Once a group has k rows, its threshold is the k-th smallest key. Because -log(1 - u) >= u, a row
with u >= weight * threshold cannot be in the top-k, and is rejected with one comparison. The other
rows become candidates, which are pruned to the top-k whenever their number has doubled. Memory is
therefore O(k) per group, plus one block.

docs/tables.md specifies the log keys of samples with `key=`, so they must never change.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray, FloatView, IndexArray, IntView
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._tables.counting_sort import take_first_per_group

WordArray = NDArray[np.uint64]
LOG_THRESHOLD_MARGIN = 1e-9  # prevents rounding error from rejecting a top-k row
MIN_THRESHOLD = 2.0**-1000  # a smaller threshold would lose precision to underflow


class Candidates(NamedTuple):
    """Parallel arrays that describe rows which may be in their group's top-k."""

    row_indices: IndexArray
    group_codes: IndexArray
    words: WordArray
    log_keys: FloatArray

    def take_subset(self, indices: IndexArray | slice) -> "Candidates":
        return Candidates(*[field[indices] for field in self])  # type: ignore[arg-type]


NO_CANDIDATES = Candidates(
    np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.uint64), np.empty(0)
)


class GroupedTopK:
    """The top-k rows of each group. Rows and groups are indexed in the order they are added."""

    def __init__(self) -> None:
        self.buffer = NO_CANDIDATES  # the first `candidate_count` are in use, in input order
        self.row_count = self.candidate_count = self.retained_count = self.group_count = 0
        # The first `group_count` elements are in use.
        self.sample_sizes, self.thresholds = np.empty(0, np.int64), np.empty(0)

    def add_groups(self, new_group_count: int, sample_sizes: IndexArray | int) -> None:
        """Add groups. `sample_sizes` is the k of each new group, or one k for all of them."""
        start, self.group_count = self.group_count, self.group_count + new_group_count
        if self.group_count > len(self.sample_sizes):
            self.sample_sizes = grow_array(self.sample_sizes, start, 2 * self.group_count)
            self.thresholds = grow_array(self.thresholds, start, 2 * self.group_count)
        self.sample_sizes[start : self.group_count] = sample_sizes
        self.thresholds[start : self.group_count] = np.where(sample_sizes, math.inf, 0.0)

    def get_candidates(self) -> Candidates:
        """Return views of the buffer, which `add_rows` and `prune_candidates` invalidate."""
        return self.buffer.take_subset(slice(self.candidate_count))

    def add_rows(self, group_codes: IndexArray, weights: FloatArray, words: WordArray) -> None:
        """Process a block of rows. The arrays must have equal lengths, and `weights` be valid."""
        if self.candidate_count + len(words) > len(self.buffer.row_indices):
            capacity = 2 * self.candidate_count + len(words)
            self.buffer = Candidates(
                *[grow_array(field, self.candidate_count, capacity) for field in self.buffer]
            )
        self.candidate_count = append_candidates(
            self.buffer,
            self.candidate_count,
            self.row_count,
            as_view(group_codes),
            as_view(weights),
            as_view(words),
            as_view(self.thresholds),
        )
        self.row_count += len(words)

    def needs_pruning(self) -> bool:
        """Return whether there are enough new candidates to amortize the cost of pruning."""
        new_count = self.candidate_count - self.retained_count
        return new_count > max(self.retained_count, self.group_count)

    def prune_candidates(self) -> None:
        """Discard the candidates outside each group's top-k, and lower the thresholds."""
        candidates, sample_sizes = self.get_candidates(), self.sample_sizes[: self.group_count]
        order, sorted_codes = argsort_candidates(candidates, self.group_count)
        group_offsets = sorted_codes.searchsorted(np.arange(self.group_count + 1))
        full_groups = np.flatnonzero((np.diff(group_offsets) >= sample_sizes) & (sample_sizes > 0))
        kth_offsets = group_offsets[full_groups] + sample_sizes[full_groups] - 1
        kth_log_keys = candidates.log_keys[order[kth_offsets]]
        with np.errstate(over="ignore", under="ignore"):
            self.thresholds[full_groups] = np.maximum(
                np.exp(kth_log_keys + LOG_THRESHOLD_MARGIN), MIN_THRESHOLD
            )
        is_retained = np.zeros(self.candidate_count, np.uint8)
        is_retained[take_first_per_group(order, sorted_codes, sample_sizes)] = 1
        self.retained_count = compact_candidates(candidates, as_view(is_retained))
        self.candidate_count = self.retained_count

    def select_top_k(self) -> Candidates:
        """Return the top-k rows of every group, sorted by group code and then by log key."""
        candidates, sample_sizes = self.get_candidates(), self.sample_sizes[: self.group_count]
        order, sorted_codes = argsort_candidates(candidates, self.group_count)
        return candidates.take_subset(take_first_per_group(order, sorted_codes, sample_sizes))


def argsort_candidates(candidates: Candidates, group_count: int) -> tuple[IndexArray, IndexArray]:
    """Return the indices that sort `candidates` by group and log key, and the sorted group codes.

    `sort` is five times as fast as `argsort`, so each candidate is packed into one integer. From
    high bits to low: its group code, its log key quantized to the remaining bits, and its index.
    """
    packed_keys = np.empty(len(candidates.row_indices), np.int64)
    index_bits, group_shift = len(packed_keys).bit_length(), 63 - group_count.bit_length()
    pack_sort_keys(candidates, index_bits, group_shift, as_view(packed_keys))
    packed_keys.sort()
    order = packed_keys & 2**index_bits - 1
    packed_keys >>= index_bits
    ties = (packed_keys[1:] == packed_keys[: len(packed_keys) - 1]).nonzero()[0]
    if len(ties):
        # Break ties by exact log key and then by word, so that input order never matters.
        tie_offsets = np.union1d(ties, ties + 1)
        tied = candidates.take_subset(order[tie_offsets])
        tie_order = np.lexsort((tied.words, tied.log_keys, tied.group_codes))
        order[tie_offsets] = order[tie_offsets][tie_order]
    packed_keys >>= group_shift - index_bits
    return order, packed_keys


def grow_array(array: NDArray[Any], used_count: int, capacity: int) -> NDArray[Any]:
    new_array = np.empty(capacity, array.dtype)
    if used_count:
        new_array[:used_count] = array[:used_count]
    return new_array


def append_candidates(
    buffer: Candidates,
    candidate_count: int,
    first_row_index: int,
    group_codes: IntView,
    weights: FloatView,
    words: IntView,
    thresholds: FloatView,
) -> int:
    """Append the rows that pass the threshold test to `buffer`. Return the new candidate count."""
    row_indices, buffer_codes = as_view(buffer.row_indices), as_view(buffer.group_codes)
    buffer_words, log_keys = as_view(buffer.words), as_view(buffer.log_keys)
    new_count = candidate_count
    for i in range(len(words)):
        row_indices[new_count] = i
        # A zero weight fails even an infinite threshold, because 0 * inf is NaN.
        new_count += convert_to_uniform(words[i]) < weights[i] * thresholds[group_codes[i]]
    for offset in range(candidate_count, new_count):
        i = row_indices[offset]
        row_indices[offset] = first_row_index + i
        buffer_codes[offset], buffer_words[offset] = group_codes[i], words[i]
        uniform = convert_to_uniform(words[i])
        log_keys[offset] = math.log(-math.log1p(-uniform)) - math.log(weights[i])
    return new_count


def pack_sort_keys(
    candidates: Candidates, index_bits: int, group_shift: int, packed_keys: IntView
) -> None:
    group_codes, log_keys = as_view(candidates.group_codes), as_view(candidates.log_keys)
    lower_bound = upper_bound = 0.0
    for i in range(len(packed_keys)):
        lower_bound, upper_bound = min(log_keys[i], lower_bound), max(log_keys[i], upper_bound)
    scale = math.ldexp(1 / (upper_bound - lower_bound + 1), group_shift - index_bits)
    for i in range(len(packed_keys)):
        quantized_key = int((log_keys[i] - lower_bound) * scale)
        packed_keys[i] = group_codes[i] << group_shift | quantized_key << index_bits | i


def compact_candidates(candidates: Candidates, is_retained: IntView) -> int:
    """Move the retained candidates to the front, preserving their order. Return their count."""
    row_indices, group_codes = as_view(candidates.row_indices), as_view(candidates.group_codes)
    words, log_keys = as_view(candidates.words), as_view(candidates.log_keys)
    retained_count = work_count = 0
    for i in range(len(row_indices)):
        row_indices[retained_count], group_codes[retained_count] = row_indices[i], group_codes[i]
        words[retained_count], log_keys[retained_count] = words[i], log_keys[i]
        retained_count += is_retained[i]
        work_count = poll_signals(work_count + 1)
    return retained_count


def convert_to_uniform(word: int) -> float:
    """Map the high 52 bits of `word` to the open interval (0, 1), without rounding."""
    high_bits = word >> 12
    return (high_bits + 0.5) * 2.0**-52
