# cython: cdivision=True
"""The pivotal method (Deville and Tillé, 1998): `k` items with given inclusion probabilities. O(N).

The pivot is the item that carries the probability accumulated so far. Each step combines it with
the next item, and one of the two carries their sum. When the sum reaches 1, one of the two is
selected. Any order of steps gives the correct inclusion probabilities, and a random order gives
every pair a positive joint probability.

Shuffling many items would cost more than all the steps. They are therefore distributed cyclically
over CHAIN_COUNT independent chains of steps, and only the last pivots of those chains are shuffled
into the final chain. In the arrays of `PivotalState`, the final chain precedes the parallel ones.
"""

from urnkit._core.arrays import FloatView, IndexArray
from urnkit._core.errors import make_concurrent_change_error
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._kernels.dispatch import sample_uniform

CHAIN_COUNT = 1024  # a power of two; the sums fit the L1 cache
MAX_SINGLE_CHAIN_SIZE = 8 * CHAIN_COUNT
FINAL_CHAIN = 0
PARALLEL_CHAINS_OFFSET = 1
MAX_RUN_LENGTH = 56  # a signed 64-bit mask has a bit for each item, and can be shifted bytewise
MAX_SUM_LIMIT = 1 - 2.0**-53  # a sum of 1 always exceeds its limit


class PivotalState:
    """The pivot and accumulated probability of each chain, and the items selected so far.

    While a chain's sum is below 1, its pivot survives with probability (sum when it became the
    pivot) / (current sum). One uniform variate therefore decides all of its steps: it is replaced
    once the sum exceeds the chain's element of `sum_limits`.
    """

    def initialize(self, chain_count: int, k: int, source: RandomSource) -> None:
        self.sums = acquire_scratch(chain_count)
        self.sum_limits = acquire_scratch(chain_count)
        self.pivots = acquire_scratch(chain_count)
        self.selected_items = acquire_scratch(k)
        self.k, self.selected_count, self.source = k, 0, source
        for chain in range(chain_count):
            self.sums.floats[chain] = self.sum_limits.floats[chain] = 0.0
            self.pivots.ints[chain] = -1

    def release(self) -> None:
        self.sums.release()
        self.sum_limits.release()
        self.pivots.release()
        self.selected_items.release()

    def resolve_step(self, chain: int, item: int, probability: float) -> None:
        """Perform a step in which the chain's sum exceeds its limit."""
        new_sum = self.sums.floats[chain] + probability
        if probability >= 1:
            return self.select_item(item)
        if new_sum < 1:
            self.pivots.ints[chain] = item
        else:
            if self.source.next_uniform() * (2 - new_sum) >= 1 - probability:
                self.select_item(item)
            else:
                self.select_item(self.pivots.ints[chain])
                self.pivots.ints[chain] = item
            new_sum -= 1
        self.sums.floats[chain] = new_sum
        sum_limit = new_sum / (1 - self.source.next_uniform())
        self.sum_limits.floats[chain] = min(sum_limit, MAX_SUM_LIMIT)

    def select_item(self, item: int) -> None:
        if self.selected_count < self.k and item >= 0:
            self.selected_items.ints[self.selected_count] = item
            self.selected_count += 1


def add_to_chain(state: PivotalState, chain: int, item: int, probability: float) -> None:
    if state.sums.floats[chain] + probability <= state.sum_limits.floats[chain]:
        state.sums.floats[chain] += probability
    else:
        state.resolve_step(chain, item, probability)


def sample_by_pivotal_method(
    weights: FloatView, uncapped_count: int, uncapped_total: float, k: int, source: RandomSource
) -> IndexArray:
    """Return `k` indices in increasing order.

    An item's inclusion probability is min(1, weight / uncapped_total * uncapped_count).
    """
    has_parallel_chains = len(weights) > MAX_SINGLE_CHAIN_SIZE
    state = PivotalState()
    state.initialize(1 + CHAIN_COUNT if has_parallel_chains else 1, k, source)
    if has_parallel_chains:
        run_parallel_chains(state, weights, uncapped_count, uncapped_total)
    count = CHAIN_COUNT if has_parallel_chains else len(weights)
    order, work = acquire_scratch(count), 0
    sample_uniform(count, count, source, order.ints, 0)
    for i in range(count):
        if has_parallel_chains:
            chain = PARALLEL_CHAINS_OFFSET + order.ints[i]
            item, probability = state.pivots.ints[chain], state.sums.floats[chain]
        else:
            item = order.ints[i]
            probability = weights[item] / uncapped_total * uncapped_count
        add_to_chain(state, FINAL_CHAIN, item, probability)
        work = poll_signals(work + 1)
    order.release()
    state.select_item(state.pivots.ints[FINAL_CHAIN])  # if rounding left the last sum below 1
    if state.selected_count < k:
        raise make_concurrent_change_error()
    indices = state.selected_items.int_array[:k].copy()
    state.release()
    indices.sort()
    return indices


def run_parallel_chains(
    state: PivotalState, weights: FloatView, uncapped_count: int, uncapped_total: float
) -> None:
    """Add each stripe of CHAIN_COUNT items to the chains in cyclic order, from a random chain."""
    scale = uncapped_count / uncapped_total  # if this overflows, every step takes the scalar path
    item = work = 0
    while item < len(weights):
        stop, position = min(len(weights), item + CHAIN_COUNT), state.source.next_below(CHAIN_COUNT)
        while item < stop:
            count = min(MAX_RUN_LENGTH, stop - item, CHAIN_COUNT - position)
            chain = PARALLEL_CHAINS_OFFSET + position
            pending_mask = accumulate_run(
                weights, item, scale, state.sums.floats, state.sum_limits.floats, chain, count
            )
            i = 0
            while pending_mask >> i:
                if pending_mask >> i & 1:
                    probability = weights[item + i] / uncapped_total * uncapped_count
                    add_to_chain(state, chain + i, item + i, probability)
                i += 1 if pending_mask >> i & 0xFF else 8
            item, position = item + count, (position + count) & (CHAIN_COUNT - 1)
        work = poll_signals(work + CHAIN_COUNT)


def accumulate_run(
    weights: FloatView,
    first_item: int,
    scale: float,
    sums: FloatView,
    sum_limits: FloatView,
    first_chain: int,
    count: int,
) -> int:
    """Add `count` consecutive items to consecutive chains, where the sum stays within its limit.

    Return a mask with a bit for each item that was not added.
    """
    pending_mask = 0
    for i in range(count):
        old_sum = sums[first_chain + i]
        new_sum = old_sum + weights[first_item + i] * scale
        is_pending = not new_sum <= sum_limits[first_chain + i]
        sums[first_chain + i] = old_sum if is_pending else new_sum
        pending_mask |= is_pending << i
    return pending_mask
