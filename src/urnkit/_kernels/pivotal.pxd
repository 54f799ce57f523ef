cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_ssize_t
from urnkit._kernels.dispatch cimport sample_uniform

cdef Py_ssize_t CHAIN_COUNT, MAX_SINGLE_CHAIN_SIZE, FINAL_CHAIN, PARALLEL_CHAINS_OFFSET
cdef Py_ssize_t MAX_RUN_LENGTH
cdef double MAX_SUM_LIMIT


@cython.final
cdef class PivotalState:
    cdef ScratchBuffer sums, sum_limits, pivots, selected_items
    cdef Py_ssize_t k, selected_count
    cdef RandomSource source

    @cython.locals(chain=Py_ssize_t)
    cdef int initialize(self, Py_ssize_t chain_count, Py_ssize_t k, RandomSource source) except -1

    cdef int release(self) except -1

    @cython.locals(new_sum=double, sum_limit=double)
    cdef int resolve_step(self, Py_ssize_t chain, int64_t item, double probability) except -1

    cdef int select_item(self, int64_t item) except -1


cdef int add_to_chain(
    PivotalState state, Py_ssize_t chain, int64_t item, double probability,
) except -1

@cython.locals(
    has_parallel_chains=bint, state=PivotalState, count=Py_ssize_t, order=ScratchBuffer,
    work=Py_ssize_t, i=Py_ssize_t, chain=Py_ssize_t, item=int64_t, probability=double,
)
cpdef sample_by_pivotal_method(
    const double[::1] weights, Py_ssize_t uncapped_count, double uncapped_total, Py_ssize_t k,
    RandomSource source,
)

@cython.locals(
    scale=double, item=Py_ssize_t, work=Py_ssize_t, stop=Py_ssize_t, position=Py_ssize_t,
    count=Py_ssize_t, chain=Py_ssize_t, pending_mask=int64_t, i=Py_ssize_t, probability=double,
)
cdef int run_parallel_chains(
    PivotalState state, const double[::1] weights, Py_ssize_t uncapped_count, double uncapped_total,
) except -1

@cython.locals(
    pending_mask=int64_t, is_pending=int64_t, i=Py_ssize_t, old_sum=double, new_sum=double,
)
cdef cloned_ssize_t accumulate_run(
    const double[::1] weights, Py_ssize_t first_item, double scale, double[::1] sums,
    double[::1] sum_limits, Py_ssize_t first_chain, Py_ssize_t count,
) noexcept
