"""Headings, placeholders, refunds, chat logs, spelling variants, account IDs and regions.

All files are synthetic, and their expected results are model-labelled.
"""

import pytest

from urnkit import raffle
from urnkit.raffle import Question, RaffleError, Reading


def get_tickets(review):
    return {entrant.name: entrant.tickets for entrant in review.entrants}


def get_options(ambiguity):
    return [choice.options for choice in ambiguity.choices]


def read_with_first_choice(path, cause, **options):
    """Answer the first ambiguity, which must mention `cause`, and return the tickets."""
    reading = Reading(**options)
    ambiguity = raffle.read(path, reading=reading).doubts[0]
    assert cause in ambiguity.cause
    review = raffle.read(path, reading=reading, answers=ambiguity.choices[:1])
    assert not review.doubts
    return get_tickets(review)


@pytest.mark.parametrize(
    "lines",
    [
        "Partecipanti,Giulia,Marco,Francesca",
        "Участники,Александр,Ольга,Иван",
        "Peserta,Budi,Siti,Bambang,Agus",
        "Katılımcılar,Ayşe,Mehmet Kaya,Can",  # noqa: RUF001
        "DEELNEMERS,JAN,PIETER,SANNE",
        "Nimi,Aino,Eero,Juhani",
        "Nama Peserta,Budi Santoso,Siti Aminah",
        "الاسم,أحمد,فاطمة,علي",
        "Gäste,Ann Lee,Bo Park,Cher,Di Fox,Ed Roy",
        "Akun,@budi,siti_92,agus.w,dewi,rina7",
        "Список гостей,Иван Петров,Ольга Ким",
        "参与者,Ann,Bo,Cy",
    ],
)
def test_heading_in_any_language_is_not_an_entrant(write_file, lines):
    path = write_file(lines.replace(",", "\n"))
    assert read_with_first_choice(path, "a header") == dict.fromkeys(lines.split(",")[1:], 1)


SOLD_TICKETS = {"Olga": 2, "Rubén": 1, "Nuria": 1}


@pytest.mark.parametrize("word", ["LIBRE", "vago", "Свободно", "空き", "---", "sin vender"])
@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("No;Name", "{0:03};{1}", {"numbers": "No"}),
        ("Name", "{1}", {"per_row": True}),
        ("Name,Tickets", "{1},1", {}),
        ("Name", "{0}. {1}", {"per_row": True}),
    ],
)
def test_placeholder_name_is_not_an_entrant(write_file, word, header, line, options):
    names = ["Olga", "Olga", word, "Rubén", word, word, "Nuria", word]
    path = write_file("\n".join([header, *(line.format(*row) for row in enumerate(names, 1))]))
    assert read_with_first_choice(path, "row", **options) == SOLD_TICKETS


def test_two_placeholders_raise_two_questions(write_file):
    names = ["Ann", "Bo", "Cy", "Di", *["Frei"] * 9, *["Reserviert"] * 7]
    path, reading = write_file("\n".join(["Name", *names])), Reading(per_row=True)
    answers = [ambiguity.choices[0] for ambiguity in raffle.read(path, reading=reading).doubts]
    review = raffle.read(path, reading=reading, answers=answers)
    assert (get_tickets(review), review.doubts) == (dict.fromkeys(names[:4], 1), ())


def test_placeholder_among_full_names_need_not_be_the_most_frequent(write_file):
    path = write_file("Name\n" + "Ann Lee\n" * 4 + "Ledig\n" * 3 + "Bo Park\n")
    assert read_with_first_choice(path, '"Ledig"', per_row=True) == {"Ann Lee": 4, "Bo Park": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("purchase", "refund"),
    [
        ("50.00", "-50.00"),
        ("$50", "-$50.00"),
        ("$50.00", "($50.00)"),
        ("1.250,00 €", "\u22121.250,00 €"),
        ("50,00", "50,00-"),
        ("R$ 50,00", "R$ -50,00"),
        ("5000", "-5000"),
    ],
)
@pytest.mark.parametrize("heading", ["Amount", "Brutto"])
@pytest.mark.parametrize("step", [1, -1])
def test_refund_cancels_its_purchase(write_file, purchase, refund, heading, step):
    rows = [
        f"Ann;2;{purchase}",
        f"Zoë;9;{purchase}",
        f"Bo;4;{purchase}",
        f"Zoë;9;{refund}",
        f"Cy;1;{purchase}",
    ]
    path = write_file("\n".join([f"Name;Qty;{heading}", *rows[::step]]))
    assert get_tickets(raffle.read(path)) == {"Ann": 2, "Bo": 4, "Cy": 1}
    assert read_with_first_choice(path, "its refund") == {"Ann": 2, "Bo": 4, "Cy": 1}


