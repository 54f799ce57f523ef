"""SciPy sparse weights: every format, and non-canonical, malformed or mutated matrices."""

import pickle
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, to_tuples

from urnkit import sample_many

DENSE_WEIGHTS = np.array([[0, 3, 0, 1], [0, 0, 0, 0], [2, 0, 5, 1], [0, 0, 7, 0]])
FORMATS = ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"]


@pytest.mark.slow
@pytest.mark.parametrize("sparse_class", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, float, np.longdouble])
@pytest.mark.parametrize("sparse_format", FORMATS)
def test_every_format_gives_the_same_draws(sparse_format, dtype, sparse_class):
    matrix = sparse_class(DENSE_WEIGHTS.astype(dtype)).asformat(sparse_format)
    snapshot = pickle.dumps(matrix)
    reference = sparse.csr_array(DENSE_WEIGHTS.astype(dtype).astype(float))
    drawn = sample_many(4, 3, matrix, pad=True, rng=1)
    assert drawn.tolist() == sample_many(4, 3, reference, pad=True, rng=1).tolist()
    assert np.sort(drawn).tolist() == [[-1, 1, 3], [-1, -1, -1], [0, 2, 3], [-1, -1, 2]]
    assert pickle.dumps(matrix) == snapshot


def test_duplicate_column_is_sampled_once():
    matrix = sparse.csr_array((np.ones(3), [1, 1, 2], [0, 3]), shape=(1, 4))
    assert sorted(sample_many(4, 3, matrix, pad=True)[0]) == [-1, 1, 2]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("columns", [[0, 2, 2, 3], [2, 0, 2, 3], [0, 2, 3, 2]])
def test_duplicate_entries_are_summed(columns, index_type):
    row_count, values = TRIAL_COUNT // 2, np.array([4.0, 5, -2, 1])
    summed = np.bincount(columns, values)
    if summed.min() < 0:
        values = abs(values)
        summed = np.bincount(columns, values)
    indices = np.array([0, 1, 2, 3, *columns * row_count], index_type)  # row 0 is canonical
    matrix = sparse.csr_array(
        (np.tile(values, row_count + 1), indices, np.arange(row_count + 2) * 4)
    )
    matrix.indices, matrix.data[:4] = indices, 1
    matrix.has_canonical_format = True  # stale, as after an in-place modification
    snapshot = pickle.dumps(matrix)
    assert_distribution(
        to_tuples(sample_many(4, 2, matrix, rng=1)[1:]), compute_ordered_distribution(summed, 2)
    )
    assert pickle.dumps(matrix) == snapshot


@pytest.mark.parametrize("sparse_format", ["csr", "csc", "coo", "bsr", "vector", "tensor"])
@pytest.mark.parametrize(
    ("dtype", "value", "duplicate_count"),
    [(np.uint8, 1, 256), (np.int8, 1, 128), (np.int64, 2**62, 4), (np.float32, 3e38, 2)],
)
def test_summing_duplicate_entries_does_not_overflow(sparse_format, dtype, value, duplicate_count):
    values, zeros = np.full(duplicate_count, value, dtype), np.zeros(duplicate_count, int)
    matrix = {
        "csr": lambda: sparse.csr_array((values, zeros, [0, duplicate_count]), (1, 2)),
        "csc": lambda: sparse.csc_array(
            (values, zeros, [0, duplicate_count, duplicate_count]), (1, 2)
        ),
        "coo": lambda: sparse.coo_array((values, (zeros, zeros)), (1, 2)),
        "bsr": lambda: sparse.bsr_array(
            (values[:, None, None], zeros, [0, duplicate_count]), (1, 2)
        ),
        "vector": lambda: sparse.csr_array((values, zeros, [0, duplicate_count]), (2,)),
        "tensor": lambda: sparse.coo_array((values, (zeros, zeros, zeros)), (1, 1, 2)),
    }[sparse_format]()
    snapshot = pickle.dumps(matrix)
    assert sample_many(2, 1, matrix).ravel().tolist() == [0]
    if sparse_format != "vector":
        assert sample_many(2, 2, exclude=matrix, pad=True).ravel().tolist() == [1, -1]
    assert pickle.dumps(matrix) == snapshot


