# cython: cdivision=True
"""Prefix-sum sampling of many short rows at once, one per SIMD lane: O(N k), in vectorized loops.

Log-weights are replaced by upper bounds on their exp(), and each draw is accepted with probability
exp() / bound. If the remaining bounds of a lane underflow, as after a mask such as -1e9, they are
recomputed relative to the largest remaining log-weight.

A row that is exhausted, or that needs the scalar fallback, gets PADDING_INDEX from then on. That
does not depend on its earlier draws, so the caller may resample it from the start.

Layout of the scratch buffer. Lengths are per lane, and element i of a lane is at
i * lane_count + lane within its region.

    region        length  contents
    weights       width   the weights or bounds not yet drawn, padded with zeros
    prefix sums   width   the weight before each item
    totals        1       the last prefix sum; infinity marks the lane for the scalar fallback
    random words  1       the word for the current draw; before the first, a temporary count
    targets       1       the uniform variate below the total
    selections    1       the offset of the selected weight
    shifts        1       the value subtracted from the lane's log-weights

`floats`, `ints` and `words` are views of that buffer.
"""

import math

from urnkit._core.arrays import FloatView, IntView
from urnkit._core.random_source import RandomSource, fetch_word, fetch_words, word_to_uniform
from urnkit._core.scratch import ScratchBuffer
from urnkit._inputs.weight_matrix import WeightMatrix
from urnkit._kernels import PADDING_INDEX
from urnkit._kernels.exp_bound import compute_exp_bounds_in_place

INFINITY = math.inf
UNDERFLOW_THRESHOLD = 2.0**-960  # a target among smaller weights would be rounded too coarsely
MAX_UNSHIFTED_MAGNITUDE = 600.0  # below this, a maximum log-weight needs no shift for one draw

# A target uses the high 53 bits of a word. The low 11 bits begin the acceptance variate.
LOW_BITS_MASK = 2**11 - 1
LOW_BITS_SCALE = 2.0**-11
SQUEEZE_THRESHOLD = 1928  # 2**11 / 1.062, rounded down


def get_lane_count() -> int:
    """Return the number of lanes. Unlike a module constant, this is known at compile time."""
    return 32


def get_prefix_sums_offset(width: int) -> int:
    return width * get_lane_count()


def get_totals_offset(width: int) -> int:
    return get_prefix_sums_offset(width) + width * get_lane_count()


def get_words_offset(width: int) -> int:
    return get_totals_offset(width) + get_lane_count()


def get_targets_offset(width: int) -> int:
    return get_words_offset(width) + get_lane_count()


def get_selections_offset(width: int) -> int:
    return get_targets_offset(width) + get_lane_count()


def get_shifts_offset(width: int) -> int:
    return get_selections_offset(width) + get_lane_count()


def get_scratch_length(width: int) -> int:
    return get_shifts_offset(width) + get_lane_count()


def sample_rows_in_lanes(
    matrix: WeightMatrix,
    rows: IntView,
    rows_offset: int,
    row_count: int,
    width: int,
    k: int,
    source: RandomSource,
    scratch: ScratchBuffer,
    out: IntView,
) -> None:
    """Write min(k, width) offsets within each of rows[rows_offset:][:row_count] to `out`.

    Requires row_count <= get_lane_count(), and at most `width` stored weights in each row.
    """
    is_log, element_count = matrix.values.is_log, width * get_lane_count()
    words_offset, draw_count = get_words_offset(width), min(k, width)
    scratch.reserve(get_scratch_length(width))
    load_rows(matrix, rows, rows_offset, row_count, width, scratch)
    if is_log:
        shift_lanes(scratch.floats, width, draw_count)
        compute_exp_bounds_in_place(scratch, element_count)
    else:
        mark_unsupported_weights(scratch.floats, element_count)
    fill_zeros(scratch.floats, get_prefix_sums_offset(width), get_lane_count())
    for draw in range(draw_count):
        compute_prefix_sums(scratch.floats, width)
        if is_log and draw and count_underflows(scratch.floats, width):
            load_rows(matrix, rows, rows_offset, row_count, width, scratch)
            mask_sampled_items(scratch.floats, rows, rows_offset, row_count, k, draw, out)
            shift_lanes(scratch.floats, width, draw_count - draw)
            compute_exp_bounds_in_place(scratch, element_count)
            compute_prefix_sums(scratch.floats, width)
        fetch_words(source, scratch.words, words_offset, row_count)
        search_lanes(scratch.floats, scratch.ints, scratch.words, width, 0, row_count)
        for lane in range(row_count if is_log else 0):
            # Squeeze test: the bound exceeds exp() by at most 6.2%, so smaller variates are always
            # accepted.
            if scratch.words[words_offset + lane] & LOW_BITS_MASK >= SQUEEZE_THRESHOLD:
                redraw_until_accepted(
                    matrix, rows[rows_offset + lane], lane, width, source, scratch
                )
        write_selections(
            scratch.floats, scratch.ints, width, rows, rows_offset, row_count, k, draw, out
        )


