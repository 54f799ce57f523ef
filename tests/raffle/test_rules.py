"""Pools, tiers, paper tickets, caps, exclusions, prize files and replacements."""

import csv
import io
import json
import os
import re
from collections import Counter
from fractions import Fraction
from itertools import permutations, product

import pytest
from support.distributions import assert_counts, assert_distribution, compute_ordered_distribution

from urnkit import raffle
from urnkit.raffle import Question, RaffleError, Reading

SEEDS = [f"seed {i}" for i in range(2000)]


@pytest.fixture
def load_text(write_file):
    def load_raffle(text, **options):
        keys = options.keys() & {"k", "per_ticket", "title", "prize_file", "prizes"}
        rules = {key: options.pop(key) for key in keys}
        return raffle.load(write_file(text), reading=Reading(**options), **rules)

    return load_raffle


def get_names(places):
    return tuple(place.name for place in places)


def get_winner_indices(result):
    return tuple(place.entry - 1 for place in result.winners)


def get_tickets_by_label(lottery):
    return {odds.label: odds.tickets for odds in lottery.odds()}


BASKETS = "name,basket,tickets\n" + "".join(
    f"{name},{basket},{ticket_count}\n"
    for basket in ("Spa", "Wine")
    for name, ticket_count in ("A1", "B2", "C4")
)
JOINT_DISTRIBUTION = {
    (a, b): Fraction(x * y, 49)
    for (a, x), (b, y) in product(zip("ABC", (1, 2, 4), strict=True), repeat=2)
}


@pytest.mark.slow
def test_pools_are_independent(load_text):
    lottery = load_text(BASKETS, by="basket")
    assert_distribution(
        (get_names(lottery.draw(seed).winners) for seed in SEEDS), JOINT_DISTRIBUTION
    )


@pytest.mark.slow
def test_titles_make_draws_independent_and_default_to_where_values(load_text):
    spa, wine = (load_text(BASKETS, where=f"basket={name}") for name in ("Spa", "Wine"))
    assert (spa.rules.title, wine.rules.title) == ("Draw (basket: Spa)", "Draw (basket: Wine)")
    assert_distribution(
        (get_names(spa.draw(s).winners + wine.draw(s).winners) for s in SEEDS), JOINT_DISTRIBUTION
    )
    assert load_text(BASKETS, where="basket=Spa", title="").rules.title == ""
    assert (
        load_text("name,email\nA,annlee@x.org", where="email=annlee@x.org").rules.title
        == "Draw (email: an… at x.…)"
    )


@pytest.mark.slow
def test_different_entrants_make_draws_independent():
    small_raffle, large_raffle = (
        raffle.from_tickets({f"P{i:02}": 1 for i in range(n)}) for n in (20, 40)
    )
    is_same_winner = (
        get_names(small_raffle.draw(seed).winners) == get_names(large_raffle.draw(seed).winners)
        for seed in SEEDS
    )
    assert_distribution(is_same_winner, {True: Fraction(1, 40), False: Fraction(39, 40)})


def test_pool_draw_is_independent_of_other_pools_row_order_k_and_prizes(load_text):
    header, *rows = BASKETS.splitlines()
    other_text = "\n".join([header, *rows[::-1], "D,Art,0.5", "E,Spa 2,9"])
    lotteries = (
        load_text(BASKETS, by="basket"),
        load_text(other_text, by="basket", k=2, prizes=["Car"]),
    )
    for seed in SEEDS[:30]:
        results = (lottery.draw(seed, waitlist=5) for lottery in lotteries)
        first_order, second_order = (
            get_names(p for p in r.winners + r.waitlist if p.pool == "Spa") for r in results
        )
        assert first_order == second_order


def test_all_entrants_win_in_an_underfilled_pool(load_text):
    result = load_text(BASKETS + "D,Art,1\nE,Art,0\n", by="basket", k=2).draw("s", waitlist=3)
    assert [(place.pool, place.place) for place in result.winners + result.waitlist] == [
        ("Art", 1), ("Spa", 1), ("Spa", 2), ("Wine", 1), ("Wine", 2), ("Spa", 3), ("Wine", 3),
    ]  # fmt: skip
    assert result.notes[0] == '"Art": fewer entrants than places, so all win'


