"""Behaviour specific to pandas, Polars, Arrow or DuckDB, and argument validation."""

import datetime as dt
import io
import subprocess
import sys
from decimal import Decimal
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from urnkit import sample_rows
from urnkit._tables import groups, selection
from urnkit._tables.backends import arrow as arrow_backend
from urnkit._tables.backends import pandas as pandas_backend


@pytest.mark.parametrize("by", [None, "category", ["category", 0], "label"])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_pandas_dtypes_and_index_are_preserved(by, is_lazy):
    frame = pd.DataFrame(
        {"category": pd.Categorical(["a", None, "a"], ["z", "a"]), 0: pd.array([1, 2, 3], "Int8")},
        index=pd.Index(["r", "r", "s"], name="label"),
    )
    source = [frame[:1], frame[1:]] if is_lazy else frame
    pd.testing.assert_frame_equal(sample_rows(source, 3, 0, by=by).sort_values(0), frame)


def test_the_result_is_a_copy():
    frame = pd.DataFrame({"x": [1]})
    result = sample_rows(frame, 1)
    result.iloc[0, 0] = 2
    assert frame["x"].tolist() == [1]


@pytest.mark.parametrize("has_objects", [False, True])
@pytest.mark.parametrize("frame_type", [pl.DataFrame, type("CustomFrame", (pl.DataFrame,), {})])
def test_small_polars_frame_keeps_its_values_dtypes_and_class(frame_type, has_objects):
    columns = {
        "": pl.Series(["a", None, "b"], dtype=pl.Categorical),
        "*": pl.Series(["a", None, "b"], dtype=pl.Enum(["b", "a"])),
        "null": pl.Series([None] * 3),
        "list": pl.Series([[1], None, []]),
        "struct": pl.Series([{"a": None}, None, {"a": 1}]),
        "decimal": pl.Series([Decimal("1.5"), None, Decimal(2)]),
    }
    if has_objects:
        columns["object"] = pl.Series([object(), None, 1], dtype=pl.Object)
    frame = frame_type(columns)
    rows = sample_rows(frame, 3, [1e-100, 1, 1e100], rng=1)
    assert (type(rows), rows.schema, rows.rows()) == (frame_type, frame.schema, frame.rows()[::-1])


def test_pandas_duplicate_and_multiindex_column_names():
    frame = pd.DataFrame([[0, 7, 8, "p"], [1, 7, 9, "p"]], columns=["w", "x", "x", "g"])
    pd.testing.assert_frame_equal(sample_rows(frame, 1, "w", by="g"), frame.iloc[[1]])
    pd.testing.assert_frame_equal(sample_rows([frame[:1], frame[1:]], 1, "w"), frame.iloc[[1]])
    with pytest.raises(ValueError, match="2 columns are named 'x'"):
        sample_rows(frame, 1, by="x")
    frame.columns = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
    assert sample_rows(frame, 1, ("a", "x"), by=("a", "y")).index.tolist() == [1]
    assert len(sample_rows(frame, 1, by=[("a", "y"), ("b", "x")])) == 2
    with pytest.raises(KeyError, match="no column 'a'"):
        sample_rows(frame, 1, by="a")


def test_pandas_index_levels_act_as_columns_and_row_labels():
    index = pd.MultiIndex.from_tuples([("n", 1), ("n", 2), ("s", 3)], names=["region", "id"])
    frame = pd.DataFrame({"w": [0, 1, 1], "invalid": [1, 1, -1]}, index)
    result = sample_rows(frame, 1, "w", by="region", key="id", rng=1)
    assert sorted(result.index) == [("n", 2), ("s", 3)]
    for by in (None, "region"):
        with pytest.raises(ValueError, match=r"row \('s', .*3.*\) is -1"):
            sample_rows(frame, 1, "invalid", by=by)


