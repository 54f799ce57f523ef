"""Identity resolution: deciding which rows belong to the same person.

A person is represented by the index of their first row.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from urnkit.raffle._errors import MAX_AMBIGUITIES, Choice
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import (
    fold_case,
    fold_case_all,
    iter_spelling_keys,
    strip_spelling_marks,
)
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.number_parsing import split_name_and_count
from urnkit.raffle._reader.options import parse_row_selectors, to_string_list
from urnkit.raffle._reader.patterns import Role, matches_pattern
from urnkit.raffle._reader.repeats import find_repeats, match_names
from urnkit.raffle._reader.table import Column, EntryTable, join_columns

type Repeats = dict[int, int]
"""Maps the index of each later row of a person to the index of that person's first row."""
type RowsById = dict[str, list[int]]
"""Row indices by person ID."""
type Conflict = tuple[int, int, str, Column | None]
"""Two rows that may be one person, why that is ambiguous, and any column in which they differ."""
_SPELLING_REASON = "differ only in accents or a leading @"


class AmbiguousGroup(NamedTuple):
    """Rows that may or may not be one person."""

    reasons: list[str]
    partition: RowsById
    """The rows under the IDs that they get as different people."""

    @property
    def indices(self) -> list[int]:
        return sorted(chain(*self.partition.values()))

    @property
    def is_advisory(self) -> bool:
        return _SPELLING_REASON in self.reasons


class RowIdentities:
    """The person to whom each row of a table belongs."""

    def __init__(self, table: EntryTable) -> None:
        self.names = list(chain.from_iterable(join_columns(table.name_columns)))
        if table.weight_columns == table.name_columns and table.reading.numbers is None:
            self.names = [split_name_and_count(name)[0] for name in self.names]
        self.ids: list[str] | None = None
        """The case-folded ID of each row's person, or None if the names are the IDs."""
        self.file_local_ids: set[str] = set()
        """The IDs that --person generated from row numbers, which are valid only in this file."""
        self.names_without_address: dict[str, int] = {}
        """Maps each name that replaces a missing e-mail address as an ID to a row index.

        The cell itself cannot be the ID: two people who both entered "none" are not one person.
        """
        if (id_columns := table.id_columns or table.email_columns) not in ([], table.name_columns):
            self.ids = list(chain.from_iterable(map(fold_case_all, join_columns(id_columns, ", "))))
            for index, person_id in () if table.id_columns else enumerate(self.ids):
                if "@" not in person_id:
                    self.ids[index] = fold_case(self.names[index])
                    self.names_without_address[self.ids[index]] = index
        self.repeats, self.spelling_variants = (
            (find_repeats(self.ids), {}) if self.ids else match_names(self.names)
        )

    def assign_ids(self, rows_by_id: RowsById) -> None:
        """Override the IDs of the rows in `rows_by_id`, and recompute `repeats`."""
        for person_id, indices in rows_by_id.items():
            self.ids = self.ids or fold_case_all(self.names)
            for index in indices:
                self.ids[index] = person_id
        self.repeats = find_repeats(self.ids) if self.ids else match_names(self.names)[0]

    def describe_first_repeat(self, table: EntryTable, repeats: Repeats) -> str:
        later, first = next(iter(repeats.items()))
        locations = table.format_locations([table.row_numbers[first], table.row_numbers[later]])
        return f"{quote_text(self.names[first])} is in {locations.replace(', ', ' and ')}"

    def filter_rows(self, table: EntryTable, mask: Sequence[bool], reason: str) -> None:
        """Apply `mask` to both `table` and these identities."""
        table.filter_rows(mask, reason)
        self.names = list(compress(self.names, mask))
        self.ids = self.ids and list(compress(self.ids, mask))
        self.assign_ids({})


