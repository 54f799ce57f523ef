cimport cython

from urnkit._containers.slot_map cimport SlotMappedUrn

@cython.final
cdef class EntryIterator:
    cdef SlotMappedUrn urn
    cdef object slots
    cdef bint include_items
