"""Sampling with `key=`. The rows are guaranteed across releases: never change the pinned values."""

import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, to_tuples

from urnkit import sample_rows
from urnkit._tables import duplicate_keys
from urnkit._tables.key_hash import KeyHash

IDS = np.arange(-500, 1500)
DATA = {
    "id": IDS,
    "name": ["é" * (i % 11) + f"n{i}" for i in IDS],
    "g": [f"g{i % 3}" for i in IDS],
    "w": IDS % 5,
}
PINNED_SAMPLES = [
    ({"k": 5, "key": "id", "rng": 0}, [511, 1477, 57, -258, 73]),
    ({"k": 5, "key": "name", "weights": "w", "rng": 2**70}, [1497, 337, -282, 213, 708]),
    (
        {"k": 2, "key": "id", "weights": "w", "by": "g", "rng": 2027},
        [-33, 888, 919, -389, 872, 914],
    ),
]


@pytest.fixture(scope="module")
def reference_sort_key():
    """The reference implementation in docs/tables.md."""
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")
    code_blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    [code] = [block for block in code_blocks if "def compute_sort_key" in block]
    namespace = {}
    exec(code, namespace)
    return namespace["compute_sort_key"]


def sample_ids(data, *arguments, **options):
    return sample_rows(pa.table(data), *arguments, **options)["id"].to_pylist()


@pytest.mark.slow
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("options", "expected"), PINNED_SAMPLES)
def test_every_source_and_order_gives_the_pinned_rows(make_source, options, expected):
    for order in (np.arange(len(IDS)), np.random.default_rng(1).permutation(len(IDS))):
        source = make_source(pa.table(DATA).take(order))
        assert make_source.read_column(sample_rows(source, **options), "id") == expected


@pytest.mark.parametrize("key", ["id", "name"])
@pytest.mark.parametrize("seed", [0, 7, 10**30])
def test_rows_match_the_documented_reference_implementation(reference_sort_key, key, seed):
    rows = [row for row in pa.table(DATA).to_pylist() if row["w"]]
    rows.sort(key=lambda row: reference_sort_key(seed, row[key], row["w"]))
    assert sample_ids(DATA, len(rows), "w", key=key, rng=seed) == [row["id"] for row in rows]


@pytest.mark.parametrize(
    "keys",
    [
        [0, 1, 2, 100, 127],
        [0, -1, -(2**63), 2**63 - 1, 5],
        [0, 2**63, 2**64 - 1, 7, 8],
        ["", "\0", "12345678", "12345678\0", "\U0001f600" * 9],
    ],
)
def test_key_dtype_does_not_affect_the_sample(reference_sort_key, keys):
    if isinstance(keys[0], str):
        arrow_arrays = [
            pa.array(keys, dtype) for dtype in (pa.string(), pa.large_string(), pa.string_view())
        ]
        arrow_arrays.append(pa.array(["sliced off", *keys])[1:])
        polars_columns = [
            pl.Series(keys, dtype=dtype) for dtype in (pl.Categorical, pl.Enum(keys[::-1]))
        ]
        pandas_inputs = [pd.array(keys, "string[python]")]
    else:
        dtypes = [np.int8, np.uint16, np.int64, np.uint64]
        dtypes = [
            dtype
            for dtype in dtypes
            if np.iinfo(dtype).min <= min(keys) and max(keys) <= np.iinfo(dtype).max
        ]
        pandas_inputs = [np.array(keys, dtype) for dtype in dtypes]
        arrow_arrays = [
            *map(pa.array, pandas_inputs),
            pa.array(map(Decimal, keys), pa.decimal128(38)),
        ]
        polars_columns = [*map(pl.Series, pandas_inputs), pl.Series(keys, dtype=pl.Int128)]
        pandas_inputs.append(pd.Categorical(pandas_inputs[0]))
    frames = [
        pa.table({"key": array, "id": range(5)})
        for array in [*arrow_arrays, arrow_arrays[0].dictionary_encode()]
    ]
    frames += [pl.DataFrame({"key": column, "id": range(5)}) for column in polars_columns]
    frames += [pd.DataFrame({"key": pd.Series(array), "id": range(5)}) for array in pandas_inputs]
    frames.append(pd.DataFrame({"id": range(5)}, pd.Index(keys, object, name="key")))
    for seed in range(3):
        expected = sorted(range(5), key=lambda row: reference_sort_key(seed, keys[row]))
        for frame in frames:
            result = sample_rows(frame, 5, key="key", rng=np.int8(seed))
            assert np.asarray(result["id"]).tolist() == expected


