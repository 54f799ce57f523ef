cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.weight_vector cimport WeightVector
from urnkit._inputs.weights cimport sum_or_inf
from urnkit._kernels.exponential_keys cimport (
    compute_index_mask, compute_rate_scale, convert_logs_to_keys, count_keys_below,
    get_max_key, sample_remaining, unpack_indices,
)
from urnkit._kernels.log1p cimport apply_log1p

cdef double INFINITY
cdef Py_ssize_t MAX_POOLED_LENGTH, PADDING_INDEX

@cython.locals(
    group_weights=double[::1], index_mask=int64_t, first_row=Py_ssize_t, last_row=Py_ssize_t,
    work=Py_ssize_t, group_size=Py_ssize_t, row=Py_ssize_t, start=Py_ssize_t,
    keys_offset=Py_ssize_t, out_offset=Py_ssize_t, key_count=Py_ssize_t, sampled_count=Py_ssize_t,
    i=Py_ssize_t,
)
cpdef Py_ssize_t sample_rows_by_keys(
    WeightVector weights, Py_ssize_t size, Py_ssize_t stride, Py_ssize_t k, Py_ssize_t row_count,
    RandomSource source, int64_t[::1] out,
) except -1

@cython.locals(total=double, index_mask=int64_t, i=Py_ssize_t)
cdef bint pack_row_keys(
    ScratchBuffer keys, Py_ssize_t offset, const double[::1] weights, Py_ssize_t start,
    Py_ssize_t size,
) except -1
