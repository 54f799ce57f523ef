"""`RankUrn`: linear rank selection, in which an item's weight depends on the rank of its score.

`_entries` maps each item to (score, sequence number, item), and `_order` is a sorted list of those
entries. A draw samples a rank by inverting the prefix sums of the arithmetic progression of
weights, and then selects uniformly among the items tied with that rank. O(log N).
"""

import math
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, MutableMapping
from decimal import Decimal
from fractions import Fraction
from itertools import compress, count, islice, pairwise, starmap
from numbers import Rational
from operator import itemgetter, ne
from reprlib import recursive_repr
from typing import Any, SupportsFloat, overload

import numpy as np
from sortedcontainers import SortedList

from urnkit._containers import display
from urnkit._containers.base import MAX_REPR_ITEMS, Container, join_truncated
from urnkit._containers.json_codec import decode_fraction
from urnkit._containers.sampler_container import build_sampler
from urnkit._containers.state_dict import make_state_error
from urnkit._containers.transaction import begin_transaction, commit_transaction, synchronized
from urnkit._core.arrays import FloatArray
from urnkit._core.errors import format_value, make_exhausted_error
from urnkit._core.random_source import Rng, as_owned_source
from urnkit._core.scratch import as_view
from urnkit._inputs.arithmetic import Arithmetic, IntegerProgression
from urnkit._inputs.items import as_item, as_item_list, check_items
from urnkit._inputs.populations import gather_list
from urnkit._inputs.scalars import Count, as_count, as_real
from urnkit._kernels.dispatch import sample_slots_with_replacement

Entry = tuple[Any, ...]  # (score, sequence number, item)
get_score, get_item = itemgetter(0), itemgetter(2)

TABLE_ITEMS_PER_DRAW = 8  # items whose weights cost as much to list as one draw by rank


