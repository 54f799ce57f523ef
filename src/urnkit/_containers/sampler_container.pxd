cimport cython
from libc.stdint cimport int64_t

from urnkit._containers.base cimport Container
from urnkit._containers.transaction cimport begin_transaction, commit_transaction
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._inputs.weights cimport check_weights, read_weights
from urnkit._kernels.dispatch cimport sample_distinct_slots
from urnkit._kernels.rejection cimport restore_logged_weights, zero_logged_weights
from urnkit._samplers.base cimport Sampler, allocate_sampler, round_unit_count

cdef double FULL_DECREMENT, MAX_UNIT_COUNT
cdef Py_ssize_t MAX_INSERTION_SORT_LENGTH
cdef dict SAMPLER_CLASSES

cdef class SamplerContainer(Container):
    cdef readonly Sampler _sampler
    cdef str _method_name

    cdef Py_ssize_t _get_slot(self, item) except -1
    cdef Py_ssize_t _find_slots(self, exclude, ScratchBuffer slots) except -1
    cdef _compute_probability(self, item)
    cdef _get_item(self, int64_t slot)
    cdef _get_items(self, ScratchBuffer slots, Py_ssize_t start, Py_ssize_t stop)
    cdef _convert_tally(self, ScratchBuffer counts)
    cdef _remove_slot(self, int64_t slot)
    cdef int _remove_slots(self, items) except -1
    cdef int _begin(self) except -1
    cdef int _commit(self) except -1

    cdef int _init_sampler(
        self, method, weights, Py_ssize_t size, str label_prefix, labels,
    ) except -1
    @cython.locals(urn=SamplerContainer)
    cpdef _copy_state_from(self, original)
    cdef int _check_drawable(self, k, distinct_count, Py_ssize_t excluded_count) except -1
    cdef int _begin_excluding(
        self, ScratchBuffer slots, Py_ssize_t excluded_count, Py_ssize_t k,
    ) except -1
    cdef int _commit_excluding(self, Py_ssize_t excluded_count) except -1
    @cython.locals(weights=ScratchBuffer, i=Py_ssize_t)
    cdef ScratchBuffer _copy_weights(self, ScratchBuffer excluded, Py_ssize_t excluded_count)
    @cython.locals(sampler=Sampler, lower_bound=double, i=Py_ssize_t)
    cdef _check_unit_count(self, k, ScratchBuffer excluded, Py_ssize_t excluded_count)
    @cython.locals(slots=ScratchBuffer, offset=Py_ssize_t)
    cdef _take_batch(self, k, exclude, bint is_single)
    @cython.locals(unit_count=double, max_unit_count=double, slot=Py_ssize_t, weight=double)
    cdef int _round_to_units(self, double[::1] weights, n) except -1
    @cython.locals(
        slot_count=Py_ssize_t, excluded_count=Py_ssize_t, previous_slot=int64_t, slot=int64_t,
        i=Py_ssize_t,
    )
    cdef Py_ssize_t _resolve_exclusions(self, exclude, ScratchBuffer slots) except -1
    @cython.locals(offset=Py_ssize_t)
    cdef Py_ssize_t _sample_excluding(self, k, exclude, ScratchBuffer slots) except -1
    cdef Py_ssize_t _sample_slot_excluding(self, exclude) except -1
    @cython.locals(slots=ScratchBuffer, offset=Py_ssize_t)
    cdef _draw_batch(self, k, exclude)
    cdef double _get_extreme_weight(self, Py_ssize_t extremum) except -1

cdef detach_range(ScratchBuffer buffer, Py_ssize_t start, Py_ssize_t stop)
cpdef reserve_after_prefix(ScratchBuffer slots, Py_ssize_t prefix_length, k)
@cython.locals(i=Py_ssize_t, j=Py_ssize_t, slot=int64_t)
cdef sort_slots(ScratchBuffer slots, Py_ssize_t count)
cdef as_method_name(name)
cpdef Sampler build_sampler(str method, weights, Py_ssize_t size, str label_prefix, labels)
