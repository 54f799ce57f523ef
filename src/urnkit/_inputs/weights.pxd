cimport cython

from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.scalars cimport as_float, is_native_number

cdef double INFINITY
cdef object FLOAT64, CONTIGUOUS_ALIGNED, _ndarray, _ascontiguousarray

cpdef as_float64_array(values, Py_ssize_t size=*, str label_prefix=*, labels=*)
cpdef check_length(values, Py_ssize_t size, str name)
cpdef bint has_rows(values) except -1
cdef convert_list(list values, str label_prefix, labels)
@cython.locals(floats="const double[::1]")
cpdef int read_weights(values, double[::1] out, Py_ssize_t size, str label_prefix, labels) except -1
@cython.locals(index=Py_ssize_t)
cdef int read_list(
    list values, double[::1] out, Py_ssize_t size, str label_prefix, labels,
) except -1
@cython.locals(sum0=double, sum1=double, sum2=double, sum3=double, min0=double, min1=double)
cpdef double sum_or_inf(const double[::1] weights, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
@cython.locals(total=double, i=Py_ssize_t)
cpdef double check_each_weight(const double[::1] weights, str label_prefix, labels) except? -1
@cython.locals(total=double)
cpdef double check_weights(const double[::1] weights, str label_prefix=*, labels=*) except -1
