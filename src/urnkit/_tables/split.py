"""`split_rows`: draw one sample, and assign its rows to the parts by proportional allocation."""

from collections.abc import Iterable, Sized
from itertools import accumulate, pairwise
from types import EllipsisType
from typing import Any, SupportsFloat, overload

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.errors import format_value, make_exhausted_error
from urnkit._core.random_source import Rng, as_random_source
from urnkit._functions.single import sample, shuffled
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import MAX_INT64, as_weights
from urnkit._tables.backends.protocol import FrameBackend
from urnkit._tables.columns import read_validated_weights
from urnkit._tables.counting_sort import (
    argsort_by_group,
    count_codes,
    sample_per_group,
    take_first_per_group,
)
from urnkit._tables.groups import Grouping, format_group_label, group_by_columns
from urnkit._tables.label_arrays import check_row_arrays, group_by_labels
from urnkit._tables.part_sizes import PartSizes, parse_part_sizes
from urnkit._tables.request import ColumnNames, check_weights_name, parse_column_names
from urnkit._tables.row_random import as_shared_generator
from urnkit._tables.sources import find_backend, format_conversion_hint, format_frame_type
from urnkit._tables.stratification import apportion_strata

type Sizes = Iterable[SupportsFloat | EllipsisType]
# The weights, strata and units of the rows.
type RowAttributes = tuple[FloatArray | None, Grouping | None, Grouping | None]

# Up to this many rows, the parts are slices of one copy, which saves a call overhead per part.
# Larger parts are copied separately, so that a small part does not keep the others in memory.
MAX_SHARED_ROWS = 2**14


@overload
def split_rows(
    frame: int | np.integer[Any],
    sizes: Sizes,
    weights: object = None,
    *,
    by: object = None,
    together: object = None,
    rng: Rng = None,
) -> list[IndexArray]: ...
@overload
def split_rows[Frame](
    frame: Frame,
    sizes: Sizes,
    weights: object = None,
    *,
    by: ColumnNames = None,
    together: ColumnNames = None,
    rng: Rng = None,
) -> list[Frame]: ...
def split_rows(
    frame: Any,
    sizes: Sizes,
    weights: object = None,
    *,
    by: Any = None,
    together: Any = None,
    rng: Rng = None,
) -> list[Any]:
    """Split the rows of a frame, or the indices below an integer, into disjoint random parts.

    Each part is a sample of the rows that are in no earlier part. It is in draw order, so every
    prefix of it is also a sample. The ``...`` part is filled last, and is shuffled uniformly.

    Parameters
    ----------
    frame : data frame or int
        A pandas or Polars ``DataFrame``, a PyArrow ``Table``, or a row count n. With a row count,
        `weights`, `by` and `together` are arrays, lists, series or CPU tensors of length n. If `by`
        or `together` has two dimensions, each of its rows is one label.
    sizes : iterable of int, float or ``...``
        The size of each part: a count, a fraction of the rows, or, at most once, ``...`` for the
        remaining rows. Rows that no part requests are omitted. A fraction is rounded to the nearest
        count, or the other way if the parts would otherwise exceed the rows, or must use them all.
        A positive fraction gets at least one row, and so does ``...`` if the other sizes sum to
        less than the whole.
    weights : column name, array_like or expression, optional
        A finite, non-negative weight for each row, as in `sample_rows`. By default, all rows are
        equally likely. A row of zero weight can be only in the ``...`` part.
    by : column name, list of column names or array_like, optional
        The values that define the strata. Null values form a stratum. The part sizes remain exact,
        and the strata are randomly interleaved in each part. A stratum's quota in a part is its
        size times the part's fraction of the rows. Its count is that quota rounded down or up,
        wherever the part sizes allow.
    together : column name, list of column names or array_like, optional
        Rows with equal values form a unit that is assigned to one part. `sizes` and the quotas then
        count units instead of rows, and the rows of each part are shuffled.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    list of data frame or list of numpy.ndarray
        One part for each element of `sizes`. A part is a frame from the same library as `frame`, or
        for a row count an int64 array of indices.

    Raises
    ------
    ExhaustedError
        If `sizes` requests more rows or units than can be drawn, or if a stratum has so few rows of
        positive weight that a quota would change by a whole row.
    ValueError
        If a size is out of range, a weight is invalid, an array does not have n elements, pandas
        indexes differ, `together` has a null or NaN, or a unit has rows in two strata.
    KeyError
        If a column does not exist.
    TypeError
        If `frame` is neither a frame in memory nor an integer, or if both `weights` and `together`
        are given.

    Notes
    -----
    For N rows and a few parts, the time is O(N), or O(N log N) with `weights` or with many strata.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from urnkit import split_rows
    >>> frame = pd.DataFrame({"label": ["a", "b"] * 50})
    >>> train, test = split_rows(frame, [..., 0.2], by="label")
    >>> len(train), test["label"].tolist().count("a")
    (80, 10)

    Pass a row count to get indices into arrays or a dataset.

    >>> y = np.repeat([0, 1], [90, 10])
    >>> train_indices, test_indices = split_rows(len(y), [..., 0.2], by=y)
    >>> np.bincount(y[test_indices]).tolist()
    [18, 2]
    """
    backend = find_backend(frame)
    if backend is None:
        row_count = as_row_count(frame)
        return split_indices(row_count, sizes, *read_arrays(row_count, weights, by, together), rng)
    attributes = read_columns(backend, frame, weights, by, together)
    return take_parts(backend, frame, split_indices(len(frame), sizes, *attributes, rng))


