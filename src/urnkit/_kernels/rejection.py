"""Samples from an existing `Sampler`, which leave its weights unchanged.

Drawing with replacement and rejecting duplicates gives the distribution of successive draws
without replacement, and lets the sampler draw in batches. The expected cost is O(k) sampler draws.
"""

from urnkit._core.arrays import BATCH_SIZE, IntView
from urnkit._core.bulk_source import derive_bulk_source
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import acquire_index_set
from urnkit._core.signal_polling import poll_signals
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.base import Sampler

MAX_REJECTION_RATE = 0.5


def sample_with_replacement(sampler: Sampler, k: int, source: RandomSource, out: IntView) -> None:
    if isinstance(sampler, AliasSampler):  # any other sampler spends its time on the search
        source = derive_bulk_source(source, k)
    start = work = 0
    while start < k:
        sampler.sample_slots(source, out, start, min(k, start + BATCH_SIZE))
        start += BATCH_SIZE
        work = poll_signals(work + BATCH_SIZE)


def sample_by_alias_table(sampler: Sampler, k: int, source: RandomSource, out: IntView) -> None:
    """Sample with replacement from a temporary alias table: O(N + k)."""
    table: Sampler = AliasSampler(sampler.weight_array[: sampler.size])
    table.drawable_count = sampler.drawable_count
    table.rebuild()
    sample_with_replacement(table, k, source, out)


def sample_distinct(
    sampler: Sampler, sampled_count: int, k: int, source: RandomSource, out: IntView
) -> None:
    """Extend the distinct slots out[:sampled_count] to `k`. The caller closes the undo log.

    Whenever the rejection rate would exceed MAX_REJECTION_RATE, the weights of the slots sampled
    so far are temporarily zeroed.
    """
    sampler.open_log(out, k)
    seen = acquire_index_set(k)
    sampled_weight, total = 0.0, sampler.get_total()
    for i in range(sampled_count):
        seen.add(out[i])
        sampled_weight += sampler.weights[out[i]]
    batch_size, work = BATCH_SIZE, 0
    while sampled_count < k:
        if sampled_weight > total * MAX_REJECTION_RATE:
            zero_logged_weights(sampler, sampled_count)
            sampled_weight, total = 0.0, sampler.get_total()
        start, stop = sampled_count, min(k, sampled_count + batch_size)
        sampler.sample_slots(source, out, start, stop)
        for i in range(start, stop):
            slot = out[i]
            if seen.add(slot):
                out[sampled_count] = slot
                sampled_weight += sampler.weights[slot]
                sampled_count += 1
        # With skewed weights, most of a full batch would be rejected.
        batch_size = min(BATCH_SIZE, 2 * (sampled_count - start) + 1)
        work = poll_signals(work + (stop - start) * sampler.estimate_cost())
    seen.release()
    restore_logged_weights(sampler, sampler.logged_count)


def zero_logged_weights(sampler: Sampler, count: int) -> None:
    """Zero the weights of the undo log's first `count` slots, until `restore_logged_weights`."""
    work = 0
    for i in range(sampler.logged_count, count):
        sampler.log_next_weight()
        sampler.write_weight(sampler.log_slots[i], 0.0)
        work = poll_signals(work + sampler.estimate_cost())


def restore_logged_weights(sampler: Sampler, count: int) -> None:
    """Restore the weights of the undo log's first `count` slots."""
    if count:
        sampler.write_weights(sampler.log_slots, sampler.undo_log.floats, count)
