"""By default, the command neither redraws, prints addresses, nor publishes a misleading list."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from urnkit import raffle

SAME_NAME = """Name,Email,Phone,Class,Tickets
Ann Lee,ann1@example.com,555 010 0001,3B,2
Ann Lee,ann2@example.com,555 010 0002,5A,2
Bo Park,bo@example.com,555 010 0003,3B,1
Cy Diaz,cy@example.com,555 010 0004,3B,1
"""
ADDRESSES_AS_NAMES = """Email,Tickets
ann1@example.com,1
ann2@example.com,2
bo@example.com,1
cy@example.com,1
ann1@example.com,1
"""
COLUMN_OPTIONS = ["--weight", "Tickets", "--ignore-rest"]


@pytest.mark.parametrize("option", ["--skip", "--replace"])
@pytest.mark.parametrize("path", ["entries.csv", "list.json"])
def test_forfeit_without_seed_is_an_error(run_cli, write_file, option, path):
    run_cli("commit", write_file("name\nAl\nBo\nEd\nFlo\n"), "-k", 3, "--out", "list.json")
    status, out, err = run_cli("draw", path, "-k", 3, option, "Ed", "--receipt", "r", "--page", "p")
    assert (status, out, sorted(os.listdir())) == (2, "", ["entries.csv", "list.json"])
    assert f"{option} needs the seed of the first draw" in err


@pytest.mark.slow
@pytest.mark.parametrize("output_format", ["table", "plain", "csv", "json"])
@pytest.mark.parametrize("content", [SAME_NAME, ADDRESSES_AS_NAMES], ids=["IDs", "names"])
def test_addresses_are_printed_only_with_show_emails(run_cli, write_file, content, output_format):
    options = [write_file(content), *COLUMN_OPTIONS, "--format", output_format]
    draw = ["draw", "-k", 3, "--seed", "x", "--skip", "ann1@example.com"]
    assert run_cli(*draw, *options, "--receipt", "r").status == 0
    for command in (draw, ["odds"], ["verify", "r"]):
        status, out, err = run_cli(*command, *options)
        assert (status, "@" in out + err) == (0, False)
        assert "(entry 2)" in out
        assert "ann2@example.com" in run_cli(*command, *options, "--show-emails").out
    assert "--show-emails and the same --seed" in run_cli(*draw, *options).err
    assert "@" not in run_cli("commit", *options, "--out", "l").err
    run_cli(*draw, *options, "--show-emails", "--receipt", "r2")
    assert Path("r").read_bytes() == Path("r2").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        "Name,Email,Tickets\nAnn,ann@example.com,1\nBo (withdrew),bo@example.com,1\n",
        "Name,Tickets\nAnn,1\nBo,2\nCy,bo@example.com\n",
    ],
    ids=["question", "error"],
)
def test_errors_mask_addresses(run_cli, write_file, content):
    status, _, err = run_cli("draw", write_file(content), "--weight", "Tickets")
    assert (status, "@" in err, err.count('"') % 2) == (2, False, 0)
    assert "b… at ex…" in err


@pytest.mark.parametrize("content", [SAME_NAME, ADDRESSES_AS_NAMES], ids=["IDs", "names"])
def test_printed_label_identifies_a_forfeit(run_cli, write_file, content):
    draw = ["draw", write_file(content), *COLUMN_OPTIONS, "--seed", "me@x.org"]
    run = run_cli(*draw, "-k", 4)
    assert "seed: me@x.org\n" in run.err
    labels = run.out.splitlines()
    for label in labels:
        remaining = run_cli(*draw, "-k", 3, "--skip", label).out.splitlines()
        assert remaining == [other for other in labels if other != label]


def test_default_title_names_the_column_of_each_filter_value(write_file):
    path = write_file("Name,Are you 18?,Basket\nAnn,Yes,Spa\nAnn,Yes,Wine\nBo,No,Spa\n")

    def load(*conditions):
        return raffle.load(path, reading=raffle.Reading(where=conditions))

    spa = load("Are you 18?=Yes", "Basket=Spa")
    assert spa.rules.title == "Draw (Are you 18?: Yes; Basket: Spa)"
    assert spa.digest == load("BASKET=Spa", "2=Yes").digest != load("2=Yes", "3=Wine").digest


def test_receipt_titled_with_a_bare_filter_value_verifies(write_file):
    path = write_file("Name,Adult\nAnn,Yes\nBo,No\nCy,Yes\n")
    reading = raffle.Reading(where="Adult=Yes")
    raffle.load(path, reading=reading, title="Yes").draw("x").save("r")
    assert raffle.verify("r", path, reading=reading)


@pytest.mark.parametrize(
    "command", ["commit --out out", "draw --page out", "draw --receipt out"], ids=str
)
def test_shared_name_notice_gives_options_that_separate_the_names(run_cli, write_file, command):
    arguments = [*command.split(), write_file(SAME_NAME), *COLUMN_OPTIONS]
    notice = re.search(r'2 entrants named "Ann Lee".* use (.*)', run_cli(*arguments).err)
    assert notice[1] == "--name Name --name Class"
    run = run_cli("commit", "entries.csv", *COLUMN_OPTIONS, *shlex.split(notice[1]), "--out", "l")
    assert "cannot tell apart" not in run.err
    assert json.loads(Path("l").read_bytes())["entrants"][0][0] == "Ann Lee 3B"


@pytest.mark.parametrize(
    ("content", "options", "has_notice"),
    [
        (SAME_NAME, "--weight Tickets --by Class", False),
        (SAME_NAME, "--weight Tickets --tier Class=3B,5A", True),
        (ADDRESSES_AS_NAMES, "--weight Tickets", True),
        ("Name,Email,Stub\nAl,a@x.org,1-5\nAl,b@x.org,6\n", "--numbers Stub", False),
    ],
)
def test_shared_name_notice_depends_on_what_is_public(
    run_cli, write_file, content, options, has_notice
):
    run = run_cli("commit", write_file(content), *options.split(), "--ignore-rest", "--out", "l")
    assert ("cannot tell apart 2" in run.err) == has_notice
    assert ("their entry number" in run_cli("draw", "l", "--page", "p").err) == has_notice


def test_shared_name_notice_does_not_suggest_private_columns(run_cli, write_file):
    path = write_file(
        "Name,Email,Phone,Shipping Name,Address\n"
        "Al,a@x.org,555 010 0001,Bo Park,1 Oak Street\nAl,b@x.org,555 010 0002,Cy Diaz,2 Elm Road\n"
    )
    err = run_cli("commit", path, "--name", "Name", "--equal", "--out", "l").err
    assert "--name Name --name COL, where" in err
