"""Compare `sample_rows` and `split_rows` with their peers: python tests/benchmarks/table_timing.py

Every implementation may use all cores. A case runs if its label contains every argument.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow.dataset as ds
from sklearn.model_selection import train_test_split
from timing import (
    ROUND_COUNT,
    WEIGHT_DISTRIBUTIONS,
    format_duration,
    generate_weights,
    measure_best_times,
)

ROW_COUNT = 10**7
SOURCE_SETUPS = {
    "a Polars scan": "import polars as pl; source = pl.scan_parquet(files)",
    "DuckDB": "import duckdb; source = duckdb.read_parquet(files)",
    "an Arrow dataset": "import pyarrow.dataset as ds; source = ds.dataset(files)",
    "Dask": "import dask.dataframe as dd; source = dd.read_parquet(files, split_row_groups=8)",
}
PROGRAM_TEMPLATE = """
import time, urnkit
files = {files!r}
{source}
start = time.perf_counter()
assert len(urnkit.sample_rows(source, 10, "w", by={by!r}, rng=1)) > 0
status = dict(line.split(":") for line in open("/proc/self/status"))
print(time.perf_counter() - start, status["VmHWM"].split()[0])
"""


def generate_frame(
    distribution, group_count=1000, string_groups=False, row_count=ROW_COUNT, shuffle_ids=False
):
    """Return a five-column Polars frame with the group in `g` and the weight in `w`."""
    rng = np.random.default_rng(3)
    frame = pl.DataFrame(
        {
            "id": np.arange(row_count, dtype=np.int64),
            "g": rng.integers(0, group_count, row_count),
            "w": generate_weights(distribution, row_count),
            "x": rng.random(row_count),
            "y": rng.random(row_count),
        }
    )
    if shuffle_ids:
        frame = frame.with_columns(id=rng.permutation(row_count))
    return frame.with_columns(g=pl.format("group {}", "g")) if string_groups else frame


def sample_groups_with_polars(frame, fraction):
    """The fastest Polars query: sample each group's row indices, and gather those rows."""
    groups = frame.with_row_index().group_by("g").agg(pl.col("index").sample(fraction=fraction))
    return frame[groups["index"].explode()]


def split_with_polars(frame, fraction):
    rows, count = frame.sample(fraction=1, shuffle=True), round(fraction * len(frame))
    return rows.slice(0, count), rows.slice(count)


def sample_with_duckdb(table):
    """The fastest DuckDB query: one aggregate that keeps each group's 10 smallest random keys."""
    query = (
        "select unnest(min_by(t, -ln(1 - random()) / w, 10), recursive := true) from t group by g"
    )
    return table.query("t", query).to_arrow_table()


