"""Every container owns its random stream: saves resume exactly, and copies are independent."""

import copy
import gc
import json
import math
import multiprocessing
import pickle
import random
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT

import urnkit
from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn


def make_reservoir(rng, items=range(-20, 0)):
    reservoir = Reservoir(12, rng=rng)
    reservoir.extend(items)
    return reservoir


CONTAINER_FACTORIES = {
    "Urn": lambda rng: Urn(range(60), rng=rng),
    "IndexUrn": lambda rng: IndexUrn([1] * 60, rng=rng),
    "RankUrn": lambda rng: RankUrn(enumerate(range(60)), rng=rng),
    "Deck": lambda rng: Deck(range(60), rng=rng),
    "Reservoir": make_reservoir,
}
GENERATOR_FACTORIES = {
    "Generator": partial(np.random.default_rng, 1),
    "Philox": partial(np.random.Philox, 1),
    "RandomState": partial(np.random.RandomState, 1),
    "Random": partial(random.Random, 1),
}
RNG_FACTORIES = {"seed": lambda: 1, "Generator": GENERATOR_FACTORIES["Generator"]}


def round_trip_json(container, **options):
    state = json.loads(json.dumps(container.state_dict()))
    return type(container).from_state_dict(state, **options)


def round_trip_pickle(value):
    return pickle.loads(pickle.dumps(value))


def draw_next(container):
    if isinstance(container, Reservoir):
        container.extend(range(500))
        return tuple(container.result())
    return tuple(container.draw() for _ in range(12))


def parametrize_dict(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


for_each_container = parametrize_dict("make_container", CONTAINER_FACTORIES)
for_each_generator = parametrize_dict("make_rng", GENERATOR_FACTORIES)
for_seed_and_generator = parametrize_dict("make_rng", RNG_FACTORIES)
for_each_round_trip = pytest.mark.parametrize(
    "round_trip", [round_trip_json, round_trip_pickle, copy.deepcopy]
)
for_each_clone = pytest.mark.parametrize(
    "clone", [lambda container, rng: container.copy(rng=rng), round_trip_json]
)

# Saving


@for_each_round_trip
def test_copies_of_a_repeatedly_saved_template_differ(round_trip):
    decks = {"template": Deck.standard(rng=7)}
    for name in range(4):
        decks[name] = decks["template"].copy()
        decks = {name: round_trip(deck) for name, deck in decks.items()}
    assert len(set(map(draw_next, decks.values()))) == 5


@for_each_round_trip
@pytest.mark.parametrize("should_collect", [False, True])
def test_save_does_not_depend_on_garbage_collection(round_trip, should_collect):
    rng = np.random.default_rng(1)
    gc.disable()
    try:
        cycle = [Deck.standard(rng=rng)]
        cycle.append(cycle)
        cycle = [Deck.standard(rng=rng)]
        if should_collect:
            gc.collect(1)
        assert draw_next(round_trip(cycle[0])) == draw_next(cycle[0])
    finally:
        gc.enable()


def test_checkpoint_of_container_and_generator_resumes_both():
    def run_steps(urn, rng):
        return [(urn.choice(), int(rng.integers(2**16))) for _ in range(20)]

    rng = np.random.default_rng(1)
    urn = IndexUrn(np.ones(2**16), rng=rng)
    run_steps(urn, rng)
    restored_urn, restored_rng = round_trip_json(urn), np.random.default_rng()
    restored_rng.bit_generator.state = rng.bit_generator.state
    assert run_steps(restored_urn, restored_rng) == run_steps(urn, rng)


@for_each_round_trip
def test_urns_built_and_dropped_in_turn_load_disjoint_streams(round_trip):
    rng, outputs = np.random.default_rng(1), []
    for _ in range(4):
        urn = IndexUrn(np.ones(2**12), rng=rng)
        urn.choice()
        drawn = round_trip(urn).choices(40).tolist()
        outputs += zip(drawn, drawn[1:], drawn[2:], strict=False)
        del urn
    assert len(set(outputs)) == len(outputs)  # shifted streams would share triples


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start_method", ["fork", "forkserver"])
def test_copies_deal_their_own_cards_in_worker_processes(start_method):
    if start_method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"needs {start_method}")
    context, deck = multiprocessing.get_context(start_method), Deck.standard(rng=7)
    copies, queue = [deck.copy(), deck.copy()], context.SimpleQueue()
    for clone in copies:
        variables = {"queue": queue, "deck": clone}
        worker = context.Process(target=exec, args=("queue.put(deck.draw(12))", variables))
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    hands = [queue.get(), queue.get()]
    assert hands == [clone.draw(12) for clone in copies]
    assert hands[0] != hands[1]


