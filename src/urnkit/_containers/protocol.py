"""`UrnLike`: the structural type that urns and decks implement."""

from collections.abc import Collection
from typing import Protocol, overload, runtime_checkable


@runtime_checkable
class UrnLike[T](Protocol):
    """The protocol of a container to draw from without replacement.

    `Urn`, `IndexUrn` and `Deck` implement it. It has ``add(item)``, ``remove(item)``, ``draw()``,
    ``draw(k)``, ``len`` and ``in``.

    Examples
    --------
    >>> from urnkit import Deck, Urn, UrnLike
    >>> def draw_all[T](source: UrnLike[T]) -> list[T]:
    ...     return list(source.draw(len(source)))
    >>> sorted(draw_all(Urn("ab"))), sorted(draw_all(Deck("aab")))
    (['a', 'b'], ['a', 'a', 'b'])
    """

    def add(self, item: T, /) -> None: ...
    def remove(self, item: T, /) -> None: ...
    @overload
    def draw(self) -> T: ...
    @overload
    def draw(self, k: int) -> Collection[T]: ...
    def __len__(self) -> int: ...
    def __contains__(self, item: object, /) -> bool: ...
