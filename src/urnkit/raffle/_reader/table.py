"""Columnar storage for a file's entries, with the column assignments and ambiguities so far.

A row number is the row's 1-based position in the file, as a spreadsheet shows it. A row index is
its 0-based position in the table, which changes when rows are dropped.
"""

import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, StrEnum
from functools import cached_property
from itertools import accumulate, chain, compress, islice, pairwise
from typing import NamedTuple

from urnkit.raffle._errors import Choice, Doubt, OptionError, RaffleError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import (
    EMAIL_PATTERN,
    make_comparison_key,
    normalize_lines,
    normalize_text,
)
from urnkit.raffle._reader.number_parsing import is_number
from urnkit.raffle._reader.options import (
    OptionValues,
    Reading,
    RowSelectors,
    parse_row_selectors,
    to_string_list,
)
from urnkit.raffle._reader.patterns import (
    DATE_AND_TIME,
    Role,
    holds_for_most,
    infer_role,
    is_boolean,
    is_data_value,
)

CellType = Enum("CellType", "EMPTY EMAIL NUMBER DATA_VALUE BOOLEAN TEXT")
"""The type of most cells in a column. DATA_VALUE covers dates, amounts, phone numbers and codes."""
NO_FORMATTING_MESSAGE = (
    "hidden or struck-through rows cannot be detected in this file format, only in .xlsx"
)
_LINE_WITHOUT_WORDS = re.compile(r"\n[^\w\n]*\n")


class ColumnUse(StrEnum):
    """What a column is used for. The values are the keys of `Review.columns`."""

    NAMES = "names from"
    IDS = "told apart by"
    TICKET_COUNTS = "tickets from"
    TICKET_NUMBERS = "ticket numbers from"
    POOLS = "pools from"
    TIERS = "tiers from"
    ELIGIBILITY = "who counts from"
    UNUSED = "not used"


class Note(NamedTuple):
    """A message about how a file was read."""

    text: str
    lists_skipped_rows: bool = False
    """If true, `text` gives row numbers and the reason why those rows were skipped."""

    def __str__(self) -> str:
        return f"skipped {self.text}" if self.lists_skipped_rows else self.text


class Refund(NamedTuple):
    """A row with a negative amount, and the rows that it may cancel, as row numbers."""

    row_number: int
    purchases: list[int]
    """The positive rows that it refers to by order ID or, without any, those of the same name."""
    equal_purchases: list[int]
    """The subset of `purchases` that has the same absolute amount."""


class Column:
    """One column, stored as chunks of newline-separated cells: compact, and fast to search."""

    def __init__(self, number: int, heading: str, has_unique_heading: bool) -> None:
        self.number, self.heading, self.role = number, heading, infer_role(heading)
        can_use_heading = has_unique_heading and re.fullmatch(r"[^=]{0,59}[^=!]", heading)
        self.option_value = heading if can_use_heading and heading.isprintable() else str(number)
        """The value that selects this column in an option."""
        self.label = quote_text(heading) if can_use_heading else f"column {number}"
        """The column's name in messages."""
        self.chunks: list[str] = []
        self.merged_rows: set[int] = set()
        """The numbers of the rows whose cell is merged with the cell above."""

    def get_cells(self) -> list[str]:
        return list(chain.from_iterable(map(normalize_lines, self.chunks)))

    def count_values(self) -> Counter[str]:
        return Counter(chain.from_iterable(map(normalize_lines, self.chunks)))

    @cached_property
    def sample(self) -> list[str]:
        """The first 100 nonempty cells."""
        chunks = (normalize_lines(chunk) for chunk in self.chunks if not chunk.isspace())
        return list(islice(filter(None, chain.from_iterable(chunks)), 100))

    @cached_property
    def cell_type(self) -> CellType:
        if not self.sample:
            return CellType.EMPTY
        if holds_for_most(EMAIL_PATTERN.fullmatch, self.sample):
            return CellType.EMAIL
        if holds_for_most(is_data_value, self.sample):
            is_numeric = holds_for_most(is_number, self.sample)
            return CellType.NUMBER if is_numeric else CellType.DATA_VALUE
        return CellType.BOOLEAN if all(map(is_boolean, self.sample)) else CellType.TEXT

    @cached_property
    def has_timestamps(self) -> bool:
        has_times = holds_for_most(
            lambda cell: len(cell) < 50 and DATE_AND_TIME.match(cell), self.sample
        )
        return has_times and self.role is not Role.ATTRIBUTE

    def clear_cached_properties(self) -> None:
        for name in ("sample", "cell_type", "has_timestamps"):
            vars(self).pop(name, None)


