cimport cython
from libc cimport math
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling cimport poll_signals
from urnkit._inputs.weights cimport sum_or_inf
from urnkit._kernels.exponential_keys cimport (
    compute_index_mask, compute_rate_scale, compute_sorted_keys, convert_logs_to_keys,
    count_keys_below, get_max_key, sample_remaining, unpack_indices,
)
from urnkit._kernels.log1p cimport apply_log1p

cdef double INFINITY, MIN_NEGATIVE_UNIFORM
cdef double PILOT_STRIDE_FACTOR, RANK_MARGIN_DEVIATIONS, RANK_MARGIN_ITEMS
cdef Py_ssize_t INVALID_WEIGHTS, CHUNK_SIZE

@cython.locals(
    total=double, row="const double[::1]", size=Py_ssize_t, rate_scale=double, key_threshold=double,
    chunk_start=Py_ssize_t, chunk_stop=Py_ssize_t, key_count=Py_ssize_t, work=Py_ssize_t,
    candidate_count=Py_ssize_t, index_mask=int64_t, sampled_count=Py_ssize_t,
)
cpdef Py_ssize_t sample_by_filtered_keys(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, RandomSource source,
    int64_t[::1] out, Py_ssize_t out_offset,
) except -2

cpdef Py_ssize_t compute_pilot_stride(Py_ssize_t size, Py_ssize_t k) except -1

@cython.locals(
    stride=Py_ssize_t, pilot_size=Py_ssize_t, i=Py_ssize_t, key_count=Py_ssize_t,
    expected_rank=double, rank_margin=double, rank=Py_ssize_t, key_threshold=double,
)
cdef double estimate_key_threshold(
    const double[::1] weights, double rate_scale, Py_ssize_t k, RandomSource source,
) except? -1

@cython.locals(
    packed_candidates=int64_t[::1], word_count=Py_ssize_t, byte_threshold=double,
    candidate_count=Py_ssize_t, i=Py_ssize_t, word=uint64_t, first_index=Py_ssize_t,
    index=Py_ssize_t, byte=int64_t,
)
cdef Py_ssize_t select_candidates(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, double rate_scale,
    double key_threshold, RandomSource source, ScratchBuffer candidates,
) except -1

@cython.locals(
    uniforms=double[::1], key_bits=int64_t[::1], candidate_weights=double[::1], min_uniform=double,
    index_mask=int64_t, i=Py_ssize_t,
)
cdef int compute_candidate_keys(
    const double[::1] weights, int64_t[::1] candidates, Py_ssize_t count, double rate_scale,
    RandomSource source, int64_t[::1] packed_keys, Py_ssize_t keys_offset,
) except -1
