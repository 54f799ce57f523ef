"""Detection and parsing of the time at which each row was submitted."""

import re

lazy from dateutil.parser import parse  # type: ignore[import-untyped]

from urnkit.raffle._errors import make_row_error
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.patterns import Role, holds_for_most, matches_pattern
from urnkit.raffle._reader.table import Column, EntryTable

_SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{2,4})")
_LEADING_DATE = re.compile(r"\d{4}[-/.] ?\d|\w{3},? \w{1,3} \w{1,3} \d{4} ")
_MAX_ENTRY_DAYS = 400
# dateutil reads GMT+2 as POSIX does, with the sign reversed. Exports mean two hours ahead.
_OFFSET_PREFIX = re.compile(r"(?:GMT|UTC) ?(?=[-+]\d)")
_ZONE_NAME = re.compile(r"(?m):\d\d(?: ?[AaPp]\.? ?[Mm]\.?)? ([A-Z]{3,5})\b")
# The zones that have daylight saving time, which is why one file has two zones.
_OFFSET_HOURS = {
    "UTC": 0, "GMT": 0, "BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2,
    "EET": 2, "EEST": 3, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5,
    "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13,
}  # fmt: skip


def find_time_column(table: EntryTable) -> Column | None:
    candidates = [column for column in table.other_columns if column.has_timestamps]
    candidates += filter(_has_submission_dates, table.other_columns)
    if candidates:
        return candidates[0]
    column = next(filter(_has_local_timestamps, table.other_columns), None)
    return column if column and table.request_correction() else None


def _has_local_timestamps(column: Column) -> bool:
    texts = [_translate_time(cell) for cell in column.sample if len(cell) < 100]
    is_time = column.role in (None, Role.PURCHASE) and all(map(patterns.DATE_AND_TIME.match, texts))
    return is_time and holds_for_most(_LEADING_DATE.match, texts)


def _has_submission_dates(column: Column) -> bool:
    is_purchase = column.role is Role.PURCHASE and patterns.is_known_heading(column.heading)
    is_submission = matches_pattern(patterns.SUBMISSION_TIME_HEADING, column.heading)
    return (is_purchase or is_submission) and holds_for_most(patterns.DATE.match, column.sample)


class Timestamps(dict[int, float]):
    """POSIX timestamps by row index, for one order of the fields of a date."""

    leading_field = "day"
    """The field that comes first in a date: "day", "month" or "year"."""


def parse_timestamps(
    table: EntryTable, column: Column | None, row_indices: set[int]
) -> list[Timestamps]:
    """Parse the nonempty cells at `row_indices`, once for each date order that fits the column."""
    if column is None or not row_indices:
        return [Timestamps()]
    cells = column.get_cells()
    texts = {index: _translate_time(cells[index]) for index in sorted(row_indices) if cells[index]}
    leading_fields = _find_leading_fields(table, cells)
    lines = "\n".join(texts.values())
    # A zone that all times share cannot change their order, so its offset need not be known.
    applies_zones = len(set(_ZONE_NAME.findall(lines))) > 1 and table.request_correction()
    if _OFFSET_PREFIX.search(lines) and table.request_correction():
        texts = {index: _OFFSET_PREFIX.sub(" ", text) for index, text in texts.items()}

    def parse_cell(index: int, leading_field: str) -> float:
        def get_offset(zone_name: str | None, offset: int | None) -> int | None:
            if offset is not None or not (zone_name and applies_zones):
                return offset
            return _OFFSET_HOURS[zone_name] * 3600

        is_short = _SHORT_DATE.match(texts[index]) is not None
        try:
            parsed = parse(
                texts[index],
                dayfirst=is_short and leading_field == "day",
                yearfirst=is_short and leading_field == "year",
                tzinfos=get_offset,
            )
            return float(parsed.timestamp())
        except KeyError:
            problem = "has an unknown time zone; write its offset, such as +02:00"
        except ValueError, OverflowError, OSError:
            problem = "is not a date or time; correct the cell"
        raise make_row_error(
            table.row_numbers[index],
            f"{quote_text(cells[index])} in {column.label} {problem}, "
            f"or pass --ignore {column.number} to use row order",
        )

    results = []
    for leading_field in leading_fields:
        results.append(Timestamps({index: parse_cell(index, leading_field) for index in texts}))
        results[-1].leading_field = leading_field
    return results


def _translate_time(cell: str) -> str:
    """Rewrite Chinese, Japanese and Korean dates and times in a form that dateutil parses."""
    text = re.sub(r"(?<=\d) ?[年月년월] ?", "-", cell)
    text = re.sub(
        r"(?<=\d)[時时시] ?(\d\d?)[分분](?: ?(\d\d?)[秒초])?",
        lambda match: ":" + ":".join(filter(None, match.groups())),
        text,
    )
    text = re.sub(r"[(\uff08]\D+[)\uff09]|(?<=\d)[日일]", " ", text)  # A weekday, or a zone's name.
    for words, suffix in (("午前|上午|오전", "AM"), ("午後|下午|晚上|오후", "PM")):
        text = re.sub(rf"(?:{words})(?: ?(\d[\d:]+))?", rf" \1 {suffix} ", text)
    return " ".join(text.split())


def _find_leading_fields(table: EntryTable, cells: list[str]) -> list[str]:
    """Return the fields that may come first in dates such as 01/02/2026 or 26-06-28."""
    dates = {match.groups() for match in map(_SHORT_DATE.match, cells) if match}
    implies_day_first = any(int(first) > 12 or separator == "." for first, separator, _, _ in dates)
    implies_month_first = any(int(second) > 12 for _, _, second, _ in dates) or not dates
    fields = ["day", "month"]
    if implies_day_first != implies_month_first:
        fields = ["day" if implies_day_first else "month"]
    triples = [(int(first), int(second), int(third)) for first, _, second, third in dates]
    if not dates or any(
        len(first) < 2 or int(second) > 12 or int(third) > 31 or not int(third)
        for first, _, second, third in dates
    ):
        return fields
    # Entries arrive within a short period, and a wrong order turns days into years.
    year_first_span = _compute_day_span(triples)
    year_last_span = min(
        _compute_day_span([(c, b, a) if field == "day" else (c, a, b) for a, b, c in triples])
        for field in fields
    )
    if year_first_span >= year_last_span or not table.request_correction():
        return fields
    return ["year"] if year_first_span <= _MAX_ENTRY_DAYS < year_last_span else [*fields, "year"]


def _compute_day_span(dates: list[tuple[int, int, int]]) -> int:
    """Return the approximate number of days between the extremes of (year, month, day) tuples."""
    days = [372 * year + 31 * month + day for year, month, day in dates]
    return max(days) - min(days)