@pytest.mark.parametrize(
    "values", [[1.5, np.nan], pd.to_datetime(["2027", None]), pd.array([1, None])]
)
def test_k_may_be_a_series_with_a_null_group(values):
    frame = pd.DataFrame({"g": values}).iloc[[0, 1, 1]]
    assert len(sample_rows(frame, frame["g"].value_counts(dropna=False), by="g")) == 3


def test_categories_may_differ_between_batches():
    batches = [["b", "a", "b"], [None, None], ["c", "b"], ["a", "c", None]]
    offsets = np.cumsum([0, *map(len, batches)])
    weights = [1e-30 ** np.arange(start, stop) for start, stop in pairwise(offsets)]
    pairs = list(zip(batches, weights, strict=True))
    frames = [pd.DataFrame({"g": pd.Categorical(g), "w": w}) for g, w in pairs]
    result = sample_rows(frames, 1, "w", by="g")["g"]
    assert (result.dtype, result.fillna("a").tolist()) == ("category", ["b", "a", "a", "c"])
    tables = [
        pa.table({"g": pa.array(g, pa.string()).dictionary_encode(), "w": w}) for g, w in pairs
    ]
    for source in (tables, pa.concat_tables(tables), pa.concat_tables(tables).to_reader()):
        result = sample_rows(source, 1, "w", by="g")
        assert (result.schema, result["g"].to_pylist()) == (tables[0].schema, ["b", "a", None, "c"])
    frames = (pl.DataFrame({"g": pl.Series(g, dtype=pl.Categorical), "w": w}) for g, w in pairs)
    result = sample_rows(frames, 1, "w", by="g")["g"]
    assert (result.dtype, result.to_list()) == (pl.Categorical, ["b", "a", None, "c"])


def test_csv_chunk_dtypes_may_differ_except_for_strings():
    def read_chunks(*groups):
        text = "g,x\n" + "".join(f"{group},0\n" for group in groups)
        return pd.read_csv(io.StringIO(text), chunksize=2)

    assert len(sample_rows(read_chunks(1, 2, 1, "", 2, 3, "", ""), 1, by="g")) == 4
    assert len(sample_rows(read_chunks("", "", "a", "b", "", "", "a", ""), 1, by="g")) == 3
    for parameter_name in ("by", "key"):
        with pytest.raises(ValueError, match="'g' has string values in frame 1, and non-string"):
            sample_rows(read_chunks(1, 2, 3, "a"), 1, **{parameter_name: "g"}, rng=1)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    "chunks",
    [
        ([7, None], ["7"]),
        ([True], ["True"]),
        ([dt.date(2027, 1, 1)], ["2027-01-01"]),
        ([7, "a"], ["7"]),
        ([7, "a"], ["7", 8]),
    ],
)
def test_chunks_with_string_and_non_string_groups_are_rejected(chunks, dtype):
    frames = [pd.DataFrame({"g": pd.Series(chunk, dtype=dtype)}) for chunk in chunks]
    with pytest.raises(
        ValueError, match=r"'g' has (mixed )?string .*in frame 1, and .* in frame 0"
    ):
        sample_rows(frames, 1, by="g")
    assert len(sample_rows([frames[1], frames[1][:0]], 1, by="g")) == len(chunks[1])


NANOSECONDS = np.array([1, 2, 1], "datetime64[ns]")
TWO_GROUP_COLUMNS = {
    "strings": ["a", "a\0", "a"],
    "bytes": [b"a", None, b"a"],
    "booleans": [True, False, True],
    "dates": [dt.date(2027, 1, 1), None, dt.date(2027, 1, 1)],
    "nanoseconds": NANOSECONDS,
    "durations": NANOSECONDS - NANOSECONDS[0],
    "decimals": [Decimal("0.1"), Decimal("0.2"), Decimal("0.1")],
    "large integers": [2**62, 2**62 + 1, 2**62],
    "large integers and null": [2**62 + 1, None, 2**62 + 1],
    "unsigned": np.array([2**64 - 1, 2**64 - 2, 2**64 - 1], np.uint64),
    "NaN and null": [np.nan, None, -np.nan],
    "lists": [["a", None], ["a"], ["a", None]],
    "structs": [{"a": np.nan, "b": "x"}, {"a": 1.0, "b": "x"}, {"a": np.nan, "b": "x"}],
}


