"""The entries of the public list, and their mapping to the organiser's private names and IDs.

An *index* is a 0-based position in the public list, and an *entry* is the index plus one. A
*source index* is a position in the unsorted input of `Entrants.from_unsorted`.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain, compress, count, islice, pairwise
from operator import eq, ne
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from urnkit.raffle._errors import RaffleError
from urnkit.raffle._formatting import (
    format_count,
    format_fraction,
    format_truncated_list,
    quote_text,
)
from urnkit.raffle._normalization import (
    find_fuzzy_matches,
    fold_case,
    fold_case_all,
    make_comparison_key,
    mask_email_addresses,
)
from urnkit.raffle._ticket_counts import format_ticket_count, reduce_decimals

EXTRA_COLUMNS = ("pool", "tier", "number")
type ExtraColumns = dict[str, list[str]]
"""The columns of `EXTRA_COLUMNS` that a raffle has, in that order."""


@dataclass(frozen=True, slots=True)
class Entrant:
    """One person in one pool, including details that only the organiser has."""

    entry: int
    """The 1-based position in the public list."""
    name: str
    tickets: Decimal
    label: str
    """The name, followed by the ID, e-mail address or entry if another entrant has that name."""
    _: KW_ONLY
    pool: str | None = None
    tier: str | None = None
    number: str | None = None
    """The entrant's paper ticket numbers. In a `Place`, the one number that was drawn."""


