"""Compare machine-learning uses of `sample_many` with the fastest peer. Arguments filter labels."""

import sys
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from subprocess_timer import SubprocessTimer
from timing import (
    WEIGHT_DISTRIBUTIONS,
    format_duration,
    generate_weights,
    measure_best_times,
    pin_to_one_core,
)

from urnkit import sample_many


def make_numba_timer(name, k, *arrays):
    setup = f"from numba_peers import {name} as peer; peer(*arrays, {k}, rng)"
    return SubprocessTimer(f"peer(*arrays, {k}, rng)", {"arrays": arrays}, setup=setup)


def generate_row_lengths(rng, row_count, exponent):
    """Return lengths from 1 to 1,000, with probability proportional to length ** -exponent."""
    probabilities = np.arange(1, 1001.0) ** -exponent
    return 1 + rng.choice(1000, row_count, p=probabilities / probabilities.sum())


def prepare_neighbours(lengths, distribution, k=10, dtype=np.float64):
    rng = np.random.default_rng(1)
    indptr = np.append(0, lengths.cumsum()).astype(np.int32)
    offsets = np.arange(indptr[-1]) - indptr[:-1].repeat(lengths)
    columns = (offsets * 50 + rng.integers(50, size=len(offsets))).astype(np.int32)
    weights = generate_weights(distribution, len(offsets)).astype(dtype)
    graph = csr_array((weights, columns, indptr), (len(lengths), 50_000))
    return (
        f"sample_many(50_000, {k}, graph, pad=True, rng=rng, workers=1)",
        make_numba_timer("sample_neighbours", k, indptr, columns, graph.data),
        {"graph": graph},
    )


def prepare_negatives(distribution):
    """Weights are item counts over 10**6 interactions. The peer samples the interactions."""
    rng, weights = np.random.default_rng(1), generate_weights(distribution, 100_000)
    interactions = rng.choice(100_000, 10**6, p=weights / weights.sum()).astype(np.int32)
    popularity = np.bincount(interactions, minlength=100_000).astype(float)
    user_items = np.sort(sample_many(100_000, 50, popularity, repeats=8192, rng=rng)).astype(
        np.int32
    )
    indptr = np.arange(0, user_items.size + 1, 50, dtype=np.int32)
    exclusions = csr_array(
        (np.ones(user_items.size, bool), user_items.ravel(), indptr), (8192, 100_000)
    )
    return (
        "sample_many(100_000, 10, popularity, exclude=exclusions, rng=rng)",
        make_numba_timer("sample_negatives", 10, interactions, indptr, user_items.ravel()),
        {"popularity": popularity, "exclusions": exclusions},
    )


def prepare_logits(row_count, size, k, distribution):
    """For k = 1 there are two torch implementations, and the faster one is reported."""
    rng = np.random.default_rng(1)
    log_weights = rng.permuted(
        np.tile(np.log(generate_weights(distribution, size)), (row_count, 1)), axis=1
    )
    gumbel_keys = "(x - torch.rand_like(x).log_().neg_().log_())"
    peer_statements = [f"{gumbel_keys}.topk({k})"]
    if k == 1:
        cumsum_statement = "sums = x.softmax(1).cumsum(1)\n"
        cumsum_statement += f"torch.searchsorted(sums, torch.rand({row_count}, 1) * sums[:, -1:])"
        peer_statements = [f"{gumbel_keys}.argmax(1)", cumsum_statement]
    return (
        f"sample_many({size}, {k}, log_weights=x, rng=rng, workers=1)",
        *peer_statements,
        {"x": torch.from_numpy(log_weights.astype(np.float32)), "torch": torch},
    )


def prepare_logit_gap(distribution):
    log_weights = np.log(generate_weights(distribution, 30_000))
    template = "sample_many(30_000, 5, log_weights={}, repeats=30_000, rng=rng)"
    raised = log_weights + 1000 * (np.arange(30_000) < 3)
    return (
        template.format("raised"),
        template.format("log_weights"),
        {"log_weights": log_weights, "raised": raised},
    )


def prepare_two_cores(prepare, compare_with_one_worker, distribution):
    statement, *peer_statements, namespace = prepare(distribution)
    return (
        statement.replace("workers=1", "workers=2"),
        *([statement] if compare_with_one_worker else peer_statements),
        namespace,
    )


