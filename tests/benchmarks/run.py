"""Run every benchmark, print the results, and update the rows listed in docs/performance.md.

Command-line arguments select keys of SUITES. To publish a row, add its first cell to the page.
"""

import json
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import batch_timing
import deck_timing
import everyday_functions
import everyday_urns
import methods
import peers
import probability_timing
import public_calls
import raffle_timing
import resources
import sampler_timing
import table_timing
from timing import RATIO_HEADER, format_duration, format_ratio_row, format_table

import urnkit

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
DOCS_DIRECTORY = BENCHMARK_DIRECTORY.parent.parent / "docs"
PAGE_PATH = DOCS_DIRECTORY / "performance.md"
LIBRARIES = ("numpy", "scipy", "torch", "pandas", "polars", "duckdb", "scikit-learn")


def run_python(*arguments, executable=sys.executable, **environment):
    return subprocess.check_output(
        [executable, *arguments], env=os.environ | environment, text=True
    )


def split_page(name):
    """Return the text before, inside and after the generated section `name`."""
    before, rest = PAGE_PATH.read_text(encoding="utf-8").split(f"<!-- {name} -->")
    return before, *rest.split("<!-- end -->", 1)


def read_published_labels(name):
    return [line.split(" | ")[0][2:] for line in split_page(name)[1].strip().splitlines()[2:]]


def build_table_section(name, header, rows):
    print(format_table(header, rows), flush=True)
    rows_by_label = {row[0]: row for row in rows}
    return {
        name: format_table(header, [rows_by_label[label] for label in read_published_labels(name)])
    }


def build_ratio_section(name, results):
    return build_table_section(name, RATIO_HEADER, list(map(format_ratio_row, results)))


def describe_machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    program = (
        "from importlib.metadata import version as v; import platform as p;"
        "print(f'numba {v('numba')} and sumtree {v('sumtree')} on Python {p.python_version()}')"
    )
    peer_versions = run_python("-c", program, executable=os.environ["PEERS_PYTHON"]).strip()
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return {
        "machine": f"Measured on {processor[1] if processor else platform.machine()}, "
        f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}, "
        f"with {versions}; {peer_versions}."
    }


def benchmark_everyday_calls():
    results = [*everyday_functions.run_benchmarks(), *everyday_urns.run_benchmarks()]
    return build_ratio_section("everyday", results)


def benchmark_public_calls():
    """Print every call, and publish those that are slower than their alternative at some size."""
    results = list(public_calls.run_benchmarks())
    print(format_table(public_calls.HEADER, [row for row, _ in results]), flush=True)
    slower_rows = [row for row, lowest_ratio in results if lowest_ratio < 1]
    summary = f"Of {len(results)} calls, these {len(slower_rows)} are slower at one size or both."
    return {"calls": f"{summary}\n\n{format_table(public_calls.HEADER, slower_rows)}"}


def benchmark_urns():
    """The uncompiled timings come from importing the checkout's `src` directory."""
    results = [
        peers.measure_case(case)
        for case in (*peers.generate_cases(), *peers.generate_internal_cases())
    ]
    compiled_seconds = {row["label"]: row["urnkit_seconds"] for row in results}
    uncompiled_json = run_python(
        BENCHMARK_DIRECTORY / "peers.py",
        "--json",
        *read_published_labels("urns"),
        PYTHONPATH=str(DOCS_DIRECTORY.parent / "src"),
    )
    slowdowns = [
        row["urnkit_seconds"] / compiled_seconds[row["label"]]
        for row in json.loads(uncompiled_json)
    ]
    choice_ratios = [
        seconds / row["urnkit_seconds"]
        for row in results
        for seconds in row["reference_seconds"].values()
    ]
    remarks = (
        f"`Generator.choice` takes {min(choice_ratios):.0f} to {max(choice_ratios):.0f} times as "
        "long as `sample`. "
        f"Uncompiled, rows take {min(slowdowns):.0f} to {max(slowdowns):.0f} times as long."
    )
    return build_ratio_section("urns", results) | {"remarks": remarks}


def benchmark_batches():
    return build_ratio_section("batches", batch_timing.run_benchmarks())


def benchmark_training():
    results = [*sampler_timing.run_benchmarks(), *everyday_urns.run_benchmarks("stratified")]
    return build_ratio_section("training", results)


def benchmark_tables():
    return build_ratio_section("tables", table_timing.run_benchmarks())


def benchmark_decks():
    return build_ratio_section("decks", deck_timing.run_benchmarks())


def benchmark_methods():
    results = json.loads(run_python(BENCHMARK_DIRECTORY / "methods.py"))
    methods.plot_results(results, DOCS_DIRECTORY / "methods.png")
    return {}


def benchmark_scale():
    rows = [*resources.run_benchmarks(), *table_timing.measure_resources()]
    rows += sampler_timing.measure_memory()
    rows += [
        [label, format_duration(seconds)] for label, seconds in probability_timing.run_benchmarks()
    ]
    rows += [
        [
            label,
            f"{format_duration(urnkit_seconds)}, {urnkit_seconds / peer_seconds:.1f} times {peer}",
        ]
        for label, peer, urnkit_seconds, peer_seconds in raffle_timing.run_benchmarks()
    ]
    rows.append(["1,000,000 rows, peak memory", f"{raffle_timing.measure_peak_megabytes():.0f} MB"])
    return build_table_section("scale", ["Work", "Measured"], rows)


SUITES = {
    "machine": describe_machine,
    "everyday": benchmark_everyday_calls,
    "calls": benchmark_public_calls,
    "urns": benchmark_urns,
    "batches": benchmark_batches,
    "training": benchmark_training,
    "tables": benchmark_tables,
    "decks": benchmark_decks,
    "each_method": benchmark_methods,
    "scale": benchmark_scale,
}

if __name__ == "__main__":
    if not urnkit.COMPILED:
        sys.exit("urnkit.COMPILED is False: install the compiled build before running benchmarks.")
    for suite_name, run_suite in SUITES.items():
        if not sys.argv[1:] or suite_name in sys.argv:
            for name, content in run_suite().items():
                before, _, after = split_page(name)
                page = f"{before}<!-- {name} -->\n\n{content}\n\n<!-- end -->{after}"
                PAGE_PATH.write_text(page, encoding="utf-8")
