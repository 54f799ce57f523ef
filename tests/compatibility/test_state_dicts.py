"""State dicts are strict JSON, load in torch, resume their draws, and are validated on load."""

import copy
import enum
import io
import json
import math
import random
import sys
from collections import namedtuple
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import import_or_skip

from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn
from urnkit._containers.state_dict import encode_generator
from urnkit._samplers import SAMPLER_CLASSES

ITEMS = ["é\udc80", ("a", (1, 2.5)), 2**127, -(2**3000), b"\0\xff", None, math.inf, Fraction(1, 3)]
ITEMS += [Decimal("0.1"), frozenset([1]), True, 0.3, *range(2, 30)]
SCORES = [math.inf, -math.inf, Fraction(2, 7), 10**40, Decimal("1.5"), 0.1, *range(len(ITEMS) - 6)]
WEIGHTS = [5e-324, 0, *(1.1**i for i in range(len(ITEMS) - 2))]


def make_urn(method, rng):
    container = Urn(ITEMS, WEIGHTS, method=method, rng=rng)
    container.draw(3), container.add("late", 2), container.draw()
    return container


def make_index_urn(method, rng):
    container = IndexUrn(WEIGHTS, method=method, rng=rng)
    container.draw(3), container.append(2), container.draw()
    return container


def make_large_sum_tree(rng):
    container = Urn(range(2000), 1 + np.arange(2000) / 7, rng=rng)
    container.draw(), container.draw(), container.draw()
    assert container._get_state()["history"]  # it has pending updates
    return container


def make_rank_urn(rng):
    return RankUrn(zip(ITEMS, SCORES, strict=True), start=0.1, step=2**70, reverse=True, rng=rng)


def make_deck(rng):
    container = Deck(dict.fromkeys(ITEMS, 1) | {"none": 0}, refill=True, rng=rng)
    container.discard(*container.draw(34)[:20]), container.discard([1], {2: {3}}, new=True)
    container.add("under", where="bottom"), container.peek(2)
    return container


def make_reservoir(rng):
    container = Reservoir(9, rng=rng)
    container.extend(ITEMS, WEIGHTS)
    return container


CONTAINER_FACTORIES = {
    "Urn": partial(make_urn, "sumtree"),
    "IndexUrn": partial(make_index_urn, "fenwick"),
}
CONTAINER_FACTORIES |= {"RankUrn": make_rank_urn, "Deck": make_deck, "Reservoir": make_reservoir}
ALL_FACTORIES = CONTAINER_FACTORIES | {
    f"{f.__name__} {m}": partial(f, m) for f in (make_urn, make_index_urn) for m in SAMPLER_CLASSES
}
ALL_FACTORIES["large sum tree"] = make_large_sum_tree
BIT_GENERATOR_NAMES = ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"]
RNG_FACTORIES = {
    name: partial(getattr(np.random, name), 1) for name in [*BIT_GENERATOR_NAMES, "RandomState"]
}
RNG_FACTORIES |= {
    "Generator": partial(np.random.default_rng, 1),
    "Random": partial(random.Random, 1),
}
RNG_FACTORIES |= {"integer": lambda: 1, "sequence": partial(np.random.SeedSequence, [1, 2])}


