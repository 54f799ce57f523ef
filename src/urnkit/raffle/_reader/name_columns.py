"""Selection of the columns that hold the entrant's name and e-mail address."""

import re
from itertools import chain, islice

from urnkit.raffle._errors import Choice, RaffleError
from urnkit.raffle._formatting import quote_text
from urnkit.raffle._normalization import EMAIL_PATTERN, fold_case, normalize_words
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.patterns import NAME_ROLES, Role, holds_for_most, matches_pattern
from urnkit.raffle._reader.table import (
    CellType,
    Column,
    EntryTable,
    get_option_values,
    join_columns,
    join_labels,
)

type Candidates = list[list[Column]]
"""Each candidate is one column, or a first-name column and a last-name column."""
_MAX_CANDIDATE_COUNT = 9
_MAX_CHOICE_COUNT = 12
_NON_NAME_ROLES = (Role.STATUS, Role.NOTE, Role.PURCHASE)
_ACCOUNT_ID = re.compile(r"(?=.*\d)(?=.*\D)[0-9A-Za-z]{25,}")  # Such as a wallet address.
# A name may start with a digit, as in "4th Scouts". A date does not match, because digits follow
# its month.
_NAME_WITH_LEADING_NUMBER = re.compile(r"\d+\w* (?!(?i:ticket))\D{3,}")


def assign_columns(table: EntryTable) -> None:
    """Assign the columns that the options specify, and infer the name and e-mail columns."""
    reading, find_columns = table.reading, table.find_columns
    table.name_columns = find_columns(reading.name, "--name")
    table.id_columns = find_columns(reading.id, "--id")
    table.weight_columns = find_columns(reading.weight, "--weight")
    table.weight_columns += find_columns(reading.numbers, "--numbers")
    table.pool_columns = find_columns(reading.by, "--by")
    table.tier_columns = find_columns(reading._get_tier_columns(), "--tier")
    reserved = find_columns(reading.ignore, "--ignore")
    reserved += table.pool_columns + table.tier_columns + table.key_columns
    available = [
        column
        for column in table.columns
        if column.cell_type is not CellType.EMPTY and column not in reserved
    ]
    table.address_columns = [
        column
        for column in available
        if _has_addresses(column) and not (table.key_columns and column in table.name_columns)
    ]
    if available == table.weight_columns and reading.numbers is not None:
        # If the file has only ticket numbers, they also serve as the names.
        table.name_columns = table.name_columns or table.weight_columns
    if not table.name_columns:
        non_weight = [column for column in available if column not in table.weight_columns]
        table.name_columns = _select_name_columns(table, non_weight or available)
    if table.address_columns and not table.id_columns:
        table.email_columns = _select_email_columns(table, available)
        if id_columns := find_columns(table.reading.id, "--id"):
            table.id_columns, table.email_columns = id_columns, []
    assigned = table.name_columns + table.email_columns + table.weight_columns
    table.other_columns = [column for column in available if column not in assigned]


def _select_name_columns(table: EntryTable, columns: list[Column]) -> list[Column]:
    """Return the only candidate, or else add an ambiguity and return its provisional answer."""
    accounts = _to_candidates(list(filter(_has_account_ids, columns)))
    if not (
        candidates := (_find_name_candidates(table, columns) or accounts)[:_MAX_CANDIDATE_COUNT]
    ):
        raise RaffleError("no column has names; pass --name with the column of the entrants")
    first, is_advisory = candidates[0], _are_equivalent(candidates)
    # Without a heading for names, only full names that do not repeat outrank the accounts.
    if (
        accounts
        and not (first[0].role in NAME_ROLES or table.address_columns)
        and (not _has_full_names(first[0]) or _count_distinct(first) < _count_distinct(accounts[0]))
    ):
        others = [other for other in candidates if other[0].cell_type is CellType.TEXT]
        candidates = accounts[:3] + [other for other in others if other not in accounts]
    if _are_equivalent(candidates):
        return candidates[0]
    best, is_clear = _rank_candidates(table, candidates)
    is_clear &= bool(table.header_row) or best in accounts
    # A column that repeats a value for what another column distinguishes would merge people.
    is_clear &= 2 * _count_distinct(best) > max(map(_count_distinct, candidates))
    alternatives = _to_candidates(list(filter(_could_hold_entrants, columns)))
    choices = _make_choices("name", candidates + alternatives)
    cause = "which column has the entrants?"
    if _has_repeated_heading(candidates):
        cause += " If there are tables side by side, put one below the other."
    is_advisory &= first in candidates
    table.add_ambiguity(
        cause,
        choices,
        choices[candidates.index(best)] if is_clear else None,
        fallback_index=candidates.index(first if is_advisory else best),
        is_advisory=is_advisory,
    )
    return table.find_columns(table.reading.name, "--name")


