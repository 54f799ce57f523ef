"""`split_rows`: part sizes, stratification, units and argument validation."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution
from support.helpers import to_tuples

from urnkit import ExhaustedError, split_rows
from urnkit._tables import split


def split_ids(data, *arguments, **options):
    return [part["id"].to_pylist() for part in split_rows(pa.table(data), *arguments, **options)]


@pytest.mark.parametrize(
    ("row_count", "sizes", "expected"),
    [
        (1003, [0.1, 0.1, ...], [100, 100, 803]),
        (10, [3, ..., 0.5], [3, 2, 5]),
        (10, (np.int8(1), np.float32(0.5), Fraction(1, 5)), [1, 5, 2]),
        (10, np.array([0.7, 0.2, 0.1]), [7, 2, 1]),
        (1000, np.float32([0.8, 0.2]), [800, 200]),
        (10, [1 / 3] * 3, [4, 3, 3]),
        (5, [0.5, 0.5], [3, 2]),
        (7, [0.5, 0.5], [3, 4]),
        (5, [0.3, 0.3, 0.3, ...], [1, 1, 2, 1]),
        (4, [1, 0, 0.0], [1, 0, 0]),
        (4, [1.0], [4]),
        (4, [...], [4]),
        (0, [0.0, ...], [0, 0]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"by": "g", "together": "id"}])
def test_part_sizes_are_rounded_and_parts_are_disjoint(row_count, sizes, expected, options):
    parts = split_ids(
        {"id": np.arange(row_count), "g": np.arange(row_count) % 3}, sizes, **options, rng=1
    )
    assert [len(part) for part in parts] == expected
    assert len({row for part in parts for row in part}) == sum(expected)


def test_seeded_parts_are_pinned_and_have_the_frame_type(make_frame):
    data = {"id": range(12), "g": ["a", None, "b"] * 4, "w": [0, 0, 0, *range(1, 10)]}
    frame = make_frame(data | {"unit": [0, 1, 2] * 4})
    for options, expected in (
        ({}, [[6, 11, 3], [5, 4, 8, 2], [1, 0, 7, 10, 9]]),
        ({"by": "g"}, [[8, 7, 3], [1, 2, 11, 0], [9, 4, 6, 10, 5]]),
        ({"weights": "w", "by": "g"}, [[9, 7, 8], [1, 5, 0, 2], [10, 3, 6, 11, 4]]),
        ({"together": "unit"}, [[10, 4, 7, 1], [6, 3, 9, 0], [5, 8, 2, 11]]),
    ):
        parts = split_rows(frame, [0.25, ..., 0.4], **options, rng=1)
        assert [make_frame.read_column(part, "id") for part in parts] == expected


def test_sliced_parts_equal_separately_copied_parts(make_frame, monkeypatch):
    frame = make_frame({"id": range(12)})
    sliced_parts = split_rows(frame, [3, 0, ..., 0.25], rng=1)
    monkeypatch.setattr(split, "MAX_SHARED_ROWS", 0)
    copied_parts = split_rows(frame, [3, 0, ..., 0.25], rng=1)
    assert [len(part) for part in copied_parts] == [3, 0, 6, 3]
    assert all(a.equals(b) for a, b in zip(sliced_parts, copied_parts, strict=True))


def test_pandas_index_and_dtypes_are_preserved():
    frame = pd.DataFrame({"x": pd.Categorical(list("abab")), "n": range(4)}, list("ppqq"))
    parts = split_rows(frame, [2, ...], pd.col("n") + 1, by="x")
    pd.testing.assert_frame_equal(pd.concat(parts).sort_values("n"), frame)


@pytest.mark.slow
@pytest.mark.parametrize("rng", [np.random.default_rng(1), random.Random(1)])
def test_each_part_is_sampled_from_the_remaining_rows(rng):
    weights, samples = [1, 0, 2, 7], []
    for _ in range(800):
        first, remainder, second = split_ids({"id": range(4)}, [1, ..., 1], weights, rng=rng)
        assert sorted(remainder) == sorted({0, 1, 2, 3} - {*first, *second})
        samples.append((*first, *second))
    assert_distribution(samples, compute_ordered_distribution(weights, 2))


@pytest.mark.parametrize("weights", [[3, 0, 2, 1, 9], None])
def test_each_stratum_matches_the_distribution(weights):
    stratum_count = 4000
    frame = pl.DataFrame(
        {"id": np.repeat(range(5), stratum_count), "g": np.tile(range(stratum_count), 5)}
    )
    row_weights = weights and np.repeat(weights, stratum_count)
    parts = split_rows(frame, [0.2, 0.4], row_weights, by="g", rng=1)
    assert not parts[1]["g"].is_sorted()
    samples = (
        pl.concat(parts).sort("g", maintain_order=True)["id"].to_numpy().reshape(stratum_count, 3)
    )
    assert_distribution(to_tuples(samples), compute_ordered_distribution(weights or [1] * 5, 3))


@pytest.mark.slow
@pytest.mark.parametrize("together", [None, "unit"])
def test_every_row_has_the_same_part_probabilities(together):
    units = np.arange(7).repeat([1, 3, 1, 1, 2, 1, 1] if together else 1)
    data = {"id": range(len(units)), "unit": units, "g": np.array([0, 1, 1, 2, 2, 2, 2])[units]}
    rng, trial_count, counts = np.random.default_rng(1), 700, Counter()
    for _ in range(trial_count):
        parts = split_ids(data, [1, 2, 1, ...], by="g", together=together, rng=rng)
        counts.update((part_index, row) for part_index, part in enumerate(parts) for row in part)
    probabilities = {
        (part_index, row): Fraction(part_size, 7)
        for part_index, part_size in enumerate([1, 2, 1, 3])
        for row in data["id"]
    }
    assert_counts(counts, trial_count, probabilities)


def test_rounding_never_allocates_a_row_with_zero_weight():
    data = {"id": range(20), "g": np.arange(20) // 2, "w": [0, 0, 0, 1] + [1] * 16}
    for seed in range(20):
        selected, remainder = split_ids(data, [8, ...], "w", by="g", rng=seed)
        assert (len(selected), sorted(remainder)[:3]) == (8, [0, 1, 2])
    with pytest.raises(
        ExhaustedError, match=r"stratum 0 cannot supply its quota of 1\.5 rows: only 0"
    ):
        split_ids(data, [15, ...], "w", by="g")


def test_rows_of_a_unit_are_assigned_to_one_part(make_frame):
    units = np.random.default_rng(1).permutation(np.repeat(range(20), range(1, 21)))
    names = [f"p{unit}" for unit in units]
    frame = make_frame({"id": range(210), "person": names, "a": units % 2, "b": units // 2})
    for together in ("person", ["a", "b"]):
        parts = split_rows(frame, [4, ..., 0.3], by="a", together=together)
        for part, unit_count in zip(parts, (4, 10, 6), strict=True):
            rows = make_frame.read_column(part, "id")
            assert sorted(rows) == np.flatnonzero(np.isin(units, units[rows])).tolist()
            assert Counter(np.unique(units[rows]) % 2) == {0: unit_count // 2, 1: unit_count // 2}


@pytest.mark.parametrize(
    ("error_type", "message", "options"),
    [
        (TypeError, "must be a list", {"sizes": 0.2}),
        (TypeError, "must be a list", {"sizes": {"test": 0.2}}),
        (TypeError, "got '1'", {"sizes": ["1"]}),
        (TypeError, "got None", {"sizes": [1, None]}),
        (TypeError, "got True", {"sizes": [True]}),
        (ValueError, "at least one element", {"sizes": []}),
        (ValueError, "at most one", {"sizes": [..., ...]}),
        (ValueError, "non-negative", {"sizes": [1, -1]}),
        (ValueError, r"between 0 and 1, .* got 2\.0", {"sizes": [2.0]}),
        (ValueError, "got nan", {"sizes": [np.nan]}),
        (ExhaustedError, "more than the 3 available", {"sizes": [0.6, 0.5]}),
        (ExhaustedError, "more than the 3 available", {"sizes": [10**400, ...]}),
        (ExhaustedError, "more than the 2 available", {"sizes": [3], "together": "person"}),
        (
            ExhaustedError,
            "cannot draw 3: only 2",
            {"sizes": [2, 1], "weights": "g", "by": "person"},
        ),
        (ValueError, "row 1 is -1", {"weights": [1, -1, 1]}),
        (KeyError, "no column 'x'", {"weights": "x"}),
        (KeyError, "no column 'x'", {"together": "x"}),
        (TypeError, "together must be a column name", {"together": np.arange(3)}),
        (TypeError, "no single weight", {"weights": "g", "together": "person"}),
        (
            ValueError,
            "'ann' must all have the same by= value, got 0 and 1",
            {"by": "g", "together": "person"},
        ),
        (TypeError, "in memory, got polars.LazyFrame", {"frame": pl.LazyFrame({"g": [1]})}),
    ],
)
def test_invalid_arguments_are_rejected(error_type, message, options):
    frame = pd.DataFrame({"person": ["ann", "ann", "bo"], "g": [0, 1, 1]})
    with pytest.raises(error_type, match=message):
        split_rows(**{"frame": frame, "sizes": [1]} | options)
