cimport cython
from libc.stdint cimport uint64_t

from urnkit._containers.transaction cimport TransactionLock
from urnkit._core.random_source cimport RandomSource, as_owned_source, restore_source, wrap_sfc64
from urnkit._core.sfc64 cimport Sfc64, derive_sfc64, restore_sfc64

cdef class Container(TransactionLock):
    cdef object __weakref__
    cdef readonly RandomSource _source
    cdef uint64_t _copy_count
    cdef Sfc64 _copy_key

    cpdef _discard_cached_variates(self, bint is_reseeded)
    cpdef _finish_init(self, RandomSource source)
    cdef _finish_copy(self, RandomSource source, bint has_new_rng)
    cdef _finish_restore(
        self, RandomSource source, uint64_t copy_count, Sfc64 copy_key, bint is_legacy,
    )
    cdef list _get_copy_key(self)
    cpdef _set_source(self, RandomSource source)
    @cython.locals(source=RandomSource, parent=Sfc64)
    cdef RandomSource _derive_source(self)

@cython.locals(owner=Container)
cdef RandomSource migrate_source(state)
