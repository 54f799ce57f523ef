cimport cython
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource, word_to_uniform
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._kernels.rejection cimport sample_with_replacement
from urnkit._kernels.thresholds cimport should_use_temporary_alias_table
from urnkit._kernels.uniform cimport sample_by_fisher_yates
from urnkit._samplers.base cimport Sampler

cdef class StratifiedSource(RandomSource):
    cdef RandomSource parent
    cdef ScratchBuffer strata
    cdef Py_ssize_t stratum_count, used_count

    cpdef uint64_t next_word(self) except? 0
    @cython.locals(i=Py_ssize_t)
    cpdef fill_words(self, uint64_t[::1] words, Py_ssize_t count)

@cython.locals(stratum=int64_t, fraction=double, high_bits=uint64_t)
cdef uint64_t scale_to_next_stratum(StratifiedSource source, uint64_t word) noexcept

@cython.locals(stratified_source=StratifiedSource)
cpdef sample_stratified(Sampler sampler, Py_ssize_t k, RandomSource source, int64_t[::1] out)
