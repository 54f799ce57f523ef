# cython: cdivision=True
"""Efraimidis-Spirakis sampling with a prefilter: O(N + k log k), for intermediate `k`.

The keys of a strided pilot sample estimate a key threshold that slightly more than `k` keys are
below. One random byte per item then shows most keys to be above it, and only the remaining
candidates get a full key. If fewer than `k` keys are below the threshold, the unsampled items get
new keys, so the distribution is exact for any threshold.

A candidate is stored as index << 8 | byte.
"""

import math

from urnkit._core.arrays import CHUNK_SIZE, FloatView, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weights import sum_or_inf
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.exponential_keys import (
    compute_index_mask,
    compute_rate_scale,
    compute_sorted_keys,
    convert_logs_to_keys,
    count_keys_below,
    get_max_key,
    sample_remaining,
    unpack_indices,
)
from urnkit._kernels.log1p import apply_log1p

INFINITY = math.inf
PILOT_STRIDE_FACTOR = 0.4
# The threshold's rank in the pilot exceeds the expected rank by this many standard deviations,
# plus this many items, so that a second pass is rare.
RANK_MARGIN_DEVIATIONS = 2.5
RANK_MARGIN_ITEMS = 2.0
MIN_NEGATIVE_UNIFORM = 2.0**-53 - 1  # keeps log1p finite


def sample_by_filtered_keys(
    weights: FloatView,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    out: IntView,
    out_offset: int,
) -> int:
    total = sum_or_inf(weights, start, stop)
    if not 0 < total < INFINITY:
        return 0 if total == 0 else INVALID_WEIGHTS
    row, size, rate_scale = weights[start:stop], stop - start, compute_rate_scale(total)
    key_threshold = estimate_key_threshold(row, rate_scale, k, source)
    candidates, keys = acquire_scratch(CHUNK_SIZE), acquire_scratch(size)
    chunk_start = key_count = work = 0
    while chunk_start < size:
        chunk_stop = min(size, chunk_start + CHUNK_SIZE)
        candidate_count = select_candidates(
            row, chunk_start, chunk_stop, rate_scale, key_threshold, source, candidates
        )
        compute_candidate_keys(
            row, candidates.ints, candidate_count, rate_scale, source, keys.ints, key_count
        )
        chunk_start, key_count = chunk_stop, key_count + candidate_count
        work = poll_signals(work + CHUNK_SIZE)
    keys.get_float_prefix(key_count).sort()
    key_count = count_keys_below(keys, 0, key_count, key_threshold)
    index_mask = compute_index_mask(size)
    sampled_count = unpack_indices(keys.ints, 0, key_count, index_mask, k, source, out, out_offset)
    candidates.release()
    keys.release()
    return sample_remaining(weights, start, stop, k, source, out, out_offset, sampled_count)


def compute_pilot_stride(size: int, k: int) -> int:
    """Balance the cost of the pilot against the extra candidates from a less precise threshold."""
    return int((PILOT_STRIDE_FACTOR * size / math.sqrt(k + 1)) ** (2.0 / 3)) | 1


def estimate_key_threshold(
    weights: FloatView, rate_scale: float, k: int, source: RandomSource
) -> float:
    stride = compute_pilot_stride(len(weights), k)
    pilot_size = (len(weights) + stride - 1) // stride
    pilot_weights, keys = acquire_scratch(pilot_size), acquire_scratch(pilot_size)
    for i in range(pilot_size):
        pilot_weights.floats[i] = weights[i * stride]
    key_count = compute_sorted_keys(pilot_weights.floats, 0, pilot_size, rate_scale, source, keys)
    expected_rank = float(k) / stride  # under cdivision, two integers would divide as in C
    rank_margin = RANK_MARGIN_DEVIATIONS * math.sqrt(expected_rank)
    rank = int(expected_rank + rank_margin + RANK_MARGIN_ITEMS)
    key_threshold = get_max_key()
    if rank < key_count:
        # Clear the index bits, so that packing an index never moves a key across the threshold.
        keys.ints[rank] &= ~compute_index_mask(len(weights))
        key_threshold = keys.floats[rank]
    pilot_weights.release()
    keys.release()
    return key_threshold


def select_candidates(
    weights: FloatView,
    start: int,
    stop: int,
    rate_scale: float,
    key_threshold: float,
    source: RandomSource,
    candidates: ScratchBuffer,
) -> int:
    """List the items whose keys may be below `key_threshold` in `candidates`. Return their number.

    Each item gets the leading byte of its uniform variate u. Its key is -log(1 - u) / rate, which
    is at least byte / 256 / rate.
    """
    random_words, packed_candidates = acquire_scratch(CHUNK_SIZE), candidates.ints
    word_count = (stop - start + 7) >> 3
    source.fill_words(random_words.words, word_count)
    byte_threshold = 256 * key_threshold
    candidate_count = 0
    for i in range(word_count):
        word, first_index = random_words.words[i], start + 8 * i
        for index in range(first_index, min(first_index + 8, stop)):
            byte = word & 0xFF
            word >>= 8
            packed_candidates[candidate_count] = index << 8 | byte
            candidate_count += byte < weights[index] * rate_scale * byte_threshold
    random_words.release()
    return candidate_count


def compute_candidate_keys(
    weights: FloatView,
    candidates: IntView,
    count: int,
    rate_scale: float,
    source: RandomSource,
    packed_keys: IntView,
    keys_offset: int,
) -> None:
    """Complete each candidate's uniform variate, and write its key to packed_keys[keys_offset:]."""
    chunk, weight_buffer = acquire_scratch(CHUNK_SIZE), acquire_scratch(CHUNK_SIZE)
    uniforms, key_bits, candidate_weights = chunk.floats, chunk.ints, weight_buffer.floats
    source.fill_negative_uniforms(uniforms, count)
    min_uniform = MIN_NEGATIVE_UNIFORM
    for i in range(count):
        uniforms[i] = max((uniforms[i] - (candidates[i] & 0xFF)) / 256, min_uniform)
        candidate_weights[i] = weights[candidates[i] >> 8]
    apply_log1p(chunk, count)
    convert_logs_to_keys(chunk, 0, candidate_weights, 0, count, rate_scale)
    index_mask = compute_index_mask(len(weights))
    for i in range(count):
        packed_keys[keys_offset + i] = key_bits[i] & ~index_mask | candidates[i] >> 8
    chunk.release()
    weight_buffer.release()
