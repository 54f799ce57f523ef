"""Errors for invalid input, and the types that describe an ambiguity in an entry file."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

MAX_AMBIGUITIES = 5
"""The maximum number of ambiguities that one review shows."""


class RaffleError(ValueError):
    """A file, rule or name is invalid.

    This is a ``ValueError``. Its message gives the cause and how to fix it, and names options as
    the command line does. An argument of the wrong type raises ``TypeError`` instead.

    Attributes
    ----------
    file : str
        The name of the file that caused the error, or an empty string.
    """

    __module__ = "urnkit.raffle"

    file = ""

    def __str__(self) -> str:
        return f"{self.file}: {super().__str__()}" if self.file else super().__str__()


class OptionError(RaffleError):
    """An option is invalid. This is reported before any ambiguity."""


class Choice:
    """One way to resolve a `Doubt`.

    Pass it to `Reading.answered`, or to `read` in ``answers``.

    Parameters
    ----------
    meaning : str
        A description for the organiser, which is also available as an attribute.
    **answer
        The fields of `Reading` that select this choice.

    Notes
    -----
    When several files are read, a choice applies only to the file that it concerns, so pass it to
    `read`.

    Examples
    --------
    >>> from urnkit import raffle
    >>> [doubt] = raffle.read("docs/examples/orders.csv").doubts
    >>> [choice.options for choice in doubt.choices]
    ['--name "Billing Name"', '--name "Shipping Name"']
    """

    def __init__(self, meaning: str, /, **answer: Any) -> None:
        self.meaning = meaning
        self.answer = answer
        self.choices_by_file: dict[str, Choice] = {}
        """When several files are read, the choice for each file, in place of `answer`."""

    @classmethod
    def _merge(cls, meaning: str, choices: Iterable[Choice]) -> Choice:
        """Combine `choices`. List fields are concatenated; for other fields the last value wins."""
        merged = cls(meaning)
        for choice in choices:
            for field, value in choice.answer.items():
                previous = merged.answer.get(field)
                merged.answer[field] = previous + value if isinstance(previous, list) else value
            for file, file_choice in choice.choices_by_file.items():
                merged.choices_by_file[file] = cls._merge(
                    "", [merged.choices_by_file.get(file, cls("")), file_choice]
                )
        return merged

    @property
    def options(self) -> str:
        """The equivalent command-line options, quoted for a shell."""
        arguments = []
        for field, values in self.answer.items():
            option = field.replace("_", "-")
            for value in values if isinstance(values, list) else [values]:
                if isinstance(value, bool):
                    arguments.append(f"--{option}" if value else f"--no-{option}")
                else:
                    separator = "=" if value.startswith("-") else " "
                    arguments.append(f"--{option}{separator}{_quote_argument(value)}")
        arguments += [
            f"--for {_quote_argument(file)} {file_choice.options}"
            for file, file_choice in self.choices_by_file.items()
        ]
        return " ".join(arguments)

    def __str__(self) -> str:
        return f"{self.meaning}: {self.options}"


@dataclass(frozen=True)
class Doubt:
    """An ambiguity in an entry file, as listed in `Review.doubts`.

    Attributes
    ----------
    cause : str
        What is ambiguous, and where in the file.
    choices : tuple of Choice
        The possible answers.
    proposed : int or None
        The index of the proposed choice, or None if the file supports no proposal.

    Examples
    --------
    >>> from urnkit import raffle
    >>> [doubt] = raffle.read("docs/examples/orders.csv").doubts
    >>> doubt.choices[doubt.proposed].options
    '--name "Billing Name"'
    """

    cause: str
    choices: tuple[Choice, ...]
    proposed: int | None


def make_row_error(row_number: int, problem: str) -> RaffleError:
    return RaffleError(f"row {row_number}: {problem}")


def _quote_argument(value: str) -> str:
    """Prefer double quotes, which also work on Windows, unless a shell would expand `value`."""
    if re.fullmatch(r"[\w.-]+", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\]|!(?!=)', value) else f'"{value}"'
