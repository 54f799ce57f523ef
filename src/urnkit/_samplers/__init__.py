"""Data structures for weighted sampling with updates, one per module.

`base` defines their interface, and explains how to add one.
"""

from typing import Literal
lazy from difflib import get_close_matches

from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.base import Sampler
from urnkit._samplers.fenwick import FenwickSampler
from urnkit._samplers.lazy_sum_tree import LazySumTreeSampler
from urnkit._samplers.linear_scan import LinearScanSampler
from urnkit._samplers.prefix_sums import PrefixSumSampler
from urnkit._samplers.sorted_scan import SortedScanSampler

type MethodName = Literal["linear", "sorted", "cumulative", "fenwick", "sumtree", "alias"]
SAMPLER_CLASSES: dict[str, type[Sampler]] = {
    "linear": LinearScanSampler,
    "sorted": SortedScanSampler,
    "cumulative": PrefixSumSampler,
    "fenwick": FenwickSampler,
    "sumtree": LazySumTreeSampler,
    "alias": AliasSampler,
}


def make_unknown_method_error(name: object) -> ValueError:
    matches = get_close_matches(str(name).lower(), SAMPLER_CLASSES, 1)
    hint = f" (did you mean {matches[0]!r}?)" if matches else ""
    return ValueError(f"unknown method {name!r}{hint}; use one of {', '.join(SAMPLER_CLASSES)}")
