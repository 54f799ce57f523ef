"""`sample_stream` and `Reservoir`: distributions, merging and validation."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT

from urnkit import Reservoir, sample_stream


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 1e-300, 1e300, 5e-324])
def test_sample_matches_the_distribution_at_any_scale(scale):
    weights, rng = [2, 0, 1, 5, 3, 1], np.random.default_rng(1)
    drawn = (
        sample_stream(range(6), 2, lambda i: weights[i] * scale, rng=rng)
        for _ in range(TRIAL_COUNT)
    )
    assert_distribution(map(tuple, drawn), compute_ordered_distribution(weights, 2))


@pytest.mark.slow
@pytest.mark.parametrize("size", [6, 300])
def test_skipping_with_equal_weights_is_uniform(size):
    rng = np.random.default_rng(1)
    drawn = np.array([sample_stream(range(size), 2, rng=rng) for _ in range(TRIAL_COUNT // 2)])
    for column in drawn.T:
        assert_distribution((column * 6 // size).tolist(), dict.fromkeys(range(6), Fraction(1, 6)))


def test_all_input_types_give_the_same_sample():
    items = range(5000)
    incremental = Reservoir(4, rng=1)
    for item in items:
        incremental.add(item)
        if item % 1000 == 1:
            incremental = pickle.loads(pickle.dumps(incremental))
    for arguments in (
        (items, 4),
        (iter(items), 4),
        (list(items), 4, iter(np.ones(5000, np.int8))),
        (dict.fromkeys(items, 1), 4),
    ):
        assert sample_stream(*arguments, rng=1) == incremental.result()


@pytest.mark.slow
@pytest.mark.parametrize(
    "weights", [[2, 1, 5, 3, 1, 4], [1e300, 1e-300, 3e-300, 0, 2e-300, 1e-300], [5e-324] * 6]
)
def test_mixing_long_arrays_and_single_items_is_unbiased(weights):
    items, rng, outcomes = np.full(1100, -1), np.random.default_rng(1), []
    indices, array_weights = [0, 1, 500, 1099], np.zeros(1100)
    items[indices], array_weights[indices] = range(1, 5), weights[1:5]
    for trial in range(TRIAL_COUNT // 6):
        reservoir = Reservoir(2, rng=rng)
        steps = [(reservoir.add, 0, weights[0]), (reservoir.extend, items, array_weights)]
        for insert, *arguments in [*steps[:: trial % 2 or -1], (reservoir.add, 5, weights[5])]:
            insert(*arguments)
        outcomes.append(tuple(map(int, reservoir.result())))
    assert_distribution(outcomes, compute_ordered_distribution(weights, 2))


def test_long_arrays_count_the_weight_of_items_outside_the_top_k():
    rng, outcomes = np.random.default_rng(1), []
    for _ in range(TRIAL_COUNT // 20):
        reservoir = Reservoir(2, rng=rng)
        reservoir.extend(range(1100), np.ones(1100))
        reservoir.add("last", 1100)
        outcomes.append(reservoir.result()[0] == "last")
    assert_distribution(outcomes, dict.fromkeys([True, False], Fraction(1, 2)))


@pytest.mark.slow
def test_multi_chunk_array_is_unbiased_and_atomic(monkeypatch):
    monkeypatch.setattr("urnkit._containers.reservoir.MIN_CHUNK_SIZE", 400)
    weights, rng = np.repeat(np.array([1, 0, 3, 4], np.int8), 400), np.random.default_rng(1)
    outcomes = (
        sample_stream(range(1600), 3, weights, rng=rng)[0] // 400 for _ in range(TRIAL_COUNT // 20)
    )
    assert_distribution(outcomes, {0: Fraction(1, 8), 2: Fraction(3, 8), 3: Fraction(1, 2)})
    reservoir = Reservoir(3, rng=1)
    reservoir.add("a")
    weights[1500] = -1
    with pytest.raises(ValueError, match="position 1501 is -1"):
        reservoir.extend(range(1600), weights)
    with pytest.raises(ValueError, match="overflows float64"):
        reservoir.extend(range(1600), np.full(1600, 2e305))
    assert reservoir.result() == ["a"]


INSERTIONS = {
    "one item": lambda reservoir: reservoir.add(0),
    "a list": lambda reservoir: reservoir.extend(range(9), [1.0] * 9),
    "a long array": lambda reservoir: reservoir.extend(range(5000), np.ones(5000)),
    "leading zero weights": lambda reservoir: reservoir.extend(
        range(3000), np.arange(3000) // 2000
    ),
}
SETUP_STEPS = {
    "nothing": lambda reservoir: None,
    "zeros": lambda reservoir: reservoir.extend(range(2000), np.zeros(2000)),
    "an empty merge": lambda reservoir: reservoir.merge(Reservoir(3)),
}


@pytest.mark.parametrize("setup_step", SETUP_STEPS)
@pytest.mark.parametrize("insertion", INSERTIONS)
def test_merge_rejects_equal_seeds_after_any_insertion(setup_step, insertion):
    destination, source = Reservoir(3, rng=1), Reservoir(3, rng=1)
    SETUP_STEPS[setup_step](destination)
    INSERTIONS[insertion](destination)
    source.extend(range(5001), np.ones(5001))
    with pytest.raises(ValueError, match="same seed"):
        destination.merge(source)


def make_merged_reservoir(seed, other_seed):
    reservoir, other = Reservoir(1, rng=seed), Reservoir(1, rng=other_seed)
    other.add("other", 1e-9)
    reservoir.merge(other)
    return reservoir


def make_reservoir_after_error(seed, _):
    reservoir = Reservoir(1, rng=seed)
    with pytest.raises(ValueError, match="position 2"):
        reservoir.extend("abc", [1, 1, -1])
    return reservoir


RESERVOIR_FACTORIES = {
    "new": lambda seed, _: Reservoir(1, rng=seed),
    "a merge": make_merged_reservoir,
    "a pickled merge": lambda *seeds: pickle.loads(pickle.dumps(make_merged_reservoir(*seeds))),
    "a failed call": make_reservoir_after_error,
    "a copy": lambda seed, other_seed: make_nonempty_reservoir(other_seed).copy(rng=seed),
    "a state dict": lambda seed, other_seed: Reservoir.from_state_dict(
        make_nonempty_reservoir(other_seed).state_dict(), rng=seed
    ),
}


def make_nonempty_reservoir(seed):
    reservoir = Reservoir(1, rng=seed)
    reservoir.add("first")
    return reservoir


@pytest.mark.parametrize("destination_factory", RESERVOIR_FACTORIES)
@pytest.mark.parametrize("source_factory", RESERVOIR_FACTORIES)
def test_merge_rejects_equal_seeds_after_any_construction(destination_factory, source_factory):
    destination, source = (
        RESERVOIR_FACTORIES[destination_factory](1, 2),
        RESERVOIR_FACTORIES[source_factory](1, 3),
    )
    destination.add("a"), source.extend(range(2000), np.ones(2000))
    with pytest.raises(ValueError, match="same seed"):
        destination.merge(source)


def test_unused_seed_does_not_prevent_a_merge():
    destination, source = make_merged_reservoir(1, 1), make_merged_reservoir(1, 2)
    destination.merge(source)
    assert destination.state_dict()["seen"] == 2


@pytest.mark.slow
def test_insertion_after_merging_an_equal_seed_is_unbiased():
    outcomes = []
    for seed in range(TRIAL_COUNT // 4):
        reservoir = Reservoir(1, rng=seed)
        reservoir.merge(make_nonempty_reservoir(seed))
        reservoir.add("second", 2)
        outcomes += reservoir.result()
    assert_distribution(outcomes, {"first": Fraction(1, 3), "second": Fraction(2, 3)})


def test_stream_ids_are_shared_across_merges_and_detect_duplicates():
    combined, parts = Reservoir(1), [Reservoir(1, rng=seed) for seed in range(500)]
    for part in parts:
        part.add("x")
        merged = part.copy()
        merged.merge(combined)
        previous_chunks, combined = combined._get_contents()[-1], merged
    id_chunks = combined._get_contents()[-1]
    assert (sum(map(len, id_chunks)), id_chunks[0] is previous_chunks[0]) == (500, True)
    assert len(id_chunks) < 10
    for part in parts[::50]:
        with pytest.raises(ValueError, match="same seed"):
            combined.merge(part)


@pytest.mark.slow
def test_merges_and_later_insertions_match_the_distribution():
    weights, rng, outcomes = [2, 1, 5, 3, 1, 4], np.random.default_rng(1), []
    for _ in range(TRIAL_COUNT // 2):
        parts = [Reservoir(2, rng=rng) for _ in range(3)]
        parts[0].add(0, weights[0])
        parts[1].extend(range(1, 5), weights[1:5])
        parts[0].merge(parts[2])
        parts[0].merge(parts[1])
        parts[0].add(5, weights[5])
        outcomes.append(tuple(parts[0].result()))
    assert_distribution(outcomes, compute_ordered_distribution(weights, 2))


def test_biased_merges_are_rejected():
    first, same_seed, other = Reservoir(2, rng=1), Reservoir(2, rng=1), Reservoir(2, rng=2)
    first.extend("abc"), same_seed.extend("defg"), other.extend("xyz")
    first.merge(other)
    expected = first.result()
    for invalid_source in (first, first.copy(), same_seed, other, Reservoir(3)):
        with pytest.raises(ValueError, match="merge"):
            first.merge(invalid_source)
    assert first.result() == expected


def test_unseeded_copies_of_an_empty_reservoir_merge():
    template = pickle.dumps(Reservoir(2))
    first, second = pickle.loads(template), pickle.loads(template)
    first.add([1]), second.add([2])
    first.merge(second)
    assert sorted(first.result()) == [[1], [2]]


def test_invalid_weight_reports_its_position_and_preserves_the_sample():
    reservoir = Reservoir(9)
    reservoir.add("a")
    message = r"position 2 is nan|expected 3 weights.* got 2|overflows float64"
    for weights in ([1, math.nan, 1], [1, 1], [1, 1e308, 1e308]):
        with pytest.raises(ValueError, match=message):
            reservoir.extend("bcd", weights)
        assert reservoir.result() == ["a"]
    items, weights = iter("bcd"), iter([1, -1, 1])
    with pytest.raises(ValueError, match="position 2 is -1"):
        reservoir.extend(items, weights)
    reservoir.extend(items, weights)
    assert sorted(reservoir.result()) == ["a", "b", "d"]


def test_zero_k_gives_an_empty_sample():
    reservoir = Reservoir(0)
    reservoir.extend("abc")
    assert sample_stream(range(10), 0) == reservoir.copy().result() == []


@pytest.mark.parametrize(
    "make_clone", [Reservoir.copy, lambda reservoir: pickle.loads(pickle.dumps(reservoir))]
)
def test_unseeded_copies_have_independent_exponential_jumps(make_clone):
    reservoir = Reservoir(1)
    reservoir.add("a")
    clones = [make_clone(reservoir) for _ in range(5)]
    for clone in clones:
        clone.add("negligible", 1e-300)
    assert len({clone._get_state()["jump"][0] for clone in clones}) == 5


def test_repr_shows_counts_total_and_a_truncated_sample():
    reservoir = Reservoir(9)
    reservoir.extend("abc", [0, 1e-30, 2.5])
    assert repr(reservoir) == "<Reservoir: 2 of 9 kept, 3 offered, total 2.5, ['c', 'b']>"
    reservoir.extend([0] * 2000, [1e30] * 2000)
    assert repr(reservoir).endswith("2,003 offered, total 2e+33, [0, 0, 0, 0, 0, ...]>")


def test_memory_does_not_grow_with_stream_length():
    tracemalloc.start()
    try:
        sample_stream((str(i) for i in range(50_000)), 5, len)
        assert tracemalloc.get_traced_memory()[1] < 50_000
    finally:
        tracemalloc.stop()
