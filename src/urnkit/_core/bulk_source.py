"""A faster source for a call that needs many random words: SFC64 lanes, seeded from its stream.

The lanes last for one call, so a container's state remains the state of its own stream.
"""

import numpy as np

from urnkit._core.arrays import IntView
from urnkit._core.random_source import STANDARD_GENERATORS, PerThreadSource, RandomSource
from urnkit._core.scratch import allocate_at_cache_line, as_view
from urnkit._core.sfc64 import fill_words_from_lanes, get_lane_count

# With fewer words, seeding takes too much of the saving. Changing this changes seeded draws.
MIN_BULK_WORD_COUNT = 4096

_UINT64 = np.dtype(np.uint64)


class LaneSource(RandomSource):
    """Fills buffers from the lanes, and reads single words from the parent source."""

    def __init__(self, parent: RandomSource) -> None:
        self.generator = self.sfc64 = None
        self.is_native = self.is_owned = self.needs_lock = False
        self.parent = parent
        # Each step reloads the state, which stalls if a vector spans two cache lines or pages.
        self.state: IntView = as_view(allocate_at_cache_line(4 * get_lane_count()).view(_UINT64))
        # Every seed word is random, so the lanes need no warm-up.
        parent.fill_words(self.state, 3 * get_lane_count())
        for i in range(3 * get_lane_count(), 4 * get_lane_count()):
            self.state[i] = 1

    def next_word(self) -> int:
        return self.parent.next_word()

    def fill_words(self, words: IntView, count: int) -> None:
        fill_words_from_lanes(self.state, words, count)


def derive_bulk_source(source: RandomSource, word_count: int) -> RandomSource:
    """Return the source from which to read about `word_count` words, in buffers.

    A generator that is not a standard one may be cryptographic, so it supplies every word.
    """
    if word_count >= MIN_BULK_WORD_COUNT and (
        source.sfc64 is not None
        or type(source.generator) in STANDARD_GENERATORS
        or type(source) is PerThreadSource
    ):
        return LaneSource(source)
    return source
