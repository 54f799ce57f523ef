"""`sample_rows_proportional`, and the audit example that uses it."""

import random
import runpy
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.distributions import assert_counts

from urnkit import ExhaustedError, sample_rows_proportional

AUDIT_EXAMPLE_PATH = str(Path(__file__).parents[2] / "docs" / "examples" / "audit.py")


@pytest.mark.parametrize("rng", [1, [1, 2], random.Random(1), np.random.RandomState(1)])
def test_strata_are_independent_and_reported_probabilities_are_exact(rng):
    stratum_count, probabilities = 800, [Fraction(1, 4), 0, 1, Fraction(3, 4)]
    data = {"id": np.repeat(range(4), stratum_count), "g": np.tile(range(stratum_count), 4)}
    frame = pd.DataFrame({**data, "w": np.repeat([1, 0, 50, 3], stratum_count)})
    result = sample_rows_proportional(frame, 2, "w", by="g", rng=rng)
    assert result.index.is_monotonic_increasing
    assert set(Counter(result["g"]).values()) == {2}
    assert result["inclusion_probability"].tolist() == [probabilities[i] for i in result["id"]]
    assert_counts(Counter(result["id"]), stratum_count, dict(enumerate(probabilities)))


def test_k_mapping_and_strata_with_fewer_than_k_rows(make_frame):
    frame = make_frame(
        {"id": range(6), "g": ["a", None, "a", None, "b", "b"], "w": [1, 0, 1, 2, 1, 1]}
    )
    result = sample_rows_proportional(
        frame, {"a": 1, None: 5, "b": 0}, "w", by="g", chance="p", strict=False
    )
    assert make_frame.read_column(result, "id") in ([0, 3], [2, 3])
    assert make_frame.read_column(result, "p") == [0.5, 1.0]
    assert (result.shape, frame.shape) == ((2, 4), (6, 3))
    result = sample_rows_proportional(frame, 2, [0, 9, 0, 0, 1, 1], rng=1)
    assert make_frame.read_column(result, "inclusion_probability") == [1.0, 0.5]
    assert sample_rows_proportional(frame, 0, "w").shape == (0, 4)
    assert sample_rows_proportional(frame[:0], 1, "w", by="g").shape == (0, 4)


def test_invalid_arguments_are_rejected(make_frame):
    frame = make_frame({"g": [1, 1, 2], "w": [1, 0, 1], "invalid": [1, 1, -1]})
    with pytest.raises(ValueError, match="column 'g' already"):
        sample_rows_proportional(frame, 1, "w", chance="g")
    with pytest.raises(ValueError, match="row 2 is -1"):
        sample_rows_proportional(frame, 1, "invalid", by="g")
    with pytest.raises(KeyError, match="group 2"):
        sample_rows_proportional(frame, {1: 1}, "w", by="g")
    with pytest.raises(ExhaustedError, match="only 2"):
        sample_rows_proportional(frame, 3, "w")
    with pytest.raises(TypeError, match="weights is required"):
        sample_rows_proportional(frame, 1, None)


def test_probability_column_is_added_to_multiindex_columns():
    frame = pd.DataFrame({("a", "w"): [1, 1]})
    result = sample_rows_proportional(frame, 1, ("a", "w"), chance="p")
    assert (list(result), result["p"].tolist()) == ([("a", "w"), ("p", "")], [0.5])


def test_lazy_frame_is_rejected():
    with pytest.raises(TypeError, match=r"in memory, got polars\.LazyFrame"):
        sample_rows_proportional(pl.LazyFrame({"w": [1]}), 1, "w")


@pytest.mark.slow
def test_the_audit_estimate_is_unbiased():
    example_globals = runpy.run_path(AUDIT_EXAMPLE_PATH)
    ledger = example_globals["generate_ledger"](400)  # so small that many have probability 1
    estimate_overstatement = example_globals["estimate_overstatement"]
    estimates = np.array([estimate_overstatement(ledger, seed)[0] for seed in range(1000)])
    true_total, standard_error = ledger["overstated"].sum(), estimates.std() / len(estimates) ** 0.5
    assert standard_error < true_total / 200
    assert abs(estimates.mean() - true_total) < 5.4 * standard_error  # false positive rate: 1e-7
