"""Exact distributions of ordered samples, and a goodness-of-fit test against them."""

import math
from collections import Counter
from fractions import Fraction
from itertools import permutations

FALSE_POSITIVE_RATE = 1e-7
# Weights and k for every kernel: a zero, a full draw, the extremes of float64, and ties.
DISTRIBUTION_CASES = [
    ([5, 0, 1, 3, 2], 3),
    ([100, 1, 2, 10], 4),
    ([1e300, 1e-300, 3e-300], 2),
    ([5e-324, 1.7e308, 1.5e-323], 3),
    ([5e-324, 1.5e-323], 1),
    ([1, 1, 1, 1], 2),
]


def compute_ordered_distribution(weights, k):
    """Return the probability of each ordered tuple of k indices under successive sampling."""
    exact = [Fraction(weight) for weight in weights]
    distribution = {}
    for order in permutations([i for i, weight in enumerate(exact) if weight], k):
        probability, remaining_weight = Fraction(1), sum(exact)
        for i in order:
            probability *= exact[i] / remaining_weight
            remaining_weight -= exact[i]
        distribution[order] = probability
    return distribution


def compute_chernoff_exponent(count, trial_count, probability):
    """Return x such that a binomial count this extreme has probability at most exp(-x)."""
    total = 0.0
    for observed, fraction in ((count, probability), (trial_count - count, 1 - probability)):
        if observed and not fraction:
            return math.inf
        if observed:
            total += observed * (math.log(observed / trial_count) - compute_log(Fraction(fraction)))
    return total


def compute_log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator)


def assert_counts(counts, trial_count, probabilities):
    """Test each count as binomial. A correct sampler fails at most at FALSE_POSITIVE_RATE."""
    assert trial_count > 0
    assert set(counts) <= set(probabilities), f"impossible: {set(counts) - set(probabilities)}"
    limit = math.log(2 * len(probabilities) / FALSE_POSITIVE_RATE)
    for outcome, probability in probabilities.items():
        count = counts.get(outcome, 0)
        assert compute_chernoff_exponent(count, trial_count, probability) < limit, (
            f"{outcome} occurred {count} times in {trial_count}; "
            f"expected {float(probability) * trial_count:.1f}"
        )


def assert_distribution(outcomes, distribution):
    """Check independent outcomes (an iterable, or a Counter of them) against `distribution`."""
    counts = Counter(outcomes)
    assert_counts(counts, counts.total(), distribution)
