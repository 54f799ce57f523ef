# cython: boundscheck=True
"""`Container`: the base class that adds a random source, copying and serialization to the lock.

A Cython extension type cannot be generic or expose its constructor's signature. The logic of each
compiled container is therefore in a `...Core` class, and a thin public subclass has the types.
"""

import copyreg
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import islice
from typing import Any, Self
from weakref import WeakValueDictionary

from numpy.random import PCG64

from urnkit._containers.state_dict import (
    FORMAT_VERSION,
    check_version,
    copy_pcg64,
    decode_state_dict,
    encode_generator,
    encode_state_dict,
    get_public_class_name,
    hash_generator,
    make_state_error,
    translate_state_errors,
)
from urnkit._containers.transaction import TransactionLock, synchronized
from urnkit._core.random_source import (
    RandomSource,
    Rng,
    as_owned_source,
    restore_source,
    wrap_sfc64,
)
from urnkit._core.sfc64 import Sfc64, derive_sfc64, restore_sfc64

MAX_REPR_ITEMS = 5
SAME = sentinel("SAME")  # the default for `rng` where None would mean a new unseeded generator
# The container that took each generator of a format 1 or 2 pickle, by the generator's id().
_legacy_generator_owners: WeakValueDictionary[int, Any] = WeakValueDictionary()


