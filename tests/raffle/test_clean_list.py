"""`urnkit read --out` merges files into a clean list that round-trips and can be edited."""

import csv
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from urnkit import raffle
from urnkit.raffle import Question, Reading

EDGE_CASE_NAMES = [
    "=1+1",
    "'=2",
    "'t Hart",
    "@al",
    "-x",
    "a;=b",
    "007",
    "1-2",
    "# 1 fan",
    "Total",
    "Name",
]
EDGE_CASE_NAMES += [
    "Bo (withdrew)",
    "Cy x3",
    'Di "D", Jr',
    "ed@x.org",
    "Grade 2:",
    "\uff1d1",
    "Zoë",
]


def load_tickets(path, **options):
    return sorted(
        (odds.name, odds.tickets) for odds in raffle.load(path, reading=Reading(**options)).odds()
    )


def test_names_round_trip_and_formulas_are_escaped(run_cli, write_file):
    with open("a.csv", "w", encoding="utf-8", newline="") as file:
        rows = [[101 + index, name] for index, name in enumerate(EDGE_CASE_NAMES)]
        csv.writer(file).writerows([["qty", "who"], *rows])
    options = ["--name", "who", "--weight", "qty", "--keep-rows", "1-99"]
    assert run_cli("read", "a.csv", *options, "--out", "clean.csv").status == 0
    assert load_tickets("clean.csv") == sorted((name, count) for count, name in rows)
    text = Path("clean.csv").read_text(encoding="utf-8-sig")
    assert not re.search(r'(?m)(^|[,;])"?[-=+@\uff1d]', text)
    assert ",'007," in text


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Name,Class,Qty\nAnn,3B,1.125\nAnn,5A,2\nBo,1A,0\n", {"namesakes": "split"}),
        (
            "Name,Email\nAnn,a@x.org\nBo,a@x.org\nAnn,none\nAnn,b@x.org\n",
            {"namesakes": "split", "equal": True},
        ),
        ("Name,Qty,For\nAnn,9,=Spa\nAnn,1,Wine\nBo,2,Wine\n", {"by": "For", "cap": 5}),
        ('Name,Rank\nAnn,"b, c"\nBo,z\nCy,\n', {"tier": 'Rank=z,"b, c",'}),
        ('Name,Stubs\nAnn,001-005\nBo,"006, 009"\nAnn,7\n', {"numbers": "Stubs"}),
    ],
)
def test_the_clean_list_has_the_same_digest(write_file, text, options):
    raffle.read(path := write_file(text), reading=Reading(**options)).save("clean.csv")
    assert raffle.load("clean.csv").digest == raffle.load(path, reading=Reading(**options)).digest


def test_stored_clean_list_loads(fixtures_directory):
    assert load_tickets(fixtures_directory / "clean.csv") == [
        ("=Bo", 2),
        ("Ann Lee", 1),
        ("Ann Lee", 3),
        ("Total", 6),
    ]


def test_edited_rows_are_checked_like_any_entry_file(write_file):
    raffle.read(write_file("Name,Tickets\nAnn Lee,4\nBo Park,9\n")).save("clean.csv")
    text = Path("clean.csv").read_text(encoding="utf-8-sig").replace(",", ";")
    edited_path = write_file(
        text.replace(";9", ";1").replace("Urnkit key", "URNKIT KEY") + ";Cy Diaz;2\n;Total;7\n"
    )
    assert load_tickets(edited_path) == [("Ann Lee", 4), ("Bo Park", 1), ("Cy Diaz", 2)]
    for edited_text in (
        text.replace("Park", "Park (moved away)"),
        text + ";Ann Lee;1\n",
        text + ";Sold;13\n",
    ):
        with pytest.raises(Question):
            load_tickets(write_file(edited_text))


def test_files_with_different_columns_are_merged(run_cli, write_file):
    write_file(
        "Order,Billing name,Item quantity,Email\n7,Ann Lee,2,a@x.org\n8,Bo Park,1,b@x.org\n", "a"
    )
    write_file("Sold;Vorname;Nachname\n4;Cy;Diaz\n3;Ann;Lee\n", "b")
    command = ["read", "a", "b", "--out", "clean.csv"]
    document = json.loads(run_cli(*command, "--format", "json").out)
    assert not os.path.exists("clean.csv")
    answers = shlex.split(
        " ".join(ambiguity["choices"][0]["options"] for ambiguity in document["doubts"])
    )
    assert answers[:4] == ["--for", "a", "--weight", "Item quantity"]
    assert run_cli(*command, *answers).status == 0
    assert load_tickets("clean.csv") == [("Ann Lee", 5), ("Bo Park", 1), ("Cy Diaz", 4)]
    assert "a@x.org" in Path("clean.csv").read_text(encoding="utf-8")
    assert "never overwritten" in run_cli(*command, *answers).err


@pytest.mark.parametrize(
    ("first_text", "second_text", "expected_by_choice"),
    [
        ("Name,Qty\nAnn,2\n", "Qty,Name\n3,ann\n", [[5]]),
        ("Order,Name,Qty\n7,Ann,2\n8,Ann,1\n", "Order,Name,Qty\n8,Ann,1\n9,Ann,4\n", [[7], [8]]),
        ("Name\nAnn\n", "Name\nAnn\n", [[1], [2]]),
        ("Name,Qty\nAnn,2\n", "Timestamp,Name,Qty\n1/9/2027 9:00,Ann,3\n", [[3], [2], [5]]),
        ("Name,Qty,Class\nAnn,2,3B\n", "Name,Qty,Class\nAnn,3,5A\n", [[5], [2, 3]]),
        ("Name,Email,Qty\nAnn,a@x.org,2\n", "Name,Email,Qty\nAnn,b@x.org,3\n", [[2, 3]]),
    ],
)
def test_person_in_two_files_is_resolved_by_each_choice(
    write_file, first_text, second_text, expected_by_choice
):
    paths = [write_file(first_text, "a"), write_file(second_text, "b")]
    ambiguities = raffle.read(paths).doubts
    answers = [[choice] for ambiguity in ambiguities for choice in ambiguity.choices] or [[]]
    reviews = [raffle.read(paths, answers=choices) for choices in answers]
    assert [
        sorted(entrant.tickets for entrant in review.entrants) for review in reviews
    ] == expected_by_choice
    assert not any(review.doubts for review in reviews)


def test_orders_within_one_file_stay_summed_when_merged_with_a_form(run_cli, write_file):
    write_file("Order,Name,Qty\n7,Ann,2\n8,Ann,1\n9,Bo,4\n", "shop")
    write_file("Timestamp,Name,Qty\n2027-01-09 9:00,Cy,3\n", "form")
    assert run_cli("read", "shop", "form", "--out", "clean.csv").status == 0
    assert load_tickets("clean.csv") == [("Ann", 3), ("Bo", 4), ("Cy", 3)]
    write_file("Timestamp,Name,Qty\n2027-01-09 9:00,Bo,3\n", "again")
    command = ["read", "shop", "again", "--out", "later.csv"]
    assert run_cli(*command).status == 2
    assert run_cli(*command, "--for", "joined", "--repeats", "latest").status == 0
    assert load_tickets("later.csv") == [("Ann", 3), ("Bo", 3)]
