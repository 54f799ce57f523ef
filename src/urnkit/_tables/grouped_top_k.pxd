cimport cython
from libc cimport math
from libc.stdint cimport int64_t, uint8_t, uint64_t

from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals


@cython.locals(
    row_indices=int64_t[::1], buffer_codes=int64_t[::1], buffer_words=uint64_t[::1],
    log_keys=double[::1], new_count=Py_ssize_t, i=Py_ssize_t, offset=Py_ssize_t, uniform=double,
)
cdef Py_ssize_t append_candidates(
    buffer, Py_ssize_t candidate_count, int64_t first_row_index, const int64_t[::1] group_codes,
    const double[::1] weights, const uint64_t[::1] words, const double[::1] thresholds,
) except -1


@cython.locals(
    group_codes=int64_t[::1], log_keys=double[::1], lower_bound=double, upper_bound=double,
    scale=double, i=int64_t, quantized_key=int64_t,
)
cdef int pack_sort_keys(
    candidates, int index_bits, int group_shift, int64_t[::1] packed_keys,
) except -1


@cython.locals(
    row_indices=int64_t[::1], group_codes=int64_t[::1], words=uint64_t[::1], log_keys=double[::1],
    retained_count=Py_ssize_t, work_count=Py_ssize_t, i=Py_ssize_t,
)
cdef Py_ssize_t compact_candidates(candidates, const uint8_t[::1] is_retained) except -1


@cython.locals(high_bits=int64_t)
cdef double convert_to_uniform(uint64_t word) noexcept
