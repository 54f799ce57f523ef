"""Pooled scratch buffers for the duration of one call.

Allocating a NumPy array costs more than drawing a small sample, so buffers are reused. With the
GIL, all threads share one pool. In a free-threaded interpreter, each thread has its own.
"""

import threading
from typing import Any

import numpy as np

from urnkit._core.arrays import MAX_POOLED_LENGTH, FloatArray, FloatView, IndexArray, IntView
from urnkit._core.runtime import FREE_THREADED

COMPILED = not __file__.endswith((".py", ".pyc"))
CACHE_LINE_BYTES = 64
HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 / golden ratio, which disperses consecutive indices


class ScratchBuffer:
    """One array of 8-byte elements, viewed as `ints`, `words`, `floats` or a set of indices."""

    def __init__(self, array: IndexArray, is_pooled: bool = False) -> None:
        self.hash_mask = 0
        self.next_free: ScratchBuffer | None = None
        self.set_array(array, is_pooled)

    def set_array(self, array: IndexArray, is_pooled: bool) -> None:
        self.int_array = array
        self.float_array: FloatArray = array.view(np.float64)
        self.ints: IntView = as_view(array)
        self.words: IntView = as_view(array.view(np.uint64))
        self.floats: FloatView = as_view(self.float_array)
        self.cached_prefix = self.float_array
        self.is_pooled = is_pooled

    def reserve(self, length: int) -> None:
        """Ensure `length` elements. Only reallocation needs the GIL; it discards the contents."""
        if length > len(self.ints):
            self.reallocate(length)

    def reallocate(self, length: int) -> None:
        self.set_array(np.empty(length, np.int64), False)

    def get_float_prefix(self, length: int) -> FloatArray:
        """Return `float_array[:length]`, cached because loops usually repeat the same length."""
        if len(self.cached_prefix) != length:
            self.cached_prefix = self.float_array[:length]
        return self.cached_prefix

    def add(self, index: int) -> bool:
        """Insert `index` into a set from `acquire_index_set`. Return whether it was absent."""
        bucket = index * HASH_MULTIPLIER >> 32 & self.hash_mask
        while self.ints[bucket] >= 0:
            if self.ints[bucket] == index:
                return False
            bucket = (bucket + 1) & self.hash_mask
        self.ints[bucket] = index
        return True

    def release(self) -> None:
        """Return the buffer to the pool. If an exception skips this, it is garbage-collected."""
        if self.is_pooled:
            pool = get_pool()
            self.next_free, pool.head = pool.head, self


class ScratchPool:
    """A stack of free buffers, linked by `next_free` because a Python list would reallocate."""

    def __init__(self) -> None:
        self.head: ScratchBuffer | None = None


class ThreadLocalPool(threading.local):
    def __init__(self) -> None:
        self.pool = ScratchPool()


_shared_pool, _thread_local = ScratchPool(), ThreadLocalPool()


def get_pool() -> ScratchPool:
    return _thread_local.pool if FREE_THREADED else _shared_pool


def as_view(array: np.ndarray[Any, Any]) -> "memoryview[Any]":
    """Return `array.data`, or in compiled code `array`, from which a typed view is faster."""
    return array if COMPILED else array.data  # type: ignore[return-value]


def allocate_aligned(length: int) -> FloatArray:
    """Return an uninitialized array, aligned to a cache line unless it is small."""
    if length <= 4096:  # reading the address would cost more than alignment saves
        return np.empty(length)
    return allocate_at_cache_line(length)


def allocate_at_cache_line(length: int) -> FloatArray:
    array = np.empty(length + CACHE_LINE_BYTES // 8)
    return array[-array.ctypes.data % CACHE_LINE_BYTES // 8 :][:length]


def acquire_scratch(length: int) -> ScratchBuffer:
    """Return an uninitialized buffer of at least `length` elements."""
    if length > MAX_POOLED_LENGTH:
        return ScratchBuffer(np.empty(length, np.int64))
    pool = get_pool()
    # A single statement without calls, so that no thread switch can split the pop.
    scratch, pool.head = pool.head, None if pool.head is None else pool.head.next_free
    if scratch is None:  # aligned, so that no SIMD load or store spans two cache lines
        return ScratchBuffer(allocate_aligned(MAX_POOLED_LENGTH).view(np.int64), True)
    return scratch


def acquire_bitset(bit_count: int) -> ScratchBuffer:
    """Return a buffer whose `words` start with `bit_count` zero bits."""
    scratch = acquire_scratch((bit_count >> 6) + 1)
    words = scratch.words
    for i in range((bit_count >> 6) + 1):
        words[i] = 0
    return scratch


def acquire_index_set(capacity: int) -> ScratchBuffer:
    """Return an empty hash set, with linear probing, for up to `capacity` non-negative indices."""
    bucket_count = 16
    # The load factor is at most 1/8 if that fits in a pooled buffer, and otherwise at most 1/3.
    while bucket_count < (8 if 8 * capacity <= MAX_POOLED_LENGTH else 3) * capacity:
        bucket_count *= 2
    scratch = acquire_scratch(bucket_count)
    scratch.hash_mask = bucket_count - 1
    ints = scratch.ints
    for i in range(bucket_count):
        ints[i] = -1
    return scratch
