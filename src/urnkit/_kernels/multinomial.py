# cython: cdivision=True
"""Multinomial and multivariate hypergeometric counts, without making the individual draws: O(N).

The draws descend a sum tree, and one binomial or hypergeometric variate splits them at each node.
It is the count of the smaller child, so no subtraction loses a small weight, and a zero weight is
never selected. Node i has children 2i and 2i + 1. The root is node 1, and item i is node N + i.
"""

from urnkit._core.arrays import MAX_FLOAT, FloatView, IntView
from urnkit._core.random_source import RandomSource, make_private_source
from urnkit._core.scratch import acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._kernels.binomial import sample_binomial, sample_hypergeometric

MAX_DRAW_COUNT = 10**15  # the binomial works in float64, which loses single draws above 2**53


def sample_counts(
    weights: FloatView, draw_count: int, replace: bool, source: RandomSource, counts: IntView
) -> None:
    """Write each item's count in `draw_count` <= MAX_DRAW_COUNT draws.

    Without replacement, the weights are integers whose total is from `draw_count` to that limit.
    """
    for i in range(len(weights)):
        counts[i] = 0
    if draw_count:
        splitter = DrawSplitter.__new__(DrawSplitter)
        splitter.weights, splitter.counts, splitter.replace = weights, counts, replace
        splitter.source = make_private_source(source.generate_seed())
        splitter.build_tree()
        splitter.split_draws(1, draw_count)
        splitter.sums.release()


class DrawSplitter:
    """The sum tree over `weights`, which writes the number of draws of each item to `counts`."""

    weights: FloatView
    counts: IntView
    replace: bool
    source: RandomSource

    def build_tree(self) -> None:
        self.size, self.work = len(self.weights), 0
        self.sums = acquire_scratch(self.size)
        for node in range(self.size - 1, 0, -1):
            total = self.get_weight(2 * node) + self.get_weight(2 * node + 1)
            self.sums.floats[node] = min(total, MAX_FLOAT)  # this order of summation may overflow

    def get_weight(self, node: int) -> float:
        return self.sums.floats[node] if node < self.size else self.weights[node - self.size]

    def split_draws(self, node: int, draw_count: int) -> None:
        while draw_count and node < self.size:
            smaller_child = 2 * node + (self.get_weight(2 * node + 1) < self.get_weight(2 * node))
            weight, total = self.get_weight(smaller_child), self.sums.floats[node]
            if self.replace:
                child_count = sample_binomial(draw_count, weight / total, self.source)
            else:
                child_count = sample_hypergeometric(
                    draw_count, int(weight), int(total), self.source
                )
            self.split_draws(smaller_child, child_count)
            node, draw_count = smaller_child ^ 1, draw_count - child_count
            self.work = poll_signals(self.work + 1)
        if draw_count:
            self.counts[node - self.size] = draw_count
