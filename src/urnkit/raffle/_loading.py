"""Construction of a `Raffle` from an entry file, a public list, ranges or a mapping."""

import io
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from numbers import Real

from urnkit.raffle._documents import parse_document, parse_entrants, parse_rules
from urnkit.raffle._draw import Raffle
from urnkit.raffle._entrants import Entrants
from urnkit.raffle._errors import RaffleError
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._io import Path, ProgressCallback, attach_file_name, is_json, read_input_bytes
from urnkit.raffle._normalization import make_comparison_key, mask_email_addresses, normalize_text
from urnkit.raffle._reader.options import Reading
from urnkit.raffle._reader.prizes import read_prizes
from urnkit.raffle._reader.review import Review, build_review
from urnkit.raffle._reader.table import EntryTable
from urnkit.raffle._rules import Pool, Rules, ensure_list, normalize_public_text
from urnkit.raffle._ticket_counts import (
    DIGIT_LIMIT_MESSAGE,
    convert_to_units,
    is_within_digit_limit,
)
from urnkit.raffle._ticket_ranges import find_duplicate_number, parse_ticket_ranges

type Source = Review | Raffle
"""A file that has been read: an entry file, which has no rules yet, or a public list."""

# The cells of a small file are kept, so that `describe_shared_names` can suggest a column.
_MAX_KEPT_BYTES = 1 << 20


def load(
    path: Path,
    *,
    k: int | None = None,
    prizes: Sequence[str] = (),
    prize_file: Path | None = None,
    per_ticket: bool = False,
    title: str | None = None,
    reading: Reading | None = None,
    progress: ProgressCallback | None = None,
) -> Raffle:
    """Read a raffle from an entry file or a public list.

    A public list includes its rules, so other arguments may not contradict them.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input.
    k : int, optional
        The number of winners in each pool. By default, it is the number of prizes, or 1.
    prizes : sequence of str, optional
        The prizes of each pool, best first.
    prize_file : str or path-like, optional
        In place of `k` and `prizes`, a file with a ``prize`` column, and optionally ``quantity``
        and ``pool`` columns.
    per_ticket : bool, default False
        Whether a draw removes only the drawn ticket, so that a person can win again. Ticket counts
        must then be integers.
    title : str, optional
        The public title. Draws with different titles are independent even if they share a seed.
        By default, it is empty, or describes each ``COL=VALUE`` condition in ``reading.where``,
        as in ``Draw (Basket: Spa)``.
    reading : Reading, optional
        The options for reading an entry file.
    progress : callable, optional
        A function that is called periodically with the fraction of the file that has been read.

    Returns
    -------
    Raffle
        The entrants and rules.

    Raises
    ------
    Question
        If the entry file is ambiguous, and `reading` does not resolve the ambiguity.
    RaffleError
        If a file cannot be read or is invalid, or if the rules are invalid.

    Notes
    -----
    This takes O(N log N) time for N rows. A file may have at most 10,000,000 rows, 16,384 columns
    and 2 GiB. Workbooks require the ``excel`` extra.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.load("docs/examples/entries.csv", prizes=["Bicycle", "Book token"])
    >>> [winner.name for winner in fair.draw("spring fair").winners]
    ['Priya Nair', 'Dana Cohen']
    """
    rule_options = RuleOptions(k, prizes, prize_file, per_ticket, title)
    return rule_options.apply(read_source(path, reading or Reading(), progress))


class RuleOptions:
    """The arguments of `load` that set the rules, validated before any file is read."""

    def __init__(
        self,
        k: int | None,
        prizes: Sequence[str],
        prize_file: Path | None,
        per_ticket: bool,
        title: str | None,
    ) -> None:
        self._has_k, self._pool = k is not None, Pool._from_options(k, prizes)
        if prize_file is not None and (self._has_k or self._pool.prizes):
            raise RaffleError("--prizes sets the number of winners; leave out -k and --prize")
        self._prize_file, self._per_ticket = prize_file, bool(per_ticket)
        self._title = None if title is None else _normalize_title(title)

    def apply(self, source: Source) -> Raffle:
        """Return `source` with these rules, which a public list must already have."""
        if isinstance(source, Review):
            return build_raffle(source, partial(self._build_rules, source.table))
        if self._conflicts_with(source.rules):
            raise RaffleError(
                f"the file is a public list, which has its own rules ({source.rules}); "
                "leave out -k, --prize, --prizes, --per-ticket and --title"
            )
        return source

    def _build_rules(
        self, table: EntryTable, pool_names: list[str], tiers: tuple[str, ...]
    ) -> Rules:
        title = _derive_title(table) if self._title is None else self._title
        pools = self._build_pools(pool_names, table.user_reading)
        return Rules(pools, self._per_ticket, title, tiers)

    def _build_pools(self, pool_names: list[str], reading: Reading) -> tuple[Pool, ...]:
        if self._prize_file is not None:
            return read_prizes(self._prize_file, pool_names, reading)
        return tuple(replace(self._pool, name=name) for name in pool_names)

    def _conflicts_with(self, rules: Rules) -> bool:
        pools, prizes = rules.pools, self._pool.prizes
        return (
            (self._has_k and any(pool.k != self._pool.k for pool in pools))
            or (bool(prizes) and any(pool.prizes != prizes for pool in pools))
            or (
                self._prize_file is not None
                and self._build_pools([pool.name for pool in pools], Reading()) != pools
            )
            or (self._per_ticket and not rules.per_ticket)
            or self._title not in (None, rules.title)
        )