def identify_people(table: EntryTable, identities: RowIdentities) -> RowIdentities:
    """Apply --person and --namesakes to `identities`, and ask about the remaining conflicts."""
    reading = table.reading
    explicit_groups = [
        sorted(table.find_row_indices(parse_row_selectors(value)))
        for value in to_string_list(reading.person)
    ]
    if not all(explicit_groups):
        table.other_notes.append("a --person option matches no row that counts")
    rows_by_id = {f"row {table.row_numbers[group[0]]}": group for group in explicit_groups if group}
    identities.file_local_ids = set(rows_by_id)
    explicit_rows = set(chain(*explicit_groups))
    groups = () if table.id_columns else _find_ambiguous_groups(table, identities, explicit_rows)
    unresolved_groups: list[AmbiguousGroup] = []
    for group in groups:
        reviews = {table.reviewed_rows.get(table.row_numbers[index]) for index in group.indices}
        if (len(reviews) == 1 and None not in reviews) or reading.namesakes == "split":
            rows_by_id |= group.partition
            continue
        if not reading.namesakes:
            unresolved_groups.append(group)
            if group.is_advisory and table.is_verifying:
                continue
        # Treat them as one person for now, so that their repeated rows are also checked.
        rows_by_id[min(group.partition)] = group.indices
    _add_identity_ambiguities(table, identities.names, unresolved_groups)
    if rows_by_id:
        identities.assign_ids(rows_by_id)
    return identities


def _add_identity_ambiguities(
    table: EntryTable, names: list[str], groups: list[AmbiguousGroup]
) -> None:
    """Add one ambiguity for each group while the review has capacity, and one for the rest."""

    def format_cause(group: AmbiguousGroup) -> str:
        distinct_names = list(dict.fromkeys(quote_text(names[index]) for index in group.indices))
        locations = table.format_locations([table.row_numbers[index] for index in group.indices])
        reason = f"They {', and '.join(group.reasons[:3])}"
        return f"{locations} ({format_truncated_list(distinct_names, 3)}): one person? {reason}"

    def format_people(people: Iterable[list[int]]) -> list[str]:
        return [",".join(str(table.row_numbers[index]) for index in indices) for indices in people]

    has_proposal = [ambiguity.proposed is not None for ambiguity in table.ambiguities]
    reserved_count = has_proposal.count(False) + any(has_proposal) + (not table.weight_columns)
    capacity = max(2, MAX_AMBIGUITIES - reserved_count)
    separate_count = len(groups) if len(groups) <= capacity else capacity - 1
    for group in groups[:separate_count]:
        choices = [
            Choice("one person", person=format_people([group.indices])),
            Choice("different people", person=format_people(group.partition.values())),
        ]
        table.add_ambiguity(format_cause(group), choices, None, is_advisory=group.is_advisory)
    if remaining := groups[separate_count:]:
        choices = [
            Choice("each case is one person", namesakes="join"),
            Choice("all are different people", namesakes="split"),
        ]
        cause = f"{len(remaining):,} more such cases, starting with {format_cause(remaining[0])}"
        is_advisory = all(group.is_advisory for group in remaining)
        table.add_ambiguity(cause, choices, None, is_advisory=is_advisory)


def _find_ambiguous_groups(
    table: EntryTable, identities: RowIdentities, explicit_rows: set[int]
) -> Iterator[AmbiguousGroup]:
    """Yield the connected components of the conflict graph, without `explicit_rows`."""
    parents: dict[int, int] = {}  # A union-find forest, whose roots are the lowest indices.

    def find_root(index: int) -> int:
        index = identities.repeats.get(index, index)
        while index in parents:
            index = parents[index]
        return index

    conflicts = [
        conflict
        for conflict in _find_conflicts(table, identities)
        if conflict[2] != _SPELLING_REASON or table.request_correction()
    ]
    for left, right, _, _ in conflicts:
        low_root, high_root = sorted((find_root(left), find_root(right)))
        if low_root != high_root:
            parents[high_root] = low_root
    reasons: dict[int, dict[str, Column | None]] = defaultdict(dict)
    members: dict[int, set[int]] = defaultdict(set)
    for left, right, reason, column in conflicts:
        reasons[find_root(left)][reason] = column
        members[find_root(left)] |= {left, right}
    for later, first in identities.repeats.items() if conflicts else ():
        if find_root(first) in members:
            members[find_root(first)] |= {later, first}
    differing_columns = {column for _, _, _, column in conflicts if column}
    cells = {column: column.get_cells() for column in differing_columns}
    names, ids = identities.names, identities.ids or identities.names
    for root, indices in sorted(members.items()):
        partition: RowsById = defaultdict(list)
        for index in sorted(indices - explicit_rows):
            key = list(dict.fromkeys(map(fold_case, [names[index], ids[index]])))
            key += [fold_case(cells[column][index]) for column in reasons[root].values() if column]
            partition[", ".join(key)].append(index)
        if len(partition) > 1:
            yield AmbiguousGroup(list(reasons[root]), partition)


