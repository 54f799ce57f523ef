"""Inclusion probabilities of successive sampling (weighted draws without replacement).

If item i arrives after an independent exponential time with rate w[i], the order of arrival has
the same distribution as the order of the draws. The probability that i is draw j (from 0) is thus
the integral over t of w[i] * P(i has not arrived by t, and exactly j other items have).

Items of equal weight form a class, which is evaluated once. The cost is proportional to the number
of classes times the number of quadrature nodes.
"""

from collections.abc import Iterator
from typing import Any, SupportsIndex

import numpy as np

from urnkit._core.arrays import FloatArray
from urnkit._core.errors import make_exhausted_error
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import as_weights
from urnkit._probability.quadrature import NODE_COUNT, Panel, QuadraturePlan

MAX_EVALUATIONS = 100_000_000  # Distinct weights times quadrature nodes.
MAX_MATRIX_SIZE = 25_000_000  # Elements in the result of `pick_probabilities`: 200 MB.
MAX_UNGROUPED_SIZE = 16  # Up to this many items, one class each is faster than grouping ties.


def inclusion_probabilities(weights: Any, k: SupportsIndex) -> FloatArray:
    """Compute each item's probability of being among the first `k` weighted draws.

    Each draw selects one of the remaining items with probability proportional to its weight, as in
    `sample`. The probabilities are computed by numerical integration, not by simulation.

    Parameters
    ----------
    weights : iterable of float or array_like
        A finite, non-negative weight for each of the N items, as for `sample`.
    k : int
        The number of draws.

    Returns
    -------
    numpy.ndarray
        A float64 array of shape (N,) that sums to `k`. The absolute error is at most 1e-9.

    Raises
    ------
    ExhaustedError
        If fewer than `k` weights are positive.
    ValueError
        If `k` is negative, or a weight is invalid, as for `sample`. If a size limit is exceeded.
    TypeError
        If `k` is not an integer, or a weight is not a real number.

    See Also
    --------
    pick_probabilities : Compute the probability of each draw position.
    proportional_probabilities : Compute the inclusion probabilities of `sample_proportional`.

    Notes
    -----
    The cost is O(N log N) for a sort, then O(D) per integration point for D distinct weights.
    There are usually 40 to 160 points, regardless of `k`. D times the number of points is limited
    to 100 million, which is checked before integrating. Rounding the weights reduces D.

    Examples
    --------
    >>> from urnkit import inclusion_probabilities
    >>> inclusion_probabilities([1, 2, 3, 0], 2).round(4).tolist()
    [0.4167, 0.7333, 0.85, 0.0]
    """
    weight_array, draw_count = _validate_arguments(weights, k)
    if draw_count == 0:
        return np.zeros(len(weight_array))
    if draw_count == np.count_nonzero(weight_array):
        return (weight_array > 0).astype(np.float64)
    class_weights, class_sizes = _find_weight_classes(weight_array)
    with np.errstate(under="ignore"):
        plan = QuadraturePlan(class_weights, class_sizes, draw_count, draw_count)
        # An item that arrives before the first panel is among the first k.
        probabilities = -np.expm1(-plan.compute_exposures(plan.start_log_time))
        for classes, _, terms in _generate_terms(plan, draw_count, summed=True):
            probabilities[classes] += terms[:, 0]
    # Rounding errors must not give the smaller of two nearly equal weights the larger probability.
    return _expand_to_items(np.minimum.accumulate(probabilities), class_weights, weight_array)


