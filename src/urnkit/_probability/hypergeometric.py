"""Multivariate hypergeometric probabilities with overlapping categories, in exact integers.

Categories that share cards form a connected component, and components are counted independently.
Each has a generating polynomial, whose coefficient j is the number of j-card subsets of the
component that satisfy its constraints. The product of the polynomials counts the allowed subsets
of all constrained cards, and unconstrained cards complete the hand.

The cost is that of schoolbook polynomial multiplication with big-integer coefficients. It is
estimated in advance and limited by `MAX_COST`.
"""

from collections import Counter
from collections.abc import Iterable
from math import comb, perm

from urnkit._probability.overlap_counts import (
    CostBudget,
    GroupSizes,
    compute_binomials,
    count_overlapping_subsets,
    make_cost_limit_error,
)

MAX_COST = 2 * 10**9  # word operations in big-integer multiplication: a few seconds


def compute_hypergeometric_probability(
    group_sizes: GroupSizes, allowed_counts: list[range], card_count: int, draw_count: int
) -> float:
    """Return the probability that the count of each category c is in `allowed_counts[c]`.

    The hand is a uniform sample of `draw_count` of `card_count` cards.
    """
    category_sizes = [0] * len(allowed_counts)
    for categories, group_size in group_sizes.items():
        for category in categories:
            category_sizes[category] += group_size
    allowed, supports = {}, {}
    for category, (counts, size) in enumerate(zip(allowed_counts, category_sizes, strict=True)):
        support = range(max(0, draw_count - (card_count - size)), min(size, draw_count) + 1)
        counts = clip_range(counts, support)
        if not counts:
            return 0.0
        if counts != support:  # otherwise the constraint always holds, and is dropped
            allowed[category], supports[category] = counts, support

    if len(allowed) == 1:
        [(category, counts)] = allowed.items()
        complement = find_complement(counts, supports[category])
        if complement and len(complement) < len(counts):  # P(at least 1) is faster as 1 - P(0)
            complement_count, total_count = count_hands(
                [(category_sizes[category], complement)], [], card_count, draw_count
            )
            return (total_count - complement_count) / total_count

    disjoint, overlapping, budget = [], [], CostBudget()
    for component in find_components(group_sizes, allowed):
        members, size = {c for categories in component for c in categories}, sum(component.values())
        if len(members) == 1:
            disjoint.append((size, allowed[members.pop()]))
        else:
            constraints = {c: (allowed[c], supports[c][-1]) for c in sorted(members)}
            polynomial = count_overlapping_subsets(component, constraints, draw_count, budget)
            overlapping.append((size, polynomial))
    favorable_count, total_count = count_hands(disjoint, overlapping, card_count, draw_count)
    return favorable_count / total_count


def clip_range(values: range, bounds: range) -> range:
    """Return the elements of `values` in [bounds.start, bounds.stop), in increasing order."""
    if values.step < 0:
        values = values[::-1]
    start = max(values.start, bounds.start + (values.start - bounds.start) % values.step)
    return range(start, min(values.stop, bounds.stop), values.step)


def find_complement(subset: range, support: range) -> range | None:
    """Return the rest of `support` if `subset` is a prefix or suffix of it, and otherwise None."""
    for boundary in (subset.start, subset.stop):
        prefix, suffix = range(support.start, boundary), range(boundary, support.stop)
        if subset in (prefix, suffix):
            return suffix if subset == prefix else prefix
    return None


def find_components(group_sizes: GroupSizes, constrained: Iterable[int]) -> list[GroupSizes]:
    """Regroup by the `constrained` categories only, and find the components with union-find."""
    parents = {category: category for category in constrained}

    def find_root(category: int) -> int:
        while parents[category] != category:
            parents[category] = parents[parents[category]]
            category = parents[category]
        return category

    merged_sizes: Counter[tuple[int, ...]] = Counter()
    for categories, group_size in group_sizes.items():
        if categories := tuple(filter(parents.__contains__, categories)):
            merged_sizes[categories] += group_size
            for category in categories[1:]:
                parents[find_root(category)] = find_root(categories[0])
    components: dict[int, GroupSizes] = {}
    for categories, group_size in merged_sizes.items():
        components.setdefault(find_root(categories[0]), {})[categories] = group_size
    return list(components.values())