def _find_conflicts(table: EntryTable, identities: RowIdentities) -> Iterator[Conflict]:
    ids, addressless = identities.ids, identities.names_without_address
    name_repeats = identities.repeats
    if ids:
        for pair in _find_mismatches(identities.repeats, identities.names):
            yield *pair, f"have the same {table.email_columns[0].label}", None
        yield from _find_addressless_conflicts(identities, ids) if addressless else ()
        pairs = name_repeats.items() if addressless else ()
        name_repeats = {later: first for later, first in pairs if ids[later] in addressless}
    for pair in identities.spelling_variants.items():
        yield *pair, _SPELLING_REASON, None
    invariant_columns = find_invariant_columns(table)
    for column in invariant_columns + table.tier_columns + table.key_columns:
        repeats = identities.repeats if column in table.key_columns else name_repeats
        for pair in _find_mismatches(repeats, column.get_cells()) if repeats else ():
            yield *pair, f"differ in {column.label}", column
    person_id_columns = [column for column in invariant_columns if column.role is Role.PERSON_ID]
    for column in person_id_columns + table.key_columns:
        cells = column.get_cells()
        repeats = {later: first for later, first in find_repeats(cells).items() if cells[later]}
        for pair in _find_mismatches(repeats, ids or identities.names):
            yield *pair, f"have the same {column.label}", None


def _find_addressless_conflicts(identities: RowIdentities, ids: list[str]) -> Iterator[Conflict]:
    """Pair each row that lacks an e-mail address with the other people of that name."""
    addressless, names = identities.names_without_address, identities.names
    index_by_name = {strip_spelling_marks(name): index for name, index in addressless.items()}
    for index, name in enumerate(iter_spelling_keys(names)):
        if name in index_by_name and ids[index] != ids[other := index_by_name[name]]:
            is_same_name = fold_case(names[index]) == ids[other]
            reason = "do not all have an e-mail address" if is_same_name else _SPELLING_REASON
            yield index, other, reason, None


def find_invariant_columns(table: EntryTable) -> list[Column]:
    """Return the columns that are expected to be equal in all rows of one person."""
    return [
        column
        for column in table.other_columns
        if column not in (*table.weight_columns, table.product_column)
        and not _may_vary_within_person(column)
    ]


def _may_vary_within_person(column: Column) -> bool:
    if column.has_timestamps and column.role is None:
        return True
    if matches_pattern(patterns.ATTENDANCE_HEADING, column.heading):
        return True
    if column.role in (Role.PURCHASE, Role.NOTE):
        return patterns.is_known_heading(column.heading)  # "Order date" varies; "Hire date" not.
    return column.role in (Role.TICKET_COUNT, Role.TICKET_RELATED, Role.TICKET_NUMBER, Role.STATUS)


def _find_mismatches(repeats: Repeats, cells: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs in `repeats` whose `cells` differ after case folding."""
    for later, first in repeats.items():
        if cells[later] != cells[first] and fold_case(cells[later]) != fold_case(cells[first]):
            yield later, first
