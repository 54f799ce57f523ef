"""`sample_proportional`: inclusion probabilities proportional to the weights."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_counts, assert_distribution
from support.helpers import TRIAL_COUNT, to_tuples

from urnkit import Arithmetic, ExhaustedError, sample_proportional
from urnkit._probability import proportional_probabilities


def compute_capped_probabilities(weights, k):
    uncapped = {i: Fraction(weight) for i, weight in enumerate(weights) if weight}
    capped = {}
    while k and max(uncapped.values()) * k >= sum(uncapped.values()):
        max_index = max(uncapped, key=uncapped.get)
        capped[max_index], k = Fraction(1), k - 1
        del uncapped[max_index]
    return capped | {i: k * weight / sum(uncapped.values()) for i, weight in uncapped.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "k"),
    [
        ([1, 2, 3], 2),
        ([1, 0, 2, 3, 4, 5, 6, 7], 3),
        ([100, 1, 2, 30, 3, 4], 4),
        ([1e300, 1e-300, 3e-300], 2),
        ([5e-324, 1.5e-323], 1),
        ([0.1] * 30, 7),
    ],
)
def test_inclusion_is_proportional(weights, k):
    rng, trial_count = np.random.default_rng(1), TRIAL_COUNT // 2
    drawn = [sample_proportional(len(weights), k, weights, rng=rng) for _ in range(trial_count)]
    assert_counts(
        Counter(np.ravel(drawn).tolist()), trial_count, compute_capped_probabilities(weights, k)
    )


@pytest.mark.slow
@pytest.mark.parametrize("k", [0, 1, 40, 300])
@pytest.mark.parametrize("weight_pattern", ["lognormal", "decreasing", "tied", "mostly zero"])
def test_probabilities_are_proportional_and_capped_at_one(weight_pattern, k):
    weights = np.random.default_rng(1).lognormal(0, 3, 10_007)
    if weight_pattern == "decreasing":
        weights = np.sort(weights)[::-1]
    elif weight_pattern == "tied":
        weights = np.where(weights > 3000, 1e9, 1.0)
    elif weight_pattern == "mostly zero":
        weights[400:] = 0
    order = np.argsort(-weights)
    expected, remaining_count = np.ones(len(weights)), k
    while remaining_count and weights[order[0]] * remaining_count > math.fsum(weights[order]):
        order, remaining_count = order[1:], remaining_count - 1
    expected[order] = weights[order] * remaining_count / math.fsum(weights[order])
    assert np.allclose(proportional_probabilities(weights, k), expected, rtol=1e-12, atol=0)
    with pytest.raises(ExhaustedError, match=f"only {np.count_nonzero(weights)}"):
        proportional_probabilities(weights, np.count_nonzero(weights) + 1)


@pytest.mark.parametrize("k", [1, 7, 150, 299, 300])
@pytest.mark.parametrize("scale", [1.0, 2.0**-400, 2.0**1000])
def test_capping_converges_for_geometric_weights(scale, k):
    weights = scale * 0.25 ** np.random.default_rng(1).permutation(300)
    # The last uncapped weight is 3/4 of the remainder, so exactly k - 1 items are capped.
    order = np.argsort(-weights)
    expected = np.ones(300)
    expected[order[k - 1 :]] = weights[order[k - 1 :]] / math.fsum(weights[order[k - 1 :]])
    assert np.allclose(proportional_probabilities(weights, k), expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize("weight", [0.1, 1 / 3, 5e-324, 1e305])
def test_sample_of_all_equal_weights_includes_every_item(weight):
    for size in range(1, 200, 3):
        assert np.allclose(proportional_probabilities([weight] * size, size), 1, rtol=1e-14, atol=0)
        assert sample_proportional(size, size, [weight] * size, rng=1).tolist() == [*range(size)]


@pytest.mark.parametrize("k", [0, 2, 5000])
@pytest.mark.parametrize(
    ("value", "message"),
    [(-1, "index 700"), (np.nan, "index 700"), (np.inf, "index 700"), (1.7e308, "overflows")],
)
def test_invalid_weights_raise_for_any_k(value, message, k):
    weights = np.ones(1000)
    weights[[700, 999]] = value
    with pytest.raises(ValueError, match=message):
        proportional_probabilities(weights, k)
    with pytest.raises(ValueError, match=message.replace("index", "item")):
        sample_proportional(dict(enumerate(weights)), k)


@pytest.mark.parametrize("size", [*range(1, 20), 127, 128, 129, 143, 257, 1000, 70_001])
def test_probabilities_use_the_pairwise_total_to_the_last_bit(size):
    weights = np.random.default_rng(size).uniform(1, 2, size)
    assert proportional_probabilities(weights, 1).tolist() == (weights / weights.sum()).tolist()


@pytest.mark.parametrize(
    ("weights", "k"), [([], 1), ([0, 0], 1), ([1, 0, 2], 3), ([1, 0, 2], 4), ([1, 0], 10**30)]
)
def test_too_few_positive_weights_raise(weights, k):
    with pytest.raises(ExhaustedError, match=f"only {np.count_nonzero(weights)}"):
        sample_proportional(len(weights), k, weights)


def test_reference_probabilities_match_a_known_case():
    expected = {0: Fraction(1, 3), 1: Fraction(2, 3), 2: 1}
    assert compute_capped_probabilities([1, 2, 3], 2) == expected


@pytest.mark.slow
@pytest.mark.parametrize("k", [3, 3000])
def test_inclusion_is_proportional_in_a_large_population(k):
    weights = np.tile([1, 0, 2, 7], 2100)  # large enough to be partitioned
    weights[[4, 8]] = 10**5, 5000
    rng, trial_count = np.random.default_rng(1), TRIAL_COUNT // 60
    drawn = np.array(
        [sample_proportional(len(weights), k, weights, rng=rng) for _ in range(trial_count)]
    )
    assert (np.diff(drawn) > 0).all()
    probabilities = proportional_probabilities(weights, k)
    expected = {
        i: Fraction(probability)
        for i, probability in enumerate(probabilities.tolist())
        if probability
    }
    assert_counts(Counter(drawn.ravel().tolist()), trial_count, expected)
    for in_subset in (weights == 1, weights == 7, np.arange(len(weights)) > 4200):
        # The count in a subset is at least as concentrated as a binomial variable.
        probability = Fraction(probabilities[in_subset].sum() / k)
        assert_distribution(
            in_subset[drawn].ravel().tolist(), {True: probability, False: 1 - probability}
        )


def test_merging_partitions_preserves_residual_probabilities():
    weights, indices = np.zeros(8200), np.arange(0, 8200, 200)
    weights[indices] = [60, *[1] * 40]
    rng = np.random.default_rng(1)
    drawn = (sample_proportional(8200, 1, weights, rng=rng)[0] for _ in range(TRIAL_COUNT // 20))
    assert_distribution(
        (index == 0 for index in drawn), {True: Fraction(3, 5), False: Fraction(2, 5)}
    )


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1.0, 5e-324, 1e307])
def test_partitioned_sampling_can_select_every_pair_at_any_scale(scale):
    weights = np.zeros(8200)
    indices = [0, 1, 1024, 2048]  # in adjacent partitions, and in the same one
    weights[indices] = scale
    rng = np.random.default_rng(1)
    drawn = [sample_proportional(8200, 2, weights, rng=rng) for _ in range(TRIAL_COUNT // 20)]
    assert set(to_tuples(drawn)) == set(combinations(indices, 2))
    counts = Counter(np.ravel(drawn).tolist())
    assert_counts(counts, len(drawn), dict.fromkeys(indices, Fraction(1, 2)))


def test_equal_weights_give_uniform_pairs():
    rng = np.random.default_rng(1)
    pairs = ("".join(sample_proportional("abcd", 2, [1] * 4, rng=rng)) for _ in range(3000))
    assert_distribution(pairs, dict.fromkeys(["ab", "ac", "ad", "bc", "bd", "cd"], Fraction(1, 6)))


@pytest.mark.slow
@given(st.lists(st.floats(0, 1e300) | st.sampled_from([0, 0.1, 1]), max_size=30), st.integers(0))
def test_sample_has_exactly_k_items_in_population_order(weights, seed):
    for k in range(np.count_nonzero(weights) + 1):
        drawn = sample_proportional(len(weights), k, weights, rng=seed).tolist()
        probabilities = compute_capped_probabilities(weights, k)
        assert len(drawn) == k
        assert drawn == sorted(set(drawn))
        capped = {i for i, probability in probabilities.items() if probability == 1}
        assert capped <= set(drawn) <= set(probabilities)


def test_weights_are_required_and_may_be_a_mapping_or_arithmetic():
    assert sample_proportional({"a": 0, "b": 1}, 1) == ["b"]
    assert sample_proportional("abc", 2, Arithmetic(0, 1)) == ["b", "c"]
    with pytest.raises(TypeError):
        sample_proportional("abc", 2)