@for_each_container
@for_each_round_trip
@for_seed_and_generator
def test_save_resumes_draws_and_copies_whatever_else_exists(make_container, round_trip, make_rng):
    rng = make_rng()
    parent = make_container(rng)
    family = [parent, make_container(rng), parent.copy(), parent.copy().copy()]
    for container in family:
        loaded = round_trip(container)
        for _ in range(2):
            assert draw_next(loaded.copy()) == draw_next(container.copy())
            assert draw_next(loaded) == draw_next(container)
            loaded = round_trip(loaded)


@pytest.mark.parametrize("cards", [[["a"], ["b"]], [("a", [1]), ("b", [2])]])
def test_deep_copy_of_a_deck_copies_mutable_cards(cards):
    clone = copy.deepcopy(Deck(cards, rng=1))
    assert list(clone) == cards
    assert not any(card is other for card in clone for other in cards)


def test_pickle_of_a_deep_copy_names_no_private_class():
    assert b"urnkit._" not in pickle.dumps(copy.deepcopy(Deck.standard(rng=1)))


# Seeding


@for_each_container
@for_each_generator
def test_generator_is_used_only_at_construction(make_container, make_rng):
    rng = make_rng()
    first, second = make_container(rng), make_container(rng)
    state = pickle.dumps(rng)
    assert draw_next(first) == draw_next(make_container(make_rng())) != draw_next(second)
    draw_next(first.copy())
    assert pickle.dumps(rng) == state


@for_each_container
def test_custom_generator_supplies_every_word_of_copies_too(make_container):
    class CountingRandom(random.Random):
        bit_count = 0

        def getrandbits(self, bits):
            self.bit_count += bits
            return super().getrandbits(bits)

    rng = CountingRandom(1)
    container = make_container(rng)
    for user in (container, container.copy()):
        rng.bit_count = 0
        draw_next(user)
        assert rng.bit_count >= 12 * 64


def test_custom_bit_generator_supplies_every_word():
    rng, reference = type("CustomGenerator", (np.random.PCG64,), {})(1), np.random.PCG64(1)
    urn = IndexUrn(np.ones(1024), rng=rng)
    expected = (reference.random_raw(4) >> 54).tolist()
    assert [urn.choice(), *urn.copy().choices(3)] == expected
    assert rng.random_raw() == reference.random_raw()


@for_each_generator
@pytest.mark.parametrize("function", [urnkit.sample, urnkit.sample_stream])
def test_functions_use_the_generator_directly(function, make_rng):
    rng = make_rng()
    first = function(range(60), 12, rng=rng)
    if isinstance(rng, random.Random):
        equivalent = type("CustomRandom", (random.Random,), {})(1)
    else:
        equivalent = 1 if isinstance(rng, np.random.Generator) else make_rng()
    assert first == function(range(60), 12, rng=equivalent) != function(range(60), 12, rng=rng)


@for_each_container
@pytest.mark.parametrize("make_rng", [lambda: 2, partial(np.random.default_rng, 2)])
def test_reseed_equals_a_copy_with_that_rng(make_container, make_rng):
    container = make_container(1)
    container.copy()
    expected = container.copy(rng=make_rng())
    container.reseed(make_rng())
    assert container.state_dict() == expected.state_dict()
    assert draw_next(container.copy()) == draw_next(expected.copy())
    assert draw_next(container) == draw_next(expected)


@pytest.mark.parametrize("size", [52, 3000])
def test_reset_and_reseed_repeat_a_new_deck(size):
    deck = Deck(range(size), rng=1)
    deck.discard(*deck.draw(9))
    deck.reset()
    deck.reseed(7)
    assert deck.draw(size) == Deck(range(size), rng=7).draw(size)


@for_each_container
def test_reseed_without_argument_unseeds(make_container):
    containers = [make_container(1), make_container(1)]
    for container in containers:
        container.reseed()
    assert draw_next(containers[0]) != draw_next(containers[1])


@for_each_container
def test_reseed_with_an_invalid_rng_changes_nothing(make_container):
    container = make_container(1)
    with pytest.raises(TypeError, match="rng"):
        container.reseed("seed")
    assert draw_next(container) == draw_next(make_container(1))


# Copying


@for_each_container
@for_seed_and_generator
def test_copies_are_reproducible_and_do_not_disturb_the_parent(make_container, make_rng):
    def draw_from_copies(parent):
        return [draw_next(parent.copy()), draw_next(copy.copy(parent))]

    parent = make_container(make_rng())
    copy_draws = draw_from_copies(parent)
    assert copy_draws == draw_from_copies(make_container(make_rng()))
    parent_draws = draw_next(parent)
    assert parent_draws == draw_next(make_container(make_rng()))
    assert len({parent_draws, *copy_draws}) == 3


@for_seed_and_generator
@pytest.mark.parametrize("advance", [IndexUrn.choice, lambda urn: urn.sample(900)])
def test_copy_depends_on_the_position_of_the_parent(make_rng, advance):
    """A worker that copies each snapshot that it receives never advances the sender's count."""
    urn, streams = IndexUrn(np.ones(1000), rng=make_rng()), set()
    urn.copy()
    for _ in range(5):
        streams.add(draw_next(round_trip_pickle(urn).copy()))
        advance(urn)
    assert len(streams) == 5


