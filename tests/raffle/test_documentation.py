"""The commands, test vectors, example files and verifier in docs/raffle*.md are correct."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from urnkit import raffle
from urnkit.raffle._draw_order import derive_pool_key, generate_random_numbers

DOCS = Path(__file__).parents[2] / "docs"


def read_document(name):
    return (DOCS / name).read_text(encoding="utf-8")


def find_code_blocks(name, language):
    code_blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", read_document(name))
    assert code_blocks
    return code_blocks


def run_verifier(receipt, public_list):
    """Run the documented verifier in a subprocess that has only the standard library."""
    [script] = find_code_blocks("raffle-format.md", "python")
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", script, receipt, public_list]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def run_documented_commands(run_cli, name):
    shutil.copytree(DOCS / "examples", "docs/examples")
    digest, runs = "", []
    for line in "".join(find_code_blocks(name, "sh")).splitlines():
        program, *arguments = shlex.split(line.replace("DIGEST", digest))
        runs.append(run := run_cli(*arguments))
        assert (program, run.status) == ("urnkit", 0), run
        digest = run.out.strip() if arguments[0] == "commit" else digest
    return runs


@pytest.mark.slow
def test_raffle_guide_commands(run_cli):
    output = "".join(run.out for run in run_documented_commands(run_cli, "raffles.md"))
    assert "skipped Zoë Müller: place 1" in output
    assert "replaced Ann Lee" in output
    assert run_verifier("receipt-2.json", "list.json").stdout.endswith("OK\n")
    winners = {}
    for raffle_name in ("fair", "baskets", "school"):
        assert run_verifier(f"{raffle_name}-receipt.json", f"{raffle_name}.json").stdout.endswith(
            "OK\n"
        )
        winners[raffle_name] = raffle.verify(
            f"{raffle_name}-receipt.json", f"{raffle_name}.json"
        ).result.winners
    assert len({place.number for place in winners["fair"]}) == 12
    assert "Raj Tandon" not in Path("fair.html").read_text(encoding="utf-8")
    assert [place.pool for place in winners["baskets"]] == ["Garden", "Spa", "Wine"]
    assert [place.tier[0] for place in winners["school"]] == list("SGGSSGG")


def test_entry_file_guide_commands(run_cli):
    odds = run_documented_commands(run_cli, "raffle-files.md")[-1].out
    assert "Ann Lee\t7\t" in odds
    assert "Omar Reyes\t5\t" in odds


def test_reference_commands(run_cli):
    assert (
        len(json.loads(run_documented_commands(run_cli, "raffle-reference.md")[-1].out)["winners"])
        == 2
    )


def test_documented_test_vectors():
    key, version_2_number, version_1_number = find_code_blocks("raffle-format.md", "text")[
        0
    ].split()
    lines = re.findall(
        r'\[".*"Spa", "(?:Yes|No)".*\]', find_code_blocks("raffle-format.md", "json")[0]
    )
    assert key == derive_pool_key("Fair", ",\n".join(lines).encode())
    assert [int(version_2_number, 16), int(version_1_number, 16)] == [
        next(generate_random_numbers("x", pool_key)) for pool_key in (key, None)
    ]
    row_pattern = r"\| (.+) \| (true|false) \| `(.+)` \| (.+) \| (.+) \|"
    vectors = re.findall(row_pattern, read_document("raffle-format.md"))
    assert len(vectors) == 4
    for tickets, per_ticket, seed, *orders in vectors:
        tickets_by_name = dict(zip("ABCDE", map(Decimal, tickets.split()), strict=False))
        lottery = raffle.from_tickets(tickets_by_name, per_ticket=per_ticket == "true")
        for version, order in zip((2, 1), orders, strict=True):
            rules = replace(lottery.rules, version=version)
            result = replace(lottery, rules=rules).draw(seed, waitlist=99)
            assert [str(place.entry) for place in result.winners + result.waitlist] == order.split()


def test_documented_example_files_verify(write_file):
    public_list, receipt, version_1_list = map(
        write_file, find_code_blocks("raffle-format.md", "json"), "lro", strict=False
    )
    assert raffle.verify(receipt, public_list)
    assert run_verifier(receipt, public_list).returncode == 0
    assert raffle.load(version_1_list).draw("x").winners[0].name == "Zoë"


def is_accepted_by_verifier(monkeypatch, receipt, public_list):
    """Return whether the documented verifier, run in this process, accepts the two files."""
    monkeypatch.setattr(sys, "argv", ["check.py", str(receipt), str(public_list)])
    try:
        exec(find_code_blocks("raffle-format.md", "python")[0], {})
    except SystemExit:
        return False
    return True


@pytest.mark.slow
def test_documented_verifier_accepts_stored_and_new_receipts(
    monkeypatch, fixtures_directory, draw_random_raffle
):
    for public_list in fixtures_directory.glob("version*/*.list.json"):
        assert is_accepted_by_verifier(
            monkeypatch,
            public_list.with_name(public_list.name.replace("list", "receipt")),
            public_list,
        )
    for seed in range(100):
        draw_random_raffle(seed)
        assert is_accepted_by_verifier(monkeypatch, "receipt", "list"), seed
        assert raffle.verify("receipt", "list").differences == (), seed


@pytest.mark.slow
def test_documented_verifier_rejects_mutated_receipts(
    monkeypatch, write_file, fixtures_directory, mutate_documents
):
    paths = [
        fixtures_directory / "version2" / f"all-rules.{document_type}.json"
        for document_type in ("receipt", "list")
    ]
    for receipt, public_list in mutate_documents(*paths):
        if json.loads(public_list) == json.loads(paths[1].read_bytes()):
            assert not is_accepted_by_verifier(monkeypatch, write_file(receipt, "r"), paths[1]), (
                receipt
            )
