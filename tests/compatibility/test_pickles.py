"""Containers stored in each released format load, and corrupt ones are rejected.

Files in `stored/` are never rewritten. Each case has a container, the results of some reads, and
its next draws. Those are None if the container is unseeded, or is a large sum tree of format 1,
whose seeded draws have changed since.
"""

import copy
import json
import math
import pickle
import pickletools
from collections import Counter
from pathlib import Path

import pytest

import urnkit
from urnkit import Deck, Reservoir

STORED_DIRECTORY = Path(__file__).parent / "stored"
PICKLE_PATHS = sorted(STORED_DIRECTORY.glob("*.pickle"))
INVALID_VALUES = [
    None,
    -1,
    1,
    10**30,
    math.nan,
    "x",
    b"",
    b"\xff" * 8,
    [],
    [0, 0],
    [None],
    [-1.0] * 3,
    {},
]


def load_stored_cases():
    return [case for path in PICKLE_PATHS for case in pickle.loads(path.read_bytes())]


def drain_container(container):
    if isinstance(container, Reservoir):
        container.extend(range(100, 140))
        return container.result()
    drawn = container.draw(getattr(container, "drawable", len(container)))
    return drawn if isinstance(drawn, list) else drawn.tolist()


def check_stored_case(container, case, encode):
    container._check_invariants()
    for expression, value in case["reads"].items():
        assert encode(eval(expression, {"c": copy.deepcopy(container)})) == value
    drawn = encode(drain_container(container))
    assert case["next"] is None or drawn == case["next"]


@pytest.mark.parametrize("path", PICKLE_PATHS, ids=lambda path: path.stem)
def test_stored_pickles_load_completely_and_resume(path):
    cases = pickle.loads(path.read_bytes())
    assert len({type(case["container"]) for case in cases}) == 5
    for case in cases:
        check_stored_case(case["container"], case, lambda value: value)


def test_stored_state_dicts_load_completely_and_resume():
    cases = [
        case for path in STORED_DIRECTORY.glob("*.json") for case in json.loads(path.read_bytes())
    ]
    assert len({case["state"]["urnkit"] for case in cases}) == 5
    for case in cases:
        container_class = getattr(urnkit, case["state"]["urnkit"])
        check_stored_case(container_class.from_state_dict(case["state"]), case, repr)


def test_format_1_deck_supports_later_methods():
    cases = pickle.loads((STORED_DIRECTORY / "version-1-generators.pickle").read_bytes())
    [deck] = [c["container"] for c in cases if "c.count('under')" in c["reads"]]
    deck.discard("gain", new=True)
    deck = Deck.from_state_dict(deck.state_dict())
    all_cards = [*deck, *deck.out, *deck.discards]
    assert Counter(all_cards) == Counter([*"aaabb", ("c", 1), "under", "over", "gain"])
    assert deck.chance({"under": 1}, len(deck) - 1) == 0
    with pytest.raises(urnkit.ExhaustedError):  # it does not refill
        deck.draw(len(deck) + 1)


def test_pickles_name_only_public_classes():
    strings = [
        arg
        for _, arg, _ in pickletools.genops(pickle.dumps(load_stored_cases()))
        if type(arg) is str
    ]
    assert {word for word in strings if word.startswith("urnkit")} == {"urnkit"}


def generate_corruptions(value):
    yield from INVALID_VALUES
    if isinstance(value, bytes | list) and value:
        yield from (value[:-1], value[8:], value + value, value[::-1])
    if isinstance(value, list) and value:
        yield from ([invalid, *value[1:]] for invalid in INVALID_VALUES)


@pytest.mark.slow
def test_corrupt_state_is_rejected_or_gives_a_valid_container():
    rejected_count = 0
    for case in load_stored_cases():
        make_container, arguments, state = case["container"].__reduce__()
        states = [
            {**state, key: invalid_value}
            for key in state
            for invalid_value in generate_corruptions(state[key])
        ]
        states += [{k: v for k, v in state.items() if k != key} for key in state] + INVALID_VALUES
        for invalid_state in states:
            container = make_container(*arguments)
            try:
                container.__setstate__(copy.deepcopy(invalid_state))
            except ValueError:
                rejected_count += 1
            else:
                drain_container(pickle.loads(pickle.dumps(container)))
    assert rejected_count > 1000


def test_newer_format_error_suggests_upgrading():
    make_container, arguments, state = Reservoir(1).__reduce__()
    with pytest.raises(ValueError, match="format 4; upgrade"):
        make_container(*arguments).__setstate__({**state, "version": 4})


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_containers_that_shared_a_generator_load_with_independent_streams(release):
    path = STORED_DIRECTORY / "shared-generators" / f"release-{release}.pickle"
    stored, reference = (pickle.loads(path.read_bytes()) for _ in range(2))
    decks = stored["decks"]
    assert [list(deck) for deck in decks] == stored["cards"]
    reloaded = [Deck.from_state_dict(deck.state_dict()) for deck in decks]
    copies = [deck.copy() for deck in decks]
    hands = [deck.draw(57) for deck in reloaded]
    assert [deck.draw(57) for deck in decks] == hands
    generator_states = {str(deck.state_dict()["rng"]) for deck in (*decks, *copies)}
    assert len(generator_states) == 10
    # The first deck keeps the generator in the pickle, instead of repeating its numbers.
    reference["rng"].bit_generator.advance(57)
    assert stored["rng"].random() == reference["rng"].random()
