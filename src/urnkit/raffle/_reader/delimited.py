"""Parsing of delimited text, or a list with one name on each line, into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import webencodings  # type: ignore[import-untyped]

from urnkit.raffle._errors import OptionError, RaffleError, make_row_error
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._normalization import normalize_text
from urnkit.raffle._reader.chat_log import CHAT_DELIMITER, detect_chat_log, parse_chat_log
from urnkit.raffle._reader.errors import make_option_hint_error
from urnkit.raffle._reader.options import DELIMITERS
from urnkit.raffle._reader.patterns import NAME_HEADING, is_data_value, matches_pattern
from urnkit.raffle._reader.table import EntryTable

type Row = Sequence[str]
MAX_CELL_LENGTH = 10_000
MAX_COLUMNS = 16_384
# Small enough for a chunk to stay in the CPU cache and not trigger the garbage collector.
CHUNK_ROW_COUNT = 500
# A noncharacter, used as the delimiter of a single-column file so that `csv` still unquotes it.
_SINGLE_COLUMN_DELIMITER = "\uffff"
_CELL_LENGTH_MESSAGE = f"a cell has more than {MAX_CELL_LENGTH:,} characters, which is the limit"
_UNMATCHED_QUOTE_MESSAGE = (
    "a quotation mark is unmatched, or has text after it; remove it, or put quotes "
    'around the whole cell and write it twice ("")'
)
_ENCODING_FILE_FIX = 'save the file as "CSV UTF-8"'
_ENCODING_OPTION_FIX = (
    "pass --encoding, such as cp932 (Japanese Excel), cp1252 (Western Excel) or utf-16-le"
)


@dataclass
class Grid:
    """A parsed text file or worksheet."""

    chunks: Iterator[list[list[str]]]
    """All rows, including blank ones, so that a row's position gives its row number."""
    get_fraction_read: Callable[[], float] = lambda: 1.0
    delimiter: str = ""
    rows_by_format: Mapping[str, list[int]] = field(default_factory=dict)
    """The numbers of a workbook's "hidden", "struck", "corrected" and "bold" rows."""
    merged_rows: Mapping[int, set[int]] = field(default_factory=dict)
    """By column index, the numbers of the rows whose cell is merged with the cell above."""


def count_nonempty(row: Row) -> int:
    return sum(map(bool, row))


def is_comment(row: Row) -> bool:
    """Return whether `row` starts with a comment sign, or a code fence as in text from a chat."""
    return re.match(r"```|#(?!\d|[A-Z/0]+[!?]|N/A)", row[0]) is not None


