"""Support for prize and exclusion files, to which the reading options do not apply."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from urnkit.raffle._errors import RaffleError
from urnkit.raffle._io import Path, attach_file_name
from urnkit.raffle._reader.errors import OptionHintError
from urnkit.raffle._reader.header import load_table
from urnkit.raffle._reader.options import Reading, parse_row_selectors
from urnkit.raffle._reader.table import NO_FORMATTING_MESSAGE, EntryTable


def load_auxiliary_table(data: bytes, user_reading: Reading, **options: Any) -> EntryTable:
    """Load `data` with `options`. Of `user_reading`, only `--keep-rows unseen` applies."""
    table = load_table(EntryTable(Reading(keep_rows="unseen", **options)), data)
    if table.lacks_formatting and "unseen" not in parse_row_selectors(user_reading.keep_rows):
        raise RaffleError(
            f"{NO_FORMATTING_MESSAGE}; save it as .xlsx, "
            "or pass --keep-rows unseen if it has no such rows"
        )
    return table


def reject_ambiguities(table: EntryTable, fix: str) -> None:
    """Raise the first ambiguity as an error: no option can resolve it in an auxiliary file."""
    if table.ambiguities:
        raise RaffleError(f"{table.ambiguities[0].cause.rstrip('?')}; {fix}")


@contextmanager
def translate_auxiliary_errors(path: Path) -> Iterator[None]:
    """Re-raise each error as a `RaffleError` that names `path` and omits any option hint."""
    with attach_file_name(path):
        try:
            yield
        except OptionHintError as error:
            raise RaffleError(error.message_without_option) from None
        except RaffleError as error:
            raise RaffleError(str(error)) from None
