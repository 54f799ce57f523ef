cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport (
    ScratchBuffer, acquire_bitset, acquire_index_set, acquire_scratch, as_view,
)
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.index_lists cimport index_type

cdef Py_ssize_t CHUNK_SIZE, MAX_POOLED_LENGTH, LOG2_MAX_BITS_PER_DRAW

@cython.locals(
    use_bitset=bint, seen=ScratchBuffer, end_offset=Py_ssize_t, work=Py_ssize_t, start=Py_ssize_t,
    stop=Py_ssize_t, i=Py_ssize_t,
)
cpdef Py_ssize_t sample_by_rejection(
    int64_t size, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
) except -2

@cython.locals(
    write_offset=Py_ssize_t, low_bit=uint64_t, i=Py_ssize_t, index=int64_t, word=uint64_t,
    bit=uint64_t,
)
cdef Py_ssize_t remove_duplicates(
    int64_t[::1] out, Py_ssize_t start, Py_ssize_t stop, uint64_t[::1] bitset,
) except -1

@cython.locals(narrow_indices=int32_t[::1], indices=int64_t[::1], i=Py_ssize_t)
cpdef Py_ssize_t sample_by_fisher_yates(
    int64_t size, Py_ssize_t k, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
) except -2

@cython.locals(
    start=Py_ssize_t, stop=Py_ssize_t, work=Py_ssize_t, i=Py_ssize_t, swap_position=Py_ssize_t,
)
cdef int swap_indices(
    index_type[::1] remaining_indices, int64_t size, Py_ssize_t k, RandomSource source,
    int64_t[::1] out, Py_ssize_t out_offset,
) except -1
