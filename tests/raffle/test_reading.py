"""Each variant of an entry file yields the expected entrants, or an error that names the cause."""

import os
import tracemalloc
from decimal import Decimal

import pytest

from urnkit import raffle
from urnkit.raffle import RaffleError, Reading
from urnkit.raffle import _io as files


def load_tickets(path, **options):
    entrants = raffle.load(path, reading=Reading(**options)).entrants
    return {entrants[index].label: entrants[index].tickets for index in range(len(entrants))}


EXPECTED_TICKETS = {"Ann": 3, "Bo": 1200, "Zoë": Decimal("2.5")}
DATA_ROWS = "Ann,3\nBo,1200\nZoë,2.5\n"
EQUIVALENT_FILES = {
    "no header": DATA_ROWS,
    "BOM and quotes": '\ufeff"name","tickets"\n' + DATA_ROWS,
    "CRLF": DATA_ROWS.replace("\n", "\r\n"),
    "CR": DATA_ROWS.replace("\n", "\r"),
    "tabs": "name\ttickets\n" + DATA_ROWS.replace(",", "\t"),
    "blank rows": "\n\nname,tickets\n\nAnn,3\n , \nBo,1200\n\xa0\nZoë,2.5\n,\n,,,\n",
    "titles": "Spring raffle, hall B\nExported:,2025\n\nname,tickets\n" + DATA_ROWS,
    "title with header words": "Tickets\nName,Spring raffle\nname,tickets\n" + DATA_ROWS,
    "comments": "# sold at the door\nname,tickets\n# first, and best\n#late\n"
    + DATA_ROWS
    + "# end,\n",
    "comments without header": "# 3 people, 2025\n" + DATA_ROWS + "#Di,4\n",
    "commented header": "# name,tickets\n" + DATA_ROWS,
    "column order": " TICKETS , Name \n3, Ann\n1200, Bo\n2.5, Zoë\n",
    "thousands": 'name,tickets\nAnn,3\nBo,"1,200"\nZoë,2.5\n',
    "decimal commas": "Ann;3,0\nBo;1200,0\nZoë;2,5\n",
    "thousands points": "name;tickets\nAnn;3\nBo;1.200\nZoë;2,5\n",
    "thousands spaces": "name;tickets\nAnn;3\nBo;1\u202f200\nZoë;2,5\n",
    "full width": "name,tickets\nAnn,\uff13\nBo,\uff11\uff0c\uff1200\nZoë,\uff12\uff0e\uff15\n",
    "exponents": "name,tickets\nAnn,3.0\nBo,1.2E+03\nZoë,25e-1\n",
    "total": "name,tickets\n" + DATA_ROWS + "Total:,1205.5\n\n",
    "total with more words": "name,tickets\n" + DATA_ROWS + "Total tickets sold,1205.5\n",
    "total with a note": "name,tickets,notes\n" + DATA_ROWS + "Gesamtsumme,1205.5,checked\n",
    "titles with numbers": "Raffle,2026\nPrizes,3\nname,tickets\n" + DATA_ROWS,
    "names headed Entries": "Entries,Tickets\n" + DATA_ROWS,
    "free text in notes": "name,tickets,notes\nAnn,3,cancelled last year\nBo,1200\nZoë,2.5\n",
    "referrer address": (
        "name,tickets,referred by\nAnn,1,a@x.org\nAnn,2,b@x.org\nBo,1200,a@x.org\nZoë,2.5\n"
    ),
    "address in notes": "name,tickets,notes\nAnn,1,a@x.org\nAnn,2,\nBo,1200\nZoë,2.5\n",
    "total without header": DATA_ROWS + "TOTAL,1205.50\n",
    "separator line": "sep=;\nname;tickets\n" + DATA_ROWS.replace(",", ";"),
    "trailing delimiter": "name,tickets,\n" + DATA_ROWS.replace("\n", ",\n"),
    "decomposed accent": DATA_ROWS.replace("ë", "e\u0308"),
    "invisible padding": DATA_ROWS.replace("Bo", "\u200bBo\xa0"),
    "rows add up": "name,tickets\nann ,1\nZoë,2.25\n\uff21nn,1\nBo,1200\nAnn,1\nzoë,0.25\n",
    "two exports": "name,tickets\nAnn,3\nname,tickets\nBo,1200\nZoë,2.5\n",
    "hash entries": "#,name,qty\n#1042,Ann,3\n#1043,Bo,1200\n# 1044,Zoë,2.5\n",
    "question as heading": "Your name,How many tickets would you like?\n" + DATA_ROWS,
    "other numbers": "name,age,Ticket number,count\nAnn,30,1,3\nBo,41,2,1200\nZoë,9,3,2.5\n",
    "dates without header": "3 May 2025,Ann,3\n4 May 2025,Bo,1200\n4 May 2025,Zoë,2.5\n",
    "short rows": "name,tickets,notes\nAnn,3\nBo,1200,cash\nZoë,2.5\n",
    "refund": "name,tickets,status\nAnn,3,paid\nBo,1200,ok\nZoë,2.5,ok\nDi,-1,REFUNDED\n",
    "refund flag": "name,tickets,Refunded?\nAnn,3,no\nBo,1200,\nZoë,2.5,FALSE\nDi,4,TRUE\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_equivalent_files_have_the_same_entrants_and_digest(write_file, text):
    canonical = raffle.load(write_file("name,tickets\n" + DATA_ROWS, "canonical.csv"))
    assert load_tickets(write_file(text)) == EXPECTED_TICKETS
    assert raffle.load(write_file(text)).digest == canonical.digest


def assign_one_ticket(*names):
    return dict.fromkeys(names, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("NA\nNone\n007\n", {"header": False}, assign_one_ticket("NA", "None", "007")),
        ("007,3\nNA,2\nNone,6\n", {}, {"007": 3, "NA": 2, "None": 6}),
        ("101\n102\n", {}, assign_one_ticket("101", "102")),
        ("Ann\n", {}, assign_one_ticket("Ann")),
        (
            "Raffle\nVoid\nTotal\n",
            {"header": False, "keep_rows": 3},
            assign_one_ticket("Raffle", "Void", "Total"),
        ),
        ("raffle@x.org\nbo@x.org\n", {}, assign_one_ticket("raffle@x.org", "bo@x.org")),
        ("Entries\nAnn\nBo\n", {}, assign_one_ticket("Ann", "Bo")),
        ("Entries\nName\nAnn\nBo\n", {}, assign_one_ticket("Ann", "Bo")),
        ("Al\nBo\nCy\nDi\nEd\nFlo\n", {}, assign_one_ticket("Al", "Bo", "Cy", "Di", "Ed", "Flo")),
        (
            "name,House\nAl,Oak\nBo,Elm\nCy,Oak\nDi,Ash\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy", "Di"),
        ),
        (
            "name,State\nAl,NY\nBo,NY\nCy,NJ\nDi,CT\nEd,NY\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy", "Di", "Ed"),
        ),
        ("name,Valid tickets,Total paid\nAnn,2,4.00\nBo,5,9.00\n", {}, {"Ann": 2, "Bo": 5}),
        ("Nom participant;Prénom participant\nRoux;Léa\n", {}, assign_one_ticket("Léa Roux")),
        ("name,Home State\nAl,Texas\nBo,Texas\nCy,Ohio\n", {}, assign_one_ticket("Al", "Bo", "Cy")),
        (
            "name,Anything you want to add\nAl,\nBo,Thanks\nCy,\nDi,Yay\nEd,\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy", "Di", "Ed"),
        ),
        (
            "name,Why you should win\nAl,I do unpaid work\nBo,Luck\n",
            {},
            assign_one_ticket("Al", "Bo"),
        ),
        ("name\nAl (she/her)\nBo\n", {}, assign_one_ticket("Al (she/her)", "Bo")),
        ("Contestants\nAnn\nBo\n", {}, assign_one_ticket("Ann", "Bo")),
        ("Name of child\nAnn\nBo\n", {}, assign_one_ticket("Ann", "Bo")),
        ("Instagram handle\n@ann\n@bo\n", {}, assign_one_ticket("@ann", "@bo")),
        ("Spring fair, March 3, 2026\nName\nAnn\nBo\n", {}, assign_one_ticket("Ann", "Bo")),
        ("Date,2 Jan\nname,town\nAnn,Ulm\nBo,Kiel\n", {}, assign_one_ticket("Ann", "Bo")),
        ('name,town\nAnn,Ulm\n\ufeff"name","town"\nBo,Kiel\n', {}, assign_one_ticket("Ann", "Bo")),
        (
            "Ann,no email\nBo,b@x.org\nCy,c@x.org\n",
            {"header": False},
            assign_one_ticket("Ann", "Bo", "Cy"),
        ),
        (
            "Ann,Guest\nBo,Attendee\nCy,Email\n",
            {"name": 1, "header": False},
            assign_one_ticket("Ann", "Bo", "Cy"),
        ),
        ("Room,Guest\nA1,Ann\n12,Bo\nB3,Cy\n", {}, assign_one_ticket("Ann", "Bo", "Cy")),
        (
            "Table 1\nTable 2\nAnn\n",
            {"header": False},
            assign_one_ticket("Table 1", "Table 2", "Ann"),
        ),
        ("Ann 3\nBo 2\n", {"equal": True}, assign_one_ticket("Ann 3", "Bo 2")),
        ("name,email\nTotal,t@x.org\nAnn,a@x.org\n", {}, assign_one_ticket("Total", "Ann")),
        (
            "no,name,qty\n1,Ann,2\n2,Bo,5\n3,Total,1\n",
            {"keep_rows": 4},
            {"Ann": 2, "Bo": 5, "Total": 1},
        ),
        ("name,qty,notes\nAnn,2\nBo,1\nCy,3,total\n", {}, {"Ann": 2, "Bo": 1, "Cy": 3}),
        ("surname,name,qty\nLee,Ann,2\nSum,Cy,2\n", {}, {"Ann Lee": 2, "Cy Sum": 2}),
        (
            "name,qty\nAnn,2\nBo,1\nTotal Wine,5\n",
            {"keep_rows": "4"},
            {"Ann": 2, "Bo": 1, "Total Wine": 5},
        ),
        ("Raffle\n\nNames\nAnn\n# late\n#1 fan\n", {}, assign_one_ticket("Ann", "#1 fan")),
        ("Ann\nGuest\nBo\n", {}, assign_one_ticket("Ann", "Guest", "Bo")),
        ("Lee, Ann\nLee, Bo\n", {}, assign_one_ticket("Lee, Ann", "Lee, Bo")),
        ('Ann\n"Lee, Bo"\nCy,Jr\nDi\n', {}, assign_one_ticket("Ann", "Lee, Bo", "Cy,Jr", "Di")),
        ('"a;b",7\n', {}, {"a;b": 7}),
        ("Ann;;\nBo;;\n", {}, assign_one_ticket("Ann", "Bo")),
        (
            "name,source,role\nAnn,Email,Attendee\nBo,Web,Staff\n",
            {},
            assign_one_ticket("Ann", "Bo"),
        ),
        ("name,tickets\nAnn,1\nBo,2\nCy,3\n", {}, {"Ann": 1, "Bo": 2, "Cy": 3}),
        (
            "name,tickets\nAnn,5\nBo,2\nTotal,4\n",
            {"keep_rows": "2-9"},
            {"Ann": 5, "Bo": 2, "Total": 4},
        ),
        ("name,tickets\nAnn,0\nBo,2\n", {}, {"Ann": 0, "Bo": 2}),
        ("name,tickets\nAnn,5\nBo,2\nTotal,7\n", {"equal": True}, assign_one_ticket("Ann", "Bo")),
        ("Ann\nBo\nTotal: 2\n", {"drop_rows": 3}, assign_one_ticket("Ann", "Bo")),
        ('Ann,"1,200"\nBo,7\n', {}, {"Ann": 1200, "Bo": 7}),
        ("Ann,1.200\nBo,7\n", {}, {"Ann": Decimal("1.2"), "Bo": 7}),
        ("Ann;1.200\nBo;7\n", {"decimal": ","}, {"Ann": 1200, "Bo": 7}),
        ("Ann;1.200\nBo;1.000.000\n", {}, {"Ann": 1200, "Bo": 10**6}),
        ("Ann," + "9" * 30 + "\nBo,0.5\n", {}, {"Ann": 10**30 - 1, "Bo": Decimal("0.5")}),
        ("Ann\nBo\nann\n", {"equal": True}, assign_one_ticket("Ann", "Bo")),
        ("Ann\nBo\nann\n", {"per_row": True}, {"Ann": 2, "Bo": 1}),
        ("Ann,1\nBo,2\n", {"weight": 2}, {"Ann": 1, "Bo": 2}),
        ("town,pop,area\nAyr,40,7\nEly,20,9\n", {"weight": "POP"}, {"Ayr": 40, "Ely": 20}),
        ("wer,wo\nAnn,Ulm\nBo,Kiel\n", {"name": "wer"}, assign_one_ticket("Ann", "Bo")),
        ("佐藤,50,さとう,satou\n左藤,2,さとう,satou\n", {}, {"佐藤": 50, "左藤": 2}),
        ("姓,名\n佐藤,美咲\n", {}, assign_one_ticket("佐藤 美咲")),
        ("last_name,FirstName\nLee,Ann\n,Bo\n", {}, assign_one_ticket("Ann Lee", "Bo")),
        (
            "name,email\nAnn,n/a\nBo,n/a\nCy,\nDi,d@x.org\n",
            {"keep_rows": "sparse"},
            assign_one_ticket("Ann", "Bo", "Cy", "Di"),
        ),
        ("Ann,a@x.org,3\nAnn,b@x.org,5\n", {}, {"Ann (a@x.org)": 3, "Ann (b@x.org)": 5}),
        ("email,comment\na@x.org,I am ill\n", {}, assign_one_ticket("a@x.org")),
        ("name,email\nAnn,a@x.org\nBo,a@x.org\n", {"id": "name"}, assign_one_ticket("Ann", "Bo")),
        ("no,name,qty\n7,Bo,1\n7,Bob,2\n8,Bo,4\n", {"id": "no"}, {"Bo (7)": 3, "Bo (8)": 4}),
        (
            "name,day\nAnn,Mo\nBo,Tu\nCy,We\n",
            {"where": ["day=mo", "DAY=We"]},
            assign_one_ticket("Ann", "Cy"),
        ),
        (
            "name,status\nAnn,Paid\nBo,Pending\nCy,Refunded\n",
            {"where": "2!=pending"},
            assign_one_ticket("Ann"),
        ),
        (
            "name,status\nAnn,Paid\nBo,Refunded\n",
            {"where": "status=refunded"},
            assign_one_ticket("Bo"),
        ),
        ("Ann,3\nBo,7\nCy,5\n", {"where": "2!=7"}, {"Ann": 3, "Cy": 5}),
        ("name,age\nAnn,30\nBo,41\n", {}, assign_one_ticket("Ann", "Bo")),
        ("#,name,tickets\n1,Ann,2\n2,Bo,5\n", {}, {"Ann": 2, "Bo": 5}),
        ("name,team\nAnn,Red\nBo,Blue\nCy,Red\n", {}, assign_one_ticket("Ann", "Bo", "Cy")),
        ("team name,email\nRed,a@x.org\nBlue,b@x.org\n", {}, assign_one_ticket("Red", "Blue")),
        ("name,state\nAnn,NY\nBo,OK\nCy,TX\n", {}, assign_one_ticket("Ann", "Bo", "Cy")),
        ("name,phone\nAnn,555-0101\nBo,\nCy,555-0103\n", {}, assign_one_ticket("Ann", "Bo", "Cy")),
        ("Pupil name,School,House\nAl Roy,Oak Hill,Red\n", {}, assign_one_ticket("Al Roy")),
        (
            "name,Total paid,Status\nAnn,0.00,Attending\nBo,5.00,Attending\n",
            {},
            assign_one_ticket("Ann", "Bo"),
        ),
        ("Tickets\n001-500\n", {"numbers": 1, "name": 1}, {"001-500": 500}),
        ("name,paid\nAnn,yes\nBo,no\n", {"ignore": "paid"}, assign_one_ticket("Ann", "Bo")),
        ("name,tickets\nAnn,3\nBo,4\nTotal,7\n", {"keep_rows": 4}, {"Ann": 3, "Bo": 4, "Total": 7}),
        ("Ann:3\nBo:7\n", {"delimiter": ":"}, {"Ann": 3, "Bo": 7}),
        ("Ann,3\nBo,7\n", {"delimiter": "none", "equal": True}, assign_one_ticket("Ann,3", "Bo,7")),
        ("Lee,Ann,3\nLee,Bo,7\n", {"name": [2, 1]}, {"Ann Lee": 3, "Bo Lee": 7}),
        ("name,a,b\nAnn,1,\nBo,2,0.5\n", {"weight": ["a", "b"]}, {"Ann": 1, "Bo": 2.5}),
        (
            "name,status\nAnn,Paid\nBo,Paid\n",
            {"where": "status!=Unpaid"},
            assign_one_ticket("Ann", "Bo"),
        ),
        ("Author,Like Count\n@al,12\n@bo,3\n", {}, assign_one_ticket("@al", "@bo")),
        ("name,Years of service,Rating\nAl,7,4\nBo,2,5\n", {}, assign_one_ticket("Al", "Bo")),
        ("Nom,Ville\nAl,Lyon\nBo,Lyon\nCy,Pau\n", {}, assign_one_ticket("Al", "Bo", "Cy")),
        (
            "Buyer,Event name\nAl Roy,Spring Fair\nBo Wu,Spring Fair\n",
            {},
            assign_one_ticket("Al Roy", "Bo Wu"),
        ),
        ("name,RSVP\nAl,Yes\nBo,No\nCy,Yes\n", {}, assign_one_ticket("Al", "Cy")),
        ('name,Gift\nAl,£10\nBo,"£1,200.50"\n', {"weight": 2}, {"Al": 10, "Bo": Decimal("1200.5")}),
        ("name,Gift\nAl,₺10\nBo,₺20\n", {"weight": 2}, {"Al": 10, "Bo": 20}),
        ("name,Amount\nAl,5.00\nBo,5.00\n", {}, assign_one_ticket("Al", "Bo")),
        (
            "name,City,State\nAl,Waco,Texas\nBo,Tyler,Texas\nCy,Kent,Ohio\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy"),
        ),
        (
            "name,How did you hear of us?\nAl,Radio\nBo,Friend\nCy,Radio\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy"),
        ),
        (
            "name,Payment date (UTC)\nAl,2027-01-02\nBo,2027-01-03\n",
            {},
            assign_one_ticket("Al", "Bo"),
        ),
        ("name\nAl (Year 3)\nBo (Year 4)\n", {}, assign_one_ticket("Al (Year 3)", "Bo (Year 4)")),
        ("name,email\nRobert (Bob),r@x.org\n", {}, assign_one_ticket("Robert (Bob)")),
        ("name\nAl (late)\nBo\nCy (owes)\n", {"drop_rows": "remarked"}, assign_one_ticket("Bo")),
        ("Al (x3)\nBo (Year 4)\n", {"weight": 1, "header": False}, {"Al": 3, "Bo (Year 4)": 1}),
        (
            "Date,name,qty\n2027-01-02,Al,3\n2027-01-02,Bo,1\n2027-01-03,Cy,4\n",
            {},
            {"Al": 3, "Bo": 1, "Cy": 4},
        ),
        ("Name (First),Name (Last)\nAl,Roy\n", {}, assign_one_ticket("Al Roy")),
        ("No,name\n1,Al\n2,Bo\n4,Cy\n", {}, assign_one_ticket("Al", "Bo", "Cy")),
        (
            "name,Daytime phone,Home town\nAl,555-0101,Ely\nBo,,Ely\nCy,,Ayr\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy"),
        ),
        ("Paid up\nAl Roy\nBo Wu\n", {"header": True}, assign_one_ticket("Al Roy", "Bo Wu")),
        ("Name,Last\nAl,Roy\n", {}, assign_one_ticket("Al Roy")),
        (
            "name,Anything else?\nAl,Good luck\nBo,Good luck\nCy,\n",
            {},
            assign_one_ticket("Al", "Bo", "Cy"),
        ),
        ("name,qty,Purchased at\nAl,2,2027-01-02\nAl,5,2027-01-03\n", {}, {"Al": 7}),
        ("Al Roy\n\nBo Price\n\nCy Fox\n", {}, assign_one_ticket("Al Roy", "Bo Price", "Cy Fox")),
        (
            "email\nal@example.org\nbo@example.org\n",
            {},
            assign_one_ticket("al@example.org", "bo@example.org"),
        ),
        (
            "Date,name,email\n2027-01-02,Al,al at x\n2027-01-02,Bo,b@x.org\n",
            {},
            assign_one_ticket("Al", "Bo"),
        ),
        ("name\nZoë\n".encode("utf-16"), {"encoding": "utf-16"}, assign_one_ticket("Zoë")),
        ("name\nZoë\n".encode("utf-32"), {"encoding": "utf-32"}, assign_one_ticket("Zoë")),
        ("\ufeffsep=;\nname;qty\nZoë;2\n".encode("utf-16-be"), {}, {"Zoë": 2}),
    ],
)
def test_unambiguous_file_yields_expected_tickets(write_file, text, options, expected):
    assert load_tickets(write_file(text), **options) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no entries"),
        ("name,tickets\n", "no entries"),
        ("Ann,x3\nBo,1\nCy,4\n", 'row 1: is "Ann, x3" a header'),
        ("name,tickets,notes\nAnn,1,200,\nBo,3,\n", "row 2: the row has more cells"),
        ("Ann,3x\nBo,1\n", 'row 1: the ticket count "3x"'),
        ("Ann,3\nBo,x\nCy,7\n", 'row 2: the ticket count "x"'),
        ("name,tickets,notes\n\nAnn,3\nBo,,cash\nCy,,cash\n", "row 4: the ticket cell is empty"),
        ("name,tickets\nAnn,-3\n", "row 2: .* negative"),
        ("name,tickets\nAnn,NaN\n", "row 2: .* not a number"),
        ("name,tickets\nAnn,2²\n", "row 2: .* not a number"),
        ("name,tickets\nAnn,1e999\n", "row 2: .* exceeds the limit"),
        ("name,tickets\nAnn," + "9" * 5000 + "\n", "row 2: .* exceeds the limit"),
        ("name;tickets\nAnn;1,5\nBo;2.5\nCy;3,5\n", "row 3: .* differently from the other rows"),
        ("name,tickets\nAnn,1,200\n", "row 2: the row has more cells"),
        ("name,tickets,\nAnn,1,200,\n", "row 2: the row has more cells"),
        ('name,tickets\n"Ann,3\nBo,1\n', "row 2: a quotation mark"),
        ("name,tickets\n,3\nBo,1\n", 'row 2 .*"name" is empty'),
        ("name,tickets\n\u200b,3\nBo,1\n", 'row 2 .*"name" is empty'),
        ("tickets\n3\n5\n", "--name"),
        ("name,tickets,paid\n,3,yes\n,5,no\n", "no column has names"),
        ("tickets,notes\n3,cash\n5,card\n", "no column has names"),
        ("a," * 200_000 + "\n", "row 1: .* 16,384 cells"),
        ("name\nAnn\nZoë\n".encode("cp1252"), "row 3: .*--encoding.*cp932.*cp1252"),
        ("name\nAnn\n".encode("utf-16-le"), "--encoding"),
        ("name\nAnn\n" + "x" * 10_001, "row 3: .* 10,000 characters"),
        ("name\nAnn\n" + "x" * 200_000, "row 3: .* 10,000 characters"),
        ('["Ann", "Bo"]', "JSON, but not a list"),
        (b"PK\x03\x04 truncated", "workbook cannot be read"),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_invalid_file_raises_error_with_cause(write_file, text, message):
    with pytest.raises(RaffleError, match=f"^entries.csv: .*{message}"):
        raffle.load(write_file(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "price"}, 'matches no column.*"name", "tickets"'),
        ({"name": 3}, "from 1 to 2"),
        ({"where": ["name=Di"]}, 'leaves no entries.*"Ann", "Bo"'),
        ({"where": ["name"]}, "COL=VALUE"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "hex"}, "not an encoding"),
        ({"encoding": "utf-16"}, "not UTF-16"),
        ({"sheet": "One"}, "not a workbook"),
        ({"where": "name!=Änn"}, 'no row has "Änn" in "name", but one has "Ann"'),
        ({"where": ["name=Bo", "name=Ann Lee"]}, 'but one has "Ann"'),
        ({"weight": [2, "tickets"]}, "twice"),
        ({"drop_rows": "3-1"}, '--drop-rows takes rows such as .*; got "3-1"'),
        ({"keep_rows": "all"}, '--keep-rows takes rows such as .*; got "all"'),
        ({"delimiter": "ab"}, 'one punctuation mark.*, not "ab"'),
        ({"equal": True, "weight": 2}, "only one of"),
    ],
)
def test_invalid_option_raises_error_with_cause(write_file, options, message):
    with pytest.raises(RaffleError, match=message):
        load_tickets(write_file("name,tickets\nAnn,3\nBo,1\n"), **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,tickets\nAnn,3\nBo,n/a\nTotal,5\n", "row 4 .* may be a total"),
        ("Spring fair\nAnn,3\nBo,2\n", "row 1 .* may be a title"),
    ],
)
def test_totals_and_titles_are_flagged_with_equal_tickets(write_file, text, message):
    with pytest.raises(RaffleError, match=message):
        load_tickets(write_file(text), equal=True)


