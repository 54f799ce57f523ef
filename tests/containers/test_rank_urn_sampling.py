"""`RankUrn.choices` and `RankUrn.sample`, which leave the urn unchanged."""

import math
from fractions import Fraction
from itertools import batched, product

import pytest
from containers.test_rank_urn import compute_probabilities
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT, FailingRandom, FaultInjector, InjectedFault

from urnkit import ExhaustedError, RankUrn

SCORES = {"a": 5, "b": -math.inf, "c": 5.0, "d": 2**60 + 1, "e": 2**60}
for_all_options = pytest.mark.parametrize(
    "options",
    [
        {},
        {"reverse": True},
        {"start": Fraction(1, 4), "step": 3},
        {"step": 0},
        {"start": Fraction(1, 10**300), "step": 10**308},
    ],
)


@for_all_options
def test_choices_are_independent_and_follow_the_rank_distribution(options):
    probabilities = compute_probabilities(SCORES, **options)
    expected = {(a, b): probabilities[a] * probabilities[b] for a, b in product(SCORES, repeat=2)}
    drawn = RankUrn(SCORES, **options, rng=1).choices(2 * TRIAL_COUNT)
    assert_distribution(batched(drawn, 2, strict=True), expected)


@for_all_options
def test_weight_table_is_proportional_to_the_exact_probabilities(options):
    probabilities = compute_probabilities(SCORES, **options)
    weights = RankUrn(SCORES, **options)._compute_weights()
    expected = [float(probabilities[item]) for item in sorted(SCORES, key=SCORES.get)]
    assert weights / weights.sum() == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize("k", [2, 3, 40])
def test_choices_follow_the_rank_distribution_with_and_without_a_table(k):
    scores = {i: i % 7 for i in range(16)}
    urn = RankUrn(scores, reverse=True, rng=1)
    drawn = [item for _ in range(TRIAL_COUNT // 2 // k) for item in urn.choices(k)]
    assert_distribution(drawn, compute_probabilities(scores, reverse=True))


@pytest.mark.slow
@for_all_options
def test_sample_follows_the_rank_distribution_with_reranking(options):
    expected = {}
    for first, probability in compute_probabilities(SCORES, **options).items():
        remaining = {item: score for item, score in SCORES.items() if item != first}
        for second, conditional in compute_probabilities(remaining, **options).items():
            expected[first, second] = probability * conditional
    urn = RankUrn(SCORES, **options, rng=1)
    assert_distribution((tuple(urn.sample(2)) for _ in range(TRIAL_COUNT // 5)), expected)


@pytest.mark.parametrize("k", [0, 1, 9, 50])
def test_sample_equals_draw_and_keeps_the_items_and_iterators(k):
    scores = {i: i % 7 for i in range(50)}
    urn = RankUrn(scores, rng=1)
    iterator = iter(urn)
    assert urn.sample(k) == RankUrn(scores, rng=1).draw(k)
    assert len(urn.choices(k)) == k
    assert list(iterator) == list(scores)
    urn._check_invariants()


def test_single_item_is_chosen_whatever_the_step():
    assert RankUrn({"a": 0}, start=5e-324, step=1e308).choices(3) == ["a"] * 3


@pytest.mark.parametrize("method", ["sample", "choices"])
def test_invalid_counts_raise(method):
    assert getattr(RankUrn(), method)(0) == []
    with pytest.raises(ExhaustedError):
        getattr(RankUrn(), method)(1)
    for k, error in (-1, ValueError), (1.0, TypeError), (10**30, ValueError):
        with pytest.raises(error):
            getattr(RankUrn(SCORES), method)(k)


@pytest.mark.parametrize(
    ("method", "k", "call_count"), [("sample", 9, 5), ("choices", 4, 2), ("choices", 999, 1)]
)
def test_generator_failure_leaves_the_urn_unchanged(method, k, call_count):
    scores, injector = {i: i % 7 for i in range(50)}, FaultInjector()
    urn = RankUrn(scores, rng=FailingRandom(injector))
    injector.calls = call_count
    with pytest.raises(InjectedFault):
        getattr(urn, method)(k)
    assert list(urn.items()) == list(scores.items())
    urn._check_invariants()
