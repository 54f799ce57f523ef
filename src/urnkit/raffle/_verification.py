"""Verification of a receipt by repeating its draw."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

from urnkit._core.errors import ExhaustedError
from urnkit.raffle._documents import RECEIPT_SECTIONS, Document, parse_document, parse_rules
from urnkit.raffle._draw import Raffle, Result
from urnkit.raffle._entrants import EXTRA_COLUMNS
from urnkit.raffle._errors import RaffleError
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._io import Path, ProgressCallback, attach_file_name, read_input_bytes
from urnkit.raffle._loading import Source, build_raffle, read_source
from urnkit.raffle._reader.options import Reading
from urnkit.raffle._reader.review import Review, build_review
from urnkit.raffle._rules import Pool, Rules, normalize_public_text
from urnkit.raffle._seeds import escape_invisible_characters, get_seed_warning

_MAX_REPORTED_MISMATCHES = 10


@dataclass(frozen=True)
class Verdict:
    """The outcome of `verify`, which is true if there are no differences.

    Attributes
    ----------
    differences : tuple of str
        A description of each way in which the receipt is wrong.
    result : Result or None
        The draw repeated from the list and the receipt's seed, or None if that is impossible.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1})
    >>> digest = fair.commit("list.json")
    >>> fair.draw("spring fair").save("receipt.json")
    >>> verdict = raffle.verify("receipt.json", "list.json", seed="autumn fair")
    >>> bool(verdict)
    False
    >>> print(*verdict.differences)
    the receipt's seed is "spring fair", not the published "autumn fair"
    """

    differences: tuple[str, ...]
    result: Result | None

    @property
    def cautions(self) -> tuple[str, ...]:
        """Warnings that apply even to a valid receipt: invisible seed characters, and forfeits."""
        if self.result is None:
            return ()
        cautions = []
        if seed_warning := get_seed_warning(self.result.seed):
            cautions.append(seed_warning)
        if forfeits := self.result.forfeits():
            cautions.append(
                "the organiser decided these forfeits, and no program can check the reason:"
            )
            cautions += forfeits
        return tuple(cautions)

    def __bool__(self) -> bool:
        return not self.differences


def verify(
    receipt: Path,
    path: Path,
    *,
    digest: str | None = None,
    seed: str | None = None,
    reading: Reading | None = None,
    progress: ProgressCallback | None = None,
) -> Verdict:
    """Check a receipt by repeating its draw.

    Parameters
    ----------
    receipt : str or path-like
        The receipt file.
    path : str or path-like
        The public list, or the entry file from which it was made.
    digest : str, optional
        The published digest, which the list must have.
    seed : str, optional
        The published seed, which the receipt must have.
    reading : Reading, optional
        For an entry file, the options with which the list was made.
    progress : callable, optional
        A function that is called periodically with the fraction of the file that has been read.

    Returns
    -------
    Verdict
        A value that is true if everything agrees, and otherwise lists the differences.

    Raises
    ------
    Question
        If the entry file is ambiguous, and `reading` does not resolve the ambiguity.
    RaffleError
        If a file cannot be read or is malformed.

    Notes
    -----
    This takes O((N + P) log N) time for N entries and P places. A valid receipt shows that the
    draw was fair only if the digest was published before anyone could know the seed.

    Examples
    --------
    >>> from urnkit import raffle
    >>> fair = raffle.from_tickets({"Ann": 3, "Bo": 1})
    >>> digest = fair.commit("list.json")
    >>> fair.draw("spring fair").save("receipt.json")
    >>> bool(raffle.verify("receipt.json", "list.json", digest=digest, seed="spring fair"))
    True
    """
    reading = reading or Reading()
    claimed = read_receipt(receipt, reading)
    source = read_source(path, reading, progress, is_verifying=True)
    return verify_source(claimed, source, digest, seed)


def read_receipt(path: Path, reading: Reading) -> Document:
    """Read and validate a receipt whose entry file will be read with `reading`."""
    with attach_file_name(path):
        claimed = parse_document(read_input_bytes(path), "receipt")
        version = parse_rules(claimed).version
    if version == 1 and {reading.by, reading.tier, reading.numbers, reading.first_number} != {None}:
        raise RaffleError(
            "a version 1 receipt has no --by, --tier or ticket numbers; leave out those options"
        )
    return claimed


def verify_source(
    claimed: Document, source: Source, digest: str | None, seed: str | None
) -> Verdict:
    """Repeat the draw of the receipt `claimed` on `source`, and compare."""
    claimed_rules = parse_rules(claimed)
    version = claimed_rules.version

    def build_rules(pool_names: list[str], tiers: tuple[str, ...]) -> Rules:
        claimed_pools = {pool.name: pool for pool in claimed_rules.pools}
        pools = tuple(claimed_pools.get(name, Pool(name)) for name in pool_names)
        return replace(claimed_rules, pools=pools, tiers=tiers)

    raffle = (
        source
        if isinstance(source, Raffle)
        else _build_legacy_raffle(source, build_rules, claimed["digest"])
        or build_raffle(source, build_rules, claimed["digest"])
    )
    differences = []
    if digest is not None and not raffle._has_digest(digest):
        differences.append(f"the list's digest is {raffle.digest}, not the published {digest}")
    if seed is not None and normalize_public_text(seed, "--seed") != claimed["seed"]:
        differences.append(
            f'the receipt\'s seed is "{escape_invisible_characters(claimed["seed"])}", '
            f'not the published "{escape_invisible_characters(seed)}"'
        )
    if claimed["digest"] != raffle.digest:
        differences.append(
            f"the list's digest is {raffle.digest}, but the receipt's is {claimed['digest']}: "
            "the entrants, tickets or rules are not those that were drawn"
        )
        if version == 1 and raffle.has_omitted_rows:
            differences[-1] += (
                "; if the original draw included rows that are now left out, pass --ignore COL"
            )
    if version != raffle.rules.version:
        differences.append(
            f"the list is version {raffle.rules.version}, but the receipt is version {version}"
        )
        return Verdict(tuple(differences), None)
    if claimed_rules != raffle.rules:
        differences.append(_describe_rule_mismatch(raffle.rules, claimed_rules))
    try:
        result = _replay_receipt(raffle, claimed)
    except (RaffleError, ExhaustedError) as error:
        return Verdict((*differences, f"the receipt's draw cannot be repeated: {error}"), None)
    mismatches = list(_find_mismatches(claimed, result._build_receipt()))
    if (unreported_count := len(mismatches) - _MAX_REPORTED_MISMATCHES) > 0:
        mismatches[_MAX_REPORTED_MISMATCHES:] = [f"{unreported_count:,} more places differ"]
    return Verdict((*differences, *mismatches), result)


def _build_legacy_raffle(
    review: Review, build_rules: Callable[[list[str], tuple[str, ...]], Rules], digest: str
) -> Raffle | None:
    """Read the file again as release 0.3 did, and return the raffle if only it has `digest`."""
    if not review.table.has_corrections:
        return None
    with suppress(RaffleError):
        if build_raffle(review, build_rules, digest).digest == digest:
            return None
    with suppress(RaffleError), attach_file_name(review.file):
        content = io.BytesIO(review.piped_content or read_input_bytes(review.file))
        reading = review.table.user_reading
        legacy = build_review(review.file, content, reading, is_verifying=True, is_legacy=True)
        legacy.table.other_notes.append("urnkit 0.3 made this draw; the file now reads differently")
        if (raffle := build_raffle(legacy, build_rules, digest)).digest == digest:
            return raffle
    return None


def _describe_rule_mismatch(list_rules: Rules, claimed_rules: Rules) -> str:
    if str(list_rules) == str(claimed_rules):  # `str` truncates long rules.
        return "the receipt's pools, prizes or title differ from the list's"
    return f"the list's rules are {list_rules}, but the receipt's are {claimed_rules}"


def _replay_receipt(raffle: Raffle, claimed: Document) -> Result:
    valid_indices = range(len(raffle.entrants))

    def get_names_by_index(section: str) -> dict[int, str]:
        names = {place["entry"] - 1: place["name"] for place in claimed.get(section, ())}
        return {index: name for index, name in names.items() if index in valid_indices}

    skip_indices = get_names_by_index("skipped")
    replacements = [(name, [index]) for index, name in get_names_by_index("replaced").items()]
    return raffle._replay(claimed["seed"], claimed["waitlist_length"], skip_indices, replacements)


def _find_mismatches(claimed: Document, expected: Document) -> Iterator[str]:
    if claimed["seed_sha256"] != expected["seed_sha256"]:
        yield "the receipt's seed does not match its seed_sha256: one of them was changed"
    if claimed["waitlist_length"] != expected["waitlist_length"]:
        yield (
            f"the receipt's waitlist_length is {claimed['waitlist_length']}, "
            f"but the draw gives {expected['waitlist_length']}"
        )
    for section in RECEIPT_SECTIONS[claimed["version"]]:
        for claimed_place, expected_place in zip_longest(claimed[section], expected[section]):
            if claimed_place != expected_place:
                yield (
                    f"{section}: the receipt has {_describe_place(claimed_place)}, "
                    f"but the seed gives {_describe_place(expected_place)}"
                )


def _describe_place(place: Document | None) -> str:
    if place is None:
        return "nobody"
    details = ", ".join(
        f"{key} {place[key]}" for key in ("entry", "tickets", *EXTRA_COLUMNS) if key in place
    )
    return f"{quote_text(place['name'])} ({details}) in place {place['place']}"
