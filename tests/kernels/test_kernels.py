"""Each kernel behind `sample`, called directly, and both sides of the thresholds between them."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import (
    DISTRIBUTION_CASES,
    assert_counts,
    assert_distribution,
    compute_ordered_distribution,
)
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom, to_tuples

import urnkit
from urnkit import IndexUrn, sample
from urnkit._core.bulk_source import derive_bulk_source
from urnkit._core.random_source import as_random_source
from urnkit._core.scratch import acquire_scratch
from urnkit._inputs.weight_vector import as_weight_vector, wrap_float64_view
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.block_tree import sample_by_block_tree
from urnkit._kernels.exp_bound import compute_exp_bounds
from urnkit._kernels.exponential_keys import sample_by_exponential_keys, unpack_indices
from urnkit._kernels.filtered_keys import compute_pilot_stride, sample_by_filtered_keys
from urnkit._kernels.linear_scan import sample_by_linear_scan
from urnkit._kernels.prefix_sums import sample_by_prefix_sums
from urnkit._kernels.uniform import sample_by_fisher_yates, sample_by_rejection

SCRATCH = acquire_scratch(2**14)


def run_linear_scan(weights, start, stop, k, source, out, out_offset):
    SCRATCH.float_array[: stop - start] = weights[start:stop]
    return sample_by_linear_scan(stop - start, k, source, SCRATCH, out, out_offset)


def run_prefix_sums(weights, start, stop, k, source, out, out_offset):
    vector = wrap_float64_view(weights, False)
    return sample_by_prefix_sums(vector, start, stop - start, k, source, SCRATCH, out, out_offset)


def run_block_tree(weights, start, stop, k, source, out, out_offset, is_log=False):
    vector = wrap_float64_view(weights, is_log)
    return sample_by_block_tree(vector, start, stop, 0, k, source, SCRATCH, out, out_offset)


def run_log_block_tree(*arguments):
    return run_block_tree(*arguments, is_log=True)


WEIGHTED_KERNELS = [
    run_linear_scan,
    run_prefix_sums,
    run_block_tree,
    sample_by_filtered_keys,
    sample_by_exponential_keys,
]
UNIFORM_KERNELS = [sample_by_fisher_yates, sample_by_rejection]


@pytest.mark.slow
@pytest.mark.parametrize(("weights", "k"), DISTRIBUTION_CASES)
@pytest.mark.parametrize("kernel", WEIGHTED_KERNELS)
def test_weighted_kernel_has_exact_distribution(kernel, weights, k):
    source, out = as_random_source(1), np.empty(TRIAL_COUNT * k, np.int64)
    view = np.array([-1, *weights, np.nan]).data  # a kernel must not read outside its range
    for out_offset in range(0, len(out), k):
        assert kernel(view, 1, 1 + len(weights), k, source, out.data, out_offset) == k
    assert_distribution(to_tuples(out.reshape(-1, k)), compute_ordered_distribution(weights, k))


@pytest.mark.parametrize("kernel", WEIGHTED_KERNELS)
def test_weighted_kernel_reports_exhaustion_and_invalid_weights(kernel):
    def run_kernel(weights):
        return kernel(weights.data, 0, 135, 3, as_random_source(1), np.empty(3, np.int64).data, 0)

    for index in range(135):
        weights = np.zeros(135)
        assert run_kernel(weights) == 0
        weights[index] = 1
        assert run_kernel(weights) == 1
        for invalid_weight in (-1e-300, np.nan, np.inf):
            weights = np.ones(135)
            weights[index] = invalid_weight
            assert run_kernel(weights) == INVALID_WEIGHTS


@pytest.mark.slow
@pytest.mark.parametrize("kernel", [run_prefix_sums, run_block_tree, run_log_block_tree])
@pytest.mark.parametrize(
    ("size", "indices"),
    [(19, [0, 7, 8, 15, 18]), (67, [0, 31, 32, 33, 66]), (770, [1, 63, 64, 96, 769])],
)
def test_distribution_is_exact_at_group_and_block_boundaries(kernel, size, indices):
    is_log = kernel is run_log_block_tree
    weights = np.full(size, -np.inf if is_log else 0.0)
    weights[indices] = np.log([5, 1, 3, 2, 4]) if is_log else [5, 1, 3, 2, 4]
    source = as_random_source(1)
    samples = np.empty((TRIAL_COUNT // (1 if urnkit.COMPILED else 6), 3), np.int64)
    for row in samples:
        assert kernel(weights.data, 0, size, 3, source, row.data, 0) == 3
    expected = {
        tuple(indices[i] for i in outcome): probability
        for outcome, probability in compute_ordered_distribution([5, 1, 3, 2, 4], 3).items()
    }
    assert_distribution(to_tuples(samples), expected)


@pytest.mark.parametrize("kernel", WEIGHTED_KERNELS)
@pytest.mark.parametrize("size", [9, 16, 70])
def test_extremely_skewed_weights_are_drawn_in_descending_order(kernel, size):
    order = np.random.default_rng(size).permutation(size)[:18]
    k = len(order)
    weights, out = np.zeros(size), np.empty(k, np.int64)
    weights[order] = 1e300 * 1e-17 ** np.arange(k)
    assert kernel(weights.data, 0, size, k, as_random_source(1), out.data, 0) == k
    assert out.tolist() == order.tolist()


def compute_bounds(log_weights):
    vector = as_weight_vector(log_weights, -1, True, "index", None)
    compute_exp_bounds(vector, 0, len(log_weights), 0, SCRATCH)
    return SCRATCH.float_array[: len(log_weights)].copy()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_exp_bound_is_a_tight_upper_bound(dtype):
    exact_points = np.arange(-1020, 1024) * np.log(2)  # exp() is an integer power of two
    log_weights = np.concatenate([np.linspace(-707, 709, 5001), exact_points, exact_points - 1e-13])
    log_weights = log_weights.astype(dtype)
    ratios = compute_bounds(log_weights) / np.exp(log_weights.astype(float))
    assert 1 <= ratios.min() < ratios.max() < 1.062
    extremes = np.array([-np.inf, -1e30, -746, 710, 1e30, np.inf, np.nan, -np.nan], dtype)
    assert compute_bounds(extremes).tolist() == [0] * 3 + [np.inf] * 5


def test_variate_between_exp_and_its_bound_is_rejected():
    # The bound is exact for the first log-weight, and has its largest error for the second.
    log_weights, out = np.array([0, 1 - np.log(2)]), np.empty(1, np.int64)
    acceptance_rate = np.exp(log_weights[1]) / compute_bounds(log_weights)[1]
    for variate, expected in ((acceptance_rate - 1e-9, 1), (acceptance_rate + 1e-9, 0)):
        # The words select the block, select the item, and decide whether to accept it.
        source = as_random_source(StubRandom(0, MAX_WORD, int(variate * 2**64), 0))
        assert run_log_block_tree(log_weights.data, 0, 2, 1, source, out.data, 0) == 1
        assert out[0] == expected


def test_rounding_at_the_end_of_a_group_never_selects_a_zero_weight():
    rng, out = np.random.default_rng(1), np.empty(6, np.int64)
    for _ in range(300):
        weights = np.append(rng.lognormal(0, 3, 59), np.zeros(5))
        source = as_random_source(StubRandom(*[MAX_WORD] * 99, 0))
        run_prefix_sums(weights.data, 0, 64, 6, source, out.data, 0)
        assert out.tolist() == [58, 57, 56, 55, 54, 53]


@pytest.mark.parametrize("k", [2, 3, 5])
def test_tied_keys_are_shuffled(k):
    packed_keys, source = np.array([8, 17, 18, 19, 36]), as_random_source(1)
    samples = np.empty((TRIAL_COUNT, k), np.int64)
    for row in samples:
        unpack_indices(packed_keys.data, 0, 5, 7, k, source, row.data, 0)
    expected = Counter()
    for order, probability in compute_ordered_distribution([0, 1, 1, 1], 3).items():
        expected[(0, *order, 4)[:k]] += probability
    assert_distribution(to_tuples(samples), expected)


@pytest.mark.parametrize("kernel", UNIFORM_KERNELS)
@pytest.mark.parametrize(("size", "k"), [(5, 2), (4, 4)])
def test_uniform_kernel_has_exact_distribution(kernel, size, k):
    source, samples = as_random_source(1), np.empty((TRIAL_COUNT, k), np.int64)
    for row in samples:
        kernel(size, k, source, row.data, 0)
    assert_distribution(to_tuples(samples), compute_ordered_distribution([1] * size, k))


@pytest.mark.slow
@pytest.mark.parametrize(("size", "k"), [(4, 4), (8192, 2), (8193, 2)])
def test_fisher_yates_has_exact_distribution_with_lanes_and_narrow_indices(size, k):
    source = derive_bulk_source(as_random_source(1), 10**6)
    samples = np.empty((TRIAL_COUNT // (1 if urnkit.COMPILED else 10), k), np.int64)
    for row in samples:
        sample_by_fisher_yates(size, k, source, row.data, 0)
    class_sizes = np.bincount(np.arange(size) % 4).tolist()
    expected = {
        (i, j): Fraction(class_sizes[i] * (class_sizes[j] - (i == j)), size * (size - 1))
        for i in range(4)
        for j in range(4)
    }
    assert_distribution(to_tuples(samples[:, -2:] % 4), expected)


def compute_heavy_probabilities(heavy_count, light_count, weight_ratio, k):
    """Return the probability that each of `k` draws selects a heavy item.

    This steps through the Markov chain whose state is the number of heavy items drawn.
    """
    drawn_counts, state_probabilities = np.arange(heavy_count + 1), np.eye(heavy_count + 1)[0]
    probabilities = []
    for draw in range(k):
        heavy_weight = (heavy_count - drawn_counts) * weight_ratio
        light_weight = np.maximum(light_count - draw + drawn_counts, 0)
        transitions = (
            state_probabilities * heavy_weight / np.maximum(heavy_weight + light_weight, 1e-9)
        )
        probabilities.append(min(transitions.sum(), 1))
        state_probabilities = state_probabilities - transitions + np.roll(transitions, 1)
    return probabilities


# The kernel for (size, k), on both sides of each threshold.
EXPECTED_KERNELS = {
    (16, 12): run_linear_scan,
    (17, 12): run_prefix_sums,
    (30, 20): run_prefix_sums,
    (30, 21): sample_by_exponential_keys,
    (120, 42): run_prefix_sums,
    (120, 43): sample_by_exponential_keys,
    (999, 300): sample_by_exponential_keys,
    (1000, 300): sample_by_filtered_keys,
    (1000, 499): sample_by_filtered_keys,
    (1000, 500): sample_by_exponential_keys,
    (4096, 40): run_prefix_sums,
    (4097, 40): run_block_tree,
    (4097, 64): run_block_tree,
    (4097, 65): sample_by_filtered_keys,
    (9000, 900): sample_by_filtered_keys,
}


def find_matching_kernels(indices, kernels, *arguments):
    """Return the kernels that give `indices` from seed 1. Each uses random words differently."""
    out = np.empty(len(indices), np.int64)
    return [
        kernel
        for kernel in kernels
        if kernel(*arguments, len(indices), as_random_source(1), out.data, 0)
        and (out == indices).all()
    ]


@pytest.mark.parametrize(("size", "k"), EXPECTED_KERNELS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_dispatch_selects_expected_weighted_kernel(size, k, dtype):
    weights = np.arange(1.0, size + 1)
    indices = sample(size, k, weights.astype(dtype), rng=1)
    # The linear scan is O(N k), and so too slow for the large cases.
    kernels = [kernel for kernel in WEIGHTED_KERNELS if kernel is not run_linear_scan or size < 200]
    matching_kernels = find_matching_kernels(indices, kernels, weights.data, 0, size)
    assert matching_kernels == [EXPECTED_KERNELS[size, k]]


@pytest.mark.parametrize(("size", "k", "uses_bound"), [(640, 18, True), (640, 19, False)])
@pytest.mark.parametrize("shift", [0, -5000, 5000])
def test_dispatch_selects_expected_log_weight_kernel(size, k, uses_bound, shift):
    log_weights = -np.arange(size) / 128
    indices = sample(size, k, log_weights=log_weights + shift, rng=1)
    bound_matches = find_matching_kernels(indices, [run_log_block_tree], log_weights.data, 0, size)
    exp_matches = find_matching_kernels(
        indices, [run_prefix_sums], np.exp(log_weights).data, 0, size
    )
    assert bool(bound_matches) == uses_bound
    assert bool(exp_matches) != uses_bound


@pytest.mark.parametrize(
    ("size", "k", "kernel"),
    [
        (800, 100, sample_by_rejection),
        (800, 101, sample_by_fisher_yates),
        (16_000, 4000, sample_by_rejection),
        (16_000, 4001, sample_by_fisher_yates),
    ],
)
def test_dispatch_selects_expected_uniform_kernel(size, k, kernel):
    assert find_matching_kernels(sample(size, k, rng=1), UNIFORM_KERNELS, size) == [kernel]


@pytest.mark.parametrize("excess", [0, 1])
def test_urn_bypasses_its_tree_above_the_threshold(excess):
    weights = np.arange(1.0, 601)
    indices = IndexUrn(weights, rng=1).sample(114 + excess)
    assert (indices == sample(600, 114 + excess, weights, rng=1)).all() == excess
    choices = IndexUrn(weights, rng=1).choices(856 + excess)
    alias_choices = IndexUrn(weights, method="alias", rng=1).choices(856 + excess)
    assert (choices == alias_choices).all() == excess


@pytest.mark.slow
@pytest.mark.parametrize(("size", "k"), EXPECTED_KERNELS)
@pytest.mark.parametrize(("period", "weight_ratio"), [(2, 200.0), (11, 6.0)])
def test_distribution_is_exact_on_both_sides_of_each_threshold(size, k, period, weight_ratio):
    is_heavy = np.arange(size) % period == 0
    weights, rng = np.where(is_heavy, weight_ratio, 1.0), np.random.default_rng(1)
    trial_count = 4000 if urnkit.COMPILED else 60
    samples = np.array([sample(size, k, weights, rng=rng) for _ in range(trial_count)])
    assert (np.diff(np.sort(samples)) > 0).all()
    heavy_count, light_count = is_heavy.sum(), (~is_heavy).sum()
    probabilities = compute_heavy_probabilities(heavy_count, light_count, weight_ratio, k)
    for draw in (0, 1, k // 2, k - 1):
        probability = Fraction(probabilities[draw])
        expected = {True: probability, False: 1 - probability}
        assert_distribution(is_heavy[samples[:, draw]].tolist(), expected)
    # Draws without replacement are at least as concentrated as binomial ones.
    heavy_fraction = Fraction(sum(probabilities) / k)
    expected = {True: heavy_fraction, False: 1 - heavy_fraction}
    assert_distribution(is_heavy[samples].ravel().tolist(), expected)
    heavy_inclusion = Fraction(sum(probabilities) / heavy_count)
    light_inclusion = Fraction((k - sum(probabilities)) / light_count)
    inclusion = {i: heavy_inclusion if is_heavy[i] else light_inclusion for i in range(size)}
    assert_counts(Counter(samples.ravel().tolist()), trial_count, inclusion)


def test_filtered_keys_resample_when_the_key_threshold_is_too_low():
    # The pilot reads only the heavy items, which are fewer than k, so its threshold is too low.
    size, k = 1000, 130
    is_heavy = np.arange(size) % compute_pilot_stride(size, k) == 0
    assert is_heavy.sum() < k - 2
    weights, rng = np.where(is_heavy, 1e6, 1.0), np.random.default_rng(1)
    weights[[1, 2]] = 1e3, 3e3
    samples = [sample(size, k, weights, rng=rng).tolist() for _ in range(TRIAL_COUNT // 20)]
    assert all(len(set(row)) == k for row in samples)
    pairs = [tuple(i - 1 for i in row if i in (1, 2)) for row in samples]
    assert_distribution(pairs, compute_ordered_distribution([1, 3], 2))


@pytest.mark.parametrize("size", [2**16, 2**16 + 1, 140_000])
def test_large_shuffles_are_unbiased_permutations(size):
    skewed_weights = np.where(np.arange(size) % 2, 1e30, 1.0)
    for weights in (skewed_weights, None):
        order = sample(size, size, weights, rng=1)
        assert np.array_equal(np.sort(order), np.arange(size))
        quartiles = order[: size // 2] * 4 // size
        for segment in np.array_split(quartiles, 4):
            assert_distribution(segment.tolist(), dict.fromkeys(range(4), Fraction(1, 4)))
    assert (sample(size, size, skewed_weights, rng=1)[: size // 2] % 2).all()
    assert len(set(sample(size * 40, size, rng=1).tolist())) == size
