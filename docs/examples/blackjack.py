"""Blackjack from a six-deck shoe, which is shuffled after the round in which the cut card shows."""

from urnkit import Deck

CUT_CARD_DEPTH = 78  # the number of cards behind the cut card
shoe = Deck.standard(6, rng=21)


def compute_total(hand):
    hard_total = sum(min("A23456789TJQK".index(card[0]) + 1, 10) for card in hand)
    has_ace = any(card[0] == "A" for card in hand)
    return hard_total + 10 if has_ace and hard_total <= 11 else hard_total


def is_natural(hand):
    return len(hand) == 2 and compute_total(hand) == 21


def play_round():
    """Return the player's payout on a bet of 1. Both sides draw to 17."""
    player, dealer = shoe.deal(2, 2)
    if is_natural(dealer):
        return 0 if is_natural(player) else -1
    if is_natural(player):
        return 1.5
    for hand, bust_payout in ((player, -1), (dealer, 1)):
        while compute_total(hand) < 17:
            hand.append(shoe.draw())
        if compute_total(hand) > 21:
            return bust_payout
    margin = compute_total(player) - compute_total(dealer)
    return (margin > 0) - (margin < 0)


natural = {lambda card: card[0] == "A": 1, lambda card: card[0] in "TJQK": 1}
for shoe_number in (1, 2, 3):
    probability = shoe.chance(natural, 2)
    print(f"shoe {shoe_number}: {len(shoe)} cards, a natural has probability {probability:.2%}")
    shoe.discard(shoe.draw())  # the burn card
    round_count = winnings = 0
    while len(shoe) > CUT_CARD_DEPTH:
        round_count, winnings = round_count + 1, winnings + play_round()
        shoe.discard(*shoe.out)
    probability = shoe.chance(natural, 2)
    print(f"  cut card after {round_count} rounds ({winnings:+}); it is now {probability:.2%}")
    shoe.reshuffle()
