"""The public `read` function, and the merging of several entry files into one list."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from urnkit.raffle import _io as files
from urnkit.raffle._clean_list import get_row_addresses
from urnkit.raffle._errors import Choice, OptionError, RaffleError
from urnkit.raffle._formatting import format_truncated_list
from urnkit.raffle._normalization import make_comparison_key
from urnkit.raffle._reader.count_parsing import parse_ticket_counts
from urnkit.raffle._reader.delimited import CHUNK_ROW_COUNT
from urnkit.raffle._reader.duplicates import (
    find_order_column,
    is_form_export,
    resolve_duplicate_orders,
)
from urnkit.raffle._reader.entry_list import build_entry_list
from urnkit.raffle._reader.identity import RowIdentities, find_invariant_columns, identify_people
from urnkit.raffle._reader.options import (
    Reading,
    is_row_selected,
    parse_row_selectors,
    to_string_list,
)
from urnkit.raffle._reader.review import Review, build_review
from urnkit.raffle._reader.table import Column, EntryTable
from urnkit.raffle._ticket_counts import format_ticket_count

MERGED_FILE_NAME = "joined"
"""The name that refers to the merged rows of all files, in messages and in --for."""


def read(
    path: files.Path | Sequence[files.Path],
    *,
    reading: Reading | None = None,
    own: Mapping[str, Reading] = frozendict(),
    answers: Iterable[Choice] = (),
    progress: files.ProgressCallback | None = None,
) -> Review:
    """Review an entry file, or several files as one list.

    Unlike `load`, this returns ambiguities instead of raising `Question`.

    Parameters
    ----------
    path : str, path-like or sequence of them
        The entry files.
    reading : Reading, optional
        The options for reading every file.
    own : mapping of str to Reading, optional
        Options that replace `reading` for one file, or for the merged rows under ``"joined"``.
    answers : iterable of Choice, optional
        Choices from the ``doubts`` of an earlier review.
    progress : callable, optional
        A function that is called periodically with the fraction of the file that has been read.

    Returns
    -------
    Review
        The entrants, the columns that were used, and any ambiguities.

    Raises
    ------
    RaffleError
        If a file cannot be read, is given twice or is not a valid entry file, or if an option is
        invalid.

    Notes
    -----
    This takes O(N log N) time for N rows. Each file has the limits given under `load`.

    Examples
    --------
    >>> from urnkit import raffle
    >>> review = raffle.read("docs/examples/orders.csv")
    >>> len(review.doubts)
    1
    >>> raffle.read("docs/examples/orders.csv", answers=review.proposal).doubts
    ()
    """
    answer = Choice._merge("", answers)
    paths, reading = to_string_list(path), (reading or Reading()).answered(answer)
    reading_by_file = dict(own)
    for file, choice in answer.choices_by_file.items():
        reading_by_file[file] = own.get(file, reading).answered(choice)
    if not paths or len(set(map(os.path.realpath, paths))) < len(paths):
        raise OptionError(
            f"give each entry file once; got {format_truncated_list(paths) or 'none'}"
        )
    if unknown_files := reading_by_file.keys() - {*paths, MERGED_FILE_NAME}:
        raise OptionError(
            f"--for {min(unknown_files)} is not one of the entry files; "
            f"use one of {format_truncated_list(paths)}"
        )
    row_options = (reading.keep_rows, reading.drop_rows, reading.person)
    selectors = [selector for value in row_options for selector in parse_row_selectors(value)]
    if paths[1:] and any(isinstance(selector, range) for selector in selectors):
        raise OptionError(
            "row numbers in --keep-rows, --drop-rows and --person refer to one file; "
            "put --for FILE before them"
        )
    reviews = []
    for file in paths:
        with files.attach_file_name(file):
            if files.is_json(data := files.read_input_bytes(file)):
                raise RaffleError("the file is a public list or a receipt, not an entry file")
            file_reading = reading_by_file.get(file, reading)
            reviews.append(build_review(file, io.BytesIO(data), file_reading, progress))
    if len(reviews) == 1:
        return reviews[0]
    with files.attach_file_name(MERGED_FILE_NAME):
        return _merge_reviews(reviews, reading_by_file.get(MERGED_FILE_NAME, reading))


class _Entry(NamedTuple):
    """One order of one person in one pool. The field names are the merged table's headings."""

    name: str
    email: str
    tickets: str
    pool: str
    tier: str
    order: str
    time: str
    details: str
    """Any other values that identify the person."""


