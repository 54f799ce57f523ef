cimport cython
from libc.stdint cimport int64_t, uint64_t

cdef Py_ssize_t MAX_POOLED_LENGTH
cdef uint64_t HASH_MULTIPLIER
cdef bint FREE_THREADED

@cython.final
cdef class ScratchBuffer:
    cdef readonly object int_array, float_array
    cdef readonly int64_t[::1] ints
    cdef readonly uint64_t[::1] words
    cdef readonly double[::1] floats
    cdef object cached_prefix
    cdef Py_ssize_t hash_mask
    cdef bint is_pooled
    cdef ScratchBuffer next_free

    cdef int set_array(self, array, bint is_pooled) except -1
    cdef int reserve(self, Py_ssize_t length) except -1 nogil
    cdef int reallocate(self, Py_ssize_t length) except -1 with gil
    cpdef get_float_prefix(self, Py_ssize_t length)
    @cython.locals(bucket=Py_ssize_t)
    cdef bint add(self, int64_t index) noexcept
    @cython.locals(pool=ScratchPool)
    cpdef release(self)

@cython.final
cdef class ScratchPool:
    cdef ScratchBuffer head

cdef ScratchPool _shared_pool

cdef ScratchPool get_pool()
cpdef as_view(array)
cpdef allocate_aligned(Py_ssize_t length)
@cython.locals(pool=ScratchPool, scratch=ScratchBuffer)
cpdef ScratchBuffer acquire_scratch(Py_ssize_t length)
@cython.locals(bucket_count=Py_ssize_t, ints=int64_t[::1], i=Py_ssize_t)
cpdef ScratchBuffer acquire_index_set(Py_ssize_t capacity)
@cython.locals(words=uint64_t[::1], i=Py_ssize_t)
cpdef ScratchBuffer acquire_bitset(Py_ssize_t bit_count)