def test_skip_that_leaves_a_place_empty_is_recorded(load_text, tmp_path):
    lottery = load_text(BASKETS, by="basket", k=3)
    for seed in SEEDS[:10]:
        result = lottery.draw(seed, skip="a")
        assert [(place.name, place.pool) for place in result.skipped] == [
            ("A", "Spa"),
            ("A", "Wine"),
        ]
        result.save(seed)
        assert raffle.verify(seed, "entries.csv", reading=Reading(by="basket"))


def test_tickets_are_summed_per_person_within_each_pool(load_text):
    lottery = load_text("name,pool,qty\nAnn,10,1\nann,9,2\nAnn,9,4\nBo,9,1\nANN,10,9\n", by="pool")
    assert [(odds.pool, odds.label, odds.tickets) for odds in lottery.odds()] == [
        ("9", "ANN", 6), ("9", "Bo", 1), ("10", "ANN", 10),
    ]  # fmt: skip
    assert lottery.notes[0].startswith("read 2 people with 17 tickets in 2 pools")
    assert len(load_text("name,pool\nAnn,x\nAnn,y\n", by="pool").odds()) == 2


TIERED_ENTRIES = (
    "name,tickets,tier,kind\nA,1,2,new\nB,3,10,\nC,2,2,New\nD,5,10,\nE,1,10,\nF,0,1,old\n"
)


@pytest.mark.slow
@pytest.mark.parametrize("tier", ["tier", "kind=old,unused,NEW,"])
def test_tiered_draw_matches_the_exact_distribution(load_text, tier):
    lottery = load_text(TIERED_ENTRIES, tier=tier, k=4, ignore="kind" if tier == "tier" else None)
    assert lottery.entrants.names == list("FACBDE")
    first_tier, second_tier = (
        compute_ordered_distribution([0, 1, 2], 2),
        compute_ordered_distribution([0, 0, 0, 3, 5, 1], 2),
    )
    expected = {a + b: first_tier[a] * second_tier[b] for a, b in product(first_tier, second_tier)}
    assert_distribution((get_winner_indices(lottery.draw(seed)) for seed in SEEDS), expected)


PAPER_TICKETS = 'name,stubs\nAnn,"08, 11-12"\nBo,9\nAnn,10\n'


@pytest.mark.slow
def test_paper_ticket_numbers_are_uniform(load_text):
    owner_by_number = {"08": "Ann", "09": "Bo", "10": "Ann", "11": "Ann", "12": "Ann"}
    lottery = load_text(PAPER_TICKETS, numbers="stubs", k=3, per_ticket=True)
    assert [odds.number for odds in lottery.odds()] == ["08, 10-12", "09"]
    draws = (
        tuple((place.number, place.name) for place in lottery.draw(seed).winners) for seed in SEEDS
    )
    assert_distribution(
        draws, dict.fromkeys(permutations(owner_by_number.items(), 3), Fraction(1, 60))
    )


@pytest.mark.slow
def test_digest_is_independent_of_row_order_with_duplicate_names_and_numbers(load_text):
    rows = ["Ann,a@x.org,7,x", "Ann,b@x.org,03,x", "Ann,c@x.org,5,x", "Ann,a@x.org,1,y"]
    texts = ("\n".join(["name,email,n,pool", *order]) for order in permutations(rows))
    assert len({load_text(text, numbers="n", by="pool").digest for text in texts}) == 1


def test_ticket_ranges_scale_to_trillions(load_text):
    lottery = load_text(
        "name,n\nAnn,1-1000000000000\nBo,1000000000001-3000000000000",
        numbers="n",
        k=99,
        per_ticket=True,
    )
    assert get_tickets_by_label(lottery) == {"Ann": 10**12, "Bo": 2 * 10**12}
    winners = lottery.draw("s").winners
    assert len({place.number for place in winners}) == 99
    assert all((int(place.number) <= 10**12) == (place.name == "Ann") for place in winners)


