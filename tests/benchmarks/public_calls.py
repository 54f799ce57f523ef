"""Time the public calls on 10 and on a million items, each beside its obvious alternative.

Arguments filter by statement. Each result is urnkit's time, and the alternative's time over that.
The alternatives of an urn's calls maintain no data structure, so they build faster and draw slower.
"""

import sys

from peers import MILLION, Case, build_namespace
from timing import format_duration, format_table, measure_best_times

SIZES = (10, MILLION)
SETUP = """
import collections, heapq, json, math, pickle
import polars as pl
n = len(w); k = 3 if n < 100 else 1000
items, weights, p = list(range(n)), w.tolist(), w / w.sum()
"""
MAPPING = "mapping = dict(zip(items, weights)); "
URN = MAPPING + "urn = Urn(mapping, rng=rng)"
RANK_URN = MAPPING + "rank_urn = RankUrn(mapping, rng=rng)"
INDEX_URN = "index_urn = IndexUrn(w, rng=rng)"
STOCK = "counts = 1 + np.arange(n) % 9; index_urn = IndexUrn(counts, rng=rng)"
DECK = "deck = Deck(items, rng=rng); pile = items[:]"
RESERVOIR = """
reservoir, other = Reservoir(k), Reservoir(k); reservoir.extend(items); other.extend(items)
heap, other_heap = (heapq.nlargest(k, zip(rng.random(n).tolist(), items)) for _ in range(2))
heapq.heapify(heap); heapq.heapify(other_heap)
"""
FRAME = "frame = pl.DataFrame({'w': w, 'id': np.arange(n)})"
KEYS = "sample_by_keys(rng, w, k)"
CHOICE = "rng.choice(n, k, p=p, replace=False)"
SYSTEMATIC = "c = w.cumsum(); c.searchsorted((np.arange(k) + rng.random()) * (c[-1] / k))"
STRATIFIED = "c = w.cumsum(); c.searchsorted((np.arange(k) + rng.random(k)) * (c[-1] / k))"
HEADER = ["Call", "Alternative", *(f"N = {size:,}" for size in SIZES)]

