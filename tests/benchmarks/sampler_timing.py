"""Time an epoch of WeightedSampler against PyTorch: python tests/benchmarks/sampler_timing.py"""

from collections import deque

from resources import trace_memory
from timing import (
    RATIO_HEADER,
    format_ratio_row,
    format_table,
    generate_weights,
    measure_best_times,
)
from torch.utils.data import WeightedRandomSampler

from urnkit import WeightedSampler

# (number of weights, num_samples)
SIZES = [(10**4, 10**3), (10**4, 10**4), (10**7, 10**6), (10**7, 10**7)]


def consume_epoch(sampler):
    deque(sampler, maxlen=0)


def run_benchmarks():
    """Yield one result for each size, for `format_ratio_row`."""
    for size, sample_size in SIZES:
        weights = generate_weights("lognormal", size)
        namespace = {
            "consume_epoch": consume_epoch,
            "sampler": WeightedSampler(weights, sample_size, rng=1),
            "peer": WeightedRandomSampler(weights, sample_size, replacement=False),
        }
        statements = ["consume_epoch(sampler)", "consume_epoch(peer)"]
        urnkit_seconds, peer_seconds = measure_best_times(statements, namespace)
        yield {
            "label": f"`WeightedSampler`, an epoch of {sample_size:,} from {size:,}",
            "urnkit_seconds": urnkit_seconds,
            "peer": "torch `WeightedRandomSampler`",
            "peer_seconds": peer_seconds,
        }


def measure_memory():
    """Yield (label, measurement) for the peak of construction and an epoch of every index."""
    size = 10**7
    weights = generate_weights("lognormal", size)
    _, peak_bytes = trace_memory(lambda: consume_epoch(WeightedSampler(weights, size)))
    yield "`WeightedSampler`, an epoch of all 10^7", f"{peak_bytes / size:.2f} bytes an item"


if __name__ == "__main__":
    print(format_table(RATIO_HEADER, map(format_ratio_row, run_benchmarks())))
    for label, measurement in measure_memory():
        print(f"{label}: {measurement}")
