"""`sample` and `shuffled`: population types, weight types and argument validation."""

import math
import tracemalloc
from collections import Counter, deque
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, import_or_skip, to_tuples

import urnkit
from urnkit import Arithmetic, ExhaustedError, IndexUrn, Urn, sample, sample_many, shuffled
from urnkit._inputs.arithmetic import IntegerProgression


def collect_outcomes(function, *arguments, trial_count=TRIAL_COUNT // 2, **options):
    rng = np.random.default_rng(1)
    return [tuple(function(*arguments, **options, rng=rng)) for _ in range(trial_count)]


def test_supported_population_types_are_sampled():
    one_hot = [0, 1, 0]
    for population in (list("abc"), "abc", tuple("abc"), deque("abc")):
        assert sample(population, 1, one_hot) == ["b"]
    assert sample(range(5, 8), 1, one_hot) == [6]
    assert sample(Counter(a=0, b=2), 1) == sample({"a": 0, "b": 0.5}, 1) == ["b"]
    assert sample(np.arange(6).reshape(3, 2), 1, one_hot).tolist() == [[2, 3]]
    assert sample(np.ma.array([1, 2, 3], mask=one_hot), 1, one_hot).mask.all()
    assert sample(pd.Series(list("abc"), index=[1, 2, 0]), 1, one_hot).to_dict() == {2: "b"}
    for n in (3, np.int8(3)):
        assert (sample(n, 1, one_hot).tolist(), sample(n, 0).dtype) == ([1], np.int64)
    assert len(set(sample(range(10**18), 50))) == 50
    assert sample(2**63 - 1, 50).min() >= 0


def test_columnar_populations_preserve_type_and_values():
    pl, ids = import_or_skip("polars"), [2**60 + 1, 2, None]
    assert sample(pl.Series(ids), 2, [1, 0, 1e-99]).to_list() == [2**60 + 1, None]
    assert sample(pa.array(ids), 2, [1, 0, 1e-99]).to_pylist() == [2**60 + 1, None]
    assert sample(pl.DataFrame({"id": ids, "x": 0.5}), 1, [1, 0, 0]).rows() == [(2**60 + 1, 0.5)]


@pytest.mark.parametrize("size", range(2, 30))
def test_float_progression_ending_at_zero_is_accepted(size):
    ramp = Arithmetic(1, -1 / (size - 1))
    assert shuffled(size, ramp)[-1] == size - 1
    assert Urn(range(size), ramp)[size - 2] == pytest.approx(1 / (size - 1))


def test_inputs_are_not_mutated():
    items, weights = list(range(300)), np.arange(300.0)
    for k in (3, 200):
        sample(items, k, weights), sample(items, k, log_weights=weights), shuffled(items, weights)
    assert items == weights.tolist() == list(range(300))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "set", lambda: sample({1, 2}, 1)),
        (TypeError, "sample_stream", lambda: sample(iter("ab"), 1)),
        (TypeError, "IndexUrn", lambda: sample(IndexUrn([5, 6]), 1)),
        (TypeError, "IndexUrn", lambda: sample(2, 1, IndexUrn([5, 6]))),
        (TypeError, "sample_rows", lambda: Urn(pd.DataFrame({"a": [1]}))),
        (ValueError, "k must be below", lambda: sample([1], 10**30, counts=[10**40])),
        (TypeError, "float", lambda: sample(2.0, 1)),
        (TypeError, "only one", lambda: sample(1, 1, [1], counts=[1])),
        (TypeError, "only one", lambda: sample_many(1, 1, [1], log_weights=[1], repeats=1)),
        (TypeError, "own weights", lambda: sample({"a": 1}, 1, [1])),
        (TypeError, "dict", lambda: sample("ab", 1, {0: 1, 1: 2})),
        (TypeError, "repeats", lambda: sample_many(3, 1)),
        (ValueError, "repeats is 2", lambda: sample_many(1, 1, [[1]], repeats=2)),
        (ValueError, "row 1, index 0 is -1", lambda: sample_many(1, 1, [[1], [-1]])),
        (ValueError, "row 1, index 0", lambda: sample_many(1, 1, log_weights=[[1], [np.inf]])),
        (
            ValueError,
            "expected 2 weights per row.* got 3",
            lambda: sample_many(2, 1, np.ones((4, 3))),
        ),
        (ExhaustedError, "from row 1", lambda: sample_many(1, 1, [[1], [0]])),
        (ValueError, "item 'b' is -1", lambda: sample({"a": 1, "b": -1}, 1)),
        (ValueError, "index 1 is -1", lambda: shuffled("ab", [1, -1])),
        (ValueError, "non-negative", lambda: sample(-1, 0)),
        (ValueError, "2\\*\\*63", lambda: sample(range(2**63), 1)),
        (ValueError, "one dimension", lambda: sample(2, 1, np.ones((2, 1)))),
        (ValueError, "indexes", lambda: sample(pd.Series([1, 2]), 1, pd.Series([1, 2], [1, 0]))),
        (ValueError, "index 1 is nan", lambda: sample(2, 1, log_weights=[0, math.nan])),
        (ValueError, "index 0 is inf", lambda: sample(2, 1, log_weights=[math.inf, 0])),
        (ExhaustedError, "only 1", lambda: sample(2, 2, log_weights=[-math.inf, 0])),
        (ExhaustedError, "only 2", lambda: sample(3, 3, log_weights=[-math.inf, 0, -999])),
        (ValueError, r"counts\[1\]", lambda: sample(2, 1, counts=np.array([1, -1]))),
        (TypeError, r"counts\[1\]", lambda: sample(2, 1, counts=[1, 1.5])),
        (ValueError, "expected 2 counts.* got 1", lambda: sample(2, 1, counts=[1])),
        (ExhaustedError, "only 3", lambda: sample(2, 4, counts=[1, 2])),
        (ValueError, "index 4 is -1", lambda: sample(10**12, 1, Arithmetic(3, -1))),
        (ValueError, "start", lambda: Arithmetic(-1, 1)),
        (ValueError, "step", lambda: Arithmetic(1, math.nan)),
        (TypeError, "step", lambda: Arithmetic(1, "1")),
        (ValueError, "overflows float64", lambda: sample(10**12, 1, Arithmetic(1e300, 0))),
        (ExhaustedError, "only 0", lambda: sample(10**12, 1, Arithmetic(0, 0))),
        (ExhaustedError, "only 2", lambda: sample(3, 3, Arithmetic(0, 1))),
        (ExhaustedError, "only 1000000000000", lambda: sample(10**12, 10**13, Arithmetic(1, 1))),
    ],
)
def test_invalid_arguments_raise(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("log_weights", "weights"),
    [
        (np.log([3, 2, 1]) + 1000, [3, 2, 1]),
        ([0, -800, -801], [10**300, math.e, 1]),
        ([0, -649.5, -650.5], [10**300, math.e, 1]),
        ([-1e308, 1e308, -1e308, -math.inf], [1, 10**300, 1, 0]),
        ([1e300, -(2.0**52), 1 - 2.0**52], [10**300, 1, math.e]),
    ],
)
def test_log_weights_match_the_distribution(log_weights, weights):
    expected = compute_ordered_distribution(weights, 2)
    assert_distribution(
        collect_outcomes(sample, len(log_weights), 2, log_weights=log_weights), expected
    )
    for log_weight_argument in (log_weights, [log_weights] * 2000):
        drawn = sample_many(
            len(log_weights), 2, log_weights=log_weight_argument, repeats=2000, rng=1
        )
        assert_distribution(to_tuples(drawn), expected)


