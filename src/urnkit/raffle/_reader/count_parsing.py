"""Parsing of each row's ticket count, from counts, quantities of bundles, or amounts of money."""

from decimal import Decimal
from fractions import Fraction
from operator import mul

from urnkit.raffle import _ticket_counts as ticket_counts
from urnkit.raffle._errors import Choice, make_row_error
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._normalization import fold_case
from urnkit.raffle._reader.bundles import get_row_multipliers
from urnkit.raffle._reader.number_parsing import (
    COUNT_IN_TEXT,
    DECIMAL_MARKS,
    describe_invalid_count,
    parse_number,
    split_name_and_count,
    strip_currency,
)
from urnkit.raffle._reader.table import EntryTable


def parse_ticket_counts(table: EntryTable) -> tuple[list[int], int]:
    """Return (units, decimals), where row `i` has `units[i] / 10**decimals` tickets."""
    units, decimals = _sum_weight_columns(table)
    if price := table.reading._parse_ticket_price():
        units, decimals = _divide_by_price(table, units, decimals, price), 0
    elif multipliers := get_row_multipliers(table):
        units = list(map(mul, units, multipliers, strict=True))
    else:
        return units, decimals
    if (max_units := max(units)) >= 10 ** (ticket_counts.MAX_DIGITS + decimals):
        row_number = table.row_numbers[units.index(max_units)]
        raise make_row_error(row_number, ticket_counts.DIGIT_LIMIT_MESSAGE)
    return units, decimals


def _divide_by_price(
    table: EntryTable, units: list[int], decimals: int, price: Decimal
) -> list[int]:
    price_units, counts = Fraction(price) * 10**decimals, {}
    for amount_units in dict.fromkeys(units):
        counts[amount_units], remainder = divmod(amount_units, price_units)
        if remainder:
            amount = ticket_counts.format_ticket_count(amount_units, decimals)
            raise make_row_error(
                table.row_numbers[units.index(amount_units)],
                f"{amount} is not a whole number of tickets at {price} each; "
                "correct the amount, or leave the row out with --drop-rows",
            )
    return list(map(counts.__getitem__, units))


def _sum_weight_columns(table: EntryTable) -> tuple[list[int], int]:
    parsed_columns, sizes = [], table.reading._parse_bundles()
    for column in table.weight_columns:
        cells = column.get_cells()
        if column is table.product_column:
            cells = [str(sizes.get(fold_case(cell), cell)) for cell in cells]
        if table.weight_columns == table.name_columns:
            cells = [split_name_and_count(cell)[1] or "1" for cell in cells]
        elif table.weight_columns[1:]:
            cells = strip_currency([cell or "0" for cell in cells])
        elif table.reading.weight:
            cells = strip_currency(cells)
        units, decimals = _parse_count_cells(table, cells)
        if (size := sizes.get(fold_case(column.heading), 1)) != 1:
            units = [row_units * size for row_units in units]
        parsed_columns.append((units, decimals))
    if len(parsed_columns) < 2:
        return parsed_columns[0] if parsed_columns else ([1] * len(table.row_numbers), 0)
    max_decimals = max(decimals for _, decimals in parsed_columns)
    scaled_columns = (
        [row_units * 10 ** (max_decimals - decimals) for row_units in units]
        for units, decimals in parsed_columns
    )
    return list(map(sum, zip(*scaled_columns, strict=True))), max_decimals


def _parse_count_cells(table: EntryTable, cells: list[str]) -> tuple[list[int], int]:
    """Return (units, decimals) for one column, using the decimal mark that fits the most values."""
    distinct_cells = list(dict.fromkeys(cells))
    are_integers = all(map(str.isdecimal, distinct_cells))
    if are_integers and max(map(len, distinct_cells)) <= ticket_counts.MAX_DIGITS:
        return list(map({cell: int(cell) for cell in distinct_cells}.__getitem__, cells)), 0
    count_texts = [
        matches[0] if len(matches := COUNT_IN_TEXT.findall(cell)) == 1 else cell
        for cell in distinct_cells
    ]
    values_by_mark = [
        [parse_number(text, mark) for text in count_texts]
        for mark in table.reading.decimal or DECIMAL_MARKS
    ]
    best_values = min(values_by_mark, key=lambda values: sum(value is None for value in values))
    # If both marks fit, a comma as the delimiter implies a decimal point.
    is_ambiguous = table.delimiter != "," and None not in values_by_mark[0] + values_by_mark[-1]
    for cell, value, alternative in zip(
        distinct_cells, best_values, values_by_mark[-1], strict=True
    ):
        if problem := describe_invalid_count(cell, value):
            raise make_row_error(table.row_numbers[cells.index(cell)], problem)
        if is_ambiguous and value != alternative and table.reading.decimal is None:
            row_number = table.row_numbers[cells.index(cell)]
            cause = f"row {row_number}: how many tickets are {quote_text(cell)}?"
            choices = [Choice(str(value), decimal="."), Choice(str(alternative), decimal=",")]
            table.add_ambiguity(cause, choices, None)
    units, decimals = ticket_counts.convert_to_units(
        value for value in best_values if value is not None
    )
    return list(map(dict(zip(distinct_cells, units, strict=True)).__getitem__, cells)), decimals
