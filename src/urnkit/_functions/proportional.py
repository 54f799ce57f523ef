"""`sample_proportional`: inclusion probabilities proportional to the weights."""

from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat, overload

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import FloatView, IndexArray
from urnkit._core.random_source import (
    RandomSource,
    Rng,
    as_random_source,
    lock_source,
    unlock_source,
)
from urnkit._core.scratch import as_view
from urnkit._inputs.arithmetic import Arithmetic
from urnkit._inputs.items import split_mapping
from urnkit._inputs.populations import (
    ArrayLike,
    Scalar,
    T,
    gather_items,
    get_population_size,
    is_mapping,
)
from urnkit._inputs.scalars import Count, as_count
from urnkit._inputs.weights import Labels, Weights, as_float64_array
from urnkit._kernels.pivotal import sample_by_pivotal_method
from urnkit._probability.proportional import compute_uncapped_remainder


@overload
def sample_proportional(
    population: int | np.integer[Any], k: Count, weights: Weights | Arithmetic, *, rng: Rng = None
) -> IndexArray: ...
@overload
def sample_proportional(
    population: NDArray[Scalar], k: Count, weights: Weights | Arithmetic, *, rng: Rng = None
) -> NDArray[Scalar]: ...
@overload
def sample_proportional(
    population: Mapping[T, SupportsFloat], k: Count, *, rng: Rng = None
) -> list[T]: ...
@overload
def sample_proportional(
    population: Sequence[T], k: Count, weights: Weights | Arithmetic, *, rng: Rng = None
) -> list[T]: ...
@overload
def sample_proportional(
    population: ArrayLike, k: Count, weights: Weights | Arithmetic, *, rng: Rng = None
) -> Any: ...
def sample_proportional(
    population: Any, k: Count, weights: Weights | Arithmetic | None = None, *, rng: Rng = None
) -> Any:
    """Sample `k` items with inclusion probabilities proportional to their weights.

    Each item is included with probability ``k * weight / total``. An item whose probability would
    exceed 1 is always included, and the other probabilities are rescaled so that all sum to `k`.

    Parameters
    ----------
    population : sequence, mapping, array_like or int
        The items, as for `sample`. A mapping from item to weight supplies its own weights.
    k : int
        The sample size. If it is 0, the result is empty.
    weights : iterable of float, array_like or Arithmetic, optional
        A finite, non-negative weight for each item, as for `sample`. It is required unless
        `population` is a mapping.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    list, numpy.ndarray or the type of `population`
        The selected items, in population order. The type is as for `sample`.

    Raises
    ------
    ExhaustedError
        If fewer than `k` weights are positive.
    ValueError
        If `k` is negative, a weight is invalid, as for `sample`, or the lengths differ.
    TypeError
        If `k` is not an integer, a weight is not a real number, `weights` is missing, or an
        argument is a set.

    See Also
    --------
    proportional_probabilities : Compute the inclusion probabilities of this sample.

    Notes
    -----
    The algorithm is the pivotal method of Deville and Tillé. The cost is that of
    `proportional_probabilities`, plus O(N + k log k) for N items.

    Examples
    --------
    The third item has probability ``2 * 3 / 6``, so it is in every sample.

    >>> from urnkit import sample_proportional
    >>> sample_proportional("abc", 2, [1, 2, 3], rng=1)
    ['b', 'c']
    """
    k, source = as_count(k, "k"), as_random_source(rng)
    label_prefix, labels = "index", None
    if is_mapping(population):
        population, weights = split_mapping(population, weights)
        label_prefix, labels = "item", population
    elif weights is None:
        raise TypeError(
            "weights is required unless population is a mapping, "
            f"got a population of type {type(population).__name__}"
        )
    size = get_population_size(population, weights)
    weight_view = as_view(as_float64_array(weights, size, label_prefix, labels))
    return gather_items(population, sample_indices(weight_view, k, label_prefix, labels, source))


def sample_indices(
    weights: FloatView, k: int, label_prefix: str, labels: Labels, source: RandomSource
) -> IndexArray:
    uncapped_count, uncapped_total = compute_uncapped_remainder(weights, k, label_prefix, labels)
    if not k:
        return np.empty(0, np.int64)
    unlocked_source = lock_source(source)
    try:
        return sample_by_pivotal_method(weights, uncapped_count, uncapped_total, k, unlocked_source)
    finally:
        unlock_source(source)
