"""One class for each type of weight. A distribution fills an array with indices, in draw order."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from urnkit._core.arrays import IntView
from urnkit._core.bulk_source import derive_bulk_source
from urnkit._core.errors import (
    format_value,
    make_concurrent_change_error,
    make_exhausted_error,
    make_total_overflow_error,
)
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import ScratchBuffer, acquire_index_set, acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.arithmetic import Arithmetic, IntegerProgression
from urnkit._inputs.index_lists import IndexLists
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weight_vector import as_weight_vector, wrap_float64_view
from urnkit._inputs.weights import MAX_INT64, Labels, as_array_or_list, check_length, read_weights
from urnkit._kernels import INVALID_WEIGHTS, PADDING_INDEX
from urnkit._kernels.dispatch import sample_uniform, sample_weighted
from urnkit._kernels.thresholds import should_use_progression_table, should_use_uniform_rejection

_ndarray = np.ndarray


class UniformDistribution:
    """Equal probabilities. This is also the base class of the other distributions."""

    def __init__(self, size: int) -> None:
        self.size = size

    def release_scratch(self) -> None:
        """Return any scratch buffer to the pool. The distribution cannot be used afterwards."""

    def count_drawable(self) -> int:
        """Validate every weight, and return the number of items that can be drawn."""
        return self.size

    def run_kernel(self, k: int, source: RandomSource, out: IntView, out_offset: int) -> int:
        """Sample as described in `urnkit._kernels`. Requires k <= size."""
        if not should_use_uniform_rejection(self.size, k):  # rejection spends its time on the set
            source = derive_bulk_source(source, k)
        return sample_uniform(self.size, k, source, out, out_offset)

    def check_sample_size(self, k: int) -> None:
        """Raise if `k` is too large, before memory is allocated for the sample."""
        if k > self.size:
            raise make_exhausted_error(k, self.count_drawable())

    def sample_at_most(self, k: int, source: RandomSource, out: IntView) -> int:
        sampled_count = self.run_kernel(k, source, out, 0)
        if sampled_count == INVALID_WEIGHTS:
            self.count_drawable()  # raises if a weight is invalid
            raise make_total_overflow_error()
        return sampled_count

    def sample_rows(
        self,
        k: int,
        row_count: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> None:
        """Fill `row_count` rows of `k` indices. An exhausted row ends in PADDING_INDEX."""
        sample_size, work = min(k, self.size), 0
        for row in range(row_count):
            if excluded is None:
                sampled_count = self.run_kernel(sample_size, source, out, row * k)
            else:
                sampled_count = self.sample_excluding(
                    sample_size, excluded, row, source, out, row * k
                )
                work += excluded.get_max_row_length(row)
            for i in range(row * k + sampled_count, (row + 1) * k):
                out[i] = PADDING_INDEX
            work = poll_signals(work + k + 1)

    def sample_excluding(
        self,
        k: int,
        excluded: IndexLists,
        row: int,
        source: RandomSource,
        out: IntView,
        out_offset: int,
    ) -> int:
        """Sample `k` indices, and reject those that `row` excludes.

        If too few remain, a second sample has one extra index per exclusion, which always suffices.
        """
        scratch = acquire_scratch(k + excluded.get_max_row_length(row))
        excluded_count = excluded.read(row, scratch.ints)
        seen = acquire_index_set(k + excluded_count)
        for i in range(excluded_count):
            seen.add(scratch.ints[i])
        sampled_count = 0
        for extra_count in (0, excluded_count):
            if sampled_count < k:
                sample_size = min(k + extra_count, self.size)
                for i in range(self.run_kernel(sample_size, source, scratch.ints, 0)):
                    if sampled_count < k and seen.add(scratch.ints[i]):
                        out[out_offset + sampled_count] = scratch.ints[i]
                        sampled_count += 1
        scratch.release()
        seen.release()
        return sampled_count


class WeightedDistribution(UniformDistribution):
    """A weight or log-weight for each item. `noun` and `labels` identify an item in errors."""

    def __init__(self, weights: Any, size: int, is_log: bool, noun: str, labels: Labels) -> None:
        self.size, self.noun, self.labels = size, noun, labels
        self.scratch: ScratchBuffer | None = None
        if type(weights) is list:  # allocating an array would cost more than a small sample
            self.scratch = acquire_scratch(min(size, len(weights)))
            read_weights(weights, self.scratch.floats, size, noun, labels)
            self.weights = wrap_float64_view(self.scratch.floats, is_log)
        else:
            self.weights = as_weight_vector(weights, size, is_log, noun, labels)

    def release_scratch(self) -> None:
        if self.scratch is not None:
            self.scratch.release()

    def count_drawable(self) -> int:
        return self.weights.count_drawable(0, self.size, self.noun, self.labels)

    def run_kernel(self, k: int, source: RandomSource, out: IntView, out_offset: int) -> int:
        return sample_weighted(self.weights, self.size, k, source, out, out_offset)


class ArithmeticDistribution(UniformDistribution):
    """An arithmetic progression of weights much longer than `k`. Duplicates are rejected."""

    def __init__(self, progression: IntegerProgression, size: int) -> None:
        self.progression, self.size = progression, size

    def count_drawable(self) -> int:
        if self.progression.start:
            return self.size
        return max(self.size - 1, 0) if self.progression.step else 0

    def run_kernel(self, k: int, source: RandomSource, out: IntView, out_offset: int) -> int:
        total = self.progression.compute_prefix_sum(self.size)
        if not total:
            return 0
        indices = sample_distinct_outcomes(total, source, k, self.progression.find_index)
        for i in range(k):
            out[out_offset + i] = (
                self.size - 1 - indices[i] if self.progression.is_decreasing else indices[i]
            )
        return k


class MultisetDistribution(UniformDistribution):
    """A count of copies for each item. Distinct copies are sampled, and mapped to their items."""

    def __init__(self, counts: Any, size: int) -> None:
        if type(counts) is not list:
            counts = as_array_or_list(counts, size)
        check_length(counts, size, "counts")
        self.size, self.scratch = size, acquire_scratch(size)  # for int64 prefix sums
        if type(counts) is not list and counts.dtype.kind in "iub" and size:
            if counts.min() >= 0 and int(counts.max()) * size <= MAX_INT64:
                np.cumsum(counts, dtype=np.int64, out=self.scratch.int_array[:size])
                self.copy_count = self.scratch.ints[size - 1]
                return
            counts = counts.tolist()
        validated_counts = [
            count if type(count) is int and count >= 0 else as_count(count, f"counts[{i}]")
            for i, count in enumerate(counts)
        ]
        if len(validated_counts) != size:
            raise make_concurrent_change_error()
        self.copy_count = sum(validated_counts)
        if self.copy_count > MAX_INT64:
            self.bigint_prefix_sums = list(accumulate(validated_counts))
        else:
            accumulate_counts(validated_counts, self.scratch.ints)

    def release_scratch(self) -> None:
        self.scratch.release()

    def check_sample_size(self, k: int) -> None:
        if k > self.copy_count:
            raise make_exhausted_error(k, self.copy_count)
        if k > MAX_INT64:
            raise ValueError(f"k must be below 2**63, got {format_value(k)}")

    def run_kernel(self, k: int, source: RandomSource, out: IntView, out_offset: int) -> int:
        if self.copy_count > MAX_INT64:
            copy_indices = sample_distinct_outcomes(self.copy_count, source, k, int)
            for i in range(k):
                out[out_offset + i] = bisect_right(self.bigint_prefix_sums, copy_indices[i])
            return k
        sample_uniform(self.copy_count, k, source, out, out_offset)
        work = 0
        for i in range(out_offset, out_offset + k):
            out[i] = count_at_most(self.scratch.ints, self.size, out[i])
            work = poll_signals(work + 1)
        return k


def accumulate_counts(counts: list[int], prefix_sums: IntView) -> None:
    prefix_sum = 0
    for i in range(len(counts)):
        count = counts[i]
        prefix_sum += count
        prefix_sums[i] = prefix_sum


def count_at_most(sorted_values: IntView, size: int, limit: int) -> int:
    """`bisect_right` for size >= 1, without unpredictable branches."""
    start = 0
    while size > 1:
        half = size >> 1
        start += half * (sorted_values[start + half] <= limit)
        size -= half
    return start + (sorted_values[start] <= limit)


def sample_distinct_outcomes(
    bound: int, source: RandomSource, k: int, find_outcome: Callable[[int], int]
) -> list[int]:
    """Return the first `k` distinct outcomes of uniform integers below a `bound` of any size."""
    outcomes: dict[int, None] = {}
    work = 0
    while len(outcomes) < k:
        outcomes[find_outcome(source.next_below_bigint(bound))] = None
        work = poll_signals(work + 1)
    return list(outcomes)


def check_weight_arguments(weights: object, log_weights: object, counts: object) -> None:
    if (weights is not None) + (log_weights is not None) + (counts is not None) > 1:
        raise make_weight_conflict_error(weights=weights, log_weights=log_weights, counts=counts)


def make_weight_conflict_error(**arguments: object) -> TypeError:
    names = [name for name, value in arguments.items() if value is not None]
    return TypeError(f"pass only one of {' and '.join(names)}")


def make_distribution(
    size: int, k: int, weights: Any, log_weights: Any, counts: Any
) -> UniformDistribution:
    """Return the distribution for `k` draws from `size` items."""
    check_weight_arguments(weights, log_weights, counts)
    if counts is not None:
        return MultisetDistribution(counts, size)
    if log_weights is not None:
        return WeightedDistribution(log_weights, size, True, "index", None)
    if weights is None:
        return UniformDistribution(size)
    if type(weights) is not _ndarray and isinstance(weights, Arithmetic):
        progression = IntegerProgression(weights, size)
        if not should_use_progression_table(size, k, 1):
            return ArithmeticDistribution(progression, size)
        weights = progression.to_array(size)
    return WeightedDistribution(weights, size, False, "index", None)
