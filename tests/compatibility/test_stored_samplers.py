"""A WeightedSampler that release 0.4.0 saved after five indices of epoch 2, on rank 1 of 2."""

import json
import pickle
from pathlib import Path

from urnkit import WeightedSampler

STORED_DIRECTORY = Path(__file__).parent / "stored" / "sampler"


def make_sampler(rng):
    return WeightedSampler(range(100), 21, proportional=True, num_replicas=2, rank=1, rng=rng)


def assert_resumes(sampler):
    reference = make_sampler(2**100 + 7)
    reference.set_epoch(2)
    assert list(sampler) == list(reference)[5:]
    assert list(sampler) == list(reference)


def test_stored_state_dict_resumes():
    sampler = make_sampler(0)
    sampler.load_state_dict(json.loads((STORED_DIRECTORY / "version-3.json").read_text()))
    assert_resumes(sampler)


def test_stored_pickle_resumes():
    assert_resumes(pickle.loads((STORED_DIRECTORY / "version-3.pickle").read_bytes()))
