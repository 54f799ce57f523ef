"""Each public call treats every common container type like a list, or raises a clear error."""

import array
import subprocess
import sys
from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.helpers import import_or_skip

import urnkit
from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn, sample, sample_many

NUMBERS = [7, 2, 300, 40, 25]
WITH_NULL = [None, *NUMBERS[1:]]
NAMES = list("abcde")


def import_polars():
    return import_or_skip("polars")


def make_chunked_array(values):
    return pa.chunked_array([values[:2], values[2:]], pa.int64())


def make_dictionary_with_null(values):
    return pa.chunked_array([pa.array(values).dictionary_encode(null_encoding="encode")])


def make_masked_array(values):
    return np.ma.array([value or 9 for value in values], mask=[value is None for value in values])


NULLABLE_CONVERTERS = {
    "tuple": tuple,
    "deque": deque,
    "iterator": iter,
    "dict values": lambda values: dict(enumerate(values)).values(),
    "numpy object": lambda values: np.array(values, object),
    "numpy float32": lambda values: np.array(values, np.float32),
    "numpy float16": lambda values: np.array(values, np.float16),
    "numpy masked": make_masked_array,
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "pandas Int64": lambda values: pd.Series(values, dtype="Int64"),
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "pandas sparse": lambda values: pd.Series(np.array(values, float), dtype="Sparse[float]"),
    "pandas arrow": lambda values: pd.Series(values, dtype="int64[pyarrow]"),
    "pandas arrow dictionary": lambda values: pd.Series(
        pd.arrays.ArrowExtensionArray(make_chunked_array(values).dictionary_encode())
    ),
    "polars": lambda values: import_polars().Series(values),
    "polars Float32": lambda values: import_polars().Series(values).cast(import_polars().Float32),
    "polars Int128": lambda values: import_polars().Series(values, dtype=import_polars().Int128),
    "polars Decimal": lambda values: (
        import_polars().Series(values).cast(import_polars().Decimal(9, 0))
    ),
    "arrow": pa.array,
    "arrow slice": lambda values: pa.array([None, *values])[1:],
    "arrow float16": lambda values: pa.array(values).cast(pa.float32()).cast(pa.float16()),
    "arrow decimal": lambda values: pa.array([value and Decimal(value) for value in values]),
    "arrow chunked": make_chunked_array,
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow chunked dictionary": lambda values: make_chunked_array(values).dictionary_encode(),
    "arrow null in dictionary": make_dictionary_with_null,
    "arrow run-end": lambda values: pc.run_end_encode(make_chunked_array(values)),
    "arrow union": lambda values: pa.UnionArray.from_sparse(
        pa.array([0] * len(values), pa.int8()), [pa.array(values)]
    ),
    "arrow extension": lambda values: pa.ExtensionArray.from_storage(
        pa.opaque(pa.int64(), "weight", "test"), pa.array(values)
    ),
}
NON_NULLABLE_CONVERTERS = {
    "array": lambda values: array.array("q", values),
    "numpy": np.array,
    "numpy strided": lambda values: np.array(values[::-1], ">u2")[::-1],
}
TENSOR_CONVERTERS = {
    "tensor": lambda torch, values: torch.tensor(values),
    "tensor int16": lambda torch, values: torch.tensor(values, dtype=torch.int16),
    "tensor float16": lambda torch, values: torch.tensor(values, dtype=torch.float16),
    "tensor bfloat16": lambda torch, values: torch.tensor(values, dtype=torch.bfloat16),
    "tensor with grad": lambda torch, values: torch.tensor(values).float().requires_grad_() * 1,
}


def sample_with_reservoir(items, weights=None):
    reservoir = Reservoir(3, rng=1)
    reservoir.extend(items, weights)
    return reservoir.result()


def set_weights_in_batch(weights):
    urn = IndexUrn([1] * 5)
    urn[np.arange(5)] = weights
    return urn[:]


def sample_frame_rows(weights):
    weights = list(weights) if type(weights) is tuple else weights  # a tuple names a column
    return urnkit.sample_rows(import_polars().DataFrame({"id": NAMES}), 3, weights, rng=1)["id"]


