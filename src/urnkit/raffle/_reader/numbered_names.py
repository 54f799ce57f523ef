"""Numbers that share a cell with a name: list numbers, ticket counts and ticket numbers."""

import re

from urnkit.raffle import _ticket_ranges as ticket_ranges
from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._normalization import make_comparison_key
from urnkit.raffle._reader.number_parsing import split_name_and_count
from urnkit.raffle._reader.patterns import NAME_ROLES, has_digit, holds_for_most
from urnkit.raffle._reader.table import Column, EntryTable
from urnkit.raffle._reader.ticket_choices import add_ticket_ambiguity

_COUNT_MARKER = re.compile(r"[x\xd7(]\s?\d|\d\s?[xte]")
# "1.", "1)", "1.-" and "1、" are list numbers in any order. "001." is a ticket number.
_PUNCTUATED_LIST_NUMBER = re.compile(r"(?!00)(\d{1,7}) ?[.)\uff0e\uff09、]-? ?+(?![\d.])")
# "1 Ann", "1 - Ann", "#1 Ann" and "(1) Ann" may also be counts, so they must form a sequence.
_ANY_LIST_NUMBER = re.compile(r"[#(]?(\d{1,7})[.)]?(?: ?[-\u2013:] ?+| |$)(?![x\xd7] |\d)")
_DATE_WITH_MONTH_NAME = re.compile(r"\d\d?\.? ?\w+\.? 20\d\d\b")
_MIN_SEQUENCE_LENGTH = 4
_NUMBERS = r"#?\d+(?:(?: ?[-\u2013,;] ?| )#?\d+)*"
_NAME_AND_NUMBERS = re.compile(
    rf"(?P<a>{_NUMBERS})[-\u2013:. ]* (?P<after>[^\W\d]\D*)|"
    rf"(?P<before>[^\W\d]\D*?)[-\u2013: ]* (?P<b>{_NUMBERS})"
)


def strip_list_numbers(table: EntryTable) -> None:
    """Remove the numbers from a numbered list, such as "1. Ann Lee", in the first column."""
    reading, column = table.reading, table.columns[0]
    conditions = [heading for heading, _, _ in reading._parse_conditions()]
    value_options = [reading.by, reading.numbers, *reading._get_tier_columns(), *conditions]
    keys = {make_comparison_key(str(value)) for value in value_options if value is not None}
    if keys & {"1", make_comparison_key(column.heading)}:
        return
    pattern = _find_list_number_pattern(column, is_single_column=len(table.columns) == 1)
    if pattern and table.request_correction():
        example = next(filter(pattern.match, column.sample))
        cells = column.get_cells()
        table.set_cells(
            column,
            [cell[match.end() :] if (match := pattern.match(cell)) else cell for cell in cells],
        )
        table.other_notes.append(f"ignored the list numbers, as in {quote_text(example)}")


def _find_list_number_pattern(column: Column, *, is_single_column: bool) -> re.Pattern[str] | None:
    sample = column.sample
    has_names = (
        (is_single_column or column.role in (None, *NAME_ROLES))
        and holds_for_most(re.compile(r"[^\W\d]").search, sample)
        and not holds_for_most(_DATE_WITH_MONTH_NAME.match, sample)
    )
    # A list that was pasted from a word processor has "1." in a column of its own.
    is_number_column = not is_single_column and all(
        re.fullmatch(r"\d+[.)]", cell) for cell in sample
    )
    for pattern in (
        (_PUNCTUATED_LIST_NUMBER, _ANY_LIST_NUMBER) if has_names or is_number_column else ()
    ):
        numbers = [int(match[1]) for match in map(pattern.match, sample) if match]
        if pattern is _ANY_LIST_NUMBER:
            is_list = numbers == list(range(1, max(_MIN_SEQUENCE_LENGTH, len(numbers)) + 1))
        else:  # In a table, repeated numbers belong to categories such as "1. Klasse".
            is_list = len(numbers) > 1 and (is_single_column or len(set(numbers)) == len(numbers))
        if is_list and 2 * len(numbers) >= len(sample):
            return pattern
    return None


