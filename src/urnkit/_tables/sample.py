"""`sample_rows`: dispatch on the type of source, and sampling from an eager frame."""

from collections.abc import Hashable, Iterable
from typing import Any, Protocol, TypedDict, Unpack, overload

from urnkit._core.random_source import Rng, as_random_source
from urnkit._functions.single import sample
from urnkit._inputs.interop import is_instance_by_name
from urnkit._inputs.weights import as_weights
from urnkit._tables.apportionment import compute_group_sample_sizes
from urnkit._tables.backends.protocol import Frame, FrameBackend
from urnkit._tables.columns import read_weights
from urnkit._tables.counting_sort import sample_per_group
from urnkit._tables.groups import group_by_columns
from urnkit._tables.request import (
    ColumnNames,
    SampleArguments,
    SampleRequest,
    SampleSizes,
    parse_request,
)
from urnkit._tables.row_random import create_word_source
from urnkit._tables.selection import RowSelector
from urnkit._tables.sources import find_backend
from urnkit._tables.streaming import sample_batches
lazy from urnkit._tables.backends.dask import sample_partitions


class SampleOptions(TypedDict, total=False):
    frac: float | None
    by: ColumnNames
    key: Hashable
    strict: bool
    rng: Rng


class DaskFrame(Protocol):
    def __dask_keys__(self) -> Any: ...


class LazyFrame[Collected](Protocol):
    def collect(self) -> Collected: ...


class EagerFrame(Protocol):
    """A pandas or Polars frame. PyArrow is omitted because it has no type annotations."""

    @property
    def shape(self) -> tuple[int, int]: ...
    def __setitem__(self, key: Any, value: Any, /) -> None: ...


