cimport cython

cpdef as_item(value)
@cython.locals(i=Py_ssize_t)
cpdef list as_item_list(values)
cpdef tuple split_mapping(mapping, weights)
