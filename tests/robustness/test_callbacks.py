"""Code that runs inside a call (items, weights, generators) cannot crash or corrupt it."""

import contextlib
import random
from fractions import Fraction
from itertools import count, repeat

import numpy as np
import pytest
from support.helpers import (
    FailingRandom,
    FaultInjector,
    HookedItem,
    InjectedFault,
    check_invariants,
)

import urnkit
from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn

MUTATIONS = {
    "add": lambda urn, item: urn.add(item(7), 2),
    "set": lambda urn, item: urn.__setitem__(item(3), 9),
    "update": lambda urn, item: urn.update([(item(1), 9), (item(7), 1), (item(9), 1)]),
    "remove": lambda urn, item: urn.remove(item(3)),
    "popitem": lambda urn, item: urn.popitem(),
    "draw": lambda urn, item: urn.draw(),
    "draw 5": lambda urn, item: urn.draw(5),
}


def get_contents(urn):
    return [(item.number, weight) for item, weight in urn.items()]


@pytest.mark.parametrize("change", MUTATIONS.values(), ids=MUTATIONS)
@pytest.mark.parametrize("container_class", [Urn, RankUrn])
def test_hash_failure_at_any_call_is_atomic(container_class, change):
    for calls in count():
        injector = FaultInjector()

        def item(number, injector=injector):
            return HookedItem(number, injector)

        urn = container_class({item(i): i + 1 for i in range(7)}, rng=1)
        before, injector.calls = get_contents(urn), calls
        try:
            change(urn, item)
        except InjectedFault:
            injector.calls = np.inf
            assert get_contents(urn) == before
            assert sorted(drawn.number for drawn in urn.draw(7)) == list(range(7))
        else:
            break
    assert calls > 0 or (container_class, change) == (
        RankUrn,
        MUTATIONS["popitem"],
    )  # that one hashes nothing


@pytest.mark.parametrize("container_class", [Urn, RankUrn, Deck])
def test_reentrant_call_from_item_raises(container_class):
    calls = []
    items = [HookedItem(i, lambda: [call() for call in calls]) for i in range(4)]
    urn = container_class(dict.fromkeys(items, 1))
    for callback in (
        urn.draw,
        urn.copy,
        lambda: urn.add("x", *[1] * (container_class is not Deck)),
    ):
        calls.append(callback)
        with pytest.raises(RuntimeError, match="reentrant call"):
            urn.remove(HookedItem(1, items[0].hook))
        calls.clear()
    assert sorted(item.number for item in urn.draw(4)) == [0, 1, 2, 3]


def test_an_item_whose_hash_changed_is_reported_and_not_lost():
    item = HookedItem(0, int)
    urn = Urn([item])
    item.number = 8
    with pytest.raises(RuntimeError, match="hash"):
        urn.draw()
    assert urn.draw() is item


@pytest.mark.parametrize("call", ["draw", "sample"])
def test_generator_failure_is_atomic(method, call):
    weights, injector = 0.1 ** np.arange(9), FaultInjector()
    for urn in (
        Urn(range(9), weights, method=method, rng=FailingRandom(injector)),
        IndexUrn(weights, method=method, rng=FailingRandom(injector)),
    ):
        for injector.calls in range(6):
            with pytest.raises(InjectedFault):
                getattr(urn, call)(9)
            assert [urn[i] for i in urn] == weights.tolist()
            check_invariants(urn)


def test_generator_failure_loses_no_deck_or_rank_urn_item():
    injector = FaultInjector()
    for container in (
        Deck(range(9), rng=FailingRandom(injector)),
        RankUrn(enumerate(range(9)), rng=FailingRandom(injector)),
    ):
        injector.calls = 4
        with pytest.raises(InjectedFault):
            container.draw(8)
        injector.calls = np.inf
        assert sorted(container.draw(9)) == list(range(9))


def test_generator_failure_leaves_reservoir_unchanged():
    for calls in range(3):
        injector = FaultInjector()
        reservoir = Reservoir(2, rng=FailingRandom(injector))
        reservoir.add("a")
        for item in "bc":
            before, injector.calls = reservoir.result(), calls
            try:
                reservoir.add(item, 1e30)
            except InjectedFault:
                injector.calls = np.inf
                assert reservoir.result() == before


