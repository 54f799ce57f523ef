"""Class-balanced epochs for a PyTorch DataLoader, sharded over two replicas."""

import torch
from torch.utils.data import DataLoader, TensorDataset

from urnkit import WeightedSampler

labels = torch.tensor([0] * 20_000 + [1] * 5000 + [2] * 1200)
dataset = TensorDataset(torch.arange(len(labels)), labels)
weights = 1 / labels.bincount()[labels]


def make_loader(rank):
    # With proportional=True, all classes have the same expected count, except that a class with
    # too few examples is included whole. Under torch.distributed, omit num_replicas and rank.
    sampler = WeightedSampler(weights, 3000, proportional=True, num_replicas=2, rank=rank, rng=0)
    return DataLoader(dataset, batch_size=100, sampler=sampler)


for rank in range(2):
    loader = make_loader(rank)
    for epoch in range(2):
        epoch_labels = torch.cat([batch_labels for _, batch_labels in loader])
        print(f"rank {rank}, epoch {epoch}: class counts {epoch_labels.bincount().tolist()}")
