"""The `urnkit` command: its entry point, and the mapping of errors to exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from urnkit._cli.arguments import parse_arguments
from urnkit._cli.commands import run_command, write_checking_page
from urnkit._cli.output import print_report
from urnkit._cli.review_text import format_piped_review
from urnkit._cli.terminal import Redactor, get_redactor, print_to_stderr
from urnkit._core.errors import ExhaustedError
from urnkit.raffle import Question, RaffleError

__all__ = ["main"]

# A shell reports 128 plus the signal number for a process that a signal terminates.
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output is UTF-8 in every locale, so that names and seeds are preserved.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    redact: Redactor = str
    try:
        options = parse_arguments(sys.argv[1:] if argv is None else argv)
        redact = get_redactor(options)
        if sys.stdout is None:
            return _report_error("standard output is closed")
        if options.command == "checker":
            write_checking_page(options.out)
            return 0
        report = run_command(options)
        print_report(report, options.format)
        sys.stdout.flush()
    except Question as question:
        return _report_error(*map(redact, format_piped_review(question.review)))
    except (RaffleError, ExhaustedError) as error:
        return _report_error(redact(str(error)))
    except MemoryError:
        return _report_error("there is not enough memory for this file")
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except OSError as error:
        _redirect_to_devnull(sys.stdout)
        if isinstance(error, BrokenPipeError):
            _redirect_to_devnull(sys.stderr)
            return _EXIT_BROKEN_PIPE
        return _report_error(f"the output cannot be written: {error.strerror}")
    return report.exit_status


def _report_error(message: str, *detail_lines: str) -> int:
    """Print an error to standard error if that is possible, and return the exit status."""
    try:
        for line in (f"urnkit: {message}", *detail_lines):
            print_to_stderr(line)
    except OSError:
        _redirect_to_devnull(sys.stderr)
    return 2


def _redirect_to_devnull(stream: TextIO | None) -> None:
    """Prevent Python's final flush of `stream` from reporting the same failure again."""
    if stream is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
