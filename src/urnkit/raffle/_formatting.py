"""Formatting of user-supplied text for messages, terminals and spreadsheets."""

import re
from collections.abc import Sequence
from decimal import Decimal

CONTROL_CHARACTER_RANGES = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
"""The body of a regex character class: control codes, line separators and bidirectional overrides.

These can move or recolour text on a terminal. The public list escapes exactly these characters, so
changing them would change digests.
"""
FORMULA_SIGNS = "-=+@\uff0d\uff1d\uff0b\uff20"
"""The characters that start a spreadsheet formula, followed by their full-width forms."""

_CONTROL_OR_SURROGATE = re.compile(f"[{CONTROL_CHARACTER_RANGES}\ud800-\udfff]")
_MAX_QUOTED_LENGTH = 70


def format_count(count: int | str, singular: str, plural: str = "") -> str:
    """Return text such as `1,200 tickets`. `plural` defaults to `singular` plus "s"."""
    return f"{Decimal(count):,f} {singular if str(count) == '1' else plural or singular + 's'}"


def format_fraction(fraction: float, decimals: int = 1) -> str:
    """Format `fraction` as a percentage, without ever rounding it to 0% or 100%."""
    step = 10 ** -(decimals + 2)
    if 0 < fraction < step:
        return f"1 in {1 / fraction:,.0f}"
    return f">{1 - step:.{decimals}%}" if 1 - step < fraction < 1 else f"{fraction:.{decimals}%}"


def escape_control_characters(text: str) -> str:
    """Replace each control character and lone surrogate with its JSON escape sequence."""
    if text.isprintable():
        return text
    return _CONTROL_OR_SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def quote_text(text: str) -> str:
    """Return `text` in double quotes for a message, truncated if it is long."""
    if len(text) <= _MAX_QUOTED_LENGTH:
        return f'"{text}"'
    return f'"{text[: _MAX_QUOTED_LENGTH - 1]}…"'


def format_truncated_list(items: Sequence[object], max_items: int = 6) -> str:
    """Join the first `max_items` of `items` with commas, and say how many more there are."""
    text = ", ".join(map(str, items[:max_items]))
    return text if len(items) <= max_items else f"{text} and {len(items) - max_items:,} more"