def check_numbers_in_names(table: EntryTable, column: Column) -> None:
    """Add an ambiguity if names include numbers, as in "Ann x3" or "12 Ash", but not "Table 3"."""
    sample, is_single_column = column.sample, len(table.columns) == 1
    parts_by_cell = {
        cell: parts
        for cell in sample
        if has_digit(cell) and (parts := split_name_and_count(cell))[1]
    }
    name_count = len({name for name, _ in parts_by_cell.values()})
    cells = table.search_cells(
        column, lambda chunk: has_digit(chunk) and _COUNT_MARKER.search(chunk)
    )
    marked_cells = [
        cell for _, cell in cells if split_name_and_count(cell, allow_unmarked=False)[1]
    ]
    numbers_choices = [] if marked_cells else _make_numbers_choices(table, column)
    if marked_cells or (name_count > 1 and 2 * name_count > len(sample)):
        example = (marked_cells or list(parts_by_cell))[0]
        name, count = split_name_and_count(example)
        meaning = f"{quote_text(name)} has {count}, and a name without a number has 1"
        count_choice = Choice(meaning, weight=[column.option_value])
        if is_single_column and not table.reading.delimiter and re.search(r"\d \d", example):
            count_choice = Choice("spaces separate the columns", delimiter="space")
        proposed = count_choice if marked_cells and "weight" in count_choice.answer else None
        if numbers_choices and re.match(r"0\d", count):
            proposed = numbers_choices[0]
        cause = f"does {quote_text(example)} say how many tickets?"
        add_ticket_ambiguity(table, cause, [count_choice, *numbers_choices], proposed)
    elif numbers_choices and 1 < len({_split_name_and_numbers(cell)[0] for cell in sample}) < len(
        sample
    ):
        # The same name occurs with different numbers, unlike "Table 3" or a name with its ID.
        cause = f"does {quote_text(sample[0])} include a ticket number?"
        whole_name_choice = Choice("no, the number is part of the name", equal=True)
        table.add_ambiguity(cause, [whole_name_choice, *numbers_choices], None, is_advisory=True)
    elif is_single_column and len(table.row_numbers) == 1 and sample[0].count(",") > 1:
        cause = f"{quote_text(sample[0])} may be several names; if so, put each on a separate line"
        table.add_ambiguity(cause, [Choice("it is one name", equal=True)], None)


def _make_numbers_choices(table: EntryTable, column: Column) -> list[Choice]:
    """Return a choice of --numbers if every sampled name has its own ticket numbers."""
    parts = list(map(_split_name_and_numbers, column.sample))
    row_ranges = [ticket_ranges.parse_ticket_ranges(numbers) for _, numbers in parts]
    if (
        table.reading.bundle
        or not all(row_ranges)
        or ticket_ranges.find_duplicate_number(row_ranges)
    ):
        return []
    name, numbers = parts[0]
    meaning = f"{quote_text(name)} has the ticket number {numbers}"
    names = {} if len(table.columns) == 1 or table.reading.name else {"name": [column.option_value]}
    return [Choice(meaning, numbers=column.option_value, **names)] if name else []


def _split_name_and_numbers(cell: str) -> tuple[str, str]:
    """Split "Ann 0012" or "12-15: Ann". Numbers alone have the name "", and conversely."""
    if not (match := _NAME_AND_NUMBERS.fullmatch(cell) if len(cell) < 200 else None):
        return ("", cell) if ticket_ranges.parse_ticket_ranges(cell) else (cell, "")
    return match["after"] or match["before"], match["a"] or match["b"]


def extract_ticket_numbers(table: EntryTable) -> None:
    """If the column of --numbers also has the names, move the numbers to a new column."""
    if table.reading.numbers is None or table.name_columns != table.weight_columns:
        return
    [column] = table.name_columns
    if not holds_for_most(lambda cell: all(_split_name_and_numbers(cell)), column.sample):
        return
    number_column = Column(len(table.columns) + 1, "", has_unique_heading=False)
    number_column.label = column.label
    names, numbers = zip(*map(_split_name_and_numbers, column.get_cells()), strict=True)
    table.set_cells(number_column, numbers)
    table.set_cells(column, names)
    table.columns.append(number_column)
    table.weight_columns = [number_column]
    table.flag_rows(table.find_empty_rows([column]), "no name; fill it in", "blank", can_keep=False)
