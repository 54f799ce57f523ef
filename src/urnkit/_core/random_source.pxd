cimport cython
from libc cimport math
from libc.stdint cimport int64_t, uint64_t

from urnkit._core cimport bitgen
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._core.sfc64 cimport Sfc64, make_sfc64, restore_sfc64
from urnkit._core.target_clones cimport cloned_ssize_t

cdef uint64_t MAX_UINT32
cdef Py_ssize_t BATCH_SIZE
cdef double MAX_FLOAT
cdef bint COMPILED, FREE_THREADED
cdef object GENERATOR_TYPES

@cython.freelist(4)
cdef class RandomSource:
    cdef bitgen.BitGen *handle
    cdef object generator, acquire_lock, release_lock
    cdef RandomSource unlocked_source
    cdef Sfc64 sfc64
    cdef bint is_native, is_owned, needs_lock
    cdef uint64_t word_count

    cdef int attach_generator(self, generator, bint is_shared) except -1
    @cython.locals(word=uint64_t)
    cpdef uint64_t next_word(self) except? 0
    cpdef fill_words(self, uint64_t[::1] words, Py_ssize_t count)
    cpdef double next_uniform(self) except -1
    cpdef double next_exponential(self) except -1
    @cython.locals(scratch=ScratchBuffer, i=Py_ssize_t)
    cpdef fill_negative_uniforms(self, double[::1] uniforms, Py_ssize_t count)
    @cython.locals(value=int64_t, shift=int)
    cpdef int64_t next_below(self, int64_t bound) except -1
    @cython.locals(value=object)
    cpdef next_below_bigint(self, bound)
    @cython.locals(
        scratch=ScratchBuffer, count=Py_ssize_t, fits_uint32=bint, i=Py_ssize_t, value=int64_t,
    )
    cpdef fill_below(
        self, int64_t[::1] out, Py_ssize_t start, Py_ssize_t stop, int64_t bound, int64_t decrement,
    )
    cpdef list generate_seed(self)

cdef class PythonSource(RandomSource):
    cdef bint overrides_only_random

    cpdef uint64_t next_word(self) except? 0
    @cython.locals(i=Py_ssize_t, new_words=uint64_t[::1])
    cpdef fill_words(self, uint64_t[::1] words, Py_ssize_t count)

cdef class PerThreadSource(RandomSource):
    cdef int attach_generator(self, generator, bint is_shared) except -1
    cdef RandomSource get_thread_source(self)
    cpdef uint64_t next_word(self) except? 0
    cpdef fill_words(self, uint64_t[::1] words, Py_ssize_t count)

cdef RandomSource DEFAULT_SOURCE, _recent_source

cdef uint64_t generate_word(RandomSource source) noexcept nogil
@cython.locals(i=Py_ssize_t)
cdef void generate_words(
    RandomSource source, uint64_t[::1] words, Py_ssize_t offset, Py_ssize_t count,
) noexcept nogil
cpdef uint64_t fetch_word(RandomSource source) except? 0 nogil
cpdef int fetch_words(
    RandomSource source, uint64_t[::1] words, Py_ssize_t offset, Py_ssize_t count,
) except -1 nogil
cdef uint64_t fetch_word_with_gil(RandomSource source) except? 0 with gil
cdef int fetch_words_with_gil(
    RandomSource source, uint64_t[::1] words, Py_ssize_t offset, Py_ssize_t count,
) except -1 with gil
cpdef RandomSource lock_source(RandomSource source)
cpdef unlock_source(RandomSource source)
@cython.locals(high_bits=int64_t)
cpdef double word_to_uniform(uint64_t word) noexcept nogil
cpdef double word_to_target(uint64_t word, double total) noexcept nogil
@cython.locals(i=Py_ssize_t)
cpdef words_to_targets(
    uint64_t[::1] words, Py_ssize_t start, Py_ssize_t count, double total, double[::1] targets,
)
@cython.locals(high_bits=int64_t)
cpdef double word_to_open_uniform(uint64_t word) noexcept
@cython.locals(low=uint64_t, high=uint64_t, remainder=uint64_t)
cdef int64_t word_to_bounded_int(uint64_t word, uint64_t bound) noexcept
@cython.locals(overflow_bits=uint64_t, low_mask=uint64_t, i=Py_ssize_t, product=uint64_t)
cdef cloned_ssize_t scale_high_halves(
    uint64_t[::1] words, Py_ssize_t count, uint64_t bound, uint64_t decrement, int64_t[::1] out,
    Py_ssize_t out_offset,
) noexcept
@cython.locals(source=RandomSource)
cpdef RandomSource as_random_source(rng)
@cython.locals(source=RandomSource)
cdef RandomSource make_numpy_source(bit_generator, bint is_shared)
@cython.locals(source=RandomSource, unlocked_source=RandomSource, a=uint64_t, b=uint64_t)
cpdef RandomSource as_owned_source(rng)
cpdef RandomSource make_private_source(list seed)
@cython.locals(source=RandomSource)
cpdef RandomSource wrap_sfc64(Sfc64 stream)
@cython.locals(source=RandomSource)
cpdef RandomSource restore_source(saved_state, bint may_be_shared)
