"""Reading of a prize file, which lists the prizes of each pool, best first."""

from collections.abc import Sequence

from urnkit.raffle import _io as files
from urnkit.raffle._errors import RaffleError, make_row_error
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import fold_case, mask_email_addresses
from urnkit.raffle._reader.auxiliary_files import (
    load_auxiliary_table,
    reject_ambiguities,
    translate_auxiliary_errors,
)
from urnkit.raffle._reader.non_entry_rows import flag_error_cells
from urnkit.raffle._reader.options import Reading
from urnkit.raffle._reader.patterns import TOTAL_LABEL, Role, matches_pattern
from urnkit.raffle._reader.table import CellType, Column, EntryTable
from urnkit.raffle._rules import MAX_PLACES, Pool

_HEADER_MESSAGE = 'a prize file needs a header row with "prize", and may have "quantity" and "pool"'


def read_prizes(
    path: files.Path, pool_names: Sequence[str], user_reading: Reading
) -> tuple[Pool, ...]:
    """Return each pool with its prizes. Without a pool column, every pool gets all the prizes."""
    with translate_auxiliary_errors(path):
        table = load_auxiliary_table(
            files.read_input_bytes(path), user_reading, name=["prize", "prizes"], header=True
        )
        pool_by_key = {fold_case(pool): pool for pool in pool_names}
        prize_column, quantity_columns, pool_columns = _find_prize_columns(
            table.require_rows(), set(pool_by_key)
        )
        flag_error_cells(table, [prize_column])
        reject_ambiguities(table, _HEADER_MESSAGE)
        prizes_by_pool: dict[str, list[str]] = {pool: [] for pool in pool_names}
        row_count, prize_count = len(table.row_numbers), 0
        quantities = quantity_columns[0].get_cells() if quantity_columns else ["1"] * row_count
        pool_cells = [""] * row_count
        if pool_columns:
            pool_cells = mask_email_addresses(pool_columns[0].get_cells())
        rows = zip(table.row_numbers, prize_column.get_cells(), quantities, pool_cells, strict=True)
        for row_number, prize, quantity, pool_cell in rows:
            if not prize or matches_pattern(TOTAL_LABEL, prize):
                problem = f"{quote_text(prize)} is not a prize; enter a prize, or delete the row"
                raise make_row_error(row_number, problem)
            if not quantity.isdecimal() or len(quantity) > 9 or int(quantity) < 1:
                problem = f"the quantity {quote_text(quantity)} must be a whole number, 1 or more"
                raise make_row_error(row_number, problem)
            if pool_columns and fold_case(pool_cell) not in pool_by_key:
                available = format_truncated_list(list(map(quote_text, pool_names)))
                problem = f"nobody is in the pool {quote_text(pool_cell)}; give one of {available}"
                raise make_row_error(row_number, problem)
            target_pools = [pool_by_key[fold_case(pool_cell)]] if pool_columns else pool_names
            prize_count += int(quantity) * len(target_pools)
            if prize_count > MAX_PLACES:
                problem = f"there are more than {MAX_PLACES:,} prizes, which is the limit"
                raise make_row_error(row_number, problem)
            for pool in target_pools:
                prizes_by_pool[pool] += [prize] * int(quantity)
        if empty_pools := [quote_text(pool) for pool in pool_names if not prizes_by_pool[pool]]:
            raise RaffleError(
                f"the file has no prize for {format_truncated_list(empty_pools)}; "
                "add a row, or leave the pool out with --where"
            )
    return tuple(Pool(pool, len(prizes), tuple(prizes)) for pool, prizes in prizes_by_pool.items())


def _find_prize_columns(
    table: EntryTable, pool_keys: set[str]
) -> tuple[Column, list[Column], list[Column]]:
    """Return the prize column, and lists of at most one quantity column and one pool column."""

    def find_by_heading(pattern: str) -> list[Column]:
        return [column for column in table.columns if matches_pattern(pattern, column.heading)]

    prize_columns = find_by_heading("prizes?( name)?")
    quantity_columns = find_by_heading(f"{Role.TICKET_COUNT.value}|places|seats|winners")
    remaining = [
        column for column in table.columns if column not in prize_columns + quantity_columns
    ]
    pool_columns = find_by_heading("pool") or [
        column for column in remaining if pool_keys.intersection(map(fold_case, column.sample))
    ]
    if len(prize_columns) != 1 or quantity_columns[1:] or pool_columns[1:]:
        raise RaffleError(f"{_HEADER_MESSAGE}, once each")
    if pool_columns and pool_keys == {""}:
        raise RaffleError(
            f"the prizes have pools in {pool_columns[0].label}; "
            "pass --by with the entry file's pool column"
        )
    price_columns = find_by_heading(r".*\b(value|worth|price|cost)\b.*")
    for column in remaining:
        if column in pool_columns + price_columns or column.cell_type is not CellType.NUMBER:
            continue
        if column.sample != [str(index + 1) for index in range(len(column.sample))]:
            raise RaffleError(
                f'{column.label} may be a quantity or a rank; change its heading to "quantity" or '
                '"value", or put the best prize first and delete the column'
            )
    return prize_columns[0], quantity_columns, pool_columns