def pick_probabilities(weights: Any, k: SupportsIndex) -> FloatArray:
    """Compute each item's probability of being selected by each of the first `k` weighted draws.

    Each draw selects one of the remaining items with probability proportional to its weight, as in
    `sample`. The probabilities are computed by numerical integration, not by simulation.

    Parameters
    ----------
    weights : iterable of float or array_like
        A finite, non-negative weight for each of the N items, as for `sample`.
    k : int
        The number of draws.

    Returns
    -------
    numpy.ndarray
        A float64 array of shape (N, k) whose entry ``[i, j]`` is the probability that item i is
        draw j, counted from 0. The absolute error is at most 1e-9. Each column sums to 1, and the
        rows sum to ``inclusion_probabilities(weights, k)``.

    Raises
    ------
    ExhaustedError
        If fewer than `k` weights are positive.
    ValueError
        If `k` is negative, or a weight is invalid, as for `sample`. If a size limit is exceeded.
    TypeError
        If `k` is not an integer, or a weight is not a real number.

    Notes
    -----
    The cost is O(N log N + N k). ``N * k`` is limited to 25 million, and the limit of
    `inclusion_probabilities` also applies.

    Examples
    --------
    >>> from urnkit import pick_probabilities
    >>> pick_probabilities([1, 2, 3], 2).round(4).tolist()
    [[0.1667, 0.25], [0.3333, 0.4], [0.5, 0.35]]
    """
    weight_array, draw_count = _validate_arguments(weights, k)
    if draw_count == 0:
        return np.zeros((len(weight_array), 0))
    if len(weight_array) * draw_count > MAX_MATRIX_SIZE:
        raise ValueError(
            f"len(weights) * k = {len(weight_array):,} * {draw_count:,} exceeds the limit of "
            f"{MAX_MATRIX_SIZE:,} probabilities; reduce k, or use inclusion_probabilities"
        )
    if np.count_nonzero(weight_array) == 1:
        return (weight_array > 0).astype(np.float64)[:, None]
    class_weights, class_sizes = _find_weight_classes(weight_array)
    probabilities = np.zeros((len(class_weights), draw_count))
    with np.errstate(under="ignore"):
        plan = QuadraturePlan(class_weights, class_sizes, 1, draw_count)
        for classes, draw_positions, terms in _generate_terms(plan, draw_count, summed=False):
            probabilities[classes, draw_positions] += terms
    return _expand_to_items(probabilities, class_weights, weight_array)


def _validate_arguments(weights: Any, k: SupportsIndex) -> tuple[FloatArray, int]:
    weight_array, draw_count = as_weights(weights), as_count(k, "k")
    drawable_count = int(np.count_nonzero(weight_array))
    if draw_count > drawable_count:
        raise make_exhausted_error(draw_count, drawable_count)
    return weight_array, draw_count


def _find_weight_classes(weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the weight of each class in decreasing order, and its item count. All are positive."""
    positive_weights = weights[weights > 0]
    if len(positive_weights) <= MAX_UNGROUPED_SIZE:
        positive_weights.sort()
        return positive_weights[::-1], np.ones(len(positive_weights))
    class_weights, class_sizes = np.unique(positive_weights, return_counts=True)
    _check_evaluation_count(len(class_weights) * NODE_COUNT)
    return class_weights[::-1].copy(), class_sizes[::-1].astype(np.float64)


def _generate_terms(
    plan: QuadraturePlan, draw_count: int, *, summed: bool
) -> Iterator[tuple[slice, slice, FloatArray]]:
    """Yield (classes, draw positions, quadrature terms), with a row of terms for each class.

    There is a column for each draw position, or a single column with their sum if `summed`.
    """
    for panel in _collect_panels(plan):
        for distribution, node_weights in plan.evaluate_nodes(panel):
            counts = distribution.get_leave_one_out_support(draw_count - panel.arrived_count)
            if not counts:
                continue
            draw_positions = slice(
                panel.arrived_count + counts.start, panel.arrived_count + counts.stop
            )
            blocks = distribution.integrate_leave_one_out_probabilities(
                counts, node_weights, summed=summed
            )
            for block, probabilities in blocks:
                first_class = panel.active_classes.start + block.start
                classes = slice(first_class, first_class + len(probabilities))
                yield classes, draw_positions, panel.rates[block, None] * probabilities


def _collect_panels(plan: QuadraturePlan) -> list[Panel]:
    panels, evaluation_count = [], 0
    for panel in plan.generate_panels():
        evaluation_count += len(panel.rates) * NODE_COUNT
        _check_evaluation_count(evaluation_count)
        panels.append(panel)
    return panels


def _check_evaluation_count(evaluation_count: int) -> None:
    if evaluation_count > MAX_EVALUATIONS:
        raise ValueError(
            f"these weights need at least {evaluation_count:,} evaluations, which exceeds the "
            f"limit of {MAX_EVALUATIONS:,}; round the weights to fewer distinct values, "
            "since equal weights are evaluated once"
        )


def _expand_to_items(
    probabilities: FloatArray, class_weights: FloatArray, weights: FloatArray
) -> FloatArray:
    """Map the probabilities of each class to its items. An item of weight 0 gets 0."""
    probabilities.clip(0.0, 1.0, out=probabilities)
    result = probabilities.take((-class_weights).searchsorted(-weights), axis=0, mode="clip")
    result[weights == 0] = 0
    return result
