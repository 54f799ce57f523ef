"""Construction of each subcommand's `Report`."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any
lazy from pathlib import Path

from urnkit._cli.output import Report
from urnkit._cli.review_text import format_piped_review
from urnkit.raffle import Odds, Raffle, Result, Review, Verdict
from urnkit.raffle._allocation import format_place
from urnkit.raffle._entrants import Entrant
from urnkit.raffle._formatting import escape_control_characters

_COLUMN_ORDER = ("pool", "place", "label", "number", "tier", "tickets", "prize", "result", "chance")


def build_draw_report(result: Result, notes: Sequence[str], page_path: str | None) -> Report:
    extras = result.raffle.entrants.extras
    records = _build_place_records(result, "winners") + _build_place_records(result, "waitlist")
    if "pool" in extras:
        pool_ranks = {pool: rank for rank, pool in enumerate(result.raffle.entrants.pools)}
        records.sort(key=lambda record: pool_ranks[record["pool"]])
    visible_columns = _get_entrant_columns(result.raffle) | {"place"}
    visible_columns |= {"prize"} if result.raffle.rules.prizes else set()
    visible_columns |= {"result"} if result.waitlist else set()
    # The plain format has only the winners' names, without their pools or ticket numbers.
    winner_details = _format_places(result, "winners") if extras else []
    notes = [*notes, *result.notes, *result.forfeits()]
    if _hides_addresses(result.raffle, result.winners + result.waitlist):
        notes.append(
            "to see e-mail addresses, run this again with --show-emails and the same --seed"
        )
    if page_path is not None:
        reveal_url = f"{Path(page_path).absolute().as_uri()}#reveal"
        notes.append(f"wrote {page_path}; to show one winner at a time, open {reveal_url}")
    return Report(
        records=records,
        build_json=lambda: _build_result_json(result),
        plain_lines=(escape_control_characters(winner.label) for winner in result.winners),
        table_columns=[key for key in _COLUMN_ORDER if key in visible_columns],
        plain_stderr_lines=winner_details + _format_places(result, "waitlist"),
        footer=_format_draw_identifiers(result),
        notes=notes,
    )


def build_odds_report(raffle: Raffle, all_odds: Sequence[Odds], notes: Sequence[str]) -> Report:
    if _hides_addresses(raffle, all_odds):
        notes = [*notes, "to see e-mail addresses, add --show-emails"]
    extras = list(raffle.entrants.extras)
    keys = ("name", "tickets", "chance", "entry", "label", *extras)
    records = [dict(zip(keys, values, strict=True)) for values in map(attrgetter(*keys), all_odds)]
    visible_columns = _get_entrant_columns(raffle) | {"chance"}

    def format_line(odds: Odds) -> str:
        line = f"{escape_control_characters(odds.label)}\t{odds.tickets:f}\t{odds.chance:.12g}"
        for key in extras:
            line += f"\t{escape_control_characters(getattr(odds, key))}"
        return line

    return Report(
        records=records,
        build_json=lambda: records,
        plain_lines=map(format_line, all_odds),
        table_columns=[key for key in _COLUMN_ORDER if key in visible_columns],
        notes=notes,
    )


def build_review_report(review: Review, notes: Sequence[str]) -> Report:
    extras = review.entry_list.entrants.extras if review.entry_list else {}
    keys = ("name", "tickets", "entry", "label", *extras)

    def build_json() -> dict[str, Any]:
        ambiguities = [
            {
                "cause": ambiguity.cause,
                "choices": [
                    {"meaning": choice.meaning, "options": choice.options}
                    for choice in ambiguity.choices
                ],
                "proposed": ambiguity.proposed,
            }
            for ambiguity in review.doubts
        ]
        entrants = [{key: getattr(entrant, key) for key in keys} for entrant in review.entrants]
        return {
            "entrants": entrants,
            "doubts": ambiguities,
            "columns": review.columns,
            "notes": review.notes,
            "fault": review.fault,
        }

    lines = map(escape_control_characters, format_piped_review(review))
    return Report([], build_json, lines, notes=notes, exit_status=2 if review.doubts else 0)


def build_commit_report(raffle: Raffle, path: str, notes: Sequence[str]) -> Report:
    record = {"digest": raffle.digest}
    notes = [*notes, f"wrote the list to {path}, with the rules {raffle.rules}"]
    return Report([record], lambda: record, [raffle.digest], notes=notes)


def build_verdict_report(verdict: Verdict, notes: Sequence[str]) -> Report:
    result = verdict.result
    lines = ["FAILED: the receipt does not agree", *verdict.differences, *verdict.cautions]
    if result and verdict:
        headline = "OK: the receipt agrees with the list and the seed"
        lines = [f"{headline}, but", *verdict.cautions] if verdict.cautions else [headline]
        lines += _format_draw_identifiers(result)
        lines += _format_places(result, "winners") + _format_places(result, "waitlist")
    summary = {
        "ok": bool(verdict),
        "differences": verdict.differences,
        "cautions": verdict.cautions,
    }
    return Report(
        records=[{"ok": bool(verdict), "finding": line} for line in lines],
        build_json=lambda: summary | (_build_result_json(result) if result else {}),
        plain_lines=map(escape_control_characters, lines),
        notes=notes,
        exit_status=0 if verdict else 1,
    )


def _get_entrant_columns(raffle: Raffle) -> set[str]:
    """Return the table columns that describe an entrant."""
    entrants = raffle.entrants
    return {*entrants.extras, *(() if entrants.is_nameless else ("label", "tickets"))}


def _hides_addresses(raffle: Raffle, shown: Iterable[Entrant]) -> bool:
    """Return whether --show-emails would change the label of any entrant in `shown`."""
    entrants = raffle.entrants
    # Only a label with a masked address or a qualifier can change; testing that first is faster.
    return not entrants.shows_addresses and any(
        entrants.has_hidden_address(entrant.entry - 1)
        for entrant in shown
        if entrants.has_masked_addresses or entrant.label != entrant.name
    )


def _format_draw_identifiers(result: Result) -> list[str]:
    title = result.raffle.rules.title
    lines = [f"seed: {result.seed}", f"digest: {result.digest}"]
    return [f"title: {title}", *lines] if title else lines


def _format_places(result: Result, section: str) -> list[str]:
    lines = []
    for place in getattr(result, section):
        number = f", number {place.number}" if place.number not in (None, place.label) else ""
        prize = f" ({place.prize})" if place.prize else ""
        lines.append(
            f"{section.removesuffix('s')}, {format_place(place)}: {place.label}{number}{prize}"
        )
    return lines


def _build_place_records(result: Result, section: str) -> list[dict[str, Any]]:
    keys = ("place", "name", "tickets", "prize", "entry", "label")
    return [
        {key: getattr(place, key) for key in keys}
        | {"result": section.removesuffix("s")}
        | {key: getattr(place, key) for key in result.raffle.entrants.extras}
        for place in getattr(result, section)
    ]


def _build_result_json(result: Result) -> dict[str, Any]:
    sections = {
        section: _build_place_records(result, section)
        for section in ("winners", "waitlist", "skipped", "replaced")
    }
    return sections | {
        "seed": result.seed,
        "digest": result.digest,
        "title": result.raffle.rules.title,
    }