WEIGHT_CALLS = {
    "sample": lambda weights: sample(NAMES, 4, weights, rng=1),
    "log_weights": lambda weights: sample(NAMES, 4, log_weights=weights, rng=1),
    "shuffled": lambda weights: urnkit.shuffled(NAMES, weights, rng=1),
    "sample_many": lambda weights: sample_many(5, 3, weights, repeats=9, rng=1),
    "sample_many row": lambda weights: sample_many(5, 3, [NUMBERS, weights], rng=1),
    "sample_proportional": lambda weights: urnkit.sample_proportional(NAMES, 2, weights, rng=1),
    "sample_stream": lambda weights: urnkit.sample_stream(NAMES, 3, weights, rng=1),
    "Reservoir": lambda weights: sample_with_reservoir(NAMES, weights),
    "Urn": lambda weights: list(Urn(NAMES, weights).values()),
    "IndexUrn": lambda weights: IndexUrn(weights)[:],
    "IndexUrn batch": set_weights_in_batch,
    "inclusion_probabilities": lambda weights: urnkit.inclusion_probabilities(weights, 2),
    "pick_probabilities": lambda weights: urnkit.pick_probabilities(weights, 2),
    "proportional_probabilities": lambda weights: urnkit.proportional_probabilities(weights, 2),
    "sample_rows": sample_frame_rows,
}
INTEGER_CALLS = {
    "counts": lambda counts: sample(NAMES, 30, counts=counts, rng=1),
    "exclude": lambda row: sample_many(301, 296, exclude=[row], rng=1),
    "IndexUrn exclude": lambda row: IndexUrn([1] * 301, rng=1).sample(296, exclude=row),
    "IndexUrn indices": lambda indices: IndexUrn(np.arange(301))[indices],
}
ITEM_CALLS = {
    "sample": lambda items: sample(items, 5, rng=1),
    "shuffled": lambda items: urnkit.shuffled(items, NUMBERS, rng=1),
    "sample_proportional": lambda items: urnkit.sample_proportional(items, 3, NUMBERS, rng=1),
    "sample_stream": lambda items: urnkit.sample_stream(items, 5, rng=1),
    "Reservoir": sample_with_reservoir,
    "Urn": lambda items: [(urn := Urn(items, NUMBERS, rng=1))[300], *urn.draw(5)],
    "Urn exclude": lambda items: Urn(range(301), rng=1).sample(296, exclude=items),
    "Deck": lambda items: [(deck := Deck(items, rng=1)).chance({300: 1}, 1), *deck.draw(5)],
}


def to_python(result):
    """Convert `result` recursively to Python lists and scalars, with None for every null."""
    for method_name in ("to_pylist", "to_list", "tolist"):
        if hasattr(result, method_name):
            result = getattr(result, method_name)()
            break
    if isinstance(result, list):
        return [to_python(value) for value in result]
    result = result.as_py() if hasattr(result, "as_py") else result
    return None if result is np.ma.masked or pd.isna(result) else result


@pytest.fixture(params=[*NULLABLE_CONVERTERS, *NON_NULLABLE_CONVERTERS, *TENSOR_CONVERTERS])
def convert(request):
    """A function that converts a list to one container type."""
    if request.param in TENSOR_CONVERTERS:
        torch = request.getfixturevalue("torch")
        return lambda values: TENSOR_CONVERTERS[request.param](torch, values)
    return (NULLABLE_CONVERTERS | NON_NULLABLE_CONVERTERS)[request.param]


def matches_list_or_raises(call, convert, values):
    """Whether the result equals that for a list, or urnkit itself (not a dependency) raises."""
    try:
        result = call(convert(values))
    except (TypeError, ValueError) as error:
        traceback = error.__traceback__
        while traceback.tb_next:
            traceback = traceback.tb_next
        return traceback.tb_frame.f_globals["__name__"].startswith("urnkit")
    return to_python(result) == to_python(call(values))


@pytest.mark.slow
@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
def test_weights_of_any_type_match_a_list(call_name, convert):
    assert to_python(WEIGHT_CALLS[call_name](convert(NUMBERS))) == to_python(
        WEIGHT_CALLS[call_name](NUMBERS)
    )


@pytest.mark.slow
@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
@pytest.mark.parametrize("type_name", NULLABLE_CONVERTERS)
def test_null_weight_error_identifies_the_item(type_name, call_name):
    converted = NULLABLE_CONVERTERS[type_name](WITH_NULL)
    expected_errors = (
        ValueError if type_name.startswith(("arrow", "polars")) else (ValueError, TypeError)
    )
    with pytest.raises(expected_errors, match=r"(index|position|row) 0\b|item 'a'"):
        WEIGHT_CALLS[call_name](converted)


@pytest.mark.slow
@pytest.mark.parametrize("call_name", INTEGER_CALLS)
def test_integers_of_any_type_match_a_list_or_raise(call_name, convert):
    assert matches_list_or_raises(INTEGER_CALLS[call_name], convert, NUMBERS)


@pytest.mark.slow
@pytest.mark.parametrize("call_name", INTEGER_CALLS)
@pytest.mark.parametrize("type_name", NULLABLE_CONVERTERS)
def test_null_integer_is_rejected(type_name, call_name):
    with pytest.raises((TypeError, ValueError)):
        INTEGER_CALLS[call_name](NULLABLE_CONVERTERS[type_name](WITH_NULL))


