"""The draw order: exact weighted sampling without replacement, driven by SHA-256 in counter mode.

docs/raffle-format.md is the specification. Stored receipts depend on every output of this module,
so its behaviour must never change.

Each draw takes an unbiased integer by rejection sampling and finds its owner in a 32-ary sum tree,
in which each node is the sum of its children. For N entries, setup is O(N) and a draw O(log N).
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count

_FAN_OUT = 32


def derive_pool_key(title: str, entry_lines: bytes) -> str:
    """Return the domain-separation key that makes draws with the same seed independent."""
    hasher = hashlib.sha256(f"{title}\n".encode())
    hasher.update(entry_lines)
    return hasher.hexdigest()


def generate_random_numbers(seed: str, key: str | None = None) -> Iterator[int]:
    """Yield the infinite stream of 256-bit integers for `seed`. `key` is None in version 1."""
    prefix = "urnkit-draw-1" if key is None else f"urnkit-draw-2:{key}"
    for counter in count():
        yield int.from_bytes(hashlib.sha256(f"{prefix}:{counter}:{seed}".encode()).digest())


def sample_integer(random_numbers: Iterator[int], bound: int) -> int:
    """Return a uniform integer in [0, `bound`), rejecting numbers that would cause modulo bias."""
    limit = 2**256 - 2**256 % bound
    return next(number for number in random_numbers if number < limit) % bound


def generate_draw_order(
    units: Sequence[int], random_numbers: Iterator[int], per_ticket: bool
) -> Iterator[tuple[int, int]]:
    """Yield `(index, unit_offset)` for each draw, until no units remain.

    `index` refers to `units`, and `unit_offset` says which of that entry's remaining units was
    drawn. A draw removes one unit if `per_ticket` is true, and otherwise the whole entry.
    """
    # levels[0] holds the leaves and levels[-1] the root.
    levels = [list(units)]
    while len(levels[-1]) > 1:
        children = levels[-1]
        levels.append([sum(children[i : i + _FAN_OUT]) for i in range(0, len(children), _FAN_OUT)])
    while total := sum(levels[-1]):
        unit_offset = sample_integer(random_numbers, total)
        index = 0
        for level in reversed(levels):
            index *= _FAN_OUT
            while unit_offset >= level[index]:
                unit_offset -= level[index]
                index += 1
        yield index, unit_offset
        removed_units = 1 if per_ticket else levels[0][index]
        for level in levels:
            level[index] -= removed_units
            index //= _FAN_OUT
