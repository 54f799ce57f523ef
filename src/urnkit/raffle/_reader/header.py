"""Detection of the header row, and of the titles, comments and blank rows around the table."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, compress, takewhile

from urnkit.raffle._errors import Choice, OptionError, RaffleError
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._io import MAX_ROWS, TOO_MANY_ROWS_MESSAGE, ProgressCallback
from urnkit.raffle._normalization import make_comparison_key, normalize_text
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.delimited import (
    MAX_CELL_LENGTH,
    Grid,
    Row,
    check_row_size,
    count_nonempty,
    find_modal_width,
    is_comment,
    read_delimited_text,
)
from urnkit.raffle._reader.errors import make_option_hint_error
from urnkit.raffle._reader.options import is_row_selected, parse_row_selectors
from urnkit.raffle._reader.outliers import (
    breaks_sort_order,
    is_label,
    is_outlier,
    resembles_heading,
)
from urnkit.raffle._reader.patterns import (
    NAME_HEADING,
    Role,
    holds_for_most,
    infer_role,
    is_data_value,
    is_title,
    matches_pattern,
)
from urnkit.raffle._reader.table import Column, EntryTable
lazy from urnkit.raffle._reader.workbook import read_workbook

type TopRows = dict[int, list[str]]
"""The first `_TOP_ROW_COUNT` nonblank rows, by row number."""
_TOP_ROW_COUNT = 100
_MAX_HEADER_SEARCH_ROWS = 50
# A chunk that has such a line must be checked row by row.
_BLANK_OR_COMMENT_LINE = re.compile(r"\n[^\w\n]*(?:\n|#\D|```)")
_NUMBER_SPLIT_AT_COMMA = re.compile(r",\d{1,3},\d{3},")


def load_table(
    table: EntryTable, data: bytes, progress: ProgressCallback | None = None
) -> EntryTable:
    """Parse `data`, store its columns and entry rows in the empty `table`, and return `table`."""
    progress = progress or (lambda _: None)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        try:
            grid = read_workbook(data, table, progress)
        except ImportError:
            fix = 'run "pip install openpyxl python-calamine", or save the sheet as CSV'
            raise RaffleError(f'a workbook needs the "excel" extra of urnkit; {fix}') from None
    elif (sheet := table.reading.sheet) is not None:
        raise OptionError(f"the file is not a workbook; leave out --sheet {quote_text(str(sheet))}")
    else:
        grid = read_delimited_text(data, table)
    _TableLoader(grid, table).load_rows(progress)
    return table


class _TableLoader:
    """Infers the layout from the top of the file, then classifies every row by that layout."""

    def __init__(self, grid: Grid, table: EntryTable) -> None:
        self.grid, self.table = grid, table
        self.keep_selectors = parse_row_selectors(table.user_reading.keep_rows)
        self.drop_selectors = parse_row_selectors(table.user_reading.drop_rows)
        self.buffered_rows: list[list[str]] = []
        self.multiline_rows: list[int] = []
        top_rows: TopRows = {}
        while len(top_rows) < _TOP_ROW_COUNT and (chunk := next(grid.chunks, None)):
            for row_number, row in enumerate(chunk, len(self.buffered_rows) + 1):
                if (
                    len(top_rows) < _TOP_ROW_COUNT
                    and normalize_text("".join(row))
                    and not is_row_selected(row_number, self.drop_selectors)
                ):
                    check_row_size(row_number, row)
                    top_rows[row_number] = list(map(normalize_text, row))
            self.buffered_rows += chunk
        table.header_row = _find_header(top_rows, grid.rows_by_format.get("bold", ()), table)
        table.delimiter = grid.delimiter
        self.header = top_rows.get(table.header_row, [])
        self.entries_above_header = _find_entries_above(top_rows, table.header_row)
        self.modal_width = find_modal_width(top_rows.values())
        widths = [len(row) for row in top_rows.values() if not is_comment(row)]
        self.width = len(self.header) or max(widths, default=1)
        heading_counts = Counter(map(make_comparison_key, self.header))
        for index, heading in enumerate(self.header or [""] * self.width):
            is_unique = heading_counts[make_comparison_key(heading)] == 1
            table.columns.append(Column(index + 1, heading, is_unique))
            table.columns[index].merged_rows = grid.merged_rows.get(index, set())

    def load_rows(self, progress: ProgressCallback) -> None:
        table, rows_by_format, row_number = self.table, self.grid.rows_by_format, 1
        for chunk in chain([self.buffered_rows], self.grid.chunks):
            self._append_chunk(chunk, range(row_number, row_number := row_number + len(chunk)))
            if len(table.row_numbers) > MAX_ROWS:
                raise RaffleError(TOO_MANY_ROWS_MESSAGE)
            progress(self.grid.get_fraction_read())
        dropped_indices = table.find_row_indices(self.drop_selectors)
        table.drop_rows({table.row_numbers[index] for index in dropped_indices}, "--drop-rows")
        header_choices = [
            Choice("the first row is the header", header=True),
            Choice("there is no header", header=False),
        ]
        table.flag_rows(
            self.entries_above_header,
            f"looks like an entry, but is above the header in row {table.header_row}",
            extra_choices=header_choices if table.user_reading.header is None else [],
        )
        line_choice = Choice("each line is a separate entry", delimiter="none")
        table.flag_rows(
            self.multiline_rows,
            "several lines are joined, possibly by an unmatched quotation mark",
            extra_choices=[line_choice] if self.width == 1 else [],
        )
        table.flag_rows(rows_by_format.get("hidden", ()), "hidden or filtered out", "hidden")
        table.flag_rows(
            rows_by_format.get("struck", ()), "struck through", "struck", propose_keep=False
        )
        reason = "part of a cell is struck through, and the cell is read without that part"
        table.flag_rows(rows_by_format.get("corrected", ()), reason, "corrected", propose_keep=True)

    def _append_chunk(self, chunk: list[list[str]], row_numbers: Sequence[int]) -> None:
        # Fast path: a rectangular chunk with no blank row, comment or header is all entries.
        is_regular = set(map(len, chunk)) == {self.width} and row_numbers[0] > self.table.header_row
        if is_regular:
            columns = list(zip(*chunk, strict=True))
            first_cells = "\n".join(("", *columns[0], ""))
            is_regular = not _BLANK_OR_COMMENT_LINE.search(first_cells) and not (
                self.header and self.header[0] in first_cells
            )
        if not is_regular:
            mask = list(map(self._accept_row, row_numbers, chunk, strict=False))
            chunk, row_numbers = list(compress(chunk, mask)), list(compress(row_numbers, mask))
            columns = list(zip(*chunk, strict=True))
        self.table.row_numbers.extend(row_numbers)
        for column, cells in zip(self.table.columns, columns, strict=False):
            text = "\n".join(cells)
            has_long_cell = len(text) > MAX_CELL_LENGTH and max(map(len, cells)) > MAX_CELL_LENGTH
            if has_long_cell or text.count("\n") >= len(cells) or "\r" in text:
                for row_number, row in zip(row_numbers, chunk, strict=True):
                    check_row_size(row_number, row)
                    if self._contains_several_rows(row):
                        self.multiline_rows.append(row_number)
                text = "\n".join(cell.replace("\n", " ") for cell in cells)
            column.chunks.append(text)

    def _contains_several_rows(self, row: list[str]) -> bool:
        """Return whether each line of `row` would be a complete row without the quotes."""
        delimiter = self.grid.delimiter
        lines = re.split("[\r\n]+", delimiter.join(row).strip("\r\n"))
        return len(lines) > 1 and all(line.count(delimiter) == self.width - 1 for line in lines)

    def _accept_row(self, row_number: int, row: list[str]) -> bool:
        """Return whether `row` has the form of an entry. If so, resize it to the table's width."""
        text = "".join(row).strip()
        if row_number == self.table.header_row or not (text[:1].isalnum() or normalize_text(text)):
            return False
        reason = self._get_skip_reason(row_number, row)
        if reason and not is_row_selected(row_number, self.keep_selectors):
            self.table.skipped_rows[reason].append(row_number)
            return False
        if len(row) > self.width and not is_row_selected(row_number, self.drop_selectors):
            # An empty last heading comes from a trailing delimiter, and is not a column.
            column_count = self.width - (self.header[-1:] == [""])
            # An unquoted 1,200 shifts the later cells even if the overflowing cell is empty.
            is_shifted = len(row) > self.modal_width and _NUMBER_SPLIT_AT_COMMA.search(
                ",".join(row)
            )
            if is_shifted or "".join(row[column_count:]).strip():
                raise make_option_hint_error(
                    row_number,
                    f"the row has more cells than the table's {column_count} columns",
                    file_fix="put quotes around any cell that contains a comma or semicolon",
                    option_fix="pass --delimiter",
                )
        row[self.width :] = [""] * (self.width - len(row))
        return True

    def _get_skip_reason(self, row_number: int, row: list[str]) -> str | None:
        if is_comment([row[0].lstrip()]):
            cells = list(map(normalize_text, row))
            is_prose = re.match(r"```|#( \D|#|$)", cells[0]) and not any(map(is_data_value, cells))
            is_sparse = count_nonempty(cells) < min(2, count_nonempty(self.header))
            if is_prose or not self.header or is_sparse:
                return "comment"
        if row_number < self.table.header_row and row_number not in self.entries_above_header:
            return "above the header"
        may_be_header = self.width > 1 and self.header and self.header[0] in row[0]
        # `csv` does not unquote a cell that follows the byte-order mark of a concatenated export.
        if may_be_header and [normalize_text(cell).strip('"') for cell in row] == self.header:
            return "repeated header"
        return None


