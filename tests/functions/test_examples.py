"""The batch, training and survey programs in docs/examples behave as documented."""

import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from support.distributions import assert_distribution, compute_log, compute_ordered_distribution
from support.helpers import to_tuples

from urnkit import proportional_probabilities, sample_proportional


def run_example(name, run_name=None):
    path = Path(__file__).parents[2] / "docs" / "examples" / f"{name}.py"
    return runpy.run_path(str(path), run_name=run_name)


def test_neighbours_example_samples_distinct_edges():
    namespace = run_example("neighbours")
    graph, sources, targets = namespace["graph"], namespace["sources"], namespace["targets"]
    assert (graph[sources, targets] > 0).all()
    assert len(set(zip(sources, targets, strict=True))) == len(sources)
    nodes, counts = np.unique(sources, return_counts=True)
    assert (counts == np.minimum(np.diff(graph.indptr)[nodes], 5)).all()


def test_negatives_example_excludes_clicked_items(capsys):
    run_example("negatives")
    assert capsys.readouterr().out == "2560 negatives, 0 of them clicked\n"


@pytest.mark.slow
def test_balanced_example_has_disjoint_shards_and_balanced_classes(torch):
    namespace = run_example("balanced")
    batches = [batch for rank in range(2) for batch in namespace["make_loader"](rank)]
    indices, labels = (torch.cat(column).tolist() for column in zip(*batches, strict=True))
    assert len(indices) == len(set(indices)) == 3000
    # The counts vary less than multinomial ones, so the same bounds apply.
    assert_distribution(labels, dict.fromkeys(range(3), Fraction(1, 3)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_worker_seeding_example_gives_distinct_and_reproducible_streams(torch):
    make_loader = run_example("worker_seeding")["make_loader"]

    def load_two_epochs(is_reseeded):
        loader = make_loader(seed=1)
        loader.multiprocessing_context = "fork"  # other workers could not import the example
        if not is_reseeded:
            loader.worker_init_fn = None
        return [row for _ in range(2) for _, batch in loader for row in to_tuples(batch)]

    rows = load_two_epochs(is_reseeded=True)
    assert rows == load_two_epochs(is_reseeded=True)
    assert len(set(rows)) > 1990
    assert len(set(load_two_epochs(is_reseeded=False))) <= 1000


@pytest.mark.parametrize(
    ("weights", "k"), [([5, 0, 1, 3, 2], 3), ([5, 1, 2], 3), ([1e300, 1e-300, 3e-300], 2)]
)
def test_plackett_luce_example_matches_the_exact_distribution(weights, k):
    compute_log_probability = run_example("plackett_luce", "__main__")["compute_log_probability"]
    with np.errstate(divide="ignore"):
        logits = np.log(weights)
    for indices, probability in compute_ordered_distribution(weights, k).items():
        actual = compute_log_probability(logits, list(indices))
        assert actual == pytest.approx(compute_log(probability), abs=1e-9)


def test_audit_example_variance_is_exact_for_simple_random_sampling():
    values, population_size = np.array([3.0, 0.0, 8.0, 1.0]), 10
    variance = run_example("audit")["estimate_stratum_variance"](
        np.append(values, 99), np.array([0.4, 0.4, 0.4, 0.4, 1])
    )
    assert variance == pytest.approx(population_size**2 * (1 - 0.4) * values.var(ddof=1) / 4)


@pytest.mark.slow
def test_audit_example_variance_matches_a_simulation():
    namespace, trial_count, rng = run_example("audit"), 3000, np.random.default_rng(1)
    ledger = namespace["generate_ledger"](100)  # small, so that many probabilities are near 1
    booked, values = ledger[["booked", "overstated"]].to_numpy().T
    probabilities = proportional_probabilities(booked, 30)
    samples = [sample_proportional(100, 30, booked, rng=rng) for _ in range(trial_count)]
    errors = (values / probabilities)[samples].sum(axis=1) - values.sum()
    variances = [
        namespace["estimate_stratum_variance"](values[s], probabilities[s]) for s in samples
    ]
    differences = errors**2 - variances
    assert abs(differences.mean()) < 5 * differences.std() / trial_count**0.5 < errors.var() / 5


@pytest.mark.slow
def test_audit_example_is_exact_if_each_stratum_has_a_constant_error_rate():
    namespace = run_example("audit", "__main__")
    ledger = namespace["generate_ledger"]()
    error_rates = ledger["branch"].map({"north": 0.1, "south": 0.5, "online": 0})
    ledger["overstated"] = ledger["booked"] * error_rates
    total, variance = namespace["estimate_overstatement"](ledger, seed=1)
    assert total == pytest.approx(ledger["overstated"].sum())
    assert variance == pytest.approx(0, abs=1e-6)


def test_replay_example_batches_are_stratified():
    buffer = run_example("replay")["ReplayBuffer"](4, rng=1)
    for state in range(3):
        buffer.add_experience(state, 0)
    buffer.priorities[:3] = [1, 32, 67]
    indices, importance_weights = buffer.sample_batch(1000)
    assert np.abs(np.bincount(indices, minlength=4) - [10, 320, 670, 0]).max() < 2
    assert importance_weights[indices == 1] == pytest.approx(1 / 4)
