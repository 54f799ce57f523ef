"""A file yields either the expected entrants or an ambiguity, and every choice resolves it.

The files in fixtures/misread and fixtures/exports are synthetic, and their expected outcomes were
labelled by a model.
"""

import csv
import io
import json
import random
import re
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path

import openpyxl
import pytest

from urnkit import raffle
from urnkit._cli.arguments import build_parser
from urnkit.raffle import Question, RaffleError, Reading

FIXTURES = Path(__file__).parent / "fixtures"
MISREAD_CASES, EXPORT_CASES = (
    [case | {"path": directory / case["file"]} for case in json.loads(manifest.read_bytes())]
    for directory in (FIXTURES / "misread", FIXTURES / "exports")
    for manifest in [directory / "expected.json"]
)


def load_tickets(path, reading=None):
    entrants = raffle.load(path, reading=reading).entrants
    return sorted([entrants[index].name, entrants[index].tickets] for index in range(len(entrants)))


def format_case_id(case):
    return " ".join([case["file"], *case.get("options", ())])


@pytest.mark.slow
@pytest.mark.parametrize("case", MISREAD_CASES, ids=format_case_id)
def test_misleading_file_is_read_correctly_or_raises_a_question(run_cli, case):
    status, out, err = run_cli("odds", case["path"], *case["options"], "--format", "json")
    if status == 0:
        assert case["outcome"] != "ask"
        assert sorted([record["name"], record["tickets"]] for record in json.loads(out)) == sorted(
            case["tickets"]
        )
        assert re.match(r"note: read \d+ (people|person) with [\d.]+ tickets?: names from", err)
    else:
        assert (status, out) == (2, "")
        assert case["outcome"] != "read", err
        assert "--" in err


def catch_question(path, reading):
    try:
        raffle.load(path, reading=reading)
    except Question as question:
        return question
    return None


def load_with_answers(path, answers):
    """Apply the matching `answers` in a single review; return the entrants and the answers used."""
    reading, used_answers, has_unanswered = Reading(), [], False
    for ambiguity in raffle.read(path).doubts:
        matching_choices = [
            choice for choice in ambiguity.choices if is_expected_answer(choice.options, answers)
        ]
        # After an ambiguity with no proposal, a later one may concern the wrong column.
        assert matching_choices or has_unanswered, ambiguity
        has_unanswered |= ambiguity.proposed is None
        for choice in matching_choices[:1]:
            reading = reading.answered(choice)
            used_answers.append(choice.options)
    return load_tickets(path, reading), used_answers


def is_expected_answer(options, answers):
    return options.lower() in map(str.lower, answers)


def shift_row_numbers(answers, row_count):
    """Return `answers` adjusted for `row_count` rows inserted at the top of the file."""
    shift = partial(re.sub, r"\d+", lambda number: str(int(number[0]) + row_count))
    return [shift(answer) if re.search("-rows|--person", answer) else answer for answer in answers]


@pytest.mark.slow
@pytest.mark.parametrize("case", EXPORT_CASES, ids=format_case_id)
def test_export_yields_expected_tickets_with_its_answers(run_cli, case):
    options = shlex.split(" ".join(case["answers"]))
    actual = json.loads(run_cli("odds", case["path"], *options, "--format", "json").out)
    assert sorted([record["name"], record["tickets"]] for record in actual) == sorted(
        case["tickets"]
    )
    assert load_with_answers(case["path"], case["answers"]) == (
        sorted(case["tickets"]),
        case["answers"],
    )


def read_rows(case):
    return list(csv.reader(io.StringIO(case["path"].read_text(encoding="utf-8"))))


def encode_csv(rows, delimiter=",", line_terminator="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(
        text, delimiter=delimiter, lineterminator=line_terminator, quoting=quoting
    ).writerows(rows)
    return text.getvalue().encode()


def encode_workbook(rows):
    workbook, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(
            [int(cell) if re.fullmatch(r"[1-9]\d*", cell) else cell or None for cell in row]
        )
    workbook.save(data)
    return data.getvalue()


