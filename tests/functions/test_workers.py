"""Large batches are split into blocks, which run on several threads."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from scipy import sparse
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import interrupt_after, to_tuples

import urnkit
from urnkit import sample_many
from urnkit._functions import batch_dispatch
from urnkit._functions.thread_pool import get_default_worker_count, run_blocks

compiled_only = pytest.mark.skipif(not urnkit.COMPILED, reason="a large batch is slow uncompiled")
WEIGHTS = [3, 0, 2, 1, 4, 5, 6, 7]


@pytest.fixture
def run_blocks_calls(monkeypatch):
    """The (block_count, worker_count) of each batch that was split into blocks."""
    calls = []

    def record_call(run_block, block_count, worker_count):
        calls.append((block_count, worker_count))
        run_blocks(run_block, block_count, worker_count)

    monkeypatch.setattr(batch_dispatch, "run_blocks", record_call)
    return calls


def make_large_batch(batch_type):
    """Return the size and keyword arguments of a batch whose rows all start with WEIGHTS."""
    row_count, size = (6000, 400) if batch_type.startswith("long") else (24_000, 8)
    weights = np.zeros((row_count, size), np.float32)
    weights[:, :8] = WEIGHTS
    if "logits" in batch_type:
        with np.errstate(divide="ignore"):
            return size, {
                "log_weights": np.log(weights, dtype=float) - 5000 * ("low" in batch_type)
            }
    if "excluded" in batch_type:
        weights[:, 1] = 1e9
        return size, {"weights": weights, "exclude": np.ones((row_count, 1), int)}
    if "sparse" in batch_type:
        weights = sparse.csr_array(weights)
    if "non-canonical" in batch_type:
        weights.indices[-2:], weights.data[-2:] = [7, 6], [7, 6]
    return size, {"weights": weights}


BATCH_TYPES = ["short", "logits", "sparse", "non-canonical sparse", "excluded"]
BATCH_TYPES += ["long", "long logits", "long low logits", "long excluded"]


@pytest.mark.slow
@pytest.mark.parametrize("batch_type", BATCH_TYPES if urnkit.COMPILED else ["short"])
def test_draws_are_exact_and_independent_of_worker_count(batch_type, run_blocks_calls):
    size, arguments = make_large_batch(batch_type)
    rngs = [np.random.default_rng(1) for _ in range(3)]
    reference, *others = (
        sample_many(size, 2, **arguments, rng=rng, workers=workers)
        for rng, workers in zip(rngs, (1, 2, 3), strict=True)
    )
    assert {worker_count for _, worker_count in run_blocks_calls} == {1, 2, 3}
    assert all((other == reference).all() for other in others)
    assert len({rng.random() for rng in rngs}) == 1
    assert_distribution(to_tuples(reference), compute_ordered_distribution(WEIGHTS, 2))
    windows = np.lib.stride_tricks.sliding_window_view(reference.ravel(), 40)
    assert len(set(to_tuples(windows))) == len(windows)  # no two blocks share a random stream


@compiled_only
def test_small_system_random_and_numpy_batches_are_not_split(run_blocks_calls):
    weights = make_large_batch("short")[1]["weights"]
    sample_many(8, 2, weights[:20_000], workers=2)
    sample_many(8, 2, weights, rng=random.SystemRandom(), workers=2)
    sample_many(400, 200, np.ones((500, 400)), workers=2)
    assert run_blocks_calls == []
    sample_many(8, 2, weights[:20_200], workers=2)
    assert run_blocks_calls == [(8, 2)]


@compiled_only
@pytest.mark.parametrize("workers", [1, 4])
def test_error_names_first_invalid_row_and_all_threads_exit(workers):
    size, arguments = make_large_batch("long")
    arguments["weights"][2990:, 7] = -1
    thread_count = threading.active_count()
    with pytest.raises(ValueError, match="of row 2990, index 7 is"):
        sample_many(size, 2, **arguments, workers=workers)
    assert threading.active_count() == thread_count


def test_error_of_lowest_block_is_raised_even_if_it_occurs_last():
    later_block_started = threading.Event()

    def run_block(block):
        if block == 0:
            assert later_block_started.wait(60)
            time.sleep(0.01)
        later_block_started.set()
        raise ValueError(block)

    with pytest.raises(ValueError, match=r"^0$"):
        run_blocks(run_block, 9, 2)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a signal timer")
def test_ctrl_c_waits_only_for_blocks_in_progress():
    finished_blocks, thread_count = [], threading.active_count()
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.05):
        run_blocks(lambda block: finished_blocks.append(time.sleep(0.01)), 2000, 2)
    assert len(finished_blocks) < 1000
    assert threading.active_count() == thread_count


@pytest.mark.slow
@compiled_only
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threaded_batch_works_after_fork_and_at_exit():
    program = """
import atexit, os, numpy as np, urnkit
def sample_batch():
    return urnkit.sample_many(8, 2, np.ones((30_000, 8)), rng=1, workers=2).tobytes()
expected = sample_batch()
if not os.fork():
    os._exit(sample_batch() != expected)
atexit.register(lambda: print(sample_batch() == expected))
print(os.wait()[1])
"""
    command = [sys.executable, "-W", "error", "-c", program]
    assert subprocess.check_output(command, text=True, timeout=120) == "0\nTrue\n"


@pytest.mark.parametrize(
    ("setting", "expected"), [("3", 3), (" 5,2", 5), ("", 7), ("0", 7), ("many", 7)]
)
def test_default_worker_count_follows_omp_num_threads(monkeypatch, setting, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 7)
    assert get_default_worker_count() == expected


@pytest.mark.parametrize(
    ("workers", "error"), [(0, ValueError), (-1, ValueError), (2.0, TypeError)]
)
def test_workers_must_be_a_positive_integer(workers, error):
    with pytest.raises(error, match=r"workers must be (an integer|at least 1)"):
        sample_many(3, 1, repeats=2, workers=workers)
