"""The single pass that turns an entry file into a list of entrants.

`delimited` or `workbook` parses the file, and `header` loads its entry rows into an `EntryTable`.
The `STEPS` then run in order. Each step follows an explicit option or conclusive evidence in the
file. Without either, it records an ambiguity (a `Doubt` in the public API) and continues with the
most likely choice, so one pass yields both a proposed result and all its ambiguities. The word
lists that the steps use are in `patterns`.
"""

from urnkit.raffle._reader import (
    bundles,
    clean_list_format,
    duplicates,
    first_row_amounts,
    name_columns,
    non_entry_rows,
    numbered_names,
    refunds,
    row_filters,
    struck_rows,
    ticket_columns,
    ticket_numbers,
)
from urnkit.raffle._reader.identity import RowIdentities, identify_people
from urnkit.raffle._reader.placeholders import flag_placeholder_names
from urnkit.raffle._reader.table import EntryTable

STEPS = (
    clean_list_format.detect_clean_list,
    numbered_names.strip_list_numbers,
    ticket_numbers.join_range_columns,
    ticket_numbers.detect_range_list,
    bundles.assign_product_column,
    name_columns.assign_columns,
    first_row_amounts.resolve_first_row_amounts,
    non_entry_rows.resolve_totals,  # A total sums all rows, so this precedes any row filter.
    duplicates.forward_fill_orders,
    duplicates.resolve_duplicate_orders,  # Before the statuses, which may differ between copies.
    refunds.find_refunds,  # Before any filter, which may drop a refund but not its purchase.
    row_filters.apply_where,
    non_entry_rows.resolve_label_rows,
    non_entry_rows.resolve_annotated_names,
    non_entry_rows.resolve_sparse_rows,
    row_filters.resolve_statuses,
    struck_rows.flag_conditional_rows,  # After the statuses, which usually cause the formatting.
    non_entry_rows.check_required_cells,
    ticket_columns.select_ticket_columns,
    numbered_names.extract_ticket_numbers,
    bundles.check_bundles,
    non_entry_rows.check_ticket_cells,
    ticket_numbers.expand_nameless_ranges,
)


def run_pipeline(table: EntryTable) -> RowIdentities:
    """Assign the columns of `table`, drop its ineligible rows, and identify each row's person."""
    for step in STEPS:
        step(table.require_rows())
    identities = RowIdentities(table.require_rows())
    flag_placeholder_names(table, identities)
    return identify_people(table, identities)
