cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, word_to_target
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, allocate_aligned, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_ssize_t
from urnkit._samplers.min_max_tree cimport MinMaxTree
from urnkit._samplers.summation cimport sum_compensated

cdef double MAX_FLOAT, UNIT_RELATIVE_TOLERANCE, UNIT_ABSOLUTE_TOLERANCE
cdef Py_ssize_t MAX_SMALL_CAPACITY, SMALL_SPARE_LENGTH

cdef class Sampler:
    cdef public object weight_array
    cdef public double[::1] weights
    cdef double[::1] spare
    cdef public Py_ssize_t size, capacity, drawable_count
    cdef double total_upper_bound, cached_total, previous_weight
    cdef Py_ssize_t previous_size, previous_slot, logged_count
    cdef ScratchBuffer undo_log
    cdef MinMaxTree min_max_tree
    cdef int64_t[::1] log_slots

    cdef int initialize(self, Py_ssize_t size) except -1
    cdef Sampler copy(self)

    cpdef Py_ssize_t find_slot(self, double target) except -1
    cpdef rebuild(self)
    cpdef on_weight_changed(self, Py_ssize_t slot, double old_weight)
    cpdef on_slot_added(self)
    cpdef double get_total(self) except? -1
    cpdef Py_ssize_t sample_slot(self, RandomSource source) except -1

    @cython.locals(i=Py_ssize_t, work_count=Py_ssize_t)
    cpdef sample_slots(
        self, RandomSource source, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop,
    )
    cpdef Py_ssize_t estimate_cost(self) except -1
    cpdef grow_capacity(self)

    @cython.locals(spare_length=Py_ssize_t, view=double[::1], slot=Py_ssize_t)
    cpdef allocate_weights(self, Py_ssize_t capacity, Py_ssize_t copy_count)

    cpdef recompute_state(self)
    cpdef check_total(self)
    cpdef double get_extreme_weight(self, Py_ssize_t extreme) except -1
    cpdef write_weight(self, Py_ssize_t slot, double weight)

    @cython.locals(i=Py_ssize_t, work_count=Py_ssize_t, cost=Py_ssize_t)
    cpdef write_weights(self, int64_t[::1] slots, const double[::1] weights, Py_ssize_t count)

    cdef void begin_change(self) noexcept
    cpdef open_log(self, int64_t[::1] slots, Py_ssize_t count)
    cdef int log_next_weight(self) except -1

    @cython.locals(log=ScratchBuffer)
    cpdef close_log(self)

    @cython.locals(i=Py_ssize_t, slot=Py_ssize_t)
    cpdef roll_back(self)

    cdef Py_ssize_t add_slot(self) except -1
    cdef int set_weight(self, Py_ssize_t slot, double weight) except -1

    @cython.locals(_=Py_ssize_t)
    cpdef set_weights(self, int64_t[::1] slots, const double[::1] weights, Py_ssize_t count)
    cdef Py_ssize_t decrement_random_slot(self, RandomSource source, double decrement) except -1

    @cython.locals(i=Py_ssize_t, work_count=Py_ssize_t, cost=Py_ssize_t)
    cpdef decrement_random_slots(self, RandomSource source, double decrement, Py_ssize_t count)

    @cython.locals(candidate=Py_ssize_t)
    cpdef Py_ssize_t find_nearest_drawable(self, Py_ssize_t slot) except -1


@cython.locals(sampler=Sampler)
cpdef Sampler allocate_sampler(type sampler_class, Py_ssize_t size)


@cython.locals(count=Py_ssize_t, slot=Py_ssize_t)
cdef cloned_ssize_t count_positive(double[::1] weights, Py_ssize_t size) noexcept


@cython.locals(nearest=int64_t, tolerance=double)
cpdef double round_unit_count(double weight) noexcept
cpdef double decrement_weight(double weight, double decrement) noexcept
cpdef Py_ssize_t compute_grown_capacity(Py_ssize_t size) noexcept


@cython.locals(old_weight=double)
cdef inline int update_weight(Sampler sampler, Py_ssize_t slot, double weight) except -1
cdef void store_weight(Sampler sampler, Py_ssize_t slot, double weight) noexcept


@cython.locals(i=Py_ssize_t)
cpdef void store_weights(
    Sampler sampler, int64_t[::1] slots, const double[::1] weights, Py_ssize_t start,
    Py_ssize_t stop,
) noexcept