def make_siblings(parent):
    return [parent.copy(), parent.copy(), parent.copy()]


def make_lineage(parent):
    child = parent.copy()
    return [parent, child, child.copy()]


def make_cousins(parent):
    first, second = parent.copy(), parent.copy()
    return [first.copy(), first.copy(), second.copy()]


def make_copies_around_a_save(parent):
    before = parent.copy()
    state = parent.state_dict()
    parent.choice()
    return [before, IndexUrn.from_state_dict(state).copy(), parent.copy()]


@pytest.mark.slow
@for_seed_and_generator
@pytest.mark.parametrize(
    "make_relatives", [make_siblings, make_lineage, make_cousins, make_copies_around_a_save]
)
def test_derived_streams_are_jointly_uniform(make_relatives, make_rng):
    parent = IndexUrn(np.ones(3), rng=make_rng())
    outcomes = [
        tuple(urn.choice() for urn in make_relatives(parent)) for _ in range(TRIAL_COUNT // 4)
    ]
    assert_distribution(outcomes, dict.fromkeys(product(range(3), repeat=3), Fraction(1, 27)))


@pytest.mark.slow
@for_each_generator
def test_containers_on_one_generator_are_jointly_uniform(make_rng):
    rng = make_rng()
    outcomes = [
        tuple(Deck(range(3), rng=rng).draw() for _ in range(3)) for _ in range(TRIAL_COUNT // 4)
    ]
    assert_distribution(outcomes, dict.fromkeys(product(range(3), repeat=3), Fraction(1, 27)))


@for_each_container
@for_each_clone
def test_clone_with_its_own_rng_leaves_the_original_unchanged(make_container, clone):
    original = make_container(1)
    rngs = (2, 3, None, None, random.Random(2), np.random.default_rng(2))
    draws = [draw_next(clone(original, rng=rng)) for rng in rngs]
    assert len(set(draws)) == 6
    assert draw_next(clone(original, rng=2)) == draws[0]
    with pytest.raises(TypeError, match="rng"):
        clone(original, rng="seed")
    assert draw_next(original) == draw_next(make_container(1))


# Reservoirs


@pytest.mark.slow
@pytest.mark.parametrize(
    "clone",
    [
        lambda reservoir, rng: reservoir.copy(),
        lambda reservoir, rng: reservoir.copy(rng=rng),
        round_trip_json,
    ],
)
def test_cloned_reservoir_discards_its_jump(clone):
    reservoir, rng, results = Reservoir(1, rng=1), np.random.default_rng(1), []
    reservoir.add("first")
    median_weight = math.log(2) / math.exp(reservoir.state_dict()["times"][0])
    for _ in range(TRIAL_COUNT // 10):
        trial = clone(reservoir, rng=rng)
        trial.add("second", median_weight)
        results += trial.result()
    assert_distribution(results, dict.fromkeys(["first", "second"], Fraction(1, 2)))


def make_copy_of_empty_reservoir(rng):
    return Reservoir(12, rng=rng).copy()


@pytest.mark.parametrize(
    "make_empty", [partial(make_reservoir, items=()), make_copy_of_empty_reservoir]
)
@parametrize_dict("make_rng", GENERATOR_FACTORIES | RNG_FACTORIES)
def test_merge_of_equal_streams_is_rejected(make_empty, make_rng):
    first, second = make_empty(make_rng()), make_empty(make_rng())
    first.extend("abc"), second.extend("def")
    with pytest.raises(ValueError, match="biased"):
        first.merge(round_trip_pickle(second))


@for_seed_and_generator
def test_merge_of_a_common_sample_or_stream_is_rejected(make_rng):
    filled = make_reservoir(make_rng())
    for first, second in [(filled, filled.copy()), (filled.copy(), filled.copy())]:
        second.extend("abc")
        with pytest.raises(ValueError, match="biased"):
            first.merge(second)
    # Replicas of one empty reservoir derive equal streams, whatever their samples started from.
    empty = make_reservoir(make_rng(), ())
    first, second = copy.deepcopy(empty).copy(), copy.deepcopy(empty).copy()
    first.merge(make_reservoir(5)), second.merge(make_reservoir(6))
    first.extend("abc"), second.extend("def")
    with pytest.raises(ValueError, match="biased"):
        first.merge(second)


@pytest.mark.parametrize("uses_copies", [False, True])
def test_merge_of_independent_streams_is_unbiased(uses_copies):
    rng, results = np.random.default_rng(1), []
    template = Reservoir(1, rng=1)
    for _ in range(TRIAL_COUNT // 10):
        first, second = (template.copy() if uses_copies else Reservoir(1, rng=rng) for _ in "12")
        first.add("a", 1), second.add("b", 2)
        first.merge(second)
        results += first.result()
    assert_distribution(results, {"a": Fraction(1, 3), "b": Fraction(2, 3)})
