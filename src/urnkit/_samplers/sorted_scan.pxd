cimport cython
from libc.stdint cimport int64_t

from urnkit._core.scratch cimport as_view
from urnkit._samplers.base cimport Sampler
from urnkit._samplers.summation cimport compute_rounding_error

cdef Py_ssize_t MAX_RUN_LENGTH

cdef class SortedScanSampler(Sampler):
    cdef object entries, fixed_point_total

    cpdef rebuild(self)
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cpdef double get_total(self) except? -1

    @cython.locals(prefix_sum=double, compensation=double, negated_weight=double)
    cpdef Py_ssize_t find_slot(self, double target) except -1

@cython.locals(total=object, index=Py_ssize_t, ulp=double, significand_sum=int64_t)
cdef sum_descending(const double[::1] weights)
