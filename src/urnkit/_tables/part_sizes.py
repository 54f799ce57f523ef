"""Conversion of the `sizes` argument of `split_rows` to the number of units in each part.

A unit is a row, or with `together` a set of rows.
"""

from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from urnkit._core.errors import ExhaustedError, format_value
from urnkit._inputs.scalars import as_count
from urnkit._tables.request import as_decimal_float, is_real_number

QUOTA_TOLERANCE = 1e-6  # in units; fractions such as 1 / 3 sum to 1 only approximately
# Bounds on the relative error of a fraction of each dtype, or of a sum of them.
FLOAT16_TOLERANCE, FLOAT32_TOLERANCE = 2**-9, 2**-22


class PartSizes(NamedTuple):
    """The parts other than `...`, in order, and then the remainder, even if it is not requested."""

    counts: list[int]
    quotas: list[float]  # the counts before rounding
    remainder_index: int | None  # the index of `...` in `sizes`


def parse_part_sizes(sizes: Any, unit_count: int) -> PartSizes:
    if type(sizes) is not list and (
        isinstance(sizes, str | bytes | Mapping | Set) or not isinstance(sizes, Iterable)
    ):
        raise TypeError(f"sizes must be a list, such as [0.2, ...], got {format_value(sizes)}")
    size_list = list(sizes)
    ellipsis_indices = [index for index, size in enumerate(size_list) if size is ...]
    if not size_list or len(ellipsis_indices) > 1:
        raise ValueError(
            "sizes must have at least one element, and at most one ... for the remaining rows, "
            f"got {format_value(size_list)}"
        )
    quotas = [compute_part_quota(size, unit_count) for size in size_list if size is not ...]
    if QUOTA_TOLERANCE < abs(unit_count - sum(quotas)) < FLOAT16_TOLERANCE * unit_count:
        quotas = normalize_quotas(quotas, unit_count, size_list)
    remainder_quota = unit_count - sum(quotas)
    if remainder_quota < -QUOTA_TOLERANCE:
        raise ExhaustedError(
            f"sizes={format_value(size_list)} requests more than the {unit_count} available"
        )
    counts = round_quotas(quotas, unit_count)
    part_sizes = PartSizes(
        [*counts, unit_count - sum(counts)],
        [*quotas, remainder_quota if remainder_quota > QUOTA_TOLERANCE else 0.0],
        ellipsis_indices[0] if ellipsis_indices else None,
    )
    if not fill_empty_parts(part_sizes):
        raise ExhaustedError(
            f"sizes={format_value(size_list)} requests more than the {unit_count} available, "
            "because each part with a positive fraction needs at least one"
        )
    return part_sizes


def compute_part_quota(size: Any, unit_count: int) -> float:
    """Return an int for a count, and a float for a fraction."""
    if not is_real_number(size):
        raise TypeError(
            f"each element of sizes must be a count, a fraction or ..., got {format_value(size)}"
        )
    if type(size) is not float and isinstance(size, Integral):
        return min(as_count(size, "a count in sizes"), unit_count + 1)
    fraction = as_decimal_float(size)
    if not 0 <= fraction <= 1:
        raise ValueError(
            "a fraction in sizes must be between 0 and 1, and a count must be an integer, "
            f"got {format_value(size)}"
        )
    if fraction and not unit_count:
        return fraction * QUOTA_TOLERANCE  # remains positive, so the part needs a unit
    return fraction * unit_count


def normalize_quotas(quotas: list[float], unit_count: int, sizes: list[Any]) -> list[float]:
    """Scale the fractions to use every unit, if only their dtype's precision prevents that."""
    fractions = [size for size in sizes if isinstance(size, float | np.floating)]
    fraction_total = sum(quota for quota in quotas if type(quota) is float)
    deficit = unit_count - sum(quotas)
    tolerance = 0.0
    if any(isinstance(fraction, np.float16) for fraction in fractions):
        tolerance = FLOAT16_TOLERANCE
    elif all(float(np.float32(fraction)) == float(fraction) for fraction in fractions):
        tolerance = FLOAT32_TOLERANCE  # detected by value: a float32 series yields Python floats
    if abs(deficit) > tolerance * fraction_total:
        return quotas
    scale = 1 + deficit / fraction_total
    return [quota * scale if type(quota) is float else quota for quota in quotas]


def round_quotas(quotas: list[float], unit_count: int) -> list[int]:
    """Round so that the sum is at most `unit_count`, and equals it if the sum of `quotas` does."""
    counts = [round(quota) for quota in quotas]
    deficit = unit_count - sum(counts)
    if deficit < 0 or (deficit and sum(quotas) > unit_count - QUOTA_TOLERANCE):
        step = 1 if deficit > 0 else -1
        order = sorted(range(len(counts)), key=lambda i: step * (counts[i] - quotas[i]))
        for index in order[: abs(deficit)]:
            counts[index] += step
    return counts


def fill_empty_parts(part_sizes: PartSizes) -> bool:
    """Move a unit to each empty part with a positive quota. Return False if there are too few."""
    counts, quotas, remainder_index = part_sizes
    for index in range(len(counts) - (remainder_index is None)):
        if counts[index] or not quotas[index]:
            continue
        if remainder_index is None and counts[-1]:
            donor = -1  # a unit that is in no part
        else:
            donors = [
                i
                for i, quota in enumerate(quotas)
                if type(quota) is float and counts[i] > (quota > 0)
            ]
            if not donors:
                return False
            donor = max(donors, key=lambda i: counts[i] - quotas[i])
        counts[donor] -= 1
        counts[index] = 1
    return True