def _find_header(top_rows: TopRows, bold_rows: Collection[int], table: EntryTable) -> int:
    """Return the header's row number, or 0 if there is no header."""
    row_numbers, rows = list(top_rows), list(top_rows.values())
    referenced_headings = set(map(make_comparison_key, table.reading._get_referenced_headings()))
    # A single title that contains a comma must not turn a list of names into a table.
    multi_cell_count = sum(count_nonempty(row) > 1 and not is_comment(row) for row in rows)
    min_cell_count = 2 if 3 * multi_cell_count > len(rows) else 1
    candidates = [
        index
        for index, row in enumerate(rows[:_MAX_HEADER_SEARCH_ROWS])
        if count_nonempty(row) >= min_cell_count
    ]
    first_index = next((index for index in candidates if not is_comment(rows[index])), None)
    if table.reading.header is False or first_index is None:
        return 0
    header_row, best_score = 0, 1
    for index in candidates:
        row = rows[index]
        if is_comment(row) and count_nonempty(row) <= 1:
            continue
        score = compute_header_score(row, rows[index + 1 : index + 21], referenced_headings)
        margin = score - best_score
        if _is_better_header(row, top_rows[header_row], margin) if header_row else margin > 0:
            header_row, best_score = row_numbers[index], score
    if not header_row and not table.reading.header:
        _check_first_row(top_rows, row_numbers[first_index], bold_rows, table)
    if table.reading.header and (not header_row or _find_entries_above(top_rows, header_row)):
        return row_numbers[first_index]
    return header_row