class Entrants:
    """The entries as parallel lists, in the order of the public list."""

    def __init__(
        self, names: list[str], units: list[int], decimals: int, extras: ExtraColumns | None = None
    ) -> None:
        self.names = names
        self.units, self.decimals = reduce_decimals(units, decimals)
        self.extras = extras or {}
        self.has_masked_addresses = False
        self.shows_addresses = True
        """If false, an `Entrant` has its public name, and no e-mail address in its label."""
        # Maps an index to a source index. It is an `array` only after `from_unsorted`.
        self._source_indices: Sequence[int] = range(len(names))
        # Private data that the public list omits, by source index.
        self._unmasked_names = names
        self._ids: list[str] | None = None
        # The first index of each run of tied entries that has been sorted by ID.
        self._sorted_tie_starts: set[int] = set()

    @classmethod
    def from_unsorted(
        cls,
        names: list[str],
        units: list[int],
        decimals: int,
        ids: list[str] | None = None,
        extras: ExtraColumns | None = None,
        ranks: Sequence[Sequence[int]] = (),
    ) -> Self:
        """Mask e-mail addresses in `names`, and sort by each key in `ranks` and then by name.

        Equal names are sorted by `units`, and then by their ticket numbers.
        """
        public_names, extras = mask_email_addresses(names), extras or {}
        name_order = sorted(range(len(public_names)), key=public_names.__getitem__)
        order = np.fromiter(name_order, np.intp, len(name_order))
        sorted_names = _gather_items(public_names, order)
        if ids is not None or public_names is not names:
            for run in _find_equal_runs(sorted_names):
                if "number" in extras:
                    name_order[run] = sorted(name_order[run], key=extras["number"].__getitem__)
                order[run] = sorted(name_order[run], key=units.__getitem__)
        del name_order
        if ranks:
            order = order[np.lexsort([np.array(rank)[order] for rank in reversed(ranks)])]
            sorted_names = _gather_items(public_names, order)
        extras = {key: _gather_items(column, order) for key, column in extras.items()}
        self = cls(sorted_names, _gather_items(units, order), decimals, extras)
        self._source_indices = array("q", order.astype("q").tobytes())
        self._unmasked_names, self._ids = names, ids
        self.has_masked_addresses = public_names is not names
        return self

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> Entrant:
        return Entrant(**self.get_fields(index))

    def get_fields(self, index: int) -> dict[str, Any]:
        """Return the keyword arguments of the `Entrant` at `index`."""
        source_index = self.get_source_index(index)
        name = self._unmasked_names[source_index] if self.shows_addresses else self.names[index]
        label = name
        if name == self.names[index] and self._has_duplicate_name(index):
            qualifier = f"entry {index + 1}"
            if self._ids and (self.shows_addresses or not self.has_hidden_address(index)):
                qualifier = self._ids[source_index]
            label = f"{name} ({qualifier})"
        ticket_count = Decimal(self.format_tickets(index))
        fields = {"entry": index + 1, "name": name, "tickets": ticket_count, "label": label}
        return fields | {key: column[index] for key, column in self.extras.items()}

    def has_hidden_address(self, index: int) -> bool:
        """Return whether the label at `index` has an e-mail address only if `shows_addresses`."""
        source_index = self.get_source_index(index)
        if self._unmasked_names[source_index] != self.names[index]:
            return True
        has_address_id = self._ids is not None and "@" in self._ids[source_index]
        return has_address_id and self._has_duplicate_name(index)

    @cached_property
    def groups(self) -> list[tuple[str, str, range]]:
        """`(pool, tier, indices)` for each run of entries with the same pool and tier."""
        pools, tiers = self.extras.get("pool"), self.extras.get("tier")
        boundaries = {0, len(self)}
        for column in filter(None, (pools, tiers)):
            differs_from_next = map(ne, column, islice(column, 1, None), strict=False)
            boundaries.update(compress(count(1), differs_from_next))
        return [
            (pools[start] if pools else "", tiers[start] if tiers else "", range(start, stop))
            for start, stop in pairwise(sorted(boundaries))
        ] or [("", "", range(0))]

    @cached_property
    def pools(self) -> dict[str, list[range]]:
        """For each pool's name, the index range of each of its tiers."""
        pools = defaultdict(list)
        for pool, _, indices in self.groups:
            pools[pool].append(indices)
        return dict(pools)

    @cached_property
    def is_nameless(self) -> bool:
        """Whether each entry is one numbered ticket, whose number serves as its name."""
        return self.names == self.extras.get("number")

    def get_pool_name(self, index: int) -> str:
        return self.extras["pool"][index] if "pool" in self.extras else ""

    def format_summary(self, person_count: int | None = None) -> str:
        tickets = format_count(format_ticket_count(sum(self.units), self.decimals), "ticket")
        pools = f" in {format_count(len(self.pools), 'pool')}" if "pool" in self.extras else ""
        if self.is_nameless:
            return format_count(len(self), "numbered ticket") + pools
        if not pools:
            return f"{format_count(len(self), 'person', 'people')} with {tickets}"
        if person_count:
            entrants = format_count(person_count, "person", "people")
        else:
            entrants = format_count(len(self), "entry", "entries")
        return f"{entrants} with {tickets}{pools}"

    def describe_extremes(self, first_name: str) -> str:
        """Name the first entrant and the largest holder, which is where a misreading shows."""
        if self.is_nameless:
            return f"the first number is {first_name}; each number has one chance"
        return f"the first entrant is {quote_text(first_name)}; {self._describe_largest_holder()}"

    def _describe_largest_holder(self) -> str:
        max_units = max(self.units)
        index, tie_count = self.units.index(max_units), self.units.count(max_units)
        tickets = format_count(self.format_tickets(index), "ticket")
        if not max_units:
            return "nobody has tickets"
        pool = self.get_pool_name(index)
        tiers = self.pools[pool]
        fraction = max_units / sum(islice(self.units, tiers[0].start, tiers[-1].stop))
        share = format_fraction(fraction) + (f" of {quote_text(pool)}" if pool else "")
        if tie_count == len(self) > 1 and not pool:
            return f"each has {tickets} ({share})"
        tie = f", tied with {format_count(tie_count - 1, 'other')}" if tie_count > 1 else ""
        return f"{quote_text(self.names[index])} has the most, {tickets} ({share}){tie}"

    def find_shared_names(self) -> list[int]:
        """Return the indices of the entries whose public name occurs again in their pool."""
        if "number" in self.extras:  # Ticket numbers are public, and unique in a pool.
            return []
        indices: list[int] = []
        for pool, tiers in self.pools.items():
            start, stop = tiers[0].start, tiers[-1].stop
            if counts := self._name_counts_by_pool.get(pool):
                indices += (i for i in range(start, stop) if counts[self.names[i]] > 1)
            else:
                for run in _find_equal_runs(self.names[start:stop]):
                    indices += tiers[0][run]
        return indices

    def format_tickets(self, index: int) -> str:
        return format_ticket_count(self.units[index], self.decimals)

    def find_matches(self, queries: Sequence[str]) -> list[set[int]]:
        """Return the indices matching each query: a name, ID, label, `name (pool)` or `entry N`."""
        keys = list(map(make_comparison_key, queries))
        # "name (qualifier)" becomes (name, qualifier).
        split_keys = [key.removesuffix(")").rpartition(" (")[::2] for key in keys]
        indices_by_key = self._look_up_keys({*keys, *chain(*split_keys)}) if keys else {}
        return [
            indices_by_key[key]
            or {
                index
                for index in indices_by_key[name]
                if index in indices_by_key[qualifier]
                or fold_case(self.get_pool_name(index)) == qualifier
            }
            for key, (name, qualifier) in zip(keys, split_keys, strict=True)
        ]

    def require_one_person(self, option: str, query: str, indices: Collection[int]) -> list[int]:
        """Return `indices` sorted, or raise unless they are known to belong to exactly one person.

        Only an entry file identifies people. In a public list, each entry is a different person.
        """
        if not indices:
            matches = find_fuzzy_matches([query], dict.fromkeys(self.names))
            suggestions = " or ".join(quote_text(name) for _, name in islice(matches, 3))
            advice = (
                f"did you mean {suggestions}?"
                if suggestions
                else 'check the spelling, or pass "entry N"'
            )
            raise RaffleError(f"{option} {quote_text(query)} matches no entrant; {advice}")
        identities = self._ids or self._unmasked_names
        has_identities = isinstance(self._source_indices, array)
        people = {
            identities[self.get_source_index(index)] if has_identities else index
            for index in indices
        }
        if len(people) == 1:
            return sorted(indices)
        candidates = list(map(self._describe_entry, sorted(indices)))
        raise RaffleError(
            f"{option} {quote_text(query)} matches {len(indices)} entries; "
            f"pass each one that you mean: {format_truncated_list(candidates)}"
        )

    def _describe_entry(self, index: int) -> str:
        pool = self.get_pool_name(index)
        pool_suffix = f" in {pool}" if pool else ""
        return f'"entry {index + 1}" for {self[index].label}{pool_suffix}'

    def _look_up_keys(self, keys: set[str]) -> dict[str, set[int]]:
        """Map each key to the indices that it matches, in O(N) for any number of keys."""
        keys_by_source_index: dict[int, list[str]] = defaultdict(list)
        for column in (fold_case_all(self._unmasked_names), self._ids or []):
            for source_index in compress(count(), map(keys.__contains__, column)):
                keys_by_source_index[source_index].append(column[source_index])
        is_match = keys_by_source_index.__contains__
        for index in list(compress(count(), map(is_match, self._source_indices))):
            # This sorts tied entries, which may move the match to another index.
            self.get_source_index(index)
        indices_by_key: dict[str, set[int]] = {key: set() for key in keys}
        for index in compress(count(), map(is_match, self._source_indices)):
            for key in keys_by_source_index[self._source_indices[index]]:
                indices_by_key[key].add(index)
        for index, key in enumerate(fold_case_all(self.names) if self.has_masked_addresses else ()):
            if key in keys:
                indices_by_key[key].add(index)
        for key, indices in indices_by_key.items():
            entry_match = re.fullmatch(r"entry (\d{1,9})", key)
            if not indices and entry_match and 0 < int(entry_match[1]) <= len(self):
                indices.add(int(entry_match[1]) - 1)
        return indices_by_key

    @cached_property
    def _name_counts_by_pool(self) -> dict[str, Counter[str]]:
        """Name frequencies for pools with several tiers, where equal names need not be adjacent."""
        return {
            pool: Counter(self.names[tiers[0].start : tiers[-1].stop])
            for pool, tiers in self.pools.items()
            if len(tiers) > 1
        }

    def _has_duplicate_name(self, index: int) -> bool:
        name, pool = self.names[index], self.get_pool_name(index)
        if pool in self._name_counts_by_pool:
            return self._name_counts_by_pool[pool][name] > 1
        [tier] = self.pools[pool]
        return self.names[max(tier.start, index - 1) : min(tier.stop, index + 2)].count(name) > 1

    def get_source_index(self, index: int) -> int:
        """Return the source index of the entry at `index`."""
        # Entries with equal names and tickets are ordered by ID, so that row order never decides
        # who wins. That does not change the public list, so each tie is sorted on first access.
        if (
            isinstance(self._source_indices, array)
            and "number" not in self.extras
            and self._has_duplicate_name(index)
        ):
            group_index = bisect_right(self.groups, index, key=lambda group: group[2].stop)
            group_indices = self.groups[group_index][2]
            start, stop = group_indices.start, group_indices.stop
            start, stop = _find_equal_range(self.names, self.names[index], start, stop)
            start, stop = _find_equal_range(self.units, self.units[index], start, stop)
            if start not in self._sorted_tie_starts:
                identities = self._ids or self._unmasked_names
                tied = sorted(self._source_indices[start:stop], key=identities.__getitem__)
                self._source_indices[start:stop] = array("q", tied)
                self._sorted_tie_starts.add(start)
        return self._source_indices[index]


def _find_equal_runs(names: list[str]) -> Iterator[slice]:
    """Yield each run of two or more equal, adjacent names."""
    equals_next = bytes(map(eq, names, islice(names, 1, None), strict=False))
    return (slice(match.start(), match.end() + 1) for match in re.finditer(b"\x01+", equals_next))


def _find_equal_range(column: list[Any], value: Any, start: int, stop: int) -> tuple[int, int]:
    """Return the bounds of the items equal to `value` in the sorted `column[start:stop]`."""
    return bisect_left(column, value, start, stop), bisect_right(column, value, start, stop)


def _gather_items(column: list[Any], indices: NDArray[np.intp]) -> list[Any]:
    # For indices in random order, NumPy is several times as fast as a Python loop.
    items: list[Any] = np.fromiter(column, object, len(column))[indices].tolist()
    return items
