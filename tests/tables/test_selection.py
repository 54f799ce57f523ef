"""Row selection, compared with a full sort and with the exact distribution."""

import hashlib
import math
import random
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import MAX_WORD, StubRandom

from urnkit import sample_rows
from urnkit._tables.factorize import IntegerFactorizer
from urnkit._tables.grouped_top_k import GroupedTopK
from urnkit._tables.streaming import CandidateRowBuffer


def compute_log_key(word, weight):
    return math.log(-math.log1p(-((word >> 12) + 0.5) / 2**52)) - math.log(weight)


def select_by_sorting(group_codes, weights, words, sample_sizes):
    sorted_keys = sorted(
        (compute_log_key(word, weight), word, row)
        for row, (weight, word) in enumerate(zip(weights.tolist(), words.tolist(), strict=True))
        if weight
    )
    row_indices = np.array([row for *_, row in sorted_keys], np.int64)
    return [
        row
        for code, k in enumerate(sample_sizes)
        for row in row_indices[group_codes[row_indices] == code][:k]
    ]


WEIGHT_PATTERNS = {
    "equal": lambda rng, n: np.ones(n),
    "some zero": lambda rng, n: rng.integers(0, 3, n) * 1.0,
    "increasing": lambda rng, n: 1.05 ** np.arange(n),
    "every magnitude": lambda rng, n: 10.0 ** rng.uniform(-320, 305, n),
    "subnormal": lambda rng, n: rng.integers(1, 4, n) * 5e-324,
    "near overflow": lambda rng, n: rng.uniform(0.5, 1.7, n) * 1e308,
}


@pytest.mark.slow
@pytest.mark.parametrize("weight_pattern", WEIGHT_PATTERNS)
@pytest.mark.parametrize("word_bits", [64, 20])  # small words give close or tied log keys
@given(
    sample_sizes=st.lists(st.integers(0, 12) | st.just(2**63 - 1), min_size=1, max_size=5),
    block_sizes=st.lists(st.integers(0, 40), min_size=1, max_size=25),
    seed=st.integers(0, 1000),
)
def test_top_k_matches_a_full_sort(weight_pattern, word_bits, sample_sizes, block_sizes, seed):
    rng, offsets = np.random.default_rng(seed), np.cumsum([0, *block_sizes])
    group_codes = rng.integers(0, len(sample_sizes), offsets[-1], np.int64)
    weights = WEIGHT_PATTERNS[weight_pattern](rng, offsets[-1])
    words = rng.choice(2**20, offsets[-1], replace=False).astype(np.uint64)
    words <<= np.uint64(word_bits - 20)
    top_k = GroupedTopK()
    for k in sample_sizes:
        top_k.add_groups(1, k)
    for block in map(slice, offsets, offsets[1:], strict=False):
        top_k.add_rows(group_codes[block], weights[block], words[block])
        if rng.random() < 0.7:
            top_k.prune_candidates()
    expected = select_by_sorting(group_codes, weights, words, sample_sizes)
    assert top_k.select_top_k().row_indices.tolist() == expected


def test_threshold_never_rejects_a_row_at_the_boundary():
    """The smallest words give keys that underflow, and no margin but `LOG_THRESHOLD_MARGIN`."""
    for weight in [*np.geomspace(1e-300, 1e300, 100), 1.7e308]:
        top_k = GroupedTopK()
        top_k.add_groups(1, 1)
        for word in (2**12, 1, 0):  # the last two have equal log keys
            top_k.add_rows(np.zeros(1, np.int64), np.array([weight]), np.array([word], np.uint64))
            top_k.prune_candidates()
        assert top_k.select_top_k().words.tolist() == [0]


def test_pruning_discards_tied_rows_beyond_k():
    top_k = GroupedTopK()
    top_k.add_groups(1, 3)
    top_k.add_rows(np.zeros(99, np.int64), np.ones(99), np.full(99, 7, np.uint64))
    top_k.prune_candidates()
    assert top_k.candidate_count == 3


def test_thresholds_reject_most_rows():
    rng, top_k = np.random.default_rng(1), GroupedTopK()
    top_k.add_groups(2, 5)
    for _ in range(2):
        top_k.prune_candidates()
        group_codes = np.arange(3000, dtype=np.int64) % 2
        top_k.add_rows(group_codes, 1e9**group_codes, rng.bit_generator.random_raw(3000))
    assert top_k.candidate_count < 60


