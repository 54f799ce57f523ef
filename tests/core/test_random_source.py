import copy
import os
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom

import urnkit
from urnkit import Deck, IndexUrn, RankUrn, Reservoir, Urn, sample
from urnkit._core.random_source import as_random_source


def make_filled_reservoir(rng):
    reservoir = Reservoir(9, rng=rng)
    reservoir.extend(range(20))
    return reservoir


def draw_more(container):
    if isinstance(container, Reservoir):
        container.extend(range(20, 200))
        return container.result()
    return list(container.draw(12))


CONTAINER_FACTORIES = {
    "Urn": lambda rng: Urn(range(99), rng=rng),
    "IndexUrn": lambda rng: IndexUrn(range(99), rng=rng),
    "RankUrn": lambda rng: RankUrn({i: i % 7 for i in range(99)}, rng=rng),
    "Deck": lambda rng: Deck(range(99), rng=rng),
    "Reservoir": make_filled_reservoir,
}
for_each_container = pytest.mark.parametrize(
    "make_container", CONTAINER_FACTORIES.values(), ids=CONTAINER_FACTORIES
)


@for_each_container
def test_equivalent_seed_types_give_identical_draws(make_container):
    seeds = [7, np.int8(7), [7], np.random.SeedSequence(7)]
    expected = draw_more(make_container(7))
    assert all(draw_more(make_container(seed)) == expected for seed in seeds)
    generators = [np.random.default_rng(7), np.random.PCG64(7)]
    assert len({tuple(draw_more(make_container(rng))) for rng in generators}) == 1
    assert draw_more(make_container(8)) != expected
    for invalid_seed in ("7", 1.5):
        with pytest.raises(TypeError):
            make_container(invalid_seed)


@for_each_container
def test_random_state_is_used_and_advanced(make_container):
    state = np.random.RandomState(7)
    first_draws = draw_more(make_container(state))
    assert (
        first_draws
        == draw_more(make_container(np.random.RandomState(7)))
        != draw_more(make_container(state))
    )


@pytest.mark.parametrize("bit_generator_name", ["PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"])
def test_generator_advances_by_exactly_the_consumed_words(bit_generator_name):
    rng, reference_rng = (
        np.random.Generator(getattr(np.random, bit_generator_name)(3)) for _ in range(2)
    )
    words = reference_rng.integers(2**64, size=6, dtype=np.uint64).tolist()
    drawn = [*sample(2**30, 1, rng=rng), *sample(2**30, 5, rng=rng)]
    assert drawn == [word >> 34 for word in words]
    assert rng.random() == reference_rng.random()


@for_each_container
@pytest.mark.parametrize("make_rng", [lambda: 3, lambda: random.Random(3)])
def test_pickles_and_deep_copies_reproduce_draws_but_shallow_copies_do_not(
    make_container, make_rng
):
    original = make_container(make_rng())
    draw_more(original)
    clones = [pickle.loads(pickle.dumps(original, protocol)) for protocol in (0, 2, 5)]
    clones.append(copy.deepcopy(original))
    shallow_copies = [original.copy(), copy.copy(original)]
    expected = draw_more(original)
    assert all(draw_more(clone) == expected for clone in clones)
    assert len({tuple(expected), *(tuple(draw_more(clone)) for clone in shallow_copies)}) == 3


@for_each_container
@pytest.mark.parametrize("rng", [None, random.SystemRandom()])
def test_unseeded_copies_give_different_draws(make_container, rng):
    original = make_container(rng)
    clones = [original, pickle.loads(pickle.dumps(original)), copy.deepcopy(original)]
    assert len({tuple(draw_more(clone)) for clone in clones}) == 3


def test_containers_pickled_together_give_different_draws():
    rng = np.random.default_rng(1)
    first_urn, second_urn = pickle.loads(pickle.dumps([Urn(range(99), rng=rng) for _ in range(2)]))
    assert first_urn.draw(12) != second_urn.draw(12)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_processes_give_different_draws():
    program = """if True:
        import os, urnkit
        urn = urnkit.Urn(range(999))
        urn.draw()
        for _ in range(2):
            if os.fork():
                os.wait()
        print(urn.draw(9), urnkit.sample(10**9, 3), sep="\\n", flush=True)
    """
    lines = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert len(set(lines)) == len(lines) == 8


