"""Compare each `Deck` operation with the equivalent code on a list.

Run: python tests/benchmarks/deck_timing.py
"""

import random
from contextlib import suppress

import numpy as np
from scipy.stats import hypergeom
from timing import format_duration, measure_best_times

from urnkit import Deck

# Each statement is repeatable without a reset. `pile` is a shuffled list, with its top at the end.
STATEMENTS = {
    "build": ("Deck(cards)", "random.shuffle(cards[:])"),
    "`draw()`, `add` on top": ("deck.add(deck.draw(), where='top')", "pile.append(pile.pop())"),
    "`draw()`, `add` underneath": (
        "deck.add(deck.draw(), where='bottom')",
        "pile.insert(0, pile.pop())",
    ),
    "`draw` from the bottom, `add` on top": (
        "deck.add(deck.draw(where='bottom'), where='top')",
        "pile.append(pile.pop(0))",
    ),
    "`reset`, `draw(5)` from the bottom": (
        "deck.reset(); deck.draw(5, where='bottom')",
        "random.sample(cards, 5)",
    ),
    "`draw()`, `add` anywhere": (
        "deck.add(deck.draw())",
        "pile.insert(random.randrange(n), pile.pop())",
    ),
    "`reset`, `draw(5)`": ("deck.reset(); deck.draw(5)", "random.sample(cards, 5)"),
    "`reset`, `deal` all": (
        "deck.reset(); deck.deal(4, n // 4)",
        "random.shuffle(pile); [pile[i::4] for i in range(4)]",
    ),
    "`shuffle`, `peek(3)`": ("deck.shuffle(); deck.peek(3)", "random.shuffle(pile); pile[-3:]"),
    "`remove` 10, `add` them back": (
        "for card in subset: deck.remove(card)\nfor card in subset: deck.add(card, where='bottom')",
        "for card in subset: removal_pile.remove(card)\n"
        "for card in subset: removal_pile.append(card)",
    ),
    "`remove` 10 in one call, `reset`": (
        "deck.remove(*subset); deck.reset()",
        "remaining = full_pile[:]\nfor card in subset: remaining.remove(card)",
    ),
    "`draw(5)`, `discard`, with refills": (
        "for _ in range(n // 5): deck.discard(*deck.draw(5))",
        "for _ in range(n // 5): draw_and_discard(pile, discard_pile)",
    ),
    "`draw` all, `discard`, `reshuffle`": (
        "deck.discard(*deck.draw(n)); deck.reshuffle()",
        "random.shuffle(pile)",
    ),
    "gain 10, `reset`": (
        "deck.discard(*subset, new=True); deck.reset()",
        "discard_pile.extend(subset); discard_pile.clear(); cards[:]",
    ),
    "`recover`, `discard`": (
        "used_deck.recover(card := 'gained'); used_deck.discard(card)",
        "half_pile.append(card := 'gained'); half_pile.remove(card)",
    ),
    "`discards`, `out`": ("used_deck.discards; used_deck.out", "half_pile[:]; half_pile[:]"),
    "`count`": ("deck.count(subset[0])", "pile.count(subset[0])"),
    "`in`": ("'none' in deck", "'none' in pile"),
    "`len`": ("len(deck)", "len(pile)"),
    "list the cards left": ("list(deck)", "sorted(pile)"),
    "`copy`": ("deck.copy()", "pile[:]"),
}


def draw_and_discard(pile, discard_pile):
    if len(pile) < 5:
        random.shuffle(discard_pile)
        pile[:0] = discard_pile
        discard_pile.clear()
    discard_pile += [pile.pop() for _ in range(5)]


def measure_case(label, statement, peer, peer_statement, namespace):
    times = measure_best_times(
        [statement, peer_statement], namespace, target_seconds=0.005, round_count=3
    )
    return {"label": label, "urnkit_seconds": times[0], "peer": peer, "peer_seconds": times[1]}