@pytest.mark.parametrize("name", TWO_GROUP_COLUMNS)
def test_grouping_supports_every_dtype(name):
    table = pa.table({"g": TWO_GROUP_COLUMNS[name], "w": [1e-30, 1, 1], "id": [0, 1, 2]})
    polars_frame = pl.from_arrow(table)
    for frame in (table, polars_frame, pa.table(polars_frame)):
        for source in (frame, [frame[:1], frame[1:2], frame[2:]]):
            result = sample_rows(source, 1, "w", by="g")
            assert (result.schema, np.asarray(result["id"]).tolist()) == (frame.schema, [2, 1])


def test_polars_hash_collisions_do_not_merge_groups(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda self: pl.zeros(len(self), pl.UInt64, eager=True))
    assert sample_rows(pl.DataFrame({"g": list("abac")}), 1, by="g")["g"].to_list() == list("abc")


@pytest.fixture
def low_hashing_threshold(monkeypatch):
    """Make the backends use `GroupCodeCache` from two groups on."""
    for backend in (arrow_backend, pandas_backend):
        monkeypatch.setattr(backend, "MIN_GROUPS_FOR_HASHING", 2)


@pytest.mark.slow
@pytest.mark.usefixtures("low_hashing_threshold")
@pytest.mark.parametrize("max_cached_values", [groups.MAX_CACHED_VALUES, 10])
@pytest.mark.parametrize(
    "values",
    [
        pa.array(["", None, *[f"group number {i}" for i in range(98)]]),
        pa.array([None, *[f"{i}" for i in range(99)]]).dictionary_encode(),
        pa.array([None, *range(99)]),
        pa.array(
            [None, *range(2**62, 2**62 + 99)]
        ),  # these are equal as float64, so their hashes collide
        pa.array([np.nan, *np.arange(99) / 2]),
        pa.array([None, *range(99)], pa.timestamp("ns", "UTC")),
    ],
    ids=lambda values: str(values.type),
)
def test_group_codes_are_stable_across_blocks(values, max_cached_values, monkeypatch):
    monkeypatch.setattr(groups, "MAX_CACHED_VALUES", max_cached_values)
    monkeypatch.setattr(selection, "MAX_BLOCK_SIZE", 64)
    codes = np.random.default_rng(1).integers(100, size=700)
    expected = sample_rows(pa.table({"g": codes, "id": range(700)}), 2, by="g", rng=1)["id"]
    table = pa.table({"g": values.take(codes), "id": range(700)})
    frames = [table, pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype)]
    frames.append(table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get))
    for frame in frames:
        assert np.array_equal(sample_rows(frame, 2, by="g", rng=1)["id"], expected)


@pytest.mark.usefixtures("low_hashing_threshold")
def test_category_order_does_not_affect_grouping():
    orders = (["a", "b", "c"], ["c", "b", "a"], ["b", "a", "c"])
    frames = [pd.DataFrame({"g": pd.Categorical(order[:2], order)}) for order in orders]
    assert sample_rows(frames, 9, by="g")["g"].tolist() == list("aabbbc")


def test_k_mapping_accepts_date_and_enum_labels():
    days = [dt.date(2027, 1, day) for day in (1, 2, 2)]
    frame = pl.DataFrame(
        {"day": days, "category": pl.Series(list("xyy"), dtype=pl.Enum(["y", "x"]))}
    )
    counts = {(days[0], "x"): 0, (days[1], "y"): 2}
    for source in (frame, frame.to_arrow()):
        assert len(sample_rows(source, counts, by=["day", "category"])) == 2


