cimport cython

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport as_view
from urnkit._core.target_clones cimport cloned_ssize_t, cloned_void

cdef double INFINITY, MIN_SHIFTED_LOG_WEIGHT, NEGLIGIBLE_LOG_WEIGHT
cdef Py_ssize_t UNIFORM_CHUNK_SIZE

@cython.locals(max0=double, max1=double, max2=double, max3=double, start=Py_ssize_t, i=Py_ssize_t)
cpdef double find_max_log_weight(const double[::1] log_weights, Py_ssize_t size) noexcept nogil

@cython.locals(count=Py_ssize_t, i=Py_ssize_t)
cdef cloned_ssize_t count_nans(const double[::1] log_weights, Py_ssize_t size) noexcept nogil

@cython.locals(count=Py_ssize_t, i=Py_ssize_t)
cdef cloned_ssize_t count_above(
    double[::1] log_weights, Py_ssize_t size, double shift, double threshold,
) noexcept nogil

@cython.locals(count=Py_ssize_t)
cdef bint has_enough_significant(
    double[::1] log_weights, Py_ssize_t size, double shift, Py_ssize_t k,
) noexcept nogil

cpdef bint try_shift_log_weights(
    double[::1] log_weights, Py_ssize_t size, double max_log_weight, Py_ssize_t k,
) noexcept nogil

@cython.locals(negligible=double, infinity=double, shifted=double, i=Py_ssize_t)
cdef cloned_void shift_log_weights(
    double[::1] log_weights, Py_ssize_t size, double shift,
) noexcept nogil

@cython.locals(tier_size=Py_ssize_t, next_max=double, is_separate=bint, i=Py_ssize_t)
cpdef Py_ssize_t shift_first_tier(
    double[::1] log_weights, Py_ssize_t size, double max_log_weight, Py_ssize_t k,
) noexcept nogil

@cython.locals(view=double[::1], start=Py_ssize_t)
cpdef generate_log_exponentials(RandomSource source, Py_ssize_t count)
