"""Inputs for which the table functions once gave a wrong result or an unhelpful error.

These tests use only public names, so they can also run against an earlier release.
"""

import io
import uuid
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import dask.dataframe as dd
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.distributions import assert_counts

from urnkit import ExhaustedError, sample_rows, sample_rows_proportional, split_rows

SOURCE_ROWS = {"source": ["web"] * 80 + ["wiki"] * 10, "id": range(90), "w": [0] * 5 + [1] * 85}
SOURCE_COUNTS = {"web": 50, "wiki": 20, "code": 30, "books": 0}
UUIDS = [uuid.uuid5(uuid.NAMESPACE_OID, str(index)) for index in range(40)]
LARGE_ID = 1234567890123456789


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ([0.8, 0.2], {"by": "y"}),
        ([0.8, 0.2], {"by": "y", "weights": "w"}),
        ([..., 0.2], {}),
        ([..., 0.2], {"by": "y"}),
        ([0.8, 0.2], {"by": "y", "together": "id"}),
    ],
)
def test_first_row_of_a_part_is_of_a_rare_class_at_its_frequency(sizes, options):
    frame = pl.DataFrame({"y": [1] * 5 + [0] * 495, "id": range(500), "w": [1] * 500})
    rng, trial_count = np.random.default_rng(1), 150
    counts = Counter()
    for _ in range(trial_count):
        parts = split_rows(frame, sizes, **options, rng=rng)
        counts.update({index: part["y"][0] for index, part in enumerate(parts)})
    assert_counts(counts, trial_count, dict.fromkeys(range(2), Fraction(1, 100)))


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([..., 0.1], [75, 25]),
        ([..., 0.9], [25, 75]),
        ([0.9, 0.1], [75, 25]),
        ([0.9, 0.05, 0.05], [50, 25, 25]),
        ([0.1, 0.1], [25, 25]),
        ([2, 0.01, ...], [50, 25, 25]),
        ([0.85, 0.1, 0.0], [75, 25, 0]),
    ],
)
def test_positive_fraction_gets_at_least_one_unit(sizes, expected):
    frame = pl.DataFrame({"site": np.arange(100) % 4})
    assert [len(part) for part in split_rows(frame, sizes, together="site")] == expected


@pytest.mark.parametrize(
    ("unit_count", "sizes"),
    [(4, [0.2] * 5), (1, [..., 0.1]), (4, [3, 0.1, ...]), (0, [0.5, ...]), (0, [1e-9])],
)
def test_too_few_units_for_the_positive_fractions_are_rejected(unit_count, sizes):
    frame = pl.DataFrame({"site": np.arange(unit_count).repeat(3)})
    with pytest.raises(ValueError, match=f"the {unit_count} available, .* needs at least one"):
        split_rows(frame, sizes, together="site")


@pytest.mark.parametrize(
    ("sizes", "class_size", "expected_sizes"),
    [
        ([0.2] * 5, 5, [4, 4, 3, 3, 3]),
        ([0.2] * 4 + [...], 5, [3, 3, 3, 3, 5]),
        ([1 / 3] * 3, 3, [5, 6, 6]),
        (np.full(3, 1 / 3, np.float32), 3, [5, 6, 6]),
        ([np.float32(1 / 3), np.float32(1 / 3), ...], 3, [6, 6, 5]),
    ],
)
def test_integer_quota_is_met_exactly(sizes, class_size, expected_sizes):
    frame = pl.DataFrame({"y": np.arange(17) < class_size})
    for seed in range(30):
        parts = split_rows(frame, sizes, by="y", rng=seed)
        assert [len(part) for part in parts] == expected_sizes
        assert [part["y"].sum() for part in parts] == [1] * len(sizes)


@pytest.mark.parametrize("values", [["a", None, "b"], [1, None, 2], [1.0, np.nan, 2.0]])
def test_missing_values_in_together_are_rejected(make_frame, values):
    frame = make_frame({"id": range(3), "patient": values})
    for together in ("patient", ["id", "patient"]):
        with pytest.raises(ValueError, match="column 'patient' has null or NaN"):
            split_rows(frame, [0.5, ...], together=together)