class Container(TransactionLock):
    __slots__ = ("__weakref__", "_copy_count", "_copy_key", "_source")
    _copy_count: int
    _copy_key: Sfc64 | None

    # Subclass hooks

    def _export_state(self) -> dict[str, Any]:
        """Return the contents as built-in types that share no mutable object with `self`."""
        raise NotImplementedError

    def _import_state(self, state: dict[str, Any]) -> None:
        """Validate a result of `_export_state`, and set the contents from it."""
        raise NotImplementedError

    def _copy_state_from(self, original: Any) -> None:
        self._import_state(original._export_state())

    def _is_shallow_copy_exact(self) -> bool:
        """Return whether `_copy_state_from` shares only immutable items and preserves draws."""
        return False

    def _discard_cached_variates(self, is_reseeded: bool) -> None:
        """Drop random variates drawn in advance, so that a copy does not repeat its original.

        `is_reseeded` is true if the container now has a different, seeded stream.
        """

    def _check_invariants(self) -> None:
        """Assert the class invariants. Tests call this between operations."""
        raise NotImplementedError

    # Initialization

    def _check_uninitialized(self) -> None:
        try:
            is_initialized = self._source is not None
        except AttributeError:
            is_initialized = False
        if is_initialized:
            raise ValueError(
                f"this {type(self).__name__} is already initialized; create a new instance"
            )

    def _finish_init(self, source: RandomSource) -> None:
        # Calling through the class lets compiled code skip the check for a Python override.
        TransactionLock._init_lock(self)
        Container._set_source(self, source)

    def _finish_copy(self, source: RandomSource, has_new_rng: bool) -> None:
        Container._finish_init(self, source)
        self._discard_cached_variates(source.is_owned or (has_new_rng and source.is_reproducible()))

    def _finish_restore(
        self, source: RandomSource, copy_count: int, copy_key: Sfc64 | None, is_legacy: bool
    ) -> None:
        self._finish_init(source)
        self._copy_count, self._copy_key = copy_count, copy_key
        if copy_key is not None:
            source.word_count = copy_key.counter
        if is_legacy and source.is_owned and source.sfc64 is None:
            _legacy_generator_owners[id(source.generator)] = self
        if not source.is_reproducible():
            self._discard_cached_variates(False)

    def _set_source(self, source: RandomSource) -> None:
        self._source, self._copy_count, self._copy_key = source, 0, None

    def _derive_source(self) -> RandomSource:
        """Return the source for a copy, from the stream's state and the number of earlier copies.

        Reading a NumPy generator's state costs several times as much as copying a deck. It is
        therefore hashed once into `_copy_key`, whose counter is the number of words consumed since.
        """
        source = self._source
        if not source.is_owned:
            return source
        parent = source.sfc64
        if parent is None:
            if self._copy_key is None:
                self._copy_key, source.word_count = hash_generator(source.generator), 0
            parent = self._copy_key
            parent.counter = source.word_count
        self._copy_count += 1
        return wrap_sfc64(derive_sfc64(parent, self._copy_count))

    @synchronized
    def reseed(self, rng: Rng = None) -> None:
        """Replace the container's random stream.

        Use this in a ``DataLoader`` worker, or in an environment's ``reset(seed=)``.

        Parameters
        ----------
        rng : int, numpy.random.Generator or random.Random, optional
            Seeds the new stream, as in the constructor. By default, it is unseeded.

        Raises
        ------
        TypeError
            If `rng` is not a seed or a supported generator.

        Notes
        -----
        The cost is O(1).

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn(range(100))
        >>> urn.reseed(7)
        >>> urn.choices(5) == Urn(range(100), rng=7).choices(5)
        True
        """
        source = as_owned_source(rng)
        self._discard_cached_variates(source.is_reproducible())
        self._set_source(source)

    def _handle_fork(self) -> None:
        if not self._source.is_reproducible():
            self._discard_cached_variates(False)

    # Copying and serialization

    @synchronized
    def _get_state(self) -> dict[str, Any]:
        """Call `_export_state` with the lock held."""
        return self._export_state()

    def copy(self, *, rng: Rng | SAME = SAME) -> Self:
        """Return a shallow copy, with its own contents and an independent random stream.

        Copying does not change this container's later draws. For a copy that repeats the draws of
        a seeded container, use ``copy.deepcopy``.

        Parameters
        ----------
        rng : int, numpy.random.Generator, random.Random or None, optional
            Seeds the copy's stream; None leaves it unseeded. By default, the stream is derived from
            this container's state and from the number of its earlier copies.

        Returns
        -------
        Self
            A container of the same class, which refers to the same item objects.

        Notes
        -----
        The cost is O(N).

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1})
        >>> sorted(urn.copy().draw(2)), len(urn)
        (['ann', 'bo'], 2)
        """
        cls = type(self)  # compiled, `cls.__new__(cls)` on one variable is a direct C call
        clone: Container = cls.__new__(cls)
        self._acquire()
        try:
            clone._copy_state_from(self)
            source = Container._derive_source(self) if rng is SAME else as_owned_source(rng)
        finally:
            self._release()
        Container._finish_copy(clone, source, rng is not SAME)
        if hasattr(self, "__dict__"):
            vars(clone).update(vars(self))
        return clone  # type: ignore[return-value]

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the random stream too, so that a seeded copy repeats this container's draws."""
        clone = memo[id(self)] = type(self).__new__(type(self))
        if hasattr(self, "__dict__") or not self._try_copy_exactly(clone):
            clone.__setstate__(deepcopy(self._take_snapshot(False), memo))
        return clone

    @synchronized
    def _try_copy_exactly(self, clone: "Container") -> bool:
        """Make `clone` a deep copy without serializing, if that needs no calls of `deepcopy`."""
        rng = self._source.get_saved_state()
        if type(rng) is PCG64 and not self._source.needs_lock:
            rng = copy_pcg64(rng)
        elif not (rng is None or type(rng) is list):
            return False
        if not self._is_shallow_copy_exact():
            return False
        clone._copy_state_from(self)
        key_state = self._get_copy_key()
        copy_key = None if key_state is None else restore_sfc64(key_state)
        source = restore_source(rng, False)
        Container._finish_restore(clone, source, self._copy_count, copy_key, False)
        return True

    def _get_copy_key(self) -> list[int] | None:
        if self._copy_key is None:
            return None
        self._copy_key.counter = self._source.word_count
        return self._copy_key.get_state()

    @synchronized
    def _take_snapshot(self, should_encode_rng: bool) -> dict[str, Any]:
        """Read the contents and the random stream under one acquisition of the lock."""
        rng = self._source.get_saved_state()
        return {
            "version": FORMAT_VERSION,
            **self._export_state(),
            "attributes": dict(getattr(self, "__dict__", ())),  # set by a subclass
            "rng": encode_generator(rng) if should_encode_rng else rng,
            "copy_count": self._copy_count,
            "copy_key": self._get_copy_key(),
        }

    def state_dict(self) -> dict[str, Any]:
        """Return the contents and the random stream as plain data.

        Returns
        -------
        dict
            A state that `from_state_dict` loads, in this release and all later ones. ``json.dumps``
            and ``torch.save`` can store it if the items are of built-in types.

        Raises
        ------
        TypeError
            If the generator is of a custom class, or if an item is of a subclass of a JSON type,
            such as a named tuple. Use ``pickle`` for those.

        Notes
        -----
        The cost is O(N). The call does not affect later draws.

        Examples
        --------
        >>> import json
        >>> from urnkit import Urn
        >>> text = json.dumps(Urn({"ann": 3, "bo": 1}).state_dict())
        >>> dict(Urn.from_state_dict(json.loads(text)))
        {'ann': 3.0, 'bo': 1.0}
        """
        snapshot = self._take_snapshot(True)
        return encode_state_dict(snapshot, get_public_class_name(type(self)))

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any], *, rng: Rng | SAME = SAME) -> Self:
        """Return a new container from a result of `state_dict`.

        Parameters
        ----------
        state : mapping
            The saved state. Loading it runs no code that it names.
        rng : int, numpy.random.Generator, random.Random or None, optional
            Seeds a new stream; None leaves it unseeded. By default, the saved stream resumes.

        Returns
        -------
        Self
            The restored container.

        Raises
        ------
        ValueError
            If `state` is inconsistent, belongs to another class, or has a newer format version.

        Notes
        -----
        The cost is O(N log N).

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn(range(100), rng=7)
        >>> Urn.from_state_dict(urn.state_dict()).draw(5) == urn.draw(5)
        True
        """
        container = cls.__new__(cls)
        container.__setstate__(decode_state_dict(state, get_public_class_name(cls)))
        if rng is not SAME:
            container.reseed(rng)
        return container

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self._take_snapshot(False)  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._check_uninitialized()
        check_version(state, type(self).__name__)
        with translate_state_errors(type(self).__name__):
            if state["version"] < 3:
                source, copy_count, copy_key = migrate_source(state), 0, None
            else:
                source = restore_source(state["rng"], False)
                copy_count, copy_key = state["copy_count"], state["copy_key"]
                if type(copy_count) is not int or not 0 <= copy_count < 2**63:
                    raise make_state_error("copy_count", "be from 0 to 2**63 - 1", copy_count)
                if copy_key is not None:
                    copy_key = restore_sfc64(copy_key)
            self._import_state(state)
            for attribute, value in state["attributes"].items():
                vars(self)[attribute] = value
        self._finish_restore(source, copy_count, copy_key, state["version"] < 3)


def migrate_source(state: dict[str, Any]) -> RandomSource:
    """Return the source of a container from a pickle of format 1 or 2.

    Such a pickle may have several containers on one generator. The first keeps it. The others get
    their "stand_in" generator if they have one, and otherwise a stream derived from the first's.
    """
    generator = state.get("stand_in", state["rng"])
    owner: Container | None = _legacy_generator_owners.get(id(generator))
    if owner is not None and owner._source.generator is generator:
        return owner._derive_source()
    return restore_source(generator, True)


def join_truncated(parts: Iterable[str]) -> str:
    """Join the first `MAX_REPR_ITEMS` parts with commas, and add "..." if there are more."""
    prefix = list(islice(parts, MAX_REPR_ITEMS + 1))
    return ", ".join([*prefix[:MAX_REPR_ITEMS], "..."] if len(prefix) > MAX_REPR_ITEMS else prefix)
