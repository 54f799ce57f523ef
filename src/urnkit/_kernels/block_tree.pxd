cimport cython
from libc cimport math
from libc.stdint cimport int64_t, uint64_t

from urnkit._core.random_source cimport RandomSource, fetch_word, word_to_target, word_to_uniform
from urnkit._core.scratch cimport ScratchBuffer
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_void
from urnkit._inputs.weight_vector cimport WeightVector
from urnkit._inputs.weights cimport sum_or_inf
from urnkit._kernels.exp_bound cimport compute_exp_bounds

cdef double INFINITY, UNDERFLOW_THRESHOLD
cdef Py_ssize_t INVALID_WEIGHTS, CHUNK_LENGTH, PARTIAL_SUMS_OFFSET, TREE_OFFSET

cdef Py_ssize_t get_sampled_masks_offset(
    Py_ssize_t leaf_count, Py_ssize_t block_count,
) noexcept nogil

cdef Py_ssize_t choose_block_size(Py_ssize_t size, Py_ssize_t k) noexcept nogil

@cython.locals(
    block_size=Py_ssize_t, block_count=Py_ssize_t, leaf_count=Py_ssize_t, tree_offset=Py_ssize_t,
    root_offset=Py_ssize_t, leaves_offset=Py_ssize_t, masks_offset=Py_ssize_t, low_bit=uint64_t,
    min_total=double, sampled_count=Py_ssize_t, work=Py_ssize_t, block=Py_ssize_t,
    block_start=Py_ssize_t, item_count=Py_ssize_t, sampled_mask=uint64_t, item=Py_ssize_t,
    target=double, weight=double, block_sum=double,
)
cpdef Py_ssize_t sample_by_block_tree(
    WeightVector weights, Py_ssize_t start, Py_ssize_t stop, double shift, Py_ssize_t k,
    RandomSource source, ScratchBuffer scratch, int64_t[::1] out, Py_ssize_t out_offset,
) except -2 nogil

@cython.locals(work=Py_ssize_t, count=Py_ssize_t)
cdef int sum_blocks(
    WeightVector weights, Py_ssize_t start, Py_ssize_t stop, double shift, Py_ssize_t block_size,
    ScratchBuffer scratch, Py_ssize_t sums_offset,
) except -1 nogil

@cython.locals(
    full_block_count=Py_ssize_t, partial_sums_offset=Py_ssize_t, group=Py_ssize_t, lane=Py_ssize_t,
    i=Py_ssize_t, low_sum=double, high_sum=double, sums_per_block=Py_ssize_t, block=Py_ssize_t,
    block_offset=Py_ssize_t, total=double, tail_start=Py_ssize_t, negative_count=Py_ssize_t,
)
cdef cloned_void sum_chunk_blocks(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t count, Py_ssize_t block_size,
    bint may_be_negative, double[::1] floats, Py_ssize_t sums_offset,
) noexcept nogil

cdef void load_weights(
    WeightVector weights, Py_ssize_t start, Py_ssize_t stop, double shift, ScratchBuffer scratch,
) noexcept nogil

@cython.locals(node=Py_ssize_t, left_offset=Py_ssize_t)
cdef void build_tree(
    double[::1] floats, Py_ssize_t tree_offset, Py_ssize_t first_node, Py_ssize_t node_count,
) noexcept nogil

@cython.locals(node=Py_ssize_t, is_right=Py_ssize_t, target=double, left_sum=double)
cdef Py_ssize_t select_block(
    double[::1] floats, Py_ssize_t tree_offset, Py_ssize_t leaf_count, uint64_t word,
) noexcept nogil

cdef void update_leaf(
    double[::1] floats, Py_ssize_t tree_offset, Py_ssize_t node, double weight,
) noexcept nogil

@cython.locals(prefix_sum=double, item=Py_ssize_t)
cdef Py_ssize_t scan_block(
    const double[::1] weights, Py_ssize_t count, double target,
) except -1 nogil

cdef Py_ssize_t raise_concurrent_change_error() except -1 with gil
