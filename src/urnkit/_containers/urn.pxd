cimport cython

from urnkit._containers.sampler_container cimport build_sampler
from urnkit._containers.slot_map cimport SlotMappedUrn
from urnkit._core.random_source cimport as_owned_source
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._inputs.items cimport as_item, as_item_list, split_mapping
from urnkit._inputs.populations cimport is_mapping
from urnkit._inputs.scalars cimport as_weight
from urnkit._inputs.weights cimport check_each_weight, read_weights

cdef class UrnCore(SlotMappedUrn):
    @cython.locals(weight=double, slot=Py_ssize_t)
    cdef int _set_weight(self, item, value, bint allow_existing) except -1
    @cython.locals(slots=ScratchBuffer, i=Py_ssize_t, slot=Py_ssize_t)
    cdef int _set_weights(self, list items, const double[::1] weights) except -1
    @cython.locals(slot=Py_ssize_t)
    cdef tuple _pop_item(self, item, bint pop_last)
