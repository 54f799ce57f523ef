"""WeightedSampler without PyTorch: distributions, epochs, shards and saved state."""

import copy
import json
import pickle
import random
import subprocess
import sys
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import islice, permutations

import numpy as np
import pytest
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution

from urnkit import ExhaustedError, WeightedSampler
from urnkit._functions.weighted_sampler import CHUNK_SIZE

WEIGHTS = np.arange(100) % 7
EPOCH_COUNT = 3000


def make_sampler(num_samples=20, weights=WEIGHTS, rng=1, **options):
    return WeightedSampler(weights, num_samples, rng=rng, **options)


def make_replicas(num_replicas, num_samples=20, **options):
    return [
        make_sampler(num_samples, num_replicas=num_replicas, rank=rank, **options)
        for rank in range(num_replicas)
    ]


def collect_epochs(sampler, epoch_count=3):
    return [list(sampler) for _ in range(epoch_count)]


def consume(sampler, count):
    return list(islice(sampler, count))


def interleave_shards(samplers):
    return [index for step in zip(*samplers, strict=True) for index in step]


# Distributions


@pytest.mark.slow
def test_epochs_follow_the_successive_sampling_distribution():
    weights = [5, 0, 1, 3, 2]
    epochs = collect_epochs(make_sampler(3, weights), EPOCH_COUNT)
    assert_distribution(map(tuple, epochs), compute_ordered_distribution(weights, 3))


@pytest.mark.slow
def test_consecutive_epochs_and_seeds_are_independent():
    distribution = {(a, b): Fraction(a * b, 36) for a in (1, 2, 3) for b in (1, 2, 3)}
    first, second = (
        np.ravel(collect_epochs(make_sampler(1, range(4), seed), EPOCH_COUNT)).tolist()
        for seed in (1, 2)
    )
    assert_distribution(zip(first[::2], first[1::2], strict=True), distribution)
    assert_distribution(zip(first[1:], second[:-1], strict=True), distribution)


@pytest.mark.slow
def test_proportional_epochs_have_exact_inclusion_probabilities_and_uniform_order():
    epochs = np.array(
        collect_epochs(make_sampler(3, [90, 0, 1, 2, 3, 4], proportional=True), EPOCH_COUNT)
    )
    probabilities = {0: 1, **{index: Fraction(index - 1, 5) for index in range(2, 6)}}
    assert_counts(Counter(epochs.ravel().tolist()), EPOCH_COUNT, probabilities)
    orders = map(tuple, epochs.argsort().tolist())
    assert_distribution(orders, dict.fromkeys(permutations(range(3)), Fraction(1, 6)))


# Epochs


def test_an_epoch_is_distinct_python_integers():
    sampler = make_sampler(np.count_nonzero(WEIGHTS))
    indices = list(sampler)
    assert sorted(indices) == np.flatnonzero(WEIGHTS).tolist()
    assert len(sampler) == len(indices)
    assert set(map(type, indices)) == {int}


def test_set_epoch_selects_an_epoch_and_later_ones_follow():
    epochs, sampler = collect_epochs(make_sampler(), 4), make_sampler()
    assert len(set(map(tuple, epochs))) == 4
    for _ in range(2):
        sampler.set_epoch(2)
        assert list(sampler) == epochs[2]
    assert list(sampler) == epochs[3]


def test_only_an_iterator_that_is_advanced_uses_an_epoch():
    epochs, sampler = collect_epochs(make_sampler()), make_sampler()
    iter(sampler)
    abandoned = iter(sampler)
    assert next(abandoned) == epochs[0][0]
    iter(sampler)
    assert list(sampler) == epochs[1]
    assert list(abandoned) == epochs[0][1:]
    assert list(sampler) == epochs[2]


def test_later_changes_to_the_weights_have_no_effect():
    weights = WEIGHTS.astype(float)
    sampler = make_sampler(weights=weights)
    weights[:] = np.nan
    assert collect_epochs(sampler) == collect_epochs(make_sampler())


@pytest.mark.parametrize("make_rng", [np.random.default_rng, random.Random])
def test_a_generator_only_supplies_a_seed(make_rng):
    rng = make_rng(1)
    first, second = make_sampler(rng=rng), make_sampler(rng=rng)
    assert list(second) != list(first) == list(make_sampler(rng=make_rng(1)))


