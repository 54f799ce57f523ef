import re
import runpy
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations
from pathlib import Path
from random import Random

import pytest
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT

from urnkit import Deck

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"


def test_blackjack_example_output(capsys):
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "blackjack.py"))
    output, natural_probability = capsys.readouterr().out, Fraction(2 * 24 * 96, 312 * 311)
    assert (
        output.count(f"312 cards, a natural has probability {float(natural_probability):.2%}") == 3
    )
    assert len(re.findall(r"cut card after [34]\d rounds", output)) == 3
    hands = (["As", "Kd"], ["As", "Ad", "9c"], ["As", "5d", "Tc"], ["Qs", "Jd", "2c"])
    assert list(map(namespace["compute_total"], hands)) == [21, 21, 16, 22]


def test_deck_builder_example_output(capsys):
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "deck_builder.py"))
    output, hands = capsys.readouterr().out, list(combinations("PPPPHHHMMS", 5))
    matching_count = sum("M" in hand and hand.count("H") in (1, 2) for hand in hands)
    assert f"with a stall: {matching_count / len(hands):.1%}" in output
    assert len(re.findall(r"turn \d: (.*) \| from the save: \1\n", output)) == 4
    assert len(namespace["deck"]) + len(namespace["deck"].discards) == 10 + 8


def test_deck_builder_example_gains_a_card_that_equals_one_in_the_hand():
    play_turn = runpy.run_path(str(EXAMPLES_DIRECTORY / "deck_builder.py"))["play_turn"]
    deck = Deck({"Market Stall": 1, "Penny": 1, "Hedge": 3})
    assert play_turn(deck) == "2 coins buy a Penny"
    assert (list(deck), deck.out, len(deck.discards)) == (["Penny"], [], 5)


@pytest.mark.slow
@pytest.mark.parametrize("households", [["a", "b", "c", "d"], ["ab", "c", "d", "e"]])
def test_secret_santa_example_is_uniform_over_valid_assignments(households):
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "secret_santa.py"))
    names, rng = "".join(households), Random(1)
    forbidden_pairs = {(a, b) for household in households for a in household for b in household}
    valid_orders = [
        order
        for order in permutations(names)
        if forbidden_pairs.isdisjoint(zip(names, order, strict=True))
    ]
    assignments = (namespace["assign_recipients"](households, rng) for _ in range(TRIAL_COUNT // 2))
    assert_distribution(
        (tuple(recipients[name] for name in names) for recipients in assignments),
        dict.fromkeys(valid_orders, Fraction(1, len(valid_orders))),
    )


@pytest.mark.slow
def test_secret_santa_example_raises_if_no_assignment_is_valid():
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "secret_santa.py"))
    with pytest.raises(ValueError, match="no valid assignment"):
        namespace["assign_recipients"](["ab", "c"], 1)


def test_hidden_hands_example_matches_enumerated_distribution():
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "hidden_hands.py"))
    cards, deal_counts = set(namespace["unseen_cards"]), Counter()
    for west in combinations(cards, 3):
        for east in combinations(cards - {*west}, 3):
            if all(card[1] != "h" for card in west) and all(card[1] != "c" for card in east):
                deal_counts["West" if "Qs" in west else "East" if "Qs" in east else "North"] += 1
    expected = {
        player: Fraction(deal_count, deal_counts.total())
        for player, deal_count in deal_counts.items()
    }
    assert_distribution(namespace["holders"], expected)
    assert namespace["unseen_cards"].state_dict()["rng"] == Deck(rng=1).state_dict()["rng"]


def test_saved_game_example_restores_deck(capsys):
    namespace = runpy.run_path(str(EXAMPLES_DIRECTORY / "saved_game.py"))
    assert re.search(r"next card: (.*) \| from the save: \1\n", capsys.readouterr().out)
    assert namespace["restored_deck"].discards == namespace["hand"]
    assert namespace["restored_deck"].draw(16) == namespace["deck"].draw(16)
