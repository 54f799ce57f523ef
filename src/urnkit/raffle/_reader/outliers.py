"""Tests of whether one line of a list differs from the names around it, as a heading does."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from urnkit.raffle._normalization import normalize_words
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.patterns import infer_role, is_title, matches_pattern

_LINE_FEATURES = (r"^\S+$", r"( \S+){3}", r"(^| )[a-z]+$", "^@", r"\b\d")
_PLAIN_WORD = re.compile(r"[^\s\d@_.]+")
# Words for "participants" have at least this many letters, and most first names have fewer.
_MIN_HEADING_LENGTH = 7


def is_outlier(line: str, other_lines: Sequence[str]) -> bool:
    """Return whether `line` is a label, or differs from all `other_lines` in some feature."""
    lines = list(filter(None, [line, *other_lines]))
    features = [[bool(re.search(feature, text)) for text in lines] for feature in _LINE_FEATURES]
    features.append(list(map(str.isupper, lines)))
    is_unique = any(others and value not in others for value, *others in filter(None, features))
    return is_unique or is_label(line)


def is_label(line: str) -> bool:
    """Return whether `line` is a heading, a title or the name of a group."""
    is_heading = infer_role(line) is not None and "@" not in line
    return is_heading or is_title(line) or matches_pattern(patterns.GROUP_NAME, line)


def breaks_sort_order(line: str, later_lines: Sequence[str]) -> bool:
    """Return whether `later_lines` are sorted by first or last word, and `line` is out of order."""
    word_lists = [normalize_words(text).split() or [""] for text in [line, *later_lines]]
    key_lists = ([words[index] for words in word_lists] for index in (0, -1))
    return any(
        len(set(keys)) > 4 and keys == sorted(keys) and first_key > keys[0]
        for first_key, *keys in key_lists
    )


def resembles_heading(line: str, later_lines: Sequence[str]) -> bool:
    """Return whether the first `line` of a list has the form of a heading, in any language.

    That is a long word above shorter ones, a plain word above full names or usernames, sentence
    case above title case, or another script.
    """
    if not later_lines or line in later_lines or re.search(r"[\d@_]", line):
        return False
    if matches_pattern(patterns.POSSIBLE_NAME_HEADING, line):
        return True

    def is_rare(predicate: Callable[[str], object]) -> bool:
        other_count = sum(bool(predicate(other)) for other in later_lines)
        return bool(predicate(line)) and 4 * other_count <= len(later_lines)

    median_length = sorted(map(len, later_lines))[(len(later_lines) - 1) // 2]
    is_word = _PLAIN_WORD.fullmatch(line) is not None
    is_long = len(line) >= _MIN_HEADING_LENGTH and len(line) > median_length
    script = _get_script(line)
    return (
        (is_word and (is_long or is_rare(_PLAIN_WORD.fullmatch)))
        or is_rare(lambda text: text[0].isupper() and text.split()[-1].islower())
        or all(_get_script(other) != script for other in later_lines)
    )


def _get_script(text: str) -> str:
    """Return the script of the first letter, such as "LATIN", or "" if there is no letter."""
    return unicodedata.name(next(filter(str.isalpha, text), "\0"), "").partition(" ")[0]
