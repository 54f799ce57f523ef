"""Selection of the columns that hold tickets, if any."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse, pairwise
from operator import attrgetter

from urnkit.raffle import _ticket_ranges as ticket_ranges
from urnkit.raffle._errors import Choice, OptionError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import normalize_lines
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.bundles import find_product_column
from urnkit.raffle._reader.number_parsing import (
    COUNT_IN_TEXT,
    DECIMAL_MARKS,
    is_money,
    is_number,
    parse_number,
    strip_currency,
)
from urnkit.raffle._reader.numbered_names import check_numbers_in_names
from urnkit.raffle._reader.patterns import Role, has_digit, holds_for_most, matches_pattern
from urnkit.raffle._reader.table import (
    CellType,
    Column,
    EntryTable,
    get_option_values,
    join_columns,
    join_labels,
)
from urnkit.raffle._reader.ticket_choices import (
    EQUAL_CHOICE,
    add_ticket_ambiguity,
    make_numbers_choice,
    make_weight_choice,
)
from urnkit.raffle._reader.ticket_numbers import join_range_columns

_TICKET_NUMBER_SYNTAX = re.compile(r"0\d+|\d+ ?[-\u2013] ?\d+.*|\d+[,;] \d.*")
_COUNT_WITH_UNIT = re.compile(r"\d{1,3} [^\W\d]{3,}")  # "3 strips"
# In a short file, mistyped counts may outnumber the valid ones.
_MISTYPED_COUNT = re.compile(r"\d{1,3}[^\d@]*")
_SERIAL = re.compile(r"#?[A-Za-z]{0,4}[- ]?\d{1,12}[A-Za-z]?")


def select_ticket_columns(table: EntryTable) -> None:
    if table.reading.ticket_price is not None and not table.weight_columns:
        _select_money_column(table)
    if not table.reading._count_ticket_options():
        table.weight_columns = _infer_ticket_columns(table)
    reading = table.reading
    if (reading.decimal, reading.numbers, reading.ticket_price) == (None, None, None):
        for column in table.weight_columns:
            _check_number_lists(table, column)
    # Apply the provisional choice.
    join_range_columns(table)
    if (reading := table.reading)._count_ticket_options():
        table.weight_columns = table.find_columns(reading.weight or reading.numbers, "--weight")
        ignored = table.find_columns(reading.ignore, "--ignore")
        table.other_columns = [column for column in table.other_columns if column not in ignored]
    elif table.product_column and not table.weight_columns:
        table.reading = replace(reading, per_row=True)


def _select_money_column(table: EntryTable) -> None:
    """Set --weight to the column that --ticket-price divides."""
    numeric_columns = [
        column
        for column in table.other_columns
        if holds_for_most(is_number, strip_currency(column.sample)) and not _has_ids(column, 7)
    ]
    columns = [
        column
        for column in numeric_columns
        if strip_currency(column.sample) != column.sample
        or matches_pattern(patterns.MENTIONS_PAYMENT, column.heading)
    ] or [column for column in numeric_columns if column.role in (None, Role.PURCHASE)]
    if not (choices := list(map(make_weight_choice, columns))):
        raise OptionError("--ticket-price needs the amounts paid; give their column with --weight")
    if choices[1:]:
        table.add_ambiguity("which column has the amount paid for tickets?", choices, None)
    else:
        table.reading = table.reading.answered(choices[0])


def _infer_ticket_columns(table: EntryTable) -> list[Column]:
    """Return the unambiguous ticket column, or else the provisional choice, which may be none."""
    reserved = [*table.id_columns, table.product_column]
    available = [column for column in table.other_columns if column not in reserved]
    if table.header_row:
        empty = [column for column in table.columns if column.cell_type is CellType.EMPTY]
        likely = [column for column in available + empty if column.role is Role.TICKET_COUNT]
    else:
        likely = [
            column
            for column in available
            if column.cell_type is CellType.NUMBER
            or any(map(_MISTYPED_COUNT.fullmatch, column.sample))
        ]
    # A constant column gives equal odds, whether or not it holds tickets.
    possible = [
        column
        for column in available
        if not likely and _may_hold_tickets(table, column) and not _is_constant(column)
    ]
    serial_columns = [column for column in available if not likely and _has_serials(table, column)]
    mentioning = set(filter(_mentions_tickets, available))
    # `check_bundles` asks about a product column, unless --weight can read counts from it.
    product_column = table.product_column or find_product_column(table)
    if product_column in mentioning and (likely or not _has_counts_in_text(product_column)):
        mentioning.remove(product_column)
        table.product_column = product_column
    candidates = sorted(
        {*likely, *possible, *serial_columns, *mentioning}, key=attrgetter("number")
    )
    if len(candidates) > 1 or candidates != likely:
        labels = format_truncated_list([column.label for column in candidates])
        cause = f"which column has the tickets, if any: {labels}?"
        add_ticket_ambiguity(table, cause, *_make_choices(table, candidates))
    elif not likely:
        check_numbers_in_names(table, table.name_columns[0])
    elif evidence := _describe_non_count_evidence(table, likely[0]):
        cause = f"are the numbers in {join_labels(likely)} tickets? {evidence}"
        choices, proposed = _make_choices(table, likely)
        proposed = None if proposed and "weight" in proposed.answer else proposed
        add_ticket_ambiguity(table, cause, choices, proposed)
    elif _has_serials(table, likely[0]) and _has_consecutive_serials(table, likely[0]):
        cause = f"are the numbers in {likely[0].label} counts, or the numbers on the tickets?"
        choices = [make_weight_choice(likely[0]), make_numbers_choice(likely[0])]
        add_ticket_ambiguity(table, cause, choices, None, is_advisory=True)
    else:
        return likely
    return table.find_columns(table.reading.weight, "--weight")


def _make_choices(
    table: EntryTable, candidates: list[Column]
) -> tuple[list[Choice], Choice | None]:
    """Return a choice for each way in which a column could give tickets, and the proposed one."""
    ticket_related = [
        column
        for column in candidates
        if column.role in (Role.TICKET_COUNT, Role.TICKET_NUMBER) or _mentions_tickets(column)
    ] or [
        column
        for column in candidates
        if matches_pattern(patterns.LIKELY_TICKETS_HEADING, column.heading)
    ]
    others = [
        column
        for column in table.other_columns
        if _may_hold_tickets(table, column) and not _is_constant(column)
    ]
    columns = list(dict.fromkeys(ticket_related + candidates + others))
    range_choices = _make_range_choices(table)
    numbers_choices = {
        column: make_numbers_choice(column)
        for column in columns
        if column.role is not Role.PURCHASE
        and _has_valid_ticket_numbers(table, column)
        # In a short file, small counts are often all different.
        and (
            [column] == candidates
            or _resembles_ticket_numbers(column)
            or _has_serials(table, column)
            or (min(map(len, column.sample)) > 1 and not range_choices)
        )
    }
    weight_choices = {
        column: make_weight_choice(column)
        for column in columns
        if (_has_amounts(column) or _has_counts_in_text(column))
        and not _has_ids(column)
        and not (column.role is Role.TICKET_NUMBER and column in numbers_choices)
    }
    preferred = [
        column
        for column in ticket_related
        if column in weight_choices and column.role is not Role.TICKET_NUMBER
    ]
    choices = list(weight_choices.values())
    if preferred[1:]:
        meaning = f"add up {join_labels(preferred)}"
        choices.append(Choice(meaning, weight=get_option_values(preferred)))
    choices += [*numbers_choices.values(), *range_choices]
    choices += [
        Choice(
            f"one ticket per row, with its code in {column.label}",
            per_row=True,
            ignore=[column.option_value],
        )
        for column in candidates
        if column not in numbers_choices and _has_serials(table, column)
    ]
    if len(ticket_related) != 1:
        are_unrelated = not (ticket_related or range_choices) and all(
            _is_unrelated(column) and not _has_serials(table, column) for column in candidates
        )
        return choices, EQUAL_CHOICE if are_unrelated else None
    [column] = ticket_related
    if column in numbers_choices and _resembles_ticket_numbers(column):
        return choices, None if range_choices else numbers_choices[column]
    may_be_numbers = any(
        min(map(len, other.sample)) > 1
        for other in numbers_choices
        if other is column or (other.role is Role.TICKET_NUMBER and other in candidates)
    )
    return choices, weight_choices[column] if preferred and not may_be_numbers else None


def _make_range_choices(table: EntryTable) -> list[Choice]:
    """Return a choice for each pair of adjacent columns that delimit disjoint ranges."""
    choices = []
    for first, last in pairwise(table.other_columns):
        has_numbers = first.cell_type is last.cell_type is CellType.NUMBER
        if not has_numbers or {first.role, last.role} & {Role.ATTRIBUTE, Role.PURCHASE}:
            continue
        cell_pairs = zip(
            *(normalize_lines(column.chunks[0]) for column in (first, last)), strict=True
        )
        cells = [f"{low}-{high or low}" for low, high in cell_pairs]
        if cells[1:] and first.sample != last.sample and _are_ticket_numbers(table, cells):
            meaning = f"{first.label} to {last.label} are the numbers printed on the tickets"
            choices.append(
                Choice(meaning, first_number=first.option_value, last_number=last.option_value)
            )
    return choices


def _has_serials(table: EntryTable, column: Column) -> bool:
    """Return whether `column` has a different code in each row, while many names repeat."""
    if (
        column.role not in (None, Role.ID, Role.TICKET_NUMBER, Role.TICKET_COUNT)
        or table.email_columns
        or table.reading.repeats
        or not all(map(_SERIAL.fullmatch, column.sample))
    ):
        return False
    cells, names = normalize_lines(column.chunks[0]), next(join_columns(table.name_columns))
    return len(set(cells)) == len(cells) and 4 * len(set(names)) <= 3 * len(names)


def _has_consecutive_serials(table: EntryTable, column: Column) -> bool:
    """Return whether adjacent rows of one person have numbers such as 1041 and 1042."""
    rows = zip(
        next(join_columns(table.name_columns)), normalize_lines(column.chunks[0]), strict=True
    )
    return _has_valid_ticket_numbers(table, column) and any(
        name == next_name and re.fullmatch(r"\d{3,12}", cell) and next_cell == str(int(cell) + 1)
        for (name, cell), (next_name, next_cell) in pairwise(rows)
    )


def _resembles_ticket_numbers(column: Column) -> bool:
    has_syntax = any(map(_TICKET_NUMBER_SYNTAX.fullmatch, column.sample))
    return column.role is Role.TICKET_NUMBER or has_syntax


def _is_unrelated(column: Column) -> bool:
    """Return whether `column` holds row numbers, IDs, or a measure such as a score."""
    sequence = [str(index + 1) for index in range(len(column.sample))]
    has_row_numbers = column.number == 1 and column.sample == sequence and column.role is None
    has_unlikely_heading = matches_pattern(patterns.UNLIKELY_TICKETS_HEADING, column.heading)
    return has_row_numbers or _has_ids(column) or has_unlikely_heading


def _mentions_tickets(column: Column) -> bool:
    is_note = column.role is Role.NOTE
    has_ticket_heading = column.role is Role.TICKET_RELATED
    has_ticket_heading |= is_note and matches_pattern(Role.TICKET_RELATED.value, column.heading)
    if has_ticket_heading and any(cell[0].isdigit() for cell in column.sample):
        return True
    if is_note:
        return holds_for_most(COUNT_IN_TEXT.search, column.sample) and len(column.sample) > 1
    has_text = column.cell_type in (CellType.TEXT, CellType.DATA_VALUE)
    text = "\n".join(column.sample) if has_text else ""
    return bool(set(COUNT_IN_TEXT.findall(text)) - {"1"} or patterns.TICKET_BUNDLE.search(text))


def _may_hold_tickets(table: EntryTable, column: Column) -> bool:
    sample = column.sample
    if column.role is None and column.cell_type is CellType.DATA_VALUE and not _has_amounts(column):
        has_units = holds_for_most(_COUNT_WITH_UNIT.fullmatch, sample)
        return has_units or _has_valid_ticket_numbers(table, column)
    if column.role is Role.TICKET_NUMBER:
        return has_digit("".join(sample))
    if matches_pattern("number|no|nr", column.heading) and all(map(str.isdecimal, sample)):
        # "Number" may mean the row number or the number of tickets.
        values = [int(cell[:20]) for cell in sample]
        has_row_numbers = values == sorted(set(values)) and _is_nearly_consecutive(values, 1.5)
        return not has_row_numbers and not _has_ids(column)
    # An amount of money may also be the ticket count.
    min_id_digits = {None: 5, Role.PURCHASE: 4}.get(column.role)
    is_amount = min_id_digits and _has_amounts(column) and not _has_ids(column, min_id_digits)
    return bool(is_amount) and not matches_pattern(patterns.ORDER_ID_HEADING, column.heading)


def _has_amounts(column: Column) -> bool:
    return column.cell_type is CellType.NUMBER or holds_for_most(is_money, column.sample)


def _has_counts_in_text(column: Column) -> bool:
    """Return whether --weight can parse every sampled cell, as it can "3 tickets for $5"."""
    return {len(COUNT_IN_TEXT.findall(cell)) or is_number(cell) for cell in column.sample} == {1}


def _is_constant(column: Column) -> bool:
    return len(set(column.sample)) == 1 < len(column.sample) and len(column.count_values()) == 1


def _has_ids(column: Column, min_digits: int = 5) -> bool:
    """Return whether every sampled cell has a leading zero, or too many digits for a count.

    `min_digits` applies to numbers of equal length that are not all round. Others need 7 digits.
    """
    cells = column.sample
    is_fixed_width = len(set(map(len, cells))) == 1
    are_round = all(cell.endswith("00") for cell in cells)
    digit_count = min_digits if is_fixed_width and not are_round else 7
    return all(re.fullmatch(rf"0\d+|\d{{{digit_count},}}", cell) for cell in cells)


def _has_valid_ticket_numbers(table: EntryTable, column: Column) -> bool:
    return _are_ticket_numbers(table, column.sample)


def _are_ticket_numbers(table: EntryTable, cells: list[str]) -> bool:
    """Return whether --numbers would accept `cells`, and none is a phone number."""
    row_ranges = list(map(ticket_ranges.parse_ticket_ranges, cells))
    has_phone_number = any(len(cell) > 9 and cell.isdecimal() for cell in cells)
    has_overlap = table.reading.by is None and ticket_ranges.find_duplicate_number(row_ranges)
    return bool(row_ranges) and all(row_ranges) and not has_overlap and not has_phone_number


def _is_nearly_consecutive(values: Sequence[int], max_range_ratio: float = 1.25) -> bool:
    return max(values) - min(values) < max_range_ratio * len(values)


def _describe_non_count_evidence(table: EntryTable, column: Column) -> str | None:
    """Return why the only candidate column may not hold ticket counts, or None if it does."""
    sample, name_column = column.sample, table.name_columns[0]
    if _resembles_ticket_numbers(column):
        return "Some have leading zeros, or are ranges or lists, like ticket numbers"
    if not table.header_row and column.number < name_column.number:
        return "They come before the names, like row numbers"
    if not table.header_row and _has_ids(column, 4):
        return "They look like member or phone numbers"
    are_integers = all(re.fullmatch(r"\d{1,19}", cell) for cell in sample)
    if 2 * len(set(sample)) < len(sample) or not are_integers:
        return None
    distinct_pairs = set(zip(name_column.get_cells(), column.get_cells(), strict=True))
    values = [int(cell) for _, cell in distinct_pairs if cell.isdecimal() and len(cell) < 20]
    if (value_count := len(values)) < 2 or len(set(values)) < value_count:
        return None
    if table.header_row:
        is_serial = _is_nearly_consecutive(values) and (value_count > 5 or min(values) > 9)
    else:
        is_ascending = sample == sorted(sample, key=int) and (value_count > 2 or min(values) < 2)
        is_sequence = (is_ascending or value_count > 3) and _is_nearly_consecutive(values, 1.5)
        is_serial = value_count > 7 or min(values) > 99 or is_sequence
    if is_serial:
        return "They are all different, so they may be row, member or ticket numbers"
    return None


def _check_number_lists(table: EntryTable, column: Column) -> None:
    """Add an ambiguity if a cell such as "101,102" could be two ticket numbers.

    That requires all numbers to be distinct, and either nearly consecutive or of equal length.
    """
    has_separator = any("," in chunk or " " in chunk for chunk in column.chunks)
    cells = column.get_cells() if has_separator else []
    example = next(filterfalse(str.isdecimal, cells), None)
    if not example or not all(re.fullmatch(r"\d{1,9}([, ]\d{1,9})*", cell) for cell in set(cells)):
        return
    number_lists = [re.split("[, ]", cell) for cell in cells]
    values = [int(number) for numbers in number_lists for number in numbers]
    has_equal_lengths = all(len(set(map(len, numbers))) == 1 for numbers in number_lists)
    # If commas do not separate the columns, 2,5 is most likely a decimal number.
    resembles_list = has_equal_lengths and (table.delimiter == "," or "," not in example)
    if len(set(values)) < len(values) or not (_is_nearly_consecutive(values) or resembles_list):
        return
    choices = [
        Choice(f"{parse_number(example, mark)} tickets", decimal=mark)
        for mark in (DECIMAL_MARKS if "," in example else ".")
        if all(is_number(cell, mark) for cell in cells)
    ]
    row_number = table.row_numbers[cells.index(example)]
    cause = f"row {row_number}: is {quote_text(example)} a count, or a list of ticket numbers?"
    if not table.reading.weight:
        if _has_valid_ticket_numbers(table, column):
            choices.append(make_numbers_choice(column))
        add_ticket_ambiguity(table, cause, choices, None)
    elif choices:
        table.add_ambiguity(cause, choices, None)
