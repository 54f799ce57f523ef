"""The rules that are published with the entrants."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from urnkit.raffle._errors import RaffleError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._unicode14 import normalize_nfc

MAX_PLACES = 1_000_000
FORMAT_VERSION = 2
"""The version of the public lists and receipts that new raffles use."""


@dataclass(frozen=True, slots=True)
class Pool:
    """One independent draw within a raffle, as listed in `Rules.pools`.

    Attributes
    ----------
    name : str
        The pool's name. A raffle that is not divided into pools has one pool with an empty name.
    k : int
        The number of winners, from 1 to 1,000,000.
    prizes : tuple of str
        The prizes of the first places, best first.

    Examples
    --------
    >>> from urnkit import raffle
    >>> reading = raffle.Reading(by="Basket")
    >>> raffle.load("docs/examples/baskets.csv", reading=reading).rules.pools[0]
    Pool(name='Garden', k=1, prizes=())
    """

    name: str = ""
    k: int = 1
    prizes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MAX_PLACES:
            raise RaffleError(f"-k must be from 1 to {MAX_PLACES:,}, not {self.k}")
        if self.k < len(self.prizes):
            raise RaffleError(
                f"-k {self.k} is fewer than the {len(self.prizes)} prizes; "
                "leave out -k, or give fewer prizes"
            )

    def __str__(self) -> str:
        prizes = [f"--prize {quote_text(prize)}" for prize in self.prizes[:3]]
        options = " ".join([f"-k {self.k}", *prizes]) + (" ..." if self.prizes[3:] else "")
        return f"{quote_text(self.name)}: {options}" if self.name else options

    @classmethod
    def _from_options(cls, k: int | None, prizes: Sequence[str]) -> Self:
        """Create an unnamed pool. `k` defaults to the number of prizes, or 1 if there are none."""
        prizes = tuple(normalize_public_text(prize, "--prize") for prize in ensure_list(prizes))
        return cls("", (len(prizes) or 1) if k is None else operator.index(k), prizes)


@dataclass(frozen=True, slots=True)
class Rules:
    """Everything that a public list specifies other than its entrants.

    Attributes
    ----------
    pools : tuple of Pool
        The independent draws, each with its number of winners and its prizes.
    per_ticket : bool
        Whether a winner's other tickets stay in the draw.
    title : str
        The public title, which may be empty.
    tiers : tuple of str
        The tier names, in the order in which they are drawn.
    version : int
        The version of the list's file format.

    Examples
    --------
    >>> from urnkit import raffle
    >>> rules = raffle.from_tickets({"Ann": 3, "Bo": 1}, prizes=["Bicycle", "Book"]).rules
    >>> rules.k, rules.prizes
    (2, ('Bicycle', 'Book'))
    """

    pools: tuple[Pool, ...] = (Pool(),)
    per_ticket: bool = False
    title: str = ""
    tiers: tuple[str, ...] = ()
    version: int = FORMAT_VERSION

    @property
    def k(self) -> int:
        """The total number of winners in all pools."""
        return sum(pool.k for pool in self.pools)

    @property
    def prizes(self) -> tuple[str, ...]:
        """The prizes of all pools, in pool order."""
        return tuple(prize for pool in self.pools for prize in pool.prizes)

    def __str__(self) -> str:
        options = [format_truncated_list(self.pools)]
        if self.per_ticket:
            options.append("--per-ticket")
        if self.title:
            options.append(f"--title {quote_text(self.title)}")
        if self.tiers:
            options.append(f"(tiers {format_truncated_list(list(map(quote_text, self.tiers)))})")
        return " ".join(options)


def ensure_list(texts: Sequence[str]) -> list[str]:
    """Return `texts` as a list. A single string becomes one item, not a list of characters."""
    return [texts] if isinstance(texts, str) else list(texts)


def normalize_public_text(text: str, option: str) -> str:
    """Validate a seed, prize, title or name, and return it in NFC.

    NFC gives the same code points on every system where it is typed. Errors name `option`.
    """
    if not isinstance(text, str):
        raise TypeError(f"{option.lstrip('-')} must be text, not {text!r}")
    if not text.strip():
        raise RaffleError(f"{option} is empty; give it some text")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RaffleError(f"{option} {text!r} is not valid text; use a UTF-8 terminal") from None
    return normalize_nfc(text)
