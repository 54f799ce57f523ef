"""The checking page's verdict is a function of all the files and values that the reader gave."""

import random
from itertools import permutations
from pathlib import Path

import pytest
from support.browser import (
    SUCCESS_HEADLINE,
    add_files,
    check_files,
    clear_evidence,
    fits_viewport_width,
    get_selected_names,
    get_severity,
    get_winner_names,
    wait_for_verdict,
)

from urnkit.raffle._page import render_checking_page

pytestmark = pytest.mark.browser


@pytest.fixture
def other_seed_result(spring_result):
    """Save the receipt and page of the spring list, drawn with another seed."""
    result = spring_result.raffle.draw("5 12 24")
    result.save("reseeded.receipt", page="reseeded.html")
    return result


def remove_file(tab, name):
    tab.click(f"#selected-files [aria-label='Remove {name}']")
    return wait_for_verdict(tab)


def test_posted_values_are_kept_when_a_file_is_added(checker_tab, spring_result, other_seed_result):
    for field, value, file_name in [
        ("seed", spring_result.seed, "reseeded.receipt"),
        ("digest", spring_result.digest[::-1], "spring.receipt"),
    ]:
        check_files(checker_tab, "spring.list")
        checker_tab.fill(f"#posted-{field}", value)
        assert f"not have the {field} that you pasted" in add_files(checker_tab, file_name)
        assert get_severity(checker_tab) == "error"
        assert checker_tab.input_value(f"#posted-{field}") == value
        checker_tab.fill(f"#posted-{field}", "")
        assert get_severity(checker_tab) == "success"


def test_posted_list_is_compared_with_the_list_in_a_page(checker_tab, spring_result):
    assert SUCCESS_HEADLINE in check_files(checker_tab, "spring.list", "spring.html")
    check_files(checker_tab, "spring.list")
    verdict = add_files(checker_tab, "autumn.html")
    assert "autumn.html holds the list of “autumn”" in verdict
    assert "spring.list holds the list of “spring”" in verdict
    assert (get_severity(checker_tab), get_winner_names(checker_tab)) == ("error", [])
    assert fits_viewport_width(checker_tab)
    assert remove_file(checker_tab, "autumn.html").startswith("The list alone")


def test_different_receipts_of_one_list_conflict(checker_tab, spring_result, other_seed_result):
    verdict = check_files(checker_tab, "spring.html", "reseeded.receipt")
    assert all(text in verdict for text in ("✗", "“4 11 23”", "“5 12 24”"))
    spring_result.raffle.draw("4 11 23", skip=spring_result.winners[0].name).save("skip.receipt")
    verdict = check_files(checker_tab, "spring.html", "skip.receipt")
    assert all(text in verdict for text in ("✗", "same list and seed, but different results"))


def test_files_with_one_name_are_merged_only_if_equal(checker_tab, write_file, spring_result):
    for _ in range(2):
        assert SUCCESS_HEADLINE in add_files(checker_tab, "spring.list", "spring.receipt")
    assert get_selected_names(checker_tab) == ["spring.list", "spring.receipt"]
    assert checker_tab.input_value("#file-input") == ""  # Or reselection would fire no event.
    write_file(Path("autumn.list").read_bytes(), "spring.list")
    assert "The files do not match" in add_files(checker_tab, "spring.list")
    assert get_selected_names(checker_tab) == ["spring.list", "spring.list", "spring.receipt"]


def test_unrelated_file_does_not_discard_the_list(checker_tab, write_file, spring_result):
    for name, content, expected_reason in [
        ("photo.jpg", b"\xff\xd8\xff" * 5000, "holds no list or receipt"),
        ("package.json", '{"name": "x"}', "holds no list or receipt"),
        ("empty.json", "", "is empty"),
        ("check.html", render_checking_page(), "is a checking page"),
    ]:
        assert "Choose the draw's list" in check_files(checker_tab, write_file(content, name))
        check_files(checker_tab, "spring.list")
        assert f"{name} {expected_reason}" in add_files(checker_tab, name)
        verdict = add_files(checker_tab, "spring.receipt")
        assert verdict.startswith("The receipt agrees, but 1 file was not used")
        assert get_winner_names(checker_tab) == [winner.name for winner in spring_result.winners]
        assert SUCCESS_HEADLINE in remove_file(checker_tab, name)


def test_incomplete_digest_is_reported_as_incomplete(checker_tab, spring_result):
    add_files(checker_tab, "spring.html")
    digest = spring_result.digest
    for fragment in (digest[:32], digest[32:], f"{digest[:32]}…"):
        checker_tab.fill("#posted-digest", fragment)
        assert "only 32 of the digest's 64 characters" in wait_for_verdict(checker_tab)
        assert get_severity(checker_tab) == "warning"
    checker_tab.fill("#posted-digest", digest[:32][::-1])
    assert get_severity(checker_tab) == "error"
    assert "You pasted 32" in checker_tab.inner_text("#digest-match")


def supply_evidence(tab, items):
    """Supply each item in turn: a tuple of an input's ID and its value, or a list of file names."""
    clear_evidence(tab)
    for item in items:
        if isinstance(item, tuple):
            tab.fill(*item)
        else:
            tab.set_input_files("#file-input", [Path(name).resolve() for name in item])
    wait_for_verdict(tab)
    return get_severity(tab), tab.inner_text("main")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_verdict_is_independent_of_the_order_of_the_evidence(
    checker_tab, write_file, spring_result, other_seed_result, seed
):
    receipt, html = (Path(f"spring.{suffix}").read_text("utf-8") for suffix in ("receipt", "html"))
    posted_seed, posted_digest = (
        ("#posted-seed", "4 11 23"),
        ("#posted-digest", spring_result.digest),
    )
    altered_items = [
        ("#posted-seed", "4 11 24"),
        ("#posted-digest", spring_result.digest[::-1]),
        ["autumn.list"],
        ["autumn.receipt"],
        ["autumn.html"],
        ["reseeded.html"],
        [write_file(receipt.replace(spring_result.winners[0].name, "Eve"), "edited.receipt")],
        [write_file(html.replace("<h1>spring", "<h1>Eve won"), "edited.html")],
        [write_file(receipt[:-9], "cut.receipt")],
    ]
    rng = random.Random(seed)
    items = rng.choice([[["spring.list"], ["spring.receipt"]], [["spring.list"], ["spring.html"]]])
    is_altered = seed < len(altered_items)
    items.append(
        altered_items[seed] if is_altered else [f"spring.{rng.choice(['receipt', 'html'])}"]
    )
    items.append([posted_digest, posted_seed][seed if seed < 2 else rng.randrange(2)])

    file_names = [name for item in items if isinstance(item, list) for name in item]
    posted_values = [item for item in items if isinstance(item, tuple)]
    expected = supply_evidence(checker_tab, [file_names, *posted_values])
    assert expected[0] == ("error" if is_altered else "success")
    for order in permutations(items):
        assert supply_evidence(checker_tab, order) == expected, order


def test_list_and_seed_give_the_same_winners_in_either_order(checker_tab, spring_result):
    for order in permutations([["spring.list"], ("#posted-seed", "4 11 23")]):
        assert supply_evidence(checker_tab, order)[0] == "info"
        assert get_winner_names(checker_tab) == [winner.name for winner in spring_result.winners]
