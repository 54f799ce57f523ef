"""`Raffle`, which combines entrants and rules, and `Result`, the outcome of drawing it."""

import dataclasses
import hashlib
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
lazy import secrets

from urnkit._core.errors import ExhaustedError
from urnkit.raffle._allocation import Place, PlaceAllocator, count_fillable_places
from urnkit.raffle._documents import (
    RECEIPT_SECTIONS,
    Document,
    build_rules_document,
    serialize_entries,
    serialize_list,
    serialize_receipt,
)
from urnkit.raffle._draw_order import derive_pool_key, generate_random_numbers
from urnkit.raffle._entrants import Entrant, Entrants
from urnkit.raffle._errors import RaffleError
from urnkit.raffle._forfeits import describe_forfeits
from urnkit.raffle._formatting import format_count, format_truncated_list, quote_text
from urnkit.raffle._io import Path, write_new_files
from urnkit.raffle._rules import MAX_PLACES, Rules, ensure_list, normalize_public_text
from urnkit.raffle._seeds import get_seed_warning, reject_invisible_characters
lazy from urnkit.raffle._odds import compute_win_probabilities
lazy from urnkit.raffle._page import render_result_page


@dataclass(frozen=True, slots=True)
class Odds(Entrant):
    """An entrant and their probability of winning, as returned by `Raffle.odds`.

    Attributes
    ----------
    entry : int
        The entrant's position in the public list, counted from 1.
    name : str
        The entrant's name. An e-mail address is not shortened here.
    tickets : decimal.Decimal
        The number of tickets that the entrant has in this pool.
    label : str
        The name, followed by the ID, e-mail address or entry if another entrant has that name.
    pool, tier : str or None
        The entrant's pool and tier, or None if the raffle has none.
    number : str or None
        The entrant's paper ticket numbers, or None if the raffle has none.
    chance : float
        The probability of at least one win in this pool, from 0 to 1.

    Examples
    --------
    >>> from urnkit import raffle
    >>> odds = raffle.from_tickets({"Ann": 3, "Bo": 1}).odds()[0]
    >>> odds.name, odds.tickets, odds.chance
    ('Ann', Decimal('3'), 0.75)
    """

    chance: float