def load_rows(
    matrix: WeightMatrix,
    rows: IntView,
    rows_offset: int,
    row_count: int,
    width: int,
    scratch: ScratchBuffer,
) -> None:
    if row_count < get_lane_count() or matrix.columns is not None:
        fill_zeros(scratch.floats, 0, width * get_lane_count())
    for lane in range(row_count):
        row = rows[rows_offset + lane]
        if matrix.columns is None and not matrix.is_shared:
            start, length = row * width, width  # a method call costs as much as copying a short row
        else:
            start, length = matrix.get_row_start(row), matrix.get_row_length(row)
        if matrix.values.is_float32:
            copy_to_lane(matrix.values.float32_values, start, length, scratch.floats, lane)
        else:
            copy_to_lane(matrix.values.float64_values, start, length, scratch.floats, lane)


def count_underflows(floats: FloatView, width: int) -> int:
    """Return the number of lanes whose total is below UNDERFLOW_THRESHOLD."""
    totals_offset, threshold, underflow_count = get_totals_offset(width), UNDERFLOW_THRESHOLD, 0
    for lane in range(get_lane_count()):
        underflow_count += floats[totals_offset + lane] < threshold
    return underflow_count


def mask_sampled_items(
    floats: FloatView,
    rows: IntView,
    rows_offset: int,
    row_count: int,
    k: int,
    sampled_count: int,
    out: IntView,
) -> None:
    """In reloaded log-weights, set the sampled items to -inf, and restore the fallback marks."""
    for lane in range(row_count):
        out_offset = rows[rows_offset + lane] * k
        for i in range(out_offset, out_offset + sampled_count):
            if out[i] == PADDING_INDEX:
                floats[lane] = INFINITY
            else:
                floats[out[i] * get_lane_count() + lane] = -INFINITY


def redraw_until_accepted(
    matrix: WeightMatrix,
    row: int,
    lane: int,
    width: int,
    source: RandomSource,
    scratch: ScratchBuffer,
) -> None:
    """Accept the lane's selection with probability exp() / bound, or else draw again."""
    word_offset = get_words_offset(width) + lane
    selection_offset = get_selections_offset(width) + lane
    total = scratch.floats[get_totals_offset(width) + lane]
    shift = scratch.floats[get_shifts_offset(width) + lane]
    while 0 < total < INFINITY:
        weight_offset = scratch.ints[selection_offset]
        item = weight_offset // get_lane_count()
        log_weight = matrix.values.get_value(matrix.get_row_start(row) + item)
        low_bits = scratch.words[word_offset] & LOW_BITS_MASK
        variate = (low_bits + word_to_uniform(fetch_word(source))) * LOW_BITS_SCALE
        if not variate * scratch.floats[weight_offset] > math.exp(log_weight - shift):
            break
        scratch.words[word_offset] = fetch_word(source)
        search_lanes(scratch.floats, scratch.ints, scratch.words, width, lane, lane + 1)


