"""Allocation of one pool's places from its draw order: winners, replacements and the waitlist."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from urnkit.raffle._draw_order import generate_draw_order
from urnkit.raffle._entrants import Entrant, Entrants
from urnkit.raffle._errors import RaffleError
from urnkit.raffle._rules import Pool
from urnkit.raffle._ticket_counts import reduce_decimals
from urnkit.raffle._ticket_ranges import TicketNumberSet

MAX_SKIPPED_DRAWS = 100_000


@dataclass(frozen=True, slots=True)
class Place(Entrant):
    """An entrant who was drawn, as listed in a `Result`.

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
        The paper ticket number that was drawn, or None if the raffle has no ticket numbers.
    place : int
        The rank in the pool, counted from 1 through the winners and then the waitlist. For a
        skipped entrant, it is the rank before anyone moved up.
    prize : str or None
        The prize for this place, if there is one.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, prizes=["Bicycle"])
    >>> [winner] = fair.draw("spring fair").winners
    >>> winner.place, winner.name, winner.prize
    (1, 'Bo', 'Bicycle')
    """

    place: int
    prize: str | None = None


def format_place(place: Place) -> str:
    """Return the rank and the pool as text, such as `place 2 of Wine`."""
    return f"place {place.place} of {place.pool}" if place.pool else f"place {place.place}"


def count_fillable_places(units: list[int], per_ticket: bool) -> int:
    """Return the number of places that entries with these `units` can fill."""
    return sum(units) if per_ticket else len(units) - units.count(0)


class PlaceAllocator:
    """Assigns the places of one pool, consuming its draw order lazily.

    Call `draw_winners`, then `replace_winner` for each forfeit in order, and last `draw_waitlist`.
    Every index refers to `entrants`.
    """

    def __init__(
        self,
        entrants: Entrants,
        pool: Pool,
        per_ticket: bool,
        random_numbers: Iterator[int],
        skip_indices: Collection[int],
    ) -> None:
        self.pool = pool
        self.winners: list[Place] = []
        self.skipped: list[Place] = []
        self.replaced: list[Place] = []
        self._entrants = entrants
        self._per_ticket = per_ticket
        self._skip_indices = skip_indices
        self._replaced_indices: set[int] = set()
        tiers = entrants.pools[pool.name]
        start, stop = tiers[0].start, tiers[-1].stop
        # Rescale to this pool's decimals, so that the counts of other pools cannot affect its draw.
        units, _ = reduce_decimals(entrants.units[start:stop], entrants.decimals)
        fillable_count = count_fillable_places(units, per_ticket)
        self.remaining_count = fillable_count - self._count_places(skip_indices)
        """The number of places that can still be filled."""
        self._eligible_draws = self._filter_forfeits(
            (tier[index_in_tier], unit_offset)
            for tier in tiers
            for index_in_tier, unit_offset in generate_draw_order(
                units[tier.start - start : tier.stop - start], random_numbers, per_ticket
            )
        )

    def draw_winners(self) -> None:
        winner_count = min(self.pool.k, self.remaining_count)
        self.winners = [self._draw_place(rank) for rank in range(1, winner_count + 1)]

    def is_winner(self, index: int) -> bool:
        return any(winner.entry == index + 1 for winner in self.winners)

    def replace_winner(self, index: int) -> None:
        """Give each place that the entry at `index` holds to the next entry in the draw order."""
        forfeited = [winner for winner in self.winners if winner.entry == index + 1]
        self._replaced_indices.add(index)
        self.remaining_count -= self._count_places([index]) - len(forfeited)
        if self.remaining_count < len(forfeited):
            raise RaffleError(
                f"--replace: no entrant remains to take the place of {forfeited[0].label}"
            )
        for winner in forfeited:
            self.winners[winner.place - 1] = self._draw_place(winner.place)
        self.replaced += forfeited

    def draw_waitlist(self, requested_length: int) -> list[Place]:
        length = min(requested_length, self.remaining_count)
        waitlist = [self._draw_place(self.pool.k + 1 + offset) for offset in range(length)]
        if len(self.winners) + length < self.pool.k + requested_length:
            # Exhaust the draw order: the receipt must record the skips that left a place empty.
            next(self._eligible_draws, None)
        return waitlist

    def _count_places(self, indices: Collection[int]) -> int:
        units = [self._entrants.units[index] for index in indices]
        return count_fillable_places(units, self._per_ticket)

    def _draw_place(self, rank: int) -> Place:
        self.remaining_count -= 1
        prize = self.pool.prizes[rank - 1] if rank <= len(self.pool.prizes) else None
        return Place(**next(self._eligible_draws), place=rank, prize=prize)

    def _filter_forfeits(self, draw_order: Iterator[tuple[int, int]]) -> Iterator[dict[str, Any]]:
        """Yield the `Entrant` fields of each draw that is not forfeited, and record the skips."""
        get_number_set = cache(TicketNumberSet)
        skipped_draw_count = 0
        for rank, (index, unit_offset) in enumerate(draw_order, 1):
            fields = self._entrants.get_fields(index)
            if "number" in fields:
                fields["number"] = get_number_set(fields["number"]).pop(unit_offset)
            if index not in self._skip_indices and index not in self._replaced_indices:
                yield fields
            elif (skipped_draw_count := skipped_draw_count + 1) > MAX_SKIPPED_DRAWS:
                raise RaffleError(
                    "the entries in --skip and --replace were drawn more than "
                    f"{MAX_SKIPPED_DRAWS:,} times in one pool, which is the limit"
                )
            elif index in self._skip_indices:
                self.skipped.append(Place(**fields, place=rank))