@dataclass(frozen=True)
class Raffle:
    """The entrants and rules, which are fixed before the seed is known.

    Create one with `load`, `from_tickets` or `from_ranges`.

    Attributes
    ----------
    rules : Rules
        The number of winners, the prizes and the other rules.
    notes : tuple of str
        Messages on how the file was read, including what was omitted, summed or masked.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, prizes=["Bicycle"])
    >>> digest = fair.commit("list.json")
    >>> fair.draw("spring fair").save("receipt.json")
    >>> bool(raffle.verify("receipt.json", "list.json", digest=digest, seed="spring fair"))
    True
    """

    entrants: Entrants = dataclasses.field(repr=False)
    rules: Rules
    notes: tuple[str, ...] = ()
    has_omitted_rows: bool = dataclasses.field(default=False, repr=False, kw_only=True)
    """Whether any row of the entry file was omitted from `entrants`."""

    @cached_property
    def _entry_lines_by_pool(self) -> dict[str, bytes]:
        return serialize_entries(self.entrants)

    def _serialize_list(self) -> Iterable[bytes]:
        """Return the bytes of the public list, in chunks."""
        return serialize_list(self.rules, self.entrants, self._entry_lines_by_pool.values())

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the public list, in hexadecimal."""
        hasher = hashlib.sha256()
        for chunk in self._serialize_list():
            hasher.update(chunk)
        return hasher.hexdigest()

    def _has_digest(self, digest: str) -> bool:
        return digest.strip().lower() == self.digest

    def commit(self, path: Path) -> str:
        """Write the public list to a new file, and return its digest.

        Publish the list and the digest before the seed is known.

        Parameters
        ----------
        path : str or path-like
            The file to create.

        Returns
        -------
        str
            The SHA-256 of the file, in hexadecimal.

        Raises
        ------
        RaffleError
            If the file exists or cannot be written, or if the rules have ``per_ticket`` and a
            ticket count is not an integer.
        ExhaustedError
            If there are too few entrants for the rules.

        Notes
        -----
        This takes O(N) time for N entries. The file is written completely or not at all.

        Examples
        --------
        >>> from urnkit import raffle
        >>> digest = raffle.from_tickets({"Ann": 3, "Bo": 1}).commit("list.json")
        >>> raffle.load("list.json").digest == digest
        True
        """
        self._validate_rules()
        write_new_files([(path, self._serialize_list())])
        return self.digest

    def odds(self) -> list[Odds]:
        """Compute each entrant's probability of at least one win.

        Returns
        -------
        list of Odds
            One item for each entry, ordered by pool, by tier, and then by descending tickets.

        Raises
        ------
        RaffleError
            If the computation would exceed its work limit, or if the rules have ``per_ticket``
            and a ticket count is not an integer.
        ExhaustedError
            If there are too few entrants for the rules.

        Notes
        -----
        Sorting N entries takes O(N log N) time, and entrants with equal tickets share the rest of
        the work. The work limit is that of `urnkit.inclusion_probabilities`. With
        ``per_ticket``, the sum of min(tickets, k) over the distinct ticket counts may be at most
        500 million.

        Examples
        --------
        >>> from urnkit import raffle
        >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, k=2)
        >>> [(odds.name, round(odds.chance, 3)) for odds in fair.odds()]
        [('Ann', 0.85), ('Cy', 0.733), ('Bo', 0.417)]
        """
        self._validate_rules()
        per_ticket = self.rules.per_ticket
        odds = []
        for pool in self.rules.pools:
            open_place_count = pool.k
            for tier in self.entrants.pools[pool.name]:
                units = self.entrants.units[tier.start : tier.stop]
                probabilities = compute_win_probabilities(units, open_place_count, per_ticket)
                filled_count = count_fillable_places(units, per_ticket)
                open_place_count = max(0, open_place_count - filled_count)
                for offset in sorted(range(len(units)), key=units.__getitem__, reverse=True):
                    fields = self.entrants.get_fields(tier[offset])
                    odds.append(Odds(**fields, chance=probabilities[offset]))
        return odds

    def draw(
        self,
        seed: str | None = None,
        *,
        waitlist: int = 0,
        skip: Sequence[str] = (),
        replace: Sequence[str] = (),
        digest: str | None = None,
        allow_odd_seed: bool = False,
    ) -> Result:
        """Draw the winners and the waitlist of each pool.

        The same list and seed always give the same result.

        Parameters
        ----------
        seed : str, optional
            The text that determines the draw. By default, it is 128 random bits from ``secrets``.
            `skip` and `replace` require the seed of the first draw.
        waitlist : int, default 0
            The number of places to draw after the winners, in each pool.
        skip : sequence of str, optional
            Entrants to ignore when they are drawn, so that everyone after them moves up. Each is
            a name, an ID, an e-mail address, ``"Ann (Spa)"`` for one pool, or ``"entry 4"``.
        replace : sequence of str, optional
            Winners who forfeit, in order, specified as in `skip`. The next entrant drawn takes
            that winner's place, and the other winners keep theirs.
        digest : str, optional
            The published digest, which the list must have.
        allow_odd_seed : bool, default False
            Whether to accept a seed that has extra spaces or invisible characters.

        Returns
        -------
        Result
            The seed, the winners, the waitlist and the forfeits.

        Raises
        ------
        RaffleError
            If the seed or `waitlist` is invalid, if `digest` differs, if a forfeit lacks a seed or
            does not identify one person, or if a version 1 list is given `replace`.
        ExhaustedError
            If there are too few entrants for the rules. In a raffle with pools, all the entrants
            of a pool that is too small win instead.

        Notes
        -----
        This takes O(N + P log N) time for N entries and P places. The limits are 1,000,000 places,
        and 100,000 draws of forfeited entries in each pool.

        Examples
        --------
        >>> from urnkit import raffle
        >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, prizes=["Bicycle"])
        >>> result = fair.draw("spring fair", waitlist=2)
        >>> [place.name for place in result.winners + result.waitlist]
        ['Bo', 'Ann', 'Cy']
        >>> fair.draw("spring fair", skip=["Bo"]).winners[0].name
        'Ann'
        """
        if digest is not None and not self._has_digest(digest):
            raise RaffleError(
                f"the list's digest is {self.digest}, but --digest is {digest}: the entrants or "
                "rules differ from those published; draw from the published list"
            )
        skip, replace = ensure_list(skip), ensure_list(replace)
        if seed is None:
            if skip or replace:
                raise RaffleError(
                    f"{'--skip' if skip else '--replace'} needs the seed of the first draw: pass "
                    "it as --seed, because a new seed would draw every place again"
                )
            seed = secrets.token_hex(16)
        seed, waitlist = normalize_public_text(seed, "--seed"), operator.index(waitlist)
        if not allow_odd_seed:
            reject_invisible_characters(seed)
        if replace and self.rules.version == 1:
            raise RaffleError("the receipt of a version 1 list cannot record --replace; use --skip")
        matches = self.entrants.find_matches(skip + replace)
        indices_per_skip = [
            self.entrants.require_one_person("--skip", query, indices)
            for query, indices in zip(skip, matches, strict=False)
        ]
        replacements = list(zip(replace, matches[len(skip) :], strict=True))
        result = self._replay(seed, waitlist, set(chain(*indices_per_skip)), replacements)
        skipped_indices = {place.entry - 1 for place in result.skipped}
        undrawn_labels = dict.fromkeys(
            self.entrants[indices[0]].label
            for indices in indices_per_skip
            if skipped_indices.isdisjoint(indices)
        )
        notes = [
            f"{label} was not drawn, so skipping them changes nothing" for label in undrawn_labels
        ]
        if result.waitlist_length < waitlist:
            subject = "the longest waitlist" if len(self.rules.pools) > 1 else "the waitlist"
            notes.append(
                f"{subject} has {result.waitlist_length} of the {waitlist} requested places: "
                "no more entrants remain"
            )
        if seed_warning := get_seed_warning(seed):
            notes.append(seed_warning)
        return dataclasses.replace(result, notes=(*result.notes, *notes))

    def _replay(
        self,
        seed: str,
        waitlist: int,
        skip_indices: Collection[int],
        replacements: Sequence[tuple[str, Collection[int]]] = (),
    ) -> Result:
        """Draw with forfeits given as indices into `entrants`, using `seed` exactly as it is.

        Each item of `replacements` is the text that named a winner, and the indices it matches.
        """
        validate_waitlist_length(waitlist)
        self._validate_rules(skip_indices)
        allocators_by_pool = self._create_allocators(seed, skip_indices)
        allocators = allocators_by_pool.values()

        def get_allocator(index: int) -> PlaceAllocator:
            return allocators_by_pool[self.entrants.get_pool_name(index)]

        place_count = sum(
            min(allocator.pool.k + waitlist, allocator.remaining_count) for allocator in allocators
        )
        if place_count > MAX_PLACES:
            raise RaffleError(
                f"the winners and --waitlist make {place_count:,} places, "
                f"but the limit is {MAX_PLACES:,}"
            )
        for allocator in allocators:
            allocator.draw_winners()
        for query, indices in replacements:
            winner_indices = [index for index in indices if get_allocator(index).is_winner(index)]
            if indices and not winner_indices:
                raise RaffleError(
                    f"--replace {quote_text(query)} is not a winner; give the forfeits in the "
                    "order in which they happened, and use --skip for someone on the waitlist"
                )
            for index in self.entrants.require_one_person("--replace", query, winner_indices):
                get_allocator(index).replace_winner(index)
        waitlist = min(waitlist, max(allocator.remaining_count for allocator in allocators))
        # Drawing the waitlist can record more skips, so it must precede reading `skipped`.
        reserves = [
            place for allocator in allocators for place in allocator.draw_waitlist(waitlist)
        ]
        underfilled_pools = [
            quote_text(allocator.pool.name)
            for allocator in allocators
            if len(allocator.winners) < allocator.pool.k
        ]
        notes = []
        if underfilled_pools:
            pool_names = format_truncated_list(underfilled_pools)
            notes.append(f"{pool_names}: fewer entrants than places, so all win")
        return Result(
            self,
            seed,
            winners=tuple(place for allocator in allocators for place in allocator.winners),
            waitlist=tuple(reserves),
            skipped=tuple(place for allocator in allocators for place in allocator.skipped),
            replaced=tuple(place for allocator in allocators for place in allocator.replaced),
            waitlist_length=waitlist,
            notes=tuple(notes),
        )

    def _create_allocators(
        self, seed: str, skip_indices: Collection[int]
    ) -> dict[str, PlaceAllocator]:
        skip_indices_by_pool = defaultdict(set)
        for index in skip_indices:
            skip_indices_by_pool[self.entrants.get_pool_name(index)].add(index)
        allocators = {}
        for pool in self.rules.pools:
            key = None
            if self.rules.version > 1:
                key = derive_pool_key(self.rules.title, self._entry_lines_by_pool[pool.name])
            allocators[pool.name] = PlaceAllocator(
                self.entrants,
                pool,
                self.rules.per_ticket,
                generate_random_numbers(seed, key),
                skip_indices_by_pool[pool.name],
            )
        return allocators

    def _validate_rules(self, skip_indices: Collection[int] = ()) -> None:
        """Raise if the entrants, without those at `skip_indices`, cannot satisfy the rules."""
        units, per_ticket = self.entrants.units, self.rules.per_ticket
        if per_ticket and self.entrants.decimals:
            units_per_ticket = 10**self.entrants.decimals
            index = next(i for i, unit_count in enumerate(units) if unit_count % units_per_ticket)
            raise RaffleError(
                f"--per-ticket needs whole tickets, but {self.entrants[index].label} has "
                f"{self.entrants.format_tickets(index)}; round them, or leave out --per-ticket"
            )
        fillable_count = count_fillable_places(units, per_ticket)
        fillable_count -= count_fillable_places([units[i] for i in skip_indices], per_ticket)
        if fillable_count < (1 if "pool" in self.entrants.extras else self.rules.k):
            if per_ticket:
                supply = f"{format_count(fillable_count, 'ticket')} can win"
            else:
                supply = (
                    f"{format_count(fillable_count, 'entrant')} with tickets can win, once each"
                )
            raise ExhaustedError(
                f"cannot draw {format_count(self.rules.k, 'winner')}: only {supply}; lower -k"
            )


def validate_waitlist_length(length: int) -> None:
    if length < 0:
        raise RaffleError(f"--waitlist must be 0 or more, not {length}")


@dataclass(frozen=True)
class Result:
    """The outcome of `Raffle.draw`.

    Each tuple of places is grouped by pool.

    Attributes
    ----------
    raffle : Raffle
        The raffle that was drawn.
    seed : str
        The seed, in Unicode normal form NFC.
    winners : tuple of Place
        The winners, in order of place.
    waitlist : tuple of Place
        The places after the winners.
    skipped : tuple of Place
        Each draw of a skipped entrant.
    replaced : tuple of Place
        The forfeited places, each as it was before the next entrant took it.
    waitlist_length : int
        The length of the longest waitlist of any pool.
    notes : tuple of str
        Messages about the draw, for example that the waitlist is shorter than requested.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, prizes=["Bicycle"])
    >>> result = fair.draw("spring fair", waitlist=1)
    >>> result.winners[0].name, result.waitlist[0].name
    ('Bo', 'Ann')
    """

    raffle: Raffle
    seed: str
    winners: tuple[Place, ...]
    waitlist: tuple[Place, ...]
    skipped: tuple[Place, ...]
    replaced: tuple[Place, ...]
    waitlist_length: int
    notes: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """The digest of the public list that was drawn."""
        return self.raffle.digest

    def forfeits(self) -> list[str]:
        """Describe each skipped or replaced entry, and who got its places.

        Returns
        -------
        list of str
            One sentence for each entry. In each pool, the skips come first, in draw order.

        Notes
        -----
        This takes O(P) time for P places, if few of them were forfeited.

        Examples
        --------
        >>> from urnkit import raffle
        >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, prizes=["Bicycle"])
        >>> fair.draw("spring fair", replace=["Bo"]).forfeits()
        ['replaced Bo: place 1 (Bicycle) went to Ann']
        """
        return describe_forfeits(self.raffle.rules.pools, self.winners, self.skipped, self.replaced)

    def _build_receipt(self) -> Document:
        """Return the receipt's content. Its names come from the public list, so it is public."""
        entrants, rules = self.raffle.entrants, self.raffle.rules

        def build_record(place: Place) -> Document:
            return {
                "place": place.place,
                "entry": place.entry,
                "name": entrants.names[place.entry - 1],
                "tickets": f"{place.tickets:f}",
            } | {key: getattr(place, key) for key in entrants.extras}

        return {
            "version": rules.version,
            "digest": self.digest,
            "rules": build_rules_document(rules),
            "seed": self.seed,
            # In a small raffle an altered seed can give the same winners; the hash detects it.
            "seed_sha256": hashlib.sha256(self.seed.encode()).hexdigest(),
            "waitlist_length": self.waitlist_length,
        } | {
            section: list(map(build_record, getattr(self, section)))
            for section in RECEIPT_SECTIONS[rules.version]
        }

    def save(
        self, path: Path | None = None, *, page: Path | None = None, reveal: bool = False
    ) -> None:
        """Write the receipt, the result page, or both, to new files.

        Parameters
        ----------
        path : str or path-like, optional
            The file to create for the receipt, which is JSON.
        page : str or path-like, optional
            The file to create for the result page, which is HTML.
        reveal : bool, default False
            Whether the page opens with the winners hidden, and shows them one at a time.

        Raises
        ------
        RaffleError
            If a file exists or cannot be written.
        TypeError
            If neither `path` nor `page` is given, or if `reveal` is true without `page`.

        Notes
        -----
        This takes O(N + P) time for N entries and P places. If writing one file fails, neither is
        created.

        Examples
        --------
        >>> from urnkit import raffle
        >>> result = raffle.from_tickets({"Ann": 3, "Bo": 1}).draw("spring fair")
        >>> result.save("receipt.json", page="result.html")
        """
        if path is None and page is None:
            raise TypeError("save() requires path (for the receipt), page or both, got neither")
        if reveal and page is None:
            raise TypeError("save() requires page if reveal is true, got page=None")
        receipt = self._build_receipt()
        outputs = [] if path is None else [(path, [serialize_receipt(receipt)])]
        if page is not None:
            public_list = b"".join(self.raffle._serialize_list())
            outputs.append((page, [render_result_page(public_list, receipt, reveal)]))
        write_new_files(outputs)
