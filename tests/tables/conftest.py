import itertools

import dask
import dask.dataframe as dd
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from urnkit._tables import selection


def split_unevenly(frame):
    """Return consecutive slices that include empty, single-row and large ones."""
    offsets = [0, 0, 1, 1, 2, *[len(frame) * i // 7 for i in (1, 2, 6, 7, 7)]]
    offsets = sorted(min(offset, len(frame)) for offset in offsets)
    return [frame[start:stop] for start, stop in itertools.pairwise(offsets)]


def write_parquet_files(table, directory):
    """Write one file per slice of `split_unevenly(table)`, and return the paths."""
    slices = split_unevenly(table)
    paths = [str(directory / f"{index}.parquet") for index in range(len(slices))]
    for table_slice, path in zip(slices, paths, strict=True):
        pq.write_table(table_slice, path, row_group_size=max(1, len(table) // 5))
    return paths


def write_csv_file(table, directory):
    pl.from_arrow(table).write_csv(directory / "rows.csv")
    return str(directory / "rows.csv")


def make_chunked_table(table):
    return pa.concat_tables(split_unevenly(table))


class ArrowStreamSource:
    """A third-party table that implements only the Arrow C stream interface."""

    def __init__(self, table):
        self.table = make_chunked_table(table)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


def make_csv_chunk_reader(table, directory):
    chunk_size = max(1, len(table) // 5)
    path = write_csv_file(table, directory)
    return pd.read_csv(path, skip_blank_lines=False, chunksize=chunk_size)


def make_nullable_frame(table, _):
    dtypes = {pa.int64(): pd.Int64Dtype(), pa.float64(): pd.Float64Dtype()}
    dtypes |= {pa.string(): pd.StringDtype("python"), pa.bool_(): pd.BooleanDtype()}
    return table.to_pandas(types_mapper=dtypes.get)


# Each value is a function that builds a source from an Arrow table and a temporary directory, and
# the type that `sample_rows` must return for that source.
EAGER_SOURCES = {
    "pandas": (lambda table, _: table.to_pandas(), pd.DataFrame),
    "pandas nullable": (make_nullable_frame, pd.DataFrame),
    "pandas Arrow": (lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype), pd.DataFrame),
    "Polars": (lambda table, _: pl.from_arrow(table), pl.DataFrame),
    "Arrow": (lambda table, _: make_chunked_table(table), pa.Table),
    "Arrow from Polars": (lambda table, _: pa.table(pl.from_arrow(table)), pa.Table),
}
LAZY_SOURCES = {
    "Polars Parquet": (
        lambda table, directory: pl.scan_parquet(write_parquet_files(table, directory)),
        pl.DataFrame,
    ),
    "Polars CSV": (
        lambda table, directory: pl.scan_csv(
            write_csv_file(table, directory), schema=pl.from_arrow(table).schema
        ),
        pl.DataFrame,
    ),
    "DuckDB Parquet": (
        lambda table, directory: duckdb.read_parquet(write_parquet_files(table, directory)),
        pa.Table,
    ),
    "dataset": (
        lambda table, directory: ds.dataset(write_parquet_files(table, directory)),
        pa.Table,
    ),
    "scanner": (
        lambda table, directory: ds.dataset(write_parquet_files(table, directory)).scanner(),
        pa.Table,
    ),
    "batch": (
        lambda table, _: pa.record_batch(
            [column.combine_chunks() for column in table], schema=table.schema
        ),
        pa.Table,
    ),
    "stream": (lambda table, _: ArrowStreamSource(table), pa.Table),
    "pandas list": (
        lambda table, _: [batch.to_pandas() for batch in split_unevenly(table)],
        pd.DataFrame,
    ),
    "Polars list": (lambda table, _: split_unevenly(pl.from_arrow(table)), pl.DataFrame),
    "Dask Parquet": (
        lambda table, directory: dd.read_parquet(write_parquet_files(table, directory)),
        pd.DataFrame,
    ),
}
SINGLE_PASS_SOURCES = {
    "reader": (lambda table, _: make_chunked_table(table).to_reader(), pa.Table),
    "Arrow generator": (lambda table, _: (batch for batch in split_unevenly(table)), pa.Table),
    "pandas CSV": (make_csv_chunk_reader, pd.DataFrame),
}
ALL_SOURCES = EAGER_SOURCES | LAZY_SOURCES | SINGLE_PASS_SOURCES


class SourceFactory:
    def __init__(self, name, tmp_path_factory):
        self.name, self.tmp_path_factory = name, tmp_path_factory
        self.build_source, self.result_type = ALL_SOURCES[name]
        self.is_eager, self.is_single_pass = name in EAGER_SOURCES, name in SINGLE_PASS_SOURCES

    def __call__(self, data):
        return self.build_source(pa.table(data), self.tmp_path_factory.mktemp("source"))

    def read_column(self, result, name):
        """Assert the type of `result`, and return its column `name` as a list."""
        assert type(result) is self.result_type
        to_arrow = pa.array if self.result_type is pd.DataFrame else pa.chunked_array
        return to_arrow(result[name]).to_pylist()


@pytest.fixture(params=ALL_SOURCES)
def make_source(request, tmp_path_factory):
    return SourceFactory(request.param, tmp_path_factory)


@pytest.fixture(params=EAGER_SOURCES)
def make_frame(request, tmp_path_factory):
    return SourceFactory(request.param, tmp_path_factory)


@pytest.fixture(params=EAGER_SOURCES | LAZY_SOURCES)
def make_rereadable(request, tmp_path_factory):
    return SourceFactory(request.param, tmp_path_factory)


@pytest.fixture(autouse=True)
def _use_synchronous_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small tables span several blocks, so that the key thresholds take effect."""
    monkeypatch.setattr(selection, "MAX_BLOCK_SIZE", 500)
