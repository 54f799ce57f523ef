"""Table output for a terminal. Importing this module loads Rich."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.bar import Bar
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from urnkit.raffle._formatting import escape_control_characters, format_fraction

_NUMERIC_COLUMNS = ("place", "tickets", "chance")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with status 1, which means a failed verification.


def print_table(records: list[dict[str, Any]], columns: Sequence[str]) -> None:
    console = _Console()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for key in columns:
        heading = "Name" if key == "label" else key.title()
        is_numeric = key in _NUMERIC_COLUMNS
        table.add_column(
            heading, justify="right" if is_numeric else "left", no_wrap=is_numeric, overflow="fold"
        )
    has_bars = "chance" in columns and not console.options.ascii_only
    max_probability = max(record["chance"] for record in records) if has_bars else 0
    for record in records:
        # Rich interprets [markup] and :emoji: codes in a `str`, but not in a `Text`.
        cells: list[RenderableType] = [Text(_format_cell(key, record[key])) for key in columns]
        if has_bars:
            cells.append(
                Bar(max_probability, 0, record["chance"], width=console.width // 4, color="cyan")
            )
        table.add_row(*cells, style="dim" if record.get("result") == "waitlist" else None)
    console.print(table)


def _format_cell(key: str, value: Any) -> str:
    if key == "tickets":
        return f"{value:,f}"
    if key == "chance":
        return format_fraction(value, decimals=2)
    return "" if value is None else escape_control_characters(str(value))
