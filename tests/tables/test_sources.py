"""Behaviour common to every type of source, tested with the real engines."""

import numpy as np
import pyarrow as pa
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import to_tuples

from urnkit import ExhaustedError, sample_rows


@pytest.mark.slow
@pytest.mark.parametrize("weights", [[3, 0, 2, 1], [1e300, 1e-300, 3e-300, 0], None])
def test_each_group_matches_the_distribution(make_source, weights):
    group_count = 1500
    data = {"id": np.repeat(range(4), group_count), "g": np.tile(range(group_count), 4)}
    source = make_source({**data, "w": np.repeat(weights or [0] * 4, group_count)})
    result = sample_rows(source, 2, weights and "w", by="g", rng=1)
    assert make_source.read_column(result, "g") == np.repeat(range(group_count), 2).tolist()
    distribution = compute_ordered_distribution(weights or [1] * 4, 2)
    assert_distribution(
        to_tuples(np.reshape(make_source.read_column(result, "id"), (group_count, 2))), distribution
    )


@pytest.mark.slow
@pytest.mark.usefixtures("small_blocks")
def test_groups_in_later_blocks_match_the_distribution(make_source):
    """The rows are sorted by group, so most groups start after others have low thresholds."""
    group_count, weights = 1000, [1, 4, 0, 2, 3]
    labels = np.repeat([f"group {index}" for index in range(group_count)], 5)
    data = {"id": np.tile(range(5), group_count), "g": labels, "w": np.tile(weights, group_count)}
    result = sample_rows(make_source(data), 2, "w", by="g", rng=2)
    assert make_source.read_column(result, "g")[::2] == labels[::5].tolist()
    assert_distribution(
        to_tuples(np.reshape(make_source.read_column(result, "id"), (-1, 2))),
        compute_ordered_distribution(weights, 2),
    )


@pytest.mark.slow
def test_null_is_a_group_and_small_groups_return_all_drawable_rows(make_source):
    data = {
        "id": [0, 1, 2, 3, 4, 5],
        "a": ["x", None, "x", None, "y", None],
        "b": [1, None, 1, None, 1, 2],
        "w": [1.0, 1.0, 1e-200, 1e-200, 0, 1e-100],
    }

    def sample_ids(*arguments, **options):
        return make_source.read_column(sample_rows(make_source(data), *arguments, **options), "id")

    assert sample_ids(1, "w", by="a") == [0, 1]
    assert sample_ids(1, "w", by=["a", "b"]) == sample_ids(1, "w", by=("b", "a")) == [0, 1, 5]
    assert sample_ids(10**30, "w", by="b") == [0, 2, 1, 3, 5]
    assert sample_ids(0, "w", by="a") == sample_ids(0, "w") == []
    counts = {"x": 1, None: 2, "y": 10**30, "absent": 1}
    assert sample_ids(counts, "w", by="a", strict=False) == [0, 1, 5]
    assert sample_ids({("x",): 0, (None,): 1, ("y",): 0}, "w", by=["a"]) == [1]
    counts = {("x", 1): 2, (None, None): 0, ("y", 1): 0, (None, 2): 1}
    assert sample_ids(counts, "w", by=["a", "b"]) == [0, 2, 5]
    with pytest.raises(KeyError, match="no count for the group 'y'"):
        sample_ids({"x": 1, None: 1}, "w", by="a")


@pytest.mark.slow
def test_empty_source_gives_an_empty_frame(make_rereadable):
    empty_data = {"g": pa.array([], pa.int64()), "w": pa.array([], pa.float64())}
    for options in ({"k": 0}, {"k": 1, "by": "g"}, {"frac": 0.5}, {"frac": 0.5, "by": "g"}):
        for key in (None, "g"):
            result = sample_rows(
                make_rereadable(empty_data), weights="w", key=key, rng=1, **options
            )
            assert (type(result), result.shape) == (make_rereadable.result_type, (0, 2))
    with pytest.raises(ExhaustedError, match="only 0"):
        sample_rows(make_rereadable(empty_data), 1)


@pytest.mark.slow
def test_frac_counts_rows_with_zero_weight(make_rereadable):
    source = make_rereadable({"g": [1] * 4, "w": [0, 0, 1, 1]})
    assert len(sample_rows(source, weights="w", frac=0.5)) == 2
    assert len(sample_rows(source, weights="w", frac=0.75, by="g")) == 2
    with pytest.raises(ExhaustedError, match="cannot draw 3: only 2"):
        sample_rows(source, weights="w", frac=0.75)


@pytest.mark.slow
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize(
    ("invalid_weight", "expected_text"), [(None, "null"), (-1, "-1"), (np.inf, "inf")]
)
def test_invalid_weight_error_names_the_row_within_the_source(
    make_source, by, invalid_weight, expected_text
):
    weights = [1.5] * 1400
    weights[1100] = invalid_weight
    location = "partition 6, row 700" if "Dask" in make_source.name else "row 1100"
    with pytest.raises(ValueError, match=f"of {location} is {expected_text}"):
        sample_rows(make_source({"w": weights, "g": [0] * 1400}), 1, "w", by=by)


@pytest.mark.slow
def test_invalid_arguments_are_rejected(make_source):
    with pytest.raises(ValueError, match="overflows float64"):
        sample_rows(make_source({"w": [1e308, 1.5, 1e308]}), 1, "w")
    with pytest.raises(TypeError, match=r"row \d is '[abc]'"):
        sample_rows(make_source({"w": ["a", "b", "c"]}), 1, "w")
    with pytest.raises(ExhaustedError, match="only 2"):
        sample_rows(make_source({"w": [0, 5, 0, 2]}), 3, "w")
    for parameter_name in ("weights", "by", "key"):
        with pytest.raises(KeyError, match=r"no column 'x'; the columns are \['w'\]"):
            sample_rows(make_source({"w": [1]}), 1, **{parameter_name: "x"}, rng=1)
    if not make_source.is_eager:
        with pytest.raises(TypeError, match="must be a column name"):
            sample_rows(make_source({"w": [1]}), 1, [1])
    if make_source.is_single_pass:
        with pytest.raises(TypeError, match="only once; pass k"):
            sample_rows(make_source({"w": [1]}), frac=0.5)


@pytest.mark.slow
def test_signed_zeros_are_one_group(make_source):
    assert len(sample_rows(make_source({"g": [0.0, -0.0, 1.5, -0.0]}), 1, by="g")) == 2


@pytest.mark.slow
def test_nans_are_one_group(make_source):
    source = make_source({"g": [np.nan, -np.nan, 1.5, np.nan], "x": [1] * 4})
    assert len(sample_rows(source, 1, by="g")) == 2


@pytest.mark.slow
def test_batch_boundaries_do_not_affect_a_seeded_sample(make_source):
    if "Dask" not in make_source.name:
        data = {"id": range(300), "g": np.arange(300) % 7, "w": np.arange(300) + 0.5}
        expected = sample_rows(pa.table(data), 3, "w", by="g", rng=4)["id"].to_pylist()
        assert (
            make_source.read_column(sample_rows(make_source(data), 3, "w", by="g", rng=4), "id")
            == expected
        )
