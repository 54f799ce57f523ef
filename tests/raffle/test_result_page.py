"""Browser tests of the result page: its verdict, layout and downloads."""

import re
from pathlib import Path

import pytest
from support.browser import (
    PHONE_VIEWPORT,
    RECORD_FRAMES_SCRIPT,
    SUCCESS_HEADLINE,
    fits_viewport_width,
    get_severity,
    get_texts,
    save_page,
    search_entries,
    wait_for_verdict,
)

from urnkit import raffle
from urnkit.raffle._seeds import escape_invisible_characters

pytestmark = pytest.mark.browser


SIX_ENTRANTS = dict.fromkeys(["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], 1)


@pytest.mark.parametrize("javascript_enabled", [True, False])
def test_result_is_displayed_in_a_phone_viewport(
    open_chromium_page, fair_result, javascript_enabled
):
    result = fair_result.raffle.draw("4 11 23", waitlist=1, replace=fair_result.winners[0].name)
    tab = open_chromium_page(
        save_page(result), java_script_enabled=javascript_enabled, viewport=PHONE_VIEWPORT
    )
    body_text = tab.inner_text("body")
    assert (
        "The receipt agrees" if javascript_enabled else "Nothing here has been checked"
    ) in body_text
    assert "Checking…" not in body_text
    for expected_text in ("no page can check the reason", "4 11 23", fair_result.digest):
        assert expected_text in body_text
    for category in ("winners", "waitlist", "replaced"):
        assert get_texts(tab, f".{category} .name") == [
            placement.name for placement in getattr(result, category)
        ]
    assert get_texts(tab, ".winners .prize") == ["Car", "Cup"]
    assert f"Ticket {result.winners[0].number}" in tab.inner_text(".winners")
    assert fits_viewport_width(tab)


@pytest.mark.parametrize("javascript_enabled", [True, False])
def test_user_text_is_not_interpreted_as_markup(open_chromium_page, javascript_enabled):
    payloads = [
        "</script><script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "<!--<script>",
    ]
    payloads += ["&amp; $title ${page}", "a\u202eb", "W" * 300, "</noscript>'\"&lt;"]
    title = payloads[0] + "</title>"
    result = raffle.from_tickets(dict.fromkeys(payloads, 1), prizes=payloads, title=title)
    tab = open_chromium_page(
        save_page(result.draw(payloads[1])),
        java_script_enabled=javascript_enabled,
        viewport=PHONE_VIEWPORT,
    )
    expected_texts = [payload.replace("\u202e", "") for payload in payloads]
    assert sorted(get_texts(tab, ".name")) == sorted(expected_texts)
    assert get_texts(tab, ".prize") == expected_texts
    assert (tab.title(), get_texts(tab, "code")[0]) == (title, payloads[1])
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 3)
    assert fits_viewport_width(tab)
    assert javascript_enabled == (SUCCESS_HEADLINE in tab.inner_text("body"))


def test_invisible_seed_characters_are_escaped_as_in_python(open_page):
    seed = " 4  11\xa023\u200b\ufe0f\u3164\u2800\t\u3000\U000e0041 春 🎲 "
    for result in (
        raffle.from_tickets(SIX_ENTRANTS).draw(seed, allow_odd_seed=True),
        raffle.from_tickets(SIX_ENTRANTS)._replay("e\u0301", 0, ()),
    ):
        tab = open_page(save_page(result))
        assert get_severity(tab) == "warning"
        assert f"“{escape_invisible_characters(result.seed)}”" in wait_for_verdict(tab)


def test_posted_seed_and_digest_are_compared(open_page, fair_result):
    tab = open_page("page.html")
    assert (get_severity(tab), get_texts(tab, "#seed, #digest")) == (
        "success",
        ["4 11 23", fair_result.digest],
    )
    tab.fill("#posted-seed", "4\xa011 23")
    assert (get_severity(tab), "not the draw that was posted" in wait_for_verdict(tab)) == (
        "error",
        True,
    )
    assert "4<U+00A0>11 23" in tab.inner_text("#seed-match")
    tab.fill("#posted-seed", "4 11 23")
    tab.fill("#posted-digest", fair_result.digest[::-1])
    assert (get_severity(tab), get_texts(tab, "#seed-match, #digest-match")) == (
        "error",
        ["✓ The same.", "✗ Not the same."],
    )
    tab.fill("#posted-digest", f" {fair_result.digest.upper()}  list.json")
    assert (
        get_severity(tab),
        "has the seed and digest that you pasted" in wait_for_verdict(tab),
    ) == ("success", True)


def test_page_stays_responsive_with_200_000_entrants(open_chromium_page):
    tickets = {f"Person {i}": i % 9 + 1 for i in range(200_000)}
    result = raffle.from_tickets(tickets, k=3).draw("s", waitlist=600)
    tab = open_chromium_page(save_page(result), init_script=RECORD_FRAMES_SCRIPT)
    assert SUCCESS_HEADLINE in wait_for_verdict(tab)
    frames = tab.evaluate("recordedFrames")
    # These frames can be painted only if the script yields to the event loop while it checks.
    assert sum("Checking…" in frame and "A draw is fair" in frame for frame in frames) >= 3
    assert not any("with scripts" in frame for frame in frames)
    search_entries(tab, "person 7")
    assert "8 tickets" in get_texts(tab, "#matches li")[0]
    tab.click("#pool-1-waitlist-next")
    assert get_texts(tab, ".waitlist .name") == [
        placement.name for placement in result.waitlist[60:120]
    ]


def test_edited_page_reports_an_error_and_displays_recomputed_winners(
    open_page, write_file, fair_result
):
    first_winner, html = fair_result.winners[0].name, Path("page.html").read_text(encoding="utf-8")
    for old, new, expected_message in [
        (f">{first_winner}<", ">Eve<", "has been edited"),
        (">4 11 23<", ">4 11 24<", "has been edited"),
        (f': "{first_winner}"', ': "Eve"', "it has Eve"),
    ]:
        tab = open_page(write_file(html.replace(old, new), "edited.html"))
        assert (get_severity(tab), expected_message in wait_for_verdict(tab)) == ("error", True)
        assert get_texts(tab, ".winners .name")[0] == first_winner
        assert not tab.is_visible("#start-reveal")
    tab = open_page("edited.html", "#reveal")
    assert get_texts(tab, "#slide-prize") == ["✗ The result does not agree"]
    tab = open_page(write_file(html[:-200], "cut.html"))
    assert "This page is cut off" in wait_for_verdict(tab)


@pytest.fixture
def school_page(write_file):
    rows = "".join(f"Child {i},Grade {i % 3}\n" for i in range(1800))
    loaded_raffle = raffle.load(
        write_file("name,grade\n" + rows), k=20, reading=raffle.Reading(by="grade")
    )
    return save_page(loaded_raffle.draw("s", waitlist=600))


def test_printing_includes_every_place_under_its_pool(open_chromium_page, school_page):
    tab = open_chromium_page(school_page)
    tab.evaluate("addEventListener('beforeprint', () => self.printedText = places.innerText)")
    tab.pdf()
    printed_text = tab.evaluate("printedText")
    assert len(set(re.findall(r"Child \d+", printed_text))) == 1800
    assert re.findall(r"(Grade \d)\n+1\n", printed_text) == ["Grade 0", "Grade 1", "Grade 2"]
    assert tab.locator(".waitlist li").count() == 3 * 60


def test_pool_links_scroll_to_their_section_in_a_phone_viewport(open_chromium_page, school_page):
    tab = open_chromium_page(school_page, viewport=PHONE_VIEWPORT)
    tab.get_by_role("link", name="Grade 2").click()
    assert abs(tab.get_by_role("heading", name="Grade 2").bounding_box()["y"]) < 2
    assert fits_viewport_width(tab)


def test_theme_follows_the_system_color_scheme(open_chromium_page, fair_result):
    def get_brightness(tab, css_property):
        rgb = tab.evaluate(f"getComputedStyle(document.documentElement).{css_property}")
        return min(map(int, re.findall(r"\d+", rgb)))

    light_tab, dark_tab = (
        open_chromium_page("page.html", color_scheme=scheme) for scheme in ("light", "dark")
    )
    assert (
        get_brightness(light_tab, "color") < 50 < 200 < get_brightness(light_tab, "backgroundColor")
    )
    assert (
        get_brightness(dark_tab, "backgroundColor") < 50 < 200 < get_brightness(dark_tab, "color")
    )


def test_verification_commands_in_the_footer_succeed(open_chromium_page, run_cli, fair_result):
    tab = open_chromium_page("page.html", accept_downloads=True)
    for document_type in ("list", "receipt"):
        with tab.expect_download() as download_info:
            tab.click(f"#save-{document_type}")
        download_info.value.save_as(download_info.value.suggested_filename)
    commands = [text.split()[1:] for text in get_texts(tab, "footer code") if "urnkit " in text]
    assert [(arguments[0], run_cli(*arguments).status) for arguments in commands] == [
        ("checker", 0),
        ("verify", 0),
    ]
    assert Path("check.html").exists()
