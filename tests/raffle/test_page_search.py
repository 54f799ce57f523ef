"""Browser tests of the search, the list of entries and their pagination."""

import re

import pytest
from support.browser import PHONE_VIEWPORT, get_severity, get_texts, save_page, search_entries

from urnkit import raffle

pytestmark = pytest.mark.browser


def test_name_search_ignores_case_diacritics_punctuation_and_word_order(open_page):
    queries_by_name = {
        "Søren Holm": ["soren", "SOEREN"],
        "Łukasz Nowak": ["lukasz"],
        "Jo Strauß": ["strauss"],
        "Pat O\u2019Brien": ["O'Brien", "obrien", "O´Brien"],  # noqa: RUF001
        "Ann Lee": ["Lee, Ann", "ann marie lee"],
        "Y\u0131ld\u0131z İnce": ["yildiz ince", "YILDIZ"],
        "Đặng Thị": ["dang thi"],
        "أحمد علي": ["احمد", "علی"],
        "اسامة": ["أسامه"],
        "佐藤\u3000美咲": ["佐藤美咲", "美咲 佐藤"],
        "Zoë Müller-Roth": ["zoe muller roth", "mueller"],
        "🎲": ["🎲"],
    }
    result = raffle.from_tickets(dict.fromkeys([*queries_by_name, "kim@example.org"], 1)).draw("s")
    tab = open_page(save_page(result))
    for name, queries in [*queries_by_name.items(), ("ki… at ex…", ["Kim@example.org"])]:
        for query in queries:
            search_entries(tab, query)
            assert get_texts(tab, "#matches .name")[:1] == [name], query
    assert "No name matches" in search_entries(tab, "Eve")


def test_search_by_ticket_number_or_entry_position(open_page, fair_result):
    tab = open_page("page.html")
    for query in ("19", "#19", "Ticket 0019", "ticket #19", "No. 19", "\uff11\uff19", "entry 2"):
        search_entries(tab, query)
        assert get_texts(tab, "#matches .name") == ["Cy Diaz"], query
    assert "Ticket 26 is not in this draw" in search_entries(tab, "#26")
    assert "There is no entry 5: the list has 4 entries" in search_entries(tab, "Entry 5")

    winner = next(placement for placement in fair_result.winners if placement.tickets > 1)
    win_message = f"Won place {winner.place} with ticket {winner.number}: {winner.prize}"
    for query in (winner.number, winner.name):
        search_entries(tab, query)
        assert get_texts(tab, "#matches li p") == [win_message]
    range_bounds = fair_result.raffle.entrants[winner.entry - 1].number.split("-")
    losing_number = next(number for number in range_bounds if number != winner.number)
    search_entries(tab, f"#{int(losing_number)}")
    loss_message = f"Ticket {losing_number} did not win. Its holder did, with another:"
    assert get_texts(tab, "#matches li p") == [loss_message, win_message]


def test_waitlist_is_one_based_and_pagination_covers_every_entry(open_chromium_page):
    names = [f"Kim {number:02}" for number in range(45)]
    result = raffle.from_tickets(dict.fromkeys(names, 1), k=25).draw("s", waitlist=12)
    tab = open_chromium_page(save_page(result))
    assert "1st on the waitlist" in search_entries(tab, result.waitlist[0].name)
    assert get_texts(tab, ".waitlist b")[1::9] == ["2nd", "11th"]
    for start_search in (lambda: search_entries(tab, "kim"), lambda: tab.click("#browse")):
        start_search()
        listed_names = get_texts(tab, "#matches .name")
        tab.focus("#matches-next")
        for _ in range(2):
            tab.keyboard.press("Enter")
            listed_names += get_texts(tab, "#matches .name")
        assert listed_names == names
    tab.locator("#matches-page").select_text()
    tab.keyboard.type("2\n")
    tab.locator("#matches").get_by_text("Kim 20").wait_for()


def test_entries_with_the_same_name_are_disambiguated(open_page, write_file):
    text = "name,email,tickets,pool\nMia,a@x.org,1,Spa\nMia,b@x.org,2,Spa\nMia,a@x.org,3,Wine\n"
    result = raffle.load(write_file(text), reading=raffle.Reading(by="pool")).draw("s")
    tab = open_page(save_page(result))
    search_entries(tab, "mia")
    assert get_texts(tab, "#matches small") == [
        "Entry 1 · Spa · 1 ticket",
        "Entry 2 · Spa · 2 tickets",
        "Entry 3 · Wine · 3 tickets",
    ]
    assert f"Entry {result.winners[0].entry}" in tab.inner_text("#pool-1")
    tab.click("#start-reveal")
    tab.keyboard.press("Space")
    assert f"Entry {result.winners[0].entry}" in tab.inner_text("#slide")


