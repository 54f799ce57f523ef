"""Proportional allocation of rows to groups, by randomized rounding of the quotas.

Systematic sampling (Madow, 1949) of the quotas' fractional parts chooses the groups to round up.
Each count is the floor or ceiling of its quota, its expected value is the quota, and the total is
exact. The cost is O(g log g) for g groups.
"""

import numpy as np

from urnkit._core.arrays import IndexArray
from urnkit._core.random_source import RandomSource
from urnkit._tables.key_hash import KeyHash
from urnkit._tables.row_random import RowWordSource, generate_permutation


def apportion_rows(group_sizes: IndexArray, total: int, source: RandomSource) -> IndexArray:
    """Return counts that sum to `total` and give every row the same inclusion probability.

    A group's quota is size * total / row_count. The fractional parts are accumulated in random
    order from a random start, and a quota is rounded up where the prefix sum crosses an integer.
    """
    row_count = max(int(group_sizes.sum()), 1)
    # The quotas are in units of 1 / row_count. Python integers prevent int64 overflow.
    scaled_quotas = (group_sizes if row_count < 2**31 else group_sizes.astype(object)) * total
    counts, remainders = (scaled_quotas // row_count).astype(np.int64), scaled_quotas % row_count
    fractional_groups = np.flatnonzero(remainders)
    if len(fractional_groups):
        permutation = generate_permutation(source, len(fractional_groups))
        order = fractional_groups[permutation]
        crossing_counts = (remainders[order].cumsum() + source.next_below(row_count)) // row_count
        counts[order] += np.diff(crossing_counts.astype(np.int64), prepend=0)
    return counts


def compute_group_sample_sizes(
    frac: float, group_sizes: IndexArray, word_source: RowWordSource
) -> IndexArray:
    """Convert `frac` to the number of rows to sample from each group."""
    requested_total = frac * int(group_sizes.sum())
    if not isinstance(word_source, KeyHash):
        return apportion_rows(group_sizes, round(requested_total), word_source)
    # docs/tables.md guarantees keyed samples across releases, so rounding must be deterministic.
    counts: IndexArray = np.rint(frac * group_sizes).astype(np.int64)
    if abs(counts.sum() - requested_total) > max(requested_total / 10, 1):
        raise ValueError(
            f"with key=, each group's quota is rounded separately, which gives {counts.sum()} rows "
            f"where frac={frac:.10g} requests {requested_total:.10g}; pass k, or omit key="
        )
    return counts