def _check_first_row(
    top_rows: TopRows, row_number: int, bold_rows: Collection[int], table: EntryTable
) -> None:
    """Add an ambiguity if the first row could be a header or title rather than an entry."""
    row = top_rows[row_number]
    rows_below = {
        number: cells
        for number, cells in top_rows.items()
        if number > row_number and not is_comment(cells)
    }
    text, first_cell = ", ".join(filter(None, row)), next(filter(None, row))
    cells_below = [next(filter(None, cells)) for cells in rows_below.values()]
    has_several_cells = count_nonempty(row) > 1
    is_likely = row_number in bold_rows and next(iter(rows_below), None) not in bold_rows
    if has_several_cells:
        is_likely |= (
            row[:2] == ["0", "1"] or matches_pattern(NAME_HEADING, row[0]) or is_title(row[0])
        )
        is_possible = not any(map(is_data_value, row))
        is_possible |= any(matches_pattern(NAME_HEADING, cell) for cell in row)
        is_possible |= matches_pattern(r"(19|20)\d\d", row[1])
    else:
        is_possible = is_outlier(text, cells_below) or breaks_sort_order(text, cells_below)
        next_numbers = [number for number in top_rows if number > row_number][:2]
        precedes_gap = next_numbers == [row_number + 2, row_number + 3]
        drop_selectors = parse_row_selectors(table.user_reading.drop_rows)
        is_possible |= precedes_gap and not is_row_selected(row_number + 1, drop_selectors)
    is_advisory = not (is_likely or is_possible)
    if is_advisory and (has_several_cells or not resembles_heading(text, cells_below)):
        return
    header_choice = Choice("a header or title", header=True)
    entry_choice = Choice("an entry", header=False)
    proposed = None
    if has_several_cells and " " in first_cell and not is_outlier(first_cell, cells_below):
        proposed = entry_choice
    is_only_single_word = " " not in first_cell and all(" " in cell for cell in cells_below)
    is_only_label = is_label(first_cell) and not holds_for_most(is_label, cells_below)
    if is_likely or is_only_single_word or is_only_label:
        proposed = header_choice
    table.add_ambiguity(
        f"row {row_number}: is {quote_text(text)} a header or title, or is it an entry?",
        [header_choice, entry_choice],
        proposed if cells_below else None,
        fallback_index=1,
        is_advisory=is_advisory,
    )


