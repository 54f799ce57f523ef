"""Every mutating call is atomic: a fault injected at any point leaves the container unchanged."""

import copy
import itertools
import math
import pickle
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from robustness.deck_scenarios import DECK_SCENARIOS
from support.helpers import FailingRandom, FaultInjector, InjectedFault, import_or_skip

from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn
from urnkit._core import signal_hook, signal_polling
from urnkit._samplers import SAMPLER_CLASSES

WEIGHTS = [2.0**i for i in range(14)]
# With 505 leading zeros, a sum tree updates lazily, and uncompiled indices exceed the small ints.
URNS = {**{method: (method, 1) for method in SAMPLER_CLASSES}, "deep sumtree": ("sumtree", 505)}


def make_full_index_urn(method, zero_count, rng):
    urn = IndexUrn([0] * zero_count + WEIGHTS, method=method, rng=rng)
    while urn.size < urn._sampler.capacity:
        urn.append(1e4)
    return urn


def make_urn_with_free_slot(method, zero_count, rng):
    weights = [0] * zero_count + WEIGHTS + [1, 1]
    urn = Urn(range(-len(weights), 0), weights, method=method, rng=rng)
    urn.remove(-1)
    return urn


def make_reservoir(items, rng):
    container = Reservoir(3, rng=rng)
    container.extend(items)
    return container


WEIGHTED_URN_CALLS = {
    "draw": lambda urn: urn.draw(),
    "draw 6": lambda urn: urn.draw(6),
    "sample 4": lambda urn: urn.sample(4),
    "sample with exclude": lambda urn: urn.sample(2, exclude=[-3, -4, 13, 14, 518, 519]),
    "draw with exclude": lambda urn: urn.draw(exclude=[-3, -4, 13, 14, 518, 519]),
    "choices with exclude": lambda urn: urn.choices(3, exclude=[-3, -4, 13, 14, 518, 519]),
    "take": lambda urn: urn.take(),
    "take 9": lambda urn: urn.take(9),
    "take with exclude": lambda urn: urn.take(4, exclude=[-3, -4, 13, 14, 518, 519]),
    "tally with exclude": lambda urn: urn.tally(4, exclude=[-3, -4, 13, 14, 518, 519]),
    "stratified choices": lambda urn: urn.choices(3, exclude=[-3, 13, 518], stratified=True),
    "extremes": lambda urn: (urn.max_weight, urn.min_weight),
    "choice": lambda urn: urn.choice(),
    "choices": lambda urn: urn.choices(3),
    "set": lambda urn: urn.__setitem__(-5, 0.5),
    "remove": lambda urn: urn.remove(-5),
}
MAPPING_CALLS = {
    "add": lambda urn: urn.add("new", 2),
    "update": lambda urn: urn.update({-5: 9, "a": 1, "b": 2, -6: 0, "c": 3, "d": 4}),
    "popitem": lambda urn: urn.popitem(),
    "clear": lambda urn: urn.clear(),
}
INDEX_URN_CALLS = {
    "add": lambda urn: urn.add(0, 2),
    "append": lambda urn: urn.append(3),
    "set several": lambda urn: urn.__setitem__([-5, 0, -5, -6], [1, 2, 3, 0]),
}
RANK_URN_CALLS = {name: WEIGHTED_URN_CALLS[name] for name in ("draw", "choice", "set", "remove")}
RANK_URN_CALLS["draw 3"] = lambda urn: urn.draw(3)
RANK_URN_CALLS["sample 3"] = lambda urn: urn.sample(3)
RANK_URN_CALLS["choices 300"] = lambda urn: urn.choices(300)
OTHER_RESERVOIR = make_reservoir(range(-900, 0), 5)
SPARSE_WEIGHTS = np.where(np.arange(1100) % 500, 0, 1e4)
RESERVOIR_CALLS = {
    "add": lambda reservoir: reservoir.add("x", 1e9),
    "add a small weight": lambda reservoir: reservoir.add("x", 1e-9),
    "extend": lambda reservoir: reservoir.extend(range(1000, 1200)),
    "extend by weights": lambda reservoir: reservoir.extend("abcde", [1e3, 1e4, 0, 1e5, 1e6]),
    "extend by a function": lambda reservoir: reservoir.extend([1e3, 1e4, 1e5, 1e6], float),
    "extend by an array": lambda reservoir: reservoir.extend(
        range(len(SPARSE_WEIGHTS)), SPARSE_WEIGHTS
    ),
    "merge": lambda reservoir: reservoir.merge(OTHER_RESERVOIR),
}
SCENARIOS = {
    **{
        f"IndexUrn {m}": (
            partial(make_full_index_urn, *URNS[m]),
            WEIGHTED_URN_CALLS | INDEX_URN_CALLS,
        )
        for m in URNS
    },
    **{
        f"Urn {m}": (partial(make_urn_with_free_slot, *URNS[m]), WEIGHTED_URN_CALLS | MAPPING_CALLS)
        for m in URNS
    },
    "RankUrn": (
        lambda rng: RankUrn({i: i % 5 for i in range(-9, 0)}, rng=rng),
        RANK_URN_CALLS | MAPPING_CALLS,
    ),
    **DECK_SCENARIOS,
    "empty Reservoir": (partial(make_reservoir, ()), RESERVOIR_CALLS),
    "full Reservoir": (partial(make_reservoir, range(300)), RESERVOIR_CALLS),
}
parametrize_calls = pytest.mark.parametrize(
    ("make_container", "call"),
    [
        pytest.param(make_container, call, id=f"{scenario_name}: {name}")
        for scenario_name, (make_container, calls) in SCENARIOS.items()
        for name, call in calls.items()
    ],
)


