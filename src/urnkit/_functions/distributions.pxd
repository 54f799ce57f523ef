cimport cython
from libc.stdint cimport int64_t

from urnkit._core.bulk_source cimport derive_bulk_source
from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_index_set, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.index_lists cimport IndexLists
from urnkit._inputs.weight_vector cimport WeightVector, as_weight_vector, wrap_float64_view
from urnkit._inputs.weights cimport check_length, read_weights
from urnkit._kernels.dispatch cimport sample_uniform, sample_weighted
from urnkit._kernels.thresholds cimport should_use_progression_table, should_use_uniform_rejection

cdef object MAX_INT64, _ndarray
cdef Py_ssize_t INVALID_WEIGHTS, PADDING_INDEX


@cython.freelist(2)
cdef class UniformDistribution:
    cdef int64_t size

    cdef release_scratch(self)

    cpdef count_drawable(self)

    cdef Py_ssize_t run_kernel(
        self, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -2

    cpdef check_sample_size(self, k)

    @cython.locals(sampled_count=Py_ssize_t)
    cdef Py_ssize_t sample_at_most(
        self, Py_ssize_t k, RandomSource source, int64_t[::1] out,
    ) except -1

    @cython.locals(
        sample_size=Py_ssize_t, work=Py_ssize_t, row=Py_ssize_t, sampled_count=Py_ssize_t,
        i=Py_ssize_t,
    )
    cpdef sample_rows(
        self, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded, RandomSource source,
        int64_t[::1] out,
    )

    @cython.locals(
        excluded_count=Py_ssize_t, extra_count=Py_ssize_t, sample_size=Py_ssize_t,
        sampled_count=Py_ssize_t, i=Py_ssize_t,
    )
    cdef Py_ssize_t sample_excluding(
        self, Py_ssize_t k, IndexLists excluded, Py_ssize_t row, RandomSource source,
        int64_t[::1] out, Py_ssize_t out_offset,
    ) except -1


cdef class WeightedDistribution(UniformDistribution):
    cdef WeightVector weights
    cdef object noun, labels
    cdef ScratchBuffer scratch

    cdef release_scratch(self)

    cpdef count_drawable(self)

    cdef Py_ssize_t run_kernel(
        self, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -2


cdef class ArithmeticDistribution(UniformDistribution):
    cdef object progression

    cpdef count_drawable(self)

    @cython.locals(i=Py_ssize_t)
    cdef Py_ssize_t run_kernel(
        self, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -2


cdef class MultisetDistribution(UniformDistribution):
    cdef object bigint_prefix_sums, copy_count
    cdef ScratchBuffer scratch

    cdef release_scratch(self)

    cpdef check_sample_size(self, k)

    @cython.locals(i=Py_ssize_t, work=Py_ssize_t)
    cdef Py_ssize_t run_kernel(
        self, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -2


@cython.locals(start=Py_ssize_t, half=Py_ssize_t)
cdef Py_ssize_t count_at_most(int64_t[::1] sorted_values, Py_ssize_t size, int64_t limit) noexcept

@cython.locals(i=Py_ssize_t, count=int64_t, prefix_sum=int64_t)
cdef int accumulate_counts(list counts, int64_t[::1] prefix_sums) except -1

cpdef check_weight_arguments(weights, log_weights, counts)

cpdef UniformDistribution make_distribution(int64_t size, k, weights, log_weights, counts)
