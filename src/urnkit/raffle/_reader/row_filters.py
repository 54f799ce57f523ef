"""Selection of the eligible rows: first by --where, then by the values of the other columns."""

import re
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import chain, compress, islice
from operator import not_

from urnkit.raffle._errors import Choice, OptionError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import (
    find_fuzzy_matches,
    fold_case,
    fold_case_all,
    make_comparison_key,
)
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.bundles import select_ticket_products
from urnkit.raffle._reader.duplicates import is_form_export
from urnkit.raffle._reader.non_entry_rows import flag_error_cells
from urnkit.raffle._reader.patterns import (
    Role,
    has_warning_word,
    holds_for_most,
    is_boolean,
    make_search_pattern,
    matches_pattern,
)
from urnkit.raffle._reader.refunds import resolve_refunds
from urnkit.raffle._reader.table import CellType, Column, EntryTable, join_columns
from urnkit.raffle._reader.timestamps import find_time_column, parse_timestamps

type EligibilityByValue = dict[str, bool | None]
"""Whether each distinct value of a column makes a row eligible. None means unknown."""
_MAX_STATUS_COUNT = 20
_MIN_REGION_COUNT = 5
_ZERO_AMOUNT = re.compile(r"\W*0[0.,]*\W*")


def apply_where(table: EntryTable) -> None:
    conditions: dict[tuple[Column, bool], dict[str, str]] = defaultdict(dict)
    for heading, must_equal, value in table.reading._parse_conditions():
        column = table.find_columns(heading, "--where")[0]
        conditions[column, must_equal][make_comparison_key(value)] = value
    flag_error_cells(table, (column for column, _ in conditions))
    mask = [True] * len(table.row_numbers)
    for (column, must_equal), values in conditions.items():
        cells = column.get_cells()
        keys = fold_case_all(cells)
        unmatched_values = [values[key] for key in sorted(values.keys() - set(keys))]
        for value, cell in find_fuzzy_matches(unmatched_values, dict.fromkeys(cells)):
            raise OptionError(
                f"--where: no row has {quote_text(value)} in {column.label}, but one has "
                f"{quote_text(cell)}; spell the value as in the file, or leave it out"
            )
        table.other_notes += [
            f"no row has {quote_text(value)} in {column.label}" for value in unmatched_values
        ]
        mask = [
            keep and (key in values) == must_equal for keep, key in zip(mask, keys, strict=True)
        ]
        if not any(mask):
            actual_values = _format_values(list(dict.fromkeys(cells)))
            raise OptionError(f"--where leaves no entries; {column.label} has {actual_values}")
    is_status_filter = any(
        column.role is Role.STATUS or column.cell_type is CellType.BOOLEAN
        for column, _ in conditions
    )
    labels = " and ".join(dict.fromkeys(column.label for column, _ in conditions))
    _apply_filter(table, mask, f"--where on {labels}", is_status_filter=is_status_filter)


def resolve_statuses(table: EntryTable) -> None:
    """Drop the rows that are known to be ineligible, and ask about values of unknown meaning."""
    conditions = [
        (table.find_columns(heading, "--where")[0], must_equal)
        for heading, must_equal, _ in table.reading._parse_conditions()
    ]
    region_columns = [column for column in table.other_columns if _has_regions(table, column)]
    for column in region_columns if region_columns and table.request_correction() else ():
        column.role = Role.ATTRIBUTE  # It now distinguishes people of the same name.
    exempt_columns = [column for column, must_equal in conditions if must_equal] + table.id_columns
    status_pool_columns = [column for column in table.pool_columns if column.role is Role.STATUS]
    eligibility_by_column = {
        column: _classify_values(table, column)
        for column in table.other_columns + status_pool_columns
        if column not in exempt_columns and column not in region_columns
    }
    table.filter_columns = {column for column, _ in conditions}
    table.filter_columns |= {
        column for column in eligibility_by_column if column.role is Role.STATUS
    }
    for column, eligibility in eligibility_by_column.items():
        if ineligible := {value for value in eligibility if eligibility[value] is False}:
            quoted_values = sorted(map(quote_text, ineligible))
            reason = f"{column.label} is {format_truncated_list(quoted_values, 3)}"
            if any(mask := [cell not in ineligible for cell in column.get_cells()]):
                _apply_filter(table, mask, reason, is_status_filter=True)
            else:
                table.add_ambiguity(f"no row counts: {reason}", [_make_ignore_choice(column)], None)
    resolve_refunds(table)
    unclassified_columns = []
    for column, eligibility in eligibility_by_column.items():
        if not eligibility and _may_affect_eligibility(table, column):
            values = column.count_values()
            if _is_product_column(column) and (
                ticket_products := select_ticket_products(table, values)
            ):
                eligibility = {value: value in ticket_products or None for value in values}
            elif any(
                matches_pattern(patterns.NEGATIVE_WORDS, value)
                for value in list(values)[:_MAX_STATUS_COUNT]
            ):
                eligibility = dict.fromkeys(values)
            else:
                unclassified_columns.append(column)
        if None in eligibility.values():
            _add_value_ambiguity(table, column, eligibility)
    varying_columns = [column for column in unclassified_columns if len(column.count_values()) > 1]
    if varying_columns and not (table.reading.ignore_rest or table.has_explicit_columns()):
        _add_column_ambiguity(table, varying_columns)


