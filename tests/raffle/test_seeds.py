"""Seeds with invisible characters, and the cautions that `verify` reports."""

import json
import os
from pathlib import Path

import pytest

from urnkit import raffle

ENTRIES = "Ann\nBo\nCy\nDi\nEd\nFlo\n"
ESCAPED_BY_SEED = {
    "4 11 23 ": "4 11 23<space>",
    " 4 11 23": "<space>4 11 23",
    "4  11 23": "4<space><space>11 23",
    "4\xa011 23": "4<U+00A0>11 23",
    "4\t11 23\n": "4<U+0009>11 23<U+000A>",
    "4\u300011\u200b 23": "4<U+3000>11<U+200B> 23",
    "\ufeff4 11\xad 23": "<U+FEFF>4 11<U+00AD> 23",
    "4\ufe0f 11\u3164 23\u2800": "4<U+FE0F> 11<U+3164> 23<U+2800>",
    "4 11 23\U000e0041": "4 11 23<U+E0041>",
}


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "escaped"), ESCAPED_BY_SEED.items(), ids=ESCAPED_BY_SEED.values())
def test_seed_with_invisible_characters_requires_allow_odd_seed(run_cli, write_file, seed, escaped):
    draw_arguments = ["draw", write_file(ENTRIES), "--seed", seed, "--receipt", "r"]
    status, out, err = run_cli(*draw_arguments)
    assert (status, out, os.listdir()) == (2, "", ["entries.csv"])
    assert f'"{escaped}"' in err
    assert f'"{escaped}"' in run_cli(*draw_arguments, "--allow-odd-seed").err
    assert json.loads(Path("r").read_bytes())["seed"] == seed
    status, out, _ = run_cli("verify", "r", "entries.csv")
    assert status == 0
    assert f'"{escaped}"' in out.splitlines()[1]
    status, out, _ = run_cli("verify", "r", "entries.csv", "--seed", "4 11 23")
    assert status == 1
    assert f'seed is "{escaped}", not the published "4 11 23"' in out


@pytest.mark.parametrize("seed", ["4 11 23", "Fru\u0308hling", "春 2027", "नमस्ते", "عيد", "🎲"])
def test_seed_with_only_visible_characters_is_accepted(write_file, seed):
    raffle.load(write_file(ENTRIES)).draw(seed).save("r")
    assert raffle.verify("r", "entries.csv", seed=seed).cautions == ()


def test_non_nfc_seed_in_a_receipt_is_escaped(write_file):
    raffle.load(write_file(ENTRIES))._replay("e\u0301", 0, ()).save("r")
    [caution] = raffle.verify("r", "entries.csv").cautions
    assert caution.endswith('"e<U+0301>"')


def test_verify_reports_each_forfeit_and_its_replacement(run_cli, write_file):
    a, b, c, d, e, _ = (
        place.name for place in raffle.load(write_file(ENTRIES), k=6).draw("s").winners
    )
    lottery = raffle.load("entries.csv")
    lottery.draw("s", skip=[a, b], replace=[c, d]).save("r")
    status, out, _ = run_cli("verify", "r", "entries.csv")
    assert status == 0
    assert out.splitlines()[:6] == [
        "OK: the receipt agrees with the list and the seed, but",
        "the organiser decided these forfeits, and no program can check the reason:",
        f"skipped {a}: place 1 went to {b}",
        f"skipped {b}: place 1 went to {c}",
        f"replaced {c}: place 1 went to {d}",
        f"replaced {d}: place 1 went to {e}",
    ]
    document = json.loads(run_cli("verify", "r", "entries.csv", "--format", "json").out)
    assert document["cautions"] == out.splitlines()[1:6]
