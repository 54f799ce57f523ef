cimport cython
from libc.stdint cimport uint64_t

from urnkit._core cimport bitgen
from urnkit._core.scratch cimport ScratchBuffer
from urnkit._core.target_clones cimport cloned_void
from urnkit._inputs.weight_vector cimport WeightVector, real

cdef double MIN_FIXED_POINT, MAX_FIXED_POINT, FIXED_POINT_BIAS, LOG2_E
cdef bint COMPILED
cdef uint64_t MANTISSA_MASK

cpdef void compute_exp_bounds(
    WeightVector log_weights, Py_ssize_t start, Py_ssize_t stop, double shift,
    ScratchBuffer scratch,
) noexcept nogil

cpdef void compute_exp_bounds_in_place(ScratchBuffer scratch, Py_ssize_t count) noexcept nogil

cdef void write_bounds_with_numpy(
    ScratchBuffer scratch, Py_ssize_t count, double shift,
) noexcept with gil

@cython.locals(
    lower=double, upper=double, log2_e=double, mantissa_mask=uint64_t, bias=double,
    fixed_point=double, mantissa=uint64_t, i=Py_ssize_t,
)
cdef cloned_void write_bounds(
    const real[::1] log_weights, Py_ssize_t start, Py_ssize_t stop, double shift, double[::1] out,
) noexcept nogil