def build_cases():
    """Return (label, peer name, prepare) for each case.

    `prepare(distribution)` returns the urnkit statement, the peer statements and their namespace.
    """
    rng = np.random.default_rng(1)
    prepare_short_rows = partial(prepare_neighbours, generate_row_lengths(rng, 50_000, 1.2))
    prepare_long_rows = partial(prepare_neighbours, rng.integers(200, 801, 5000))
    prepare_float32_rows = partial(
        prepare_neighbours, rng.integers(150, 901, 5000), k=12, dtype=np.float32
    )
    prepare_tokens = partial(prepare_logits, 256, 50_257, 1)
    numba, gumbel = "hand-written Numba", "torch Gumbel and top-k"
    cumsum_or_gumbel = "torch cumsum or Gumbel"
    return [
        ("sparse, 10 from 50,000 rows of 1 to 1,000", numba, prepare_short_rows),
        ("sparse, 10 from 5,000 rows of 200 to 800", numba, prepare_long_rows),
        ("sparse float32, 12 from 5,000 rows of 150 to 900", numba, prepare_float32_rows),
        ("10 of 100,000 for 8,192 users, less their 50", numba, prepare_negatives),
        ("logits 100,000 x 10, k = 1", cumsum_or_gumbel, partial(prepare_logits, 100_000, 10, 1)),
        ("logits 30,000 x 30, k = 1", cumsum_or_gumbel, partial(prepare_logits, 30_000, 30, 1)),
        ("logits 10,000 x 100, k = 1", cumsum_or_gumbel, partial(prepare_logits, 10_000, 100, 1)),
        ("logits 64 x 50,257, k = 1", cumsum_or_gumbel, partial(prepare_logits, 64, 50_257, 1)),
        ("logits 64 x 50,257, k = 16", gumbel, partial(prepare_logits, 64, 50_257, 16)),
        ("logits 4,096 x 1,000, k = 10", gumbel, partial(prepare_logits, 4096, 1000, 10)),
        ("30,000 times 5 of 30,000 logits, 3 raised by 1,000", "none raised", prepare_logit_gap),
        (
            "two cores: logits 256 x 50,257, k = 1",
            cumsum_or_gumbel,
            partial(prepare_two_cores, prepare_tokens, False),
        ),
        ("two cores: the same", "one worker", partial(prepare_two_cores, prepare_tokens, True)),
        (
            "two cores: sparse rows of 1 to 1,000",
            "one worker",
            partial(prepare_two_cores, prepare_short_rows, True),
        ),
    ]


def measure_cases(filters=()):
    """Yield a list for each case, with one result per weight distribution."""
    for label, peer, prepare in build_cases():
        if not filters or any(substring in label for substring in filters):
            uses_two_cores = label.startswith("two cores")
            torch.set_num_threads(2 if uses_two_cores else 1)
            results = []
            for distribution in WEIGHT_DISTRIBUTIONS:
                with nullcontext() if uses_two_cores else pin_to_one_core():
                    *statements, namespace = prepare(distribution)
                    urnkit_seconds, *peer_times = measure_best_times(statements, namespace)
                results.append(
                    {
                        "label": label,
                        "urnkit_seconds": urnkit_seconds,
                        "peer": peer,
                        "peer_seconds": min(peer_times),
                    }
                )
            yield results


def compute_speedup(result):
    return result["peer_seconds"] / result["urnkit_seconds"]


def run_benchmarks():
    """Return each case's result for the weight distribution with the lowest speedup."""
    return [min(results, key=compute_speedup) for results in measure_cases()]


if __name__ == "__main__":
    for results in measure_cases(sys.argv[1:]):
        worst = min(results, key=compute_speedup)
        urnkit_time = format_duration(worst["urnkit_seconds"])
        peer_time = format_duration(worst["peer_seconds"])
        speedups = ", ".join(f"{compute_speedup(result):.2f}" for result in results)
        print(
            f"{worst['label']:52}{urnkit_time:>9}{peer_time:>9}"
            f"{compute_speedup(worst):6.2f}  ({speedups})"
        )
