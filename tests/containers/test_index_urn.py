import tracemalloc

import numpy as np
import pytest
from support.helpers import check_invariants

from urnkit import IndexUrn

KEYS = [
    3,
    -1,
    np.int8(-10),
    np.array(4),
    [1, -1, 1],
    [],
    range(2, 5),
    np.nonzero([0, 1, 1]),
    slice(None, None, -3),
    np.array([9, 0], np.uint8),
    np.array([3, 0, 4, 0], ">i8")[::2],
    np.array([[1, 2], [4, 3]]).T,
    np.arange(10) % 3 == 0,
]


@pytest.mark.slow
@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_indexing_matches_numpy(method, key):
    model = np.arange(10.0)
    urn = IndexUrn(model, method=method)
    assert np.array_equal(urn[key], model[key])
    for value in (0, np.arange(20, 20 + model[key].size).reshape(model[key].shape)):
        urn[key] = model[key] = value
        assert np.array_equal(urn[:], model)
        check_invariants(urn)


@pytest.mark.slow
@pytest.mark.parametrize("index_count", [1, 7, 300, 9000])
def test_batch_assignment_preserves_invariants_of_large_urn(method, index_count):
    rng = np.random.default_rng(index_count)
    model = rng.random(1100)
    urn = IndexUrn(model, method=method)
    indices, weights = rng.integers(1100, size=index_count), rng.integers(3, size=index_count)
    urn[indices] = model[indices] = weights
    assert np.array_equal(urn[:], model)
    check_invariants(urn)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "value", "error_type"),
    [
        (3, 1, IndexError),
        (-4, 1, IndexError),
        (10**30, 1, IndexError),
        ([0, 3], 1, IndexError),
        ([0, 10**30], 1, IndexError),
        (np.array([0, 2**64 - 1], np.uint64), 1, IndexError),
        ([True, False], 1, IndexError),
        (1.0, 1, TypeError),
        ("1", 1, TypeError),
        ((0, 1), 1, TypeError),
        ([0, 1.5], 1, TypeError),
        ([0, 1], [5, "5"], TypeError),
        ([0, 1], [5, -1], ValueError),
        ([0, 0], [np.nan, 5], ValueError),
        ([0, 1], [5, 5, 5], ValueError),
        ([0, 1], 1e308, ValueError),
        (0, np.inf, ValueError),
        (0, np.float32(-1), ValueError),
        (slice(None), [5, 5], ValueError),
        (slice(None), [5, 5, -1], ValueError),
        (slice(None), 1e308, ValueError),
    ],
)
def test_invalid_assignment_raises_and_preserves_weights(method, key, value, error_type):
    urn = IndexUrn([1, 2, 3], method=method)
    with pytest.raises(error_type):
        urn[key] = value
    assert urn[:].tolist() == [1, 2, 3]
    check_invariants(urn)


def test_membership_is_determined_by_positive_weight():
    weights = np.array([1.0, 0, 2])
    urn = IndexUrn(weights)
    weights[:] = 9
    assert (len(urn), urn.size, list(urn), urn.total) == (2, 3, [0, 2], 3)
    assert [x in urn for x in (0, 1, np.int8(2), 3, -1, "0", 10**30)] == [1, 0, 1, 0, 0, 0, 0]
    with pytest.raises(ValueError, match="already"):
        urn.add(0)
    with pytest.raises(KeyError):
        urn.remove(1)
    with pytest.raises(IndexError):
        urn.add(3)
    with pytest.raises(TypeError):
        del urn[0]
    assert type(urn.draw()) is type(urn.choice()) is int
    assert {a.dtype.name for a in (urn.sample(1), urn.choices(1), urn.tally(1), urn.draw(1))} == {
        "int64"
    }


