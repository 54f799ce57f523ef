"""The thresholds that select a kernel, from the population size, `k` and the row count.

All kernels sample from the same distribution, but each consumes random words differently. The
thresholds therefore fix seeded draws as well as speed, and changing one is a breaking change. The
same holds for the tuning constants inside the kernels.

tests/benchmarks/kernels.py times both sides of each threshold. Those of the exponential-key
kernels assume skewed weights.

Once compiled, the constants are C variables, and dividing by a variable is slow. The predicates on
the path of a small call therefore multiply: `k * cost <= size` instead of `k <= size // cost`.
"""

import numpy as np

from urnkit._core.arrays import FloatArray
from urnkit._core.scratch import as_view
from urnkit._inputs.weights import sum_or_inf

# One unweighted sample.

# Fisher-Yates first lists every index, which is cheap only while the list fits a pooled buffer.
MAX_POOLED_SHUFFLE_SIZE = 8192
POOLED_SHUFFLE_ITEMS_PER_DRAW = 8
UNPOOLED_SHUFFLE_ITEMS_PER_DRAW = 4


def should_use_uniform_rejection(size: int, k: int) -> bool:
    """Return whether rejecting duplicates is faster than Fisher-Yates."""
    if size <= MAX_POOLED_SHUFFLE_SIZE:
        return k * POOLED_SHUFFLE_ITEMS_PER_DRAW <= size
    return k * UNPOOLED_SHUFFLE_ITEMS_PER_DRAW <= size


# One weighted sample.

# A round of the prefix-sum kernel has a fixed cost, and yields mostly duplicates among few items.
MAX_LINEAR_SCAN_SIZE = 16
MAX_PREFIX_SUMS_SIZE = 4096  # the kernel's scratch layout fits a pooled buffer
MAX_PREFIX_SUMS_FRACTION = 2 / 3  # the last third of the items would take many rounds
KEYS_PER_DRAW = 12  # exponential keys that cost as much as one draw from skewed weights
KEYS_SETUP_DRAWS = 32  # draws that cost as much as the NumPy calls of the key kernel

FILTERED_KEYS_PER_BLOCK_DRAW = 128  # prefiltered items that cost as much as rescanning a block
PILOT_SETUP_DRAWS = 32  # block-tree draws that cost as much as the prefilter's pilot sample
# With fewer items, or a larger fraction of them sampled, the pilot costs more than it saves.
MIN_FILTERED_KEYS_SIZE = 1000
MIN_FILTERED_ITEMS_PER_DRAW = 2

EXP_CALLS_PER_BLOCK_DRAW = 32  # calls of exp() that cost as much as one block-tree draw
BLOCK_TREE_SETUP_DRAWS = 2  # block-tree draws that cost as much as setting up the tree
MAX_SCALAR_EXP_SIZE = 64  # up to this size, calling np.exp costs as much as it saves


def should_use_linear_scan(size: int) -> bool:
    return size <= MAX_LINEAR_SCAN_SIZE


def should_use_weight_copy(size: int, k: int) -> bool:
    """Return whether a kernel that copies the weights (linear scan or prefix sums) is fastest."""
    return size <= MAX_LINEAR_SCAN_SIZE or (
        size <= MAX_PREFIX_SUMS_SIZE
        and (k - KEYS_SETUP_DRAWS) * KEYS_PER_DRAW <= size
        and k - 1 < MAX_PREFIX_SUMS_FRACTION * size
    )


def should_use_block_tree(size: int, k: int) -> bool:
    return (
        size > MAX_PREFIX_SUMS_SIZE
        and (k - PILOT_SETUP_DRAWS) * FILTERED_KEYS_PER_BLOCK_DRAW <= size
    )


def should_use_filtered_keys(size: int, k: int) -> bool:
    return size >= MIN_FILTERED_KEYS_SIZE and (k + 1) * MIN_FILTERED_ITEMS_PER_DRAW <= size


def should_use_exp_bound(size: int, k: int) -> bool:
    """Return whether a block tree over bounds on exp() is faster than calling exp() on each."""
    return (k + BLOCK_TREE_SETUP_DRAWS) * EXP_CALLS_PER_BLOCK_DRAW <= size


def should_use_scalar_exp(size: int, k: int) -> bool:
    return size <= MAX_SCALAR_EXP_SIZE and should_use_weight_copy(size, k)


def can_run_without_gil(size: int, k: int, is_log: bool) -> bool:
    """Return whether `sample_weighted_range` avoids NumPy, for whose GIL threads would contend."""
    if is_log:
        return should_use_exp_bound(size, k) or should_use_scalar_exp(size, k)
    return should_use_weight_copy(size, k) or should_use_block_tree(size, k)


