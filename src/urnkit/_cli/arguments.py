"""Conversion of the command line to options, including a `Reading` for each file."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

from urnkit._cli.parser import build_file_parser, build_parser
from urnkit.raffle import Choice, Reading


def parse_arguments(argv: Sequence[str]) -> Namespace:
    """Parse `argv`, adding `reading` for all files and `readings_by_file` for each --for FILE."""
    argv = [
        token
        for argument in argv
        for token in (argument.split("=", 1) if argument.startswith("--for=") else [argument])
    ]
    section_starts = [
        index for index, token in enumerate(argv[:-1]) if token == "--for" and argv[0] == "read"
    ]
    shared_arguments = argv[: min(section_starts, default=len(argv))]
    options_by_file: dict[str, Namespace] = {}
    for start, stop in pairwise([*section_starts, len(argv)]):
        file, *file_arguments = argv[start + 1 : stop] or [""]
        options_by_file[file], unrecognized_arguments = build_file_parser().parse_known_args(
            file_arguments, options_by_file.get(file, Namespace())
        )
        shared_arguments += unrecognized_arguments
    options = build_parser().parse_args(shared_arguments)
    options.reading = Reading(**_extract_reading_fields(options))
    options.readings_by_file = {
        file: _apply_file_options(options.reading, file_options)
        for file, file_options in options_by_file.items()
    }
    return options


def _extract_reading_fields(options: Namespace) -> dict[str, Any]:
    """Return the `Reading` fields that `options` sets to a value other than the default."""
    values = {field.name: getattr(options, field.name, None) for field in fields(Reading)}
    defaults = vars(Reading())
    return {
        field: value for field, value in values.items() if value not in (None, [], defaults[field])
    }


def _apply_file_options(shared: Reading, file_options: Namespace) -> Reading:
    """Return one file's `Reading`: its columns override `shared`, and its rows and filters add."""
    overrides = _extract_reading_fields(file_options)
    if Reading(**overrides)._count_ticket_options():
        no_columns: dict[str, Any] = dict.fromkeys(
            ("weight", "numbers", "first_number", "last_number")
        )
        shared = replace(shared, **no_columns, equal=False, per_row=False)
    identity_columns = {field: overrides.pop(field) for field in overrides.keys() & {"name", "id"}}
    return replace(shared, **identity_columns).answered(Choice("", **overrides))
