"""Normalization and validation of `items` arguments and of the weights that accompany them.

An input with two plausible interpretations raises an error that says how to specify each.
"""

from collections.abc import ItemsView
from decimal import Decimal
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from urnkit._core.errors import format_value
from urnkit._inputs.interop import (
    has_columns,
    has_index,
    is_array_like,
    is_instance_by_name,
    may_wrap_scalar,
    to_numeric_array,
    to_python_scalars,
    unwrap_scalar,
)
from urnkit._inputs.weights import check_number_sequence, is_float64_castable


def as_item(value: Any) -> Any:
    """Unwrap a 0-d tensor or an Arrow scalar, which as a dict key does not match its value."""
    if type(value) is str or type(value) is int or not may_wrap_scalar(value.__class__):
        return value
    return unwrap_scalar(value)


def as_item_list(values: Any) -> list[Any]:
    """Return a new list with `as_item` applied to each value."""
    items, plain_type = list(values), str
    for i in range(len(items)):
        if type(items[i]) is not plain_type:
            if may_wrap_scalar(items[i].__class__):
                items[i] = unwrap_scalar(items[i])
            else:
                plain_type = type(items[i])
    return items


def normalize_items(items: Any, weights: object) -> Any:
    """Return the items for a container. If `weights` is None, `d.items()` is treated as `d`."""
    if type(items) is list or type(items) is dict:
        return items
    items = to_python_scalars(items)
    if weights is not None:
        return items
    if isinstance(items, ItemsView):
        return dict(items)
    if has_index(items) and items.ndim == 1 and has_meaningful_labels(items) and is_numeric(items):
        raise TypeError(
            "a numeric Series with labels is ambiguous as items; pass series.to_dict() to draw "
            "the labels with the values as weights, or series.tolist() to draw the values"
        )
    return items


def has_meaningful_labels(series: Any) -> bool:
    """Whether the index is more than row numbers, which may have gaps in a filtered column."""
    index = series.index
    if index.dtype.kind not in "iu" or index.name is not None:
        return True
    # `value_counts` uses these names. An ordinary column with such a name has a RangeIndex.
    has_value_counts_name = str(series.name) in ("count", "proportion")
    if has_value_counts_name and not is_instance_by_name(index, "pandas.RangeIndex"):
        return True
    return series.name is None and not np.array_equal(index, np.arange(len(index)))


def is_numeric(series: Any) -> bool:
    return len(series) > 0 and (
        series.dtype.kind in "fiub" or all(isinstance(value, Real | Decimal) for value in series)
    )


def split_mapping(mapping: Any, weights: object) -> tuple[list[Any], list[Any]]:
    if weights is not None:
        raise TypeError("a mapping supplies its own weights; do not pass weights separately")
    return list(mapping), list(mapping.values())


def check_items(items: object) -> None:
    """Raise TypeError unless iteration yields the items in a deterministic order."""
    check_ordered(items)
    if has_columns(items):
        raise TypeError(
            f"items must not be a data frame ({type(items).__name__}), which does not iterate "
            "over its rows; use sample_rows"
        )


def check_ordered(items: object) -> None:
    if isinstance(items, (set, frozenset)):
        raise TypeError(
            "items must not be a set: its order is undefined, so seeded draws would not be "
            "reproducible; pass sorted(items)"
        )


def check_not_pairs(items: list[Any]) -> None:
    """Reject pairs that could be weighted items or tuples.

    Their first elements are distinct names or integer IDs, and their second elements are numbers.
    Pairs of two integers are accepted: they are usually coordinates, edges or dominoes.
    """
    if not items or not all(map(is_key_number_pair, items)):
        return
    number_by_key = {as_item(key): as_item(number) for key, number in items}
    if len(number_by_key) == len(items) and (
        all(isinstance(key, str) for key in number_by_key)
        or not all(isinstance(number, Integral) for number in number_by_key.values())
    ):
        raise TypeError(
            f"{format_value(items[0])} is ambiguous: it could be an item or an (item, weight) "
            "pair; pass dict(pairs) to use the numbers as weights, "
            "or dict.fromkeys(pairs, 1) to draw the pairs themselves"
        )


def is_key_number_pair(item: Any) -> bool:
    # The exact type test excludes named tuples, which are unambiguously records.
    return (
        type(item) in (tuple, list)
        and len(item) == 2
        and isinstance(as_item(item[0]), str | Integral)
        and isinstance(as_item(item[1]), Real | Decimal)
    )


def check_aligned(items: Any, weights: Any) -> None:
    """Reject pandas objects whose alignment by position differs from their alignment by label."""
    if (
        weights is not None
        and has_index(weights)
        and has_index(items)
        and not items.index.equals(weights.index)
    ):
        raise ValueError("items and weights have different indexes; align them first")


def supports_fast_indexing(items: Any) -> bool:
    """Whether indexing is O(1) and guaranteed to return the same items as iteration."""
    return type(items) in (list, tuple, range, np.ndarray)


def iterate_weights(weights: Any) -> Any:
    """Return an iterator over `weights`. An array yields Python floats, which are faster."""
    if type(weights) is list:
        return iter(weights)
    if is_array_like(weights):
        weights = to_numeric_array(weights)
    check_number_sequence(weights)
    if is_float64_castable(weights) and weights.ndim == 1:
        starts = range(0, len(weights), 4096)
        return chain.from_iterable(weights[i : i + 4096].astype(float).tolist() for i in starts)
    return iter(weights)
