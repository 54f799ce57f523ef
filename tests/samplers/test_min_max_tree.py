"""`max_weight` and `min_weight`, compared with a direct scan of the weights."""

import tracemalloc

import numpy as np
import pytest

from urnkit import ExhaustedError, IndexUrn, Urn


@pytest.mark.parametrize("size", [1, 31, 33, 257, 2100])
def test_extremes_are_correct_after_every_operation(method, size):
    rng = np.random.default_rng(size)
    urn = IndexUrn(rng.lognormal(0, 3, size), method=method, rng=1)
    operations = [
        lambda: urn.draw(),
        lambda: urn.draw(min(len(urn), 9)),
        lambda: urn.sample(len(urn) // 3),
        lambda: urn.append(rng.lognormal(0, 6)),
        lambda: urn.remove(int(urn[:].argmax())),
        lambda: urn.__setitem__(np.flatnonzero(urn[:] == urn.min_weight), 1),
        lambda: urn.__setitem__(int(rng.integers(urn.size)), rng.lognormal(0, 6)),
        lambda: urn.__setitem__(rng.integers(urn.size, size=5), rng.lognormal(0, 6, 5)),
    ]
    for operation_index in rng.integers(len(operations), size=60):
        if not len(urn):
            urn[0] = 2
        weights = urn[:]
        assert (urn.max_weight, urn.min_weight) == (weights.max(), weights[weights > 0].min())
        operations[operation_index]()


def test_extremes_at_float64_limits_and_in_an_empty_urn():
    urn = Urn({"zero": 0, "smallest": 5e-324, "largest": 1.7e308})
    assert (urn.min_weight, urn.max_weight) == (5e-324, 1.7e308)
    with pytest.raises(ValueError, match="overflows float64"):
        urn["overflowing"] = 1.75e308
    assert urn.max_weight == 1.7e308
    urn.draw(2)
    for empty_urn in (urn, Urn(), IndexUrn()):
        for name in ("max_weight", "min_weight"):
            with pytest.raises(ExhaustedError):
                getattr(empty_urn, name)


def test_queries_preserve_draws_and_use_under_one_byte_per_item():
    weights = np.random.default_rng(1).lognormal(0, 1, 20_000)
    control, queried = IndexUrn(weights, rng=1), IndexUrn(weights, rng=1)
    tracemalloc.start()
    try:
        assert queried.max_weight == weights.max()
        assert 0 < tracemalloc.get_traced_memory()[0] < 0.7 * len(weights)
    finally:
        tracemalloc.stop()
    for _ in range(20):
        assert control.draw(30).tolist() == queried.draw(30).tolist()
        assert queried.min_weight <= queried.max_weight
