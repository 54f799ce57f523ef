"""The contract of every sampling method, tested through `Urn` and `IndexUrn`."""

import copy
import math
import pickle
import weakref
from collections import Counter
from fractions import Fraction
from functools import partial
from typing import get_args

import numpy as np
import pytest
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom, check_invariants

from urnkit import Deck, ExhaustedError, IndexUrn, Urn, UrnLike, sample
from urnkit._samplers import SAMPLER_CLASSES, MethodName
from urnkit._samplers.base import Sampler

SLOT_ORDER_METHODS = ["linear", "cumulative", "fenwick", "sumtree"]


@pytest.fixture(params=[Urn, IndexUrn])
def make_urn(request, method):
    def make_urn(weights, rng=1):
        items = [range(len(weights))] if request.param is Urn else []
        return request.param(*items, weights, method=method, rng=rng)

    return make_urn


def normalize_weights(weights):
    total = sum(map(Fraction, weights))
    return {i: Fraction(weight) / total for i, weight in enumerate(weights) if weight}


def to_count_mapping(tally):
    if isinstance(tally, Counter):
        return tally
    return {index: count for index, count in enumerate(tally.tolist()) if count}


@pytest.mark.slow
def test_draws_after_updates_match_the_distribution(make_urn):
    urn, outcomes = make_urn([9, 9, 9, 9, 9]), []
    for _ in range(TRIAL_COUNT // 2):
        for item, weight in enumerate([5, 0, 1, 3, 2]):
            urn[item] = weight
        outcomes.append((urn.draw(), *urn.draw(2)))
    assert_distribution(outcomes, compute_ordered_distribution([5, 0, 1, 3, 2], 3))


@pytest.mark.slow
def test_sample_matches_the_distribution_and_preserves_weights(make_urn):
    weights = [40, 1, 2, 3, 10]
    urn = make_urn(weights)
    assert_distribution(
        (tuple(urn.sample(3)) for _ in range(TRIAL_COUNT // 2)),
        compute_ordered_distribution(weights, 3),
    )
    assert [urn[i] for i in range(5)] == weights
    check_invariants(urn)


@pytest.mark.slow
@pytest.mark.parametrize("large_weight", [1, 1e30])
def test_sample_treats_excluded_items_as_zero_weight(make_urn, large_weight):
    weights = [4, large_weight, 1, 0, 2, 3 * large_weight, 3]
    urn, excluded = make_urn(weights), [5, 1, 3, 1, 99, -1]
    outcomes = (tuple(urn.sample(2, exclude=excluded)) for _ in range(TRIAL_COUNT // 6))
    assert_distribution(outcomes, compute_ordered_distribution([4, 0, 1, 0, 2, 0, 3], 2))
    for exclude in (set(excluded), iter(excluded), np.array(excluded), dict.fromkeys(excluded)):
        assert sorted(urn.sample(4, exclude=exclude)) == [0, 2, 4, 6]
    with pytest.raises(ExhaustedError, match="cannot draw 5: only 4"):
        urn.sample(5, exclude=excluded)
    assert len(urn.sample(6, exclude=[])) == 6
    assert [urn[i] for i in range(7)] == weights
    check_invariants(urn)


@pytest.mark.slow
@pytest.mark.parametrize("large_weight", [1, 1e30])
def test_choice_choices_and_draw_support_exclude(make_urn, large_weight):
    weights, excluded = [4, large_weight, 1, 0, 2, 3 * large_weight, 3], [5, 1, 3, 1, 99]
    urn, remaining_weights, outcomes = make_urn(weights), [4, 0, 1, 0, 2, 0, 3], []
    assert_distribution(
        (urn.choice(exclude=excluded) for _ in range(TRIAL_COUNT // 20)),
        normalize_weights(remaining_weights),
    )
    assert_distribution(
        list(urn.choices(TRIAL_COUNT, exclude=excluded)), normalize_weights(remaining_weights)
    )
    assert_distribution(
        list(urn.choices(250, exclude=iter(excluded))), normalize_weights(remaining_weights)
    )
    for _ in range(TRIAL_COUNT // 10):
        outcomes.append((urn.draw(exclude=excluded), *urn.draw(2, exclude=excluded)))
        assert urn.drawable == 3
        for item in outcomes[-1]:
            urn.add(item, weights[item])
    assert_distribution(outcomes, compute_ordered_distribution(remaining_weights, 3))
    assert type(outcomes[0][0]) is type(urn.choice(exclude=[])) is int
    for call in (urn.draw, urn.choice, partial(urn.choices, 2), partial(urn.draw, 2)):
        with pytest.raises(ExhaustedError, match="only 0"):
            call(exclude=urn)
    assert len(urn.choices(0, exclude=urn)) == len(urn.draw(0, exclude=urn)) == 0
    assert [urn[i] for i in range(7)] == weights
    check_invariants(urn)


def test_ambiguous_exclude_raises_type_error():
    urn = Urn(["ann", "a", ("a", "ann")])
    for exclude in ("ann", ("a", "ann"), 3):
        with pytest.raises(TypeError):
            urn.sample(1, exclude=exclude)
    assert urn.sample(1, exclude=("ann", "a")) == [("a", "ann")]
    assert urn.sample(0, exclude=urn) == []
    indices = IndexUrn([1, 1, 1])
    assert indices.sample(1, exclude=np.array([True, False, True])).tolist() == [1]
    assert indices.sample(1, exclude=[0, 10**30, 1]).tolist() == [2]
    with pytest.raises(TypeError):
        indices.sample(1, exclude=[0.5])


@pytest.mark.parametrize("k", [89, 90])
def test_large_sample_uses_the_same_kernel_as_the_sample_function(make_urn, k):
    weights = np.arange(1.0, 301)
    urn = make_urn(weights)
    assert (list(urn.sample(k)) == list(sample(300, k, weights, rng=1))) == (k == 90)
    assert sorted(urn.sample(200, exclude=range(200, 300))) == list(range(200))
    assert urn.total == weights.sum()


@pytest.mark.parametrize("k", [296, 297])
def test_choices_uses_an_alias_table_for_large_k(k):
    weights = np.arange(40.0)
    sum_tree_choices, alias_choices = (
        IndexUrn(weights, method=method, rng=1).choices(k) for method in ("sumtree", "alias")
    )
    assert (sum_tree_choices == alias_choices).all() == (k == 297)


def test_full_sample_is_distinct_with_skewed_weights(make_urn):
    weights = 0.5 ** np.arange(700)
    urn = make_urn(weights)
    drawn = np.array(urn.sample(700))
    assert sorted(drawn) == list(range(700))
    assert abs(drawn - np.arange(700)).max() < 45
    assert urn.total == pytest.approx(2, rel=1e-12)


@pytest.mark.slow
def test_sampling_with_replacement_matches_the_distribution(make_urn):
    weights = [(i * 7) % 11 for i in range(150)]
    urn = make_urn(weights)
    urn.choice()
    for item in urn.draw(20):
        weights[item] = 0
    assert_distribution(list(urn.choices(TRIAL_COUNT * 5)), normalize_weights(weights))
    assert_distribution(
        [i for _ in range(TRIAL_COUNT // 300) for i in urn.choices(300)], normalize_weights(weights)
    )
    assert_distribution((urn.choice() for _ in range(TRIAL_COUNT)), normalize_weights(weights))
    tally = to_count_mapping(urn.tally(10**12))
    assert sum(tally.values()) == 10**12
    assert_counts(tally, 10**12, normalize_weights(weights))


@pytest.mark.parametrize("zero_count", [0, 20_000])
def test_tally_is_precise_under_skew(zero_count):
    weights = [1, 1e-13, 0, 3e-13, *[0] * zero_count, 2e-13, 0]
    urn = IndexUrn(weights, rng=1)
    tally = to_count_mapping(sum(urn.tally(10**15) for _ in range(100)))
    assert sum(tally.values()) == 10**17
    del tally[0]
    assert_counts(tally, 10**17, {i: p for i, p in normalize_weights(weights).items() if i})


def test_maximum_tally_has_the_expected_variance_and_parity():
    urn, n = IndexUrn([1, 1], rng=1), 10**15
    counts = np.array([urn.tally(n)[0] for _ in range(6000)])
    probability = Fraction(math.erf(2**-0.5))  # of lying within one standard deviation
    is_within_one_sigma = abs(counts - n // 2) < math.sqrt(n) / 2
    assert_distribution(is_within_one_sigma.tolist(), {True: probability, False: 1 - probability})
    assert_distribution((counts % 2).tolist(), dict.fromkeys([0, 1], Fraction(1, 2)))


def test_batch_draw_equals_sequential_draws(make_urn):
    weights = np.random.default_rng(0).lognormal(0, 3, 300)
    sequential = make_urn(weights)
    assert list(make_urn(weights).draw(300)) == [sequential.draw() for _ in range(300)]


def test_exhausted_error_leaves_the_urn_unchanged(make_urn):
    urn = make_urn([0, 5, 0, 2])
    for call in (urn.draw, urn.sample):
        with pytest.raises(ExhaustedError, match="cannot draw 3: only 2"):
            call(3)
    assert (urn.total, urn.drawable, sorted(urn.drain())) == (7, 2, [1, 3])
    for call in (urn.draw, urn.choice, lambda: urn.choices(1), lambda: urn.tally(1)):
        with pytest.raises(ExhaustedError):
            call()
    assert len(urn.draw(0)) == len(urn.sample(0)) == len(urn.choices(0)) == 0
    assert not to_count_mapping(urn.tally(0))
    assert (urn.total, urn.probability(0)) == (0, 0)


def test_drain_reflects_updates_during_iteration(make_urn):
    urn = make_urn([1, 0])
    draws = urn.drain()
    assert next(draws) == 0
    urn[1] = 2
    assert list(draws) == [1]


def test_total_is_exact_after_removing_a_dominant_weight(make_urn):
    urn = make_urn([0, 0, 0])
    urn[0], urn[1], urn[2] = 1e16, 1, 3
    urn.choice()
    urn.remove(0)
    assert (urn.total, urn.probability(1), urn.probability(2)) == (4, 0.25, 0.75)


@pytest.mark.slow
def test_rounding_error_does_not_accumulate_over_updates(method):
    rng = np.random.default_rng(1)
    update_count = 50 * TRIAL_COUNT // (10 if method == "sorted" else 1)
    urn = IndexUrn(np.ones(100), method=method, rng=1)
    urn[rng.integers(100, size=update_count)] = rng.lognormal(0, 10, update_count)
    for index, weight in zip(
        rng.integers(100, size=TRIAL_COUNT), rng.lognormal(0, 10, TRIAL_COUNT), strict=True
    ):
        urn[index] = weight
    for index in range(100):
        urn[index] = index % 25 == 3
    assert urn.total == pytest.approx(4, rel=1e-12)
    assert_distribution(
        urn.choices(TRIAL_COUNT).tolist(), dict.fromkeys([3, 28, 53, 78], Fraction(1, 4))
    )


def test_small_weights_are_not_absorbed_by_a_large_weight(method):
    urn = IndexUrn([1, *[1e-16] * 100_000], method=method, rng=StubRandom(2**64 - 2**26))
    assert urn.total == pytest.approx(1 + 1e-11, rel=1e-13, abs=0)
    if method != "alias":  # the variate, 1 - 3.6e-12, selects one of the small weights
        assert abs(urn.choice() - 63_620) < 150


def test_total_reflects_an_update_at_every_slot(method):
    urn = IndexUrn(np.ones(131), method=method, rng=1)
    for slot in range(131):
        urn[slot] = 2
        assert urn.total == 132 + slot
    check_invariants(urn)


def test_update_that_overflows_the_total_is_rolled_back(make_urn):
    urn = make_urn([1e308, 1, 0])
    for item in (1, 2):
        with pytest.raises(ValueError, match="overflows float64"):
            urn[item] = 1e308
    assert [urn[i] for i in range(3)] == [1e308, 1, 0]
    for _ in range(5):
        urn[0] = 1.7e308
    check_invariants(urn)


@pytest.mark.parametrize("method", SLOT_ORDER_METHODS)
class TestBoundaries:
    def test_extreme_variates_skip_zero_weights(self, method):
        assert IndexUrn([0.1] * 10 + [0], method=method, rng=StubRandom(MAX_WORD)).draw() == 9
        assert IndexUrn([0, 1], method=method, rng=StubRandom(0)).draw() == 1

    @pytest.mark.parametrize("size", [*range(1, 20), 63, 64, 65, 128, 129, 257])
    def test_find_is_exact_at_every_interval_boundary(self, method, size):
        for weights in ([1] * size, [(i + 1) % 3 for i in range(size)]):
            expected_slots = np.repeat(np.arange(size), weights).tolist()
            find_slot = IndexUrn(weights, method=method)._sampler.find_slot
            assert [find_slot(target) for target in range(len(expected_slots))] == expected_slots
            assert [
                find_slot(math.nextafter(t + 1, 0)) for t in range(len(expected_slots))
            ] == expected_slots
            assert find_slot(len(expected_slots)) == expected_slots[-1]


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0, 1, 30])
@pytest.mark.parametrize("size", [1, 2, 3, 64, 65, 5000])
def test_alias_table_encodes_the_probabilities(size, sigma):
    weights = np.random.default_rng(size).lognormal(0, sigma, size)
    urn = IndexUrn(weights, method="alias")
    urn.choice()
    entries = np.asarray(urn._sampler.table).tolist()
    column_height, masses = 2**62 // len(entries), Counter()
    for column, entry in enumerate(entries):
        threshold, alias = divmod(entry, len(entries))
        masses[column] += threshold
        masses[alias] += column_height - threshold
    assert max(+masses) < size
    for index, probability in normalize_weights(weights.tolist()).items():
        assert abs(Fraction(masses[index], 2**62) - probability) < 1e-14


@pytest.mark.slow
def test_reading_and_pickling_do_not_alter_later_draws(make_urn):
    rng = np.random.default_rng(2)
    weights = rng.lognormal(0, 1, 120)
    control, observed = make_urn(weights), make_urn(weights)
    for step in range(100):
        assert control.draw() == observed.draw()
        if step % 30 == 29:
            control[5] = observed[5] = rng.random()
        check_invariants(observed)
        repr(observed), observed.copy()
        observed = pickle.loads(pickle.dumps(observed))
        assert pickle.dumps(observed._sampler.get_history()) == pickle.dumps(
            control._sampler.get_history()
        )


def test_pickle_after_choice_reproduces_later_draws(make_urn):
    urn = make_urn([1e-300, *range(1, 30)])
    urn.choice()
    with np.errstate(all="raise"):
        clone = pickle.loads(pickle.dumps(urn))
    urn.remove(3), clone.remove(3)
    assert list(urn.draw(20)) == list(clone.draw(20))


def test_copy_is_independent_of_the_original(make_urn):
    urn = make_urn([1, 2, 3])
    for clone in (urn.copy(), copy.copy(urn), copy.deepcopy(urn)):
        assert (type(clone), clone.method) == (type(urn), urn.method)
        assert sorted(clone.drain()) == [0, 1, 2]
        assert urn.total == 6


def test_containers_implement_urn_like(make_urn):
    for urn in (make_urn([1, 1]), Deck([0, 1])):
        assert isinstance(urn, UrnLike)
        assert weakref.ref(urn)() is urn
        urn.remove(0)
        assert (len(urn), 0 in urn, 1 in urn, urn.draw()) == (1, False, True, 1)
        urn.add(0)
        assert list(urn.draw(1)) == [0]


def test_method_names_match_the_registry_and_are_validated():
    assert get_args(MethodName.__value__) == tuple(SAMPLER_CLASSES)
    assert type(Urn(method=np.str_("alias")).method) is str
    with pytest.raises(ValueError, match=r"'tree'.*sumtree"):
        Urn(method="tree")


def test_subclass_can_override_sample_slot_and_sample_slots(monkeypatch):
    class CustomSampler(Sampler):
        def sample_slot(self, source):
            return source.next_word() % self.size

        def sample_slots(self, source, slots, start, stop):
            for i in range(start, stop):
                slots[i] = self.size - 1 - source.next_word() % 2

    monkeypatch.setitem(SAMPLER_CLASSES, "custom", CustomSampler)
    urn = IndexUrn(np.ones(9), method="custom", rng=StubRandom(4, 0, 1))
    assert [urn.choice(), *urn.choices(2)] == [4, 8, 7]


def test_subclass_needs_to_implement_only_find(monkeypatch):
    class SearchOnlySampler(Sampler):
        def find_slot(self, target):
            prefix_sums = self.weight_array[: self.size].cumsum()
            return self.find_nearest_drawable(int(prefix_sums.searchsorted(target, "right")))

    monkeypatch.setitem(SAMPLER_CLASSES, "search", SearchOnlySampler)
    urn = Urn(method="search", rng=1)
    urn.update({0: 3, 1: 2, 2: 1})
    assert_distribution(
        (tuple(urn.copy().draw(2)) for _ in range(999)), compute_ordered_distribution([3, 2, 1], 2)
    )
