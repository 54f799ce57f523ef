"""Give each DataLoader worker its own reproducible random stream."""

import torch
from torch.utils.data import DataLoader, Dataset, get_worker_info

from urnkit import IndexUrn


class NegativesDataset(Dataset):
    """Each example is an item and three other items, sampled by popularity."""

    def __init__(self, popularity):
        self.urn = IndexUrn(popularity, rng=0)

    def __len__(self):
        return self.urn.size

    def __getitem__(self, index):
        return index, self.urn.sample(3, exclude=[index])


def reseed_worker(worker_id):
    # Every worker starts with an identical copy of the seeded urn. PyTorch derives a distinct
    # seed for each worker from the loader's generator, each time that it starts the workers.
    worker = get_worker_info()
    worker.dataset.urn.reseed(worker.seed)


def make_loader(seed):
    return DataLoader(
        NegativesDataset(range(1000, 2000)),
        batch_size=100,
        num_workers=2,
        worker_init_fn=reseed_worker,
        generator=torch.Generator().manual_seed(seed),
    )


if __name__ == "__main__":
    for items, negatives in make_loader(seed=1):
        print(f"item {items[0]}: negatives {negatives[0].tolist()}")