def test_encoded_arrow_columns_are_decoded_for_groups_and_weights():
    strings, weights = pa.array(["a", None, "a", None]), pa.array([0, 1, 2, None])
    columns = {
        "masked": strings.dictionary_encode(),
        "encoded": strings.dictionary_encode("encode"),
    }
    columns["view"] = pa.table(pl.from_arrow(strings).cast(pl.Categorical).to_frame("x"))["x"]
    columns["uuid"] = pa.array([b"a" * 16, None] * 2, pa.binary(16)).cast(pa.uuid())
    columns["runs"] = pa.RunEndEncodedArray.from_arrays([1, 4], ["a", None])
    table = pa.table({**columns, "w": weights.dictionary_encode("encode")})
    for by in columns:
        result = sample_rows(table, 1, by=by)
        assert (result.schema, len(result)) == (table.schema, 2)
    assert sample_rows(table[:2], 1, "w")["w"].to_pylist() == [1]
    with pytest.raises(ValueError, match="row 3 is null"):
        sample_rows(table, 1, "w")


def test_each_engine_preserves_column_types(tmp_path):
    frame = pl.DataFrame(
        {
            "small": pl.Series([1, None, 3], dtype=pl.Int8),
            "money": [Decimal("1.25")] * 3,
            "when": pl.Series(NANOSECONDS).dt.replace_time_zone("UTC"),
            "category": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
            "nested": [{"words": ["a"]}] * 3,
        }
    )
    frame.write_parquet(path := tmp_path / "rows.parquet")
    assert sample_rows(pl.scan_parquet(path), 1, "money", by="category").schema == frame.schema
    for source in (ds.dataset(path), duckdb.read_parquet(str(path))):
        full_table = source.to_table() if isinstance(source, ds.Dataset) else pa.table(source)
        assert sample_rows(source, 1, "money", by="category").schema == full_table.schema
    result = sample_rows(pq.ParquetFile(path).iter_batches(1), 2)
    assert (type(result), result.schema) == (pa.Table, pq.read_schema(path))


def test_arrow_batches_may_differ_in_nullability():
    non_nullable = pa.table({"x": [1]}, pa.schema([pa.field("x", pa.int64(), nullable=False)]))
    result = sample_rows([non_nullable, pa.table({"x": [2, None]})], 3)
    assert set(result["x"].to_pylist()) == {1, 2, None}


def test_filtered_datasets_of_each_format_are_supported(tmp_path):
    table = pa.table({"id": range(8), "part": [0, 1] * 4})
    for file_format in ("parquet", "csv", "ipc"):
        ds.write_dataset(
            table,
            tmp_path / file_format,
            format=file_format,
            partitioning=["part"],
            partitioning_flavor="hive",
        )
        dataset = ds.dataset(tmp_path / file_format, format=file_format, partitioning="hive")
        for source in (dataset, ds.dataset(table)):
            result = sample_rows(source.filter(ds.field("id") < 4), frac=1, by="part")
            assert sorted(result["id"].to_pylist()) == [0, 1, 2, 3]


def test_duckdb_query_over_a_csv_file_is_supported(tmp_path):
    (tmp_path / "rows.csv").write_text("id,g\n" + "".join(f"{i},{i % 2}\n" for i in range(20)))
    relation = duckdb.read_csv(str(tmp_path / "rows.csv")).select("*, (id > 17)::hugeint as w")
    assert sample_rows(relation, 5, "w", by="g")["id"].to_pylist() == [18, 19]


def test_frac_supports_duplicate_and_special_column_names():
    left, right = (
        duckdb.sql(f"select range i, i % 2 {g} from range(8)").set_alias(g + "s") for g in "gh"
    )
    joined = left.join(right, "gs.i = hs.i")
    assert sample_rows(joined, frac=0.5).column_names == ["i", "g", "i", "h"]
    assert sorted(sample_rows(joined, frac=0.5, by="h")["h"].to_pylist()) == [0, 0, 1, 1]
    mixed_case = duckdb.sql("select range % 2 as g, range // 4 as G from range(8)")
    assert len(sample_rows(mixed_case, frac=0.5, by=mixed_case.columns)) == 4
    pattern_names = pl.LazyFrame({"^a$": [0, 0, 1, 1], "*": [1] * 4})
    for by in (None, "^a$", ["*", "^a$"]):
        assert len(sample_rows(pattern_names, frac=0.5, by=by)) == 2