@pytest.mark.slow
def test_cap_applies_per_person_not_per_row(load_text):
    lottery = load_text("name,qty\nA,2\nB,0.5\nA,2\nC,90\n", cap=3, k=2)
    assert_distribution(
        (get_winner_indices(lottery.draw(seed)) for seed in SEEDS),
        compute_ordered_distribution([6, 1, 6], 2),
    )
    assert "capped 2 entries at 3" in lottery.notes
    assert [odds.number for odds in load_text(PAPER_TICKETS, numbers="stubs", cap=3).odds()] == [
        "08, 10-11",
        "09",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("per_ticket", [False, True])
def test_odds_match_draw_frequencies_with_all_rules_combined(load_text, write_file, per_ticket):
    text = "name,pool,tier,n\nA,x,1,1\nB,x,2,2-9\nC,x,2,10-11\nD,x,2,12\nE,x,3,13\nOut,x,1,14\n"
    text += "A,y,1,1-2\nB,y,2,3\nC,y,2,4-6\nD,z,2,1\n"
    lottery = load_text(
        text, by="pool", tier="tier", numbers="n", cap=4, per_ticket=per_ticket,
        exclude=write_file("name\nout\n", "out.csv"),
        prize_file=write_file("prize,quantity,pool\nCar,1,x\nCup,2,X\nMug,2,y\nPen,2,z\n", "p.csv"),
    )  # fmt: skip
    probabilities = {(odds.pool, odds.name): odds.chance for odds in lottery.odds()}
    expected = Fraction(6, 7) if per_ticket else Fraction(94, 105)
    assert probabilities["x", "B"] == pytest.approx(float(expected))
    win_counts = Counter(
        key for s in SEEDS for key in {(w.pool, w.name) for w in lottery.draw(s).winners}
    )
    assert_counts(win_counts, len(SEEDS), {key: Fraction(p) for key, p in probabilities.items()})
    assert lottery.rules.prizes == ("Car", "Cup", "Cup", "Mug", "Mug", "Pen", "Pen")


def test_replacement_does_not_move_other_winners():
    lottery = raffle.from_tickets(dict.fromkeys("ABCDEFGH", 1), prizes=["Car", "Cup", "Pen"])
    baseline = lottery.draw("s", waitlist=5)
    a, b, c, d, e, f, g, _ = get_names(baseline.winners + baseline.waitlist)
    assert len(lottery.draw("s", waitlist=99, replace=a).waitlist) == 4
    result = lottery.draw("s", waitlist=1, replace=[c, a, d])
    assert [(place.name, place.prize) for place in result.winners] == [
        (e, "Car"),
        (b, "Cup"),
        (f, "Pen"),
    ]
    assert [(place.name, place.place) for place in result.replaced] == [(c, 3), (a, 1), (d, 3)]
    assert [(place.name, place.place) for place in result.waitlist] == [(g, 4)]
    for forfeits, message in (
        ([d], "not a winner"),
        ([a, a], "not a winner"),
        (["Z"], "matches no entrant"),
    ):
        with pytest.raises(RaffleError, match=message):
            lottery.draw("s", replace=forfeits)
    with pytest.raises(RaffleError, match="no entrant remains"):
        raffle.from_tickets({"A": 1}).draw("s", replace="A")


@pytest.mark.slow
def test_replacement_matches_the_exact_distribution():
    lottery = raffle.from_tickets({"A": 3, "B": 2, "C": 1, "D": 1}, k=2)
    draws = (lottery.draw(s, replace=lottery.draw(s).winners[0].name) for s in SEEDS)
    expected = Counter()
    for (_, second, third), probability in compute_ordered_distribution([3, 2, 1, 1], 3).items():
        expected[third, second] += probability
    assert_distribution(map(get_winner_indices, draws), expected)


def test_replaced_winner_loses_every_ticket():
    lottery = raffle.from_tickets({"A": 30, "B": 2, "C": 2}, k=3, per_ticket=True)
    for seed in SEEDS[:20]:
        before, after = lottery.draw(seed), lottery.draw(seed, replace="A", waitlist=9)
        assert sorted(get_names(after.winners + after.waitlist)) == list("BBCC")
        assert {place for place in before.winners if place.name != "A"} <= set(after.winners)


def test_public_list_does_not_link_entries_across_pools(load_text):
    load_text(BASKETS, by="basket", k=2).commit("list.json")
    public_raffle = raffle.load("list.json")
    with pytest.raises(RaffleError, match='"entry 3" for C in Spa, "entry 6" for C in Wine'):
        public_raffle.draw("s", skip="C")
    result = public_raffle.draw("s", skip="C (wine)", waitlist=1)
    assert [place.entry for place in result.skipped] == [6]


def test_duplicate_names_in_different_tiers_get_distinct_labels(load_text):
    lottery = load_text("id,name,tier\n1,Mia,1\n2,Al,2\n3,Mia,2\n", id="id", tier="tier")
    assert list(get_tickets_by_label(lottery)) == ["Mia (1)", "Al", "Mia (3)"]


PEOPLE = "name,email,qty\nAnn Lee,a@x.org,1\nJosé García,j@x.org,2\nBo Park,b@x.org,4\n"
PEOPLE += "Bo Park,p@x.org,8\nAnn Lee,a@x.org,16\n"


@pytest.mark.parametrize(
    ("exclusion_text", "expected_tickets"),
    [
        ("Staff\nANN LEE\nDi Fox\n", 14),
        ("Ann Lee\n", 14),
        ("P@x.org\n", 23),
        ("First name,Last name,Email,Status\nBo,Park,b@x.org,Left\nJosé,García,,Void\n", 25),
        ("name\n", 31),
    ],
)
def test_exclusion_file_removes_matching_entrants(
    load_text, write_file, exclusion_text, expected_tickets
):
    assert (
        sum(
            get_tickets_by_label(
                load_text(PEOPLE, exclude=write_file(exclusion_text, "out.csv"))
            ).values()
        )
        == expected_tickets
    )


@pytest.mark.parametrize(
    ("exclusion_text", "expected_tickets"),
    [
        ("Bo Park", [27, 23, 19, 31]),
        ("Jose Garcia", [29, 31]),
        ("Lee, Ann", [14, 31]),
        ("Ann Leee", [14, 31]),
        ("Ann M. Lee", [14, 31]),
        ("name,email\nAnn Lee,other@x.org", [14, 31]),
        ("name,email\nTim Lee,a@x.org", [14, 31]),
    ],
)
def test_ambiguous_exclusion_raises_a_question(
    load_text, write_file, exclusion_text, expected_tickets
):
    reading = Reading(exclude=write_file(exclusion_text, "out.csv"))
    with pytest.raises(Question, match="who is that") as excinfo:
        load_text(PEOPLE, exclude="out.csv")
    lotteries = [
        raffle.load("entries.csv", reading=reading.answered(c)) for c in excinfo.value.choices
    ]
    assert [
        sum(get_tickets_by_label(lottery).values()) for lottery in lotteries
    ] == expected_tickets


def test_only_spare_rows_overrides_an_exclusion(load_text, write_file):
    text, exclusion_path = (
        "id,name\nS1,Ann\nS2,Bo\nS3,Cy\n",
        write_file("name\nAnn\ns2\n", "out.csv"),
    )
    assert list(
        get_tickets_by_label(load_text(text, id="id", exclude=exclusion_path, keep_rows="1-9"))
    ) == ["Cy"]
    assert list(
        get_tickets_by_label(load_text(text, id="id", exclude=exclusion_path, spare_rows=2))
    ) == ["Ann", "Cy"]


def test_masked_address_in_an_exclusion_receipt_raises_a_question(load_text):
    load_text("annlee@x.org\n").draw("s").save("r")
    with pytest.raises(Question, match=r"row 2, .annlee@x.org"):
        load_text("bo@x.org\nannlee@x.org\n", exclude="r")


def test_exclusion_receipt_excludes_only_its_winners(load_text):
    result = raffle.from_tickets({"Ann Lee": 1, "Di": 1, "José García": 1}, k=2).draw(
        "s", waitlist=1, skip="Di"
    )
    result.save("r")
    lottery = load_text(PEOPLE, exclude="r")
    assert sum(get_tickets_by_label(lottery).values()) == 12
    result = raffle.from_tickets({"Ann Lee": 1e-20, "Di": 1}).draw("s", waitlist=1)
    result.save("r2")
    lottery = load_text(PEOPLE, exclude="r2")
    assert sum(get_tickets_by_label(lottery).values()) == 31
    assert 'r2 has 1 person not matched here: "Di"' in lottery.notes


def test_every_format_includes_pool_tier_and_number(run_cli, write_file):
    write_file("name,pool,tier,n\nAnn,=x,1,007\nBo,y,2,007\n")
    options = ["entries.csv", "--by", "pool", "--tier", "tier", "--numbers", "n", "--format"]
    expected = [("Ann", "=x", "1", "007"), ("Bo", "y", "2", "007")]
    for command in ("draw", "odds"):
        document = json.loads(run_cli(command, *options, "json").out)
        rows = list(csv.DictReader(io.StringIO(run_cli(command, *options, "csv").out)))
        assert rows[0].pop("pool") == "'=x"
        for records in (document if command == "odds" else document["winners"], rows):
            assert [
                (r["name"], r.get("pool", "=x"), r["tier"], r["number"]) for r in records
            ] == expected
        assert "007" in run_cli(command, *options, "table").out
    plain_run = run_cli("draw", *options, "plain")
    assert plain_run.out == "Ann\nBo\n"
    assert "winner, place 1 of y: Bo, number 007\n" in plain_run.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "options", "auxiliary_text", "message"),
    [
        ("name,n\nA,1-5\nB,9\nC,05", "--numbers n", "", "row 4: ticket number 5 is also in row 2"),
        ('name,n\nA,"1-5, 3"', "--numbers n", "", "row 2: ticket number 3 is in it twice"),
        ("name,n\nA,20-1", "--numbers n", "", 'row 2: "20-1" cannot be read as ticket numbers'),
        ('name,n\nA,"1,234"', "--numbers n", "", "row 2: .*cannot be read as ticket numbers"),
        ("name,n\nA,1", "--numbers n --equal", "", "only one of"),
        ("name,n\nA,1", "--cap 0", "", "--cap must be 1 or more"),
        ("name,t\nA,x\nB,y", "--tier t", "", 'row 2: .* as in --tier "t=x,y"'),
        ("name,t\nA,gold\nB,tin", "--tier t=tin,golt", "", 'row 2: .* as in --tier "t=tin,gold"'),
        ("name,t\nA,x", "--tier t=x,X", "", "twice"),
        (
            "name,email,t\nA,a@x.org,1\nA,a@x.org,2",
            "--tier t",
            "",
            "row 3: .*another tier in row 2",
        ),
        ('name,p\nA,x\nB,"x, y"', "--by p", "", "row 3: .*several pools"),
        (BASKETS, "--by basket --prizes side", "prize,pool\nCar,Spa", 'no prize for "Wine"'),
        (BASKETS, "--by basket --prizes side", "prize,for\nA,Spa\nB,Win", 'row 3: .*pool "Win"'),
        ("A", "--prizes side", "prize,pool\nCar,Spa", "pass --by"),
        ("A", "--prizes side -k 2", "prize\nCar", "leave out -k"),
        ("A", "--prizes side", "Car\nCup", 'side: a prize file needs a header row with "prize"'),
        ("A", "--prizes side", "prize,quantity\nCar,1.5", "side: row 2: the quantity"),
        ("A", "--prizes side", "prize,quantity\nCar,99999999", "row 2: .*the limit"),
        ("A", "--prizes side", "prize,qty\nCar,1\nTotal,1", 'row 3: "Total" is not a prize'),
        ("A", "--prizes side", "prize,Stück\nCar,3", "may be a quantity"),
        ("A", "--exclude side", "Buyer,Child\nA,B", "side: which column .* header row"),
        ("A", "--exclude side", "A", "no entries; .*excluded by side"),
        ("A", "--exclude missing", "", "missing: No such file"),
        ("A", "--page side", "", "side: the file already exists"),
        ("A", "--page r", "", "r: the file already exists"),
    ],
)
def test_invalid_rules_print_one_error_and_write_nothing(
    run_cli, write_file, text, options, auxiliary_text, message
):
    write_file(auxiliary_text, "side")
    status, out, err = run_cli("draw", write_file(text), "--receipt", "r", *options.split())
    assert (status, out, sorted(os.listdir())) == (2, "", ["entries.csv", "side"])
    assert re.fullmatch(f"urnkit: .*{message}.*\n", err)