ENCODERS = {
    "semicolons": lambda rows: encode_csv(rows, ";", "\r\n"),
    "tabs": lambda rows: encode_csv(rows, "\t", "\r"),
    "pipes": lambda rows: encode_csv(rows, "|"),
    "quoted": lambda rows: b"\xef\xbb\xbf" + encode_csv(rows, quoting=csv.QUOTE_ALL),
    "uppercase": lambda rows: encode_csv([[cell.upper() for cell in row] for row in rows]),
    "lowercase": lambda rows: encode_csv([[cell.lower() for cell in row] for row in rows]),
    "titled": lambda rows: encode_csv([["Autumn gala"], ["Exported", "3 May 2027"], [], *rows]),
    "workbook": encode_workbook,
    "titled workbook": lambda rows: encode_workbook([["Autumn gala"], [], *rows]),
}


@pytest.mark.slow
@pytest.mark.parametrize("variant", ENCODERS)
def test_exports_yield_the_same_tickets_in_other_formats(write_file, variant):
    for case in EXPORT_CASES:
        answers = shift_row_numbers(
            case["answers"], {"titled": 3, "titled workbook": 2}.get(variant, 0)
        )
        if "titled" in variant and case["file"] in ("register.csv", "typed.txt"):
            # Without a header below them, titles are ambiguous.
            with pytest.raises(Question):
                load_tickets(write_file(ENCODERS[variant](read_rows(case))))
            continue
        actual, used_answers = load_with_answers(
            write_file(ENCODERS[variant](read_rows(case))), answers
        )
        assert len(used_answers) == len(answers), case["file"]
        assert sorted([name.lower(), count] for name, count in actual) == sorted(
            [name.lower(), count] for name, count in case["tickets"]
        )


