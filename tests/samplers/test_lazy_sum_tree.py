"""The lazy sum tree: the distribution before and after a flush, and reproducibility."""

import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import MAX_WORD, TRIAL_COUNT, StubRandom, check_invariants

import urnkit
from urnkit import IndexUrn

LAZY_SIZE = 600  # above MAX_EAGER_SIZE, so updates are deferred
WEIGHT_FACTORIES = {
    "equal": np.ones,
    "lognormal": lambda size: np.random.default_rng(0).lognormal(0, 3, size),
    "halving": lambda size: 0.5 ** (np.arange(size) % 1000),
    "dominant": lambda size: np.where(np.arange(size) == 77, 1e15, 0.1),
    "subnormal": lambda size: (np.arange(size) % 5 + 1) * 5e-324,
    "huge": lambda size: np.full(size, 1.79e308 / size),
}
parametrize_weights = pytest.mark.parametrize(
    "make_weights", WEIGHT_FACTORIES.values(), ids=WEIGHT_FACTORIES
)


def has_pending_updates(urn):
    return len(urn._sampler.get_history()) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "weights",
    [[1, 2, 3, 4, 5, 6], [1] * 6, [32, 16, 8, 4, 2, 1], [1e15, 3, 1, 2, 2, 1]],
    ids=["increasing", "equal", "halving", "dominant"],
)
@pytest.mark.parametrize("scale", [1, 5e-324])
def test_ordered_distribution_with_and_without_pending_updates(weights, scale):
    slots = np.array([0, 1, 3, 16, 300, LAZY_SIZE - 1])  # with common ancestors at several levels
    urn, outcomes, pending_state_counts = IndexUrn(np.zeros(LAZY_SIZE), rng=1), [], Counter()
    for _ in range(TRIAL_COUNT // 2):
        urn[slots] = np.array(weights) * scale
        first_draw = urn.draw(1)
        pending_state_counts[has_pending_updates(urn)] += 1
        outcomes.append(tuple(slots.searchsorted([*first_draw, urn.draw(), *urn.draw(1)]).tolist()))
    assert_distribution(outcomes, compute_ordered_distribution(weights, 3))
    assert pending_state_counts[True] or weights[0] == 1e15
    assert pending_state_counts[False] or max(weights) / sum(weights) <= 0.25


@pytest.mark.slow
@parametrize_weights
def test_each_draw_of_a_drain_has_its_conditional_probability(make_weights):
    """Whether a draw is in a fixed subset, minus its probability, is a martingale difference."""
    weights, rng = make_weights(LAZY_SIZE), np.random.default_rng(1)
    in_subset = (weights > np.median(weights)) | (np.arange(LAZY_SIZE) % 4 == 3)
    deviations, variances = Counter(), Counter()
    for _ in range(300 if urnkit.COMPILED else 8):
        urn, drawn, was_pending = IndexUrn(weights, rng=rng), [], []
        for _ in range(LAZY_SIZE):
            was_pending.append(has_pending_updates(urn))
            drawn.append(urn.draw())
        totals = np.cumsum(weights[drawn][::-1])[::-1]
        probabilities = np.cumsum((weights * in_subset)[drawn][::-1])[::-1] / totals
        was_pending = np.array(was_pending)
        phase_masks = {
            "just after a flush": ~was_pending,
            "several updates pending": was_pending & np.roll(was_pending, 1),
            "updates pending": was_pending,
            "last 20% of draws": np.arange(LAZY_SIZE) > 0.8 * LAZY_SIZE,
        }
        for phase, mask in phase_masks.items():
            deviations[phase] += (in_subset[drawn] - probabilities)[mask].sum()
            variances[phase] += (probabilities * (1 - probabilities))[mask].sum()
    assert variances["just after a flush"] + variances["updates pending"] > 0
    for (
        phase,
        deviation,
    ) in deviations.items():  # Freedman's inequality, at a significance level of 1e-7
        assert deviation**2 <= 2 * 17 * (variances[phase] + abs(deviation) / 3), phase


@pytest.mark.slow
def test_stale_weight_is_not_assigned_to_another_slot():
    # Assigning it to the last sibling or to the next group would oversample those slots.
    urn, slots = IndexUrn(np.zeros(LAZY_SIZE), rng=StubRandom(0)), np.arange(8)
    urn[slots] = 1
    assert (urn.draw(), has_pending_updates(urn)) == (0, True)
    constructor, arguments, state = urn.__reduce__()
    rng, outcomes = np.random.PCG64(1), []
    for trial in range(TRIAL_COUNT // 4):
        clone = constructor(*arguments)
        clone.__setstate__({**state, "rng": rng})
        outcomes.append(clone.draw() if trial % 2 else int(clone.draw(1)[0]))
    assert_distribution(outcomes, dict.fromkeys(range(1, 8), Fraction(1, 7)))


@parametrize_weights
@pytest.mark.parametrize("size", [512, 513, 3000])
def test_batches_equal_sequential_draws_and_consume_the_same_words(make_weights, size):
    weights, rngs = make_weights(size), [np.random.default_rng(5) for _ in range(2)]
    batched, sequential = (IndexUrn(weights, rng=rng) for rng in rngs)
    for k in (1, 2, 300, 7, size - 315, 5):
        assert batched.draw(k).tolist() == [sequential.draw() for _ in range(k)]
        assert rngs[0].bit_generator.state == rngs[1].bit_generator.state
        assert batched.total == sequential.total
        batched._check_invariants()
    assert (len(batched), batched.total) == (0, 0)


@pytest.mark.slow
@parametrize_weights
def test_reading_and_pickling_preserve_pending_updates(make_weights):
    control, observed = (IndexUrn(make_weights(LAZY_SIZE), rng=3) for _ in range(2))
    for step in range(LAZY_SIZE // 5):
        assert control.draw(5).tolist() == observed.draw(5).tolist()
        assert observed.total == pytest.approx(math.fsum(observed[:]), rel=1e-12, abs=0)
        if step % 25 == 24 and len(control):
            control.append(0), observed.append(0)
        if step % 40 == 0:
            check_invariants(observed)
        observed.probability(0), len(observed), observed.copy()
        observed = pickle.loads(pickle.dumps(observed))


def test_stale_limit_depends_on_the_current_total():
    urn = IndexUrn([1e300, 1e16, 1, 3, *[0] * LAZY_SIZE], rng=1)
    urn.remove(0)
    assert (urn.draw(), urn.total) == (1, 4)


def test_last_positive_weight_has_probability_exactly_one():
    urn = IndexUrn([0.1, 0.7, *[0] * LAZY_SIZE], rng=StubRandom(0))
    assert (urn.draw(), urn.probability(1), urn.total) == (0, 1, 0.7)


@pytest.mark.parametrize("word", [0, 2**63, MAX_WORD])
@pytest.mark.parametrize("size", [LAZY_SIZE, 1024, 1025])
def test_draws_terminate_with_a_constant_generator(size, word):
    weights = np.append(np.full(size - 3, 0.1), [0, 0, 0])
    batched, sequential = (IndexUrn(weights, rng=StubRandom(word)) for _ in range(2))
    assert batched.draw(40).tolist() == [sequential.draw() for _ in range(40)]
    assert len(batched) == size - 43
    batched._check_invariants()


def test_inconsistent_history_is_rejected():
    urn = IndexUrn(np.ones(LAZY_SIZE), rng=1)
    urn.draw(5)
    constructor, arguments, state = urn.__reduce__()
    history = np.frombuffer(state["history"])
    for index in (0, 1, len(history) - 1):
        for invalid_value in (-1, 0.5, 2.5 * LAZY_SIZE, np.nan, np.inf):
            corrupted = np.where(np.arange(len(history)) == index, invalid_value, history).tobytes()
            with pytest.raises(ValueError, match="invalid saved state"):
                constructor(*arguments).__setstate__({**state, "history": corrupted})
