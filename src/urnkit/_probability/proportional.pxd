cimport cython

from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling cimport poll_signals
from urnkit._core.target_clones cimport cloned_ssize_t, cloned_void
from urnkit._inputs.scalars cimport as_count
from urnkit._inputs.weights cimport as_float64_array, check_weights

cdef double MAX_FLOAT
cdef Py_ssize_t PAIRWISE_BLOCK_SIZE, ROOT
cdef object _empty

@cython.locals(i=Py_ssize_t)
cdef cloned_void write_probabilities(
    const double[::1] weights, Py_ssize_t k, double total, double[::1] out,
) noexcept

@cython.locals(
    size=Py_ssize_t, tree=ScratchBuffer, root_offset=Py_ssize_t, uncapped_count=Py_ssize_t,
    total=double, work=Py_ssize_t, remaining_count=Py_ssize_t,
)
cpdef tuple compute_uncapped_remainder(const double[::1] weights, k, str label_prefix, labels)

cdef Py_ssize_t get_node_offset(Py_ssize_t node) noexcept

@cython.locals(
    offset=Py_ssize_t, middle=Py_ssize_t, left_offset=Py_ssize_t, right_offset=Py_ssize_t,
)
cdef void update_node(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t k, double total,
    bint is_initialized, ScratchBuffer tree, Py_ssize_t node,
) noexcept

@cython.locals(uncapped_count=Py_ssize_t, i=Py_ssize_t, weight=double, is_uncapped=Py_ssize_t)
cdef cloned_ssize_t copy_uncapped(
    const double[::1] weights, Py_ssize_t start, Py_ssize_t count, Py_ssize_t k, double total,
    double[::1] block,
) noexcept

@cython.locals(
    start=Py_ssize_t, total=double, i=Py_ssize_t, sum0=double, sum1=double, sum2=double,
    sum3=double, sum4=double, sum5=double, sum6=double, sum7=double,
)
cdef double sum_block(double[::1] block, Py_ssize_t count) noexcept
