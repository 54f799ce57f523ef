"""Sample the hidden hands in a game of Hearts, given what the play has revealed.

Deal the unseen cards, and reject each deal that violates a constraint. Every consistent deal is
then equally likely. Dealing to the constrained players first would bias the distribution.
"""

from random import Random

from urnkit import Deck

PLAYERS = ("West", "North", "East")
VOIDS = {"West": "h", "North": "", "East": "c"}  # the suits that each has failed to follow


def is_consistent(hands):
    return not any(card[1] in VOIDS[player] for player in PLAYERS for card in hands[player])


def sample_deals(unseen_cards, deal_count, rng):
    """Yield consistent deals. Each uses a copy seeded from `rng`, so the deck is unchanged."""
    for _ in range(1000 * deal_count):
        trial_deck = unseen_cards.copy(rng=rng)
        hands = dict(zip(PLAYERS, trial_deck.deal(3, len(trial_deck) // 3), strict=True))
        if is_consistent(hands):
            yield hands
            deal_count -= 1
            if not deal_count:
                return
    raise ValueError("too few deals satisfy these constraints")


unseen_cards = Deck(["Qs", "4s", "9s", "2h", "Jh", "Kh", "5c", "Tc", "8d"], rng=1)
holders = [
    player
    for hands in sample_deals(unseen_cards, 1000, Random(2))
    for player in PLAYERS
    if "Qs" in hands[player]
]
for player in PLAYERS:
    print(f"{player} holds the queen of spades in {holders.count(player)} of {len(holders)} deals")
