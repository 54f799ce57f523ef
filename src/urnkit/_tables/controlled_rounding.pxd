cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals


@cython.locals(graph=FractionGraph, work_count=Py_ssize_t, cell=int64_t)
cpdef round_fractions(numerators, int64_t denominator, RandomSource source)


@cython.final
cdef class FractionGraph:
    cdef int64_t row_count, column_count, denominator
    cdef int64_t[::1] numerators, edges, edge_ends, path_vertices, path_edges, path_offsets

    cdef bint is_fractional(self, int64_t cell) noexcept

    @cython.locals(vertex=int64_t, edge=int64_t, path_length=Py_ssize_t, offset=Py_ssize_t)
    cdef Py_ssize_t cancel_next_cycle(self, int64_t cell, RandomSource source) except -1

    @cython.locals(top=Py_ssize_t)
    cdef int64_t find_next_edge(self, int64_t vertex, int64_t incoming_edge) noexcept

    @cython.locals(
        max_increase=int64_t, max_decrease=int64_t, i=Py_ssize_t, first=int64_t, second=int64_t,
        should_increase=bint, change=int64_t,
    )
    cdef int cancel_cycle(self, Py_ssize_t start, Py_ssize_t stop, RandomSource source) except -1
