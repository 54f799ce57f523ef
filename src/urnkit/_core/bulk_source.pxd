from libc.stdint cimport uint64_t

from urnkit._core.random_source cimport PerThreadSource, RandomSource
from urnkit._core.scratch cimport as_view
from urnkit._core.sfc64 cimport fill_words_from_lanes, get_lane_count

cdef Py_ssize_t MIN_BULK_WORD_COUNT
cdef object _UINT64

cdef class LaneSource(RandomSource):
    cdef RandomSource parent
    cdef uint64_t[::1] state

    cpdef uint64_t next_word(self) except? 0
    cpdef fill_words(self, uint64_t[::1] words, Py_ssize_t count)

cpdef RandomSource derive_bulk_source(RandomSource source, Py_ssize_t word_count)