PAYMENTS = (
    "Name,Status,Gross,Fee,Transaction ID,Reference Txn ID,Qty\n"
    "Ann,Completed,10.00,-0.50,TX11,,2\n"
    "Zoë,Completed,50.00,-1.50,TX12,,10\n"
    "Zoë,Completed,50.00,-1.50,TX13,,11\n"
)


@pytest.mark.parametrize(
    ("refund", "options"),
    [
        ("Club,Completed,-50.00,1.50,TX14,TX12,10", {}),
        (",Completed,-50.00,1.50,TX14,TX12,", {}),
        ("Zoë,Refunded,-50.00,1.50,TX14,TX12,10", {}),
        ("Zoë,Reversed,-50.00,1.50,TX14,TX12,-10", {"where": "Status=Completed"}),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_refund_cancels_the_purchase_that_it_refers_to(write_file, refund, options, step):
    lines = (PAYMENTS + refund).splitlines()
    path = write_file("\n".join(",".join(line.split(",")[::step]) for line in lines))
    assert read_with_first_choice(path, "its refund", **options) == {"Ann": 2, "Zoë": 11}


@pytest.mark.parametrize("status", ["Completed", "Refunded"])
@pytest.mark.parametrize(("amount", "reference"), [("-5.00", "TX12"), ("-50.00", "TX09")])
def test_unmatched_refund_has_no_proposal(write_file, status, amount, reference):
    path = write_file(PAYMENTS + f"Zoë,{status},{amount},0.10,TX14,{reference},1")
    ambiguity = raffle.read(path).doubts[0]
    assert ("refund" in ambiguity.cause, ambiguity.proposed) == (True, None)


CHAT_LINES = [
    "{0} //Jun 12th, 2021 08:1{1} PM",
    '"{0} //Jun 12th, 2021 08:1{1} PM",,',
    "{0} 20:1{1}",
    "{0} 2021-06-12 20:1{1}:07",
    "{0} 12 juin 2021 à 20:1{1}",
    "{0}: me, please 8:1{1} PM",
    "{0} \u2014 Heute um 20:1{1}\nich auch",
    "{0}, [12.06.21 20:1{1}]\nhello, all\n",
    "{0}  8:1{1} AM\ncount me in",
    "{0} {1} days ago\nnice\nReply",
    "12/06/2021, 20:1{1} - {0}: yo, también: 2",
    "\u200e[6/12/21, 8:1{1}:03\u202fPM] {0}: in",
    "[20:1{1}] <{0}> !enter",
    "20:1{1}:03 From {0} to Everyone:\n\thello",
    "20:1{1}:03\t From  {0} : hello",
    "20:1{1} {0}",
]


@pytest.mark.slow
@pytest.mark.parametrize("line", CHAT_LINES)
@pytest.mark.parametrize("senders", [("moth_kid", "Tea9", "fox"), ("Ann Lee", "Ян", "Zoë May")])
def test_chat_log_yields_its_senders(write_file, line, senders):
    first, second, third = senders
    messages = enumerate([first, second, first, third, first], 2)
    path = write_file("\n".join(line.format(sender, minute) for minute, sender in messages))
    expected = {first: 3, second: 1, third: 1}
    assert read_with_first_choice(path, "chat log", per_row=True) == expected


def test_chat_log_reports_the_lines_without_a_sender(write_file):
    path = write_file("@ann count me in 20:15\nand my dog\n\n@bo me too 20:16\n")
    review = raffle.read(path, reading=Reading(delimiter="chat"))
    assert get_tickets(review) == {"@ann": 1, "@bo": 1}
    assert "skipped row 2: no sender and time" in review.notes


@pytest.mark.parametrize(
    "comment",
    [
        "{}\nLove it @cy\n2d\nReply",
        "{} Love it, thanks\n3h2 likesReply",
        "{}\nMe!\n1w\nLike\nReply",
        "{}\nYo quiero\n2 sem\nResponder",
        "{}\n5 hours ago\nNice",
    ],
)
def test_pasted_comments_raise_an_error_with_the_cause(write_file, comment):
    path = write_file("\n".join(map(comment.format, ["ann.lee", "bo_park", "cy.wu"])))
    with pytest.raises(RaffleError, match=r"row \d: .* pasted comments"):
        raffle.read(path)


@pytest.mark.parametrize(
    "spellings",
    [
        ("@ann.lee", "Ann.Lee"),
        ("\uff20ann.lee", "ann.lee"),
        ("Raúl Vega", "RAUL VEGA"),
        ("Zoë Roy", "Zoé Roy"),
        ("Łukasz Bąk", "Lukasz Bak"),
        ("Nguyễn Đức", "Nguyen Duc"),
        ("Пётр Ким", "Петр Ким"),
        ("Al O\u2019Neil", "Al O'Neil"),
    ],
)
@pytest.mark.parametrize(
    "template",
    [
        "Name,Tickets\n{},2\nEva,1\nEva,1\n{},3",
        "Name,Email,Tickets\n{},a@x.org,2\nEva,e@x.org,2\n{},,3",
    ],
)
def test_spelling_variants_may_be_one_person(write_file, spellings, template):
    path = write_file(template.format(*spellings))
    [ambiguity] = raffle.read(path).doubts
    reviews = [raffle.read(path, answers=[choice]) for choice in ambiguity.choices]
    assert [sorted(get_tickets(review).values()) for review in reviews] == [[2, 5], [2, 2, 3]]
    assert ambiguity.proposed is None


@pytest.mark.parametrize(("choice_index", "expected_count"), [(0, 600), (1, 1200)])
def test_one_review_resolves_many_variants(write_file, choice_index, expected_count):
    names = [f"{prefix}user{index}" for prefix in ("@", "") for index in range(600)]
    path, reading = (
        write_file("\n".join(["Name", *names])),
        Reading(equal=True),
    )
    answers = [item.choices[choice_index] for item in raffle.read(path, reading=reading).doubts]
    review = raffle.read(path, reading=reading, answers=answers)
    assert (len(review.entrants), review.doubts) == (expected_count, ())


@pytest.mark.parametrize("prefix", ["0x", "bc1q", "7Np4"])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{0},{1}"),
        ("", "{1},{0}"),
        ("", "{0};Red {1}"),
        ("Wallet address,Item", "{0},{1}"),
        ("Tier,Wallet,Tickets", "{1},{0},1"),
    ],
)
def test_wallet_addresses_are_proposed_as_entrants(write_file, prefix, header, line):
    wallets = [prefix + digit * 40 for digit in "a1b2c"]
    rows = map(line.format, wallets, ["Hat", "Hat", "Hat", "Cape", "Cape"], strict=True)
    path = write_file("\n".join([header, *rows]))
    review = raffle.read(path, reading=Reading(header=bool(header)))
    assert get_tickets(review) == dict.fromkeys(wallets, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Buyer,Student name,Nickname,Email,Status\nAl Roy,Tim Roy,tim7,a@x.org,Paid",
            ["--name Buyer", '--name "Student name"', "--name Nickname", "--name Email"],
        ),
        (
            "Name,Email,Work email,Member no\nAl,a@x.org,b@x.org,M7",
            ["--id Email", '--id "Work email"', '--id "Member no"', "--id Name"],
        ),
    ],
)
def test_question_offers_each_column_that_could_serve(write_file, text, expected):
    assert get_options(raffle.read(write_file(text)).doubts[0]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Name,Email,Parent mail\nAl,t@x.org,a@x.org\nBo,t@x.org,b@x.org\nCy,u@x.org,c@x.org",
        "Customer name,Ticket holder\n"
        + "".join(f"Box Office {'AB'[i % 2]},Al {'bcdefg'[i].upper()}\n" for i in range(6)),
        "Name,Type\nAl,Payment\nBo,Payment\nCy,Payment refund",
    ],
)
def test_no_answer_is_proposed_against_the_evidence(write_file, text):
    assert raffle.read(write_file(text)).doubts[0].proposed is None