def test_one_and_three_dimensional_arrays_are_supported():
    vector = sparse.coo_array(np.array([0, 3, 0, 1]))
    for matrix in (vector, vector.tocsr()):
        drawn = sample_many(4, 1, matrix, repeats=TRIAL_COUNT // 4, rng=1)
        assert_distribution(to_tuples(drawn), compute_ordered_distribution([0, 3, 0, 1], 1))
        assert sample_many(4, 1, matrix, exclude=[[1], [3]]).tolist() == [[3], [1]]
    tensor = sparse.coo_array(np.eye(4).reshape(2, 2, 4))
    assert sample_many(4, 1, tensor).tolist() == [[[0], [1]], [[2], [3]]]


def test_memory_depends_on_stored_entries_not_on_shape():
    size = 2**40
    matrix = sparse.csr_array(([1.0, 2, 3], [5, size - 1, 0], [0, 2, 3]), (2, size))
    tracemalloc.start()
    try:
        drawn = sample_many(size, 1, matrix, exclude=[[5], [size - 1]])
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()
    assert drawn.tolist() == [[size - 1], [0]]


def test_unsupported_sparse_arguments_are_rejected():
    with pytest.raises(TypeError, match="log-weights cannot be sparse"):
        sample_many(4, 1, log_weights=sparse.csr_array(DENSE_WEIGHTS))
    with pytest.raises(TypeError, match="real numbers"):
        sample_many(4, 1, sparse.csr_array(DENSE_WEIGHTS * 1j))
    with pytest.raises(ValueError, match=r"expected 5 weights per row.* got 4"):
        sample_many(5, 1, sparse.csr_array(DENSE_WEIGHTS))


def make_element_setter(attribute, index, value):
    return lambda matrix: getattr(matrix, attribute).__setitem__(index, value)


def make_truncator(attribute):
    return lambda matrix: setattr(matrix, attribute, getattr(matrix, attribute)[:-1])


COMPRESSED_CORRUPTIONS = {
    "index too high": make_element_setter("indices", -1, 4),
    "index far too high": make_element_setter("indices", 1, 2**30),
    "negative index": make_element_setter("indices", 0, -1),
    "decreasing indptr": make_element_setter("indptr", 1, 99),
    "negative indptr": make_element_setter("indptr", 0, -1),
    "indptr past the end": make_element_setter("indptr", -1, 99),
    "short indptr": make_truncator("indptr"),
    "short indices": make_truncator("indices"),
    "short data": make_truncator("data"),
    "float indices": lambda matrix: setattr(matrix, "indices", matrix.indices * 1.0),
}
CORRUPTIONS = {
    **{
        (sparse_format, name): corrupt
        for sparse_format in ("csr", "csc", "bsr")
        for name, corrupt in COMPRESSED_CORRUPTIONS.items()
    },
    ("coo", "row too high"): make_element_setter("row", 0, 2**30),
    ("coo", "negative column"): make_element_setter("col", 0, -1),
    ("coo", "short data"): make_truncator("data"),
    ("lil", "extra value"): lambda matrix: matrix.data[0].extend([1] * 999),
    ("lil", "index too high"): lambda matrix: matrix.rows[0].__setitem__(1, 99),
    ("dia", "short offsets"): make_truncator("offsets"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CORRUPTIONS, ids=" ".join)
@pytest.mark.parametrize("parameter", ["weights", "exclude"])
def test_malformed_matrix_is_rejected(case, parameter):
    matrix = sparse.csr_array(DENSE_WEIGHTS).asformat(case[0])
    CORRUPTIONS[case](matrix)
    with pytest.raises(ValueError, match="malformed"):
        sample_many(4, 1, **{parameter: matrix}, pad=True)


@pytest.mark.parametrize("attribute", ["data", "indices", "indptr"])
@pytest.mark.parametrize("value", [-1, 2**30])
@pytest.mark.parametrize("is_shared", [False, True])
def test_mutation_during_the_call_does_not_crash(attribute, value, is_shared):
    matrix = sparse.csr_array(np.ones((300, 40)))
    excluded = sparse.csr_array(np.tile(np.arange(40) < 9, (300, 1)) * 1.0)

    class MutatingRandom(random.Random):
        def getrandbits(self, bits):
            getattr(matrix, attribute)[:] = getattr(excluded, attribute)[:] = value
            return super().getrandbits(bits)

    with suppress(ValueError, RuntimeError):
        drawn = sample_many(
            40, 5, np.ones(40) if is_shared else matrix, exclude=excluded, rng=MutatingRandom(1)
        )
        assert 0 <= drawn.min() <= drawn.max() < 40
