"""The result of one pass over an entry file: the proposed entrants and the ambiguities."""

import io
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from urnkit.raffle import _io as files
from urnkit.raffle._entrants import Entrant
from urnkit.raffle._errors import MAX_AMBIGUITIES, Choice, Doubt, OptionError, RaffleError
from urnkit.raffle._reader.entry_list import EntryList, build_entry_list
from urnkit.raffle._reader.exclusions import apply_exclusions, read_exclusions
from urnkit.raffle._reader.header import load_table
from urnkit.raffle._reader.identity import RowIdentities
from urnkit.raffle._reader.options import Reading, to_string_list
from urnkit.raffle._reader.pipeline import run_pipeline
from urnkit.raffle._reader.table import ColumnUse, EntryTable
lazy from urnkit.raffle._clean_list import encode_clean_list


class Question(RaffleError):
    """An entry file is ambiguous, and the reading options do not resolve the ambiguity.

    This `RaffleError` describes the first ambiguity. Both parameters are also attributes.

    Parameters
    ----------
    cause : str
        What is ambiguous, and where in the file.
    choices : iterable of Choice, optional
        The possible answers.

    Attributes
    ----------
    review : Review
        The review of the file, which has the other ambiguities too.

    Examples
    --------
    >>> from urnkit import raffle
    >>> try:
    ...     raffle.load("docs/examples/orders.csv")
    ... except raffle.Question as question:
    ...     print([choice.options for choice in question.choices])
    ['--name "Billing Name"', '--name "Shipping Name"']
    """

    __module__ = "urnkit.raffle"

    review: Review

    def __init__(self, cause: str, choices: Iterable[Choice] = ()) -> None:
        super().__init__(cause)
        self.choices = tuple(choices)

    @property
    def cause(self) -> str:
        """What is ambiguous, and where in the file."""
        return super().__str__()

    def __str__(self) -> str:
        return "\n  ".join([self.cause, *map(str, self.choices)])


