"""Parsing of ticket counts in local number formats, in amounts of money, and within names."""

import re
from decimal import Decimal

from urnkit.raffle import _ticket_counts as ticket_counts
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._reader.patterns import TICKET_WORDS

DECIMAL_MARKS = ".,"
COUNT_IN_TEXT = re.compile(rf"(?i)(?<![\w.,$£€#-])(\d{{1,6}}) ?x? (?:raffle )?(?:{TICKET_WORDS})\b")
_COUNT_IN_NAME = re.compile(
    rf"(?i)(?P<a>\d{{1,4}}) ?(?P<lead>[x\xd7] )?[-.:) ]*(?<=[ .)])(?P<after>\D+)|"
    rf"(?P<before>.*?[^\s:(-])[ :-]*(?P<mark>(?P<open>\()[x\xd7]?| [x\xd7] ?)?"
    rf"(?<=[ (:x\xd7])(?P<b>\d{{1,4}})(?P<unit>x| (?:{TICKET_WORDS}))?(?(open)\)?)"
)
_MONEY = re.compile(r"[$£€¥] ?\d[\d.,]*|\d[\d., ]*[$€]")
CURRENCY = r"(?:[A-Z]{0,2}[$£€¥₹₩₽₺]|[A-Z]{3}|kr\.?|zł|Kč|円)"
_AMOUNT_WITH_CURRENCY = re.compile(rf"({CURRENCY}) ?\d[\d., ']*|\d[\d., ']*({CURRENCY})")
# Full-width forms, the typographic apostrophe and the minus sign. NFKC would turn "2²" into 22.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2019: 0x27, 0x2212: 0x2D}


def _compile_number_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?P<by>[{group_mark} '])(?:\d{{2,3}}(?P=by))*\d{{3}}"
    fraction = rf"[{decimal_mark}]\d+"
    return re.compile(
        rf"[-+]?(?:(?:\d+|{grouped})(?:{fraction})?|{fraction})(?:[eE][-+]?\d{{1,3}})?"
    )


_NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def parse_number(cell: str, decimal_mark: str) -> Decimal | None:
    """Return the value of `cell`, or None if it is not a number with this `decimal_mark`."""
    cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if not (match := _NUMBER_PATTERNS[decimal_mark].fullmatch(cell)):
        return None
    ungrouped = cell.replace(match["by"], "") if match["by"] else cell
    return Decimal(ungrouped.replace(decimal_mark, "."))


def pad_third_decimal(number: str) -> str:
    """Append a zero after exactly three decimals, so that 1.125 cannot be parsed as 1,125."""
    return number + "0" if number[-4:-3] == "." else number


def is_number(cell: str, decimal_marks: str = DECIMAL_MARKS) -> bool:
    return any(parse_number(cell, mark) is not None for mark in decimal_marks)


def is_money(cell: str) -> bool:
    return _MONEY.fullmatch(cell) is not None


def strip_currency(cells: list[str]) -> list[str]:
    """Remove the first currency in `cells`. Other currencies remain, and fail to parse later."""
    if not (match := next(filter(None, map(_AMOUNT_WITH_CURRENCY.fullmatch, cells[:100])), None)):
        return cells
    currency = match[1] or match[2]
    stripped = {
        cell: cell.removeprefix(currency).removesuffix(currency).strip() or cell
        for cell in set(cells)
    }
    return list(map(stripped.__getitem__, cells))


def split_name_and_count(cell: str, allow_unmarked: bool = True) -> tuple[str, str]:
    """Split "Ann x3", "Ann (3)" or, if `allow_unmarked`, "3 Ann". The count is "" if absent."""
    match = _COUNT_IN_NAME.fullmatch(cell) if len(cell) < 200 else None
    if not match or not (allow_unmarked or match["lead"] or match["mark"] or match["unit"]):
        return cell, ""
    return match["after"] or match["before"], match["a"] or match["b"]


def describe_invalid_count(cell: str, value: Decimal | None) -> str | None:
    """Return an error message for `cell`, which was parsed as `value`, or None if it is valid."""
    if not cell:
        return "the ticket cell is empty; give a number or delete the row"
    if value is None and is_number(cell):
        problem = "uses points or commas differently from the other rows; correct the cell"
    elif value is None:
        problem = "is not a number; correct the cell or delete the row"
    elif value < 0:
        problem = "is negative; give 0 or more"
    elif not ticket_counts.is_within_digit_limit(value):
        problem = f"exceeds the limit: {ticket_counts.DIGIT_LIMIT_MESSAGE}"
    else:
        return None
    return f"the ticket count {quote_text(cell)} {problem}"
