"""Handling of a person's repeated rows: separate orders, duplicate orders, or resubmitted forms."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.identity import Repeats, RowIdentities
from urnkit.raffle._reader.number_parsing import is_money
from urnkit.raffle._reader.patterns import Role, holds_for_most, matches_pattern
from urnkit.raffle._reader.repeats import find_repeats
from urnkit.raffle._reader.table import Column, EntryTable
from urnkit.raffle._reader.ticket_choices import EQUAL_CHOICE, PER_ROW_CHOICE
from urnkit.raffle._reader.timestamps import find_time_column, parse_timestamps

_ORDER_NUMBER = re.compile(r"#\d{3,}")


def find_order_column(table: EntryTable, columns: list[Column] | None = None) -> Column | None:
    """Return the column that identifies an order: its number, or else a payment's ID or time.

    `columns` defaults to `table.other_columns`.
    """
    columns = [
        column
        for column in (table.other_columns if columns is None else columns)
        if holds_for_most(patterns.has_digit, column.sample)
    ]
    candidates = [
        column for column in columns if matches_pattern(patterns.ORDER_ID_HEADING, column.heading)
    ]
    candidates += [
        column for column in columns if holds_for_most(_ORDER_NUMBER.match, column.sample)
    ]
    if _has_payments(table):
        candidates += [
            column
            for column in columns
            if matches_pattern("id", column.heading) or column.has_timestamps
        ]
    return next((column for column in candidates if column not in table.weight_columns), None)


def is_form_export(table: EntryTable) -> bool:
    """Return whether the rows have submission times and no evidence of being purchases."""
    has_times = any(
        column.has_timestamps or matches_pattern(patterns.SUBMISSION_TIME_HEADING, column.heading)
        for column in table.other_columns
    )
    has_products = any(
        matches_pattern(patterns.PURCHASED_ITEM_HEADING, column.heading)
        and len(set(column.sample)) > 1
        for column in table.other_columns
    )
    return has_times and not (has_products or _has_payments(table) or find_order_column(table))


def _has_payments(table: EntryTable) -> bool:
    columns = table.other_columns + table.weight_columns
    columns = [column for column in columns if column.role is not Role.TICKET_COUNT]
    statuses = (
        cell for column in columns if column.role is Role.STATUS for cell in set(column.sample)
    )
    texts = chain((column.heading for column in columns), statuses)
    mentions_payment = any(matches_pattern(patterns.MENTIONS_PAYMENT, text) for text in texts)
    return mentions_payment or any(holds_for_most(is_money, column.sample) for column in columns)


def forward_fill_orders(table: EntryTable) -> None:
    """Copy the buyer and status to an order's later lines, where shop exports omit them."""
    if not (order_column := find_order_column(table)):
        return
    if not (nameless_rows := table.find_empty_rows(table.name_columns)):
        return
    order_ids = order_column.get_cells()
    continuation_indices = [
        index
        for index, row_number in enumerate(table.row_numbers)
        if row_number in nameless_rows
        and index
        and order_ids[index]
        and order_ids[index] == order_ids[index - 1]
    ]
    status_columns = [column for column in table.other_columns if column.role is Role.STATUS]
    for column in table.name_columns + table.email_columns + status_columns:
        cells = column.get_cells()
        for index in continuation_indices:
            cells[index] = cells[index] or cells[index - 1]
        table.set_cells(column, cells)


def resolve_duplicate_orders(table: EntryTable) -> None:
    """Flag all but the last copy of an order in overlapping exports: it has the latest status."""
    reading = table.reading
    if reading.equal or reading.repeats or not (order_column := find_order_column(table)):
        return
    mutable_columns = [
        column
        for column in table.other_columns
        if column.role in (Role.STATUS, Role.NOTE)
        or column.has_timestamps
        or matches_pattern(patterns.IRRELEVANT_HEADING, column.heading)
    ]
    compared_columns = table.name_columns + table.email_columns + table.weight_columns
    compared_columns += table.pool_columns + table.other_columns
    keys = order_column.get_cells()
    repeats = {later: first for later, first in find_repeats(keys).items() if keys[later]}
    # Each column narrows down the candidates. `repeats` holds positions in `row_indices`.
    row_indices: Sequence[int] = range(len(keys))
    for column in compared_columns:
        if column in mutable_columns or column is order_column:
            continue
        if not repeats:
            return
        candidates, cells = sorted({*repeats, *repeats.values()}), column.get_cells()
        keys = [f"{repeats.get(index, index)} {cells[row_indices[index]]}" for index in candidates]
        row_indices, repeats = [row_indices[index] for index in candidates], find_repeats(keys)
    last_copies = {first: later for later, first in repeats.items()}
    earlier_copies = {*repeats, *last_copies} - set(last_copies.values())
    table.flag_rows(
        [table.row_numbers[row_indices[index]] for index in earlier_copies],
        f"a later row has the same {order_column.label}, so this may be a copy",
        "copies",
    )


