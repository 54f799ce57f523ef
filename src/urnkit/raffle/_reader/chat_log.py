"""Recognition of text copied from a chat or a comment thread, whose lines are not plain names."""

import re
from collections.abc import Iterable, Iterator

from urnkit.raffle._errors import Choice
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._normalization import normalize_text
from urnkit.raffle._reader.errors import make_option_hint_error
from urnkit.raffle._reader.table import EntryTable

CHAT_DELIMITER = "chat"
"""The --delimiter value that reads only the sender of each message."""
_MAX_LINE_LENGTH = 1000
_TIME = r"\d\d?:\d\d(?::\d\d)?(?:\s?[ap]\.? ?m\.?)?(?: (?-i:[A-Z]{3,4}))?"
_DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?\.? [^\W\d]{3,9}\.?,? \d{4}|"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?(?:[a-z]{2})?(?:,? \d{4})?"
)
_AGE = r"\d+ [a-z]+ ago"
_TIMESTAMP = rf"(?:(?:(?:{_DATE}|today|yesterday),?(?: \w{{1,3}})?[ T])?{_TIME}|{_DATE}|{_AGE})"
# A sender has no delimiter, so a table with a column of times is not a chat log.
_SENDER = r"(?P<sender>[^\s,;|\"<\[][^,;|\t:]{0,59}?)"
# A username is one word, so any text after it is the message.
_SENDER_AND_MESSAGE = (
    rf"(?=\S*[^\W\d])(?:(?P<username>[\w.]*[@_][\w.]+) [^,;|\t]*?|{_SENDER}(?:: .*?)?)"
)
_LINE_FORMATS = (
    # "12/06/21, 20:15 - Ann Lee: hello", "[20:15] <ann> hello", "20:15:03 From Ann to All: hello"
    rf"\[?{_TIMESTAMP}\]?(?: -)?\s+(?:from )?<?{_SENDER}(?: to [^:]*)? ?(?::(?!\d)|>).*",
    # "Ann Lee - Today at 8:15 PM", "ann //Jun 12th, 2021 08:15 PM", "Ann, [12.06.21 20:15]"
    rf"{_SENDER_AND_MESSAGE}(?: +[-\u2013\u2014\xb7\u2022/(]+|,? \[) ?"
    rf"(?:[^\W\d]+ ){{0,3}}{_TIMESTAMP}[\])]?:?",
    rf"{_SENDER_AND_MESSAGE} +{_TIMESTAMP}",
    rf"\[?{_TIMESTAMP}\]?(?: -)? +(?!{_TIME}|[ap]m\b){_SENDER}",
)
# The line under a comment: its age, as in "2d" or "5 min", or the link for replying to it.
_COMMENT_FOOTER = re.compile(
    rf"\d\d? ?(?:[smhdwyj]|min|sem|Std|Tg|Wo)\.?(?:\W+Reply|\W*\d* ?(?:likes?)? ?Reply)?|"
    rf"{_AGE}|(?:Like\W*)?Reply"
)


def detect_chat_log(table: EntryTable, head_lines: list[str], delimiter: str) -> None:
    """Add an ambiguity if `head_lines` are chat messages. `delimiter` is the alternative.

    Raise an error for pasted comments, in which nothing distinguishes the names from the text.
    """
    lines = _get_nonblank_lines(head_lines)
    literal_choice = Choice("no: read it as an ordinary list", delimiter=delimiter)
    if senders := _match_senders(lines)[1]:
        row_number, sender = next(iter(senders.items()))
        choices = [
            Choice(f"yes: enter each sender, as {quote_text(sender)}", delimiter=CHAT_DELIMITER),
            literal_choice,
        ]
        table.add_ambiguity(
            f"row {row_number} ({quote_text(lines[row_number])}) has a time; is this a chat log?",
            choices,
            # The lines without a time may be names rather than the text of messages.
            choices[0] if len(senders) == len(lines) else None,
            fallback_index=1,
            is_advisory=True,
        )
        return
    footers = [number for number, line in lines.items() if _COMMENT_FOOTER.fullmatch(line[:40])]
    if max(2, len(lines) / 10) <= len(footers) < len(lines):
        problem = (
            f"{quote_text(lines[footers[0]])} suggests pasted comments, "
            "and every line of them would be an entrant"
        )
        if not table.is_verifying:
            raise make_option_hint_error(
                footers[0],
                problem,
                file_fix="delete all but the names",
                option_fix="pass --delimiter none if every line is a name",
            )
        table.add_ambiguity(
            f"row {footers[0]}: {problem}", [literal_choice], None, is_advisory=True
        )


def parse_chat_log(
    table: EntryTable, head_lines: list[str], all_lines: Iterable[str]
) -> Iterator[list[str]]:
    """Yield one row for each line: its sender, or a blank cell if the line starts no message."""
    pattern = _match_senders(_get_nonblank_lines(head_lines))[0]
    for row_number, raw_line in enumerate(all_lines, 1):
        line = _clean_line(raw_line)
        sender = _extract_sender(pattern, line)
        if line and not sender:
            table.skipped_rows["no sender and time"].append(row_number)
        yield [sender]


def _clean_line(line: str) -> str:
    # Tabs are kept, because they mark a table.
    line = "\t".join(map(normalize_text, line[:_MAX_LINE_LENGTH].split("\t"))).strip()
    # A spreadsheet saves a pasted line in quotes, and may add empty cells.
    return re.sub(r'^"((?:[^"]|"")*)"$', r"\1", line.rstrip(",;"))


def _get_nonblank_lines(lines: list[str]) -> dict[int, str]:
    cleaned_lines = enumerate(map(_clean_line, lines[:100]), 1)
    return {row_number: line for row_number, line in cleaned_lines if line}


def _match_senders(lines: dict[int, str]) -> tuple[str, dict[int, str]]:
    """Return the first line format that fits a quarter of `lines`, and the senders by row."""
    # Compiling the patterns takes longer than reading a small file.
    candidates = {
        number: line for number, line in lines.items() if re.search(r"\d[-:/.]\d| ago| \d{4}", line)
    }
    for line_format in _LINE_FORMATS:
        senders = {
            row_number: sender
            for row_number, line in candidates.items()
            if (sender := _extract_sender(line_format, line))
        }
        if len(senders) >= max(2, len(lines) / 4):
            return line_format, senders
    return _LINE_FORMATS[0], {}


def _extract_sender(line_format: str, line: str) -> str:
    match = re.fullmatch(line_format, line, re.IGNORECASE)
    return match[match.lastgroup or 0].strip() if match else ""
