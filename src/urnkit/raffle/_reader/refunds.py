"""Matching of refund rows, which have a negative amount, with the purchases that they cancel."""

import re
from collections import defaultdict

from urnkit.raffle._errors import Choice
from urnkit.raffle._normalization import fold_case_all
from urnkit.raffle._reader.duplicates import find_order_column
from urnkit.raffle._reader.number_parsing import CURRENCY
from urnkit.raffle._reader.patterns import (
    AMOUNT_ROLES,
    Role,
    contains_any,
    has_digit,
    holds_for_most,
)
from urnkit.raffle._reader.table import Column, EntryTable, Refund, join_columns

_AMOUNT = re.compile(
    rf"[-+\u2212(]? ?(?:{CURRENCY} ?)?[-\u2212(]?(?P<number>\d[\d.,' ]*?)"
    rf"[-)]?(?: ?{CURRENCY})?\)?"
)
_NEGATIVE_SIGNS = "-\u2212("
_MAX_PURCHASE_COUNT = 200  # For each name or order, so that matching takes linear time.


def find_refunds(table: EntryTable) -> None:
    """Set `table.refunds` from the first column of amounts that has any."""
    columns = [
        column
        for column in table.other_columns + table.weight_columns
        if column.role in AMOUNT_ROLES and holds_for_most(_AMOUNT.fullmatch, column.sample)
    ]
    # Money identifies a purchase better than a ticket count does.
    for column in sorted(columns, key=lambda column: not _has_money(column)):
        table.refunds = table.refunds or _match_negative_rows(table, column)


def resolve_refunds(table: EntryTable) -> None:
    """Flag those refunds and refunded purchases that no filter has dropped."""
    remaining_rows = set(table.row_numbers) if table.refunds else set()
    cancelled_rows: set[int] = set()
    unmatched_refunds = []
    for refund in table.refunds:
        candidates = [row for row in refund.equal_purchases if row not in cancelled_rows]
        # If a filter has dropped only some candidates, the refund may be for one of those.
        if len({row in remaining_rows for row in candidates}) == 1:
            earlier_rows = [row for row in candidates if row < refund.row_number]
            cancelled_rows |= {refund.row_number, max(earlier_rows, default=candidates[0])}
        else:
            unmatched_refunds.append(refund)
    reason = "a purchase and its refund, which has a negative amount"
    # A refund that stayed in the file without its purchase would be matched with another one.
    linked_rows = cancelled_rows - remaining_rows
    table.flag_rows(
        cancelled_rows, reason, propose_keep=False, linked_rows=linked_rows, is_advisory=True
    )
    listed = [refund for refund in unmatched_refunds if refund.row_number in remaining_rows]
    refund_rows = {refund.row_number for refund in listed}
    related_rows = {row for refund in listed for row in refund.purchases} - cancelled_rows
    all_rows = ",".join(map(str, sorted(refund_rows | related_rows)))
    choice = Choice("leave out the buyer's purchases too", drop_rows=[all_rows])
    table.flag_rows(
        refund_rows,
        "a negative amount, so it may be a refund; if so, correct the buyer's tickets",
        extra_choices=[choice] if related_rows else [],
        is_advisory=True,
    )
    table.flag_rows(
        {row for refund in unmatched_refunds for row in refund.purchases}
        - (related_rows | cancelled_rows),
        "this buyer has a refund that matches no purchase; check the tickets",
        is_advisory=True,
    )


def _has_money(column: Column) -> bool:
    has_money_format = holds_for_most(re.compile(rf"[.,]\d\d\b|{CURRENCY}").search, column.sample)
    return has_money_format or column.role in (Role.PURCHASE, Role.STATUS)


def _parse_amount(cell: str) -> int:
    """Return the amount in hundredths, or 0 if `cell` is not an amount."""
    if len(cell) > 40 or not (match := _AMOUNT.fullmatch(cell)):
        return 0
    whole, _, fraction = re.sub(r"[.,](\d\d?)$", r"_\1", match["number"]).partition("_")
    amount = int(re.sub(r"\D", "", whole) + fraction.ljust(2, "0"))
    return -amount if contains_any(_NEGATIVE_SIGNS, cell) else amount


def _get_shape(text: str) -> str:
    """Return `text` with each letter and digit replaced, for comparing the formats of IDs."""
    return re.sub(r"\w", "x", text) if has_digit(text) else ""


def _parse_amounts(column: Column) -> list[int]:
    """Return each row's amount, or [] unless some are negative, and at least as many positive."""
    if not any(contains_any(_NEGATIVE_SIGNS, chunk) for chunk in column.chunks):
        return []
    row_counts = column.count_values()
    amount_by_cell = {cell: _parse_amount(cell) for cell in row_counts}
    negative_count = sum(row_counts[cell] for cell in row_counts if amount_by_cell[cell] < 0)
    positive_count = sum(row_counts[cell] for cell in row_counts if amount_by_cell[cell] > 0)
    # Fees and discounts are negative as a rule.
    if not 0 < negative_count <= positive_count:
        return []
    return list(map(amount_by_cell.__getitem__, column.get_cells()))


def _find_references(
    table: EntryTable, indices: list[int]
) -> tuple[list[str], dict[int, set[str]]]:
    """Return each row's order ID or "", and the cells of each row in `indices` that may be one."""
    references: dict[int, set[str]] = {index: set() for index in indices}
    # A column of references has a similar heading, but is empty in the purchases.
    filled = [column for column in table.other_columns if not table.find_empty_rows([column])]
    order_column = find_order_column(table, filled)
    if not order_column or order_column.has_timestamps:
        return [""] * len(table.row_numbers), references
    order_ids = order_column.get_cells()
    for column in table.other_columns:
        cells = column.get_cells()
        for index in indices:
            # A short number in another column may equal an order ID by coincidence.
            is_similar = len(cells[index]) > 3 and _get_shape(cells[index]) == _get_shape(
                order_ids[index]
            )
            if column is order_column or is_similar:
                references[index].add(cells[index])
    return order_ids, references


def _match_negative_rows(table: EntryTable, column: Column) -> list[Refund]:
    if not (amounts := _parse_amounts(column)):
        return []
    names = [name for chunk in join_columns(table.name_columns) for name in fold_case_all(chunk)]
    negative_indices = [index for index, amount in enumerate(amounts) if amount < 0]
    order_ids, references = _find_references(table, negative_indices)
    keys = {names[index] for index in negative_indices}.union(*references.values()) - {""}
    purchases_by_key: dict[str, list[int]] = defaultdict(list)
    for index, amount in enumerate(amounts):
        for key in keys.intersection((names[index], order_ids[index])) if amount > 0 else ():
            if len(purchases_by_key[key]) < _MAX_PURCHASE_COUNT:
                purchases_by_key[key].append(index)
    refunds, has_money = [], _has_money(column)
    for index in negative_indices:
        referenced = [other for key in references[index] for other in purchases_by_key[key]]
        purchases = sorted(referenced or purchases_by_key[names[index]])
        equal_purchases = [other for other in purchases if amounts[other] == -amounts[index]]
        if len(references[index]) > 1 and not referenced:  # The purchase is not in this file.
            equal_purchases = []
        # A negative number that is not money, such as a score, needs a match to be a refund.
        if equal_purchases or has_money:
            rows = ([table.row_numbers[i] for i in each] for each in (purchases, equal_purchases))
            refunds.append(Refund(table.row_numbers[index], *rows))
    return refunds
