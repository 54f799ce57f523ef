"""Errors whose suggested fix depends on which file is being read."""

from urnkit.raffle._errors import RaffleError


class OptionHintError(RaffleError):
    """An error whose message suggests a reading option as one of its fixes."""

    message_without_option = ""
    """The message for a prize or exclusion file, to which reading options do not apply."""


def make_option_hint_error(
    row_number: int, problem: str, *, file_fix: str, option_fix: str
) -> OptionHintError:
    """Return an error for a `problem` that either a change to the file or an option can fix."""
    message = f"row {row_number}: {problem}; {file_fix}"
    error = OptionHintError(f"{message}, or {option_fix}")
    error.message_without_option = message
    return error
