"""Saving, copying or reading a container changes no later draw, and every saved state loads.

Two containers with the same seed receive the same mutations, which cross every size threshold.
The reference is only mutated. The other is also read, copied, and replaced by its saved state.
"""

import copy
import json
import pickle
import random

import numpy as np
import pytest
from sortedcontainers import SortedList

from urnkit import Deck, ExhaustedError, RankUrn, Reservoir

ROUND_TRIPS = [
    lambda c: pickle.loads(pickle.dumps(c)),
    lambda c: type(c).from_state_dict(json.loads(json.dumps(c.state_dict()))),
    copy.deepcopy,
]


def get_outcome(mutation, container):
    try:
        return mutation(container)
    except (ExhaustedError, ValueError) as error:
        return str(error)


def check_scenario(make_container, scenario, reads, seed, rate):
    """`scenario` yields mutations, and may read the size of the reference container."""
    reference, observed, scenario_rng = (
        make_container(seed),
        make_container(seed),
        random.Random(seed),
    )
    for mutation in scenario(reference, random.Random(-seed)):
        assert get_outcome(mutation, observed) == get_outcome(mutation, reference)
        while scenario_rng.random() < rate:
            round_trip, read = scenario_rng.choice(ROUND_TRIPS), scenario_rng.choice([repr, *reads])
            match scenario_rng.randrange(4):
                case 0:
                    observed = round_trip(observed)
                case 1:
                    round_trip(observed)._check_invariants()
                case 2:
                    clone = observed.copy()
                    read(clone), read(round_trip(clone))
                    del clone
                case 3:
                    read(observed)
    observed._check_invariants()
    assert observed.state_dict()["rng"] == reference.state_dict()["rng"]


def generate_deck_mutations(deck, scenario_rng):
    """Most rounds are short, so that a large deck's reset restores few cards."""
    for steps in [*scenario_rng.choices([1, 2, 3, 8], k=40), 40]:
        for _ in range(steps):
            k = scenario_rng.choice([0, 1, 1, 2, 5, 5, 17, len(deck), len(deck) + 2])
            card, where = (
                scenario_rng.randrange(40),
                scenario_rng.choice(["top", "bottom", "random"]),
            )
            hand = scenario_rng.sample(deck.out, min(k, len(deck.out)))
            yield scenario_rng.choice(
                [
                    lambda d, k=k: d.draw(k),
                    lambda d, k=k: d.draw(k, where="bottom"),
                    lambda d, k=k: d.peek(k),
                    lambda d: d.deal(2, 2),
                    lambda d, hand=hand: d.discard(*hand),
                    lambda d, k=k: d.discard(*range(k % 300), new=True),
                    lambda d, hand=hand, where=where: [d.add(c, where=where) for c in hand[:3]],
                    lambda d, card=card, where=where: d.add(card, where=where),
                    lambda d, card=card: d.remove(card),
                    lambda d, card=card: d.recover(card),
                    Deck.shuffle,
                    Deck.reshuffle,
                ]
            )
        yield lambda d: (
            d._check_invariants(),
            d.out,
            d.discards,
            d.reset(),
            d._check_invariants(),
            d.draw(min(3, len(d))),
        )


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("size", [0, 9, 511, 512, 3000])
def test_observation_does_not_change_deck_draws(size, seed):
    def make_container(rng):
        return Deck(range(size), refill=seed == 1, rng=rng)

    reads = [list, len, lambda d: d.count(3), lambda d: d.chance({abs: 1}, min(len(d), 4))]
    check_scenario(make_container, generate_deck_mutations, reads, seed, 0.3)


def make_rank_scenario(sizes):
    def scenario(urn, scenario_rng):
        for size in sizes:
            while len(urn) != size:
                k = scenario_rng.randint(1, min(abs(size - len(urn)), 1 + max(sizes) // 25))
                if len(urn) < size:
                    new = {
                        scenario_rng.getrandbits(48): scenario_rng.randrange(50) / 2
                        for _ in range(k)
                    }
                    yield lambda u, new=new: u.update(new)
                else:
                    yield lambda u, k=k: [*u.draw(k - 1), u.popitem()]
                if urn:
                    item, score = scenario_rng.choice(list(urn)), scenario_rng.randrange(25)
                    yield lambda u, new={item: score}: u.update(new)
                yield RankUrn.choice
        yield RankUrn.clear

    return scenario


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("blocks", [0.02, 2.3])
def test_observation_does_not_change_rank_urn_draws(blocks, reverse):
    """A SortedList splits a block at twice its load, and joins it to another at half."""
    max_size = int(blocks * SortedList.DEFAULT_LOAD_FACTOR)
    reads = [lambda u: dict(u.items()), lambda u: u and u.probability(next(iter(u)))]
    scenario = make_rank_scenario([max_size, max_size // 6, max_size // 2, 0, 3])
    check_scenario(
        lambda rng: RankUrn(step=0.1, reverse=reverse, rng=rng), scenario, reads, 1, 0.12
    )


def make_reservoir_scenario(k):
    """Weights increase over the float64 range, crossing both rescalings of the rate."""

    def scenario(_, scenario_rng):
        for step, exponent in enumerate(range(-320, 300, 8)):
            size = scenario_rng.choice([0, 1, 3, 40, 999 + 16 * k, 1001 + 16 * k][: 4 + step % 3])
            weights = 10.0**exponent * np.array(scenario_rng.choices([0, 1, 2, 9], k=size))
            items, other = range(step * 10**4, step * 10**4 + size), Reservoir(k, rng=100 + step)
            other.extend(items[:5], weights[:5])
            mutations = [
                lambda r, items=items, w=weights: r.extend(items, w),
                lambda r, items=items, w=weights: r.extend(iter(items[:50]), w[:50].tolist()),
                lambda r, items=items, w=weights: r.extend([*items, 0], np.append(w, -1)),
                lambda r, other=other: r.merge(other),
                lambda r, weight=10.0**exponent: r.add("one", weight),
            ]
            if exponent >= 0:
                mutations.append(lambda r, items=items: r.extend(items))
            yield from scenario_rng.choices(mutations, k=2)
            if scenario_rng.random() < 0.3:
                yield Reservoir.result
        yield Reservoir.result

    return scenario


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("k", [0, 1, 4, 60])
def test_observation_does_not_change_reservoir_draws(k, seed):
    check_scenario(
        lambda rng: Reservoir(k, rng=rng), make_reservoir_scenario(k), [Reservoir.result], seed, 0.4
    )