def parametrize_dict(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


def parse_safe_integer(text):
    assert abs(int(text)) <= 2**53
    return int(text)


def round_trip_json(state):
    text = json.dumps(state, allow_nan=False, sort_keys=True)
    return json.loads(text, parse_int=parse_safe_integer)


def reload_container(container):
    return type(container).from_state_dict(round_trip_json(container.state_dict()))


def format_next_draws(container):
    """Return the repr of the next draws, so that comparisons include types."""
    if isinstance(container, Reservoir):
        container.extend(range(100, 200), [50] * 100)
        return repr(container.result())
    return repr([container.draw() for _ in range(20)])


@parametrize_dict("make_container", ALL_FACTORIES)
def test_every_container_and_method_resumes_its_draws(make_container):
    container = make_container(1)
    state = container.state_dict()
    assert round_trip_json(state) == state
    clone = type(container).from_state_dict(state)
    clone._check_invariants()
    assert clone.state_dict() == state
    assert format_next_draws(clone) == format_next_draws(container)
    assert state == make_container(1).state_dict()  # it shares nothing with either


@parametrize_dict("make_container", CONTAINER_FACTORIES)
@parametrize_dict("seed", RNG_FACTORIES)
def test_every_generator_resumes_its_draws(make_container, seed):
    container = make_container(seed())
    assert (
        format_next_draws(reload_container(container))
        == format_next_draws(container)
        == format_next_draws(make_container(seed()))
    )


@parametrize_dict("make_container", CONTAINER_FACTORIES)
@pytest.mark.parametrize("rng", [None, random.SystemRandom()])
def test_unseeded_containers_do_not_repeat(make_container, rng):
    container = make_container(rng)
    clones = [reload_container(container), reload_container(container), container]
    assert {clone.state_dict()["rng"] for clone in clones} == {rng and "system"}
    assert len(set(map(format_next_draws, clones))) == 3


def test_empty_containers():
    for container in (Urn(), IndexUrn(), RankUrn(), Deck(), Reservoir(0)):
        assert reload_container(container).state_dict() == container.state_dict()


@pytest.mark.slow
def test_torch_loads_it_with_weights_only():
    torch = import_or_skip("torch")
    containers = [
        make_container(seed())
        for make_container in CONTAINER_FACTORIES.values()
        for seed in RNG_FACTORIES.values()
    ]
    file = io.BytesIO()
    torch.save({"model": torch.ones(2), "urns": [c.state_dict() for c in containers]}, file)
    file.seek(0)
    for container, state in zip(
        containers, torch.load(file, weights_only=True)["urns"], strict=True
    ):
        assert format_next_draws(type(container).from_state_dict(state)) == format_next_draws(
            container
        )


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
KEYS = st.sampled_from(["tuple", "int", "dict", 1, None])
VALUES = st.recursive(
    SCALARS | st.fractions() | st.decimals() | st.sets(KEYS, max_size=1),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@pytest.mark.slow
@given(st.lists(VALUES, max_size=4))
def test_builtin_items_keep_their_types_and_values(cards):
    deck = Deck()
    deck.discard(*cards, new=True)
    assert repr(reload_container(deck).discards) == repr(cards)


def test_numpy_scalars_become_equal_python_ones():
    for items in (np.arange(3), np.array(["a", "b"]), np.float32([0.1]), np.float64([0.1])):
        assert repr(list(reload_container(Urn(items)))) == repr(items.tolist())


def test_other_objects_are_passed_through_unencoded():
    @dataclass(frozen=True)
    class Card:
        name: str

    state = Deck([Card("a")]).state_dict()
    assert Deck.from_state_dict(state).draw() == Card("a")
    with pytest.raises(TypeError, match="Card"):
        json.dumps(state)


def test_subclasses_of_json_types_are_rejected():
    for card in (namedtuple("Card", "rank suit")(1, 2), enum.IntEnum("Card", "ace").ace):
        with pytest.raises(TypeError, match=r"without its class, Card.*pickle"):
            Deck([card]).state_dict()


@pytest.mark.parametrize("base", [random.Random, np.random.PCG64])
def test_custom_generator_class_is_rejected(base):
    cards = Deck("ab", rng=type("CustomGenerator", (base,), {})(1))
    with pytest.raises(TypeError, match=r"CustomGenerator cannot be saved.*pickle"):
        cards.state_dict()
    assert len(cards.draw(2)) == 2


def test_a_subclass_keeps_its_class_and_attributes():
    class Shoe(Deck):
        def __init__(self, cut):
            super().__init__("abc")
            self.cut = cut

    clone = reload_container(Shoe((1, 2)))
    assert (type(clone), clone.cut, list(clone)) == (Shoe, (1, 2), ["a", "b", "c"])


def test_foreign_and_newer_state_is_rejected():
    containers = [make_container(1) for make_container in CONTAINER_FACTORIES.values()]
    for container in containers:
        load, state = type(container).from_state_dict, container.state_dict()
        for other in containers:
            if other is not container:
                with pytest.raises(ValueError, match=f"must be '.*', got '{type(other).__name__}'"):
                    load(other.state_dict())
        for foreign in (None, [], {}, {"version": 2}, json.dumps(state), container):
            with pytest.raises(ValueError, match=r"state_dict\(\) returns"):
                load(foreign)
        with pytest.raises(ValueError, match="format 4; upgrade"):
            load({**state, "version": 4, "rng": {"from": "the future"}})


INVALID_VALUES = [
    None,
    -1,
    1,
    10**30,
    0.5,
    math.nan,
    "x",
    [],
    [None],
    {},
    {"bytes": "AAAA"},
    {"int": 1},
]
INVALID_VALUES += [
    {"bytes": "!"},
    {"fraction": ["1e999999999"]},
    {"fraction": [1, 0]},
    {"decimal": "x"},
]
INVALID_VALUES += [{"decimal": "1e999999"}, {"decimal": "0.5"}]


def generate_corruptions(value, depth=0):
    """Yield `value` with one part replaced, dropped or repeated; in a list, the first element."""
    yield from INVALID_VALUES
    if isinstance(value, str | list) and value:
        yield from (value[:-1], value + value)
    if isinstance(value, list) and value and depth < 3:
        yield from (
            [invalid_value, *value[1:]]
            for invalid_value in generate_corruptions(value[0], depth + 1)
        )
    if isinstance(value, dict):
        for key in value:
            yield {k: v for k, v in value.items() if k != key}
            yield from (
                {**value, key: invalid_value}
                for invalid_value in generate_corruptions(value[key], depth + 1)
            )


def try_load_and_draw(container_class, state):
    try:
        container = container_class.from_state_dict(copy.deepcopy(state))
    except ValueError:
        return False
    container._check_invariants()
    if container_class is Reservoir:
        format_next_draws(container)
    else:
        container.draw(getattr(container, "drawable", len(container)))
    return True


@pytest.mark.slow
@parametrize_dict("make_container", CONTAINER_FACTORIES)
def test_corrupt_state_is_rejected_or_gives_a_valid_container(make_container):
    container = make_container(1)
    container_class, state = type(container), container.state_dict()
    load_results = [
        try_load_and_draw(container_class, invalid_value)
        for invalid_value in generate_corruptions(state)
    ]
    assert sum(load_results) < len(load_results) / 4
    for key in state.keys() - {"recorded"}:  # which older decks lack
        assert not try_load_and_draw(container_class, {k: v for k, v in state.items() if k != key})


def test_missing_or_extra_card_is_detected():
    state = make_deck(1).state_dict()
    for pile in ("cards", "out", "discards"):
        for cards in (state[pile][1:], [*state[pile], "extra"]):
            with pytest.raises(ValueError, match=r"state\['size'\] must equal"):
                Deck.from_state_dict({**state, pile: cards})


class Suit(enum.Enum):
    CUPS, SWORDS, WANDS, COINS = range(4)


@pytest.mark.parametrize("cards", ["abcd", range(4), [("a", (i,)) for i in range(4)], list(Suit)])
def test_card_replaced_by_a_duplicate_is_detected(cards):
    deck = Deck(cards, rng=1)
    deck.discard(deck.draw(2)[0])
    state = deck.state_dict()
    for pile, other in permutations(["cards", "out", "discards"], 2):
        with pytest.raises(ValueError, match="must contain the cards of"):
            Deck.from_state_dict({**state, pile: [state[other][0], *state[pile][1:]]})


def test_truncated_card_record_is_detected():
    deck = Deck("abc", refill=True)
    deck.add("gain")
    older = {key: value for key, value in deck.state_dict().items() if key != "recorded"}
    assert list(Deck.from_state_dict(older)) == list(deck)
    for state in (older, {**deck.state_dict(), "refill": False}):
        for record in ("original", "gained"):
            with pytest.raises(ValueError, match="must equal the recorded count"):
                Deck.from_state_dict({**state, record: state[record][:-1]})


def test_mutated_cards_and_equal_substitutes_load():
    deck = reload_container(Deck([{"hits": 0}, [1], ([2],), math.nan, 0.1, 1, 2, "a"], rng=1))
    for card in deck.draw(8):
        if isinstance(card, dict | list | tuple):
            (card[0] if isinstance(card, tuple) else card).clear()
    deck.discard(np.float32(0.1), 1.0, Fraction(2), np.str_("a"))
    for clone in (reload_container(deck), copy.deepcopy(deck)):
        assert len(clone.out) == len(clone.discards) == 4


def make_state_with_generator(name):
    """Return a deck's state whose "rng" is this generator, as release 0.3.0 saved it."""
    return {**Deck(range(9), rng=1).state_dict(), "rng": encode_generator(RNG_FACTORIES[name]())}


@pytest.mark.parametrize("name", [*BIT_GENERATOR_NAMES, "Random"])
def test_huge_decimals_in_generator_state_are_rejected_before_conversion(name):
    state, huge = make_state_with_generator(name), {"decimal": "1e999999"}
    for key in state["rng"].keys() - {"name"}:
        for invalid_value in (huge, [huge] * 4):
            with pytest.raises(ValueError, match=rf"\['{key}'\] must contain only integers"):
                Deck.from_state_dict({**state, "rng": {**state["rng"], key: invalid_value}})


@pytest.mark.parametrize("name", [*BIT_GENERATOR_NAMES, "Random"])
def test_corrupt_generator_state_is_rejected_or_works(name):
    state = make_state_with_generator(name)
    load_results = [
        try_load_and_draw(Deck, {**state, "rng": invalid_value})
        for invalid_value in generate_corruptions(state["rng"])
    ]
    assert sum(load_results) < len(load_results) / 4
    unreachable = {"pos": [-1, 625], "buffer_pos": [-1, 5], "inc": [0], "key": [[0] * 624]}
    for key in unreachable.keys() & state["rng"].keys():
        for invalid_value in unreachable[key]:
            assert not try_load_and_draw(
                Deck, {**state, "rng": {**state["rng"], key: invalid_value}}
            )


def test_state_cannot_name_anything_to_import_or_call():
    state = Deck("a", rng=1).state_dict()
    for name in ("this", "seed", "default_rng", "BitGenerator", "numpy.random.PCG64"):
        for invalid_value in (
            {"rng": {**state["rng"], "name": name}},
            {"rng": name},
            {"cards": [{name: []}]},
        ):
            assert not try_load_and_draw(Deck, state | invalid_value)
    assert "this" not in sys.modules
