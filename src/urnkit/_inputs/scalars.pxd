cimport cython

cdef double INFINITY
cdef set NUMPY_NUMBER_TYPES

cpdef as_count(value, str name)
cpdef bint is_native_number(value) except -1
@cython.locals(number=double)
cpdef double as_float(value, str label_prefix, label) except? -1
@cython.locals(weight=double)
cpdef double as_weight(value, str label_prefix, label) except -1