def measure_operations(n):
    cards = [f"card {i}" for i in range(n)]
    shuffled, subset = random.Random(1).sample(cards, n), random.Random(2).sample(cards, 10)
    used_deck = Deck(cards, rng=1)
    used_deck.discard(*used_deck.draw(n)[: n // 2])
    used_deck.discard("gained", new=True)
    for label, (statement, peer_statement) in STATEMENTS.items():
        namespace = {
            "cards": cards,
            "n": n,
            "subset": subset,
            "used_deck": used_deck,
            "half_pile": cards[::2],
            "full_pile": shuffled,
            "pile": shuffled[:],
            "removal_pile": shuffled[:],
            "discard_pile": [],
            "draw_and_discard": draw_and_discard,
            "deck": Deck(cards, refill=True, rng=1),
        }
        yield measure_case(f"{label}: {n:,} cards", statement, "list", peer_statement, namespace)
    namespace |= {"hypergeom": hypergeom}
    chance_statement = "deck.chance({tuple(subset): 1}, 7)"
    scipy_statement = "hypergeom.sf(0, n, sum(map(set(subset).__contains__, pile)), 7)"
    yield measure_case(
        f"`chance` of one group: {n:,} cards", chance_statement, "SciPy", scipy_statement, namespace
    )


def simulate_hands(cards, constraints, draw_count, rng, hand_count=10_000):
    """Estimate `Deck.chance` for overlapping keys by Monte Carlo, to within about 1%."""
    drawn = rng.random((hand_count, len(cards))).argpartition(draw_count, axis=1)[:, :draw_count]
    is_match = np.ones(hand_count, bool)
    for predicate, limit in constraints.items():
        counts = np.array([bool(predicate(card)) for card in cards])[drawn].sum(axis=1)
        low, high = (limit[0], limit[-1]) if isinstance(limit, range) else (limit, draw_count)
        is_match &= (low <= counts) & (counts <= high)
    return is_match.mean()


def measure_probabilities():
    for n, draw_count in ((60, 7), (100, 7), (100, 12)):
        rng = random.Random(n)
        card_types = rng.choices(["land", "creature", "spell"], [40, 35, 25], k=n)
        cards = [
            (card_type, rng.randint(1, 5) * (card_type != "land"), rng.choice("UGR"))
            for card_type in card_types
        ]
        game_constraints = {
            lambda card: card[0] == "land": range(2, 5),
            lambda card: card[0] == "creature": 1,
            lambda card: card[1] == 2: 1,
            lambda card: card[2] == "U": 2,
            lambda card: card[1] >= 4: range(3),
        }
        bitwise_constraints = {
            lambda card, bit=bit: card >> bit & 1: range(2, 5) for bit in range(5)
        }
        for description, deck, constraints in (
            ("as in a game", cards, game_constraints),
            ("every way", range(n), bitwise_constraints),
        ):
            namespace = {
                "deck": Deck(deck),
                "cards": deck,
                "constraints": constraints,
                "simulate_hands": simulate_hands,
            }
            label = f"`chance`, five keys that overlap {description}: {draw_count} of {n} cards"
            statement, peer_statement = (
                f"deck.chance(constraints, {draw_count})",
                f"simulate_hands(cards, constraints, {draw_count}, rng)",
            )
            yield measure_case(
                label, statement, "NumPy, 10,000 simulated hands", peer_statement, namespace
            )


def exceed_complexity_limit():
    with suppress(ValueError):
        Deck(range(4096)).chance({lambda n, b=b: n >> b & 1: range(5, 15) for b in range(12)}, 20)


def run_benchmarks():
    """Return a dict for each case, with the keys label, urnkit_seconds, peer and peer_seconds."""
    return [*measure_operations(60), *measure_operations(100_000), *measure_probabilities()]


if __name__ == "__main__":
    for result in run_benchmarks():
        urnkit_time = format_duration(result["urnkit_seconds"])
        peer_time = format_duration(result["peer_seconds"])
        ratio = result["peer_seconds"] / result["urnkit_seconds"]
        description = f"{result['label']}, against {result['peer']}"
        print(f"{urnkit_time:>9} {peer_time:>9} {ratio:8.2f}  {description}")
    (seconds,) = measure_best_times(["run()"], {"run": exceed_complexity_limit}, round_count=1)
    print(f"{format_duration(seconds):>9}  a `chance` query that exceeds the complexity limit")