def _apply_filter(
    table: EntryTable, mask: list[bool], reason: str, *, is_status_filter: bool
) -> None:
    """Filter `table` by `mask`, and flag the earlier rows of anyone whose last row is dropped.

    People resubmit a form in order to withdraw, so their earlier row must not count silently.
    """
    superseded_rows = []
    if is_status_filter and not all(mask) and is_form_export(table):
        id_columns = table.id_columns or table.name_columns + table.email_columns
        ids = fold_case_all(list(chain(*join_columns(id_columns))))
        mixed_ids = set(compress(ids, mask)).intersection(compress(ids, map(not_, mask)))
        indices = {index for index, person_id in enumerate(ids) if person_id in mixed_ids}
        for timestamps in parse_timestamps(table, find_time_column(table), indices):
            order = sorted(indices)
            if len(timestamps) == len(indices):
                order.sort(key=timestamps.__getitem__)
            last_index_by_id = {ids[index]: index for index in order}
            superseded_rows += [
                table.row_numbers[index]
                for index in order
                if not mask[last_index_by_id[ids[index]]]
            ]
    table.filter_rows(mask, reason)
    table.flag_rows(superseded_rows, "the same person sent a later entry, which does not count")


def _classify_values(table: EntryTable, column: Column) -> EligibilityByValue:
    """Classify the values of `column`, or return {} if it has no status or warning word."""
    if column.role is Role.STATUS:
        return _classify_statuses(table, column)
    is_form_answer = patterns.FORM_QUESTION.search(column.heading) is not None
    chunks = column.chunks if _may_be_categorical(table, column) else []
    if not any(has_warning_word(chunk, is_form_answer) for chunk in chunks):
        return {}
    warnings = {value for value in column.count_values() if has_warning_word(value, is_form_answer)}
    if matches_pattern(patterns.IRRELEVANT_HEADING, column.heading):
        # A shipment may be pending while its order is valid.
        warnings = {
            value for value in warnings if matches_pattern(patterns.MENTIONS_INELIGIBILITY, value)
        }
    return {value: value not in warnings or None for value in column.count_values()}


def _classify_statuses(table: EntryTable, column: Column) -> EligibilityByValue:
    values, heading = column.count_values(), column.heading
    is_negated = matches_pattern(make_search_pattern(patterns.NEGATIVE_WORDS), heading)
    is_flag = matches_pattern(patterns.FLAG_HEADING, heading)
    is_payment = matches_pattern(patterns.PAYMENT_HEADING, heading)
    # If the file has a status column, an amount of 0 is a free ticket.
    allows_zero = any(matches_pattern(".*status", other.heading) for other in table.columns)
    allows_zero = allows_zero or all(map(_ZERO_AMOUNT.fullmatch, values))

    @cache
    def classify_value(value: str) -> bool | None:
        if matches_pattern(patterns.INELIGIBLE_STATUS, value):
            return False
        if is_flag and is_boolean(value):
            return matches_pattern(patterns.YES, value) != is_negated
        if is_negated:
            if not value or _ZERO_AMOUNT.fullmatch(value) or matches_pattern(patterns.NO, value):
                return True
            # A refund date makes a row ineligible, but a refund amount may be a partial refund.
            return False if is_flag and patterns.DATE.match(value) else None
        if is_payment and patterns.is_data_value(value) and value[0] != "-":
            return not _ZERO_AMOUNT.fullmatch(value) or allows_zero or None
        return matches_pattern(patterns.ELIGIBLE_STATUS, value) or None

    # Replacing digits lets dates and amounts of the same format share a cache entry.
    return {
        value: classify_value(re.sub("[2-9]", "2", value) if len(value) > 4 else value)
        for value in values
    }


