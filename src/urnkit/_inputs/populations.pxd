cimport cython
from libc.stdint cimport int64_t

from urnkit._core.scratch cimport as_view
from urnkit._inputs.scalars cimport as_count

cdef object MAX_INT64, _ndarray

cdef bint is_common_type(population) noexcept
cdef bint is_integer_scalar(population) except -1
cdef bint is_opaque_array(population) except -1
cpdef bint is_mapping(population) except -1
@cython.locals(size=object)
cpdef int64_t get_population_size(population, weights) except -1
@cython.locals(i=Py_ssize_t)
cpdef list gather_list(population, int64_t[::1] indices, Py_ssize_t k)
cpdef gather_items(population, indices)
