cimport cython
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource, word_to_target, words_to_targets
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, allocate_aligned, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._samplers.base cimport Sampler, decrement_weight, store_weights

cdef Py_ssize_t BATCH_SIZE, CHUNK_SIZE, PREFETCH_THRESHOLD
cdef bint COMPILED

cdef class SumTreeSampler(Sampler):
    cdef double[::1] sums
    cdef Py_ssize_t[32] level_offsets, level_sizes
    cdef Py_ssize_t root_level, root_offset
    cdef double prefetch_sink

    @cython.locals(
        level_count=Py_ssize_t, level=Py_ssize_t, level_size=Py_ssize_t, padded_size=Py_ssize_t,
    )
    cpdef rebuild(self)
    cpdef grow_capacity(self)
    cpdef Py_ssize_t estimate_cost(self) except -1
    cpdef double get_total(self) except? -1

    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)

    @cython.locals(start=Py_ssize_t, stop=Py_ssize_t, work_count=Py_ssize_t)
    cpdef write_weights(self, int64_t[::1] slots, const double[::1] weights, Py_ssize_t count)

    @cython.locals(i=Py_ssize_t, level=Py_ssize_t, node=Py_ssize_t)
    cdef void update_batch_ancestors(
        self, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop,
    ) noexcept

    @cython.locals(
        level_offset=Py_ssize_t, level_size=Py_ssize_t, node=Py_ssize_t, padding_offset=Py_ssize_t,
    )
    cdef void recompute_level(self, Py_ssize_t level) noexcept

    @cython.locals(group=Py_ssize_t)
    cpdef Py_ssize_t find_slot(self, double target) except -1
    cpdef Py_ssize_t sample_slot(self, RandomSource source) except -1

    @cython.locals(i=Py_ssize_t)
    cpdef sample_slots(
        self, RandomSource source, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop,
    )

    @cython.locals(
        work_count=Py_ssize_t, word_count=Py_ssize_t, root_sum=double, i=Py_ssize_t,
        slot=Py_ssize_t,
    )
    cpdef decrement_random_slots(self, RandomSource source, double decrement, Py_ssize_t count)


@cython.locals(node_sum=double, level=Py_ssize_t, node=Py_ssize_t, offset=Py_ssize_t)
cpdef void update_ancestors(SumTreeSampler tree, Py_ssize_t slot) noexcept


@cython.locals(child=Py_ssize_t, node=Py_ssize_t)
cdef inline (Py_ssize_t, double) descend_level(
    double[::1] sums, Py_ssize_t level_offset, Py_ssize_t level_size, Py_ssize_t parent,
    double target,
) noexcept


@cython.locals(node=Py_ssize_t, level=Py_ssize_t)
cpdef (Py_ssize_t, double) find_group(SumTreeSampler tree, double target) noexcept


@cython.locals(
    sums=double[::1], i=Py_ssize_t, level=Py_ssize_t, level_offset=Py_ssize_t,
    level_size=Py_ssize_t,
)
cpdef void find_groups(
    SumTreeSampler tree, double[::1] targets, int64_t[::1] groups, Py_ssize_t count,
) noexcept


@cython.locals(i=Py_ssize_t, total=double)
cdef double prefetch_children(
    double[::1] values, Py_ssize_t level_offset, int64_t[::1] parents, Py_ssize_t count,
) noexcept


@cython.locals(group=Py_ssize_t, target=double)
cdef Py_ssize_t word_to_slot(SumTreeSampler tree, uint64_t word) except -1


@cython.locals(slot=Py_ssize_t)
cpdef Py_ssize_t find_leaf(SumTreeSampler tree, Py_ssize_t group, double target) noexcept


@cython.locals(slot=Py_ssize_t)
cpdef Py_ssize_t find_nearest_leaf(SumTreeSampler tree, Py_ssize_t group, double target) except -1

cpdef double sum_children(SumTreeSampler tree, Py_ssize_t level, Py_ssize_t node) noexcept
cdef double sum_siblings(double[::1] values, Py_ssize_t start) noexcept
cdef double sum_with_siblings(double[::1] values, Py_ssize_t offset, double value) noexcept
cdef Py_ssize_t find_child(double[::1] values, Py_ssize_t start, double target) noexcept


@cython.locals(prefix_sums=double[4])
cdef double sum_preceding_siblings(double[::1] values, Py_ssize_t start, Py_ssize_t child) noexcept