@pytest.mark.parametrize(
    ("row_count", "sizes", "expected"),
    [
        (100, np.full(3, 1 / 3, np.float32), [34, 33, 33]),
        (100, pd.Series(np.full(3, 1 / 3, np.float32)), [34, 33, 33]),
        (100, np.full(3, 1 / 3, np.float16), [34, 33, 33]),
        (100, np.full(9, 1 / 9, np.float32), [12] + [11] * 8),
        (100, [10, *np.full(7, 0.9 / 7, np.float32)], [10, 12] + [13] * 6),
    ],
)
def test_narrow_float_fractions_use_every_row(row_count, sizes, expected):
    parts = split_rows(pl.DataFrame({"id": range(row_count)}), sizes)
    assert [len(part) for part in parts] == expected


@pytest.mark.parametrize("fraction", [np.float32(0.1), Decimal("0.1")])
def test_frac_and_sizes_parse_a_fraction_identically(fraction):
    frame = pl.DataFrame({"id": range(25)})
    assert len(sample_rows(frame, frac=fraction)) == len(split_rows(frame, [fraction])[0]) == 2


def test_boolean_frac_is_rejected():
    with pytest.raises(TypeError, match="frac must be a number, got True"):
        sample_rows(pl.DataFrame({"id": [1]}), frac=True)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"key": "id", "rng": 1}])
def test_short_and_absent_groups_are_reported(make_source, options):
    with pytest.raises(ExhaustedError, match="'wiki' has 10 of 20, 'code' has 0 of 30; pass str"):
        sample_rows(make_source(SOURCE_ROWS), SOURCE_COUNTS, by="source", **options)
    rows = sample_rows(
        make_source(SOURCE_ROWS), SOURCE_COUNTS, by="source", strict=False, **options
    )
    assert Counter(make_source.read_column(rows, "source")) == {"web": 50, "wiki": 10}


@pytest.mark.slow
def test_only_a_mapping_requires_rows_of_positive_weight(make_rereadable):
    source = make_rereadable(SOURCE_ROWS)
    with pytest.raises(ExhaustedError, match="'web' has 75 of 80;"):
        sample_rows(source, {"web": 80, "wiki": 10}, "w", by="source")
    assert len(sample_rows(source, 80, "w", by="source")) == 85
    assert len(sample_rows(source, weights="w", frac=1, by="source")) == 85


def test_proportional_sample_reports_short_and_absent_groups(make_frame):
    frame = make_frame(SOURCE_ROWS)
    with pytest.raises(ExhaustedError, match="'wiki' has 10 of 20, 'code' has 0 of 30;"):
        sample_rows_proportional(frame, SOURCE_COUNTS, "w", by="source")
    assert len(sample_rows_proportional(frame, SOURCE_COUNTS, "w", by="source", strict=False)) == 60


def test_report_of_absent_groups_is_truncated():
    with pytest.raises(ExhaustedError, match="9 has 0 of 1, and 990 more;"):
        sample_rows(pl.DataFrame({"g": [1]}).clear(), dict.fromkeys(range(1000), 1), by="g")


def test_conflicting_counts_for_one_group_are_rejected():
    with pytest.raises(ValueError, match="two counts for the group None: 1 and 2"):
        sample_rows(pd.DataFrame({"g": [None, None]}), {None: 1, np.nan: 2}, by="g")


@pytest.mark.parametrize("groups", [[pd.NA, "a"], [pd.NaT, "a"], pa.array([None, "a"])])
def test_mapping_keys_may_come_from_any_library(make_frame, groups):
    frame = make_frame({"g": [None, None, "a", "a"]})
    rows = sample_rows(frame, dict(zip(groups, (2, 1), strict=True)), by="g")
    assert make_frame.read_column(rows, "g") == [None, None, "a"]


@pytest.mark.slow
@pytest.mark.parametrize("index_columns", [None, "id", ["id", "row"]])
@pytest.mark.parametrize("other_id", ["", 2**63 + 1], ids=["blank", "uint64"])
@pytest.mark.parametrize("use_dask", [False, True])
def test_large_integers_in_pandas_chunks_keep_their_values(index_columns, other_id, use_dask):
    ids = [LARGE_ID, LARGE_ID + 1, other_id, other_id, -LARGE_ID, 5]
    text = "id,row\n" + "".join(f"{value},{row}\n" for row, value in enumerate(ids))
    chunks = list(pd.read_csv(io.StringIO(text), chunksize=2, index_col=index_columns))
    source = chunks
    if use_dask:
        source = dd.from_map(chunks.__getitem__, range(3), meta=chunks[0], enforce_metadata=False)
    for seed in range(3):
        rows = sample_rows(source, 5, rng=seed)
        columns = [
            (rows[name] if name in rows else rows.index.get_level_values(name)).tolist()
            for name in ("id", "row")
        ]
        for value, row in zip(*columns, strict=True):
            assert pd.isna(value) if ids[row] == "" else value == ids[row]


