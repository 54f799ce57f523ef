cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.weights cimport sum_or_inf
from urnkit._kernels.log1p cimport apply_log1p

cdef double INFINITY, TOTAL_RATE, MIN_SCALED_TOTAL, MIN_RATE, MAX_KEY
cdef Py_ssize_t INVALID_WEIGHTS, CHUNK_SIZE, MAX_POOLED_LENGTH

@cython.locals(
    size=Py_ssize_t, total=double, keys=ScratchBuffer, key_count=Py_ssize_t, index_mask=int64_t,
    sampled_count=Py_ssize_t,
)
cpdef Py_ssize_t sample_by_exponential_keys(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    int64_t[::1] out, Py_ssize_t out_offset,
) except -2

@cython.locals(
    packed_keys=int64_t[::1], key_bits=int64_t[::1], size=Py_ssize_t, index_mask=int64_t,
    chunk_start=Py_ssize_t, work=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t,
)
cpdef Py_ssize_t compute_sorted_keys(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, double rate_scale,
    RandomSource source, ScratchBuffer keys,
) except -1

@cython.locals(added_count=Py_ssize_t)
cpdef Py_ssize_t sample_remaining(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    int64_t[::1] out, Py_ssize_t out_offset, Py_ssize_t sampled_count,
) except -2

cpdef double get_max_key() noexcept

cpdef double compute_rate_scale(double total) noexcept

@cython.locals(index_mask=int64_t)
cpdef int64_t compute_index_mask(int64_t size) noexcept

@cython.locals(keys=double[::1], min_rate=double, max_key=double, rate=double, i=Py_ssize_t)
cpdef convert_logs_to_keys(
    ScratchBuffer logs, Py_ssize_t offset, const double[::1] weights, Py_ssize_t start,
    Py_ssize_t count, double rate_scale,
)

cpdef Py_ssize_t count_keys_below(
    ScratchBuffer keys, Py_ssize_t offset, Py_ssize_t count, double key_threshold,
) except -1

@cython.locals(
    tie_start=Py_ssize_t, previous_key=int64_t, key=int64_t, i=Py_ssize_t, swap_position=Py_ssize_t,
)
cpdef Py_ssize_t unpack_indices(
    int64_t[::1] packed_keys, Py_ssize_t offset, Py_ssize_t count, int64_t index_mask, Py_ssize_t k,
    RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
) except -1
