"""The --exclude option: removal of the people in another entry file, or a receipt's winners."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, compress, count

from urnkit.raffle import _documents as documents
from urnkit.raffle import _io as files
from urnkit.raffle._errors import MAX_AMBIGUITIES, Choice, RaffleError
from urnkit.raffle._formatting import format_count, format_truncated_list, quote_text
from urnkit.raffle._normalization import (
    find_fuzzy_matches,
    fold_case,
    fold_case_all,
    mask_email_addresses,
)
from urnkit.raffle._reader.auxiliary_files import (
    load_auxiliary_table,
    reject_ambiguities,
    translate_auxiliary_errors,
)
from urnkit.raffle._reader.clean_list_format import detect_clean_list
from urnkit.raffle._reader.identity import RowIdentities
from urnkit.raffle._reader.name_columns import assign_columns
from urnkit.raffle._reader.options import Reading, is_row_selected, parse_row_selectors
from urnkit.raffle._reader.table import EntryTable, join_columns

type Exclusions = list[tuple[str, str]]
"""Each excluded person's name, and their case-folded e-mail address or ""."""


def apply_exclusions(
    table: EntryTable, identities: RowIdentities, exclusions_by_path: dict[str, Exclusions]
) -> None:
    """Drop every row of each excluded person from `table`."""
    person_index, ambiguity_count = _PersonIndex(table, identities), 0
    # Row numbers cannot be the keys, because all ticket numbers of one range share a row number.
    path_by_index: dict[int, str] = {}
    for path, exclusions in exclusions_by_path.items():
        unmatched_names = []
        matches = person_index.find_matches(exclusions)
        for (name, _), (exact, partial) in zip(exclusions, matches, strict=True):
            if len(exact) == 1:
                path_by_index |= dict.fromkeys(person_index.get_indices(*exact), path)
            elif not (exact or partial):
                unmatched_names.append(quote_text(name))
            elif (ambiguity_count := ambiguity_count + 1) <= MAX_AMBIGUITIES:
                candidates = list(map(person_index.get_row_numbers, sorted(exact or partial)))
                _add_match_ambiguity(table, path, name, candidates)
        if unmatched_names:
            people = format_count(len(unmatched_names), "person", "people")
            examples = format_truncated_list(unmatched_names, 3)
            table.other_notes.append(f"{path} has {people} not matched here: {examples}")
        elif not exclusions:
            table.other_notes.append(f"{path} has a header but no names")
    indices = list(range(len(table.row_numbers)))
    for path in dict.fromkeys(path_by_index.values()):
        mask = [path_by_index.get(index) != path for index in indices]
        identities.filter_rows(table, mask, f"excluded by {path}")
        indices = list(compress(indices, mask))


