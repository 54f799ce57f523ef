"""Parsing of a workbook into rows of cells, as a spreadsheet application displays them.

openpyxl exposes hidden and struck-through rows, but opens only transitional (the default) .xlsx
files. calamine opens all other formats, but exposes only cell values and merges.
"""

import io
import os
import pickle
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import batched, chain, pairwise
from subprocess import DEVNULL, PIPE, Popen
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS

from urnkit.raffle._errors import Choice, OptionError, RaffleError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._io import ProgressCallback
from urnkit.raffle._normalization import make_comparison_key
from urnkit.raffle._reader import calamine_worker
from urnkit.raffle._reader.conditional_formats import SparseCells, find_struck_rows
from urnkit.raffle._reader.delimited import CHUNK_ROW_COUNT, Grid
from urnkit.raffle._reader.number_parsing import pad_third_decimal
from urnkit.raffle._reader.options import parse_row_selectors
from urnkit.raffle._reader.table import NO_FORMATTING_MESSAGE, EntryTable

type MergedRange = tuple[int, int, int]
"""The first row number, last row number and first column index of a merged cell."""
type TextRuns = list[tuple[str, bool | None]]
"""A cell's rich-text runs, and whether each is struck through. None inherits the cell's font."""
_MAX_COLUMN_GAP = 26
_MAX_MERGED_CELLS = 10_000_000
_MAX_SHEET_ROWS = 1 << 20
_TOO_MANY_CELLS_MESSAGE = (
    "a sheet spans too many cells for a file of this size; delete any cell far from the table "
    "(Ctrl+End finds it), or save the sheet as .xlsx or CSV"
)
_ESCAPE = re.compile(
    "_x(?i:(d[89ab][0-9a-f]{2}))__x(?i:(d[c-f][0-9a-f]{2}))_|_x(?i:((?!d[89a-f])[0-9a-f]{4}))_"
)
_TRANSITIONAL_RELATIONSHIP = re.compile(rb'2006/relationships/officeDocument"')


def read_workbook(data: bytes, table: EntryTable, progress: ProgressCallback) -> Grid:
    try:
        # openpyxl warns about features that would be lost on saving, which does not apply here.
        with warnings.catch_warnings(action="ignore"):
            archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
            relationships = b""
            if archive and "_rels/.rels" in archive.NameToInfo:
                relationships = archive.read("_rels/.rels")
            is_binary = b"workbook.bin" in relationships
            if _TRANSITIONAL_RELATIONSHIP.search(relationships) and not is_binary:
                return _read_with_openpyxl(data, table, progress)
            return _read_with_calamine(data, table)
    except RaffleError, MemoryError:
        raise
    except Exception as error:
        raise RaffleError(
            f"the workbook cannot be read ({error}); save it as .xlsx without a password, or as CSV"
        ) from None


def _select_sheet(
    table: EntryTable, visibility: Mapping[str, bool], has_cells: Callable[[str], object]
) -> str:
    """Return the name of the sheet to read. `visibility` has every sheet's name as a key."""
    visible = [name for name, is_visible in visibility.items() if is_visible]
    nonempty = list(filter(has_cells, visible)) if visible[1:] and not table.reading.sheet else []
    if nonempty[1:]:
        choices = [Choice(f"read {quote_text(name)}", sheet=name) for name in nonempty]
        table.add_ambiguity("which sheet has the entries?", choices, None)
    if (requested := table.reading.sheet) is None:
        return (nonempty or visible)[0]
    for name in visibility:
        if make_comparison_key(name) == make_comparison_key(requested):
            return name
    available = format_truncated_list(list(map(quote_text, visibility)))
    raise OptionError(
        f"the workbook has no sheet {quote_text(requested)}; pass --sheet with one of {available}"
    )


def _read_with_calamine(data: bytes, table: EntryTable) -> Grid:
    with _start_calamine_worker() as (send, receive):

        def has_cells(name: str) -> object:
            send((name, False))
            return receive()

        send(data)
        send((_select_sheet(table, receive(), has_cells), True))
        merged_ranges = receive()
        cells = {
            row_number: {
                index: value if type(value) is str else _format_value(value)
                for index, value in row.items()
            }
            for row_number, row in chain.from_iterable(iter(receive, []))
        }
    table.lacks_formatting = True
    if "unseen" not in parse_row_selectors(table.reading.keep_rows):
        keep_all = Choice("include every row", keep_rows=["unseen"])
        table.add_ambiguity(NO_FORMATTING_MESSAGE, [keep_all], keep_all)
    return _build_grid(
        cells, merged_ranges if merged_ranges and table.request_correction() else [], {}
    )


