"""The set of random streams that a reservoir has used. A merge is biased if two sets intersect.

The set is a tuple of frozensets, each less than half the size of the previous one (the logarithmic
method of Bentley and Saxe). A union reuses most of the frozensets, and costs amortized O(log n)
for each ID of the smaller operand.
"""

from collections.abc import Collection

type StreamIds = tuple[frozenset[int], ...]


def make_stream_ids(ids: Collection[int]) -> StreamIds:
    return (frozenset(ids),) if len(ids) else ()


def sort_stream_ids(stream_ids: StreamIds) -> list[int]:
    return sorted([*subset for subset in stream_ids])


def have_common_stream(first: StreamIds, second: StreamIds) -> bool:
    return not all(subset.isdisjoint(other_subset) for subset in first for other_subset in second)


def merge_stream_ids(first: StreamIds, second: StreamIds) -> StreamIds:
    if not first:
        return second
    subsets: list[frozenset[int]] = []
    for subset in sorted(first + second, key=len, reverse=True):
        while subsets and len(subsets[-1]) <= 2 * len(subset):
            subset |= subsets.pop()
        subsets.append(subset)
    return tuple(subsets)