class _PersonIndex:
    """Looks up people by name, ID or address. A person is the index of their first row."""

    def __init__(self, table: EntryTable, identities: RowIdentities) -> None:
        self._row_numbers, self._repeats = table.row_numbers, identities.repeats
        self._later_rows: dict[int, list[int]] = defaultdict(list)
        for later, first in identities.repeats.items():
            self._later_rows[first].append(later)
        self._exempt_rows = parse_row_selectors(table.reading.spare_rows)
        self._names, self._ids = fold_case_all(identities.names), identities.ids or []
        self._masked_names = fold_case_all(mask_email_addresses(identities.names))
        self._addresses = [fold_case_all(column.get_cells()) for column in table.address_columns]

    def get_indices(self, person: int) -> list[int]:
        return [person, *self._later_rows[person]]

    def get_row_numbers(self, person: int) -> list[int]:
        return [self._row_numbers[index] for index in self.get_indices(person)]

    def find_matches(self, exclusions: Exclusions) -> list[tuple[set[int], set[int]]]:
        """For each exclusion, return who matches in all known fields, and who matches partially."""
        keys = [fold_case(name) for name, _ in exclusions]
        by_name = self._find_people(keys, [self._names, self._ids])
        addresses = (address for _, address in exclusions if address)
        by_address = self._find_people(addresses, self._addresses)
        similar_names = {key: [key] for key in keys if not by_name[key]}
        for key, name in find_fuzzy_matches(list(similar_names), self._names):
            similar_names[key].append(name)
        # If an e-mail address was used as a name, a receipt has only its masked form.
        by_similar_name = self._find_people(
            chain(*similar_names.values()), [self._names, self._masked_names]
        )
        matches = []
        for key, (_, address) in zip(keys, exclusions, strict=True):
            name_matches, address_matches = by_name[key], by_address.get(address, set())
            if key == address:
                exact = name_matches | address_matches
            elif address_matches:
                exact = name_matches & address_matches
            else:
                exact = {
                    person for person in name_matches if not (address and self._has_address(person))
                }
            fuzzy = {
                person for name in similar_names.get(key, ()) for person in by_similar_name[name]
            }
            matches.append((exact, name_matches | address_matches or fuzzy))
        return matches

    def _has_address(self, person: int) -> bool:
        return any("@" in cells[person] for cells in self._addresses)

    def _find_people(self, keys: Iterable[str], columns: list[list[str]]) -> dict[str, set[int]]:
        """Map each key to the people who have it in any of `columns`, except in --spare-rows."""
        people_by_key: dict[str, set[int]] = {key: set() for key in keys}
        for cells in columns:
            for index in compress(count(), map(people_by_key.__contains__, cells)):
                if not is_row_selected(self._row_numbers[index], self._exempt_rows):
                    people_by_key[cells[index]].add(self._repeats.get(index, index))
        return people_by_key


def _add_match_ambiguity(
    table: EntryTable, path: str, name: str, candidates: list[list[int]]
) -> None:
    """Ask which of `candidates`, each a person's row numbers, is the excluded `name`."""

    def make_choice(meaning: str, excluded_rows: list[int]) -> Choice:
        exempt_rows = [row for row in chain(*candidates) if row not in excluded_rows]
        fields = {"drop_rows": excluded_rows, "spare_rows": exempt_rows}
        answer = {field: [",".join(map(str, rows))] for field, rows in fields.items() if rows}
        return Choice(meaning, **answer)

    choices = [
        make_choice(f"row {rows[0]}, {table.format_row(rows[0])}", rows) for rows in candidates[:9]
    ]
    if candidates[1:]:
        choices.append(make_choice("all of them", list(chain(*candidates))))
    choices.append(make_choice("nobody in this file", []))
    cause = f"{path} excludes {quote_text(name)}; who is that?"
    table.add_ambiguity(cause, choices, None, fallback_index=-1)


def read_exclusions(path: str, user_reading: Reading) -> Exclusions:
    with translate_auxiliary_errors(path):
        data = files.read_input_bytes(path)
        if files.is_json(data):
            winners = documents.parse_document(data, "receipt")["winners"]
            return list(dict.fromkeys((winner["name"], "") for winner in winners))
        table = load_auxiliary_table(data, user_reading)
        if table.ambiguities:  # Assume no header: a title that is read as a name matches nobody.
            table = load_auxiliary_table(data, user_reading, header=False)
        if not table.row_numbers and not table.header_row:
            raise RaffleError(
                "the file is empty, so it would exclude nobody; "
                "add names, or leave out this --exclude option"
            )
        if not table.row_numbers:
            return []
        detect_clean_list(table)
        assign_columns(table)
        reject_ambiguities(
            table, 'give the file a header row with one column "name", and only the rows to exclude'
        )
        names = list(chain.from_iterable(join_columns(table.name_columns)))
        addresses = [""] * len(names)
        if table.email_columns:
            addresses = fold_case_all(table.email_columns[0].get_cells())
        exclusions = (
            (name or address, address if "@" in address else "")
            for name, address in zip(names, addresses, strict=True)
        )
        return [(name, address) for name, address in dict.fromkeys(exclusions) if name]
