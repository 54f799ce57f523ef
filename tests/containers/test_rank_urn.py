import math
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT, FailingRandom, FaultInjector, InjectedFault, import_or_skip

from urnkit import ExhaustedError, RankUrn


def compute_probabilities(scores, start=1, step=1, reverse=False):
    sorted_scores = sorted(scores.values(), reverse=reverse)
    weights = {}
    for item, score in scores.items():
        ranks = [rank for rank, other in enumerate(sorted_scores) if other == score]
        weights[item] = start + step * Fraction(sum(ranks), len(ranks))
    return {item: weight / sum(weights.values()) for item, weight in weights.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"reverse": True}, {"start": Fraction(1, 4), "step": 3}, {"step": 0}]
)
def test_draws_follow_rank_distribution_with_ties_and_reranking(options):
    scores = {"a": 5, "b": -math.inf, "c": 5, "d": 9}
    expected = {}
    for first, second in permutations(scores, 2):
        remaining_scores = {item: score for item, score in scores.items() if item != first}
        expected[first, second] = (
            compute_probabilities(scores, **options)[first]
            * compute_probabilities(remaining_scores, **options)[second]
        )
    urn = RankUrn(scores, **options, rng=1)
    assert_distribution((tuple(urn.copy().draw(2)) for _ in range(TRIAL_COUNT // 2)), expected)
    assert_distribution(
        (urn.choice() for _ in range(TRIAL_COUNT)), compute_probabilities(scores, **options)
    )


@given(st.lists(st.tuples(st.integers(0, 6), st.none() | st.integers(0, 3))), st.booleans())
def test_operations_match_dict_model(operations, reverse):
    urn, model = RankUrn(reverse=reverse, rng=1), {}
    for item, score in operations:
        if score is not None:
            urn[item] = model[item] = score
        elif item in model:
            del urn[item], model[item]
        elif model:
            del model[urn.draw()]
        assert list(urn.items()) == list(model.items())
        for other, probability in compute_probabilities(model, reverse=reverse).items():
            assert urn.probability(other) == float(probability)


def test_scores_compare_exactly():
    ascending_scores = [
        Decimal("0.1"),
        0.1,
        Fraction(1, 3),
        np.float32(2**53),
        2**53 + 1,
        10**400,
        math.inf,
    ]
    urn = RankUrn(enumerate(ascending_scores))
    assert [urn.probability(i) for i in range(7)] == [rank / 28 for rank in range(1, 8)]


def test_invalid_input_raises_and_preserves_contents():
    urn = RankUrn({"a": 1})
    for error_type, operation in (
        (ValueError, lambda: urn.add("a", 2)),
        (ValueError, lambda: urn.add("b", math.nan)),
        (ValueError, lambda: urn.update(b=1, a=Decimal("sNaN"))),
        (TypeError, lambda: urn.add("b", "2")),
        (KeyError, lambda: urn.remove("b")),
        (KeyError, lambda: urn.probability("b")),
        (ExhaustedError, lambda: urn.draw(2)),
        (ExhaustedError, RankUrn().choice),
        (ValueError, lambda: RankUrn(start=0)),
        (ValueError, lambda: RankUrn(step=-1)),
        (ValueError, lambda: RankUrn([("a", 1), ("a", 2)])),
    ):
        with pytest.raises(error_type):
            operation()
        assert dict(urn) == {"a": 1}
    urn.update(b=0, c=5)
    assert (urn.popitem(), urn.probability("a")) == (("c", 5), 2 / 3)
    urn.clear()
    assert (len(urn), "a" in urn) == (0, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module_name", "function_name"), [("pyarrow", "array"), ("torch", "tensor")]
)
def test_wrapped_scalars_are_converted_to_python_values(module_name, function_name):
    column = getattr(import_or_skip(module_name), function_name)([0, 1, 2, 3, 4])
    urn = RankUrn(zip(column[:3], [5, 6, 7], strict=True))
    assert (column[0] in urn, column[3] in urn, urn[column[1]]) == (True, False, 6)
    assert urn.probability(column[2]) == 0.5
    urn.add(column[3], 1), urn.remove(column[0])
    urn.update([(column[4], 0), (column[1], 2), (4, 3)])
    urn[column[2]] = 9
    for operation in (lambda: urn.add(column[1], 0), lambda: RankUrn([(1, 0), (column[1], 0)])):
        with pytest.raises(ValueError, match="duplicate item 1;"):
            operation()
    assert repr(dict(urn)) == "{1: 2, 2: 9, 3: 1, 4: 3}"
    urn._check_invariants()


@pytest.mark.slow
def test_saved_urn_with_equal_tensors_as_items_keeps_them():
    items = list(import_or_skip("torch").tensor([1, 1]))
    state = RankUrn()._take_snapshot(False) | {"scores": [[items[0], 5], [items[1], 6]]}
    urn = RankUrn.__new__(RankUrn)
    urn.__setstate__(state)
    assert list(urn.values()) == [5, 6]
    urn.remove(items[0])
    assert urn.draw() is items[1]


def test_clear_invalidates_iterators():
    urn = RankUrn(enumerate(range(5)))
    for items in (iter(urn), iter(urn.items())):
        urn.update(enumerate(range(5)))
        next(items)
        urn.clear()
        with pytest.raises(RuntimeError, match="changed size"):
            next(items)


def test_rollback_invalidates_iterators():
    injector = FaultInjector(0)
    urn = RankUrn(enumerate(range(5)), rng=FailingRandom(injector))
    items = iter(urn)
    with pytest.raises(InjectedFault):
        urn.draw()
    urn.remove(0)
    with pytest.raises(RuntimeError, match="changed size"):
        next(items)


def test_repr_shows_total_and_most_probable_items():
    assert repr(RankUrn()) == "<RankUrn: 0 items, total 0, {}, weights Arithmetic(1.0, 1.0)>"
    urn = RankUrn({"slow": 9.5, "fit": 41}, step=0.5, reverse=True)
    assert "total 2.5, {'slow': 9.5, 'fit': 41}" in repr(urn)
    assert "total inf" in repr(RankUrn({1: 1, 2: 2}, start=1e308))
    urn = RankUrn(enumerate(range(1000)))
    assert repr(urn).startswith("<RankUrn: 1,000 items")
    assert "500500, {999: 999, 998: 998, 997: 997, 996: 996, 995: 995, ...}" in repr(urn)
