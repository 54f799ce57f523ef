cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.index_lists cimport IndexLists
from urnkit._inputs.weight_matrix cimport WeightMatrix
from urnkit._inputs.weight_vector cimport WeightVector, wrap_float64_view
from urnkit._kernels.dispatch cimport sample_weighted_range
from urnkit._kernels.simd_rows cimport get_lane_count, sample_rows_in_lanes

cdef double INFINITY
cdef Py_ssize_t INVALID_WEIGHTS, PADDING_INDEX, MIN_ACTIVE_LANE_COUNT, VALIDATION_INTERVAL
cdef Py_ssize_t WIDTH_OFFSET, ROW_COUNT_OFFSET, ROWS_OFFSET

cdef Py_ssize_t get_queue_offset(Py_ssize_t max_simd_width, Py_ssize_t min_length) noexcept nogil

cdef Py_ssize_t compute_queue_width(Py_ssize_t max_simd_width, Py_ssize_t min_length) noexcept nogil


@cython.final
cdef class MaskedRowBuffer:
    cdef WeightMatrix matrix
    cdef IndexLists excluded
    cdef ScratchBuffer buffer, excluded_indices
    cdef WeightVector weights

    @cython.locals(start=Py_ssize_t, zero_weight=double, offset=int64_t, i=Py_ssize_t)
    cdef int load_row(self, Py_ssize_t row) except -1 nogil

    cdef int release(self) except -1


@cython.final
cdef class RowBlockSampler:
    cdef WeightMatrix matrix
    cdef RandomSource source
    cdef ScratchBuffer scratch
    cdef MaskedRowBuffer masked_row
    cdef Py_ssize_t k, max_simd_width, first_invalid_row
    cdef int64_t[::1] out

    @cython.locals(queues=ScratchBuffer, is_canonical=bint)
    cpdef sample_rows(self, Py_ssize_t start_row, Py_ssize_t stop_row, bint release_gil)

    @cython.locals(
        lane_count=Py_ssize_t, row=Py_ssize_t, work=Py_ssize_t, validated_stop=Py_ssize_t,
        length=Py_ssize_t, queue_offset=Py_ssize_t, queued_count=Py_ssize_t,
    )
    cdef bint try_fill_rows(
        self, Py_ssize_t start_row, Py_ssize_t stop_row, int64_t[::1] queues,
    ) except -1 nogil

    @cython.locals(
        width=Py_ssize_t, k=Py_ssize_t, row_count=Py_ssize_t, rows_offset=Py_ssize_t, i=Py_ssize_t,
        use_lanes=bint, may_be_complete=bint,
    )
    cdef int flush_queue(self, int64_t[::1] queues, Py_ssize_t queue_offset) except -1 nogil

    @cython.locals(start=Py_ssize_t, length=Py_ssize_t, out_offset=Py_ssize_t, count=Py_ssize_t)
    cdef int finish_row(self, Py_ssize_t row, bint is_sampled_in_lane) except -1 nogil


@cython.locals(width=Py_ssize_t, queue_offset=Py_ssize_t, length=Py_ssize_t)
cdef int initialize_queues(int64_t[::1] queues, Py_ssize_t max_simd_width) except -1 nogil

@cython.locals(padding=int64_t, i=Py_ssize_t)
cdef void fill_padding(int64_t[::1] out, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