def test_unseeded_samplers_differ():
    assert list(make_sampler(rng=None)) != list(make_sampler(rng=None))


@pytest.mark.parametrize("proportional", [False, True])
@pytest.mark.parametrize("num_replicas", [2, 3, 20])
def test_replicas_partition_one_sample_and_drop_the_remainder(num_replicas, proportional):
    replicas = make_replicas(num_replicas, proportional=proportional)
    for epoch in collect_epochs(make_sampler(proportional=proportional)):
        assert interleave_shards(replicas) == epoch[: len(replicas[0]) * num_replicas]
    assert set(map(len, replicas)) == {20 // num_replicas}


def test_an_iteration_holds_one_array_and_releases_it_when_abandoned():
    size = 30_000
    sampler = make_sampler(size, np.ones(size))
    list(sampler)  # allocates the reusable scratch buffers
    tracemalloc.start()
    try:
        iterator = iter(sampler)
        next(iterator)
        active_bytes, _ = tracemalloc.get_traced_memory()
        del iterator
        abandoned_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert abandoned_bytes < 8 * size <= active_bytes < 12 * size


@pytest.mark.slow
def test_torch_is_not_imported():
    program = (
        "import sys, urnkit; list(urnkit.WeightedSampler([1], 1)); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"weights": [1, -1]}, ValueError, "weight of index 1"),
        ({"weights": [1, np.nan]}, ValueError, "weight of index 1"),
        ({"weights": np.ones((30, 2))}, ValueError, "one dimension"),
        ({"weights": {0: 1}}, TypeError, "sequence of numbers"),
        ({"num_samples": 86}, ExhaustedError, "only 85"),
        ({"num_samples": 0}, ValueError, "num_samples must be at least"),
        ({"num_samples": 2.0}, TypeError, "num_samples must be an integer"),
        ({"num_replicas": 21, "rank": 0}, ValueError, "num_samples must be at least"),
        ({"num_replicas": 0}, ValueError, "num_replicas must be positive"),
        ({"num_replicas": 2}, ValueError, "rank is required"),
        ({"num_replicas": 2, "rank": 2}, ValueError, "rank must be less"),
        ({"rank": 1}, ValueError, "rank must be less"),
        ({"rank": -1}, ValueError, "rank must be non-negative"),
        ({"num_replicas": 2, "rank": 0, "rng": None}, ValueError, "same integer"),
        ({"num_replicas": 2, "rank": 0, "rng": random.Random(1)}, ValueError, "same integer"),
        ({"rng": -1}, ValueError, "rng must be non-negative"),
        ({"rng": 0.5}, TypeError, "rng must be an integer seed"),
    ],
)
def test_invalid_arguments_raise_at_construction(arguments, error, message):
    with pytest.raises(error, match=message):
        make_sampler(**arguments)


# Saved state


@pytest.mark.parametrize("count", [0, 1, CHUNK_SIZE, CHUNK_SIZE + 1, CHUNK_SIZE + 9])
def test_an_unseeded_sampler_resumes_from_json(count):
    size = CHUNK_SIZE + 10
    sampler, resumed = (make_sampler(size, np.ones(size), rng=None) for _ in range(2))
    list(sampler)
    iterator = iter(sampler)
    consume(iterator, count)
    state = sampler.state_dict()
    resumed.load_state_dict(json.loads(json.dumps(state), parse_int=lambda text: int(float(text))))
    assert resumed.state_dict() == state
    assert collect_epochs(resumed, 2) == [list(iterator), list(sampler)]


@pytest.mark.parametrize("count", [6, 7], ids=["at the last index", "after StopIteration"])
@pytest.mark.parametrize("epoch", [None, 0, 1])
def test_a_completed_epoch_is_not_repeated(count, epoch):
    sampler, resumed = make_replicas(3)[0], make_sampler()
    consume(sampler, count)
    resumed.load_state_dict(sampler.state_dict())
    assert resumed.state_dict() == sampler.state_dict()
    if epoch is not None:
        resumed.set_epoch(epoch)
    if epoch == 0:
        assert list(resumed) == []
    assert list(resumed) == collect_epochs(make_sampler())[1]