@overload
def sample_rows(
    frame: DaskFrame,
    k: SampleSizes | None = None,
    weights: object = None,
    **options: Unpack[SampleOptions],
) -> Any: ...
@overload
def sample_rows[Eager: EagerFrame](
    frame: Eager,
    k: SampleSizes | None = None,
    weights: object = None,
    **options: Unpack[SampleOptions],
) -> Eager: ...
@overload
def sample_rows[Eager: EagerFrame](
    frame: LazyFrame[Eager] | Iterable[Eager],
    k: SampleSizes | None = None,
    weights: object = None,
    **options: Unpack[SampleOptions],
) -> Eager: ...
@overload
def sample_rows(
    frame: object,
    k: SampleSizes | None = None,
    weights: object = None,
    **options: Unpack[SampleOptions],
) -> Any: ...
def sample_rows(
    frame: Any,
    k: SampleSizes | None = None,
    weights: object = None,
    *,
    frac: float | None = None,
    by: ColumnNames = None,
    key: Hashable = None,
    strict: bool = True,
    rng: Rng = None,
) -> Any:
    """Sample rows of a table without replacement, overall or from each group.

    Each draw selects a row with probability weight / (total remaining weight), as in `sample`.

    Parameters
    ----------
    frame : data frame or lazy source
        A pandas or Polars ``DataFrame``, or a PyArrow ``Table``. A lazy source is read in batches:
        a Polars ``LazyFrame``, a DuckDB relation, an Arrow dataset or stream, a Dask frame, or an
        iterable of frames that have the same columns and types.
    k : int or mapping, optional
        The number of rows, or with `by` the number from each group. A mapping gives each group its
        own count. Its keys are values, or tuples of values for several columns, with ``None`` for
        null. Pass exactly one of `k` and `frac`.
    weights : column name, array_like or expression, optional
        A finite, non-negative weight for each row. By default, all rows are equally likely. An
        array or series is read by position, and requires a frame in memory. A ``pandas.col``
        expression requires a pandas frame, and a Polars expression a Polars frame, eager or lazy.
        A Dask series must be computed row by row from `frame` itself.
    frac : float, optional
        The fraction of the rows to sample, which gives ``round(frac * row_count)`` rows. With `by`,
        each group's proportion of that total is randomly rounded up or down, so unweighted rows
        are equally likely. With `key`, each group instead gives ``round(frac * group_size)`` rows.
    by : column name or list of column names, optional
        The columns, or pandas index levels, whose values define the groups. Null values form a
        group. So does NaN, which only pandas counts as null. With `frac` or an integer `k`, a group
        with too few rows of positive weight gives all of those rows.
    key : column name, optional
        A column of distinct integers of up to 64 bits, strings or UUIDs. Each row's random number
        is then a hash of its key and of `rng`, which must be an integer. The same keys, weights and
        seed select the same rows in any row order, library or urnkit release.
    strict : bool, default True
        Whether each group must supply its count in a mapping `k`. If false, a group with too few
        rows of positive weight gives all of those rows.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    data frame
        The rows in draw order, with their dtypes and their pandas index. Each group's rows are
        contiguous. The frame is from the library of the source, except that Dask gives a pandas
        frame, and DuckDB or any Arrow source gives a PyArrow table.

    Raises
    ------
    ExhaustedError
        If too few rows have a positive weight, either without `by`, or in a group of a mapping `k`
        while `strict` is true.
    ValueError
        If a weight is null, NaN, negative or infinite, a key is null, a sampled key is duplicated,
        `k` or `frac` is out of range, a series of weights has a different pandas index, or the
        batches differ in columns or types. Also if, with `key`, the rounded counts differ from
        ``frac * row_count`` by more than both a tenth and one row.
    KeyError
        If a column does not exist, or a mapping `k` has no count for a group.
    TypeError
        If the source does not support the type of `weights`, or `frac` is used with an iterator or
        a reader, which cannot be read twice.

    See Also
    --------
    sample_rows_proportional : Make each row's inclusion probability proportional to its weight.
    split_rows : Split the rows into disjoint parts.

    Notes
    -----
    For N rows and a sample of m, the expected time is O(N + m log m log(N / m + 2)). A frame in
    memory without `weights`, `by` or `key` takes O(m). A lazy source needs memory for a few batches
    and O(m) rows, and `frac` reads it twice.

    Examples
    --------
    >>> import pandas as pd
    >>> from urnkit import sample_rows
    >>> frame = pd.DataFrame({"team": ["a", "a", "b", "b"], "weight": [0, 1, 2, 0]})
    >>> len(sample_rows(frame, frac=0.75))
    3
    >>> sample_rows(frame, 1, "weight", by="team")
      team  weight
    1    a       1
    2    b       2
    """
    arguments = SampleArguments(k, frac, weights, by, key, strict)
    backend = find_backend(frame)
    if backend is not None:
        return sample_eager_frame(backend, frame, parse_request(backend, frame, arguments), rng)
    if is_instance_by_name(frame, "dask.dataframe.DataFrame"):
        return sample_partitions(frame, arguments, create_word_source(rng, key))
    return sample_batches(frame, arguments, create_word_source(rng, key))


def sample_eager_frame(
    backend: FrameBackend, frame: Frame, request: SampleRequest, rng: Rng
) -> Frame:
    if request.by and request.frac is not None and request.weights is None and request.key is None:
        # The group sizes are needed first anyway, and a counting sort is faster than a top-k.
        groups, source = group_by_columns(backend, frame, request.by), as_random_source(rng)
        sample_sizes = compute_group_sample_sizes(request.frac, groups.sizes, source)
        row_indices = sample_per_group(groups.codes, groups.sizes, sample_sizes, source)
        return backend.take_rows(frame, row_indices)

    if request.by or request.key is not None:
        selector = RowSelector(backend, request, create_word_source(rng, request.key))
        if request.frac is not None:
            selector.resolve_frac([frame], request.frac)
        selector.add_frame(frame, backend.get_row_labels(frame))
        selected = selector.select_rows()
        rows = backend.take_rows(frame, selected.row_indices)
        selector.check_sample(rows, selected.words)
        return rows

    # With one group and all the weights in memory, `sample` avoids generating a word per row.
    k: Any = request.k if request.frac is None else round(request.frac * len(frame))
    if request.weights is None:
        return backend.take_rows(frame, sample(len(frame), k, rng=rng))
    row_labels = backend.get_row_labels(frame)
    weights = read_weights(backend, frame, request.weights, "row", row_labels)
    try:
        return backend.take_rows(frame, sample(len(frame), k, weights, rng=rng))
    except ValueError as error:
        sampling_error = error
    as_weights(weights, len(frame), "row", row_labels)  # reports an invalid weight by row label
    raise sampling_error
