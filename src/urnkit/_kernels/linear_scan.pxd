cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, fetch_words, word_to_target
from urnkit._core.scratch cimport ScratchBuffer

cdef double INFINITY
cdef Py_ssize_t INVALID_WEIGHTS

@cython.locals(
    prefix_sums_offset=Py_ssize_t, words_offset=Py_ssize_t, drawable_count=Py_ssize_t,
    draw=Py_ssize_t, index=Py_ssize_t, i=Py_ssize_t, total=double, min_weight=double, weight=double,
    target=double,
)
cpdef Py_ssize_t sample_by_linear_scan(
    Py_ssize_t size, Py_ssize_t k, RandomSource source, ScratchBuffer scratch, int64_t[::1] out,
    Py_ssize_t out_offset,
) except -2 nogil
