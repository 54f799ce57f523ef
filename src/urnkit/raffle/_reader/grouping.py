"""Factorization of pool and tier columns into ordered distinct values and an index for each row."""

import csv
import re
from collections import Counter

from urnkit.raffle._errors import Choice, OptionError, RaffleError, make_row_error
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import (
    find_fuzzy_matches,
    fold_case,
    make_comparison_key,
    mask_email_addresses,
    normalize_text,
)
from urnkit.raffle._reader.identity import Repeats
from urnkit.raffle._reader.number_parsing import parse_number
from urnkit.raffle._reader.patterns import YES, matches_pattern
from urnkit.raffle._reader.table import Column, EntryTable


def factorize_pools(table: EntryTable, column: Column) -> tuple[list[str], list[int]]:
    """Return the pool names in natural sort order, and each row's pool index."""
    cells = column.get_cells()
    spellings = _get_canonical_spellings(cells)
    for key, cell in spellings.items():
        parts = [part.strip() for part in re.split("[,;]", key)]
        if parts[1:] and any(part in spellings for part in parts):
            problem = f"{quote_text(cell)} may be several pools; use a separate row for each pool"
            raise make_row_error(table.row_numbers[cells.index(cell)], problem)
    keys = sorted(spellings, key=_make_natural_sort_key)
    return _encode_cells(cells, spellings, {key: rank for rank, key in enumerate(keys)})


def _make_natural_sort_key(text: str) -> tuple[str, str]:
    """Return a key under which "grade 2" sorts before "grade 10"."""
    return re.sub("[0-9]+", lambda match: match[0].zfill(40), text), text


def factorize_tiers(table: EntryTable, column: Column) -> tuple[list[str], list[int]]:
    """Return the tier names, earliest first, and each row's tier index."""
    cells = column.get_cells()
    spellings = _get_canonical_spellings(cells)
    _, has_explicit_order, order_text = str(table.reading.tier).partition("=")
    listed_values = next(csv.reader([normalize_text(order_text)], skipinitialspace=True))
    listed_keys = list(map(make_comparison_key, listed_values))
    if len(set(listed_keys)) < len(listed_keys):
        raise OptionError(f"--tier lists a value twice in {quote_text(order_text)}; give each once")
    numbers = {key: number for key in spellings if (number := parse_number(key, ".")) is not None}
    if not has_explicit_order and len(numbers) == len(spellings):
        ranks = {number: rank for rank, number in enumerate(sorted(set(numbers.values())))}
        return _encode_cells(cells, spellings, {key: ranks[numbers[key]] for key in numbers})
    if missing := [cell for key, cell in spellings.items() if key not in listed_keys]:
        unused = [value for value in listed_values if make_comparison_key(value) not in spellings]
        misspelled = {value for value, _ in find_fuzzy_matches(unused, missing)}
        suggested = [value for value in listed_values if value not in misspelled]
        suggested += sorted(
            missing, key=lambda cell: (not cell, not matches_pattern(YES, cell), cell)
        )
        order = ",".join(f'"{value}"' if "," in value else value for value in suggested[:20])
        example = Choice("", tier=f"{column.option_value}={order}").options
        missing_labels = [quote_text(cell) if cell else "a blank" for cell in missing]
        raise OptionError(
            f"row {table.row_numbers[min(map(cells.index, missing))]}: "
            f"--tier needs the order of {format_truncated_list(missing_labels)}; "
            f"list every value, the earliest first, as in {example}"
        )
    used_keys = [key for key in listed_keys if key in spellings]
    return _encode_cells(cells, spellings, {key: rank for rank, key in enumerate(used_keys)})


def split_repeats_by_pool(repeats: Repeats, pool_indices: list[int], pool_count: int) -> Repeats:
    """Map each later row of a person in a pool to that person's first row in the same pool."""
    pool_repeats: Repeats = {}
    first_in_pool: dict[int, int] = {}
    for later, first in repeats.items():
        if (pool := pool_indices[later]) == pool_indices[first]:
            pool_repeats[later] = first
        elif (entry := first_in_pool.setdefault(first * pool_count + pool, later)) != later:
            pool_repeats[later] = entry
    return pool_repeats


def require_one_tier(
    table: EntryTable, names: list[str], repeats: Repeats, tier_indices: list[int]
) -> None:
    for later, first in repeats.items():
        if tier_indices[later] != tier_indices[first]:
            raise OptionError(
                f"row {table.row_numbers[later]}: {quote_text(names[first])} has another tier in "
                f"row {table.row_numbers[first]}; use the same tier in both rows or, if these are "
                "two people, pass --id with the columns that identify each person"
            )


def _get_canonical_spellings(cells: list[str]) -> dict[str, str]:
    """Map each case-folded value to its first spelling in code-point order."""
    return {fold_case(cell): cell for cell in sorted(set(cells), reverse=True)}


def _encode_cells(
    cells: list[str], spellings: dict[str, str], rank_by_key: dict[str, int]
) -> tuple[list[str], list[int]]:
    """Return the published name of each rank, and the rank of each cell."""
    name_by_rank = {rank_by_key[key]: cell for key, cell in spellings.items()}
    names = mask_email_addresses([name_by_rank[rank] for rank in sorted(name_by_rank)])
    if len(set(names)) < len(names):
        duplicate = Counter(names).most_common(1)[0][0]
        raise RaffleError(
            "two pools or tiers are e-mail addresses that are both shortened to "
            f"{quote_text(duplicate)}; rename them"
        )
    rank_by_cell = {cell: rank_by_key[fold_case(cell)] for cell in set(cells)}
    return names, list(map(rank_by_cell.__getitem__, cells))
