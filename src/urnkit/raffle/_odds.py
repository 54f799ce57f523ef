"""Each entrant's probability of at least one win.

With `per_ticket` it is a hypergeometric probability. Otherwise it is the inclusion probability of
weighted sampling without replacement: by dynamic programming over the states of the draw if there
are few, and by numerical integration if not.
"""

import math
from collections import Counter, defaultdict

import numpy as np

from urnkit.raffle._allocation import count_fillable_places
from urnkit.raffle._errors import RaffleError
lazy from urnkit._probability import inclusion_probabilities

_MAX_HYPERGEOMETRIC_FACTORS = 500_000_000
# Enumerating this many state transitions takes about as long as the shortest integration.
_MAX_TRANSITIONS = 10_000


def compute_win_probabilities(weights: list[int], k: int, per_ticket: bool) -> list[float]:
    """Return the probability for each of `weights`, which are ticket counts in integer units."""
    if k == 0 or k >= count_fillable_places(weights, per_ticket):
        return [float(k > 0 and weight > 0) for weight in weights]
    if per_ticket:
        return _compute_per_ticket_probabilities(weights, k)
    multiplicities = Counter(filter(None, weights))
    if _should_enumerate(multiplicities, k):
        probability_by_weight = _enumerate_draws(multiplicities, k)
        return [probability_by_weight.get(weight, 0.0) for weight in weights]
    try:
        probabilities: list[float] = inclusion_probabilities(np.array(weights, float), k).tolist()
    except ValueError as error:
        raise RaffleError(f"the odds cannot be computed: {error}") from None
    return probabilities


def _should_enumerate(multiplicities: Counter[int], k: int) -> bool:
    distinct_count = len(multiplicities)
    if distinct_count * k > _MAX_TRANSITIONS:
        return False
    # A state is a multiset of fewer than k drawn weights. Both terms are bounds on their number.
    max_state_count = min(
        math.comb(distinct_count + k - 1, distinct_count),
        math.prod(multiplicity + 1 for multiplicity in multiplicities.values()),
    )
    return max_state_count * distinct_count <= _MAX_TRANSITIONS


def _enumerate_draws(multiplicities: Counter[int], k: int) -> dict[int, float]:
    """Map each weight to the win probability of one entrant who has it."""
    weights = list(multiplicities)
    expected_wins = [0.0] * len(weights)
    # A state has the number of entrants that remain with each weight, and maps to its probability.
    states = {tuple(multiplicities.values()): 1.0}
    for _ in range(k):
        next_states: dict[tuple[int, ...], float] = defaultdict(float)
        for state, state_probability in states.items():
            total_weight = math.sumprod(weights, state)
            for i, remaining_count in enumerate(state):
                if remaining_count:
                    probability = state_probability * (weights[i] * remaining_count / total_weight)
                    expected_wins[i] += probability
                    next_states[(*state[:i], remaining_count - 1, *state[i + 1 :])] += probability
        states = next_states
    return {
        weight: min(wins / multiplicities[weight], 1.0)
        for weight, wins in zip(weights, expected_wins, strict=True)
    }


def _compute_per_ticket_probabilities(ticket_counts: list[int], k: int) -> list[float]:
    total, distinct_counts = sum(ticket_counts), set(ticket_counts)
    if sum(min(count, k) for count in distinct_counts) > _MAX_HYPERGEOMETRIC_FACTORS:
        raise RaffleError(
            f"computing the odds of {k:,} draws among {len(distinct_counts):,} different ticket "
            "counts exceeds the work limit; use a smaller -k"
        )
    probability_by_count = {
        count: _compute_any_win_probability(count, total, k) for count in distinct_counts
    }
    return [probability_by_count[count] for count in ticket_counts]


def _compute_any_win_probability(ticket_count: int, total: int, k: int) -> float:
    """Return 1 - C(total - ticket_count, k) / C(total, k)."""
    if ticket_count == 0 or ticket_count + k > total:
        return float(ticket_count > 0)
    # The ratio is symmetric in `ticket_count` and `k`, so use the product with fewer factors.
    smaller, larger = sorted((ticket_count, k))
    with np.errstate(divide="ignore"):  # A fraction that rounds to 1 gives -inf: a certain win.
        log_factors = np.log1p(-float(larger) / (float(total) - np.arange(smaller)))
    return -float(np.expm1(log_factors.sum()))
