cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport acquire_scratch, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.index_lists cimport IndexLists
from urnkit._kernels.rejection cimport sample_distinct
from urnkit._samplers.base cimport Sampler

cdef Py_ssize_t PADDING_INDEX, BUFFER_LENGTH, NO_ROW
cdef Py_ssize_t FALLBACK_SETUP_TRIALS, FALLBACK_TRIALS_PER_ITEM


@cython.final
cdef class SharedTableSampler:
    cdef object weights, sampler_class, ranking
    cdef int64_t[::1] ranking_view, buffered_draws, buffered_counts, marking_rows
    cdef Py_ssize_t rank_step
    cdef list tables
    cdef Sampler tree

    @cython.locals(
        marked=int64_t[::1], excluded_count=Py_ssize_t, work=Py_ssize_t, row=Py_ssize_t,
        sampled_count=Py_ssize_t,
    )
    cpdef sample_rows(
        self, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded, RandomSource source,
        int64_t[::1] out,
    )

    @cython.locals(
        marked=int64_t[::1], excluded_count=Py_ssize_t, work=Py_ssize_t, row=Py_ssize_t,
        sampled_count=Py_ssize_t, target_count=Py_ssize_t, out_offset=Py_ssize_t, i=Py_ssize_t,
        has_incomplete_row=bint,
    )
    cpdef bint extend_rows(
        self, int64_t[::1] tier, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded,
        RandomSource source, int64_t[::1] out,
    ) except -1

    @cython.locals(excluded_count=Py_ssize_t, i=Py_ssize_t)
    cdef Py_ssize_t mark_exclusions(
        self, Py_ssize_t row, IndexLists excluded, int64_t[::1] marked,
    ) except -1

    @cython.locals(
        trial_count=Py_ssize_t, rank=Py_ssize_t, table=Py_ssize_t, base_limit=Py_ssize_t,
        index=Py_ssize_t,
    )
    cdef Py_ssize_t sample_from_tables(
        self, Py_ssize_t row, Py_ssize_t sampled_count, Py_ssize_t k, Py_ssize_t excluded_count,
        RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -1

    @cython.locals(sampler=Sampler, start=Py_ssize_t)
    cdef int refill_buffer(self, Py_ssize_t table, RandomSource source) except -1

    @cython.locals(
        tree=Sampler, marked_count=Py_ssize_t, stop=Py_ssize_t, index=Py_ssize_t, i=Py_ssize_t,
    )
    cdef int sample_from_tree(
        self, Py_ssize_t row, Py_ssize_t sampled_count, Py_ssize_t k, int64_t[::1] marked,
        Py_ssize_t excluded_count, RandomSource source, int64_t[::1] out, Py_ssize_t out_offset,
    ) except -1

    cdef Sampler get_full_tree(self)
