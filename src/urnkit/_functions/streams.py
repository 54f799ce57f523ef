"""`sample_stream`: one sample from a single pass over an iterable."""

from collections.abc import Callable, Iterable
from typing import SupportsFloat

from urnkit._containers.reservoir import Reservoir
from urnkit._core.errors import make_exhausted_error
from urnkit._core.random_source import Rng, as_random_source
from urnkit._inputs.scalars import Count, as_count
from urnkit._inputs.weights import Weights


def sample_stream[T](
    items: Iterable[T],
    k: Count,
    weights: Weights | Callable[[T], SupportsFloat] | None = None,
    *,
    rng: Rng = None,
) -> list[T]:
    """Sample `k` items without replacement, in one pass over an iterable.

    The result has the same distribution as that of `sample`, but the number of items need not
    be known in advance.

    Parameters
    ----------
    items : iterable
        The items, which are read once.
    k : int
        The sample size.
    weights : iterable of float or callable, optional
        One finite, non-negative weight per item, or a function from item to weight. By
        default, the weights are the values if `items` is a mapping, and otherwise 1.
    rng : int, numpy.random.Generator or random.Random, optional
        A seed or a random generator. By default, each call uses fresh entropy.

    Returns
    -------
    list
        The `k` items, in draw order.

    Raises
    ------
    ExhaustedError
        If fewer than `k` items have a positive weight.
    TypeError
        If `k` is not an integer, a weight is not a real number, or `items` is a set or a data
        frame.
    ValueError
        If `k` or a weight is negative, a weight is not finite, the total weight overflows
        float64, or `items` and `weights` have different lengths or pandas indexes.

    See Also
    --------
    Reservoir : The same algorithm, for a stream that arrives in parts.

    Notes
    -----
    Memory is O(k). For N items in random order, the expected cost is O(N + k log k log(N / k)),
    and the worst case is O(N log k).

    Examples
    --------
    >>> from urnkit import sample_stream
    >>> sample_stream(iter(["", "word", ""]), 1, len)
    ['word']
    """
    k = as_count(k, "k")
    reservoir: Reservoir[T] = Reservoir(k)
    reservoir._set_source(as_random_source(rng))  # a function uses the caller's generator directly
    reservoir.extend(items, weights)
    sampled_items = reservoir.result()
    if len(sampled_items) < k:
        raise make_exhausted_error(k, len(sampled_items))
    return sampled_items
