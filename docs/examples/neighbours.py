"""Sample a two-hop neighbourhood for a graph neural network, by edge weight."""

import numpy as np
from scipy.sparse import csr_array

from urnkit import sample_many

NODE_COUNT, EDGE_COUNT = 10_000, 80_000
rng = np.random.default_rng(1)
endpoints = tuple(rng.integers(NODE_COUNT, size=(2, EDGE_COUNT)))
graph = csr_array((rng.exponential(size=EDGE_COUNT), endpoints), shape=(NODE_COUNT, NODE_COUNT))

nodes = np.arange(64)
for fan_out in (10, 5):
    neighbours = sample_many(NODE_COUNT, fan_out, graph[nodes], pad=True, rng=rng)
    is_edge = neighbours >= 0  # the row of a node with fewer than fan_out edges is padded with -1
    sources, targets = nodes.repeat(is_edge.sum(axis=1)), neighbours[is_edge]
    print(f"{len(sources)} edges from {len(nodes)} nodes")
    nodes = np.unique(targets)
