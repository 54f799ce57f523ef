import copy
import pickle
import tracemalloc
import weakref
from collections import Counter, namedtuple
from collections.abc import MutableMapping

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support.helpers import check_invariants

from urnkit import ExhaustedError, Urn

ITEMS = st.integers(0, 30) | st.sampled_from(["a", ("b", 1), None])
WEIGHTS = st.sampled_from([0, 0.1, 1, 3, 1e16, 5e-324]) | st.floats(0, 1e300)


class UrnStateMachine(RuleBasedStateMachine):
    def __init__(self, method):
        super().__init__()
        self.urn, self.model = Urn(method=method, rng=1), {}

    @rule(item=ITEMS, weight=WEIGHTS)
    def add(self, item, weight):
        if item in self.model:
            with pytest.raises(ValueError, match=r"urn\[item\] \+=.*Deck"):
                self.urn.add(item, weight)
        else:
            self.urn.add(item, weight)
            self.model[item] = weight

    @rule(item=ITEMS, weight=WEIGHTS)
    def set_weight(self, item, weight):
        self.urn[item] = self.model[item] = weight

    @rule(weight_by_item=st.dictionaries(ITEMS, WEIGHTS))
    def update(self, weight_by_item):
        self.urn.update(weight_by_item)
        self.model.update(weight_by_item)

    @rule(
        weight_by_item=st.dictionaries(ITEMS, WEIGHTS), invalid_weight=st.sampled_from([-1, 1e308])
    )
    def fail_to_update(self, weight_by_item, invalid_weight):
        with pytest.raises(ValueError, match="weight"):
            self.urn.update(weight_by_item, x=invalid_weight, y=invalid_weight)

    @rule(item=ITEMS)
    def remove(self, item):
        if self.model.pop(item, None) is None:
            with pytest.raises(KeyError):
                self.urn.remove(item)
        else:
            self.urn.remove(item)

    @rule()
    def popitem(self):
        if self.model:
            assert self.urn.popitem() == self.model.popitem()

    @rule(k=st.none() | st.integers(0, 5))
    def draw(self, k):
        if (1 if k is None else k) > sum(map(bool, self.model.values())):
            with pytest.raises(ExhaustedError):
                self.urn.draw(k)
        else:
            for item in [self.urn.draw()] if k is None else self.urn.draw(k):
                assert self.model.pop(item) > 0

    @rule()
    def sample(self):
        drawable = [item for item, weight in self.model.items() if weight]
        assert Counter(self.urn.sample(len(drawable))) == Counter(drawable)

    @rule(use_pickle=st.booleans())
    def clone(self, use_pickle):
        self.urn = pickle.loads(pickle.dumps(self.urn)) if use_pickle else self.urn.copy()

    @invariant()
    def check_matches_model(self):
        assert list(self.urn.items()) == list(self.model.items())
        check_invariants(self.urn)


@pytest.mark.slow
def test_operations_match_dict_model(method):
    run_state_machine_as_test(lambda: UrnStateMachine(method), settings=settings(max_examples=25))


def test_urn_implements_mutable_mapping():
    urn = Urn(Counter("abb"))
    assert isinstance(urn, MutableMapping)
    assert urn == {"a": 1, "b": 2} == Urn(iter("ab"), iter([1, 2]))
    assert repr(urn) == "<Urn: 2 items, total 3, {'a': 1, 'b': 2}, method='sumtree'>"
    urn["a"] += 2
    assert (urn.pop("a"), urn.get("a"), urn.setdefault("c", 0), len(urn)) == (3, None, 0, 2)
    assert urn.tally(5) == Counter(b=5)
    del urn["b"]
    with pytest.raises(KeyError):
        urn.probability("b")
    urn.clear()
    assert (dict(urn), urn.total) == ({}, 0)
    with pytest.raises(KeyError):
        urn.popitem()
    urn.add("d")
    assert urn.draw() == "d"


def test_series_with_misaligned_indexes_raise():
    pd = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="indexes"):
        Urn(pd.Series(["a", "b"]), pd.Series([1, 2], index=[1, 0]))


def test_batch_draw_above_prefetch_threshold_removes_items():
    urn = Urn(range(2**17 + 1), rng=1)
    drawn = urn.draw(300)
    assert (len(set(drawn)), len(urn)) == (300, 2**17 - 299)
    assert not any(item in urn for item in drawn)


