"""The SFC64 lanes equal NumPy's SFC64, are uncorrelated, and replace only standard generators."""

import copy
import pickle
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from support.distributions import assert_counts, assert_distribution
from support.helpers import MAX_WORD, TRIAL_COUNT

from urnkit import IndexUrn
from urnkit._core.bulk_source import derive_bulk_source
from urnkit._core.random_source import as_owned_source, as_random_source
from urnkit._core.sfc64 import fill_words_from_lanes

LANE_COUNT = 16
SEED_WORD_COUNT = 3 * LANE_COUNT
MIN_BULK_WORD_COUNT = 4096


def generate_words(source, count):
    words = np.empty(count, np.uint64)
    source.fill_words(words.data, count)
    return words


def make_reference_lanes(state):
    lanes = [np.random.SFC64() for _ in range(LANE_COUNT)]
    for lane, lane_state in zip(lanes, state.reshape(4, LANE_COUNT).T, strict=True):
        lane.state = {**lane.state, "state": {"state": lane_state.copy()}}
    return lanes


def generate_reference_words(lanes, count):
    return [lanes[i % LANE_COUNT].random_raw() for i in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_lanes_equal_numpy_for_any_sequence_of_counts(seed):
    seed_words = np.random.PCG64(seed).random_raw(SEED_WORD_COUNT)
    lanes = make_reference_lanes(np.append(seed_words, np.ones(LANE_COUNT, np.uint64)))
    source = derive_bulk_source(as_random_source(seed), MIN_BULK_WORD_COUNT)
    for count in (256, 0, 1, 15, 16, 17, 1000):
        assert generate_words(source, count).tolist() == generate_reference_words(lanes, count)


@pytest.mark.parametrize("word", [0, 2**63, MAX_WORD])
def test_extreme_states_wrap_as_in_numpy(word):
    state, words = np.full(4 * LANE_COUNT, word, np.uint64), np.zeros(101, np.uint64)
    expected = generate_reference_words(make_reference_lanes(state), 100)
    fill_words_from_lanes(state.data, words.data, 100)
    assert words.tolist() == [*expected, 0]


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("steps_per_seed", [2, 500])
def test_every_bit_differs_half_the_time_between_any_two_lanes(lag, steps_per_seed):
    parent = as_random_source(1)
    sources = [derive_bulk_source(parent, 10**6) for _ in range(1000 // steps_per_seed)]
    words = np.array([generate_words(source, steps_per_seed * LANE_COUNT) for source in sources])
    words = words.reshape(len(sources), steps_per_seed, LANE_COUNT)
    counts, bits = {}, np.arange(64, dtype=np.uint64)
    for first, second in combinations(range(LANE_COUNT), 2):
        differences = (words[:, lag:, first] ^ words[:, : steps_per_seed - lag, second]).ravel()
        for bit, count in enumerate((differences[:, None] >> bits & 1).sum(axis=0).tolist()):
            counts[first, second, bit] = count
    assert_counts(counts, len(differences), dict.fromkeys(counts, 0.5))


@pytest.mark.parametrize(
    "make_source",
    [
        lambda: as_random_source(1),
        lambda: as_random_source(random.Random(1)),
        lambda: as_random_source(np.random.RandomState(1)),
        lambda: as_owned_source(np.random.default_rng(1)),
    ],
)
def test_standard_generator_supplies_only_the_seeds_and_single_words(make_source):
    parent = make_source()
    assert derive_bulk_source(parent, MIN_BULK_WORD_COUNT - 1) is parent
    source = derive_bulk_source(parent, MIN_BULK_WORD_COUNT)
    generate_words(source, 100)
    assert source.next_word() == generate_words(make_source(), SEED_WORD_COUNT + 1)[-1]


def test_default_source_seeds_new_lanes_for_each_call():
    parent = as_random_source(None)
    first, second = (derive_bulk_source(parent, 10**6) for _ in range(2))
    assert first is not parent
    assert (generate_words(first, 32) != generate_words(second, 32)).all()


class CustomRandom(random.Random):
    pass


class CustomBitGenerator(np.random.PCG64):
    pass


@pytest.mark.parametrize("make_rng", [random.SystemRandom, CustomRandom, CustomBitGenerator])
def test_other_generators_supply_every_word(make_rng):
    source = as_random_source(make_rng())
    assert derive_bulk_source(source, 10**6) is source


@pytest.mark.parametrize("make_rng", [int, np.random.default_rng])
def test_urn_resumes_exactly_after_bulk_choices(make_rng):
    urn = IndexUrn([3, 1, 2], method="alias", rng=make_rng(1))
    first_choices = urn.choices(MIN_BULK_WORD_COUNT).tolist()
    clones = [pickle.loads(pickle.dumps(urn)), copy.deepcopy(urn)]
    expected = urn.choices(MIN_BULK_WORD_COUNT).tolist()
    assert expected != first_choices
    for clone in clones:
        assert clone.choices(MIN_BULK_WORD_COUNT).tolist() == expected


@pytest.mark.parametrize("method", ["alias", "sumtree"])
@pytest.mark.parametrize("lag", [1, LANE_COUNT])
def test_pairs_of_bulk_choices_have_exact_distribution(method, lag):
    urn = IndexUrn([5, 0, 1, 3, 2], method=method, rng=1)
    urn.choice()
    urn[4] = 0  # an alias table now rejects this slot, with single words
    choices = urn.choices(TRIAL_COUNT * 2 * LANE_COUNT // 10).reshape(-1, 2, lag)
    weights = {0: 5, 2: 1, 3: 3}
    expected = {(i, j): Fraction(weights[i] * weights[j], 81) for i in weights for j in weights}
    pairs = zip(choices[:, 0].ravel().tolist(), choices[:, 1].ravel().tolist(), strict=True)
    assert_distribution(pairs, expected)
