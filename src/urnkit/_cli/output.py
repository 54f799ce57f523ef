"""Output of a report as a table, plain text, CSV or JSON.

User-supplied text is escaped, so that it cannot act as a terminal code or a spreadsheet formula.
"""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from urnkit._cli.terminal import print_paragraph, print_to_stderr
from urnkit.raffle._formatting import FORMULA_SIGNS, escape_control_characters
lazy from urnkit._cli.rich_table import print_table

_MAX_TABLE_ROWS = 2000  # Rich lays out every row before it prints the first.
# A spreadsheet may also start a new cell at a semicolon.
_FORMULA_START = re.compile(rf'(^|;)(?=[\s"]*[{FORMULA_SIGNS}])')


@dataclass
class Report:
    """A command's output, with the data for every format."""

    records: list[dict[str, Any]]
    """The rows of the CSV and table formats."""
    build_json: Callable[[], object]
    """Returns the document of the JSON format."""
    plain_lines: Iterable[str]
    table_columns: Sequence[str] = ()
    """The keys of `records` that a table shows. If empty, `plain_lines` replace the table."""
    plain_stderr_lines: Sequence[str] = ()
    """Details that `plain_lines` omit, which the plain format prints to standard error."""
    footer: Sequence[str] = ()
    """Details that `records` omit: printed below a table, or else to standard error."""
    notes: Sequence[str] = ()
    exit_status: int = 0


def print_report(report: Report, output_format: str | None) -> None:
    if output_format is None:
        fits_table = len(report.records) <= _MAX_TABLE_ROWS
        output_format = "table" if sys.stdout.isatty() and fits_table else "plain"
    for note in report.notes:
        print_paragraph(f"note: {note}")
    if output_format == "json":
        document = report.build_json()
        text = json.dumps(document, ensure_ascii=False, indent=2, default=_convert_decimal)
        _write_lines(text.split("\n"))
    elif output_format == "table" and report.table_columns:
        print_table(report.records, report.table_columns)
        _write_lines(report.footer)
    else:
        # The footer has the seed. Print it first, so that a broken pipe cannot lose it.
        is_csv = output_format in ("csv", "excel-csv")
        detail_lines = () if is_csv else report.plain_stderr_lines
        for line in (*report.footer, *detail_lines):
            print_to_stderr(line)
        if output_format == "excel-csv":
            sys.stdout.write("\ufeff")  # Without a byte-order mark, Excel does not assume UTF-8.
        if is_csv:
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(report.records[0])
            writer.writerows(map(_format_csv_cell, record.values()) for record in report.records)
        else:
            _write_lines(report.plain_lines)


def _write_lines(lines: Iterable[str]) -> None:
    # Reports escape the tabs inside each cell, so any remaining tab is a column separator.
    sys.stdout.writelines(
        "\t".join(map(escape_control_characters, line.split("\t"))) + "\n" for line in lines
    )


def _format_csv_cell(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str):
        return _FORMULA_START.sub(r"\1'", escape_control_characters(value))
    return value


def _convert_decimal(value: Decimal) -> float:
    return int(value) if value == int(value) else float(value)
