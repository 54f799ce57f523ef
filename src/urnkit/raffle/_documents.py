"""Serialization and validation of the public list and the receipt.

docs/raffle-format.md specifies both. Every later release must still read each format version.
"""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import Any

from urnkit.raffle import _ticket_ranges
from urnkit.raffle._entrants import EXTRA_COLUMNS, Entrants
from urnkit.raffle._errors import RaffleError
from urnkit.raffle._formatting import CONTROL_CHARACTER_RANGES
from urnkit.raffle._rules import FORMAT_VERSION, Pool, Rules
from urnkit.raffle._ticket_counts import (
    convert_to_units,
    format_ticket_count,
    is_within_digit_limit,
)

type Document = dict[str, Any]

RECEIPT_SECTIONS = {
    1: ("winners", "waitlist", "skipped"),
    2: ("winners", "waitlist", "skipped", "replaced"),
}
"""For each format version, the keys of a receipt whose values are lists of places."""

_BATCH_SIZE = 1000
_NEEDS_ESCAPE = re.compile(f'["\\\\{CONTROL_CHARACTER_RANGES}]')
_CANONICAL_TICKET_COUNT = re.compile(r"(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")

# In a schema, a dict matches an object with exactly its keys, of which EXTRA_COLUMNS are optional.
# A one-element list matches an array, of any length, whose items match that element.
_PLACE_SCHEMA = {"place": int, "entry": int, "name": str, "tickets": str}
_RULES_SCHEMAS = {
    1: {"k": int, "prizes": [str], "per_ticket": bool},
    2: {
        "title": str,
        "per_ticket": bool,
        "tiers": [str],
        "pools": [{"name": str, "k": int, "prizes": [str]}],
    },
}


def serialize_entries(entrants: Entrants) -> dict[str, bytes]:
    """Map each pool's name to its entry lines, exactly as they appear in the public list."""
    decimals = entrants.decimals
    format_units = cache(partial(format_ticket_count, decimals=decimals)) if decimals else str

    def serialize_batch(batch: slice) -> bytes:
        columns = [
            list(map(_escape_string, cells)) if _NEEDS_ESCAPE.search("".join(cells)) else cells
            for cells in (column[batch] for column in (entrants.names, *entrants.extras.values()))
        ]
        columns.insert(1, list(map(format_units, entrants.units[batch])))
        return ('["' + '"],\n["'.join(map('", "'.join, zip(*columns, strict=True))) + '"]').encode()

    return {
        pool: b",\n".join(
            serialize_batch(slice(start, min(start + _BATCH_SIZE, tier.stop)))
            for tier in tiers
            for start in tier[::_BATCH_SIZE]
        )
        for pool, tiers in entrants.pools.items()
    }


def serialize_list(
    rules: Rules, entrants: Entrants, pool_entries: Iterable[bytes]
) -> Iterator[bytes]:
    """Yield the canonical bytes of the public list in chunks. Their SHA-256 is the digest."""
    header = _format_header("list", rules.version)
    header += f'"rules": {_format_json(build_rules_document(rules))},\n'
    if rules.version > 1:
        header += f'"columns": {_format_json(["name", "tickets", *entrants.extras])},\n'
    yield f'{header}"entrants": [\n'.encode()
    for pool_index, entry_lines in enumerate(pool_entries):
        if pool_index:
            yield b",\n"
        yield entry_lines
    yield b"\n]}\n"


def serialize_receipt(receipt: Document) -> bytes:
    members = []
    for key, value in receipt.items():
        if isinstance(value, list) and value:
            members.append(f'"{key}": [\n' + ",\n".join(map(_format_json, value)) + "\n]")
        elif key != "version":
            members.append(f'"{key}": {_format_json(value)}')
    return (_format_header("receipt", receipt["version"]) + ",\n".join(members) + "}\n").encode()


