"""`sample` on Arrow arrays, chunked arrays, tables and record batches of every layout."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from urnkit import sample

STRING_VIEW = pa.string_view()
STRINGS = ["a", None, "too long to be stored inline"]


class TaggedType(pa.ExtensionType):
    def __init__(self, storage):
        super().__init__(storage, "tests.tagged")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(storage)


def build_with_polars(values, dtype=None):
    return pa.table(pl.DataFrame({"x": pl.Series(values, dtype=dtype)}))["x"].chunk(0)


def wrap_in_extension(storage):
    return pa.ExtensionArray.from_storage(TaggedType(storage.type), storage)


COLUMNS = {
    "string view": build_with_polars(STRINGS),
    "bytes view": build_with_polars([b"a", None, b"b" * 20]),
    "views in a large list": build_with_polars([STRINGS, None, []]),
    "views in a list": pa.array([STRINGS, None, []], pa.list_(STRING_VIEW)),
    "views in an array": build_with_polars(
        [[string] for string in STRINGS], pl.Array(pl.String, 1)
    ),
    "views in a struct": build_with_polars([{"a": STRINGS}, None, {"a": ["b"]}]),
    "views in a map": pa.array([[("a", "b")], None, []], pa.map_(STRING_VIEW, STRING_VIEW)),
    "views in a dictionary": build_with_polars(STRINGS, pl.Categorical),
    "views in a union": pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array(STRINGS, STRING_VIEW), pa.array([1, 2, 3])]
    ),
    "views and an extension in a struct": pa.StructArray.from_arrays(
        [pa.array(STRINGS, STRING_VIEW), wrap_in_extension(pa.array([1, None, 3]))], ["a", "b"]
    ),
    "extension": wrap_in_extension(pa.array([1, None, 3])),
    "views in an extension": wrap_in_extension(pa.array(STRINGS, STRING_VIEW)),
    "extensions in a list": pa.ListArray.from_arrays(
        [0, 2, 2, 3], wrap_in_extension(pa.array(STRINGS, STRING_VIEW))
    ),
    "run-end encoded": pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]),
    "a null in the dictionary": pa.array(STRINGS).dictionary_encode("encode"),
}


@pytest.mark.parametrize("k", [0, 1, 3])
@pytest.mark.parametrize("name", COLUMNS)
def test_every_type_can_be_sampled(name, k):
    array = COLUMNS[name]
    chunked = pa.chunked_array([array[:1], array[:0], array[1:]])
    indices = sample(3, k, rng=5)
    for data in (array, chunked, pa.table({"x": chunked}), pa.record_batch({"x": array})):
        result = sample(data, k, rng=5)
        result.validate(full=True)
        assert type(result) is type(data)
        column = result["x"] if hasattr(result, "schema") else result
        assert column.to_pylist() == [array.to_pylist()[index] for index in indices]
        assert column.type == array.type


@pytest.mark.parametrize("name", COLUMNS)
def test_sampling_few_rows_from_many_chunks(name):
    chunked = pa.chunked_array([COLUMNS[name][i % 4 :] for i in range(200)])
    values = [value for i in range(200) for value in COLUMNS[name].to_pylist()[i % 4 :]]
    result = sample(chunked, 15, rng=1)
    assert (result.type, result.to_pylist()) == (chunked.type, sample(values, 15, rng=1))


def test_inline_string_views_convert_back_to_polars():
    frame = pl.DataFrame({"word": ["a"], "words": [["b"]]})
    assert pl.from_arrow(sample(pa.table(frame), 1)).equals(frame)


def test_dictionaries_that_overflow_their_index_type_when_unified():
    codes = pa.array(np.arange(100, dtype=np.int8))
    halves = [pa.DictionaryArray.from_arrays(codes, np.arange(100) + start) for start in (0, 100)]
    assert sample(pa.chunked_array(halves), 200, rng=1).to_pylist() == list(sample(200, 200, rng=1))


def test_schema_metadata_and_row_count_are_preserved():
    schema = pa.schema([pa.field("x", STRING_VIEW, False, {"a": "b"})] * 2, {"c": "d"})
    table = pa.table([pa.array(["a", "b"], STRING_VIEW)] * 2, schema=schema)
    assert sample(table, 1).schema.equals(schema, check_metadata=True)
    assert len(sample(table.select([]), 1)) == 1
