"""Log-weights that a finite mask, such as -1e9, divides into tiers."""

import math
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, to_tuples

from urnkit import ExhaustedError, sample, sample_many


@pytest.mark.slow
@pytest.mark.parametrize("size", [6, 40, 100, 300])
@pytest.mark.parametrize("offsets", [(0, -1e9), (1e6, 0), (0, -702)])
@pytest.mark.parametrize("allow_lanes", [False, True])
def test_masked_items_follow_the_unmasked_in_proportion_to_weight(size, offsets, allow_lanes):
    log_weights = np.full(size, -np.inf)
    log_weights[[0, 3]] = np.log([1, 3]) + offsets[0]
    log_weights[[1, 2, 5]] = np.log([1, 2, 4]) + offsets[1]
    expected = {
        first + second: first_probability * second_probability
        for first, first_probability in compute_ordered_distribution([1, 0, 0, 3], 2).items()
        for second, second_probability in compute_ordered_distribution(
            [0, 1, 2, 0, 0, 4], 2
        ).items()
    }
    rows = np.tile(log_weights, (TRIAL_COUNT // 10, 1))
    exclude = None if allow_lanes else [[]] * len(rows)  # such rows are sampled one at a time
    drawn = sample_many(size, 4, log_weights=rows, exclude=exclude, rng=1)
    assert_distribution(to_tuples(drawn), expected)


@pytest.mark.slow
def test_rescaling_one_lane_does_not_bias_the_others():
    weights = [1, 2, 3, 4]
    log_weights = np.log(weights)
    row_types = [
        log_weights,
        log_weights - [0, 1e9, 1e9, 1e9],
        log_weights - [0, 0, 1e9, 1e9],
        log_weights - [0, 0, np.inf, np.inf],
    ]
    rows = np.tile(row_types, (TRIAL_COUNT // 10 + 1, 1, 1))
    drawn = sample_many(4, 3, log_weights=rows, pad=True, rng=1)
    assert_distribution(to_tuples(drawn[:, 0]), compute_ordered_distribution(weights, 3))
    assert (drawn[:, 1, 0] == 0).all()
    assert_distribution(to_tuples(drawn[:, 1, 1:]), compute_ordered_distribution([0, 2, 3, 4], 2))
    assert_distribution(to_tuples(drawn[:, 2, 2:]), compute_ordered_distribution([0, 0, 3, 4], 1))
    assert_distribution(to_tuples(drawn[:, 3, :2]), compute_ordered_distribution([1, 2], 2))
    assert (drawn[:, 3, 2] == -1).all()


@pytest.mark.parametrize(("size", "k"), [(5, 5), (33, 9), (120, 16)])
def test_rows_with_a_tier_for_each_item_are_drawn_in_order(size, k):
    ranks = np.random.default_rng(1).random((77, size)).argsort()
    drawn = sample_many(size, k, log_weights=ranks * -1e9, rng=1)
    assert drawn.tolist() == ranks.argsort()[:, :k].tolist()


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("index", [0, 3])
def test_invalid_row_among_masked_rows_raises(value, index):
    log_weights = np.tile([0, -1e9, -1e9, -1e9], (64, 1))
    log_weights[40, index] = value
    with pytest.raises(ValueError, match=f"row 40, index {index} is {value}"):
        sample_many(4, 3, log_weights=log_weights)


@pytest.mark.parametrize("second_log_weight", [-649.5, -699.5])
def test_close_items_on_both_sides_of_a_threshold_are_not_separated(second_log_weight):
    rng, log_weights = np.random.default_rng(1), [0, second_log_weight, second_log_weight - 1]
    probability = Fraction(1 / (1 + math.e))
    assert_distribution(
        (tuple(sample(3, 3, log_weights=log_weights, rng=rng)) for _ in range(TRIAL_COUNT // 10)),
        {(0, 1, 2): 1 - probability, (0, 2, 1): probability},
    )


def test_any_number_of_tiers_is_drawn_in_order():
    for log_weights in [-1e9, 0, -np.inf], [-1e9, 0, -2e9], [-1.7e308, 1.7e308, -np.inf]:
        assert sample(3, 2, log_weights=log_weights).tolist() == [1, 0]
    assert sample(3, 3, log_weights=[-1e9, 0, -2e9]).tolist() == [1, 0, 2]


def test_too_few_finite_log_weights_raise():
    with pytest.raises(ExhaustedError, match="only 2"):
        sample(3, 3, log_weights=[-1e9, 0, -np.inf])


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("index", range(7))
@pytest.mark.parametrize("k", [0, 3])
def test_invalid_log_weight_raises_at_any_index(value, index, k):
    log_weights = np.array([0, *[-1e9] * 6])
    log_weights[index] = value
    with pytest.raises(ValueError, match=str(value)):
        sample(7, k, log_weights=log_weights)
