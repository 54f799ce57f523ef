"""`sample_rows` on Dask frames."""

from fractions import Fraction

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support.distributions import assert_distribution

from urnkit import sample_rows


@pytest.mark.slow
def test_distributed_scheduler_matches_local_schedulers(tmp_path):
    frame = pd.DataFrame({"id": np.arange(8000), "w": np.tile([1, 3], 4000)})
    frame["g"] = frame["id"] // 2
    frame["label"] = (frame["id"] % 7).astype(str)
    offsets = [0, 0, 1, 10, 10, 500, 501, 3001, 3001, 7000, 7999, 8000]
    for index in range(len(offsets) - 1):
        frame[offsets[index] : offsets[index + 1]].to_parquet(tmp_path / f"{index:02}.parquet")
    dask_frame = dd.read_parquet(tmp_path)
    keyed_options = {"weights": "w", "by": "label", "key": "id", "rng": 1}

    def draw_samples():
        for size_option in ({"k": 2}, {"frac": 0.01}):
            result = sample_rows(dask_frame.shuffle("g"), **size_option, **keyed_options)
            expected = sample_rows(frame, **size_option, **keyed_options)
            assert result["id"].tolist() == expected["id"].tolist()
        ungrouped = sample_rows(dask_frame, 50, "w", rng=1)
        return ungrouped, sample_rows(dask_frame, 1, "w", by="g", rng=1)

    cluster_options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    cluster_options["scheduler_kwargs"] = {"dashboard": False}
    with (
        LocalCluster(host="127.0.0.1", processes=True, **cluster_options) as cluster,
        Client(cluster),
    ):
        ungrouped, grouped = draw_samples()
    assert ungrouped["id"].nunique() == 50
    assert ungrouped.dtypes.equals(dask_frame.partitions[2].compute().dtypes)
    assert sorted(grouped["g"]) == list(range(4000))
    assert_distribution(grouped["w"], {1: Fraction(1, 4), 3: Fraction(3, 4)})
    for scheduler in ("synchronous", "threads"):
        with dask.config.set(scheduler=scheduler):
            for actual, expected in zip(draw_samples(), (ungrouped, grouped), strict=True):
                pd.testing.assert_frame_equal(actual, expected)
    assert not sample_rows(dask_frame, 50, "w", rng=2).equals(ungrouped)


def test_each_partition_is_read_once_and_has_an_independent_stream():
    read_indices = []

    def read_partition(index):
        read_indices.append(index)
        return pd.DataFrame({"id": range(1000)})

    dask_frame = dd.from_map(read_partition, range(20), meta={"id": int})
    assert sample_rows(dask_frame, 20, rng=1)["id"].nunique() > 10
    assert sorted(read_indices) == list(range(20))


def test_weights_series_may_depend_on_a_global_aggregate():
    frame = pd.DataFrame({"w": np.repeat([1.0, 100.0, 3.0], 100)}).rename_axis("id")
    dask_frame = dd.from_pandas(frame, 3)
    result = sample_rows(dask_frame, 20, dask_frame["w"] / dask_frame["w"].sum(), key="id", rng=1)
    pd.testing.assert_frame_equal(result, sample_rows(frame, 20, "w", key="id", rng=1))
    with pytest.raises(ValueError, match="partition 1, row 100 is -97"):
        sample_rows(dask_frame, 1, 3 - dask_frame["w"])


def test_unknown_categories_keep_the_categorical_dtype():
    dask_frame = dd.from_pandas(pd.DataFrame({"g": list("aabbca")}), 3).astype("category")
    result = sample_rows(dask_frame, 1, by="g")["g"]
    assert (result.dtype, result.tolist()) == ("category", ["a", "b", "c"])


@pytest.fixture
def csv_frame(tmp_path):
    """A frame whose index restarts at 0 in each partition. Half of the rows have zero weight."""
    weights = np.random.default_rng(1).permutation(200) % 2
    frame = pd.DataFrame({"id": range(200), "w": weights, "zero": 0})
    for index in range(4):
        frame[50 * index :][:50].to_csv(tmp_path / f"part-{index}.csv", index=False)
    return dd.read_csv(tmp_path / "part-*.csv")


ROW_TRANSFORMS = {
    "persist": lambda frame: frame.persist(),
    "fewer partitions": lambda frame: frame.repartition(npartitions=2),
    "more partitions": lambda frame: frame.repartition(npartitions=8),
    "shuffle": lambda frame: frame.shuffle("id"),
    "sort": lambda frame: frame.sort_values("w"),
    "filter": lambda frame: frame[frame.id > 7].reset_index(drop=True),
    "reverse": lambda frame: frame.map_partitions(lambda rows: rows[::-1].reset_index(drop=True)),
    "partitions": lambda frame: frame.partitions[::-1],
}


@pytest.mark.slow
@pytest.mark.parametrize("transform", ROW_TRANSFORMS.values(), ids=ROW_TRANSFORMS)
def test_weights_series_is_rejected_unless_alignment_is_guaranteed(csv_frame, transform):
    transformed = transform(csv_frame)
    for frame, weights in (
        (transformed, csv_frame.w * 2),
        (csv_frame, transformed.w * 2),
        (csv_frame, csv_frame.w + transformed.w),
    ):
        with pytest.raises(ValueError, match="cannot be reliably aligned"):
            sample_rows(frame, 60, weights)
    assert set(sample_rows(transformed, 60, transformed.w * 2)["w"]) == {1}


@pytest.mark.slow
def test_elementwise_weights_series_is_accepted(csv_frame):
    for weights in (
        np.sqrt(csv_frame.w),
        csv_frame.w.isin([1]),
        csv_frame.id.where(csv_frame.w > 0, -1).add(1).clip(upper=csv_frame.id.max().compute()),
        csv_frame[["w", "zero"]].sum(axis=1),
    ):
        for frame in (csv_frame, csv_frame[["w"]], csv_frame.assign(extra=1)):
            result = sample_rows(frame, 60, weights)
            assert (list(result), set(result["w"])) == (list(frame.columns), {1})
    with pytest.raises(ValueError, match="cannot be reliably aligned"):
        sample_rows(csv_frame, 60, csv_frame.w.persist())
    filtered = csv_frame[csv_frame.id % 3 > 0]
    with pytest.raises(ValueError, match="different indexes"):
        sample_rows(filtered, 60, filtered.w.reset_index(drop=True))


@pytest.mark.parametrize("size_option", [{"k": 1}, {"frac": 0.5}])
@pytest.mark.parametrize("dtype", [object, None, "category"])
def test_partitions_with_string_and_non_string_groups_are_rejected(size_option, dtype):
    frames = [pd.DataFrame({"g": pd.Series([g, g], dtype=dtype)}) for g in [7] * 8 + ["7"]]
    with dask.config.set({"dataframe.convert-string": False}):
        dask_frame = dd.from_map(
            frames.__getitem__, range(9), meta=frames[0], enforce_metadata=False
        )
        with pytest.raises(
            ValueError, match="'g' has string values in partition 8, and non-string"
        ):
            sample_rows(dask_frame, **size_option, by="g")
