cimport cython
from libc.stdint cimport int64_t

from urnkit._containers.sampler_container cimport build_sampler
from urnkit._containers.weighted_urn cimport WeightedUrn
from urnkit._core.random_source cimport as_owned_source
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._inputs.indices cimport as_excluded_row, as_indices, as_row
from urnkit._inputs.scalars cimport as_weight
from urnkit._inputs.weights cimport as_float64_array, check_each_weight, read_weights

cdef object _ndarray, _INT64

cdef class IndexUrnCore(WeightedUrn):
    cdef Py_ssize_t _get_slot(self, item) except -1
    cdef _parse_key(self, key)
    cdef _parse_indices(self, row, str name)
    @cython.locals(
        slot_count=Py_ssize_t, size=Py_ssize_t, index_list=list, index_view="const int64_t[::1]",
        i=Py_ssize_t, index=int64_t,
    )
    cdef Py_ssize_t _copy_slots(self, indices, ScratchBuffer slots, bint skip_absent) except -1
    cdef _get_weights(self, key)
    cdef _compute_probability(self, item)
    cdef Py_ssize_t _find_slots(self, exclude, ScratchBuffer slots) except -1
    @cython.locals(slot_count=Py_ssize_t, weight=double, i=Py_ssize_t)
    cdef int _set_weights(self, indices, value) except -1
    cdef bint _can_rebuild(self, key) except -1
    cdef int _replace_weights(self, value) except -1

cdef Py_ssize_t normalize_index(IndexUrnCore urn, Py_ssize_t index) except -1
cdef int set_slot_weight(IndexUrnCore urn, Py_ssize_t slot, double weight) except -1
cdef bint is_scalar(value) except -1