@contextmanager
def _start_calamine_worker() -> Iterator[tuple[Callable[[object], None], Callable[[], Any]]]:
    """Yield the functions that send a request to `calamine_worker` and receive its reply."""
    command = [sys.executable, "-P", calamine_worker.__file__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment) as worker:
        requests: Any = worker.stdin
        replies: Any = worker.stdout

        def send(request: object) -> None:
            pickle.dump(request, requests)
            requests.flush()

        def receive() -> Any:
            if isinstance(reply := pickle.load(replies), Exception):
                raise reply
            return reply

        try:
            yield send, receive
        except EOFError:
            raise RaffleError(_TOO_MANY_CELLS_MESSAGE) from None
        finally:
            worker.kill()


def _read_with_openpyxl(data: bytes, table: EntryTable, progress: ProgressCallback) -> Grid:
    reader = _WorkbookReader(io.BytesIO(data), read_only=True, data_only=True)
    reader.read()
    visibility = {sheet.title: sheet.sheet_state == "visible" for sheet in reader.wb.worksheets}
    sheet_name = _select_sheet(
        table,
        visibility,
        lambda name: any(row for _, row in _SheetParser(reader, name, table).iter_rows()),
    )
    parser, cells = _SheetParser(reader, sheet_name, table), {}
    for row_number, row in parser.iter_rows():
        cells[row_number] = row
        if row_number % CHUNK_ROW_COUNT == 0:
            progress(min(0.99, row_number / (parser.sheet.max_row or 1)))
    styles = reader.wb._differential_styles  # type: ignore[attr-defined]
    table.conditional_rows = find_struck_rows(parser.formatting, styles, cells)
    areas = parser.merged_cells.mergeCell if parser.merged_cells else []
    merged_ranges = [(area.min_row, area.max_row, area.min_col - 1) for area in areas]
    return _build_grid(cells, merged_ranges, parser.rows_by_format)


