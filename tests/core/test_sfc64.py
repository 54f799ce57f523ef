"""The SFC64 in `_core/sfc64.py` equals NumPy's, and its derived streams are uncorrelated."""

from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_counts
from support.helpers import MAX_WORD, TRIAL_COUNT

from urnkit._core.random_source import make_private_source, wrap_sfc64
from urnkit._core.sfc64 import derive_sfc64, restore_sfc64


def generate_words(source, count):
    words = np.empty(count, np.uint64)
    source.fill_words(words.data, count)
    return words.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_seeding_and_words_equal_numpy(seed):
    reference = np.random.SFC64(seed)
    source = make_private_source(reference.seed_seq.generate_state(3, np.uint64).tolist())
    words = [source.next_word(), *generate_words(source, 998), source.next_word()]
    assert words == reference.random_raw(1000).tolist()
    assert source.get_saved_state() == reference.state["state"]["state"].tolist()


@pytest.mark.parametrize("word", [0, 2**63, MAX_WORD])
def test_extreme_states_wrap_as_in_numpy(word):
    reference = np.random.SFC64()
    reference.state = {**reference.state, "state": {"state": np.full(4, word, np.uint64)}}
    source = wrap_sfc64(restore_sfc64([word] * 4))
    assert generate_words(source, 50) == reference.random_raw(50).tolist()


@pytest.mark.parametrize("state", [[], [1, 2, 3], [1, 2, 3, -1], [1, 2, 3, 2**64], [1, 2, 3, 4.0]])
def test_invalid_state_is_rejected(state):
    with pytest.raises(ValueError, match="four 64-bit integers"):
        restore_sfc64(state)


@pytest.mark.parametrize("varied", ["index", "counter"])
@pytest.mark.parametrize("word", [0, 0x0123456789ABCDEF])
def test_every_bit_differs_half_the_time_between_adjacent_children(varied, word):
    def get_first_word(number):
        counter, index = (number, 1) if varied == "counter" else (1, number)
        child = derive_sfc64(restore_sfc64([word, word, word, counter]), index)
        return wrap_sfc64(child).next_word()

    words = np.array([get_first_word(number) for number in range(TRIAL_COUNT)], np.uint64)
    differences = words[::2] ^ words[1::2]
    counts = {bit: int(np.count_nonzero(differences >> bit & 1)) for bit in range(64)}
    assert_counts(counts, len(differences), dict.fromkeys(range(64), Fraction(1, 2)))