AMBIGUOUS_FILES = {
    "name,Ticket number\nAnn,17\nBo,12\n": "which column has the tickets",
    "name,Stück\nAnn,17\nBo,12\n": "which column has the tickets",
    "name,tickets,bonus tickets\nAnn,3,\nBo,1,2\n": "--weight tickets --weight",
    "name,tickets,tickets\nAnn,3,1\n": "--weight 3",
    "name,tickets\nAnn,101\nBo,102\nCy,103\n": "They are all different",
    'name,tickets\nAnn,"101,205"\nBo,317\n': "a count, or a list",
    "name;tickets\nAnn;3\nBo;1.200\n": "row 3: how many tickets",
    "01,Ann\n02,Bo\n03,Cy\n": "leading zeros",
    "Ann,1\nBo,2\nCy,3\nDi,5\n": "They are all different",
    "Ann,3\nBo,1\nCy,4\nDi,2\n": "They are all different",
    "Ann,07700900123\nBo,07700900456\n": "leading zeros",
    "Ann,3,30\nBo,1,41\n": "which column has the tickets",
    "Ann 3\nBo 2\n": "say how many",
    "Ann\nBo\nCy - 2 tickets\nDi\n": "say how many",
    "Ann, Bo, Cy\n": "may be several names",
    "Ann,Student\nBo,Teacher\n": "a header or title",
    "Ann Lee,Attendee\nBo Park,Speaker\n": "a header or title",
    "wer,wo\nAnn,Ulm\nBo,Kiel\n": "a header or title",
    "Ann,three\nBo,1\nCy,4\n": "a header or title",
    "Name,2026\nAnn,3\nBo,1\n": "a header or title",
    "Raffle\n\nAnn\nBo\n": "a header or title",
    "Guest list\nAnn Lee\nBo Park\n": "a header or title",
    "Runners\nAnn\nBo\n": "a header or title",
    "Ann,3\nname,tickets\nBo,1\n": "above the header",
    "Ann\nBo\nCy\nName\nZoë\n": "above the header",
    "Name\nAnn\nName\nBo\n": "second header",
    "Name\nAnn Lee\nGrade 2\nBo Park\n": "row 3 .* may be a title",
    "Ann Lee\nBo Park\n\nKitchen\nCy Diaz\n": "row 4 .* may be a title",
    "name,qty\nAnn,2\nBo,1\nClass A total,3\nCy,9\n": "row 4 .* a total",
    "name,qty\nAnn,2\nBo,1\nTotal sold,30\n": "row 4 .* a total",
    "name,qty\nTotal,5\nAnn,3\nBo,2\n": "row 2 .* a total",
    "name,town\nAnn,Ulm\nBo,Kiel\nTotal,2 people\n": "row 4 .* a total",
    "name,qty\nAnn,2\n,1\nCy,9\n": "row 3 .* is empty",
    "name,qty\nAnn,2\n#REF!,1\n": "row 3 .* an error",
    'name,qty\n"Ann,2\nBo,1\nCy",3\nDi,1\n': "row 2 .* unmatched quotation mark",
    "Ann,Lee,3\nAnn,Ray,5\n": "which column has the entrants",
    "Käufer,Student name\nAnn Lee,Tim Lee\nBo Park,Mia Park\n": "which column has the entrants",
    "Ann\nBo\nANN\n": "rows 1 and 3; how many tickets",
    "name,email\nAnn,a@x.org\nBo,A@x.org\n": "rows 2, 3 .* the same",
    "name,email\nAnn,a@x.org\nAnn,none\n": "do not all have an e-mail address",
    "name,own,friend\nAnn,a@x.org,b@x.org\n": "identifies each person",
    "Member no,name\n7,Bo\n7,Bob\n": 'the same "Member no"',
    "name,status\nAnn,Paid\nBo,Partially refunded\nCy,Void\n": "row 3: which rows count",
    "name,status\nAnn,Held\nBo,Held\n": r'"Held" \(2\)',
    "name,Paid?\nAnn,yes\nBo,\n": r"blank \(1\)",
    "name,Payment failed\nAnn,yes\nBo,no\n": "which rows count",
    "name,qty,Amount refunded\nAnn,2,0.00\nBo,5,4.00\n": "row 3: which rows count",
    "name,qty,Gültig\nAnn,2,1\nBo,5,0\n": "which rows count",
    "name,notes\nAnn,\nBo,cancelled\n": "row 3: which rows count",
    "Ann,3,paid\nBo,5,refunded\n": "row 2: which rows count",
    "name,status\nAnn,Refunded\n": "no row counts",
    "name,qty,Storno am\nAnn,2,\nBo,5,03.01.2027\n": "which rows count",
    "name,qty,Amount paid\nAnn,2,4.00\nBo,5,0\n": "row 3: which rows count",
    "name,phone\nAnn Lee,555-0101\nKitchen,\nCy Diaz,555-0103\n": "row 3 .* a title",
    "name,phone\nBlue House,\nAnn Lee,555-0101\nCy Diaz,555-0103\n": "row 2 .* a title",
    "Ann,\nBo,5\nCy,5\n": "row 1 .* fill in its tickets",
    "name,qty,Flag\nAnn,2,\nBo,50,bot\n": "which rows count",
    "name,qty,Cancelled by\nAnn,2,\nBo,5,admin\n": "which rows count",
    "name,qty,Payment outstanding\nAnn,2,4.00\nBo,5,9.00\n": "which rows count",
    "name,qty,notes\nAnn,2,\nBo,5,REFUNDED on Monday\n": "row 3: which rows count",
    "name,Over 18 years of age\nAnn,Yes\nBo,No\n": "which rows count",
    "name,Employee\nAnn,Yes\nBo,No\n": "which rows count",
    "name,item,qty\nAnn,Raffle ticket,2\nBo,T-shirt,5\n": '--where "item=Raffle ticket"',
    "name,item,qty\nAnn,Tickets (book of 10),2\nBo,Ticket,5\n": "how many tickets is one",
    'name,Ticket IDs\nAnn,"A17, A18"\nBo,A12\n': "which column has the tickets",
    "name,tickets\nAnn,101 102\nBo,103\n": "--numbers tickets",
    "name,tickets\nAnn,1-5\nBo,6-10\n": "--numbers tickets",
    "name,qty\nAnn,5\nBo,20\nSold,25\nUnsold,75\n": "row 4 .* a total",
    "name,qty\nVerkauft,25\nBo,20\nAnn,3\nCy,2\n": "row 2 .* a total",
    "Tickets,4\nname,tickets\nAnn,3\nBo,1\n": "row 1 .* above the header",
    "Chess Club\nAl Roy\nBo Park\nCy Diaz\nDi Fox\nEd Lee\n": "a header or title",
    "Maple House\nEd Abe\nCy Diaz\nDi Fox\nAl Gee\nBo Park\n": "a header or title",
    "Ann Lee\nBo Park\nCy Diaz\n3 people\n": "row 4 .* may be a title",
    "name,Stan\nAl,przyjęte\nBo,odrzucone\nCy,przyjęte\nDi,czeka\nEd,przyjęte\n": "which rows",
    "name,Check\nAl,\nBo,bot\nCy,\nDi,late\nEd,\n": "which rows count",
    "name,Check\nAl,E00\nBo,E17\nCy,E00\n": "which rows count",
    "name,qty,notes\nAnn,2,\nBo,5,cheque bounced\n": "row 3: which rows count",
    "name,qty,Owes\nAnn,2,\nBo,5,£5\nCy,1,\n": "which rows count",
    "name,Strips\nAnn,x2\nBo,x5\nCy,x1\n": 'tickets, if any: "Strips"',
    "name,Raffle\nAnn,two\nBo,five\nCy,one\n": 'tickets, if any: "Raffle"',
    "Ann Lee\nBo Park (cancelled)\nCy Diaz\n": "row 2 .* a remark",
    "Ann Lee\nCy Diaz\nBo Park - not paid yet\n": "row 3 .* a remark",
    "name,Number\nAnn,7\nBo,23\n": 'tickets, if any: "Number"',
    "Your name,Who do you nominate?\nAl Roy,Bo Wu\n": "which column has the entrants",
    "name,Donation\nAnn,£10\nBo,£25\n": "--weight Donation",
    "name,Lage\nAl,gut\nBo,offen\nCy,gut\nDi,weg\nEd,offen\nFlo,weg\n": "which rows count",
    "name,Check\nAl,Fine\nBo,Lapsed\n": "which rows count",
    "name,Money in?\nAl,cash\nBo,owes\nCy,cash\n": "which rows count",
    "name,Enter the school draw?\nAl,Yes please\nBo,No thanks\n": "which rows count",
    "name,State\nAl,open\nBo,shut\nCy,open\n": "which rows count",
    "name,item,qty\nAnn,Mug,2\nBo,Ticket,5\n": '--where "item=Ticket"',
    "Seller,Purchaser\nAl Roy,Bo Wu\nAl Roy,Cy Fox\n": "which column has the entrants",
    "Ann Lee\nBo Park (moved away)\nCy Diaz\n": "row 2 .* a remark",
    "Ann Lee\nBo Park, hat abgesagt\nCy Diaz\nDi Fox\n": "row 2 .* a remark",
    "name,email\nAl,a@x.org\nBo (Lapsed),b@x.org\n": "row 3 .* a remark",
    "Ann Lee\nBo Park\n\nSent from my phone\n": "row 4 .* may be a title",
    "Name,Email\nAl,a@x.org\nHelper,E-mail address\nBo,b@x.org\n": "row 3 .* second header",
    "Nom,Billets,Date de retrait\nAl,2,\nBo,5,2027-01-04\n": "which rows count",
    "Id,Name,Email\n,Response,Response\n11,Al,a@x.org\n12,Bo,b@x.org\n": "row 2 .* second header",
    "Kitchen Helpers\nCy Diaz\nAl Roy\n": "a header or title",
    "name,qty\nAnn,2\n#NV,1\n": "row 3 .* an error",
    "name,qty\nAnn,2\n#¡VALOR!,1\n": "row 3 .* an error",
    "name,Slips\nAnn,201-205\nBo,206-215\n": "--numbers Slips",
    "name,Took\nAnn,3 strips\nBo,1 strip\n": 'tickets, if any: "Took"',
    "name,Referral entries,Entries\nAnn,0,5\nBo,4,1\n": 'add up "Referral entries"',
    "name,Class enrolment\nAl,Current\nBo,Moved out\nCy,Current\n": "which rows count",
    "name,Moderator note\nAl,\nBo,Fake account\n": "which rows count",
    "name,qty,Left team on\nAl,2,\nBo,5,2027-01-15\n": "which rows count",
    "name,qty,Dispute ID\nAl,2,\nBo,5,CB-2093\n": "which rows count",
    "name,Age check\nAl,Fine\nBo,Under 18\n": "which rows count",
    "name,No\nAl,3\nBo,1\nCy,6\n": 'tickets, if any: "No"',
    "name,Order note\nAl,3 tickets please\nBo,2 tickets\n": 'tickets, if any: "Order note"',
    "name,qty\nAl,7\nBo,1\nCy,5\nOverall,13\nTarget,200\n": "row 5 .* a total",
    "name,email\ne.g. Jo Doe,jo@x.org\nAl,a@x.org\n": "row 2 .* second header",
    "name,qty,Start date\nAl,1,2004-05-01\nAl,5,2023-09-18\n": 'differ in "Start date"',
    "Name,Owner\nRex,Al Roy\nLuna,Bo Wu\n": "which column has the entrants",
    "Name,Bill to,qty\n#481,Al Roy,2\n#482,Bo Wu,5\n": "which column has the entrants",
    "Teacher name,Reader,qty\nMs Ek,Al Roy,3\nMr Oh,Bo Wu,2\n": "which column has the entrants",
    "Name,Bought by\nLucky dip,Al Roy\nBig mug,Bo Wu\n": "which column has the entrants",
    "0,1\nAl,2\nBo,5\n": "a header or title",
    "Al Roy\n--- Late ---\nBo Wu\nCy Fox\n": "row 2 .* may be a title",
    "name,qty\nAl,2\nBo,5\nCy,11\nDay one,18\nDi,5\nEd,3\nFlo,4\n": "row 5 .* a total",
    "Booked by,Ticket holder,qty\nAl Roy,Bo Wu,2\n": "which column has the entrants",
    "first name,last name\nAl,Roy\nBo,Wu (moved away)\n": "row 3 .* a remark",
    "name\nAl Roy\nBo Wu (Owes)\n": "row 3 .* a remark",
    "name,qty\nA,2\nB,5\nC,4\nMon,11\nD,5\nE,3\nF,4\nTue,12\nG,1\nH,7\nI,2\n": "rows 5, 9 .* total",
    "Nombre,Ciudad,Estado\nAl,Lugo,Activo\nBo,Vigo,Baja\n": "which rows count",
    "name,City,State\nAl,Waco,approved\nBo,Kent,waitlist\n": "which rows count",
    "name,qty,name,qty\nAnn,5,Cy,1\n": "side by side",
}


