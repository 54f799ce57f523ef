"""`sample_many`: many independent samples in one call."""

import math
from collections.abc import Iterable
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.errors import format_value, make_exhausted_error
from urnkit._core.random_source import Rng, as_random_source, lock_source, unlock_source
from urnkit._core.scratch import as_view
from urnkit._functions.batch_dispatch import MatrixDistribution
from urnkit._functions.distributions import (
    ArithmeticDistribution,
    UniformDistribution,
    check_weight_arguments,
)
from urnkit._inputs.arithmetic import Arithmetic, IntegerProgression
from urnkit._inputs.exclusions import Shape, as_exclusions
from urnkit._inputs.index_lists import IndexLists
from urnkit._inputs.populations import ArrayLike, get_population_size
from urnkit._inputs.scalars import Count, as_count
from urnkit._inputs.weight_matrix import WeightMatrix, as_weight_matrix, format_row_name
from urnkit._inputs.weights import Weights
from urnkit._kernels import PADDING_INDEX
from urnkit._kernels.thresholds import should_use_progression_table


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsr(self) -> Any: ...


WeightRows: TypeAlias = "Weights | Iterable[WeightRows] | ArrayLike"
ExcludedRows: TypeAlias = "Iterable[Iterable[SupportsIndex]] | Iterable[ExcludedRows] | ArrayLike"

_empty = np.empty
_INT64 = np.dtype(np.int64)


def sample_many(
    n: Count,
    k: Count,
    weights: "WeightRows | SparseMatrix | Arithmetic | None" = None,
    *,
    log_weights: "WeightRows | None" = None,
    repeats: Count | None = None,
    exclude: "ExcludedRows | SparseMatrix | None" = None,
    pad: bool = False,
    rng: Rng = None,
    workers: int | None = None,
) -> IndexArray:
    """Draw many independent samples of `k` indices, without replacement within each sample.

    Each sample has the distribution of ``sample(n, k, ...)``. Weights of shape (..., n) give one
    sample per row. A single vector of weights, or no weights, gives `repeats` samples, or one per
    row of `exclude`.

    Parameters
    ----------
    n : int
        The population size. The samples contain indices below `n`.
    k : int
        The size of each sample.
    weights : array_like, scipy.sparse matrix or Arithmetic, optional
        Finite, non-negative weights of shape (n,) or (..., n). By default, all are equal.
    log_weights : array_like, optional
        The natural logarithms of the weights (logits), of any magnitude. ``-inf`` stands for
        weight 0. They cannot be sparse.
    repeats : int, optional
        The number of samples. It is required if there are neither `weights`, `log_weights` nor
        `exclude`.
    exclude : iterable of iterables of int, bool array or scipy.sparse matrix, optional
        For each sample, the indices that it must not contain, or a mask of length `n`.
    pad : bool, default False
        Whether to pad a row that has fewer than `k` drawable indices with -1, instead of raising
        `ExhaustedError`. Mask the padding before indexing, since NumPy reads -1 as the last item.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.
    workers : int, optional
        The maximum number of threads for a large batch. The default is ``OMP_NUM_THREADS`` if it
        is set, and otherwise the number of usable CPU cores. It does not affect the draws.

    Returns
    -------
    numpy.ndarray
        An int64 array of shape (..., k), with each sample in draw order.
        One vector of weights, without `repeats` or `exclude`, gives shape (k,).

    Raises
    ------
    ExhaustedError
        If a row has fewer than `k` drawable indices and `pad` is false.
    ValueError
        If a weight or log-weight is invalid, as for `sample`, even if it is excluded. If the
        shapes disagree, a sparse matrix is malformed, or `workers` is less than 1.
    TypeError
        If both `weights` and `log_weights` are given, or nothing specifies the number of samples.
        If `exclude` is one flat list, or has rows of `n` zeros and ones, which could be either
        indices or a mask.

    Notes
    -----
    Each row costs at most O(n + k log n), or O(k) without weights, plus its exclusions. For a
    sparse row, n is the number of stored values. Samples that share one vector of weights also
    share its preprocessing.

    Examples
    --------
    >>> from urnkit import sample_many
    >>> sample_many(3, 1, [[0, 1, 0], [0, 0, 1]]).tolist()
    [[1], [2]]
    >>> sample_many(52, 5, repeats=1000).shape
    (1000, 5)
    >>> sample_many(3, 2, exclude=[[0, 1], [1, 2]], pad=True).tolist()
    [[2, -1], [0, -1]]
    """
    n, k = get_population_size(as_count(n, "n"), None), as_count(k, "k")
    check_weight_arguments(weights, log_weights, None)
    if workers is not None:
        if isinstance(workers, (int, np.integer)) and workers < 1:
            raise ValueError(
                f"workers must be at least 1, got {format_value(workers)}; "
                "pass None for one per CPU core"
            )
        workers = as_count(workers, "workers")
    source = as_random_source(rng)
    is_log, matrix = log_weights is not None, None
    if is_log or not (weights is None or isinstance(weights, Arithmetic)):
        matrix = as_weight_matrix(log_weights if is_log else weights, n, is_log)
    shape, excluded = resolve_batch_shape(matrix, n, repeats, exclude)
    row_count = math.prod(shape)

    distribution: UniformDistribution
    if matrix is not None:
        distribution = MatrixDistribution(matrix, workers)
    elif isinstance(weights, Arithmetic):
        distribution = make_progression_distribution(
            IntegerProgression(weights, n), n, min(k, n) if pad else k, row_count, excluded, workers
        )
    else:
        distribution = UniformDistribution(n)
    drawable_count = distribution.count_drawable()  # validates shared weights, even with no rows
    if k > drawable_count and not pad:
        raise make_exhausted_error(k, drawable_count)

    indices: IndexArray = _empty((*shape, k), _INT64)
    if not k and (matrix is None or matrix.is_shared or not n):
        return indices  # the rows have no weights to validate, and row_count may be huge
    out: IntView = as_view(indices.ravel())
    unlocked_source = lock_source(source)
    try:
        distribution.sample_rows(k, row_count, excluded, unlocked_source, out)
    finally:
        unlock_source(source)
    if k and not pad:
        check_rows_complete(out, k, shape)
    return indices