# Containers.

KERNEL_SETUP_DRAWS = 64  # tree descents that cost as much as starting a kernel
TEMPORARY_ALIAS_SETUP_DRAWS = 256  # tree descents that cost as much as creating an alias table
SKIPPED_ITEMS_PER_CONDITIONAL_KEY = 16  # items that a reservoir skips for the cost of one key
CONDITIONAL_KEYS_SETUP_ITEMS = 1000  # items that it skips for the cost of the NumPy calls


def should_bypass_sampler(size: int, k: int) -> bool:
    """Return whether a kernel that reads every weight is faster than `k` tree descents."""
    return (k - KERNEL_SETUP_DRAWS) * KEYS_PER_DRAW > size


def should_use_temporary_alias_table(size: int, k: int) -> bool:
    # Building the table costs about one tree descent per item. Its draws are then nearly free.
    return k > TEMPORARY_ALIAS_SETUP_DRAWS + size


def should_use_conditional_keys(size: int, k: int) -> bool:
    """Return whether a reservoir should receive only an array's top `k` items, instead of all."""
    return k > 0 and size > CONDITIONAL_KEYS_SETUP_ITEMS + SKIPPED_ITEMS_PER_CONDITIONAL_KEY * k


# Arithmetic progressions.

# Table elements that cost as much as one draw in Python's arbitrary-precision integers.
PROGRESSION_ELEMENTS_PER_DRAW = 500
MAX_AMORTIZED_DRAWS = 2000  # the draws of a batch that count toward the cost of one table
# A table longer than this is limited to a few elements per draw, so that memory stays O(k).
MAX_PROGRESSION_TABLE_SIZE = 2**20
LARGE_TABLE_ELEMENTS_PER_DRAW = 8


def should_use_progression_table(size: int, k: int, row_count: int) -> bool:
    """Return whether to materialize a progression as an array of weights."""
    draw_count = max(k, min(k * row_count, MAX_AMORTIZED_DRAWS))
    break_even_size = min(PROGRESSION_ELEMENTS_PER_DRAW * draw_count, MAX_PROGRESSION_TABLE_SIZE)
    return k <= size <= max(LARGE_TABLE_ELEMENTS_PER_DRAW * k, break_even_size)


# Batches of short rows.

MIN_SIMD_ROW_COUNT = 24
# Each draw recomputes a row's prefix sums, so width * k is limited, within these bounds on width.
MAX_SIMD_ROW_WORK = 320
MIN_SIMD_WIDTH_LIMIT = 32
MAX_SIMD_WIDTH_LIMIT = 120  # the lanes fit a pooled buffer
# The scalar kernels call exp() on each log-weight, so up to this k, lanes are faster at any width.
MAX_FULL_WIDTH_LOG_DRAWS = 16

MAX_BATCHED_KEYS_SIZE = 4096  # a group of rows fits a pooled buffer
MIN_BATCHED_KEY_COUNT = 256  # fewer keys in total do not amortize the NumPy calls
# With the NumPy calls shared among rows, keys beat prefix sums from about a third of the items.
BATCHED_KEYS_PER_DRAW = 3
BATCHED_KEYS_SETUP_DRAWS = 2


