cimport cython
from libc.stdint cimport uint8_t, uint64_t

from urnkit._core.scratch cimport as_view


@cython.locals(match_count=Py_ssize_t, i=Py_ssize_t)
cdef Py_ssize_t filter_by_prefix(
    const uint64_t[::1] words, const uint8_t[::1] is_target_prefix, int shift, uint64_t[::1] output,
) noexcept
