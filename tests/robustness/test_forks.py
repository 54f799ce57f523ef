"""A forked child never hangs, has consistent containers, and does not repeat a sibling's draws."""

import math
import os
import pickle
import random
import signal
import threading
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution
from support.helpers import BlockingItem

from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),  # these tests fork with threads on purpose
]


def run_in_child(work):
    read_fd, write_fd = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            os.write(write_fd, pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(write_fd)
    with open(read_fd, "rb") as pipe:
        payload = pipe.read()
    os.waitpid(child, 0)
    assert payload, "the child hung or failed"
    return pickle.loads(payload)


@pytest.mark.slow
@pytest.mark.parametrize("rng", [None, random.SystemRandom()])
def test_children_of_an_unseeded_reservoir_differ(rng):
    reservoir = Reservoir(1, rng=rng)
    reservoir.extend(range(-1000, 0))
    # The replacement probability depends on the selected item's key, which the children share.
    rate = math.exp(reservoir._get_state()["times"][0])

    def find_first_selected():
        for item in range(200):  # each replaces it with probability 1/2
            reservoir.add(item, math.log(2) / rate)
            if reservoir.result() == [item]:
                return min(item, 2)

    distribution = {0: Fraction(1, 2), 1: Fraction(1, 4), 2: Fraction(1, 4)}
    assert_distribution([run_in_child(find_first_selected) for _ in range(40)], distribution)


def test_seeded_reservoir_gives_the_same_sample_in_child():
    reservoir = Reservoir(2, rng=1)
    reservoir.extend(range(10))

    def extend_reservoir():
        reservoir.extend(range(10, 999))
        return reservoir.result()

    assert run_in_child(extend_reservoir) == extend_reservoir()


class BlockingRandom(random.Random):
    """Blocks its caller at the third `getrandbits` call, in the middle of a mutation."""

    blocker, call_count = None, 0

    def getrandbits(self, bits):
        self.call_count += self.blocker is not None
        if self.call_count == 3:
            hash(self.blocker)
        return super().getrandbits(bits)


CASES = {
    "Urn": (lambda rng: Urn(range(9), rng=rng), lambda urn: urn.draw(9)),
    "IndexUrn": (lambda rng: IndexUrn(np.ones(700), rng=rng), lambda urn: urn.draw(700)),
    "RankUrn": (lambda rng: RankUrn(enumerate(range(9)), rng=rng), lambda urn: urn.draw(9)),
    "Deck": (lambda rng: Deck(range(9), rng=rng), lambda deck: deck.draw(9)),
    "Reservoir": (lambda rng: Reservoir(9, rng=rng), lambda r: r.extend(range(9)) or r.result()),
}


@pytest.mark.slow
@pytest.mark.parametrize(("make_container", "drain_container"), CASES.values(), ids=CASES)
def test_call_in_another_thread_is_rolled_back_in_child(make_container, drain_container):
    rng, blocker = BlockingRandom(1), BlockingItem()
    container, expected = make_container(rng), sorted(drain_container(make_container(1)))
    rng.blocker, blocker.armed = blocker, True
    lock_owner = threading.Thread(target=drain_container, args=(container,))
    waiter = threading.Thread(target=container.copy)
    lock_owner.start()
    blocker.reached.wait()
    waiter.start()

    def drain_in_new_thread():  # it may reuse the ID of a thread of the parent
        drawn = []
        thread = threading.Thread(target=lambda: drawn.extend(drain_container(container)))
        thread.start()
        thread.join()
        container._check_invariants()
        return sorted(drawn)

    try:
        assert run_in_child(lambda: sorted(drain_container(container))) == expected
        assert run_in_child(drain_in_new_thread) == expected
    finally:
        blocker.opened.set()
        lock_owner.join(), waiter.join()
    container._check_invariants()


def test_fork_during_a_call_keeps_lock_ownership():
    def check_reentrant_call():
        with pytest.raises(RuntimeError, match="reentrant call"):
            reservoir.result()
        return 1

    reservoir = Reservoir(1)
    reservoir.extend(["a"], lambda item: run_in_child(check_reentrant_call))
    assert reservoir.result() == ["a"]
