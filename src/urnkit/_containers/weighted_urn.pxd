from urnkit._containers.sampler_container cimport SamplerContainer, reserve_after_prefix
from urnkit._core.scratch cimport acquire_scratch
from urnkit._inputs.scalars cimport as_count
from urnkit._kernels.dispatch cimport sample_slots_with_replacement
from urnkit._kernels.multinomial cimport sample_counts
from urnkit._kernels.stratified cimport sample_stratified

cdef double FULL_DECREMENT

cdef class WeightedUrn(SamplerContainer):
    pass

cdef materialize_exclusions(exclude)
