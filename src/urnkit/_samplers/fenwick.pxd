cimport cython

from urnkit._samplers.base cimport Sampler

cdef double SCALED_ROUNDOFF

cdef class FenwickSampler(Sampler):
    cdef double[::1] nodes, error_bounds

    @cython.locals(node=Py_ssize_t)
    cpdef rebuild(self)

    @cython.locals(node_sum=double, error_bound=double, step=Py_ssize_t)
    cdef int recompute_node(self, Py_ssize_t node) except -1

    @cython.locals(delta=double, node=Py_ssize_t, node_sum=double, error_bound=double)
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cpdef on_slot_added(self)

    @cython.locals(total=double, node=Py_ssize_t)
    cpdef double get_total(self) except? -1

    @cython.locals(step=Py_ssize_t, prefix_length=Py_ssize_t)
    cpdef Py_ssize_t find_slot(self, double target) except -1
    cpdef Py_ssize_t estimate_cost(self) except -1
