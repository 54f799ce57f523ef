"""Exact probabilities, checked against three independent implementations and published values."""

import tracemalloc
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from urnkit._core.errors import ExhaustedError
from urnkit._probability import inclusion_probabilities, pick_probabilities

TOLERANCE = 1e-11  # 1% of the documented bound, as a margin for untested inputs.
for_both_functions = pytest.mark.parametrize(
    "compute_probabilities", [inclusion_probabilities, pick_probabilities]
)


def assert_close(actual, expected, tolerance=TOLERANCE):
    assert actual.shape == np.shape(expected)
    assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_matches_reference(weights, matrix):
    """`matrix[i, j]` is the expected probability that item i is draw j."""
    k = matrix.shape[1]
    assert_close(pick_probabilities(weights, k), matrix)
    assert_close(inclusion_probabilities(weights, k), matrix.sum(axis=1))


def compute_by_enumeration(weights, k):
    """Track the exact rational probability of every possible set of remaining items."""
    weights = [Fraction(weight) for weight in weights]
    matrix = np.full((len(weights), k), Fraction(0))
    states = {frozenset(i for i, weight in enumerate(weights) if weight): Fraction(1)}
    for draw in range(k):
        next_states = defaultdict(Fraction)
        for remaining, state_probability in states.items():
            total = sum(weights[i] for i in remaining)
            for i in remaining:
                transition = state_probability * weights[i] / total
                matrix[i, draw] += transition
                next_states[remaining - {i}] += transition
        states = next_states
    return matrix.astype(float)


def compute_by_markov_chain(weights, class_sizes, k):
    """For two weight classes, track the distribution of the draw count of the first class."""
    matrix, state_probability = np.zeros((2, k)), np.ones(1)
    for draw in range(k):
        first_class_counts = np.arange(draw + 1)
        remaining = np.maximum(
            [class_sizes[0] - first_class_counts, class_sizes[1] - (draw - first_class_counts)], 0
        )
        mass = remaining * np.array(weights)[:, None]
        transitions = state_probability * mass / mass.sum(axis=0)
        matrix[:, draw] = transitions.sum(axis=1) / class_sizes
        state_probability = np.append(0, transitions[0]) + np.append(transitions[1], 0)
    return matrix


