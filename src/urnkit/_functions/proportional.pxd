from urnkit._core.random_source cimport RandomSource, as_random_source, lock_source, unlock_source
from urnkit._core.scratch cimport as_view
from urnkit._inputs.populations cimport gather_items, get_population_size, is_mapping
from urnkit._inputs.scalars cimport as_count
from urnkit._inputs.weights cimport as_float64_array
from urnkit._kernels.pivotal cimport sample_by_pivotal_method
from urnkit._probability.proportional cimport compute_uncapped_remainder

cdef sample_indices(const double[::1] weights, k, str label_prefix, labels, RandomSource source)
