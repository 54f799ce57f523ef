cimport cython
from libc cimport math
from libc.stdint cimport int64_t

from urnkit._containers.base cimport Container
from urnkit._containers.transaction cimport begin_transaction, commit_transaction
from urnkit._core.scratch cimport as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.populations cimport is_mapping
from urnkit._inputs.scalars cimport as_count, as_weight
from urnkit._inputs.weights cimport check_each_weight

cdef double INFINITY
cdef object _END, heappush, heapreplace

cdef class ReservoirCore(Container):
    cdef object _k, _first_word
    cdef list _heap, _evicted_entries
    cdef tuple _stream_ids, _old_stream_state
    cdef bint _is_stream_registered
    cdef int64_t _seen_count, _old_seen_count, _skipped_count
    cdef double _gap, _gap_compensation, _rate, _total_weight, _old_total_weight

    cpdef _discard_cached_variates(self, bint is_reseeded)
    cdef int _begin(self) except -1
    cdef int _commit(self) except -1
    cdef int _register_stream(self) except -1
    @cython.locals(variate=double, max_log_key=double)
    cdef int _sample_jump(self) except -1
    @cython.locals(total_weight=double, seen_count=int64_t, owns_transaction=bint)
    cdef int _offer_item(self, item, double weight) except -1
    @cython.final
    @cython.locals(scaled_weight=double, new_gap=double)
    cdef bint _try_skip_weight(self, double weight) noexcept
    @cython.locals(remaining_gap=double, log_variate=double)
    cdef int _insert_item(self, item, double weight) except -1
    cdef int _push_entry(self, tuple entry) except -1
    @cython.locals(whole_gap=Py_ssize_t)
    cdef Py_ssize_t _get_skippable_count(self) except -1
    @cython.locals(seen_count=int64_t)
    cdef int _record_skipped_items(self, Py_ssize_t item_count) except -1
    @cython.locals(index=Py_ssize_t, skip_count=Py_ssize_t, step_count=Py_ssize_t)
    cdef _consume_unweighted(self, items)
    cdef int _skip_items(self, iterator, Py_ssize_t item_count) except -1
    @cython.locals(is_callable=bint, weight=double, step_count=Py_ssize_t)
    cdef _consume_weighted(self, items, weights)
