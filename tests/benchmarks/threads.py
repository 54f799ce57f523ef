"""Measure the speedup of two threads, each with its own urn or arrays, over one thread.

Run it with a free-threaded Python. Two processes give the upper bound for the machine.
"""

import time
from multiprocessing import get_context
from threading import Thread

from timing import format_table, generate_weights

import urnkit

SCALE = 200 if urnkit.COMPILED else 1


def run_single_draws(seed):
    urn = urnkit.IndexUrn(generate_weights("uniform", 1000), rng=seed)
    for _ in range(5000 * SCALE):
        urn[urn.draw()] = 1.5


def run_bulk_draws(seed):
    weights = generate_weights("lognormal", 10**4)
    for _ in range(5 * SCALE):
        urnkit.IndexUrn(weights, rng=seed).draw(5000)


def make_sample_job(size, k, call_count):
    def run_samples(seed):
        weights = generate_weights("lognormal", size)
        for _ in range(call_count * SCALE):
            urnkit.sample(size, k, weights)

    return run_samples


JOBS = {
    "single draws and changes": run_single_draws,
    "building urns, and `draw(5000)`": run_bulk_draws,
    "unseeded `sample`, 100 of 100,000": make_sample_job(10**5, 100, 10),
    "unseeded `sample`, 5 of 52": make_sample_job(52, 5, 1000),
}


def measure_workers(worker_class, job, seed_groups):
    def run_jobs(seeds):
        for seed in seeds:
            job(seed)

    workers = [worker_class(target=run_jobs, args=(seeds,)) for seeds in seed_groups]
    start = time.perf_counter()
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return time.perf_counter() - start


def measure_speedups(job):
    configurations = [
        (Thread, [[1, 2]]),
        (Thread, [[1], [2]]),
        (get_context("fork").Process, [[1], [2]]),
    ]
    round_times = [
        [
            measure_workers(worker_class, job, seed_groups)
            for worker_class, seed_groups in configurations
        ]
        for _ in range(5)
    ]
    serial_seconds, *parallel_times = map(min, zip(*round_times, strict=True))
    return [f"{serial_seconds / parallel_seconds:.2f}" for parallel_seconds in parallel_times]


if __name__ == "__main__":
    rows = [[label, *measure_speedups(job)] for label, job in JOBS.items()]
    print(format_table(["Work", "Two threads", "Two processes"], rows))