def compute_header_score(
    row: Row, rows_below: Sequence[Row], referenced_headings: Collection[str] = ()
) -> int:
    """Score the evidence that `row` is a header. A score of 2 or more is conclusive.

    No word scores 2 by itself, except a heading such as "Name" or one in `referenced_headings`.
    """
    score = 0
    for index, cell in enumerate(row[:100]):
        cells_below = [other[index] for other in rows_below if index < len(other) and other[index]]
        if make_comparison_key(cell) in referenced_headings:
            score += 4
        elif is_data_value(cell):
            score -= 2 * holds_for_most(is_data_value, cells_below)
        elif matches_pattern(NAME_HEADING, cell) and not (
            index and matches_pattern(patterns.ENTRANT_WORDS, cell)
        ):
            score += 2 + holds_for_most(is_data_value, cells_below)
        elif not matches_pattern(patterns.PLACEHOLDER + r"|.*\b(x?\d{1,3}|\d+x)", cell):
            # Above "Staff" and "Member", "Guest" is a value rather than a heading.
            has_role = infer_role(cell) is not None
            is_heading = has_role and not holds_for_most(infer_role, cells_below[:5])
            score += is_heading + holds_for_most(is_data_value, cells_below)
    return score


def _is_better_header(row: Row, current_header: Row, score_margin: int) -> bool:
    """Return whether `row` should replace `current_header`, which is above it.

    Below a header of the same width, "Ann,Email,Attendee" is an entry despite its heading words.
    """
    if row != current_header and (is_comment(current_header) or any(map(is_title, current_header))):
        return score_margin >= 0
    return score_margin > 0 and count_nonempty(row) > count_nonempty(current_header)


def _find_entries_above(top_rows: TopRows, header_row: int) -> list[int]:
    """Return the numbers of the rows above the header that may be entries sorted or typed there."""
    first_cells = {
        number: next(filter(None, row))
        for number, row in top_rows.items()
        if number < header_row and not is_comment(row)
    }
    candidates = [
        number
        for number, cell in first_cells.items()
        if not is_title(cell) and infer_role(cell) is not Role.PURCHASE
    ]
    if find_modal_width(row for number, row in top_rows.items() if number > header_row) == 1:
        return [n for n in candidates if not re.search(r"( \S+){3}|\b\d{4}\b", first_cells[n])]
    signatures = {
        number: [is_data_value(cell) for cell in row if cell]
        for number, row in top_rows.items()
        if candidates
    }
    entry_signatures = [signatures[number] for number in signatures if number > header_row]
    # Rows that a blank row separates from the header are titles.
    adjacent_rows = set(takewhile(top_rows.__contains__, range(header_row, 0, -1)))
    return [
        number
        for number in adjacent_rows.intersection(candidates)
        if count_nonempty(top_rows[number]) > 1 and signatures[number] in entry_signatures
    ]
