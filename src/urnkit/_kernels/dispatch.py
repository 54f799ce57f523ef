"""Run the kernel that `thresholds` selects for one sample, and convert the weights for it."""

import math

import numpy as np

from urnkit._core.arrays import IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import ScratchBuffer, acquire_scratch
from urnkit._inputs.weight_vector import WeightVector, wrap_float64_view
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.block_tree import sample_by_block_tree
from urnkit._kernels.exponential_keys import sample_by_exponential_keys
from urnkit._kernels.filtered_keys import sample_by_filtered_keys
from urnkit._kernels.gumbel_top_k import find_max_log_weight, sample_gumbel_top_k, shift_first_tier
from urnkit._kernels.linear_scan import sample_by_linear_scan
from urnkit._kernels.prefix_sums import sample_by_prefix_sums
from urnkit._kernels.rejection import (
    restore_logged_weights,
    sample_by_alias_table,
    sample_distinct,
    sample_with_replacement,
    zero_logged_weights,
)
from urnkit._kernels.thresholds import (
    should_bypass_sampler,
    should_use_block_tree,
    should_use_exp_bound,
    should_use_filtered_keys,
    should_use_linear_scan,
    should_use_scalar_exp,
    should_use_temporary_alias_table,
    should_use_uniform_rejection,
    should_use_weight_copy,
)
from urnkit._kernels.uniform import sample_by_fisher_yates, sample_by_rejection
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.base import Sampler

INFINITY = math.inf
_exp = np.exp


def sample_uniform(size: int, k: int, source: RandomSource, out: IntView, out_offset: int) -> int:
    if should_use_uniform_rejection(size, k):
        return sample_by_rejection(size, k, source, out, out_offset)
    return sample_by_fisher_yates(size, k, source, out, out_offset)


def sample_weighted(
    weights: WeightVector, size: int, k: int, source: RandomSource, out: IntView, out_offset: int
) -> int:
    """Sample from the first `size` weights, using a scratch buffer from the pool."""
    scratch = acquire_scratch(0)
    sampled_count = sample_weighted_range(weights, 0, size, k, source, scratch, out, out_offset)
    scratch.release()
    return sampled_count


