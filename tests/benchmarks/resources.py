"""Measure memory, import time, large populations and Ctrl-C latency. Peak memory needs Linux."""

import random
import signal
import sys
import time
import tracemalloc

import numpy as np
from raffle_timing import measure_commands
from timing import format_duration, generate_weights, measure_best_times

import urnkit

IMPORT_STATEMENT = "from urnkit import Urn, sample"


def trace_memory(function):
    """Return the bytes retained by the result of `function()`, and the peak during the call."""
    tracemalloc.start()
    result = function()
    traced_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return traced_bytes


def time_call(function):
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def measure_memory():
    weights = generate_weights("lognormal", 10**6)
    retained_bytes, _ = trace_memory(lambda: urnkit.IndexUrn(weights))
    yield "sum-tree `IndexUrn`, N = 10^6", f"{retained_bytes / 1e6:.2f} bytes an item"
    urn = urnkit.IndexUrn(weights)
    retained_bytes, _ = trace_memory(lambda: urn.max_weight)
    yield (
        "what `max_weight` and `min_weight` add to it",
        f"{retained_bytes / 1e6:.2f} bytes an item",
    )
    _, peak_bytes = trace_memory(lambda: urnkit.sample(10**6, 1000, weights))
    yield "`sample`, 1,000 of 10^6", f"{peak_bytes / 1e6:.2f} bytes an item"

    def build_churned_urn(step_count):
        urn = urnkit.Urn(range(-1000, 0))
        for item in range(step_count):
            urn.add(item)
            urn.draw()
        return urn

    early_bytes, late_bytes = (
        trace_memory(lambda step_count=step_count: build_churned_urn(step_count))[0]
        for step_count in (10**4, 10**6)
    )
    sizes = f"{early_bytes / 1000:.0f} kB, then {late_bytes / 1000:.0f} kB"
    yield "`Urn` of 1,000 after 10^4, then 10^6, adds and draws", sizes
    commands = [[sys.executable, "-c", line] for line in (IMPORT_STATEMENT, "import numpy.random")]
    urnkit_seconds, numpy_seconds = measure_commands(commands, 15)
    yield (
        f"`{IMPORT_STATEMENT}` over `import numpy.random`",
        f"{urnkit_seconds / numpy_seconds:.2f} times",
    )


def measure_large_population():
    weights = np.random.default_rng(1).random(10**8)
    retained_bytes, _ = trace_memory(lambda: urnkit.IndexUrn(weights))
    urn, seconds = time_call(lambda: urnkit.IndexUrn(weights))
    yield (
        "`IndexUrn`, N = 10^8",
        f"{format_duration(seconds)} to build, {retained_bytes / 1e8:.2f} bytes an item",
    )
    yield "a draw from it", format_duration(time_call(lambda: urn.draw(10**6))[1] / 10**6)
    seconds = time_call(lambda: urnkit.sample(10**8, 1000, weights))[1]
    yield "`sample`, 1,000 of 10^8", format_duration(seconds)


def measure_rank_urn():
    times = []
    for size in (10**3, 10**6):
        ranks = urnkit.RankUrn(enumerate(generate_weights("uniform", size).tolist()), rng=1)
        namespace = {"ranks": ranks, "u": random.random}
        times += measure_best_times(
            ["ranks[ranks.draw()] = u()"], namespace, target_seconds=0.1, round_count=3
        )
    yield (
        "`RankUrn`: a draw and an add, N = 1,000, then 10^6",
        ", then ".join(map(format_duration, times)),
    )


def measure_interrupt_latency():
    size = 10**7
    weights = generate_weights("uniform", size)
    urns = [
        urnkit.IndexUrn(weights, method=method)
        for method in ("sumtree", "linear", "alias", "fenwick")
    ]
    item_urn, deck = urnkit.Urn(range(size // 4)), urnkit.Deck(range(size))
    calls = [lambda urn=urn: urn.sample(size) for urn in urns]
    calls += [lambda urn=urn: urn.draw(size) for urn in urns]
    calls += [
        lambda: item_urn.draw(size // 4),
        lambda: deck.peek(size),
        lambda: urnkit.shuffled(size, weights),
        lambda: urnkit.sample(10**12, size, urnkit.Arithmetic(1, 1)),
        lambda: urnkit.sample_many(size, 1000, weights, repeats=10**5),
    ]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    latencies = []
    for delay in (0.02, 0.2, 0.6):
        for call in calls:
            start = time.perf_counter()
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                call()
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                latencies.append(time.perf_counter() - start - delay)
            except urnkit.ExhaustedError:  # An earlier call completed and emptied the urn.
                signal.setitimer(signal.ITIMER_REAL, 0)
    yield (
        f"longest of {len(latencies)} waits for Ctrl-C, N up to 10^7",
        format_duration(max(latencies)),
    )


def run_benchmarks():
    return [
        row
        for benchmark in (
            measure_memory,
            measure_large_population,
            measure_rank_urn,
            measure_interrupt_latency,
        )
        for row in benchmark()
    ]


if __name__ == "__main__":
    for row in run_benchmarks():
        print(*row, sep="; ")
