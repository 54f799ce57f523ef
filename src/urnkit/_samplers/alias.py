"""Alias method (Walker, 1977; Vose, 1991).

The table has columns of equal height. Column i belongs to slot `member_slots[i]` below its
threshold, and to another column's slot, its alias, from there up. Sampling is O(1): one random
word selects a column and a height in it. The table is built in O(N), with probabilities as
integer masses, so that rounding error cannot accumulate.

A slot whose weight is set to zero stays in the table and is rejected when sampled, until more
than half of the mass is removed. Any other update invalidates the table.
"""

import numpy as np

from urnkit._core.arrays import FloatArray, FloatView, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weights import check_each_weight
from urnkit._samplers.base import Sampler
from urnkit._samplers.diagram import DiagramCell, DiagramRow, SearchPath, SearchStep, build_row_pair
from urnkit._samplers.summation import clamp_to_finite, sum_compensated

TOTAL_MASS = 2**62  # a probability of 1, in fixed point


class AliasSampler(Sampler):
    def rebuild(self) -> None:
        self.is_stale = True
        self.can_reuse_members = False

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        if self.weights[slot] == old_weight:
            return
        if self.weights[slot] > 0:
            self.rebuild()
        elif not self.is_stale:
            self.has_removed_slots = True
            self.removed_mass += int(old_weight / self.table_total * TOTAL_MASS)
            self.is_stale = self.removed_mass > TOTAL_MASS >> 1

    def update_table(self) -> None:
        self.build_table(self.weights, self.drawable_count)

    def build_table(self, weights: FloatView, member_count: int) -> None:
        """Build the table for `weights`, of which exactly `member_count` are positive."""
        self.column_bits, column_count = 1, 2
        while column_count < member_count:
            self.column_bits += 1
            column_count *= 2
        self.column_height = TOTAL_MASS >> self.column_bits
        storage: IntView = as_view(np.empty(column_count + member_count + 1, np.int64))
        member_slots = storage[column_count:]
        member_weights: FloatView = as_view(np.empty(member_count + 1))
        member = 0
        # Filtering the previous members saves `drain` from rescanning the slots it has removed.
        for i in range(len(self.member_slots) if self.can_reuse_members else self.size):
            slot = member_slots[member] = self.member_slots[i] if self.can_reuse_members else i
            member_weights[member] = weights[slot]
            member += weights[slot] > 0
        poll_signals(member_count)  # after each O(N) pass
        self.member_slots: IntView = member_slots[:member_count]
        self.table, self.member_weights = storage[:column_count], member_weights[:member_count]
        self.is_dense = member_slots[member_count - 1] == member_count - 1  # member i is slot i
        self.table_total = clamp_to_finite(sum_compensated(member_weights, member_count))
        masses = acquire_scratch(column_count)
        quantize_weights(self.member_weights, self.table_total, masses.ints, column_count)
        poll_signals(member_count)
        self.assign_aliases(masses.ints)
        masses.release()
        poll_signals(member_count)
        self.removed_mass = 0
        self.has_removed_slots = False
        self.can_reuse_members = True
        self.is_stale = False

    def assign_aliases(self, masses: IntView) -> None:
        """Fill each underfull column from an overfull one, which becomes its alias.

        A table entry is `threshold << column_bits | alias`.
        """
        table, column_bits, column_height = self.table, self.column_bits, self.column_height
        overfull = 0
        for column in range(len(table)):
            table[column] = column_height << column_bits
            underfull = column
            while masses[underfull] < column_height:
                while masses[overfull] <= column_height:
                    overfull += 1
                table[underfull] = masses[underfull] << column_bits | overfull
                masses[overfull] -= column_height - masses[underfull]
                if overfull > column:
                    break  # if it is now underfull, the outer loop has yet to reach it
                underfull = overfull

    def sample_slot(self, source: RandomSource) -> int:
        if self.is_stale:
            self.update_table()
        while True:
            word = source.next_word()
            entry = self.table[word >> (64 - self.column_bits)]
            slot = select_member(entry, self.column_bits, self.column_height, word)
            if not self.is_dense:
                slot = self.member_slots[slot]
            if not self.has_removed_slots or self.weights[slot] > 0:
                return slot

    def sample_slots(self, source: RandomSource, slots: IntView, start: int, stop: int) -> None:
        if self.is_stale:
            self.update_table()
        table, column_bits, column_height = self.table, self.column_bits, self.column_height
        scratch = acquire_scratch(stop - start)
        words = scratch.words
        source.fill_words(words, stop - start)
        for i in range(start, stop):  # a separate loop, so that the cache misses overlap
            slots[i] = table[words[i - start] >> (64 - column_bits)]
        select_members(slots, start, stop, column_bits, column_height, words)
        scratch.release()
        if not self.is_dense:
            for i in range(start, stop):
                slots[i] = self.member_slots[slots[i]]
        if self.has_removed_slots:
            for i in range(start, stop):
                if self.weights[slots[i]] == 0:
                    slots[i] = self.sample_slot(source)

    def get_diagram_extent(self) -> tuple[int, float]:
        if not self.drawable_count:
            return 0, 0.0
        if self.is_stale:
            self.update_table()
        return len(self.table), self.table_total

    def decode_column(self, column: int) -> tuple[int, float, int, float]:
        """Return (primary_slot, primary_weight, alias_slot, alias_weight) for one column.

        `primary_slot` is -1 if the alias fills the column.
        """
        threshold, alias = divmod(self.table[column], len(self.table))
        masses = np.array([threshold, self.column_height - threshold])
        primary_weight, alias_weight = masses / TOTAL_MASS * self.table_total
        primary_slot = self.member_slots[column] if threshold else -1
        return primary_slot, primary_weight, self.member_slots[alias], alias_weight

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        alias_cells, primary_cells = [], []
        for column in columns:
            primary_slot, primary_weight, alias_slot, alias_weight = self.decode_column(column)
            if alias_weight:
                alias_cells.append(DiagramCell(column, column + 1, alias_weight, alias_slot))
            if primary_weight:
                primary_cells.append(DiagramCell(column, column + 1, primary_weight, primary_slot))
        alias_rows = build_row_pair("alias weight", alias_cells, "alias")
        return alias_rows + build_row_pair("threshold", primary_cells, "item")

    def trace_search(self, target: float) -> SearchPath:
        column_weight = self.table_total / len(self.table)
        column = min(int(target / self.table_total * len(self.table)), len(self.table) - 1)
        primary_slot, primary_weight, alias_slot, alias_weight = self.decode_column(column)
        residual = target - column * column_weight
        if primary_slot >= 0 and (residual < primary_weight or not alias_weight):
            slot, last_step = primary_slot, SearchStep([], primary_weight)
        else:
            slot, last_step = alias_slot, SearchStep([primary_weight], alias_weight)
        steps = [SearchStep([column_weight] * column, column_weight), last_step]
        return SearchPath(column, slot, steps)

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        if not self.is_stale:
            table, member_slots = np.asarray(self.table), np.asarray(self.member_slots)
            masses = table >> self.column_bits
            np.add.at(masses, table & (len(table) - 1), self.column_height - masses)
            assert not masses[len(member_slots) :].any()
            probabilities = masses[: len(member_slots)] / TOTAL_MASS
            member_weights = np.asarray(self.member_weights)
            assert np.allclose(probabilities, member_weights / self.table_total, rtol=0, atol=1e-13)
            assert (
                np.count_nonzero(self.weight_array[member_slots] == member_weights)
                == self.drawable_count
            )

    def get_history(self) -> FloatArray:
        """Return the weights from which the table was built, or an empty array if it is stale."""
        if self.is_stale:
            return np.empty(0)
        history = np.zeros(self.size)
        history[np.asarray(self.member_slots)] = np.asarray(self.member_weights)
        return history

    def restore_history(self, history: FloatArray) -> None:
        if not len(history):
            return
        check_each_weight(as_view(history), "slot", None)
        weights = self.weight_array[: self.size]
        changed_slots = np.flatnonzero(history.reshape(self.size) != weights)
        if not history.any():
            raise ValueError("history of an alias table requires a positive weight, got all zeros")
        if weights[changed_slots].any():
            slot = int(changed_slots[weights[changed_slots].argmax()])
            raise ValueError(
                "history of an alias table must equal each positive weight, "
                f"got {history[slot]} for slot {slot} of weight {weights[slot]}"
            )
        self.build_table(as_view(history), int(np.count_nonzero(history)))
        for slot in changed_slots.tolist():
            self.on_weight_changed(slot, float(history[slot]))