def _may_affect_eligibility(table: EntryTable, column: Column) -> bool:
    """Return whether `column` divides the rows into categories, some possibly ineligible."""
    heading = column.heading
    is_irrelevant = matches_pattern(patterns.IRRELEVANT_HEADING, heading)
    if is_irrelevant or column.role in (Role.TICKET_COUNT, Role.TICKET_NUMBER):
        return False
    is_product = _is_product_column(column) and matches_pattern(patterns.PRODUCT_HEADING, heading)
    is_unknown = not (
        patterns.is_known_heading(heading) or matches_pattern(patterns.OPEN_QUESTION, heading)
    )
    is_form_answer = patterns.FORM_QUESTION.search(heading) is not None
    # A date or amount in only some rows may be a leaving date or a debt, unlike a phone number.
    is_attribute = column.role is Role.ATTRIBUTE and not holds_for_most(
        patterns.DATE.match, column.sample
    )
    has_unknown_values = is_unknown and column.cell_type is CellType.DATA_VALUE
    may_mark_rows = has_unknown_values and not (is_form_answer or is_attribute)
    if may_mark_rows and table.find_empty_rows([column]):
        return True
    has_many_values = len(set(column.sample)) > _MAX_STATUS_COUNT
    if not _may_be_categorical(table, column) or (has_many_values and not is_product):
        return False
    row_counts = Counter[str]()
    for value, row_count in column.count_values().items():
        row_counts[fold_case(value)] += row_count
    values = list(filter(None, row_counts))
    # A status column has few values, shared among rows. A blank form answer is not a status.
    has_shared_value = any(
        row_count > 1 if value else not is_form_answer for value, row_count in row_counts.items()
    )
    status_pattern = f"{patterns.ELIGIBLE_STATUS}|{patterns.PAST_PARTICIPLE}"
    is_status = has_shared_value or any(matches_pattern(status_pattern, value) for value in values)
    is_yes_or_no = column.role is not Role.NOTE and all(
        matches_pattern(patterns.YES_OR_NO, value) for value in values
    )
    mentions_raffle = any(matches_pattern(patterns.MENTIONS_RAFFLE, value) for value in values)
    is_product |= mentions_raffle and (_is_product_column(column) or column.role is None)
    has_other_products = is_product and len(select_ticket_products(table, values)) < len(values)
    return len(row_counts) > 1 and (
        (is_unknown and is_status) or is_yes_or_no or has_other_products
    )


def _is_product_column(column: Column) -> bool:
    return column.role is Role.PURCHASE and column.cell_type is CellType.TEXT


def _may_be_categorical(table: EntryTable, column: Column) -> bool:
    has_codes = (
        column.cell_type is CellType.DATA_VALUE
        and any(cell[0].isalpha() for cell in column.sample)
        and not holds_for_most(patterns.DATE.match, column.sample)
    )
    is_binary = table.header_row > 0 and set(column.sample) == {"0", "1"}
    return column.cell_type in (CellType.TEXT, CellType.BOOLEAN) or has_codes or is_binary


def _may_have_regions(column: Column) -> bool:
    """Return whether the heading means both "region" and "status", and no value is a status."""
    if not matches_pattern(patterns.STATE_HEADING, column.heading):
        return False
    values = list(filter(None, column.count_values()))
    statuses = f"{patterns.ELIGIBLE_STATUS}|{patterns.MENTIONS_INELIGIBILITY}|{patterns.YES_OR_NO}"
    return not (
        any(matches_pattern(statuses, value) or has_warning_word(value) for value in values)
        # Some regions, such as Colorado, have the same endings.
        or holds_for_most(partial(matches_pattern, patterns.IBERIAN_STATUS), values)
    )


def _has_regions(table: EntryTable, column: Column) -> bool:
    """Return whether a "State" column is part of a postal address rather than a status.

    That requires codes such as NY, more values than a status has, a location in an adjacent
    column, or --ignore-rest.
    """
    if not matches_pattern(patterns.STATE_HEADING, column.heading):
        return False
    if all(len(cell) == 2 and not is_boolean(cell) for cell in column.sample):
        return True
    adjacent_columns = table.columns[max(column.number - 2, 0) : column.number + 1]
    return _may_have_regions(column) and (
        len(set(map(fold_case, column.sample))) >= _MIN_REGION_COUNT
        or any(
            matches_pattern(patterns.LOCATION_HEADING, other.heading) for other in adjacent_columns
        )
        or table.reading.ignore_rest
    )