class RankUrn[T: Hashable](Container, MutableMapping[T, Any]):
    """Create an urn in which an item's weight depends on the rank of its score.

    This is linear rank selection. The item with the lowest score has weight `start`, and each
    later rank adds `step`. Items with tied scores each have the mean weight of their ranks.
    The ranks are recomputed whenever an item is added, removed or given a new score.

    The urn is a ``MutableMapping`` from item to score, in insertion order, so
    ``urn[item] = score`` adds an item or updates its score.

    Parameters
    ----------
    scores : mapping or iterable of (item, score) pairs, optional
        Distinct hashable items and their scores. A score is any real number except NaN, and
        scores are compared exactly. By default, the urn is empty.
    start : float, default 1
        The weight of the first rank. It must be positive.
    step : float, default 1
        The difference between the weights of consecutive ranks. It must not be negative.
    reverse : bool, default False
        If true, the highest score has the first rank, so low scores are the most probable.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds the container's own random stream. By default, it is unseeded.

    Raises
    ------
    TypeError
        If a score, `start` or `step` is not a real number, or `scores` is a set or a data frame.
    ValueError
        If an item is repeated, a score is NaN, or `start` or `step` is out of range.

    Notes
    -----
    Construction is O(N log N). Adding, removing, updating or drawing an item is O(log N).
    An Arrow scalar or a 0-d tensor as an item is converted to its Python value, unless it
    requires a gradient. Unlike those of `Urn`, the methods have no ``exclude`` parameter.

    Examples
    --------
    >>> from urnkit import RankUrn
    >>> urn = RankUrn({"slow": 9.5, "fair": 40, "fit": 41})
    >>> urn.probability("fit")
    0.5
    >>> urn["slow"] = 100
    >>> urn.probability("slow")
    0.5
    """

    __module__ = "urnkit"
    __slots__ = (
        "_committed_sequence_number",
        "_entries",
        "_last_sequence_number",
        "_order",
        "_progression",
        "_reverse",
        "_undo_log",
        "_weights",
    )

    def __init__(
        self,
        scores: Mapping[T, SupportsFloat] | Iterable[tuple[T, SupportsFloat]] = (),
        *,
        start: SupportsFloat = 1,
        step: SupportsFloat = 1,
        reverse: bool = False,
        rng: Rng = None,
    ) -> None:
        self._check_uninitialized()
        source = as_owned_source(rng)
        items, score_list = split_scores(scores)
        self._set_contents(as_item_list(items), score_list, Arithmetic(start, step), bool(reverse))
        self._finish_init(source)

    def _set_contents(
        self, items: list[T], scores: list[Any], weights: Arithmetic, reverse: bool
    ) -> None:
        if weights._start <= 0 or weights._step < 0:
            raise ValueError(
                "start must be positive and step must be non-negative, "
                f"got start={float(weights._start)}, step={float(weights._step)}"
            )
        entries: dict[T, Entry] = {
            item: (as_score(scores[i], item), i, item) for i, item in enumerate(items)
        }
        if len(entries) < len(items):
            raise make_duplicate_item_error(Counter(items).most_common(1)[0][0])
        self._weights, self._progression = weights, IntegerProgression(weights, 0)
        self._reverse = reverse
        self._entries, self._last_sequence_number = entries, len(entries)
        self._order = sort_entries(entries.values())

    def _begin(self) -> None:
        """Entries must be added to `_undo_log` before they are replaced or removed.

        Inserted entries have sequence numbers above `_committed_sequence_number`.
        """
        self._committed_sequence_number = self._last_sequence_number
        self._undo_log: Any = []
        begin_transaction(self)

    def _commit(self) -> None:
        commit_transaction(self)
        self._undo_log = None

    def _roll_back(self) -> None:
        entry_by_number = {entry[1]: entry for entry in [*self._entries.values(), *self._undo_log]}
        entries = [
            entry_by_number[number]
            for number in sorted(entry_by_number)
            if number <= self._committed_sequence_number
        ]
        self._order = sort_entries(entries)
        old_entries, self._entries = self._entries, {entry[2]: entry for entry in entries}
        old_entries.clear()  # existing iterators then raise instead of yielding stale items

    def _check_invariants(self) -> None:
        assert list(self._order) == sorted(self._entries.values())
        assert [self._order[i] for i in range(len(self._order))] == list(self._order)
        assert all(entry[2] is item for item, entry in self._entries.items())

    def _export_state(self) -> dict[str, Any]:
        return {
            "scores": [[item, score] for score, _, item in self._entries.values()],
            "start": list(self._weights._start.as_integer_ratio()),
            "step": list(self._weights._step.as_integer_ratio()),
            "reverse": self._reverse,
        }

    def _import_state(self, state: dict[str, Any]) -> None:
        if type(state["scores"]) is not list:
            raise make_state_error("scores", "be a list", state["scores"])
        if type(state["reverse"]) is not bool:
            raise make_state_error("reverse", "be a bool", state["reverse"])
        weights = Arithmetic(decode_fraction(state["start"]), decode_fraction(state["step"]))
        self._set_contents(*split_scores(state["scores"]), weights, state["reverse"])

    def _as_key(self, item: Any) -> Any:
        """Unwrap a 0-d tensor or an Arrow scalar, unless an older saved state has it as an item."""
        value = as_item(item)
        return item if value is item or item in self._entries else value

    def _find_tie_range(self, score: Any) -> tuple[int, int]:
        """Return the (start, stop) indices in `_order` of the entries with `score`."""
        return self._order.bisect_left((score,)), self._order.bisect_left((score, math.inf))

    def _sample_index(self, size: int) -> int:
        """Return a random index of `_order`, whose length is `size`."""
        rank = self._progression.find_index(
            self._source.next_below_bigint(self._progression.compute_prefix_sum(size))
        )
        index = size - 1 - rank if self._reverse else rank
        score = self._order[index][0]
        # Comparing adjacent scores is much cheaper than the binary searches for a tie range.
        if (index == 0 or self._order[index - 1][0] != score) and (
            index == size - 1 or self._order[index + 1][0] != score
        ):
            return index
        start, stop = self._find_tie_range(score)
        return start + self._source.next_below(stop - start)

    def _pop_entries(self, k: int) -> list[Entry]:
        """Begin a transaction, and draw `k` entries from `_order`, leaving them in `_entries`."""
        size = len(self._entries)
        if k > size:
            raise make_exhausted_error(k, size)
        self._begin()
        entries = self._undo_log = [self._order.pop(self._sample_index(size - i)) for i in range(k)]
        return entries

    def _compute_weights(self) -> FloatArray:
        """Return the weight of each entry of `_order`, divided by that of the last rank."""
        start, step, size = self._progression.start, self._progression.step, len(self._entries)
        scores = map(get_score, reversed(self._order) if self._reverse else self._order)
        denominator, first_rank = 2 * (start + step * (size - 1)), 0
        weights: list[float] = []
        # Each group of tied scores has the ranks in range(first_rank, stop_rank).
        for stop_rank in [*compress(count(1), starmap(ne, pairwise(scores))), size]:
            mean_weight = (2 * start + step * (first_rank + stop_rank - 1)) / denominator
            weights += [mean_weight] * (stop_rank - first_rank)
            first_rank = stop_rank
        return np.array(weights[::-1] if self._reverse else weights)

    def _store_entry(self, item: T, score: Any, old_entry: Entry | None) -> None:
        """Insert an entry, or replace `old_entry`, within a transaction."""
        if old_entry:
            entry = (score, *old_entry[1:])
            self._undo_log.append(old_entry)
            self._order.remove(old_entry)
        else:
            self._last_sequence_number += 1
            entry = (score, self._last_sequence_number, item)
        self._order.add(entry)
        self._entries[item] = entry

    @synchronized
    def _set_score(self, item: T, score: Any, allow_existing: bool) -> None:
        """Insert `item`, or update its score if `allow_existing` is true."""
        item = self._as_key(item)
        old_entry = self._entries.get(item)
        if old_entry and not allow_existing:
            raise make_duplicate_item_error(item)
        self._begin()
        self._store_entry(item, score, old_entry)
        self._commit()

    @synchronized
    def _set_scores(self, scores: list[tuple[T, Any]]) -> None:
        """Insert or update several (item, score) pairs in one transaction."""
        score_by_item = {self._as_key(item): score for item, score in scores}
        self._begin()
        for item, score in score_by_item.items():
            self._store_entry(item, score, self._entries.get(item))
        self._commit()

    @synchronized
    def _pop_item(self, item: Any, pop_last: bool) -> tuple[T, Any]:
        """Remove `item`, or the last inserted item if `pop_last` is true.

        Returning the item delays its `__del__` until the lock has been released.
        """
        item = self._as_key(item)
        if not (self._entries if pop_last else item in self._entries):
            raise KeyError("the urn is empty" if pop_last else item)
        entry = next(reversed(self._entries.values())) if pop_last else self._entries[item]
        removed_pair = entry[2], entry[0]
        self._begin()
        self._undo_log.append(entry)
        self._entries.popitem() if pop_last else self._entries.pop(item)
        self._order.remove(entry)
        self._commit()
        return removed_pair

    @synchronized
    def _clear_items(self) -> object:
        """Return the old entries, which delays `__del__` until the lock has been released."""
        old_order, self._order = self._order, SortedList()
        self._entries.clear()  # in place, so that existing iterators raise
        return old_order

    def add(self, item: T, score: SupportsFloat) -> None:
        """Add an item that is not in the urn.

        Parameters
        ----------
        item : hashable
            The new item.
        score : float
            Its score, which may be any real number except NaN.

        Raises
        ------
        TypeError
            If `score` is not a real number.
        ValueError
            If `item` is already present, or `score` is NaN.

        Notes
        -----
        The cost is O(log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 20})
        >>> urn.add("c", 30)
        >>> urn.probability("c")
        0.5
        """
        self._set_score(item, as_score(score, item), False)

    def update(self, other: Any = (), /, **kwargs: SupportsFloat) -> None:
        """Set the scores of several new or existing items, atomically.

        Parameters
        ----------
        other : mapping or iterable of (item, score) pairs, optional
            The items and their scores. If an item is repeated, its last score is used.
        **kwargs : float
            The scores of items that are strings.

        Raises
        ------
        TypeError
            If a score is not a real number.
        ValueError
            If a score is NaN.

        Notes
        -----
        The cost is O(log N) per item.

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10})
        >>> urn.update({"a": 5, "b": 20}, c=30)
        >>> dict(urn)
        {'a': 5, 'b': 20, 'c': 30}
        """
        score_by_item: dict[Any, Any] = dict(other, **kwargs)
        self._set_scores([(item, as_score(score, item)) for item, score in score_by_item.items()])

    def remove(self, item: T) -> None:
        """Remove an item. Each item of a later rank moves down by one rank.

        Parameters
        ----------
        item : hashable
            The item to remove.

        Raises
        ------
        KeyError
            If `item` is not present.

        Notes
        -----
        The cost is O(log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 20})
        >>> urn.remove("a")
        >>> dict(urn)
        {'b': 20}
        """
        self._pop_item(item, False)

    def popitem(self) -> tuple[T, Any]:
        """Remove the most recently added item. This is not a random draw.

        Returns
        -------
        tuple
            The item and its score.

        Raises
        ------
        KeyError
            If the urn is empty.

        Notes
        -----
        The cost is O(log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> RankUrn({"a": 20, "b": 10}).popitem()
        ('b', 10)
        """
        return self._pop_item(None, True)

    @overload
    def draw(self) -> T: ...
    @overload
    def draw(self, k: Count) -> list[T]: ...
    @synchronized
    def draw(self, k: Count | None = None) -> T | list[T]:
        """Remove and return one random item, or `k` items atomically.

        The remaining items are ranked again after each draw.

        Parameters
        ----------
        k : int, optional
            The number of items. By default, one item is returned, not in a list.

        Returns
        -------
        object or list
            The item, or the `k` items in draw order.

        Raises
        ------
        ExhaustedError
            If the urn has too few items.
        TypeError
            If `k` is not an integer.
        ValueError
            If `k` is negative.

        Notes
        -----
        The cost is O(log N) per item.

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 20, "c": 30}, rng=1)
        >>> urn.draw(2), list(urn)
        (['c', 'a'], ['b'])
        """
        entries = self._pop_entries(1 if k is None else as_count(k, "k"))
        drawn: list[T] = [self._entries.pop(entry[2])[2] for entry in entries]
        self._commit()
        return drawn[0] if k is None else drawn

    @synchronized
    def sample(self, k: Count) -> list[T]:
        """Return the `k` distinct items that ``draw(k)`` would, without removing them.

        Parameters
        ----------
        k : int
            The number of items.

        Returns
        -------
        list
            The items, in draw order.

        Raises
        ------
        ExhaustedError
            If the urn has fewer than `k` items.
        TypeError
            If `k` is not an integer.
        ValueError
            If `k` is negative.

        Notes
        -----
        The cost is O(k log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 20, "c": 30}, rng=1)
        >>> urn.sample(2), len(urn)
        (['c', 'a'], 3)
        """
        entries = self._pop_entries(as_count(k, "k"))
        self._order.update(entries)
        self._commit()
        return [entry[2] for entry in entries]

    @synchronized
    def choice(self) -> T:
        """Return one random item without removing it.

        Returns
        -------
        object
            The item.

        Raises
        ------
        ExhaustedError
            If the urn is empty.

        Notes
        -----
        The cost is O(log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> RankUrn({"a": 10, "b": 20, "c": 30}, rng=1).choice()
        'c'
        """
        if not self._entries:
            raise make_exhausted_error(1, 0)
        self._begin()  # a read can mutate `_order`, which builds its positional index lazily
        item: T = self._order[self._sample_index(len(self._entries))][2]
        self._commit()
        return item

    @synchronized
    def choices(self, k: Count) -> list[T]:
        """Return `k` items, sampled with replacement.

        Parameters
        ----------
        k : int
            The number of items.

        Returns
        -------
        list
            The results of `k` independent draws.

        Raises
        ------
        ExhaustedError
            If the urn is empty and `k` is positive.
        TypeError
            If `k` is not an integer.
        ValueError
            If `k` is negative.

        Notes
        -----
        The cost is O(k log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> RankUrn({"a": 10, "b": 20, "c": 30}, rng=1).choices(5)
        ['c', 'c', 'a', 'c', 'b']
        """
        k, size = as_count(k, "k"), len(self._entries)
        if k and not size:
            raise make_exhausted_error(k, 0)
        if k * TABLE_ITEMS_PER_DRAW > size:
            indices = as_view(np.empty(k, np.int64))
            sampler = build_sampler("sumtree", self._compute_weights(), size, "index", None)
            sample_slots_with_replacement(sampler, k, self._source, indices)
            return gather_list(list(map(get_item, self._order)), indices, k)
        self._begin()
        items = [self._order[self._sample_index(size)][2] for _ in range(k)]
        self._commit()
        return items

    @synchronized
    def probability(self, item: T) -> float:
        """Return the probability that an item is drawn next.

        Parameters
        ----------
        item : hashable
            An item of the urn.

        Returns
        -------
        float
            The item's weight divided by the total weight.

        Raises
        ------
        KeyError
            If `item` is not present.

        Notes
        -----
        The cost is O(log N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 10, "c": 30})
        >>> urn.probability("a"), urn.probability("c")
        (0.25, 0.5)
        """
        size, score = len(self._entries), self._entries[self._as_key(item)][0]
        self._begin()
        start, stop = self._find_tie_range(score)
        self._commit()
        if self._reverse:
            start, stop = size - stop, size - start
        tied_weight = self._progression.compute_prefix_sum(
            stop
        ) - self._progression.compute_prefix_sum(start)
        return tied_weight / ((stop - start) * self._progression.compute_prefix_sum(size))

    def clear(self) -> None:
        """Remove every item.

        Notes
        -----
        The cost is O(N).

        Examples
        --------
        >>> from urnkit import RankUrn
        >>> urn = RankUrn({"a": 10, "b": 20})
        >>> urn.clear()
        >>> len(urn)
        0
        """
        self._clear_items()

    @synchronized
    def __getitem__(self, item: T) -> Any:
        return self._entries[self._as_key(item)][0]

    def __setitem__(self, item: T, score: SupportsFloat) -> None:
        self._set_score(item, as_score(score, item), True)

    def __delitem__(self, item: T) -> None:
        self.remove(item)

    @synchronized
    def __iter__(self) -> Iterator[T]:
        return iter(self._entries)

    @synchronized
    def __len__(self) -> int:
        return len(self._entries)

    @synchronized
    def _get_summary(self) -> tuple[int, list[Entry]]:
        """Return the item count, and the entries with the largest weights."""
        by_descending_weight = iter(self._order) if self._reverse else reversed(self._order)
        return len(self._order), list(islice(by_descending_weight, MAX_REPR_ITEMS + 1))

    @recursive_repr()
    def __repr__(self) -> str:
        size, top_entries = self._get_summary()
        total = size * self._weights._start + math.comb(size, 2) * self._weights._step
        float_total = float(total) if total <= sys.float_info.max else math.inf
        heading = display.format_heading(type(self).__name__, size, float_total)
        scores = join_truncated(
            f"{display.format_item(item)}: {format_value(score)}" for score, _, item in top_entries
        )
        return f"<{heading}, {{{scores}}}, weights {self._weights}>"


