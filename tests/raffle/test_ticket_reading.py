"""Ticket ranges, bundles, prices, list numbers, serials and submission times.

In the file contents below, "|" separates rows.
"""

from decimal import Decimal

import pytest

from urnkit import raffle
from urnkit.raffle import RaffleError, Reading

SHOP = "Name,Item,Quantity|Ann,Book of 5,2|Bo,Single ticket,3"


@pytest.fixture
def read_text(write_file):
    def read_text(text, answers=(), **options):
        path = write_file(text.replace("|", "\n") + "\n")
        return raffle.read(path, reading=Reading(**options), answers=answers)

    return read_text


def get_tickets(review):
    return {entrant.name: entrant.tickets for entrant in review.entrants}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1-3", {}, dict.fromkeys("123", 1)),
        ("008-010|012", {}, dict.fromkeys(["008", "009", "010", "012"], 1)),
        ("Tickets|1 to 2|7", {}, dict.fromkeys("127", 1)),
        ("1-2|4-5", {"numbers": 1}, dict.fromkeys("1245", 1)),
        ("From,To|1,2|5,6", {"first_number": 1, "last_number": "to"}, dict.fromkeys("1256", 1)),
        ("555-1234|555-9876|556-1111", {}, dict.fromkeys(["555-1234", "555-9876", "556-1111"], 1)),
        (SHOP, {"bundle": "book of 5=5"}, {"Ann": 10, "Bo": 3}),
        (SHOP, {"weight": 3, "bundle": ["Book of 5=6", "Single ticket=2"]}, {"Ann": 12, "Bo": 6}),
        ("Name,Item|Ann,Strip|Bo,Ticket|Ann,Ticket", {"bundle": "Strip=5"}, {"Ann": 6, "Bo": 1}),
        (
            "Name,One,Books|Ann,1,2|Bo,,1",
            {"weight": [2, 3], "bundle": "Books=5"},
            {"Ann": 11, "Bo": 5},
        ),
        ("Name,Item,Qty|Ann,Raffle 2026 - $5,2|Bo,Raffle 2026 - $5,1", {}, {"Ann": 2, "Bo": 1}),
        ("Name,Amount|Ann,$10.00|Bo,$2.50", {"ticket_price": "$2.50"}, {"Ann": 4, "Bo": 1}),
        ("Name,Amount|Ann,0.30|Bo,0.1", {"ticket_price": 0.1}, {"Ann": 3, "Bo": 1}),
        ("Nome;Valor|Ana;R$ 10,00|Rui;R$ 5,00", {"ticket_price": "2,50"}, {"Ana": 4, "Rui": 2}),
        ("Name,Paid|Ann,30|Ann,|Ann,|Bo,10", {"ticket_price": Decimal(5)}, {"Ann": 6, "Bo": 2}),
        ("Ann,20|Ann,|Bo,10", {"per_row": True}, {"Ann": 2, "Bo": 1}),
        ("1) Ann|2) Bo|5) Cy", {}, {"Ann": 1, "Bo": 1, "Cy": 1}),
        ("Entrants|1.Ann|2.Bo", {}, {"Ann": 1, "Bo": 1}),
        ("1、佐藤|2、鈴木", {}, {"佐藤": 1, "鈴木": 1}),
        ("#1 Ann|#2 Bo|#3 Cy|#4 Di", {}, {"Ann": 1, "Bo": 1, "Cy": 1, "Di": 1}),
        ("1. Ann,3|2. Bo,1|3. Cy,7", {}, {"Ann": 3, "Bo": 1, "Cy": 7}),
        ("1. Ann|2. Bo x3|4. Di", {"weight": 1}, {"Ann": 1, "Bo": 3, "Di": 1}),
        ("Ann 0012|Ann 0013-0015|Bo 0020", {"numbers": 1}, {"Ann": 4, "Bo": 1}),
    ],
)
def test_file_is_read_without_a_question(read_text, text, options, expected):
    review = read_text(text, **options)
    assert (review.doubts, get_tickets(review)) == ((), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SHOP, {"Ann": 10, "Bo": 3}),
        (f"{SHOP}|Cy,Mug,1|Di,Pack of 6 mugs,1|Ed,Cookies (pack of 6),1", {"Ann": 10, "Bo": 3}),
        ("Name,Product,Qty|Ann,Raffle: 10 tickets,2|Bo,Raffle: 1 ticket,1", {"Ann": 20, "Bo": 1}),
        ("Name,Item|Ann,Strip of five|Bo,Single|Ann,Single", {"Ann": 6, "Bo": 1}),
        ("1. Ann|2. Bo x3|3. Cy (2)|4. Di", {"Ann": 1, "Bo": 3, "Cy": 2, "Di": 1}),
        ("1 - Ann|2 - Bo|3 - Cy|4 - Di x2", {"Ann": 1, "Bo": 1, "Cy": 1, "Di": 2}),
        ("1.\tAnn|2.\tBo x3", {"Ann": 1, "Bo": 3}),
        ("Ann,30|Ann,|Ann,|Bo,10|Cy,20|Cy,", {"Ann": 3, "Bo": 1, "Cy": 2}),
        ("Name,Paid|Ann Lee,$30|Ann Lee,|Ann Lee,|Bo Park,$10", {"Ann Lee": 3, "Bo Park": 1}),
        ("0012 Ann|0013 Ann|0014 Bo", {"Ann": 2, "Bo": 1}),
    ],
)
def test_proposal_gives_the_expected_tickets(read_text, text, expected):
    proposal = read_text(text).proposal
    review = read_text(text, proposal)
    assert proposal
    assert (review.doubts, get_tickets(review)) == ((), expected)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Ann,A-101|Ann,A-102|Bo,A-103", "--per-row --ignore 2", {"Ann": 2, "Bo": 1}),
        ("Nome,Bilhete|Ann,10231|Ann,10232|Bo,10233", "--numbers Bilhete", {"Ann": 2, "Bo": 1}),
        ("Name,Tickets|Ann,1041|Ann,1042|Bo,2077", "--numbers Tickets", {"Ann": 2, "Bo": 1}),
        ("Ann,771231,5|Ann,771232,5|Bo,771240,6", "--numbers 2", {"Ann": 2, "Bo": 1}),
        ("Ann #771231|Ann #771232|Bo #771240", "--numbers 1", {"Ann": 2, "Bo": 1}),
        ("Name,A,B|Ann,1,30|Bo,31,40", "--first-number A --last-number B", {"Ann": 30, "Bo": 10}),
        ("Name,Ticket|Ann,2|Bo,1|Cy,2", "--weight Ticket", {"Ann": 2, "Bo": 1, "Cy": 2}),
        ("Ann,7|Ann,|Bo,4", "--weight 2 --drop-rows 2", {"Ann": 7, "Bo": 4}),
        (
            "Name,Artikel,Anzahl|Ann,5er Block,2|Bo,Los,1",
            '--bundle "5er Block=5"',
            {"Ann": 10, "Bo": 1},
        ),
        (
            "Name,Item,Tickets|Ann,Book of 5,10|Bo,Single,3",
            '--bundle "Book of 5=1"',
            {"Ann": 10, "Bo": 3},
        ),
    ],
)
def test_choice_is_offered_and_no_other_is_proposed(read_text, text, options, expected):
    question = read_text(text).doubts[0]
    [choice] = [choice for choice in question.choices if choice.options == options]
    review = read_text(text, [choice])
    assert question.proposed in (None, question.choices.index(choice))
    assert (review.doubts, get_tickets(review)) == ((), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1-10|5-20", {"numbers": 1}, "row 2: ticket number 5 is also in row 1"),
        ("1-99999999999", {}, "more than 10,000,000 ticket numbers"),
        ("Name,A,B|Ann,1,2|Bo,9,3", {"first_number": "A", "last_number": "B"}, 'row 3: "9-3"'),
        ("Name,A|Ann,1", {"first_number": "A"}, "give both --first-number and --last-number"),
        (SHOP, {"bundle": "Bok=5"}, 'no row has the product "bok"'),
        (SHOP, {"bundle": "Book of 5"}, "must be PRODUCT=TICKETS"),
        (SHOP, {"bundle": ["Book of 5=5", "book of 5=6"]}, "twice"),
        (SHOP, {"bundle": "Book of 5=5", "equal": True}, "with --bundle, leave out --equal"),
        ("Name,Amount|Ann,10|Bo,6", {"ticket_price": 2.5}, "row 3: 6 is not a whole number"),
        ("Name,Amount|Ann,$10|Bo,€5", {"ticket_price": 5}, 'row 3: the ticket count "€5"'),
        ("Name|Ann|Bo", {"ticket_price": 5}, "needs the amounts paid"),
        *((SHOP, {"ticket_price": price}, "above 0") for price in (0, "-1", "1.000", "x", "1e99")),
    ],
)
def test_invalid_input_is_rejected(read_text, text, options, message):
    with pytest.raises(RaffleError, match=message):
        read_text(text, **options)