def quantize_weights(weights: FloatView, total: float, masses: IntView, column_count: int) -> None:
    """Fill `masses` with integers proportional to `weights` that sum to TOTAL_MASS.

    Each differs from its exact value by at most 1 or a floating-point rounding error.
    """
    remaining_mass, scale, max_index, max_mass = TOTAL_MASS, float(TOTAL_MASS), 0, 0
    for i in range(len(weights)):
        mass = masses[i] = int(weights[i] / total * scale)
        remaining_mass -= mass
        if mass > max_mass:
            max_index, max_mass = i, mass
    for i in range(len(weights), column_count):
        masses[i] = 0
    round_up_count = max(0, min(remaining_mass, len(weights)))  # makes up for the truncation
    for i in range(round_up_count):
        masses[i] += 1
    masses[max_index] += remaining_mass - round_up_count


def select_members(
    entries: IntView, start: int, stop: int, column_bits: int, column_height: int, words: IntView
) -> None:
    """Apply `select_member` to entries[start:stop] in place, in a loop that vectorizes."""
    for i in range(start, stop):
        entries[i] = select_member(entries[i], column_bits, column_height, words[i - start])


def select_member(entry: int, column_bits: int, column_height: int, word: int) -> int:
    """Return the column given by the high bits of `word`, or its alias, as the low bits decide."""
    column = word >> (64 - column_bits)
    height = word & (column_height - 1)
    threshold = entry >> column_bits
    alias = entry ^ threshold << column_bits
    # Branchless form of `column if height < threshold else alias`.
    return alias ^ (alias ^ column) & (height - threshold) >> 63
