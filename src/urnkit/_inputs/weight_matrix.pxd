cimport cython
from libc.stdint cimport int64_t

from urnkit._inputs.index_lists cimport IndexLists
from urnkit._inputs.weight_vector cimport WeightVector, as_weight_vector
from urnkit._inputs.weights cimport has_rows

cdef object _ndarray

@cython.final
cdef class WeightMatrix:
    cdef WeightVector values
    cdef IndexLists columns
    cdef tuple shape, csr_arrays
    cdef readonly int64_t size
    cdef bint is_shared

    cdef int set_csr_arrays(self, tuple csr_arrays) except -1
    cdef bint are_rows_canonical(self, Py_ssize_t start_row, Py_ssize_t stop_row) noexcept nogil
    cdef int canonicalize(self) except -1
    cdef Py_ssize_t get_row_start(self, Py_ssize_t row) noexcept nogil
    cdef Py_ssize_t get_row_length(self, Py_ssize_t row) noexcept nogil
    cpdef Py_ssize_t count_drawable(self, Py_ssize_t row) except -1

cpdef WeightMatrix as_weight_matrix(weights, int64_t size, bint is_log)
cdef WeightMatrix wrap_sparse_matrix(weights, int64_t size, bint is_log)
@cython.locals(shape=tuple, last_axis=Py_ssize_t)
cdef tuple get_batch_shape(array, int64_t size)
