"""The copy of the checking page in docs/ is current. This needs no browser."""

from support.browser import CHECKING_PAGE_PATH

from urnkit.raffle._page import render_checking_page


def test_checking_page_in_docs_is_up_to_date():
    """To regenerate it, remove it and run `urnkit checker --out docs/check.html`."""
    assert CHECKING_PAGE_PATH.read_text(encoding="utf-8") == render_checking_page().decode()
