cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, make_private_source
from urnkit._core.scratch cimport as_view
from urnkit._functions.batch_rows cimport RowBlockSampler
from urnkit._functions.distributions cimport UniformDistribution
from urnkit._inputs.index_lists cimport IndexLists
from urnkit._inputs.weight_matrix cimport WeightMatrix
from urnkit._inputs.weights cimport sum_or_inf
from urnkit._kernels.batched_keys cimport sample_rows_by_keys
from urnkit._kernels.gumbel_top_k cimport find_max_log_weight, try_shift_log_weights
from urnkit._kernels.thresholds cimport (
    can_run_without_gil, compute_block_count, compute_max_simd_width, compute_max_table_count,
    compute_max_worker_count, compute_worst_case_row_length, estimate_work, is_too_skewed,
    should_use_alias_tables, should_use_batched_keys, should_use_shared_tables, should_use_tiers,
)

cdef double INFINITY


cdef class MatrixDistribution(UniformDistribution):
    cdef WeightMatrix matrix
    cdef object workers

    cpdef count_drawable(self)

    @cython.locals(filled_count=Py_ssize_t, stride=Py_ssize_t)
    cpdef sample_rows(
        self, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded, RandomSource source,
        int64_t[::1] out,
    )

    @cython.locals(
        work=double, block_count=Py_ssize_t, max_simd_width=Py_ssize_t, length=Py_ssize_t,
        is_log=bint, is_gil_free=bint, sampler=RowBlockSampler,
    )
    cdef bint try_sample_blocks(
        self, Py_ssize_t start_row, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded,
        RandomSource source, int64_t[::1] out,
    ) except -1


@cython.locals(length=Py_ssize_t, mean_length=Py_ssize_t)
cpdef double estimate_work_before(
    WeightMatrix matrix, Py_ssize_t k, Py_ssize_t row_count, Py_ssize_t row,
) except -1

@cython.locals(
    view=double[::1], size=Py_ssize_t, max_marked_count=Py_ssize_t, max_log_weight=double,
    total=double,
)
cdef Py_ssize_t sample_shared_row(
    WeightMatrix matrix, Py_ssize_t k, Py_ssize_t row_count, IndexLists excluded,
    RandomSource source, int64_t[::1] out,
) except -1

@cython.locals(size=Py_ssize_t, draw_count=Py_ssize_t)
cdef make_table_sampler(weights, Py_ssize_t k, Py_ssize_t row_count)

cdef Py_ssize_t sample_by_tiers(
    log_weights, Py_ssize_t max_marked_count, Py_ssize_t k, Py_ssize_t row_count,
    IndexLists excluded, RandomSource source, int64_t[::1] out,
) except -1
