cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, make_private_source
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._kernels.binomial cimport sample_binomial, sample_hypergeometric

cdef double MAX_FLOAT

@cython.locals(i=Py_ssize_t, splitter=DrawSplitter)
cpdef sample_counts(
    const double[::1] weights, int64_t draw_count, bint replace, RandomSource source,
    int64_t[::1] counts,
)


@cython.final
cdef class DrawSplitter:
    cdef const double[::1] weights
    cdef int64_t[::1] counts
    cdef Py_ssize_t size, work
    cdef bint replace
    cdef RandomSource source
    cdef ScratchBuffer sums

    @cython.locals(node=Py_ssize_t, total=double)
    cdef int build_tree(self) except -1
    cdef double get_weight(self, Py_ssize_t node) noexcept
    @cython.locals(smaller_child=Py_ssize_t, weight=double, total=double, child_count=int64_t)
    cdef int split_draws(self, Py_ssize_t node, int64_t draw_count) except -1
