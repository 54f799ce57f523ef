"""Browser tests of the reveal, which displays one winner at a time."""

import re
from pathlib import Path

import pytest
from support.browser import (
    PHONE_VIEWPORT,
    PROJECTOR_VIEWPORT,
    RECORD_FRAMES_SCRIPT,
    SUCCESS_HEADLINE,
    get_texts,
    save_page,
    wait_for_verdict,
)

from urnkit import raffle

pytestmark = pytest.mark.browser


def get_slide_texts(tab):
    return get_texts(tab, "#slide-prize, #slide-name")


def test_winners_are_revealed_in_reverse_order(open_page, fair_result):
    tab = open_page("page.html")
    tab.focus("#search")
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    slides = []
    for action in (
        "Space",
        "ArrowLeft",
        "#slide",
        "#previous-slide",
        "PageDown",
        "Enter",
        "Space",
        "Space",
    ):
        slides.append(get_slide_texts(tab))
        tab.click(action) if action.startswith("#") else tab.keyboard.press(action)
    car_slide, cup_slide = (
        ["Car", fair_result.winners[0].name],
        ["Cup", fair_result.winners[1].name],
    )
    assert slides == [*[["Cup", "?"], cup_slide] * 3, ["Car", "?"], car_slide]
    assert get_slide_texts(tab) == [SUCCESS_HEADLINE]
    tab.click("#end-reveal")
    assert tab.is_visible(".winners")


def test_page_saved_with_reveal_opens_in_the_reveal(open_page, fair_result):
    fair_result.save(page="reveal.html", reveal=True)
    tab = open_page("reveal.html")
    assert get_slide_texts(tab) == ["Cup", "?"]
    tab.click("#end-reveal")
    tab.click("#confirm-exit")
    tab.reload()
    assert SUCCESS_HEADLINE in wait_for_verdict(tab)
    assert tab.is_visible(".winners")


def test_no_winner_is_painted_before_their_slide(open_chromium_page, fair_result):
    """A browser may paint at any point of a slow load, so truncated copies are also tested."""
    html = Path(
        save_page(fair_result.raffle.draw("4 11 23", skip=fair_result.winners[0].name))
    ).read_text("utf-8")
    name_pattern = re.compile("Ann Lee|García|Cy Diaz|Di Fox")
    tab = open_chromium_page("page.html", "#reveal", init_script=RECORD_FRAMES_SCRIPT)
    assert get_slide_texts(tab) == ["Cup", "?"]
    assert not name_pattern.search(str([tab.inner_text("body"), tab.evaluate("recordedFrames")]))
    html_without_script = re.sub(r'(?s)<script type="module">.*?</script>', "", html)
    for index, end in enumerate([html_without_script.index("</ol>"), len(html_without_script)]):
        Path(partial_path := f"part-{index}.html").write_text(html_without_script[:end], "utf-8")
        partial_tab = tab.context.browser.new_page()
        partial_tab.goto(Path(partial_path).resolve().as_uri() + "#reveal")
        assert partial_tab.inner_text("body").startswith("Checking…")
        assert not name_pattern.search(partial_tab.inner_text("body"))
        partial_tab.close()


def test_ending_a_reveal_requires_confirmation(open_page, fair_result):
    tab, cup_slide = open_page("page.html"), ["Cup", fair_result.winners[1].name]
    tab.evaluate(
        "new Promise((resolve) => { onhashchange = () => resolve(); location.hash = 'reveal'; })"
    )
    tab.keyboard.press("Space")

    def reload_page():
        tab.reload()
        wait_for_verdict(tab)

    def navigate_back():
        tab.evaluate(
            "new Promise((resolve) => { onhashchange = () => resolve(); history.back(); })"
        )

    for perform_action in (
        lambda: [tab.keyboard.press("Escape") for _ in range(3)],
        lambda: [tab.click("#end-reveal", click_count=2), tab.keyboard.press("Space")],
        navigate_back,
        reload_page,
    ):
        perform_action()
        assert get_slide_texts(tab) == cup_slide
        assert fair_result.winners[0].name not in tab.inner_text("body")
    tab.click("#end-reveal")
    tab.click("#confirm-exit")
    reload_page()
    assert tab.is_visible(".winners")


@pytest.mark.parametrize(
    "viewport", [PHONE_VIEWPORT, PROJECTOR_VIEWPORT], ids=["phone", "projector"]
)
def test_long_names_do_not_overflow_the_slide(open_chromium_page, viewport):
    names = ["Wolfeschlegelsteinhausenbergerdorff", "María de los Ángeles " * 12 + "Sol", "W" * 300]
    result = raffle.from_tickets(dict.fromkeys(names, 1), prizes=["A week by the sea, " * 6] * 3)
    tab = open_chromium_page(save_page(result.draw("s")), "#reveal", viewport=viewport)
    for _ in names:
        tab.keyboard.press("Space")
        for selector in ("#slide-place", "#slide-name"):
            box = tab.locator(selector).bounding_box()
            assert 0 <= box["x"] <= viewport["width"] - box["width"]
            assert (
                0 <= box["y"] <= tab.locator("#slide-controls").bounding_box()["y"] - box["height"]
            )
        tab.keyboard.press("Space")


def set_input_interval(tab, interval_ms):
    tab.evaluate(f"self.inputIntervalMs = {interval_ms}")


@pytest.mark.parametrize("interval_ms", [399, 400])
def test_repeated_input_within_400_ms_is_ignored(open_page, fair_result, interval_ms):
    tab = open_page("page.html", "#reveal")
    first_name_slide = ["Cup", fair_result.winners[1].name]
    for perform_input in (lambda: tab.click("#slide"), lambda: tab.keyboard.press("Space")):
        set_input_interval(tab, 1000)
        perform_input()
        set_input_interval(tab, interval_ms)
        perform_input()
        assert get_slide_texts(tab) == (first_name_slide if interval_ms < 400 else ["Car", "?"])
        set_input_interval(tab, 1000)
        for _ in range(2):
            tab.keyboard.press("ArrowLeft")


def test_double_click_on_a_button_does_not_advance_the_slide(open_page, fair_result):
    tab = open_page("page.html")
    set_input_interval(tab, 100)
    tab.click("#start-reveal", click_count=2)
    assert get_slide_texts(tab) == ["Cup", "?"]
    for close_dialog in (
        lambda: tab.click("#cancel-exit", click_count=2),
        lambda: [tab.keyboard.press("Enter") for _ in range(2)],
    ):
        set_input_interval(tab, 1000)
        tab.click("#end-reveal")
        set_input_interval(tab, 100)
        close_dialog()
        assert (get_slide_texts(tab), tab.is_visible("#exit-dialog")) == (["Cup", "?"], False)


def test_down_and_up_keys_change_the_slide(open_page, fair_result):
    tab = open_page("page.html", "#reveal")
    tab.keyboard.press("ArrowDown")
    assert get_slide_texts(tab) == ["Cup", fair_result.winners[1].name]
    set_input_interval(tab, 100)  # A step in the other direction is not a repeat.
    tab.keyboard.press("ArrowUp")
    assert get_slide_texts(tab) == ["Cup", "?"]


def test_wait_for_verdict_waits_during_a_reveal(open_page, write_file):
    result = raffle.from_tickets({f"P{i}": 1 for i in range(20_000)}, prizes=["Car"]).draw("s")
    assert get_slide_texts(open_page(save_page(result), "#reveal")) == ["Car", "?"]
