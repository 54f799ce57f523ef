"""Rows that a workbook's conditional formatting strikes through."""

from urnkit.raffle._errors import Choice
from urnkit.raffle._reader.options import parse_row_selectors
from urnkit.raffle._reader.table import EntryTable


def flag_conditional_rows(table: EntryTable) -> None:
    struck_rows, undecided_rows = table.conditional_rows
    reason = "struck through by conditional formatting"
    table.flag_rows(struck_rows, reason, "conditional", propose_keep=False, is_advisory=True)
    # Only some of these rows may be struck through, so leaving all of them out is no choice.
    if undecided_rows and "conditional" not in parse_row_selectors(table.user_reading.keep_rows):
        cause = (
            "the sheet has conditional formatting that may strike rows through; "
            "look at it in a spreadsheet, and leave any such rows out with --drop-rows"
        )
        keep_choice = Choice("include the remaining rows", keep_rows=["conditional"])
        table.add_ambiguity(cause, [keep_choice], None, is_advisory=True)
