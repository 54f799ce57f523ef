"""Browser tests of the checking page, which verifies a result independently of its organiser."""

import json
from pathlib import Path

import pytest
from support.browser import (
    CHECKING_PAGE_PATH,
    SUCCESS_HEADLINE,
    add_files,
    check_files,
    check_texts,
    fits_viewport_width,
    get_selected_names,
    get_severity,
    get_texts,
    get_winner_names,
    search_entries,
    wait_for_verdict,
)

pytestmark = pytest.mark.browser


def test_verifier_matches_python_for_both_format_versions(checker_tab, draw_random_raffle):
    versions = set()
    for seed in range(120):
        result = draw_random_raffle(seed)
        versions.add(result.raffle.rules.version)
        verdict = check_texts(
            checker_tab, *(Path(name).read_text("utf-8") for name in ("list", "receipt"))
        )
        assert "The receipt agrees" in verdict
        assert get_winner_names(checker_tab) == [
            winner.name.replace("\u202e", "") for winner in result.winners
        ]
    assert versions == {1, 2}
    assert get_texts(checker_tab, "#seed, #digest") == [result.seed, result.digest]


def test_stored_list_and_receipt_can_be_selected_in_either_order(checker_tab, fixtures_directory):
    for list_path in fixtures_directory.glob("version*/*.list.json"):
        receipt_path = list_path.with_name(list_path.name.replace("list", "receipt"))
        for first, second, expected_prompt in [
            (receipt_path, list_path, "the list"),
            (list_path, receipt_path, "its receipt"),
        ]:
            assert f"hoose {expected_prompt}" in check_files(checker_tab, first)
            assert "The receipt agrees" in add_files(checker_tab, second)
            assert get_selected_names(checker_tab) == [list_path.name, receipt_path.name]


@pytest.mark.parametrize("fixture_name", ["version1/one-win", "version2/all-rules"])
def test_every_modification_is_detected(
    checker_tab, fixtures_directory, mutate_documents, fixture_name
):
    paths = [
        fixtures_directory / f"{fixture_name}.{document_type}.json"
        for document_type in ("receipt", "list")
    ]
    receipt_text, list_text = (path.read_text(encoding="utf-8") for path in paths)
    replacements = ['"winners": [], "seed":', '"note": "Eve won", "seed":', '"sown":', ""]
    for pair in [
        *mutate_documents(*paths),
        *(
            (receipt_text.replace('"seed":', replacement), list_text)
            for replacement in replacements
        ),
    ]:
        assert check_texts(checker_tab, *pair).startswith("✗"), pair
    assert "The receipt agrees" in check_texts(
        checker_tab, "\ufeff" + receipt_text, list_text.replace("\n", "\r\n")
    )


def test_member_of_wrong_type_is_rejected(checker_tab, fixtures_directory):
    for document_type in ("receipt", "list"):
        document = json.loads(
            (fixtures_directory / f"version2/all-rules.{document_type}.json").read_bytes()
        )
        for key in document:
            for invalid_value in (None, [None], [[None]], [{}]):
                assert "0.json" in check_texts(
                    checker_tab, json.dumps(document | {key: invalid_value})
                ), (
                    key,
                    invalid_value,
                )
    assert "held twice" in check_texts(
        checker_tab, json.dumps(document).replace('"0004"]', '"0005"]')
    )


def test_stale_report_does_not_overwrite_a_later_selection(checker_tab, spring_result):
    checker_tab.evaluate(
        """() => {
            const originalText = Blob.prototype.text;
            const unblocked = new Promise((resolve) => (self.unblockRead = resolve));
            Blob.prototype.text = async function () {
                const text = await originalText.call(this);
                if (this.name === "spring.receipt") await unblocked;
                return text;
            };
        }"""
    )
    assert SUCCESS_HEADLINE in add_files(checker_tab, "autumn.html")
    checker_tab.set_input_files("#file-input", [Path("spring.receipt").resolve()])
    assert (checker_tab.inner_text("#verdict"), get_winner_names(checker_tab)) == ("Checking…", [])
    check_files(checker_tab, "autumn.list")
    checker_tab.evaluate(
        "() => { unblockRead(); return new Promise((resolve) => setTimeout(resolve, 100)); }"
    )
    assert (get_selected_names(checker_tab), wait_for_verdict(checker_tab).splitlines()[0]) == (
        ["autumn.list"],
        "The list alone",
    )


def test_dropped_directory_is_reported(open_chromium_page):
    tab = open_chromium_page(CHECKING_PAGE_PATH)
    Path("draws").mkdir()
    box = tab.locator("#file-picker").bounding_box()
    drag_data = {"items": [], "files": [str(Path("draws").resolve())], "dragOperationsMask": 1}
    session = tab.context.new_cdp_session(tab)
    for event_type in ("dragEnter", "dragOver", "drop"):
        event = {"type": event_type, "x": box["x"] + 9, "y": box["y"] + 9, "data": drag_data}
        session.send("Input.dispatchDragEvent", event)
    tab.wait_for_selector("#verdict.error")
    assert "draws is a folder" in wait_for_verdict(tab)


