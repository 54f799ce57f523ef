"""`WeightedSampler`: a resumable, sharded sampler for PyTorch's DataLoader.

The sample of an epoch depends only on the seed and the epoch number, so a position is a pair
(epoch, offset). The offset counts the consumed indices of all replicas together, which makes it
valid for any rank and any number of replicas. In a completed epoch, it equals `num_samples`.
"""

import sys
import zlib
from collections.abc import Iterator, Mapping
from itertools import chain
from operator import length_hint
from typing import Any, SupportsIndex, cast

import numpy as np

from urnkit._containers.json_codec import encode_value
from urnkit._containers.state_dict import (
    FORMAT_VERSION,
    check_version,
    decode_state_dict,
    make_state_error,
    translate_state_errors,
)
from urnkit._core.arrays import IndexArray
from urnkit._core.errors import format_value, make_exhausted_error
from urnkit._core.random_source import Rng, as_random_source
from urnkit._functions.proportional import sample_proportional
from urnkit._functions.single import sample, shuffled
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import Weights, as_weights

CLASS_NAME = "WeightedSampler"
CHUNK_SIZE = 1024  # the number of indices that are converted to Python integers at a time
# Separates the streams of the epochs from those that the user spawns from the same seed.
SPAWN_KEY_PREFIX = 0x75726E6B


class EpochProgress:
    """How far an iteration has advanced, measured without running Python code for each index."""

    def __init__(self, pending_count: int, epoch: int = 0) -> None:
        self.epoch = epoch
        self.stop_offset = 0  # the offset at which every replica has yielded its last index
        self.chunk: Iterator[int] = iter(())
        self.pending_count = pending_count  # this replica's indices after those in `chunk`

    def count_remaining(self) -> int:
        return self.pending_count + length_hint(self.chunk)


class EpochIterator(chain[int]):
    """An iterator over one epoch. It inherits `__next__`, which is implemented in C.

    torchdata saves the state of an iterator next to that of its sampler, and restores both. This
    state distinguishes the end of one epoch from the start of the next.
    """

    progress: EpochProgress

    def state_dict(self) -> dict[str, bool]:
        return {"is_exhausted": not self.progress.count_remaining()}

    def load_state_dict(self, state: Mapping[str, bool]) -> None:
        if state["is_exhausted"]:
            self.progress.pending_count = 0


