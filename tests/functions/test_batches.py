"""`sample_many`: shapes, exclusions and padding, with each of its kernels."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from support.distributions import (
    DISTRIBUTION_CASES,
    assert_distribution,
    compute_ordered_distribution,
)
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom, to_tuples

import urnkit
from urnkit import Arithmetic, ExhaustedError, sample, sample_many
from urnkit._core.random_source import as_random_source
from urnkit._functions.batch_rows import RowBlockSampler
from urnkit._inputs.exclusions import as_exclusions
from urnkit._inputs.weight_matrix import as_weight_matrix
from urnkit._inputs.weight_vector import wrap_float64_view
from urnkit._kernels.batched_keys import sample_rows_by_keys
from urnkit._kernels.shared_tables import SharedTableSampler
from urnkit._kernels.thresholds import compute_max_table_count
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.sum_tree import SumTreeSampler


def make_shared_table_kernel(sampler_class, max_table_count=None):
    def run_kernel(weights, k, row_count, exclude=None):
        excluded = exclude and as_exclusions(exclude, len(weights), 1)[1]
        drawn = np.empty((row_count, k), np.int64)
        sampler = SharedTableSampler(
            weights,
            k,
            sampler_class,
            max_table_count or compute_max_table_count(len(weights), row_count * k),
        )
        sampler.sample_rows(k, row_count, excluded, as_random_source(1), drawn.ravel().data)
        return drawn

    return run_kernel


def sample_by_batched_keys(weights, k, row_count):
    drawn = np.empty((row_count, k), np.int64)
    weight_vector = wrap_float64_view(weights.data, False)
    source, output = as_random_source(1), drawn.ravel().data
    completed_count = sample_rows_by_keys(
        weight_vector, len(weights), 0, k, row_count, source, output
    )
    assert completed_count == row_count
    return drawn


def sample_by_simd_rows(weights, k, row_count):
    drawn = np.empty((row_count, k), np.int64)
    matrix = as_weight_matrix(weights, len(weights), False)
    sampler = RowBlockSampler(
        matrix, k, len(weights), None, as_random_source(1), drawn.ravel().data
    )
    sampler.sample_rows(0, row_count, False)
    return drawn


def sample_from_tiled_weights(weights, k, row_count):
    """Use the SIMD kernel, with its scalar fallback for the rows that it cannot complete."""
    return sample_many(len(weights), k, np.tile(weights, (row_count, 1)), rng=1)


def sample_row_by_row(weights, k, row_count):
    rng = np.random.default_rng(1)
    return np.array([sample(len(weights), k, weights, rng=rng) for _ in range(row_count)])


SHARED_TABLE_KERNELS = {
    "one tree": make_shared_table_kernel(SumTreeSampler, 1),
    "one table": make_shared_table_kernel(AliasSampler, 1),
    "two tables": make_shared_table_kernel(AliasSampler, 2),
    "all tables": make_shared_table_kernel(AliasSampler, 9),
}


@pytest.mark.slow
@pytest.mark.parametrize(("weights", "k"), DISTRIBUTION_CASES)
@pytest.mark.parametrize(
    "run_kernel",
    [*SHARED_TABLE_KERNELS.values(), sample_by_batched_keys, sample_from_tiled_weights],
    ids=[*SHARED_TABLE_KERNELS, "batched keys", "SIMD rows"],
)
def test_batch_kernels_match_the_distribution(run_kernel, weights, k):
    drawn = run_kernel(np.array(weights, float), k, TRIAL_COUNT // 3)
    assert_distribution(to_tuples(drawn), compute_ordered_distribution(weights, k))


@pytest.mark.parametrize("run_kernel", SHARED_TABLE_KERNELS.values(), ids=SHARED_TABLE_KERNELS)
def test_shared_tables_respect_exclusions(run_kernel):
    weights = np.array([1e9, 3, 0, 2, 1, 1e5])
    exclude = [[0, 5, 0, 2], [], [5, 0, 1, 4], [0, 1, 3, 4, 5], [0]] * (TRIAL_COUNT // 10)
    drawn = run_kernel(weights, 2, len(exclude), exclude)
    assert_distribution(to_tuples(drawn[::5]), compute_ordered_distribution([0, 3, 0, 2, 1, 0], 2))
    assert_distribution(to_tuples(drawn[1::5]), compute_ordered_distribution(weights, 2))
    assert {*to_tuples(drawn[2::5]), *to_tuples(drawn[3::5])} == {(3, -1), (-1, -1)}
    assert_distribution(to_tuples(drawn[4::5]), compute_ordered_distribution([0, *weights[1:]], 2))


KERNELS = {
    "row by row": sample_row_by_row,
    "batched keys": sample_by_batched_keys,
    "SIMD rows": sample_by_simd_rows,
    "trees": make_shared_table_kernel(SumTreeSampler),
    "alias tables": make_shared_table_kernel(AliasSampler),
}


@pytest.mark.parametrize(
    ("size", "k", "row_count", "expected_kernel"),
    [
        (30, 12, 9, "row by row"),
        (30, 13, 9, "batched keys"),
        (30, 13, 8, "row by row"),
        (4097, 1400, 2, "row by row"),
        (4096, 1400, 2, "batched keys"),
        (30, 12, 23, "row by row"),
        (30, 12, 24, "SIMD rows"),
        (33, 12, 24, "row by row"),
        (120, 2, 24, "SIMD rows"),
        (121, 2, 24, "row by row"),
        (512, 16, 35, "row by row"),
        (512, 16, 36, "trees"),
        (512, 17, 36, "row by row"),
        (512, 16, 47, "trees"),
        (512, 16, 48, "alias tables"),
        (52, 15, 47, "row by row"),
        (52, 15, 48, "alias tables"),
        (52, 16, 48, "row by row"),
    ],
)
def test_dispatch_selects_the_expected_kernel(size, k, row_count, expected_kernel):
    weights = np.arange(1.0, size + 1)
    drawn = sample_many(size, k, weights, repeats=row_count, rng=1)
    candidates = dict(KERNELS)
    # The SIMD kernel does not support longer rows, and samples a smaller batch row by row.
    if size > 120 or row_count < 12:
        del candidates["SIMD rows"]
    matching_kernels = [
        name
        for name, run_kernel in candidates.items()
        if (run_kernel(weights, k, row_count) == drawn).all()
    ]
    assert matching_kernels == [expected_kernel]


@pytest.mark.parametrize(("size", "is_materialized"), [(1000, True), (1001, False)])
def test_arithmetic_weights_are_materialized_up_to_1000_items(size, is_materialized):
    array_sample = sample(size, 2, np.arange(1.0, size + 1), rng=1)
    assert (sample(size, 2, Arithmetic(1, 1), rng=1) == array_sample).all() == is_materialized


def make_mask(index_lists, size):
    mask = np.zeros((len(index_lists), size), bool)
    for row, indices in zip(mask, index_lists, strict=True):
        row[indices] = True
    return mask


def to_log_weights(weights):
    with np.errstate(divide="ignore"):
        return np.log(weights)


INPUT_FORMATS = {
    "vector": lambda weights, row_count: {"weights": weights},
    "matrix": lambda weights, row_count: {"weights": np.tile(weights, (row_count, 1))},
    "float32": lambda weights, row_count: {
        "weights": np.tile(weights, (row_count, 1)).astype(np.float32)
    },
    "sparse": lambda weights, row_count: {
        "weights": sparse.csr_array(np.tile(weights, (row_count, 1)))
    },
    "logs": lambda weights, row_count: {"log_weights": to_log_weights(weights)},
    "logits": lambda weights, row_count: {
        "log_weights": np.tile(to_log_weights(weights), (row_count, 1)).astype(np.float32)
    },
}


def sample_batches(input_format, size, k, weights, row_count, **options):
    """Sample enough rows for a distribution test, with `weights` left-padded by zeros."""
    padded, rng = np.append(np.zeros(size - len(weights)), weights), np.random.default_rng(1)
    weight_arguments = INPUT_FORMATS[input_format](padded, row_count)
    call_count = TRIAL_COUNT // (3 + size // (500 if urnkit.COMPILED else 20)) // row_count + 1
    drawn = [
        sample_many(size, k, **weight_arguments, repeats=row_count, **options, rng=rng)
        for _ in range(call_count)
    ]
    drawn = np.concatenate(drawn)
    return np.where(drawn < 0, drawn, drawn - (size - len(weights)))


@pytest.mark.parametrize(
    ("size", "row_count"), [(4, 3), (4, 300), (40, 600), (200, 20), (4200, 12)]
)
@pytest.mark.parametrize("input_format", INPUT_FORMATS)
class TestEachInputFormat:
    @pytest.mark.slow
    def test_samples_match_the_distribution(self, input_format, size, row_count):
        drawn = sample_batches(input_format, size, 2, [3, 0, 2, 1], row_count)
        assert_distribution(to_tuples(drawn), compute_ordered_distribution([3, 0, 2, 1], 2))

    @pytest.mark.slow
    def test_exhausted_rows_are_padded(self, input_format, size, row_count):
        drawn = sample_batches(input_format, size, 5, [3, 0, 2, 1], row_count, pad=True)
        assert (drawn[:, 3:] == -1).all()
        assert_distribution(to_tuples(drawn[:, :3]), compute_ordered_distribution([3, 0, 2, 1], 3))

    @pytest.mark.slow
    def test_exclusion_is_equivalent_to_zero_weight(self, input_format, size, row_count):
        exclude = [[size - 3, size - 3], [size - 1, size - 4], []] * (row_count // 3 + 1)
        drawn = sample_batches(
            input_format, size, 2, [3, 1e30, 2, 1], row_count, exclude=exclude[:row_count]
        )
        pattern_indices = np.arange(len(drawn)) % row_count % 3
        assert_distribution(
            to_tuples(drawn[pattern_indices == 0]), compute_ordered_distribution([3, 0, 2, 1], 2)
        )
        assert set(to_tuples(drawn[pattern_indices == 1])) == {(1, 2)}
        assert_distribution(
            to_tuples(drawn[pattern_indices == 2]), compute_ordered_distribution([3, 1e30, 2, 1], 2)
        )


@pytest.mark.parametrize("size", [4, 40, 200, 4200])
@pytest.mark.parametrize("input_format", ["matrix", "float32", "sparse", "logits"])
@pytest.mark.parametrize("invalid_value", [math.nan, math.inf, -1])
def test_invalid_weight_error_reports_row_and_index(input_format, size, invalid_value):
    if input_format == "logits" and invalid_value == -1:
        invalid_value = -math.nan
    for k, column, exclude in [
        (0, 0, None),
        (1, size - 1, None),
        (size // 2 + 3, 2, None),
        (1, 3, [[3]] * 9),
    ]:
        values = np.full((9, size), 1e-30, np.float64 if input_format == "matrix" else np.float32)
        values[:, 1], values[7, column] = 50, invalid_value
        weights = sparse.csr_array(values) if input_format == "sparse" else values
        parameter = "log_weights" if input_format == "logits" else "weights"
        with pytest.raises(ValueError, match=rf"of row 7, index {column} is"):
            sample_many(size, k, **{parameter: weights}, exclude=exclude, pad=True)


def test_exhausted_error_reports_the_row():
    with pytest.raises(ExhaustedError, match="cannot draw 2 from row 1: only 1 can"):
        sample_many(3, 2, [1, 1, 1], exclude=[[0], [0, 2]])
    with pytest.raises(ExhaustedError, match=r"from row \(1, 0\): only 0"):
        sample_many(1, 1, [[[1], [1]], [[0], [1]]])
    with pytest.raises(ExhaustedError, match="from row 0: only 0"):
        sample_many(2, 1, exclude=[[0, 1]])


def test_output_shape_follows_the_batch_shape():
    one_hot = np.eye(6).reshape(2, 3, 6)
    expected = np.arange(6).reshape(2, 3, 1).tolist()
    for weights in (one_hot, one_hot.tolist(), np.asfortranarray(one_hot), one_hot.astype(">f4")):
        assert sample_many(6, 1, weights).tolist() == expected
    for exclude in (
        one_hot == 0,
        np.argsort(one_hot)[..., :5],
        np.argsort(one_hot)[..., :5].tolist(),
    ):
        assert sample_many(6, 1, np.ones((2, 3, 6)), exclude=exclude).tolist() == expected
    assert sample_many(6, 1, exclude=one_hot == 0).tolist() == expected
    assert sample_many(3, 1, [0, 1, 0]).tolist() == [1]
    assert sample_many(3, 2, np.ones((2, 0, 3))).shape == (2, 0, 2)
    assert sample_many(3, 0, np.ones((4, 3))).shape == (4, 0)
    assert sample_many(3, 1, exclude=[]).shape == (0, 1)
    for weights in (None, [], np.ones((2, 0)), Arithmetic(1, 1), sparse.csr_array((2, 0))):
        assert sample_many(0, 1, weights, repeats=2, pad=True).tolist() == [[-1], [-1]]
    assert sample_many(2, 3, [0, 0], repeats=999, pad=True).max() == -1


def test_all_exclude_formats_are_equivalent():
    index_lists = [[4, 0], [], [1, 2, 3]]
    mask = make_mask(index_lists, 5)
    stored_zero = sparse.csr_array(([1, 1, 0, 1, 1, 1], [4, 0, 2, 1, 2, 3], [0, 2, 3, 6]), (3, 5))
    zero_sum_duplicates = sparse.coo_array(
        ([1, 1, 1, -1, 1, 1, 1], ([0, 0, 1, 1, 2, 2, 2], [4, 0, 2, 2, 1, 2, 3]))
    )
    for exclude in (
        index_lists,
        [set(row) for row in index_lists],
        (np.array(row, np.uint8) for row in index_lists),
        [(np.int8(4), 0), range(0), np.arange(1, 4)],
        np.array(index_lists, object),
        mask,
        mask.tolist(),
        list(mask),
        np.asfortranarray(mask),
        sparse.csc_matrix(mask),
        stored_zero,
        zero_sum_duplicates,
    ):
        drawn = sample_many(5, 5, exclude=exclude, pad=True)
        assert [set(row) - {-1} for row in drawn.tolist()] == [{1, 2, 3}, {0, 1, 2, 3, 4}, {0, 4}]


@pytest.mark.parametrize(
    ("error", "message", "exclude"),
    [
        (TypeError, "for each row", [0, 1]),
        (TypeError, "for each row", np.array([0, 1])),
        (TypeError, "for each row", np.ones(4, bool)),
        (TypeError, "for each row", {0: [1], 1: [2]}),
        (TypeError, "for each row", 1),
        (TypeError, "row 1 of exclude has 1.0", [[0], [1.0]]),
        (TypeError, "row 0 of exclude has 0.0", np.zeros((2, 4))),
        (TypeError, "row 1 of exclude has True", [[2], [True]]),
        (TypeError, "row 1 of exclude has None", [[2], [None]]),
        (TypeError, "mask of 0 and 1", np.eye(2, 4, dtype=int)),
        (TypeError, "mask of 0 and 1", [[0, 0, 1, 0], [1, 0, 0, 0]]),
        (ValueError, "row 1 of exclude has 4;", [[], [0, 4]]),
        (ValueError, "row 1 of exclude has -1;", np.array([[0], [-1]])),
        (ValueError, "row 0 of exclude has", [[2**70], []]),
        (ValueError, "masked", np.ma.array([[0], [1]], mask=[[0], [1]])),
        (ValueError, "2 rows, but exclude has 3", [[], [], []]),
        (ValueError, "expected 4 columns in exclude.* got 3", np.zeros((2, 3), bool)),
        (ValueError, "expected 4 columns in exclude.* got 1", [[True], [False]]),
        (ValueError, "expected 4 columns in exclude.* got 5", sparse.csr_array((2, 5))),
    ],
)
def test_invalid_or_ambiguous_exclude_is_rejected(error, message, exclude):
    with pytest.raises(error, match=message):
        sample_many(4, 1, repeats=2, exclude=exclude)


def test_two_column_integer_mask_is_not_read_as_indices():
    with pytest.raises(TypeError, match="mask of 0 and 1"):
        sample_many(2, 1, exclude=[[0, 0], [1, 1]])
    assert sample_many(2, 1, exclude=[[0, 1]], pad=True).tolist() == [[-1]]
    assert sample_many(1, 1, exclude=[[0]], pad=True).tolist() == [[-1]]


def test_exclusion_with_uniform_and_arithmetic_weights():
    drawn = sample_many(6, 2, exclude=[[0, 3, 3]] * TRIAL_COUNT, rng=1)
    assert_distribution(to_tuples(drawn), compute_ordered_distribution([0, 1, 1, 0, 1, 1], 2))
    drawn = sample_many(4, 2, Arithmetic(1, 1), exclude=[[2]] * TRIAL_COUNT, rng=1)
    assert_distribution(to_tuples(drawn), compute_ordered_distribution([1, 2, 0, 4], 2))
    for weights in (None, Arithmetic(1, 0)):
        first = sample_many(10**15, 3, weights, repeats=1, rng=1)
        second = sample_many(10**15, 3, weights, exclude=first[:, :2], rng=1)
        assert second[0, 0] == first[0, 2]
        assert len({*first[0], *second[0]}) == 5


def test_exclusion_with_shared_log_weights_that_underflow():
    log_weights = [0, 1, -2000, -2001, -math.inf]
    drawn = sample_many(5, 1, log_weights=log_weights, exclude=[[0, 1]] * 1000, rng=1)
    probability = Fraction(math.e / (1 + math.e))
    assert_distribution(drawn.ravel().tolist(), {2: probability, 3: 1 - probability})


@pytest.mark.parametrize("input_format", INPUT_FORMATS)
def test_excluded_weight_causes_few_rejections(input_format):
    weights, rng = np.append(np.full(5, 1e30), np.ones(95)), np.random.default_rng(1)
    sample_many(
        100, 3, **INPUT_FORMATS[input_format](weights, 400), exclude=[range(5)] * 400, rng=rng
    )
    assert rng.bit_generator.random_raw() in np.random.PCG64(1).random_raw(400 * 80)


def measure_peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.skipif(not urnkit.COMPILED, reason="takes minutes uncompiled")
@pytest.mark.parametrize("row_count", [4063, 4064])
def test_peak_memory_with_skewed_weights_is_near_the_output_size(row_count):
    weights = 0.9 ** np.arange(4000)
    peak_bytes = measure_peak_memory(lambda: sample_many(4000, 1000, weights, repeats=row_count))
    assert peak_bytes < 1.7 * row_count * 8000


@pytest.mark.parametrize("parameter", ["weights", "log_weights"])
@pytest.mark.parametrize("k", [1, 300])
def test_float32_matrix_is_not_copied_to_float64(parameter, k):
    weights = np.ones((200 if urnkit.COMPILED else 40, 3000), np.float32)
    sample_many(3000, k, **{parameter: weights[:2]})  # warms up the scratch buffer pool
    peak_bytes = measure_peak_memory(lambda: sample_many(3000, k, **{parameter: weights}))
    assert peak_bytes < weights.nbytes / 2


def test_float32_is_summed_in_float64():
    for size in (2, 20):
        weights = np.append(np.zeros(size - 2), [1, 2.0**-30]).astype(np.float32)
        assert sample_many(size, 1, weights[None], rng=StubRandom(MAX_WORD)) == size - 1


@pytest.mark.parametrize(
    ("k", "ratio", "uses_keys"), [(390, 0.9, True), (389, 0.9, False), (390, 1, False)]
)
def test_large_k_with_skewed_shared_weights_uses_exponential_keys(k, ratio, uses_keys):
    weights = ratio ** np.arange(1600.0)
    shared_sample = sample_many(1600, k, weights, repeats=20, rng=1)
    matrix_sample = sample_many(1600, k, np.tile(weights, (20, 1)), rng=1)
    assert np.array_equal(shared_sample, matrix_sample) == uses_keys
