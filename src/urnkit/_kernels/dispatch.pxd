cimport cython
from libc cimport math
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._inputs.weight_vector cimport WeightVector, wrap_float64_view
from urnkit._kernels.block_tree cimport sample_by_block_tree
from urnkit._kernels.exponential_keys cimport sample_by_exponential_keys
from urnkit._kernels.filtered_keys cimport sample_by_filtered_keys
from urnkit._kernels.gumbel_top_k cimport find_max_log_weight, shift_first_tier
from urnkit._kernels.linear_scan cimport sample_by_linear_scan
from urnkit._kernels.prefix_sums cimport sample_by_prefix_sums
from urnkit._kernels.rejection cimport (
    sample_by_alias_table, sample_distinct, sample_with_replacement, restore_logged_weights,
    zero_logged_weights,
)
from urnkit._kernels.thresholds cimport (
    should_bypass_sampler, should_use_block_tree, should_use_exp_bound, should_use_filtered_keys,
    should_use_linear_scan, should_use_scalar_exp, should_use_temporary_alias_table,
    should_use_uniform_rejection, should_use_weight_copy,
)
from urnkit._kernels.uniform cimport sample_by_fisher_yates, sample_by_rejection
from urnkit._samplers.base cimport Sampler

cdef double INFINITY
cdef Py_ssize_t INVALID_WEIGHTS
cdef object _exp

cpdef Py_ssize_t sample_uniform(
    int64_t size, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
) except -2

@cython.locals(scratch=ScratchBuffer, sampled_count=Py_ssize_t)
cpdef Py_ssize_t sample_weighted(
    WeightVector weights, Py_ssize_t size, Py_ssize_t k, RandomSource source, int64_t[::1] out,
    Py_ssize_t out_offset,
) except -2

cpdef Py_ssize_t sample_weighted_range(
    WeightVector weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 nogil

cdef Py_ssize_t sample_from_copy(
    WeightVector weights, Py_ssize_t start, Py_ssize_t size, Py_ssize_t k, RandomSource source,
    ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 nogil

@cython.locals(size=Py_ssize_t)
cdef Py_ssize_t sample_by_keys(
    WeightVector weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 with gil

@cython.locals(
    size=Py_ssize_t, sampled_count=Py_ssize_t, added_count=Py_ssize_t, i=Py_ssize_t,
    max_log_weight=double, offset=Py_ssize_t, remaining_count=Py_ssize_t, tier_k=Py_ssize_t,
)
cdef Py_ssize_t sample_log_weighted(
    WeightVector log_weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 nogil

cdef Py_ssize_t sample_unshifted_copy(
    Py_ssize_t size, Py_ssize_t k, RandomSource source, ScratchBuffer scratch, int64_t[::1] out,
    Py_ssize_t out_offset,
) except -2 with gil

@cython.locals(is_log=bint, weights=WeightVector)
cdef Py_ssize_t sample_shifted_copy(
    Py_ssize_t size, Py_ssize_t k, RandomSource source, ScratchBuffer scratch, int64_t[::1] out,
    Py_ssize_t out_offset,
) except -2 with gil

@cython.locals(remaining_count=Py_ssize_t, added_count=Py_ssize_t, weights=WeightVector)
cpdef sample_distinct_slots(
    Sampler sampler, Py_ssize_t sampled_count, Py_ssize_t k, RandomSource source, int64_t[::1] out,
)

cpdef sample_slots_with_replacement(
    Sampler sampler, Py_ssize_t k, RandomSource source, int64_t[::1] out,
)
