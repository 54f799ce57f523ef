"""Short rows sampled in SIMD lanes, and log-weights with a range too wide for exp()."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, StubRandom, to_tuples

from urnkit import ExhaustedError, sample, sample_many


def compute_log_weight_distribution(log_weights, k):
    """Clamp gaps between log-weights to 200, which changes each probability by under 1e-80."""
    weights, weight, previous_log_weight = [0] * len(log_weights), Fraction(1), max(log_weights)
    for i in np.argsort(log_weights)[::-1]:
        if log_weights[i] > -math.inf:
            weight *= Fraction(math.exp(max(log_weights[i] - previous_log_weight, -200)))
            weights[i], previous_log_weight = weight, log_weights[i]
    return compute_ordered_distribution(weights, k)


LOG_WEIGHT_CASES = {
    "loosest bound": ([0, -0.386, -math.inf, -1.08], 2),
    "high": ([5000, 5001, 4999.5], 2),
    "low": ([-math.inf, -5000, -5001, -4999.5], 1),
    "huge": ([1e300, -1e300, 1e300, -1e300], 3),
    "gap": ([0, 1000, -1, 1001, 0.5], 3),
    "gaps": ([0, 1000, 1, 2000, 2001, -900], 4),
    "across a tier boundary": ([0, -649.5, -650.5, -651, -1400, -1401], 3),
    "across the underflow threshold": ([0, -649, -700, -701, -745, -746], 5),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", LOG_WEIGHT_CASES)
@pytest.mark.parametrize("size", [6, 200])
@pytest.mark.parametrize("is_shared", [False, True])
def test_log_weights_match_the_distribution(case, size, is_shared):
    log_weights, k = LOG_WEIGHT_CASES[case]
    padded = np.append(log_weights, np.full(size - len(log_weights), -np.inf))
    row_count = TRIAL_COUNT // 3
    log_weight_argument = padded if is_shared else np.tile(padded, (row_count, 1))
    drawn = sample_many(size, k, log_weights=log_weight_argument, repeats=row_count, rng=1)
    assert_distribution(to_tuples(drawn), compute_log_weight_distribution(log_weights, k))


@pytest.mark.slow
def test_rejection_corrects_the_excess_of_the_exp_bound():
    row_count = 20 * TRIAL_COUNT  # enough to detect the bound's 6% excess at index 1
    log_weights = np.tile(np.float32([0, -0.39]), (row_count, 1))
    drawn = sample_many(2, 1, log_weights=log_weights, rng=1)
    assert_distribution(
        to_tuples(drawn), compute_log_weight_distribution(log_weights[0].tolist(), 1)
    )


@pytest.mark.parametrize(("low_bits", "expected"), [(1928, 1), (1930, 0)])
def test_acceptance_uses_the_low_bits_of_the_random_word(low_bits, expected):
    # At index 1, the ratio of the bound to exp() has its maximum, 2048 / 1929.4.
    log_weights = np.tile([0, 1 - 2 * np.log(2)], (24, 1))
    rng = StubRandom(*[2**64 - 2048 + low_bits] * 24, 0)
    assert (sample_many(2, 1, log_weights=log_weights, rng=rng) == expected).all()


def test_log_weight_tiers_respect_exclusions_and_padding():
    log_weights = [0, 1000, -1, 1001, 2000, -math.inf, -649.5, -651]
    exclude = [[], [4, 4, 1], [1, 3, 4, 0], [0, 1, 2, 3, 4, 6]]
    drawn = sample_many(
        8, 3, log_weights=log_weights, exclude=exclude * (TRIAL_COUNT // 8), pad=True, rng=1
    )
    for i, excluded in enumerate(exclude[:3]):
        remaining = [
            -math.inf if j in excluded else log_weight for j, log_weight in enumerate(log_weights)
        ]
        assert_distribution(to_tuples(drawn[i::4]), compute_log_weight_distribution(remaining, 3))
    assert set(to_tuples(drawn[3::4])) == {(7, -1, -1)}


def test_gap_in_shared_log_weights_needs_no_full_scan_per_row():
    log_weights, rng = np.zeros(2000), np.random.default_rng(1)
    log_weights[[5, 50, 500]] = 1000
    drawn = sample_many(2000, 5, log_weights=log_weights, repeats=500, rng=rng)
    assert (np.sort(drawn[:, :3]) == [5, 50, 500]).all()
    assert (np.diff(np.sort(drawn)) > 0).all()
    assert rng.bit_generator.random_raw() in np.random.PCG64(1).random_raw(500 * 20)


@pytest.mark.parametrize("offset", [0, 5000])
def test_single_sample_includes_weights_that_underflow(offset):
    log_weights, rng = np.full(200, -np.inf), np.random.default_rng(1)
    log_weights[:4] = np.array([0, -1000, -1001, -1]) + offset
    drawn = [sample(200, 3, log_weights=log_weights, rng=rng) for _ in range(TRIAL_COUNT // 6)]
    assert_distribution(to_tuples(drawn), compute_log_weight_distribution(log_weights[:4], 3))


def test_sparse_rows_of_mixed_lengths_use_their_own_weights():
    lengths = np.tile([0, 1, 2, 3, 4, 5, 9, 10, 19, 20, 33, 120, 121], TRIAL_COUNT // 20)
    row_offsets = np.append(0, lengths.cumsum())
    # These count down to 1 at the last entry of each row.
    reverse_indices = row_offsets[1:].repeat(lengths) - np.arange(row_offsets[-1])
    weights = np.select(
        [reverse_indices == 1, reverse_indices == 2, reverse_indices == 4], [1.0, 2, 5]
    )
    matrix = sparse.csr_array((weights, 200 - reverse_indices, row_offsets), (len(lengths), 200))
    drawn = sample_many(200, 2, matrix, pad=True, rng=1)
    assert set(to_tuples(drawn[lengths == 0])) == {(-1, -1)}
    assert set(to_tuples(drawn[lengths == 1])) == {(199, -1)}
    for length in np.unique(lengths)[2:]:
        expected = compute_ordered_distribution([0, 1, 2, 0, 5][: length + 1], 2)
        assert_distribution(to_tuples(200 - drawn[lengths == length]), expected)


@pytest.mark.parametrize("input_format", ["weights", "log_weights", "sparse"])
@pytest.mark.parametrize("invalid_value", [math.nan, math.inf, -1e-300])
@pytest.mark.parametrize("column", [0, 8])
def test_error_reports_the_first_invalid_row(input_format, invalid_value, column):
    values = np.ones((70, 9))
    values[60, 2:] = 0  # a shorter sparse row is sampled before row 41
    values[41, column] = values[60, 0] = (
        math.nan if input_format == "log_weights" and invalid_value < 0 else invalid_value
    )
    weight_arguments = (
        {"weights": sparse.csr_array(values)}
        if input_format == "sparse"
        else {input_format: values}
    )
    for k in (1, 3):
        with pytest.raises(ValueError, match=f"of row 41, index {column} is"):
            sample_many(9, k, **weight_arguments, pad=True)


def test_overflowing_or_exhausted_row_raises():
    values = np.ones((70, 3))
    values[41] = 1e308
    with pytest.raises(ValueError, match="overflows float64"):
        sample_many(3, 2, values)
    values[41] = 0, 1, -0.0
    with pytest.raises(ExhaustedError, match="from row 41: only 1"):
        sample_many(3, 2, values)
