cimport cython
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport acquire_scratch, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_void
from urnkit._samplers.base cimport Sampler
from urnkit._samplers.summation cimport clamp_to_finite, sum_compensated

cdef int64_t TOTAL_MASS

cdef class AliasSampler(Sampler):
    cdef readonly int64_t[::1] table, member_slots
    cdef double[::1] member_weights
    cdef double table_total
    cdef int64_t column_bits, column_height, removed_mass
    cdef bint is_stale, can_reuse_members, is_dense, has_removed_slots

    cpdef rebuild(self)
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cdef int update_table(self) except -1

    @cython.locals(
        column_count=Py_ssize_t, storage=int64_t[::1], member_slots=int64_t[::1],
        member_weights=double[::1], member=Py_ssize_t, i=Py_ssize_t, slot=Py_ssize_t,
    )
    cdef int build_table(self, const double[::1] weights, Py_ssize_t member_count) except -1

    @cython.locals(
        table=int64_t[::1], column_bits=int64_t, column_height=int64_t, overfull=Py_ssize_t,
        column=Py_ssize_t, underfull=Py_ssize_t,
    )
    cdef int assign_aliases(self, int64_t[::1] masses) except -1

    @cython.locals(slot=Py_ssize_t, word=uint64_t, entry=int64_t)
    cpdef Py_ssize_t sample_slot(self, RandomSource source) except -1

    @cython.locals(
        table=int64_t[::1], column_bits=int64_t, column_height=int64_t, words=uint64_t[::1],
        i=Py_ssize_t,
    )
    cpdef sample_slots(
        self, RandomSource source, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop,
    )


@cython.locals(
    remaining_mass=int64_t, scale=double, max_index=Py_ssize_t, max_mass=int64_t, mass=int64_t,
    round_up_count=int64_t, i=Py_ssize_t,
)
cdef int quantize_weights(
    const double[::1] weights, double total, int64_t[::1] masses, Py_ssize_t column_count,
) except -1


@cython.locals(i=Py_ssize_t)
cdef cloned_void select_members(
    int64_t[::1] entries, Py_ssize_t start, Py_ssize_t stop, int64_t column_bits,
    int64_t column_height, uint64_t[::1] words,
) noexcept


@cython.locals(column=int64_t, height=int64_t, alias=int64_t, threshold=int64_t)
cdef int64_t select_member(
    int64_t entry, int64_t column_bits, int64_t column_height, uint64_t word,
) noexcept