@pytest.mark.parametrize(
    ("log_weights", "weights"),
    [
        (np.log([3, 2, 1]), [3, 2, 1]),
        (np.log([3, 2, 1]) + 708.5, [3, 2, 1]),
        (np.log([3, 2, 1]) - 744, [3, 2, 1]),
        ([-600, -743, -744], [10**60, math.e, 1]),
        ([-600, -708.5, -709.5], [10**47, math.e, 1]),  # the exp() bound underflows
        ([700, -900, -901], [10**300, math.e, 1]),
        ([1e300, -(2.0**52), 1 - 2.0**52], [10**300, 1, math.e]),
    ],
)
def test_log_weights_in_a_long_row_match_the_distribution(log_weights, weights):
    padded = np.append(log_weights, np.full(130, -math.inf))
    drawn = collect_outcomes(
        sample, len(padded), 2, log_weights=padded, trial_count=TRIAL_COUNT // 6
    )
    assert_distribution(drawn, compute_ordered_distribution(weights, 2))
    with pytest.raises(ExhaustedError, match="only 3"):
        sample(266, 4, log_weights=np.append(padded, np.full(133, -math.inf)))


def test_deque_is_indexed_only_for_small_samples():
    class LookupCountingDeque(deque):
        lookup_count = 0

        def __getitem__(self, index):
            self.lookup_count += 1
            return super().__getitem__(index)

    items = LookupCountingDeque(range(5000))
    assert shuffled(items, rng=1) == shuffled(list(items), rng=1)
    assert sample(items, 3, rng=1) == sample(list(items), 3, rng=1)
    assert items.lookup_count == 3


