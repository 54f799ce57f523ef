"""A single review has the proposal and all ambiguities, and its answers resolve all of them.

The files in fixtures/entries are synthetic, and their expected outcomes were labelled by a model.
"""

import json
import shlex
from itertools import product
from pathlib import Path

import pytest

from urnkit import raffle
from urnkit.raffle import Question, RaffleError, Reading

ENTRIES_DIRECTORY = Path(__file__).parent / "fixtures" / "entries"
CASES = json.loads((ENTRIES_DIRECTORY / "expected.json").read_bytes())


def get_tickets(review):
    return sorted((entrant.name, entrant.tickets) for entrant in review.entrants)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([case["file"], *case["options"]]))
def test_one_review_resolves_each_export(run_cli, case):
    def run_read(choices):
        answers = shlex.split(" ".join(choice["options"] for choice in choices))
        result = run_cli(
            "read", ENTRIES_DIRECTORY / case["file"], *case["options"], *answers, "--format", "json"
        )
        actual = json.loads(result.out)
        assert result.status == (2 if actual["doubts"] else 0)
        return sorted(
            [entrant["name"], entrant["tickets"]] for entrant in actual["entrants"]
        ), actual["doubts"]

    expected, (entrants, ambiguities) = sorted(case["tickets"]), run_read([])
    assert len(ambiguities) <= 5
    assert any(ambiguity["proposed"] is None for ambiguity in ambiguities) == (
        case["outcome"] == "choose"
    )
    if case["outcome"] == "choose":
        assert (expected, []) in map(
            run_read, product(*(ambiguity["choices"] for ambiguity in ambiguities))
        )
    else:
        assert case["outcome"] == "proposed" or not ambiguities
        assert entrants == expected
        assert run_read(
            [ambiguity["choices"][ambiguity["proposed"]] for ambiguity in ambiguities]
        ) == (expected, [])


def test_piped_output_ends_with_options_that_accept_the_proposal(run_cli):
    status, out, err = run_cli("odds", ENTRIES_DIRECTORY / "shop-orders.csv")
    assert (status, out) == (2, "")
    assert "9 people with 29 tickets" in err
    assert 'row 5: "Financial Status" is "refunded"' in err
    options = shlex.split(err.splitlines()[-1].partition("add: ")[2])
    assert run_cli("odds", ENTRIES_DIRECTORY / "shop-orders.csv", *options).out.startswith(
        "Ivy Kim\t6\t"
    )


FORM_TEMPLATE = "Timestamp,Name,Tickets\n{},Ann,5\n{},Bo,1\n{},Ann,2\n"


@pytest.mark.parametrize(
    ("times", "latest_tickets"),
    [
        (("1/9/2027 9:00", "1/9/2027 9:30", "1/9/2027 10:00"), 2),
        (("1/10/2027 9:00", "1/9/2027 9:30", "1/9/2027 10:00"), 5),
        (("1/9/2027 1:00 PM", "1/9/2027 9:30 AM", "1/9/2027 11:00 AM"), 5),
        (("1/12/2026 9:00", "25/11/2026 9:30", "2/11/2026 10:00"), 5),
        (("1/12/2026 9:00", "11/25/2026 9:30", "2/11/2026 10:00"), 2),
        (("01.12.2026 09:00", "01.12.2026 09:30", "02.11.2026 10:00"), 5),
        (("2027-01-09T10:00:00-05:00", "2027-01-09T10:00:00Z", "2027-01-09T12:00:00Z"), 5),
        (("2027年1月10日 9:00", "2027年1月9日 9:00", "2027年1月9日 10:00"), 5),
        (("2027-02-01", "2027-01-05", "2027-01-02"), 5),
    ],
)
def test_resubmitted_form_is_resolved_by_timestamp(write_file, times, latest_tickets):
    path = write_file(FORM_TEMPLATE.format(*times))
    [ambiguity] = raffle.read(path, reading=Reading(name="Name", weight="Tickets")).doubts
    assert ambiguity.proposed is None
    actual = {
        choice.options: get_tickets(raffle.read(path, answers=[choice]))[0][1]
        for choice in ambiguity.choices
    }
    assert actual == {
        "--repeats latest": latest_tickets,
        "--repeats once": 7 - latest_tickets,
        "--repeats add": 7,
    }


def test_repeats_latest_asks_about_ambiguous_date_order(write_file):
    path = write_file(FORM_TEMPLATE.format("1/12/2026 9:00", "1/12/2026 9:30", "2/11/2026 10:00"))
    reading = Reading(repeats="latest")
    [ambiguity] = raffle.read(path, reading=reading).doubts
    actual = [
        get_tickets(raffle.read(path, reading=reading, answers=[choice]))[0]
        for choice in ambiguity.choices
    ]
    assert (ambiguity.proposed, actual) == (None, [("Ann", 5), ("Ann", 2)])


