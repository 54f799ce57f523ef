"""Select the kernels for a batch with a weight matrix. An exhausted row ends in PADDING_INDEX."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import numpy as np

from urnkit._core.arrays import FloatArray, FloatView, IndexArray, IntView
from urnkit._core.random_source import RandomSource, make_private_source
from urnkit._core.scratch import as_view
from urnkit._functions.batch_rows import NonCanonicalSparseError, RowBlockSampler
from urnkit._functions.distributions import UniformDistribution
from urnkit._functions.thread_pool import get_default_worker_count, run_blocks
from urnkit._inputs.index_lists import IndexLists
from urnkit._inputs.weight_matrix import WeightMatrix
from urnkit._inputs.weights import sum_or_inf
from urnkit._kernels import MIN_SHIFTED_LOG_WEIGHT, PADDING_INDEX
from urnkit._kernels.batched_keys import sample_rows_by_keys
from urnkit._kernels.gumbel_top_k import find_max_log_weight, try_shift_log_weights
from urnkit._kernels.shared_tables import SharedTableSampler
from urnkit._kernels.thresholds import (
    can_run_without_gil,
    compute_block_count,
    compute_max_simd_width,
    compute_max_table_count,
    compute_max_worker_count,
    compute_worst_case_row_length,
    estimate_work,
    is_too_skewed,
    should_use_alias_tables,
    should_use_batched_keys,
    should_use_shared_tables,
    should_use_tiers,
)
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.sum_tree import SumTreeSampler

INFINITY = math.inf


class MatrixDistribution(UniformDistribution):
    """A row of weights for each sample, or one row that all samples share."""

    def __init__(self, matrix: WeightMatrix, workers: int | None) -> None:
        self.matrix, self.size, self.workers = matrix, matrix.size, workers

    def count_drawable(self) -> int:
        """Return an upper bound for any row. Unshared rows are validated only when sampled."""
        return self.matrix.count_drawable(0) if self.matrix.is_shared else self.size

    def sample_rows(
        self,
        k: int,
        row_count: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> None:
        matrix, size, filled_count = self.matrix, self.size, 0
        if matrix.columns is None and k and size:
            if matrix.is_shared and should_use_shared_tables(size, k, row_count):
                filled_count = sample_shared_row(matrix, k, row_count, excluded, source, out)
            elif (
                excluded is None
                and not matrix.values.is_log
                and should_use_batched_keys(size, k, row_count)
            ):
                stride = 0 if matrix.is_shared else size
                filled_count = sample_rows_by_keys(
                    matrix.values, size, stride, k, row_count, source, out
                )
        if filled_count == row_count:
            return
        if not self.try_sample_blocks(filled_count, k, row_count, excluded, source, out):
            matrix.canonicalize()
            self.try_sample_blocks(filled_count, k, row_count, excluded, source, out)

    def try_sample_blocks(
        self,
        start_row: int,
        k: int,
        row_count: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> bool:
        """Fill the rows from `start_row`. Return False if a sparse matrix is not canonical.

        The blocks depend only on the input, so the draws do not depend on the number of workers.
        """
        matrix, is_log = self.matrix, self.matrix.values.is_log
        max_simd_width = compute_max_simd_width(k, row_count, is_log) if excluded is None else 0
        if matrix.columns is None or matrix.is_shared:
            length = matrix.get_row_length(0)
            max_simd_width = length if length <= max_simd_width else 0
        else:
            length = compute_worst_case_row_length(max_simd_width)
        is_gil_free = length <= max_simd_width or can_run_without_gil(length, k, is_log)
        work = estimate_work_before(matrix, k, row_count, row_count)
        block_count = compute_block_count(work, row_count) if is_gil_free and not start_row else 1
        try:
            # With SystemRandom every word must come from the system, so it cannot seed blocks.
            if block_count == 1 or source.get_saved_state() == "system":
                sampler = RowBlockSampler(matrix, k, max_simd_width, excluded, source, out)
                sampler.sample_rows(start_row, row_count, False)
            else:
                key = partial(estimate_work_before, matrix, k, row_count)
                boundaries = [
                    bisect_left(range(row_count), work * i / block_count, key=key)
                    for i in range(block_count)
                ]
                boundaries.append(row_count)
                seeds = [source.generate_seed() for _ in range(block_count)]
                worker_count = min(
                    self.workers or get_default_worker_count(),
                    compute_max_worker_count(block_count),
                )
                make_sampler = partial(
                    RowBlockSampler, matrix, k, max_simd_width, excluded, out=out
                )
                run_block = partial(sample_block, make_sampler, boundaries, seeds, worker_count > 1)
                run_blocks(run_block, block_count, worker_count)
        except NonCanonicalSparseError:
            return False
        return True


def sample_block(
    make_sampler: Callable[[RandomSource], RowBlockSampler],
    boundaries: list[int],
    seeds: list[list[int]],
    release_gil: bool,
    block: int,
) -> None:
    sampler = make_sampler(make_private_source(seeds[block]))
    sampler.sample_rows(boundaries[block], boundaries[block + 1], release_gil)


def estimate_work_before(matrix: WeightMatrix, k: int, row_count: int, row: int) -> float:
    """Return the estimated work of sampling the rows that precede `row`."""
    if matrix.columns is None or matrix.is_shared:
        length = matrix.get_row_length(0)
        return row * estimate_work(length, min(k, length))
    mean_length = matrix.get_row_start(row_count) // row_count + 1
    return estimate_work(matrix.get_row_start(row), row * min(k, mean_length))


def sample_shared_row(
    matrix: WeightMatrix,
    k: int,
    row_count: int,
    excluded: IndexLists | None,
    source: RandomSource,
    out: IntView,
) -> int:
    """Sample by shared tables. Return `row_count`, or 0 if the weights do not allow it."""
    size = matrix.size
    weights = np.empty(size)  # a private copy, so that the weights stay valid once checked
    view: FloatView = as_view(weights)
    matrix.values.read(0, size, view)
    if matrix.values.is_log:
        max_log_weight = find_max_log_weight(view, size)
        if not -INFINITY < max_log_weight < INFINITY:
            return 0
        max_marked_count = k + (0 if excluded is None else excluded.max_row_length)
        if not try_shift_log_weights(view, size, max_log_weight, max_marked_count):
            return sample_by_tiers(weights, max_marked_count, k, row_count, excluded, source, out)
        np.exp(weights, weights)
    total = sum_or_inf(view, 0, size)
    if not 0 < total < INFINITY or is_too_skewed(weights, total, k):
        return 0
    make_table_sampler(weights, k, row_count).sample_rows(k, row_count, excluded, source, out)
    return row_count


def make_table_sampler(weights: FloatArray, k: int, row_count: int) -> SharedTableSampler:
    size, draw_count = len(weights), row_count * k
    sampler_class = AliasSampler if should_use_alias_tables(size, draw_count) else SumTreeSampler
    return SharedTableSampler(weights, k, sampler_class, compute_max_table_count(size, draw_count))


def sample_by_tiers(
    log_weights: FloatArray,
    max_marked_count: int,
    k: int,
    row_count: int,
    excluded: IndexLists | None,
    source: RandomSource,
    out: IntView,
) -> int:
    """Sample from log-weights whose range is too wide for exp(). Return `row_count` or 0.

    A tier is the items whose shifted log-weights exceed MIN_SHIFTED_LOG_WEIGHT. Their exp() is
    accurate for a row until it has sampled or excluded the whole tier. The tier is then removed,
    and the remaining log-weights are shifted by their own maximum.
    """
    tier_maxima = find_tier_maxima(log_weights, max_marked_count)
    if not should_use_tiers(len(tier_maxima), row_count):
        return 0
    np.asarray(out).fill(PADDING_INDEX)
    for max_log_weight in tier_maxima:
        with np.errstate(all="ignore"):
            shifted = log_weights - max_log_weight
            tier: IndexArray = np.flatnonzero(shifted > MIN_SHIFTED_LOG_WEIGHT)
            sampler = make_table_sampler(np.exp(shifted), min(k, len(tier)), row_count)
        if not sampler.extend_rows(as_view(tier), k, row_count, excluded, source, out):
            break
        log_weights[tier] = -INFINITY
    return row_count


def find_tier_maxima(log_weights: FloatArray, item_count: int) -> list[float]:
    """Return the maximum of each tier that has any of the `item_count` largest log-weights."""
    maxima: list[float] = []
    for log_weight in np.sort(log_weights[log_weights > -INFINITY])[::-1][:item_count].tolist():
        if not (maxima and log_weight - maxima[len(maxima) - 1] > MIN_SHIFTED_LOG_WEIGHT):
            maxima.append(log_weight)
    return maxima
