# cython: boundscheck=True
"""`WeightedUrn`: the public methods that `Urn` and `IndexUrn` share."""

from collections.abc import Iterable, Iterator, MappingView
from typing import Any, SupportsFloat, SupportsIndex

from urnkit._containers import display
from urnkit._containers.base import MAX_REPR_ITEMS
from urnkit._containers.explain import Diagram
from urnkit._containers.sampler_container import (
    SamplerContainer,
    reserve_after_prefix,
    restore_sampler,
)
from urnkit._core.errors import ExhaustedError, format_value, make_exhausted_error
from urnkit._core.scratch import acquire_scratch
from urnkit._inputs.scalars import as_count
from urnkit._kernels.dispatch import sample_slots_with_replacement
from urnkit._kernels.multinomial import MAX_DRAW_COUNT, sample_counts
from urnkit._kernels.stratified import sample_stratified
from urnkit._samplers import MethodName
from urnkit._samplers.base import FULL_DECREMENT
from urnkit._samplers.min_max_tree import MAXIMUM, MINIMUM

MAX_HTML_ROWS = 20


class WeightedUrn(SamplerContainer):
    __slots__ = ()

    def explain(self, target: SupportsFloat | None = None) -> Diagram:
        """Return a diagram of the method's data structure, and of a search in it.

        Parameters
        ----------
        target : float, optional
            A value in [0, total). The diagram then shows the search that maps it to an item.

        Returns
        -------
        object
            A diagram that prints as text, and that a notebook displays as HTML.

        Raises
        ------
        TypeError
            If `target` is not a real number.
        ValueError
            If `target` is out of range.

        Notes
        -----
        The cost is O(N). The call does not affect later draws. A large urn shows only a range of
        its columns.

        Examples
        --------
        >>> from urnkit import Urn
        >>> Urn({"a": 3, "b": 1}, method="linear").explain(3.5)
        linear: total 4
        weight  [> 3 >][* 1 *]
        item    [>'a'>][*'b'*]
        subtract 3: target 0.5 is in an interval of length 1
        result: 'b'
        """
        state = self._get_state()
        return display.build_sampler_diagram(restore_sampler(state), state, target)

    def __repr__(self) -> str:
        summary = self._get_summary(MAX_REPR_ITEMS + 1)
        return display.format_urn_repr(type(self).__name__, self.method, *summary)

    def _repr_html_(self) -> str:
        summary = self._get_summary(MAX_HTML_ROWS)
        table = display.build_probability_table(type(self).__name__, self.method, *summary)
        return table._repr_html_()

    def draw(self, k: SupportsIndex | None = None, *, exclude: Iterable[Any] | None = None) -> Any:
        """Remove and return one item, or `k` items.

        Each draw selects one of the remaining items, with probability weight / total.

        Parameters
        ----------
        k : int, optional
            The number of items. By default, one item is returned by itself.
        exclude : collection, optional
            Items to treat as absent for this call. They need not be in the urn. An `IndexUrn` also
            accepts a boolean mask, and ignores negative indices, as ``in`` does.

        Returns
        -------
        item, list or numpy.ndarray
            One item, or `k` items in draw order: a list from an `Urn`, or an int64 array from an
            `IndexUrn`.

        Raises
        ------
        ExhaustedError
            If too few items have a positive weight. Nothing is removed.
        TypeError
            If `exclude` is ambiguous. A sequence with one 0 or 1 for each item could be a mask, so
            pass a set. An `Urn` accepts booleans only if it has a boolean item.

        See Also
        --------
        take : Remove one unit of an item's weight, instead of the whole item.
        sample : Select distinct items without removing them.

        Notes
        -----
        With the default method, each drawn or excluded item costs O(log N), amortized. For a given
        seed, ``draw(k)`` equals `k` single draws if nothing is excluded.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1, "cy": 2}, rng=7)
        >>> urn.draw()
        'bo'
        >>> urn.draw(1, exclude=["ann"])
        ['cy']
        >>> dict(urn)
        {'ann': 3.0}
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            if k is not None:
                return self._draw_batch(as_count(k, "k"), exclude)
            if exclude is None:
                if not self._sampler.drawable_count:
                    raise make_exhausted_error(1, 0)
                self._begin()
                slot = self._sampler.decrement_random_slot(self._source, FULL_DECREMENT)
            else:
                slot = self._sample_slot_excluding(exclude)
                self._begin()
                self._sampler.set_weight(slot, 0.0)
            item = self._remove_slot(slot)
            self._commit()
            return item
        finally:
            self._release()

    def take(self, k: SupportsIndex | None = None, *, exclude: Iterable[Any] | None = None) -> Any:
        """Draw one unit of weight, or `k` units, when the weights are counts.

        Each unit reduces its item's weight by 1, or to 0 if less than 1 remains. An item can
        therefore be returned several times.

        Parameters
        ----------
        k : int, optional
            The number of units. By default, the item of one unit is returned by itself.
        exclude : collection, optional
            Items to treat as absent for this call; see `draw`.

        Returns
        -------
        item, list or numpy.ndarray
            One item, or `k` items in draw order: a list from an `Urn`, or an int64 array from an
            `IndexUrn`.

        Raises
        ------
        ExhaustedError
            If too few units remain. No weight is changed.
        ValueError
            If any weight exceeds ``2**53``, above which subtracting 1 is not exact.

        Notes
        -----
        With the default method, each unit or excluded item costs O(log N). For a given seed,
        ``take(k)`` equals `k` single calls if nothing is excluded.

        A weight counts as the positive integer n if it differs from n only by rounding error: by
        at most ``min(n * 2**-44, 2**-20)``.

        Examples
        --------
        >>> from urnkit import Urn
        >>> balls = Urn({"red": 2, "blue": 1, "green": 5})
        >>> sorted(balls.take(3, exclude=["green"]))
        ['blue', 'red', 'red']
        >>> dict(balls)
        {'red': 0.0, 'blue': 0.0, 'green': 5.0}
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            unit_count = 1 if k is None else as_count(k, "k")
            if k is not None or exclude is not None:
                return self._take_batch(unit_count, exclude, k is None)
            self._check_unit_count(1, None, 0)
            self._begin()
            result = self._get_item(self._sampler.decrement_random_slot(self._source, 1.0))
            self._commit()
            return result
        finally:
            self._release()

    def sample(self, k: SupportsIndex, *, exclude: Iterable[Any] | None = None) -> Any:
        """Return `k` distinct items without removing them.

        The result has the same distribution as that of ``draw(k)``.

        Parameters
        ----------
        k : int
            The number of items.
        exclude : collection, optional
            Items to treat as absent for this call; see `draw`.

        Returns
        -------
        list or numpy.ndarray
            The items in draw order: a list from an `Urn`, or an int64 array from an `IndexUrn`.

        Raises
        ------
        ExhaustedError
            If fewer than `k` items have a positive weight and are not excluded.

        Notes
        -----
        With the default method, the expected cost is O(k log N). If `k` is a large fraction of N,
        it is O(N + k log k) for every method.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1, "cy": 2}, rng=7)
        >>> urn.sample(2), len(urn)
        (['bo', 'cy'], 3)
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            k, slots = as_count(k, "k"), acquire_scratch(0)
            offset = self._sample_excluding(k, exclude, slots)
            items = self._get_items(slots, offset, offset + k)
            slots.release()
            return items
        finally:
            self._release()

    def drain(self) -> Iterator[Any]:
        """Draw items one at a time, until none has a positive weight.

        Each item is drawn when the iterator advances, so changes to the urn affect later items.

        Yields
        ------
        item
            The next item, which has been removed from the urn.

        Notes
        -----
        Each item costs one call of `draw`.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1, "cy": 2, "di": 0}, rng=7)
        >>> list(urn.drain()), list(urn)
        (['bo', 'cy', 'ann'], ['di'])
        """
        while True:
            try:
                yield self.draw()
            except ExhaustedError:
                return

    def choice(self, *, exclude: Iterable[Any] | None = None) -> Any:
        """Return one item, with probability weight / total, without removing it.

        Parameters
        ----------
        exclude : collection, optional
            Items to treat as absent for this call; see `draw`.

        Returns
        -------
        item
            The selected item.

        Raises
        ------
        ExhaustedError
            If every item is excluded or has zero weight.

        Notes
        -----
        The cost is O(log N) with the default method, and O(1) with ``method="alias"``.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1, "cy": 2}, rng=7)
        >>> urn.choice(), len(urn)
        ('bo', 3)
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            if exclude is not None:
                return self._get_item(self._sample_slot_excluding(exclude))
            if not self._sampler.drawable_count:
                raise make_exhausted_error(1, 0)
            return self._get_item(self._sampler.sample_slot(self._source))
        finally:
            self._release()

    def choices(
        self, k: SupportsIndex, *, exclude: Iterable[Any] | None = None, stratified: bool = False
    ) -> Any:
        """Return `k` items, sampled with replacement.

        Parameters
        ----------
        k : int
            The number of items.
        exclude : collection, optional
            Items to treat as absent for this call; see `draw`.
        stratified : bool, default False
            If true, divide the total weight into `k` equal intervals and sample once from each, as
            prioritized experience replay does. An item's count then differs by less than 2 from
            its expectation, which is still ``k * weight / total``.

        Returns
        -------
        list or numpy.ndarray
            The items in random order: a list from an `Urn`, or an int64 array from an `IndexUrn`.

        Raises
        ------
        ExhaustedError
            If `k` is positive, and every item is excluded or has zero weight.

        Notes
        -----
        With the default method, the cost is O(k log N). With ``method="alias"`` it is O(k), but a
        stratified call first builds a sum tree, in O(N).

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"heads": 3, "tails": 1}, rng=7)
        >>> urn.choices(4)
        ['heads', 'tails', 'tails', 'heads']
        >>> sorted(urn.choices(4, stratified=True))
        ['heads', 'heads', 'heads', 'tails']
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            k, excluded = as_count(k, "k"), acquire_scratch(0)
            excluded_count = self._resolve_exclusions(exclude, excluded)
            self._check_drawable(k, k > 0, excluded_count)
            slots = acquire_scratch(0)
            reserve_after_prefix(slots, 0, k)
            if excluded_count:
                self._begin_excluding(excluded, excluded_count, 0)
            if stratified:
                sample_stratified(self._sampler, k, self._source, slots.ints)
            else:
                sample_slots_with_replacement(self._sampler, k, self._source, slots.ints)
            if excluded_count:
                self._commit_excluding(excluded_count)
            items = self._get_items(slots, 0, k)
            excluded.release()
            slots.release()
            return items
        finally:
            self._release()

    def tally(
        self, n: SupportsIndex, *, replace: bool = True, exclude: Iterable[Any] | None = None
    ) -> Any:
        """Count each item's occurrences in `n` draws, without making them or changing the urn.

        Parameters
        ----------
        n : int
            The number of draws, at most ``10**15``.
        replace : bool, default True
            If true, the counts are distributed as those of ``choices(n)``: multinomial. Otherwise
            they are distributed as those of ``take(n)``: multivariate hypergeometric.
        exclude : collection, optional
            Items to treat as absent for this call; see `draw`.

        Returns
        -------
        collections.Counter or numpy.ndarray
            From an `Urn`, the items with a positive count. From an `IndexUrn`, an int64 array of
            length ``size``.

        Raises
        ------
        ExhaustedError
            If `n` is positive and no item can be drawn, or without replacement, if `n` exceeds the
            total weight.
        ValueError
            If `n` is too large. Without replacement, also if a weight is not an integer or the
            total exceeds ``10**15``.

        Notes
        -----
        The cost is O(N), or O(N log log n) without replacement.

        Examples
        --------
        >>> from urnkit import Urn
        >>> balls = Urn({"red": 10**8, "blue": 5})
        >>> balls.tally(10**12).total()
        1000000000000
        >>> balls.tally(5, replace=False, exclude=["red"])
        Counter({'blue': 5})
        """
        if exclude is not None:
            exclude = materialize_exclusions(exclude)
        self._acquire()
        try:
            n, size = as_count(n, "n"), self._sampler.size
            excluded = acquire_scratch(0)
            excluded_count = self._resolve_exclusions(exclude, excluded)
            self._check_drawable(n, n > 0, excluded_count)
            weights = self._copy_weights(excluded, excluded_count)
            if not replace:
                self._round_to_units(weights.floats[:size], n)
            elif n > MAX_DRAW_COUNT:
                raise ValueError(
                    f"n must be at most 10**15, got {format_value(n)}; "
                    "for more draws, sum several tallies"
                )
            counts = acquire_scratch(size)
            sample_counts(weights.floats[:size], n, replace, self._source, counts.ints)
            result = self._convert_tally(counts)
            excluded.release()
            weights.release()
            counts.release()
            return result
        finally:
            self._release()

    def probability(self, item: Any) -> Any:
        """Return the probability that `item` is the next one drawn.

        Parameters
        ----------
        item : hashable
            An item of an `Urn`. For an `IndexUrn`, an index, or a list, array, slice or mask.

        Returns
        -------
        float or numpy.ndarray
            The weight divided by the total, or 0 for a weight of zero. Several indices give an
            array.

        Raises
        ------
        KeyError
            If `item` is not in an `Urn`.
        IndexError
            If an index is out of range for an `IndexUrn`.

        Notes
        -----
        With the default method, the cost is O(1) for each item.

        Examples
        --------
        >>> from urnkit import IndexUrn, Urn
        >>> Urn({"ann": 3, "bo": 1}).probability("ann")
        0.75
        >>> IndexUrn([1, 1, 2]).probability([0, 2])
        array([0.25, 0.5 ])
        """
        self._acquire()
        try:
            return self._compute_probability(item)
        finally:
            self._release()

    @property
    def total(self) -> float:
        """The sum of the weights."""
        self._acquire()
        try:
            return self._sampler.get_total()
        finally:
            self._release()

    @property
    def drawable(self) -> int:
        """The number of items with a positive weight."""
        self._acquire()
        try:
            return self._sampler.drawable_count
        finally:
            self._release()

    @property
    def max_weight(self) -> float:
        """The largest weight.

        Reading it raises `ExhaustedError` if no weight is positive. The first read costs O(N), and
        later ones O(log N), amortized.
        """
        return self._get_extreme_weight(MAXIMUM)

    @property
    def min_weight(self) -> float:
        """The smallest positive weight.

        It raises the same error as `max_weight`, and has the same cost.
        """
        return self._get_extreme_weight(MINIMUM)

    @property
    def method(self) -> MethodName:
        """The name of the sampling method."""
        return self._method_name


def materialize_exclusions(exclude: Any) -> Any:
    """Return `exclude` as a list if iterating over it could make a reentrant call on the urn."""
    if type(exclude) is list or type(exclude) is set or type(exclude) is tuple:
        return exclude
    may_access_urn = isinstance(exclude, Iterator | MappingView | WeightedUrn)
    return list(exclude) if may_access_urn else exclude
