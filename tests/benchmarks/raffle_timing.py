"""Compare `urnkit draw` with baselines. Each time is the minimum over runs of a whole process."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

lazy import openpyxl

MILLION = 1_000_000
GIVEN_NAMES = ["Ann", "José", "Zoë", "Björn", "美咲", "Łukasz", "Mary", "Chen"]
FAMILY_NAMES = ["Lee", "García", "Müller", "佐藤", "Smith", "Novák"]
CSV_BASELINE = """
import csv, sys
with open(sys.argv[1], newline="", encoding="utf-8") as file:
    rows = csv.reader(file)
    next(rows)
    tickets = {row[0]: int(row[-1]) for row in rows}
"""
WORKBOOK_BASELINE = """
import openpyxl, sys
rows = list(openpyxl.load_workbook(sys.argv[1], read_only=True).active.values)
"""


def write_entries(directory: str, row_count: int, include_emails: bool) -> str:
    """Write a CSV file of distinct entrants in random order, and return its path.

    With `include_emails` it has a header, non-ASCII names and e-mails; otherwise ASCII names only.
    """
    rng = random.Random(1)
    path = Path(directory, f"{row_count}-{include_emails}.csv")
    with path.open("w", encoding="utf-8") as file:
        file.write("Name,Email,Tickets\n" if include_emails else "")
        for person in rng.sample(range(row_count), row_count):
            if include_emails:
                name = f"{rng.choice(GIVEN_NAMES)} {rng.choice(FAMILY_NAMES)} {person}"
                identity_cells = f"{name},p{person}@example.org"
            else:
                identity_cells = f"Person {person}"
            file.write(f"{identity_cells},{rng.randint(1, 20)}\n")
    return str(path)


def convert_to_workbook(path: str) -> str:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        sheet.append([int(cell) if cell.isdecimal() else cell for cell in line.split(",")])
    workbook.save(f"{path}.xlsx")
    return f"{path}.xlsx"


def build_draw_command(path: str) -> list[str]:
    return [sys.executable, "-m", "urnkit", "draw", path, "-k", "10", "--seed", "x"]


def measure_commands(commands: list[list[str]], run_count: int) -> list[float]:
    """Return each command's minimum time. Runs are interleaved, so noise affects all equally."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(run_count):
        for command, command_times in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            command_times.append(time.perf_counter() - start)
    return [min(command_times) for command_times in times]


def run_benchmarks() -> list[tuple[str, str, float, float]]:
    """Return (label, peer name, urnkit seconds, peer seconds) for each case."""
    with tempfile.TemporaryDirectory() as directory:
        small_command = build_draw_command(write_entries(directory, 100, True))
        urnkit_seconds, peer_seconds = measure_commands(
            [small_command, [sys.executable, "-c", "import numpy"]], 9
        )
        results = [("raffle of 100 rows", "import numpy", urnkit_seconds, peer_seconds)]
        for include_emails, description in (
            (False, "names and tickets"),
            (True, "e-mails and non-ASCII names"),
        ):
            path = write_entries(directory, MILLION, include_emails)
            urnkit_seconds, peer_seconds = measure_commands(
                [build_draw_command(path), [sys.executable, "-c", CSV_BASELINE, path]], 3
            )
            label = f"raffle of 1,000,000 rows, {description}"
            results.append((label, "csv.reader", urnkit_seconds, peer_seconds))
        path = convert_to_workbook(write_entries(directory, MILLION // 10, True))
        urnkit_seconds, peer_seconds = measure_commands(
            [build_draw_command(path), [sys.executable, "-c", WORKBOOK_BASELINE, path]], 3
        )
    return [
        *results,
        ("raffle of 100,000 rows in a workbook", "openpyxl alone", urnkit_seconds, peer_seconds),
    ]


def measure_peak_megabytes() -> float:
    """Return the peak resident set size of a draw from a million rows with e-mails."""
    with tempfile.TemporaryDirectory() as directory:
        # A child's ru_maxrss starts at its parent's RSS, so a small launcher spawns the draw.
        launcher = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [
            sys.executable,
            "-c",
            launcher,
            *build_draw_command(write_entries(directory, MILLION, True)),
        ]
        max_rss = int(subprocess.check_output(command))
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6


if __name__ == "__main__":
    for label, peer, urnkit_seconds, peer_seconds in run_benchmarks():
        ratio = urnkit_seconds / peer_seconds
        print(f"{label}: {urnkit_seconds:.3f} s; {peer}: {peer_seconds:.3f} s; {ratio:.1f} times")
    print(f"peak memory on 1,000,000 rows: {measure_peak_megabytes():.0f} MB")
