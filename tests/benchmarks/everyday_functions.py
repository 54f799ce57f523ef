"""Time small calls beside their alternatives: python tests/benchmarks/everyday_functions.py

Arguments filter by label. A ratio is the alternative's time divided by that of urnkit.
"""

import random
import sys
from collections import Counter
from copy import deepcopy
from itertools import permutations

import numpy as np
from timing import (
    RATIO_HEADER,
    format_ratio_row,
    format_table,
    generate_weights,
    measure_best_times,
)

from urnkit import Deck, Urn

MASK = -1e9


def enumerate_inclusion(weights, k):
    """Sum the probability of every ordered sample."""
    probabilities, total = [0.0] * len(weights), sum(weights)
    for indices in permutations(range(len(weights)), k):
        probability, remaining_weight = 1.0, total
        for i in indices:
            probability *= weights[i] / remaining_weight
            remaining_weight -= weights[i]
        for i in indices:
            probabilities[i] += probability
    return probabilities


def sample_systematic(rng, weights, k):
    """Sample in proportion to `weights`, without validating or capping them."""
    prefix_sums = np.cumsum(weights)
    return np.searchsorted(prefix_sums, (rng.random() + np.arange(k)) * (prefix_sums[-1] / k))


def choose_by_rank(rng, scores, k):
    """Sample with replacement by linear rank, without handling ties."""
    order = np.argsort(list(scores.values()))
    ranks = np.arange(1, len(order) + 1)
    items = list(scores)
    return [items[i] for i in rng.choice(order, k, p=ranks / ranks.sum()).tolist()]


def generate_cases():
    """Yield (label, statement, alternative's label, alternative's statement, variables)."""
    items, weights = list("abcdefghij"), generate_weights("uniform", 10).tolist()
    variables = {
        "items": items,
        "weights": weights,
        "mapping": dict(zip(items, weights, strict=True)),
        "counts": list(range(1, 11)),
        "python_rng": random.Random(1),
        "deck": Deck.standard(rng=1),
        "cards": list(Deck.standard()),
    }
    for statement, alternative_label, alternative in (
        ("sample(items, 1, weights)", "`random.choices`", "random.choices(items, weights)"),
        (
            "sample(mapping, 1)",
            "`random.choices`",
            "random.choices(list(mapping), mapping.values())",
        ),
        (
            "sample(items, 5, counts=counts)",
            "`random.sample`",
            "random.sample(items, 5, counts=counts)",
        ),
        ("sample(items, 5, rng=python_rng)", "`Random.sample`", "python_rng.sample(items, 5)"),
        ("deepcopy(deck)", "`deepcopy` of a list", "deepcopy(cards)"),
    ):
        yield f"`{statement}`", statement, alternative_label, alternative, variables

    for label, w in (
        ("12 distinct weights", generate_weights("uniform", 12).tolist()),
        ("12 weights with ties", [1, 1, 1, 2, 2, 3, 4, 5, 5, 8, 10, 20]),
    ):
        for function in ("inclusion_probabilities", "pick_probabilities"):
            statement, alternative = f"{function}(w, 3)", "enumerate_inclusion(w, 3)"
            yield f"`{statement}`, {label}", statement, "enumeration", alternative, {"w": w}

    for label, distribution in (("none capped", "uniform"), ("one capped", "zipf")):
        yield (
            f"`sample_proportional`, 3 of 10, {label}",
            "sample_proportional(10, 3, w, rng=rng)",
            "a systematic cumsum",
            "sample_systematic(rng, w, 3)",
            {"w": generate_weights(distribution, 10)},
        )

    w, items = generate_weights("uniform", 10), list("abcdefghij")
    yield (
        "`tally(1000)`, 10 items",
        "urn.tally(1000)",
        "`multinomial` and a `Counter`",
        "Counter(dict(zip(items, rng.multinomial(1000, p).tolist())))",
        {"urn": Urn(items, w, rng=1), "items": items, "p": w / w.sum()},
    )

    for size in (10, 100, 1000):
        yield (
            f"a new `RankUrn` and `choices(10_000)`, {size:,} items",
            "RankUrn(scores, rng=rng).choices(10_000)",
            "`argsort` and `Generator.choice`",
            "choose_by_rank(rng, scores, 10_000)",
            {"scores": dict(enumerate(generate_weights("uniform", size).tolist()))},
        )

    for function, shape, unmasked_count, k in (
        ("sample", (10,), 3, 5),
        ("sample", (1000,), 20, 50),
        ("sample", (50_000,), 20, 50),
        ("sample_many", (1000, 10), 3, 5),
        ("sample_many", (1000, 100), 3, 5),
    ):
        rng = np.random.default_rng(1)
        logits = rng.standard_normal(shape, np.float32)
        is_unmasked = rng.random(shape).argsort() < unmasked_count
        yield (
            f"`{function}`, {k} of logits {shape}, all but {unmasked_count} masked with -1e9",
            f"{function}({shape[-1]}, {k}, log_weights=finite, rng=rng)",
            f"{unmasked_count} of them, masked with `-inf`",
            f"{function}({shape[-1]}, {unmasked_count}, log_weights=infinite, rng=rng)",
            {
                "finite": np.where(is_unmasked, logits, MASK),
                "infinite": np.where(is_unmasked, logits, -np.inf),
            },
        )


def run_benchmarks(filters=()):
    """Yield a result for each case whose label contains any of `filters`, or for all."""
    alternatives = (Counter, deepcopy, enumerate_inclusion, sample_systematic, choose_by_rank)
    namespace = {function.__name__: function for function in alternatives}
    for label, statement, alternative_label, alternative, variables in generate_cases():
        if not filters or any(text in label for text in filters):
            times = measure_best_times(
                [statement, alternative], namespace | variables, target_seconds=0.002
            )
            yield {
                "label": label,
                "peer": alternative_label,
                "urnkit_seconds": times[0],
                "peer_seconds": times[1],
            }


if __name__ == "__main__":
    print(format_table(RATIO_HEADER, map(format_ratio_row, run_benchmarks(sys.argv[1:]))))
