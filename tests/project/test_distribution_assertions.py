"""The distribution test itself: its probabilities are exact, and it detects a small bias."""

from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import to_tuples

from urnkit import sample_many


def test_exact_values():
    denominators = {(0, 1): 3, (0, 2): 6, (1, 0): 4, (1, 2): 12, (2, 0): 10, (2, 1): 15}
    assert compute_ordered_distribution([3, 2, 1], 2) == {
        key: Fraction(1, d) for key, d in denominators.items()
    }


def test_rejects_a_slightly_biased_sampler():
    distribution = compute_ordered_distribution([3, 2, 1], 2)
    assert_distribution(
        to_tuples(sample_many(3, 2, [3, 2, 1], repeats=200_000, rng=1)), distribution
    )
    with pytest.raises(AssertionError, match="expected"):
        assert_distribution(
            to_tuples(sample_many(3, 2, [3, 2, 1.1], repeats=200_000, rng=1)), distribution
        )


def test_rejects_lost_order_and_impossible_outcomes():
    rows = sample_many(3, 2, [3, 2, 1], repeats=1000, rng=1)
    with pytest.raises(AssertionError, match="expected"):
        assert_distribution(to_tuples(np.sort(rows)), compute_ordered_distribution([3, 2, 1], 2))
    with pytest.raises(AssertionError, match="impossible"):
        assert_distribution([*to_tuples(rows), (0, 0)], compute_ordered_distribution([3, 2, 1], 2))
