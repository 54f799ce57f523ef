cimport cython
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.scratch cimport as_view

cdef uint64_t WORD_MASK, FIBONACCI_MULTIPLIER


@cython.locals(
    slot_mask=Py_ssize_t, multiplier=uint64_t, i=Py_ssize_t, value=uint64_t, slot=Py_ssize_t,
    code=int64_t,
)
cdef tuple look_up_or_insert_values(
    const uint64_t[::1] values, int64_t[::1] codes, int64_t[::1] slots, int hash_shift,
    uint64_t[::1] unique_values, Py_ssize_t unique_count,
)
