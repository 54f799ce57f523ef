"""Fixtures and helpers that open the raffle pages from local files in Chromium and Firefox."""

import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support.firefox import FirefoxTab, launch_firefox

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CHECKING_PAGE_PATH = Path(__file__).parents[2] / "docs" / "check.html"
SUCCESS_HEADLINE = "✓ The receipt agrees"
PHONE_VIEWPORT = {"width": 320, "height": 600}
PROJECTOR_VIEWPORT = {"width": 1280, "height": 720}
# The class is set during a reveal too, when the verdict itself is not rendered.
WAIT_FOR_VERDICT_SCRIPT = """async () => {
    const verdict = document.getElementById("verdict");
    while (verdict.className === "pending") await new Promise((resolve) => setTimeout(resolve));
    return verdict.innerText;
}"""
# Each click or key press is `inputIntervalMs` after the previous one, however fast the test runs.
FAKE_EVENT_CLOCK_SCRIPT = """
    let eventTime = 0;
    self.inputIntervalMs = 1000;
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => eventTime });
    for (const type of ["keydown", "mousedown"]) {
        addEventListener(type, () => (eventTime += self.inputIntervalMs), true);
    }
"""
# Records the body text before each frame is painted.
RECORD_FRAMES_SCRIPT = """
    window.recordedFrames = [];
    (function recordFrame() {
        recordedFrames.push(document.body?.innerText ?? "");
        requestAnimationFrame(recordFrame);
    })();
"""


def find_executable(*names):
    if executable_path := next(filter(None, map(shutil.which, names)), None):
        return executable_path
    abort_test = pytest.fail if os.environ.get("URNKIT_REQUIRE") == "all" else pytest.skip
    return abort_test(f"browser executable {' or '.join(names)} was not found on PATH")


@pytest.fixture(scope="module")
def chromium():
    executable_path = find_executable("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=OFFLINE_FLAGS)


@pytest.fixture(scope="session")
def firefox():
    with launch_firefox(find_executable("firefox-esr", "firefox")) as session:
        yield session


def load_page(tab, path, fragment, init_script):
    """Open the file at `path`. `init_script` runs before the page's own script."""
    tab.add_init_script(FAKE_EVENT_CLOCK_SCRIPT + init_script)
    tab.goto(Path(path).resolve().as_uri() + fragment)


def is_expected_request(url, page_path):
    return url.startswith((Path(page_path).resolve().as_uri(), "data:", "blob:"))


@pytest.fixture
def open_chromium_page(chromium, write_file):
    """Like `open_page`, but the function takes Playwright's options and returns its `Page`."""
    exit_stack, unexpected_events = ExitStack(), []

    def open_chromium_page(path, fragment="", *, init_script="", **options):
        tab = exit_stack.enter_context(chromium.new_page(**options))
        tab.set_default_timeout(20_000)

        def record_unexpected_request(request):
            if not is_expected_request(request.url, path):
                unexpected_events.append(request.url)

        tab.on("request", record_unexpected_request)
        for event_name in ("console", "pageerror", "dialog"):
            tab.on(event_name, lambda event: unexpected_events.append(str(event)))
        load_page(tab, path, fragment, init_script)
        if options.get("java_script_enabled", True):
            wait_for_verdict(tab)
        return tab

    with exit_stack:
        yield open_chromium_page
    assert unexpected_events == []


@pytest.fixture
def open_firefox_page(firefox, write_file):
    exit_stack, page_paths = ExitStack(), []

    def open_firefox_page(path, fragment="", *, init_script="", viewport=PROJECTOR_VIEWPORT):
        tab = exit_stack.enter_context(closing(FirefoxTab(firefox, viewport)))
        page_paths.append(path)
        load_page(tab, path, fragment, init_script)
        wait_for_verdict(tab)
        return tab

    def is_expected_event(event):
        url = event["params"].get("request", {}).get("url", "")
        return any(is_expected_request(url, path) for path in page_paths)

    firefox.events.clear()
    with exit_stack:
        yield open_firefox_page
    unexpected_events = [event for event in firefox.events if not is_expected_event(event)]
    assert not unexpected_events, unexpected_events


@pytest.fixture(params=["chromium", "firefox"])
def open_page(request):
    """Return a function that opens a file in a new tab. The test runs once in each browser.

    The test fails if the page requests another resource, logs, throws an error or opens a dialog.
    """
    return request.getfixturevalue(f"open_{request.param}_page")


def save_page(result, **options):
    Path("page.html").unlink(missing_ok=True)
    result.save(page="page.html", **options)
    return "page.html"


def wait_for_verdict(tab):
    """Wait until the page has finished checking, and return the text of its verdict."""
    return tab.evaluate(WAIT_FOR_VERDICT_SCRIPT)


def get_texts(tab, selector):
    return tab.evaluate(
        "(selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)",
        selector,
    )


def get_severity(tab):
    return tab.evaluate("document.getElementById('verdict').className")


def search_entries(tab, query):
    tab.fill("#search", query)
    return tab.inner_text("#matches")


def add_files(tab, *paths):
    """Select files on the checking page, and return the verdict."""
    tab.set_input_files("#file-input", [Path(path).resolve() for path in paths])
    return wait_for_verdict(tab)


def clear_evidence(tab):
    tab.evaluate("document.getElementById('clear-all').click()")
    wait_for_verdict(tab)


def check_files(tab, *paths):
    """Return the checking page's verdict on these files alone."""
    clear_evidence(tab)
    return add_files(tab, *paths)


def check_texts(tab, *contents):
    """Drop one file per string on an empty checking page, and return the verdict."""
    return tab.evaluate(
        """(contents) => {
            document.getElementById("clear-all").click();
            const dataTransfer = new DataTransfer();
            const target = document.getElementById("file-picker");
            contents.forEach((text, i) => dataTransfer.items.add(new File([text], `${i}.json`)));
            const options = { dataTransfer, bubbles: true, cancelable: true };
            const events = ["dragover", "drop"].map((type) => new DragEvent(type, options));
            if (events.some((event) => target.dispatchEvent(event))) {
                throw Error("preventDefault() was not called, so the browser would open the file");
            }
            return (WAIT_FOR_VERDICT)();
        }""".replace("WAIT_FOR_VERDICT", WAIT_FOR_VERDICT_SCRIPT),
        list(contents),
    )


def get_selected_names(tab):
    return get_texts(tab, "#selected-files bdi")


def get_winner_names(tab):
    return get_texts(tab, ".winners .name")


def fits_viewport_width(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