def test_set_epoch_keeps_the_position_in_the_same_epoch_only():
    epochs, sampler, resumed = collect_epochs(make_sampler()), make_sampler(), make_sampler()
    consume(sampler, 5)
    sampler.set_epoch(0)
    state = sampler.state_dict()
    resumed.load_state_dict(state)
    for expected in (epochs[0][5:], epochs[0]):
        iter(resumed)
        resumed.set_epoch(0)
        assert list(resumed) == expected
    resumed.load_state_dict(state)
    resumed.set_epoch(2)
    assert list(resumed) == epochs[2]
    sampler.set_epoch(1)
    resumed.load_state_dict(sampler.state_dict())
    assert list(resumed) == epochs[1]


@pytest.mark.parametrize("num_replicas", [1, 2, 3, 5, 15])
def test_a_state_resumes_on_any_rank_and_number_of_replicas(num_replicas):
    epochs, original = collect_epochs(make_sampler()), make_replicas(2)
    for sampler in original:
        consume(sampler, 3)
    assert original[0].state_dict() == original[1].state_dict()
    replicas = make_replicas(num_replicas, rng=2)
    for sampler in replicas:
        sampler.load_state_dict(original[0].state_dict())
    assert interleave_shards(replicas) == epochs[0][6 : 20 - 14 % num_replicas]
    assert interleave_shards(replicas) == epochs[1][: 20 - 20 % num_replicas]


def test_a_resumed_sampler_can_be_saved_again():
    sampler, indices = make_replicas(3)[1], []
    for _ in range(6):
        indices += consume(sampler, 2)
        sampler = pickle.loads(pickle.dumps(sampler))
    assert indices == np.ravel(collect_epochs(make_replicas(3)[1], 2)).tolist()


@pytest.mark.parametrize(
    "change", [{"weights": WEIGHTS[::-1]}, {"num_samples": 30}, {"proportional": True}]
)
def test_parameters_may_change_only_between_epochs(change):
    sampler, changed = make_sampler(), make_sampler(**change)
    iterator = iter(sampler)
    next(iterator)
    with pytest.raises(ValueError, match="middle of epoch 0"):
        changed.load_state_dict(sampler.state_dict())
    list(iterator)
    changed.load_state_dict(sampler.state_dict())
    assert list(changed) == collect_epochs(make_sampler(**change))[1]


def test_invalid_calls_leave_the_sampler_unchanged():
    sampler, state = make_sampler(), make_sampler(rng=2).state_dict()
    consume(sampler, 5)
    expected_state = sampler.state_dict()
    changes = [{"version": 99}, {"urnkit": "Urn"}, {"offset": 21}, {"offset": -1}, {"epoch": 0.5}]
    changes += [{"seed": None}, {"seed": {"int": "x"}}, {"offset": 1, "weights_crc32": 0}]
    invalid_states = [None, [], *(state | change for change in changes)]
    invalid_states += [{key: state[key] for key in state.keys() - {missing}} for missing in state]
    for invalid_state in invalid_states:
        with pytest.raises(ValueError, match="state"):
            sampler.load_state_dict(invalid_state)
    for epoch, error in [(-1, ValueError), (1.0, TypeError)]:
        with pytest.raises(error, match="epoch must"):
            sampler.set_epoch(epoch)
    assert sampler.state_dict() == expected_state
    assert list(sampler) == collect_epochs(make_sampler())[1]


class LabelledSampler(WeightedSampler):
    def __init__(self, label):
        super().__init__(WEIGHTS, 20, proportional=True, num_replicas=2, rank=1, rng=1)
        self.label = label


@pytest.mark.parametrize("copy_sampler", [copy.copy, copy.deepcopy])
def test_a_copy_resumes_and_keeps_its_class_and_attributes(copy_sampler):
    sampler = LabelledSampler(Fraction(1, 3))
    iterator = iter(sampler)
    next(iterator)
    clone = copy_sampler(sampler)
    assert (type(clone), vars(clone)) == (LabelledSampler, {"label": Fraction(1, 3)})
    assert collect_epochs(clone, 2) == [list(iterator), list(sampler)]
