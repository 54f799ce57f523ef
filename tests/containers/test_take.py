"""Weights as counts of units: `take`, and `tally` without replacement."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from support.distributions import assert_distribution
from support.helpers import (
    TRIAL_COUNT,
    FailingRandom,
    FaultInjector,
    InjectedFault,
    check_invariants,
)

from urnkit import ExhaustedError, IndexUrn, Urn


def compute_take_distribution(weights, k):
    distribution = {}
    for order in product(range(len(weights)), repeat=k):
        remaining, probability = list(map(Fraction, weights)), Fraction(1)
        for i in order:
            probability *= remaining[i] / sum(remaining)
            remaining[i] = max(remaining[i] - 1, 0)
        if probability:
            distribution[order] = probability
    return distribution


@pytest.mark.slow
@pytest.mark.parametrize("weights", [[3, 0, 1, 2], [2.5, 0.25, 1]])
def test_take_matches_exact_distribution(method, weights):
    urn, outcomes = IndexUrn(weights, method=method, rng=1), []
    for _ in range(TRIAL_COUNT // 3):
        urn[:] = weights
        outcomes.append((urn.take(), *urn.take(2).tolist()))
    assert_distribution(outcomes, compute_take_distribution(weights, 3))


@pytest.mark.parametrize("size", [5, 600])
def test_batch_take_matches_scalar_takes_and_decrements_weights(method, size):
    weights = np.arange(size) % 4 * 20
    batch_urn, scalar_urn = (IndexUrn(weights, method=method, rng=1) for _ in range(2))
    # In a deep sum tree, this draw leaves stale weight.
    weights[batch_urn.draw()] = weights[scalar_urn.draw()] = 0
    taken = batch_urn.take(50)
    assert taken.tolist() == [scalar_urn.take() for _ in range(50)]
    assert (batch_urn[:] == weights - np.bincount(taken, minlength=size)).all()
    check_invariants(batch_urn)


@pytest.mark.parametrize("positive_weight", [3, 10**6])
def test_large_batch_take_matches_scalar_takes_and_rolls_back_on_failure(positive_weight):
    weights = np.where(np.arange(40_000) % 300, 0, positive_weight)
    rngs, injector = [np.random.default_rng(1) for _ in range(2)], FaultInjector(1)
    batch_urn, scalar_urn = (IndexUrn(weights, rng=rng) for rng in rngs)
    assert batch_urn.draw() == scalar_urn.draw()
    assert batch_urn.take(399).tolist() == [scalar_urn.take() for _ in range(399)]
    assert rngs[0].bit_generator.state == rngs[1].bit_generator.state
    assert (batch_urn[:] == scalar_urn[:]).all()
    batch_urn._check_invariants()
    failing_urn = IndexUrn(weights, rng=FailingRandom(injector))
    with pytest.raises(InjectedFault):
        failing_urn.take(399)
    assert (failing_urn[:] == weights).all()


def test_take_keeps_zero_weight_items_and_is_atomic_when_exhausted(method):
    urn = Urn({"red": 2, "blue": 1.5, "none": 0}, method=method)
    for k in (5, 10**12, 10**40):
        with pytest.raises(ExhaustedError, match="only 4 can"):
            urn.take(k)
    assert urn.take(0) == []
    assert Counter(urn.take(4)) == {"red": 2, "blue": 2}
    assert urn == {"red": 0, "blue": 0, "none": 0}
    with pytest.raises(ExhaustedError):
        urn.take()
    with pytest.raises(TypeError, match="integer"):
        urn.take(1.0)


def test_take_decrements_exactly_up_to_max_weight(method):
    urn = IndexUrn([2**53, 2**53, 10**12], method=method, rng=1)
    counts = np.bincount(urn.take(99), minlength=3)
    assert urn[:].tolist() == [2**53 - counts[0], 2**53 - counts[1], 10**12 - counts[2]]
    urn[2] = 2**53 + 2
    with pytest.raises(ValueError, match=r"at most 2\*\*53"):
        urn.take()


@pytest.mark.slow
def test_tally_without_replacement_matches_take_and_preserves_weights(method):
    urn = Urn({"red": 3, "removed": 9, "none": 0, "blue": 2, "green": 1}, method=method, rng=1)
    del urn["removed"]
    distribution = Counter()
    for order, probability in compute_take_distribution([3, 2, 1], 3).items():
        distribution[order.count(0), order.count(1), order.count(2)] += probability
    tallies = (urn.tally(3, replace=False) for _ in range(TRIAL_COUNT // 10))
    assert_distribution(((t["red"], t["blue"], t["green"]) for t in tallies), distribution)
    assert urn.tally(6, replace=False) == {"red": 3, "blue": 2, "green": 1}
    assert urn.total == 6


def test_large_tally_without_replacement_has_hypergeometric_variance():
    urn, expected_count = IndexUrn([4 * 10**8] * 2, rng=1), 2 * 10**8
    counts = np.array([urn.tally(2 * expected_count, replace=False)[0] for _ in range(2000)])
    one_sigma_probability = Fraction(math.erf(2**-0.5))
    is_within_one_sigma = abs(counts - expected_count) < math.sqrt(expected_count / 4)
    assert_distribution(
        is_within_one_sigma.tolist(),
        {True: one_sigma_probability, False: 1 - one_sigma_probability},
    )


def test_tally_without_replacement_rejects_invalid_input():
    assert IndexUrn().tally(0, replace=False).tolist() == []
    with pytest.raises(ValueError, match=r"integer weights, but the weight of 'b' is 0\.5"):
        Urn({"a": 1, "b": 0.5}).tally(1, replace=False)
    with pytest.raises(ExhaustedError, match="cannot draw 4: only 3"):
        IndexUrn([1, 2]).tally(4, replace=False)
    for weights in ([1, 1e300], [10**15, 1]):
        with pytest.raises(ValueError, match=r"at most 10\*\*15, got .*; use take"):
            IndexUrn(weights).tally(1, replace=False)
    with pytest.raises(ExhaustedError, match="only 3"):
        IndexUrn([1, 2]).tally(10**30, replace=False)
    assert IndexUrn([10**15 - 1, 1]).tally(10**15, replace=False).tolist() == [10**15 - 1, 1]


@pytest.mark.slow
def test_take_with_exclude_matches_exact_distribution(method):
    weights = {"a": 2, "excluded": 50, "b": 0.5, "c": 1}
    urn, outcomes = Urn(weights, method=method, rng=1), []
    for _ in range(TRIAL_COUNT // 3):
        urn.update(weights)
        items = urn.take(exclude=["excluded", "absent"]), *urn.take(2, exclude={"excluded"})
        outcomes.append(tuple(map("abc".index, items)))
    assert_distribution(outcomes, compute_take_distribution([2, 0.5, 1], 3))


@pytest.mark.parametrize(("size", "k"), [(8, 5), (600, 50), (40_000, 9000)])
def test_take_with_exclude_decrements_only_the_returned_items(size, k):
    weights, excluded = np.arange(size) % 4 * 20, np.arange(0, size, 3)
    urn = IndexUrn(weights, rng=1)
    weights[urn.draw()] = 0
    taken = urn.take(k, exclude=excluded)
    assert len(taken) == k
    assert not np.isin(taken, excluded).any()
    assert (urn[:] == weights - np.bincount(taken, minlength=size)).all()
    urn._check_invariants()


def test_failed_take_with_exclude_changes_no_weight_or_later_draw(method):
    weights = {"red": 2, "blue": 1.5, "excluded": 1e12}
    urn, reference = (Urn(weights, method=method, rng=1) for _ in range(2))
    for k in (5, 10**40):
        with pytest.raises(ExhaustedError, match="only 4 can"):
            urn.take(k, exclude=["excluded"])
    with pytest.raises(ExhaustedError):
        urn.take(exclude=urn)
    with pytest.raises(TypeError, match="collection of items"):
        urn.take(exclude="red")
    assert urn.state_dict() == reference.state_dict()
    assert Counter(urn.take(4, exclude=["excluded"])) == {"red": 2, "blue": 2}
    assert urn == {"red": 0, "blue": 0, "excluded": 1e12}


@pytest.mark.parametrize("replace", [True, False])
def test_tally_with_exclude_equals_a_tally_with_zero_weights(method, replace):
    urn = IndexUrn([40, 0.5, 30, 1e300, 20], method=method, rng=1)
    reference = IndexUrn([40, 0, 30, 0, 20], method=method, rng=1)
    for _ in range(20):
        counts = urn.tally(60, replace=replace, exclude=[1, 3, 3, 9])
        assert counts.tolist() == reference.tally(60, replace=replace).tolist()
    with pytest.raises(ExhaustedError):
        urn.tally(1, replace=replace, exclude=iter(urn))
    assert urn[:].tolist() == [40, 0.5, 30, 1e300, 20]


def test_tally_without_replacement_does_not_count_excluded_units():
    urn = Urn({"red": 2, "blue": 1, "green": 9})
    assert urn.tally(3, replace=False, exclude=["green"]) == {"red": 2, "blue": 1}
    with pytest.raises(ExhaustedError, match="cannot draw 4: only 3"):
        urn.tally(4, replace=False, exclude=["green"])
