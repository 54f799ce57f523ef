"""Fixtures of the page tests, which save small raffles in the temporary directory."""

import pytest

from support.browser import CHECKING_PAGE_PATH, PHONE_VIEWPORT, save_page
from urnkit import raffle


@pytest.fixture
def checker_tab(open_page):
    return open_page(CHECKING_PAGE_PATH, viewport=PHONE_VIEWPORT)


@pytest.fixture
def fair_result(write_file):
    """Save `page.html` for a raffle with ticket numbers, two prizes and one reserve."""
    text = "name,n\nAnn Lee,0001-0010\nJosé García,0011\nCy Diaz,0012-0020\nDi Fox,0021-0025\n"
    loaded_raffle = raffle.load(
        write_file(text), prizes=["Car", "Cup"], reading=raffle.Reading(numbers="n")
    )
    result = loaded_raffle.draw("4 11 23", waitlist=1)
    save_page(result)
    return result


@pytest.fixture
def spring_result(write_file):
    """Save the list, receipt and page of two raffles with equal entrants. Return the second."""
    tickets = {"Ann": 3, "Bo": 1, "Cy": 2, "Di": 1}
    for title in ("autumn", "spring"):
        result = raffle.from_tickets(tickets, prizes=["Car", "Cup"], title=title).draw("4 11 23")
        result.raffle.commit(f"{title}.list")
        result.save(f"{title}.receipt", page=f"{title}.html")
    return result
