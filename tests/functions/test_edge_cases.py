"""Known failure modes of weighted sampling, tested on every weighted sampling function."""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom, import_or_skip

import urnkit
from urnkit import ExhaustedError, IndexUrn, Urn
from urnkit._samplers import SAMPLER_CLASSES


def make_urn_sampler(method_name, method):
    def draw_sample(n, k, weights, rng):
        return getattr(Urn(range(n), weights, method=method, rng=rng), method_name)(k)

    return draw_sample


def make_padded_sampler(padding_length):
    """Append zero weights, so that a small case is dispatched to a kernel for large populations."""

    def draw_sample(n, k, weights, rng):
        return urnkit.sample(
            n + padding_length,
            k,
            np.append(np.array(weights, float), np.zeros(padding_length)),
            rng=rng,
        )

    return draw_sample


def sample_by_stream(n, k, weights, rng):
    return urnkit.sample_stream(iter(range(n)), k, weights, rng=rng)


def sample_by_shared_row(n, k, weights, rng):
    return urnkit.sample_many(n, k, weights, repeats=1, rng=rng)[0]


SAMPLING_FUNCTIONS = {
    **{
        f"{method}.{method_name}": make_urn_sampler(method_name, method)
        for method in SAMPLER_CLASSES
        for method_name in ("draw", "sample")
    },
    "sample": lambda n, k, weights, rng: urnkit.sample(n, k, weights, rng=rng),
    "sample_stream": sample_by_stream,
    "sample_many": sample_by_shared_row,
    "sample_many rows": lambda n, k, weights, rng: urnkit.sample_many(n, k, [weights], rng=rng)[0],
}
SUCCESSIVE_SAMPLING_FUNCTIONS = {
    **SAMPLING_FUNCTIONS,
    "prefix sums": make_padded_sampler(20),
    "block tree": make_padded_sampler(4100),
}
VALIDATING_FUNCTIONS = {
    **SAMPLING_FUNCTIONS,
    "sample_proportional": lambda n, k, weights, rng: urnkit.sample_proportional(
        n, k, weights, rng=rng
    ),
}
DISTRIBUTION_CASES = {
    "three items": ([3, 2, 1], 2),
    "zeros": ([0, 1, 0, 1, 2, 0], 2),
    "skewed": ([1, 2, 7], 3),
    "order": ([1, 9], 2),
    "tiny": ([1e-9, 3e-9], 1),
    "subnormal": ([5e-324, 1.5e-323], 1),
    "large range": ([1e300, 1e-300, 3e-300], 2),
    "full float64 range": ([5e-324, 1.7e308, 1.5e-323], 2),
    "huge": ([0.4e308, 1.2e308], 1),
    "int64": (np.array([2**62, 2**62]), 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", DISTRIBUTION_CASES)
@pytest.mark.parametrize("name", SUCCESSIVE_SAMPLING_FUNCTIONS)
def test_samples_follow_the_exact_distribution(name, case):
    weights, k = DISTRIBUTION_CASES[case]
    rng = np.random.default_rng(1)
    trial_count = TRIAL_COUNT // (30 if name == "block tree" and not urnkit.COMPILED else 8)
    outcomes = [
        tuple(map(int, SUCCESSIVE_SAMPLING_FUNCTIONS[name](len(weights), k, weights, rng)))
        for _ in range(trial_count)
    ]
    assert_distribution(outcomes, compute_ordered_distribution(np.array(weights).tolist(), k))


@pytest.mark.parametrize("word", [0, 1, MAX_WORD])
@pytest.mark.parametrize("name", SUCCESSIVE_SAMPLING_FUNCTIONS)
def test_extreme_random_words_never_select_a_zero_weight(name, word):
    for weights in ([0.1] * 10 + [0], [0, 1], [0, 5e-324, 0], [0, *[0.1] * 200, 0, 0]):
        (index,) = SUCCESSIVE_SAMPLING_FUNCTIONS[name](
            len(weights), 1, weights, StubRandom(word, word, word, 12345)
        )
        assert weights[index] > 0


@pytest.mark.parametrize("draw_sample", VALIDATING_FUNCTIONS.values(), ids=VALIDATING_FUNCTIONS)
class TestArgumentValidation:
    def test_k_above_drawable_count_raises_exhausted_error(self, draw_sample):
        for k in (3, 5, 10**30):
            with pytest.raises(ExhaustedError):
                draw_sample(4, k, [0, 5, 0, 2], 1)

    def test_k_zero_and_empty_population(self, draw_sample):
        assert len(draw_sample(2, 0, [0, 0], 1)) == len(draw_sample(0, 0, [], 1)) == 0
        assert len(draw_sample(3, 0, [1, 2, 3], 1)) == 0
        with pytest.raises(ExhaustedError):
            draw_sample(0, 1, [], 1)

    @pytest.mark.slow
    @pytest.mark.parametrize(
        "invalid_weight",
        [-1, -5e-324, math.nan, math.inf, 10**400, Fraction(1, 10**400), Decimal("sNaN")],
        ids=range(7),
    )
    def test_invalid_weight_error_identifies_the_item(self, draw_sample, invalid_weight):
        for k in (0, 1):
            with pytest.raises(ValueError, match=r"(index|item|position) 1\b") as exception_info:
                draw_sample(3, k, [2, invalid_weight, 2], 1)
            assert not isinstance(exception_info.value, ExhaustedError)

    @pytest.mark.parametrize(
        "invalid_weight",
        ["3", b"3", None, 3j, np.complex64(3), np.str_("3"), np.timedelta64(3, "s"), pd.NA],
    )
    def test_non_real_weight_raises_type_error(self, draw_sample, invalid_weight):
        with pytest.raises(TypeError, match=r"(index|item|position) 1\b"):
            draw_sample(3, 1, [2, invalid_weight, 2], 1)

    def test_non_real_and_null_arrays_are_rejected(self, draw_sample):
        for weights in (np.array(["1", "2"]), np.array([1j, 2]), np.array([1, 2], "m8[ns]")):
            with pytest.raises(TypeError):
                draw_sample(2, 1, weights, 1)
        for weights in (
            np.ma.array([1, 2], mask=[0, 1]),
            pd.Series([1, None], dtype="Int64"),
        ):
            with pytest.raises((ValueError, TypeError), match=r"(index|item|position) 1\b"):
                draw_sample(2, 1, weights, 1)

    def test_polars_weights_are_accepted_without_nulls(self, draw_sample):
        pl = import_or_skip("polars")
        assert list(draw_sample(3, np.int64(1), pl.Series([0, 3, 0]), 1)) == [1]
        with pytest.raises((ValueError, TypeError), match=r"(index|item|position) 1\b"):
            draw_sample(2, 1, pl.Series([1, None]), 1)

    def test_total_overflow_is_rejected(self, draw_sample):
        with pytest.raises(ValueError, match="overflows float64"):
            draw_sample(2, 1, [1e308, 1e308], 1)

    def test_total_at_the_overflow_boundary_is_sampled_or_rejected(self, draw_sample):
        small_weight = 0.75 * 2.0**970  # whether these overflow depends on the order of summing
        for weights in permutations([small_weight, 0, small_weight, sys.float_info.max]):
            try:
                outcome = list(draw_sample(4, 1, weights, 1))
            except ValueError as error:
                outcome = str(error)
            assert outcome == [np.argmax(weights)] or "overflows float64" in outcome

    def test_strict_errstate_raises_no_floating_point_error(self, draw_sample):
        with np.errstate(all="raise"):
            assert sorted(draw_sample(3, 3, [1e-300, 1e300, 5e-324], 1)) == [0, 1, 2]

    def test_length_mismatch_is_rejected(self, draw_sample):
        for weights in ([1, 1], [1] * 5):
            with pytest.raises(ValueError, match="weights"):
                draw_sample(4, 1, weights, 1)

    def test_invalid_k_is_rejected(self, draw_sample):
        with pytest.raises(ValueError, match="-1"):
            draw_sample(2, -1, [1, 1], 1)
        for k in (1.0, "1"):
            with pytest.raises(TypeError, match="k must be an integer"):
                draw_sample(2, k, [1, 1], 1)

    def test_every_numeric_type_is_accepted(self, draw_sample):
        read_only = np.array([0.0, 3, 0])
        read_only.flags.writeable = False
        for weights in (
            [-0.0, Fraction(1, 3), Decimal(0)],
            (False, True, np.False_),
            [np.int8(0), 10**308, np.array(0.0)],
            np.array([0, 3, 0], ">i2"),
            np.array([0, 3, 0], ">f8"),
            np.array([0, 3, 0], np.longdouble),
            np.array([0, 2**64 - 1, 0], np.uint64),
            np.array([0, 9, 3, 9, 0], np.float16)[::-2],
            np.frombuffer(b"x" + read_only.tobytes(), offset=1),
            np.ma.array([0, 3, 0]),
            read_only,
            pd.Series([0, 3, 0], index=[2, 0, 1]),
            pa.array([0, 3, 0]),
        ):
            assert list(draw_sample(3, np.int64(1), weights, 1)) == [1]


def test_float32_is_summed_in_float64(method):
    assert IndexUrn(np.array([2**24, 1, 1], np.float32), method=method).total == 2**24 + 2


@pytest.mark.slow
@pytest.mark.skipif(not urnkit.COMPILED, reason="takes minutes uncompiled")
def test_index_beyond_float32_precision_is_exact():
    weights = np.zeros(2**24 + 1, np.float32)
    weights[-1] = 1
    for method in SAMPLER_CLASSES:
        assert IndexUrn(weights, method=method).draw() == 2**24
    assert urnkit.sample(len(weights), 1, weights).tolist() == [2**24]
    assert urnkit.sample_many(len(weights), 1, weights, repeats=1).tolist() == [[2**24]]
    assert urnkit.sample_stream(range(len(weights)), 1, weights) == [2**24]


def test_results_are_unchanged_if_numpy_defaults_to_int32(monkeypatch):
    """Simulate NumPy 1 on Windows. Compiled code rejects a buffer with the wrong item size."""

    def compute_results():
        frame = pd.DataFrame({"g": [1, 2, 1, 2], "w": [1.0, 2, 3, 4]})
        urn = IndexUrn([1, 2, 3, 4], rng=1)
        urn[1:3] = 5
        arrays = [
            urn.sample(2, exclude=[0]),
            urn.probability([0, 1]),
            urnkit.sample(3, 3, log_weights=[0, -1e4, 1e4], rng=1),
            urnkit.shuffled(3, [0, 1, 0], rng=1),
            urnkit.sample(3, 2, counts=[1, 2, 3], rng=1),
            urnkit.sample_many(4, 2, [1, 2, 3, 4], exclude=[[0], [1]] * 300, rng=1),
            urnkit.sample_proportional(4, 2, [1, 2, 3, 40], rng=1),
        ]
        assert {array.itemsize for array in arrays} == {8}
        rows = urnkit.sample_rows(frame, 1, "w", by="g", rng=1)
        return [array.tolist() for array in arrays], rows.index.tolist()

    def wrap_with_int32_default(function):
        def wrapper(*args, **kwargs):
            result = function(*args, **kwargs)
            is_called_by_urnkit = "urnkit" in sys._getframe(1).f_code.co_filename or urnkit.COMPILED
            has_explicit_dtype = "dtype" in kwargs or any(argument is np.int64 for argument in args)
            return (
                result.astype(np.int32)
                if is_called_by_urnkit and not has_explicit_dtype and result.dtype == np.int64
                else result
            )

        return wrapper

    expected = compute_results()
    for name in ("arange", "array", "full"):
        monkeypatch.setattr(np, name, wrap_with_int32_default(getattr(np, name)))
    assert compute_results() == expected