def as_row_count(value: Any) -> int:
    is_scalar = getattr(value, "ndim", 0) == 0  # every array has an `__index__` method
    if not (is_scalar and hasattr(value, "__index__")) or isinstance(value, bool):
        hint = format_conversion_hint(value)
        if not hint and isinstance(value, Sized) and not isinstance(value, str | bytes):
            hint = "; pass its length, and index it with each of the returned arrays"
        raise TypeError(
            "frame must be an integer row count, or a pandas, Polars or PyArrow frame in memory, "
            f"got {format_frame_type(value)}{hint}"
        )
    row_count = as_count(value, "the row count")
    if row_count > MAX_INT64:
        raise ValueError(f"the row count must be below 2**63, got {format_value(value)}")
    return row_count


def read_arrays(row_count: int, weights: Any, by: Any, together: Any) -> RowAttributes:
    check_row_arrays(weights=weights, by=by, together=together)
    weight_array = None if weights is None else as_weights(weights, row_count, "row")
    strata = None if by is None else group_by_labels(by, row_count, "by")
    if together is None:
        return weight_array, strata, None
    units = group_by_labels(together, row_count, "together")
    check_no_missing_units(units, ["together"] * len(units.columns))
    return weight_array, strata, units


def read_columns(
    backend: FrameBackend, frame: Any, weights: Any, by: ColumnNames, together: ColumnNames
) -> RowAttributes:
    by = parse_column_names(backend, frame, by, "by")
    together = parse_column_names(backend, frame, together, "together")
    check_weights_name(backend, frame, weights)
    weight_array = None if weights is None else read_validated_weights(backend, frame, weights)
    strata = group_by_columns(backend, frame, by) if by else None
    if not together:
        return weight_array, strata, None
    units = group_by_columns(backend, frame, together)
    check_no_missing_units(units, [f"together: column {format_value(name)}" for name in together])
    return weight_array, strata, units


def check_no_missing_units(units: Grouping, column_descriptions: list[str]) -> None:
    for description, encoder in zip(
        column_descriptions, units.encoder.column_encoders, strict=True
    ):
        if encoder.has_missing_values():
            raise ValueError(
                f"{description} has null or NaN values, which identify no unit; drop those rows, "
                "or fill in a distinct value for each or one value for all"
            )


def take_parts(backend: FrameBackend, frame: Any, parts: list[IndexArray]) -> list[Any]:
    offsets = [0, *accumulate(map(len, parts))]
    if offsets[-1] > MAX_SHARED_ROWS:
        return [backend.take_rows(frame, part) for part in parts]
    rows = backend.take_rows(frame, np.concatenate(parts))
    return [backend.slice_rows(rows, start, stop) for start, stop in pairwise(offsets)]


