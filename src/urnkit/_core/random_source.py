"""Adapters that expose every supported `rng` argument as a stream of random 64-bit words.

Words are never buffered, so a caller's generator advances by exactly the words that are consumed.
A function uses the caller's generator, through `as_random_source`. A container is the only user
of its stream, through `as_owned_source`, so that it can be saved and resumed independently.
"""

import math
import random
import threading
from collections.abc import Sequence
from random import Random
from typing import Any, TypeAlias

import numpy as np
from numpy.random import (
    MT19937,
    PCG64,
    PCG64DXSM,
    SFC64,
    BitGenerator,
    Generator,
    Philox,
    RandomState,
    SeedSequence,
)

from urnkit._core import bitgen
from urnkit._core.arrays import BATCH_SIZE, MAX_FLOAT, FloatView, IntView
from urnkit._core.runtime import FREE_THREADED, register_at_fork
from urnkit._core.scratch import COMPILED, acquire_scratch, as_view
from urnkit._core.sfc64 import Sfc64, make_sfc64, restore_sfc64

Rng: TypeAlias = (
    int
    | np.integer[Any]
    | Sequence[int]
    | np.ndarray[Any, Any]
    | SeedSequence
    | BitGenerator
    | Generator
    | RandomState
    | random.Random
    | None
)

MAX_UINT32 = 0xFFFFFFFF
GENERATOR_TYPES = (Generator, BitGenerator, RandomState, random.Random)
# Generators that are known to be deterministic and not cryptographic. Subclasses are excluded.
STANDARD_BIT_GENERATORS = (PCG64, PCG64DXSM, MT19937, Philox, SFC64)
STANDARD_GENERATORS = frozenset([*STANDARD_BIT_GENERATORS, random.Random])