def write_selections(
    floats: FloatView,
    ints: IntView,
    width: int,
    rows: IntView,
    rows_offset: int,
    row_count: int,
    k: int,
    draw: int,
    out: IntView,
) -> None:
    """Write each lane's selection to column `draw` of its row, and zero the selected weight.

    A lane that is marked for the scalar fallback stays marked.
    """
    totals_offset, selections_offset = get_totals_offset(width), get_selections_offset(width)
    lane_count, padding, infinity = get_lane_count(), PADDING_INDEX, INFINITY
    for lane in range(row_count):
        total, weight_offset = floats[totals_offset + lane], ints[selections_offset + lane]
        is_active = (total > 0) & (total < infinity)
        floats[weight_offset] = 0.0 if total < infinity else infinity
        item = weight_offset // lane_count
        out[rows[rows_offset + lane] * k + draw] = padding + is_active * (item - padding)


def copy_to_lane(weights: FloatView, start: int, length: int, floats: FloatView, lane: int) -> None:
    lane_count = get_lane_count()
    for i in range(length):
        floats[i * lane_count + lane] = weights[start + i]


def search_lanes(
    floats: FloatView, ints: IntView, words: IntView, width: int, start_lane: int, stop_lane: int
) -> None:
    """Set each lane's selection from its random word, by interleaved binary searches."""
    prefix_sums_offset, totals_offset = get_prefix_sums_offset(width), get_totals_offset(width)
    words_offset, targets_offset = get_words_offset(width), get_targets_offset(width)
    selections_offset = get_selections_offset(width)
    for lane in range(start_lane, stop_lane):
        high_bits = words[words_offset + lane] >> 11  # `word_to_uniform`, inlined
        floats[targets_offset + lane] = high_bits * 2.0**-53 * floats[totals_offset + lane]
        ints[selections_offset + lane] = lane
    range_length = width
    while range_length > 1:
        step = (range_length >> 1) * get_lane_count()
        for lane in range(start_lane, stop_lane):
            weight_offset = ints[selections_offset + lane]
            # Nonnegative floats have the same order as their bit patterns.
            is_past = ints[prefix_sums_offset + weight_offset + step] <= ints[targets_offset + lane]
            ints[selections_offset + lane] = weight_offset + step * is_past
        range_length -= range_length >> 1


def fill_zeros(floats: FloatView, start: int, count: int) -> None:
    for i in range(start, start + count):
        floats[i] = 0.0


def mark_unsupported_weights(floats: FloatView, count: int) -> None:
    """Mark lanes for the scalar fallback, by making negative and very small weights infinite."""
    infinity, threshold = INFINITY, UNDERFLOW_THRESHOLD
    for i in range(count):
        floats[i] = infinity if (floats[i] < threshold) & (floats[i] != 0) else floats[i]


def shift_lanes(floats: FloatView, width: int, k: int) -> None:
    """Subtract each lane's maximum log-weight.

    A lane is marked for the scalar fallback if it has fewer than `k` finite log-weights.
    """
    lane_count = get_lane_count()
    shifts_offset, counts_offset = get_shifts_offset(width), get_words_offset(width)
    zero_weight, max_magnitude = -INFINITY, MAX_UNSHIFTED_MAGNITUDE
    for lane in range(lane_count):
        floats[shifts_offset + lane], floats[counts_offset + lane] = floats[lane], 0.0
    for i in range(1, width):
        for lane in range(lane_count):
            log_weight = floats[i * lane_count + lane]
            floats[shifts_offset + lane] = max(log_weight, floats[shifts_offset + lane])
    out_of_range_count = 0
    for lane in range(lane_count):
        out_of_range_count += not abs(floats[shifts_offset + lane]) < max_magnitude
    if k == 1 and not out_of_range_count:
        fill_zeros(floats, shifts_offset, lane_count)
        return
    for i in range(width):
        for lane in range(lane_count):
            log_weight = floats[i * lane_count + lane]
            floats[i * lane_count + lane] = log_weight - floats[shifts_offset + lane]
            if k > 1:
                floats[counts_offset + lane] += 1.0 if log_weight > zero_weight else 0.0
    for lane in range(lane_count):
        if k > 1 and floats[counts_offset + lane] < k:
            floats[lane] = INFINITY


def compute_prefix_sums(floats: FloatView, width: int) -> None:
    """Fill the prefix sums after the first, which is zero, and the totals that follow them."""
    lane_count, prefix_sums_offset = get_lane_count(), get_prefix_sums_offset(width)
    for i in range(width * lane_count):
        floats[prefix_sums_offset + lane_count + i] = floats[prefix_sums_offset + i] + floats[i]
