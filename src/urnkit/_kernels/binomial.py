# cython: cdivision=True
"""Binomial variates in O(1) expected time, and hypergeometric variates that are built from them.

A binomial uses inversion for a small mean, and otherwise BTRS: transformed rejection with a squeeze
(Hörmann, "The generation of binomial random variates", 1993), whose symbols `a`, `b` and `alpha`
are used here. It requires counts below 2**53.
"""

import math

from urnkit._core.random_source import RandomSource

SQRT_TWO_PI = 2.5066282746310002
MIN_BTRS_MEAN = 10.0
MIN_STIRLING_ARGUMENT = 16.0  # from here, the series is accurate to 1e-14
MAX_SEQUENTIAL_DRAWS = 24  # more single draws take longer than two binomial variates


def sample_binomial(trial_count: int, probability: float, source: RandomSource) -> int:
    """Return the number of successes, for a `probability` of at most 1/2."""
    if trial_count == 1:
        return 1 if source.next_uniform() < probability else 0
    if trial_count * probability < MIN_BTRS_MEAN:
        return sample_by_inversion(trial_count, probability, source)
    return sample_by_btrs(trial_count, probability, source)


def sample_hypergeometric(
    draw_count: int, marked_count: int, unit_count: int, source: RandomSource
) -> int:
    """Return the number of marked units in a uniform sample of `draw_count` of `unit_count` units.

    Selecting each unit independently gives a uniform sample of nearly the right size. A recursive
    call adds or removes the difference, about sqrt(draw_count) units: O(log log draw_count) calls.
    """
    if 2 * draw_count > unit_count:
        undrawn_count = unit_count - draw_count
        return marked_count - sample_hypergeometric(undrawn_count, marked_count, unit_count, source)
    if marked_count < draw_count:  # the distribution is symmetric in these two
        draw_count, marked_count = marked_count, draw_count
    if draw_count <= MAX_SEQUENTIAL_DRAWS:
        hit_count = 0
        for i in range(draw_count):
            hit_count += source.next_below(unit_count - i) < marked_count - hit_count
        return hit_count
    probability = float(draw_count) / unit_count
    hit_count = sample_binomial(marked_count, probability, source)
    selected_count = hit_count + sample_binomial(unit_count - marked_count, probability, source)
    if selected_count > draw_count:
        return sample_hypergeometric(draw_count, hit_count, selected_count, source)
    return hit_count + sample_hypergeometric(
        draw_count - selected_count, marked_count - hit_count, unit_count - selected_count, source
    )


def sample_by_inversion(trial_count: int, probability: float, source: RandomSource) -> int:
    odds = probability / (1 - probability)
    zero_mass = math.exp(trial_count * math.log1p(-probability))
    while True:  # repeats only if the rounded masses sum to less than the variate
        variate, mass, count = source.next_uniform(), zero_mass, 0
        while mass > 0:
            if variate < mass:
                return count
            variate -= mass
            mass *= odds * (trial_count - count) / (count + 1)
            count += 1


def sample_by_btrs(trial_count: int, probability: float, source: RandomSource) -> int:
    mean, mode = trial_count * probability, int((trial_count + 1) * probability)
    deviation = math.sqrt(mean * (1 - probability))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * probability
    while True:
        centered, height = source.next_uniform() - 0.5, source.next_uniform()
        margin = 0.5 - abs(centered)
        if not margin:
            continue
        # Adding a large mean before rounding down would lose the low bits of the fraction.
        offset = math.floor((2 * a / margin + b) * centered + (mean - mode + 0.5))
        if not 0 <= mode + offset <= trial_count:
            continue
        count = mode + int(offset)
        if margin >= 0.07 and height <= 0.92 - 4.2 / b:
            return count
        alpha = (2.83 + 5.1 / b) * deviation
        mass_ratio = math.exp(compute_log_mass_ratio(trial_count, probability, count, mode))
        if height * alpha <= mass_ratio * (a / (margin * margin) + b):
            return count


def compute_log_mass_ratio(trial_count: int, probability: float, count: int, mode: int) -> float:
    """Return log(P(count) / P(mode)). A difference of log-factorials would cancel all precision."""
    difference, failure_count = count - mode, trial_count - count
    mode_failure_count = trial_count - mode
    return (
        difference * math.log(probability * (failure_count + 1) / ((1 - probability) * (count + 1)))
        - (mode + 0.5) * math.log1p(difference / (mode + 1))
        - (mode_failure_count + 0.5) * math.log1p(-difference / (mode_failure_count + 1))
        + (compute_stirling_error(mode + 1) - compute_stirling_error(count + 1))
        + compute_stirling_error(mode_failure_count + 1)
        - compute_stirling_error(failure_count + 1)
    )


def compute_stirling_error(x: float) -> float:
    """Return log(gamma(x)) minus Stirling's approximation, for a positive integer `x`."""
    if x < MIN_STIRLING_ARGUMENT:
        factorial, factor = 1.0, 2.0
        while factor < x:
            factorial, factor = factorial * factor, factor + 1
        return math.log(factorial / SQRT_TWO_PI) - (x - 0.5) * math.log(x) + x
    inverse_square = 1 / (x * x)
    series = 1.0 / 360 - inverse_square * (1.0 / 1260 - inverse_square / 1680)
    return (1.0 / 12 - inverse_square * series) / x
