"""Sampling from a Dask frame: select each partition's top-k rows, and merge them by tree reduction.

A row keeps its word through every merge, so the result is the top-k of the whole frame.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed

from urnkit._core.errors import make_total_overflow_error
from urnkit._core.random_source import as_random_source
from urnkit._inputs.interop import is_instance_by_name
from urnkit._inputs.items import check_aligned
from urnkit._tables.apportionment import compute_group_sample_sizes
from urnkit._tables.backends import pandas as pandas_backend
from urnkit._tables.backends.protocol import Frame
from urnkit._tables.duplicate_keys import find_occurrences
from urnkit._tables.grouped_top_k import NO_CANDIDATES, WordArray
from urnkit._tables.groups import GroupLabel, count_group_rows
from urnkit._tables.key_hash import KeyHash
from urnkit._tables.request import (
    COMPUTED_WEIGHTS,
    SampleArguments,
    SampleRequest,
    is_column_name,
    parse_request,
)
from urnkit._tables.row_random import RowWordSource
from urnkit._tables.selection import RowSelector
from urnkit._tables.sources import ColumnTypes, collect_column_types, merge_column_types

FAN_IN = 8

# These classes are private to Dask. If one is renamed, a weights series that uses it is rejected.
EXPRESSION_MODULE = "dask.dataframe.dask_expr._expr"
ELEMENTWISE_TYPES = (f"{EXPRESSION_MODULE}.Elemwise", f"{EXPRESSION_MODULE}.UFuncElemwise")
MAP_PARTITIONS_TYPE = f"{EXPRESSION_MODULE}.MapPartitions"


class PartialSample(NamedTuple):
    """The top-k rows of one or more partitions, and the state needed to merge and validate them."""

    rows: Frame
    words: WordArray
    key_occurrences: WordArray  # `find_occurrences` of `words`; empty without key=
    total_weight: float  # of all rows in the partitions
    column_types: ColumnTypes


def sample_partitions(frame: Any, arguments: SampleArguments, word_source: RowWordSource) -> Frame:
    weights, key = arguments.weights, arguments.key
    if is_instance_by_name(weights, "dask.dataframe.Series"):
        weighted_frame = attach_weights(frame, weights)
        rows = sample_partitions(
            weighted_frame, arguments._replace(weights=COMPUTED_WEIGHTS), word_source
        )
        return rows.drop(columns=COMPUTED_WEIGHTS)
    if not is_column_name(weights):
        raise TypeError(
            "for a Dask frame, weights must be a column name or a Dask series, "
            f"got {type(weights).__name__}"
        )
    request = parse_request(pandas_backend, frame._meta, arguments)
    if request.frac is not None:
        k = resolve_frac(frame, request.by, request.frac, word_source)
        request = request._replace(k=k, strict=False)
    seed = word_source if isinstance(word_source, KeyHash) else word_source.generate_seed()
    # `partial` prevents Dask from traversing the request in search of tasks.
    sample_lazily = delayed(partial(sample_partition, request, seed))
    sample_tasks = [
        sample_lazily(partition, index) for index, partition in enumerate(frame.to_delayed())
    ]
    result = reduce_tasks(partial(merge_partial_samples, request), sample_tasks)
    selector = RowSelector(pandas_backend, request, word_source)
    selector.key_tracker.add_words(result.key_occurrences)
    selector.check_sample(result.rows, result.words)
    if request.may_miss_duplicate_keys and len(sample_tasks) > 1:
        key_frame = frame[[key]] if key in frame.columns else frame
        search_lazily = delayed(partial(find_key_occurrences, request, word_source))
        sampled_words = delayed(result.words)
        search_tasks = [
            search_lazily(partition, sampled_words) for partition in key_frame.to_delayed()
        ]
        occurrences = reduce_tasks(np.concatenate, search_tasks)
        selector.check_unique_keys(result.rows, result.words, [occurrences])
    return result.rows


def sample_partition(
    request: SampleRequest, seed: list[int] | KeyHash, partition: Frame, partition_index: int
) -> PartialSample:
    """Without key=, the partition's random stream depends on `seed` and `partition_index`."""
    word_source: RowWordSource
    if isinstance(seed, KeyHash):
        word_source = seed
    else:
        word_source = as_random_source(np.random.SeedSequence(seed, spawn_key=(partition_index,)))
    location = f"partition {partition_index}"
    selector = RowSelector(pandas_backend, request, word_source, f"{location}, row")
    selector.add_frame(partition, partition.index)
    column_types = collect_column_types(pandas_backend, partition, request, location)
    return build_partial_sample(
        selector, partition, selector.key_tracker.chunks, selector.total_weight, column_types
    )


