"""Property tests of `split_rows` over random strata and sizes: rounding, bias and prefixes."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_counts

from urnkit import split_rows
from urnkit._core.random_source import as_random_source
from urnkit._tables.stratification import round_table

SEEDS = st.integers(0, 2**32)


def make_stratified_frame(stratum_sizes):
    strata = np.arange(len(stratum_sizes)).repeat(stratum_sizes)
    return pl.DataFrame({"id": np.arange(len(strata)), "g": strata})


def count_strata(parts, stratum_count):
    return np.column_stack([np.bincount(part["g"], minlength=stratum_count) for part in parts])


def find_feasible_totals(quota_rows):
    """Return the column sums of every rounding of `quota_rows` that preserves the row sums."""
    totals = {(0,) * len(quota_rows[0])}
    for quotas in quota_rows:
        roundings = itertools.product(*[{math.floor(quota), math.ceil(quota)} for quota in quotas])
        rows = [row for row in roundings if sum(row) == sum(quotas)]
        totals = {tuple(np.add(total, row).tolist()) for total in totals for row in rows}
    return totals


@given(
    stratum_sizes=st.lists(st.integers(1, 40), min_size=1, max_size=30),
    proportions=st.lists(st.integers(0, 9), min_size=1, max_size=12),
    seed=SEEDS,
)
def test_counts_in_sizes_give_each_stratum_its_rounded_quota(stratum_sizes, proportions, seed):
    frame = make_stratified_frame(stratum_sizes)
    sizes = [len(frame) * proportion // (sum(proportions) + 5) for proportion in proportions]
    parts = split_rows(frame, [*sizes, ...], by="g", rng=seed)
    assert [len(part) for part in parts[:-1]] == sizes
    assert pl.concat(parts)["id"].sort().equals(frame["id"])
    quotas = np.outer(stratum_sizes, [len(part) for part in parts]) / len(frame)
    assert np.abs(count_strata(parts, len(stratum_sizes)) - quotas).max() < 1


@given(
    stratum_sizes=st.lists(st.integers(3, 20), min_size=2, max_size=6),
    proportions=st.lists(st.integers(1, 4), min_size=2, max_size=5),
    has_ellipsis=st.booleans(),
    seed=SEEDS,
)
def test_fractions_give_rounded_quotas_whenever_the_part_sizes_allow(
    stratum_sizes, proportions, has_ellipsis, seed
):
    frame = make_stratified_frame(stratum_sizes)
    fractions = [Fraction(proportion, sum(proportions)) for proportion in proportions]
    sizes = [*map(float, fractions[:-1]), ... if has_ellipsis else float(fractions[-1])]
    parts = split_rows(frame, sizes, by="g", rng=seed)
    part_sizes = tuple(map(len, parts))
    assert part_sizes == tuple(map(len, split_rows(frame, sizes)))
    assert pl.concat(parts)["id"].sort().equals(frame["id"])
    quotas = np.outer(stratum_sizes, fractions)
    is_rounded = np.abs(count_strata(parts, len(stratum_sizes)) - quotas).max() < 1
    assert is_rounded == (part_sizes in find_feasible_totals(quotas))


@given(
    stratum_sizes=st.lists(st.integers(4, 20), min_size=2, max_size=8),
    percentages=st.lists(st.integers(1, 20), min_size=1, max_size=3),
    seed=SEEDS,
)
def test_rows_of_zero_weight_stay_in_the_remainder(stratum_sizes, percentages, seed):
    frame = make_stratified_frame(stratum_sizes)
    sizes = [*np.divide(percentages, 100), ...]
    sample_size = len(frame) - len(split_rows(frame, sizes)[-1])
    # Each stratum has just enough rows of positive weight, except that the first is capped.
    drawable_counts = -(np.multiply(stratum_sizes, -sample_size) // len(frame))
    drawable_counts[:2] = stratum_sizes[0] * sample_size // len(frame), stratum_sizes[1]
    weights = np.concatenate(
        [
            np.arange(size) < count
            for size, count in zip(stratum_sizes, drawable_counts, strict=True)
        ]
    )
    *parts, remainder = split_rows(frame, sizes, weights, by="g", rng=seed)
    assert weights[pl.concat(parts)["id"]].sum() == len(frame) - len(remainder) == sample_size


@pytest.mark.parametrize("seed", range(4))
def test_controlled_rounding_is_unbiased(seed):
    rng, source, trial_count = np.random.default_rng(seed), as_random_source(seed), 1000
    stratum_sizes = rng.integers(1, 12, rng.integers(2, 7))
    row_count = int(stratum_sizes.sum())
    part_sizes = rng.multinomial(row_count, rng.dirichlet([2] * (2 + seed)))
    numerators = np.outer(stratum_sizes, part_sizes)
    tables = np.array([round_table(numerators, row_count, source) for _ in range(trial_count)])
    assert (tables.sum(axis=1) == part_sizes).all()
    assert (tables.sum(axis=2) == stratum_sizes).all()
    increments = tables - numerators // row_count
    assert np.isin(increments, (0, 1)).all()
    probabilities = {
        cell: Fraction(int(numerator) % row_count, row_count)
        for cell, numerator in np.ndenumerate(numerators)
    }
    assert_counts(dict(np.ndenumerate(increments.sum(axis=0))), trial_count, probabilities)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"by": "g"}, {"by": "g", "weights": "w"}, {"together": "unit"}],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("seed", range(2))
def test_every_position_of_every_part_holds_each_row_equally_often(options, seed):
    rng, trial_count = np.random.default_rng(seed), 800
    frame = make_stratified_frame(2 * rng.integers(1, 4, 3))
    # Weights that are equal within each stratum must not affect the order of the strata.
    frame = frame.with_columns(w=10 ** pl.col("g"), unit=pl.col("id") // 2)
    unit_count = len(frame) // (2 if "together" in options else 1)
    counts = rng.multinomial(unit_count - 3, rng.dirichlet([3] * 3)) + 1
    sizes = [counts[0] / unit_count, ..., counts[2]]
    occurrences = Counter()
    for _ in range(trial_count):
        occurrences.update(enumerate(pl.concat(split_rows(frame, sizes, **options, rng=rng))["id"]))
    cells = itertools.product(range(len(frame)), repeat=2)
    assert_counts(occurrences, trial_count, dict.fromkeys(cells, Fraction(1, len(frame))))