def test_duckdb_connection_is_usable_after_an_error():
    connection = duckdb.connect()
    relation = connection.sql('select 5 - range as w, 1 as "a.""b" from range(3000000)')
    for options in ({"k": 1}, {"frac": 1e-6}, {"k": 1, "by": "absent"}):
        with pytest.raises((ValueError, KeyError)) as error_info:  # keeps the traceback alive
            sample_rows(relation, weights="w", **options)
        assert error_info.tb
        assert connection.sql("select 1").fetchall() == [(1,)]
    assert len(sample_rows(relation.limit(4), frac=0.5, by='a."b')) == 2


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt64, pl.Decimal(10, 2), pl.Float32, pl.Boolean])
def test_polars_weights_support_every_numeric_dtype(dtype):
    frame = pl.DataFrame({"id": [0, 1], "w": [0, 1]}).with_columns(pl.col("w").cast(dtype))
    for source in (frame, frame.lazy()):
        assert sample_rows(source, 1, "w")["id"].to_list() == [1]
    assert len(sample_rows(frame, 1, by="w")) == 2


def test_weights_may_be_a_separate_array(make_frame):
    frame = make_frame({"id": [0, 1, 2], "g": [0, 0, 1]})
    for array_type in (list, np.array, pd.Series, pl.Series, pa.array):
        assert make_frame.read_column(sample_rows(frame, 1, array_type([0, 1, 0])), "id") == [1]
        assert make_frame.read_column(
            sample_rows(frame, 1, array_type([0, 1, 1]), by="g"), "id"
        ) == [1, 2]
    with pytest.raises(ValueError, match="expected 3 weights, one per item, got 2"):
        sample_rows(frame, 1, [1, 1], by="g")
    with pytest.raises(ValueError, match="row 2 is -1"):
        sample_rows(frame, 1, [1, 1, -1])


def test_weights_series_must_have_the_frame_index():
    frame = pd.DataFrame({"w": [1, 0]}, ["a", "b"])
    with pytest.raises(ValueError, match="different indexes"):
        sample_rows(frame, 1, frame["w"][::-1])


def test_polars_expression_is_evaluated_over_the_entire_query(tmp_path):
    frame = pl.DataFrame({"id": range(3000), "w": np.repeat([1.0, 100.0, 3.0], 1000)})
    for file_index in range(3):
        frame[1000 * file_index :][:1000].write_parquet(tmp_path / f"{file_index}.parquet")
    expected = sample_rows(frame, 50, "w", key="id", rng=1)
    for source in (frame, pl.scan_parquet(tmp_path / "*.parquet")):
        normalized_weights = pl.col("w") / pl.col("w").sum()
        assert sample_rows(source, 50, normalized_weights, key="id", rng=1).equals(expected)
        assert sample_rows(source, weights=normalized_weights, frac=1 / 60, key="id", rng=1).equals(
            expected
        )
        with pytest.raises(ValueError, match=r"row 0 is null$"):
            sample_rows(source, 1, pl.col("w").shift())
    with pytest.raises(TypeError, match="expression for a Polars LazyFrame"):
        sample_rows([frame, frame], 1, normalized_weights)
    with pytest.raises(TypeError, match=r"requires a Polars frame, got pandas\.DataFrame"):
        sample_rows(frame.to_pandas(), 1, normalized_weights)


def test_pandas_expression_requires_an_eager_pandas_frame():
    frame = pd.DataFrame({"w": [1, 5, 1], "g": [0, 0, 1]}, list("aab"))
    for by in (None, "g"):
        pd.testing.assert_frame_equal(sample_rows(frame, 1, pd.col("w") - 1, by=by), frame[1:2])
    with pytest.raises(ValueError, match=r"row 'a' is null$"):
        sample_rows(frame, 1, pd.col("w").shift())
    with pytest.raises(TypeError, match="must be a column name"):  # the sum would be per chunk
        sample_rows([frame, frame], 1, pd.col("w") / pd.col("w").sum())
    with pytest.raises(TypeError, match=r"requires a pandas frame, got polars\.DataFrame"):
        sample_rows(pl.from_pandas(frame), 1, pd.col("w"))


