"""The description of a sampler that `explain` renders: rows of cells that span columns."""

from collections.abc import Sequence
from typing import NamedTuple


class DiagramCell(NamedTuple):
    """Spans the columns range(start, stop). Displays `amount`, or if None the item in `slot`."""

    start: int
    stop: int
    amount: float | None = None
    slot: int | None = None


class DiagramRow(NamedTuple):
    label: str
    cells: list[DiagramCell]


class SearchStep(NamedTuple):
    """The search subtracts `skipped_weights` from the target, which then lies in one interval."""

    skipped_weights: Sequence[float]
    interval_weight: float


class SearchPath(NamedTuple):
    column: int
    slot: int  # a draw would reject the target if this is -1 or a slot of zero weight
    steps: list[SearchStep]


def build_row_pair(
    weight_label: str, cells: list[DiagramCell], item_label: str
) -> list[DiagramRow]:
    """Return a row of the cells' weights, and a row of the corresponding items."""
    return [
        DiagramRow(weight_label, cells),
        DiagramRow(item_label, [cell._replace(amount=None) for cell in cells]),
    ]


def build_weight_rows(
    columns: range, slots: Sequence[int], weights: Sequence[float]
) -> list[DiagramRow]:
    """Return the "weight" and "item" rows, with one slot per column."""
    stops = range(columns.start + 1, columns.stop + 1)
    cells = list(map(DiagramCell, columns, stops, weights, slots, strict=True))
    return build_row_pair("weight", cells, "item")


def find_overlapping_blocks(columns: range, block_size: int) -> range:
    """Return the indices of the blocks of `block_size` columns that overlap `columns`."""
    return range(columns.start // block_size, (columns.stop - 1) // block_size + 1)
