"""Evaluation of the conditional formats of a worksheet that strike rows through."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from openpyxl.utils import column_index_from_string

type SparseCells = dict[int, dict[int, str]]
"""The nonempty cells, by 1-based row number and 0-based column index."""
_LITERAL = r'"[^"]*"|-?\d+|TRUE|FALSE'
_CELL = r"\$?(?P<column>[A-Z]{1,3})(?P<row>\d+)"
_COMPARISON = re.compile(rf"{_CELL}(?: *(?P<operator>=|<>) *(?P<literal>{_LITERAL}))?")
_OPERATORS = {"equal": "=", "notEqual": "<>"}


def find_struck_rows(
    formats: Iterable[Any], styles: Any, cells: SparseCells
) -> tuple[set[int], set[int]]:
    """Return the rows that are struck through, and the rows under a rule that is too complex."""
    struck_rows: set[int] = set()
    undecided_rows: set[int] = set()
    for conditional_format in formats:
        areas = conditional_format.sqref.ranges
        for rule in conditional_format.rules:
            font = None if rule.dxfId is None else styles[rule.dxfId].font
            for area in areas if font and font.strike else ():
                origin = min((other.min_row, other.min_col) for other in areas)
                for row_number, is_struck in _evaluate_rule(rule, area, origin, cells):
                    if is_struck is not False:
                        (struck_rows if is_struck else undecided_rows).add(row_number)
    return struck_rows, undecided_rows - struck_rows


def _evaluate_rule(
    rule: Any, area: Any, origin: tuple[int, int], cells: SparseCells
) -> Iterator[tuple[int, bool | None]]:
    """Yield each row number in `area`, and whether `rule` holds for a nonempty cell of that row.

    A rule's formula is written for the cell at `origin`, a 1-based (row, column).
    """
    row_numbers = range(area.min_row, min(area.max_row, next(reversed(cells), 0)) + 1)
    for row_number in filter(cells.get, row_numbers):
        indices = [
            index for index in cells[row_number] if area.min_col <= index + 1 <= area.max_col
        ]
        results = {_evaluate_cell(rule, cells, row_number, index, origin) for index in indices}
        yield row_number, True in results or (None if None in results else False)


def _evaluate_cell(
    rule: Any,
    cells: Mapping[int, Mapping[int, str]],
    row_number: int,
    index: int,
    origin: tuple[int, int],
) -> bool | None:
    formula, text = "".join(rule.formula[:1]), cells[row_number][index]
    if rule.type == "containsText" and rule.text and not {*rule.text} & {*"*?~"}:
        return rule.text.casefold() in text.casefold()
    if rule.type == "cellIs" and rule.operator in _OPERATORS and re.fullmatch(_LITERAL, formula):
        operator, literal = _OPERATORS[rule.operator], formula
    elif rule.type == "expression" and (match := _COMPARISON.fullmatch(formula)):
        offset = 0 if formula[0] == "$" else index + 1 - origin[1]
        row = cells.get(row_number + int(match["row"]) - origin[0], {})
        text = row.get(column_index_from_string(match["column"]) - 1 + offset, "")
        operator, literal = match["operator"], match["literal"]
        if not operator:
            return {"": False, "False": False, "0": False, "True": True, "1": True}.get(text)
    else:
        return None
    # An empty cell equals 0 and FALSE.
    is_equal = text.casefold() == literal.strip('"').casefold() or (
        not text and literal in ("0", "FALSE")
    )
    return is_equal == (operator == "=")