def test_source_that_changes_between_passes_is_rejected():
    class ChangingSource:
        def __init__(self, *passes):
            self.passes = list(passes)

        def __iter__(self):
            yield pd.DataFrame({"g": self.passes.pop()})

    for passes in ([[1, 1], [1]], [[1], [2]]):
        with pytest.raises(ValueError, match="second pass returned different rows"):
            sample_rows(ChangingSource(*passes), frac=0.5, by="g")


ONE_ROW = pd.DataFrame({"g": [1]})


@pytest.mark.parametrize(
    ("error_type", "message", "source", "options"),
    [
        (TypeError, "exactly one of k .* got neither", ONE_ROW, {}),
        (TypeError, "exactly one of k .* got both", ONE_ROW, {"k": 1, "frac": 1}),
        (TypeError, "k must be an integer", ONE_ROW, {"k": 0.5}),
        (TypeError, "frac must be a number", ONE_ROW, {"frac": "0.5"}),
        (ValueError, "between 0 and 1, got 5", ONE_ROW, {"frac": 5}),
        (ValueError, "between 0 and 1, got nan", ONE_ROW, {"frac": np.nan}),
        (TypeError, "only with by=", ONE_ROW, {"k": {1: 1}}),
        (ValueError, r"k\[1\] must be non-negative", ONE_ROW, {"k": {1: -1}, "by": "g"}),
        (TypeError, "by must be a column name, got Series", ONE_ROW, {"k": 1, "by": ONE_ROW["g"]}),
        (
            TypeError,
            "key must be a column name, got list",
            ONE_ROW,
            {"k": 1, "key": ["g"], "rng": 1},
        ),
        (TypeError, "got str", "rows.csv", {"k": 1}),
        (TypeError, "got dict", {"g": [1]}, {"k": 1}),
        (TypeError, "got an iterable of int", [1], {"k": 1}),
        (TypeError, "got pandas.Series", ONE_ROW["g"], {"k": 1}),
        (TypeError, "got polars.Series", pl.Series([1]), {"k": 1}),
        (ValueError, "no frames", [], {"k": 0}),
        (
            TypeError,
            "same library, but frame 1 is a polars",
            [ONE_ROW, pl.from_pandas(ONE_ROW)],
            {"k": 1},
        ),
        (
            ValueError,
            r"frame 1 has the columns \['g', 'x'\]",
            [ONE_ROW, ONE_ROW.assign(x=1)],
            {"k": 1},
        ),
        (
            ValueError,
            "has double values in frame 1",
            [pa.table(ONE_ROW), pa.table(ONE_ROW / 2)],
            {"k": 1},
        ),
    ],
)
def test_invalid_arguments_are_rejected(error_type, message, source, options):
    with pytest.raises(error_type, match=message):
        sample_rows(source, **options)


@pytest.mark.slow
def test_backends_import_independently_and_missing_pyarrow_is_reported():
    program = """
import sys, urnkit
assert not {"pandas", "polars", "pyarrow", "dask", "duckdb"} & set(sys.modules)
sys.modules["pyarrow"] = None
import duckdb, pandas, polars
for frame in (pandas.DataFrame({"a": ["x", "y"]}), polars.LazyFrame({"a": ["x", "y"]})):
    print(len(urnkit.sample_rows(frame, 1, by="a", key="a", rng=1)))
urnkit.sample_rows(duckdb.sql("select 1"), 1)
"""
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert process.stdout.split() == ["2", "2"]
    assert (
        "\nImportError: reading this source requires PyArrow: pip install pyarrow\n"
        in process.stderr
    )
