"""Formatting of a review as lines of text."""

from collections.abc import Iterator

from urnkit.raffle import Choice, Doubt, Review
from urnkit.raffle._entrants import Entrants
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._reader.review import describe_extremes
from urnkit.raffle._reader.table import ColumnUse
from urnkit.raffle._ticket_ranges import format_ticket_ranges, parse_ticket_ranges

type PrefixedLine = tuple[str, str]
"""A prefix and a text. When the text is wrapped, it is indented by the width of the prefix."""
_MAX_LISTED_COLUMNS = 60
_MAX_BRIEF_COLUMNS = 3
_COLUMN_USE_LABELS = {
    ColumnUse.NAMES: "names",
    ColumnUse.IDS: "told apart by",
    ColumnUse.TICKET_COUNTS: "tickets",
    ColumnUse.TICKET_NUMBERS: "ticket numbers",
    ColumnUse.POOLS: "pools",
    ColumnUse.TIERS: "tiers",
    ColumnUse.ELIGIBILITY: "who counts",
    ColumnUse.UNUSED: "not used",
}


def format_review_summary(review: Review, *, is_brief: bool = False) -> Iterator[PrefixedLine]:
    """Yield a summary of the entrants, the use of each column, and the notes.

    If `is_brief` is true, omit the first rows and most of the unused columns.
    """
    for file_review in review.file_reviews:
        yield from format_review_summary(file_review, is_brief=is_brief)
        yield "", ""
    if not (entry_list := review.entry_list):
        yield "", f"{review.file}: cannot be read with the proposed answers: {review.fault}"
        return
    needs_answer = any(ambiguity.proposed is None for ambiguity in review.doubts)
    caveat = " so far; this depends on your answers" if needs_answer else ""
    yield "", f"{review.file}: {entry_list.summary}{caveat}"
    yield "  ", describe_extremes(entry_list)
    table = review.table
    if not (review.file_reviews or entry_list.entrants.is_nameless):
        for row_number, name, tickets in () if is_brief else entry_list.preview_rows:
            yield _format_prefix(f"row {row_number}"), f"{quote_text(name)} has {tickets}"
        yield _format_prefix("header"), f"row {table.header_row}" if table.header_row else "none"
        if not table.weight_columns:
            yield _format_prefix("tickets"), review._describe_default_tickets()
        for use, labels in table.get_labels_by_use().items():
            is_shortened = is_brief and use is ColumnUse.UNUSED
            text = format_truncated_list(
                labels, _MAX_BRIEF_COLUMNS if is_shortened else _MAX_LISTED_COLUMNS
            )
            yield _format_prefix(_COLUMN_USE_LABELS[use]), text
    for note in table.get_notes():
        yield _format_prefix("left out" if note.lists_skipped_rows else "note"), note.text


def _format_prefix(label: str) -> str:
    return f"  {label:<15}"


def format_question(heading: str, ambiguity: Doubt) -> Iterator[PrefixedLine]:
    """Yield one ambiguity, with its choices numbered from 1."""
    yield "", f"{heading}: {ambiguity.cause}"
    for index, choice in enumerate(ambiguity.choices):
        yield f"  {_get_marker(ambiguity, index)}{index + 1:>3}  ", choice.meaning


def _get_marker(ambiguity: Doubt, choice_index: int) -> str:
    return "*" if choice_index == ambiguity.proposed else " "


def format_entrants(entrants: Entrants) -> Iterator[PrefixedLine]:
    """Yield a heading, and then each entrant in list order, or the ranges of nameless tickets."""
    if entrants.is_nameless:
        yield "  Tickets  ", "Numbers"
        for pool, _, indices in entrants.groups:
            ranges = [*parse_ticket_ranges(entrants.names[index]) for index in indices]
            numbers = format_ticket_ranges(ranges, max(width for _, _, width in ranges))
            yield f"{len(indices):>9,}  ", f"{pool}: {numbers}" if pool else numbers
        return
    yield "  Tickets  ", "Entrant"
    for entrant in map(entrants.__getitem__, range(len(entrants))):
        details = (f", {key} {getattr(entrant, key)}" for key in entrants.extras)
        yield f"{entrant.tickets:>9,f}  ", entrant.label + "".join(details)


def format_piped_review(review: Review) -> Iterator[str]:
    """Yield the review for non-interactive use, with the options that answer each question."""
    yield from map("".join, format_review_summary(review))
    for ambiguity in review.doubts:
        yield ""
        yield f"? {ambiguity.cause}{' (needs an answer)' if ambiguity.proposed is None else ''}"
        for index, choice in enumerate(ambiguity.choices):
            yield f"  {_get_marker(ambiguity, index)} {choice}"
    if review.doubts:
        yield ""
        if any(ambiguity.proposed is None for ambiguity in review.doubts):
            yield "for each question that needs an answer, add the options of one choice"
        if review.proposal:
            options = Choice._merge("", review.proposal).options
            yield f"to accept the answers marked *, add: {options}"