def get_contents(container):
    """Return the saved state, without the parts that the public API cannot observe."""
    state = container._get_state()
    container._check_invariants()
    if isinstance(container, Deck):
        cards, unordered = (
            state["cards"],
            slice(state["bottom"], len(state["cards"]) - state["top"]),
        )
        cards[unordered] = sorted(cards[unordered], key=str)
    elif isinstance(container, Reservoir):
        state["items"], state["times"] = container.result(), sorted(state["times"])
    elif isinstance(container, Urn):
        return list(state["items"]), np.frombuffer(state["weights"])[state["slots"]].tolist()
    return {key: value for key, value in state.items() if key not in ("history", "jump")}


def check_atomic_failure(container, call, attempt, before):
    """Return whether `attempt` failed. If it did, assert that `container` is unchanged."""
    if not attempt(container, call):
        return False
    assert get_contents(container) == before
    call(container)
    get_contents(container)
    return True


def make_faulty_attempt(injector, calls):
    def attempt(container, call):
        injector.calls = calls
        try:
            call(container)
        except InjectedFault:
            return True
        finally:
            injector.calls = math.inf
        return False

    return attempt


def count_failures(make_container, call, injector):
    for calls in itertools.count():
        container = make_container()
        if not check_atomic_failure(
            container, call, make_faulty_attempt(injector, calls), get_contents(container)
        ):
            return calls


@pytest.mark.slow
@parametrize_calls
def test_failure_at_each_random_word_is_atomic(make_container, call):
    injector = FaultInjector()
    rng = FailingRandom(injector)
    container, state = make_container(rng), rng.getstate()
    call(container)
    uses_words = rng.getstate() != state
    assert (
        count_failures(lambda: make_container(FailingRandom(injector)), call, injector) > 0
    ) == uses_words


@contextmanager
def poll_at_every_step(handler):
    original_handler, signal_hook.handle_signals, original_interval = (
        signal_hook.handle_signals,
        handler,
        signal_polling.set_poll_interval(1),
    )
    try:
        yield
    finally:
        signal_hook.handle_signals = original_handler
        signal_polling.set_poll_interval(original_interval)


@pytest.mark.slow
@parametrize_calls
def test_failure_at_each_signal_poll_is_atomic(make_container, call, request):
    injector = FaultInjector()
    with poll_at_every_step(injector):
        failure_count = count_failures(partial(make_container, 1), call, injector)
    is_long = any(word in request.node.name for word in (": draw ", "sample", "extend", "several"))
    assert failure_count > 0 or not is_long or "RankUrn" in request.node.name  # that is uncompiled


@pytest.fixture
def allocation_hooks():
    """CPython's hooks for making an allocation fail.

    In 3.15.1, the specialized `list.append` instruction frees its item twice when it fails.
    Monitoring CALL events disables that specialization.
    """
    allocation_hooks, monitoring = import_or_skip("_testcapi"), sys.monitoring
    monitoring.use_tool_id(monitoring.OPTIMIZER_ID, "no specialization")
    monitoring.set_events(monitoring.OPTIMIZER_ID, monitoring.events.CALL)
    yield allocation_hooks
    monitoring.free_tool_id(monitoring.OPTIMIZER_ID)


@pytest.mark.slow
@parametrize_calls
def test_failure_at_each_allocation_is_atomic(make_container, call, allocation_hooks):
    def attempt(container, call):
        allocation_hooks.set_nomemory(allocation, allocation + 1)
        try:
            call(container)
        except Exception:  # NumPy and Cython report some of these failures as other errors
            return True
        finally:
            allocation_hooks.remove_mem_hooks()
        return False

    original = make_container(1)
    before, completed = get_contents(original), copy.deepcopy(original)
    call(completed)
    saved, after = pickle.dumps(original), get_contents(completed)
    allocation = success_count = 0
    while success_count < 5:  # the interpreter recovers from some failed allocations
        container = pickle.loads(saved)
        success_count = (
            0 if check_atomic_failure(container, call, attempt, before) else success_count + 1
        )
        assert not success_count or get_contents(container) == after
        allocation += 1


@pytest.mark.parametrize(
    "scenario_name", ["Urn sumtree", "IndexUrn fenwick", "RankUrn", "full Reservoir"]
)
def test_interrupted_rollback_is_retried(scenario_name, allocation_hooks):
    make_container, calls = SCENARIOS[scenario_name]
    call, injector = (
        calls.get("draw 6") or calls.get("draw 3") or calls["extend by weights"],
        FaultInjector(),
    )
    container = make_container(FailingRandom(injector))
    before, failure_count = get_contents(container), 0
    assert make_faulty_attempt(injector, 2)(container, call)
    while not container._is_consistent:
        allocation_hooks.set_nomemory(failure_count, failure_count + 1)
        try:
            container._get_state()
        except MemoryError, SystemError:
            failure_count += 1 + failure_count // 20
        finally:
            allocation_hooks.remove_mem_hooks()
    assert get_contents(container) == before
    assert failure_count > 0


def test_the_invariant_checks_can_fail(method):
    urn = IndexUrn([1, 2, 3, 4, 5], method=method, rng=1)
    urn.choice()
    urn._sampler.weight_array[[0, 4]] = 5, 1  # the same total
    if method != "linear":  # which stores only the weights
        with pytest.raises(AssertionError):
            urn._check_invariants()
    urn._sampler.weight_array[1] = 0
    with pytest.raises(AssertionError):
        urn._check_invariants()
