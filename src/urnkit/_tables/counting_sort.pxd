cimport cython
from libc.stdint cimport int32_t, int64_t

from urnkit._core.bulk_source cimport derive_bulk_source
from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.index_lists cimport index_type
from urnkit._kernels.dispatch cimport sample_uniform


@cython.locals(codes="const int64_t[::1]", sizes=int64_t[::1], work_count=Py_ssize_t, i=Py_ssize_t)
cpdef count_codes(group_codes, group_count)


@cython.locals(order_view=int64_t[::1])
cpdef argsort_by_group(group_codes, group_sizes)


@cython.locals(
    codes="const int64_t[::1]", write_offsets=int64_t[::1], work_count=Py_ssize_t, i=Py_ssize_t,
    offset=int64_t,
)
cdef int scatter_row_indices(group_codes, group_sizes, index_type[::1] order) except -1


@cython.locals(int32_order=int32_t[::1], order=int64_t[::1])
cpdef sample_per_group(group_codes, group_sizes, sample_sizes, RandomSource source)


@cython.locals(
    sizes=int64_t[::1], output=int64_t[::1], counts=int64_t[::1], group_offset=Py_ssize_t,
    output_offset=Py_ssize_t, work_count=Py_ssize_t, code=Py_ssize_t, i=Py_ssize_t,
)
cdef sample_sorted_groups(index_type[::1] order, group_sizes, sample_sizes, RandomSource source)


@cython.locals(work_count=Py_ssize_t, i=Py_ssize_t, code=int64_t)
cdef int scatter_by_group(
    const int64_t[::1] indices, const int64_t[::1] group_codes, int64_t[::1] write_offsets,
    const int64_t[::1] end_offsets, int64_t[::1] output,
) except -1
