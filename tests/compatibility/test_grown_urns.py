"""Saving, copying or reading an urn changes no later draw, at any size that it grows to."""
# ruff: noqa: B023

import copy
import gzip
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import urnkit
from urnkit import IndexUrn, Urn

STORED_DIRECTORY = Path(__file__).parent / "stored"
# Sizes at which a sum tree gains a level, becomes lazy, or changes its flush thresholds.
THRESHOLDS = [4, 16, 64, 256, 512, 1024, 4096, 2**14, 2**15, 130_048]
ROUND_TRIPS = [
    lambda urn: pickle.loads(pickle.dumps(urn)),
    lambda urn: type(urn).from_state_dict(json.loads(json.dumps(urn.state_dict()))),
    copy.deepcopy,
]
READS = [
    lambda urn: urn.total,
    lambda urn: urn.copy(),
    lambda urn: urn.drawable and (urn.max_weight, urn.probability(next(iter(urn)))),
    repr,
    lambda urn: urn.explain(0 if urn.drawable else None),
]


def make_grown_urn():
    urn = Urn(range(5000), rng=0)
    for i in range(5000, 5400):
        urn.add(i)
        urn.choice()
    urn[0] = 1300
    while urn.draw() != 0:
        pass
    return urn


@pytest.mark.parametrize("reload", ROUND_TRIPS)
def test_grown_urn_resumes_after_round_trip(reload):
    urn = make_grown_urn()
    assert urn.copy() == urn
    assert reload(urn).draw(500) == urn.draw(500)


@pytest.mark.parametrize(
    ("name", "load"),
    [("pickle", pickle.loads), ("json", lambda text: Urn.from_state_dict(json.loads(text)))],
)
def test_grown_urn_saved_by_release_0_2_loads_completely(name, load):
    urn = load(gzip.decompress((STORED_DIRECTORY / f"grown-urn.{name}.gz").read_bytes()))
    urn._check_invariants()
    remaining = [item for item in range(5400) if item not in (55, 4984, 0)]
    assert list(urn.items()) == [(item, 1) for item in remaining]
    assert urn.total == len(remaining)
    assert sorted(urn.drain()) == remaining


def generate_calls(rng, container_class, start):
    """Yield calls, each to be made before the next. They grow the urn, and at times halve it."""
    next_item = start
    while True:
        weight = rng.choice([1, 1, rng.random(), rng.lognormvariate(0, 3), start / 5])
        action, count = rng.random(), rng.choice([1, 1, 5, 40, 150])
        if action < 0.35:
            count *= 2  # an `Urn` fills its free slots before it grows
            for item in range(next_item, next_item + count):
                if container_class is Urn:
                    yield lambda urn: urn.add(item, weight)
                else:
                    yield lambda urn: urn.append(weight)
                weight = 1
            next_item += count
        elif action < 0.5:
            yield lambda urn: urn.drawable and urn.choice()
        elif action < 0.6:
            yield lambda urn: urn.__setitem__(count % start, weight)
        elif action < 0.65:
            yield lambda urn: list(urn.sample(min(count, urn.drawable)))
        elif action < 0.8:
            yield lambda urn: urn.drawable and urn.draw()
        elif action < 0.98:
            yield lambda urn: list(urn.draw(min(count, urn.drawable)))
        else:
            yield lambda urn: list(urn.draw(min(urn.drawable // 2, 600)))


def compare_with_unobserved_urn(container_class, method, start, steps):
    rng, weights = random.Random(start), np.ones(start)
    items = [range(start)] if container_class is Urn else []
    reference, observed = (container_class(*items, weights, method=method, rng=1) for _ in range(2))
    calls = generate_calls(rng, container_class, start)
    for step in range(steps):
        call = next(calls)
        result = call(reference)
        assert call(observed) == result, step
        if rng.random() < (0.2 if isinstance(result, list) else 0.01):
            rng.choice(READS)(observed)
        if rng.random() < (0.2 if isinstance(result, list) else 0.002):
            observed = rng.choice(ROUND_TRIPS)(observed)
    observed._check_invariants()
    assert observed._sampler.size > start + 20
    copy_fields = {"copy_count": None, "copy_key": None}  # only `observed` has been copied
    assert observed.state_dict() | copy_fields == reference.state_dict() | copy_fields


@pytest.mark.slow
@pytest.mark.parametrize("container_class", [Urn, IndexUrn])
@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_the_default_method_across_each_threshold(container_class, threshold):
    if threshold > 4096 and (container_class is Urn or not urnkit.COMPILED):
        pytest.skip("slow, and the tree is the same")
    compare_with_unobserved_urn(container_class, "sumtree", max(threshold - 20, 1), 4000)


@pytest.mark.parametrize("container_class", [Urn, IndexUrn])
def test_every_method_as_it_grows(container_class, method):
    compare_with_unobserved_urn(container_class, method, 3, 1200)
