"""A seeded 64-bit hash of integer and string keys, built on the SplitMix64 finalizer.

A row's word depends only on the seed and its key. The cost is one mixing round per 8 bytes, plus a
constant. docs/tables.md specifies this hash, and users rely on the rows that it selects, so it
must never change.
"""

import hashlib
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals

WORD_MASK = 2**64 - 1
FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
SECOND_MULTIPLIER = 0x94D049BB133111EB
UUID_SIZE = 16  # bytes


class KeyHash:
    def __init__(self, seed: int) -> None:
        self.initial_state, self.final_block = struct.unpack_from(
            "<QQ", hashlib.sha256(b"%d" % seed).digest()
        )

    def hash_keys(self, keys: Any) -> NDArray[np.uint64]:
        """Return the word of each key, given the arguments of one of the methods below."""
        return self.hash_strings(*keys) if isinstance(keys, tuple) else self.hash_integers(keys)

    def hash_integers(self, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Return the word of each integer key. `keys` are reduced modulo 2**64."""
        words = np.empty(len(keys), np.uint64)
        fill_integer_hashes(as_view(keys), self.initial_state, self.final_block, as_view(words))
        return words

    def hash_strings(self, utf8: NDArray[np.uint8], offsets: IndexArray) -> NDArray[np.uint64]:
        """Return the word of each string `utf8[offsets[i]:offsets[i + 1]]`."""
        words = np.empty(len(offsets) - 1, np.uint64)
        fill_string_hashes(
            as_view(utf8), as_view(offsets), self.initial_state, self.final_block, as_view(words)
        )
        return words


def format_uuids(data: bytes | memoryview) -> tuple[NDArray[np.uint8], IndexArray]:
    """Convert concatenated binary UUIDs to `str(uuid)`, as the arguments of `hash_strings`."""
    digits = np.frombuffer(data.hex().encode(), np.uint8).reshape(-1, 2 * UUID_SIZE)
    strings = np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1)
    return strings.ravel(), np.arange(len(strings) + 1, dtype=np.int64) * strings.shape[1]


def mix_bits(word: int) -> int:
    """Apply the SplitMix64 finalizer (Steele, Lea and Flood, 2014), which is a bijection."""
    word = (word ^ word >> 30) * FIRST_MULTIPLIER & WORD_MASK
    word = (word ^ word >> 27) * SECOND_MULTIPLIER & WORD_MASK
    return word ^ word >> 31


def fill_integer_hashes(
    keys: IntView, initial_state: int, final_block: int, words: IntView
) -> None:
    work_count = 0
    for i in range(len(words)):
        words[i] = mix_bits(mix_bits(initial_state ^ keys[i]) ^ final_block)
        if i & 0xFFF == 0xFFF:  # the branch also prevents GCC's vectorization, which is slower here
            work_count = poll_signals(work_count + 0x1000)


def fill_string_hashes(
    utf8: IntView, offsets: IntView, initial_state: int, final_block: int, words: IntView
) -> None:
    work_count = 0
    for i in range(len(words)):
        start, stop = offsets[i], offsets[i + 1]
        length = stop - start
        state = mix_bits(initial_state ^ length)
        while start + 8 <= stop:
            state = mix_bits(state ^ read_little_endian(utf8, start, 8))
            start += 8
        if start < stop:
            state = mix_bits(state ^ read_little_endian(utf8, start, stop - start))
        words[i] = mix_bits(state ^ final_block)
        work_count = poll_signals(work_count + 1 + (length >> 3))


def read_little_endian(data: IntView, offset: int, byte_count: int) -> int:
    word = 0
    for i in range(byte_count):
        byte = data[offset + i]
        word |= byte << 8 * i
    return word
