"""Deck factories and every mutating call, for `test_fault_injection.py`."""

from functools import partial

from urnkit import Deck


def make_deck_in_play(refill, remaining_count, rng):
    """Cards 0 to 299 are discards and 300 to 599 are out. Indices above 256 allocate."""
    deck = Deck(range(600 + remaining_count), refill=refill, rng=rng)
    deck.remove(*range(600))
    deck.discard(*range(300))
    if remaining_count:
        deck.add(599, where="bottom"), deck.add(598, where="top"), deck.add("gain", where="top")
    return deck


def make_large_deck_with_few_moves(rng):
    """Return a deck whose `reset` restores only the cards that moved."""
    deck = Deck(range(900), rng=rng)
    deck.discard(*deck.draw(6)[:2]), deck.discard("gain", new=True), deck.peek(2)
    return deck


def remove_peeked_cards(deck):
    deck.remove(*deck.peek(2))


DRAW_CALLS = {
    "draw": lambda deck: deck.draw(),
    "draw 20": lambda deck: deck.draw(20),
    "draw 20 from the bottom": lambda deck: deck.draw(20, where="bottom"),
    "deal": lambda deck: deck.deal(3, 3),
    "peek": lambda deck: deck.peek(9),
}
MOVE_CALLS = {
    "add new": lambda deck: deck.add("new"),
    "add new, with an equal card out": lambda deck: deck.add(320, new=True),
    "add back, far": lambda deck: deck.add(320, where="bottom"),
    "add back, near": lambda deck: deck.add(595, where="top"),
    "remove, far": lambda deck: deck.remove(599),
    "remove, near": lambda deck: deck.remove(598),
    "remove several": lambda deck: deck.remove(599, "gain", 601, 598),
    "discard": lambda deck: deck.discard(310, 303, *range(316, 325), 300),
    "discard new": lambda deck: deck.discard(*range(-20, 0), new=True),
    "recover": lambda deck: deck.recover(7),
    "shuffle": lambda deck: deck.shuffle(),
    "reshuffle": lambda deck: deck.reshuffle(),
    "reset": lambda deck: deck.reset(),
}
DECK_SCENARIOS = {
    "Deck": (partial(make_deck_in_play, False, 270), DRAW_CALLS | MOVE_CALLS),
    "Deck with few moves": (
        make_large_deck_with_few_moves,
        DRAW_CALLS
        | {name: MOVE_CALLS[name] for name in ("reset", "reshuffle")}
        | {"remove several": remove_peeked_cards},
    ),
    "Deck that refills during a draw": (
        partial(make_deck_in_play, True, 3),
        DRAW_CALLS | MOVE_CALLS,
    ),
    "empty Deck that refills": (partial(make_deck_in_play, True, 0), DRAW_CALLS),
}