class EntryTable:
    """The state that the pipeline's steps read and update."""

    def __init__(self, reading: Reading, *, is_verifying: bool = False) -> None:
        self.is_verifying = is_verifying
        """Whether the entrants will be compared with a receipt. See `add_ambiguity`."""
        self.is_legacy = False
        """Whether to reproduce the misreadings of release 0.3, to verify one of its receipts."""
        self.has_corrections = False
        """Whether the result may depend on `is_legacy`."""
        self.user_reading = reading
        """The options that the user passed."""
        self.reading = reading
        """`user_reading` plus a provisional choice for each ambiguity."""
        self.ambiguities: list[Doubt] = []
        self.advisory_count = 0
        """How many of `ambiguities` are advisory."""
        self.header_row, self.delimiter = 0, ""
        self.lacks_formatting = False
        """Whether the file is a workbook whose hidden and struck-through rows are undetectable."""
        self.conditional_rows: tuple[set[int], set[int]] = (set(), set())
        """The numbers of the rows that a conditional format strikes through, and that it may."""
        self.columns: list[Column] = []
        self.row_numbers = array("q")
        """The row number at each row index, in ascending order."""
        self.skipped_rows: dict[str, list[int]] = defaultdict(list)
        """The numbers of the skipped rows, by reason."""
        self.other_notes: list[str] = []
        self.refunds: list[Refund] = []
        self.reviewed_rows: dict[int, int] = {}
        """Maps the number of each row that an earlier review resolved to that review's index."""
        self.name_columns: list[Column] = []
        self.id_columns: list[Column] = []
        self.address_columns: list[Column] = []
        """All columns of e-mail addresses."""
        self.email_columns: list[Column] = []
        """The one of `address_columns` that identifies people. Empty if `id_columns` is set."""
        self.weight_columns: list[Column] = []
        """Summed to give a row's tickets. Equal to `name_columns` if the names contain counts."""
        self.product_column: Column | None = None
        """The column that has the products of --bundle."""
        self.pool_columns: list[Column] = []
        self.tier_columns: list[Column] = []
        self.key_columns: list[Column] = []
        self.filter_columns: set[Column] = set()
        """The columns that determine which rows are eligible."""
        self.other_columns: list[Column] = []
        """The nonempty columns that are neither assigned yet nor listed in --ignore."""

    def add_ambiguity(
        self,
        cause: str,
        choices: Sequence[Choice],
        proposed: Choice | None,
        fallback_index: int = 0,
        *,
        is_advisory: bool = False,
    ) -> None:
        """Record an ambiguity, and continue with `proposed` or else `choices[fallback_index]`.

        The fallback should be the choice that hides no later ambiguity.

        An ambiguity is advisory if a receipt may exist for this file without an answer to it,
        because an earlier release applied the fallback silently. Verification applies the fallback
        too, and accepts the result if its digest equals the receipt's.
        """
        self.advisory_count += is_advisory
        proposed = None if is_advisory and self.is_verifying else proposed
        proposed_index = choices.index(proposed) if proposed in choices else None
        self.ambiguities.append(Doubt(cause, tuple(choices), proposed_index))
        applied_index = fallback_index if proposed_index is None else proposed_index
        self.reading = self.reading.answered(choices[applied_index])

    def request_correction(self) -> bool:
        """Return whether to apply a rule that changes what release 0.3 read from this file."""
        self.has_corrections = True
        return not self.is_legacy

    def flag_rows(
        self,
        row_numbers: Iterable[int],
        reason: str,
        row_kind: str = "",
        *,
        propose_keep: bool | None = None,
        can_keep: bool = True,
        extra_choices: Sequence[Choice] = (),
        linked_rows: Iterable[int] = (),
        is_advisory: bool = False,
    ) -> None:
        """Ask whether these rows are entries, unless --keep-rows or --drop-rows decides it.

        `row_kind` is the member of `ROW_KINDS` that selects the rows, if any. `propose_keep` is
        the proposed answer, or None for no proposal. If `can_keep` is false, the rows are invalid
        as entries and can only be dropped. The choice that drops them also drops `linked_rows`.
        `is_advisory` is as in `add_ambiguity`.
        """
        propose_keep = None if is_advisory and self.is_verifying else propose_keep
        indices = self.find_row_indices(range(number, number + 1) for number in row_numbers)
        flagged = sorted(self.row_numbers[index] for index in indices)
        if flagged and can_keep:
            kept_rows = self.get_kept_rows()
            flagged = [] if row_kind in kept_rows else [n for n in flagged if n not in kept_rows]
        if flagged and row_kind not in parse_row_selectors(self.reading.drop_rows):
            selectors = [row_kind if row_kind and len(flagged) > 8 else ",".join(map(str, flagged))]
            pronoun, ellipsis = ("them", ", ...") if flagged[1:] else ("it", "")
            keep_choice = Choice(f"include {pronoun}", keep_rows=selectors)
            linked = ",".join(map(str, sorted(set(linked_rows).difference(flagged))))
            drop_choice = Choice(f"leave {pronoun} out", drop_rows=selectors + linked.split())
            choices = [drop_choice] if len(flagged) < len(self.row_numbers) else []
            choices += [keep_choice] if can_keep else []
            example = self.format_row(flagged[0]) + ellipsis
            cause = f"{self.format_locations(flagged)} ({example}): {reason}"
            if not choices:
                raise RaffleError(cause)
            proposed = {True: keep_choice, False: drop_choice, None: None}[propose_keep]
            self.add_ambiguity(
                cause,
                [*choices, *extra_choices],
                proposed,
                fallback_index=len(choices) - 1,
                is_advisory=is_advisory,
            )
            if can_keep and (propose_keep is not False or drop_choice not in choices):
                return
        self.drop_rows(set(flagged), reason)
        for column in self.columns if flagged else ():
            column.clear_cached_properties()
        self.other_columns = [column for column in self.other_columns if column.sample]

    def get_kept_rows(self) -> set[int | str]:
        """Return the row numbers and row kinds that are entries regardless of their content."""
        selectors = parse_row_selectors(self.reading.keep_rows)
        row_kinds = (selector for selector in selectors if isinstance(selector, str))
        row_numbers = (self.row_numbers[index] for index in self.find_row_indices(selectors))
        return {*row_kinds, *self.reviewed_rows, *row_numbers}

    def select_unresolved_repeats(self, repeats: dict[int, int]) -> dict[int, int]:
        """Return the subset of `repeats` that no earlier review has resolved."""
        return repeats

    def find_row_indices(self, selectors: RowSelectors | Iterator[range]) -> set[int]:
        bounds = ((span.start, span.stop) for span in selectors if isinstance(span, range))
        return {*range(*(bisect_left(self.row_numbers, end) for end in pair)) for pair in bounds}

    def drop_rows(self, row_numbers: set[int], reason: str) -> None:
        if row_numbers:
            self.filter_rows([number not in row_numbers for number in self.row_numbers], reason)

    def filter_rows(self, mask: Sequence[bool], reason: str) -> None:
        """Drop the rows whose element of `mask` is false, and record them under `reason`."""
        if all(mask):
            return
        self.skipped_rows[reason] += compress(self.row_numbers, (not keep for keep in mask))
        self.row_numbers = array("q", compress(self.row_numbers, mask))
        chunk_masks = self.split_into_chunks(mask)
        for column in self.columns:
            column.chunks = [
                chunk if all(chunk_mask) else "\n".join(compress(chunk.split("\n"), chunk_mask))
                for chunk, chunk_mask in zip(column.chunks, chunk_masks, strict=True)
                if any(chunk_mask)
            ]

    def split_into_chunks[T](self, items: Sequence[T]) -> list[Sequence[T]]:
        """Split `items`, one for each row, at the columns' chunk boundaries."""
        offsets = accumulate((chunk.count("\n") + 1 for chunk in self.columns[0].chunks), initial=0)
        return [items[start:stop] for start, stop in pairwise(offsets)]

    def set_cells(self, column: Column, cells: Sequence[str]) -> None:
        column.chunks = list(map("\n".join, self.split_into_chunks(cells)))
        column.clear_cached_properties()

    def get_row(self, row_number: int) -> list[str]:
        offset, chunk_index = bisect_left(self.row_numbers, row_number), 0
        while offset > (newline_count := self.columns[0].chunks[chunk_index].count("\n")):
            offset, chunk_index = offset - newline_count - 1, chunk_index + 1
        chunks = (column.chunks[chunk_index] for column in self.columns)
        return [normalize_text(chunk.split("\n")[offset]) for chunk in chunks]

    def format_locations(self, row_numbers: list[int]) -> str:
        return f"{'rows' if row_numbers[1:] else 'row'} {format_truncated_list(row_numbers)}"

    def format_row(self, row_number: int) -> str:
        return quote_text(", ".join(filter(None, self.get_row(row_number))))

    def search_cells(
        self, column: Column, prefilter: Callable[[str], object]
    ) -> Iterator[tuple[int, str]]:
        """Yield (row number, cell) for all rows of each raw chunk that passes `prefilter`."""
        start = 0
        for chunk in column.chunks:
            stop = start + chunk.count("\n") + 1
            if prefilter(chunk):
                yield from zip(self.row_numbers[start:stop], normalize_lines(chunk), strict=True)
            start = stop

    def find_empty_rows(self, columns: Iterable[Column]) -> set[int]:
        """Return the numbers of the rows in which all of `columns` are empty."""
        empty_rows: set[int] = set()
        for column in columns:
            cells = self.search_cells(
                column, lambda chunk: _LINE_WITHOUT_WORDS.search(f"\n{chunk}\n")
            )
            empty_rows = {
                row_number
                for row_number, cell in cells
                if not cell and (not empty_rows or row_number in empty_rows)
            }
            if not empty_rows:
                break
        return empty_rows

    def find_columns(self, option_values: OptionValues, option_name: str) -> list[Column]:
        """Return the columns that `option_values` specifies, each by heading or by number."""
        columns: list[Column] = []
        for value in to_string_list(option_values):
            key = make_comparison_key(value)
            matches = [
                column
                for column in self.columns
                if self.header_row and make_comparison_key(column.heading) == key
            ]
            matches = matches or [column for column in self.columns if str(column.number) == key]
            if len(matches) != 1:
                headings = [quote_text(column.heading) for column in self.columns if column.heading]
                raise OptionError(
                    f"{option_name} {quote_text(value)} matches "
                    f"{'several columns' if matches else 'no column'}; "
                    f"give a number from 1 to {len(self.columns)}"
                    + (f", or one of {format_truncated_list(headings, 12)}" if headings else "")
                )
            if matches[0] in columns:
                raise OptionError(f"{option_name} names {matches[0].label} twice; give it once")
            columns += matches
        return columns

    def has_explicit_columns(self) -> bool:
        """Return whether the user passed --name and a ticket option.

        If so, no ambiguity is raised about the purpose of the other columns.
        """
        reading = self.user_reading
        return bool(to_string_list(reading.name) and reading._count_ticket_options())

    def require_rows(self) -> EntryTable:
        if not self.row_numbers:
            raise RaffleError("; ".join(["the file has no entries", *map(str, self.get_notes())]))
        return self

    def get_notes(self) -> list[Note]:
        skipped_notes = [
            Note(
                f"{self.format_locations(list(dict.fromkeys(row_numbers)))}: {reason}",
                lists_skipped_rows=True,
            )
            for reason, row_numbers in self.skipped_rows.items()
        ]
        return skipped_notes + list(map(Note, self.other_notes))

    def get_labels_by_use(self) -> dict[ColumnUse, list[str]]:
        """Return the labels of the columns for each use that has any, in display order."""
        has_numbers = self.reading.numbers is not None
        ticket_use = ColumnUse.TICKET_NUMBERS if has_numbers else ColumnUse.TICKET_COUNTS
        columns_by_use = {
            ColumnUse.NAMES: self.name_columns,
            ColumnUse.IDS: self.id_columns or self.email_columns,
            ticket_use: self.weight_columns,
            ColumnUse.POOLS: self.pool_columns,
            ColumnUse.TIERS: self.tier_columns,
        }
        assigned = {*self.key_columns, *chain.from_iterable(columns_by_use.values())}
        unassigned = [column for column in self.columns if column not in assigned]
        columns_by_use[ColumnUse.ELIGIBILITY] = [
            column for column in unassigned if column in self.filter_columns
        ]
        columns_by_use[ColumnUse.UNUSED] = [
            column for column in unassigned if column not in self.filter_columns and column.heading
        ]
        return {
            use: [column.label for column in columns]
            for use, columns in columns_by_use.items()
            if columns
        }


def join_labels(columns: Iterable[Column]) -> str:
    return " + ".join(column.label for column in columns)


def get_option_values(columns: Iterable[Column]) -> list[str]:
    return [column.option_value for column in columns]


def join_columns(columns: list[Column], separator: str = " ") -> Iterator[list[str]]:
    """Join each row's nonempty cells in `columns`, and yield the results one chunk at a time."""
    for chunks in zip(*(map(normalize_lines, column.chunks) for column in columns), strict=True):
        if len(chunks) == 1:
            yield chunks[0]
        else:
            rows = zip(*chunks, strict=True)
            nonempty_cells = rows if all(map(all, chunks)) else (filter(None, row) for row in rows)
            yield list(map(separator.join, nonempty_cells))