class _WorkbookReader(ExcelReader):
    package: Any
    shared_strings: Any

    def read_strings(self) -> None:
        """Replace openpyxl's method, which drops strikethrough and only partly unescapes text."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            for _, element in iterparse(self.archive.open(part.PartName[1:])):
                if element.tag.endswith("}si"):
                    self.shared_strings.append(_parse_text_runs(element))
                    element.clear()


def _parse_text_runs(string_element: Element) -> TextRuns:
    runs: TextRuns = []
    for child in string_element:
        if child.tag.endswith("}t"):
            runs.append((child.text or "", None))
        elif child.tag.endswith("}r"):
            strikes = child.findall("*/{*}strike")
            is_struck = any(strike.get("val", "1") in ("1", "true") for strike in strikes)
            has_font = child.find("{*}rPr") is not None
            runs.append((child.findtext("{*}t", ""), is_struck if has_font else None))
    return runs


class _SheetParser(WorkSheetParser):
    """Streams a sheet's nonempty cells by subclassing a private class of openpyxl.

    The public streaming reader does not report hidden rows or merged cells. The public in-memory
    reader creates an object for every cell, and must load the workbook twice to expose both a
    formula and its value.
    """

    def __init__(self, reader: Any, sheet_name: str, table: EntryTable) -> None:
        self.table = table
        workbook, self.sheet = reader.wb, reader.wb[sheet_name]
        source = self.sheet._get_source()
        super().__init__(
            source, reader.shared_strings, True, workbook.epoch, workbook._date_formats
        )
        # Writers that cannot evaluate formulas store 0 as each result, and set this flag.
        settings = reader.archive.read(reader.parser.workbook_part_name)
        self.has_stale_results = re.search(rb'fullCalcOnLoad="(1|true)"', settings) is not None
        self.style_cache: dict[int, Any] = {}
        self.rows_by_format: dict[str, list[int]] = defaultdict(list)

    def parse_cell(self, element: Any) -> Any:
        if (inline_string := element.find(INLINE_STRING)) is not None:
            element.remove(inline_string)
        cell: Any = super().parse_cell(element)
        lacks_value = cell["value"] is None and element.get("t") != "str"
        if (self.has_stale_results or lacks_value) and element.find(FORMULA_TAG) is not None:
            cell["value"] = "#UNCOMPUTED!"
        elif inline_string is not None:
            cell["value"] = _parse_text_runs(inline_string)
        return cell

    def iter_rows(self) -> Iterator[tuple[int, dict[int, str]]]:
        for row_number, cells in self.parse():
            row_formats: set[str] = set()
            row = {
                cell["column"] - 1: self._format_cell(cell, row_formats)
                for cell in cells
                if cell["value"] is not None
            }
            dimensions = self.row_dimensions.pop(str(row_number), {})
            if dimensions.get("hidden") in ("1", "true") or float(dimensions.get("ht") or 1) == 0:
                row_formats.add("hidden")
            for row_format in row_formats:
                self.rows_by_format[row_format].append(row_number)
            yield row_number, row

    def _format_cell(self, cell: Any, row_formats: set[str]) -> str:
        """Return the text of `cell`, and add its formats to `row_formats`."""
        if (style_id := cell["style_id"]) not in self.style_cache:
            styled_cell = ReadOnlyCell(self.sheet, **cell)
            font = styled_cell.font
            self.style_cache[style_id] = (font.strike, font.bold, styled_cell.number_format or "")
        value, (is_struck, is_bold, number_format) = cell["value"], self.style_cache[style_id]
        if isinstance(value, list):
            runs = [(text, is_struck if strike is None else strike) for text, strike in value]
            strike_states = {bool(strike) for text, strike in runs if text.strip()}
            is_struck = strike_states == {True}
            if len(strike_states) > 1:
                row_formats.add("corrected")
            value = "".join(text for text, strike in runs if is_struck or not strike)
        if is_struck:
            row_formats.add("struck")
        if is_bold:
            row_formats.add("bold")
        if isinstance(value, str):
            return _unescape_text(value, self.table.request_correction) if "_x" in value else value
        return _format_value(value, number_format)


def _unescape_text(text: str, joins_surrogates: Callable[[], bool]) -> str:
    """Decode `_xHHHH_` escapes of UTF-16. `_xdead_`, an unpaired surrogate, is literal text."""

    def decode_escape(match: re.Match[str]) -> str:
        if match[1] and not joins_surrogates():
            return match[0]
        return bytes.fromhex(match[3] or match[1] + match[2]).decode("utf-16-be")

    return _ESCAPE.sub(decode_escape, text)


def _format_value(value: object, number_format: str = "") -> str:
    if isinstance(value, float) and not value.is_integer():
        # Spreadsheets display 15 significant digits, so 0.1 + 0.2 is 0.3.
        return pad_third_decimal(f"{value:.15g}")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(int(value)).zfill(0 if number_format.strip("0") else len(number_format))
    return str(value)


def _build_grid(
    cells: SparseCells, merged_ranges: list[MergedRange], rows_by_format: Mapping[str, list[int]]
) -> Grid:
    """Convert `cells` to dense rows, copying each merged cell's value to the rows that it spans."""
    if sum(last - first for first, last, _ in merged_ranges) > _MAX_MERGED_CELLS:
        raise RaffleError(
            f"the sheet has more than {_MAX_MERGED_CELLS:,} merged cells, which is the limit"
        )
    merged_rows: dict[int, set[int]] = defaultdict(set)
    for first, last, column in merged_ranges:
        if value := cells.get(first, {}).get(column):
            # An otherwise empty row within a merged range is only layout, so it stays empty.
            for row_number in filter(cells.get, range(first + 1, last + 1)):
                cells[row_number][column] = value
                merged_rows[column].add(row_number)
    # Every row gets the table's width, as in a CSV export. Cells after a large gap are ignored.
    used_columns = sorted(set().union(*cells.values()))
    neighbours = pairwise([*used_columns, 1 << 20])
    width = next((left for left, right in neighbours if right - left > _MAX_COLUMN_GAP), -1) + 1
    row_count = min(max(cells, default=0), _MAX_SHEET_ROWS)
    sparse_rows = (cells.pop(row_number, None) for row_number in range(1, row_count + 1))
    rows = ([row.get(column, "") for column in range(width)] if row else [] for row in sparse_rows)
    chunks = map(list, batched(rows, CHUNK_ROW_COUNT, strict=False))
    return Grid(chunks, rows_by_format=rows_by_format, merged_rows=merged_rows)
