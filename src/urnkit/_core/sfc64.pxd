cimport cython
from libc.stdint cimport uint64_t

from urnkit._core cimport bitgen
from urnkit._core.target_clones cimport cloned_void

cdef uint64_t WARM_UP_STEP_COUNT
cdef bint COMPILED

@cython.final
@cython.freelist(4)
cdef class Sfc64:
    cdef uint64_t a, b, c, counter

    @cython.locals(word=uint64_t)
    cdef uint64_t next_word(self) noexcept nogil
    @cython.locals(a=uint64_t, b=uint64_t, c=uint64_t, counter=uint64_t, i=Py_ssize_t)
    cdef void fill_words(
        self, uint64_t[::1] words, Py_ssize_t offset, Py_ssize_t count,
    ) noexcept nogil
    cpdef list get_state(self)

@cython.locals(word=uint64_t, rotated_c=uint64_t)
cdef (uint64_t, uint64_t, uint64_t, uint64_t) advance_state(
    uint64_t a, uint64_t b, uint64_t c, uint64_t counter,
) noexcept nogil
cpdef Sfc64 make_sfc64(uint64_t a, uint64_t b, uint64_t c)
@cython.locals(a=uint64_t, b=uint64_t)
cpdef Sfc64 derive_sfc64(Sfc64 parent, uint64_t index)
@cython.locals(counter=uint64_t, _=uint64_t, stream=Sfc64)
cdef Sfc64 warm_up_stream(uint64_t a, uint64_t b, uint64_t c, uint64_t step_count)
@cython.locals(stream=Sfc64)
cpdef Sfc64 restore_sfc64(list state)

cpdef Py_ssize_t get_lane_count() noexcept nogil
cpdef fill_words_from_lanes(uint64_t[::1] state, uint64_t[::1] words, Py_ssize_t count)
@cython.locals(lane_count=Py_ssize_t, step=Py_ssize_t, lane=Py_ssize_t)
cdef cloned_void advance_lanes(
    uint64_t[::1] state, uint64_t[::1] words, Py_ssize_t count,
) noexcept nogil
@cython.locals(
    stride=Py_ssize_t, a=Py_ssize_t, b=Py_ssize_t, c=Py_ssize_t, counter=Py_ssize_t, word=uint64_t,
)
cdef uint64_t advance_lane(uint64_t[::1] state, Py_ssize_t lane) noexcept nogil