def _select_email_columns(table: EntryTable, columns: list[Column]) -> list[Column]:
    """Return the address column that identifies people. Add an ambiguity if several could."""
    if _are_equivalent(candidates := _to_candidates(table.address_columns[:_MAX_CANDIDATE_COUNT])):
        return candidates[0]
    best, is_clear = _rank_candidates(table, candidates)
    if table.has_explicit_columns():
        return best
    names = _sample_rows(table.name_columns)

    def count_merged_names(candidate: list[Column]) -> int:
        pairs = {pair for pair in zip(_sample_rows(candidate), names, strict=True) if pair[0]}
        return len(pairs) - len({address for address, _ in pairs})

    is_clear &= count_merged_names(best) == min(map(count_merged_names, candidates))
    id_columns = [column for column in columns if column.role in (Role.PERSON_ID, Role.USERNAME)]
    choices = _make_choices("id", [*candidates, *_to_candidates(id_columns), table.name_columns])
    best_index = candidates.index(best)
    proposed = choices[best_index] if is_clear else None
    table.add_ambiguity("which column identifies each person?", choices, proposed, best_index)
    return best


def _find_name_candidates(table: EntryTable, columns: list[Column]) -> Candidates:
    """Return the candidates from the first of the rules below that applies to any column."""
    text_columns = [
        column
        for column in columns
        if column.cell_type is CellType.TEXT
        or holds_for_most(_NAME_WITH_LEADING_NUMBER.fullmatch, column.sample)
    ] or [column for column in columns if column.cell_type is CellType.BOOLEAN]
    name_like_columns = [
        column
        for column in text_columns
        if (column.role is None or matches_pattern(patterns.AGENT_HEADING, column.heading))
        and holds_for_most(_resembles_name, column.sample)
    ]
    full_name_columns = list(filter(_has_full_names, name_like_columns))
    # The only column holds the names, regardless of its heading.
    if text_columns and len(table.columns) == 1:
        return [text_columns]
    # A heading indicates names. "Name" refers to the entrant, but with "Student name" the entrant
    # may be in another column.
    if by_heading := _find_candidates_by_heading(text_columns):
        is_entrant = all(
            column.role != Role.PERSON
            and matches_pattern(patterns.ENTRANT_NAME_HEADING, column.heading)
            for column in by_heading[0]
        )
        if len(by_heading[0]) > 1 or _has_full_names(by_heading[0][0]):
            return by_heading + _to_candidates([] if is_entrant else full_name_columns)
        return by_heading + _to_candidates(full_name_columns if is_entrant else name_like_columns)
    # Without a header, the name starts in the first text column. It may continue in the second,
    # unless a number or an address follows the first.
    if text_columns and not table.header_row:
        next_number = text_columns[0].number + 1
        precedes_non_text = any(
            column.number == next_number and column not in text_columns for column in columns
        )
        if text_columns[1:] and not precedes_non_text:
            return [*_to_candidates(text_columns), text_columns[:2]]
        return [text_columns[:1]]
    # Usernames or team names.
    alias_columns = [column for column in columns if column.role in (Role.USERNAME, Role.NAME)]
    alias_columns += [
        column for column in text_columns if matches_pattern(r".+ name", column.heading)
    ]
    if alias_columns:
        return _to_candidates(alias_columns + full_name_columns)
    # In a file with addresses or IDs, other text may be form answers, which must not be published.
    if identity_columns := table.address_columns or table.id_columns:
        return _to_candidates(name_like_columns + identity_columns)
    remaining = text_columns or [
        column for column in columns if column.role is not Role.TICKET_COUNT
    ]
    remaining = [
        column
        for column in remaining
        if column.role not in _NON_NAME_ROLES and column.cell_type != CellType.BOOLEAN
    ]
    return _to_candidates(remaining + name_like_columns)


def _are_equivalent(candidates: Candidates) -> bool:
    first, *others = candidates
    return all(
        all(map(list.__eq__, join_columns(first), join_columns(other), strict=False))
        for other in others
    )


def _rank_candidates(table: EntryTable, candidates: Candidates) -> tuple[list[Column], bool]:
    """Return the candidate with the best score, and whether no other has the same score."""
    empty_counts = [len(table.find_empty_rows(columns)) for columns in candidates]
    scores = [
        _compute_name_score(columns[0]) - 2 * (empty_count > min(empty_counts))
        for columns, empty_count in zip(candidates, empty_counts, strict=True)
    ]
    is_unique = scores.count(max(scores)) == 1 and not _has_repeated_heading(candidates)
    return candidates[scores.index(max(scores))], is_unique


