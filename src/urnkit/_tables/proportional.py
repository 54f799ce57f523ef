"""`sample_rows_proportional`: `sample_proportional` in each stratum of an eager frame."""

from typing import Any, cast

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.errors import format_value
from urnkit._core.random_source import Rng
from urnkit._functions.proportional import sample_proportional
from urnkit._probability import proportional_probabilities
from urnkit._tables.columns import read_validated_weights
from urnkit._tables.counting_sort import argsort_by_group
from urnkit._tables.groups import Grouping, group_by_columns
from urnkit._tables.request import (
    ColumnNames,
    SampleArguments,
    SampleRequest,
    SampleSizes,
    parse_request,
)
from urnkit._tables.row_random import as_shared_generator
from urnkit._tables.sources import require_backend


def sample_rows_proportional[Frame](
    frame: Frame,
    k: SampleSizes,
    weights: object,
    *,
    by: ColumnNames = None,
    chance: str = "inclusion_probability",
    strict: bool = True,
    rng: Rng = None,
) -> Frame:
    """Sample rows with inclusion probabilities proportional to their weights.

    A row is included with probability k * weight / total, as in `sample_proportional`. A row whose
    probability would exceed 1 is always included, and the other probabilities are rescaled.

    Parameters
    ----------
    frame : data frame
        A pandas or Polars ``DataFrame``, or a PyArrow ``Table``.
    k : int or mapping
        The number of rows, or with `by` the number from each stratum. A mapping gives each stratum
        its own count, as in `sample_rows`.
    weights : column name, array_like or expression
        A finite, non-negative weight for each row, as in `sample_rows`.
    by : column name or list of column names, optional
        The columns whose values define the strata, which are sampled independently. With an integer
        `k`, a stratum with too few rows of positive weight gives all of those rows, each with
        probability 1.
    chance : str, default "inclusion_probability"
        The name of the new column of inclusion probabilities.
    strict : bool, default True
        Whether each stratum must supply its count in a mapping `k`. If false, a stratum with too
        few rows of positive weight gives all of those rows.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    data frame
        The sampled rows in their original order, in a frame from the same library as `frame`. A new
        last column has each row's inclusion probability.

    Raises
    ------
    ExhaustedError
        If too few rows have a positive weight, either without `by`, or in a stratum of a mapping
        `k` while `strict` is true.
    ValueError
        If a weight is null, NaN, negative or infinite, `k` is negative, or `frame` already has the
        column that `chance` names.
    KeyError
        If a column does not exist, or a mapping `k` has no count for a stratum.
    TypeError
        If `frame` is not a frame in memory.

    See Also
    --------
    proportional_probabilities : Compute the inclusion probabilities of all the rows.

    Notes
    -----
    For N rows and a sample of m, the time is O(N + m log m).

    Examples
    --------
    >>> import pandas as pd
    >>> from urnkit import sample_rows_proportional
    >>> frame = pd.DataFrame({"amount": [5, 5, 90]})
    >>> sample_rows_proportional(frame, 2, "amount")["inclusion_probability"].tolist()
    [0.5, 1.0]
    """
    backend = require_backend(frame)
    if k is None or weights is None:
        raise TypeError(f"{'k' if k is None else 'weights'} is required, got None")
    if not isinstance(chance, str):
        raise TypeError(f"chance must be a string, got {format_value(chance)}")
    request = parse_request(backend, frame, SampleArguments(k, None, weights, by, None, strict))
    if chance in backend.get_column_names(frame):
        raise ValueError(
            f"column {format_value(chance)} already exists; pass a different name as chance="
        )
    weight_array = read_validated_weights(backend, frame, weights)
    if request.by:
        strata = group_by_columns(backend, frame, request.by)
        row_indices, probabilities = sample_strata(strata, request, weight_array, rng)
    else:
        row_indices, probabilities = sample_stratum(weight_array, cast(int, request.k), rng)
    rows = backend.take_rows(frame, row_indices)
    request.check_group_counts(backend, rows)
    result: Frame = backend.append_column(rows, chance, probabilities)
    return result


def sample_stratum(weights: FloatArray, k: int, rng: Rng) -> tuple[IndexArray, FloatArray]:
    """Return `k` increasing indices, and their inclusion probabilities."""
    indices = sample_proportional(len(weights), k, weights, rng=rng)
    return indices, proportional_probabilities(weights, k)[indices]


def sample_strata(
    strata: Grouping, request: SampleRequest, weights: FloatArray, rng: Rng
) -> tuple[IndexArray, FloatArray]:
    """Merge the results of `sample_stratum` for every stratum, in row order."""
    sample_sizes: list[Any] = [request.k] * len(strata.sizes)
    if isinstance(request.k, dict):
        sample_sizes = request.get_sample_sizes(strata.get_labels())
    generator = as_shared_generator(rng)
    rows_by_stratum = np.split(argsort_by_group(strata.codes, strata.sizes), strata.sizes.cumsum())
    index_chunks, probability_chunks = [np.empty(0, np.int64)], [np.empty(0)]
    for stratum_rows, sample_size in zip(rows_by_stratum[:-1], sample_sizes, strict=True):
        stratum_weights = weights.take(stratum_rows)
        k = min(sample_size, int(np.count_nonzero(stratum_weights)))
        indices, probabilities = sample_stratum(stratum_weights, k, generator)
        index_chunks.append(stratum_rows[indices])
        probability_chunks.append(probabilities)
    row_indices = np.concatenate(index_chunks)
    order = row_indices.argsort()
    return row_indices[order], np.concatenate(probability_chunks)[order]
