"""Detection of a placeholder name, such as the word for "unsold" in a sheet of ticket numbers."""

import re
from itertools import islice
from operator import itemgetter

import numpy as np

from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._reader.chat_log import CHAT_DELIMITER
from urnkit.raffle._reader.identity import RowIdentities
from urnkit.raffle._reader.outliers import is_outlier
from urnkit.raffle._reader.table import EntryTable

_MIN_ROW_COUNT = 3
_MAX_PLACEHOLDER_COUNT = 3
_USERNAME = re.compile(r"[@\d]|\w[._]\w")


def flag_placeholder_names(table: EntryTable, identities: RowIdentities) -> None:
    """Ask about each frequent name that may not be a person, in any language.

    That is a single word among full names, or a name that fills twice as many rows as the rest and
    is either a single word or of another form.
    """
    names, repeats = identities.names, identities.repeats
    if not repeats or table.reading.delimiter == CHAT_DELIMITER:
        return
    row_counts = np.bincount(np.fromiter(repeats.values(), np.int32, len(repeats))) + 1
    ranked_people, ranked_counts = [], []
    for _ in range(_MAX_PLACEHOLDER_COUNT + 1):
        ranked_people.append(int(row_counts.argmax()))
        ranked_counts.append(int(row_counts[ranked_people[-1]]))
        row_counts[ranked_people[-1]] = 1
    # Only a minority of the people can be far above the rest.
    max_rank = min(_MAX_PLACEHOLDER_COUNT, max(1, (len(names) - len(repeats)) // 3))
    dominant_count = max(
        (
            rank
            for rank in range(1, max_rank + 1)
            if ranked_counts[rank - 1] >= 2 * ranked_counts[rank]
        ),
        default=0,
    )
    for rank, (person, row_count) in enumerate(zip(ranked_people, ranked_counts, strict=True)):
        name = names[person]
        has_address = identities.ids and "@" in identities.ids[person]
        if row_count < _MIN_ROW_COUNT or has_address or _USERNAME.search(name):
            continue
        others = (names[i] for i in range(len(names)) if i != person and i not in repeats)
        other_names = list(islice(others, 20))
        if len(name.split()) == 1:
            is_suspect = rank < dominant_count or all(other.split()[1:] for other in other_names)
        else:
            is_suspect = rank < dominant_count and is_outlier(name, other_names)
        if other_names and is_suspect:
            indices = [person, *(later for later, first in repeats.items() if first == person)]
            if not _has_varying_counts(table, indices):
                _add_placeholder_ambiguity(table, name, [table.row_numbers[i] for i in indices])


def _has_varying_counts(table: EntryTable, indices: list[int]) -> bool:
    """Return whether the rows have different ticket counts, as separate purchases do."""
    columns = table.weight_columns if table.reading.numbers is None else []
    return any(len(set(itemgetter(*indices)(column.get_cells()))) > 1 for column in columns)


def _add_placeholder_ambiguity(table: EntryTable, name: str, row_numbers: list[int]) -> None:
    if not table.get_kept_rows().isdisjoint([*row_numbers, "sparse"]):
        return
    column = table.name_columns[0]
    # --where compares the cells as they are in the file, before any list number is removed.
    has_original_cells = table.name_columns == [column] and not table.has_corrections
    if has_original_cells and column.count_values()[name] == len(row_numbers):
        drop_choice = Choice("no: leave those rows out", where=[f"{column.option_value}!={name}"])
    else:
        drop_choice = Choice(
            "no: leave those rows out", drop_rows=[",".join(map(str, row_numbers))]
        )
    table.add_ambiguity(
        f"{quote_text(name)} fills {len(row_numbers):,} of {len(table.row_numbers):,} rows, "
        "so it may mean unsold; is it an entrant?",
        [drop_choice, Choice("yes", keep_rows=[str(row_numbers[0])])],
        None,
        fallback_index=1,
        is_advisory=True,
    )
