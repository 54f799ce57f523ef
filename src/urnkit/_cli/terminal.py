"""Messages and a progress bar on standard error. Rich is imported only if the bar is shown."""

import os
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO
lazy import textwrap

lazy from rich import progress
lazy from rich.console import Console

from urnkit.raffle._formatting import escape_control_characters
from urnkit.raffle._io import ProgressCallback
from urnkit.raffle._normalization import mask_email_addresses

type Redactor = Callable[[str], str]
"""A function that removes private data from a message."""

_PROGRESS_DELAY_SECONDS = 0.4
_REFRESH_INTERVAL_SECONDS = 0.1


def print_to_stderr(text: str, end: str = "\n") -> None:
    if sys.stderr is not None:  # `print` would fall back to standard output.
        print(escape_control_characters(text), end=end, file=sys.stderr, flush=True)


def print_paragraph(text: str) -> None:
    """Print `text` to standard error, wrapped between words if that is a terminal."""
    lines = [escape_control_characters(text)]
    if is_terminal(sys.stderr):
        lines = textwrap.wrap(
            lines[0],
            get_terminal_size()[0],
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    for line in lines:
        print_to_stderr(line)


def get_terminal_size() -> tuple[int, int]:
    """Return the width and height of the terminal on standard error."""
    width, height = os.get_terminal_size(sys.stderr.fileno())  # A serial line reports 0 by 0.
    return max(40, width or 80), max(10, height or 24)


def get_redactor(options: Namespace) -> Redactor:
    return str if options.show_emails else _mask_addresses


def _mask_addresses(message: str) -> str:
    # An address may contain a quotation mark, but in a message that mark ends the quoted text.
    return '"'.join(mask_email_addresses(escape_control_characters(message).split('"')))


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


@contextmanager
def show_progress(
    *, is_reading: bool = True, reads_stdin: bool = False
) -> Iterator[ProgressCallback | None]:
    """Show a progress bar if the block runs for longer than `_PROGRESS_DELAY_SECONDS`.

    Yield the callback for the fraction that has been read, or None if there is no bar. Pass
    `reads_stdin` if the block reads standard input, so that the bar cannot overwrite typed text.
    """
    if not is_terminal(sys.stderr) or (reads_stdin and is_terminal(sys.stdin)):
        yield None
        return
    fractions = [0.0 if is_reading else 1.0]
    finished = threading.Event()
    thread = threading.Thread(target=_render_progress, args=(fractions, finished), daemon=True)
    thread.start()
    try:
        yield fractions.append
    finally:
        finished.set()
        thread.join()


def _render_progress(fractions: list[float], finished: threading.Event) -> None:
    if finished.wait(_PROGRESS_DELAY_SECONDS):
        return
    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        reading_task = bar.add_task("Reading", total=1.0)
        processing_task = bar.add_task("Working", total=None, visible=False)
        while not finished.wait(_REFRESH_INTERVAL_SECONDS):
            bar.update(reading_task, completed=fractions[-1], visible=fractions[-1] < 1)
            bar.update(processing_task, visible=fractions[-1] >= 1, refresh=True)
