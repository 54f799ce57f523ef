cimport cython
from libc.stdint cimport uint64_t

from urnkit._core cimport bitgen
from urnkit._core.scratch cimport ScratchBuffer
from urnkit._core.target_clones cimport cloned_void

cdef bint COMPILED

cpdef apply_log1p(ScratchBuffer values, Py_ssize_t count)

@cython.locals(i=Py_ssize_t)
cdef cloned_void replace_with_log1p(double[::1] values, Py_ssize_t count) noexcept nogil

@cython.locals(
    rounded_sum=double, rounding_error=double, biased_exponent=uint64_t, power=double,
    exponent_bits=uint64_t, exponent=double, s=double, s2=double, s4=double, odd_terms=double,
    even_terms=double,
)
cdef inline double compute_log1p(double x) noexcept nogil
