cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, as_random_source, lock_source, unlock_source
from urnkit._core.scratch cimport as_view
from urnkit._functions.batch_dispatch cimport MatrixDistribution
from urnkit._functions.distributions cimport UniformDistribution, check_weight_arguments
from urnkit._inputs.index_lists cimport IndexLists
from urnkit._inputs.populations cimport get_population_size
from urnkit._inputs.scalars cimport as_count
from urnkit._inputs.weight_matrix cimport WeightMatrix, as_weight_matrix

cdef object _empty, _INT64
cdef Py_ssize_t PADDING_INDEX

cdef tuple resolve_batch_shape(WeightMatrix matrix, n, repeats, exclude)

@cython.locals(row=Py_ssize_t)
cdef int check_rows_complete(int64_t[::1] out, Py_ssize_t k, tuple shape) except -1
