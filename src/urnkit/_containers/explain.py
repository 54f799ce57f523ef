"""`Diagram`: a grid of boxes, rendered as text or HTML. The HTML escapes all labels."""

from typing import Literal, NamedTuple
lazy from html import escape

lazy from rich.cells import cell_len

type Highlight = Literal["", "skipped", "selected"]
BRACKETS = frozendict({"": ("[ ", " ]"), "skipped": ("[>", ">]"), "selected": ("[*", "*]")})
BRACKETS_WIDTH = 4
# The colors are translucent, so that they work on both light and dark backgrounds.
BOX_STYLES = frozendict(
    {
        "": "border:1px solid #8888",
        "skipped": "border:1px solid #8888;background:#8884",
        "selected": "border:2px solid #e8830c;background:#e8830c40;font-weight:bold",
    }
)
TABLE_STYLE = "border-collapse:collapse;margin:.4em 0;color:inherit;font:inherit"


class Box(NamedTuple):
    """A cell that spans the columns in `range(start, stop)`."""

    start: int
    stop: int
    text: str
    highlight: Highlight = ""
    bar_fraction: float = 0.0  # the fraction of its width that a bar fills, in HTML only


class Diagram:
    """Labeled rows of boxes. Its `repr` is text, and a notebook displays it as an HTML table."""

    def __init__(self, title: str, rows: list[tuple[str, list[Box]]], notes: list[str]) -> None:
        self.title, self.rows, self.notes = title, rows, notes

    def render_grid(self) -> list[str]:
        """Return one line of text for each row."""
        boxes = [box for _, row in self.rows for box in row]
        widths = [0] * max((box.stop for box in boxes), default=0)
        for box in sorted(boxes, key=lambda box: box.stop - box.start):
            extra_width = cell_len(box.text) + BRACKETS_WIDTH - sum(widths[box.start : box.stop])
            widths[box.stop - 1] += max(extra_width, 0)
        margin, lines = max((cell_len(label) for label, _ in self.rows), default=0) + 2, []
        for label, row in self.rows:
            line = label
            for box in row:
                opening, closing = BRACKETS[box.highlight]
                padding = sum(widths[box.start : box.stop]) - BRACKETS_WIDTH - cell_len(box.text)
                centered_text = " " * (padding // 2) + box.text + " " * (padding - padding // 2)
                line += " " * (margin + sum(widths[: box.start]) - cell_len(line))
                line += opening + centered_text + closing
            lines.append(line)
        return lines

    def __repr__(self) -> str:
        return "\n".join([self.title, *self.render_grid(), *self.notes])

    def _repr_html_(self) -> str:
        rows = "".join(render_html_row(label, row) for label, row in self.rows)
        notes = "".join(f"<div>{escape(note)}</div>" for note in self.notes)
        table = f'<table style="{TABLE_STYLE}">{rows}</table>'
        return f'<div style="overflow-x:auto"><div>{escape(self.title)}</div>{table}{notes}</div>'


def render_html_row(label: str, boxes: list[Box]) -> str:
    cells, column = [], 0
    for box in boxes:
        if box.start > column:
            cells.append(f'<td colspan="{box.start - column}" style="border:0"></td>')
        style = f"{BOX_STYLES[box.highlight]};padding:.2em .6em;text-align:center;white-space:pre"
        if box.bar_fraction:
            gradient = f"linear-gradient(to right,#3b8fd970 {box.bar_fraction:.1%},transparent 0)"
            style += f";min-width:9em;background:{gradient}"
        text = f"<bdi>{escape(box.text)}</bdi>"
        cells.append(f'<td colspan="{box.stop - box.start}" style="{style}">{text}</td>')
        column = box.stop
    style = "border:0;padding:.2em .6em;text-align:right;font-weight:normal;white-space:pre"
    header = f'<th scope="row" style="{style}"><bdi>{escape(label)}</bdi></th>'
    return f'<tr style="background:none">{header}{"".join(cells)}</tr>'