def test_address_search_matches_only_the_same_masked_form(open_page):
    addresses = ["anna@example.org", "Anton@exeter.org", "jo.an@ex.org", "ex@an.org", "an@exit.org"]
    names = [*addresses, "Nate Alexander", "Dan Tex"]
    tab = open_page(save_page(raffle.from_tickets(dict.fromkeys(names, 1), k=7).draw("s")))
    for query in ("anna@example.org", " ANNA@example.org ", "an… at ex…", "an... at ex..."):
        text = search_entries(tab, query)
        assert sorted(get_texts(tab, "#matches .name")) == ["An… at ex…", "an… at ex…"], query
        assert "More than one entry has the same short form. Ask the organiser" in text
    assert "More than one" not in search_entries(tab, "an@exit.org")
    assert get_texts(tab, "#matches .name") == ["a… at ex…"]
    assert "No entry has that address" in search_entries(tab, "nate@text.org")
    assert get_texts(tab, "#matches .name") == []
    search_entries(tab, "nate")
    assert get_texts(tab, "#matches .name") == ["Nate Alexander"]


def test_search_reports_a_shared_name(open_page, write_file):
    text = "name,email\nAnn Lee,a@x.org\nAnn Lee,b@x.org\nBo Park,c@x.org\n"
    tab = open_page(save_page(raffle.load(write_file(text)).draw("s", waitlist=2)))
    notice = "More than one entry has the same name. Ask the organiser which entry number is yours."
    assert notice in search_entries(tab, "ann lee")
    assert notice not in search_entries(tab, "bo park")


def test_search_accepts_lists_and_ranges_of_tickets(open_page, fair_result):
    tab = open_page("page.html")
    for queries, expected_names in [
        (["ticket no 19", "Ticket no. 19", "N°19", "n° 19", "Nº19", "№19"], ["Cy Diaz"]),
        (["11, 12", "11 12", "tickets 11 and 12", "#11,#12"], ["Cy Diaz", "José García"]),
        (["0015-0022", "15 \u2013 22", "15 to 22", "22-15"], ["Cy Diaz", "Di Fox"]),
    ]:
        for query in queries:
            assert "not in this draw" not in search_entries(tab, query), query
            assert sorted(get_texts(tab, "#matches .name")) == expected_names, query
    assert "Ticket 26 is not in this draw" in search_entries(tab, "25, 26")
    assert "Some of tickets 20-30 are not in this draw" in search_entries(tab, "20-30")
    assert "Tickets 0050-0069 are not in this draw" in search_entries(tab, "0050-0069")

    search_entries(tab, "1-25")
    *drawn_lines, undrawn_line = get_texts(tab, "#matches li p")
    assert sorted(re.search(r"with ticket (\d+)", line)[1] for line in drawn_lines) == sorted(
        placement.number for placement in fair_result.winners + fair_result.waitlist
    )
    assert re.fullmatch(r"Ticket 0011 did not win.|Tickets \d{4}-\d{4} did not win.", undrawn_line)


def test_ticket_search_without_names_finds_only_that_ticket(open_page, run_cli):
    assert run_cli("draw", "--range", "1-200", "--seed", "s", "--page", "page.html").status == 0
    tab = open_page("page.html")
    search_entries(tab, "63")
    assert get_texts(tab, "#matches .name") == ["63"]


def test_next_page_is_scrolled_to_its_top(open_page):
    result = raffle.from_tickets({f"Kim {i:03}": 1 for i in range(200)}).draw("s", waitlist=199)
    tab = open_page(save_page(result), viewport=PHONE_VIEWPORT)
    tab.click("#browse")
    for list_id, item_selector, expected_name in [
        ("matches", "#matches li", "Kim 020"),
        ("pool-1-waitlist", ".waitlist li", result.waitlist[60].name),
    ]:
        tab.click(f"#{list_id}-next")
        assert get_texts(tab, f"{item_selector} .name")[0] == expected_name
        top = tab.evaluate(f"document.querySelector('{item_selector}').getBoundingClientRect().top")
        assert abs(top) < 2


def test_direction_marks_in_a_name_are_not_displayed(open_page):
    tab = open_page(save_page(raffle.from_tickets({"\u202aAnn Lee\u202c": 1}).draw("s")))
    search_entries(tab, "ann lee")
    assert get_texts(tab, ".name") == ["Ann Lee", "Ann Lee"]
    assert get_severity(tab) == "success"


@pytest.mark.parametrize(("entry_count", "printed_count"), [(300, 300), (5001, 20)])
def test_open_list_is_printed_unless_it_is_too_long(open_chromium_page, entry_count, printed_count):
    result = raffle.from_tickets({f"Kim {i}": 1 for i in range(entry_count)}).draw("s")
    tab = open_chromium_page(save_page(result))
    tab.click("#browse")
    assert "too long to print" not in tab.inner_text("#matches")
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator("#matches li:visible").count() == printed_count
    assert ("too long to print" in tab.inner_text("#matches")) == (printed_count < entry_count)
