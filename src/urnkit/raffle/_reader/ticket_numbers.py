"""Parsing of the paper ticket numbers in each row. Each pool is numbered independently."""

from array import array
from collections import defaultdict
from dataclasses import replace
from itertools import batched, chain, compress, repeat
from operator import itemgetter

from urnkit.raffle import _ticket_ranges as ticket_ranges
from urnkit.raffle._errors import Choice, OptionError, RaffleError, make_row_error
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._io import MAX_ROWS
from urnkit.raffle._normalization import fold_case_all
from urnkit.raffle._reader.delimited import CHUNK_ROW_COUNT
from urnkit.raffle._reader.identity import Repeats
from urnkit.raffle._reader.table import Column, EntryTable


def join_range_columns(table: EntryTable) -> None:
    """Merge the columns of --first-number and --last-number into one column for --numbers."""
    if (reading := table.reading).first_number is None:
        return
    [first] = table.find_columns(reading.first_number, "--first-number")
    [last] = table.find_columns(reading.last_number, "--last-number")
    if first is last:
        raise OptionError(f"--first-number and --last-number are both {first.label}; use --numbers")
    cell_pairs = zip(first.get_cells(), last.get_cells(), strict=True)
    table.set_cells(first, [f"{low}-{high}" if high else low for low, high in cell_pairs])
    table.set_cells(last, [""] * len(table.row_numbers))
    first.label, last.heading, last.role = f"{first.label} to {last.label}", "", None
    table.reading = replace(
        reading, numbers=first.option_value, first_number=None, last_number=None
    )


def detect_range_list(table: EntryTable) -> None:
    """Set --numbers if the only column, apart from pools, has ranges such as 0001-0250."""
    reading = table.reading
    if reading._count_ticket_options() or reading.name or reading.bundle or reading.ticket_price:
        return
    reserved = table.find_columns(reading.by, "--by") + table.find_columns(
        reading.ignore, "--ignore"
    )
    columns = [column for column in table.columns if column.sample and column not in reserved]
    if len(columns) != 1:
        return
    row_ranges = list(map(ticket_ranges.parse_ticket_ranges, fold_case_all(columns[0].sample)))
    spans = [(first, last) for first, last, _ in chain(*row_ranges) if first < last]
    if not spans or 2 * row_ranges.count(()) > len(row_ranges) or not table.request_correction():
        return
    choices = [
        Choice("names or codes, with one ticket each", name=[columns[0].option_value]),
        Choice("ticket numbers, with one chance each", numbers=columns[0].option_value),
    ]
    if all(row_ranges) and (reading.by or not ticket_ranges.find_duplicate_number(row_ranges)):
        table.reading = reading.answered(choices[1])
        # Later steps would take "1 to 50" or "1 - 50" for a title among names.
        columns[0].chunks = list(map(ticket_ranges.normalize_range_separators, columns[0].chunks))
    # As ranges, phone numbers such as 555-0123 and IDs such as 2024-3317 all overlap.
    elif len(spans) < 3 or max(spans)[0] > min(last for _, last in spans):
        example = next(compress(columns[0].sample, row_ranges))
        cause = (
            f"are lines such as {quote_text(example)} ranges of ticket numbers? "
            "Some overlap, or are not ranges"
        )
        table.add_ambiguity(cause, choices, None, is_advisory=True)


def expand_nameless_ranges(table: EntryTable) -> None:
    """If the tickets have no names, give each number its own row, and so its own entry."""
    reading = table.reading
    if reading.numbers is None or reading.name or table.name_columns != table.weight_columns:
        return
    [number_column] = table.weight_columns
    if all(chunk.replace("\n", "").isdecimal() for chunk in number_column.chunks):
        return
    row_ranges = _parse_row_ranges(table, number_column)
    counts = list(map(ticket_ranges.count_ticket_numbers, row_ranges))
    if max(counts) == 1 or not table.request_correction():
        return
    if sum(counts) > MAX_ROWS:
        raise RaffleError(f"there are more than {MAX_ROWS:,} ticket numbers, which is the limit")
    ranges = list(chain.from_iterable(row_ranges))
    width = max(map(itemgetter(2), ranges))
    numbers = (str(n).zfill(width) for first, last, _ in ranges for n in range(first, last + 1))
    for column in table.columns:
        cells = chain.from_iterable(map(repeat, column.get_cells(), counts, strict=True))
        chunks = batched(
            numbers if column is number_column else cells, CHUNK_ROW_COUNT, strict=False
        )
        column.chunks = list(map("\n".join, chunks))
    row_numbers = map(repeat, table.row_numbers, counts, strict=True)
    table.row_numbers = array("q", chain.from_iterable(row_numbers))


def _parse_row_ranges(
    table: EntryTable, column: Column
) -> list[tuple[ticket_ranges.TicketRange, ...]]:
    row_ranges = list(map(ticket_ranges.parse_ticket_ranges, fold_case_all(column.get_cells())))
    if not all(row_ranges):
        index = row_ranges.index(())
        raise make_row_error(
            table.row_numbers[index],
            f"{quote_text(column.get_cells()[index])} cannot be read as ticket numbers; write them "
            'as 1234, 0001-0020 or "3, 8-9", with the lower number first, or delete the row',
        )
    return row_ranges


def parse_ticket_numbers(
    table: EntryTable, column: Column, pool_indices: list[int], repeats: Repeats
) -> tuple[list[int], list[str]]:
    """Return each row's ticket count, and its ticket numbers in the public list's format.

    The numbers of an entry's first row include those of its later rows in `repeats`.
    """
    row_ranges = _parse_row_ranges(table, column)
    rows_by_pool = defaultdict(list)
    for index, pool in enumerate(pool_indices):
        rows_by_pool[pool].append(index)
    padded_widths = {}
    for pool, indices in rows_by_pool.items():
        pool_ranges = list(map(row_ranges.__getitem__, indices))
        if overlap := ticket_ranges.find_duplicate_number(pool_ranges):
            first_row, later_row = (table.row_numbers[indices[holder]] for holder in overlap[1:])
            location = f"also in row {first_row}" if first_row != later_row else "in it twice"
            problem = f"ticket number {overlap[0]} is {location}; list each number only once"
            raise make_row_error(later_row, problem)
        padded_widths[pool] = max(map(itemgetter(2), chain.from_iterable(pool_ranges)))
    ticket_counts = list(map(ticket_ranges.count_ticket_numbers, row_ranges))
    later_ranges: dict[int, list[ticket_ranges.TicketRange]] = defaultdict(list)
    for later, first in repeats.items():
        later_ranges[first] += row_ranges[later]
    for first, ranges in later_ranges.items():
        row_ranges[first] += tuple(ranges)
    cap = table.reading.cap
    return ticket_counts, [
        ticket_ranges.format_ticket_ranges(ranges, padded_widths[pool], cap)
        for ranges, pool in zip(row_ranges, pool_indices, strict=True)
    ]
