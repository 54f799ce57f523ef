"""Ticket counts in exact fixed-point form: a count equals `units / 10**decimals`."""

from collections.abc import Iterable
from decimal import Decimal

# With this many digits on both sides of the decimal mark, the units of ten million entrants still
# sum to less than 2**256, the range of the draw's random numbers.
MAX_DIGITS = 30
DIGIT_LIMIT_MESSAGE = (
    f"tickets have at most {MAX_DIGITS} digits before the decimal mark, and as many after it"
)


def is_within_digit_limit(count: Decimal) -> bool:
    return count.adjusted() < MAX_DIGITS and _count_decimals(count) <= MAX_DIGITS


def convert_to_units(counts: Iterable[Decimal]) -> tuple[list[int], int]:
    """Return `(units, decimals)`, where scaling by `10**decimals` makes every count an integer."""
    counts = list(counts)
    decimals = max(map(_count_decimals, counts), default=0)
    ratios = map(Decimal.as_integer_ratio, counts)  # Decimal arithmetic would round.
    return [numerator * 10**decimals // denominator for numerator, denominator in ratios], decimals


def reduce_decimals(units: list[int], decimals: int) -> tuple[list[int], int]:
    """Return the same counts as `(units, decimals)`, with the smallest possible `decimals`."""
    while decimals and not any(unit_count % 10 for unit_count in units):
        units, decimals = [unit_count // 10 for unit_count in units], decimals - 1
    return units, decimals


def format_ticket_count(units: int, decimals: int) -> str:
    """Return a count's canonical text: no sign, exponent, group separator or redundant zero."""
    integer_part, fraction = divmod(units, 10**decimals)
    return f"{integer_part}.{fraction:0{decimals}}".rstrip("0") if fraction else str(integer_part)


def _count_decimals(count: Decimal) -> int:
    return max(0, -int(count.as_tuple().exponent))