def compute_by_convolution(weights, k, step=0.04):
    """Integrate on a uniform grid of log times, convolving the other items one at a time."""
    times = np.exp(np.arange(np.log(1e-15 / weights.max()), np.log(40 / weights.min()), step))
    exposures = np.outer(weights, times)
    survival = np.exp(-exposures)

    def convolve_items(counts, items):
        for i in items:
            arrived = counts[:-1] * (1 - survival[i])
            counts = counts * survival[i]
            counts[1:] += arrived
        return counts

    def integrate_items(items, others):
        if len(items) == 1:
            return [others @ (step * exposures[items[0]] * survival[items[0]])]
        low, high = items[: len(items) // 2], items[len(items) // 2 :]
        return integrate_items(low, convolve_items(others, high)) + integrate_items(
            high, convolve_items(others, low)
        )

    empty_distribution = np.zeros((k, len(times)))
    empty_distribution[0] = 1
    return np.array(integrate_items(range(len(weights)), empty_distribution))


def test_small_exact_values():
    assert_close(inclusion_probabilities([1, 2, 3], 2), [5 / 12, 11 / 15, 17 / 20])
    ab, ac, ba, bc, ca, cb = 1 / 3, 1 / 6, 1 / 4, 1 / 12, 1 / 10, 1 / 15
    assert_matches_reference(
        [3, 2, 1], np.array([[ab + ac, ba + ca], [ba + bc, ab + cb], [ca + cb, ac + bc]])
    )


def test_nba_draft_lottery():
    weights = [140, 140, 140, 125, 105, 90, 75, 60, 45, 30, 20, 15, 10, 5]
    percent = (100 * pick_probabilities(weights, 4)).round(1)
    assert percent[0].tolist() == [14.0, 13.4, 12.7, 12.0]
    assert percent[-1].tolist() == [0.5, 0.6, 0.6, 0.7]
    assert_matches_reference(weights, compute_by_enumeration(weights, 4))


def test_western_states_lottery():
    entrant_counts = [2281, 620, 368, 168, 71, 15, 5]
    tickets = np.repeat([1, 2, 4, 8, 16, 32, 64], entrant_counts)
    percent = [3.670579, 7.206954, 13.896261, 25.866202, 45.049329, 69.800252, 90.849151]
    expected = np.repeat(percent, entrant_counts)
    assert_close(100 * inclusion_probabilities(tickets, 270), expected, 5e-7)
    assert_close(100 * pick_probabilities(tickets, 270).sum(axis=1), expected, 5e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    "weights",
    [
        [5],
        [0, 1],
        [0, 1, 1],
        [0, 5, -0.0, 2],
        [1, 1, 1],
        [1, 9],
        [1, 2, 7],
        [0.1] * 10 + [0],
        [1e16, 1, 3],
        [1e-9, 3e-9],
        [5e-324, 1.5e-323],
        [1e300, 1e-300, 3e-300],
        [1e308, 5e307, 1, 5e-324, 1e-323],
        [1.7976931348623157e308, 5e-324],
        [1e20, 2e20, 1, 2, 1e-20, 2e-20],
        [1, 1e-39, 1e-40, 1e-41, 1e-80],
        np.array([2**24, 1, 1], dtype=np.float32),
        np.array([2**62, 2**62], dtype=np.int64),
    ],
    ids=str,
)
def test_extreme_weights_match_enumeration(weights):
    drawable_count = np.count_nonzero(weights)
    matrix = compute_by_enumeration(np.asarray(weights).tolist(), drawable_count)
    with np.errstate(all="raise"):
        for k in range(drawable_count + 1):
            assert_matches_reference(weights, matrix[:, :k])


weight_strategy = st.one_of(
    st.integers(0, 4),
    st.floats(0, 100),
    st.floats(-12, 12).map(lambda exponent: 10**exponent),
    st.floats(0, 1e305),
    st.integers(1, 9).map(lambda multiple: multiple * 5e-324),
)


@st.composite
def generate_cases(draw, max_classes, max_copies):
    classes = st.tuples(weight_strategy, st.integers(1, max_copies))
    weight_classes = draw(st.lists(classes, min_size=2, max_size=max_classes))
    weights = np.array(
        [weight for weight, copies in weight_classes for _ in range(copies)], dtype=float
    )
    drawable_count = np.count_nonzero(weights)
    return weights, draw(st.integers(min(1, drawable_count), drawable_count))


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=40)
@given(generate_cases(max_classes=6, max_copies=1))
def test_generated_weights_match_enumeration(case):
    weights, k = case
    assert_matches_reference(weights, compute_by_enumeration(weights, k))


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=40)
@given(generate_cases(max_classes=12, max_copies=30))
def test_probabilities_are_normalized_monotonic_and_equal_for_equal_weights(case):
    weights, k = case
    inclusion, matrix = inclusion_probabilities(weights, k), pick_probabilities(weights, k)
    assert inclusion.sum() == pytest.approx(k, rel=TOLERANCE)
    assert_close(matrix.sum(axis=0), np.ones(k))
    assert_close(matrix.sum(axis=1), inclusion)
    assert (np.diff(inclusion[np.argsort(weights)]) >= 0).all()
    _, first_indices, classes = np.unique(weights, return_index=True, return_inverse=True)
    for probabilities in inclusion, matrix:
        assert ((probabilities >= 0) & (probabilities <= 1)).all()
        assert not probabilities[weights == 0].any()
        assert_array_equal(probabilities, probabilities[first_indices[classes]])
    assert_array_equal(inclusion_probabilities(weights, np.count_nonzero(weights)), weights > 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "weights",
    [
        np.random.default_rng(0).random(120),
        np.random.default_rng(0).lognormal(0, 3, 120),
        1 / np.arange(1, 121),
        0.5 ** np.arange(70),
        np.append(1e20, np.arange(1.0, 60)),
        np.outer([1e-10, 1, 1e10], np.arange(1, 31) // 2 + 1).ravel(),
    ],
    ids=["uniform", "lognormal", "zipf", "halving", "dominant", "clusters"],
)
def test_medium_populations_match_convolution(weights):
    n = len(weights)
    matrix = compute_by_convolution(weights, n)
    assert_matches_reference(weights, matrix)
    for k in 1, 2, 30, 31, n // 2, n - 2, n - 1:
        assert_close(inclusion_probabilities(weights, k), matrix[:, :k].sum(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("size", [25, 26, 200, 513])
def test_every_batch_size_of_quadrature_nodes_matches_convolution(size):
    weights = np.random.default_rng(0).lognormal(0, 2, size)
    weights = np.append(weights, weights[:5])
    assert_matches_reference(weights, compute_by_convolution(weights, 24, step=0.1))


@pytest.mark.slow
def test_many_distinct_weights_match_convolution():
    weights = np.random.default_rng(0).lognormal(0, 1, 2100)
    assert_matches_reference(weights, compute_by_convolution(weights, 3, step=0.2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "class_sizes", "k"),
    [
        ((1, 64), (990_000, 10_000), 2000),
        ((1, 1e6), (999_999, 1), 2),
        ((1, 3), (1000, 1000), 1999),
        ((1, 1e4), (500, 1000), 1000),
        ((1e-150, 1e150), (1000, 1000), 1001),
    ],
)
def test_large_classes_match_a_markov_chain(weights, class_sizes, k):
    expected = compute_by_markov_chain(weights, class_sizes, k)
    items = np.repeat(weights, class_sizes)
    assert_close(inclusion_probabilities(items, k), np.repeat(expected.sum(axis=1), class_sizes))


@pytest.mark.slow
def test_pick_probabilities_of_large_classes_match_a_markov_chain():
    weights, class_sizes = (1, 20), (900, 300)
    expected = compute_by_markov_chain(weights, class_sizes, 1200)
    assert_matches_reference(
        np.repeat(weights, class_sizes), np.repeat(expected, class_sizes, axis=0)
    )


@pytest.mark.parametrize("k", [1, 500_000, 999_999])
def test_million_equal_weights_give_k_over_n(k):
    assert_close(inclusion_probabilities(np.ones(10**6), k), np.full(10**6, k / 10**6))


def test_geometric_weights_spanning_float64_match_convolution():
    # Far from both ends, scaling the weights by 2 only renumbers the items and the draws.
    weights = 2.0 ** np.arange(1022, -1075, -1)
    transition_region = compute_by_convolution(weights[1000:1120], 60, step=0.1).sum(axis=1)
    for k in 60, 1000, 2037:
        expected = np.concatenate([np.ones(k - 60), transition_region, np.zeros(2037 - k)])
        assert_close(inclusion_probabilities(weights, k), expected)


def test_nearly_equal_weights_keep_their_order():
    weights = 1 + np.arange(200) * 2.0**-52
    assert (np.diff(inclusion_probabilities(weights, 77)) >= 0).all()


@pytest.mark.slow
def test_single_positive_weight_at_a_large_index_is_found():
    weights = np.zeros(2**24 + 1, dtype=np.float32)
    weights[-1] = 1
    assert np.flatnonzero(inclusion_probabilities(weights, 1)).tolist() == [2**24]


@pytest.mark.parametrize("weights", [[], [0, 0], [1, 2, 3]])
def test_k_zero_gives_zero_or_empty_results(weights):
    assert inclusion_probabilities(weights, 0).tolist() == [0] * len(weights)
    assert pick_probabilities(weights, 0).shape == (len(weights), 0)


def test_only_drawable_item_has_probability_one():
    assert pick_probabilities([0, 7, 0], 1).tolist() == [[0], [1], [0]]


@for_both_functions
def test_read_only_weights_are_accepted(compute_probabilities):
    weights = np.array([3.0, 0.0, 1.0, 2.0])
    weights.flags.writeable = False
    assert_array_equal(compute_probabilities(weights, 2), compute_probabilities([3, 0, 1, 2], 2))


@for_both_functions
@pytest.mark.parametrize(
    ("weights", "k", "error", "message"),
    [
        ([0, 5, 0, 2], 3, ExhaustedError, "only 2"),
        ([], 1, ExhaustedError, "only 0"),
        ([1, 2], 10**30, ExhaustedError, "only 2"),
        ([2, -1, 2], 1, ValueError, r"(index |\[)1"),
        ([1, np.nan], 0, ValueError, "nan"),
        ([1, np.inf], 1, ValueError, "inf"),
        ([1e308, 1e308], 1, ValueError, "float64"),
        ([1, 2], -1, ValueError, "-1"),
        ([1, 2], 1.0, TypeError, "k"),
        ([1, "3"], 1, TypeError, "3"),
        ({1: 2, 3: 4}, 1, TypeError, None),
    ],
)
def test_invalid_arguments_raise(compute_probabilities, weights, k, error, message):
    with pytest.raises(error, match=message):
        compute_probabilities(weights, k)


def test_oversized_result_matrix_is_rejected():
    with pytest.raises(ValueError, match="limit of 25,000,000"):
        pick_probabilities(np.ones(5001), 5000)


@for_both_functions
def test_too_many_distinct_weights_are_rejected(compute_probabilities):
    with pytest.raises(ValueError, match="limit of 100,000,000"):
        compute_probabilities(np.arange(1.0, 2_500_002), 1)


@pytest.mark.slow
def test_too_many_quadrature_nodes_are_rejected():
    weights = np.append(np.arange(1.0, 300_000), 10.0 ** np.arange(14, 44, 2))
    with pytest.raises(ValueError, match="limit of 100,000,000"):
        inclusion_probabilities(weights, 16)


@pytest.mark.slow
def test_peak_memory_is_proportional_to_the_weights():
    weights = np.arange(1.0, 30_001)
    tracemalloc.start()
    try:
        inclusion_probabilities(weights, 10_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30 * weights.nbytes
