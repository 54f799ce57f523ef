"""The number of rows that each stratum contributes to each part of a split.

Tables are indexed by stratum and then by part, and the last part is the remainder. Their row sums
are the stratum sizes, and their column sums are the part sizes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.errors import ExhaustedError
from urnkit._core.random_source import RandomSource
from urnkit._tables.controlled_rounding import round_fractions
from urnkit._tables.groups import Grouping, format_group_label
from urnkit._tables.part_sizes import FLOAT32_TOLERANCE, QUOTA_TOLERANCE, PartSizes
from urnkit._tables.row_random import generate_permutation


def apportion_strata(
    strata: Grouping, part_sizes: PartSizes, weights: FloatArray | None, source: RandomSource
) -> IndexArray:
    """Return the table of counts. The remainder has room for every row of zero weight."""
    sizes, row_count = strata.sizes, len(strata.codes)
    drawable_counts = sizes
    if weights is not None:
        drawable_counts = np.bincount(strata.codes[weights > 0], minlength=len(sizes))
        if (sizes * (row_count - part_sizes.counts[-1]) > drawable_counts * row_count).any():
            return apportion_capped_strata(strata, part_sizes.counts, drawable_counts, source)
    counts = round_table(np.outer(sizes, part_sizes.counts), row_count, source)
    if np.abs(np.subtract(part_sizes.counts, part_sizes.quotas)).max() > QUOTA_TOLERANCE:
        # Rounding the part sizes shifted the cells, possibly past an integer.
        quotas = np.outer(sizes / row_count, part_sizes.quotas)
        min_counts = np.zeros(counts.shape)
        min_counts[:, -1] = sizes - drawable_counts
        enforce_quotas(counts, quotas, min_counts, source)
    return counts


def round_table(numerators: NDArray[Any], denominator: int, source: RandomSource) -> IndexArray:
    """Round each cell of `numerators / denominator` down or up, without bias or changing a sum."""
    counts: IndexArray = (numerators // denominator).astype(np.int64)
    # A random order prevents correlation between strata that are adjacent in the frame.
    order = generate_permutation(source, len(counts))
    remainders = (numerators[order] % denominator).astype(np.int64)
    counts[order] += round_fractions(remainders, denominator, source)
    return counts


def apportion_capped_strata(
    strata: Grouping, part_counts: list[int], drawable_counts: IndexArray, source: RandomSource
) -> IndexArray:
    """Cap each stratum's sample at its number of rows with positive weight.

    The uncapped strata absorb the excess. Raise if that moves any quota by one row or more.
    """
    sizes, sample_size = strata.sizes, sum(part_counts[:-1])
    is_uncapped = np.ones(len(sizes), bool)
    while True:
        remaining_count = sample_size - int(drawable_counts[~is_uncapped].sum())
        uncapped_row_count = int(sizes[is_uncapped].sum())
        exceeds_cap = is_uncapped & (sizes * remaining_count > drawable_counts * uncapped_row_count)
        if not exceeds_cap.any():
            break
        is_uncapped &= ~exceeds_cap
    quotas = sizes * sample_size / sizes.sum()
    # In units of 1 / uncapped_row_count.
    capped_quotas = np.minimum(sizes * remaining_count, drawable_counts * uncapped_row_count)
    if (np.abs(capped_quotas / uncapped_row_count - quotas) >= 1).any():
        code = int((quotas - drawable_counts).argmax())  # the stratum with the largest deficit
        raise ExhaustedError(
            f"stratum {format_group_label(strata.get_labels()[code])} cannot supply its quota of "
            f"{quotas[code]:.10g} rows: only {drawable_counts[code]} have positive weight"
        )
    denominator = uncapped_row_count * sample_size
    dtype = np.int64 if int(sizes.max()) * denominator < 2**63 else object
    numerators = np.outer(capped_quotas.astype(dtype), part_counts[:-1])
    remainder_numerators = sizes.astype(dtype) * denominator - numerators.sum(axis=1)
    return round_table(np.column_stack((numerators, remainder_numerators)), denominator, source)


def enforce_quotas(
    counts: IndexArray, quotas: FloatArray, min_counts: FloatArray, source: RandomSource
) -> None:
    """Make each count its quota rounded down or up. Failing that, meet the integer quotas."""
    nearest = np.rint(quotas)
    is_integer = np.abs(quotas - nearest) <= FLOAT32_TOLERANCE * quotas
    for lower, upper in ((np.floor(quotas), np.ceil(quotas)), (0, np.inf)):
        lower_bounds = np.maximum(np.where(is_integer, nearest, lower), min_counts)
        enforce_bounds(counts, lower_bounds, np.where(is_integer, nearest, upper), source)


def enforce_bounds(
    counts: IndexArray, lower_bounds: FloatArray, upper_bounds: FloatArray, source: RandomSource
) -> None:
    """Move the cells of `counts` within their bounds, wherever the row and column sums allow it.

    A cell changes along an alternating cycle, on which no other cell moves out of its bounds. If
    any table satisfies all the bounds, its difference from `counts` contains such a cycle.
    """
    # Negation exchanges the bounds, so a cell that is too small is handled as one too large.
    for lower, upper in ((lower_bounds, upper_bounds), (-upper_bounds, -lower_bounds)):
        cells = np.argwhere(counts > upper)
        for stratum, part in cells[generate_permutation(source, len(cells))]:
            while counts[stratum, part] > upper[stratum, part]:
                if not decrement_cell(counts, lower, upper, stratum, part, source):
                    break
        np.negative(counts, out=counts)


def decrement_cell(
    counts: IndexArray,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    first_stratum: int,
    first_part: int,
    source: RandomSource,
) -> bool:
    """Decrement one cell along a shortest alternating cycle. Return False if there is none."""
    # Breadth-first search of the parts. To compensate for losing a row, a part receives one from
    # the next part in its path. A path lists these moves as (stratum, from part, to part).
    paths: dict[int, list[tuple[int, int, int]]] = {first_part: []}
    queue = [first_part]
    for part in queue:
        if counts[first_stratum, part] < upper_bounds[first_stratum, part]:
            for stratum, from_part, to_part in [*paths[part], (first_stratum, first_part, part)]:
                counts[stratum, from_part] -= 1
                counts[stratum, to_part] += 1
            return True
        if len(paths) < counts.shape[1]:
            strata = np.flatnonzero(counts[:, part] < upper_bounds[:, part])
            can_decrement = counts[strata] > lower_bounds[strata]
            next_parts = np.flatnonzero(can_decrement.any(axis=0))
            order = generate_permutation(source, len(next_parts))
            for next_part in next_parts[order].tolist():
                if next_part not in paths:
                    candidates = strata[can_decrement[:, next_part]]
                    stratum = candidates[source.next_below(len(candidates))]
                    paths[next_part] = [*paths[part], (stratum, next_part, part)]
                    queue.append(next_part)
    return False
