"""The draw has the exact distribution, and depends only on the entrants, rules and seed."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, islice, permutations
from math import comb

import pytest
from support.distributions import assert_distribution, compute_ordered_distribution

from urnkit import ExhaustedError, inclusion_probabilities, raffle
from urnkit.raffle import RaffleError, _allocation
from urnkit.raffle._draw_order import generate_draw_order, generate_random_numbers, sample_integer

TICKETS = {"A": 3, "B": 2, "C": 1}


def get_names(places):
    return [place.name for place in places]


def count_outcomes(lottery, trial_count=6000, **options):
    results = (lottery.draw(f"seed {i}", **options) for i in range(trial_count))
    return Counter(tuple(winner.entry - 1 for winner in result.winners) for result in results)


@pytest.mark.slow
def test_default_draw_matches_the_exact_distribution():
    tickets = {"A": 0.3, "B": 0, "C": 1.25, "D": 0.1, "E": 2}
    observed = count_outcomes(raffle.from_tickets(tickets, k=3))
    assert_distribution(observed, compute_ordered_distribution([30, 0, 125, 10, 200], 3))
    with pytest.raises(AssertionError):
        assert_distribution(observed, compute_ordered_distribution([30, 0, 150, 10, 175], 3))


@pytest.mark.slow
def test_per_ticket_draw_matches_the_exact_distribution():
    orders = Counter(permutations([0, 0, 0, 1, 1, 2], 3))
    expected = {
        order: Fraction(order_count, orders.total()) for order, order_count in orders.items()
    }
    assert_distribution(
        count_outcomes(raffle.from_tickets(TICKETS, k=3, per_ticket=True)), expected
    )


@pytest.mark.slow
def test_skip_preserves_the_distribution_of_other_entrants():
    observed = count_outcomes(raffle.from_tickets(TICKETS | {"D": 4}, k=2), 3000, skip=["B"])
    assert_distribution(observed, compute_ordered_distribution([3, 0, 1, 4], 2))


def test_sample_integer_rejects_numbers_that_cause_modulo_bias():
    assert sample_integer(iter([2**256 - 1, 7]), 3) == 1
    assert sample_integer(iter([2**256 - 2]), 3) == 2


@pytest.mark.parametrize("size", [1, 31, 32, 33, 1025])
@pytest.mark.parametrize("per_ticket", [False, True])
def test_sum_tree_search_matches_linear_scan(size, per_ticket):
    units = [*random.Random(size).choices([0, 1, 2], k=size - 1), 1]
    random_numbers = generate_random_numbers("s")
    for index, offset in generate_draw_order(
        units.copy(), generate_random_numbers("s"), per_ticket
    ):
        ticket = sample_integer(random_numbers, sum(units))
        assert index == next(
            i for i, prefix_sum in enumerate(accumulate(units)) if prefix_sum > ticket
        )
        assert offset == ticket - sum(units[:index])
        units[index] = units[index] - 1 if per_ticket else 0
    assert not any(units)


def test_skip_does_not_duplicate_a_winner():
    lottery = raffle.from_tickets(dict.fromkeys("ABC", 1), k=2)
    seeds = [
        seed for seed in map(str, range(60)) if get_names(lottery.draw(seed).winners) == ["A", "B"]
    ]
    assert seeds
    for seed in seeds:
        result = lottery.draw(seed, skip=["b"])
        assert get_names(result.winners) == ["A", "C"]
        assert [(place.name, place.place) for place in result.skipped] == [("B", 2)]


@pytest.mark.parametrize("per_ticket", [False, True])
def test_k_prizes_waitlist_and_skips_share_one_draw_order(per_ticket):
    tickets = {f"P{i}": i % 4 + 1 for i in range(40)}
    full_order = get_names(
        raffle.from_tickets(tickets, k=30, per_ticket=per_ticket).draw("s").winners
    )
    lottery = raffle.from_tickets(tickets, k=3, prizes=["Car", "Cup"], per_ticket=per_ticket)
    result = lottery.draw("s", waitlist=5, skip=[full_order[1]])
    places = result.winners + result.waitlist
    assert get_names(places) == [name for name in full_order if name != full_order[1]][:8]
    assert [place.place for place in places] == list(range(1, 9))
    assert [place.prize for place in places] == ["Car", "Cup"] + [None] * 6


def test_result_is_independent_of_row_order_with_duplicate_names(write_file):
    rows = ["Ann,c@x.org,2", "Ann,a@x.org,2", "Ann,b@x.org,10", "ann,A@x.org,0", "Bo,d@x.org,1"]
    distinct_results = set()
    for order in islice(permutations(rows), 0, None, 3):
        result = raffle.load(write_file("\n".join(order)), k=4).draw("s")
        distinct_results.add((result.digest, *(winner.label for winner in result.winners)))
    assert len(distinct_results) == 1


def test_skip_distinguishes_duplicate_names(write_file):
    lottery = raffle.load(write_file("Ann,b@x.org,2\nAnn,a@x.org,2\nBo,c@x.org,9\n"), k=2)
    for text in ("B@x.org", "ann (b@x.org)", "entry 2", "Ann (entry 2)"):
        winners = lottery.draw("s", skip=[text]).winners
        assert {winner.label for winner in winners} == {"Ann (a@x.org)", "Bo"}
    with pytest.raises(RaffleError, match=r'2 entries.*"entry 1" for Ann \(a@x.org\)'):
        lottery.draw("s", skip=["Ann"])
    for text in ("Di", "entry 4", "Bo (entry 2)", ""):
        with pytest.raises(RaffleError, match="matches no entrant"):
            lottery.draw("s", skip=[text])


def test_notes_report_a_short_waitlist_and_an_undrawn_skip():
    result = raffle.from_tickets(TICKETS | {"D": 0}).draw("s", waitlist=10**12, skip=["D"])
    assert (len(result.waitlist), result.skipped) == (2, ())
    assert "D was not drawn" in result.notes[0]
    assert "waitlist has 2 of the" in result.notes[1]


@pytest.mark.parametrize("option", ["skip", "replace"])
def test_forfeit_without_a_seed_raises(option):
    lottery = raffle.from_tickets(TICKETS, k=2)
    for name in TICKETS:
        with pytest.raises(RaffleError, match=f"--{option} needs the seed of the first draw"):
            lottery.draw(**{option: [name]})


def test_reveal_without_a_page_raises(tmp_path):
    with pytest.raises(TypeError, match="requires page if reveal is true"):
        raffle.from_tickets(TICKETS).draw("s").save(tmp_path / "receipt.json", reveal=True)
    assert list(tmp_path.iterdir()) == []


def test_seed_is_generated_normalized_and_validated():
    lottery = raffle.from_tickets(TICKETS, k=3)
    first_result = lottery.draw()
    assert first_result.seed != lottery.draw().seed
    assert lottery.draw(first_result.seed).winners == first_result.winners
    assert lottery.draw("e\u0301").seed == "é"
    for seed in ("", " ", "\udce9"):
        with pytest.raises(RaffleError, match="--seed"):
            lottery.draw(seed)


@pytest.mark.parametrize(
    ("tickets", "rules", "error", "message"),
    [
        ({"A": 0, "B": 5, "C": 2}, {"k": 3}, ExhaustedError, "only 2"),
        ({}, {}, ExhaustedError, "only 0"),
        (TICKETS, {"k": 7, "per_ticket": True}, ExhaustedError, "only 6"),
        ({"A": 1, "B": 1.5}, {"per_ticket": True}, RaffleError, "B has 1.5"),
        (TICKETS, {"k": 0}, RaffleError, "-k"),
        (TICKETS, {"k": 1.5}, TypeError, "integer"),
        (TICKETS, {"k": 1, "prizes": ["Car", "Cup"]}, RaffleError, "2 prizes"),
        ({"A": -1}, {}, RaffleError, '"A" cannot have -1'),
        ({"A": float("nan")}, {}, RaffleError, "nan"),
        ({"A": "3"}, {}, TypeError, "must be a number"),
        ({"A": 1, " a": 1}, {}, RaffleError, "same entrant"),
    ],
)
def test_invalid_tickets_or_rules_raise(tickets, rules, error, message):
    with pytest.raises(error, match=message):
        raffle.from_tickets(tickets, **rules).draw("s")


def test_fractions_that_sum_to_an_integer_are_valid_per_ticket(write_file):
    lottery = raffle.load(write_file("A,0.5\nA,0.5\nB,2.0\n"), k=3, per_ticket=True)
    assert lottery.digest == raffle.from_tickets({"A": 1, "B": 2}, k=3, per_ticket=True).digest
    assert sorted(get_names(lottery.draw("s").winners)) == ["A", "B", "B"]


def test_skipped_draw_limit_raises(monkeypatch):
    monkeypatch.setattr(_allocation, "MAX_SKIPPED_DRAWS", 100)
    with pytest.raises(RaffleError, match="limit"):
        raffle.from_tickets({"A": 10**20, "B": 1}, per_ticket=True).draw("s", skip=["A"])


def test_odds_are_exact_and_sorted():
    odds = raffle.from_tickets({"A": 1, "B": Decimal(2), "C": 3.0, "D": 0}, k=2).odds()
    assert get_names(odds) == ["C", "B", "A", "D"]
    assert [record.chance for record in odds] == pytest.approx(
        [17 / 20, 11 / 15, 5 / 12, 0], abs=1e-12
    )


@pytest.mark.parametrize("tickets", [[3, 3, 0, 1, 8, 3], [1, 10**29, 2, 10**15, 7]])
@pytest.mark.parametrize("k", [1, 2, 4])
def test_small_pool_odds_are_exact_without_integration(monkeypatch, tickets, k):
    monkeypatch.setattr("urnkit.raffle._odds.inclusion_probabilities", None)
    distribution = compute_ordered_distribution(tickets, k)
    for odds in raffle.from_tickets(dict(zip("ABCDEF", tickets, strict=False)), k=k).odds():
        expected = sum(p for order, p in distribution.items() if odds.entry - 1 in order)
        assert odds.chance == pytest.approx(float(expected), rel=1e-14, abs=0)


@pytest.mark.parametrize(("distinct_count", "k"), [(1, 900), (2, 40), (60, 2), (60, 30)])
def test_odds_match_integration_on_both_sides_of_the_enumeration_threshold(distinct_count, k):
    odds = raffle.from_tickets({f"P{i}": 1 + i % distinct_count for i in range(1000)}, k=k).odds()
    expected = inclusion_probabilities([float(record.tickets) for record in odds], k)
    assert [record.chance for record in odds] == pytest.approx(expected.tolist(), abs=1e-9)


@pytest.mark.parametrize("tickets", [[4, 56], [1, 0, 7, 7], [1, 10**25], [10**29, 3 * 10**29, 900]])
@pytest.mark.parametrize("k", [1, 7, 15])
def test_per_ticket_odds_are_hypergeometric(tickets, k):
    total = sum(tickets)
    lottery = raffle.from_tickets(dict(zip("ABCD", tickets, strict=False)), k=k, per_ticket=True)
    for odds in lottery.odds():
        expected = 1 - Fraction(comb(total - int(odds.tickets), k), comb(total, k))
        assert odds.chance == pytest.approx(float(expected), rel=1e-12, abs=0)