@pytest.mark.parametrize(
    ("text", "options", "tickets"),
    [
        ("Name,Tickets\nAnn,5\nAnn,5\n", {}, 10),
        ("Date,Name,Tickets\n2027-01-02,Ann,5\n2027-01-02,Ann,5\n", {}, 10),
        ("Order,Time,Name,Qty\n7,2027-01-02 9:00,Ann,5\n8,2027-01-02 9:00,Ann,5\n", {}, 10),
        ("Time,Name,Qty,Amount\n2027-01-02 9:00,Ann,5,9.00\n2027-01-02 9:01,Ann,5,9.00\n", {}, 10),
        ("Order,Attendee #,Name,Email,Qty\n7,71,Al,a@x.org,1\n7,72,Al,a@x.org,1\n", {}, 2),
        ("Time,Name,Qty,Status\n1/9/27 9:00,Al,5,Paid\n1/9/27 9:01,Al,2,Refunded\n", {}, 5),
        ("Name,Tickets\nAnn,5\nAnn,2\n", {"repeats": "latest"}, 2),
        ("Name,Tickets\nAnn,5\nAnn,2\n", {"repeats": "once"}, 5),
        ("Name\nAnn\nAnn\n", {"repeats": "add"}, 2),
        ("Name\nAnn\nAnn\n", {"repeats": "once"}, 1),
        ("Name,Qty,Pool\nAnn,5,a\nAnn,1,b\nAnn,2,a\n", {"repeats": "latest", "by": "Pool"}, 3),
    ],
)
def test_unambiguous_repeats_raise_no_question(write_file, text, options, tickets):
    loaded = raffle.load(write_file(text), reading=Reading(**options))
    assert sum(odds.tickets for odds in loaded.odds()) == tickets


@pytest.mark.parametrize(("heading", "where"), [("RSVP", None), ("Enter?", "Enter?=Yes")])
def test_withdrawal_by_resubmission_flags_the_earlier_row(write_file, heading, where):
    rows = "1/9/2027 9:00,Ann,Yes\n1/9/2027 9:10,Bo,Yes\n1/9/2027 9:20,Ann,No\n"
    path, reading = write_file(f"Timestamp,Name,{heading}\n{rows}"), Reading(where=where)
    [ambiguity] = raffle.read(path, reading=reading).doubts
    review = raffle.read(path, reading=reading, answers=ambiguity.choices[:1])
    assert (ambiguity.proposed, get_tickets(review), review.doubts) == (None, [("Bo", 1)], ())


def test_last_copy_of_an_order_determines_its_status(write_file):
    path = write_file(
        "Order,Name,Qty,Status\n7,Ann,2,Paid\n8,Bo,3,Paid\n7,Ann,2,Refunded\n9,Ann,1,Paid\n"
    )
    [ambiguity] = raffle.read(path).doubts
    assert get_tickets(raffle.read(path, answers=ambiguity.choices[:1])) == [("Ann", 1), ("Bo", 3)]


def test_multiline_order_inherits_buyer_and_status(write_file):
    review = raffle.read(
        write_file(
            "Name,Email,Financial Status,Lineitem quantity,Lineitem name,Billing Name\n"
            "#1001,a@x.org,paid,1,Mug,Ann Lee\n#1001,a@x.org,,4,Raffle ticket,\n"
            "#1002,b@x.org,refunded,1,Mug,Bo Park\n#1002,b@x.org,,9,Raffle ticket,\n"
            "#1003,c@x.org,paid,2,Raffle ticket,Cy Diaz\n"
        )
    )
    accepted = raffle.read("entries.csv", answers=review.proposal)
    assert (get_tickets(review), accepted.doubts) == ([("Ann Lee", 4), ("Cy Diaz", 2)], ())
    assert get_tickets(accepted) == get_tickets(review)


def test_many_same_name_pairs_fit_in_one_review(write_file):
    rows = [f"{name} Lee,{group},2" for name in "ABCDEFGH" for group in ("3B", "5A")]
    path = write_file("\n".join(["Name,Class,Tickets", *rows]))
    ambiguities = raffle.read(path).doubts
    assert len(ambiguities) == 5
    review = raffle.read(
        path,
        answers=[
            ambiguities[0].choices[0],
            *(ambiguity.choices[1] for ambiguity in ambiguities[1:]),
        ],
    )
    assert (review.doubts, len(review.entrants), get_tickets(review)[0]) == ((), 15, ("A Lee", 4))
    split_last_pair = Reading(person=["16", "17"], namesakes="join")
    assert len(raffle.read(path, reading=split_last_pair).entrants) == 9


def test_review_has_at_most_five_ambiguities(write_file):
    path = write_file(
        "Billing name,Shipping name,Item,Item quantity,Dorm,Status,Class\n"
        "Ann Lee,,Raffle ticket,2,North,Paid,3B\n"
        "Bo Park (cancelled),,Raffle ticket,1,South,Paid,1A\n"
        "Cy Diaz,Cy Diaz,Mug,1,North,Paid,1A\nDi Fox,Ed Fox,Raffle ticket,5,South,Held,2C\n"
        "Ann Lee,,Raffle ticket,3,South,Paid,5A\n"
    )
    ambiguities = raffle.read(path).doubts
    assert [ambiguity.proposed for ambiguity in ambiguities].count(None) == 2
    assert len(ambiguities) == 5
    review = raffle.read(
        path, answers=[ambiguity.choices[ambiguity.proposed or 0] for ambiguity in ambiguities]
    )
    assert (get_tickets(review), review.doubts) == ([("Ann Lee", 5)], ())