def read_source(
    path: Path, reading: Reading, progress: ProgressCallback | None, *, is_verifying: bool = False
) -> Source:
    with attach_file_name(path):
        content = io.BytesIO(read_input_bytes(path))
        if not is_json(content.getvalue()):
            keep_cells = len(content.getvalue()) <= _MAX_KEPT_BYTES
            return build_review(
                path, content, reading, progress, keep_cells=keep_cells, is_verifying=is_verifying
            )
        document = parse_document(content.getvalue(), "list")
        if reading:
            raise RaffleError(
                "the file is a public list, which cannot be changed; leave out the reading options"
            )
        rules = parse_rules(document)
        entrants = parse_entrants(document, rules)
    note = f"read {entrants.format_summary()} from a public list"
    if entrants:
        note += f"; {entrants.describe_extremes(entrants.names[0])}"
    return Raffle(entrants, rules, (note,))


def read_ranges(ranges: Sequence[str], reading: Reading) -> Review:
    """Read `ranges`, such as `1-500`, as an entry file that has one of them on each line."""
    if replace(reading, exclude=None):
        raise RaffleError("--range has no rows or columns; leave out the options for an entry file")
    lines = [
        make_comparison_key(normalize_public_text(text, "--range")) for text in ensure_list(ranges)
    ]
    parsed_ranges = list(map(parse_ticket_ranges, lines))
    if not all(parsed_ranges):
        raise RaffleError(
            "--range must be ticket numbers such as 1-500, 0001-0250 or 17, with the lower number "
            f"first, not {quote_text(lines[parsed_ranges.index(())])}"
        )
    if duplicate := find_duplicate_number(parsed_ranges):
        raise RaffleError(f"--range has the number {duplicate[0]} twice; give each number once")
    content = io.BytesIO("\n".join(lines).encode())
    reading = replace(reading, numbers=1, header=False, delimiter="none")
    with attach_file_name("--range"):
        return build_review("--range", content, reading, keep_cells=False)


def from_ranges(
    ranges: Sequence[str],
    *,
    k: int | None = None,
    prizes: Sequence[str] = (),
    title: str = "",
) -> Raffle:
    """Create a raffle of numbered tickets without names.

    Each number is an entrant with one ticket.

    Parameters
    ----------
    ranges : sequence of str
        Numbers and inclusive ranges, such as ``"17"``, ``"1-500"`` or ``"0001-0250"``.
    k : int, optional
        The number of winners. By default, it is the number of prizes, or 1.
    prizes : sequence of str, optional
        The prizes, best first.
    title : str, optional
        The public title. Draws with different titles are independent even if they share a seed.

    Returns
    -------
    Raffle
        The entrants and rules.

    Raises
    ------
    RaffleError
        If a range is malformed, if a number occurs twice, or if the rules are invalid.

    Notes
    -----
    This takes O(N log N) time for N numbers. N may be at most 10,000,000.

    Examples
    --------
    >>> from urnkit import raffle
    >>> [odds.name for odds in raffle.from_ranges(["01-02", "07"]).odds()]
    ['01', '02', '07']
    """
    rule_options = RuleOptions(k, prizes, prize_file=None, per_ticket=False, title=title)
    return rule_options.apply(read_ranges(ranges, Reading()))