def split_scores(scores: Any) -> tuple[list[Any], list[Any]]:
    """Return the items and the scores of a mapping, or of an iterable of pairs."""
    if type(scores) is dict:
        return list(scores), list(scores.values())
    check_items(scores)
    items, score_list = [], []
    for item, score in scores.items() if hasattr(scores, "items") else scores:
        items.append(item)
        score_list.append(score)
    return items, score_list


def sort_entries(entries: Iterable[Entry]) -> SortedList[Entry]:
    # Scores compare several times faster than tuples, and sorting sorted entries is O(N).
    return SortedList(sorted(entries, key=get_score))


def make_duplicate_item_error(item: object) -> ValueError:
    return ValueError(
        f"duplicate item {format_value(item)}; use urn[item] = score to update its score"
    )


def as_score(value: Any, item: object) -> Any:
    """Return a number that compares exactly with every other score."""
    if type(value) is not float and type(value) is not int:
        value = as_real(value, "score", "item", item)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, Decimal) and value.is_nan():
            value = math.nan
        elif isinstance(value, np.longdouble):
            value = Fraction(*value.as_integer_ratio()) if np.isfinite(value) else float(value)
        elif not isinstance(value, Rational | Decimal):
            value = float(value)
    if value != value:
        raise ValueError(f"the score of item {format_value(item)} is NaN")
    return value