@pytest.mark.slow
@pytest.mark.parametrize(("text", "cause"), AMBIGUOUS_FILES.items())
def test_ambiguous_file_raises_question_with_cause(write_file, text, cause):
    with pytest.raises(Question, match=f"(?s)^entries.csv: .*{cause}"):
        raffle.load(write_file(text))


def count_resolutions(path, reading, options, previous_causes=()):
    """Try every sequence of choices recursively, and return how many of them load a raffle."""
    if not (question := catch_question(path, reading)):
        return 1
    assert question.cause not in previous_causes
    resolution_count = 0
    for choice in question.choices:
        arguments = [*options, *shlex.split(choice.options)]
        parsed = vars(build_parser().parse_args(["odds", "-", *arguments]))
        next_reading = reading.answered(choice)
        assert all(parsed[field] == value for field, value in vars(next_reading).items() if value)
        with suppress(RaffleError):  # Another cell is invalid, and no option can fix it.
            resolution_count += count_resolutions(
                path, next_reading, arguments, (*previous_causes, question.cause)
            )
    assert resolution_count, question
    return resolution_count


FIXTURE_PATHS = sorted({case["path"] for case in MISREAD_CASES + EXPORT_CASES})


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [*FIXTURE_PATHS, *AMBIGUOUS_FILES], ids=lambda source: getattr(source, "name", source)
)
def test_every_suggested_option_resolves_its_question(write_file, source):
    assert count_resolutions(
        source if source in FIXTURE_PATHS else write_file(source), Reading(), []
    )


