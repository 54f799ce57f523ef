"""A KeyboardInterrupt, raised by a timer, stops a long call and leaves the container consistent."""

import itertools
import random
import signal
import sys
from contextlib import suppress

import numpy as np
import pytest
from support.helpers import check_invariants, interrupt_after

import urnkit
from urnkit import Deck, IndexUrn, Urn

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a signal timer")


@pytest.mark.slow
@pytest.mark.parametrize("call", ["draw", "sample"])
def test_interrupted_draw_is_rolled_back(method, call):
    # If the call finished before it handled the signal, the urn would be empty.
    weights = np.arange(1.0, 400_001 if urnkit.COMPILED else 30_001)
    urn = IndexUrn(weights, method=method, rng=1)
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.002):
        getattr(urn, call)(len(weights))
    assert np.array_equal(urn[:], weights)
    assert (urn.total, len(urn)) == (weights.sum(), len(weights))


@pytest.mark.parametrize("weights", [None, itertools.repeat(1.0), abs])
def test_infinite_stream_can_be_interrupted(weights):
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.01):
        urnkit.sample_stream(itertools.repeat(1.0), 3, weights)


@pytest.mark.slow
def test_an_interrupt_at_any_moment_leaves_an_urn_consistent(method):
    urn, delays = Urn(range(30), method=method, rng=1), random.Random(1)
    for _ in range(150):
        urn.update(dict.fromkeys(range(30), 0.3))
        with suppress(KeyboardInterrupt), interrupt_after(delays.uniform(1e-6, 3e-4)):
            for step in itertools.count():
                urn.update(dict.fromkeys(urn.draw(2), 0.7))
                urn[urn.draw()] = 0.1 + step
                urn.sample(9)
        assert 28 <= len(urn) == urn.drawable
        check_invariants(urn)
        assert sorted(urn.copy().drain()) == sorted(urn)


def test_an_interrupt_at_any_moment_leaves_a_rank_urn_usable():
    urn, delays = urnkit.RankUrn(rng=1), random.Random(1)
    for _ in range(500):
        urn.update(dict.fromkeys(range(9), 1))
        with suppress(KeyboardInterrupt), interrupt_after(delays.uniform(1e-6, 2e-4)):
            for step in itertools.count():
                urn[urn.draw()] = step % len(urn)
        assert 8 <= len(urn) == len(urn._order)


def test_an_interrupt_at_any_moment_loses_no_card():
    deck, delays = Deck(range(20), rng=1), random.Random(1)
    for _ in range(500):
        deck.reset()
        with suppress(KeyboardInterrupt), interrupt_after(delays.uniform(1e-6, 2e-4)):
            while True:
                deck.add(deck.draw(), where="bottom")
                deck.remove(card := deck.peek(3)[1])
                deck.discard(card, *deck.draw(2))
                deck.reshuffle()
        state = deck._get_state()
        assert sorted(state["cards"] + state["out"] + state["discards"]) == list(range(20))


@pytest.mark.skipif(urnkit.COMPILED, reason="compiled calls handle signals only when they poll")
@pytest.mark.parametrize("needs_rollback", [False, True])
def test_interrupt_at_any_function_entry_releases_the_lock(needs_rollback):
    def interrupt(frame, event, argument):
        if event == "call" and next(call_indices) == interrupted_call_index:
            raise KeyboardInterrupt

    for interrupted_call_index in itertools.count():  # noqa: B007 (`interrupt` reads it)
        urn, call_indices = Urn({"a": 1e308, "b": 1, "c": 2}, rng=1), itertools.count()
        with suppress(ValueError):
            urn["d"] = 1e308 * needs_rollback
        sys.setprofile(interrupt)
        try:
            urn.draw(2)
        except KeyboardInterrupt:
            sys.setprofile(None)
            assert urn.drawable in (1, 3)
            urn._check_invariants()
        else:
            break
        finally:
            sys.setprofile(None)
    assert interrupted_call_index > 10
