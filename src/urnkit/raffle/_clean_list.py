"""Writing of the entrants as a CSV file in the format of `_reader.clean_list_format`."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import batched, compress, count

from urnkit.raffle._reader.clean_list_format import (
    EMAIL_HEADING,
    KEY_HEADING,
    NAME_HEADING,
    NUMBERS_HEADING,
    POOL_HEADING,
    TICKETS_HEADING,
    TIER_HEADING_PREFIX,
    escape_cell,
    make_person_key,
)
from urnkit.raffle._reader.entry_list import EntryList
from urnkit.raffle._reader.identity import RowIdentities
from urnkit.raffle._reader.number_parsing import pad_third_decimal
from urnkit.raffle._reader.table import EntryTable


def get_row_addresses(table: EntryTable) -> list[str]:
    """Return each row's e-mail address, or "" if it has none."""
    columns = (
        table.email_columns
        or [column for column in table.id_columns if column in table.address_columns]
        or table.address_columns
    )
    if not columns or columns[:1] == table.name_columns:
        return [""] * len(table.row_numbers)
    return [cell if "@" in cell else "" for cell in columns[0].get_cells()]


def encode_clean_list(
    table: EntryTable, identities: RowIdentities, entry_list: EntryList
) -> Iterator[bytes]:
    """Yield the clean list as chunks of UTF-8."""
    entrants, addresses = entry_list.entrants, get_row_addresses(table)
    for later, first in identities.repeats.items():
        addresses[first] = addresses[first] or addresses[later]
    first_row_indices = list(compress(count(), entry_list.is_first_row))
    person_numbers: dict[int, int] = {}
    has_addresses, extras = any(addresses), dict(entrants.extras)
    ticket_numbers = extras.pop("number", None)
    tier_heading = TIER_HEADING_PREFIX + _format_csv([entry_list.tiers]).rstrip("\r\n")
    header = [KEY_HEADING, NAME_HEADING, NUMBERS_HEADING if ticket_numbers else TICKETS_HEADING]
    header += [POOL_HEADING if key == "pool" else tier_heading for key in extras]

    def build_row(entry_index: int) -> list[str]:
        row_index = first_row_indices[entrants.get_source_index(entry_index)]
        person, name = identities.repeats.get(row_index, row_index), identities.names[row_index]
        key = make_person_key(person_numbers.setdefault(person, len(person_numbers) + 1), name)
        if ticket_numbers:
            tickets = escape_cell(ticket_numbers[entry_index])
        else:
            tickets = entrants.format_tickets(entry_index)
        extra_cells = [column[entry_index] for column in extras.values()]
        extra_cells += [addresses[person]] if has_addresses else []
        return [key, escape_cell(name), pad_third_decimal(tickets), *map(escape_cell, extra_cells)]

    # Excel needs the byte-order mark to detect UTF-8.
    yield _format_csv([[*header, EMAIL_HEADING] if has_addresses else header]).encode("utf-8-sig")
    for rows in batched(map(build_row, range(len(entrants))), 1000, strict=False):
        yield _format_csv(rows).encode()


def _format_csv(rows: Iterable[Iterable[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()
