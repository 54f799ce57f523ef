"""The subcommands, which translate parsed options into calls to `urnkit.raffle`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce

from urnkit import raffle
from urnkit._cli import reports
from urnkit._cli.output import Report
from urnkit._cli.terminal import get_redactor, is_terminal, print_to_stderr, show_progress
from urnkit.raffle import Choice, Raffle, RaffleError, Review
from urnkit.raffle._draw import validate_waitlist_length
from urnkit.raffle._io import validate_output_path, write_new_files
from urnkit.raffle._loading import RuleOptions, Source, read_ranges, read_source
from urnkit.raffle._rules import normalize_public_text
from urnkit.raffle._seeds import reject_invisible_characters
from urnkit.raffle._shared_names import describe_shared_names
from urnkit.raffle._verification import read_receipt, verify_source
lazy from urnkit._cli.prompt import confirm_review
lazy from urnkit._cli.screen import Screen
lazy from urnkit.raffle._page import render_checking_page


def write_checking_page(path: str) -> None:
    write_new_files([(path, [render_checking_page()])])
    print_to_stderr(f"wrote the checking page to {path}; open it in a browser")


def run_command(options: Namespace) -> Report:
    """Run any subcommand that reads entries. On a terminal, prompt to resolve ambiguities."""
    _validate_options(options)
    if options.command == "read":
        return _run_read(options)
    if options.command == "verify":
        return _run_verify(options)
    loaded_raffle, notes = _load_raffle(options)
    with show_progress(is_reading=False):
        if options.command == "odds":
            return reports.build_odds_report(loaded_raffle, loaded_raffle.odds(), notes)
        if options.command == "commit":
            loaded_raffle.commit(options.out)
            return reports.build_commit_report(loaded_raffle, options.out, notes)
        return _run_draw(options, loaded_raffle, notes)


def _validate_options(options: Namespace) -> None:
    """Reject invalid options before the user spends time answering prompts."""
    for path in (getattr(options, name, None) for name in ("out", "receipt", "page")):
        if path is not None and options.command != "verify":
            validate_output_path(path)
    if options.command != "read" and (options.file is None) == (not options.range):
        raise RaffleError("give either a file of entrants, or ticket numbers with --range")
    if options.command == "draw":
        if options.seed is not None and not options.allow_odd_seed:
            reject_invisible_characters(normalize_public_text(options.seed, "--seed"))
        validate_waitlist_length(options.waitlist)
        if options.reveal and options.page is None:
            raise RaffleError("--reveal changes how the result page opens; add --page PATH")


def _can_prompt(review: Review, paths: Sequence[str]) -> bool:
    # An answer needs a second reading, which is impossible for a pipe.
    can_resolve = not review.doubts or all(map(os.path.isfile, paths))
    return can_resolve and is_terminal(sys.stdin) and is_terminal(sys.stderr)


def _run_read(options: Namespace) -> Report:
    def read_review(answers: list[Choice]) -> Review:
        with show_progress(reads_stdin=options.files[0] == "-") as progress:
            return raffle.read(
                options.files,
                reading=options.reading,
                own=options.readings_by_file,
                answers=answers,
                progress=progress,
            )

    review, notes = read_review([]), []
    if review.doubts and options.format is None and _can_prompt(review, options.files):
        review = confirm_review(review, read_review, Screen(get_redactor(options)))
    if options.out is not None and review.doubts:
        notes.append(f"{options.out} was not written, because some questions are unanswered")
    elif options.out is not None:
        review.save(options.out)
        notes.append(f"wrote the entrants to {options.out}")
    return reports.build_review_report(review, notes)


def _read_confirmed_source(options: Namespace, validate: Callable[[Review], object]) -> Source:
    """Read the file, and let the user confirm its review if it is ambiguous or will be committed.

    `validate` raises `Question` if answers are needed, and reports any invalid option first.
    """

    def read_with_answers(answers: list[Choice]) -> Source:
        reading = reduce(raffle.Reading.answered, answers, options.reading)
        with show_progress(reads_stdin=options.file == "-") as progress:
            if options.range:
                return read_ranges(options.range, reading)
            source = read_source(
                options.file, reading, progress, is_verifying=options.command == "verify"
            )
        if isinstance(source, Review) and source.entry_list:
            source.entry_list.entrants.shows_addresses = options.show_emails
        return source

    def read_review(answers: list[Choice]) -> Review:
        if not isinstance(review := read_with_answers(answers), Review):
            raise RaffleError(f"{options.file} was replaced with a public list")
        return review

    source = read_with_answers([])
    if not isinstance(source, Review) or not _can_prompt(
        source, [] if options.range else [options.file]
    ):
        return source
    if source.doubts:
        with suppress(raffle.Question):
            validate(source)
            return source
    elif options.command != "commit":
        return source
    return confirm_review(source, read_review, Screen(get_redactor(options)))


def _load_raffle(options: Namespace) -> tuple[Raffle, list[str]]:
    """Return the raffle, and the notes about how it was read."""
    rule_options = RuleOptions(
        options.k, options.prize, options.prizes, options.per_ticket, options.title
    )
    source = _read_confirmed_source(options, rule_options.apply)
    loaded_raffle = rule_options.apply(source)
    notes = list(loaded_raffle.notes)
    if any(getattr(options, name, None) for name in ("out", "receipt", "page")):
        review = source if isinstance(source, Review) else None
        notes += filter(None, [describe_shared_names(loaded_raffle.entrants, review)])
    return loaded_raffle, list(map(get_redactor(options), notes))


def _run_verify(options: Namespace) -> Report:
    claimed = read_receipt(options.receipt, options.reading)
    verify = partial(verify_source, claimed, digest=options.digest, seed=options.seed)
    source = _read_confirmed_source(options, verify)
    with show_progress(is_reading=False):
        verdict = verify(source)
    notes = list(map(get_redactor(options), verdict.result.raffle.notes if verdict.result else ()))
    if verdict and None in (options.digest, options.seed):
        notes.append("pass --digest and --seed to check them against what was published")
    return reports.build_verdict_report(verdict, notes)


def _run_draw(options: Namespace, loaded_raffle: Raffle, notes: list[str]) -> Report:
    result = loaded_raffle.draw(
        options.seed,
        waitlist=options.waitlist,
        skip=options.skip,
        replace=options.replace,
        allow_odd_seed=options.allow_odd_seed,
        digest=options.digest,
    )
    if options.receipt is not None or options.page is not None:
        result.save(options.receipt, page=options.page, reveal=options.reveal)
    return reports.build_draw_report(result, notes, options.page)