def test_sample_is_stable_when_k_or_the_table_grows():
    full_sample = sample_ids(DATA, 50, "w", key="id", rng=3)
    assert sample_ids(DATA, 80, "w", key="id", rng=3)[:50] == full_sample
    prefix_sample = sample_ids(pa.table(DATA)[:1200], 50, "w", key="id", rng=3)
    common_ids = [key for key in full_sample if key in IDS[:1200]]
    assert 0 < len(common_ids) < 50
    assert common_ids == prefix_sample[: len(common_ids)]


@pytest.mark.slow
@pytest.mark.parametrize("make_key", [int, lambda i: i << 32, str, "customer-{:012}".format])
def test_consecutive_keys_give_the_exact_distribution(make_key):
    weights, indices = [1, 2, 3, 4], np.arange(4 * TRIAL_COUNT)
    data = {"key": [*map(make_key, indices.tolist())], "id": indices % 4, "g": indices // 4}
    result = sample_ids(
        {**data, "w": np.tile(weights, TRIAL_COUNT)}, 3, "w", by="g", key="key", rng=1
    )
    assert_distribution(
        to_tuples(np.reshape(result, (-1, 3))), compute_ordered_distribution(weights, 3)
    )


@pytest.mark.slow
@pytest.mark.parametrize("use_strings", [False, True])
def test_consecutive_seeds_are_independent(use_strings):
    def compute_order(seed):
        key_hash = KeyHash(seed)
        if use_strings:
            return key_hash.hash_strings(
                np.frombuffer(b"012", np.uint8), np.arange(4, dtype=np.int64)
            ).argsort()
        return key_hash.hash_integers(np.arange(3, dtype=np.uint64)).argsort()

    orders = list(to_tuples([compute_order(seed) for seed in range(2 * TRIAL_COUNT)]))
    distribution = {
        (a, b): Fraction(1, 36)
        for a in compute_ordered_distribution([1] * 3, 3)
        for b in compute_ordered_distribution([1] * 3, 3)
    }
    assert_distribution(zip(orders[::2], orders[1::2], strict=True), distribution)


@pytest.fixture(params=[False, True], ids=["unpruned", "pruned"])
def is_pruned(request, monkeypatch):
    """If True, `DuplicateKeyTracker` prunes its words between batches, even for small sources."""
    if request.param:
        monkeypatch.setattr(
            duplicate_keys.DuplicateKeyTracker, "needs_pruning", lambda self: self.word_count > 0
        )
    return request.param


@pytest.mark.slow
@pytest.mark.usefixtures("is_pruned")
def test_duplicated_sampled_key_is_rejected(make_source):
    first_key, *_, last_key = sample_ids({"id": range(40)}, 40, key="id", rng=1)
    for k, keys in (
        (2, [first_key, *range(40)]),
        (1, [first_key, *range(40)]),
        (1, [*range(40), first_key]),
    ):
        with pytest.raises(ValueError, match=f"key {first_key} is duplicated in column 'id'"):
            sample_rows(make_source({"id": keys}), k, key="id", rng=1)
    with pytest.raises(ValueError, match="key 'a' is duplicated"):
        sample_rows(make_source({"id": ["a", "a"], "g": [1, 2]}), 1, "g", by="g", key="id", rng=1)
    for weights in (None, "w"):
        result = sample_rows(
            make_source({"id": [last_key, *range(40)], "w": [1] * 41}), 1, weights, key="id", rng=1
        )
        assert make_source.read_column(result, "id") == [first_key]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"k": 1, "weights": "w"}, {"k": {0: 0, 1: 1}, "by": "g"}])
@pytest.mark.parametrize("duplicate_is_first", [False, True])
def test_duplicate_key_in_an_undrawable_row_is_detected(
    make_source, is_pruned, options, duplicate_is_first
):
    table = pa.table({"id": [*range(40), 0], "w": [1] + [0] * 40, "g": [1] + [0] * 40})
    source = make_source(table[::-1] if duplicate_is_first else table)
    if make_source.is_single_pass and is_pruned and duplicate_is_first:
        assert make_source.read_column(sample_rows(source, **options, key="id", rng=1), "w") == [1]
    else:
        with pytest.raises(ValueError, match="key 0 is duplicated"):
            sample_rows(source, **options, key="id", rng=1)


@pytest.mark.slow
def test_duplicate_key_with_a_larger_weight_is_detected(make_source):
    data, rejected_seeds = {"id": [1, 1, 2], "w": [1, 2, 1]}, []
    for seed in range(6):
        if sample_ids({"id": [1, 2], "w": [2, 1]}, 1, "w", key="id", rng=seed) == [1]:
            with pytest.raises(ValueError, match="key 1 is duplicated"):
                sample_rows(make_source(data), 1, "w", key="id", rng=seed)
            rejected_seeds.append(seed)
    assert rejected_seeds


