"""Shared benchmark utilities: interleaved timing, weight distributions and NumPy baselines."""

import os
import random
import timeit
from contextlib import contextmanager

import numpy as np

import urnkit

WEIGHT_DISTRIBUTIONS = ("uniform", "zipf", "lognormal")
RATIO_HEADER = ["Work", "urnkit", "Fastest peer", "Ratio"]
ROUND_COUNT = 25 if urnkit.COMPILED else 2


def generate_weights(distribution, size, seed=11):
    rng = np.random.default_rng(seed)
    if distribution == "uniform":
        return rng.random(size)
    if distribution == "lognormal":
        return rng.lognormal(0, 3, size)
    if distribution == "falling":
        return np.sort(rng.pareto(0.7, size))[::-1].copy()
    ranks = rng.permutation(size) + 1.0
    if distribution == "zipf":
        return 1 / ranks
    if distribution == "halving":
        return 0.5**ranks
    if distribution == "dominant":
        return np.where(ranks == 1, 1e15, 1.0)
    assert distribution == "sparse", distribution
    return np.where(ranks <= max(size // 100, 1), rng.random(size), 0.0)


def sample_by_keys(rng, weights, k):
    """Efraimidis-Spirakis sampling in NumPy: the indices of the k smallest exponential keys."""
    keys = rng.standard_exponential(len(weights)) / weights
    if k == len(weights) or len(weights) < 200:
        return keys.argsort()[:k]
    top_k = keys.argpartition(k)[:k]
    return top_k[keys[top_k].argsort()]


def sample_rows_by_keys(rng, weights, k, row_count):
    keys = rng.standard_exponential((row_count, weights.shape[-1])) / weights
    if weights.shape[-1] < 200:
        return keys.argsort(axis=1)[:, :k]
    top_k = keys.argpartition(k, axis=1)[:, :k]
    return np.take_along_axis(top_k, np.take_along_axis(keys, top_k, 1).argsort(axis=1), 1)


def sample_by_cumsum(rng, weights, k):
    """Binary-search the prefix sums, rejecting duplicates, until there are k distinct indices."""
    prefix_sums, sampled = weights.cumsum(), {}
    while len(sampled) < k:
        indices = prefix_sums.searchsorted(rng.random(k + k // 2) * prefix_sums[-1])
        sampled.update(dict.fromkeys(indices.tolist()))
    return list(sampled)[:k]


@contextmanager
def pin_to_one_core():
    """Pin this process and any new child processes to one core, since cores may differ in speed."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def measure_best_times(
    statements, namespace, *, reset="", target_seconds=0.01, round_count=ROUND_COUNT
):
    """Return each statement's minimum time in seconds.

    Runs are interleaved, so that system noise affects all statements equally. `reset` runs untimed
    before each run, for statements that consume their input. Without it, each run repeats its
    statement for about `target_seconds`. A statement is a string or a `SubprocessTimer`.
    """
    shared_globals = {name: getattr(urnkit, name) for name in urnkit.__all__}
    shared_globals |= {"np": np, "random": random, "rng": np.random.default_rng(1)}
    shared_globals |= {
        "sample_by_keys": sample_by_keys,
        "sample_rows_by_keys": sample_rows_by_keys,
        "sample_by_cumsum": sample_by_cumsum,
        **namespace,
    }
    timers = [
        timeit.Timer(statement, reset or "pass", globals=shared_globals)
        if isinstance(statement, str)
        else statement
        for statement in statements
    ]
    with np.errstate(divide="ignore", over="ignore"):
        estimates = [timer.timeit(1) for timer in timers]
        if max(estimates) > 1:
            round_count = min(round_count, 3)
        estimates = [
            t if t > target_seconds else timer.timeit(1)
            for timer, t in zip(timers, estimates, strict=True)
        ]
        loop_counts = [1 if reset else max(1, int(target_seconds / t)) for t in estimates]
        round_times = [
            [timer.timeit(n) / n for timer, n in zip(timers, loop_counts, strict=True)]
            for _ in range(round_count)
        ]
    return [min(times) for times in zip(*round_times, strict=True)]


def format_duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= scale * 0.9995 or unit == "ns":
            return f"{seconds / scale:.3g} {unit}"


def format_ratio_row(result):
    """Return the cells of one result, for the columns of RATIO_HEADER."""
    ratio = result["peer_seconds"] / result["urnkit_seconds"]
    return [
        result["label"],
        format_duration(result["urnkit_seconds"]),
        result["peer"],
        f"{ratio:.2f}",
    ]


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