def find_modal_width(rows: Iterable[Row]) -> int:
    """Return the most common length of the rows with several nonempty cells, or 1 if none."""
    widths = Counter(len(row) for row in rows if count_nonempty(row) > 1 and not is_comment(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def check_row_size(row_number: int, row: Row) -> None:
    if len(row) > MAX_COLUMNS:
        problem = f"the row has more than {MAX_COLUMNS:,} cells, which is the limit"
        raise make_row_error(row_number, problem)
    if max(map(len, row)) > MAX_CELL_LENGTH:
        raise make_row_error(row_number, _CELL_LENGTH_MESSAGE)


def read_delimited_text(data: bytes, table: EntryTable) -> Grid:
    reading = table.reading
    encoding = reading.encoding or webencodings.decode(data[:4], "utf-8")[1].name
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    except LookupError:
        raise OptionError(
            f"--encoding {quote_text(encoding)} is not an encoding; "
            f"{_ENCODING_OPTION_FIX}, or {_ENCODING_FILE_FIX}"
        ) from None

    def read_chunk[T](items: Iterator[T], previous_row_count: int) -> list[T]:
        chunk: list[T] = []
        try:
            chunk.extend(islice(items, CHUNK_ROW_COUNT))
        except UnicodeError as error:
            undecoded_size = 0
            if isinstance(error, UnicodeDecodeError):
                undecoded_size = len(error.object) - error.start
            row_number = data.count(b"\n", 0, max(0, lines.buffer.tell() - undecoded_size)) + 1
            raise _make_encoding_error(row_number, f"the text is not {encoding.upper()}") from None
        except csv.Error as error:
            problem = _UNMATCHED_QUOTE_MESSAGE
            if "limit" in str(error):  # `csv` has no exception type for its field size limit.
                problem = f"{_CELL_LENGTH_MESSAGE}, or {problem}"
            raise make_row_error(previous_row_count + len(chunk) + 1, problem) from None
        return chunk

    first_line, *head_lines = read_chunk(lines, 0) or [""]
    if first_line.count("\0") > 1:
        raise _make_encoding_error(1, "the file contains null bytes, so it is not plain text")
    declaration = re.fullmatch(r'\ufeff?"?sep=([\t;,|])"?\s*', first_line)
    head_lines.insert(0, "\n" if declaration else first_line.removeprefix("\ufeff"))
    delimiter = reading.delimiter or (
        declaration[1] if declaration else _detect_delimiter(head_lines)
    )
    if not (reading.delimiter or reading._get_referenced_headings()):
        option_values = {"\t": "tab", _SINGLE_COLUMN_DELIMITER: "none"}
        detect_chat_log(table, head_lines, option_values.get(delimiter, delimiter))
    if table.reading.delimiter == CHAT_DELIMITER:
        table.reading = replace(table.reading, header=False)
        rows = parse_chat_log(table, head_lines, chain(head_lines, lines))
        delimiter = ""
    else:
        delimiter = DELIMITERS.get(delimiter, delimiter)
        rows = _parse_rows(chain(head_lines, lines), delimiter, strict=True)

    def iter_chunks() -> Iterator[list[list[str]]]:
        row_count = 0
        while chunk := read_chunk(rows, row_count):
            row_count += len(chunk)
            yield chunk

    return Grid(
        iter_chunks(),
        lambda: lines.buffer.tell() / (len(data) or 1),
        delimiter or _SINGLE_COLUMN_DELIMITER,
    )


def _make_encoding_error(row_number: int, problem: str) -> RaffleError:
    return make_option_hint_error(
        row_number, problem, file_fix=_ENCODING_FILE_FIX, option_fix=_ENCODING_OPTION_FIX
    )


def _parse_rows(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    if not delimiter:
        return ([line.rstrip("\r\n")] for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _detect_delimiter(head_lines: list[str]) -> str:
    """Return the delimiter that yields a header, or else the most rows of equal width."""
    lines = [line for line in head_lines if line.strip()][:100]
    best_delimiter, best_score = _SINGLE_COLUMN_DELIMITER, (False, 0, False)
    # The first delimiter wins a tie. The comma comes late because cells often contain commas.
    for delimiter in filter("".join(lines).__contains__, "\t;,|"):
        rows = []
        with suppress(csv.Error):  # Reported with its row number once the delimiter is known.
            for row in _parse_rows(lines, delimiter, strict=False):
                if len(row) > MAX_COLUMNS:
                    return delimiter
                rows.append(list(map(normalize_text, row[:50])))
        data_rows = [row for row in rows if any(row) and not is_comment(row)]
        split_rows = [row for row in data_rows if count_nonempty(row) > 1]
        top_cells = (cell for row in rows[:9] if count_nonempty(row) > 1 for cell in row)
        has_header = any(matches_pattern(NAME_HEADING, cell) for cell in top_cells)
        has_values = any(is_data_value(cell) for row in split_rows for cell in row)
        # In a file of text only, "Lee, Ann" is one name, as is an occasional line that happens to
        # contain the delimiter.
        spaced_line_count = sum(f"{delimiter} " in line for line in lines)
        is_punctuation = delimiter in ",|" and spaced_line_count >= len(split_rows)
        is_occasional = 2 * len(split_rows) <= len(data_rows)
        if not has_header and not has_values and (is_punctuation or is_occasional):
            split_rows = []
        widths = [len(row) for row in split_rows]
        # A single column of names may have been saved with empty columns next to it.
        is_padded = all(
            len(row) > 1 and count_nonempty(row) == 1 for row in data_rows[1:] or data_rows
        )
        score = (has_header, widths.count(find_modal_width(rows)) or int(is_padded), has_values)
        if score > best_score:
            best_delimiter, best_score = delimiter, score
    return best_delimiter
