"""The format of the clean list, which `urnkit read --out` writes and an organiser may edit.

The first column holds a key for each person, which includes a checksum of the name. A row whose
checksum matches has already been reviewed, so it raises no ambiguity. A row that was added or
renamed is read like a row of any other entry file.
"""

import re
from dataclasses import replace
from typing import Any
from zlib import crc32

from urnkit.raffle._formatting import FORMULA_SIGNS
from urnkit.raffle._reader.table import EntryTable

KEY_HEADING = "Urnkit key"
NAME_HEADING = "Name"
EMAIL_HEADING = "Email"
POOL_HEADING = "Pool"
TIER_HEADING_PREFIX = "Tier: "
TICKETS_HEADING = "Tickets"
NUMBERS_HEADING = "Ticket numbers"
# Text that a spreadsheet would evaluate as a formula, or convert to a number or a date.
_FORMULA_LOOKAHEAD = rf"""(?='*(?:[^\S\n]|")*[{FORMULA_SIGNS}])"""
_NUMERIC_LOOKAHEAD = r"(?='*[\d(.$£€][-\d.,/:%eE() ]*$)"
_NEEDS_ESCAPE = re.compile(f"(?m)(^|;){_FORMULA_LOOKAHEAD}|^{_NUMERIC_LOOKAHEAD}")
_ESCAPE_PREFIX = re.compile(f"(?m)(^|;)'{_FORMULA_LOOKAHEAD}|^'{_NUMERIC_LOOKAHEAD}")


def escape_cell(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\1'", text)


def make_person_key(person_number: int, name: str) -> str:
    return f"P{person_number}-{crc32(name.encode()) & 0xFFFF:04X}"


def detect_clean_list(table: EntryTable) -> None:
    """If `table` is a clean list, unescape it and assign the columns that no option overrides."""
    columns = {column.heading.capitalize(): column for column in table.columns}
    if KEY_HEADING not in columns:
        return
    names = table.find_columns(table.reading.name or NAME_HEADING, "--name")[0].get_cells()
    for column in table.columns:
        column.chunks = [
            _ESCAPE_PREFIX.sub(r"\1", chunk) if "'" in chunk else chunk for chunk in column.chunks
        ]
    table.key_columns = [columns[KEY_HEADING]]
    keys = columns[KEY_HEADING].get_cells()
    for row_number, key, name in zip(table.row_numbers, keys, names, strict=True):
        if key[-5:] == make_person_key(0, name)[-5:]:
            table.reviewed_rows[row_number] = 0
    options: dict[str, Any] = {"name": NAME_HEADING, "by": POOL_HEADING}
    if not table.reading._count_ticket_options():
        has_numbers = NUMBERS_HEADING in columns
        options |= {"numbers": NUMBERS_HEADING} if has_numbers else {"weight": TICKETS_HEADING}
    options = {field: heading for field, heading in options.items() if heading in columns}
    for heading, column in columns.items():
        if heading.startswith(TIER_HEADING_PREFIX):
            options["tier"] = f"{column.number}={column.heading[len(TIER_HEADING_PREFIX) :]}"
    defaults = {
        field: value for field, value in options.items() if not getattr(table.reading, field)
    }
    table.reading = replace(table.reading, **defaults)
