cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from urnkit._core.scratch cimport as_view
from urnkit._core.target_clones cimport cloned_ssize_t

ctypedef fused index_type:
    int32_t
    int64_t

cdef class IndexLists:
    cdef int64_t[::1] starts
    cdef const int32_t[::1] int32_indices
    cdef const int64_t[::1] int64_indices
    cdef bint is_int32
    cdef int64_t bound
    cdef readonly Py_ssize_t max_row_length

    cdef Py_ssize_t get_max_row_length(self, Py_ssize_t row) noexcept
    @cython.locals(start=Py_ssize_t, count=Py_ssize_t, range_check=int64_t)
    cdef Py_ssize_t read(self, Py_ssize_t row, int64_t[::1] out) except -1 nogil
    @cython.locals(
        block_start=Py_ssize_t, block_stop=Py_ssize_t, descent_count=Py_ssize_t, row=Py_ssize_t,
        start=Py_ssize_t, stop=Py_ssize_t, first_index=int64_t,
    )
    cdef bint are_rows_canonical(self, Py_ssize_t start_row, Py_ssize_t stop_row) noexcept nogil
    cpdef bint is_canonical(self) noexcept
    @cython.locals(i=Py_ssize_t)
    cdef void offsets_to_indices(
        self, Py_ssize_t start, int64_t[::1] out, Py_ssize_t out_offset, Py_ssize_t count,
    ) noexcept nogil
    @cython.locals(low=Py_ssize_t, high=Py_ssize_t, middle=Py_ssize_t, middle_index=int64_t)
    cdef Py_ssize_t find_offset(self, Py_ssize_t row, int64_t index) noexcept nogil

cdef int64_t get_index(IndexLists lists, Py_ssize_t offset) noexcept nogil
@cython.locals(range_check=int64_t, index=int64_t, i=Py_ssize_t)
cdef int64_t copy_indices(
    const index_type[::1] indices, Py_ssize_t start, Py_ssize_t count, int64_t bound,
    int64_t[::1] out,
) noexcept nogil
@cython.locals(descent_count=Py_ssize_t, i=Py_ssize_t)
cdef cloned_ssize_t count_descents(
    const index_type[::1] indices, Py_ssize_t start, Py_ssize_t stop,
) noexcept nogil
@cython.locals(view=int64_t[::1], offset=Py_ssize_t, row_list=list)
cpdef concatenate_int_lists(list rows, Py_ssize_t count)

cdef class MaskRows(IndexLists):
    cdef const uint8_t[::1] flags

    cdef Py_ssize_t get_max_row_length(self, Py_ssize_t row) noexcept
    @cython.locals(size=Py_ssize_t, count=Py_ssize_t, i=Py_ssize_t)
    cdef Py_ssize_t read(self, Py_ssize_t row, int64_t[::1] out) except -1 nogil