def test_system_random_supplies_every_bit():
    class BitCountingRandom(random.SystemRandom):
        bit_count = 0

        def getrandbits(self, bits):
            self.bit_count += bits
            return super().getrandbits(bits)

    rng = BitCountingRandom()
    Deck.standard(rng=rng).draw(52)
    assert rng.bit_count >= 52 * 64
    sample(5000, 5000, np.ones(5000), rng=rng)
    assert rng.bit_count >= 5052 * 64
    sample(5000, 5000, rng=rng)
    IndexUrn([1, 2], method="alias", rng=rng).choices(5000)
    assert rng.bit_count >= 15_052 * 64


def test_subclass_overriding_only_random_is_used():
    class ConstantRandom(random.Random):
        def random(self):
            return 0.5

    assert IndexUrn([1, 1, 1], rng=ConstantRandom()).choices(9).tolist() == [1] * 9


def test_next_below_rejects_exactly_the_biased_words():
    for bound in (3, 7, 1000, 2**32 - 1):
        rejection_threshold = 2**64 % bound
        for value in (0, 1, bound - 1):
            min_word = -(-value * 2**64 // bound)
            for word in (min_word, min_word + 1):
                is_accepted = word * bound % 2**64 >= rejection_threshold
                expected = value if is_accepted else bound // 2
                assert as_random_source(StubRandom(word, 2**63 + 9)).next_below(bound) == expected
    assert as_random_source(StubRandom(MAX_WORD)).next_below(2**32 - 1) == 2**32 - 2


@pytest.mark.parametrize("bound", [3, 1000, 2**23 - 1, 2**23, 2**32 - 1])
@pytest.mark.parametrize("count", [1, 40])
def test_fill_below_equals_next_below_where_the_value_changes(bound, count):
    out, filler = np.empty(count, np.int64), 0x9E3779B97F4A7C15
    for value in (0, 1, bound // 3, bound - 1):
        min_word = -(-value * 2**64 // bound)
        for offset in (-(2**33), -(2**32), -1, 0, 1, 2**32, 2**33):
            word = (min_word + offset) % 2**64
            as_random_source(StubRandom(word, filler)).fill_below(out.data, 0, count, bound, 0)
            expected = as_random_source(StubRandom(word, filler)).next_below(bound)
            assert out.tolist() == [expected] + [filler * bound >> 64] * (count - 1)


@pytest.mark.parametrize("bin_width", [5, 2**30, 2**31, 2**61, 2**64, 2**200])
def test_bounded_integers_are_uniform_at_every_magnitude(bin_width):
    source = as_random_source(1)
    next_below = source.next_below if bin_width < 2**62 else source.next_below_bigint
    values = [next_below(3 * bin_width) for _ in range(TRIAL_COUNT)]
    uniform_distribution = dict.fromkeys(range(3), Fraction(1, 3))
    assert_distribution((value // bin_width for value in values), uniform_distribution)
    assert_distribution((value % 3 for value in values), uniform_distribution)


@pytest.mark.slow
def test_import_loads_no_optional_dependency():
    program = "import sys; from urnkit import *; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {
        "polars",
        "pyarrow",
        "scipy",
        "torch",
        "pandas",
        "dask",
        "rich",
        "Cython",
        "urnkit.raffle",
    } & set(loaded_modules)


def test_either_all_or_no_modules_are_compiled():
    compiled_states = {
        not module.__file__.endswith(".py")
        for name, module in sys.modules.items()
        if name.startswith("urnkit.") and name != "urnkit._core.bitgen"
        if os.path.exists(os.path.join(urnkit.__path__[0], *name.split(".")[1:]) + ".pxd")
    }
    assert compiled_states == {urnkit.COMPILED}
