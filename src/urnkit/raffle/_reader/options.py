"""The reading options, which resolve the ambiguities of an entry file."""

import operator
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

from urnkit.raffle._errors import Choice, OptionError
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._io import Path
from urnkit.raffle._normalization import make_comparison_key
from urnkit.raffle._reader.number_parsing import DECIMAL_MARKS, parse_number, strip_currency
from urnkit.raffle._ticket_counts import is_within_digit_limit

type OptionValues = str | int | Sequence[str | int] | None
type RowSelectors = list[range | str]
"""Ranges of row numbers in the file, and members of `ROW_KINDS`."""
ROW_KINDS = (
    "hidden",
    "struck",
    "corrected",
    "unseen",
    "sparse",
    "blank",
    "remarked",
    "copies",
    "conditional",
)
DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "none": "", "chat": "chat"}
OPTION_CHOICES = {
    "decimal": (".", ","),
    "repeats": ("add", "once", "latest"),
    "namesakes": ("join", "split"),
}
_ROW_SELECTOR = re.compile("|".join([r"(\d{1,9})(?:-(\d{1,9}))?", *ROW_KINDS]))


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Options for reading an entry file.

    Each parameter is the command-line option of the same name. A column is a heading, in any
    letter case, or a number counted from 1. Rows are numbered as in a spreadsheet, and written
    like ``4`` or ``"1-3,9"``. An option that may be repeated takes one value or a list.

    Parameters
    ----------
    name : column or list of columns, optional
        The names to publish. Several columns are joined.
    id : column or list of columns, optional
        The columns that identify a person.
    weight : column or list of columns, optional
        The ticket counts. Several columns are added up.
    equal : bool, default False
        Whether each person has one ticket.
    per_row : bool, default False
        Whether each row is one ticket.
    repeats : {"add", "once", "latest"}, optional
        Whether to count all of a person's rows in a pool, only the first, or only the latest.
    person : rows or list of rows, optional
        Rows that belong to one person, who has no other rows.
    namesakes : {"join", "split"}, optional
        Whether other rows that may be the same person are one person or several.
    where : str or list of str, optional
        Conditions of the form ``"COL=VALUE"`` or ``"COL!=VALUE"`` that select the rows.
    ignore : column or list of columns, optional
        Columns that do not affect the draw.
    ignore_rest : bool, default False
        Whether to ignore all other columns, except statuses, products and words such as Refunded.
    header : bool, optional
        Whether the first row is a header or title. By default, this is inferred.
    keep_rows, drop_rows : rows or list of rows, optional
        Rows to count, or to leave out. A category such as ``"hidden"`` is also accepted.
    delimiter : str, optional
        A punctuation mark, ``"tab"``, ``"space"``, ``"none"``, or ``"chat"`` for a chat log.
    encoding : str, optional
        The text encoding, if it is not UTF-8 or UTF-16.
    sheet : str, optional
        The sheet to read from a workbook.
    decimal : {".", ","}, optional
        The decimal mark.
    numbers : column, optional
        Paper ticket numbers, such as ``17``, ``0001-0020`` or ``3, 8-9``.
    by : column, optional
        The column whose values divide the raffle into independent draws, called pools.
    tier : column, optional
        The priority groups, lowest number first. For words, give their order: ``"COL=A,B"``.
    cap : int, optional
        The maximum number of tickets for one person in each pool.
    exclude : path or list of paths, optional
        Entry files of people to leave out, or receipts whose winners to leave out.
    spare_rows : rows or list of rows, optional
        Rows to keep although they match `exclude`.
    first_number, last_number : column, optional
        Each row's first and last paper ticket number. Give both or neither.
    bundle : str or list of str, optional
        The tickets for each unit of a product, as in ``"Book of 5=5"``.
    ticket_price : str, float or decimal.Decimal, optional
        The price of one ticket, by which the amounts paid are divided.

    Raises
    ------
    RaffleError
        If a value is invalid, or if two options conflict.

    Examples
    --------
    >>> from urnkit import raffle
    >>> reading = raffle.Reading(equal=True, where="name!=Ann Lee")
    >>> len(raffle.load("docs/examples/entries.csv", reading=reading).odds())
    7
    """

    name: OptionValues = None
    id: OptionValues = None
    weight: OptionValues = None
    equal: bool = False
    per_row: bool = False
    repeats: str | None = None
    person: OptionValues = None
    namesakes: str | None = None
    where: OptionValues = None
    ignore: OptionValues = None
    ignore_rest: bool = False
    header: bool | None = None
    keep_rows: OptionValues = None
    drop_rows: OptionValues = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    numbers: str | int | None = None
    by: str | int | None = None
    tier: str | int | None = None
    cap: int | None = None
    exclude: Path | Sequence[Path] | None = None
    spare_rows: OptionValues = None
    first_number: str | int | None = None
    last_number: str | int | None = None
    bundle: OptionValues = None
    ticket_price: str | float | Decimal | None = None

    def __post_init__(self) -> None:
        if self.cap is not None and operator.index(self.cap) < 1:
            raise OptionError(f"--cap must be 1 or more, not {self.cap}")
        for field, allowed_values in OPTION_CHOICES.items():
            if (value := getattr(self, field)) not in (None, *allowed_values):
                expected = " or ".join(map(quote_text, allowed_values))
                raise OptionError(f"--{field} must be {expected}, not {quote_text(str(value))}")
        is_punctuation = re.fullmatch(r'[^"\w\r\n]', str(self.delimiter))
        if self.delimiter not in (None, *DELIMITERS) and not is_punctuation:
            raise OptionError(
                "--delimiter must be one punctuation mark, or tab, space, none or chat, "
                f"not {quote_text(str(self.delimiter))}"
            )
        for condition in to_string_list(self.where):
            if "=" not in condition:
                raise OptionError(
                    f"--where {quote_text(condition)} must be COL=VALUE or COL!=VALUE"
                )
        for field in ("keep_rows", "drop_rows", "spare_rows", "person"):
            parse_row_selectors(getattr(self, field), f"--{field.replace('_', '-')}")
        self._validate_ticket_options()

    def _validate_ticket_options(self) -> None:
        if (self.first_number is None) != (self.last_number is None):
            raise OptionError("give both --first-number and --last-number, or neither")
        if self._count_ticket_options() > 1:
            raise OptionError(
                "give only one of --weight, --numbers, --equal and --per-row"
                if self.first_number is None
                else "with --first-number, leave out --weight, --numbers, --equal and --per-row"
            )
        if self.equal and self.repeats == "add":
            raise OptionError("--equal gives each person one ticket; leave out --repeats add")
        ignores_counts = self.equal or (self.numbers, self.first_number) != (None, None)
        if self._parse_bundles() and ignores_counts:
            raise OptionError("with --bundle, leave out --equal, --numbers and --first-number")
        if self._parse_ticket_price() and (ignores_counts or self.per_row or self.bundle):
            raise OptionError(
                "with --ticket-price, leave out --bundle, --equal, --per-row, --numbers and "
                "--first-number"
            )

    def __bool__(self) -> bool:
        """Return whether any option is set."""
        return self.header is False or any(vars(self).values())

    def answered(self, choice: Choice) -> Self:
        """Return a copy of these options with a choice applied.

        Parameters
        ----------
        choice : Choice
            One of the choices of a `Doubt` or a `Question`.

        Returns
        -------
        Reading
            The new options. The choice extends options that may be repeated, and replaces others.

        Raises
        ------
        RaffleError
            If the choice conflicts with these options.

        Notes
        -----
        This reads no file. Pass the result to `load`, `read` or `verify`.

        Examples
        --------
        >>> from urnkit import raffle
        >>> [doubt] = raffle.read("docs/examples/orders.csv").doubts
        >>> raffle.Reading().answered(doubt.choices[1]).name
        ['Shipping Name']
        """
        extended_lists = {
            field: to_string_list(getattr(self, field)) + value
            for field, value in choice.answer.items()
            if isinstance(value, list)
        }
        return replace(self, **dict[str, Any](choice.answer | extended_lists))

    def _count_ticket_options(self) -> int:
        has_weight, has_numbers = bool(to_string_list(self.weight)), self.numbers is not None
        return (
            has_weight + self.equal + self.per_row + has_numbers + (self.first_number is not None)
        )

    def _parse_bundles(self) -> dict[str, int]:
        """Return the tickets for each unit of a product, by the product's comparison key."""
        sizes: dict[str, int] = {}
        for text in to_string_list(self.bundle):
            if not (match := re.fullmatch(r"(\s*\S.*)=\s*(\d{1,9})\s*", text)):
                raise OptionError(
                    f'--bundle {quote_text(text)} must be PRODUCT=TICKETS, such as "Book of 5=5"'
                )
            if sizes.setdefault(make_comparison_key(match[1]), int(match[2])) != int(match[2]):
                raise OptionError(f"--bundle gives {quote_text(match[1])} twice; give it once")
        return sizes

    def _parse_ticket_price(self) -> Decimal | None:
        if self.ticket_price is None:
            return None
        [text] = strip_currency([str(self.ticket_price).strip()])
        marks = self.decimal or DECIMAL_MARKS
        marks = marks if isinstance(self.ticket_price, str) else "."
        prices = {price for mark in marks if (price := parse_number(text, mark)) is not None}
        if len(prices) != 1 or min(prices) <= 0 or not is_within_digit_limit(min(prices)):
            raise OptionError(
                "--ticket-price must be an amount above 0 with no thousands separator, "
                f"such as 2.50 or 1000, not {quote_text(str(self.ticket_price))}"
            )
        return prices.pop()

    def _parse_conditions(self) -> list[tuple[str, bool, str]]:
        """Return each `where` condition as (column, whether the cell must equal value, value)."""
        parts = [condition.partition("=") for condition in to_string_list(self.where)]
        return [(left.removesuffix("!"), not left.endswith("!"), value) for left, _, value in parts]

    def _get_tier_columns(self) -> list[str]:
        return [text.partition("=")[0] for text in to_string_list(self.tier)]

    def _get_referenced_headings(self) -> list[str]:
        """Return the columns that the options specify by heading rather than by number."""
        values = [self.name, self.id, self.weight, self.ignore, self.numbers, self.by]
        values += [self.first_number, self.last_number]
        values += [self._get_tier_columns(), [column for column, _, _ in self._parse_conditions()]]
        columns = (column for value in values for column in to_string_list(value))
        return [column for column in columns if not column.isdecimal()]


def to_string_list(value: OptionValues | Path | Sequence[Path]) -> list[str]:
    return list(map(str, [value] if isinstance(value, str | int | os.PathLike) else value or ()))


def parse_row_selectors(value: OptionValues, option_name: str = "a row option") -> RowSelectors:
    """Parse a value such as "1-3,9,hidden". `option_name` is used in the error message."""
    selectors: RowSelectors = []
    for part in re.findall(r"[^,\s]+", ",".join(to_string_list(value))):
        match = _ROW_SELECTOR.fullmatch(part)
        if match and match[1]:
            selectors.append(range(int(match[1]), int(match[2] or part) + 1))
        else:
            selectors.append(part)
        if not match or not selectors[-1]:
            expected = f"rows such as 4 or 1-3,9, or one of {', '.join(ROW_KINDS)}"
            raise OptionError(f"{option_name} takes {expected}; got {quote_text(part)}")
    return selectors


def is_row_selected(row_number: int, selectors: RowSelectors) -> bool:
    return any(row_number in selector for selector in selectors if isinstance(selector, range))