def test_overlapping_ranges_raise_a_question(read_text):
    assert "Some overlap" in read_text("1-10|5-20").doubts[0].cause


def test_each_money_column_is_offered(read_text):
    [question] = read_text("Name,Subtotal,Total|Ann,10,11|Bo,5,6", ticket_price=5).doubts
    assert [choice.options for choice in question.choices] == [
        "--weight Subtotal",
        "--weight Total",
    ]


def test_range_columns_keep_the_numbers(read_text):
    review = read_text("Name,A,B|Ann,01,03|Bo,04,|Ann,07,09", first_number="A", last_number="B")
    assert [entrant.number for entrant in review.entrants] == ["01-03, 07-09", "04"]
    assert review.columns == {"names from": ['"Name"'], "ticket numbers from": ['"A" to "B"']}


def test_numbered_categories_still_distinguish_people(read_text):
    review = read_text(
        "Stufe,Name,Tickets|1. Klasse,Ann,1|1. Klasse,Bo,1|2. Klasse,Ann,1", name=2, weight=3
    )
    assert 'They differ in "Stufe"' in review.doubts[0].cause


@pytest.mark.slow
@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2026/10/25 2:50:00 AM GMT+2", "2026/10/25 2:30:00 AM GMT+1"),
        ("2026/11/01 1:50:00 a.m. UTC-4", "2026/11/01 1:10:00 a.m. UTC-5"),
        ("2026/11/01 1:50:00 AM EDT", "2026/11/01 1:10:00 AM EST"),
        ("2026-10-25 02:50 CEST", "2026-10-25 02:10 CET"),
        ("2026-10-25 02:10 IST", "2026-10-25 02:50 IST"),
        ("26-06-28 10:00", "26-07-01 10:00"),
        ("26/12/31 10:00", "27/01/01 10:00"),
        ("31/12/25 10:00", "01/01/26 10:00"),
        ("2026/06/28 午前11:00:00", "2026/06/28 午後1:00:00"),
        ("2026/06/28 11:00:00 午前 GMT+9", "2026/06/28 1:00:00 午後 GMT+9"),
        ("2026年6月28日(日) 午前11時00分", "2026年6月28日(日) 午後1時05分"),
        ("2026/6/28 上午 11:00:00", "2026/6/28 下午 1:00:00"),
        ("2026. 6. 28 오전 11:00:00", "2026. 6. 28 오후 1:00:00"),
        (
            "Sun Oct 25 2026 02:50:00 GMT+0200 (Central European Summer Time)",
            "Sun Oct 25 2026 02:10:00 GMT+0100 (Central European Standard Time)",
        ),
    ],
)
def test_latest_row_is_kept(read_text, earlier, later, is_reversed):
    rows = [f"{earlier},Ann,1", f"{later},Ann,5"][:: -1 if is_reversed else 1]
    review = read_text("|".join(["Timestamp,Name,Tickets", *rows]), repeats="latest")
    assert (review.doubts, get_tickets(review)) == ((), {"Ann": 5})