def compute_max_simd_width(k: int, row_count: int, is_log: bool) -> int:
    """Return the length of the longest row to sample in SIMD lanes, or 0 to use none."""
    if row_count < MIN_SIMD_ROW_COUNT or not k:
        return 0
    if is_log and k <= MAX_FULL_WIDTH_LOG_DRAWS:
        return MAX_SIMD_WIDTH_LIMIT
    return min(MAX_SIMD_WIDTH_LIMIT, max(MIN_SIMD_WIDTH_LIMIT, MAX_SIMD_ROW_WORK // k))


def should_use_batched_keys(size: int, k: int, row_count: int) -> bool:
    return (
        size <= MAX_BATCHED_KEYS_SIZE
        and (k - BATCHED_KEYS_SETUP_DRAWS) * BATCHED_KEYS_PER_DRAW > size
        and row_count * size >= MIN_BATCHED_KEY_COUNT
    )


# Batches that share one vector of weights.

# This many draws amortize several tables, which keep rejections rare for a larger k.
MULTI_TABLE_DRAWS_PER_ITEM = 4
MULTI_TABLE_SETUP_DRAWS = 512
MULTI_TABLE_ITEMS_PER_DRAW = 4
MULTI_TABLE_EXTRA_DRAWS = 2
# Setting up one table costs as much as summing this many rows, plus this many weights.
SINGLE_TABLE_SETUP_ROWS = 4
SINGLE_TABLE_SETUP_WEIGHTS = 16384
SINGLE_TABLE_ITEMS_PER_DRAW = 32

SKEW_CHECK_SETUP_DRAWS = 256
MIN_TAIL_FRACTION = 1 / 32  # of the total, outside the k largest weights

ALIAS_WEIGHTS_PER_DRAW = 2  # weights that cost as much to add to a table as one draw saves
ALIAS_SETUP_DRAWS = 512

TABLE_DRAWS_PER_WEIGHT = 2  # draws that amortize the time to build each additional table
# A table takes four elements per weight. Together, the additional tables stay within half the
# memory of the result, or within 4 MB.
RESULT_ELEMENTS_PER_TABLE_WEIGHT = 8
MIN_TABLE_WEIGHT_LIMIT = 2**17

ROWS_PER_TIER = 8  # rows, sampled one at a time, that cost as much as one tier of log-weights


def should_use_shared_tables(size: int, k: int, row_count: int) -> bool:
    if row_count * k >= MULTI_TABLE_DRAWS_PER_ITEM * size + MULTI_TABLE_SETUP_DRAWS:
        return (k - MULTI_TABLE_EXTRA_DRAWS) * MULTI_TABLE_ITEMS_PER_DRAW <= size
    if (row_count - SINGLE_TABLE_SETUP_ROWS) * size < SINGLE_TABLE_SETUP_WEIGHTS:
        return False
    return k * SINGLE_TABLE_ITEMS_PER_DRAW <= size


def is_too_skewed(weights: FloatArray, total: float, k: int) -> bool:
    """Return whether exponential keys are faster, although `should_use_shared_tables` is true."""
    # A row that has sampled nearly all of the weight falls back to a tree, at KEYS_PER_DRAW a draw.
    if k <= SKEW_CHECK_SETUP_DRAWS + len(weights) // KEYS_PER_DRAW:
        return False
    tail_count = len(weights) - k
    tail_total = sum_or_inf(as_view(np.partition(weights, tail_count)), 0, tail_count)
    return tail_total < total * MIN_TAIL_FRACTION


def should_use_alias_tables(size: int, draw_count: int) -> bool:
    """Return whether to build alias tables instead of sum trees.

    `should_use_temporary_alias_table` is stricter, because an urn's tree is already built.
    """
    return draw_count >= size // ALIAS_WEIGHTS_PER_DRAW + ALIAS_SETUP_DRAWS


def compute_max_table_count(size: int, draw_count: int) -> int:
    # Both are limits on the number of weights in all tables after the first.
    time_limit = draw_count // TABLE_DRAWS_PER_WEIGHT
    memory_limit = max(draw_count // RESULT_ELEMENTS_PER_TABLE_WEIGHT, MIN_TABLE_WEIGHT_LIMIT)
    return 1 + min(time_limit, memory_limit) // size


def should_use_tiers(tier_count: int, row_count: int) -> bool:
    return tier_count * ROWS_PER_TIER <= row_count


# Blocks of rows, for threads. Work is measured in weights read.

WORK_PER_DRAW = 48.0
MIN_PARALLEL_WORK = 2.0**21
MIN_PARALLEL_ROW_COUNT = 4
MIN_BLOCK_WORK = 2.0**18  # about the cost of starting a thread
MAX_BLOCK_WORK = 2.0**23  # Ctrl-C waits for the blocks in progress
PREFERRED_BLOCK_COUNT = 64.0
MIN_BLOCKS_PER_WORKER = 2


def estimate_work(weight_count: int, draw_count: int) -> float:
    return weight_count + WORK_PER_DRAW * draw_count


def compute_block_count(work: float, row_count: int) -> int:
    """Return the number of blocks to split a batch into. Each block has its own random stream."""
    if work < MIN_PARALLEL_WORK or row_count < MIN_PARALLEL_ROW_COUNT:
        return 1
    block_count = max(min(work / MIN_BLOCK_WORK, PREFERRED_BLOCK_COUNT), work / MAX_BLOCK_WORK)
    return int(min(row_count, block_count))


def compute_max_worker_count(block_count: int) -> int:
    return block_count // MIN_BLOCKS_PER_WORKER


def compute_worst_case_row_length(max_simd_width: int) -> int:
    """Return a row length that needs exponential keys, and so the GIL, if any length does."""
    return max(max_simd_width, MAX_LINEAR_SCAN_SIZE) + 1
