"""Row sampling for tables: one selection algorithm, and a backend for each data frame library.

Terms used throughout the package:

- eager frame: a pandas, Polars or PyArrow frame in memory.
- lazy source: a query, dataset, stream or iterable that is read as a sequence of frames (batches).
- block: a slice of a frame's rows that is processed in one vectorized step.
- word: the 64-bit value that supplies a row's randomness. It is random, or the hash of its key.
- key: a row's value in the column that `key=` names. A "log key" is unrelated: see `grouped_top_k`.
- code: an integer that identifies a group. Codes are assigned in order of first appearance.
- quota: the number of rows that proportional allocation gives a group, before rounding.
"""
