"""The proposed answers, with some choice for each other question, give the expected tickets.

The files in fixtures/irregular are synthetic, and their expected results are model-labelled.
"""

import json
import shlex
from itertools import product
from pathlib import Path

import pytest

from urnkit.raffle._normalization import make_comparison_key, strip_spelling_marks

DIRECTORY = Path(__file__).parent / "fixtures" / "irregular"
CASES = json.loads((DIRECTORY / "expected.json").read_bytes())


def normalize_tickets(pairs):
    """Ignore accents, letter case, a leading @, and entrants without tickets."""
    return sorted(
        (strip_spelling_marks(make_comparison_key(name)), count) for name, count in pairs if count
    )


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_answers_yield_the_expected_tickets(run_cli, case):
    def run_read(choices):
        answers = shlex.split(" ".join(choice["options"] for choice in choices))
        arguments = [DIRECTORY / case["file"], *case["options"], *answers, "--format", "json"]
        return json.loads(run_cli("read", *arguments).out or "{}")

    allowed_choices = [
        item["choices"] if item["proposed"] is None else [item["choices"][item["proposed"]]]
        for item in run_read([])["doubts"]
    ]
    results = [
        normalize_tickets((entrant["name"], entrant["tickets"]) for entrant in review["entrants"])
        for review in map(run_read, product(*allowed_choices))
        if review and not review["doubts"]
    ]
    assert normalize_tickets(case["tickets"].items()) in results
