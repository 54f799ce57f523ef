"""Array type aliases and shared limits.

Inner loops index `memoryview`s, which yield Python scalars in the pure build and are C arrays in
the compiled build. `scratch.as_view` creates them.
"""

import sys

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type IndexArray = NDArray[np.int64]
type FloatView = memoryview[float]
type IntView = memoryview[int]

MAX_FLOAT = sys.float_info.max
BATCH_SIZE = 256  # samples per batch: their random words and targets fit in the L1 cache
CHUNK_SIZE = 4096  # elements per NumPy call: enough to amortize the call overhead
MAX_POOLED_LENGTH = 2 * CHUNK_SIZE  # elements in the largest scratch buffer that is reused
