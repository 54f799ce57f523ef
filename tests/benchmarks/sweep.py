"""Search for slow cases between the published sizes, and print the lowest speedups of each sweep.

Command-line arguments select keys of SWEEPS. Each sweep's docstring is printed as its heading.
"""

import heapq
import itertools
import pickle
import random
import sys

import more_itertools
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from timing import WEIGHT_DISTRIBUTIONS, format_duration, generate_weights, measure_best_times

import urnkit

SIZES = (10, 26, 75, 260, 900, 3300, 17_000, 350_000, 10**7)
ALL_DISTRIBUTIONS = (*WEIGHT_DISTRIBUTIONS, "halving", "dominant", "sparse", "falling")


def measure_case(label, statement, peer_statement, **namespace):
    times = measure_best_times(
        [statement, peer_statement], namespace, target_seconds=0.002, round_count=4
    )
    return label, *times


def get_sample_sizes(max_k):
    fractions = (0.001, 0.007, 0.03, 0.1, 0.3, 0.6, 1)
    return sorted({1, min(max_k, 30)} | {max(1, int(max_k * fraction)) for fraction in fractions})


def build_keys_statement(size, k, weights="w"):
    if size < 200:  # Inlined, to avoid the function call overhead.
        return f"(rng.standard_exponential({size}) / {weights}).argsort()[:{k}]"
    return f"sample_by_keys(rng, {weights}, {k})"


def sweep_sizes_and_distributions():
    """`sample` against keys: N from 10 to 10^7, k from 1 to N, seven shapes of weight"""
    for size, distribution in itertools.product(SIZES, ALL_DISTRIBUTIONS):
        w = generate_weights(distribution, size)
        sample_sizes = get_sample_sizes(np.count_nonzero(w))
        for k in sample_sizes if size < 10**7 else sample_sizes[::3] + sample_sizes[-1:]:
            statement = f"sample({size}, {k}, w, rng=rng)"
            yield measure_case(
                f"{k:,} of {size:,}, {distribution}", statement, build_keys_statement(size, k), w=w
            )


