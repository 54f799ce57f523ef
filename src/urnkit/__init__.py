"""Sampling without replacement: urns, decks, sampling functions and exact probabilities."""

lazy from urnkit._containers.deck import Deck
lazy from urnkit._containers.index_urn import IndexUrn
lazy from urnkit._containers.protocol import UrnLike
lazy from urnkit._containers.rank_urn import RankUrn
lazy from urnkit._containers.reservoir import Reservoir
lazy from urnkit._containers.urn import Urn
lazy from urnkit._core.errors import ExhaustedError
lazy from urnkit._core.scratch import COMPILED
lazy from urnkit._functions.batch import sample_many
lazy from urnkit._functions.proportional import sample_proportional
lazy from urnkit._functions.single import sample, shuffled
lazy from urnkit._functions.streams import sample_stream
lazy from urnkit._functions.weighted_sampler import WeightedSampler
lazy from urnkit._inputs.arithmetic import Arithmetic
lazy from urnkit._probability import (
    inclusion_probabilities,
    pick_probabilities,
    proportional_probabilities,
)
lazy from urnkit._tables.proportional import sample_rows_proportional
lazy from urnkit._tables.sample import sample_rows
lazy from urnkit._tables.split import split_rows

__version__ = "0.4.0"
__all__ = [
    "COMPILED",
    "Arithmetic",
    "Deck",
    "ExhaustedError",
    "IndexUrn",
    "RankUrn",
    "Reservoir",
    "Urn",
    "UrnLike",
    "WeightedSampler",
    "inclusion_probabilities",
    "pick_probabilities",
    "proportional_probabilities",
    "sample",
    "sample_many",
    "sample_proportional",
    "sample_rows",
    "sample_rows_proportional",
    "sample_stream",
    "shuffled",
    "split_rows",
]
