"""Detection of sampled keys that occur more than once in the source, by comparing their words."""

from collections.abc import Iterable

import numpy as np

from urnkit._core.arrays import IntView
from urnkit._core.scratch import as_view
from urnkit._tables.grouped_top_k import NO_CANDIDATES, WordArray

PRUNE_THRESHOLD = 2**20  # words stored in addition to those of candidate rows


class DuplicateKeyTracker:
    """The words of the keys read so far. The record is complete until it is pruned or stopped.

    While the keys are strictly increasing integers, as row IDs often are, none is a duplicate.
    """

    def __init__(self) -> None:
        self.chunks: list[WordArray] = []
        self.word_count = self.retained_count = 0
        self.is_complete = self.is_increasing = self.is_recording = True
        self.last_key = -1

    def add_words(self, words: WordArray, keys: object = None) -> None:
        """Record `words`. `keys` is the nonempty result of `read_keys` for them, if known."""
        if self.is_recording:
            self.chunks.append(words)
            self.word_count += len(words)
        if self.is_increasing and isinstance(keys, np.ndarray):
            self.is_increasing = int(keys[0]) > self.last_key and bool(
                (keys[1:] > keys[: len(keys) - 1]).all()
            )
            self.last_key = int(keys[len(keys) - 1])
        else:
            self.is_increasing = False

    def may_have_missed_duplicates(self) -> bool:
        return not (self.is_complete or self.is_increasing)

    def needs_pruning(self) -> bool:
        return self.word_count > 2 * self.retained_count + PRUNE_THRESHOLD

    def stop_recording(self) -> None:
        """Discard the words, and from now on track only whether the keys are increasing."""
        self.chunks, self.word_count = [], 0
        self.is_complete = self.is_recording = False

    def prune_words(self, target_words: WordArray) -> None:
        """Discard everything except up to two occurrences of each of `target_words`."""
        if self.is_increasing:
            occurrences = target_words.copy()
        else:
            occurrences = find_occurrences(self.chunks, target_words)
        self.chunks, self.is_complete = [occurrences], False
        self.word_count = self.retained_count = len(occurrences)


def find_occurrences(chunks: Iterable[WordArray], target_words: WordArray) -> WordArray:
    """Return the occurrences of `target_words` in `chunks`, at most two of each word."""
    words, counts = np.unique(prefilter_words(chunks, target_words), return_counts=True)
    return words.repeat(np.minimum(counts, 2) * np.isin(words, target_words))


def find_first_duplicate(chunks: Iterable[WordArray], target_words: WordArray) -> int | None:
    """Return the index of the first of `target_words` that occurs more than once in `chunks`."""
    matches = np.sort(prefilter_words(chunks, target_words))
    duplicates = matches[1:][np.diff(matches) == 0]
    if not len(duplicates):
        return None
    is_duplicate = np.isin(target_words, duplicates)
    return int(is_duplicate.argmax()) if is_duplicate.any() else None


def prefilter_words(chunks: Iterable[WordArray], target_words: WordArray) -> WordArray:
    """Return the words whose high bits match a target's: all matches, and few false positives."""
    prefix_bits = min(len(target_words).bit_length() + 7, 26)
    shift = 64 - prefix_bits
    is_target_prefix = np.zeros(2**prefix_bits, np.uint8)
    is_target_prefix[target_words >> shift] = 1
    matches = [NO_CANDIDATES.words]
    for words in chunks:
        output = np.empty(len(words), np.uint64)
        words = np.require(words, None, ["C", "A"])  # Dask workers may send unaligned arrays
        count = filter_by_prefix(as_view(words), as_view(is_target_prefix), shift, as_view(output))
        matches.append(output[:count].copy())
    return np.concatenate(matches)


def filter_by_prefix(words: IntView, is_target_prefix: IntView, shift: int, output: IntView) -> int:
    match_count = 0
    for i in range(len(words)):
        output[match_count] = words[i]
        match_count += is_target_prefix[words[i] >> shift]
    return match_count
