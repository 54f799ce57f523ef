"""Seeded draws, pinned: the same in both builds, on every Python and NumPy.

A change here is a change for users, and belongs in the changelog.
"""

import hashlib
import random

import numpy as np
import pytest

import urnkit
from urnkit import Arithmetic, Deck, IndexUrn, RankUrn, Urn, sample, sample_many
from urnkit._samplers import SAMPLER_CLASSES


def make_weights(size):
    return [(i * 7919 % 1013) / (1 + i % 17) for i in range(size)]


def make_logits(rows, size):
    return np.reshape(make_weights(rows * size), (rows, size)).astype(np.float32) / 256


def make_triangular_matrix(size):
    sparse = pytest.importorskip("scipy.sparse")
    return sparse.csr_array(np.tril(make_logits(size, size)))


def run_urn_scenario(method, size=700):
    urn = IndexUrn(make_weights(size), method=method, rng=1)
    drawn = [*urn.draw(size * 4 // 7), *urn.sample(size * 2 // 7), *urn.choices(300)]
    urn[np.arange(0, size, 3)] = 0.1
    urn.append(1e5)
    return [*drawn, *urn.sample(9), *urn.choices(2000), *urn.drain()]


SCENARIOS = {
    **{method: lambda method=method: run_urn_scenario(method) for method in SAMPLER_CLASSES},
    "shallow sumtree": lambda: run_urn_scenario("sumtree", 70),
    "proportional": lambda: urnkit.sample_proportional(300, 99, make_weights(300), rng=1),
    "capped proportional": lambda: [
        urnkit.sample_proportional(300, 200, make_weights(300), rng=seed) for seed in range(20)
    ],
    "long proportional": lambda: urnkit.sample_proportional(
        70_000, 99, make_weights(70_000), rng=1
    ),
    "sampler epochs": lambda: [
        list(urnkit.WeightedSampler(make_weights(300), 99, proportional=proportional, rng=1))
        for proportional in (False, True)
    ],
    "stream": lambda: urnkit.sample_stream(range(9000), 50, make_weights(9000), rng=1),
    "array stream": lambda: urnkit.sample_stream(
        range(9000), 50, np.array(make_weights(9000)), rng=1
    ),
    "deck": lambda: Deck(range(300), rng=1).deal(3, 100),
    "deck on a generator": lambda: Deck(range(300), rng=np.random.MT19937(1)).deal(3, 100),
    "copies": lambda: [
        Deck(range(300), rng=1).copy().draw(99),
        Deck(range(300), rng=random.Random(1)).copy().copy().draw(99),
    ],
    "ranks": lambda: RankUrn({i: i % 40 for i in range(99)}, step=0.1, rng=1).draw(99),
    "linear scan": lambda: sample(12, 9, make_weights(12), rng=1),
    "prefix sums": lambda: sample(300, 30, make_weights(300), rng=1),
    "block tree": lambda: sample(9000, 90, make_weights(9000), rng=1),
    "filtered keys": lambda: sample(9000, 900, make_weights(9000), rng=1),
    "shuffle": lambda: urnkit.shuffled(3000, make_weights(3000), rng=random.Random(1)),
    "gumbel top-k": lambda: sample(300, 200, log_weights=np.array(make_weights(300)) * 99, rng=1),
    "exp bound": lambda: sample(
        3000, 50, log_weights=np.array(make_weights(3000), np.float32) / 99, rng=1
    ),
    "exclude": lambda: sample_many(
        99, 5, make_weights(99), exclude=[range(r, 90) for r in range(200)], rng=1
    ),
    "uniform": lambda: [sample(n, 99, rng=1) for n in (100, 10**6, 10**15)],
    "long uniform": lambda: [sample(n, 4095, rng=1) for n in (4095, 9000, 10**6)],
    "bulk rejection": lambda: sample(10**6, 5000, rng=1),
    "bulk shuffle": lambda: [sample(n, 4096, rng=1) for n in (4096, 9000)],
    "bulk choices": lambda: IndexUrn(make_weights(99), method="alias", rng=1).choices(4096),
    "stratified": lambda: IndexUrn(make_weights(999), rng=1).choices(300, stratified=True),
    "tallies": lambda: [
        IndexUrn(np.arange(99) ** 3, rng=1).tally(10**6, replace=replace)
        for replace in (True, False)
    ],
    "counts": lambda: sample(300, 99, counts=range(300), rng=1),
    "arithmetic": lambda: sample(10**12, 99, Arithmetic(1, 0.5), rng=1),
    "shared tables": lambda: sample_many(20, 4, make_weights(20), repeats=199, rng=1),
    "skewed weights": lambda: sample_many(
        1600, 400, np.array(make_weights(1600)) ** 4, repeats=20, rng=1
    ),
    "tiers": lambda: sample_many(20, 6, log_weights=np.arange(20) // 4 * 1e3, repeats=99, rng=1),
    "batched keys": lambda: sample_many(60, 40, np.reshape(make_weights(600), (10, 60)), rng=1),
    "simd rows": lambda: sample_many(20, 7, np.reshape(make_weights(800), (40, 20)), rng=1),
    "short logits": lambda: sample_many(10, 1, log_weights=make_logits(300, 10), rng=1),
    "wide logits": lambda: sample_many(100, 16, log_weights=make_logits(40, 100), rng=1),
    "masked logits": lambda: sample_many(
        10, 5, log_weights=np.where(make_logits(40, 10) < 0.3, -1e9, 0), rng=1
    ),
    "long logits": lambda: sample_many(300, 3, log_weights=make_logits(9, 300) - 900, rng=1),
    "sparse rows": lambda: sample_many(150, 5, make_triangular_matrix(150), pad=True, rng=1),
    "blocks of rows": lambda: sample_many(8, 8, log_weights=make_logits(5500, 8), rng=1),
}
DIGESTS = {
    "linear": "3edf122a6c31",
    "sorted": "891bbed07171",
    "cumulative": "3edf122a6c31",
    "fenwick": "3edf122a6c31",
    "sumtree": "0b9b1cf3dc8d",
    "alias": "a1cec3e4bf51",
    "shallow sumtree": "b6763fbaf05b",
    "proportional": "2315da265930",
    "capped proportional": "bfc43cc5f172",
    "long proportional": "00a6cea588dc",
    "sampler epochs": "34329e04b58d",
    "stream": "7aeacd8da793",
    "array stream": "422ff21a83a2",
    "deck": "ad9db730cd87",
    "deck on a generator": "042acc9c6e7a",
    "copies": "d29d1ae3195e",
    "ranks": "a146018f6deb",
    "linear scan": "be221879c978",
    "prefix sums": "86f7134be3e6",
    "block tree": "6d023d1add1b",
    "filtered keys": "0270c8987b45",
    "shuffle": "cf2ca809d9a7",
    "gumbel top-k": "2fdf31e5cc0f",
    "exp bound": "df26b86952bf",
    "exclude": "5522ef65876c",
    "uniform": "87c040098614",
    "long uniform": "2c1be9ea553a",
    "bulk rejection": "ee9df6d68c43",
    "bulk shuffle": "bc5956c6246f",
    "bulk choices": "7fe6c929899a",
    "stratified": "b767af5ef9ba",
    "tallies": "61e07234ee2e",
    "counts": "6752f02f9bc4",
    "arithmetic": "45cfbecc2d5c",
    "shared tables": "cf69e0e77a31",
    "skewed weights": "490f4c956952",
    "tiers": "7cfd57822b4f",
    "batched keys": "dc0dbe2d6144",
    "simd rows": "042cfa7ff023",
    "short logits": "d76f9bd7cb47",
    "wide logits": "c57432f83e2c",
    "masked logits": "7303dd554a4e",
    "long logits": "411ef6aa3858",
    "sparse rows": "0801fd7eb1ff",
    "blocks of rows": "d178efd0653a",
}


def compute_digest(scenario):
    return hashlib.sha256(str(np.ravel(scenario()).tolist()).encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", SCENARIOS)
def test_seeded_draws_match_pinned_digest(name):
    assert compute_digest(SCENARIOS[name]) == DIGESTS[name]


def test_the_first_draws_follow_from_the_generator():
    assert np.random.default_rng(7).random(2).round(2).tolist() == [0.63, 0.9]
    assert Urn({"ann": 3, "bo": 1, "cy": 2}, rng=7).draw(2) == ["bo", "cy"]
