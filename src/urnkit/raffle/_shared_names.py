"""The notice about entrants whom the public list cannot tell apart."""

from itertools import compress

from urnkit.raffle._entrants import Entrants
from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import format_count, quote_text
from urnkit.raffle._normalization import make_comparison_key, mask_email_addresses
from urnkit.raffle._reader.identity import find_invariant_columns
from urnkit.raffle._reader.patterns import Role
from urnkit.raffle._reader.review import Review
from urnkit.raffle._reader.table import CellType, Column, get_option_values

_MAX_CODE_LENGTH = 4


def describe_shared_names(entrants: Entrants, review: Review | None) -> str | None:
    """Return the notice, or None if the public names are unique in each pool.

    `review` is the source of `entrants`, or None if they are from a public list.
    """
    if not (indices := entrants.find_shared_names()):
        return None
    name, pool = entrants.names[indices[0]], entrants.get_pool_name(indices[0])
    shared_count = sum(
        entrants.names[index] == name and entrants.get_pool_name(index) == pool for index in indices
    )
    problem = (
        f"the public list cannot tell apart {shared_count:,} entrants named {quote_text(name)}"
    )
    if other_count := len(indices) - shared_count:
        problem += f", or {format_count(other_count, 'other')} who share a name"
    if review is None:
        return f"{problem}; tell each of them their entry number"
    name_values = get_option_values(review.table.name_columns)
    if column := _find_distinguishing_column(review, indices):
        options = Choice("", name=[*name_values, column.option_value]).options
        return f"{problem}; to publish {column.label} after each name, use {options}"
    options = Choice("", name=[*name_values, "COL"]).options
    return (
        f"{problem}; tell each of them their entry number, or use {options}, "
        "where COL is a column that differs between them"
    )


def _find_distinguishing_column(review: Review, indices: list[int]) -> Column | None:
    """Return a column that would make the public names at `indices` unique, if there is one."""
    table, entry_list = review.table, review.entry_list
    if not entry_list:
        return None
    entrants = entry_list.entrants
    columns = [column for column in find_invariant_columns(table) if column.chunks]
    # A shorter value, such as a class, reveals less than a longer one, such as a town.
    for column in table.id_columns + sorted(filter(_is_publishable, columns), key=_get_max_length):
        if cells := list(compress(column.get_cells(), entry_list.is_first_row)):
            values = mask_email_addresses([cells[entrants.get_source_index(i)] for i in indices])
            keys = {
                (entrants.get_pool_name(index), entrants.names[index], make_comparison_key(value))
                for index, value in zip(indices, values, strict=True)
            }
            if len(keys) == len(indices):
                return column
    return None


def _is_publishable(column: Column) -> bool:
    """Return whether `column` has IDs, short codes, or words that are not names or streets."""
    if column.role is Role.PERSON_ID or _get_max_length(column) <= _MAX_CODE_LENGTH:
        return True
    has_digits = any(map(str.isdecimal, "".join(column.sample)))
    return column.cell_type is CellType.TEXT and column.role is not Role.NAME and not has_digits


def _get_max_length(column: Column) -> int:
    return max(map(len, column.sample), default=0)