def build_rules_document(rules: Rules) -> Document:
    if rules.version == 1:
        return {"k": rules.k, "prizes": list(rules.prizes), "per_ticket": rules.per_ticket}
    return {
        "title": rules.title,
        "per_ticket": rules.per_ticket,
        "tiers": list(rules.tiers),
        "pools": [
            {"name": pool.name, "k": pool.k, "prizes": list(pool.prizes)} for pool in rules.pools
        ],
    }


def _format_header(document_type: str, version: int) -> str:
    return f'{{"format": "urnkit-{document_type}", "version": {version},\n'


def _format_json(value: object) -> str:
    """Return canonical JSON. The digest must not depend on how the `json` module formats."""
    if isinstance(value, dict):
        members = (f'"{key}": {_format_json(item)}' for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_format_json, value)) + "]"
    return f'"{_escape_string(value)}"' if isinstance(value, str) else str(value).lower()


def _escape_string(text: str) -> str:
    return _NEEDS_ESCAPE.sub(
        lambda match: "\\" + match[0] if match[0] in '"\\' else f"\\u{ord(match[0]):04x}", text
    )


def parse_document(data: bytes, document_type: str) -> Document:
    """Decode a document and validate its version and schema.

    `document_type` is "list" or "receipt".
    """
    try:
        document = json.loads(data.decode("utf-8-sig"), object_pairs_hook=_reject_duplicate_keys)
    except (ValueError, RecursionError) as error:
        raise _make_corruption_error(document_type, f"it is not valid JSON ({error})") from None
    format_name = document.pop("format", None) if isinstance(document, dict) else None
    if format_name != f"urnkit-{document_type}":
        if format_name in ("urnkit-list", "urnkit-receipt"):
            actual_type = format_name.removeprefix("urnkit-")
            raise RaffleError(f"expected a {document_type}, but the file is a {actual_type}")
        raise RaffleError(f"the file is JSON, but not a {document_type} that urnkit wrote")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise _make_corruption_error(
            document_type, '"version" is missing or is not a positive whole number'
        )
    if version > FORMAT_VERSION:
        raise RaffleError(
            f"the file is a version {version} {document_type}, but this release reads only up to "
            f"version {FORMAT_VERSION}; upgrade urnkit"
        )
    schema = _build_schema(document_type, version)
    for key in [*schema, *document]:
        if key not in schema:
            raise _make_corruption_error(document_type, f'"{key}" is not a known field')
        if not _matches_schema(document.get(key), schema[key]):
            raise _make_corruption_error(document_type, f'"{key}" is missing or malformed')
    return dict(document)


def parse_rules(document: Document) -> Rules:
    rules = document["rules"]
    pools = tuple(
        Pool(pool.get("name", ""), pool["k"], tuple(pool["prizes"]))
        for pool in rules.get("pools", [rules])  # Version 1 has its one pool's fields in `rules`.
    )
    tiers = tuple(rules.get("tiers", ()))
    return Rules(pools, rules["per_ticket"], rules.get("title", ""), tiers, document["version"])


def parse_entrants(document: Document, rules: Rules) -> Entrants:
    """Validate and return a public list's entrants, unsorted: the digest covers their order."""
    headings, rows = document.get("columns", ["name", "tickets"]), document["entrants"]
    if headings != ["name", "tickets", *(key for key in EXTRA_COLUMNS if key in headings)]:
        raise _make_corruption_error("list", '"columns" is malformed')
    for entry, row in enumerate(rows, 1):
        if type(row) is not list or len(row) != len(headings) or set(map(type, row)) != {str}:
            raise _make_corruption_error(
                "list", f"entry {entry} must have one text for each of {', '.join(headings)}"
            )
    names, count_texts, *extra_columns = (
        [row[column_index] for row in rows] for column_index in range(len(headings))
    )
    for column in (names, *extra_columns, [rules.title]):
        if not _matches_schema(text := "".join(column), str) or "\n" in text:
            raise _make_corruption_error("list", "a name or title is not one line of valid text")
    unique_texts = list(dict.fromkeys(count_texts))
    for text in unique_texts:
        if not _CANONICAL_TICKET_COUNT.fullmatch(text) or not is_within_digit_limit(Decimal(text)):
            raise _make_corruption_error(
                "list", f"entry {count_texts.index(text) + 1} has an invalid ticket count"
            )
    units, decimals = convert_to_units(map(Decimal, unique_texts))
    units_by_text = dict(zip(unique_texts, units, strict=True))
    extras = dict(zip(headings[2:], extra_columns, strict=True))
    entrants = Entrants(names, [units_by_text[text] for text in count_texts], decimals, extras)
    _validate_group_order(entrants, rules)
    _validate_ticket_numbers(entrants)
    return entrants