def test_mixed_currencies_are_rejected(write_file):
    with pytest.raises(RaffleError, match=r'row 3: .*"€5" is not a number'):
        load_tickets(write_file("name,Gift\nAl,£10\nBo,€5\n"), weight="Gift")


def test_first_name_as_name_column_does_not_merge_people(write_file):
    path = write_file("first name,last name,tickets\nAnn,Lee,2\nAnn,Wu,5\n")
    with pytest.raises(RaffleError, match=r'rows 2, 3 .*differ in "last name"'):
        load_tickets(path, name="first name")
    assert load_tickets(path, name="first name", id="last name") == {"Ann (lee)": 2, "Ann (wu)": 5}


LONG_FILE = "name,tickets,status\n" + "".join(f"P{i},2,paid\n" for i in range(3000))


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        (b"Zo\xeb,1,paid", "not UTF-8"),
        (b"Di,l,paid", "not a number"),
        (b"Di,1,pending", "which rows count"),
        (b"Di,1," + b"x" * 10_001, "10,000 characters"),
    ],
    ids=["encoding", "typo", "status", "long cell"],
)
def test_error_in_a_later_chunk_reports_its_row_number(write_file, last_row, message):
    with pytest.raises(RaffleError, match=f"row 3002: .*{message}"):
        raffle.load(write_file(LONG_FILE.encode() + last_row))