def merge_partial_samples(request: SampleRequest, samples: list[PartialSample]) -> PartialSample:
    column_types = reduce(merge_column_types, [sample.column_types for sample in samples])
    total_weight = sum(sample.total_weight for sample in samples)
    if total_weight == math.inf:
        raise make_total_overflow_error()
    # An empty partition may have less specific dtypes, which would change those of the result.
    nonempty_frames = [sample.rows for sample in samples if len(sample.rows)]
    rows = pandas_backend.concat_frames(nonempty_frames or [samples[0].rows])
    selector = RowSelector(pandas_backend, request, None)
    selector.add_frame(rows, rows.index, words=np.concatenate([sample.words for sample in samples]))
    word_chunks = [sample.key_occurrences for sample in samples]
    return build_partial_sample(selector, rows, word_chunks, total_weight, column_types)


def build_partial_sample(
    selector: RowSelector,
    frame: Frame,
    word_chunks: list[WordArray],
    total_weight: float,
    column_types: ColumnTypes,
) -> PartialSample:
    selected = selector.select_rows()
    rows = pandas_backend.take_rows(frame, selected.row_indices)
    key_words = NO_CANDIDATES.words if selector.request.key is None else selected.words
    key_occurrences = find_occurrences(word_chunks, key_words)
    return PartialSample(rows, selected.words, key_occurrences, total_weight, column_types)


def find_key_occurrences(
    request: SampleRequest, word_source: RowWordSource, partition: Frame, target_words: WordArray
) -> WordArray:
    selector = RowSelector(pandas_backend, request, word_source)
    return find_occurrences(selector.iter_key_words([partition]), target_words)


def resolve_frac(
    frame: Any, by: list[Hashable], frac: float, word_source: RowWordSource
) -> int | dict[GroupLabel, int]:
    """Count the rows in a separate pass over `frame`, and return the `k` equivalent to `frac`."""
    if not by:
        return round(frac * len(frame))
    count_lazily = delayed(partial(count_partition_groups, by))
    count_tasks = [count_lazily(partition) for partition in frame.to_delayed()]
    size_by_group = reduce_tasks(sum_counters, count_tasks)
    group_sizes = np.fromiter(size_by_group.values(), np.int64)
    sample_sizes = compute_group_sample_sizes(frac, group_sizes, word_source)
    return dict(zip(size_by_group, sample_sizes.tolist(), strict=True))


def count_partition_groups(by: list[Hashable], partition: Frame) -> Counter[GroupLabel]:
    return count_group_rows(pandas_backend, by, partition)


def sum_counters(counters: list[Counter[GroupLabel]]) -> Counter[GroupLabel]:
    return sum(counters, Counter())


def reduce_tasks(merge: Callable[[list[Any]], Any], tasks: list[Any]) -> Any:
    """Compute `tasks`, and merge their results in a tree, `FAN_IN` at a time."""
    merge_lazily = delayed(merge)
    while len(tasks) > 1:
        tasks = [merge_lazily(tasks[i : i + FAN_IN]) for i in range(0, len(tasks), FAN_IN)]
    return tasks[0].compute()


def attach_weights(frame: Any, weights: Any) -> Any:
    """Return `frame` with the Dask series `weights` as the column `COMPUTED_WEIGHTS`.

    Dask aligns a series with a frame by index label, and labels may repeat from file to file.
    Alignment is guaranteed only if both are computed elementwise from the same partitions.
    """
    if len(find_row_origins(frame.expr, weights.expr)) != 1:
        raise ValueError(
            "weights cannot be reliably aligned with the rows of frame; pass a column name, or "
            "compute weights elementwise from the same frame, as in frame['w'] * 2, "
            "after any persist, filter or repartition"
        )
    meta = frame._meta.assign(**{COMPUTED_WEIGHTS: weights._meta})
    return frame.map_partitions(
        attach_partition_weights, weights, meta=meta, align_dataframes=False, enforce_metadata=False
    )


def attach_partition_weights(partition: Frame, weights: Any) -> Frame:
    check_aligned(partition, weights)
    return partition.assign(**{COMPUTED_WEIGHTS: weights})


def find_row_origins(*expressions: Any) -> set[str]:
    """Return the names of the nearest upstream expressions that may filter or reorder rows."""
    origins, visited, stack = set(), set(), list(expressions)
    while stack:
        expression = stack.pop()
        if expression._name in visited:
            continue
        visited.add(expression._name)
        if is_instance_by_name(expression, ELEMENTWISE_TYPES) or (
            is_instance_by_name(expression, MAP_PARTITIONS_TYPE) and expression.ndim == 1
        ):
            # Skip operands without rows, such as a sum or the list passed to `isin`.
            operands = expression.dependencies()
            stack += [operand for operand in operands if getattr(operand, "ndim", 0)]
        else:
            origins.add(expression._name)
    return origins
