cimport cython

from urnkit._samplers.base cimport Sampler
from urnkit._samplers.summation cimport compute_rounding_error

cdef Py_ssize_t BLOCK_SIZE

cdef class PrefixSumSampler(Sampler):
    cdef double[::1] prefix_sums
    cdef Py_ssize_t valid_count
    cdef double valid_sum, compensation
    cdef bint is_stale

    cpdef rebuild(self)
    cdef int invalidate_sums(self) except -1
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cpdef on_slot_added(self)

    @cython.locals(
        weights=double[::1], prefix_sums=double[::1], valid_sum=double, compensation=double,
        block_sum=double, slot=Py_ssize_t, stop=Py_ssize_t,
    )
    cdef int update_sums(self) except -1
    cpdef double get_total(self) except? -1

    @cython.locals(low=Py_ssize_t, length=Py_ssize_t, half=Py_ssize_t)
    cpdef Py_ssize_t find_slot(self, double target) except -1
