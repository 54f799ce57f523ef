"""Sampling algorithms, one per module. `dispatch` selects among them, using `thresholds`.

A weighted kernel writes indices, relative to its first weight, to out[out_offset:][:k] in draw
order, so one call serves both a single sample and a row of a matrix. It returns the number of
indices written, which is less than `k` if there are too few positive weights, or INVALID_WEIGHTS
if a weight or the total is invalid.

The kernels that sort keys call NumPy. The other weighted kernels can run without the GIL: they
work in the caller's `scratch` buffer, and get random words from `fetch_word` and `fetch_words`.
Each documents its layout of that buffer. Regions are addressed by offset, because slicing a typed
memoryview costs an atomic reference count update.

A batch kernel fills `out` with rows of `k` indices. If a row has fewer than `k` drawable items,
its remaining elements are PADDING_INDEX.

The caller's weights may be modified concurrently. A kernel must still stay within its buffers.

Once compiled, a module constant is a C variable, which any store through a view may alias. Loops
that must vectorize therefore copy constants to locals first, and their strides are literals or
inlined functions.
"""

INVALID_WEIGHTS = -1
PADDING_INDEX = -1
# Where log_weight - max_log_weight exceeds this, its exp() is large enough to use as a weight.
MIN_SHIFTED_LOG_WEIGHT = -650.0
