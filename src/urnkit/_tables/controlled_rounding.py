"""Unbiased controlled rounding of a table whose row and column sums are integers (Cox, 1987).

The fractional cells are the edges of a bipartite graph of rows and columns. Every sum is an
integer, so no vertex has exactly one edge, and a walk always closes a cycle. Alternately adding and
subtracting one amount along the cycle preserves the sums. The amount is the largest that makes a
cell an integer, and its sign is random, with probabilities that preserve every expected value.

Each cycle removes an edge, so an m by n table takes O(m n min(m, n)) time in the worst case.
"""

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals


def round_fractions(numerators: IndexArray, denominator: int, source: RandomSource) -> IndexArray:
    """Round each cell of `numerators / denominator`, which must be in [0, 1), to 0 or 1."""
    graph = FractionGraph(numerators, denominator)
    work_count = 0
    for cell in range(numerators.size):
        while graph.is_fractional(cell):
            work_count = poll_signals(work_count + graph.cancel_next_cycle(cell, source))
    return np.asarray(graph.numerators, np.int64).reshape(numerators.shape) // denominator


class FractionGraph:
    """The vertices are the rows followed by the columns. An edge is a flat cell index."""

    numerators: IntView
    edges: IntView

    def __init__(self, numerators: IndexArray, denominator: int) -> None:
        self.row_count, self.column_count = numerators.shape
        self.numerators, self.denominator = as_view(numerators.flatten()), denominator
        # The adjacency list of vertex v is a stack in `edges` that ends at `edge_ends[v]`.
        cells = np.arange(numerators.size, dtype=np.int64).reshape(numerators.shape)
        self.edges = as_view(np.concatenate((cells.ravel(), cells.T.ravel())))
        degrees = np.repeat([self.column_count, self.row_count], numerators.shape)
        self.edge_ends = as_view(degrees.cumsum(dtype=np.int64))
        # The current walk leaves `path_vertices[i]` by `path_edges[i]`. `path_offsets` maps a
        # vertex to that i, and is stale for the other vertices.
        self.path_vertices = as_view(np.zeros(len(degrees), np.int64))
        self.path_edges = as_view(np.zeros(len(degrees), np.int64))
        self.path_offsets = as_view(np.zeros(len(degrees), np.int64))

    def is_fractional(self, cell: int) -> bool:
        return 0 < self.numerators[cell] < self.denominator

    def cancel_next_cycle(self, cell: int, source: RandomSource) -> int:
        """Walk from the row of a fractional cell to a cycle, and cancel it. Return the length."""
        vertex, edge, path_length = cell // self.column_count, -1, 0
        while True:
            offset = self.path_offsets[vertex]
            if offset < path_length and self.path_vertices[offset] == vertex:
                self.cancel_cycle(offset, path_length, source)
                return path_length
            edge = self.find_next_edge(vertex, edge)
            self.path_offsets[vertex] = path_length
            self.path_vertices[path_length], self.path_edges[path_length] = vertex, edge
            path_length += 1
            if vertex < self.row_count:
                vertex = self.row_count + edge % self.column_count
            else:
                vertex = edge // self.column_count

    def find_next_edge(self, vertex: int, incoming_edge: int) -> int:
        """Return a fractional edge other than `incoming_edge`, popping any that are integers."""
        while True:
            top: int = self.edge_ends[vertex] - 1
            if self.edges[top] == incoming_edge:
                self.edges[top], self.edges[top - 1] = self.edges[top - 1], incoming_edge
            if self.is_fractional(self.edges[top]):
                return self.edges[top]
            self.edge_ends[vertex] = top

    def cancel_cycle(self, start: int, stop: int, source: RandomSource) -> None:
        """Make at least one edge of the cycle `path_edges[start:stop]` an integer."""
        max_increase = max_decrease = self.denominator
        for i in range(start, stop, 2):
            first = self.numerators[self.path_edges[i]]
            second = self.numerators[self.path_edges[i + 1]]
            max_increase = min(max_increase, self.denominator - first, second)
            max_decrease = min(max_decrease, first, self.denominator - second)
        should_increase = source.next_below(max_increase + max_decrease) < max_decrease
        change = max_increase if should_increase else -max_decrease
        for i in range(start, stop, 2):
            self.numerators[self.path_edges[i]] += change
            self.numerators[self.path_edges[i + 1]] -= change
