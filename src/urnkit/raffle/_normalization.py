"""Normalization, comparison and fuzzy matching of names, and masking of e-mail addresses.

`normalize_lines` and `fold_case` accept many newline-separated names in one string. Processing them
in such batches is what keeps large files fast.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from urnkit.raffle._unicode14 import normalize_caseless, normalize_nfc

_ADDRESS_CHARACTER = r"[^\s@\uff20<>(),;]"
EMAIL_PATTERN = re.compile(
    rf"(?<!{_ADDRESS_CHARACTER})({_ADDRESS_CHARACTER}{{0,2}}){_ADDRESS_CHARACTER}++"
    rf"[@\uff20]({_ADDRESS_CHARACTER}{{0,2}}){_ADDRESS_CHARACTER}+"
)
"""Matches an e-mail address. The two groups are the prefixes that may be published.

Each has up to two characters, and is never the whole local part or domain.
"""

_BATCH_SIZE = 1000
_COMBINING_ACCENT = re.compile("[\u0300-\u036f]")
# Characters whose marks Unicode does not decompose, and the typographic apostrophe.
_ASCII_REPLACEMENTS = dict(zip("øłđ\u0131\u2019", "oldi'", strict=True))
# U+3000 is preserved, because Japanese uses it to separate the family name from the given name.
_SPACE_CHARACTERS = "\t\v\f\r\x85\xa0\u2028\u2029\u202f\u205f" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_ZERO_WIDTH_CHARACTERS = "\x00\xad\u200b\u200e\u200f\u2060\ufeff"


def normalize_lines(text: str) -> list[str]:
    """Split `text` into stripped NFC lines, with single spaces and no zero-width characters."""
    for character in _ZERO_WIDTH_CHARACTERS:
        if character in text:
            text = text.replace(character, "")
    for character in _SPACE_CHARACTERS:
        if character in text:
            text = text.replace(character, " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return list(map(str.strip, normalize_nfc(text).split("\n")))


def normalize_text(text: str) -> str:
    return normalize_lines(text.replace("\n", " "))[0]


def fold_case(text: str) -> str:
    """Return the comparison key of `text`, which must already be normalized."""
    folded = normalize_caseless(text)
    while "  " in folded:
        folded = folded.replace("  ", " ")
    return folded


def fold_case_all(texts: Sequence[str]) -> list[str]:
    folded: list[str] = []
    for text in _iter_folded_batches(texts):
        folded += text.split("\n")
    return folded


def make_comparison_key(text: str) -> str:
    return fold_case(normalize_text(text))


def strip_spelling_marks(folded_text: str) -> str:
    """Remove accents and each line's leading @, which people type inconsistently."""
    if not folded_text.isascii():
        folded_text = _COMBINING_ACCENT.sub("", folded_text)
        for character, replacement in _ASCII_REPLACEMENTS.items():
            folded_text = folded_text.replace(character, replacement)
    return folded_text.removeprefix("@").replace("\n@", "\n") if "@" in folded_text else folded_text


def iter_spelling_keys(texts: Sequence[str]) -> Iterator[str]:
    """Lazily apply `fold_case` and `strip_spelling_marks` to each of `texts`."""
    batches = (strip_spelling_marks(text).split("\n") for text in _iter_folded_batches(texts))
    return chain.from_iterable(batches)


def _iter_folded_batches(texts: Sequence[str]) -> Iterator[str]:
    for start in range(0, len(texts), _BATCH_SIZE):
        yield fold_case("\n".join(texts[start : start + _BATCH_SIZE]))


@lru_cache(4096)
def normalize_words(text: str) -> str:
    """Return the folded, unaccented words: `FirstName` and `first_name:` both give `first name`."""
    spaced_text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200])
    return " ".join(_split_words(make_comparison_key(spaced_text)))


def find_fuzzy_matches(
    queries: Sequence[str], candidates: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Yield each `(query, candidate)` pair whose texts are nearly equal.

    They may differ by accents, punctuation, word order, one extra word or one typing error. This is
    symmetric-delete matching: both sides are reduced to variants, which are compared by hashing.
    """
    queries_by_words: dict[str, list[str]] = defaultdict(list)
    queries_by_word_deletion: dict[str, list[str]] = defaultdict(list)
    queries_by_letter_deletion: dict[str, list[str]] = defaultdict(list)
    lookups = (queries_by_words, queries_by_word_deletion, queries_by_letter_deletion)
    vocabulary: set[str] = set()
    for query in queries:
        words = _split_words(make_comparison_key(query))
        vocabulary.update(words)
        for lookup, variants in zip(lookups, _generate_variants(words), strict=True):
            for variant in variants:
                lookup[variant].append(query)
    for candidate in candidates if queries else ():
        words = _split_words(fold_case(candidate))
        if len(words) == 1 or not vocabulary.isdisjoint(words):
            all_words, word_deletions, letter_deletions = _generate_variants(words)
            matches = [
                query
                for lookup, variants in (
                    (queries_by_words, all_words + word_deletions),
                    (queries_by_word_deletion, all_words),
                    (queries_by_letter_deletion, letter_deletions),
                )
                for variant in variants
                for query in lookup.get(variant, ())
            ]
            yield from ((query, candidate) for query in dict.fromkeys(matches))


def _split_words(folded_text: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalize_nfc(_COMBINING_ACCENT.sub("", folded_text)))


def _generate_variants(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Return the variants with all words sorted, one word deleted, and at most one letter deleted.

    Digits are never deleted, because a different digit is not treated as a typing error.
    """
    sorted_words, letters = sorted(words), "".join(words)[:100]
    word_deletions = [
        " ".join(sorted_words[:index] + sorted_words[index + 1 :])
        for index in range(len(words))[:9]
    ]
    letter_deletions = [
        letters[:index] + letters[index + 1 :]
        for index, letter in enumerate(letters)
        if not letter.isdigit()
    ]
    return (
        [" ".join(sorted_words)] if words else [],
        word_deletions if len(words) > 1 else [],
        [letters, *letter_deletions] if len(letters) > 3 else [],
    )


def mask_email_addresses(names: list[str]) -> list[str]:
    """Shorten each e-mail address, as in `an… at ex…`. If there is none, return `names` itself."""
    masked_names = names
    for start in range(0, len(names), _BATCH_SIZE):
        text = "\n".join(names[start : start + _BATCH_SIZE])
        if ("@" in text or "\uff20" in text) and len(parts := EMAIL_PATTERN.split(text)) > 1:
            parts[1::3] = [f"{local_prefix}… at " for local_prefix in parts[1::3]]
            parts[2::3] = [f"{domain_prefix}…" for domain_prefix in parts[2::3]]
            masked_names = list(names) if masked_names is names else masked_names
            masked_names[start : start + _BATCH_SIZE] = "".join(parts).split("\n")
    return masked_names