def test_explicit_columns_suppress_the_ambiguity_about_other_columns(write_file):
    text = "Name,Qty,Dorm,Came,Mark\nAnn,2,North,Yes,\nBo,5,North,No,\nCy,1,South,Yes,{}\n"
    [ambiguity] = raffle.read(path := write_file(text.format("late"))).doubts
    assert ambiguity.choices[ambiguity.proposed].options == "--ignore-rest"
    assert '--where "Came=Yes" --ignore-rest' in [choice.options for choice in ambiguity.choices]
    explicit_columns = Reading(name="Name", weight="Qty")
    assert not raffle.read(path, reading=explicit_columns).doubts
    [ambiguity] = raffle.read(write_file(text.format("Refunded")), reading=explicit_columns).doubts
    assert ambiguity.proposed is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by Nope", "matches no column"),
        ("--where Nope=1", "matches no column"),
        ("--prizes side", "side: a prize file needs a header"),
        ("--exclude missing", "missing: No such file"),
        ("--receipt side", "side: the file already exists"),
        ("--waitlist -1", "0 or more"),
        ("--equal --repeats add", "leave out --repeats"),
    ],
)
def test_option_errors_are_reported_before_the_review(run_cli, write_file, options, message):
    write_file("Car\nCup\n", "side")
    status, _, err = run_cli(
        "draw", write_file("Name,Status\nAnn,Held\nBo,Paid\n"), *options.split()
    )
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


def test_error_in_an_ambiguous_row_does_not_hide_the_ambiguity(write_file):
    with pytest.raises(Question) as raised:
        raffle.load(path := write_file("Name,Qty,Status\nAnn,2,Paid\nBo,lots,Held\n"))
    assert "not a number" in raised.value.review.fault
    assert get_tickets(raffle.read(path, answers=raised.value.choices[:1])) == [("Ann", 2)]


@pytest.mark.parametrize(
    "empty_content",
    [b"", b"\n\n", b"\xef\xbb\xbf", b"\xff\xfe", b" ,,\r\n", b"# winners\n"],
    ids=repr,
)
def test_empty_exclusion_file_is_rejected(write_file, empty_content):
    with pytest.raises(RaffleError, match=r"^out\.csv: the file is empty"):
        raffle.load(
            write_file("Name\nAnn\n"), reading=Reading(exclude=write_file(empty_content, "out.csv"))
        )


def test_review_escapes_control_characters(run_cli, write_file):
    out = run_cli(
        "read", write_file('Name,"\x1b[2J",Status\n\x1b[1mAl,a,\u202eHeld\nBo,a,Paid\n')
    ).out
    assert "\\u001b[1mAl" in out
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_withdrawal_is_detected_by_timestamp(write_file, step):
    rows = [
        "2027-01-02 09:00,Ann Lee,Yes",
        "2027-01-02 10:00,Bo Park,No",
        "2027-01-03 11:00,Cy Diaz,Yes",
        "2027-01-04 12:00,Ann Lee,No",
        "2027-01-04 13:00,Bo Park,Yes",
    ]
    path = write_file("\n".join(["Timestamp,Name,RSVP", *rows[::step]]))
    (ambiguity,) = raffle.read(path).doubts
    assert "Ann Lee" in ambiguity.cause
    assert "later entry" in ambiguity.cause
    reading = Reading().answered(ambiguity.choices[0])
    assert get_tickets(raffle.read(path, reading=reading)) == [("Bo Park", 1), ("Cy Diaz", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name\nZo\xeb\n", 'row 2: the text is not UTF-8; save the file as "CSV UTF-8"'),
        (b"name,town\nAl,Ulm,Kiel\n", "row 2: the row has more cells .* comma or semicolon"),
    ],
)
def test_option_hint_is_omitted_for_an_exclusion_file(write_file, content, message):
    path = write_file(content, "out.csv")
    with pytest.raises(RaffleError, match=f"{message}, or pass --"):
        raffle.load(path)
    with pytest.raises(RaffleError, match=f"^out.csv: {message}$"):
        raffle.load(write_file("Name\nAnn\n"), reading=Reading(exclude=path))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tickets.ods", "tickets.xls"])
def test_exclusion_workbook_without_formatting_requires_keep_rows_unseen(write_file, name):
    path, exclude = write_file("name,tickets\nAnn Lee,1\nDi Fox,2\n"), str(ENTRIES_DIRECTORY / name)
    with pytest.raises(RaffleError, match=f"{name}: hidden.*--keep-rows unseen"):
        raffle.read(path, reading=Reading(exclude=exclude))
    review = raffle.read(path, reading=Reading(exclude=exclude, keep_rows="unseen"))
    assert get_tickets(review) == [("Di Fox", 2)]
