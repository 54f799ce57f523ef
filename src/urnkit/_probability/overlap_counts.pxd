cimport cython

@cython.locals(new_table=dict, step_count=Py_ssize_t)
cdef tuple add_group(
    dict table, list binomials, increment, overflow_flags, count_bits, coefficient_bits,
    polynomial_mask, Py_ssize_t max_steps,
)
@cython.locals(new_table=dict)
cdef dict eliminate_category(dict table, shift, count_bits, bias, allowed)