def build_raffle(
    review: Review,
    build_rules: Callable[[list[str], tuple[str, ...]], Rules],
    receipt_digest: str | None = None,
) -> Raffle:
    """Combine `review` with `build_rules(pool_names, tiers)`, or raise its first `Question`.

    Advisory ambiguities need no answer if the resulting list has `receipt_digest`.
    """
    if entry_list := review.entry_list:
        # Build the rules first, so that an invalid prize file precedes any ambiguity.
        rules = build_rules(list(entry_list.entrants.pools), entry_list.tiers)
        table = review.table
        unanswered = [f"not answered for this draw: {item.cause}" for item in review.doubts]
        notes = (*review.notes, *unanswered)
        raffle = Raffle(
            entry_list.entrants, rules, notes, has_omitted_rows=bool(table.skipped_rows)
        )
        is_advisory = len(table.ambiguities) == table.advisory_count
        if not unanswered or (receipt_digest and is_advisory and raffle.digest == receipt_digest):
            return raffle
    raise review._make_question()


def _derive_title(table: EntryTable) -> str:
    """Describe the `COL=VALUE` conditions, so that differently filtered draws are independent.

    The title is part of the draw's key, so it must not depend on the order of the conditions or on
    how they specify a column.
    """
    values_by_heading = defaultdict(set)
    for option_value, must_equal, value in table.reading._parse_conditions():
        if must_equal and (value := normalize_text(value)):
            [column] = table.find_columns(option_value, "--where")
            values_by_heading[column.heading or column.label].add(value)
    conditions = "; ".join(
        f"{heading}: {', '.join(sorted(values))}"
        for heading, values in sorted(values_by_heading.items())
    )
    return _normalize_title(f"Draw ({conditions})") if conditions else ""


def from_tickets(
    entrants: Mapping[str, float | Decimal],
    *,
    k: int | None = None,
    prizes: Sequence[str] = (),
    per_ticket: bool = False,
    title: str = "",
) -> Raffle:
    """Create a raffle from a mapping of names to ticket counts.

    Parameters
    ----------
    entrants : mapping of str to int, float or decimal.Decimal
        Each entrant's tickets. A float is converted through its decimal representation, so 0.1 is
        exactly one tenth. An entrant with 0 tickets is listed and never drawn.
    k : int, optional
        The number of winners. By default, it is the number of prizes, or 1.
    prizes : sequence of str, optional
        The prizes, best first.
    per_ticket : bool, default False
        Whether a draw removes only the drawn ticket, so that a person can win again. Ticket counts
        must then be integers.
    title : str, optional
        The public title. Draws with different titles are independent even if they share a seed.

    Returns
    -------
    Raffle
        The entrants and rules.

    Raises
    ------
    RaffleError
        If a name is empty, if two names differ only in case or spacing, if a ticket count is
        negative or not finite, or if the rules are invalid.
    TypeError
        If a name is not a string, or a ticket count is not a number.

    Notes
    -----
    This takes O(N log N) time for N entrants. A ticket count may have at most 30 digits on each
    side of the decimal point.

    Examples
    --------
    >>> from urnkit import raffle
    >>> [odds.name for odds in raffle.from_tickets({"Bo": 1, "Ann": 3}).odds()]
    ['Ann', 'Bo']
    """
    names_by_key: dict[str, str] = {}
    ticket_counts = []
    for name, ticket_count in entrants.items():
        key = make_comparison_key(normalize_public_text(name, "a name"))
        if key in names_by_key:
            raise RaffleError(
                f"{quote_text(names_by_key[key])} and {quote_text(name)} are the same entrant"
            )
        names_by_key[key] = normalize_text(name)
        ticket_counts.append(_convert_ticket_count(name, ticket_count))
    units, decimals = convert_to_units(ticket_counts)
    return Raffle(
        Entrants.from_unsorted(list(names_by_key.values()), units, decimals),
        Rules((Pool._from_options(k, prizes),), bool(per_ticket), _normalize_title(title)),
    )


def _normalize_title(title: str) -> str:
    if title == "":
        return ""
    return mask_email_addresses([normalize_text(normalize_public_text(title, "--title"))])[0]


def _convert_ticket_count(name: str, value: object) -> Decimal:
    if not isinstance(value, Real | Decimal):
        raise TypeError(f"the tickets of {quote_text(name)} must be a number, not {value!r}")
    try:
        ticket_count = Decimal(value if isinstance(value, int) else str(value))
    except ArithmeticError:
        ticket_count = Decimal("NaN")
    if not ticket_count.is_finite() or ticket_count < 0 or not is_within_digit_limit(ticket_count):
        raise RaffleError(
            f"{quote_text(name)} cannot have {value} tickets: give 0 or more, as a decimal number; "
            f"{DIGIT_LIMIT_MESSAGE}"
        )
    return ticket_count
