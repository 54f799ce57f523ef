cimport cython
from libc.stdint cimport int64_t

from urnkit._core.bulk_source cimport derive_bulk_source
from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport acquire_index_set
from urnkit._core.signal_polling cimport poll_signals
from urnkit._samplers.base cimport Sampler

cdef Py_ssize_t BATCH_SIZE
cdef double MAX_REJECTION_RATE

@cython.locals(start=Py_ssize_t, work=Py_ssize_t)
cpdef sample_with_replacement(Sampler sampler, Py_ssize_t k, RandomSource source, int64_t[::1] out)

@cython.locals(table=Sampler)
cpdef sample_by_alias_table(Sampler sampler, Py_ssize_t k, RandomSource source, int64_t[::1] out)

@cython.locals(
    batch_size=Py_ssize_t, work=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t, i=Py_ssize_t,
    slot=Py_ssize_t, sampled_weight=double, total=double,
)
cpdef sample_distinct(
    Sampler sampler, Py_ssize_t sampled_count, Py_ssize_t k, RandomSource source, int64_t[::1] out,
)

@cython.locals(work=Py_ssize_t, i=Py_ssize_t)
cpdef zero_logged_weights(Sampler sampler, Py_ssize_t count)

cpdef restore_logged_weights(Sampler sampler, Py_ssize_t count)