@pytest.mark.parametrize(
    "regions", ["Jalisco,Puebla,Jalisco,Sonora", "SP,RJ,SP,RN", "Bahia,Pará,Ceará,Goiás,Acre"]
)
def test_region_distinguishes_people_of_the_same_name(write_file, regions):
    rows = zip(["Ana", "Ana", "Eva", "Luis", "Rui"], regions.split(","), strict=False)
    path = write_file("Nombre,Estado,Boletos\n" + "".join(f"{a},{b},2\n" for a, b in rows))
    answers = []
    while ambiguities := raffle.read(path, answers=answers).doubts:
        answers.append(ambiguities[0].choices[-1])
    tickets = [entrant.tickets for entrant in raffle.read(path, answers=answers).entrants]
    assert tickets == [2] * len(regions.split(","))


@pytest.mark.parametrize(
    "text",
    [
        "Lucía\nBruno\nIrene\nTomás\nElsa",
        "Sarah\nMichael\nTom\nAlexandra",
        "Alexandra Smith\nBo Wu\nCy Fox",
        "moth_kid\nfox\ntea9",
        "Name,Tickets\nAnn Lee,1\nAnn Lee,1\nAnn Lee,1\nBo Park,1",
        "Name,Email,Tickets\nAnn,a@x.org,1\nAnn,a@x.org,1\nAnn,a@x.org,1\nBo,b@x.org,1",
        "Name,Email\nRaúl Vega,a@x.org\nRaul Vega,b@x.org",
        "Name,Qty,Fee,Discount\nAnn,2,-0.50,0.00\nBo,4,-0.70,-2.00",
        "Name,Qty,Amount,Status\nAnn,2,10.00,Paid\nBo,4,20.00,Refunded\nBo,4,-20.00,Refunded",
        "Name,Qty,Score\nAnn,2,7\nBo,4,-3\nCy,1,5",
        "Ann Lee,2021-06-12 20:15\nBo Park,2021-06-12 20:16",
        "2021-06-12 20:15\tAnn Lee\t3\n2021-06-12 20:16\tBo Park\t7",
        "Time,Name,Notes\n12/06/2021 20:15,Ann,note: a\n12/06/2021 8:16 PM,Bo,note: b",
        "Name,Notes\nAnn,arrives 20:15\nBo,arrives 20:30",
        f"Name,Wallet\nAnn,0x{'a' * 40}\nBo,0x{'b' * 40}",
        f"0x{'a' * 40},3\n0x{'b' * 40},7",
        "Nombre,Ciudad,Estado\nAna,Tala,Jalisco\nLuis,Atlixco,Puebla\nEva,Tala,Jalisco",
    ],
)
def test_ordinary_file_raises_no_question(write_file, text):
    assert raffle.read(write_file(text)).doubts == ()


