"""`normalize_items` converts unambiguous inputs and rejects ambiguous ones."""

from collections import Counter
from fractions import Fraction

import pandas as pd
import pytest

from urnkit._inputs.items import normalize_items

FRAME = pd.DataFrame({"id": [7, 8, 9], "team": ["x", "y", "x"]})


def test_items_view_without_weights_becomes_a_mapping():
    assert normalize_items({"ann": 3, "bo": 0}.items(), None) == {"ann": 3, "bo": 0}
    assert normalize_items(Counter("aab").items(), None) == {"a": 2, "b": 1}
    pairs = {"ann": 3}.items()
    assert normalize_items(pairs, [1]) is pairs


@pytest.mark.parametrize(
    "series",
    [
        pd.Series({"ann": 3, "bo": 1}),
        pd.Series({"ann": Fraction(1, 3), "bo": 1}),
        pd.Series({"ann": 3, "bo": None}, dtype="Int64"),
        pd.Series({1: 3, 2: 1}),
        pd.Series([0, 0, 1]).value_counts(),
        pd.Series([0, 0, 1]).value_counts(normalize=True),
        FRAME["team"].value_counts(),
        FRAME.groupby("id").size(),
        FRAME.groupby(["team", "id"]).size(),
    ],
)
def test_numeric_series_with_labels_is_rejected_without_weights(series):
    with pytest.raises(TypeError, match=r"to_dict\(\).*tolist\(\)"):
        normalize_items(series, None)
    assert normalize_items(series, [1] * len(series)) is series


@pytest.mark.parametrize(
    "series",
    [
        FRAME["id"],
        FRAME["id"].iloc[[2, 0]],
        FRAME.set_index("id")["team"],
        pd.Series([5, 6]),
        pd.Series([5, 6], name="count"),
        pd.Series({}),
    ],
)
def test_unambiguous_series_is_returned_unchanged(series):
    assert normalize_items(series, None) is series
