"""Rejection sampling of many rows from one vector of valid weights, using shared tables.

A row draws with replacement, and rejects its marked items: those it has sampled or excludes. That
takes O(k) table draws while they have a small fraction of the weight. Otherwise:

- Successive tables omit more and more of the largest weights. A row advances to the next table as
  soon as it has marked every item that this table omits.
- A row that still has too many rejections finishes on a sum tree, in which the weights of its
  marked items can be temporarily zeroed.
"""

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.index_lists import IndexLists
from urnkit._kernels import PADDING_INDEX
from urnkit._kernels.rejection import sample_distinct
from urnkit._samplers.base import Sampler
from urnkit._samplers.sum_tree import SumTreeSampler

BUFFER_LENGTH = 64  # draws made at once from a table
NO_ROW = -1
# The sum-tree fallback costs about as much as this many trials, plus this many per marked item.
FALLBACK_SETUP_TRIALS = 32
FALLBACK_TRIALS_PER_ITEM = 4


class SharedTableSampler:
    def __init__(
        self, weights: FloatArray, k: int, sampler_class: type[Sampler], max_table_count: int
    ) -> None:
        """`weights` must be a private copy, and not all zero. Tables are built on first use."""
        self.weights, self.sampler_class, size = weights, sampler_class, len(weights)
        # `ranking` has the indices of the largest weights in descending order, and then a sentinel
        # that no row marks. Table t omits ranking[: t * rank_step].
        ranked_count = min(k, int(np.count_nonzero(weights))) - 1 if max_table_count > 1 else 0
        self.rank_step = ranked_count // max_table_count + 1
        self.ranking = np.full(ranked_count + 1, size, np.int64)
        if ranked_count:
            cutoff = np.partition(weights, size - ranked_count)[size - ranked_count]
            candidates = np.flatnonzero(weights >= cutoff)
            order = np.argsort(-weights[candidates], kind="stable")
            self.ranking[:ranked_count] = candidates[order[:ranked_count]]
        self.ranking_view: IntView = as_view(self.ranking)
        table_count = ranked_count // self.rank_step + 1
        self.tables: list[Sampler | None] = [None] * table_count
        self.buffered_draws: IntView = as_view(np.empty(table_count * BUFFER_LENGTH, np.int64))
        self.buffered_counts: IntView = as_view(np.zeros(table_count, np.int64))
        # For each item, the last row that marked it, so that nothing is cleared between rows.
        self.marking_rows: IntView = as_view(np.full(size + 1, NO_ROW, np.int64))
        self.tree: Sampler | None = None

    def sample_rows(
        self,
        k: int,
        row_count: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> None:
        scratch = acquire_scratch(k + (0 if excluded is None else excluded.max_row_length))
        marked, work = scratch.ints, 0
        for row in range(row_count):
            excluded_count = 0 if excluded is None else self.mark_exclusions(row, excluded, marked)
            sampled_count = self.sample_from_tables(row, 0, k, excluded_count, source, out, row * k)
            if sampled_count < k:
                self.sample_from_tree(
                    row, sampled_count, k, marked, excluded_count, source, out, row * k
                )
            work = poll_signals(work + k + excluded_count)
        scratch.release()

    def extend_rows(
        self,
        tier: IntView,
        k: int,
        row_count: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> bool:
        """Replace PADDING_INDEX with draws, until each row is full or has marked all of `tier`.

        Return whether any row is still incomplete.
        """
        scratch = acquire_scratch(k + (0 if excluded is None else excluded.max_row_length))
        marked, row, work, has_incomplete_row = scratch.ints, 0, 0, False
        while row < row_count:
            excluded_count = 0 if excluded is None else self.mark_exclusions(row, excluded, marked)
            sampled_count, out_offset = 0, row * k
            while sampled_count < k and out[out_offset + sampled_count] != PADDING_INDEX:
                self.marking_rows[out[out_offset + sampled_count]] = row
                sampled_count += 1
            # Before each draw up to `target_count`, some item of the tier is certainly unmarked.
            target_count = sampled_count
            for i in range(min(len(tier), k + excluded_count)):
                target_count += target_count < k and self.marking_rows[tier[i]] != row
            if target_count > sampled_count:
                sampled_count = self.sample_from_tables(
                    row, sampled_count, target_count, excluded_count, source, out, out_offset
                )
                if sampled_count < target_count:
                    self.sample_from_tree(
                        row,
                        sampled_count,
                        target_count,
                        marked,
                        excluded_count,
                        source,
                        out,
                        out_offset,
                    )
            else:
                has_incomplete_row, row = has_incomplete_row or sampled_count < k, row + 1
            work = poll_signals(work + k + excluded_count)
        scratch.release()
        return has_incomplete_row

    def mark_exclusions(self, row: int, excluded: IndexLists, marked: IntView) -> int:
        """Mark the items that `row` excludes, list them in `marked`, and return their number."""
        excluded_count = excluded.read(row, marked)
        for i in range(excluded_count):
            self.marking_rows[marked[i]] = row
        return excluded_count

    def sample_from_tables(
        self,
        row: int,
        sampled_count: int,
        k: int,
        excluded_count: int,
        source: RandomSource,
        out: IntView,
        out_offset: int,
    ) -> int:
        """Extend `sampled_count` draws toward `k`, and return the new count.

        This stops early once its trials have cost about as much as `sample_from_tree` would.
        """
        trial_count = rank = table = 0  # the row has marked ranking[:rank]
        base_limit = FALLBACK_SETUP_TRIALS + FALLBACK_TRIALS_PER_ITEM * excluded_count
        while (
            sampled_count < k
            and trial_count < base_limit + FALLBACK_TRIALS_PER_ITEM * sampled_count
        ):
            while self.marking_rows[self.ranking_view[rank]] == row:
                rank += 1
                table += rank == (table + 1) * self.rank_step
            if not self.buffered_counts[table]:
                self.refill_buffer(table, source)
            self.buffered_counts[table] -= 1
            index = self.buffered_draws[table * BUFFER_LENGTH + self.buffered_counts[table]]
            out[out_offset + sampled_count] = index
            sampled_count += self.marking_rows[index] != row
            self.marking_rows[index] = row
            trial_count += 1
        return sampled_count

    def refill_buffer(self, table: int, source: RandomSource) -> None:
        sampler = self.tables[table]
        if sampler is None:
            omitted_indices = self.ranking[: table * self.rank_step]
            sampler = build_table(self.sampler_class, self.weights, omitted_indices)
            self.tables[table] = sampler
        start = table * BUFFER_LENGTH
        sampler.sample_slots(source, self.buffered_draws, start, start + BUFFER_LENGTH)
        self.buffered_counts[table] = BUFFER_LENGTH

    def sample_from_tree(
        self,
        row: int,
        sampled_count: int,
        k: int,
        marked: IntView,
        excluded_count: int,
        source: RandomSource,
        out: IntView,
        out_offset: int,
    ) -> None:
        """Extend `sampled_count` draws to `k`, padding the row if it is exhausted.

        `marked` starts with the excluded indices, and has capacity for `k` more.
        """
        tree, marked_count = self.get_full_tree(), 0
        # Compact the excluded and sampled items to distinct indices with positive weights.
        for i in range(excluded_count + sampled_count):
            index = marked[i] if i < excluded_count else out[out_offset + i - excluded_count]
            marked[marked_count] = index
            marked_count += self.marking_rows[index] == row and tree.weights[index] > 0
            self.marking_rows[index] = NO_ROW
        stop = min(marked_count + k - sampled_count, tree.drawable_count)
        sample_distinct(tree, marked_count, stop, source, marked)
        tree.close_log()
        for i in range(k - sampled_count):
            index = marked[marked_count + i] if marked_count + i < stop else PADDING_INDEX
            out[out_offset + sampled_count + i] = index

    def get_full_tree(self) -> Sampler:
        """Return a sum tree of all the weights, which is built on first use."""
        if self.tree is None and self.sampler_class is SumTreeSampler:
            self.tree = self.tables[0]
        if self.tree is None:
            self.tree = build_table(SumTreeSampler, self.weights, self.ranking[:0])
        return self.tree


def build_table(
    sampler_class: type[Sampler], weights: FloatArray, omitted_indices: IndexArray
) -> Sampler:
    sampler = sampler_class(weights)
    sampler.weight_array[omitted_indices] = 0
    sampler.recompute_state()
    return sampler
