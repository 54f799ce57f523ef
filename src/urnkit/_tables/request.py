"""Validation of the arguments of the table functions against the frame's column names."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Sized
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from urnkit._core.errors import ExhaustedError, format_value
from urnkit._inputs.interop import is_instance_by_name
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import MAX_INT64
from urnkit._tables.backends.protocol import Frame, FrameBackend
from urnkit._tables.groups import GroupLabel, as_group_label, count_group_rows, format_group_label

type ColumnNames = Hashable | Sequence[Hashable]
type SampleSizes = int | np.integer[Any] | Mapping[Any, int]
PANDAS_EXPRESSION_TYPE = "pandas.api.typing.Expression"
EXPRESSION_TYPES = ("polars.Expr", PANDAS_EXPRESSION_TYPE, "duckdb.Expression")
# The name of the temporary column for weights that an expression or a Dask series computes.
COMPUTED_WEIGHTS = "weights for urnkit"
MAX_REPORTED_GROUPS = 10


class SampleArguments(NamedTuple):
    """The caller's arguments, before `parse_request` validates them."""

    k: Any
    frac: Any
    weights: Any
    by: Any
    key: Any
    strict: bool


class SampleRequest(NamedTuple):
    k: int | dict[GroupLabel, int] | None
    frac: float | None
    weights: Any  # a column name or None, unless the frame is eager
    by: list[Hashable]
    key: Hashable
    strict: bool  # whether each group must supply its count in a mapping `k`

    @property
    def may_miss_duplicate_keys(self) -> bool:
        """Whether a row can be discarded before a later row with the same key is selected.

        Without weights or groups, the two rows have equal log keys, so the first remains a
        candidate for as long as the second could be selected.
        """
        return self.key is not None and (self.weights is not None or bool(self.by))

    def get_sample_sizes(self, labels: list[GroupLabel]) -> list[int]:
        """Look up each group in `k`, which must be a mapping."""
        assert isinstance(self.k, dict)
        try:
            return [self.k[label] for label in labels]
        except KeyError as error:
            missing_label = format_group_label(error.args[0])
            raise KeyError(f"k has no count for the group {missing_label}") from None

    def check_group_counts(self, backend: FrameBackend, rows: Frame) -> None:
        """Raise if `strict` is set, and a group has fewer `rows` than the mapping `k` requests."""
        if not self.strict or not isinstance(self.k, dict) or len(rows) == sum(self.k.values()):
            return
        counts = count_group_rows(backend, self.by, rows)
        shortfalls = [
            f"{format_group_label(label)} has {counts[label]} of {count}"
            for label, count in self.k.items()
            if counts[label] < count
        ]
        if len(shortfalls) > MAX_REPORTED_GROUPS:
            shortfalls[MAX_REPORTED_GROUPS:] = [f"and {len(shortfalls) - MAX_REPORTED_GROUPS} more"]
        raise ExhaustedError(
            f"k requests more rows than can be drawn from some groups: {', '.join(shortfalls)}; "
            "pass strict=False to accept fewer rows"
        )


def parse_request(backend: FrameBackend, frame: Frame, arguments: SampleArguments) -> SampleRequest:
    """Validate and normalize the arguments. Only the column names of `frame` are read."""
    k, frac, weights, by, key, strict = arguments
    by = parse_column_names(backend, frame, by, "by")
    if key is not None:
        check_column_name(key, backend.get_column_names(frame), "key")
    check_weights_name(backend, frame, weights)

    if (k is None) == (frac is None):
        raise TypeError(
            "pass exactly one of k (a row count) and frac (a fraction of the rows), "
            f"got {'neither' if k is None else 'both'}"
        )
    if frac is not None:
        frac = parse_frac(frac, key)
    elif hasattr(k, "items"):
        k = parse_sample_sizes(k, by, backend)
    elif is_real_number(k) and not isinstance(k, Integral) and 0 < float(k) <= 1:
        raise TypeError(
            f"k must be an integer, got {format_value(k)}; for a fraction of the rows, "
            f"pass frac={format_value(k)} to sample_rows"
        )
    else:
        k = as_count(k, "k")
    return SampleRequest(k, frac, weights, by, key, strict)


def parse_sample_sizes(k: Any, by: list[Hashable], backend: FrameBackend) -> dict[GroupLabel, int]:
    if not by:
        raise TypeError(
            f"k can be a mapping from group to count only with by=, got a {type(k).__name__} "
            "and no grouping columns"
        )
    sample_sizes: dict[GroupLabel, int] = {}
    for group, count in k.items():
        label = as_group_label(group, len(by), backend)
        count = min(as_count(count, f"k[{format_value(group)}]"), MAX_INT64)
        if sample_sizes.setdefault(label, count) != count:
            raise ValueError(
                f"k has two counts for the group {format_group_label(label)}: "
                f"{sample_sizes[label]} and {count}"
            )
    return sample_sizes


def parse_column_names(
    backend: FrameBackend, frame: Frame, argument: Any, parameter_name: str
) -> list[Hashable]:
    """Normalize an argument such as `by` to a list of existing column names."""
    if argument is None:
        return []
    column_names = backend.get_column_names(frame)
    is_sequence = isinstance(argument, list) or (
        isinstance(argument, tuple) and not is_tuple_column_name(argument, column_names)
    )
    names = list(argument) if is_sequence else [argument]
    for name in names:
        check_column_name(name, column_names, parameter_name)
    return names


def check_weights_name(backend: FrameBackend, frame: Frame, weights: object) -> None:
    """If `weights` is a column name, check that it identifies exactly one column."""
    if weights is not None and is_column_name(weights):
        check_column_name(weights, backend.get_column_names(frame), "weights")


def is_column_name(value: object) -> bool:
    """Return whether `value` is None or a possible column name, and not data or an expression."""
    if isinstance(value, str | bytes | tuple) or value is None:
        return True
    return isinstance(value, Hashable) and not (
        isinstance(value, Sized | Iterator) or is_instance_by_name(value, EXPRESSION_TYPES)
    )


def is_tuple_column_name(name: Any, column_names: list[Any]) -> bool:
    """Return whether the tuple `name` is the name of one column, as in a pandas MultiIndex."""
    return all(map(is_column_name, name)) and name in column_names


def check_column_name(name: object, column_names: list[Any], parameter_name: str) -> None:
    if not is_column_name(name):
        raise TypeError(f"{parameter_name} must be a column name, got {type(name).__name__}")
    if name not in column_names:
        raise KeyError(
            f"{parameter_name}: there is no column {format_value(name)}; "
            f"the columns are {format_value(column_names)}"
        )
    if column_names.count(name) > 1:
        raise ValueError(
            f"{parameter_name} is ambiguous: {column_names.count(name)} columns are named "
            f"{format_value(name)}; rename one"
        )


def parse_frac(frac: Any, key: Hashable) -> float:
    if not is_real_number(frac):
        raise TypeError(f"frac must be a number, got {format_value(frac)}")
    # docs/tables.md guarantees keyed samples across releases, so they use a float32's binary value.
    fraction = as_decimal_float(frac) if key is None else float(frac)
    if not 0 <= fraction <= 1:
        raise ValueError(f"frac must be between 0 and 1, got {format_value(frac)}")
    return fraction


def is_real_number(value: object) -> bool:
    return isinstance(value, (float, int, Real, Decimal)) and not isinstance(value, bool)


def as_decimal_float(value: Any) -> float:
    """Convert to float. A narrower float converts to the decimal value that it prints as."""
    return float(str(value) if isinstance(value, np.floating) else value)
