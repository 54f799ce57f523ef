"""Containers and sampling functions are safe to call from several threads."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from support.helpers import BlockingItem, HookedItem, check_invariants, interrupt_after

from urnkit import Deck, ExhaustedError, IndexUrn, RankUrn, Reservoir, Urn, sample, sample_many


def run_in_four_threads(work):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            return [item for items in pool.map(work, range(4)) for item in items]
    finally:
        sys.setswitchinterval(interval)


def drain_concurrently(container):
    def work(thread):
        drawn = []
        with suppress(ExhaustedError):
            while True:
                drawn.append(container.draw())
                drawn.extend(container.draw(thread))
                container.copy() if len(drawn) % 50 == 0 else len(container)
        return drawn

    return run_in_four_threads(work)


@pytest.mark.slow
def test_no_item_is_drawn_twice(method):
    rng = np.random.default_rng(1)
    assert sorted(drain_concurrently(IndexUrn(np.arange(1, 2001), method=method, rng=rng))) == list(
        range(2000)
    )
    # Sleeping inside __hash__ releases the GIL in the middle of a call.
    items = [HookedItem(2 * i, lambda: time.sleep(0)) for i in range(200)]
    assert sorted(map(id, drain_concurrently(Urn(items, method=method, rng=rng)))) == sorted(
        map(id, items)
    )


@pytest.mark.parametrize("container_class", [Deck, RankUrn])
def test_no_card_or_rank_is_drawn_twice(container_class):
    assert sorted(drain_concurrently(container_class(dict.fromkeys(range(2000), 1)))) == list(
        range(2000)
    )


@pytest.mark.slow
def test_concurrent_add_sample_and_draw(method):
    urn = Urn(range(-9, 0), [0] * 9, method=method)

    def work(thread):
        for step in range(150):
            urn.add((thread, step), 1 + step)
            urn.sample(1)
            yield urn.draw()

    assert len(set(run_in_four_threads(lambda thread: list(work(thread))))) == 600
    assert (len(urn), urn.total) == (9, 0)
    check_invariants(urn)


def test_concurrent_adds_to_one_reservoir():
    reservoir = Reservoir(40)  # each step outweighs all before it, so nearly every one evicts
    run_in_four_threads(lambda t: [reservoir.add((t, step), 1e3**step) for step in range(100)])
    reservoir._check_invariants()
    state = reservoir._get_state()
    assert (state["seen"], state["total"]) == (400, pytest.approx(4e297 / 0.999))
    assert {(t, step) for t in range(4) for step in range(94, 100)} < set(reservoir.result())


def test_concurrent_samples_do_not_share_scratch_buffers():
    def work(thread):
        items, weights = list(range(40)), np.arange(1.0, 41)
        for _ in range(150):
            yield from (
                len(set(sample(items, 9, sample_weights))) for sample_weights in (None, weights)
            )
            yield len(set(sample(items, 30, weights, rng=thread))) - 21

    assert set(run_in_four_threads(lambda thread: list(work(thread)))) == {9}


def wait_until(condition):
    for _ in range(10_000):
        if condition():
            return
        time.sleep(0.001)
    raise TimeoutError


def test_waiting_threads_acquire_the_lock_in_fifo_order():
    blocker, urn = BlockingItem(), Urn()
    blocker.armed = True

    def add_twice():
        urn.add(blocker)
        urn.add("second add")

    threads = [threading.Thread(target=add_twice)]
    threads[0].start()
    blocker.reached.wait()
    for number in range(3):
        threads.append(threading.Thread(target=urn.add, args=(number,)))
        threads[-1].start()
        wait_until(lambda: len(urn._queue) == len(threads))
    blocker.opened.set()
    for thread in threads:
        thread.join()
    assert list(urn) == [blocker, 0, 1, 2, "second add"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a signal timer")
def test_waiting_for_the_lock_can_be_interrupted():
    blocker, urn = BlockingItem(), Urn()
    blocker.armed = True
    thread = threading.Thread(target=urn.add, args=(blocker,))
    thread.start()
    blocker.reached.wait()
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.02):
        urn.add("never")
    blocker.opened.set()
    urn.add("later")
    thread.join()
    assert list(urn) == [blocker, "later"]


@pytest.mark.slow
@pytest.mark.parametrize("bit_generator_class", [np.random.PCG64, np.random.MT19937])
def test_a_generator_shared_with_numpy_loses_and_repeats_no_word(bit_generator_class):
    rng, reference = (
        np.random.Generator(bit_generator_class(1)),
        np.random.Generator(bit_generator_class(1)),
    )
    weights = np.ones(40)

    def work(thread):
        for _ in range(60):
            if thread % 2:
                rng.random(100_000)  # runs without the GIL
            else:
                sample(8, 1, rng=rng), sample(40, 40, weights, rng=rng)
                sample_many(8, 1, repeats=6, rng=rng), Deck(rng=rng)
        return []

    run_in_four_threads(work)
    reference.random(120 * (100_000 + 50))
    assert rng.random() == reference.random()