def _add_value_ambiguity(
    table: EntryTable, column: Column, eligibility: EligibilityByValue
) -> None:
    """Ask which values of `column` are eligible, if any remaining value is unknown."""
    row_counts = column.count_values()
    eligible = [value for value in row_counts if eligibility[value]]
    if not (unknown := [value for value in row_counts if eligibility[value] is None]):
        return
    has_few_unknowns = bool(eligible) and len(unknown) < _MAX_STATUS_COUNT
    preferred_subsets = [eligible, *([*eligible, value] for value in unknown[:4])]
    choices = _make_filter_choices(column, preferred_subsets if has_few_unknowns else [])
    # Ignoring the column would restore the rows that it has already made ineligible.
    if False in eligibility.values() and len(row_counts) <= 6:
        choices.append(_make_where_choice(column, list(row_counts), row_counts))
    elif _may_have_regions(column):
        # Unlike --ignore, this keeps the column for distinguishing people of the same name.
        choices.append(Choice("every row, because these are regions", ignore_rest=True))
    else:
        choices.append(_make_ignore_choice(column))
    row_number = table.row_numbers[min(map(column.get_cells().index, unknown[:9]))]
    is_product_list = (
        _is_product_column(column) and has_few_unknowns and not any(map(has_warning_word, unknown))
    )
    cause = f"row {row_number}: which rows count? {_format_value_counts(column)}"
    table.add_ambiguity(cause, choices, choices[0] if is_product_list else None, fallback_index=-1)
    if is_product_list:
        table.filter_columns.add(column)
        mask = [bool(eligibility[cell]) for cell in column.get_cells()]
        table.filter_rows(mask, f"{column.label} is not a ticket")


def _add_column_ambiguity(table: EntryTable, columns: list[Column]) -> None:
    """Ask whether any of `columns` determines eligibility."""
    choices = [Choice("no: every row counts", ignore_rest=True)]
    for column in columns[:12]:
        for choice in _make_filter_choices(column, [])[: max(2, 8 // len(columns))]:
            meaning = f"{column.label}: {choice.meaning}"
            choices.append(Choice(meaning, **choice.answer, ignore_rest=True))
    if columns[1:]:
        details = format_truncated_list([column.label for column in columns], 12)
    else:
        details = _format_value_counts(columns[0])
    mentions_ineligibility = any(
        matches_pattern(patterns.MENTIONS_INELIGIBILITY, cell)
        for column in columns
        for cell in islice(column.count_values(), _MAX_STATUS_COUNT)
    )
    proposed = None if mentions_ineligibility else choices[0]
    table.add_ambiguity(f"does another column say which rows count? {details}", choices, proposed)


def _make_filter_choices(column: Column, preferred_subsets: list[list[str]]) -> list[Choice]:
    """Return choices that keep each preferred subset, all nonempty values, or a single value."""
    row_counts = column.count_values()
    subsets = [*preferred_subsets, list(filter(None, row_counts))]
    subsets += ([value] for value, _ in row_counts.most_common(12))
    all_keys = set(map(fold_case, row_counts))
    distinct_subsets = {frozenset(map(fold_case, values)): values for values in subsets}
    return [
        _make_where_choice(column, values, row_counts)
        for keys, values in distinct_subsets.items()
        if keys and keys != all_keys
    ]


def _make_where_choice(column: Column, kept_values: list[str], row_counts: Counter[str]) -> Choice:
    dropped_values = sorted(row_counts.keys() - set(kept_values))
    if dropped_values and len(kept_values) > (6 if column.role is Role.STATUS else 1):
        conditions = [f"{column.option_value}!={value}" for value in dropped_values]
        return Choice(f"all except {_format_values(dropped_values)}", where=conditions)
    conditions = [f"{column.option_value}={value}" for value in kept_values]
    return Choice(f"only {_format_values(kept_values)}", where=conditions)


def _make_ignore_choice(column: Column) -> Choice:
    return Choice("every row, whatever that column says", ignore=[column.option_value])


def _format_value_counts(column: Column) -> str:
    items = [
        f"{_format_values([value])} ({row_count:,})"
        for value, row_count in column.count_values().most_common()
    ]
    return f"{column.label} has {format_truncated_list(items, 12)}"


def _format_values(values: list[str]) -> str:
    return format_truncated_list([quote_text(value) if value else "blank" for value in values])
