cimport cython

from urnkit._inputs.weights cimport sum_or_inf
from urnkit._samplers.base cimport Sampler
from urnkit._samplers.summation cimport compute_rounding_error

cdef Py_ssize_t BLOCK_SIZE

cdef class LinearScanSampler(Sampler):
    @cython.locals(prefix_sum=double, compensation=double, slot=Py_ssize_t, stop=Py_ssize_t)
    cpdef Py_ssize_t find_slot(self, double target) except -1
