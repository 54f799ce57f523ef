"""Detection of invisible characters in a seed.

`4 11 23` with a trailing space looks like the seed without it, but gives different winners.
"""

import re

from urnkit.raffle._errors import RaffleError
from urnkit.raffle._unicode14 import normalize_nfc

# Leading, trailing and repeated spaces, and characters that render as nothing although
# `str.isprintable` accepts them: default-ignorable code points, and the blank Braille pattern.
_INVISIBLE_CHARACTER = re.compile(
    r"\A | \Z| (?= )|(?<= ) |[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164"
    r"\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def escape_invisible_characters(seed: str) -> str:
    """Replace each invisible character with `<space>` or its code point, such as `<U+00A0>`."""
    invisible_indices = {match.start() for match in _INVISIBLE_CHARACTER.finditer(seed)}
    # urnkit converts every seed to NFC, but a receipt from another program may have any form.
    is_nfc = normalize_nfc(seed) == seed

    def escape_character(index: int, character: str) -> str:
        is_visible = index not in invisible_indices and character.isprintable()
        if is_visible and (is_nfc or character.isascii()):
            return character
        return "<space>" if character == " " else f"<U+{ord(character):04X}>"

    return "".join(escape_character(index, character) for index, character in enumerate(seed))


def get_seed_warning(seed: str) -> str | None:
    """Return a warning if `seed` has invisible characters, and otherwise None."""
    if (escaped := escape_invisible_characters(seed)) == seed:
        return None
    # The pages' script expects this exact text in stored result pages, so it must not change.
    return f'the seed has spaces or characters that do not show but decide the winners: "{escaped}"'


def reject_invisible_characters(seed: str) -> None:
    if warning := get_seed_warning(seed):
        raise RaffleError(
            f"{warning}; type it without them, or pass --allow-odd-seed to repeat an earlier draw"
        )
