"""Everything that a result page displays without JavaScript is checked."""

import re
from pathlib import Path

import pytest
from support.browser import SUCCESS_HEADLINE, check_texts, get_severity, save_page, wait_for_verdict

pytestmark = pytest.mark.browser


STORED_PAGE_NAMES = ["result.html", "forfeits-0.2.0.html", "forfeits-0.3.0.html"]
# Pairs of a pattern and its replacement, which change the body of any release's page.
BODY_EDITS = [
    (r"(<h1[^>]*>)", r"\1Eve won "),
    ("has been checked|has not checked the result", "is wrong"),
    (r"(?s)(<li>.*?</li>)", r"\1\1"),
    ("<li>", "<li hidden>"),
    ('class="winners"', 'class="skipped"'),
    ("</ol>", "<li>Eve</li></ol>"),
    ("</body>", "<noscript><h2>Eve won</h2></noscript></body>"),
    ("</body>", "<h1>Eve won</h1></body>"),
    ("</body>", '<img src="data:," alt="Eve won"></body>'),
    ("</html>", "</html>Eve won"),
]
HEAD_EDITS = [
    ("<title>", "<title>Eve won "),
    ("</head>", "<noscript>Eve won</noscript></head>"),
]
# Only the checking page has the HTML source, which is needed to detect these.
CHECKER_ONLY_EDITS = [
    ("</style>", ".name::after { content: 'Eve' }</style>"),
    ("</head>", "<style>li { display: none }</style></head>"),
    ("</head>", '<meta http-equiv="refresh" content="0; url=other.html"></head>'),
    ("</head>", '<script id="slide">Eve won</script></head>'),
    ("</head>", "<!-- --><h1>Eve won</h1><!-- --></head>"),
    ("<body", "<body hidden"),
    (r"(<body[^>]*>)", r'\1<urnkit-app hidden=""></urnkit-app>Eve won</urnkit-app>'),
    (r"(<body[^>]*>)", r'\1<urnkit-app hidden=""><div></urnkit-app>'),
    (r"(<body[^>]*>)", r'\1<urnkit-app hidden=""><style>li { display: none }</style></urnkit-app>'),
]


def generate_edited_pages(html, edits):
    """Yield `html` with each edit applied once, outside its script."""
    script = re.search(r'(?s)<script type="module">.*?</script>', html)[0]
    markup = html.replace(script, "\0")
    for pattern, replacement in edits:
        edited_markup, edit_count = re.subn(pattern, replacement, markup, count=1)
        assert edit_count == 1, pattern
        yield edited_markup.replace("\0", script)


def test_checking_page_accepts_only_unedited_pages(checker_tab, fixtures_directory, fair_result):
    stored_paths = [fixtures_directory / "version2" / name for name in STORED_PAGE_NAMES]
    edits = BODY_EDITS + HEAD_EDITS + CHECKER_ONLY_EDITS
    for path in (*stored_paths, Path("page.html")):
        html = path.read_text("utf-8")
        for unedited_html in (html, html.replace("\n", "\r\n")):
            assert "The receipt agrees" in check_texts(checker_tab, unedited_html)
            assert get_severity(checker_tab) == (
                "warning" if "forfeits" in path.name else "success"
            )
        for edit, edited_html in zip(edits, generate_edited_pages(html, edits), strict=True):
            assert "0.json has been edited" in check_texts(checker_tab, edited_html), (path, edit)
            assert get_severity(checker_tab) == "error"


@pytest.mark.slow
def test_result_page_detects_edits_to_itself(open_page, write_file, fair_result):
    html, edits = Path("page.html").read_text("utf-8"), BODY_EDITS + HEAD_EDITS
    tab = open_page(write_file(html, "edited.html"))
    for edit, edited_html in zip(edits, generate_edited_pages(html, edits), strict=True):
        write_file(edited_html, "edited.html")
        tab.reload()
        assert "This page has been edited" in wait_for_verdict(tab), edit
        assert "Eve" not in tab.inner_text("body")


def test_removal_of_a_warning_is_detected(checker_tab, fair_result):
    lottery, seed = fair_result.raffle, "4 11 23 "
    first_winner = lottery.draw(seed, allow_odd_seed=True).winners[0].name
    result = lottery.draw(seed, skip=first_winner, allow_odd_seed=True)
    html = Path(save_page(result)).read_text("utf-8")
    assert "The receipt agrees" in check_texts(checker_tab, html)
    edits = [(' Note that .*?"\\.', ""), (" The organiser decided .*?reason\\.", "")]
    for edited_html in generate_edited_pages(html, edits):
        assert "has been edited" in check_texts(checker_tab, edited_html)


def test_pages_of_random_raffles_are_accepted(checker_tab, draw_random_raffle):
    for seed in range(30):
        page_path = save_page(draw_random_raffle(seed), reveal=seed % 2)
        assert "The receipt agrees" in check_texts(checker_tab, Path(page_path).read_text("utf-8"))


def test_markup_from_a_web_host_or_extension_is_accepted(open_page, fair_result):
    init_script = """document.addEventListener("readystatechange", () => {
        document.body.dataset.extension = "1";
        document.body.append(document.createElement("div"), document.createComment("x"));
    }, { once: true });"""
    assert get_severity(open_page("page.html", init_script=init_script)) == "success"


def test_copy_saved_by_the_browser_is_accepted(open_page, checker_tab, write_file, fair_result):
    """A browser's "Save page" serializes the current DOM."""
    tab = open_page("page.html")
    tab.click("#browse")
    html = "<!DOCTYPE html>\n<!-- saved from url=(0001)x -->\n" + tab.evaluate(
        "document.documentElement.outerHTML"
    )
    assert SUCCESS_HEADLINE in wait_for_verdict(open_page(write_file(html, "saved.html")))
    assert SUCCESS_HEADLINE in check_texts(checker_tab, html)


def test_saved_copy_displays_only_the_checked_content_without_scripts(
    open_chromium_page, write_file, fair_result
):
    write_file(open_chromium_page("page.html").content(), "saved.html")
    original_text, saved_text = (
        open_chromium_page(name, java_script_enabled=False).inner_text("body")
        for name in ("page.html", "saved.html")
    )
    assert saved_text == original_text
