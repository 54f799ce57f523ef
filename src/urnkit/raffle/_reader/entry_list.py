"""Construction of the entrant list from the eligible rows, with pools, tiers, numbers and caps."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

from urnkit.raffle._entrants import Entrants, ExtraColumns
from urnkit.raffle._formatting import format_count
from urnkit.raffle._reader import grouping
from urnkit.raffle._reader.count_parsing import parse_ticket_counts
from urnkit.raffle._reader.duplicates import keep_one_row_per_entry, resolve_repeats
from urnkit.raffle._reader.identity import Repeats, RowIdentities
from urnkit.raffle._reader.table import EntryTable
from urnkit.raffle._reader.ticket_numbers import parse_ticket_numbers
from urnkit.raffle._ticket_counts import format_ticket_count

_PREVIEW_ROW_COUNT = 3


@dataclass
class EntryList:
    entrants: Entrants
    tiers: tuple[str, ...]
    summary: str
    preview_rows: list[tuple[int, str, str]]
    """The row number, name and ticket count of the first eligible rows."""
    is_first_row: list[bool]
    """Whether each row is the first row of an entry."""


def build_entry_list(
    table: EntryTable,
    identities: RowIdentities,
    *,
    keep_cells: bool,
    may_be_resubmitted: bool = False,
) -> EntryList:
    """Merge the rows of `table` into one entry for each person and pool.

    Unless `keep_cells` is true, the table's cells are freed. `may_be_resubmitted` is passed to
    `resolve_repeats`.
    """
    is_unambiguous = not table.ambiguities
    pool_names, pool_indices, repeats = _group_by_pool(table, identities)
    unresolved_repeats = table.select_unresolved_repeats(repeats)
    resolve_repeats(table, identities, unresolved_repeats, may_be_resubmitted)
    if unresolved_repeats and table.reading.repeats in ("once", "latest"):
        keep_one_row_per_entry(table, identities, unresolved_repeats)
        pool_names, pool_indices, repeats = _group_by_pool(table, identities)
    extras: ExtraColumns = {}
    tier_names: list[str] = []
    sort_keys = []
    if table.pool_columns:
        extras["pool"] = list(map(pool_names.__getitem__, pool_indices))
        sort_keys.append(pool_indices)
    if table.tier_columns:
        tier_names, tier_indices = grouping.factorize_tiers(table, table.tier_columns[0])
        extras["tier"] = list(map(tier_names.__getitem__, tier_indices))
        sort_keys.append(tier_indices)
        if is_unambiguous:  # Otherwise different people may be provisionally merged.
            grouping.require_one_tier(table, identities.names, repeats, tier_indices)
    if table.reading.numbers is None:
        units, decimals = parse_ticket_counts(table)
    else:
        column, decimals = table.weight_columns[0], 0
        units, extras["number"] = parse_ticket_numbers(table, column, pool_indices, repeats)
    first_rows = zip(table.row_numbers[:_PREVIEW_ROW_COUNT], identities.names, units, strict=False)
    preview_rows = [
        (row_number, name, format_ticket_count(row_units, decimals))
        for row_number, name, row_units in first_rows
    ]
    for column in () if keep_cells else table.columns:
        column.chunks.clear()  # Free the memory before sorting.
    _merge_repeats(table, identities, repeats, units)
    is_first_row = [True] * len(units)
    for later in repeats:
        is_first_row[later] = False

    def select_first_rows(values: list[Any]) -> list[Any]:
        return list(compress(values, is_first_row)) if repeats else values

    entrants = Entrants.from_unsorted(
        select_first_rows(identities.names),
        _apply_cap(table, select_first_rows(units), decimals),
        decimals,
        identities.ids and select_first_rows(identities.ids),
        {key: select_first_rows(values) for key, values in extras.items()},
        list(map(select_first_rows, sort_keys)),
    )
    if entrants.has_masked_addresses:
        table.other_notes.append("e-mail addresses in names are shortened in lists and receipts")
    # `entrants` does not link one person's entries in different pools, so count the people here.
    summary = entrants.format_summary(len(identities.names) - len(identities.repeats))
    return EntryList(entrants, tuple(tier_names), summary, preview_rows, is_first_row)


def _group_by_pool(
    table: EntryTable, identities: RowIdentities
) -> tuple[list[str], list[int], Repeats]:
    """Return the pool names, each row's pool index, and the repeats within each pool."""
    if not table.pool_columns:
        return [], [0] * len(table.row_numbers), identities.repeats
    pool_names, pool_indices = grouping.factorize_pools(table, table.pool_columns[0])
    repeats = grouping.split_repeats_by_pool(identities.repeats, pool_indices, len(pool_names))
    return pool_names, pool_indices, repeats


def _merge_repeats(
    table: EntryTable, identities: RowIdentities, repeats: Repeats, units: list[int]
) -> None:
    """Unify the spelling of each name, and add each later row's `units` to its first row."""
    names, is_equal = identities.names, table.reading.equal
    spelling_variants = [
        (later, first)
        for later, first in identities.repeats.items()
        if names[later] != names[first]
    ]
    for later, first in spelling_variants:
        names[first] = min(names[first], names[later])
    for later, first in identities.repeats.items() if spelling_variants else ():
        names[later] = names[first]
    if not repeats:
        return
    table.other_notes.append(
        f"{'counted once' if is_equal else 'added up'} the rows of each person with several rows: "
        f"{len(names):,} rows became {len(names) - len(repeats):,} "
        f"({identities.describe_first_repeat(table, repeats)})"
    )
    for later, first in () if is_equal else repeats.items():
        units[first] += units[later]


def _apply_cap(table: EntryTable, units: list[int], decimals: int) -> list[int]:
    if (cap := table.reading.cap) is None:
        return units
    max_units = cap * 10**decimals
    if capped_count := sum(entry_units > max_units for entry_units in units):
        suffix = "" if table.reading.numbers is None else ", keeping their lowest numbers"
        entries = format_count(capped_count, "entry", "entries")
        table.other_notes.append(f"capped {entries} at {cap:,}{suffix}")
    return [min(entry_units, max_units) for entry_units in units]