def _validate_group_order(entrants: Entrants, rules: Rules) -> None:
    pool_ranks = {pool.name: rank for rank, pool in enumerate(rules.pools)}
    tier_ranks = {tier: rank for rank, tier in enumerate(rules.tiers or [""])}
    group_ranks = [
        (pool_ranks.get(pool, -1), tier_ranks.get(tier, -1)) for pool, tier, _ in entrants.groups
    ]
    if (
        list(entrants.pools) != [pool.name for pool in rules.pools]
        or len(tier_ranks) != max(1, len(rules.tiers))  # A tier is listed twice.
        or group_ranks != sorted(group_ranks)
        or any(-1 in ranks for ranks in group_ranks)
    ):
        raise _make_corruption_error(
            "list", "its entries are not in the order of its pools and tiers"
        )


def _validate_ticket_numbers(entrants: Entrants) -> None:
    ranges_by_index = []
    for index, text in enumerate(entrants.extras.get("number", ())):
        ranges = _ticket_ranges.parse_ticket_ranges(text)
        if not ranges or text != _ticket_ranges.format_ticket_ranges(ranges, ranges[0][2]):
            raise _make_corruption_error("list", f"entry {index + 1} has invalid ticket numbers")
        number_count, ticket_count = (
            _ticket_ranges.count_ticket_numbers(ranges),
            entrants.format_tickets(index),
        )
        if str(number_count) != ticket_count:
            raise _make_corruption_error(
                "list",
                f"entry {index + 1} has a ticket count of {ticket_count}, "
                f"but its ticket numbers make {number_count}",
            )
        ranges_by_index.append(ranges)
    for tiers in entrants.pools.values() if ranges_by_index else ():
        indices = [index for tier in tiers for index in tier]
        if duplicate := _ticket_ranges.find_duplicate_number(
            [ranges_by_index[index] for index in indices]
        ):
            number, first_owner, second_owner = duplicate
            raise _make_corruption_error(
                "list",
                f"entries {indices[first_owner] + 1} and {indices[second_owner] + 1} "
                f"both have ticket number {number}",
            )


def _build_schema(document_type: str, version: int) -> Document:
    schema = {"version": int, "rules": _RULES_SCHEMAS[version]}
    if document_type == "list":
        return schema | {"entrants": list} | ({"columns": [str]} if version > 1 else {})
    place_schema = _PLACE_SCHEMA | dict.fromkeys(EXTRA_COLUMNS if version > 1 else (), str)
    schema |= {"digest": str, "seed": str, "seed_sha256": str, "waitlist_length": int}
    return schema | {section: [place_schema] for section in RECEIPT_SECTIONS[version]}


def _matches_schema(value: Any, schema: Any) -> bool:
    if isinstance(schema, dict):
        return (
            isinstance(value, dict)
            and schema.keys() - EXTRA_COLUMNS <= value.keys() <= schema.keys()
            and all(_matches_schema(item, schema[key]) for key, item in value.items())
        )
    if isinstance(schema, list):
        return isinstance(value, list) and all(_matches_schema(item, schema[0]) for item in value)
    # A JSON escape can produce a lone surrogate, which cannot be encoded as UTF-8.
    return type(value) is schema and not (schema is str and re.search("[\ud800-\udfff]", value))


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Document:
    # With two "winners" keys, a person could read one while a program verifies the other.
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _make_corruption_error(document_type: str, problem: str) -> RaffleError:
    return RaffleError(f"the {document_type} is damaged: {problem}; get a new copy")
