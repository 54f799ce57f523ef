cimport cython
from libc.stdint cimport int64_t

from urnkit._containers.weighted_urn cimport WeightedUrn
from urnkit._core.scratch cimport ScratchBuffer, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.indices cimport as_excluded_row, is_boolean
from urnkit._inputs.items cimport as_item
from urnkit._samplers.base cimport Sampler

cdef object EMPTY_SLOT
cdef Py_ssize_t BATCH_SIZE, PREFETCH_THRESHOLD

cdef class SlotMappedUrn(WeightedUrn):
    cdef dict _slot_by_item
    cdef list _items, _free_slots, _boxed_slots, _removed_items
    cdef object _removed_item
    cdef int64_t[::1] _sequence_numbers
    cdef int64_t _last_sequence_number, _committed_sequence_number

    @cython.locals(i=Py_ssize_t, boxed_slot=object, slot=Py_ssize_t, step_count=Py_ssize_t)
    cdef int _assign_slots(self, Sampler sampler, list items, slots, list free_slots) except -1
    cdef int _begin(self) except -1
    cdef int _commit(self) except -1
    cdef Py_ssize_t _find_slot(self, item) except -2
    cdef Py_ssize_t _get_slot(self, item) except -1
    @cython.locals(items=list, slot_count=Py_ssize_t, has_booleans=bint, slot=Py_ssize_t)
    cdef Py_ssize_t _find_slots(self, exclude, ScratchBuffer slots) except -1
    cdef _check_boolean_items(self)
    cdef _get_item(self, int64_t slot)
    @cython.locals(i=Py_ssize_t)
    cdef _get_items(self, ScratchBuffer slots, Py_ssize_t start, Py_ssize_t stop)
    cdef _iterate_slots(self)
    @cython.locals(slot=Py_ssize_t, weight=double)
    cdef _read_next_entry(self, slots, bint include_item)
    @cython.locals(boxed_slot=object, slot=Py_ssize_t)
    cdef _convert_tally(self, ScratchBuffer counts)
    @cython.locals(slot=Py_ssize_t, boxed_slot=object)
    cdef Py_ssize_t _allocate_slot(self, item) except -1
    cdef _remove_slot(self, int64_t slot)
    @cython.locals(
        slot_view=int64_t[::1], i=Py_ssize_t, step_count=Py_ssize_t, start=Py_ssize_t,
        stop=Py_ssize_t,
    )
    cdef int _remove_slots(self, items) except -1
    @cython.locals(i=Py_ssize_t)
    cdef int _prefetch_slots(self, int64_t[::1] slots, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(urn=SlotMappedUrn)
    cpdef _copy_state_from(self, original)
