"""Paper ticket numbers, stored as ranges so that the cost is independent of the ticket count."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from operator import itemgetter

import numpy as np

_NUMBER_OR_RANGE = re.compile(r"#?([0-9]{1,29})(?:-#?([0-9]{1,29}))?")
_RANGE_SEPARATOR = re.compile(" ?(?:[-~\u2010-\u2015\u2212\u301c]|to) ?")
# "1,234" may be one number with a thousands separator, or two numbers.
_AMBIGUOUS_DIGIT_GROUP = re.compile(r"(?<![0-9-])(?!99\D100)[0-9]{1,2}[, ][0-9]{3}(?![0-9])")

type TicketRange = tuple[int, int, int]
"""`(first, last, width)`: an inclusive range, and its zero-padded width, or 0 if unpadded."""


def parse_ticket_ranges(cell: str) -> tuple[TicketRange, ...]:
    """Return the ranges in a cell such as `17`, `0001-0020` or `3, 8-9`, or () if it is invalid."""
    if match := _NUMBER_OR_RANGE.fullmatch(cell):
        first_text, last_text = match.groups()
        first, last = int(first_text), int(last_text or first_text)
        width = len(first_text) if first_text[0] == "0" else 0
        return ((first, last, width),) if first <= last else ()
    tokens = re.findall(r"[^,;&、 ]+", normalize_range_separators(cell))
    if _AMBIGUOUS_DIGIT_GROUP.search(cell) or not all(map(_NUMBER_OR_RANGE.fullmatch, tokens)):
        return ()
    ranges = tuple(ticket_range for token in tokens for ticket_range in parse_ticket_ranges(token))
    return ranges if len(ranges) == len(tokens) else ()


def normalize_range_separators(text: str) -> str:
    return _RANGE_SEPARATOR.sub("-", text)


def count_ticket_numbers(ranges: Iterable[TicketRange]) -> int:
    ticket_count = 0
    for first, last, _ in ranges:
        ticket_count += last - first + 1
    return ticket_count


def find_duplicate_number(
    ranges_by_owner: Sequence[Sequence[TicketRange]],
) -> tuple[int, int, int] | None:
    """Return the lowest number that is in two ranges and the indices of their owners, or None."""
    all_ranges = list(chain.from_iterable(ranges_by_owner))
    firsts, lasts = (list(map(itemgetter(field), all_ranges)) for field in (0, 1))
    dtype = np.int64 if max(lasts, default=0) < 1 << 63 else object
    # The ranges are disjoint if and only if their sorted starts and sorted ends alternate.
    starts, ends = np.sort(np.array(firsts, dtype)), np.sort(np.array(lasts, dtype))
    for number in starts[1:][starts[1:] <= ends[:-1]][:1].tolist():
        owners = (
            owner
            for owner, ranges in enumerate(ranges_by_owner)
            for first, last, _ in ranges
            if first <= number <= last
        )
        return number, next(owners), next(owners)
    return None


def format_ticket_ranges(
    ranges: Sequence[TicketRange], width: int, max_count: int | None = None
) -> str:
    """Return the canonical text of `ranges`: ascending, merged, and zero-padded to `width`.

    If `max_count` is given, only that many of the lowest numbers are included.
    """
    range_texts: list[str] = []
    run_start, run_stop = 0, -1
    for first, last, _ in sorted(ranges):
        if max_count is not None:
            if max_count <= 0:
                break
            last, max_count = min(last, first + max_count - 1), max_count - (last - first + 1)
        if first == run_stop:
            range_texts.pop()
        else:
            run_start = first
        text, run_stop = f"{run_start}".zfill(width), last + 1
        range_texts.append(text if run_start == last else text + "-" + f"{last}".zfill(width))
    return ", ".join(range_texts)


class TicketNumberSet:
    """One entrant's ticket numbers, from which the draw removes numbers by rank."""

    def __init__(self, numbers: str) -> None:
        self._ranges = parse_ticket_ranges(numbers)
        range_sizes = (count_ticket_numbers([ticket_range]) for ticket_range in self._ranges)
        self._range_offsets = list(accumulate(range_sizes, initial=0))
        self._removed_indices: list[int] = []  # Sorted indices into the original numbers.

    def pop(self, rank: int) -> str:
        """Remove and return the number that has `rank` remaining numbers below it."""
        removed = self._removed_indices
        # `removed[i] - i` is the number of remaining tickets below the i-th removed one.
        index = rank + bisect_right(range(len(removed)), rank, key=lambda i: removed[i] - i)
        insort(removed, index)
        range_index = bisect_left(self._range_offsets, index + 1) - 1
        first, _, width = self._ranges[range_index]
        return str(first + index - self._range_offsets[range_index]).zfill(width)