def test_invalid_constructor_arguments_raise():
    with pytest.raises(ValueError, match=r"duplicate item 'a'"):
        Urn("aba")
    with pytest.raises(ValueError, match=r"item 'b' is -2"):
        Urn({"a": 1, "b": -2})
    for arguments in (({"a", "b"},), ({"a": 1}, [1]), ([[]],), ("ab", {"a": 1, "b": 2})):
        with pytest.raises(TypeError):
            Urn(*arguments)


@pytest.mark.parametrize(
    "remove_item",
    [Urn.draw, Urn.clear, Urn.popitem, lambda urn: urn.draw(1), lambda urn: urn.remove(*urn)],
)
def test_removed_item_is_finalized_after_lock_release(remove_item):
    class Item:
        pass

    urn, sizes = Urn([Item()]), []
    weakref.finalize(*urn, lambda: sizes.append(len(urn)))
    remove_item(urn)
    assert sizes == [0]


def test_repeated_add_and_draw_uses_constant_memory(method):
    urn = Urn(range(50), method=method, rng=1)

    def add_and_draw(start):
        for item in range(start, start + 1500):
            urn.add(item)
            urn.draw()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert -add_and_draw(1000) + add_and_draw(3000) < 6000
    finally:
        tracemalloc.stop()
    assert urn._sampler.size == 51


class LabeledUrn(Urn):
    def __init__(self, label):
        super().__init__("ab")
        self.label = label


def test_copy_preserves_subclass_attributes():
    clone = LabeledUrn("x").copy()
    assert (type(clone), clone.label, list(clone)) == (LabeledUrn, "x", ["a", "b"])
    assert copy.deepcopy(clone).label == "x"


@pytest.mark.parametrize("pair_type", [tuple, list])
@pytest.mark.parametrize("make_iterable", [list, tuple, iter])
def test_ambiguous_name_weight_pairs_are_rejected(make_iterable, pair_type):
    pairs = [("common", 99), ("rare", 0.5)]
    with pytest.raises(TypeError, match=r"dict\(pairs\).*dict.fromkeys\(pairs, 1\)"):
        Urn(make_iterable(map(pair_type, pairs)))
    assert Urn(dict(pairs)).total == 99.5
    assert list(Urn(dict.fromkeys(pairs, 1))) == list(Urn(pairs, [1, 1])) == pairs


def test_unambiguous_tuples_are_accepted_as_items():
    card_type = namedtuple("Card", "name cost")
    for items in (
        [("spades", 1), ("spades", 2)],
        [(0, 1), (1, 2)],
        [("a", "b")],
        [("a", 1, 2)],
        [("a", 1), "b"],
        [card_type("strike", 1), card_type("defend", 2)],
    ):
        assert Urn(items) == dict.fromkeys(items, 1)


def roll_back_and_mutate(urn):
    with pytest.raises(ValueError, match="overflows float64"):
        urn.update(a=1e308, b=1e308)
    del urn["c"]


@pytest.mark.parametrize("mutate", [Urn.clear, roll_back_and_mutate])
@pytest.mark.parametrize("make_view", [iter, Urn.keys, Urn.items, Urn.values])
def test_mutation_invalidates_iterators(make_view, mutate):
    urn = Urn("abc")
    iterator = iter(make_view(urn))
    next(iterator)
    mutate(urn)
    with pytest.raises(RuntimeError, match="changed size"):
        next(iterator)


def test_views_follow_insertion_order_and_see_weight_updates():
    urn = Urn({"a": 1, "b": 2, "c": 3})
    items, values = urn.items(), urn.values()
    del urn["a"]
    urn["d"] = 4  # reuses the first slot
    iterator = iter(items)
    assert next(iterator) == ("b", 2)
    urn["c"] = 5
    assert list(iterator) == [("c", 5), ("d", 4)]
    assert (list(values), len(items), ("d", 4) in items) == ([2, 5, 4], 3, True)


def test_copy_has_its_own_insertion_order_after_rollback():
    urn = Urn("abc")
    del urn["a"]
    early_clone = urn.copy()
    urn.add("d")
    late_clone = urn.copy()
    urn.remove("b")
    urn.add("e")
    for container, expected in ((early_clone, "bc"), (late_clone, "bcd"), (urn, "cde")):
        with pytest.raises(ValueError, match="overflows float64"):
            container.update(x=1e308, y=1e308)
        assert "".join(container) == expected
        check_invariants(container)
