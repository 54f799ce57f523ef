"""Run every example in the manual. The raffle tests run the shell ones."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import pytest
from support.helpers import import_or_skip

import urnkit
import urnkit.raffle

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_doctest(text, name, namespace):
    test = doctest.DocTestParser().get_doctest(text, namespace, name, name, 0)
    assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
    namespace.update(test.globs)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    if "from torch" in text:
        import_or_skip("torch")
    for language, code in re.findall(r"^```(python|pycon)\n(.*?)^```", text, re.S | re.M):
        if language == "pycon":
            run_doctest(code, page.name, namespace)
        elif not code.startswith("#!"):
            exec(code, namespace)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_api_reference_lists_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    listed_names = re.findall(r"^   (?:raffle\.)?(\w+)$", text, re.M)
    assert sorted([*listed_names, "COMPILED"]) == sorted(urnkit.__all__ + urnkit.raffle.__all__)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("poker", r"seat 4:( \w\w){5}\nseat 1 has a [\d.]+% chance"),
        ("gacha", r"chance  10%.*within \d+0 pulls"),
        ("replay", r"4000 experiences, of which 1000 .*0\.\d\d before, 0\.0\d after"),
        ("names", r"(\w+ \w+\n){4}still free: \w+ \w+\n"),
    ],
)
def test_example_program(name, expected, capsys):
    runpy.run_path(str(ROOT / "docs" / "examples" / f"{name}.py"))
    assert re.search(expected, capsys.readouterr().out, re.S)
