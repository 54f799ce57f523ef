"""`choices(k, stratified=True)`: one target in each of k equal intervals of the total."""

import math
import sys
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise, permutations, product

import numpy as np
import pytest
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT, StubRandom, check_invariants, to_tuples

from urnkit import ExhaustedError, IndexUrn, Urn
from urnkit._core.random_source import as_random_source
from urnkit._kernels.stratified import StratifiedSource


def compute_stratified_distribution(weights, k):
    """Return the probability of each ordered tuple, from the overlaps of items and strata."""
    bounds = [Fraction(k * prefix, sum(weights)) for prefix in accumulate(weights, initial=0)]
    overlaps = [
        [max(min(stop, stratum + 1) - max(start, stratum), 0) for start, stop in pairwise(bounds)]
        for stratum in range(k)
    ]
    distribution = Counter()
    for strata, indices in product(permutations(overlaps), product(range(len(weights)), repeat=k)):
        probability = math.prod(stratum[i] for stratum, i in zip(strata, indices, strict=True))
        distribution[indices] += Fraction(probability) / math.factorial(k)
    return +distribution


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 5e-324, 2.0**1020])
def test_has_the_exact_ordered_distribution(method, scale):
    weights = [5, 0, 3, 2, 1]  # descending, so that the sorted method has the same intervals
    urn = IndexUrn([weight * scale for weight in weights], method=method, rng=1)
    samples = [urn.choices(3, stratified=True) for _ in range(TRIAL_COUNT // 2)]
    assert_distribution(to_tuples(samples), compute_stratified_distribution(weights, 3))


@pytest.mark.slow
def test_exclude_stratifies_the_remaining_weight(method):
    urn = Urn(dict(enumerate([5, 99, 3, 2, 1])), method=method, rng=1)
    samples = [urn.choices(3, exclude=[1], stratified=True) for _ in range(TRIAL_COUNT // 2)]
    assert_distribution(map(tuple, samples), compute_stratified_distribution([5, 0, 3, 2, 1], 3))
    assert urn[1] == 99


@pytest.mark.parametrize(("size", "k"), [(1, 5), (9, 1), (9, 100), (700, 600), (50, 9000)])
def test_every_count_is_less_than_two_from_its_expectation(method, size, k):
    urn = IndexUrn(np.random.default_rng(1).lognormal(0, 2, size + 3), method=method, rng=1)
    urn.draw(3)  # a deep sum tree now has pending updates, and an alias table has removed slots
    weights = urn[:]
    counts = np.bincount(urn.choices(k, stratified=True), minlength=urn.size)
    assert counts.sum() == k
    assert (abs(counts - k * weights / weights.sum()) < 2).all()
    assert not counts[weights == 0].any()
    assert (urn[:] == weights).all()
    check_invariants(urn)


def test_strata_that_match_the_weights_give_exact_counts(method):
    weights = {"red": 3, "none": 0, "blue": 1, "green": 4}
    assert Counter(Urn(weights, method=method).choices(8, stratified=True)) == +Counter(weights)


def test_the_largest_word_stays_below_the_total():
    source = StratifiedSource(as_random_source(StubRandom(2**64 - 1)), 3)
    assert max(source.next_word() for _ in range(3)) == 2**64 - 2**11


def test_accepts_a_total_that_overflows_in_a_temporary_tree():
    half_ulp = math.ulp(sys.float_info.max) / 2
    urn = IndexUrn(
        [sys.float_info.max, 0, 0, 0, 0.6 * half_ulp, 0.6 * half_ulp], method="linear", rng=1
    )
    assert set(urn.choices(1000, stratified=True).tolist()) == {0}


def test_invalid_call_leaves_the_urn_unchanged(method):
    urn, reference = (Urn({"a": 1, "b": 0}, method=method, rng=1) for _ in range(2))
    with pytest.raises(ValueError, match="k must be non-negative"):
        urn.choices(-1, stratified=True)
    with pytest.raises(TypeError, match="k must be an integer"):
        urn.choices(2.0, stratified=True)
    with pytest.raises(ExhaustedError):
        urn.choices(2, exclude=["a"], stratified=True)
    assert urn.state_dict() == reference.state_dict()
    assert Urn(method=method).choices(0, stratified=True) == []