def sample_weighted_range(
    weights: WeightVector,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    if weights.is_log:
        return sample_log_weighted(weights, start, stop, k, source, scratch, out, out_offset)
    if should_use_weight_copy(stop - start, k):
        return sample_from_copy(weights, start, stop - start, k, source, scratch, out, out_offset)
    if should_use_block_tree(stop - start, k):
        return sample_by_block_tree(weights, start, stop, 0.0, k, source, scratch, out, out_offset)
    return sample_by_keys(weights, start, stop, k, source, scratch, out, out_offset)


def sample_from_copy(
    weights: WeightVector | None,
    start: int,
    size: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    """If `weights` is None, the weights are already at the start of `scratch`."""
    if should_use_linear_scan(size):
        if weights is not None:
            weights.read(start, start + size, scratch.floats)
        return sample_by_linear_scan(size, k, source, scratch, out, out_offset)
    return sample_by_prefix_sums(weights, start, size, k, source, scratch, out, out_offset)


def sample_by_keys(
    weights: WeightVector,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    size = stop - start
    if weights.is_float32:
        scratch.reserve(size)
        weights.read(start, stop, scratch.floats)
        weights, start = wrap_float64_view(scratch.floats, False), 0
    if should_use_filtered_keys(size, k):
        return sample_by_filtered_keys(
            weights.float64_values, start, start + size, k, source, out, out_offset
        )
    return sample_by_exponential_keys(
        weights.float64_values, start, start + size, k, source, out, out_offset
    )


def sample_log_weighted(
    log_weights: WeightVector,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
    out_offset: int,
) -> int:
    """Try the bound on exp() if it is faster. Sample any remainder from shifted copies."""
    size, sampled_count = stop - start, 0
    if should_use_exp_bound(size, k):
        sampled_count = sample_by_block_tree(
            log_weights, start, stop, 0.0, k, source, scratch, out, out_offset
        )
        if sampled_count == k:
            return sampled_count
        # A log-weight whose bound overflows gives INVALID_WEIGHTS, but may be valid once shifted.
        sampled_count = max(sampled_count, 0)
    while True:  # a second iteration samples the second tier
        scratch.reserve(size)
        log_weights.read(start, stop, scratch.floats)
        for i in range(sampled_count):
            scratch.floats[out[out_offset + i]] = -INFINITY
        max_log_weight = find_max_log_weight(scratch.floats, size)
        if not -INFINITY < max_log_weight < INFINITY:
            return sampled_count if max_log_weight < 0 else INVALID_WEIGHTS

        offset, remaining_count = out_offset + sampled_count, k - sampled_count
        tier_k = shift_first_tier(scratch.floats, size, max_log_weight, remaining_count)
        if remaining_count and not tier_k:
            added_count = sample_unshifted_copy(size, remaining_count, source, scratch, out, offset)
        elif not sampled_count and should_use_exp_bound(size, tier_k):
            added_count = sample_by_block_tree(
                log_weights, start, stop, max_log_weight, tier_k, source, scratch, out, offset
            )
        elif should_use_scalar_exp(size, tier_k):
            for i in range(size):
                scratch.floats[i] = math.exp(scratch.floats[i])
            added_count = sample_from_copy(None, 0, size, tier_k, source, scratch, out, offset)
        else:
            added_count = sample_shifted_copy(size, tier_k, source, scratch, out, offset)
        if added_count == INVALID_WEIGHTS:
            return INVALID_WEIGHTS
        sampled_count += added_count
        if sampled_count == k or added_count != tier_k:
            return sampled_count


def sample_unshifted_copy(
    size: int, k: int, source: RandomSource, scratch: ScratchBuffer, out: IntView, out_offset: int
) -> int:
    """Sample from log-weights at the start of `scratch`, whose range is too wide for exp()."""
    indices = sample_gumbel_top_k(scratch.get_float_prefix(size), source, k)
    np.asarray(out)[out_offset : out_offset + len(indices)] = indices
    return len(indices)


def sample_shifted_copy(
    size: int, k: int, source: RandomSource, scratch: ScratchBuffer, out: IntView, out_offset: int
) -> int:
    """Sample from log-weights at the start of `scratch`, whose maximum is 0."""
    is_log = should_use_exp_bound(size, k)
    if not is_log:
        _exp(scratch.get_float_prefix(size), scratch.get_float_prefix(size))
        if should_use_weight_copy(size, k):
            return sample_from_copy(None, 0, size, k, source, scratch, out, out_offset)
    weights = wrap_float64_view(scratch.floats, is_log)
    return sample_weighted(weights, size, k, source, out, out_offset)


def sample_distinct_slots(
    sampler: Sampler, sampled_count: int, k: int, source: RandomSource, out: IntView
) -> None:
    """Extend out[:sampled_count] to `k` distinct slots. The caller closes the undo log."""
    remaining_count = k - sampled_count
    if should_bypass_sampler(sampler.size, remaining_count):
        sampler.open_log(out, sampled_count)
        zero_logged_weights(sampler, sampled_count)
        weights = wrap_float64_view(sampler.weights, False)
        added_count = sample_weighted(
            weights, sampler.size, remaining_count, source, out, sampled_count
        )
        restore_logged_weights(sampler, sampled_count)
        # The kernel fails if a total near the float64 maximum overflows in its summation order.
        if added_count == remaining_count:
            return
    sample_distinct(sampler, sampled_count, k, source, out)


def sample_slots_with_replacement(
    sampler: Sampler, k: int, source: RandomSource, out: IntView
) -> None:
    if should_use_temporary_alias_table(sampler.size, k) and not isinstance(sampler, AliasSampler):
        sample_by_alias_table(sampler, k, source, out)
    else:
        sample_with_replacement(sampler, k, source, out)
