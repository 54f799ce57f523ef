"""Deal five-card draw poker, and compute the exact probability of completing a flush."""

import random
from collections import Counter

from urnkit import Deck

deck = Deck.standard(rng=random.SystemRandom())  # the operating system supplies every draw
hands = deck.deal(4, 5)
for seat, hand in enumerate(hands, 1):
    print(f"seat {seat}:", *hand)

suit = Counter(card[1] for card in hands[0]).most_common(1)[0][0]
discards = [card for card in hands[0] if card[1] != suit]
unseen_cards = Deck.standard()  # for seat 1, this includes the cards in the other hands
unseen_cards.remove(*hands[0])
probability = unseen_cards.chance({lambda card: card[1] == suit: len(discards)}, len(discards))
print(f"seat 1 has a {probability:.2%} chance of a flush")

deck.discard(*discards)
print("and draws:", *deck.draw(len(discards)))
