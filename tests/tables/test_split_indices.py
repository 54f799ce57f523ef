"""`split_rows` of an integer row count, with weights and labels as arrays."""

import subprocess
import sys
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution

from urnkit import ExhaustedError, split_rows

CODES = np.random.default_rng(1).permutation(np.arange(6).repeat([2, 3, 4, 5, 6, 10]))
ROW_COUNT = len(CODES)
LARGE_IDS = [None if code == 0 else 2**60 + int(code) for code in CODES]
# Each of these has the same groups as CODES.
LABELS = {
    "list": CODES.tolist(),
    "tuple": tuple(CODES),
    "uint64": (2**64 - 1 - CODES.astype(np.uint64)),
    "big-endian": CODES.astype(">i2"),
    "strided": CODES.repeat(2)[::2],
    "floats": np.where(CODES, CODES / 7, [0.0, -0.0] * 15),
    "strings": CODES.astype(str),
    "dates": CODES.astype("datetime64[ns]"),
    "mixed list": [[1, "1", 1.5, b"1", (1,), "a"][code] for code in CODES],
    "column vector": CODES[:, None],
    "one-hot": np.eye(6, dtype=bool)[CODES],
    "pairs": list(zip(CODES // 2, CODES % 2, strict=True)),
    "list of arrays": list(np.eye(6)[CODES]),
    "pandas": pd.Series(CODES, index=CODES),
    "pandas categorical": pd.Categorical(CODES.astype(str)),
    "pandas index": pd.Index(CODES.astype(str)),
    "pandas frame": pd.DataFrame([divmod(code, 2) for code in CODES], columns=["a", "a"]),
    "Polars": pl.Series(CODES.astype(str)),
    "Polars frame": pl.DataFrame({"a": CODES // 2, "b": CODES % 2 == 0}),
    "Arrow": pa.array(CODES).dictionary_encode(),
    "Arrow table": pa.table({"a": CODES // 2, "b": CODES % 2}),
    "Arrow scalars": list(pa.array(CODES)),
}
LABELS_WITH_NULLS = {
    "None": LARGE_IDS,
    "NaN": np.where(CODES, CODES, np.nan),
    "NaT": np.where(CODES, CODES, np.iinfo(np.int64).min).astype("datetime64[s]"),
    "masked": np.ma.masked_array(np.where(CODES, CODES, 1), CODES == 0),
    "list with NA": pd.array(LARGE_IDS, "Int64").tolist(),
    "pandas with nulls": pd.Series(LARGE_IDS, dtype="Int64"),
    "Polars with nulls": pl.Series(LARGE_IDS),
    "Arrow with nulls": pa.chunked_array([LARGE_IDS[:7], LARGE_IDS[7:]]),
}


def split_to_lists(*arguments, **options):
    parts = split_rows(*arguments, **options)
    assert all(type(part) is np.ndarray and part.dtype == np.int64 for part in parts)
    return [part.tolist() for part in parts]


def assert_same_split(expected_values, values, parameter_name):
    assert split_to_lists(ROW_COUNT, [..., 0.3], **{parameter_name: values}, rng=1) == (
        split_to_lists(ROW_COUNT, [..., 0.3], **{parameter_name: expected_values}, rng=1)
    )


@pytest.mark.parametrize("sizes", [[0.8, 0.2], [2, ..., 0.3], [0, 1], [...]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w"},
        {"by": "g"},
        {"weights": "w", "by": "g"},
        {"together": "unit"},
        {"by": "g", "together": "unit"},
    ],
)
def test_indices_equal_the_rows_that_a_frame_gives(sizes, options):
    columns = {"id": np.arange(ROW_COUNT), "w": CODES + 1.0, "g": CODES % 2, "unit": CODES}
    arrays = {parameter: columns[name] for parameter, name in options.items()}
    parts = split_rows(pl.DataFrame(columns), sizes, **options, rng=1)
    expected = [part["id"].to_list() for part in parts]
    assert split_to_lists(np.int8(ROW_COUNT), sizes, **arrays, rng=1) == expected


@pytest.mark.parametrize("parameter_name", ["by", "together"])
@pytest.mark.parametrize("name", LABELS)
def test_labels_are_grouped_by_value(name, parameter_name):
    assert_same_split(CODES, LABELS[name], parameter_name)


@pytest.mark.parametrize("name", LABELS_WITH_NULLS)
def test_nulls_form_a_stratum_but_not_a_unit(name):
    assert_same_split(CODES, LABELS_WITH_NULLS[name], "by")
    with pytest.raises(ValueError, match="together has null or NaN values"):
        split_rows(ROW_COUNT, [1], together=LABELS_WITH_NULLS[name])


@pytest.mark.slow
def test_tensors_are_read_by_value():
    torch = pytest.importorskip("torch")
    labels = torch.tensor(CODES)
    pairs = list(zip(labels // 2, labels % 2, strict=True))
    for values in (labels, labels.bfloat16().requires_grad_(), list(labels), pairs):
        assert_same_split(CODES, values, "by")
    assert_same_split(CODES + 1, labels + 1, "weights")
    assert sorted(*split_to_lists(torch.tensor(3), [...])) == [0, 1, 2]
    with pytest.raises(TypeError, match=r"got torch\.Tensor; pass its length"):
        split_rows(torch.tensor([3]), [...])


@pytest.mark.parametrize("weights", [None, [1, 2, 3, 7]])
def test_parts_have_the_distribution_of_successive_draws(weights):
    rng = np.random.default_rng(1)
    splits = [split_to_lists(4, [1, ..., 0.25], weights, rng=rng) for _ in range(3000)]
    samples = [(*first, *second) for first, _, second in splits]
    assert_distribution(samples, compute_ordered_distribution(weights or [1] * 4, 2))
    is_increasing = [remainder[0] < remainder[1] for _, remainder, _ in splits]
    assert_distribution(is_increasing, dict.fromkeys([False, True], Fraction(1, 2)))


@pytest.mark.slow
def test_stratified_indices_are_equally_likely_at_every_position():
    rng, trial_count, counts = np.random.default_rng(1), 2000, Counter()
    for _ in range(trial_count):
        train, test = split_to_lists(6, [..., 0.5], by=list("aabbbb"), rng=rng)
        assert sum(index < 2 for index in test) == 1
        counts.update(enumerate(train + test))
    assert_counts(counts, trial_count, dict.fromkeys(np.ndindex(6, 6), Fraction(1, 6)))


def test_row_count_may_be_zero_or_too_large_to_enumerate():
    assert split_to_lists(0, [0, ...], by=[], together=[]) == [[], []]
    first, second = split_to_lists(2**63 - 1, [2, 3], rng=1)
    assert (len(first), len({*first, *second})) == (2, 5)


@pytest.mark.slow
def test_no_data_frame_library_is_imported():
    program = (
        "import sys, urnkit\n"
        "urnkit.split_rows(4, [0.5, ...], by=list('aabb'), together=range(4))\n"
        "assert not {'pandas', 'polars', 'pyarrow'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("error_type", "message", "options"),
    [
        (TypeError, r"got numpy\.ndarray; pass its length", {"frame": np.zeros((3, 2))}),
        (TypeError, "got list; pass its length", {"frame": [1, 2, 3]}),
        (TypeError, r"got pandas\.Series; pass its length", {"frame": pd.Series([1])}),
        (TypeError, "integer row count, .* got float$", {"frame": 3.0}),
        (TypeError, "got bool$", {"frame": True}),
        (TypeError, "got str$", {"frame": "rows.csv"}),
        (ValueError, "row count must be non-negative", {"frame": -1}),
        (ValueError, r"row count must be below 2\*\*63", {"frame": 10**400, "sizes": [0.5]}),
        (ExhaustedError, "more than the 3 available", {"sizes": [4]}),
        (TypeError, "by must be an array, .* got 'abc'", {"by": "abc"}),
        (TypeError, "by must be an array", {"by": {1, 2, 3}}),
        (TypeError, "together must be an array, .* got 0", {"together": 0}),
        (TypeError, "weights must be an array, .* got 'w'", {"weights": "w"}),
        (ValueError, "by must have one label for each of the 3 rows, got 2", {"by": [0, 1]}),
        (ValueError, "together must have one label .* got 4", {"together": pl.Series(range(4))}),
        (ValueError, r"two dimensions, got shape \(3, 1, 1\)", {"by": np.zeros((3, 1, 1))}),
        (ValueError, "by has no columns", {"by": np.zeros((3, 0))}),
        (ValueError, "expected 3 weights", {"weights": [1, 2]}),
        (ValueError, "row 1 is -1", {"weights": [1, -1, 1]}),
        (TypeError, "no single weight", {"weights": [1, 1, 1], "together": [0, 1, 2]}),
        (
            ValueError,
            "weights and by have different indexes",
            {"weights": pd.Series([1, 2, 3]), "by": pd.Series([0, 0, 1], [2, 1, 0])},
        ),
        (
            ValueError,
            "'ann' must all have the same by= value, got 0 and 1",
            {"by": np.array([0, 1, 1]), "together": ["ann", "ann", "bo"]},
        ),
        (
            ExhaustedError,
            "stratum 'a' cannot supply",
            {"frame": 4, "sizes": [2], "weights": [0, 0, 1, 1], "by": list("aabb")},
        ),
    ],
)
def test_invalid_arguments_are_rejected_before_any_draw(error_type, message, options):
    rng = np.random.default_rng(1)
    with pytest.raises(error_type, match=message):
        split_rows(**{"frame": 3, "sizes": [1]} | options, rng=rng)
    assert rng.random() == np.random.default_rng(1).random()
