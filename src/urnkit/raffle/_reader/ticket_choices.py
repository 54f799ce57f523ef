"""The choices that several questions about tickets share."""

from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._reader.table import Column, EntryTable

EQUAL_CHOICE = Choice("one ticket per person", equal=True)
PER_ROW_CHOICE = Choice("one ticket per row", per_row=True)
_FIELDS_ALLOWED_WITH_BUNDLE = frozenset({"weight", "per_row", "decimal", "delimiter"})


def make_weight_choice(column: Column) -> Choice:
    return Choice(f"{column.label}: {quote_text(column.sample[0])}", weight=[column.option_value])


def make_numbers_choice(column: Column) -> Choice:
    meaning = f"{column.label} has the numbers printed on the tickets"
    return Choice(meaning, numbers=column.option_value)


def add_ticket_ambiguity(
    table: EntryTable,
    cause: str,
    choices: list[Choice],
    proposed: Choice | None,
    *,
    is_advisory: bool = False,
) -> None:
    """Add an ambiguity with `choices`, followed by the two choices that need no column."""
    choices = list(dict.fromkeys([*choices, EQUAL_CHOICE, PER_ROW_CHOICE]))
    if table.reading.bundle:
        choices = [choice for choice in choices if _FIELDS_ALLOWED_WITH_BUNDLE & {*choice.answer}]
    table.add_ambiguity(cause, choices, proposed, is_advisory=is_advisory)