def test_pruning_retains_at_most_two_occurrences_of_each_target_word(monkeypatch):
    monkeypatch.setattr(duplicate_keys, "PRUNE_THRESHOLD", 100)
    tracker = duplicate_keys.DuplicateKeyTracker()
    tracker.add_words(np.array([5, 7, 2**63], np.uint64))
    assert not tracker.needs_pruning()
    tracker.add_words(np.ones(100, np.uint64))
    assert tracker.needs_pruning()
    tracker.prune_words(np.array([1, 2, 2**63], np.uint64))
    assert np.concatenate(tracker.chunks).tolist() == [1, 1, 2**63]
    assert tracker.needs_pruning() is False


def test_source_is_reread_after_the_tracker_is_pruned(monkeypatch):
    monkeypatch.setattr(duplicate_keys, "PRUNE_THRESHOLD", 100)
    row_count = 150
    indices = np.arange(row_count)
    frame = pl.DataFrame({"id": indices % (row_count - 1), "w": indices == row_count - 1})
    with pytest.raises(ValueError, match="key 0 is duplicated"):
        sample_rows([frame[:-1], frame[-1:]], 1, "w", key="id", rng=1)


@pytest.mark.parametrize("last_keys", [[], [0], [149], [150, 150], [151, 150, 151]])
def test_duplicate_after_increasing_keys_is_detected(monkeypatch, last_keys):
    monkeypatch.setattr(duplicate_keys, "PRUNE_THRESHOLD", 100)
    keys = [*range(150), *last_keys]
    frame = pl.DataFrame({"id": keys, "w": np.arange(len(keys)) == len(keys) - 1})
    batches = [frame[:120], frame[120:150], frame[150:]]
    if last_keys:
        with pytest.raises(ValueError, match=f"key {keys[-1]} is duplicated"):
            sample_rows(batches, 1, "w", key="id", rng=1)
    else:
        assert sample_rows(batches, 1, "w", key="id", rng=1)["id"].to_list() == [149]


def test_duplicate_of_a_candidate_is_detected_in_one_pass_after_pruning(monkeypatch):
    monkeypatch.setattr(duplicate_keys, "PRUNE_THRESHOLD", 100)
    frame = pl.DataFrame({"id": range(150), "w": np.arange(150) == 7})
    with pytest.raises(ValueError, match="key 7 is duplicated"):
        sample_rows(iter([frame, frame[7:8].with_columns(w=False)]), 1, "w", key="id", rng=1)


@pytest.mark.slow
def test_null_key_error_names_the_row(make_source):
    location = "partition 6, row 3" if "Dask" in make_source.name else "row 5"
    with pytest.raises(ValueError, match=f"key of {location} is null, in column 'id'"):
        sample_rows(make_source({"id": [*"abcde", None, "f"], "x": range(7)}), 1, key="id", rng=1)


def test_unsupported_key_types_and_seeds_are_rejected(make_frame):
    for keys in ([0.5, 1.0], [True, False], [b"a", b"b"], np.array([1, 2], "datetime64[us]")):
        with pytest.raises(TypeError, match=r"key of row 0 is .*all integers, all strings"):
            sample_rows(make_frame({"id": keys}), 1, key="id", rng=1)
    for rng in (None, np.random.default_rng(1), [1], 1.0):
        with pytest.raises(TypeError, match="rng must be an integer seed"):
            sample_rows(make_frame({"id": [1]}), 1, key="id", rng=rng)
    with pytest.raises(ValueError, match="non-negative"):
        sample_rows(make_frame({"id": [1]}), 1, key="id", rng=-1)


def test_mixed_and_out_of_range_keys_are_rejected():
    with pytest.raises(TypeError, match="row 1 is '2'"):
        sample_rows(pd.DataFrame({"id": [1, "2"]}), 1, key="id", rng=1)
    with pytest.raises(ValueError, match=r"row 1 .*64 bits"):
        sample_rows(pd.DataFrame({"id": [1, 2**64]}), 1, key="id", rng=1)


def test_duplicate_search_accepts_unaligned_words():
    words = np.arange(5000, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    unaligned = np.frombuffer(b"\0" + words.tobytes(), np.uint64, offset=1)
    assert not unaligned.flags.aligned
    assert duplicate_keys.find_first_duplicate([unaligned], words[:3]) is None
    assert duplicate_keys.find_first_duplicate([unaligned, words[2:3]], words[:3]) == 2
