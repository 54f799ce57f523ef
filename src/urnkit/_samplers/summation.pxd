cimport cython

from urnkit._inputs.weights cimport sum_or_inf

cdef double MAX_FLOAT
cdef Py_ssize_t BLOCK_SIZE

cpdef double clamp_to_finite(double total) noexcept
cpdef double compute_rounding_error(double a, double b) noexcept


@cython.locals(total=double, compensation=double, start=Py_ssize_t)
cpdef double sum_compensated(const double[::1] weights, Py_ssize_t size) noexcept
