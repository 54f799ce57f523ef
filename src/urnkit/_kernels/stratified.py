# cython: cdivision=True
"""Stratified sampling with replacement: one target in each of k equal intervals of the total.

Prioritized experience replay draws its batches this way (Schaul et al., 2016). A slot's expected
count is k * weight / total. Its interval only partly covers at most two strata, so its count
differs from that by less than 2. The cost is that of k searches.
"""

from urnkit._core.arrays import IntView
from urnkit._core.random_source import RandomSource, word_to_uniform
from urnkit._core.scratch import acquire_scratch
from urnkit._kernels.rejection import sample_with_replacement
from urnkit._kernels.thresholds import should_use_temporary_alias_table
from urnkit._kernels.uniform import sample_by_fisher_yates
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.base import Sampler
from urnkit._samplers.sum_tree import SumTreeSampler


class StratifiedSource(RandomSource):
    """Supplies `k` words, one from each k-th of the range of words, in random order.

    A sampler that searches for a target maps words to targets in increasing order, so its targets
    are stratified too.
    """

    def __init__(self, parent: RandomSource, k: int) -> None:
        self.generator = self.sfc64 = None
        self.is_native = self.is_owned = self.needs_lock = False
        self.parent, self.stratum_count, self.used_count = parent, k, 0
        self.strata = acquire_scratch(k)
        sample_by_fisher_yates(k, k, parent, self.strata.ints, 0)

    def next_word(self) -> int:
        return scale_to_next_stratum(self, self.parent.next_word())

    def fill_words(self, words: IntView, count: int) -> None:
        self.parent.fill_words(words, count)
        for i in range(count):
            words[i] = scale_to_next_stratum(self, words[i])


def scale_to_next_stratum(source: StratifiedSource, word: int) -> int:
    stratum = source.strata.ints[source.used_count]
    source.used_count += 1
    fraction = (stratum + word_to_uniform(word)) / source.stratum_count
    high_bits = int(min(fraction * 2.0**53, 2.0**53 - 1))  # `fraction` may have rounded up to 1
    return high_bits << 11


def sample_stratified(sampler: Sampler, k: int, source: RandomSource, out: IntView) -> None:
    # An alias table has no intervals. For other methods, a large `k` repays an O(N) build.
    if k and (
        isinstance(sampler, AliasSampler) or should_use_temporary_alias_table(sampler.size, k)
    ):
        sampler = SumTreeSampler(sampler.weight_array[: sampler.size])
        sampler.rebuild()
    stratified_source = StratifiedSource(source, k)
    sample_with_replacement(sampler, k, stratified_source, out)
    stratified_source.strata.release()
