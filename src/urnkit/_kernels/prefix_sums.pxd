cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, fetch_words, word_to_target
from urnkit._core.scratch cimport ScratchBuffer
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_ssize_t
from urnkit._inputs.weight_vector cimport WeightVector, real

cdef double INFINITY
cdef Py_ssize_t INVALID_WEIGHTS, BATCH_SIZE

cdef Py_ssize_t count_groups(Py_ssize_t size) noexcept nogil
cdef Py_ssize_t get_group_sums_offset(Py_ssize_t group_count) noexcept nogil
cdef Py_ssize_t get_prefix_sums_offset(Py_ssize_t group_count) noexcept nogil
cdef Py_ssize_t get_targets_offset(Py_ssize_t group_count) noexcept nogil

@cython.locals(
    group_count=Py_ssize_t, group_sums_offset=Py_ssize_t, targets_offset=Py_ssize_t, total=double,
    sampled_count=Py_ssize_t, batch_size=Py_ssize_t, work=Py_ssize_t, round_offset=Py_ssize_t,
    count=Py_ssize_t, accepted_count=Py_ssize_t, group=Py_ssize_t, i=Py_ssize_t,
)
cpdef Py_ssize_t sample_by_prefix_sums(
    WeightVector weights, Py_ssize_t start, Py_ssize_t size, Py_ssize_t k, RandomSource source,
    ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 nogil

@cython.locals(
    group_count=Py_ssize_t, group_sums_offset=Py_ssize_t, prefix_sums_offset=Py_ssize_t,
    group=Py_ssize_t, i=Py_ssize_t, total=double, group_sum=double,
)
cdef double load_weights(
    const real[::1] weights, Py_ssize_t start, Py_ssize_t size, double[::1] floats,
) noexcept nogil

@cython.locals(negative_count=Py_ssize_t, i=Py_ssize_t, weight=double)
cdef cloned_ssize_t copy_weights(
    const real[::1] weights, Py_ssize_t start, Py_ssize_t size, double[::1] floats,
) noexcept nogil

@cython.locals(start=Py_ssize_t, even_sum=double, odd_sum=double)
cdef double sum_group(double[::1] floats, Py_ssize_t group) noexcept nogil

@cython.locals(
    group_sums_offset=Py_ssize_t, prefix_sums_offset=Py_ssize_t, total=double, partial_sum=double,
    group=Py_ssize_t, i=Py_ssize_t,
)
cdef double update_prefix_sums(double[::1] floats, Py_ssize_t group_count) noexcept nogil

@cython.locals(
    prefix_sums_offset=Py_ssize_t, targets_offset=Py_ssize_t, i=Py_ssize_t, range_length=Py_ssize_t,
    step=Py_ssize_t, difference=int64_t, index=Py_ssize_t, group_start=Py_ssize_t,
    partial_sum=double, target=double, member=Py_ssize_t,
)
cdef void search_targets(
    double[::1] floats, int64_t[::1] ints, Py_ssize_t group_count, int64_t[::1] out,
    Py_ssize_t out_offset, Py_ssize_t count,
) noexcept nogil

@cython.locals(accepted_count=Py_ssize_t, i=Py_ssize_t, index=Py_ssize_t)
cdef Py_ssize_t reject_duplicates(
    double[::1] weights, int64_t[::1] out, Py_ssize_t out_offset, Py_ssize_t count,
) noexcept nogil
