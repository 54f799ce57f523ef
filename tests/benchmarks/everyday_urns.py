"""Compare small, frequent urn operations with their usual alternatives.

Run: python tests/benchmarks/everyday_urns.py [text that a label must contain]

The `sumtree` row needs PEERS_PYTHON; see `subprocess_timer.py`.
"""

import os
import sys

import numpy as np
from subprocess_timer import SubprocessTimer
from timing import format_duration, generate_weights, measure_best_times

from urnkit import IndexUrn, Urn

UPDATE_COUNT = 1000
SUMTREE_SETUP = """
from sumtree import SumTree
tree = SumTree(len(weight_list))
for weight in weight_list:
    tree.add(weight)
"""

# label: (item count, statement, peer, peer statement)
CASES = {
    "`Urn(mapping).draw()`": (
        10,
        "Urn(mapping).draw()",
        "`random.choices`",
        "random.choices(list(mapping), list(mapping.values()))[0]",
    ),
    "`choice(exclude=two)`": (
        10,
        "urn.choice(exclude=two)",
        "`random.choices` on a filtered list",
        "kept = [item for item in mapping if item not in two]\n"
        "random.choices(kept, [mapping[item] for item in kept])[0]",
    ),
    "`choice(exclude=ten)`": (300_000, "urn.choice(exclude=ten)", "`choice()`", "urn.choice()"),
    "`IndexUrn.choice(exclude=ten)`": (
        300_000,
        "index_urn.choice(exclude=ten_indices)",
        "`choice()`",
        "index_urn.choice()",
    ),
    "`choices(256, stratified=True)`": (
        2**20,
        "index_urn.choices(256, stratified=True)",
        "`choices(256)`",
        "index_urn.choices(256)",
    ),
    "`urn.copy()`": (
        10,
        "urn.copy()",
        "copying a dict, a list and an array",
        "mapping.copy(), items.copy(), weights.copy()",
    ),
    "`urn[i] = np.float32(2)`": (10, "index_urn[3] = float32", "a float", "index_urn[3] = 2.0"),
    "`urn[i] = np.int64(2)`": (10, "index_urn[3] = int64", "a float", "index_urn[3] = 2.0"),
    "`urn[[0, 1, 2, 3]] = [...]`": (
        10,
        "index_urn[[0, 1, 2, 3]] = [1.0, 2.0, 3.0, 4.0]",
        "four single writes",
        "index_urn[0] = 1.0; index_urn[1] = 2.0; index_urn[2] = 3.0; index_urn[3] = 4.0",
    ),
    "`urn[:] = w`": (100_000, "index_urn[:] = weights", "a new `IndexUrn`", "IndexUrn(weights)"),
    f"{UPDATE_COUNT:,} of `urn[i] = w`": (
        1000,
        "for i, weight in updates: index_urn[i] = weight",
        "sumtree",
        "for i, weight in updates: tree.update(i, weight)",
    ),
    "`list(urn.items())`": (
        300_000,
        "list(urn.items())",
        "`zip` of the items and `tolist()`",
        "list(zip(items, weights.tolist()))",
    ),
    'build with `method="sorted"`': (
        60_000,
        "IndexUrn(weights, method='sorted')",
        "`sorted` of pairs",
        "sorted(zip(weight_list, range(len(weight_list))), reverse=True)",
    ),
}


def build_data(size):
    """Return the inputs that the statements use, other than urns."""
    rng, weights = np.random.default_rng(1), generate_weights("uniform", size)
    items, weight_list = [f"item {i}" for i in range(size)], weights.tolist()
    ten_indices = rng.choice(size, 10, replace=False).tolist()
    ten = [items[i] for i in ten_indices]
    updated_indices = rng.integers(size, size=UPDATE_COUNT).tolist()
    return {
        "items": items,
        "weights": weights,
        "weight_list": weight_list,
        "mapping": dict(zip(items, weight_list, strict=True)),
        "two": ten[:2],
        "ten": ten,
        "ten_indices": ten_indices,
        "float32": np.float32(2),
        "int64": np.int64(2),
        "updates": list(zip(updated_indices, rng.random(UPDATE_COUNT).tolist(), strict=True)),
    }


def run_benchmarks(label_filter=""):
    for label, (size, statement, peer, peer_statement) in CASES.items():
        if label_filter not in label or (peer == "sumtree" and "PEERS_PYTHON" not in os.environ):
            continue
        data = build_data(size)
        urns = {"urn": Urn(data["mapping"], rng=1), "index_urn": IndexUrn(data["weights"], rng=1)}
        if peer == "sumtree":
            peer_statement = SubprocessTimer(peer_statement, data, setup=SUMTREE_SETUP)
        urnkit_seconds, peer_seconds = measure_best_times(
            [statement, peer_statement], data | urns, target_seconds=0.002
        )
        yield {
            "label": f"{label}, N = {size:,}",
            "peer": peer,
            "urnkit_seconds": urnkit_seconds,
            "peer_seconds": peer_seconds,
        }


if __name__ == "__main__":
    for result in run_benchmarks(*sys.argv[1:]):
        urnkit_time = format_duration(result["urnkit_seconds"])
        peer_time = format_duration(result["peer_seconds"])
        ratio = result["peer_seconds"] / result["urnkit_seconds"]
        description = f"{result['label']}, against {result['peer']}"
        print(f"{urnkit_time:>9} {peer_time:>9} {ratio:8.2f}  {description}")
