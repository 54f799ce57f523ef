"""Each forfeit names the places that were held at that moment, and who got them."""

import random
from pathlib import Path

import pytest
from support.browser import (
    PHONE_VIEWPORT,
    check_texts,
    get_severity,
    get_texts,
    save_page,
    search_entries,
    wait_for_verdict,
)

from urnkit import raffle

SIX_ENTRANTS = dict.fromkeys(["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], 1)


@pytest.fixture
def chained_result():
    """Skip the first winner, and then the reserve who moved up to the second prize."""
    lottery = raffle.from_tickets(SIX_ENTRANTS, prizes=["Car", "Cup"])
    names = [place.name for place in lottery.draw("s", waitlist=4).waitlist]
    first_name = lottery.draw("s").winners[0].name
    return lottery.draw("s", waitlist=1, skip=[first_name, names[0], names[2]])


def get_draw_order():
    return [place.name for place in raffle.from_tickets(SIX_ENTRANTS, k=6).draw("s").winners]


def test_second_skip_names_the_prize_that_was_held(chained_result):
    a, b, c, d, e, _ = get_draw_order()
    assert chained_result.forfeits() == [
        f"skipped {a}: place 1 (Car) went to {b}",
        f"skipped {c}: place 2 (Cup) went to {d}",
        f"skipped {e}, who was number 1 on the waitlist; everyone after them moved up",
    ]


@pytest.mark.browser
def test_page_names_the_prize_that_was_held(open_page, chained_result):
    a, b, c, d, e, _ = get_draw_order()
    tab = open_page(save_page(chained_result), viewport=PHONE_VIEWPORT)
    assert get_severity(tab) == "warning"
    assert "but the organiser passed over 3 entries" in wait_for_verdict(tab)
    assert "decided these forfeits, and no page can check the reason" in wait_for_verdict(tab)
    expected_effects = {
        a: f"Place 1 (Car) went to {b}.",
        c: f"Place 2 (Cup) went to {d}.",
        e: "They were 1st on the waitlist, and everyone after them moved up.",
    }
    assert get_texts(tab, "#verdict li") == [
        f"{name} was skipped. {effect}" for name, effect in expected_effects.items()
    ]
    assert get_texts(tab, ".skipped small") == list(expected_effects.values())
    assert get_texts(tab, ".skipped b") == ["1", "2", "1st"]
    assert f"skipped by the organiser. {expected_effects[c]}" in search_entries(tab, c)
    tab.click("#start-reveal")
    tab.keyboard.press("Space")
    assert f"The organiser skipped {c}" in tab.inner_text("#slide")


def simulate_forfeits(seed):
    """Forfeit random winners one at a time, comparing the draws before and after each.

    Return the last result, and `(verb, name, [(rank, successor), ...])` for each forfeit.
    """
    rng = random.Random(seed)
    tickets = {f"P{i}": rng.randint(2, 4) for i in range(12)}
    lottery = raffle.from_tickets(tickets, k=rng.randint(1, 4), per_ticket=rng.random() < 0.6)
    result, options, forfeits = lottery.draw(str(seed)), {"skip": [], "replace": []}, []
    minimum_rank = 1
    for option in ["skip"] * rng.randint(0, 4) + ["replace"] * rng.randint(1, 2):
        # A receipt does not record the order of the skips, so they are made in draw order.
        first_ranks = {winner.name: winner.place for winner in reversed(result.winners)}
        names = [name for name, rank in first_ranks.items() if rank >= minimum_rank]
        name = rng.choice(names if option == "skip" else list(first_ranks)) if names else None
        if name is None:
            continue
        minimum_rank = first_ranks[name] if option == "skip" else 1
        ranks = [winner.place for winner in result.winners if winner.name == name]
        options[option].append(name)
        result = lottery.draw(str(seed), waitlist=2, **options)
        transfers = [(rank, result.winners[rank - 1].name) for rank in ranks]
        forfeits.append(("skipped" if option == "skip" else "replaced", name, transfers))
    return result, forfeits


def test_forfeits_match_successive_draws():
    for seed in range(100):
        result, forfeits = simulate_forfeits(seed)
        assert result.forfeits() == [
            f"{verb} {name}: " + ", ".join(f"place {rank} went to {to}" for rank, to in transfers)
            for verb, name, transfers in forfeits
        ]


@pytest.mark.browser
def test_forfeits_on_the_page_match_successive_draws(checker_tab):
    for seed in range(40):
        result, forfeits = simulate_forfeits(seed)
        check_texts(checker_tab, Path(save_page(result)).read_text("utf-8"))
        assert get_texts(checker_tab, ".skipped .name, .replaced .name") == [
            name for _, name, _ in forfeits
        ]
        assert get_texts(checker_tab, ".skipped small, .replaced small") == [
            " ".join(f"Place {rank} went to {to}." for rank, to in transfers)
            for _, _, transfers in forfeits
        ]


def test_forfeit_without_a_successor_is_reported_with_its_pool(write_file):
    text = "name,pool\nAnn,Spa\nBo,Wine\nCy,Wine\n"
    lottery = raffle.load(write_file(text), reading=raffle.Reading(by="pool"))
    assert lottery.draw("s", skip="Ann").forfeits() == [
        "skipped Ann: place 1 of Spa went to nobody"
    ]