class _MergedTable(EntryTable):
    """The entries of several files, to which the usual identity and repeat rules are applied."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.source_locations: list[str] = []

    def load_entries(self, reviews: list[Review]) -> None:
        heading_sets = [
            {make_comparison_key(column.heading) for column in find_invariant_columns(review.table)}
            for review in reviews
        ]
        shared_headings = sorted(set.intersection(*heading_sets) - {""})
        entries = []
        for review_index, review in enumerate(reviews):
            if not review.identities:
                continue
            for location, entry in _iter_entries(review, review.identities, shared_headings):
                entries.append(entry)
                self.source_locations.append(location)
                self.row_numbers.append(len(entries))
                self.reviewed_rows[len(entries)] = review_index
        self.header_row, self.delimiter = 1, ","
        self.columns = [
            Column(number, heading, has_unique_heading=True)
            for number, heading in enumerate(_Entry._fields, 1)
        ]
        for column, cells in zip(self.columns, zip(*entries, strict=True), strict=True):
            column.chunks = list(map("\n".join, batched(cells, CHUNK_ROW_COUNT, strict=False)))
        name, email, tickets, pool, tier, order, time, details = self.columns
        self.name_columns, self.key_columns = [name], [details]
        self.other_columns = [column for column in (order, time) if column.sample]
        self.email_columns = self.address_columns = [email] if email.sample else []
        has_counts = any(_has_ticket_counts(review.table) for review in reviews)
        self.weight_columns = [tickets] if has_counts else []
        self.pool_columns = [pool] if reviews[0].table.pool_columns else []
        self.tier_columns = [tier] if reviews[0].table.tier_columns else []

    def get_kept_rows(self) -> set[int | str]:
        # A row that was reviewed in its own file may still duplicate a row of another file.
        selectors = parse_row_selectors(self.reading.keep_rows)
        unselected = {row for row in self.reviewed_rows if not is_row_selected(row, selectors)}
        return super().get_kept_rows() - unselected

    def select_unresolved_repeats(self, repeats: dict[int, int]) -> dict[int, int]:
        # The repeats of a person who is in only one file were resolved in that file's review.
        file_indices = [self.reviewed_rows[row_number] for row_number in self.row_numbers]
        in_several_files = {
            first for later, first in repeats.items() if file_indices[later] != file_indices[first]
        }
        return {later: first for later, first in repeats.items() if first in in_several_files}

    def format_locations(self, row_numbers: list[int]) -> str:
        return format_truncated_list([self.source_locations[number - 1] for number in row_numbers])


def _merge_reviews(reviews: list[Review], reading: Reading) -> Review:
    tables, first_reading = [review.table for review in reviews], reviews[0].table.reading
    schemas = {
        (bool(table.pool_columns), bool(table.tier_columns), table.reading.numbers is None)
        for table in tables
    }
    if len(schemas) > 1:
        raise OptionError("give --by, --tier and --numbers for all of the files, or for none")
    has_counts = any(map(_has_ticket_counts, tables))
    merged_table = _MergedTable(
        Reading(
            numbers=None if first_reading.numbers is None else "tickets",
            tier="tier" + "".join(str(first_reading.tier).partition("=")[1:]),
            equal=reading.equal and not has_counts,
            per_row=reading.per_row and not has_counts,
            repeats=reading.repeats,
            person=reading.person,
            namesakes=reading.namesakes,
            keep_rows=reading.keep_rows,
            drop_rows=reading.drop_rows,
            cap=reading.cap,
        )
    )
    merged_review = Review(MERGED_FILE_NAME, merged_table, file_reviews=tuple(reviews))
    if failed_reviews := [review for review in reviews if not review.entry_list]:
        merged_review.fault = f"{failed_reviews[0].file}: {failed_reviews[0].fault}"
        return merged_review

    def run_steps() -> None:
        merged_table.load_entries(reviews)
        dropped_indices = merged_table.find_row_indices(parse_row_selectors(reading.drop_rows))
        dropped_rows = {merged_table.row_numbers[index] for index in dropped_indices}
        merged_table.drop_rows(dropped_rows, "--drop-rows")
        resolve_duplicate_orders(merged_table)
        identities = RowIdentities(merged_table.require_rows())
        merged_review.identities = identify_people(merged_table, identities)
        may_be_resubmitted = any(
            is_form_export(table) or not _has_ticket_counts(table) for table in tables
        )
        merged_review.entry_list = build_entry_list(
            merged_table, identities, keep_cells=True, may_be_resubmitted=may_be_resubmitted
        )

    return merged_review._capture_fault(run_steps)


def _has_ticket_counts(table: EntryTable) -> bool:
    return bool(table.weight_columns) or table.reading.per_row or table.reading.repeats == "add"


def _iter_entries(
    review: Review, identities: RowIdentities, shared_headings: list[str]
) -> Iterator[tuple[str, _Entry]]:
    """Yield the location and content of each entry of one file.

    `shared_headings` are the comparison keys of the invariant columns that all files have.
    """
    table = review.table
    row_count = len(table.row_numbers)

    def get_cells(columns: Iterable[Column | None]) -> list[str]:
        """Return the cells of the first column, or empty strings if there is none."""
        return next((column.get_cells() for column in columns if column), [""] * row_count)

    pools, tiers = get_cells(table.pool_columns), get_cells(table.tier_columns)
    addresses = get_row_addresses(table)
    order_ids = get_cells([] if table.reading.equal else [find_order_column(table)])
    timestamps = get_cells(column for column in table.other_columns if column.has_timestamps)
    attribute_columns = [
        get_cells(
            column for column in table.other_columns if make_comparison_key(column.heading) == key
        )
        for key in shared_headings
    ]
    ticket_numbers = get_cells(table.weight_columns) if table.reading.numbers is not None else []
    units, decimals = ([], 0) if ticket_numbers else parse_ticket_counts(table)
    rows_by_entry: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    for index in range(row_count):
        person = identities.repeats.get(index, index)
        rows_by_entry[person, make_comparison_key(pools[index]), order_ids[index]].append(index)
    for (person, _, order_id), indices in rows_by_entry.items():
        if ticket_numbers:
            tickets = ", ".join(ticket_numbers[index] for index in indices)
        else:
            entry_units = 1 if table.reading.equal else sum(units[index] for index in indices)
            tickets = format_ticket_count(entry_units, decimals)
        name, address, last = identities.names[person], addresses[person], indices[-1]
        details = identities.ids[person] if identities.ids else ""
        if details in identities.file_local_ids:
            details = f"{review.file} {details}"
        elif details in ("", make_comparison_key(name), make_comparison_key(address)):
            attributes = [] if address else [cells[person] for cells in attribute_columns]
            details = ", ".join([name, *attributes]) if any(attributes) else ""
        entry = _Entry(
            name, address, tickets, pools[last], tiers[last], order_id, timestamps[last], details
        )
        yield f"{review.file} row {table.row_numbers[indices[0]]}", entry