@dataclass
class Review:
    """How an entry file is read if each proposed answer is accepted, as returned by `read`.

    Attributes
    ----------
    file : str
        The name of the file, or ``"joined"`` if several files were read.
    fault : str or None
        The error that prevented reading the entrants, if any. A different answer may avoid it.
    file_reviews : tuple of Review
        The review of each file, if several files were read.

    Examples
    --------
    >>> from urnkit import raffle
    >>> review = raffle.read("docs/examples/entries.csv")
    >>> len(review.entrants), review.doubts
    (8, ())
    """

    file: str
    table: EntryTable = field(repr=False)
    identities: RowIdentities | None = field(default=None, repr=False)
    entry_list: EntryList | None = field(default=None, repr=False)
    fault: str | None = None
    file_reviews: tuple[Review, ...] = ()
    piped_content: bytes | None = field(default=None, repr=False)
    """When verifying, the input if it cannot be read from `file` again."""

    @cached_property
    def entrants(self) -> list[Entrant]:
        """The entrants in list order, each with the attributes of `Odds` except ``chance``.

        They are provisional if any `Doubt` has no proposed answer.
        """
        if not self.entry_list:
            return []
        return list(map(self.entry_list.entrants.__getitem__, range(len(self.entry_list.entrants))))

    @cached_property
    def _ambiguities(self) -> list[Doubt]:
        """All ambiguities, in the order in which the reader found them."""
        ambiguities = [
            _scope_to_file(ambiguity, review.file)
            for review in self.file_reviews
            for ambiguity in review.table.ambiguities
        ]
        return ambiguities + [
            _scope_to_file(ambiguity, self.file) if self.file_reviews else ambiguity
            for ambiguity in self.table.ambiguities
        ]

    @cached_property
    def doubts(self) -> tuple[Doubt, ...]:
        """At most five ambiguities.

        Those with a proposed answer are combined as necessary. If more than four have no proposed
        answer, the excess appears in a later review.
        """
        ambiguities = self._ambiguities
        if len(ambiguities) <= MAX_AMBIGUITIES:
            return tuple(ambiguities)
        proposed = [ambiguity for ambiguity in ambiguities if ambiguity.proposed is not None]
        unanswered = [ambiguity for ambiguity in ambiguities if ambiguity.proposed is None]
        unanswered = unanswered[: MAX_AMBIGUITIES - bool(proposed)]
        capacity = MAX_AMBIGUITIES - len(unanswered)
        separate = unanswered + proposed[: capacity if len(proposed) <= capacity else capacity - 1]
        overflow = [ambiguity for ambiguity in proposed if ambiguity not in separate]
        return (
            *(ambiguity for ambiguity in ambiguities if ambiguity in separate),
            *([_combine_ambiguities(overflow)] if overflow else []),
        )

    @property
    def proposal(self) -> list[Choice]:
        """The proposed `Choice` of each `Doubt` that has one."""
        return [
            ambiguity.choices[ambiguity.proposed]
            for ambiguity in self.doubts
            if ambiguity.proposed is not None
        ]

    @property
    def columns(self) -> dict[str, list[str]]:
        """The columns for each use, such as "names from". The remaining ones are "not used"."""
        return {use.value: labels for use, labels in self.table.get_labels_by_use().items()}

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read, from which columns, and which rows were skipped or added up."""
        table_notes = tuple(map(str, self.table.get_notes()))
        if not self.entry_list:
            return table_notes
        sources = [
            f"{use} {' + '.join(labels)}"
            for use, labels in self.table.get_labels_by_use().items()
            if use not in (ColumnUse.ELIGIBILITY, ColumnUse.UNUSED)
        ]
        if not self.table.weight_columns:
            sources.append(self._describe_default_tickets())
        summary = f"read {self.entry_list.summary}"
        if not self.entry_list.entrants.is_nameless:
            summary += f": {', '.join(sources)}"
        return (f"{summary}; {describe_extremes(self.entry_list)}", *table_notes)

    def _describe_default_tickets(self) -> str:
        """Return how tickets are assigned if there is no ticket column."""
        is_per_row = self.table.reading.per_row or self.table.reading.repeats == "add"
        return "one ticket per row" if is_per_row else "one ticket each"

    def _make_question(self) -> Question:
        question = Question(self.doubts[0].cause, self.doubts[0].choices)
        question.review, question.file = self, "" if self.file_reviews else self.file
        return question

    def save(self, path: files.Path) -> None:
        """Write the entrants to a new CSV file, which can be read back without any ambiguity.

        Parameters
        ----------
        path : str or path-like
            The file to create.

        Raises
        ------
        Question
            If an ambiguity is unresolved.
        RaffleError
            If the file exists or cannot be written.

        Notes
        -----
        This takes O(N) time for N rows. The file includes e-mail addresses, so do not publish it.

        Examples
        --------
        >>> from urnkit import raffle
        >>> raffle.read(["docs/examples/entries.csv", "docs/examples/door.csv"]).save("clean.csv")
        >>> len(raffle.load("clean.csv").odds())
        10
        """
        if self.doubts or not (self.entry_list and self.identities):
            raise self._make_question()
        files.write_new_files(
            [(path, encode_clean_list(self.table, self.identities, self.entry_list))]
        )

    def _capture_fault(self, run_steps: Callable[[], None]) -> Review:
        """Call `run_steps`, and store its error in `fault` if there are ambiguities.

        An invalid cell may result from a wrong proposal, so it must not hide the ambiguities.
        """
        try:
            run_steps()
        except RaffleError as error:
            is_sheet_provisional = self.table.reading.sheet != self.table.user_reading.sheet
            is_invalid_option = isinstance(error, OptionError) and not is_sheet_provisional
            if not self.table.ambiguities or is_invalid_option:
                raise
            self.fault = str(error)
        return self


def build_review(
    path: files.Path,
    content: io.BytesIO,
    reading: Reading,
    progress: files.ProgressCallback | None = None,
    *,
    keep_cells: bool = True,
    is_verifying: bool = False,
    is_legacy: bool = False,
) -> Review:
    exclusions_by_path = {
        exclusion_path: read_exclusions(exclusion_path, reading)
        for exclusion_path in to_string_list(reading.exclude)
    }
    table = EntryTable(reading, is_verifying=is_verifying)
    table.is_legacy = is_legacy
    review = Review("standard input" if path == "-" else os.fspath(path), table)
    if is_verifying and (path == "-" or not os.path.isfile(path)):
        review.piped_content = content.getvalue()

    def run_steps() -> None:
        with content:  # Closing it frees the file's bytes before the pipeline allocates memory.
            load_table(table, content.getvalue(), progress)
        review.identities = identities = run_pipeline(table)
        if exclusions_by_path:
            apply_exclusions(table, identities, exclusions_by_path)
        table.require_rows()
        review.entry_list = build_entry_list(table, identities, keep_cells=keep_cells)

    return review._capture_fault(run_steps)


def describe_extremes(entry_list: EntryList) -> str:
    """Name the entrant in the first row that counts, and the largest holder."""
    _, first_name, _ = entry_list.preview_rows[0]
    return entry_list.entrants.describe_extremes(first_name)


def _scope_to_file(ambiguity: Doubt, file: str) -> Doubt:
    """Return a copy of `ambiguity` whose choices apply only to `file`."""
    scoped_choices = tuple(Choice(choice.meaning) for choice in ambiguity.choices)
    for scoped_choice, choice in zip(scoped_choices, ambiguity.choices, strict=True):
        scoped_choice.choices_by_file[file] = choice
    return Doubt(f"{file}: {ambiguity.cause}", scoped_choices, ambiguity.proposed)


def _combine_ambiguities(ambiguities: Sequence[Doubt]) -> Doubt:
    """Return one ambiguity whose choices accept all the proposals, or all except one."""
    proposals = [ambiguity.choices[ambiguity.proposed or 0] for ambiguity in ambiguities]
    labels = [f"({chr(ord('a') + index % 26)})" for index in range(len(ambiguities))]
    cause = " ".join(f"{label} {ambiguities[index].cause}" for index, label in enumerate(labels))
    meaning = "; ".join(f"{label} {proposals[index].meaning}" for index, label in enumerate(labels))
    choices = [Choice._merge(meaning, proposals)]
    for index, ambiguity in enumerate(ambiguities):
        for alternative in ambiguity.choices:
            if alternative is not proposals[index]:
                meaning = f"the same, but {labels[index]} {alternative.meaning}"
                answers = [*proposals[:index], alternative, *proposals[index + 1 :]]
                choices.append(Choice._merge(meaning, answers))
    return Doubt(cause, tuple(choices), 0)