def count_hands(
    disjoint: list[tuple[int, range]],
    overlapping: list[tuple[int, list[int]]],
    card_count: int,
    draw_count: int,
) -> tuple[int, int]:
    """Return two integers whose ratio is that of the allowed hands to all hands.

    `disjoint` has (size, allowed counts) for each component with one category, and `overlapping`
    has (size, generating polynomial) for each other component.
    """
    min_count = sum(counts.start for _, counts in disjoint)
    max_degree = draw_count - min_count
    constrained_count = sum(size for size, _ in [*disjoint, *overlapping])
    if max_degree < 0:
        return 0, 1
    disjoint = [
        (size, clip_range(counts, range(counts.start + max_degree + 1)))
        for size, counts in disjoint
    ]
    lengths = [len(factor) for _, factor in overlapping] + [c[-1] - c[0] + 1 for _, c in disjoint]
    check_cost(lengths, max_degree, constrained_count, card_count, draw_count)

    product = [1]  # product[j] counts the allowed subsets of min_count + j constrained cards
    for _, factor in overlapping:
        product = multiply_polynomials(product, factor, max_degree + 1)
    for size, counts in disjoint:
        binomials = compute_binomials(size, counts[0], counts[-1])
        factor = [0 if i % counts.step else binomial for i, binomial in enumerate(binomials)]
        product = multiply_polynomials(product, factor, max_degree + 1)
    return count_completions(product, min_count, constrained_count, card_count, draw_count)


def multiply_polynomials(left: list[int], right: list[int], max_length: int) -> list[int]:
    """Return the first `max_length` coefficients of the product."""
    product = [0] * min(len(left) + len(right) - 1, max_length)
    for right_degree, right_coefficient in enumerate(right[:max_length]):
        for degree, coefficient in enumerate(left[: len(product) - right_degree], right_degree):
            product[degree] += coefficient * right_coefficient
    return product


def count_completions(
    subset_counts: list[int],
    min_count: int,
    constrained_count: int,
    card_count: int,
    draw_count: int,
) -> tuple[int, int]:
    """Weight each subset by its completions with unconstrained cards; see `count_hands`.

    `subset_counts[j]` is the number of allowed subsets of `min_count + j` constrained cards.
    """
    unconstrained_count = card_count - constrained_count
    min_size = max(min_count, draw_count - unconstrained_count)
    if min_size >= min_count + len(subset_counts):
        return 0, 1
    if constrained_count * card_count.bit_length() < estimate_comb_bits(card_count, draw_count):
        # Counting the deck positions of the constrained cards gives smaller integers.
        weight = perm(draw_count, min_size) * perm(
            card_count - draw_count, constrained_count - min_size
        )
        total_count = perm(card_count, constrained_count)
    else:
        weight = comb(unconstrained_count, draw_count - min_size)
        total_count = comb(card_count, draw_count)
    favorable_count = 0
    for size, subset_count in enumerate(subset_counts[min_size - min_count :], min_size):
        favorable_count += subset_count * weight
        weight = weight * (draw_count - size) // (unconstrained_count - (draw_count - size) + 1)
    return favorable_count, total_count


def estimate_comb_bits(n: int, k: int) -> int:
    """Return an upper bound on log2(comb(n, k))."""
    return min(n, min(k, n - k) * n.bit_length())


def check_cost(
    lengths: list[int], max_degree: int, constrained_count: int, card_count: int, draw_count: int
) -> None:
    """Raise if `count_hands` would exceed `MAX_COST` on polynomials of these `lengths`."""
    multiplication_count, term_count = 0, 1
    for length in lengths:
        multiplication_count += term_count * length
        term_count = min(term_count + length - 1, max_degree + 1)
    weight_bits = min(
        estimate_comb_bits(card_count, draw_count), constrained_count * card_count.bit_length()
    )
    weight_words = weight_bits // 60
    coefficient_words = min(weight_words, constrained_count // 60)
    product_cost = multiplication_count * (100 + coefficient_words**2)
    completion_cost = (term_count * coefficient_words + 10 * weight_words) * weight_words
    if product_cost + completion_cost > MAX_COST:
        raise make_cost_limit_error()
