"""Prompts whose text fits the terminal: it is wrapped to the width and paged to the height."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from rich.console import Console
from rich.text import Text

from urnkit._cli.review_text import PrefixedLine
from urnkit._cli.terminal import Redactor, get_terminal_size, print_to_stderr
from urnkit.raffle import RaffleError
from urnkit.raffle._formatting import escape_control_characters

BACK = "b"
BLANK_LINE: PrefixedLine = ("", "")
_MORE, _QUIT = "m", "q"
# A blank line above the page; below it, the continuation mark and the prompt.
_RESERVED_LINE_COUNT = 3


class Screen:
    """The terminal on standard error. All text passes through `redact`."""

    def __init__(self, redact: Redactor) -> None:
        self.redact = redact
        self._console = Console(stderr=True)
        self._width, height = get_terminal_size()
        self._page_height = height - _RESERVED_LINE_COUNT

    def ask(
        self,
        intro: list[PrefixedLine],
        get_body: Callable[[], Iterable[PrefixedLine]],
        *,
        enter_action: str | None,
        choice_count: int = 0,
        can_go_back: bool = False,
        min_body_height: int | None = None,
    ) -> str:
        """Show `intro` and the body, and return "" for Enter, a choice number, or `BACK`.

        `intro` gets a separate screen if it would hide any of the body's first `min_body_height`
        lines, which by default is all of them. Enter is rejected if `enter_action` is None.
        """
        if intro:
            body_start = islice(self._wrap(get_body()), min_body_height or self._page_height)
            if len([*self._wrap([*intro, BLANK_LINE]), *body_start]) <= self._page_height:
                intro = [*intro, BLANK_LINE]
            elif self.ask([], intro.copy, enter_action="to continue", can_go_back=can_go_back):
                return BACK
            else:
                intro = []
        keys = {BACK: "b to go back"} if can_go_back else {}
        responses = {*keys, *map(str, range(1, choice_count + 1)), *([""] if enter_action else [])}
        page_start = 0
        while True:
            lines = self._wrap(chain(intro, get_body()))
            page = list(islice(lines, page_start, page_start + self._page_height))
            has_next_page = next(lines, None) is not None
            for line in ("", *page, "  ..." if has_next_page else ""):
                print_to_stderr(line)
            paging_keys = {}
            if has_next_page or page_start:
                paging_keys[_MORE] = "m for more" if has_next_page else "m for the top"
            hints = [*(["a number"] if choice_count else []), *(paging_keys | keys).values()]
            response = _read_response(enter_action, hints, responses | paging_keys.keys())
            if response != _MORE:
                return response
            page_start = page_start + self._page_height if has_next_page else 0

    def _wrap(self, lines: Iterable[PrefixedLine]) -> Iterator[str]:
        for prefix, text in lines:
            # Unlike `textwrap`, Rich measures the width of East Asian characters.
            safe_text = Text(escape_control_characters(self.redact(text)))
            for index, line in enumerate(
                safe_text.wrap(self._console, max(20, self._width - len(prefix)))
            ):
                yield (" " * len(prefix) if index else prefix) + line.plain.rstrip()


def _read_response(enter_action: str | None, hints: list[str], responses: set[str]) -> str:
    """Prompt until the user types one of `responses`. Raise `RaffleError` if they quit."""
    prompt = f"Type {', '.join(hints)} or q to stop: " if hints else "Type q to stop: "
    while True:
        print_to_stderr(f"Press Enter {enter_action}. {prompt}" if enter_action else prompt, end="")
        line = sys.stdin.readline()
        if not line or (response := line.strip().lower()) == _QUIT:
            raise RaffleError("stopped at the review; nothing was drawn or written")
        if response in responses:
            return response
        print_to_stderr("That is not one of the choices." if response else "Choose an answer.")