def build_namespace(frame, path):
    frame.write_parquet(path)
    namespace = {
        "pl": pl,
        "sample_with_duckdb": sample_with_duckdb,
        "polars": frame,
        "arrow": frame.to_arrow(),
    }
    namespace |= {"scan": pl.scan_parquet(path), "relation": duckdb.read_parquet(str(path))}
    namespace |= {"dataset": ds.dataset(path), "pandas": frame.to_pandas()}
    namespace |= {"train_test_split": train_test_split, "split_with_polars": split_with_polars}
    namespace |= {"sample_groups_with_polars": sample_groups_with_polars}
    namespace |= {"labels": frame["g"].to_numpy(), "test_count": len(frame) // 5}
    return namespace | {"in_memory": duckdb.from_arrow(namespace["arrow"])}


GROUPED_TEMPLATE = "sample_rows({}, 10, 'w', by='g')"
PARQUET_PEER = ("DuckDB `min_by`", "sample_with_duckdb(relation)")
IN_MEMORY_PEER = ("DuckDB `min_by`", "sample_with_duckdb(in_memory)")
HASH_TOP_K_STATEMENT = (
    "scan.bottom_k(1000, by=-(1 - pl.col('id').hash(1) / 2.0**64).log() / pl.col('w'))"
)
GROUPED_LABEL = "10 of each of 1,000 groups"
KEY_LABEL = "Parquet by a Polars scan: 1,000 rows, by `key=`"
KEY_STATEMENTS = (
    "sample_rows(scan, 1000, 'w', key='id', rng=1)",
    ("Polars `hash` and `bottom_k`", f"{HASH_TOP_K_STATEMENT}.collect(engine='streaming')"),
)
MAIN_CASES = [
    (f"Parquet by a Polars scan: {GROUPED_LABEL}", GROUPED_TEMPLATE.format("scan"), PARQUET_PEER),
    (f"Polars frame: {GROUPED_LABEL}", GROUPED_TEMPLATE.format("polars"), IN_MEMORY_PEER),
    (
        "Parquet by a Polars scan: 1,000 rows",
        "sample_rows(scan, 1000, 'w')",
        ("only reading the batches", "for batch in scan.collect_batches(): pass"),
    ),
    (f"{KEY_LABEL}, increasing keys", *KEY_STATEMENTS),
]
OTHER_SOURCE_CASES = [
    (f"Parquet by DuckDB: {GROUPED_LABEL}", GROUPED_TEMPLATE.format("relation"), PARQUET_PEER),
    (
        f"Parquet by an Arrow dataset: {GROUPED_LABEL}",
        GROUPED_TEMPLATE.format("dataset"),
        PARQUET_PEER,
    ),
    (f"pandas frame: {GROUPED_LABEL}", GROUPED_TEMPLATE.format("pandas"), IN_MEMORY_PEER),
    (f"Arrow table: {GROUPED_LABEL}", GROUPED_TEMPLATE.format("arrow"), IN_MEMORY_PEER),
]
SPLIT_CASES = [
    (
        f"{name} frame: split 80 to 20, in 10 strata",
        f"split_rows({name.lower()}, [0.8, 0.2], by='g')",
        (
            "scikit-learn `train_test_split`",
            f"train_test_split({name.lower()}, test_size=0.2, stratify={name.lower()}['g'])",
        ),
    )
    for name in ("pandas", "Polars")
]
GROUPED_FRACTION_CASES = [
    (
        f"{name} frame of 1,000,000 rows: `frac=0.3` of 25 groups",
        f"sample_rows({name.lower()}, frac=0.3, by='g')",
        peer,
    )
    for name, peer in (
        ("Polars", ("Polars `group_by` and `sample`", "sample_groups_with_polars(polars, 0.3)")),
        ("pandas", ("pandas `groupby` and `sample`", "pandas.groupby('g').sample(frac=0.3)")),
    )
]


def list_uniform_cases(row_count):
    prefix = f"Polars frame of {row_count:,} rows"
    # `shuffle=True` gives the rows in random order, as `sample_rows` does.
    sample_peer = ("Polars `sample`", "polars.sample(fraction=0.5, shuffle=True)")
    split_peer = ("Polars shuffle and slice", "split_with_polars(polars, 0.8)")
    return [
        (f"{prefix}: `frac=0.5`", "sample_rows(polars, frac=0.5)", sample_peer),
        (f"{prefix}: split `[0.8, 0.2]`", "split_rows(polars, [0.8, 0.2])", split_peer),
        (f"{prefix}: split `[..., 0.2]`", "split_rows(polars, [..., 0.2])", split_peer),
    ]


def list_index_cases(row_count):
    prefix = f"Indices of {row_count:,} rows: split `[..., 0.2]`"
    statement = "split_rows(len(labels), [..., 0.2], by={}, rng=rng)"
    permutation = "order = rng.permutation(len(labels)); order[:test_count], order[test_count:]"
    scikit_learn = "train_test_split(np.arange(len(labels)), test_size=0.2, stratify={})"
    return [
        (prefix, statement.format(None), ("NumPy `Generator.permutation`", permutation)),
        *[
            (
                prefix + suffix,
                statement.format(labels),
                ("scikit-learn `train_test_split`", scikit_learn.format(labels)),
            )
            for suffix, labels in ((", unstratified", None), (", in 25 strata", "labels"))
        ],
    ]


def generate_cases():
    """Yield (frame factory, cases), where a case is (label, statement, (peer, peer statement))."""
    for distribution in WEIGHT_DISTRIBUTIONS:
        yield (
            partial(generate_frame, distribution),
            MAIN_CASES + OTHER_SOURCE_CASES * (distribution == "lognormal"),
        )
    for name, options in (
        ("1,000 string groups", {"string_groups": True}),
        ("200,000 groups", {"group_count": 200_000}),
    ):
        cases = [(label.replace("1,000 groups", name), *rest) for label, *rest in MAIN_CASES[:2]]
        yield partial(generate_frame, "lognormal", **options), cases
    yield partial(generate_frame, "uniform", group_count=10), SPLIT_CASES
    yield (
        partial(generate_frame, "lognormal", shuffle_ids=True),
        [(f"{KEY_LABEL}, shuffled keys", *KEY_STATEMENTS)],
    )
    for row_count, grouped_cases in ((10**6, GROUPED_FRACTION_CASES), (1000, [])):
        yield (
            partial(generate_frame, "uniform", group_count=25, row_count=row_count),
            grouped_cases + list_uniform_cases(row_count) + list_index_cases(row_count),
        )


def run_benchmarks(filters=()):
    """Return each case's result for the weight distribution with the lowest speedup."""
    worst_results = {}
    with tempfile.TemporaryDirectory() as directory:
        for make_frame, cases in generate_cases():
            cases = [case for case in cases if all(text in case[0] for text in filters)]
            if not cases:
                continue
            namespace = build_namespace(make_frame(), Path(directory, "rows.parquet"))
            statements = list(
                {
                    code: 0
                    for _, statement, (_, peer_statement) in cases
                    for code in (statement, peer_statement)
                }
            )
            round_count = 3 if len(namespace["polars"]) == ROW_COUNT else ROUND_COUNT
            best_times = measure_best_times(statements, namespace, round_count=round_count)
            times = dict(zip(statements, best_times, strict=True))
            for label, statement, (peer, peer_statement) in cases:
                result = {
                    "label": label,
                    "urnkit_seconds": times[statement],
                    "peer": peer,
                    "peer_seconds": times[peer_statement],
                }
                worst_results[label] = min(
                    worst_results.get(label, result), result, key=compute_speedup
                )
    return list(worst_results.values())


def compute_speedup(result):
    return result["peer_seconds"] / result["urnkit_seconds"]


def measure_resources(filters=()):
    """Return (label, time and peak memory) for each source, measured in a new process on Linux.

    The larger inputs list the same Parquet file several times.
    """
    runs = [(source, 1000, copy_count) for source in SOURCE_SETUPS for copy_count in (1, 10)]
    runs += [("a Polars scan", 200_000, copy_count) for copy_count in (1, 10)]
    results = []
    with tempfile.TemporaryDirectory() as directory:
        for source, group_count, copy_count in runs:
            label = (
                f"10 of each of {group_count:,} groups, "
                f"{10 * copy_count} million Parquet rows by {source}"
            )
            if all(text in label for text in filters):
                path = Path(directory, f"{group_count}.parquet")
                if not path.exists():
                    generate_frame("lognormal", group_count).write_parquet(path)
                program = PROGRAM_TEMPLATE.format(
                    files=[str(path)] * copy_count, source=SOURCE_SETUPS[source], by="g"
                )
                output = subprocess.check_output([sys.executable, "-c", program])
                *_, seconds, peak_kilobytes = output.split()
                duration, peak_megabytes = (
                    format_duration(float(seconds)),
                    int(peak_kilobytes) / 1024,
                )
                results.append((label, f"{duration}, peak {peak_megabytes:.0f} MB"))
    return results


if __name__ == "__main__":
    for result in run_benchmarks(sys.argv[1:]):
        urnkit_time = format_duration(result["urnkit_seconds"])
        peer_time = format_duration(result["peer_seconds"])
        description = f"{result['label']}, beside {result['peer']}"
        print(f"{compute_speedup(result):5.2f} {urnkit_time:>8} {peer_time:>8}  {description}")
    for label, measured in measure_resources(sys.argv[1:]):
        print(f"{measured:>23}  {label}")