# (statement, alternative, setup)
CALLS = [
    ("sample(items, k)", "random.sample(items, k)", ""),
    ("sample(n, k, rng=rng)", "rng.choice(n, k, replace=False)", ""),
    ("sample(n, k, w, rng=rng)", KEYS, ""),
    ("sample(items, k, weights)", "random.choices(items, weights, k=k)", ""),
    ("shuffled(items)", "random.sample(items, n)", ""),
    ("shuffled(n, rng=rng)", "rng.permutation(n)", ""),
    ("shuffled(n, w, rng=rng)", "sample_by_keys(rng, w, n)", ""),
    ("sample_proportional(n, k, w, rng=rng)", SYSTEMATIC, ""),
    ("sample_many(n, k, w, repeats=4, rng=rng)", "sample_rows_by_keys(rng, w, k, 4)", ""),
    ("sample_stream(iter(items), k)", "more_itertools.sample(iter(items), k)", ""),
    (
        "sample_stream(iter(items), k, weights)",
        "more_itertools.sample(iter(items), k, weights)",
        "",
    ),
    ("proportional_probabilities(w, k)", "np.minimum(w * (k / w.sum()), 1)", ""),
    ("split_rows(n, [0.8, 0.2], rng=rng)", "np.split(rng.permutation(n), [n * 4 // 5])", ""),
    ("sample_rows(frame, k)", "frame.sample(k)", FRAME),
    ("sample_rows(frame, k, 'w')", f"frame[{KEYS}]", FRAME),
    ("sample_rows_proportional(frame, k, 'w')", SYSTEMATIC.replace("; ", "; frame[") + "]", FRAME),
    (
        "split_rows(frame, [0.8, 0.2])",
        "s = frame.sample(n, shuffle=True); s.head(n // 5), s.tail(-(n // 5))",
        FRAME,
    ),
    ("Urn(mapping)", "dict(zip(mapping, range(n))), list(mapping), np.array(weights)", MAPPING),
    ("urn.choice()", "random.choices(items, weights)", URN),
    ("urn.choices(k)", "random.choices(items, weights, k=k)", URN),
    ("urn.sample(k)", KEYS, URN),
    ("urn.add(urn.draw(), 1.5)", "random.choices(items, weights)", URN),
    ("urn.probability(3)", "mapping[3] / sum(weights)", URN),
    ("urn.total", "sum(weights)", URN),
    ("urn[3]", "mapping[3]", URN),
    ("urn.remove(3); urn.add(3)", "del mapping[3]; mapping[3] = 1", URN),
    ("urn.add(*urn.popitem())", "mapping.__setitem__(*mapping.popitem())", URN),
    ("list(urn.values())", "w.tolist()", URN),
    ("list(urn.copy().drain())", "[items[i] for i in sample_by_keys(rng, w, n)]", URN),
    ("urn.reseed(1)", "np.random.default_rng(1)", URN),
    ("json.dumps(urn.state_dict())", "json.dumps((mapping, rng.bit_generator.state))", URN),
    ("urn.max_weight", "max(weights)", URN),
    ("urn.update(mapping)", "mapping.update(zip(items, weights))", URN),
    ("urn.tally(1000)", "collections.Counter(random.choices(items, weights, k=1000))", URN),
    ("urn.copy()", "mapping.copy(), items[:], w.copy()", URN),
    ("urn.copy().clear()", "mapping.copy().clear(), items[:], w.copy()", URN),
    ("pickle.loads(pickle.dumps(urn))", "pickle.loads(pickle.dumps((mapping, rng)))", URN),
    ("IndexUrn(w, rng=rng)", "w.cumsum()", ""),
    ("index_urn.choices(k)", "rng.choice(n, k, p=p)", INDEX_URN),
    ("index_urn.choices(k, stratified=True)", STRATIFIED, INDEX_URN),
    ("index_urn[indices]", "w[indices]", INDEX_URN + "; indices = rng.integers(n, size=k)"),
    ("index_urn[index_urn.draw(k)] = 1.5", CHOICE, INDEX_URN),
    ("index_urn[index_urn.take()] += 1", "rng.choice(n, p=counts / counts.sum())", STOCK),
    ("index_urn.tally(k, replace=False)", "rng.multivariate_hypergeometric(counts, k)", STOCK),
    (
        "index_urn[index_urn.take(exclude=[3])] += 1",
        "c = counts.copy(); c[3] = 0; rng.choice(n, p=c / c.sum())",
        STOCK,
    ),
    (
        "index_urn.tally(1000, exclude=[3])",
        "c = w.copy(); c[3] = 0; rng.multinomial(1000, c / c.sum())",
        INDEX_URN,
    ),
    ("RankUrn(mapping)", "sorted(mapping, key=mapping.get)", MAPPING),
    ("rank_urn.add(rank_urn.draw(), 0.5)", "random.choices(items, range(1, n + 1))", RANK_URN),
    ("rank_urn.choice()", "random.choices(items, range(1, n + 1))", RANK_URN),
    ("rank_urn.choices(k)", "random.choices(items, range(1, n + 1), k=k)", RANK_URN),
    ("rank_urn.sample(k)", "sample_by_keys(rng, np.arange(1, n + 1), k)", RANK_URN),
    ("rank_urn.probability(3)", "sum(score <= mapping[3] for score in weights)", RANK_URN),
    ("reservoir.add(3)", "heapq.heappushpop(heap, (random.random(), 3))", RESERVOIR),
    ("Reservoir(k).extend(items)", "more_itertools.sample(items, k)", ""),
    ("reservoir.result()", "[item for _, item in sorted(heap)]", RESERVOIR),
    ("reservoir.copy().merge(other)", "heapq.nlargest(k, heap + other_heap)", RESERVOIR),
    ("Deck(items).draw(k)", "random.sample(items[:], k)", ""),
    ("deck.reset(); deck.deal(2, 2)", "random.sample(items, 4)", DECK),
    ("deck.shuffle(); deck.peek(k)", "random.sample(pile, k)", DECK),
    ("deck.count(3)", "pile.count(3)", DECK),
    ("deck.remove(5); deck.add(5)", "pile.remove(5); pile.insert(n // 2, 5)", DECK),
    (
        "deck.discard(deck.draw()); deck.reshuffle()",
        "pile.insert(random.randrange(n), pile.pop())",
        DECK,
    ),
    ("deck.add(5, where='top', new=True); deck.reset()", "pile.append(5); pile.pop()", DECK),
    ("deck.remove(3, 5); deck.reset()", "p = pile[:]; p.remove(3); p.remove(5)", DECK),
    ("deck.chance({3: 1}, k)", "1 - math.comb(n - pile.count(3), k) / math.comb(n, k)", DECK),
    ("deck.copy()", "pile[:]", DECK),
]


def measure_call(statement, alternative, setup, size):
    """Return the call's time in seconds, and the alternative's time over it."""
    namespace = build_namespace(Case(statement, size, statement, {}, SETUP + setup), "lognormal")
    seconds, alternative_seconds = measure_best_times(
        [statement, alternative], namespace, round_count=25 if size < MILLION else 3
    )
    return seconds, alternative_seconds / seconds


def run_benchmarks(*filters):
    """Yield the cells of each call's row, for the columns of HEADER, and its lowest ratio."""
    for statement, alternative, setup in CALLS:
        if not filters or any(text in statement for text in filters):
            results = [measure_call(statement, alternative, setup, size) for size in SIZES]
            cells = [f"{format_duration(seconds)}, {ratio:.2f}" for seconds, ratio in results]
            yield [f"`{statement}`", f"`{alternative}`", *cells], min(r for _, r in results)


if __name__ == "__main__":
    print(format_table(HEADER, []))
    for row, _ in run_benchmarks(*sys.argv[1:]):
        print(f"| {' | '.join(row)} |", flush=True)