def resolve_repeats(
    table: EntryTable, identities: RowIdentities, repeats: Repeats, may_be_resubmitted: bool = False
) -> None:
    """Add an ambiguity unless it is clear whether the rows in `repeats` should be summed.

    If `may_be_resubmitted` is true, the table is treated as a form export whatever its columns.
    """
    reading = table.reading
    if not repeats or reading.repeats or table.user_reading.equal or reading.numbers is not None:
        return
    cause = identities.describe_first_repeat(table, repeats)
    cause += f", and {len(repeats) - 1:,} more rows repeat" if len(repeats) > 1 else ""
    is_attendance_report = any(
        matches_pattern(patterns.ATTENDANCE_HEADING, column.heading)
        for column in table.other_columns
    )
    if not table.weight_columns and not reading._count_ticket_options():
        proposed = EQUAL_CHOICE if is_attendance_report else None
        choices = [EQUAL_CHOICE, PER_ROW_CHOICE]
        table.add_ambiguity(f"{cause}; how many tickets is that?", choices, proposed)
    elif reading.equal and not is_attendance_report:
        # Withdraw the proposal of --equal: a lack of counts does not say what repeats mean.
        for index, ambiguity in enumerate(table.ambiguities):
            if EQUAL_CHOICE in ambiguity.choices:
                extended_cause = f"{ambiguity.cause} {cause}"
                table.ambiguities[index] = replace(ambiguity, cause=extended_cause, proposed=None)
    elif table.weight_columns and (may_be_resubmitted or is_form_export(table)):
        choices = [
            Choice("only the latest counts", repeats="latest"),
            Choice("only the first counts", repeats="once"),
            Choice("add them up", repeats="add"),
        ]
        cause += "; was the entry submitted again?"
        table.add_ambiguity(cause, choices, None, fallback_index=2)


def keep_one_row_per_entry(table: EntryTable, identities: RowIdentities, repeats: Repeats) -> None:
    """Apply `--repeats once` or `latest`: keep each entry's earliest or latest row."""
    later_rows: dict[int, list[int]] = defaultdict(list)
    for later, first in repeats.items():
        later_rows[first].append(later)
    time_column = find_time_column(table)
    repeated_rows, keep_latest = {*repeats, *later_rows}, table.reading.repeats == "latest"

    def select_row(indices: list[int], timestamps: dict[int, float]) -> int:
        if all(index in timestamps for index in indices):
            indices.sort(key=timestamps.__getitem__)
        return indices[-1 if keep_latest else 0]

    # The indices to drop, for each field that may come first in a date.
    drops_by_field = {
        timestamps.leading_field: repeated_rows
        - {select_row([first, *later], timestamps) for first, later in later_rows.items()}
        for timestamps in parse_timestamps(table, time_column, repeated_rows)
    }
    drop_sets = list(drops_by_field.values())
    if time_column and drop_sets.count(drop_sets[0]) < len(drop_sets):
        choices = [
            Choice(
                f"the {field}",
                drop_rows=[",".join(str(table.row_numbers[index]) for index in sorted(indices))],
            )
            for field, indices in drops_by_field.items()
        ]
        fields = " or ".join(choice.meaning for choice in choices)
        cause = f"does {fields} come first in {quote_text(time_column.sample[0])}?"
        table.add_ambiguity(cause, choices, None)
    ordering = f"{time_column.label} where it is filled in" if time_column else "row order"
    reason = f"not that person's {'latest' if keep_latest else 'first'} row, by {ordering}"
    mask = [index not in drop_sets[0] for index in range(len(table.row_numbers))]
    identities.filter_rows(table, mask, reason)