class RandomSource:
    """Random words, floats and unbiased bounded integers.

    The words come from `sfc64` if that is set, and otherwise from `generator`. This class reads a
    NumPy bit generator through `handle`; subclasses read other generators.
    """

    generator: Any
    sfc64: Sfc64 | None
    is_native: bool  # whether `generate_word` can read it, which does not need the GIL
    is_owned: bool  # whether it is a seeded stream that belongs to a single container
    needs_lock: bool  # whether another thread may be using `generator`
    word_count: int  # the number of words consumed from `generator`

    def attach_generator(self, generator: Any, is_shared: bool) -> None:
        self.handle = bitgen.get_bitgen(generator)
        self.generator = generator  # owns the memory that `handle` points to
        self.sfc64, self.is_native, self.is_owned, self.word_count = None, True, False, 0
        self.needs_lock = is_shared and COMPILED  # in the pure build, `handle` takes the lock
        if self.needs_lock:
            self.acquire_lock, self.release_lock = generator.lock.acquire, generator.lock.release
            self.unlocked_source = make_numpy_source(generator, False)

    def next_word(self) -> int:
        lock_source(self)
        word = generate_word(self)
        unlock_source(self)
        return word

    def fill_words(self, words: IntView, count: int) -> None:
        """Fill `words[:count]`, acquiring the lock at most once."""
        lock_source(self)
        generate_words(self, words, 0, count)
        unlock_source(self)

    def next_uniform(self) -> float:
        """Return a multiple of 2**-53 in [0, 1)."""
        return word_to_uniform(self.next_word())

    def next_exponential(self) -> float:
        return -math.log1p(-word_to_open_uniform(self.next_word()))

    def fill_negative_uniforms(self, uniforms: FloatView, count: int) -> None:
        """Fill `uniforms[:count]` with variates u in (-1, 0).

        -log1p(u) is then an exponential variate with high resolution near zero.
        """
        scratch = acquire_scratch(count)
        self.fill_words(scratch.words, count)
        for i in range(count):
            uniforms[i] = -word_to_open_uniform(scratch.words[i])
        scratch.release()

    def next_below(self, bound: int) -> int:
        """Return a uniform integer in [0, bound), for 0 < bound < 2**63."""
        if bound <= MAX_UINT32:
            value = -1
            while value < 0:
                value = word_to_bounded_int(self.next_word(), bound)
            return value
        shift = 1
        while bound >> (63 - shift) == 0:
            shift += 1
        value = bound
        while value >= bound:
            value = self.next_word() >> shift
        return value

    def next_below_bigint(self, bound: int) -> int:
        """Return a uniform integer in [0, bound), for a positive bound of any size."""
        bit_count = bound.bit_length()
        while True:
            value = 0
            for _ in range((bit_count + 63) // 64):
                value = value << 64 | self.next_word()
            value >>= -bit_count % 64
            if value < bound:
                return value

    def fill_below(self, out: IntView, start: int, stop: int, bound: int, decrement: int) -> None:
        """Fill `out[start:stop]`. The i-th value is uniform in [0, bound - i * decrement)."""
        scratch = acquire_scratch(BATCH_SIZE)
        while start < stop:
            count = min(BATCH_SIZE, stop - start)
            fits_uint32 = bound <= MAX_UINT32
            if fits_uint32:
                self.fill_words(scratch.words, count)
            # Above 2**23, too many batches would have to be recomputed.
            if bound < 2**23 and not scale_high_halves(
                scratch.words, count, bound, decrement, out, start
            ):
                bound -= count * decrement
            else:
                for i in range(count):
                    value = word_to_bounded_int(scratch.words[i], bound) if fits_uint32 else -1
                    out[start + i] = value if value >= 0 else self.next_below(bound)
                    bound -= decrement
            start += count
        scratch.release()

    def generate_seed(self) -> list[int]:
        """Return 256 random bits with which to seed an independent generator."""
        return [self.next_word(), self.next_word(), self.next_word(), self.next_word()]

    def get_saved_state(self) -> Any:
        """Return the picklable representation of this source; see `restore_source`."""
        if self.sfc64 is not None:
            return self.sfc64.get_state()
        return None if self is DEFAULT_SOURCE else self.generator

    def is_reproducible(self) -> bool:
        """Whether this source yields the same words after a deep copy or a fork."""
        return self.get_saved_state() not in (None, "system")


class PythonSource(RandomSource):
    """A source backed by a `random.Random`."""

    def __init__(self, generator: random.Random) -> None:
        self.generator, self.sfc64, self.word_count = generator, None, 0
        self.is_native = self.is_owned = self.needs_lock = False
        generator_type = type(generator)
        # If a subclass overrides only random(), the inherited getrandbits() is a different stream.
        self.overrides_only_random = generator_type is not Random and (
            generator_type.getrandbits is random.Random.getrandbits
            and generator_type.random is not random.Random.random
        )

    def next_word(self) -> int:
        self.word_count += 1
        if self.overrides_only_random:
            high: int = int(self.generator.random() * 2**53) << 11
            return (high | int(self.generator.random() * 2**11)) % 2**64
        word: int = self.generator.getrandbits(64)
        return word

    def fill_words(self, words: IntView, count: int) -> None:
        if self.overrides_only_random or count < 8:
            for i in range(count):
                words[i] = self.next_word()
            return
        self.word_count += count
        random_bytes = self.generator.getrandbits(64 * count).to_bytes(8 * count, "little")
        new_words = as_view(np.frombuffer(random_bytes, "<u8").astype(np.uint64))
        for i in range(count):
            words[i] = new_words[i]

    def get_saved_state(self) -> Any:
        return "system" if isinstance(self.generator, random.SystemRandom) else self.generator


class ThreadLocalSource(threading.local):
    def __init__(self) -> None:
        self.source = as_random_source(np.random.SeedSequence())


class PerThreadSource(RandomSource):
    """The default source when free-threaded: one generator per thread avoids lock contention."""

    def attach_generator(self, generator: Any, is_shared: bool) -> None:
        self.generator, self.sfc64 = ThreadLocalSource(), None
        self.is_native = self.is_owned = self.needs_lock = False

    def get_thread_source(self) -> RandomSource:
        source: RandomSource = self.generator.source
        return source

    def next_word(self) -> int:
        return self.get_thread_source().next_word()

    def fill_words(self, words: IntView, count: int) -> None:
        self.get_thread_source().fill_words(words, count)


def generate_word(source: RandomSource) -> int:
    """Return the next word of a native source. The caller holds its lock, if it needs one."""
    if source.sfc64 is not None:
        return source.sfc64.next_word()
    source.word_count = source.word_count + 1  # in the checked build, `+=` would need the GIL
    return bitgen.next_uint64(source.handle)


def generate_words(source: RandomSource, words: IntView, offset: int, count: int) -> None:
    """Like `generate_word`, but fill `words[offset : offset + count]`."""
    if source.sfc64 is not None:
        source.sfc64.fill_words(words, offset, count)
    else:
        source.word_count = source.word_count + count
        handle = source.handle
        for i in range(offset, offset + count):
            words[i] = bitgen.next_uint64(handle)


def fetch_word(source: RandomSource) -> int:
    """`source.next_word()` for nogil code. It takes the GIL only if it must."""
    if source.is_native and not source.needs_lock:
        return generate_word(source)
    return fetch_word_with_gil(source)


def fetch_words(source: RandomSource, words: IntView, offset: int, count: int) -> None:
    """Like `fetch_word`, but fill `words[offset : offset + count]`."""
    if source.is_native and not source.needs_lock:
        generate_words(source, words, offset, count)
    else:
        fetch_words_with_gil(source, words, offset, count)


def fetch_word_with_gil(source: RandomSource) -> int:
    return source.next_word()


def fetch_words_with_gil(source: RandomSource, words: IntView, offset: int, count: int) -> None:
    source.fill_words(words[offset:], count)


def lock_source(source: RandomSource) -> RandomSource:
    """Acquire the generator's lock, if it needs one. Return a source to read until unlocking."""
    if not source.needs_lock:
        return source
    source.acquire_lock()
    return source.unlocked_source


def unlock_source(source: RandomSource) -> None:
    if source.needs_lock:
        source.release_lock()


def word_to_uniform(word: int) -> float:
    high_bits = word >> 11
    return high_bits * 2.0**-53


def word_to_target(word: int, total: float) -> float:
    """Map `word` to a uniform target in [0, total), without bias even if `total` is subnormal."""
    if total <= 2.0**-960:
        # Rounding a subnormal product to nearest would bias it. Weights are also multiples of
        # 2**-1074, so rounding down is exact.
        return math.ldexp(math.floor(word_to_uniform(word) * math.ldexp(total, 1074)), -1074)
    # A total that passed validation may still overflow when summed in a different order.
    return word_to_uniform(word) * min(total, MAX_FLOAT)


def words_to_targets(
    words: IntView, start: int, count: int, total: float, targets: FloatView
) -> None:
    for i in range(count):
        targets[i] = word_to_target(words[start + i], total)


def word_to_open_uniform(word: int) -> float:
    """Map `word` to the open interval (0, 1), using 63 bits for resolution near zero."""
    high_bits = word >> 1 | 1
    return min(high_bits * 2.0**-63, 1 - 2.0**-53)


def word_to_bounded_int(word: int, bound: int) -> int:
    """Return word * bound >> 64, or -1 for the few words that would bias it (Lemire, 2019).

    `bound` must be below 2**32, so that the 96-bit product can be computed from 32-bit halves.
    """
    low = (word & MAX_UINT32) * bound
    high = (word >> 32) * bound + (low >> 32)
    if high & MAX_UINT32 == 0:
        remainder = (MAX_UINT32 + 1) % bound
        if low & MAX_UINT32 < remainder * remainder % bound:  # 2**64 % bound
            return -1
    return high >> 32


def scale_high_halves(
    words: IntView, count: int, bound: int, decrement: int, out: IntView, out_offset: int
) -> int:
    """Vectorized `word_to_bounded_int`, from each word's high half. Return 1 if it may be wrong.

    The low half adds less than `bound` to `product`, so it matters only near a multiple of 2**32.
    """
    overflow_bits, low_mask = 0, MAX_UINT32
    for i in range(count):
        product = (words[i] >> 32) * (bound - i * decrement)  # `bound -=` would not vectorize
        out[out_offset + i] = product >> 32
        overflow_bits |= ((product - 1) & low_mask) + bound
    return overflow_bits >> 32


def as_random_source(rng: Rng) -> RandomSource:
    global _recent_source
    if rng is None:
        return DEFAULT_SOURCE
    if type(rng) is Generator and not FREE_THREADED:
        # Looking up the handle and the lock would be a third of the cost of a small sample.
        bit_generator = rng.bit_generator
        if _recent_source.generator is not bit_generator:
            source = _recent_source = make_numpy_source(bit_generator, True)
            return source
        return _recent_source
    if isinstance(rng, Random):
        return PythonSource(rng)
    return make_numpy_source(as_generator(rng).bit_generator, isinstance(rng, GENERATOR_TYPES))


def make_numpy_source(bit_generator: BitGenerator, is_shared: bool) -> RandomSource:
    source = RandomSource.__new__(RandomSource)
    source.attach_generator(bit_generator, is_shared)
    return source


def as_owned_source(rng: Rng) -> RandomSource:
    """Return the source for a container. A standard generator only supplies a seed.

    Any other generator may be cryptographic, so it supplies every word.
    """
    source = as_random_source(rng)
    if rng is None or type(source.generator) not in STANDARD_GENERATORS:
        return source
    if not isinstance(rng, GENERATOR_TYPES):  # a seed, from which `source.generator` was created
        source.is_owned = True
        return source
    unlocked_source = lock_source(source)
    try:
        a = unlocked_source.next_word()
        b = unlocked_source.next_word()
        return wrap_sfc64(make_sfc64(a, b, unlocked_source.next_word()))
    finally:
        unlock_source(source)


def make_private_source(seed: list[int]) -> RandomSource:
    """Return a source for a single thread, seeded by `RandomSource.generate_seed`."""
    return wrap_sfc64(make_sfc64(seed[0], seed[1], seed[2]))


def wrap_sfc64(stream: Sfc64) -> RandomSource:
    source = RandomSource.__new__(RandomSource)
    source.sfc64, source.is_native, source.is_owned, source.needs_lock = stream, True, True, False
    return source


def as_generator(rng: Any) -> Generator:
    if isinstance(rng, (str, bytes)):
        raise TypeError(f"rng cannot be a string; to use it as a seed, pass random.Random({rng!r})")
    try:
        return np.random.default_rng(rng)
    except TypeError:
        type_name = f"{type(rng).__module__}.{type(rng).__name__}".removeprefix("builtins.")
        message = (
            f"rng must be an integer seed, a NumPy Generator or a random.Random, not {type_name}"
        )
        if rng is random or rng is np.random:
            constructor = "random.Random" if rng is random else "np.random.default_rng"
            message += f"; pass {constructor}(seed), or omit rng"
        elif type_name.startswith("torch"):
            message += "; pass a seed such as int(torch.randint(2**62, (), generator=g))"
        raise TypeError(message) from None


def restore_source(saved_state: Any, may_be_shared: bool) -> RandomSource:
    """Return a container's source from a result of `RandomSource.get_saved_state`.

    `may_be_shared` is true if other objects may refer to a standard generator in `saved_state`.
    """
    if type(saved_state) is list:
        return wrap_sfc64(restore_sfc64(saved_state))
    if saved_state is None or isinstance(saved_state, (BitGenerator, random.Random)):
        source = as_random_source(saved_state)
        if type(saved_state) in STANDARD_GENERATORS:
            source.is_owned, source.needs_lock = True, source.needs_lock and may_be_shared
        return source
    if saved_state == "system":
        return as_random_source(random.SystemRandom())
    raise ValueError(
        "the saved rng must be None, 'system', an SFC64 state, a BitGenerator or a random.Random, "
        f"not {saved_state!r}"
    )


def reseed_default_source() -> None:
    DEFAULT_SOURCE.attach_generator(np.random.PCG64(), False)


# Every call with rng=None uses this source, so an unseeded urn is cheap to construct and its copies
# never repeat its draws.
DEFAULT_SOURCE = PerThreadSource() if FREE_THREADED else RandomSource()
reseed_default_source()
register_at_fork(after_in_child=reseed_default_source)
_recent_source: RandomSource = PythonSource(random.SystemRandom())  # until a Generator is passed