@pytest.mark.slow
@pytest.mark.parametrize("call_name", ITEM_CALLS)
def test_items_of_any_type_match_a_list_or_raise(call_name, convert):
    assert matches_list_or_raises(ITEM_CALLS[call_name], convert, NUMBERS)


@pytest.mark.slow
@pytest.mark.parametrize("call_name", ITEM_CALLS)
@pytest.mark.parametrize("type_name", NULLABLE_CONVERTERS)
def test_null_item_is_preserved_or_raises(type_name, call_name):
    assert matches_list_or_raises(ITEM_CALLS[call_name], NULLABLE_CONVERTERS[type_name], WITH_NULL)


@pytest.mark.parametrize(
    "convert_rows",
    [
        lambda rows: pd.DataFrame(rows, dtype="Int64"),
        lambda rows: pd.Series(rows),
        lambda rows: import_polars().DataFrame(rows, orient="row").cast(import_polars().Int128),
        lambda rows: import_polars().Series(rows),
        lambda rows: import_polars().Series(
            rows, dtype=import_polars().Array(import_polars().Int64, 5)
        ),
        lambda rows: pa.array(rows),
        lambda rows: pa.array(rows, pa.list_(pa.int64(), 5)),
        lambda rows: pa.table(
            [make_chunked_array(column).dictionary_encode() for column in zip(*rows, strict=True)],
            NAMES,
        ),
        lambda rows: np.ma.stack([make_masked_array(row) for row in rows]),
    ],
)
def test_matrix_types_match_nested_lists_and_report_nulls(convert_rows):
    matrix = [NUMBERS[::-1], NUMBERS, NUMBERS]
    assert (
        sample_many(5, 4, convert_rows(matrix), rng=1) == sample_many(5, 4, matrix, rng=1)
    ).all()
    with pytest.raises((ValueError, TypeError), match="row 2, index 0"):
        sample_many(5, 4, convert_rows([*matrix[:2], WITH_NULL]))


def test_mapping_views_and_labelled_series_as_items():
    weights = {"ann": 3, "bo": 0}
    assert dict(Urn(weights.items())) == weights
    assert Deck(weights.items()).draw(3) == ["ann"] * 3
    assert RankUrn(weights.items(), rng=1).draw(2) == RankUrn(weights, rng=1).draw(2)
    with pytest.raises(TypeError, match="pass the mapping"):
        sample(weights.items(), 1)
    assert list(Urn(weights.keys(), weights.values()).items()) == [("ann", 3), ("bo", 0)]
    with pytest.raises(TypeError, match="dict_keys"):
        sample(2, 1, {3: "a", 4: "b"}.keys())
    for container_class in (Urn, Deck):
        with pytest.raises(TypeError, match="to_dict"):
            container_class(pd.Series(weights))
    assert list(Urn(pd.DataFrame({"id": [5, 6, 7]}).query("id > 5")["id"])) == [6, 7]


@pytest.mark.parametrize("call_name", WEIGHT_CALLS)
def test_scalar_tensors_as_weights_match_a_list(call_name, torch):
    scalars = list(torch.tensor(NUMBERS).bfloat16().requires_grad_())
    assert to_python(WEIGHT_CALLS[call_name](scalars)) == to_python(
        WEIGHT_CALLS[call_name](NUMBERS)
    )


def test_sample_many_accepts_dense_real_cpu_tensors_only(torch):
    logits = torch.linspace(-4, 4, 1200).reshape(2, 3, 200).bfloat16().requires_grad_()
    float64_logits = logits.detach().double().numpy()
    for converted, expected in (
        (logits, float64_logits),
        (logits[:, -1], float64_logits[:, -1]),
        (logits.half(), float64_logits),
    ):
        drawn = sample_many(200, 3, log_weights=converted, rng=1)
        assert drawn.tolist() == sample_many(200, 3, log_weights=expected, rng=1).tolist()
    for dtype in (torch.bool, torch.uint8, torch.float8_e4m3fn, torch.float64):
        assert sample_many(2, 1, torch.eye(2).to(dtype)).tolist() == [[0], [1]]
    for exclude in (torch.eye(2).bool(), torch.tensor([[0], [1]]), list(torch.tensor([[0], [1]]))):
        assert sample_many(2, 1, exclude=exclude).tolist() == [[1], [0]]
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        sample(2, 1, torch.ones(2, device="meta"))
    with pytest.raises(TypeError, match="to_dense"):
        sample_many(2, 1, torch.eye(2).to_sparse())
    with pytest.raises(TypeError, match="not a number"):
        sample(2, 1, torch.ones(2, dtype=torch.complex64))


@pytest.mark.slow
def test_no_optional_library_is_imported():
    program = (
        "import sys, urnkit; urnkit.sample_many(3, 1, [[1, 2, 3]], exclude=[[0]]);"
        "print(*{'torch', 'scipy', 'pandas', 'polars', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"
