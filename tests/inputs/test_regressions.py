"""Inputs that were once misread, or rejected without a usable message. Only public names."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.helpers import import_or_skip

from urnkit import (
    Deck,
    ExhaustedError,
    IndexUrn,
    Urn,
    sample,
    sample_many,
    sample_stream,
    shuffled,
)

MASK = [False, False, True, True, True]
NAMES = list("abcde")
EXCLUDING_CALLS = {
    "choice": lambda urn, exclude: [urn.choice(exclude=exclude) for _ in range(60)],
    "choices": lambda urn, exclude: urn.choices(60, exclude=exclude),
    "sample": lambda urn, exclude: urn.sample(2, exclude=exclude),
    "draw": lambda urn, exclude: urn.draw(2, exclude=exclude),
}


@pytest.fixture(params=EXCLUDING_CALLS)
def draw_excluding(request):
    """A function that returns the set of items drawn, when two items are not excluded."""
    return lambda urn, exclude: set(EXCLUDING_CALLS[request.param](urn, exclude))


# exclude


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pa.array])
def test_integer_mask_is_rejected_by_every_exclude(draw_excluding, convert):
    mask = convert([0, 0, 1, 1, 1])
    with pytest.raises(TypeError, match="mask of 0 and 1") as batch_error:
        sample_many(5, 1, exclude=[mask])
    for urn in (IndexUrn(np.ones(5)), Urn(range(5)), Urn(NAMES)):
        with pytest.raises(TypeError) as urn_error:
            draw_excluding(urn, mask)
        assert str(urn_error.value) == str(batch_error.value)
    assert IndexUrn(np.ones(5)).sample(3, exclude={0, 1}).min() == 2


def test_numeric_mask_is_rejected_after_items_are_removed():
    urn = Urn(NAMES)
    urn.draw()
    with pytest.raises(TypeError, match="mask of 0 and 1"):
        urn.choice(exclude=np.array(MASK, float))


def test_object_dtype_booleans_are_a_mask_for_every_index_argument(draw_excluding):
    mask = pd.Series(MASK, dtype=object)
    assert draw_excluding(IndexUrn(np.ones(5), rng=1), mask) == {0, 1}
    assert set(sample_many(5, 2, exclude=[mask])[0]) == {0, 1}
    assert IndexUrn([5, 6, 7, 8, 9])[mask].tolist() == [7, 8, 9]


def test_booleans_mixed_with_indices_are_rejected():
    urn = IndexUrn(np.ones(5))
    for call in (urn.__getitem__, lambda row: urn.choice(exclude=row)):
        with pytest.raises(TypeError, match="has True, which is not an index"):
            call([True, 2])


@pytest.mark.parametrize("items", [NAMES, range(5)])
@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        np.array(MASK),
        list(np.array(MASK)),
        pd.Series(MASK),
        pd.Series([None, *MASK[1:]], dtype="boolean"),
        pa.array(MASK),
    ],
)
def test_urn_rejects_boolean_mask(draw_excluding, items, mask):
    with pytest.raises(TypeError, match=r"items\[mask\]"):
        draw_excluding(Urn(items), mask)


def test_urn_excludes_booleans_only_if_it_has_boolean_items():
    urn = Urn({True: 1, False: 1})
    assert urn.draw(exclude=[True]) is False
    assert urn.choice(exclude=np.array([False])) is True
    with pytest.raises(TypeError, match="mask"):
        Urn([0, 1]).choice(exclude=[True])


@pytest.mark.parametrize("convert", [list, set, tuple])
def test_scalar_tensors_are_excluded(draw_excluding, convert, torch):
    for items in (range(5), list(torch.arange(5))):
        assert draw_excluding(Urn(items, rng=1), convert(torch.tensor([2, 3, 4]))) == {0, 1}
    with pytest.raises(TypeError, match="mask"):
        draw_excluding(Urn(range(5)), convert(torch.tensor(MASK)))


# Scalars and arrays of other libraries


@pytest.mark.parametrize("library", ["torch", "arrow"])
def test_wrapped_scalar_is_the_same_item_as_its_value(library, request):
    wrap = pa.scalar if library == "arrow" else request.getfixturevalue("torch").tensor
    urn = Urn([wrap(1), 2], [wrap(3), 1])
    assert wrap(1) in urn
    assert (urn[wrap(1)], urn.probability(wrap(2))) == (3, 0.25)
    with pytest.raises(ValueError, match="duplicate"):
        urn.add(wrap(2))
    urn[wrap(2)] += 1
    urn.update({wrap(7): 4, wrap(2): 5})
    urn.remove(wrap(1))
    assert [(type(item), item, urn[item]) for item in urn] == [(int, 2, 5), (int, 7, 4)]


def test_scalar_tensor_is_a_population_size_and_parameters_stay_items(torch):
    assert sample(torch.tensor(9), 3, rng=1).tolist() == sample(9, 3, rng=1).tolist()
    parameter = torch.nn.Parameter(torch.tensor(1.0))
    assert Urn([parameter]).draw() is parameter


def test_index_urn_is_not_converted_as_a_sequence(torch):
    for convert in (torch.tensor, torch.as_tensor, torch.Tensor, pa.array):
        with pytest.raises(TypeError, match=r"urn\[:\]"):
            convert(IndexUrn([10.0, 20, 30]))


WEIGHT_CALLS = {
    "sample": lambda weights: sample(NAMES, 3, weights, rng=1),
    "log_weights": lambda weights: sample(NAMES, 3, log_weights=weights, rng=1),
    "sample_many": lambda weights: sample_many(5, 3, weights, repeats=4, rng=1).tolist(),
    "sample_many row": lambda weights: sample_many(5, 3, [weights] * 2, rng=1).tolist(),
    "sample_stream": lambda weights: sample_stream(NAMES, 3, weights, rng=1),
    "Urn": lambda weights: dict(Urn(NAMES, weights)),
    "IndexUrn": lambda weights: IndexUrn(weights)[:].tolist(),
}
WEIGHTS = np.array([3, 0.5, 1, 8, 2])


@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
def test_dask_masked_weight_is_rejected(call_name):
    dask_array = import_or_skip("dask.array")
    call = WEIGHT_CALLS[call_name]
    with pytest.raises(ValueError, match="is masked"):
        call(dask_array.ma.masked_equal(dask_array.from_array(WEIGHTS, chunks=2), 8))
    assert call(dask_array.ma.masked_equal(dask_array.from_array(WEIGHTS), 9)) == call(WEIGHTS)


def test_dask_masked_matrix_is_rejected():
    dask_array = import_or_skip("dask.array")
    matrix = dask_array.ma.masked_equal(dask_array.from_array(np.array([[1, 2], [0, 1]])), 0)
    with pytest.raises(ValueError, match="row 1, index 0 is masked"):
        sample_many(2, 1, matrix)
    with pytest.raises(TypeError, match="row 1 of exclude has masked"):
        sample_many(3, 1, exclude=matrix)


class ArrayWrapper:
    """Exposes only the named attributes of an array."""

    def __init__(self, array, *names):
        self.array = array
        vars(self).update({name: getattr(array, name) for name in names})


@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
@pytest.mark.parametrize("dtype_name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_ml_dtypes_weights_match_float64(call_name, dtype_name):
    weights = WEIGHTS.astype(getattr(import_or_skip("ml_dtypes"), dtype_name))
    call = WEIGHT_CALLS[call_name]
    for converted in (weights, list(weights), ArrayWrapper(weights, "__array__")):
        assert call(converted) == call(WEIGHTS)


def test_bfloat16_logit_matrix_matches_float32():
    logits = np.linspace(-4, 4, 600).reshape(3, 200).astype(import_or_skip("ml_dtypes").bfloat16)
    expected = sample_many(200, 4, log_weights=logits.astype(np.float32), rng=1)
    assert (sample_many(200, 4, log_weights=logits, rng=1) == expected).all()


@pytest.fixture(params=[["__dlpack__", "__dlpack_device__"], ["__array_interface__"]])
def wrap_array(request):
    return lambda values: ArrayWrapper(np.array(values), *request.param)


@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
def test_array_protocols_supply_weights(call_name, wrap_array):
    assert WEIGHT_CALLS[call_name](wrap_array(WEIGHTS)) == WEIGHT_CALLS[call_name](WEIGHTS)


def test_array_protocols_supply_items_indices_and_counts(wrap_array):
    assert sorted(shuffled(wrap_array([7, 8]))) == sorted(Urn(wrap_array([7, 8]))) == [7, 8]
    assert sorted(Deck(wrap_array([7, 7]))) == [7, 7]
    assert sample("ab", 2, counts=wrap_array([0, 2])) == ["b", "b"]
    assert sample_many(2, 1, exclude=wrap_array([[0], [1]])).tolist() == [[1], [0]]
    urn = IndexUrn([1, 1, 1])
    urn[wrap_array([0, 2])] = wrap_array([5, 6])
    assert urn[:].tolist() == [5, 1, 6]
    assert urn.choice(exclude=wrap_array([0, 2])) == 1


# Rounding error in unit counts


@pytest.mark.parametrize(
    ("weight", "unit_count"),
    [(0.1 * 3 * 10, 3), (1.1 * 100, 110), (0.07 * 10_000, 700), (1 + 2**-52, 1)],
)
def test_take_ignores_rounding_error(method, weight, unit_count):
    assert weight > unit_count
    batch_urn, scalar_urn = (Urn({"a": weight}, method=method) for _ in range(2))
    with pytest.raises(ExhaustedError, match=f"only {unit_count} can"):
        batch_urn.take(unit_count + 1)
    assert batch_urn.take(unit_count) == [scalar_urn.take() for _ in range(unit_count)]
    assert batch_urn["a"] == scalar_urn["a"] == 0


def test_take_from_large_urn_ignores_rounding_error():
    urn = IndexUrn(np.where(np.arange(40_000) % 4000, 0, 0.1 * 3 * 10))
    urn.take(30)
    assert urn.drawable == 0


def test_take_keeps_tiny_weights_and_real_fractions(method):
    urn = Urn({"tiny": 1e-300, "fraction": 1 + 1e-12, "rounded": 0.1 * 3 * 10}, method=method)
    assert Counter(urn.take(6)) == {"tiny": 1, "fraction": 2, "rounded": 3}
    assert urn.drawable == 0
    urn["large"] = 2**50 + 0.5
    urn.take()
    assert urn["large"] == 2**50 - 0.5


def test_tally_without_replacement_ignores_rounding_error(method):
    urn = Urn({"above": 0.1 * 3 * 10, "below": 0.29 * 100}, method=method)
    assert urn.tally(32, replace=False) == {"above": 3, "below": 29}
    urn["tiny"] = 1e-300
    with pytest.raises(ValueError, match="integer weights"):
        urn.tally(1, replace=False)


# Error messages


@pytest.mark.parametrize(
    "pairs",
    [
        [(101, 0.9), (102, 0.1)],
        [(101, 1), (102, 0.5)],
        list(zip(np.arange(2), np.float32([0.9, 0.1]), strict=True)),
    ],
)
def test_pairs_of_integer_and_float_are_ambiguous(pairs):
    with pytest.raises(TypeError, match=r"dict\(pairs\).*dict\.fromkeys\(pairs, 1\)"):
        Urn(pairs)
    for items in ([(0, 1), (1, 2)], [(1, 0.5), (1, 0.25)], [(0.5, 0.5)], dict.fromkeys(pairs, 1)):
        assert list(Urn(items)) == list(items)


def test_draw_beyond_item_count_suggests_take():
    with pytest.raises(ExhaustedError, match=r"only 2 can be drawn.*take\(3\)"):
        Urn({"red": 3, "blue": 2}).draw(3)
    with pytest.raises(ExhaustedError, match=r"only 2 can be drawn$"):
        Urn(["red", "blue"]).draw(3)


@pytest.mark.parametrize("matrix", [np.ones((2, 3)), [[1, 2, 3]] * 2, [[1, 2, 3]] * 3])
@pytest.mark.parametrize("parameter", ["weights", "log_weights"])
def test_weight_matrix_suggests_sample_many(matrix, parameter):
    with pytest.raises((TypeError, ValueError), match="use sample_many"):
        sample(3, 1, **{parameter: matrix})


@pytest.mark.parametrize("name", ["sum_tree", "SumTree", "sum-tree"])
def test_misspelled_method_suggests_the_closest_name(name):
    with pytest.raises(ValueError, match="did you mean 'sumtree'"):
        Urn("ab", method=name)


# Other processes


@pytest.mark.slow
def test_large_batch_runs_in_a_thread_that_outlives_the_main_thread():
    program = """
import threading, numpy as np, urnkit
def sample_batches():
    threading.main_thread().join()
    for workers in (1, 2):
        print(urnkit.sample_many(8, 2, np.ones((24_000, 8)), workers=workers).shape)
threading.Thread(target=sample_batches).start()
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert output == "(24000, 2)\n" * 2


@pytest.mark.slow
def test_mypy_accepts_tensor_indices_and_numpy_counts(tmp_path, torch):
    (tmp_path / "program.py").write_text(
        "import numpy as np, torch, urnkit\n"
        "urn = urnkit.IndexUrn([1, 2])\n"
        "urn[torch.tensor([0])], urn.probability(torch.tensor([0]))\n"
        "urnkit.sample(np.int64(5), np.int64(1))\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
