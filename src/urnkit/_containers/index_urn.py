# cython: boundscheck=True
"""`IndexUrn`: an urn whose items are the indices of its sampler's slots."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsFloat, SupportsIndex, TypeAlias, overload

import numpy as np

from urnkit._containers.sampler_container import build_sampler
from urnkit._containers.weighted_urn import WeightedUrn
from urnkit._core.arrays import FloatArray, IndexArray, IntView
from urnkit._core.errors import format_value
from urnkit._core.random_source import Rng, as_owned_source
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, as_view
from urnkit._inputs.indices import as_excluded_row, as_indices, as_row, check_not_integer_mask
from urnkit._inputs.interop import is_array_like
from urnkit._inputs.populations import ArrayLike
from urnkit._inputs.scalars import as_weight
from urnkit._inputs.weights import Weights, as_float64_array, check_each_weight, read_weights
from urnkit._samplers import MethodName

IndexBatch: TypeAlias = Sequence[SupportsIndex] | np.ndarray[Any, Any] | slice
_ndarray = np.ndarray
_INT64 = np.dtype(np.int64)


class IndexUrnCore(WeightedUrn):
    __slots__ = ()

    def _initialize(self, weights: Weights, method: str, rng: Rng) -> None:
        self._check_uninitialized()
        source = as_owned_source(rng)
        values = weights if type(weights) is list else as_float64_array(weights)
        self._init_sampler(method, values, len(values), "index", None)
        self._finish_init(source)

    def _get_slot(self, item: Any) -> int:
        index = item if type(item) is int else operator.index(item)
        try:
            return normalize_index(self, index)
        except OverflowError:  # `index` does not fit in a C integer
            raise self._make_index_error(index) from None

    def _make_index_error(self, index: object) -> IndexError:
        return IndexError(
            f"index {format_value(index)} is out of range for size {self._sampler.size}"
        )

    def _parse_key(self, key: Any) -> Any:
        """Convert a NumPy-style index as `_parse_indices` does."""
        if type(key) is list:
            return self._parse_indices(key, "the index list")
        if type(key) is _ndarray and key.dtype is _INT64:
            return key
        if isinstance(key, tuple) and len(key) == 1:  # such as the result of np.nonzero
            key = key[0]
        if isinstance(key, slice):
            return np.arange(*key.indices(self._sampler.size), dtype=np.int64)
        is_ordered = is_array_like(key) or isinstance(key, Sequence)
        row = as_row(key) if is_ordered and not isinstance(key, tuple) else None
        if row is None:
            raise TypeError(
                "index must be an integer, a slice, or a list or array of integers, "
                f"got {format_value(key)}"
            )
        return self._parse_indices(row, "the index list")

    def _parse_indices(self, row: Any, name: str) -> Any:
        """Return a list of ints or an integer array, without checking the bounds."""
        indices = as_indices(row, name)
        if type(indices) is list or indices.dtype.kind != "b":
            return indices
        if indices.shape != (self._sampler.size,):
            raise IndexError(
                f"a boolean mask must have length {self._sampler.size}, got shape {indices.shape}"
            )
        return np.flatnonzero(indices)

    def _copy_slots(self, indices: Any, slots: ScratchBuffer, skip_absent: bool) -> int:
        """Write a copy of `indices` that no thread can modify, and return its length.

        With `skip_absent`, an index outside range(size) is omitted, as in `__contains__`. Otherwise
        a negative index counts from the end, and one that is out of bounds raises IndexError.
        """
        slot_count, size = 0, self._sampler.size
        if type(indices) is not list and indices.dtype is not _INT64:
            # A cast would wrap large integers.
            is_castable = np.can_cast(indices.dtype, _INT64)
            indices = indices.astype(_INT64) if is_castable else indices.ravel().tolist()
        if type(indices) is list:
            index_list: list[int] = indices
            slots.reserve(len(index_list))
            for boxed_index in index_list:
                if not skip_absent or 0 <= boxed_index < size:
                    slots.ints[slot_count] = self._get_slot(boxed_index)
                    slot_count += 1
        else:
            index_view: IntView = as_view(
                indices.ravel() if indices.flags.aligned else indices.flatten()
            )
            slots.reserve(len(index_view))
            for i in range(len(index_view)):
                index = index_view[i]
                if not skip_absent or 0 <= index < size:
                    slots.ints[slot_count] = normalize_index(self, index)
                    slot_count += 1
        return slot_count

    def _get_weights(self, key: Any) -> Any:
        if type(key) is slice:
            return self._sampler.weight_array[: self._sampler.size][key].copy()
        indices, slots = self._parse_key(key), acquire_scratch(0)
        slot_count = self._copy_slots(indices, slots, False)
        weights = self._sampler.weight_array.take(slots.int_array[:slot_count])
        slots.release()
        is_flat = type(indices) is list or indices.ndim == 1
        return weights if is_flat else weights.reshape(indices.shape)

    def _compute_probability(self, item: Any) -> Any:
        if type(item) is int or is_scalar(item):
            return WeightedUrn._compute_probability(self, item)
        weights = self._get_weights(item)
        with np.errstate(under="ignore"):
            return np.minimum(weights / (self._sampler.get_total() or 1), 1)

    def _find_slots(self, exclude: Any, slots: ScratchBuffer) -> int:
        indices = self._parse_indices(as_excluded_row(exclude), "exclude")
        if (len(indices) if type(indices) is list else indices.size) == self._sampler.size:
            check_not_integer_mask(indices, self._sampler.size)
        return self._copy_slots(indices, slots, True)

    def _set_weights(self, indices: Any, value: Any) -> None:
        slots = acquire_scratch(0)
        slot_count = self._copy_slots(indices, slots, False)
        weights = acquire_scratch(slot_count)
        if is_scalar(value):
            weight = as_weight(value, "indices", indices)
            for i in range(slot_count):
                weights.floats[i] = weight
        else:
            if type(indices) is not list and indices.ndim > 1 and np.shape(value) == indices.shape:
                value = np.ravel(value)
            read_weights(value, weights.floats, slot_count, "index", slots.int_array)
            check_each_weight(weights.floats[:slot_count], "index", slots.int_array)
        self._begin()
        self._sampler.set_weights(slots.ints, weights.floats, slot_count)
        self._commit()
        slots.release()
        weights.release()

    def _can_rebuild(self, key: Any) -> bool:
        """Whether `key` selects every slot, and a new sampler would draw as an updated one does.

        An alias table is kept if weights only become zero, and its draws then differ.
        """
        return (
            type(key) is slice
            and key.indices(self._sampler.size) == (0, self._sampler.size, 1)
            and self._method_name != "alias"
        )

    def _replace_weights(self, value: Any) -> None:
        """Replacing the sampler is atomic, so it needs no undo log."""
        size = self._sampler.size
        if is_scalar(value):
            value = np.full(size, as_weight(value, "indices", range(size)))
        self._sampler = build_sampler(self._method_name, value, size, "index", None)

    def __getitem__(self, key: Any) -> Any:
        """Return the weight of one index, or an array of weights for several indices."""
        self._acquire()
        try:
            if type(key) is int or is_scalar(key):
                return self._sampler.weights[self._get_slot(key)]
            return self._get_weights(key)
        finally:
            self._release()

    def __setitem__(self, key: Any, value: Any) -> None:
        """Set the weight of one index, or of several indices atomically."""
        self._acquire()
        try:
            if type(key) is int or is_scalar(key):
                set_slot_weight(self, self._get_slot(key), as_weight(value, "index", key))
            elif self._can_rebuild(key):
                self._replace_weights(value)
            else:
                self._set_weights(self._parse_key(key), value)
        finally:
            self._release()

    def __delitem__(self, key: Any) -> None:
        raise TypeError(
            f"cannot delete index {format_value(key)}; use remove() to set its weight to zero"
        )

    def add(self, item: SupportsIndex, weight: SupportsFloat = 1) -> None:
        """Set the weight of an index whose weight is zero.

        Parameters
        ----------
        item : int
            An index below `size`. Use `append` to add a new index.
        weight : float, default 1
            A finite, non-negative weight.

        Raises
        ------
        IndexError
            If `item` is out of range.
        ValueError
            If `item` already has a positive weight, or `weight` is negative, infinite or NaN.

        Notes
        -----
        With the default method, the cost is O(log N).

        Examples
        --------
        >>> from urnkit import IndexUrn
        >>> urn = IndexUrn([1, 0])
        >>> urn.add(1, 5)
        >>> urn[:]
        array([1., 5.])
        """
        self._acquire()
        try:
            slot = self._get_slot(item)
            if self._sampler.weights[slot] > 0:
                raise ValueError(f"index {item} is already in the urn; use urn[{item}] += weight")
            set_slot_weight(self, slot, as_weight(weight, "index", item))
        finally:
            self._release()

    def remove(self, item: SupportsIndex) -> None:
        """Set the weight of an index to zero.

        Parameters
        ----------
        item : int
            The index.

        Raises
        ------
        IndexError
            If `item` is out of range.
        KeyError
            If its weight is already zero.

        Notes
        -----
        With the default method, the cost is O(log N). The other indices do not change.

        Examples
        --------
        >>> from urnkit import IndexUrn
        >>> urn = IndexUrn([1, 5])
        >>> urn.remove(0)
        >>> list(urn)
        [1]
        """
        self._acquire()
        try:
            slot = self._get_slot(item)
            if not self._sampler.weights[slot] > 0:
                raise KeyError(item)
            set_slot_weight(self, slot, 0.0)
        finally:
            self._release()

    def append(self, weight: SupportsFloat) -> int:
        """Add a new last index.

        Parameters
        ----------
        weight : float
            A finite, non-negative weight.

        Returns
        -------
        int
            The new index, which is the previous `size`.

        Raises
        ------
        ValueError
            If `weight` is negative, infinite or NaN, or the total overflows.

        Notes
        -----
        With the default method, the cost is O(log N), amortized.

        Examples
        --------
        >>> from urnkit import IndexUrn
        >>> IndexUrn([1, 5]).append(2.5)
        2
        """
        self._acquire()
        try:
            # Create the int object before the transaction, since its allocation can fail.
            index: int = self._get_item(self._sampler.size)
            valid_weight = as_weight(weight, "index", index)
            self._begin()
            self._sampler.set_weight(self._sampler.add_slot(), valid_weight)
            self._commit()
            return index
        finally:
            self._release()

    @property
    def size(self) -> int:
        """The number of indices, including those with zero weight."""
        self._acquire()
        try:
            return self._sampler.size
        finally:
            self._release()

    def __len__(self) -> int:
        return self.drawable

    def __contains__(self, item: object) -> bool:
        """Return whether `item` is an index with a positive weight."""
        self._acquire()
        try:
            try:
                index = operator.index(item)  # type: ignore[arg-type]
            except TypeError:
                return False
            return bool(0 <= index < self._sampler.size and self._sampler.weights[index] > 0)
        finally:
            self._release()

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self[:]).data)


def normalize_index(urn: IndexUrnCore, index: int) -> int:
    if not -urn._sampler.size <= index < urn._sampler.size:
        raise urn._make_index_error(index)
    return index + urn._sampler.size if index < 0 else index


def set_slot_weight(urn: IndexUrnCore, slot: int, weight: float) -> None:
    urn._begin()
    urn._sampler.set_weight(slot, weight)
    urn._commit()


def is_scalar(value: Any) -> bool:
    if type(value) is list:
        return False
    if type(value) is _ndarray:
        return not value.ndim
    if isinstance(value, (float, np.generic)) or getattr(value, "ndim", None) == 0:
        return True
    return not (isinstance(value, slice) or hasattr(value, "__iter__") or is_array_like(value))


class IndexUrn(IndexUrnCore):
    """An urn of the integers 0 to N - 1, for arrays and replay buffers.

    For ``len``, ``in`` and iteration, an index is in the urn while its weight is positive.

    ``urn[key]`` reads or writes weights as in NumPy: `key` is an integer, a list, an array, a slice
    or a boolean mask, and a negative index counts from the end. If a write repeats an index, the
    last value is stored. ``urn[:]`` is a copy of all weights; ``numpy.asarray(urn)`` is ambiguous,
    and raises `TypeError`.

    Parameters
    ----------
    weights : iterable of float, optional
        A finite, non-negative weight for each index. The urn copies them.
    method : {"sumtree", "linear", "sorted", "cumulative", "fenwick", "alias"}, default "sumtree"
        The data structure. It changes the cost of each call, but not the distribution.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds the container's own random stream. By default, it is unseeded.

    Raises
    ------
    ValueError
        If a weight is invalid, or the total overflows.

    See Also
    --------
    Urn : An urn of any hashable items.

    Notes
    -----
    Construction costs O(N), or O(N log N) with ``method="sorted"``. Threads may share an urn,
    but ``urn[item] += weight`` is two calls, so it is not atomic.

    Examples
    --------
    >>> from urnkit import IndexUrn
    >>> urn = IndexUrn([0, 5, 0])
    >>> urn.draw()
    1
    >>> urn[[0, 2]] = [1, 3]
    >>> urn.probability(2)
    0.75
    """

    __module__ = "urnkit"
    __slots__ = ()
    __reversed__ = None  # the default would use len() as the index bound, instead of `size`

    def __init__(
        self, weights: Weights = (), *, method: MethodName = "sumtree", rng: Rng = None
    ) -> None:
        self._initialize(weights, method, rng)

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            "converting an IndexUrn to an array is ambiguous; pass urn[:] for the weights "
            "(see also urn.max_weight), or list(urn) for the indices"
        )

    # PyTorch and Arrow ignore `__array__`, and would read the urn as a sequence.
    __dlpack__ = __dlpack_device__ = __arrow_array__ = __array__

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl, override]
        def draw(self, *, exclude: Iterable[SupportsIndex] | None = None) -> int: ...
        @overload
        def draw(
            self, k: SupportsIndex, *, exclude: Iterable[SupportsIndex] | None = None
        ) -> IndexArray: ...
        @overload  # type: ignore[no-overload-impl, override]
        def take(self, *, exclude: Iterable[SupportsIndex] | None = None) -> int: ...
        @overload
        def take(
            self, k: SupportsIndex, *, exclude: Iterable[SupportsIndex] | None = None
        ) -> IndexArray: ...
        def sample(
            self, k: SupportsIndex, *, exclude: Iterable[SupportsIndex] | None = None
        ) -> IndexArray: ...
        def drain(self) -> Iterator[int]: ...
        def choice(self, *, exclude: Iterable[SupportsIndex] | None = None) -> int: ...
        def choices(
            self,
            k: SupportsIndex,
            *,
            exclude: Iterable[SupportsIndex] | None = None,
            stratified: bool = False,
        ) -> IndexArray: ...
        def tally(
            self,
            n: SupportsIndex,
            *,
            replace: bool = True,
            exclude: Iterable[SupportsIndex] | None = None,
        ) -> IndexArray: ...
        @overload  # type: ignore[no-overload-impl]
        def probability(self, item: int | np.integer[Any]) -> float: ...
        @overload
        def probability(self, item: IndexBatch) -> FloatArray: ...
        @overload
        def probability(self, item: ArrayLike) -> Any: ...
        @overload  # type: ignore[no-overload-impl]
        def __getitem__(self, key: int | np.integer[Any]) -> float: ...
        @overload
        def __getitem__(self, key: IndexBatch) -> FloatArray: ...
        @overload
        def __getitem__(self, key: ArrayLike) -> Any: ...