def test_rows_in_a_later_chunk_are_filtered_and_reported(write_file):
    fractions_read = []
    text = LONG_FILE + "# late,,\n,,\nDi,4,refunded\np7,1,paid\nTotal,6005,\n"
    loaded = raffle.load(write_file(text), progress=fractions_read.append)
    assert (len(loaded.entrants), sum(loaded.entrants.units)) == (3000, 6001)
    assert loaded.notes[:4] == (
        'read 3,000 people with 6,001 tickets: names from "name", tickets from "tickets"; '
        'the first entrant is "P0"; "P7" has the most, 3 tickets (1 in 2,000)',
        "skipped row 3002: comment",
        "skipped row 3006: the total",
        'skipped row 3004: "status" is "refunded"',
    )
    assert '"P7" is in rows 9 and 3005' in loaded.notes[4]
    assert fractions_read[0] < fractions_read[-1] == 1


def test_oversized_file_is_rejected_before_reading(write_file):
    os.truncate(write_file("Ann\n"), 3 << 30)
    tracemalloc.start()
    with pytest.raises(RaffleError, match="larger than 2 GiB"):
        raffle.load("entries.csv")
    assert tracemalloc.get_traced_memory()[1] < 1 << 20
    tracemalloc.stop()


def test_row_limit_is_enforced(write_file):
    with pytest.raises(RaffleError, match="more than 10,000,000 rows"):
        raffle.load(write_file(b"a\n" * (files.MAX_ROWS + 2)))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (
            "google-forms.csv",
            {"equal": True},
            assign_one_ticket("Ann Lee", "Bo Andersson", "Chidi Okafor"),
        ),
        (
            "eventbrite.csv",
            {},
            {"Ann Lee (ann@example.org)": 3, "Ann Lee (lee.ann@example.net)": 4, "José García": 1},
        ),
        (
            "european-excel.csv",
            {"encoding": "cp1252"},
            {"Zoë Müller": 1200, "Jürgen Weiß": Decimal("2.5"), "Renée Dubois": 30},
        ),
        (
            "japanese-excel.csv",
            {"encoding": "cp932"},
            {"佐藤\u3000美咲": 3, "髙橋\u3000蓮": 12, "鈴木\u3000一郎": 1},
        ),
        ("titled.xlsx", {}, {"Ann Lee": 3, "007": Decimal("1.125"), "佐藤 美咲": 1200}),
        ("titled.xlsx", {"sheet": "last year"}, {"Dana Cohen": 9}),
    ],
)
def test_application_exports_yield_expected_tickets(fixtures_directory, name, options, expected):
    assert load_tickets(fixtures_directory / name, **options) == expected
