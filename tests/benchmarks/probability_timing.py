"""Time the exact probabilities: python tests/benchmarks/probability_timing.py"""

from functools import partial
from timeit import repeat

import numpy as np

from urnkit._probability import inclusion_probabilities, pick_probabilities


def run_benchmarks():
    """Return (label, minimum seconds over three runs) for each case."""
    rng = np.random.default_rng(0)
    tickets = 2.0 ** rng.integers(0, 10, 1_000_000)
    ranks = np.arange(1, 10_001)
    lognormal = rng.lognormal(0, 3, 10_000)
    inclusion, pick = inclusion_probabilities, pick_probabilities
    cases = [
        (inclusion, "10,000 entrants in 10 ticket classes", tickets[:10_000], 260),
        (inclusion, "10,000 uniform weights", rng.random(10_000), 100),
        (inclusion, "10,000 Zipf weights", 1 / ranks, 100),
        (inclusion, "10,000 lognormal weights (sigma 3)", lognormal, 100),
        (inclusion, "1,000,000 entrants in 10 ticket classes", tickets, 5000),
        (inclusion, "1,999 Zipf counts", 10**7 // ranks[:1999], 500),
        (pick, "10,000 lognormal weights (sigma 3)", lognormal, 100),
    ]
    return [
        (
            f"{function.__name__}: {description}, k = {k:,}",
            min(repeat(partial(function, weights, k), number=1, repeat=3)),
        )
        for function, description, weights, k in cases
    ]


if __name__ == "__main__":
    for label, seconds in run_benchmarks():
        print(f"{seconds:7.3f} s  {label}")
