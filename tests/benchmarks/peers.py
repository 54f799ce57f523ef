"""Compare urn and sampling calls with the fastest peer library. Arguments filter by label."""

import json
import sys
from dataclasses import dataclass, field

import numpy as np
from subprocess_timer import SubprocessTimer
from timing import (
    WEIGHT_DISTRIBUTIONS,
    format_duration,
    generate_weights,
    measure_best_times,
    pin_to_one_core,
)

import urnkit

MILLION = 10**6
PRELUDE = """
import random, warnings, more_itertools, numpy as np, pandas as pd, vose
from scipy.stats.sampling import DiscreteAliasUrn
from urnkit import *
warnings.filterwarnings("ignore", ".*squared histogram")  # SciPy, on skewed weights
"""
RUST_SETUP = """
from sumtree import SumTree
u = random.random
def build_rust_tree():
    tree = SumTree(len(w))
    for weight in w.tolist():
        tree.add(weight)
    return tree
"""
ITEM_NAMES_SETUP = "item_names = [f'item{i}' for i in range(len(w))]\n"
RUST_DRAW = "i = t.get(u() * t.total)[0]; t.update(i, 0.0)"


@dataclass
class RustPeer:
    """A peer statement that uses the Rust package `sumtree`, and so runs in PEERS_PYTHON."""

    statement: str
    setup: str = ""
    reset: str = ""


@dataclass
class Case:
    label: str
    size: int  # The length of the weights `w`, or 0 if the case is unweighted.
    statement: str
    peers: dict[str, str | RustPeer]
    setup: str = ""
    reset: str = ""
    call_count: int = 1  # The number of calls in one execution of `statement`.
    references: dict[str, str] = field(default_factory=dict)  # Reported, but not in the ratio.


