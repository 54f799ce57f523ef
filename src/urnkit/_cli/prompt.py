"""The interactive review: a summary, one question at a time, and the resulting list."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from urnkit._cli.review_text import (
    PrefixedLine,
    format_entrants,
    format_question,
    format_review_summary,
)
from urnkit._cli.screen import BACK, BLANK_LINE, Screen
from urnkit._cli.terminal import print_to_stderr
from urnkit.raffle import Choice, Doubt, RaffleError, Review
from urnkit.raffle._shared_names import describe_shared_names

_MIN_VISIBLE_LIST_LINES = 6


class _Step(NamedTuple):
    """The state before a question or, if `pending` is empty, before the confirmation."""

    answers: list[Choice]
    pending: list[Doubt]


def confirm_review(
    review: Review, read_review: Callable[[list[Choice]], Review], screen: Screen
) -> Review:
    """Prompt until the user accepts a review without ambiguities, and return that review.

    `read_review` reads the files again with the given answers.
    """
    steps = [_Step([], review._ambiguities)]
    intro = _format_summary(review)
    while True:
        answers, pending = steps[-1]
        if pending:
            response = _ask_question(screen, steps[-1], intro)
        else:
            response = _ask_confirmation(screen, review, can_go_back=bool(answers))
        intro = []
        if response == BACK:
            steps.pop()
        elif not pending:
            break
        else:
            index = int(response) - 1 if response else pending[0].proposed or 0
            answers = [*answers, pending[0].choices[index]]
            if index == pending[0].proposed and pending[1:]:
                # The reader had applied this proposal, so the later ambiguities are unchanged.
                steps.append(_Step(answers, pending[1:]))
                continue
            try:
                review = read_review(answers)
            except RaffleError as error:
                intro = [("", f"The file cannot be read with that answer: {error}")]
            else:
                steps.append(_Step(answers, review._ambiguities))
    if answers:
        options = Choice._merge("", answers).options
        print_to_stderr(screen.redact(f"to give the same answers again, add: {options}"))
    return review


def _ask_question(screen: Screen, step: _Step, intro: list[PrefixedLine]) -> str:
    ambiguity, number = step.pending[0], len(step.answers) + 1
    heading = f"Question {number} of {len(step.answers) + len(step.pending)}"
    return screen.ask(
        intro,
        partial(format_question, heading, ambiguity),
        enter_action=None if ambiguity.proposed is None else f"for {ambiguity.proposed + 1}",
        choice_count=len(ambiguity.choices),
        can_go_back=bool(step.answers),
    )


def _ask_confirmation(screen: Screen, review: Review, *, can_go_back: bool) -> str:
    assert review.entry_list  # Only an ambiguity can defer the error that prevents a list.
    entrants, intro = review.entry_list.entrants, _format_summary(review)
    if notice := describe_shared_names(entrants, review):
        intro += [BLANK_LINE, ("", notice)]
    return screen.ask(
        intro,
        partial(format_entrants, entrants),
        enter_action="to accept the list",
        can_go_back=can_go_back,
        min_body_height=_MIN_VISIBLE_LIST_LINES,
    )


def _format_summary(review: Review) -> list[PrefixedLine]:
    return list(format_review_summary(review, is_brief=True))