@pytest.mark.parametrize("change", [list.clear, lambda values: values.extend([1.0] * 999)])
def test_list_mutation_during_conversion_is_safe(change):
    class Mutating(Fraction):
        def __float__(self):
            change(mutated_list)
            return 1.0

    for call in (IndexUrn, lambda weights: urnkit.sample(50, 1, weights)):
        mutated_list = [1.0, Mutating(1), *[1.0] * 48]
        with pytest.raises(RuntimeError, match="changed"):
            call(mutated_list)
    mutated_list = list(range(50))
    with pytest.raises(IndexError) if change is list.clear else contextlib.nullcontext():
        assert len(urnkit.sample(mutated_list, 50, [Mutating(1), *[1.0] * 49])) == 50


@pytest.mark.slow
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, 1e308])
@pytest.mark.parametrize("size", [30, 5000])
def test_array_mutation_during_a_call_gives_indices_in_range(size, value):
    class Mutating(random.Random):
        def getrandbits(self, bits):
            weights[self.randrange(2) :: self.randrange(1, 3)] = value
            return super().getrandbits(bits)

        def randrange(self, *bounds):
            return mutation_rng.randrange(*bounds)

    mutation_rng = random.Random(1)
    for k in (3, size // 4, size):
        for call in (
            urnkit.sample,
            urnkit.sample_proportional,
            lambda n, k, w, rng: urnkit.sample_many(n, k, w[None], rng=rng),
            lambda n, k, w, rng: urnkit.sample_many(n, k, w, repeats=5, rng=rng),
        ):
            weights = np.ones(size)
            with contextlib.suppress(ValueError, RuntimeError), np.errstate(all="ignore"):
                drawn = call(size, k, weights, rng=Mutating(1))
                assert 0 <= drawn.min() <= drawn.max() < size


def test_failing_iterator_keeps_items_already_consumed():
    def generate_then_raise():
        yield from "ab"
        raise InjectedFault

    for weights in (None, len):
        reservoir = Reservoir(5)
        with pytest.raises(InjectedFault):
            reservoir.extend(generate_then_raise(), weights)
        reservoir.add("c")
        assert sorted(reservoir.result()) == list("abc")
    with pytest.raises(InjectedFault):
        Urn(generate_then_raise())


@pytest.mark.parametrize("container_class", [Urn, RankUrn])
def test_size_change_during_iteration_raises(container_class):
    urn = container_class({"a": 1, "b": 1, "c": 1})
    items = iter(urn)
    next(items)
    urn.draw()
    with pytest.raises(RuntimeError, match="changed size"):
        next(items)
    assert len(urn.draw(2)) == 2


def test_unallocatable_sizes_raise():
    urn = Urn("ab")
    for size in (2**59, 2**61, 2**63 - 1, 2**63, 10**5000):
        for call in (
            urn.choices,
            urn.draw,
            IndexUrn([1]).choices,
            urnkit.shuffled,
            lambda n: urnkit.sample(n, n),
            lambda n: urnkit.sample(2**63 - 1, n >> 6),
            lambda n: urnkit.sample(["a"], n, counts=[n]),
            lambda n: urnkit.sample_many(9, 8, repeats=n),
            lambda n: urnkit.sample_stream("ab", n),
            lambda n: urnkit.sample_proportional(n, 1, urnkit.Arithmetic(1, 1)),
        ):
            with pytest.raises((ValueError, MemoryError, OverflowError)):
                call(size)
    with pytest.raises(ValueError, match=r"at most 10\*\*15"):
        urn.tally(10**15 + 1)
    with pytest.raises(ValueError, match=r"expected 3 weights.* got more than 3"):
        urnkit.sample(3, 1, repeat(1))
    assert sorted(urn.drain()) == ["a", "b"]


@pytest.mark.parametrize("container_class", [Urn, IndexUrn, RankUrn, Deck, Reservoir])
def test_uninitialized_or_reinitialized_container_raises(container_class):
    uninitialized = container_class.__new__(container_class)
    names = set(dir(container_class)) - {"from_state_dict"}  # a class method
    for name in (
        name for name in sorted(names) if name[0] != "_" or name in ("__len__", "__reduce__")
    ):
        for arguments in ((), (0,), (0, 1), ({},), (Reservoir(1),)):
            with contextlib.suppress(AttributeError, TypeError):
                getattr(uninitialized, name)(*arguments)
    with pytest.raises(AttributeError):
        uninitialized.copy()
    container = container_class(1 if container_class is Reservoir else ())
    with pytest.raises(ValueError, match="already"):
        container.__init__(1 if container_class is Reservoir else ())
