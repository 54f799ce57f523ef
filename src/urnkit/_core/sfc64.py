"""SFC64, the small fast chaotic generator of Chris Doty-Humphrey's PractRand.

The state is three 64-bit words and a counter, which guarantees a period of at least 2**64. Seeding
and output equal those of `numpy.random.SFC64`. It is implemented here because constructing a NumPy
generator takes microseconds, which is several times the cost of copying a deck.

Lanes are 16 independent streams that advance together, in SIMD instructions. Their state is four
consecutive arrays of 16 words: `a`, `b`, `c` and `counter`.
"""

from typing import Any

import numpy as np

from urnkit._core import bitgen
from urnkit._core.arrays import IntView
from urnkit._core.errors import format_value
from urnkit._core.scratch import COMPILED

WARM_UP_STEP_COUNT = 12  # the outputs that NumPy discards after seeding


class Sfc64:
    """One SFC64 stream. Create it with `make_sfc64`, `restore_sfc64` or `derive_sfc64`."""

    a: int
    b: int
    c: int
    counter: int

    def next_word(self) -> int:
        word, self.a, self.b, self.c = advance_state(self.a, self.b, self.c, self.counter)
        self.counter = bitgen.wrap_uint64(self.counter + 1)
        return word

    def fill_words(self, words: IntView, offset: int, count: int) -> None:
        """Fill `words[offset : offset + count]`."""
        a, b, c, counter = self.a, self.b, self.c, self.counter  # locals stay in registers
        for i in range(offset, offset + count):
            words[i], a, b, c = advance_state(a, b, c, counter)
            counter = bitgen.wrap_uint64(counter + 1)
        self.a, self.b, self.c, self.counter = a, b, c, counter

    def get_state(self) -> list[int]:
        return [self.a, self.b, self.c, self.counter]


def advance_state(a: int, b: int, c: int, counter: int) -> tuple[int, int, int, int]:
    """Return the output word, and the next values of `a`, `b` and `c`."""
    word = bitgen.wrap_uint64(a + b + counter)
    rotated_c = c << 24 | c >> 40
    return word, b ^ b >> 11, bitgen.wrap_uint64(c + (c << 3)), bitgen.wrap_uint64(rotated_c + word)


def make_sfc64(a: int, b: int, c: int) -> Sfc64:
    """Seed a stream from three random words."""
    return warm_up_stream(a, b, c, WARM_UP_STEP_COUNT)


def derive_sfc64(parent: Sfc64, index: int) -> Sfc64:
    """Return child number `index` of the parent's current state, without advancing the parent.

    The seeds of siblings may differ in only one bit, so the warm-up is twice as long.
    """
    a, b = parent.a ^ parent.counter, parent.b ^ index
    return warm_up_stream(a, b, parent.c, 2 * WARM_UP_STEP_COUNT)


def warm_up_stream(a: int, b: int, c: int, step_count: int) -> Sfc64:
    for counter in range(1, step_count + 1):
        _, a, b, c = advance_state(a, b, c, counter)
    stream = Sfc64.__new__(Sfc64)
    stream.a, stream.b, stream.c, stream.counter = a, b, c, step_count + 1
    return stream


def restore_sfc64(state: list[int]) -> Sfc64:
    """The inverse of `Sfc64.get_state`."""
    if list(map(type, state)) != [int] * 4 or min(state) < 0 or max(state).bit_length() > 64:
        raise ValueError(f"an SFC64 state must be four 64-bit integers, got {format_value(state)}")
    stream = Sfc64.__new__(Sfc64)
    stream.a, stream.b, stream.c, stream.counter = state
    return stream


def get_lane_count() -> int:
    """Return the number of lanes. Unlike a module constant, this is known at compile time."""
    return 16


def fill_words_from_lanes(state: IntView, words: IntView, count: int) -> None:
    """Fill `words[:count]`. Word i is the next output of lane i % 16."""
    if COMPILED:
        advance_lanes(state, words, count)
    else:
        advance_lanes_with_numpy(state, words, count)


def advance_lanes_with_numpy(state: IntView, words: IntView, count: int) -> None:
    """`advance_lanes` for the pure build, in which NumPy's SFC64 is three times as fast."""
    generator = np.random.SFC64(0)
    generator_state: Any = generator.state
    states, output, lane_count = np.asarray(state), np.asarray(words), get_lane_count()
    for lane in range(lane_count):
        lane_state, lane_words = states[lane::lane_count], output[lane:count:lane_count]
        generator_state["state"]["state"] = lane_state
        generator.state = generator_state
        lane_words[:] = generator.random_raw(len(lane_words))
        lane_state[:] = generator.state["state"]["state"]


def advance_lanes(state: IntView, words: IntView, count: int) -> None:
    lane_count = get_lane_count()
    for step in range(count // lane_count):
        for lane in range(lane_count):
            words[step * lane_count + lane] = advance_lane(state, lane)
    for lane in range(count % lane_count):
        words[count - count % lane_count + lane] = advance_lane(state, lane)


def advance_lane(state: IntView, lane: int) -> int:
    stride = get_lane_count()
    a, b, c, counter = lane, lane + stride, lane + 2 * stride, lane + 3 * stride  # offsets
    word, state[a], state[b], state[c] = advance_state(state[a], state[b], state[c], state[counter])
    state[counter] += 1
    return word
