cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, word_to_target, words_to_targets
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._samplers.base cimport Sampler, compute_grown_capacity
from urnkit._samplers.sum_tree cimport (
    SumTreeSampler, find_group, find_groups, find_leaf, find_nearest_leaf, sum_children,
    update_ancestors,
)

cdef Py_ssize_t BATCH_SIZE, MAX_EAGER_SIZE
cdef double FULL_DECREMENT

cdef class LazySumTreeSampler(SumTreeSampler):
    cdef int64_t[::1] pending_slots
    cdef Py_ssize_t pending_count
    cdef double stale_weight
    cdef bint needs_rebuild

    cpdef rebuild(self)
    cpdef grow_capacity(self)
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cpdef write_weights(self, int64_t[::1] slots, const double[::1] weights, Py_ssize_t count)
    cpdef Py_ssize_t find_slot(self, double target) except -1
    cpdef Py_ssize_t sample_slot(self, RandomSource source) except -1
    cpdef sample_slots(
        self, RandomSource source, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop,
    )
    cpdef double get_total(self) except? -1

    @cython.locals(slot=Py_ssize_t, group=Py_ssize_t, target=double)
    cdef Py_ssize_t decrement_random_slot(self, RandomSource source, double decrement) except -1

    @cython.locals(
        word_offset=Py_ssize_t, word_count=Py_ssize_t, work_count=Py_ssize_t, root_sum=double,
        flush_interval=Py_ssize_t, trial_count=Py_ssize_t, pending_count=Py_ssize_t,
    )
    cpdef decrement_random_slots(self, RandomSource source, double decrement, Py_ssize_t count)

    @cython.locals(i=Py_ssize_t, slot=Py_ssize_t, stale_limit=double, pending_limit=Py_ssize_t)
    cdef Py_ssize_t run_trials(
        self, ScratchBuffer groups, ScratchBuffer targets, Py_ssize_t count,
    ) except -1

cdef inline int flush_updates(LazySumTreeSampler tree) except -1


@cython.locals(slot=Py_ssize_t)
cdef inline Py_ssize_t run_trial(LazySumTreeSampler tree, Py_ssize_t group, double target) except -2

cdef void zero_leaf(LazySumTreeSampler tree, Py_ssize_t slot) noexcept
cdef bint needs_flush(
    LazySumTreeSampler tree, double stale_limit, Py_ssize_t pending_limit,
) noexcept
cdef double compute_stale_limit(LazySumTreeSampler tree) noexcept
cdef Py_ssize_t compute_pending_limit(Py_ssize_t size) noexcept
