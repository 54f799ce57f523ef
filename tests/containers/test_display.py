"""`explain`, `repr` and the notebook table. The doctests in docs/ check the exact text."""

import html
import math
import re

import numpy as np
import pytest
from rich.cells import cell_len
from support.helpers import StubRandom

from urnkit import IndexUrn, Urn

RESULT_PREFIX = "result: "


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 2, 4, 5, 17, 700])
def test_explain_selects_same_item_as_choice_with_equivalent_random_word(method, size):
    weights = np.arange(size) * 7 % 5 + (np.arange(size) == 0)
    for fraction in np.random.default_rng(size).random(12):
        word = int(fraction * 2**53) << 11
        if method == "alias":  # the high bits select the column, and the low bits the height
            bit_count = max(int(np.count_nonzero(weights) - 1).bit_length(), 1)
            column, height = divmod(word, 2 ** (64 - bit_count))
            word = column << 64 - bit_count | height >> 2
        urn = IndexUrn(weights, method=method, rng=StubRandom(word))
        text = str(urn.explain(fraction * urn.total))
        assert text.endswith(f"{RESULT_PREFIX}{urn.choice()}")
        assert re.search(rf"\[\* *{urn.choice()} *\*\]", text)


@pytest.mark.parametrize("method", ["sumtree", "alias"])
def test_explain_shows_stale_weight_of_drawn_items(method):
    urn = IndexUrn(np.ones(1024), method=method, rng=StubRandom(7 * 2**54))
    assert urn.draw() == 7
    assert "total 1023, and 1 of stale weight from drawn items" in str(urn.explain())
    assert str(urn.explain(7.5)).endswith("a draw would reject this target")
    assert str(urn.explain(1023.5)).endswith(f"{RESULT_PREFIX}1023")


def test_large_diagram_is_truncated_around_target(method):
    urn = IndexUrn(np.random.default_rng(1).lognormal(0, 3, 5000), method=method)
    for target in (None, 0, urn.total / 3, math.nextafter(urn.total, 0) * (1 - 1e-13)):
        diagram = urn.explain(target)
        assert len(str(diagram).splitlines()) < 24
        assert max(map(cell_len, diagram.render_grid())) <= 80
        assert re.search(r"\(columns [\d,]+ to [\d,]+ of [\d,]+\)", str(diagram))


@pytest.mark.parametrize("weights", [[], [0], [5e-324, 0], [1.7e308, 1]])
def test_display_handles_empty_zero_and_extreme_weights(method, weights):
    urn = IndexUrn(weights, method=method)
    assert str(urn.explain()).startswith(f"{method}: total ")
    assert f"{len(weights)} item" in urn._repr_html_()
    assert not urn.total or str(urn.explain(0)).endswith(f"{RESULT_PREFIX}0")


def test_invalid_target_raises():
    urn = Urn("ab")
    for target in (2, -1, math.nan, math.inf, 10**400):
        with pytest.raises(ValueError, match=r"0 <= target < 2\.0"):
            urn.explain(target)
    with pytest.raises(TypeError, match="target must be a real number"):
        urn.explain("a")


def test_item_reprs_are_escaped(method):
    class ItemWithUnsafeRepr:
        def __repr__(self):
            return f"\x1b[2J\n<b>{len(urn)}"

    urn = Urn(["<img src=x>", ItemWithUnsafeRepr(), "山田"], method=method)
    for text in (repr(urn), str(urn.explain(1.5))):
        assert "\x1b" not in text
        assert r"\x1b[2J\n<b>3" in text
    for markup in (urn._repr_html_(), urn.explain(1.5)._repr_html_()):
        assert set(re.findall(r"<(\w+)", markup)) == {"div", "table", "tr", "th", "td", "bdi"}
        assert "'<img src=x>'" in html.unescape(markup)
    assert len({cell_len(line) for line in urn.explain().render_grid()[-2:]}) == 1


def test_repr_and_html_table_show_size_total_and_first_items():
    urn = IndexUrn([3, 1, *[0] * 1998])
    assert repr(urn).startswith("<IndexUrn: 2,000 items, total 4, {0: 3, 1: 1, 2: 0, ")
    assert repr(urn).endswith("4: 0, ...}, method='sumtree'>")
    assert re.findall(r"[\d.]+%(?=<)", urn._repr_html_())[:3] == ["75%", "25%", "0%"]
    assert "and 1,980 more" in urn._repr_html_()