@pytest.mark.parametrize("word", [0, MAX_WORD])
def test_extreme_words_never_draw_a_zero_weight(word):
    frames = [pd.DataFrame({"w": [0, weight]}) for weight in (5e-324, 1e308, 1)]
    assert sample_rows(frames, 3, "w", rng=StubRandom(word))["w"].tolist() == [1e308, 1, 5e-324]


@pytest.mark.slow
@pytest.mark.parametrize("batch_sizes", [[5], [1, 0, 4], [0, 1, 1, 1, 1, 1, 0], [3, 2]])
def test_ordered_samples_match_the_distribution_for_any_batch_sizes(batch_sizes):
    weights, rng = [1, 2, 0, 3, 6], np.random.default_rng(1)
    frame = pl.DataFrame({"id": range(5), "w": weights})
    batches = [
        frame[start:][:size]
        for start, size in zip(np.cumsum([0, *batch_sizes]), batch_sizes, strict=False)
    ]
    samples = (tuple(sample_rows(batches, 2, "w", rng=rng)["id"]) for _ in range(500))
    assert_distribution(samples, compute_ordered_distribution(weights, 2))


@pytest.mark.slow
@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_ungrouped_eager_frame_matches_the_distribution(make_frame):
    frame, rng = make_frame({"id": [0, 1, 2], "w": [1, 2, 7]}), random.Random(1)
    samples = (tuple(np.asarray(sample_rows(frame, 2, "w", rng=rng)["id"])) for _ in range(600))
    assert_distribution(samples, compute_ordered_distribution([1, 2, 7], 2))


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({"k": 3, "by": "g"}, "06c5cbfb8189"),
        ({"k": 2, "by": "name"}, "dce292ad38a6"),
        ({"k": 900, "key": "id"}, "cfe890903934"),
        ({"frac": 0.13, "by": "name"}, "b000ac8af66f"),
    ],
)
def test_pinned_samples_with_pruning_and_the_group_code_cache(options, digest):
    row_indices = np.arange(20_000)
    frame = pl.DataFrame(
        {
            "id": row_indices,
            "g": row_indices * 7919 % 701,
            "w": row_indices % 1013 / (1 + row_indices % 17),
        }
    )
    frame = frame.with_columns(name=pl.format("group {}", "g"))
    for source in (frame.to_arrow(), list(frame.iter_slices(3000))):
        result = np.asarray(sample_rows(source, weights="w", **options, rng=1)["id"])
        assert hashlib.sha256(str(result.tolist()).encode()).hexdigest()[:12] == digest


def test_memory_is_bounded_by_a_few_batches_and_the_top_k(monkeypatch):
    batch_references, buffered_counts, original_add_rows = [], [], CandidateRowBuffer.add_rows

    def add_and_count_rows(self, *arguments):
        original_add_rows(self, *arguments)
        buffered_counts.append(self.row_count)

    monkeypatch.setattr(CandidateRowBuffer, "add_rows", add_and_count_rows)

    def generate_batches():
        for batch_index in range(60):
            assert sum(reference() is not None for reference in batch_references) <= 3
            # The weights increase, so that every row becomes a candidate.
            batch = pd.DataFrame({"g": np.arange(50) % 2, "w": 4.0**batch_index})
            batch_references.append(weakref.ref(batch))
            yield batch

    assert len(sample_rows(generate_batches(), 3, "w", by="g", rng=1)) == 6
    assert max(buffered_counts) <= 2 * (50 + 6)


@pytest.mark.slow
@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-99, 99), max_size=200)))
def test_factorizer_assigns_codes_in_order_of_first_appearance(blocks):
    factorizer, expected_codes = IntegerFactorizer(), {}
    for block in [*blocks, [i << 40 for i in range(600)], *blocks]:
        codes = factorizer.encode_values(np.array(block, np.int64)).tolist()
        assert codes == [expected_codes.setdefault(value, len(expected_codes)) for value in block]
    assert factorizer.unique_values[: factorizer.unique_count].tolist() == list(expected_codes)