def _has_repeated_heading(candidates: Candidates) -> bool:
    return candidates[0][0].heading == candidates[1][0].heading != ""


def _make_choices(field: str, candidates: Candidates) -> list[Choice]:
    """Return a choice that sets `field` of `Reading` for each distinct candidate."""
    choices = []
    for columns in dict.fromkeys(map(tuple, candidates)):
        example = quote_text(" ".join(column.sample[0] for column in columns if column.sample))
        answer = {field: get_option_values(columns)}
        choices.append(Choice(f"{join_labels(columns)}: {example}", **answer))
    return choices[:_MAX_CHOICE_COUNT]


def _sample_rows(columns: list[Column]) -> list[str]:
    return list(map(fold_case, islice(chain.from_iterable(join_columns(columns)), 100)))


def _count_distinct(columns: list[Column]) -> int:
    return len(set(_sample_rows(columns)))


def _could_hold_entrants(column: Column) -> bool:
    """Return whether to offer `column` for the names, although no rule selects it."""
    if column.role is Role.ATTRIBUTE:  # A team or a company may be the entrant.
        is_location = matches_pattern(patterns.LOCATION_HEADING, column.heading)
        if is_location or 2 * len(set(column.sample)) <= len(column.sample):
            return False
    is_agent = matches_pattern(patterns.AGENT_HEADING, column.heading)
    has_text = column.cell_type in (CellType.TEXT, CellType.EMAIL) or _has_account_ids(column)
    return has_text and (is_agent or column.role not in _NON_NAME_ROLES)


def _has_account_ids(column: Column) -> bool:
    return column.role is not Role.PURCHASE and holds_for_most(_ACCOUNT_ID.fullmatch, column.sample)


def _compute_name_score(column: Column) -> int:
    return (
        matches_pattern(patterns.LIKELY_ENTRANT_HEADING, column.heading)
        + _has_full_names(column)
        + (column.role is Role.FIRST_NAME)
        + 2 * _has_account_ids(column)
        - (len(set(column.sample)) == 1)
        - 2 * matches_pattern(patterns.UNLIKELY_ENTRANT_HEADING, column.heading)
    )


def _find_candidates_by_heading(columns: list[Column]) -> Candidates:
    first_names = [column for column in columns if column.role is Role.FIRST_NAME]
    last_names = [column for column in columns if column.role is Role.LAST_NAME]
    full_names = [column for column in columns if column.role in (Role.NAME, Role.PERSON)]
    if bool(first_names) != bool(last_names):
        # With only "Vorname" or only "Surname", the column "Name" holds the other part.
        qualifier = _get_heading_qualifier((first_names or last_names)[0])
        complements = [
            column for column in full_names if _get_heading_qualifier(column) == qualifier
        ]
        first_names, last_names = first_names or complements, last_names or complements
        full_names = [column for column in full_names if column not in complements]
    if len(first_names) != len(last_names):
        return _to_candidates(full_names + first_names + last_names)
    # Under a heading in a non-Latin script, the last name comes first.
    pairs = [
        [first, last] if normalize_words(last.heading).isascii() else [last, first]
        for first, last in zip(first_names, last_names, strict=True)
    ]
    return pairs + _to_candidates(full_names)


def _to_candidates(columns: list[Column]) -> Candidates:
    return [[column] for column in dict.fromkeys(columns)]


def _get_heading_qualifier(column: Column) -> list[str]:
    """Return the words that say whose name it is: ["billing"] for "Billing first name"."""
    heading = normalize_words(column.heading)
    return re.sub(rf"\b({patterns.NAME_PART_WORDS})\b", "", heading).split()


def _has_addresses(column: Column) -> bool:
    if column.role is Role.EMAIL:
        return any(map(EMAIL_PATTERN.search, column.sample))
    return column.cell_type is CellType.EMAIL and column.role not in (Role.NOTE, Role.ATTRIBUTE)


def _resembles_name(cell: str) -> bool:
    word_count = len(cell.split())
    is_alphabetic = len(cell) > 1 and cell[0].isalpha() and not any(map(str.isdigit, cell))
    return is_alphabetic and (1 < word_count < 5 or (word_count == 1 and not cell.islower()))


def _has_full_names(column: Column) -> bool:
    """Return whether most cells have several words, the first and last in the same letter case.

    This excludes cells such as "Rex" and "Big mug".
    """
    return holds_for_most(
        lambda cell: " " in cell and cell[0].islower() == cell.split()[-1].islower(), column.sample
    )
