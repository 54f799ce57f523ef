# cython: boundscheck=True, wraparound=True
"""Count the subsets of cards that satisfy constraints on overlapping categories.

This is dynamic programming with variable elimination. A group is the cards that belong to the same
categories. After each group, a table maps the per-category counts to the number of subsets with
those counts. A category is part of the key only from its first group to its last. The table can
grow exponentially with the number of such categories, so a `CostBudget` limits the work.

Keys and values are both packed into integers, so that a step takes a few integer operations:

- A key has a bit field for each category, biased by 2**count_bits - cap, so that the field's top
  bit is set when the count reaches the cap. At the cap, a category with no upper limit saturates,
  and any other category has exceeded its limit.
- A value is a polynomial in the subset size, with `coefficient_bits` bits per coefficient
  (Kronecker substitution).
"""

from collections import Counter
from math import comb
from typing import TypeAlias

GroupSizes: TypeAlias = dict[tuple[int, ...], int]  # categories -> cards in exactly those
CountTable: TypeAlias = dict[int, int]  # packed category counts -> packed polynomial

MAX_POLYNOMIAL_BITS = 2**23


class CostBudget:
    """The estimated nanoseconds that a query may still use. Table sizes are unknown in advance."""

    def __init__(self) -> None:
        self.remaining = 6 * 10**8

    def consume(self, cost: int) -> None:
        self.remaining -= cost
        if self.remaining < 0:
            raise make_cost_limit_error()


def make_cost_limit_error() -> ValueError:
    return ValueError(
        "computing the exact probability would take too long; "
        "reduce draws, the number of cards or the number of overlapping keys"
    )


def compute_binomials(n: int, min_k: int, max_k: int) -> list[int]:
    """Return comb(n, k) for each k from `min_k` to `max_k` inclusive."""
    binomials = [comb(n, min_k)]
    for k in range(min_k, max_k):
        binomials.append(binomials[-1] * (n - k) // (k + 1))
    return binomials


def count_overlapping_subsets(
    group_sizes: GroupSizes,
    constraints: dict[int, tuple[range, int]],
    draw_count: int,
    budget: CostBudget,
) -> list[int]:
    """Return the number of subsets of size 0, 1, 2, ... that satisfy every constraint.

    `constraints` maps each category to (allowed counts, maximum possible count).
    """
    card_count = sum(group_sizes.values())
    max_size = min(card_count, draw_count, sum(allowed[-1] for allowed, _ in constraints.values()))
    if (max_size + 1) * min(card_count, max_size * card_count.bit_length()) > MAX_POLYNOMIAL_BITS:
        raise make_cost_limit_error()
    coefficient_bits = comb(card_count, min(max_size, card_count // 2)).bit_length()
    polynomial_mask = (1 << (max_size + 1) * coefficient_bits) - 1

    saturating = {
        c
        for c, (allowed, max_count) in constraints.items()
        if allowed == range(allowed[0], max_count + 1)
    }
    caps = {
        c: allowed[0] if c in saturating else allowed[-1] + 1
        for c, (allowed, _) in constraints.items()
    }
    count_bits = max(caps.values()).bit_length()
    remaining_groups = Counter(category for categories in group_sizes for category in categories)
    # Eliminate the categories with the fewest groups first; among those, the most restrictive.
    elimination_order = sorted(
        constraints, key=lambda c: (remaining_groups[c], c in saturating, caps[c])
    )
    shifts = {category: rank * (count_bits + 1) for rank, category in enumerate(elimination_order)}
    key_bits = len(constraints) * (count_bits + 1)

    table = {0: 1}
    initialized: set[int] = set()
    for categories in sorted(group_sizes, key=lambda group: sorted(map(shifts.__getitem__, group))):
        budget.consume((len(table) + 5) * len(categories) * (100 + key_bits // 10))
        increment = sum(1 << shifts[c] for c in categories)
        overflow_flags = sum(1 << shifts[c] + count_bits for c in categories if c not in saturating)
        new_biases = sum(
            (1 << count_bits) - caps[c] << shifts[c] for c in categories if c not in initialized
        )
        if new_biases:
            table = {counts + new_biases: polynomial for counts, polynomial in table.items()}
        initialized.update(categories)
        group_size = group_sizes[categories]
        binomials = compute_binomials(group_size, 0, min(group_size, max_size))
        entry_digits = (key_bits + polynomial_mask.bit_length()) // 30
        step_cost = 300 + entry_digits * (6 + max(binomials).bit_length() // 30)

        table, step_count = add_group(
            table,
            binomials,
            increment,
            overflow_flags,
            count_bits,
            coefficient_bits,
            polynomial_mask,
            budget.remaining // step_cost,
        )
        budget.consume(step_count * step_cost)

        for category in categories:
            remaining_groups[category] -= 1
            if not remaining_groups[category]:
                bias = (1 << count_bits) - caps[category]
                table = eliminate_category(
                    table, shifts[category], count_bits, bias, constraints[category][0]
                )
    result = table.get(0, 0)
    budget.consume(max_size * polynomial_mask.bit_length() // 30)
    return [
        result >> size * coefficient_bits & (1 << coefficient_bits) - 1
        for size in range(max_size + 1)
    ]


def add_group(
    table: CountTable,
    binomials: list[int],
    increment: int,
    overflow_flags: int,
    count_bits: int,
    coefficient_bits: int,
    polynomial_mask: int,
    max_steps: int,
) -> tuple[CountTable, int]:
    """Extend each entry by j cards of a group, in `binomials[j]` combinations, for every j.

    Return the new table and the step count. The table is incomplete if that exceeds `max_steps`.
    """
    new_table: CountTable = {}
    step_count = 0
    for counts, polynomial in table.items():
        for binomial in binomials:
            step_count += 1
            if step_count > max_steps:
                return new_table, step_count
            term = polynomial if binomial == 1 else polynomial * binomial
            previous = new_table.get(counts)
            new_table[counts] = term if previous is None else previous + term
            counts += increment & ~(counts >> count_bits)
            if counts & overflow_flags:
                break
            polynomial = polynomial << coefficient_bits & polynomial_mask
            if not polynomial:
                break
    return new_table, step_count


def eliminate_category(
    table: CountTable, shift: int, count_bits: int, bias: int, allowed: range
) -> CountTable:
    """Keep the entries whose count in the field at `shift` is in `allowed`, and clear the field."""
    new_table: CountTable = {}
    field_mask = (2 << count_bits) - 1 << shift
    for counts, polynomial in table.items():
        if ((counts & field_mask) >> shift) - bias in allowed:
            other_counts = counts & ~field_mask
            new_table[other_counts] = new_table.get(other_counts, 0) + polynomial
    return new_table
