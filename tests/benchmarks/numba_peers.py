"""Numba peers for batch_timing.py. They run in PEERS_PYTHON, so they must not import urnkit."""

import numba
import numpy as np


@numba.njit
def sample_neighbours(indptr, columns, weights, k, rng):
    """Sample each CSR row by branchless binary search of its prefix sums, rejecting duplicates.

    A row of at most k elements is copied in storage order, whereas urnkit returns it in draw order.
    """
    out = np.full((len(indptr) - 1, k), -1)
    prefix_sums = np.empty(np.diff(indptr).max())
    last_sampled_row = np.full(len(prefix_sums), -1)
    for row in range(len(out)):
        start, size = indptr[row], indptr[row + 1] - indptr[row]
        if size <= k:
            for i in range(size):
                out[row, i] = columns[start + i]
            continue
        total = 0.0
        for i in range(size):
            total += weights[np.uint64(start + i)]  # Unsigned avoids the wraparound check.
            prefix_sums[i] = total
        sampled_count = 0
        while sampled_count < k:
            target, offset, width = rng.random() * total, 0, size
            while width > 1:
                half = width >> 1
                offset += half * (prefix_sums[np.uint64(offset + half - 1)] <= target)
                width -= half
            out[row, sampled_count] = columns[start + offset]
            sampled_count += last_sampled_row[offset] != row
            last_sampled_row[offset] = row
    return out


@numba.njit
def sample_negatives(interactions, indptr, columns, k, rng):
    """Sample uniformly from `interactions`, rejecting items in the user's sorted CSR row."""
    out = np.empty((len(indptr) - 1, k), np.int64)
    for row in range(len(out)):
        sampled_count = 0
        while sampled_count < k:
            item = interactions[int(rng.random() * len(interactions))]
            offset, width = indptr[row], indptr[row + 1] - indptr[row]
            while width > 1:
                half = width >> 1
                offset += half * (columns[np.uint64(offset + half)] <= item)
                width -= half
            is_new = columns[offset] != item
            for i in range(sampled_count):
                is_new &= out[row, i] != item
            out[row, sampled_count] = item
            sampled_count += is_new
    return out
