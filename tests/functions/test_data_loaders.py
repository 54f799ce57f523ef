"""WeightedSampler in PyTorch's DataLoader, torchdata's StatefulDataLoader and a process group."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support.helpers import import_or_skip

from urnkit import WeightedSampler

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

WEIGHTS = np.arange(100) % 7
# A forked worker does not have to import torch again.
WORKERS = {"num_workers": 2, "multiprocessing_context": "fork"}
WORKER_OPTIONS = {
    "no workers": {},
    "workers": WORKERS,
    "persistent workers": WORKERS | {"persistent_workers": True},
}
BATCH_OPTIONS = {
    "full batches": {"batch_size": 2},
    "partial batch": {"batch_size": 5},
    "dropped batch": {"batch_size": 5, "drop_last": True},
    "unbatched": {"batch_size": None},
}
RANK_PROGRAM = """
import sys
import torch.distributed as distributed
from torch.utils.data import DataLoader
from urnkit import WeightedSampler

distributed.init_process_group("gloo", init_method=sys.argv[1], rank=int(sys.argv[2]), world_size=2)
weights = [index % 7 for index in range(100)]
sampler = WeightedSampler(weights, 13, rng=1)
loader = DataLoader(range(100), 4, sampler=sampler, collate_fn=list)
epochs = [sum(loader, []), next(iter(loader))]
states = [sampler.state_dict()]
distributed.broadcast_object_list(states, src=0)
resumed = WeightedSampler(weights, 13, rng=2)
resumed.load_state_dict(states[0])
epochs[1] += resumed
try:
    WeightedSampler(weights, 13)
except ValueError:
    print([epochs, list(WeightedSampler(weights, 13, num_replicas=1, rng=1))])
distributed.destroy_process_group()
"""


def parametrize_options(name, options):
    return pytest.mark.parametrize(name, options.values(), ids=list(options))


def compute_expected_epochs(num_samples=12):
    sampler = WeightedSampler(WEIGHTS, num_samples, rng=1)
    return [list(sampler) for _ in range(3)]


def make_loader(loader_class, rng=1, **options):
    sampler = WeightedSampler(WEIGHTS, 12, rng=rng)
    return loader_class(range(100), sampler=sampler, collate_fn=to_index_list, **options)


def to_index_list(batch):
    return np.ravel(batch).tolist()


def concatenate(batches):
    return [index for batch in batches for index in batch]


def save_and_load(torch, state):
    file = io.BytesIO()
    torch.save(state, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


@pytest.fixture
def stateful_loader_class():
    return import_or_skip("torchdata.stateful_dataloader").StatefulDataLoader


@parametrize_options("workers", WORKER_OPTIONS)
@pytest.mark.parametrize("batch_size", [5, None])
def test_each_pass_over_a_loader_is_one_epoch(torch, workers, batch_size):
    loader = make_loader(torch.utils.data.DataLoader, batch_size=batch_size, **workers)
    epochs = compute_expected_epochs()
    batches = list(loader)
    assert (concatenate(batches), len(batches)) == (epochs[0], len(loader))
    assert next(iter(loader)) == epochs[1][: batch_size or 1]
    assert concatenate(loader) == epochs[2]
    loader.sampler.set_epoch(1)
    assert concatenate(loader) == epochs[1]


def test_tensor_weights_are_copied_and_the_state_is_weights_only(torch):
    weights = torch.tensor(WEIGHTS, dtype=torch.float64)
    sampler, resumed = WeightedSampler(weights, 12), WeightedSampler(WEIGHTS, 12)
    weights.zero_()
    iterator = iter(sampler)
    next(iterator)
    resumed.load_state_dict(save_and_load(torch, sampler.state_dict()))
    assert list(resumed) == list(iterator)


@parametrize_options("workers", WORKER_OPTIONS)
@parametrize_options("batching", BATCH_OPTIONS)
@pytest.mark.parametrize("calls_set_epoch", [False, True])
def test_a_stateful_loader_resumes_exactly(
    torch, stateful_loader_class, workers, batching, calls_set_epoch
):
    def iterate_epoch(loader, epoch):
        if calls_set_epoch:
            loader.sampler.set_epoch(epoch)
        return iter(loader)

    loader = make_loader(stateful_loader_class, **workers, **batching)
    epochs = [list(iterate_epoch(loader, 0))]
    checkpoints = [(loader.state_dict(), 1, 0)]  # (state, epoch, number of consumed batches)
    iterator = iterate_epoch(loader, 1)
    checkpoints.append((loader.state_dict(), 1, 0))
    epochs.append([])
    for count, batch in enumerate(iterator, 1):
        epochs[1].append(batch)
        if count in (1, len(loader)):
            checkpoints.append((loader.state_dict(), 1, count))
    epochs.append(list(iterate_epoch(loader, 2)))
    length = 10 if batching.get("drop_last") else 12
    assert list(map(concatenate, epochs)) == [epoch[:length] for epoch in compute_expected_epochs()]

    for state, epoch, count in checkpoints:
        resumed = make_loader(stateful_loader_class, rng=None, **workers, **batching)
        resumed.load_state_dict(save_and_load(torch, state))
        assert list(iterate_epoch(resumed, epoch)) == epochs[epoch][count:]
        assert list(iterate_epoch(resumed, epoch + 1)) == epochs[epoch + 1]


@parametrize_options("workers", WORKER_OPTIONS)
def test_a_stateful_loader_saved_after_an_abandoned_epoch(stateful_loader_class, workers):
    loader, resumed = (make_loader(stateful_loader_class, **workers) for _ in range(2))
    next(iter(loader))
    iter(loader)
    resumed.load_state_dict(loader.state_dict())
    assert concatenate(resumed) == compute_expected_epochs()[1]


@pytest.mark.usefixtures("torch")
def test_two_gloo_ranks_share_each_epoch(tmp_path):
    command = [sys.executable, "-c", RANK_PROGRAM, (tmp_path / "store").as_uri()]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    processes = [
        subprocess.Popen([*command, rank], env=environment, stdout=subprocess.PIPE) for rank in "01"
    ]
    try:
        outputs = [process.communicate(timeout=300)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    epochs = compute_expected_epochs(13)
    for rank, output in enumerate(outputs):
        shards, unsharded_epoch = json.loads(output.splitlines()[-1])
        assert shards == [epoch[rank:12:2] for epoch in epochs[:2]]
        assert unsharded_epoch == epochs[0]