def test_result_page_is_parsed_without_being_executed(checker_tab, write_file, spring_result):
    html = Path("spring.html").read_text("utf-8")
    html = html.replace("</body>", "<script>alert(1)</script></body>")
    verdict = check_files(checker_tab, write_file(html, "result.html"))
    assert SUCCESS_HEADLINE in verdict
    assert "If that page shows other names, trust these" in verdict
    assert get_winner_names(checker_tab) == [winner.name for winner in spring_result.winners]
    concatenated_html = html + Path("autumn.html").read_text("utf-8")
    assert "is cut off or damaged" in check_files(
        checker_tab, write_file(concatenated_html, "twice.html")
    )


def test_list_without_receipt_displays_rules_and_accepts_a_seed(checker_tab, spring_result):
    check_files(checker_tab, "spring.list")
    for expected_text in ("spring", spring_result.digest, "4 entries", "2 places", "Car", "Cup"):
        assert expected_text in checker_tab.inner_text("main")
    assert search_entries(checker_tab, "ann").endswith("Entry 1 · 3 tickets")
    assert "Not drawn" not in checker_tab.inner_text("#matches")
    checker_tab.fill("#posted-seed", "4 11 23")
    assert wait_for_verdict(checker_tab).startswith("The winners for the seed that you typed")
    assert (get_severity(checker_tab), get_winner_names(checker_tab)) == (
        "info",
        [winner.name for winner in spring_result.winners],
    )
    checker_tab.fill("#posted-seed", "4 11 23 ")
    assert "4 11 23<space>" in wait_for_verdict(checker_tab)
    checker_tab.fill("#posted-seed", "")
    assert (wait_for_verdict(checker_tab).splitlines()[0], get_winner_names(checker_tab)) == (
        "The list alone",
        [],
    )
    assert fits_viewport_width(checker_tab)


def test_error_message_names_the_invalid_file_and_the_remedy(
    checker_tab, write_file, spring_result
):
    receipt, second_name = Path("spring.receipt").read_text("utf-8"), spring_result.winners[1].name
    for name, content, *expected_texts in [
        ("cut.json", receipt[:200], "is cut off", "Get a fresh copy"),
        ("new.json", receipt.replace('"version": 2', '"version": 3'), "later version"),
        ("seed.json", receipt.replace("4 11 23", "4 11 24"), "seed has been changed"),
    ]:
        verdict = check_files(checker_tab, "spring.list", write_file(content, name))
        assert all(expected_text in verdict for expected_text in (f"{name} ", *expected_texts)), (
            verdict
        )
        assert (get_severity(checker_tab), get_winner_names(checker_tab)) == ("error", [])
    verdict = check_files(
        checker_tab, "spring.list", write_file(receipt.replace(second_name, "Eve"), "edited.json")
    )
    assert "edited.json differs from what the draw produced. Ask the organiser" in verdict
    assert "it has Eve (" in verdict
    assert f"in place 2, but the seed gives {second_name} (" in verdict


def test_receipt_of_another_raffle_displays_no_winners(checker_tab, spring_result):
    verdict = check_files(checker_tab, "spring.list", "autumn.receipt")
    assert "autumn.receipt holds a receipt of “autumn”" in verdict
    assert (
        get_severity(checker_tab),
        get_winner_names(checker_tab),
        checker_tab.is_visible("#search"),
    ) == (
        "error",
        [],
        False,
    )
    assert fits_viewport_width(checker_tab)


def test_file_picker_describes_the_files_and_is_keyboard_accessible(
    open_chromium_page, spring_result
):
    tab = open_chromium_page(CHECKING_PAGE_PATH)
    for expected_text in (
        "list of the entrants",
        "receipt with the seed",
        "result page",
        "drop them here",
    ):
        assert expected_text in tab.inner_text("#file-picker")
    with tab.expect_file_chooser() as chooser_info:
        tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
    chooser_info.value.set_files(Path("spring.html").resolve())
    assert SUCCESS_HEADLINE in wait_for_verdict(tab)


def test_truncated_page_is_reported_as_cut_off(checker_tab, fixtures_directory, spring_result):
    for path in (Path("spring.html"), fixtures_directory / "version2" / "result.html"):
        html = path.read_text("utf-8")
        markers = ["</style>", 'type="module">', "<ol", '"entrants"', '"seed_sha256":', "</body>"]
        for marker in markers:
            assert "0.json is cut off" in check_texts(checker_tab, html[: html.rindex(marker)])


def test_list_and_seed_report_that_no_waitlist_was_drawn(checker_tab, spring_result):
    reserve = spring_result.raffle.draw("4 11 23", waitlist=1).waitlist[0]
    add_files(checker_tab, "spring.list")
    checker_tab.fill("#posted-seed", "4 11 23")
    assert "no waitlist was drawn here" in wait_for_verdict(checker_tab)
    search_entries(checker_tab, reserve.name)
    assert get_texts(checker_tab, "#matches li p") == [
        "Did not win. No waitlist was drawn here: choose the receipt to see it."
    ]
