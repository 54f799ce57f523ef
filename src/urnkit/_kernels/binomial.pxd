cimport cython
from libc cimport math
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource

cdef double SQRT_TWO_PI, MIN_BTRS_MEAN, MIN_STIRLING_ARGUMENT
cdef int64_t MAX_SEQUENTIAL_DRAWS

cpdef int64_t sample_binomial(
    int64_t trial_count, double probability, RandomSource source,
) except -1

@cython.locals(
    undrawn_count=int64_t, hit_count=int64_t, i=int64_t, probability=double, selected_count=int64_t,
)
cpdef int64_t sample_hypergeometric(
    int64_t draw_count, int64_t marked_count, int64_t unit_count, RandomSource source,
) except -1

@cython.locals(odds=double, zero_mass=double, variate=double, mass=double, count=int64_t)
cdef int64_t sample_by_inversion(
    int64_t trial_count, double probability, RandomSource source,
) except -1

@cython.locals(
    mean=double, mode=int64_t, deviation=double, a=double, b=double, centered=double,
    height=double, margin=double, offset=double, count=int64_t, alpha=double, mass_ratio=double,
)
cdef int64_t sample_by_btrs(int64_t trial_count, double probability, RandomSource source) except -1

@cython.locals(difference=double, failure_count=double, mode_failure_count=double)
cpdef double compute_log_mass_ratio(
    int64_t trial_count, double probability, int64_t count, int64_t mode,
) noexcept

@cython.locals(factorial=double, factor=double, inverse_square=double, series=double)
cdef double compute_stirling_error(double x) noexcept
