cimport cython

from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals

cdef Py_ssize_t BLOCK_SHIFT, FANOUT_SHIFT, BLOCK_SIZE, FANOUT
cdef double EMPTY_BOUND


@cython.final
cdef class MinMaxTree:
    cdef double[::1] weights, bounds
    cdef Py_ssize_t capacity, first_leaf

    @cython.locals(node=Py_ssize_t, leaf_count=Py_ssize_t)
    cdef int build_bounds(self) except -1

    @cython.locals(node=Py_ssize_t)
    cdef void widen_bounds(self, Py_ssize_t slot, double weight) noexcept

    @cython.locals(node=Py_ssize_t, work_count=Py_ssize_t)
    cdef double find_extreme(self, Py_ssize_t extreme) except -1

    @cython.locals(max_child=Py_ssize_t, child=Py_ssize_t)
    cdef Py_ssize_t find_max_child(self, Py_ssize_t node, Py_ssize_t extreme) noexcept

    @cython.locals(bound=double, child=Py_ssize_t, start=Py_ssize_t, slot=Py_ssize_t)
    cdef void tighten_bound(self, Py_ssize_t node, Py_ssize_t extreme) noexcept
