"""Lists and seeds do not depend on the Unicode version of Python's `unicodedata`."""

import hashlib
import sys
import unicodedata

import pytest

from urnkit import raffle
from urnkit.raffle._unicode14 import get_unassigned_pattern, normalize_caseless, normalize_nfc

ALL_CHARACTERS = "".join(
    chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF
)


@pytest.mark.slow
def test_normalization_matches_unicode_14_for_every_character():
    # Put each character between two combining marks, so that its combining class is tested too.
    text = ALL_CHARACTERS + "".join(f"a\u0301{c}\u0323" for c in ALL_CHARACTERS[:0x20000])
    normalized = normalize_nfc(text) + normalize_caseless(text)
    assert hashlib.sha256(normalized.encode()).hexdigest()[:16] == "bd98a5cc8e311c23"


@pytest.mark.slow
def test_assignment_table_matches_unicode_14():
    unassigned_in_14 = get_unassigned_pattern().findall(ALL_CHARACTERS)
    unassigned_in_python = {c for c in ALL_CHARACTERS if unicodedata.category(c) == "Cn"}
    assert len(unassigned_in_14) == 829_834
    assert unassigned_in_python <= set(unassigned_in_14)


def test_characters_added_after_unicode_14_are_unchanged(write_file):
    lottery = raffle.load(write_file("Name\n\ua7cba\n\u0264a\n"))
    assert len(lottery.odds()) == 2
    assert lottery.draw("\U000105d2\u0307").seed == "\U000105d2\u0307"
