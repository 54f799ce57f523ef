cimport cython
from libc cimport math
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource, fetch_word, fetch_words, word_to_uniform
from urnkit._core.scratch cimport ScratchBuffer
from urnkit._core.target_clones cimport cloned_ssize_t, cloned_void
from urnkit._inputs.weight_matrix cimport WeightMatrix
from urnkit._inputs.weight_vector cimport real
from urnkit._kernels.exp_bound cimport compute_exp_bounds_in_place

cdef double INFINITY, UNDERFLOW_THRESHOLD, MAX_UNSHIFTED_MAGNITUDE
cdef double LOW_BITS_SCALE
cdef uint64_t LOW_BITS_MASK, SQUEEZE_THRESHOLD
cdef Py_ssize_t PADDING_INDEX

cpdef Py_ssize_t get_lane_count() noexcept nogil
cdef Py_ssize_t get_prefix_sums_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_totals_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_words_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_targets_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_selections_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_shifts_offset(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t get_scratch_length(Py_ssize_t width) noexcept nogil

@cython.locals(
    is_log=bint, element_count=Py_ssize_t, words_offset=Py_ssize_t, draw=Py_ssize_t,
    draw_count=Py_ssize_t, lane=Py_ssize_t,
)
cpdef int sample_rows_in_lanes(
    WeightMatrix matrix, int64_t[::1] rows, Py_ssize_t rows_offset, Py_ssize_t row_count,
    Py_ssize_t width, Py_ssize_t k, RandomSource source, ScratchBuffer scratch, int64_t[::1] out,
) except -1 nogil

@cython.locals(lane=Py_ssize_t, row=Py_ssize_t, start=Py_ssize_t, length=Py_ssize_t)
cdef void load_rows(
    WeightMatrix matrix, int64_t[::1] rows, Py_ssize_t rows_offset, Py_ssize_t row_count,
    Py_ssize_t width, ScratchBuffer scratch,
) noexcept nogil

@cython.locals(
    totals_offset=Py_ssize_t, threshold=double, underflow_count=Py_ssize_t, lane=Py_ssize_t,
)
cdef cloned_ssize_t count_underflows(double[::1] floats, Py_ssize_t width) noexcept nogil

@cython.locals(lane=Py_ssize_t, out_offset=Py_ssize_t, i=Py_ssize_t)
cdef void mask_sampled_items(
    double[::1] floats, int64_t[::1] rows, Py_ssize_t rows_offset, Py_ssize_t row_count,
    Py_ssize_t k, Py_ssize_t sampled_count, int64_t[::1] out,
) noexcept nogil

@cython.locals(
    word_offset=Py_ssize_t, selection_offset=Py_ssize_t, total=double, shift=double,
    weight_offset=Py_ssize_t, item=Py_ssize_t, log_weight=double, low_bits=int64_t, variate=double,
)
cdef int redraw_until_accepted(
    WeightMatrix matrix, Py_ssize_t row, Py_ssize_t lane, Py_ssize_t width, RandomSource source,
    ScratchBuffer scratch,
) except -1 nogil

@cython.locals(
    totals_offset=Py_ssize_t, selections_offset=Py_ssize_t, lane_count=Py_ssize_t,
    padding=Py_ssize_t, infinity=double, lane=Py_ssize_t, total=double, weight_offset=Py_ssize_t,
    is_active=Py_ssize_t, item=Py_ssize_t,
)
cdef void write_selections(
    double[::1] floats, int64_t[::1] ints, Py_ssize_t width, int64_t[::1] rows,
    Py_ssize_t rows_offset, Py_ssize_t row_count, Py_ssize_t k, Py_ssize_t draw, int64_t[::1] out,
) noexcept nogil

@cython.locals(lane_count=Py_ssize_t, i=Py_ssize_t)
cdef void copy_to_lane(
    const real[::1] weights, Py_ssize_t start, Py_ssize_t length, double[::1] floats,
    Py_ssize_t lane,
) noexcept nogil

@cython.locals(
    prefix_sums_offset=Py_ssize_t, totals_offset=Py_ssize_t, words_offset=Py_ssize_t,
    targets_offset=Py_ssize_t, selections_offset=Py_ssize_t, lane=Py_ssize_t, high_bits=int64_t,
    range_length=Py_ssize_t, step=Py_ssize_t, weight_offset=Py_ssize_t, is_past=Py_ssize_t,
)
cdef void search_lanes(
    double[::1] floats, int64_t[::1] ints, uint64_t[::1] words, Py_ssize_t width,
    Py_ssize_t start_lane, Py_ssize_t stop_lane,
) noexcept nogil

@cython.locals(i=Py_ssize_t)
cdef void fill_zeros(double[::1] floats, Py_ssize_t start, Py_ssize_t count) noexcept nogil

@cython.locals(i=Py_ssize_t, infinity=double, threshold=double)
cdef cloned_void mark_unsupported_weights(double[::1] floats, Py_ssize_t count) noexcept nogil

@cython.locals(
    lane_count=Py_ssize_t, shifts_offset=Py_ssize_t, counts_offset=Py_ssize_t,
    zero_weight=double, max_magnitude=double, i=Py_ssize_t, lane=Py_ssize_t, log_weight=double,
    out_of_range_count=Py_ssize_t,
)
cdef cloned_void shift_lanes(double[::1] floats, Py_ssize_t width, Py_ssize_t k) noexcept nogil

@cython.locals(lane_count=Py_ssize_t, prefix_sums_offset=Py_ssize_t, i=Py_ssize_t)
cdef cloned_void compute_prefix_sums(double[::1] floats, Py_ssize_t width) noexcept nogil
