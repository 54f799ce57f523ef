"""Sheets with a row for each ticket, and the amount paid only in each buyer's first row."""

from fractions import Fraction
from itertools import groupby
from operator import itemgetter

from urnkit.raffle._errors import Choice
from urnkit.raffle._normalization import fold_case_all, normalize_lines
from urnkit.raffle._reader.number_parsing import DECIMAL_MARKS, parse_number, strip_currency
from urnkit.raffle._reader.patterns import AMOUNT_ROLES, Role
from urnkit.raffle._reader.table import Column, EntryTable, join_columns
from urnkit.raffle._reader.ticket_choices import PER_ROW_CHOICE, add_ticket_ambiguity


def resolve_first_row_amounts(table: EntryTable) -> None:
    """Recognize such a column, so that its empty cells are not taken for incomplete rows."""
    reading = table.reading
    if reading.ticket_price is not None:
        candidates = table.weight_columns or table.other_columns
    else:
        candidates = [] if table.weight_columns else table.other_columns
    for column in candidates:
        has_ticket_column = any(
            other.role in (Role.TICKET_COUNT, Role.TICKET_NUMBER)
            for other in table.other_columns
            if other is not column
        )
        if column.role not in AMOUNT_ROLES or has_ticket_column:
            continue
        if not (purchases := _find_purchases(table, column)):
            continue
        prices = {amount / row_count for amount, row_count in purchases}
        is_proportional = len(prices) == 1 < len(set(purchases))
        # Under a heading such as "Paid", an empty cell may also mean that the row is unpaid.
        if (column.role is Role.STATUS and not is_proportional) or not table.request_correction():
            continue
        if reading.ticket_price is not None:
            table.set_cells(column, [cell or "0" for cell in column.get_cells()])
            return
        if not reading._count_ticket_options():
            _add_ambiguity(table, column, is_proportional and column.role is not Role.TICKET_COUNT)
        table.other_columns.remove(column)
        return


def _find_purchases(table: EntryTable, column: Column) -> list[tuple[Fraction, int]]:
    """Return the amount and row count of each purchase in the first chunk of rows.

    The result is empty unless each run of a name has a number in its first row and in no other.
    """
    if all(cells := normalize_lines(column.chunks[0])):
        return []
    names, purchases = fold_case_all(next(join_columns(table.name_columns))), []
    for name, rows in groupby(zip(names, strip_currency(cells), strict=True), itemgetter(0)):
        first_cell, *later_cells = map(itemgetter(1), rows)
        amounts = (parse_number(first_cell, mark) for mark in DECIMAL_MARKS)
        if not name or not (amount := next(filter(None, amounts), None)) or any(later_cells):
            return []
        purchases.append((Fraction(amount), len(later_cells) + 1))
    return purchases


def _add_ambiguity(table: EntryTable, column: Column, has_row_per_ticket: bool) -> None:
    empty_rows = sorted(table.find_empty_rows([column]))
    weight_choice = Choice(
        f"the number in {column.label}; leave out the rows without one",
        weight=[column.option_value],
        drop_rows=[",".join(map(str, empty_rows))],
    )
    cause = (
        f"{table.format_locations(empty_rows)}: the name is repeated, and {column.label} is empty. "
        "How are tickets counted?"
    )
    proposed = PER_ROW_CHOICE if has_row_per_ticket else None
    add_ticket_ambiguity(table, cause, [PER_ROW_CHOICE, weight_choice], proposed)
