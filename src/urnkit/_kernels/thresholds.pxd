cimport cython
from libc.stdint cimport int64_t

from urnkit._core.scratch cimport as_view
from urnkit._inputs.weights cimport sum_or_inf

cdef Py_ssize_t MAX_POOLED_SHUFFLE_SIZE
cdef int64_t POOLED_SHUFFLE_ITEMS_PER_DRAW, UNPOOLED_SHUFFLE_ITEMS_PER_DRAW

cpdef bint should_use_uniform_rejection(int64_t size, Py_ssize_t k) noexcept

cdef Py_ssize_t MAX_LINEAR_SCAN_SIZE, MAX_PREFIX_SUMS_SIZE, MIN_FILTERED_KEYS_SIZE
cdef Py_ssize_t MAX_SCALAR_EXP_SIZE
cdef double MAX_PREFIX_SUMS_FRACTION
# Factors have 64 bits, so that their products do not overflow on a 32-bit platform.
cdef int64_t KEYS_PER_DRAW, KEYS_SETUP_DRAWS, FILTERED_KEYS_PER_BLOCK_DRAW, PILOT_SETUP_DRAWS
cdef int64_t MIN_FILTERED_ITEMS_PER_DRAW, EXP_CALLS_PER_BLOCK_DRAW, BLOCK_TREE_SETUP_DRAWS

cpdef bint should_use_linear_scan(Py_ssize_t size) noexcept nogil
cpdef bint should_use_weight_copy(Py_ssize_t size, Py_ssize_t k) noexcept nogil
cpdef bint should_use_block_tree(Py_ssize_t size, Py_ssize_t k) noexcept nogil
cpdef bint should_use_filtered_keys(Py_ssize_t size, Py_ssize_t k) noexcept nogil
cpdef bint should_use_exp_bound(Py_ssize_t size, Py_ssize_t k) noexcept nogil
cpdef bint should_use_scalar_exp(Py_ssize_t size, Py_ssize_t k) noexcept nogil
cpdef bint can_run_without_gil(Py_ssize_t size, Py_ssize_t k, bint is_log) noexcept

cdef Py_ssize_t KERNEL_SETUP_DRAWS, TEMPORARY_ALIAS_SETUP_DRAWS

cpdef bint should_bypass_sampler(Py_ssize_t size, Py_ssize_t k) noexcept
cpdef bint should_use_temporary_alias_table(Py_ssize_t size, Py_ssize_t k) noexcept

# These are combined with Python integers of any size.
cdef object SKIPPED_ITEMS_PER_CONDITIONAL_KEY, CONDITIONAL_KEYS_SETUP_ITEMS
cdef object PROGRESSION_ELEMENTS_PER_DRAW, MAX_AMORTIZED_DRAWS
cdef object MAX_PROGRESSION_TABLE_SIZE, LARGE_TABLE_ELEMENTS_PER_DRAW

cpdef bint should_use_progression_table(size, k, row_count) except -1

cdef Py_ssize_t MIN_SIMD_ROW_COUNT, MAX_SIMD_ROW_WORK, MIN_SIMD_WIDTH_LIMIT, MAX_SIMD_WIDTH_LIMIT
cdef Py_ssize_t MAX_FULL_WIDTH_LOG_DRAWS
cdef Py_ssize_t MAX_BATCHED_KEYS_SIZE, MIN_BATCHED_KEY_COUNT
cdef int64_t BATCHED_KEYS_PER_DRAW, BATCHED_KEYS_SETUP_DRAWS

cpdef Py_ssize_t compute_max_simd_width(Py_ssize_t k, Py_ssize_t row_count, bint is_log) noexcept
cpdef bint should_use_batched_keys(Py_ssize_t size, Py_ssize_t k, Py_ssize_t row_count) noexcept

cdef int64_t MULTI_TABLE_DRAWS_PER_ITEM, MULTI_TABLE_SETUP_DRAWS
cdef int64_t MULTI_TABLE_ITEMS_PER_DRAW, MULTI_TABLE_EXTRA_DRAWS
cdef int64_t SINGLE_TABLE_SETUP_ROWS, SINGLE_TABLE_SETUP_WEIGHTS, SINGLE_TABLE_ITEMS_PER_DRAW
cdef Py_ssize_t SKEW_CHECK_SETUP_DRAWS, ALIAS_WEIGHTS_PER_DRAW, ALIAS_SETUP_DRAWS, ROWS_PER_TIER
cdef Py_ssize_t TABLE_DRAWS_PER_WEIGHT, RESULT_ELEMENTS_PER_TABLE_WEIGHT, MIN_TABLE_WEIGHT_LIMIT
cdef double MIN_TAIL_FRACTION

cpdef bint should_use_shared_tables(Py_ssize_t size, Py_ssize_t k, Py_ssize_t row_count) noexcept
@cython.locals(tail_count=Py_ssize_t, tail_total=double)
cpdef bint is_too_skewed(weights, double total, Py_ssize_t k) except -1
cpdef bint should_use_alias_tables(Py_ssize_t size, Py_ssize_t draw_count) except -1
@cython.locals(time_limit=Py_ssize_t, memory_limit=Py_ssize_t)
cpdef Py_ssize_t compute_max_table_count(Py_ssize_t size, Py_ssize_t draw_count) except -1
cpdef bint should_use_tiers(Py_ssize_t tier_count, Py_ssize_t row_count) noexcept

cdef double WORK_PER_DRAW, MIN_PARALLEL_WORK, MIN_BLOCK_WORK, MAX_BLOCK_WORK, PREFERRED_BLOCK_COUNT
cdef Py_ssize_t MIN_PARALLEL_ROW_COUNT, MIN_BLOCKS_PER_WORKER

cpdef double estimate_work(Py_ssize_t weight_count, Py_ssize_t draw_count) noexcept
@cython.locals(block_count=double)
cpdef Py_ssize_t compute_block_count(double work, Py_ssize_t row_count) except -1
cpdef Py_ssize_t compute_max_worker_count(Py_ssize_t block_count) except -1
cpdef Py_ssize_t compute_worst_case_row_length(Py_ssize_t max_simd_width) noexcept