@pytest.mark.parametrize(
    ("header", "line", "cause"),
    [
        ("name,item,qty", lambda index: f"P{index},Mug {index},2", "which rows count"),
        ("name,Amount", lambda index: f"P{index},{5 + index // 140}", 'if any: "Amount"'),
        ("name,qty", lambda index: f"P{index} (away {'x' * index}),2", "--keep-rows remarked"),
    ],
)
def test_ambiguity_is_detected_in_a_long_file(write_file, header, line, cause):
    with pytest.raises(Question, match=cause):
        raffle.load(write_file("\n".join([header, *map(line, range(150))])))


def test_addresses_after_names_are_not_annotations(write_file):
    lines = [f"Al (p{index}@x.org),2" for index in range(1500)]
    assert len(load_tickets(write_file("\n".join(["name,qty", *lines])))) == 1500


def test_unparsable_column_is_not_suggested_as_tickets(write_file):
    with pytest.raises(Question, match='if any: "Pack"') as raised:
        raffle.load(write_file("name,Pack\nAl,5 tickets\nBo,Single ticket\nCy,9 tickets\n"))
    assert "--weight" not in str(raised.value)


def test_phone_numbers_and_ids_are_not_suggested_as_tickets(write_file):
    for text in ("Ann,20417\nBo,31552\n", "Ann,07700900123\nBo,0770090045\n", "Ticket #,Name\n7,A"):
        with pytest.raises(Question) as raised:
            raffle.load(write_file(text))
        assert "--weight" not in str(raised.value)


