"""A deck-building game: the probability of an opening hand, gained cards, refills and saving."""

import json
from collections import Counter

from urnkit import Deck

DECK_LIST = """
4 Penny
3 Hedge
2 Market Stall
1 Shilling
"""
COINS = {"Penny": 1, "Market Stall": 1, "Shilling": 2, "Crown": 3}
PRICES = {"Manor": 8, "Crown": 6, "Shilling": 3, "Penny": 0}  # in order of preference


def parse_deck_list(text):
    counts = Counter()
    for line in filter(str.strip, text.splitlines()):
        count, name = line.split(maxsplit=1)
        counts[name.strip()] += int(count)
    return counts


def play_turn(deck):
    """Buy one card. Each Market Stall draws a card, and puts the purchase on top of the deck."""
    hand = deck.draw(5)  # if too few cards remain, the shuffled discards refill the deck
    for _ in range(hand.count("Market Stall")):
        if len(deck) or deck.discards:
            hand.append(deck.draw())
    coins = sum(COINS.get(card, 0) for card in hand)
    purchase = next(card for card, price in PRICES.items() if price <= coins)
    # `new=True` makes the purchase an additional card, even if the hand has an equal one.
    if "Market Stall" in hand:
        deck.add(purchase, where="top", new=True)
    else:
        deck.discard(purchase, new=True)
    deck.discard(*hand)
    return f"{coins} coins buy a {purchase}"


deck = Deck(parse_deck_list(DECK_LIST), refill=True, rng=4)
opening_conditions = {tuple(card for card in COINS if card in deck): range(3, 5), "Market Stall": 1}
print(f"three or four coin cards, with a stall: {deck.chance(opening_conditions, 5):.1%}")

for turn in range(1, 5):
    print(f"turn {turn}:", play_turn(deck))

saved_text = json.dumps({"turn": turn, "deck": deck.state_dict()})

game = json.loads(saved_text)
restored_deck = Deck.from_state_dict(game["deck"])
for turn in range(game["turn"] + 1, 9):
    print(f"turn {turn}:", play_turn(deck), "| from the save:", play_turn(restored_deck))
print("the deck is now", dict(Counter([*deck, *deck.discards])))