def generate_urn_cases(size):
    draw_count = min(size // 2, 50_000)
    urn_count = max(1, 5000 // draw_count)
    draw_loop = f"for urn in urns:\n  for _ in range({draw_count}): urn.draw()"
    rust_draw_loop = f"  for _ in range({draw_count}): {RUST_DRAW}"
    shared_fields = {"size": size, "call_count": draw_count * urn_count}
    build_trees = f"trees = [build_rust_tree() for _ in range({urn_count})]"
    yield Case(
        f"`IndexUrn.draw()`, N = {size:,}",
        statement=draw_loop,
        peers={"sumtree": RustPeer("for t in trees:\n" + rust_draw_loop, reset=build_trees)},
        reset=f"urns = [IndexUrn(w, rng=rng) for _ in range({urn_count})]",
        **shared_fields,
    )
    keyed_peer = RustPeer(
        f"for t, items, slots in trees:\n{rust_draw_loop}; del slots[items[i]]",
        ITEM_NAMES_SETUP,
        build_trees.replace(
            "build_rust_tree()",
            "(build_rust_tree(), item_names[:], dict(zip(item_names, range(len(w)))))",
        ),
    )
    yield Case(
        f"`Urn.draw()`, N = {size:,}",
        statement=draw_loop,
        peers={"sumtree, list, dict": keyed_peer},
        setup=ITEM_NAMES_SETUP,
        reset=f"urns = [Urn(item_names, w, rng=rng) for _ in range({urn_count})]",
        **shared_fields,
    )
    updates_setup = "indices = rng.integers(len(w), size=(2, 50_000))\n"
    updates_setup += "updates = list(zip(indices[0].tolist(), w[indices[1]].tolist()))\n"
    yield Case(
        f"`urn[i] = w`, N = {size:,}",
        size=size,
        statement="for i, x in updates: urn[i] = x",
        peers={
            "sumtree": RustPeer(
                "for i, x in updates: t.update(i, x)", updates_setup + "t = build_rust_tree()"
            )
        },
        setup=updates_setup + "urn = IndexUrn(w)",
        call_count=50_000,
    )
    yield Case(
        f"`take(10_000)`, N = {size:,}",
        size=size,
        statement="urn.take(10_000)",
        peers={"`choice`, `urn[i] -= 1`": "for _ in range(10_000): urn[urn.choice()] -= 1"},
        setup="urn = IndexUrn(np.ceil(w / w.sum() * 1e12), rng=rng)",
    )


def make_sample_case(k, size):
    peers = {"keys": f"sample_by_keys(rng, w, {k})"}
    if size < 200:
        peers = {"keys": f"(rng.standard_exponential({size}) / w).argsort()[:{k}]"}
    if size == MILLION and k <= 1000:
        peers["cumsum"] = f"sample_by_cumsum(rng, w, {k})"
    return Case(
        f"`sample`, {k:,} of {size:,}",
        size,
        f"sample({size}, {k}, w, rng=rng)",
        peers,
        setup="p = w / w.sum()",
        references={"Generator.choice": f"rng.choice({size}, {k}, replace=False, p=p)"},
    )


def generate_cases():
    for size in (52, 1000, MILLION):
        yield from generate_urn_cases(size)
    yield Case(
        "`Urn.draw(1000)`, a million strings",
        MILLION,
        "for _ in range(20): urn.draw(1000)",
        {
            "sumtree, list, dict": RustPeer(
                f"for _ in range(20_000): {RUST_DRAW}; del slots[item_names[i]]",
                ITEM_NAMES_SETUP
                + "t, slots = build_rust_tree(), dict(zip(item_names, range(len(w))))",
            )
        },
        ITEM_NAMES_SETUP + "urn = Urn(item_names, w, rng=rng)",
        reset="pass",
        call_count=20,
    )
    for size in (80, 150_000):
        yield Case(
            f"`IndexUrn.append`, up to N = {size:,}",
            size,
            "urn = IndexUrn()\nfor x in weight_list: urn.append(x)\nurn.total",
            {
                "sumtree, given its final size": RustPeer(
                    "t = SumTree(len(w))\nfor x in weight_list: t.add(x)",
                    "weight_list = w.tolist()",
                )
            },
            "weight_list = w.tolist()",
            call_count=size,
        )
    yield Case("`IndexUrn(w)`, N = 1,000,000", MILLION, "IndexUrn(w)", {"cumsum": "w.cumsum()"})
    yield Case(
        "replay step of 256, N = 2^20",
        2**20,
        "for _ in range(400): i = urn.sample(256); urn[i] = new_weights",
        {
            "sumtree": RustPeer(
                "for _ in range(400): t.update_batched(t.sample_batched(256)[0], x)",
                "x = w[:256].tolist()",
                "t = build_rust_tree()",
            )
        },
        setup="new_weights = w[:256].copy()",
        reset="urn = IndexUrn(w, rng=rng)",
        call_count=400,
    )
    for k in (10, 1000, 10**5, MILLION):
        yield make_sample_case(k, MILLION)
    yield make_sample_case(10, 1000)
    yield make_sample_case(5, 52)
    yield Case(
        "`sample`, 4 of 30 float32",
        30,
        "sample(30, 4, w, rng=rng)",
        {"keys": "(rng.standard_exponential(30) / w).argsort()[:4]"},
        "w = w.astype(np.float32)",
    )
    yield Case(
        "`sample_many`, 100,000 times 5 of 52",
        52,
        "sample_many(52, 5, w, repeats=10**5, rng=rng)",
        {"keys": "sample_rows_by_keys(rng, w, 5, 10**5)"},
    )
    yield Case(
        "`sample_many`, 10 from 10,000 rows of 1,000",
        1000,
        "sample_many(1000, 10, matrix, rng=rng)",
        {"keys": "sample_rows_by_keys(rng, matrix, 10, 10**4)"},
        setup="matrix = rng.permuted(np.tile(w, (10**4, 1)), axis=1)",
    )
    yield Case(
        "`sample_stream`, 100 of 1,000,000",
        MILLION,
        "sample_stream(iter(items), 100, iter(weight_list), rng=rng)",
        {"more-itertools": "more_itertools.sample(iter(items), 100, iter(weight_list))"},
        setup="items, weight_list = list(range(len(w))), w.tolist()",
    )
    cards_setup = "cards = list(range(52)); deck = Deck(cards, rng=rng)"
    random_sample_peer = {"random.sample": "random.sample(cards, 5)"}
    yield Case(
        "unweighted, 5 of a list of 52",
        0,
        "sample(cards, 5, rng=rng)",
        random_sample_peer,
        cards_setup,
    )
    choice_peer = {"Generator.choice": "rng.choice(10**9, 1000, replace=False)"}
    yield Case("unweighted, 1,000 of 10^9", 0, "sample(10**9, 1000, rng=rng)", choice_peer)
    shuffle_peer = {"Generator.shuffle": "rng.shuffle(cards)"}
    yield Case("`shuffled`, a list of 52", 0, "shuffled(cards, rng=rng)", shuffle_peer, cards_setup)
    yield Case(
        "`Deck.reset()` and `draw(5)`",
        0,
        "deck.reset(); deck.draw(5)",
        random_sample_peer,
        cards_setup,
    )
    alias_setup = "urn = IndexUrn(w, method='alias', rng=rng); urn.choice()\n"
    for size in (1000, MILLION):
        yield Case(
            f"alias `choices(10**6)`, N = {size:,}",
            size,
            "urn.choices(10**6)",
            {"SciPy": "peer.rvs(10**6)"},
            alias_setup + "peer = DiscreteAliasUrn(w / w.sum(), random_state=rng)",
        )
        yield Case(
            f"alias `choice()`, N = {size:,}",
            size,
            "for _ in repeat(None, 10**6): urn.choice()",
            {"vose": "for _ in repeat(None, 10**6): peer.sample()"},
            alias_setup + "from itertools import repeat; peer = vose.Sampler(w)",
            call_count=MILLION,
        )
    yield Case(
        "`sample_rows`, 1,000 of 1,000,000",
        MILLION,
        "sample_rows(frame, 1000, 'w', rng=rng)",
        {"pandas": "frame.sample(1000, weights='w', random_state=rng)"},
        # pandas rejects a weight above total / k, so the weights are clipped for both calls.
        "for _ in range(9): w = np.minimum(w, w.sum() / 1500)\n"
        "frame = pd.DataFrame({'id': np.arange(len(w)), 'w': w})",
    )
    yield Case(
        "`sample_proportional`, 1,000 of 1,000,000",
        MILLION,
        "sample_proportional(len(w), 1000, w, rng=rng)",
        {"systematic": "s = w.cumsum(); s.searchsorted((rng.random() + steps) * (s[-1] / 1000))"},
        "steps = np.arange(1000)",
    )


def generate_internal_cases():
    """Yield the cases whose baseline is another urnkit call, or an array copy."""
    for k in (MILLION // 10, MILLION):
        yield Case(
            f"`urn.sample({k:,})`, N = 1,000,000",
            MILLION,
            f"urn.sample({k})",
            {"`sample`": f"sample(len(w), {k}, w, rng=rng)"},
            "urn = IndexUrn(w, rng=rng)",
        )
    yield Case(
        "`sample_stream` on arrays, 1,000 of 1,000,000",
        MILLION,
        "sample_stream(items, 1000, w, rng=rng)",
        {"`sample`": "sample(items, 1000, w, rng=rng)"},
        "items = np.arange(len(w))",
    )
    copy_peer = {"an array's `copy()`": "w.copy()"}
    yield Case("`urn[:]`, N = 1,000,000", MILLION, "urn[:]", copy_peer, "urn = IndexUrn(w)")
    replay_step = "for _ in range(400): i = urn.sample(256); urn[i] = new_weights"
    yield Case(
        "replay step with `max_weight` and `min_weight`",
        2**20,
        replay_step + "; urn.max_weight; urn.min_weight",
        {"the step without them": replay_step.replace("urn", "baseline")},
        setup="new_weights = w[:256].copy()",
        reset="urn, baseline = IndexUrn(w, rng=rng), IndexUrn(w, rng=rng); urn.max_weight",
        call_count=400,
    )


def build_namespace(case, distribution):
    namespace = {"w": generate_weights(distribution, case.size), "rng": np.random.default_rng(1)}
    exec(PRELUDE + case.setup, namespace)
    return namespace


def resolve_statement(peer, weights):
    if isinstance(peer, RustPeer):
        return SubprocessTimer(
            peer.statement, {"w": weights}, setup=RUST_SETUP + peer.setup, reset=peer.reset
        )
    return peer


@pin_to_one_core()
def measure_case(case):
    """Return the result for the weight distribution with the lowest speedup."""
    results = []
    distribution_count = len(WEIGHT_DISTRIBUTIONS) if case.size and urnkit.COMPILED else 1
    for distribution in WEIGHT_DISTRIBUTIONS[:distribution_count]:
        namespace = build_namespace(case, distribution)
        statements = {"": case.statement, **case.peers, **case.references}
        times = measure_best_times(
            [resolve_statement(statement, namespace["w"]) for statement in statements.values()],
            namespace,
            reset=case.reset,
        )
        seconds = {name: t / case.call_count for name, t in zip(statements, times, strict=True)}
        peer = min(case.peers, key=seconds.get)
        results.append(
            {
                "label": case.label,
                "urnkit_seconds": seconds[""],
                "peer": peer,
                "peer_seconds": seconds[peer],
                "ratio": seconds[peer] / seconds[""],
                "reference_seconds": {name: seconds[name] for name in case.references},
            }
        )
    return min(results, key=lambda result: result["ratio"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--json"]:
        cases = [case for case in generate_cases() if case.label in sys.argv[2:]]
        print(json.dumps([measure_case(case) for case in cases]))
    else:
        for case in (*generate_cases(), *generate_internal_cases()):
            if not sys.argv[1:] or any(text in case.label for text in sys.argv[1:]):
                result = measure_case(case)
                urnkit_time = format_duration(result["urnkit_seconds"])
                peer_time = format_duration(result["peer_seconds"])
                print(f"{case.label:48}{urnkit_time:>9}{peer_time:>9}{result['ratio']:7.2f}")