KNOWN_WORDS = "Guest Staff Total Sum Void Refunded Paid Raffle Email Tickets Status Yes No Team "
KNOWN_WORDS += "Price Member Entries Pending Notes Name Participant Valid Subtotal"
PEOPLE = ["Ann Lee", "Bo Park", "Cy Diaz", "Di Fox", "Ed Roy", "Flo Wu"]
LAYOUTS = [
    ("Name", "{0}"),
    ("", "{0}"),
    ("", "{0},{1}"),
    ("Name,Tickets", "{0},{1}"),
    ("Tickets,Entrant,Town", "{1},{0},Ulm"),
    ("Name,Email,Qty,Status", "{0},p{2}@x.org,{1},Paid"),
    ("", "{0},p{2}@x.org,{1}"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("header", "line"), LAYOUTS)
def test_row_order_and_keyword_names_do_not_change_entrants(write_file, header, line):
    rng, loaded_count = random.Random(line), 0
    for _ in range(150):
        names = rng.sample(PEOPLE, rng.randint(1, 5)) + rng.sample(KNOWN_WORDS.split(), 1)
        rng.shuffle(names)
        people = [[name, rng.choice([2, 5, 5, 11]) if "{1}" in line else 1] for name in names]
        # Skip files that are byte-identical to a list with a header, or one with a total row.
        resembles_header = (
            not header and line == "{0}" and {"Name", "Participant", "Entries"} & {names[0]}
        )
        has_total_label = "total" in names[-1].lower() or names[-1] == "Sum"
        if resembles_header or (
            has_total_label and 2 * people[-1][1] == sum(count for _, count in people)
        ):
            continue
        lines = [line.format(*person, index) for index, person in enumerate(people)]
        with suppress(Question):
            assert load_tickets(write_file("\n".join([header, *lines]))) == sorted(people)
            loaded_count += 1
    assert loaded_count > 50


# Totals, section titles and --person depend on row positions, so those cases are excluded.
@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [case for case in EXPORT_CASES if not re.search("rows|person", str(case["answers"]))],
    ids=format_case_id,
)
def test_row_order_of_an_export_does_not_change_entrants(write_file, case):
    rng, (header, *rows) = random.Random(0), read_rows(case)
    for _ in range(6):
        rng.shuffle(rows)
        assert load_with_answers(write_file(encode_csv([header, *rows])), case["answers"])[
            0
        ] == sorted(case["tickets"])


@pytest.mark.slow
def test_categorical_column_with_unknown_heading_raises_question(write_file):
    rng = random.Random(0)

    def make_random_word():
        return "".join(rng.choices("bdgkrwzéü", k=rng.randint(1, 8))) + "q"

    for _ in range(200):
        heading = rng.choice(["{}", "{} date", "Class {}", "{} note", "Order {}", "{}?", "{} ID"])
        values = [make_random_word() + letter for letter in "abcde"[: rng.randint(2, 5)]]
        cells = values + rng.choices(values, k=rng.randint(1, 9))
        rng.shuffle(cells)
        rows = [[make_random_word(), f"p{index}@x.org", cell] for index, cell in enumerate(cells)]
        with pytest.raises(Question, match="which rows count"):
            load_tickets(
                write_file(
                    encode_csv([["Name", "Email", heading.format(make_random_word())], *rows])
                )
            )


@pytest.mark.slow
def test_unknown_status_raises_question(write_file):
    rng = random.Random(0)
    headings = "Status,Order status,Payment,Eligibility,Paid?,Cancelled,Zahlungsstatus,Statut,Valid"
    for _ in range(200):
        unknown = "".join(rng.choices("bdgkrwzéü-", k=rng.randint(0, 8))).strip() + "q"
        cells = [unknown, *rng.choices(["Paid", "Yes", "No", "Refunded", ""], k=rng.randint(0, 4))]
        rng.shuffle(cells)
        rows = [[name, 2, cell] for name, cell in zip(PEOPLE, cells, strict=False)]
        with pytest.raises(Question, match=unknown):
            load_tickets(
                write_file(encode_csv([["Name", "Qty", rng.choice(headings.split(","))], *rows]))
            )