@pytest.mark.slow
@pytest.mark.parametrize("key_zone", ["Europe/Berlin", "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_timestamps_in_a_repeated_hour_are_distinct_groups(make_frame, key_zone, unit):
    instants = [datetime(2025, 10, 26, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    times = pa.array(instants * 3, pa.timestamp(unit, "Europe/Berlin"))
    frame = make_frame({"time": times, "g": [0, 1] * 3})
    keys = [pd.Timestamp(instant).tz_convert(ZoneInfo(key_zone)) for instant in instants]
    for groups in (keys, instants):
        rows = sample_rows(frame, dict(zip(groups, (1, 3), strict=True)), by="time")
        assert make_frame.read_column(rows, "g") == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "dtype", [pa.timestamp("ns"), pa.timestamp("ns", "CET"), pa.duration("ns")]
)
def test_times_that_differ_by_a_nanosecond_are_distinct_groups(make_frame, dtype):
    times = pa.array([1000, 1001] * 3, dtype)
    frame = make_frame({"time": times, "g": [0, 1] * 3})
    rows = sample_rows(frame, dict(zip(times[:2].to_pandas(), (1, 3), strict=True)), by="time")
    assert make_frame.read_column(rows, "g") == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.to_batches(7),
        pl.from_arrow,
        pa.Table.to_pandas,
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_uuid_keys_select_the_same_rows_as_their_strings(convert):
    table = pa.table({"id": pa.array([key.bytes for key in UUIDS], pa.uuid()), "row": range(40)})
    expected = sample_rows(table.set_column(0, "id", [[*map(str, UUIDS)]])[3:], 9, key="id", rng=1)
    rows = sample_rows(convert(table[3:]), 9, key="id", rng=1)
    assert np.array_equal(rows["row"], expected["row"])
    assert len(sample_rows(convert(table), 1, by="id")) == 40


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["a", None, "b", "a"], pa.string_view()),
        pa.array(["a", None, "b", "a"]).dictionary_encode(),
        pa.array([1, None, 2, 1]),
        pa.array([True, None, False, True]),
    ],
    ids=lambda values: str(values.type),
)
@pytest.mark.parametrize("library", ["Arrow", "pandas"])
def test_run_end_encoded_groups_match_decoded_groups(values, library):
    encoded = pa.RunEndEncodedArray.from_arrays([3, 5, 9, 12], values)[1:11]
    table = pa.table({"g": encoded, "row": range(10)})
    decoded = pa.table({"g": encoded.to_pylist(), "row": range(10)})
    frame = table if library == "Arrow" else table.to_pandas(types_mapper=pd.ArrowDtype)
    counts = dict(zip(values.to_pylist(), (3, 1, 2), strict=False))
    expected = sample_rows(decoded, counts, by="g", rng=1)["row"]
    for source in (frame, [frame[:3], frame[3:]]):
        assert np.array_equal(sample_rows(source, counts, by="g", rng=1)["row"], expected)
    [part], [expected_part] = (split_rows(each, [0.5], by="g", rng=1) for each in (frame, decoded))
    assert np.array_equal(part["row"], expected_part["row"])


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (dd.from_pandas, r"dask\.DataFrame; .* frame\.compute\(\)"),
        (nw.from_native, r"narwhals\.DataFrame; .* frame\.to_native\(\)"),
        (lambda frame: nw.from_native(frame).lazy(), r"narwhals\.LazyFrame; .*\.to_native\(\)"),
        (pl.LazyFrame, r"polars\.LazyFrame; .* frame\.collect\(\)"),
        (pa.record_batch, r"pyarrow\.RecordBatch; .* pyarrow\.table\(frame\)"),
    ],
)
def test_error_for_a_frame_not_in_memory_names_the_library_and_conversion(convert, message):
    frame = convert(pd.DataFrame({"w": [1, 2]}))
    with pytest.raises(TypeError, match=message):
        split_rows(frame, [1])
    with pytest.raises(TypeError, match=message):
        sample_rows_proportional(frame, 1, "w")


def test_fractional_k_suggests_frac(make_source):
    with pytest.raises(TypeError, match=r"pass frac=0\.3"):
        sample_rows(make_source({"id": range(10)}), 0.3)