@pytest.mark.slow
def test_counts_are_multiplicities():
    orders = Counter(permutations("aaabc", 3))
    expected = {order: Fraction(count, orders.total()) for order, count in orders.items()}
    for counts in ([3, 0, 1, 1], np.array([3, 0, 1, 1], np.uint8)):
        assert_distribution(collect_outcomes(sample, "axbc", 3, counts=counts), expected)
    assert sample("ab", 0, counts=[0, 0]) == sample("", 0, counts=[]) == []


@pytest.mark.parametrize("counts", [[10**12] * 2, np.array([2**62] * 2), [10**40] * 2])
def test_huge_counts_match_the_distribution(counts):
    expected = dict.fromkeys([(0, 0), (0, 1), (1, 0), (1, 1)], Fraction(1, 4))
    assert_distribution(collect_outcomes(sample, 2, 2, counts=counts, trial_count=2000), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"weights": [0, 3, 0, 1]}, {"log_weights": [-np.inf, math.log(3), -np.inf, 0]}]
)
def test_shuffled_puts_zeros_last_in_random_order(options):
    expected = compute_ordered_distribution([Fraction(1, 10**99), 3, Fraction(1, 10**99), 1], 4)
    assert_distribution(collect_outcomes(shuffled, [0, 1, 2, 3], **options), expected)


def test_shuffled_and_sample_many_are_uniform_without_weights():
    assert_distribution(
        collect_outcomes(shuffled, [0, 1, 2, 3]), compute_ordered_distribution([1] * 4, 4)
    )
    assert_distribution(
        to_tuples(sample_many(5, 2, repeats=TRIAL_COUNT, rng=1)),
        compute_ordered_distribution([1] * 5, 2),
    )
    assert shuffled([]) == []
    assert sorted(shuffled("abc", Arithmetic(0, 0))) == list("abc")
    assert sample_many(5, 2, repeats=0).shape == sample_many(5, 2, np.ones((0, 5))).shape == (0, 2)


def test_each_matrix_row_uses_its_own_weights():
    drawn = sample_many(3, 2, np.array([[3, 2, 1], [1, 1, 8]] * TRIAL_COUNT, np.float32), rng=1)
    assert_distribution(to_tuples(drawn[::2]), compute_ordered_distribution([3, 2, 1], 2))
    assert_distribution(to_tuples(drawn[1::2]), compute_ordered_distribution([1, 1, 8], 2))


@given(st.integers(0, 10**20), st.integers(0, 10**20), st.integers(1, 10**12))
def test_progression_search_is_exact_at_interval_boundaries(start, step, index):
    progression = IntegerProgression(Arithmetic(start + (not step), step), 10**13)
    boundary = sum(range(index)) * step if index < 99 else index * (index - 1) // 2 * step
    boundary += index * (start + (not step))
    assert progression.find_index(boundary) == index
    assert boundary == 0 or progression.find_index(boundary - 1) == index - 1


@pytest.mark.slow
@pytest.mark.parametrize(("start", "step"), [(1, 2), (0, 1), (0.3, -0.1), (2, 0)])
def test_short_progression_matches_the_distribution(start, step):
    weights = [Fraction(str(start)) + i * Fraction(str(step)) for i in range(4)]
    assert_distribution(
        collect_outcomes(sample, 4, 2, Arithmetic(start, step)),
        compute_ordered_distribution(weights, 2),
    )


@pytest.mark.slow
@pytest.mark.parametrize("size", [1000, 1004, 10**12])
@pytest.mark.parametrize("is_decreasing", [False, True])
def test_long_progression_matches_the_distribution(size, is_decreasing):
    progression = Arithmetic(size - 0.5, -1) if is_decreasing else Arithmetic(0.5, 1)
    drawn = np.array(collect_outcomes(sample, size, 2, progression, trial_count=TRIAL_COUNT // 5))
    assert (drawn[:, 0] != drawn[:, 1]).all()
    expected = {
        3 - quartile if is_decreasing else quartile: Fraction(2 * quartile + 1, 16)
        for quartile in range(4)
    }
    assert_distribution((drawn[:, 0] * 4 // size).tolist(), expected)
    assert_distribution(
        (sample_many(size, 1, progression, repeats=999, rng=1)[:, 0] * 4 // size).tolist(), expected
    )


@pytest.mark.parametrize("parameter", ["weights", "log_weights"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_small_sample_allocates_under_one_byte_per_item(parameter, dtype):
    size = 10**6 if urnkit.COMPILED else 10**5
    weight_arguments = {parameter: np.ones(size, dtype)}
    sample(size, 1, **weight_arguments)  # warms up the scratch buffer pool
    tracemalloc.start()
    try:
        sample(size, size // 1000, **weight_arguments)
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()
