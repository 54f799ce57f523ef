from urnkit._inputs.index_lists cimport concatenate_int_lists
from urnkit._inputs.items cimport as_item, as_item_list

cdef object _ndarray, _bool, _integer

cpdef as_row(values)
cpdef as_excluded_row(exclude)
cpdef as_indices(row, str name)
cpdef bint is_int_list(list values) except -1
cpdef bint is_boolean(value) except -1
cdef as_index(value, Py_ssize_t row, tuple shape, str name)