def resolve_batch_shape(
    matrix: WeightMatrix | None, n: int, repeats: Any, exclude: Any
) -> tuple[Shape, IndexLists | None]:
    """Return the shape on which `matrix`, `repeats` and `exclude` agree, and the exclusions."""
    shape: Shape = () if matrix is None else matrix.shape
    if repeats is not None:
        repeats = as_count(repeats, "repeats")
        if shape and shape != (repeats,):
            raise ValueError(
                f"repeats is {repeats}, but the weights have {format_shape(shape)} rows"
            )
        shape = (repeats,)
    if exclude is None:
        if matrix is None and not shape:
            raise TypeError(
                "repeats is None; pass repeats, or a matrix with a row of weights for each sample"
            )
        return shape, None
    exclude_shape, excluded = as_exclusions(exclude, n, len(shape) or 1)
    if shape and shape != exclude_shape:
        raise ValueError(
            f"the weights or repeats specify {format_shape(shape)} rows, "
            f"but exclude has {format_shape(exclude_shape)}"
        )
    return exclude_shape, excluded


def make_progression_distribution(
    progression: IntegerProgression,
    n: int,
    k: int,
    row_count: int,
    excluded: IndexLists | None,
    workers: int | None,
) -> UniformDistribution:
    max_draw_count = k if excluded is None else max(k, min(n, k + excluded.max_row_length))
    if should_use_progression_table(n, max_draw_count, row_count):
        return MatrixDistribution(as_weight_matrix(progression.to_array(n), n, False), workers)
    return ArithmeticDistribution(progression, n)


def format_shape(shape: Shape) -> str:
    return " by ".join(map(str, shape))


def check_rows_complete(out: IntView, k: int, shape: Shape) -> None:
    for row in range(len(out) // k):
        if out[(row + 1) * k - 1] == PADDING_INDEX:
            indices = np.asarray(out)[row * k : (row + 1) * k]
            sampled_count = int(np.count_nonzero(indices != PADDING_INDEX))
            raise make_exhausted_error(k, sampled_count, f" from {format_row_name(row, shape)}")
