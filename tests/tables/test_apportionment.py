"""`frac`, and the proportional allocation of rows to groups."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution
from support.helpers import to_tuples

from urnkit import sample_rows
from urnkit._core.random_source import as_random_source
from urnkit._tables import counting_sort
from urnkit._tables.apportionment import apportion_rows

UNEVEN_GROUPS = {
    "g": np.random.default_rng(1).permutation(np.repeat(range(12), range(12))),
    "x": range(66),
}
GROUPS_OF_FIVE = {"g": np.arange(1000) % 200, "x": range(1000)}


@given(st.lists(st.integers(0, 30) | st.integers(0, 10**15), max_size=20), st.fractions(0, 1))
def test_each_count_is_a_rounded_quota_and_the_total_is_exact(sizes, fraction):
    row_count = sum(sizes)
    total = round(fraction * row_count)
    counts = apportion_rows(np.array(sizes, np.int64), total, as_random_source(1)).tolist()
    assert sum(counts) == total
    for count, size in zip(counts, sizes, strict=True):
        assert abs(count - Fraction(size * total, row_count or 1)) < 1


def test_rounding_is_unbiased_and_any_two_groups_can_round_up_together():
    sizes, source, trial_count = np.array([1, 1, 2, 11, 1, 4]), as_random_source(1), 3000
    round_up_masks = [apportion_rows(sizes, 4, source) - sizes // 5 for _ in range(trial_count)]
    probabilities = {group: Fraction(int(size) % 5, 5) for group, size in enumerate(sizes)}
    assert_counts(dict(enumerate(np.sum(round_up_masks, 0).tolist())), trial_count, probabilities)
    assert len({tuple(mask) for mask in round_up_masks}) == 15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "frac"),
    [(GROUPS_OF_FIVE, 0.3), (GROUPS_OF_FIVE, 0.1), (UNEVEN_GROUPS, 0.25), (UNEVEN_GROUPS, 1)],
)
def test_group_counts_sum_to_the_total_that_frac_requests(make_rereadable, data, frac):
    source, row_count = make_rereadable(data), len(data["x"])
    total = len(pd.DataFrame(data).sample(frac=frac))
    assert len(sample_rows(source, frac=frac)) == total
    counts = Counter(
        make_rereadable.read_column(sample_rows(source, frac=frac, by="g", rng=1), "g")
    )
    assert counts.total() == total
    for group, size in Counter(data["g"].tolist()).items():
        assert abs(counts[group] - size * total / row_count) < 1
    assert counts == Counter(sample_rows(pa.table(data), frac=frac, by="g", rng=1)["g"].to_pylist())


def test_every_row_has_the_same_inclusion_probability():
    table, rng = pa.table({"g": [0, 1, 1, 2, 2, 2, 2], "x": range(7)}), np.random.default_rng(1)
    samples = [sample_rows(table, frac=0.3, by="g", rng=rng)["x"].to_pylist() for _ in range(800)]
    assert_counts(Counter(np.ravel(samples).tolist()), 800, dict.fromkeys(range(7), Fraction(2, 7)))


@pytest.mark.parametrize(("group_size", "sample_size"), [(4, 3), (12, 2)])
def test_each_group_is_a_uniform_ordered_sample(group_size, sample_size):
    group_count = 5000
    values, groups = np.divmod(np.arange(group_size * group_count), group_count)
    table = pa.table({"g": groups, "x": values})
    rows = sample_rows(table, frac=sample_size / group_size, by="g", rng=1)
    assert np.array_equal(rows["g"], np.arange(group_count).repeat(sample_size))
    samples = to_tuples(rows["x"].to_numpy().reshape(group_count, sample_size))
    assert_distribution(samples, compute_ordered_distribution([1] * group_size, sample_size))


def test_int32_and_int64_row_indices_give_the_same_sample(monkeypatch):
    table = pa.table(UNEVEN_GROUPS)
    expected = sample_rows(table, frac=0.5, by="g", rng=1)
    monkeypatch.setattr(counting_sort, "MAX_INT32_ROWS", 0)
    assert sample_rows(table, frac=0.5, by="g", rng=1).equals(expected)


def test_seeded_frac_by_group_is_pinned(make_frame):
    frame = make_frame({"g": ["a", None, "b"] * 4, "x": range(12)})
    rows = sample_rows(frame, frac=0.4, by="g", rng=1)
    assert make_frame.read_column(rows, "x") == [3, 6, 10, 5, 8]
    assert len(sample_rows(frame[:0], frac=0.4, by="g")) == 0


@pytest.mark.slow
def test_keyed_frac_rounds_each_group_separately(make_rereadable):
    for frac in (0, 0.25, 0.5):
        result = sample_rows(make_rereadable(UNEVEN_GROUPS), frac=frac, by="g", key="x", rng=1)
        counts = {group: round(frac * group) for group in range(12)}
        expected = sample_rows(pa.table(UNEVEN_GROUPS), counts, by="g", key="x", rng=1)
        assert make_rereadable.read_column(result, "x") == expected["x"].to_pylist()


@pytest.mark.slow
def test_keyed_frac_rejects_a_large_total_rounding_error(make_rereadable):
    for frac, message in ((0.3, "400 rows where frac=0.3 requests 300;"), (0.1, "gives 0 rows")):
        with pytest.raises(ValueError, match=message):
            sample_rows(make_rereadable(GROUPS_OF_FIVE), frac=frac, by="g", key="x", rng=1)
    assert (
        len(sample_rows(make_rereadable(GROUPS_OF_FIVE), frac=0.37, by="g", key="x", rng=1)) == 400
    )
    two_rows = make_rereadable({"g": [0, 1], "x": [0, 1]})
    assert len(sample_rows(two_rows, frac=0.5, by="g", key="x", rng=1)) == 0  # within one row