def split_indices(
    row_count: int,
    sizes: Sizes,
    weights: FloatArray | None,
    strata: Grouping | None,
    units: Grouping | None,
    rng: Rng,
) -> list[IndexArray]:
    """Return the row indices of each part."""
    if units is not None and weights is not None:
        raise TypeError(
            "weights cannot be combined with together, because a unit of rows has no single "
            "weight; omit one of them"
        )
    if units is not None and strata is not None:
        strata.retain_rows(find_representative_rows(units, strata))
    unit_count = row_count if units is None else len(units.sizes)
    part_sizes = parse_part_sizes(sizes, unit_count)
    generator = as_shared_generator(rng)
    order = sample_parts(part_sizes, weights, strata, generator)
    parts = slice_parts(order, part_sizes.counts[:-1])
    if part_sizes.remainder_index is not None:
        is_remaining = np.ones(unit_count, bool)
        is_remaining[order] = False
        remainder = is_remaining.nonzero()[0]
        parts.append(remainder.take(shuffled(len(remainder), rng=generator)))
    if units is not None:
        parts = expand_units(parts, units, generator)
    if part_sizes.remainder_index is not None:
        parts.insert(part_sizes.remainder_index, parts.pop())
    return parts


def slice_parts(indices: IndexArray, counts: list[int]) -> list[IndexArray]:
    return [indices[start:stop] for start, stop in pairwise(accumulate(counts, initial=0))]


def find_representative_rows(units: Grouping, strata: Grouping) -> IndexArray:
    """Return one row index per unit. Raise if a unit has rows in more than one stratum."""
    representatives = np.empty(len(units.sizes), np.int64)
    representatives[units.codes] = np.arange(len(units.codes))
    expected_codes = strata.codes.take(representatives).take(units.codes)
    mismatches = np.flatnonzero(strata.codes != expected_codes)
    if len(mismatches):
        row_index, stratum_labels = mismatches[0], strata.get_labels()
        unit = format_group_label(units.get_labels()[units.codes[row_index]])
        first_stratum = format_group_label(stratum_labels[strata.codes[row_index]])
        second_stratum = format_group_label(stratum_labels[expected_codes[row_index]])
        raise ValueError(
            f"rows with the together= value {unit} must all have the same by= value, "
            f"got {first_stratum} and {second_stratum}"
        )
    return representatives


def sample_parts(
    part_sizes: PartSizes, weights: FloatArray | None, strata: Grouping | None, generator: Rng
) -> IndexArray:
    """Return the concatenated row indices of all parts except the remainder."""
    row_count = sum(part_sizes.counts)
    sample_size = row_count - part_sizes.counts[-1]
    drawable_count = row_count if weights is None else int(np.count_nonzero(weights))
    if sample_size > drawable_count:
        raise make_exhausted_error(sample_size, drawable_count)
    if strata is None or not sample_size:
        return sample(row_count, sample_size, weights, rng=generator)

    source = as_random_source(generator)
    counts = apportion_strata(strata, part_sizes, weights, source)[:, :-1]
    stratum_counts = counts.sum(axis=1)
    if weights is None:
        rows = sample_per_group(strata.codes, strata.sizes, stratum_counts, source)
    else:
        # The draw order of all rows, restricted to one stratum, is a draw order of that stratum.
        rows = sample(row_count, drawable_count, weights, rng=generator)
        rows = take_first_per_group(rows, strata.codes.take(rows), stratum_counts)
    # Interleave the strata uniformly within each part, and keep each stratum's rows in draw order.
    codes = np.arange(len(counts), dtype=np.int64)
    interleaved_codes = [shuffled(codes.repeat(column), rng=generator) for column in counts.T]
    order = np.empty_like(rows)
    order[argsort_by_group(np.concatenate(interleaved_codes), stratum_counts)] = rows
    return order


def expand_units(unit_parts: list[IndexArray], units: Grouping, generator: Rng) -> list[IndexArray]:
    """Convert parts of units to parts of shuffled rows."""
    part_count = len(unit_parts)
    part_by_unit = np.full(len(units.sizes), part_count, np.int64)  # `part_count` means unassigned
    for part_index, part in enumerate(unit_parts):
        part_by_unit[part] = part_index
    part_by_row = part_by_unit.take(units.codes)
    row_counts = count_codes(part_by_row, part_count + 1)
    sample_sizes = np.append(row_counts[:-1], 0)
    order = sample_per_group(part_by_row, row_counts, sample_sizes, as_random_source(generator))
    return slice_parts(order, row_counts[:-1].tolist())
