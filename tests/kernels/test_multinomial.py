"""Binomial and hypergeometric variates, and the counts that `tally` builds from them."""

import math
import sys
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product
from statistics import NormalDist

import numpy as np
import pytest
from support.distributions import assert_counts, assert_distribution
from support.helpers import TRIAL_COUNT, to_tuples

from urnkit import IndexUrn
from urnkit._core.random_source import as_random_source
from urnkit._kernels.binomial import compute_log_mass_ratio, sample_binomial, sample_hypergeometric


def compute_binomial_mass(trial_count, probability, count):
    probability = Fraction(probability)
    failure_mass = (1 - probability) ** (trial_count - count)
    return math.comb(trial_count, count) * probability**count * failure_mass


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trial_count", "probability"),
    [(1, 0.25), (2, 0.5), (19, 0.5), (20, 0.5), (79, 0.125), (80, 0.125), (300, 0.375), (9, 0.0)],
)
def test_binomial_has_the_exact_distribution(trial_count, probability):
    source = as_random_source(1)
    assert_distribution(
        (sample_binomial(trial_count, probability, source) for _ in range(10 * TRIAL_COUNT)),
        {i: compute_binomial_mass(trial_count, probability, i) for i in range(trial_count + 1)},
    )


@pytest.mark.parametrize("mean", [0.5, 9.9, 10.1, 40])
def test_binomial_of_many_rare_trials_is_poisson(mean):
    source = as_random_source(1)
    assert_distribution(
        (sample_binomial(10**15, mean / 10**15, source) for _ in range(5 * TRIAL_COUNT)),
        {i: math.exp(-mean) * mean**i / math.factorial(i) for i in range(100)},
    )


def test_binomial_of_many_trials_is_normal():
    source, normal = as_random_source(1), NormalDist(0.3e15, math.sqrt(0.21e15))
    counts = (sample_binomial(10**15, 0.3, source) for _ in range(5 * TRIAL_COUNT))
    assert_distribution(
        (int(50 * normal.cdf(count)) for count in counts), dict.fromkeys(range(50), Fraction(1, 50))
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw_count", "marked_count", "unit_count"),
    [
        (3, 4, 9),
        (7, 2, 9),
        (9, 4, 9),
        (25, 25, 50),
        (30, 95, 100),
        (900, 700, 2000),
        (1500, 200, 2000),
        (40, 10**14, 10**15),
    ],
)
def test_hypergeometric_has_the_exact_distribution(draw_count, marked_count, unit_count):
    source, sample_count = as_random_source(1), math.comb(unit_count, draw_count)
    unmarked_count = unit_count - marked_count
    assert_distribution(
        (
            sample_hypergeometric(draw_count, marked_count, unit_count, source)
            for _ in range(10 * TRIAL_COUNT)
        ),
        {
            i: Fraction(
                math.comb(marked_count, i) * math.comb(unmarked_count, draw_count - i), sample_count
            )
            for i in range(draw_count + 1)
        },
    )


def test_hypergeometric_of_many_draws_is_normal():
    source, normal = as_random_source(1), NormalDist(0.12e15, math.sqrt(0.4e15 * 0.21 * 0.6))
    counts = (
        sample_hypergeometric(4 * 10**14, 3 * 10**14, 10**15, source) for _ in range(TRIAL_COUNT)
    )
    assert_distribution(
        (int(50 * normal.cdf(count)) for count in counts), dict.fromkeys(range(50), Fraction(1, 50))
    )


@pytest.mark.parametrize(
    ("trial_count", "probability"), [(20, 0.5), (999, 0.02), (10**15, 1e-14), (10**15, 0.3)]
)
def test_log_mass_ratio_matches_a_product_of_exact_ratios(trial_count, probability):
    mode = int((trial_count + 1) * probability)
    with localcontext(prec=50):
        odds = Decimal(probability) / (1 - Decimal(probability))
        for count in range(max(mode - 30, 0), min(mode + 30, trial_count) + 1):
            indices = range(min(count, mode), max(count, mode))
            ratio = math.prod(
                (odds * (trial_count - i) / (i + 1) for i in indices), start=Decimal(1)
            )
            expected = float(ratio.ln()) * (1 if count > mode else -1)
            actual = compute_log_mass_ratio(trial_count, probability, count, mode)
            assert actual == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 5e-324, 2.0**1020])
def test_tally_has_the_exact_joint_distribution(scale):
    weights, draw_count = [3, 0, 1, 4, 2], 3
    expected = Counter()
    for indices in product(range(len(weights)), repeat=draw_count):
        counts = tuple(map(indices.count, range(len(weights))))
        expected[counts] += math.prod(Fraction(weights[i], sum(weights)) for i in indices)
    urn = IndexUrn([weight * scale for weight in weights], rng=1)
    assert_distribution(to_tuples([urn.tally(draw_count) for _ in range(TRIAL_COUNT)]), expected)


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 9, 1000])
def test_tally_reaches_every_item_of_a_tree_of_any_size(size):
    counts = IndexUrn(np.arange(1, size + 1), rng=1).tally(10**9).tolist()
    assert sum(counts) == 10**9
    expected = {i: Fraction(2 * (i + 1), size * (size + 1)) for i in range(size)}
    assert_counts(dict(enumerate(counts)), 10**9, expected)


def test_tally_accepts_a_total_that_overflows_in_the_order_of_its_tree():
    half_ulp = math.ulp(sys.float_info.max) / 2
    urn = IndexUrn([sys.float_info.max, 0.6 * half_ulp, 0.6 * half_ulp], method="linear", rng=1)
    assert urn.tally(1000).tolist() == [1000, 0, 0]
