cimport cython
from libc.stdint cimport int64_t

from urnkit._core.random_source cimport RandomSource, as_random_source, lock_source, unlock_source
from urnkit._core.scratch cimport ScratchBuffer, acquire_scratch, as_view
from urnkit._functions.distributions cimport (
    UniformDistribution, WeightedDistribution, make_distribution,
)
from urnkit._inputs.populations cimport gather_items, gather_list, get_population_size, is_mapping
from urnkit._inputs.scalars cimport as_count
from urnkit._kernels.dispatch cimport sample_uniform

cdef object _empty, _INT64

@cython.locals(distribution=UniformDistribution, sample_size=object)
cdef sample_items(population, k, weights, log_weights, counts, RandomSource source)

@cython.locals(sampled_count=Py_ssize_t)
cdef int sample_indices(
    UniformDistribution distribution, RandomSource source, int64_t[::1] out, Py_ssize_t k,
    bint include_zero_weights,
) except -1
