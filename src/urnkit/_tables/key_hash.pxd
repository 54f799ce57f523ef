cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals

cdef uint64_t WORD_MASK, FIRST_MULTIPLIER, SECOND_MULTIPLIER

cdef uint64_t mix_bits(uint64_t word) noexcept


@cython.locals(work_count=Py_ssize_t, i=Py_ssize_t)
cdef int fill_integer_hashes(
    const uint64_t[::1] keys, uint64_t initial_state, uint64_t final_block, uint64_t[::1] words,
) except -1


@cython.locals(
    work_count=Py_ssize_t, i=Py_ssize_t, start=int64_t, stop=int64_t, length=uint64_t,
    state=uint64_t,
)
cdef int fill_string_hashes(
    const uint8_t[::1] utf8, const int64_t[::1] offsets, uint64_t initial_state,
    uint64_t final_block, uint64_t[::1] words,
) except -1


@cython.locals(word=uint64_t, byte=uint64_t, i=Py_ssize_t)
cdef uint64_t read_little_endian(
    const uint8_t[::1] data, Py_ssize_t offset, Py_ssize_t byte_count,
) noexcept
