"""A script that reads a workbook with calamine, in a process whose memory is limited.

calamine allocates every cell of a sheet's bounding box, and aborts the process if that fails, so
one distant or repeated cell in a tiny file can take gigabytes. This script does not import urnkit,
so it starts quickly. The standard streams carry pickles:

1. It receives the workbook's bytes, and sends each sheet's visibility by name.
2. It receives `(sheet name, False)`, and sends whether the sheet has cells; or it receives
   `(sheet name, True)`, and sends the merged ranges, lists of rows, and an empty list.

It sends an exception in place of any reply if the workbook is invalid.
"""

import io
import pickle
import sys
from collections.abc import Iterator
from itertools import batched
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetVisibleEnum

# The limits are a base plus a multiple of the file's size, which allows for compression.
_BASE_MEMORY_BYTES = 700 << 20
_BASE_OUTPUT_BYTES = 4 << 20
_BYTES_PER_FILE_BYTE = 200
_ODS_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def _limit_memory(byte_count: int) -> None:
    if sys.platform == "linux":  # Other systems do not enforce RLIMIT_AS.
        import resource

        limits = set(resource.getrlimit(resource.RLIMIT_AS)) - {resource.RLIM_INFINITY}
        resource.setrlimit(resource.RLIMIT_AS, (min({byte_count, *limits}),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _generate_replies(data: bytes) -> Iterator[object]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    yield {
        sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in workbook.sheets_metadata
    }
    while not (request := pickle.load(sys.stdin.buffer))[1]:
        yield workbook.get_sheet_by_name(request[0], load_merged_cells=False).end is not None
    try:
        sheet = workbook.get_sheet_by_name(request[0], load_merged_cells=True)
        yield [(top + 1, bottom + 1, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
    except MergedCellsNotSupported:
        sheet = workbook.get_sheet_by_name(request[0], load_merged_cells=False)
        yield _find_ods_merges(data, request[0])
    yield from map(list, batched(_iter_rows(sheet), 100, strict=False))
    yield []


def _iter_rows(sheet: Any) -> Iterator[tuple[int, dict[int, object]]]:
    """Yield the row number and the cells, by column index, of each nonempty row."""
    for row_number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.end else (), 1):
        if row.count("") < len(row):
            yield (
                row_number,
                {
                    index: "#ERROR!" if isinstance(value, CellError) else value
                    for index, value in enumerate(row, sheet.end[1] + 1 - len(row))
                    if value != ""
                },
            )


def _find_ods_merges(data: bytes, sheet_name: str) -> list[tuple[int, int, int]]:
    """Return (first row number, last row number, column index) for each vertical merge."""
    archive, marker, tail = ZipFile(io.BytesIO(data)), b"number-rows-spanned", b""
    # Searching is much faster than parsing, and most sheets have no merged cells.
    with archive.open("content.xml") as content:
        while marker not in (tail := tail[-len(marker) :] + (block := content.read(1 << 20))):
            if not block:
                return []
    merges: list[tuple[int, int, int]] = []
    is_selected, row_number, next_row_number, column_index = False, 0, 1, 0

    def handle_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_selected, row_number, next_row_number, column_index
        match tag.removeprefix(_ODS_TABLE):
            case "table":
                is_selected, next_row_number = attributes.get(f"{_ODS_TABLE}name") == sheet_name, 1
            case "table-row":
                row_number, column_index = next_row_number, 0
                next_row_number += int(attributes.get(f"{_ODS_TABLE}number-rows-repeated", 1))
            case "table-cell" | "covered-table-cell" if is_selected:
                if (span := int(attributes.get(f"{_ODS_TABLE}number-rows-spanned", 1))) > 1:
                    merges.append((row_number, row_number + span - 1, column_index))
                column_index += int(attributes.get(f"{_ODS_TABLE}number-columns-repeated", 1))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = handle_element
    with archive.open("content.xml") as content:
        parser.ParseFile(content)
    return merges


def main() -> None:
    data = pickle.load(sys.stdin.buffer)
    allowance = _BYTES_PER_FILE_BYTE * len(data)
    _limit_memory(_BASE_MEMORY_BYTES + allowance)
    remaining_bytes = _BASE_OUTPUT_BYTES + allowance
    try:
        for reply in map(pickle.dumps, _generate_replies(data)):
            if (remaining_bytes := remaining_bytes - len(reply)) < 0:
                return
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
    except MemoryError:
        return
    except BaseException as error:  # A Rust panic is not an `Exception`.
        pickle.dump(ValueError(str(error)), sys.stdout.buffer)


if __name__ == "__main__":
    main()
