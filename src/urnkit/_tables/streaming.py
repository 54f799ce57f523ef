"""Sampling from a lazy source. Its own engine reads the batches, and only candidates are stored."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

import numpy as np

from urnkit._core.arrays import IndexArray
from urnkit._inputs.interop import is_instance_by_name
from urnkit._tables.backends.protocol import Frame, FrameBackend
from urnkit._tables.request import COMPUTED_WEIGHTS, SampleArguments, is_column_name, parse_request
from urnkit._tables.row_random import RowWordSource
from urnkit._tables.selection import RowSelector, make_source_changed_error
from urnkit._tables.sources import (
    BatchReader,
    format_conversion_hint,
    is_single_pass,
    iter_validated_frames,
)


class CandidateRowBuffer:
    """Copies of the candidate rows.

    `add_rows` and `retain_rows` overwrite `row_indices` in place with indices into this buffer.
    """

    def __init__(self, backend: FrameBackend, first_frame: Frame) -> None:
        self.backend = backend
        self.empty_frame = backend.take_rows(first_frame, np.empty(0, np.int64))
        self.frames: list[Frame] = []
        self.row_count = 0

    def add_rows(self, frame: Frame, first_row_index: int, row_indices: IndexArray) -> None:
        """Copy rows of `frame`, which starts at row `first_row_index` of the source."""
        if len(row_indices):
            self.frames.append(self.backend.take_rows(frame, row_indices - first_row_index))
            row_indices[:] = np.arange(self.row_count, self.row_count + len(row_indices))
            self.row_count += len(row_indices)

    def take_rows(self, row_indices: IndexArray) -> Frame:
        if not len(row_indices):
            return self.empty_frame
        return self.backend.take_rows(self.backend.concat_frames(self.frames), row_indices)

    def retain_rows(self, row_indices: IndexArray) -> None:
        self.frames, self.row_count = [self.take_rows(row_indices)], len(row_indices)
        row_indices[:] = np.arange(len(row_indices))


def sample_batches(source: Any, arguments: SampleArguments, word_source: RowWordSource) -> Frame:
    weights = arguments.weights
    if is_instance_by_name(source, "polars.LazyFrame") and is_instance_by_name(
        weights, "polars.Expr"
    ):
        query = source.with_columns(weights.alias(COMPUTED_WEIGHTS))
        rows = sample_batches(query, arguments._replace(weights=COMPUTED_WEIGHTS), word_source)
        return rows.drop(COMPUTED_WEIGHTS)
    if not is_column_name(weights):
        raise TypeError(
            "for a lazy source, weights must be a column name, or an expression for a Polars "
            f"LazyFrame, got {type(weights).__name__}{format_conversion_hint(source)}"
        )
    if arguments.frac is not None and is_single_pass(source):
        raise TypeError(
            f"frac reads the source twice, and a {type(source).__name__} can be read only once; "
            "pass k instead"
        )
    with closing(BatchReader(source)) as reader:
        backend, expected_row_count = reader.backend, None
        request = parse_request(backend, reader.first_frame, arguments)
        selector = RowSelector(backend, request, word_source)
        row_buffer = CandidateRowBuffer(backend, reader.first_frame)
        if request.frac is not None:
            expected_row_count = selector.resolve_frac(reader.read_frames(request.by), request.frac)
        batches = iter_validated_frames(reader.read_frames(), backend, request)
        rereads_keys = request.may_miss_duplicate_keys and not is_single_pass(source)
        consume_batches(batches, selector, row_buffer, rereads_keys)
        if expected_row_count not in (None, selector.top_k.row_count):
            raise make_source_changed_error()
        selected = selector.select_rows()
        rows = row_buffer.take_rows(selected.row_indices)
        selector.check_sample(rows, selected.words)
        if rereads_keys and selector.key_tracker.may_have_missed_duplicates():
            word_chunks = selector.iter_key_words(reader.read_frames([request.key]))
            selector.check_unique_keys(rows, selected.words, word_chunks)
    return rows


def consume_batches(
    batches: Iterable[Frame],
    selector: RowSelector,
    row_buffer: CandidateRowBuffer,
    rereads_keys: bool,
) -> None:
    """`rereads_keys` is whether a second pass will make up for an incomplete record of the keys."""
    top_k, key_tracker = selector.top_k, selector.key_tracker
    for batch in batches:
        if key_tracker.needs_pruning():
            if rereads_keys:
                key_tracker.stop_recording()
            else:
                key_tracker.prune_words(top_k.get_candidates().words)
        start = top_k.row_count
        selector.add_frame(batch, range(start, start + len(batch)))
        row_indices = top_k.get_candidates().row_indices
        row_buffer.add_rows(batch, start, row_indices[row_indices.searchsorted(start) :])
        if row_buffer.row_count > 1.5 * len(row_indices):
            row_buffer.retain_rows(row_indices)
