cimport cython

from urnkit._core.scratch cimport as_view
from urnkit._core.target_clones cimport cloned_void
from urnkit._inputs.weights cimport as_float64_array, check_length

ctypedef fused real:
    float
    double

cdef double INFINITY
cdef object FLOAT32, FLOAT64, _ndarray

@cython.final
@cython.freelist(4)
cdef class WeightVector:
    cdef const float[::1] float32_values
    cdef const double[::1] float64_values
    cdef readonly bint is_float32, is_log

    cdef double get_value(self, Py_ssize_t index) noexcept nogil
    cdef void read(self, Py_ssize_t start, Py_ssize_t stop, double[::1] out) noexcept nogil
    @cython.locals(zero_weight=double, total=double, value=double, count=Py_ssize_t, i=Py_ssize_t)
    cpdef Py_ssize_t count_drawable(
        self, Py_ssize_t start, Py_ssize_t stop, str label_prefix, labels,
    ) except -1

@cython.locals(i=Py_ssize_t)
cdef cloned_void copy_as_float64(
    const real[::1] values, Py_ssize_t start, Py_ssize_t stop, double[::1] out,
) noexcept nogil
@cython.locals(weight_vector=WeightVector)
cpdef WeightVector wrap_float64_view(const double[::1] float64_values, bint is_log)
@cython.locals(weight_vector=WeightVector)
cpdef WeightVector as_weight_vector(values, Py_ssize_t size, bint is_log, str label_prefix, labels)
