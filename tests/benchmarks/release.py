"""Compare urn and sampling calls with the last release, to detect speedups and regressions.

Arguments filter by label. BASELINE may name a directory that contains a build of that release.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import peers
from peers import MILLION, Case
from subprocess_timer import SubprocessTimer
from timing import WEIGHT_DISTRIBUTIONS, format_duration, measure_best_times, pin_to_one_core

BASELINE_COMMIT = "fe29464"
ROOT = Path(__file__).resolve().parents[2]


def generate_bulk_cases():
    for size, k in ((1000, 500), (10**5, 50_000), (10**7, 200_000)):
        urn_count = max(1, 20_000 // size)
        reset = f"urns = [IndexUrn(w, rng=rng) for _ in range({urn_count})]"
        label, statement = f"`draw({k:,})`, N = {size:,}, each", f"for urn in urns: urn.draw({k})"
        yield Case(label, size, statement, {}, reset=reset, call_count=k * urn_count)
        for method in ("sumtree", "alias"):
            setup = f"urn = IndexUrn(w, method={method!r}, rng=rng); urn.choice()"
            label = f"bulk {method} `choices`, N = {size:,}, each"
            yield Case(label, size, "urn.choices(10**6)", {}, setup, call_count=MILLION)
    yield Case("bulk `shuffled(10**6)`", 0, "shuffled(10**6, rng=rng)", {})


@pin_to_one_core()
def compare_with_baseline(case, distribution, baseline_directory):
    namespace = peers.build_namespace(case, distribution)
    baseline_timer = SubprocessTimer(
        case.statement,
        {"w": namespace["w"]},
        setup=peers.PRELUDE + case.setup,
        reset=case.reset,
        executable=sys.executable,
        python_path=baseline_directory,
    )
    return [
        t / case.call_count
        for t in measure_best_times([baseline_timer, case.statement], namespace, reset=case.reset)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        baseline_directory = os.environ.get("BASELINE", temporary_directory)
        if baseline_directory == temporary_directory:
            pip_install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
            requirement = f"git+{ROOT.as_uri()}@{BASELINE_COMMIT}"
            subprocess.check_call([*pip_install, "--target", baseline_directory, requirement])
        for case in (*generate_bulk_cases(), *peers.generate_cases()):
            if not sys.argv[1:] or any(text in case.label for text in sys.argv[1:]):
                times = [
                    compare_with_baseline(case, distribution, baseline_directory)
                    for distribution in WEIGHT_DISTRIBUTIONS[: 3 if case.size else 1]
                ]
                worst_pair = min(times, key=lambda pair: pair[0] / pair[1])
                old_time, new_time = map(format_duration, worst_pair)
                speedups = ", ".join(f"{before / after:.2f}" for before, after in times)
                print(f"{case.label:48}{old_time:>9}{new_time:>9}  {speedups}", flush=True)
