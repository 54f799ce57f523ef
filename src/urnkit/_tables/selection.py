"""Row selection for every type of source: consume frames in blocks, and return row indices.

An eager frame is added in one call, a lazy source batch by batch, and a Dask frame partition by
partition. Each row consumes exactly one word, so batch boundaries do not affect the result.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.errors import format_value, make_exhausted_error, make_total_overflow_error
from urnkit._core.scratch import as_view
from urnkit._inputs.weights import MAX_INT64, check_weights
from urnkit._tables.apportionment import compute_group_sample_sizes
from urnkit._tables.backends.protocol import Column, Frame, FrameBackend
from urnkit._tables.columns import convert_weight_column, read_keys, read_weights
from urnkit._tables.duplicate_keys import DuplicateKeyTracker, find_first_duplicate
from urnkit._tables.grouped_top_k import Candidates, GroupedTopK, WordArray
from urnkit._tables.groups import GroupEncoder
from urnkit._tables.key_hash import KeyHash
from urnkit._tables.request import SampleRequest, is_column_name
from urnkit._tables.row_random import RowWordSource, generate_words

# Enough rows to amortize the call overhead. With much larger blocks, malloc may return each block's
# arrays to the system, and page faults double the time (tests/benchmarks/table_timing.py).
MAX_BLOCK_SIZE = 2**16
FIRST_BLOCK_SIZE = 2**12


def iter_blocks(row_count: int, preceding_row_count: int) -> Iterator[slice]:
    """Yield the blocks of a frame that starts at row `preceding_row_count` of its source.

    The first blocks are small, because every row is a candidate until there are thresholds.
    """
    start = 0
    while start < row_count:
        block_size = min(MAX_BLOCK_SIZE, FIRST_BLOCK_SIZE + 3 * (preceding_row_count + start))
        stop = min(row_count, start + block_size)
        yield slice(start, stop)
        start = stop


def slice_column(column: Column, block: slice) -> Column:
    return column if block.stop - block.start == len(column) else column[block]


class RowSelector:
    """Selects the rows that `request` specifies from the frames passed to `add_frame`.

    `word_source` is None if the caller passes the words to `add_frame`. Error messages identify a
    row as `label_prefix` followed by its label.
    """

    def __init__(
        self,
        backend: FrameBackend,
        request: SampleRequest,
        word_source: RowWordSource | None,
        label_prefix: str = "row",
    ) -> None:
        self.backend, self.request = backend, request
        self.word_source, self.label_prefix = word_source, label_prefix
        self.group_encoder = GroupEncoder(backend, len(request.by)) if request.by else None
        self.top_k, self.key_tracker = GroupedTopK(), DuplicateKeyTracker()
        self.total_weight = 0.0
        self.required_count = 0  # remains 0 with `by`, because a group may have fewer than k rows
        if self.group_encoder is None and isinstance(request.k, int):
            self.set_ungrouped_sample_size(request.k)

    def set_ungrouped_sample_size(self, k: int) -> None:
        self.required_count = k
        self.top_k.add_groups(1, min(k, MAX_INT64))

    def resolve_frac(self, frames: Iterable[Frame], frac: float) -> int:
        """Convert `frac` to sample sizes in a first pass over the source. Return its row count."""
        encoder = self.group_encoder
        row_count, group_sizes = 0, np.zeros(0, np.int64)
        for frame in frames:
            row_count += len(frame)
            if encoder is not None:
                columns = [self.backend.get_column(frame, name) for name in self.request.by]
                for block in iter_blocks(len(frame), MAX_BLOCK_SIZE):
                    codes = encoder.encode_rows([slice_column(column, block) for column in columns])
                    if len(encoder) > len(group_sizes):
                        padding = np.zeros(len(encoder), np.int64)
                        group_sizes = np.concatenate((group_sizes, padding))
                    np.add.at(group_sizes, codes, 1)
        if encoder is None:
            self.set_ungrouped_sample_size(round(frac * row_count))
        else:
            assert self.word_source is not None
            group_sizes = group_sizes[: len(encoder)]
            sample_sizes = compute_group_sample_sizes(frac, group_sizes, self.word_source)
            self.top_k.add_groups(len(sample_sizes), sample_sizes)
        return row_count

    def add_frame(self, frame: Frame, row_labels: Any, words: WordArray | None = None) -> None:
        backend, request = self.backend, self.request
        group_columns = [backend.get_column(frame, name) for name in request.by]
        key_column = None if request.key is None else backend.get_column(frame, request.key)
        weights = request.weights
        if weights is not None and is_column_name(weights):
            weights = backend.get_column(frame, weights)  # converted per block, for cache locality
        elif weights is not None:
            weights = read_weights(backend, frame, weights, self.label_prefix, row_labels)
        for block in iter_blocks(len(frame), self.top_k.row_count):
            if self.top_k.needs_pruning():
                self.top_k.prune_candidates()
            labels = slice_column(row_labels, block)
            self.top_k.add_rows(
                self.encode_groups(
                    [slice_column(column, block) for column in group_columns], len(labels)
                ),
                np.ones(len(labels))
                if weights is None
                else self.validate_weights(slice_column(weights, block), labels),
                self.compute_words(key_column, block, labels) if words is None else words[block],
            )

    def validate_weights(self, weights: Any, row_labels: Any) -> FloatArray:
        """Return a block of weights as valid float64 values, and add them to `total_weight`."""
        weight_array: FloatArray = weights
        if not isinstance(weights, np.ndarray):
            weight_array = convert_weight_column(
                self.backend, weights, self.request.weights, self.label_prefix, row_labels
            )
        self.total_weight += check_weights(as_view(weight_array), self.label_prefix, row_labels)
        if self.total_weight == math.inf:
            raise make_total_overflow_error()
        return weight_array

    def encode_groups(self, columns: list[Column], row_count: int) -> IndexArray:
        """Return the group codes of a block, and add any new groups to `top_k`."""
        encoder = self.group_encoder
        if encoder is None:
            return np.zeros(row_count, np.int64)
        codes, old_count, k = encoder.encode_rows(columns), self.top_k.group_count, self.request.k
        if len(encoder) > old_count:
            if k is None:  # `resolve_frac` did not encounter this group
                raise make_source_changed_error()
            sample_sizes: Any = (
                min(k, MAX_INT64)
                if isinstance(k, int)
                else self.request.get_sample_sizes(encoder.get_labels(columns, codes, old_count))
            )
            self.top_k.add_groups(len(encoder) - old_count, sample_sizes)
        return codes

    def compute_words(self, key_column: Column, block: slice, row_labels: Any) -> WordArray:
        """Return the words of a block. With key=, also record them in `key_tracker`."""
        assert self.word_source is not None
        if not isinstance(self.word_source, KeyHash):
            return generate_words(self.word_source, len(row_labels))
        column = slice_column(key_column, block)
        keys = read_keys(self.backend, column, self.request.key, self.label_prefix, row_labels)
        words = self.word_source.hash_keys(keys)
        self.key_tracker.add_words(words, keys)
        return words

    def select_rows(self) -> Candidates:
        """Return the sampled rows. Each group's rows are contiguous and in draw order."""
        selected = self.top_k.select_top_k()
        if self.request.key is None or self.group_encoder is None:
            return selected
        # Group codes depend on the input order, so sort groups by their smallest log key instead.
        group_minima = selected.take_subset(selected.group_codes.searchsorted(selected.group_codes))
        return selected.take_subset(np.lexsort((group_minima.words, group_minima.log_keys)))

    def check_sample(self, rows: Frame, words: WordArray) -> None:
        """Raise if there are too few `rows`, or if `key_tracker` has one of their keys twice."""
        if len(words) < self.required_count:
            raise make_exhausted_error(self.required_count, len(words))
        self.request.check_group_counts(self.backend, rows)
        if self.request.key is not None and not self.key_tracker.is_increasing:
            self.check_unique_keys(rows, words, self.key_tracker.chunks)

    def check_unique_keys(
        self, rows: Frame, words: WordArray, source_word_chunks: Iterable[WordArray]
    ) -> None:
        row_index, name = find_first_duplicate(source_word_chunks, words), self.request.key
        if row_index is not None:
            key_column = self.backend.get_column(rows, name)
            [key] = self.backend.take_values(key_column, np.array([row_index]))
            raise ValueError(
                f"the key {format_value(key)} is duplicated in column {format_value(name)}"
            )

    def iter_key_words(self, frames: Iterable[Frame]) -> Iterator[WordArray]:
        """Yield the words of each block's keys, for a second pass over the source."""
        assert isinstance(self.word_source, KeyHash)
        backend, name = self.backend, self.request.key
        for frame in frames:
            key_column, row_labels = backend.get_column(frame, name), backend.get_row_labels(frame)
            for block in iter_blocks(len(frame), MAX_BLOCK_SIZE):
                column, labels = slice_column(key_column, block), slice_column(row_labels, block)
                keys = read_keys(backend, column, name, self.label_prefix, labels)
                yield self.word_source.hash_keys(keys)


def make_source_changed_error() -> ValueError:
    return ValueError(
        "frac reads the source twice, and the second pass returned different rows; pass k instead"
    )
