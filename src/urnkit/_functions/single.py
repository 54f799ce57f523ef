"""`sample` and `shuffled`: one ordered sample from a population."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.errors import make_exhausted_error
from urnkit._core.random_source import (
    RandomSource,
    Rng,
    as_random_source,
    lock_source,
    unlock_source,
)
from urnkit._core.scratch import acquire_scratch, as_view
from urnkit._functions.distributions import (
    UniformDistribution,
    WeightedDistribution,
    make_distribution,
)
from urnkit._inputs.arithmetic import Arithmetic
from urnkit._inputs.items import split_mapping
from urnkit._inputs.populations import (
    ArrayLike,
    Scalar,
    T,
    gather_items,
    gather_list,
    get_population_size,
    is_mapping,
)
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import Weights
from urnkit._kernels.dispatch import sample_uniform

AnyWeights: TypeAlias = Weights | Arithmetic | None
Counts: TypeAlias = Iterable[SupportsIndex] | None

_empty = np.empty
_INT64 = np.dtype(np.int64)


class ShuffleOptions(TypedDict, total=False):
    log_weights: Weights | None
    rng: Rng


class SampleOptions(ShuffleOptions, total=False):
    counts: Counts


@overload
def sample(
    population: int | np.integer[Any],
    k: SupportsIndex,
    weights: AnyWeights = None,
    **options: Unpack[SampleOptions],
) -> IndexArray: ...
@overload
def sample(
    population: NDArray[Scalar],
    k: SupportsIndex,
    weights: AnyWeights = None,
    **options: Unpack[SampleOptions],
) -> NDArray[Scalar]: ...
@overload
def sample(
    population: Mapping[T, SupportsFloat], k: SupportsIndex, *, rng: Rng = None
) -> list[T]: ...
@overload
def sample(
    population: Sequence[T],
    k: SupportsIndex,
    weights: AnyWeights = None,
    **options: Unpack[SampleOptions],
) -> list[T]: ...
@overload
def sample(
    population: ArrayLike,
    k: SupportsIndex,
    weights: AnyWeights = None,
    **options: Unpack[SampleOptions],
) -> Any: ...
def sample(
    population: Any,
    k: SupportsIndex,
    weights: AnyWeights = None,
    *,
    log_weights: Weights | None = None,
    counts: Counts = None,
    rng: Rng = None,
) -> Any:
    """Sample `k` items without replacement, in draw order.

    Each draw selects one of the remaining positions with probability weight / (total remaining
    weight). Without weights, all positions are equally likely. The input is not modified.

    Parameters
    ----------
    population : sequence, mapping, array_like or int
        The items. An array, or a pandas, Polars or PyArrow object, is sampled by row. An integer
        n below ``2**63`` stands for ``range(n)``. A mapping from item to weight supplies its own
        weights.
    k : int
        The sample size. If it is 0, the result is empty.
    weights : iterable of float, array_like or Arithmetic, optional
        A finite, non-negative weight for each item. The weights need not sum to 1, and an item of
        weight 0 is never drawn. See Notes for the accepted types.
    log_weights : iterable of float or array_like, optional
        The natural logarithms of the weights, of any magnitude. ``-inf`` stands for weight 0.
    counts : iterable of int, optional
        The number of copies of each item. The sample is then `k` distinct copies, so an item can
        occur more than once.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    list, numpy.ndarray or the type of `population`
        A list for a sequence, a list of keys for a mapping, and an int64 array of indices for an
        integer. An array, or a pandas, Polars or PyArrow object, gives its selected rows.

    Raises
    ------
    ExhaustedError
        If fewer than `k` items or copies can be drawn.
    ValueError
        If `k` or a count is negative, or the lengths differ. If a weight is negative, NaN,
        infinite, masked or outside the range of float64, or the total overflows float64. If a
        log-weight is NaN or ``+inf``.
    TypeError
        If `k` or a count is not an integer, a weight is not a real number, more than one of
        `weights`, `log_weights` and `counts` is given, or an argument is a set, which has no
        fixed order.

    See Also
    --------
    sample_many : Draw many samples in one call.
    sample_proportional : Make the inclusion probabilities proportional to the weights.
    sample_stream : Sample from an iterator.

    Notes
    -----
    The cost is O(N + k log N) for N items, or O(k) without weights. Counts are not expanded.

    Weights may be ints, floats, bools, ``Fraction`` or ``Decimal`` values, in any iterable except
    a set or a mapping. They may also be a pandas, Polars or Arrow column, or an array or CPU
    tensor of any real dtype, including bfloat16 and objects that have only ``__dlpack__`` or
    ``__array_interface__``. pandas objects are paired by position, and must have equal indexes.

    `rng` also accepts anything else that ``numpy.random.default_rng`` accepts.

    Examples
    --------
    >>> from urnkit import sample
    >>> sample(["ann", "bo", "cy"], 2, [1, 5, 2], rng=1)
    ['bo', 'cy']
    >>> sample({"ann": 0, "bo": 5}, 1)
    ['bo']
    >>> sample("abc", 2, log_weights=[-1e6, 0, -800])
    ['b', 'c']
    >>> sample(["red", "blue"], 3, counts=[10**12, 0])
    ['red', 'red', 'red']
    """
    return sample_items(
        population, as_count(k, "k"), weights, log_weights, counts, as_random_source(rng)
    )


@overload
def shuffled(
    population: int | np.integer[Any], weights: AnyWeights = None, **options: Unpack[ShuffleOptions]
) -> IndexArray: ...
@overload
def shuffled(
    population: NDArray[Scalar], weights: AnyWeights = None, **options: Unpack[ShuffleOptions]
) -> NDArray[Scalar]: ...
@overload
def shuffled(population: Mapping[T, SupportsFloat], *, rng: Rng = None) -> list[T]: ...
@overload
def shuffled(
    population: Sequence[T], weights: AnyWeights = None, **options: Unpack[ShuffleOptions]
) -> list[T]: ...
@overload
def shuffled(
    population: ArrayLike, weights: AnyWeights = None, **options: Unpack[ShuffleOptions]
) -> Any: ...
def shuffled(
    population: Any,
    weights: AnyWeights = None,
    *,
    log_weights: Weights | None = None,
    rng: Rng = None,
) -> Any:
    """Return all items in a random order, optionally weighted.

    The order is that of successive draws, as in `sample`. Items of weight 0 come last, in a
    uniformly random order. The input is not modified.

    Parameters
    ----------
    population : sequence, mapping, array_like or int
        The items, as for `sample`. A mapping from item to weight supplies its own weights.
    weights : iterable of float, array_like or Arithmetic, optional
        A finite, non-negative weight for each item, as for `sample`. By default, all orders are
        equally likely.
    log_weights : iterable of float or array_like, optional
        The natural logarithms of the weights, of any magnitude. ``-inf`` stands for weight 0.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    list, numpy.ndarray or the type of `population`
        Every item once. The type is as for `sample`.

    Raises
    ------
    ValueError
        If a weight or log-weight is invalid, as for `sample`, or the lengths differ.
    TypeError
        If a weight is not a real number, both `weights` and `log_weights` are given, or an
        argument is a set.

    Notes
    -----
    The cost is O(N log N) for N items, or O(N) without weights.

    Examples
    --------
    >>> from urnkit import shuffled
    >>> shuffled("abc", [0, 1e-300, 1e300])
    ['c', 'b', 'a']
    >>> shuffled(5, rng=1).tolist()
    [2, 4, 0, 1, 3]
    """
    return sample_items(population, None, weights, log_weights, None, as_random_source(rng))


def sample_items(
    population: Any,
    k: int | None,
    weights: Any,
    log_weights: Any,
    counts: Any,
    source: RandomSource,
) -> Any:
    """Sample `k` items, or all items if `k` is None."""
    distribution: UniformDistribution
    weight_argument = (
        weights if weights is not None else counts if counts is not None else log_weights
    )
    if is_mapping(population):
        population, weights = split_mapping(population, weight_argument)
        sample_size = len(population) if k is None else k
        distribution = WeightedDistribution(weights, len(population), False, "item", population)
    else:
        size = get_population_size(population, weight_argument)
        sample_size = size if k is None else k
        distribution = make_distribution(size, sample_size, weights, log_weights, counts)
    distribution.check_sample_size(sample_size)

    if type(population) is list:
        scratch = acquire_scratch(sample_size)
        sample_indices(distribution, source, scratch.ints, sample_size, k is None)
        items = gather_list(population, scratch.ints, sample_size)
        scratch.release()
        return items
    indices = _empty(sample_size, _INT64)
    sample_indices(distribution, source, as_view(indices), sample_size, k is None)
    return gather_items(population, indices)


def sample_indices(
    distribution: UniformDistribution,
    source: RandomSource,
    out: IntView,
    k: int,
    include_zero_weights: bool,
) -> None:
    """Fill out[:k]. `include_zero_weights` requires `k` to be the population size."""
    unlocked_source = lock_source(source)
    try:
        sampled_count = distribution.sample_at_most(k, unlocked_source, out)
        if sampled_count < k and include_zero_weights:
            sample_uniform(
                k - sampled_count, k - sampled_count, unlocked_source, out, sampled_count
            )
    finally:
        unlock_source(source)
    if sampled_count < k and not include_zero_weights:
        raise make_exhausted_error(k, distribution.count_drawable())
    distribution.release_scratch()
    if sampled_count < k:  # map the shuffled offsets to the indices of the zero weights
        indices: IndexArray = np.asarray(out)[:k]
        is_unsampled = np.ones(k, bool)
        is_unsampled[indices[:sampled_count]] = False
        indices[sampled_count:] = np.flatnonzero(is_unsampled)[indices[sampled_count:]]