@pytest.mark.slow
def test_append_returns_new_index_and_rejects_invalid_weights(method):
    urn = IndexUrn(method=method)
    for index in range(200):
        assert urn.append(index % 5 / 10) == index
        if index % 9 == 0:
            check_invariants(urn)
    urn[0] = 1e308
    for invalid_weight in (1e308, -1):
        with pytest.raises(ValueError, match="weight"):
            urn.append(invalid_weight)
    assert (urn.size, urn.append(0), urn[200]) == (200, 200, 0)
    check_invariants(urn)


def test_sum_tree_uses_at_most_12_bytes_per_item():
    weights = np.ones(100_000)
    tracemalloc.start()
    try:
        urn = IndexUrn(weights)
        for _ in range(9):
            urn.append(1)
        assert tracemalloc.get_traced_memory()[0] <= 12 * urn.size
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize("update_interval", [7, 150, 900])
def test_appends_interleaved_with_updates_and_draws(method, update_interval):
    urn, weights = IndexUrn(method=method, rng=1), []
    for index in range(1000):
        weights.append(index % 7 + 0.5)
        assert urn.append(weights[-1]) == index
        if index % update_interval == update_interval - 1:
            if index % 2:
                urn[[0, index]] = weights[0] = weights[index] = 9
            assert urn.max_weight == max(weights)
            for drawn_index in urn.draw(2):
                weights[drawn_index] = 0
    assert urn[:].tolist() == weights
    check_invariants(urn)


def test_probability_accepts_index_arrays_and_slices():
    urn = IndexUrn([5, 0, 1, 2])
    assert urn.probability(np.array([[0, 1], [-1, 0]])).tolist() == [[0.625, 0], [0.25, 0.625]]
    assert urn.probability([]).shape == (0,)
    assert urn.probability(slice(2, None)).tolist() == [0.125, 0.25]
    with pytest.raises(IndexError):
        urn.probability([0, 4])
    assert IndexUrn([0, 0]).probability([0, 1]).tolist() == [0, 0]


def test_implicit_conversion_to_array_raises():
    urn = IndexUrn([5, 0, 7, 2])
    for function in (np.max, np.sum, np.asarray, np.ones(4).__getitem__):
        with pytest.raises(TypeError, match=r"urn\[:\].*max_weight"):
            function(urn)
    urn[:][0] = 9
    assert (urn.max_weight, list(urn)) == (7, [0, 2, 3])


@pytest.mark.slow
@pytest.mark.parametrize("size", [9, 700])
def test_full_slice_assignment_draws_like_index_assignment(method, size):
    weights = np.arange(1.0, size + 1)
    slice_urn, index_urn = (IndexUrn(weights, method=method, rng=1) for _ in range(2))
    for value in (np.where(weights % 3, weights, 0), weights[::-1].tolist(), 2):
        assert slice_urn.choice() == index_urn.choice()
        slice_urn[:] = index_urn[np.arange(size)] = value
        assert slice_urn.max_weight == index_urn.max_weight
        assert slice_urn.draw(3).tolist() == index_urn.draw(3).tolist()
        check_invariants(slice_urn)


def test_assignment_tolerates_a_weight_that_clears_the_index_list():
    indices = [0, 1]

    class ClearingFloat(float):
        def __float__(self):
            indices.clear()
            return 1.0

    with pytest.raises(ValueError, match="index 1 is -1"):
        IndexUrn([1, 2])[indices] = [ClearingFloat(1), -1]


@pytest.mark.parametrize("excluded_count", [60, 300, 9000])
def test_exclude_accepts_any_number_of_unordered_duplicate_indices(excluded_count):
    excluded = np.random.default_rng(1).permutation(excluded_count).tolist()
    urn = IndexUrn(np.ones(excluded_count + 5))
    for exclude in (excluded + excluded[:3], np.int32(excluded)):
        assert sorted(urn.sample(5, exclude=exclude) - excluded_count) == [0, 1, 2, 3, 4]
    assert len(set(IndexUrn(np.ones(9000)).sample(8999, exclude=[7]).tolist()) - {7}) == 8999
