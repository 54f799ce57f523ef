"""Calls with sizes that exceed any memory return or raise promptly."""

import itertools
import signal
import sys

import numpy as np
import pytest
from support.helpers import interrupt_after

from urnkit import (
    Arithmetic,
    IndexUrn,
    inclusion_probabilities,
    sample,
    sample_many,
    sample_proportional,
)

HUGE_SIZE = 10**15
pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a signal timer")


@pytest.mark.parametrize(
    "call",
    [
        lambda: IndexUrn(range(HUGE_SIZE)),
        lambda: IndexUrn(range(sys.maxsize)),
        lambda: IndexUrn(range(10**30)),
        lambda: IndexUrn(itertools.repeat(1, HUGE_SIZE)),
        lambda: sample(HUGE_SIZE, 1, range(HUGE_SIZE)),
        lambda: sample(HUGE_SIZE, 1, itertools.count()),
        lambda: sample(HUGE_SIZE, 1, counts=range(HUGE_SIZE)),
        lambda: sample_many(HUGE_SIZE, 1, [range(HUGE_SIZE)]),
        lambda: sample_many(HUGE_SIZE, 1, exclude=[range(HUGE_SIZE - 1)]),
        lambda: sample_many(5, 1, exclude=itertools.repeat([0], HUGE_SIZE)),
        lambda: sample_many(5, 1, repeats=HUGE_SIZE),
        lambda: sample_proportional(HUGE_SIZE, 1, range(HUGE_SIZE)),
        lambda: inclusion_probabilities(range(HUGE_SIZE), 1),
    ],
)
def test_input_too_large_to_allocate_raises_memory_error(call):
    with interrupt_after(5), pytest.raises(MemoryError):
        call()


@pytest.mark.parametrize("weights", [range(HUGE_SIZE), range(10**30)])
def test_length_mismatch_is_detected_without_reading_all_weights(weights):
    with (
        interrupt_after(5),
        pytest.raises(ValueError, match=r"expected 3 weights.* got more than 3"),
    ):
        sample(3, 1, weights)


@pytest.mark.parametrize(
    ("n", "weights"),
    [
        (3, None),
        (3, [1, 2, 3]),
        (3, Arithmetic(1, 1)),
        (0, np.empty((HUGE_SIZE, 0))),
        (0, np.empty((HUGE_SIZE, 0), object)),
    ],
)
def test_huge_batch_of_empty_samples_returns_immediately(n, weights):
    with interrupt_after(5):
        assert sample_many(n, 0, weights, repeats=HUGE_SIZE).shape == (HUGE_SIZE, 0)
