"""Detection of equal keys and names, by sorting hashes: far less time and memory than a dict."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from urnkit.raffle._normalization import fold_case_all, iter_spelling_keys


def find_repeats(keys: list[str]) -> dict[int, int]:
    """Map the index of each repeated key to the index of its first occurrence."""
    candidates = _find_collisions(np.fromiter(map(hash, keys), np.int64, len(keys))).tolist()
    return _match_keys(map(keys.__getitem__, candidates), candidates)


def match_names(names: list[str]) -> tuple[dict[int, int], dict[int, int]]:
    """Return the repeats of `names` after case folding, and the spelling variants.

    The variants map first occurrences that differ only in accents or a leading @ to the earliest.
    """
    hashes = np.fromiter(map(hash, iter_spelling_keys(names)), np.int64, len(names))
    candidates = _find_collisions(hashes).tolist()
    repeats = _match_keys(map(names.__getitem__, candidates), candidates)
    # Only the names that still collide without their exact copies need to be folded again.
    first_indices = np.array([index for index in candidates if index not in repeats], np.intp)
    indices = first_indices[_find_collisions(hashes[first_indices])].tolist()
    case_repeats = _match_keys(fold_case_all([names[index] for index in indices]), indices)
    if case_repeats:
        exact_firsts = [repeats.pop(index, index) for index in candidates]
        repeats = _match_keys((case_repeats.get(i, i) for i in exact_firsts), candidates)
    indices = [index for index in indices if index not in case_repeats]
    spelling_keys = iter_spelling_keys([names[index] for index in indices])
    return repeats, _match_keys(spelling_keys, indices)


def _find_collisions(hashes: NDArray[np.int64]) -> NDArray[np.intp]:
    """Return the indices of the hashes that are not unique, in ascending order."""
    collisions = np.flatnonzero(np.diff(np.sort(hashes)) == 0)
    order = np.argsort(hashes) if len(collisions) else collisions
    return np.flatnonzero(np.bincount(order[np.r_[collisions, collisions + 1]]))


def _match_keys(keys: Iterable[Hashable], indices: Sequence[int]) -> dict[int, int]:
    first_index_by_key: dict[Hashable, int] = {}
    first_indices = map(first_index_by_key.setdefault, keys, indices, strict=True)
    pairs = zip(indices, first_indices, strict=True)
    return {index: first for index, first in pairs if index != first}
