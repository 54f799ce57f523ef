"""The content of an urn's `repr`, its notebook probability table and its `explain` diagram."""

import math
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any

lazy from rich.cells import cell_len, set_cell_size

from urnkit._containers.base import join_truncated
from urnkit._containers.explain import Box, Diagram, Highlight
from urnkit._core.errors import format_value
from urnkit._samplers.base import Sampler
from urnkit._samplers.diagram import DiagramCell, DiagramRow, SearchPath

type WeightedItems = list[tuple[Any, float]]

# Widths are in terminal cells.
MAX_LINE_WIDTH = 80
MAX_DIAGRAM_ITEM_WIDTH = 16
MAX_ITEM_WIDTH = 40


def format_urn_repr(
    class_name: str, method: str, item_count: int, first_items: WeightedItems, total: float
) -> str:
    entries = join_truncated(
        f"{format_item(item)}: {format_number(weight)}" for item, weight in first_items
    )
    return f"<{format_heading(class_name, item_count, total)}, {{{entries}}}, method={method!r}>"


def format_heading(class_name: str, item_count: int, total: float) -> str:
    noun = "item" if item_count == 1 else "items"
    return f"{class_name}: {item_count:,} {noun}, total {format_number(total)}"


def build_sampler_diagram(sampler: Sampler, state: dict[str, Any], target: Any) -> Diagram:
    """`sampler` must be a copy restored from `state`: reading it may flush its pending updates."""

    def format_slot(slot: int) -> str:
        if "items" not in state:
            return str(slot)
        if slot not in item_by_slot:
            return "(removed)"
        return format_item(item_by_slot[slot], MAX_DIAGRAM_ITEM_WIDTH)

    item_by_slot = dict(zip(state.get("slots", ()), state.get("items", ()), strict=True))
    title = f"{state['method']}: total {format_number(sampler.get_total())}"
    column_count, target_limit = sampler.get_diagram_extent()
    if len(state["history"]):
        stale_weight = target_limit - sampler.get_total()
        if stale_weight > target_limit * 1e-12:
            title += f", and {format_number(stale_weight)} of stale weight from drawn items"
    path, notes = None, []
    if target is not None:
        target = as_target(target, target_limit)
        path = sampler.trace_search(target)
        notes = format_search_steps(path, target)
        if path.slot >= 0 and sampler.weights[path.slot]:
            notes.append(f"result: {format_slot(path.slot)}")
        else:
            notes.append("result: stale weight, so a draw would reject this target")
    for window_size in (16, 8, 4, 2, 1):
        start = path.column - path.column % window_size if path else 0
        columns = range(start, min(start + window_size, column_count))
        sampler_rows = sampler.build_diagram_rows(columns) if columns else []
        rows = build_box_rows(sampler_rows, columns, path, format_slot)
        window_note = f"(columns {start:,} to {columns.stop - 1:,} of {column_count:,})"
        is_complete = len(columns) == column_count
        diagram = Diagram(title, rows, notes if is_complete else [window_note, *notes])
        if all(cell_len(line) <= MAX_LINE_WIDTH for line in diagram.render_grid()):
            break
    return diagram


def as_target(target: Any, limit: float) -> float:
    if not isinstance(target, Real | Decimal):
        raise TypeError(f"target must be a real number below the total, got {format_value(target)}")
    number: Any = target
    if number != number or not (0 <= number < limit and float(number) < limit):
        raise ValueError(f"target must satisfy 0 <= target < {limit}, got {format_value(target)}")
    return float(number)


def build_box_rows(
    rows: list[DiagramRow],
    columns: range,
    path: SearchPath | None,
    format_slot: Callable[[int], str],
) -> list[tuple[str, list[Box]]]:
    """Clip the sampler's cells to `columns`, and highlight those on the search path."""

    def get_highlight(cell: DiagramCell) -> Highlight:
        if path is None or cell.start > path.column:
            return ""
        if cell.stop > path.column:
            return "selected" if cell.slot in (None, path.slot) else ""
        # The search skips a range in one step, and never visits the cells nested in it.
        is_nested = any(
            other.start <= cell.start
            and cell.stop <= other.stop
            and other.stop - other.start > cell.stop - cell.start
            for other in preceding_cells
        )
        return "" if is_nested else "skipped"

    def make_box(cell: DiagramCell) -> Box:
        text = format_slot(cell.slot or 0) if cell.amount is None else format_number(cell.amount)
        start, stop = max(cell.start, columns.start), min(cell.stop, columns.stop)
        return Box(start - columns.start, stop - columns.start, text, get_highlight(cell))

    preceding_cells = [
        cell for row in rows for cell in row.cells if path and cell.stop <= path.column
    ]
    return [(row.label, list(map(make_box, row.cells))) for row in rows if row.cells]


def format_search_steps(path: SearchPath, target: float) -> list[str]:
    lines = []
    for skipped_weights, selected_weight in path.steps:
        target = max(target - math.fsum(skipped_weights), 0.0)
        line = f"target {format_number(target)} is in " + (
            f"an interval of length {format_number(selected_weight)}"
            if selected_weight
            else "no item's interval"
        )
        if any(skipped_weights):
            terms = skipped_weights if len(skipped_weights) <= 5 else [math.fsum(skipped_weights)]
            line = f"subtract {' + '.join(map(format_number, terms))}: {line}"
        lines.append(line)
    return lines


def build_probability_table(
    class_name: str, method: str, item_count: int, first_items: WeightedItems, total: float
) -> Diagram:
    rows = [("", [Box(0, 1, "weight"), Box(1, 2, "probability")])] if first_items else []
    for item, weight in first_items:
        probability = min(weight / total, 1.0) if weight else 0.0
        probability_box = Box(1, 2, f"{100 * probability:.3g}%", bar_fraction=probability)
        rows.append((format_item(item), [Box(0, 1, format_number(weight)), probability_box]))
    title = f"{format_heading(class_name, item_count, total)}, method {method}"
    omitted_count = item_count - len(first_items)
    return Diagram(title, rows, [f"and {omitted_count:,} more"] if omitted_count > 0 else [])


def format_number(value: float) -> str:
    if value < 10**15 and value == int(value):
        return f"{value:.0f}"
    return f"{value:.1f}" if 1000 <= value < 10**7 else f"{value:.4g}"


def format_item(item: object, max_width: int = MAX_ITEM_WIDTH) -> str:
    """Truncate the item's `repr`, and escape any control characters in it."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in format_value(item))
    return text if cell_len(text) <= max_width else set_cell_size(text, max_width - 3) + "..."