def test_date_that_fits_two_orders_raises_a_question(read_text):
    text = "Timestamp,Name,Tickets|26-07-27 10:00,Ann,5|26-06-28 10:00,Ann,1"
    [question] = read_text(text, repeats="latest").doubts
    assert list(map(str, question.choices)) == ["the day: --drop-rows 2", "the year: --drop-rows 3"]


def test_different_unknown_time_zones_are_rejected(read_text):
    text = "Timestamp,Name,Tickets|2026-10-25 01:50 IDT,Ann,1|2026-10-25 01:10 IST,Ann,5"
    with pytest.raises(RaffleError, match=r"row 2: .* unknown time zone"):
        read_text(text, repeats="latest")


@pytest.mark.parametrize(
    ("text", "options", "legacy_tickets"),
    [
        ("01-20|21-30", {}, {"01-20": 1, "21-30": 1}),
        ("1. Ann|2. Bo x3|4. Di", {"weight": 1}, {"Ann": 1, "2. Bo": 3, "Di": 4}),
        (SHOP, {"weight": 3, "ignore": 2}, {"Ann": 2, "Bo": 3}),
        ("Name,Tickets|Ann,1041|Ann,1042|Bo,2077", {}, {"Ann": 2083, "Bo": 2077}),
        (
            "Time,Name,Qty|26-06-28 10:00,Ann,1|26-07-01 10:00,Ann,5",
            {"repeats": "latest"},
            {"Ann": 1},
        ),
    ],
)
def test_receipt_of_a_former_reading_verifies(write_file, text, options, legacy_tickets):
    path = write_file(text.replace("|", "\n"))
    raffle.from_tickets(legacy_tickets).draw("seed").save("receipt.json")
    assert raffle.verify("receipt.json", path, reading=Reading(**options))