def sweep_input_types():
    """`sample` against keys: weights as lists, float32, integers and logs"""
    for size in SIZES[:-1]:
        w = generate_weights("lognormal", size)
        weights_by_type = {
            "list": w.tolist(),
            "float32": w.astype(np.float32),
            "int64": np.ceil(w).astype(np.int64),
            "list of ints": np.ceil(w).astype(np.int64).tolist(),
        }
        for k in (1, size // 10 + 1, size):
            for type_name, weights in weights_by_type.items():
                statement = f"sample({size}, {k}, w, rng=rng)"
                yield measure_case(
                    f"{k:,} of {size:,}, {type_name}",
                    statement,
                    build_keys_statement(size, k),
                    w=weights,
                )
            statement = f"sample({size}, {k}, log_weights=logs, rng=rng)"
            peer_statement = build_keys_statement(size, k, "np.exp(logs - logs.max())")
            yield measure_case(
                f"{k:,} of {size:,}, logs", statement, peer_statement, logs=np.log(w)
            )


def sweep_random_sources():
    """`sample` against keys, by `rng=`: none, a seed for each call, `random.Random`"""
    for size in (26, 3300, 350_000):
        namespace = {"w": generate_weights("zipf", size), "python": random.Random(1)}
        for k in (5, size // 10 + 6, size):
            peer_statement = build_keys_statement(size, k)
            for rng_argument, source_peer in (
                ("None", peer_statement),
                ("7", "rng = np.random.default_rng(7); " + peer_statement),
                ("python", "heapq.nsmallest(k, range(len(w)), lambda i: e(1) / weight_list[i])"),
            ):
                statement = f"sample({size}, {k}, w, rng={rng_argument})"
                extra_names = {"heapq": heapq, "k": k, "e": random.expovariate}
                extra_names["weight_list"] = namespace["w"].tolist()
                yield measure_case(
                    f"{k:,} of {size:,}, rng={rng_argument}",
                    statement,
                    source_peer,
                    **namespace,
                    **extra_names,
                )


def sweep_unweighted():
    """unweighted `sample` against the faster of `random.sample` and NumPy"""
    for size in SIZES:
        for k in get_sample_sizes(size)[:: 1 if size < 10**7 else 3]:
            peer_statement = f"rng.choice({size}, {k}, replace=False)"
            if k == size:
                peer_statement = f"rng.permutation({size})"
            elif k < 5:
                peer_statement = f"random.sample(range({size}), {k})"
            yield measure_case(
                f"{k:,} of {size:,}", f"sample({size}, {k}, rng=rng)", peer_statement
            )


def sweep_batches():
    """`sample_many` against keys by rows"""
    for size, distribution in itertools.product((8, 150, 2000, 50_000), ("uniform", "halving")):
        w = generate_weights(distribution, size)
        for row_count, k in itertools.product(
            (3, 10**6 // size), get_sample_sizes(min(size, 1000))[::2]
        ):
            label = f"{row_count:,} times {k:,} of {size:,}, {distribution}"
            peer_statement = f"sample_rows_by_keys(rng, w, {k}, {row_count})"
            yield measure_case(
                label,
                f"sample_many({size}, {k}, w, repeats={row_count}, rng=rng)",
                peer_statement,
                w=w,
            )
            statement = f"sample_many({size}, {k}, w, rng=rng)"
            yield measure_case(
                label + ", matrix", statement, peer_statement, w=np.tile(w, (row_count, 1))
            )


def sweep_other_calls():
    """the other calls, each against its usual stand-in"""
    for size in (80, 150_000):
        w = generate_weights("lognormal", size)
        words = [f"word{i}" for i in range(size)]
        groups = np.arange(size) % (size // 10)
        namespace = {
            "w": w,
            "n": size,
            "listed": w.tolist(),
            "words": words,
            "pairs": [(i, word) for i, word in enumerate(words)],
            "mapping": dict(zip(words, w.tolist(), strict=True)),
            "counts": np.ceil(w).astype(int),
            "frame": pd.DataFrame({"group": groups, "w": w}),
            "urn": urnkit.Urn(words, w),
            "index_urn": urnkit.IndexUrn(w),
            "ranks": urnkit.RankUrn(zip(words, w.tolist(), strict=True)),
            "polars": pl.DataFrame({"group": groups, "w": w}),
            "arrow": pa.table({"group": groups, "w": w}),
            "more_itertools": more_itertools,
            "pickle": pickle,
            "heapq": heapq,
            "part": urnkit.Reservoir(size // 10),
            "keyed_items": list(zip(w[: size // 10].tolist(), words, strict=False)),
        }
        namespace["mapping_copy"] = dict(namespace["mapping"])
        namespace["part"].extend(words)
        keys_template = "[{}[i] for i in sample_by_keys(rng, w, n // 3).tolist()]"
        for statement, peer_statement in {
            "sample(words, n // 3, w)": keys_template.format("words"),
            "sample(pairs, n // 3, w)": keys_template.format("pairs"),
            "sample(mapping, 5)": "a = list(mapping); "
            "[a[i] for i in sample_by_keys(rng, np.fromiter(mapping.values(), float), 5)]",
            "sample(n, 5, counts=counts)": "random.sample(range(n), 5, counts=counts.tolist())",
            "sample(n, 5, Arithmetic(1, 1))": "sample_by_keys(rng, np.arange(1.0, n + 1), 5)",
            "shuffled(words)": "rng.shuffle(words[:])",
            "shuffled(n, w)": "sample_by_keys(rng, w, n)",
            "sample_many(n, 5, repeats=100)": "[rng.choice(n, 5, False) for _ in range(100)]",
            "sample_stream(iter(words), 5)": "more_itertools.sample(iter(words), 5)",
            "sample_stream(words, 5, w)": "more_itertools.sample(words, 5, w.tolist())",
            "sample_stream(words, n // 3, listed)": "more_itertools.sample(words, n // 3, listed)",
            "sample_stream(words, 5, len)": "more_itertools.sample(words, 5, map(len, words))",
            "sample_rows(frame, 5)": "frame.sample(5)",
            "sample_rows(frame, 1, 'w', by='group')": "frame.assign(t=rng.exponential(size=n) / w)"
            ".sort_values('t').groupby('group').head(1)",
            "sample_rows(polars, 5, 'w')": "polars[sample_by_keys(rng, polars['w'].to_numpy(), 5)]",
            "sample_rows(arrow, 5, 'w')": (
                "arrow.take(sample_by_keys(rng, arrow['w'].to_numpy(), 5))"
            ),
            "r = Reservoir(5); list(map(r.add, words, listed))": (
                "more_itertools.sample(words, 5, listed)"
            ),
            "ranks[ranks.draw()] = 1.5": "w.argsort()[random.choices(range(n), range(1, n + 1))]",
            "list(IndexUrn(w).drain())": "sample_by_keys(rng, w, n).tolist()",
            "urn.update(mapping)": (
                "mapping_copy.update(mapping); np.fromiter(mapping.values(), float)"
            ),
            "pickle.loads(pickle.dumps(urn))": "pickle.loads(pickle.dumps(mapping))",
            "pickle.loads(pickle.dumps(index_urn))": "pickle.loads(pickle.dumps(w)).cumsum()",
            "Reservoir(n // 10).merge(part)": "heapq.nsmallest(n // 10, keyed_items)",
            "urn.sample(n // 3)": keys_template.format("words"),
            "index_urn.sample(n)": "sample_by_keys(rng, w, n)",
            "urn.choices(n)": "random.choices(words, listed, k=n)",
            "index_urn.choices(n)": "rng.choice(n, n, p=w / w.sum())",
            "index_urn.tally(10**8)": "rng.multinomial(10**8, w / w.sum())",
            "Urn(words, w).draw(n // 3)": "dict(zip(words, listed)); "
            + keys_template.format("words"),
            "urn.copy()": "dict(zip(words, listed))",
            "Deck(words).deal(4, n // 4)": "random.sample(words, n)",
            "d = Deck(words); d.discard(*d.draw(n)); d.reshuffle()": "random.sample(words, n)",
        }.items():
            yield measure_case(
                f"`{statement}`, n = {size:,}", statement, peer_statement, **namespace
            )


SWEEPS = {
    "sizes_and_shapes": sweep_sizes_and_distributions,
    "input_types": sweep_input_types,
    "sources": sweep_random_sources,
    "unweighted": sweep_unweighted,
    "batches": sweep_batches,
    "other_calls": sweep_other_calls,
}


def sort_by_speedup(sweep):
    return sorted(sweep(), key=lambda result: result[2] / result[1])


if __name__ == "__main__":
    for sweep_name, sweep in SWEEPS.items():
        if not sys.argv[1:] or sweep_name in sys.argv:
            results = sort_by_speedup(sweep)
            print(f"{sweep.__doc__} ({len(results)} cases)")
            for label, urnkit_seconds, peer_seconds in results[:15]:
                print(
                    f"  {peer_seconds / urnkit_seconds:6.2f} {format_duration(urnkit_seconds):>9} "
                    f"{format_duration(peer_seconds):>9}  {label}"
                )
