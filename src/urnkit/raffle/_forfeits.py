"""Reconstruction of each forfeit: the places that the entrant held then, and who got them.

A receipt records where skipped entries occur in the draw order, but not the order in which they
were skipped. Skips are therefore applied in draw order, and then the replacements in their recorded
order. `_page/forfeits.js` implements the same rules.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

from urnkit.raffle._allocation import Place
from urnkit.raffle._formatting import format_truncated_list
from urnkit.raffle._rules import Pool

type _Transfer = tuple[int, Place | None]
"""A 1-based winning rank, and its next holder, which is None if no entrant remains."""


def describe_forfeits(
    pools: Iterable[Pool],
    winners: Iterable[Place],
    skipped: Iterable[Place],
    replaced: Iterable[Place],
) -> list[str]:
    """Return one sentence for each skipped or replaced entry, by pool."""
    groups = [
        _group_places(places, lambda place: place.pool or "")
        for places in (winners, skipped, replaced)
    ]
    lines = []
    for pool in pools:
        holders, pool_skipped, pool_replaced = (group[pool.name] for group in groups)
        replacement_lines = []
        # Undo the replacements from last to first, to recover each place's holder at the time.
        for places in reversed(_group_places(pool_replaced, attrgetter("entry")).values()):
            transfers = [(place.place, holders[place.place - 1]) for place in places]
            replacement_lines.append(
                f"replaced {places[0].label}: {_format_transfers(pool, transfers)}"
            )
            for place in places:
                holders[place.place - 1] = place
        lines += [*_describe_skips(pool, holders, pool_skipped), *reversed(replacement_lines)]
    return lines


def _group_places[Key](
    places: Iterable[Place], get_key: Callable[[Place], Key]
) -> defaultdict[Key, list[Place]]:
    groups = defaultdict(list)
    for place in places:
        groups[get_key(place)].append(place)
    return groups


def _describe_skips(pool: Pool, winners: list[Place], skipped: list[Place]) -> Iterator[str]:
    """Yield a sentence for each skipped entry. `winners` are those before any replacement."""
    # The draw order by 1-based position. It is exact up to the last winner, which is sufficient.
    draw_order = {place.place: place for place in skipped}
    positions = range(1, len(winners) + len(skipped) + 1)
    draw_order |= zip([p for p in positions if p not in draw_order], winners, strict=False)
    removed_positions: list[int] = []

    def get_holder(rank: int) -> Place | None:
        indices = range(len(removed_positions))
        preceding_count = bisect_right(indices, rank, key=lambda i: removed_positions[i] - i)
        return draw_order.get(rank + preceding_count)

    for places in _group_places(skipped, attrgetter("entry")).values():
        ranks = [place.place - bisect_left(removed_positions, place.place) for place in places]
        for place in places:
            insort(removed_positions, place.place)
        if transfers := [(rank, get_holder(rank)) for rank in ranks if rank <= pool.k]:
            yield f"skipped {places[0].label}: {_format_transfers(pool, transfers)}"
        else:
            yield (
                f"skipped {places[0].label}, who was number {ranks[0] - pool.k} on the "
                f"waitlist{_format_pool_suffix(pool)}; everyone after them moved up"
            )


def _format_pool_suffix(pool: Pool) -> str:
    return f" of {pool.name}" if pool.name else ""


def _format_transfers(pool: Pool, transfers: Sequence[_Transfer]) -> str:
    clauses = []
    for rank, successor in transfers:
        prize = "".join(pool.prizes[rank - 1 : rank])
        clauses.append(
            f"place {rank}{_format_pool_suffix(pool)}{prize and f' ({prize})'} "
            f"went to {successor.label if successor else 'nobody'}"
        )
    return format_truncated_list(clauses)