class WeightedSampler:
    """Sample distinct dataset indices by weight, with a new sample in each epoch.

    Pass it as the ``sampler`` of a PyTorch ``DataLoader``; it does not import PyTorch itself.
    Each iteration is one epoch, and yields ``len(sampler)``, or ``num_samples // num_replicas``,
    integers. Every replica computes the same sample, and takes each `num_replicas`-th index
    starting from its `rank`. The remainder is dropped, so no index repeats within an epoch.

    Parameters
    ----------
    weights : array_like
        One finite, non-negative weight for each dataset index. The sampler keeps a copy.
    num_samples : int
        The number of indices in an epoch, for all replicas together.
    proportional : bool, default False
        If false, an epoch is a result of ``sample``, in draw order, so large weights tend to come
        first. If true, it is a result of ``sample_proportional``, in uniformly random order.
    num_replicas : int, optional
        The number of processes that share each epoch. By default, the world size of
        ``torch.distributed`` if that is initialized, and otherwise 1.
    rank : int, optional
        The index of this process among the replicas. By default, 0 for a single replica, and
        otherwise the rank from ``torch.distributed``.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds all epochs, once, at construction. By default, the seed is fresh entropy.
        Several replicas must all pass the same integer.

    Raises
    ------
    ExhaustedError
        If fewer than `num_samples` weights are positive.
    ValueError
        If a weight is invalid, `num_samples` is less than `num_replicas`, or `rank` is out of
        range; or if there are several replicas, and `rank` is unknown or `rng` is not an integer.

    Notes
    -----
    An epoch costs O(N + k log N) time and O(N) memory, for N weights and k = `num_samples`.

    An iterator starts the next epoch when its first index is requested. An epoch that is
    abandoned after that point is not continued. Use a sampler from one thread at a time.

    A copy or a pickle has the same seed and rank, and continues as after ``load_state_dict``.

    Examples
    --------
    >>> from urnkit import WeightedSampler
    >>> sampler = WeightedSampler([5, 1, 0, 3, 1, 2], 3, rng=1)
    >>> list(sampler), list(sampler)
    ([0, 5, 1], [3, 0, 5])
    """

    __module__ = "urnkit"
    # With these in slots, `__dict__` holds only the attributes that a subclass or a user adds.
    __slots__ = (
        "__dict__",
        "__weakref__",
        "_loaded_position",
        "_next_position",
        "_num_replicas",
        "_num_samples",
        "_progress",
        "_proportional",
        "_rank",
        "_seed",
        "_weights",
        "_weights_crc32",
    )

    def __init__(
        self,
        weights: Weights,
        num_samples: SupportsIndex,
        *,
        proportional: bool = False,
        num_replicas: SupportsIndex | None = None,
        rank: SupportsIndex | None = None,
        rng: Rng = None,
    ) -> None:
        self._weights = as_weights(weights) + 0.0  # a copy, in which -0.0 becomes 0.0
        self._weights_crc32 = zlib.crc32(self._weights.astype("<f8", copy=False).data)
        self._num_samples = as_count(num_samples, "num_samples")
        self._proportional = bool(proportional)
        self._num_replicas, self._rank = resolve_replicas(num_replicas, rank)
        if self._num_samples < self._num_replicas:
            raise ValueError(
                f"num_samples must be at least num_replicas, which is {self._num_replicas}, "
                f"got {self._num_samples}"
            )
        drawable_count = int(np.count_nonzero(self._weights))
        if self._num_samples > drawable_count:
            raise make_exhausted_error(self._num_samples, drawable_count)
        self._seed = resolve_seed(rng, self._num_replicas)
        self._next_position = (0, 0)  # where the next iteration starts
        self._loaded_position: tuple[int, int] | None = None  # kept until an iteration starts
        self._progress: EpochProgress | None = None  # of the iteration that `state_dict` saves

    def __len__(self) -> int:
        return self._num_samples // self._num_replicas

    def __iter__(self) -> Iterator[int]:
        self._progress = None
        progress = EpochProgress(len(self))
        iterator = cast(EpochIterator, EpochIterator.from_iterable(self._generate_chunks(progress)))
        iterator.progress = progress
        return iterator

    def set_epoch(self, epoch: SupportsIndex) -> None:
        """Set the epoch of the next iteration.

        Without this call, iterations are epochs 0, 1, 2 and so on. Call it to repeat an epoch, or
        to keep the replicas in the same epoch if some of them iterate more often than others.

        Parameters
        ----------
        epoch : int
            The epoch number. If a state from this epoch has just been loaded, the iteration
            yields only the rest of the epoch, which may be nothing.

        Raises
        ------
        ValueError
            If `epoch` is negative.

        Notes
        -----
        The cost is O(1).

        Examples
        --------
        >>> from urnkit import WeightedSampler
        >>> sampler = WeightedSampler(range(100), 10)
        >>> first_epoch = list(sampler)
        >>> sampler.set_epoch(0)
        >>> list(sampler) == first_epoch
        True
        """
        epoch, loaded = as_count(epoch, "epoch"), self._loaded_position
        self._next_position = loaded if loaded and loaded[0] == epoch else (epoch, 0)
        if self._progress and self._progress.epoch != epoch:
            self._progress = None

    def state_dict(self) -> dict[str, Any]:
        """Return the seed and the position after the last index that was yielded.

        Returns
        -------
        dict
            A state that strict JSON and ``torch.load(weights_only=True)`` both preserve. It
            contains a checksum of the weights, but not the weights.

        Notes
        -----
        The cost is O(1). A ``DataLoader`` with workers requests indices ahead of the training
        loop, and this state counts them as consumed. To resume exactly with workers, save the
        state of torchdata's ``StatefulDataLoader``, which includes that of its sampler.

        Examples
        --------
        >>> from urnkit import WeightedSampler
        >>> sampler = WeightedSampler(range(100), 10, rng=1)
        >>> index = next(iter(sampler))
        >>> state = sampler.state_dict()
        >>> state["epoch"], state["offset"]
        (0, 1)
        """
        epoch, offset = self._get_position()
        return {
            "urnkit": CLASS_NAME,
            "version": FORMAT_VERSION,
            "seed": encode_value(self._seed),
            "epoch": encode_value(epoch),
            "offset": offset,
            **self._get_sample_parameters(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the seed and the position from a result of ``state_dict``.

        The next iteration yields the rest of the saved epoch, or the following epoch if the saved
        one was complete. The state may come from any rank, and from a different number of
        replicas, provided that all of them had consumed equally many indices.

        Parameters
        ----------
        state : mapping
            The saved state. Its seed replaces the seed of this sampler.

        Raises
        ------
        ValueError
            If `state` is invalid or has a newer format, or if it was saved in the middle of an
            epoch with different `weights`, `num_samples` or `proportional`. The sampler is then
            unchanged.

        Notes
        -----
        The cost is O(1). The next iteration computes the sample of the epoch again.

        Examples
        --------
        >>> from urnkit import WeightedSampler
        >>> sampler = WeightedSampler(range(100), 10)
        >>> indices = iter(sampler)
        >>> index = next(indices)
        >>> resumed = WeightedSampler(range(100), 10)
        >>> resumed.load_state_dict(sampler.state_dict())
        >>> list(resumed) == list(indices)
        True
        """
        state = decode_state_dict(state, CLASS_NAME)
        with translate_state_errors(CLASS_NAME):
            seed, epoch, offset, num_samples = (
                as_count(state[key], f"state[{key!r}]")
                for key in ("seed", "epoch", "offset", "num_samples")
            )
            saved_parameters = {key: state[key] for key in self._get_sample_parameters()}
        if offset > num_samples:
            raise make_state_error("offset", f"be at most num_samples, {num_samples}", offset)
        if offset == num_samples:
            offset = self._num_samples
        elif offset and saved_parameters != self._get_sample_parameters():
            raise ValueError(
                f"cannot resume in the middle of epoch {epoch} with different weights, num_samples "
                f"or proportional: state has {saved_parameters}, but this sampler has "
                f"{self._get_sample_parameters()}; to start a new epoch instead, call set_epoch"
            )
        self._seed, self._progress, self._loaded_position = seed, None, (epoch, offset)
        self._next_position = (epoch, offset)
        if offset == self._num_samples:
            self._next_position, self._progress = (epoch + 1, 0), EpochProgress(0, epoch)

    def __getstate__(self) -> dict[str, Any]:
        return WeightedSampler.state_dict(self) | {
            "weights": self._weights.astype("<f8", copy=False).tobytes(),
            "num_replicas": self._num_replicas,
            "rank": self._rank,
            "attributes": vars(self),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state, CLASS_NAME)
        options = {key: state[key] for key in ("proportional", "num_replicas", "rank")}
        weights = np.frombuffer(state["weights"], "<f8")
        WeightedSampler.__init__(self, weights, state["num_samples"], **options, rng=0)
        WeightedSampler.load_state_dict(self, state | {"attributes": None})
        vars(self).update(state["attributes"])

    def _get_sample_parameters(self) -> dict[str, int]:
        """Return what determines the sample of an epoch, apart from the seed."""
        return {
            "num_samples": self._num_samples,
            "proportional": self._proportional,
            "weights_crc32": self._weights_crc32,
        }

    def _get_position(self) -> tuple[int, int]:
        progress = self._progress
        if progress is None:
            return self._next_position
        remaining_count = progress.count_remaining()
        if not remaining_count:
            return progress.epoch, self._num_samples
        return progress.epoch, progress.stop_offset - remaining_count * self._num_replicas

    def _sample_epoch(self, epoch: int) -> IndexArray:
        seed = np.random.SeedSequence(self._seed, spawn_key=(SPAWN_KEY_PREFIX, epoch))
        rng, size = np.random.default_rng(seed), len(self._weights)
        if not self._proportional:
            return sample(size, self._num_samples, self._weights, rng=rng)
        indices = sample_proportional(size, self._num_samples, self._weights, rng=rng)
        return shuffled(indices, rng=rng)

    def _generate_chunks(self, progress: EpochProgress) -> Iterator[Iterator[int]]:
        """Start the next epoch, lazily: a DataLoader creates iterators that it never advances."""
        if not progress.pending_count:  # restored as exhausted
            return
        epoch, offset = self._next_position
        stop_offset = self._num_samples - (self._num_samples - offset) % self._num_replicas
        indices = self._sample_epoch(epoch)[offset + self._rank : stop_offset : self._num_replicas]
        progress.epoch, progress.stop_offset = epoch, stop_offset
        progress.pending_count = len(indices)
        self._next_position, self._loaded_position, self._progress = (epoch + 1, 0), None, progress
        for start in range(0, len(indices), CHUNK_SIZE):
            chunk = indices[start : start + CHUNK_SIZE].tolist()
            progress.chunk, progress.pending_count = iter(chunk), len(indices) - start - len(chunk)
            yield progress.chunk


def resolve_replicas(
    num_replicas: SupportsIndex | None, rank: SupportsIndex | None
) -> tuple[int, int]:
    """Validate `num_replicas` and `rank`, taking the defaults from torch.distributed."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        world_size, default_rank = distributed.get_world_size(), distributed.get_rank()
    else:
        world_size, default_rank = 1, None
    num_replicas = as_count(world_size if num_replicas is None else num_replicas, "num_replicas")
    if not num_replicas:
        raise ValueError("num_replicas must be positive, got 0")
    if rank is None:
        rank = 0 if num_replicas == 1 else default_rank
    if rank is None:
        raise ValueError(
            f"rank is required with num_replicas={num_replicas}, "
            "since torch.distributed is not initialized"
        )
    rank = as_count(rank, "rank")
    if rank >= num_replicas:
        raise ValueError(
            f"rank must be less than num_replicas, which is {num_replicas}, got {rank}"
        )
    return num_replicas, rank


def resolve_seed(rng: Rng, num_replicas: int) -> int:
    if isinstance(rng, int | np.integer):
        return as_count(rng, "rng")
    if num_replicas > 1:
        raise ValueError(
            f"with num_replicas={num_replicas}, rng must be the same integer on every replica, "
            f"got {format_value(rng)}"
        )
    return as_random_source(rng).next_below_bigint(2**128)
