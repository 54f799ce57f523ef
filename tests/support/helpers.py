"""Stub generators, fault injection, items with hooks, and the shared invariant check."""

import gc
import importlib
import math
import os
import random
import signal
import threading
from contextlib import contextmanager
from fractions import Fraction

import numpy as np
import pytest

import urnkit
from urnkit._core.random_source import as_random_source

TRIAL_COUNT = 20_000 if urnkit.COMPILED else 3000
MAX_WORD = 2**64 - 1


class StubRandom(random.Random):
    """Returns the given 64-bit words, then repeats the last one."""

    def __init__(self, *words):
        super().__init__()
        self.words = list(words)

    def getrandbits(self, bits):
        words = [self.words.pop(0) if self.words[1:] else self.words[0] for _ in range(bits // 64)]
        return sum(word << 64 * i for i, word in enumerate(words))


class FaultInjector:
    """Succeeds `calls` times, then raises on every call until `calls` is set again."""

    def __init__(self, calls=math.inf):
        self.calls = calls

    def __call__(self):
        self.calls -= 1
        if self.calls < 0:
            raise InjectedFault


class InjectedFault(Exception):
    pass


class FailingRandom(random.Random):
    def __init__(self, injector):
        super().__init__(1)
        self.injector = injector

    def getrandbits(self, bits):
        self.injector()
        return super().getrandbits(bits)


class HookedItem:
    """An item that runs a hook whenever it is hashed or compared. Hashes collide in pairs."""

    def __init__(self, number, hook):
        self.number, self.hook = number, hook

    def __hash__(self):
        self.hook()
        return self.number // 2

    def __eq__(self, other):
        self.hook()
        return isinstance(other, HookedItem) and other.number == self.number


class BlockingItem:
    """An item whose hash blocks once when armed, so that a thread keeps a container locked."""

    def __init__(self):
        self.armed, self.reached, self.opened = False, threading.Event(), threading.Event()

    def __hash__(self):
        if self.armed:
            self.armed = False
            self.reached.set()
            self.opened.wait()
        return 0


@contextmanager
def interrupt_after(seconds):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # Hypothesis has a callback there, which would swallow the interrupt
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        gc.enable()


def check_invariants(urn):
    """Assert that the sampler gives each slot its fraction of the total weight, to 1e-12."""
    total, drawable = urn.total, urn.drawable
    urn._check_invariants()
    if drawable and urn.method == "alias":
        clone = urn.copy()
        clone._sampler.sample_slot(as_random_source(1))  # rebuilds a stale table
        clone._check_invariants()
    sampler = urn.copy()._sampler  # `find_slot` flushes a lazy tree, which alters its later draws
    weights = sampler.weight_array[: sampler.size].tolist()
    exact = sum(map(Fraction, weights))
    assert drawable == sum(weight > 0 for weight in weights)
    assert abs(Fraction(total) - exact) <= exact / 10**12
    if (
        not drawable or urn.method == "alias"
    ):  # it has no `find_slot`; `_check_invariants` has read its table
        return
    slots = [slot for slot, weight in enumerate(weights) if weight]
    if urn.method == "sorted":
        slots.sort(key=lambda slot: -weights[slot])
    prefix_sum, margin = Fraction(0), exact / 10**12 / 2
    for slot in slots:
        low, high = prefix_sum, prefix_sum + Fraction(weights[slot])
        for target in map(float, (low, low + margin, max(high - margin, 0), high)):
            found_slot = sampler.find_slot(target)
            assert weights[found_slot] > 0
            if low + margin / 2 <= target < high - margin / 2:
                assert found_slot == slot
        prefix_sum = high


def to_tuples(rows):
    return map(tuple, np.asarray(rows).tolist())


def import_or_skip(module):
    """Import an optional module, or skip the test. With URNKIT_REQUIRE=all, fail instead."""
    if os.environ.get("URNKIT_REQUIRE") == "all":
        return importlib.import_module(module)
    return pytest.importorskip(module)