@pytest.mark.parametrize(
    ("text", "options", "answer"),
    [
        ("Alexandra\nBo\nCy", {}, {"header": False}),
        ("Name\nAnn\nAnn\nAnn\nBo", {"per_row": True}, {"keep_rows": 2}),
        (
            PAYMENTS + "Zoë,Completed,-50.00,1.50,TX14,TX12,10",
            {"ignore_rest": True, "namesakes": "join"},
            {"keep_rows": "3,5"},
        ),
        ("Ann 20:15\nBo 20:16", {"equal": True}, {"delimiter": "none"}),
        ("Ann\n3d\nBo\n4d", {"equal": True}, {"delimiter": "none"}),
        ("Name,Tickets\nRaúl,2\nEva,1\nRaul,5", {}, {"namesakes": "split"}),
        ("Nome,Estado,Qty\nAna,SP,2\nAna,RJ,5", {}, {"ignore": "Estado"}),
        (f"0x{'a' * 40},ann\n0x{'b' * 40},bo", {"equal": True}, {"name": 2}),
    ],
)
def test_receipt_verifies_without_an_answer_to_an_advisory_question(
    write_file, text, options, answer
):
    path, reading = write_file(text), Reading(**options)
    raffle.load(path, reading=Reading(**options | answer)).draw("seed").save("receipt.json")
    assert raffle.verify("receipt.json", path, reading=reading)
    with pytest.raises(RaffleError):
        raffle.load(path, reading=reading)


def test_receipt_verifies_if_joining_namesakes_did_not_join_spellings(write_file):
    path = write_file("Name,Tickets\nRaúl,2\nEva,1\nRaul,5")
    raffle.load(path, reading=Reading(namesakes="split")).draw("seed").save("receipt.json")
    assert raffle.verify("receipt.json", path, reading=Reading(namesakes="join"))


def test_verify_raises_the_question_if_the_receipt_has_another_answer(write_file):
    path = write_file("Participantes\nBo\nCy")
    raffle.load(path, reading=Reading(header=True)).draw("seed").save("receipt.json")
    with pytest.raises(Question, match="a header"):
        raffle.verify("receipt.json", path)
