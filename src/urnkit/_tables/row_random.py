"""The source of each row's 64-bit word: a random generator, or a hash of the row's key."""

import random

import numpy as np

from urnkit._core.arrays import IndexArray
from urnkit._core.random_source import RandomSource, Rng, as_random_source
from urnkit._core.scratch import as_view
from urnkit._inputs.scalars import as_count
from urnkit._tables.grouped_top_k import WordArray
from urnkit._tables.key_hash import KeyHash

type RowWordSource = RandomSource | KeyHash


def create_word_source(rng: Rng, key: object) -> RowWordSource:
    if key is None:
        return as_random_source(rng)
    if not isinstance(rng, int | np.integer):
        raise TypeError(
            "key= makes a sample reproducible, so rng must be an integer seed, "
            f"got {type(rng).__name__}"
        )
    return KeyHash(as_count(rng, "rng"))


def as_shared_generator(rng: Rng) -> Rng:
    """Return one generator for several calls. A seed would give every call the same stream."""
    if isinstance(rng, random.Random):
        return rng
    generator: Rng = as_random_source(rng).get_saved_state()
    return generator


def generate_words(source: RandomSource, word_count: int) -> WordArray:
    words = np.empty(word_count, np.uint64)
    source.fill_words(as_view(words), word_count)
    return words


def generate_permutation(source: RandomSource, size: int) -> IndexArray:
    return generate_words(source, size).argsort(kind="stable")
