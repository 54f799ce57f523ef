"""Detection of rows that are not entries: totals, titles, extra headers and incomplete rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from itertools import chain, islice, pairwise, product

from urnkit.raffle._normalization import normalize_lines
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.chat_log import CHAT_DELIMITER
from urnkit.raffle._reader.header import compute_header_score
from urnkit.raffle._reader.number_parsing import (
    DECIMAL_MARKS,
    is_number,
    parse_number,
    split_name_and_count,
)
from urnkit.raffle._reader.outliers import is_outlier
from urnkit.raffle._reader.patterns import Role, contains_any, matches_pattern
from urnkit.raffle._reader.table import CellType, Column, EntryTable, join_labels

type Amounts = Iterator[tuple[int, Decimal | None]]
"""Row numbers, each with the value of its cell, or None if the cell is not a number."""
# Values such as #N/A and #REF!, in any language.
_SPREADSHEET_ERROR = re.compile(r"#(N/?[A-Z]|[^\s\da-z][^\sa-z]+[!?])")
_ANNOTATION = re.compile(r"\(([^()]+)\)?$| [-\u2013\u2014] (.+)|(?<=[a-z]), ([a-z][a-z' ]{3,})$")
_ANNOTATION_MARKERS = ("(", " - ", "\u2013", "\u2014")
_TITLE_MARKERS = (*"0123456789:\uff1a", "--", "==", "**", "__")
_TITLE_LINE = re.compile(r"^\d+ |^[-=*_]{2}| \d+[A-Za-z]?$|[:\uff1a]$")
_SUMMABLE_ROLES = (None, Role.TICKET_COUNT, Role.TICKET_RELATED, Role.PURCHASE)
_MIN_SIGNIFICANT_SUM = 10  # A smaller count often equals a sum by coincidence.


def resolve_totals(table: EntryTable) -> None:
    """Skip a final "Total" row with the correct sum, and flag sums that have any other label."""
    reason, row_count = "the sum of other rows, so it may be a total", len(table.row_numbers)
    _flag_possible_labels(table, _detect_totals(table), reason, row_kind="")
    if len(table.row_numbers) < row_count - 1:
        # With the subtotals dropped, a person's count may equal a sum.
        table.flag_rows(_detect_totals(table), reason, propose_keep=True)


def resolve_label_rows(table: EntryTable) -> None:
    """Flag second headers, example entries, and rows whose name is a label such as "Total"."""
    top_rows, name_column = list(map(table.get_row, table.row_numbers[:22])), table.name_columns[0]
    label_rows = [
        table.row_numbers[index]
        for index, row in enumerate(top_rows[:-1][:2])
        if compute_header_score(row, top_rows[index + 1 :]) > 1
    ]
    if _select_rows_without_address(table, table.row_numbers):
        label_rows += [
            row_number
            for row_number, cell in table.search_cells(name_column, patterns.has_label_stem)
            if patterns.has_label_stem(cell) and matches_pattern(patterns.NON_ENTRY_LABEL, cell)
        ]
    label_rows = [*_select_rows_without_address(table, label_rows), *_find_text_only_rows(table)]
    first_row_name = top_rows[0][name_column.number - 1]
    if matches_pattern(patterns.EXAMPLE_ENTRY, first_row_name) and "@" not in first_row_name:
        label_rows.append(table.row_numbers[0])
    _flag_possible_labels(table, label_rows, "it may be a total, or a second header")


def resolve_annotated_names(table: EntryTable) -> None:
    """Flag names such as "Bo Park (withdrew)", in any language, grouped by their annotation."""

    def may_have_annotation(text: str) -> object:
        has_marker = contains_any(_ANNOTATION_MARKERS, text)
        return has_marker or ("," in text and re.search(", [a-z]", text))

    rows_by_annotation: dict[str, list[int]] = defaultdict(list)
    for column in table.name_columns:
        for row_number, name in table.search_cells(column, may_have_annotation):
            match = _ANNOTATION.search(name)
            # An all-lowercase "lee, ann" is a name. An address or @username is not an annotation.
            if not match or (match[3] and name.islower()) or re.search(r"[@\uff20]\w", match[0]):
                continue
            rows_by_annotation[match[1] or match[2] or match[3]].append(row_number)
    # Classifying more than 1,000 distinct annotations would dominate the running time.
    flagged = [
        annotation
        for annotation in rows_by_annotation
        if len(rows_by_annotation) > 1000
        or not _is_benign_annotation(annotation, has_addresses=bool(table.email_columns))
    ]
    for group in [[annotation] for annotation in flagged] if len(flagged) <= 3 else [flagged]:
        is_ineligible = all(
            matches_pattern(patterns.MENTIONS_INELIGIBILITY, annotation) for annotation in group
        )
        table.flag_rows(
            [row_number for annotation in group for row_number in rows_by_annotation[annotation]],
            "a remark after the name may mean that the entry does not count",
            "remarked",
            propose_keep=False if is_ineligible else None,
        )


def resolve_sparse_rows(table: EntryTable) -> None:
    """Flag rows that have only a name or, if most rows do, names that look like titles."""
    if (reading := table.reading).delimiter == CHAT_DELIMITER:
        return
    columns = {*table.other_columns, *table.email_columns, *table.weight_columns}
    columns = (columns | {*table.pool_columns}) - {*table.name_columns}
    data_columns = {column for column in columns if not _is_often_left_empty(column)}
    roles, sparse_rows = (
        {column.role for column in data_columns},
        table.find_empty_rows(data_columns),
    )
    if not data_columns or 2 * len(sparse_rows) > len(table.row_numbers):
        title_rows = _find_title_rows(table, table.name_columns[0])
        _flag_possible_labels(table, title_rows, "unlike the other names, so it may be a title")
        return
    if sparse_rows and roles == {Role.ATTRIBUTE} and table.row_numbers[0] not in sparse_rows:
        # People often omit a phone number, and a file with section titles would start with one.
        sparse_rows = _select_outlier_rows(table, sparse_rows)
    has_counts = (
        any(column.cell_type is CellType.NUMBER and not table.header_row for column in data_columns)
        or bool(table.weight_columns)
        or Role.TICKET_COUNT in roles
    )
    can_keep = reading.equal or reading.per_row or not has_counts
    reason = "only a name, so it may be a title"
    reason += "" if can_keep else "; if not, fill in its tickets"
    _flag_possible_labels(table, sparse_rows, reason, can_keep=can_keep)


def _is_often_left_empty(column: Column) -> bool:
    if column.role is None:
        return matches_pattern(patterns.OPEN_QUESTION, column.heading)
    return column.role in (Role.NOTE, Role.STATUS)


def check_required_cells(table: EntryTable) -> None:
    identity_columns = table.name_columns + table.id_columns + table.email_columns
    flag_error_cells(table, identity_columns + table.pool_columns + table.tier_columns)
    for columns in filter(None, (table.name_columns, table.id_columns, table.pool_columns)):
        reason = f"{join_labels(columns)} is empty; fill it in"
        table.flag_rows(table.find_empty_rows(columns), reason, "blank", can_keep=False)


def check_ticket_cells(table: EntryTable) -> None:
    flag_error_cells(table, table.weight_columns)
    merged_rows = [
        row_number
        for column in table.weight_columns
        for row_number in column.merged_rows & table.name_columns[0].merged_rows
    ]
    reason = "the name and ticket cells are merged with those above, so they would count twice"
    table.flag_rows(merged_rows, reason, propose_keep=False)


def flag_error_cells(table: EntryTable, columns: Iterable[Column]) -> None:
    for column in columns:
        cells = table.search_cells(column, lambda chunk: "#" in chunk)
        table.flag_rows(
            [row_number for row_number, cell in cells if _SPREADSHEET_ERROR.fullmatch(cell)],
            f"{column.label} has an error, or a formula that was never computed; "
            "correct it in a spreadsheet, and save the file",
            can_keep=False,
        )


def _flag_possible_labels(
    table: EntryTable,
    row_numbers: Collection[int],
    reason: str,
    row_kind: str = "sparse",
    *,
    can_keep: bool = True,
) -> None:
    """Flag the rows, and propose dropping them if all their names are outliers."""
    kept_rows = table.get_kept_rows() if row_numbers and can_keep else set()
    if flagged := set(row_numbers) - kept_rows:
        are_outliers = len(flagged) < 1000 and _select_outlier_rows(table, flagged) == flagged
        propose_keep = False if are_outliers else None
        table.flag_rows(flagged, reason, row_kind, propose_keep=propose_keep, can_keep=can_keep)


def _select_outlier_rows(table: EntryTable, row_numbers: set[int]) -> set[int]:
    names = dict(zip(table.row_numbers, table.name_columns[0].get_cells(), strict=True))
    other_names = list(islice((names[row] for row in names if row not in row_numbers), 20))
    return {row for row in row_numbers if row in names and is_outlier(names[row], other_names)}


def _select_rows_without_address(
    table: EntryTable, row_numbers: Collection[int]
) -> Collection[int]:
    """Omit the rows that have an e-mail address: they are entries, regardless of the name."""
    if not (row_numbers and table.email_columns):
        return row_numbers
    missing = dict(_find_missing_addresses(table))
    return [row_number for row_number in row_numbers if row_number in missing] if missing else []


def _find_text_only_rows(table: EntryTable) -> set[int]:
    """Return the rows with text instead of an address, and no date or number where others do."""
    rows = {
        row_number
        for row_number, cell in _find_missing_addresses(table)
        if cell and not matches_pattern(patterns.PLACEHOLDER, cell)
    }
    for column in table.columns:
        if rows and column.cell_type in (CellType.NUMBER, CellType.DATA_VALUE):
            cells = table.search_cells(column, patterns.has_digit)
            rows -= {row for row, cell in cells if row in rows and patterns.is_data_value(cell)}
    return rows


def _find_missing_addresses(table: EntryTable) -> Iterator[tuple[int, str]]:
    """Yield (row number, cell) for each cell of the e-mail column that is not an address."""
    for column in table.email_columns:
        cells = table.search_cells(column, lambda chunk: chunk.count("@") <= chunk.count("\n"))
        yield from ((row_number, cell) for row_number, cell in cells if "@" not in cell)


def _is_benign_annotation(annotation: str, *, has_addresses: bool) -> bool:
    """Return whether `annotation` is a count, an attribute such as "Year 3", or pronouns.

    People who enter their own e-mail address also add nicknames, so `has_addresses` allows those.
    """
    is_participle = matches_pattern(patterns.PAST_PARTICIPLE, annotation)
    if is_participle or patterns.has_warning_word(annotation):
        return False
    is_count = any(
        split_name_and_count(name)[1] for name in (f"Ann ({annotation})", f"Ann {annotation}")
    )
    is_attribute = patterns.infer_role(annotation) is Role.ATTRIBUTE and annotation.count(" ") < 2
    is_nickname = has_addresses and all(word[0].isupper() for word in annotation.split())
    is_form_of_address = matches_pattern(patterns.PRONOUNS_OR_HONORIFIC, annotation)
    return is_count or is_attribute or is_nickname or is_form_of_address


def _find_title_rows(table: EntryTable, column: Column) -> list[int]:
    """In a list of names, find lines such as "Grade 2", and outliers that follow a blank row."""
    row_numbers = table.row_numbers
    row_count = len(row_numbers)
    candidates = table.search_cells(column, partial(contains_any, _TITLE_MARKERS))
    title_rows = [row_number for row_number, name in candidates if _TITLE_LINE.search(name)]
    title_rows = title_rows if 2 * len(title_rows) <= row_count else []
    # The list has gaps, but is not double-spaced.
    if row_count <= row_numbers[-1] - row_numbers[0] != 2 * (row_count - 1):
        names, skipped_rows = column.get_cells(), set(chain(*table.skipped_rows.values()))
        block_starts = (
            index
            for index, (previous, current) in enumerate(pairwise(row_numbers), 1)
            if current > previous + 1 and current - 1 not in skipped_rows
        )
        for index in islice(block_starts, 100):
            if is_outlier(names[index], names[index + 1 : index + 20] or names[:index][-20:]):
                title_rows.append(row_numbers[index])
    if row_count > 1 and patterns.is_title(table.get_row(row_numbers[-1])[column.number - 1]):
        title_rows.append(row_numbers[-1])
    return title_rows


def _detect_totals(table: EntryTable) -> list[int]:
    """Drop a final row that is certainly the total, and return the rows that may be totals."""
    columns = [column for column in table.other_columns if column.role in _SUMMABLE_ROLES]
    columns += table.weight_columns if table.reading.numbers is None else []
    columns = [column for column in columns if column.cell_type is CellType.NUMBER]
    possible_totals = []
    for column, decimal_mark in product(columns, DECIMAL_MARKS):
        is_parsable = any(is_number(cell, decimal_mark) for cell in column.sample)
        sum_rows = _find_sum_rows(table, column, decimal_mark) if is_parsable else []
        if not sum_rows or _select_rows_without_address(table, sum_rows) != sum_rows:
            continue
        cells = table.get_row(sum_rows[0])
        name_cells = (cells[name_column.number - 1] for name_column in table.name_columns)
        labels = list(filter(None, name_cells)) or cells[:1]
        # In three rows, counts such as 1, 2, 3 or 1, 1, 2 are most likely a coincidence.
        is_coincidence = len(table.row_numbers) == 3 and matches_pattern(
            "0*[23]", cells[column.number - 1]
        )
        # A refund cancels one purchase, after which any equal purchase looks like their sum.
        is_coincidence |= column.sample.count(cells[column.number - 1]) > 1 and any(
            "-" in cell for cell in column.sample
        )
        has_total_label = all(matches_pattern(patterns.TOTAL_LABEL, label) for label in labels)
        if sum_rows == [table.row_numbers[-1]] and has_total_label:
            table.drop_rows(set(sum_rows) - table.get_kept_rows(), "the total")
        elif not is_coincidence and not any(map(patterns.DATE.match, cells)):
            possible_totals += sum_rows
    return possible_totals


def _find_sum_rows(table: EntryTable, column: Column, decimal_mark: str) -> list[int]:
    """Return the rows that are sums of other rows.

    The final sum must be the last row. If it is at least `_MIN_SIGNIFICANT_SUM`, it may instead be
    the first row, or have one or two rows below it.
    """
    parse_cell = cache(partial(parse_number, decimal_mark=decimal_mark))

    def iter_amounts(step: int, skip_count: int) -> Amounts:
        chunks = column.chunks[::step]
        cells = chain.from_iterable(normalize_lines(chunk)[::step] for chunk in chunks)
        amounts = zip(table.row_numbers[::step], map(parse_cell, cells), strict=True)
        return islice(amounts, skip_count, None)

    sum_rows = _find_group_totals(iter_amounts(-1, 0))
    for scan in ((1, 0), (-1, 1), (-1, 2)):
        if not sum_rows and (next(iter_amounts(*scan), (0, 0))[1] or 0) >= _MIN_SIGNIFICANT_SUM:
            sum_rows = _find_group_totals(iter_amounts(*scan))
    return sum_rows or _find_subtotals(islice(iter_amounts(1, 0), 200))


def _find_subtotals(amounts: Amounts) -> list[int]:
    """Return the rows that are a significant sum of three or more rows since the previous sum."""
    subtotal_rows, running_sum, row_count = [], Decimal(0), 0
    for row_number, amount in amounts:
        running_sum, row_count = running_sum + (amount or 0), row_count + 1
        if (
            amount
            and amount >= _MIN_SIGNIFICANT_SUM
            and row_count > 3
            and running_sum == 2 * amount
        ):
            subtotal_rows.append(row_number)
            running_sum, row_count = Decimal(0), 0
    return subtotal_rows


def _find_group_totals(amounts: Amounts) -> list[int]:
    """Return the rows that are the sum of the rows after them, if such groups cover every row."""
    total_rows: list[int] = []
    total, remainder, group_size = Decimal(0), Decimal(0), 0
    for row_number, value in amounts:
        amount = value or 0
        if remainder > total / 10**12:
            remainder, group_size = remainder - amount, group_size + 1
        elif remainder < -total / 10**12 or (total_rows and amount and group_size < 2):
            return []
        elif amount:
            total_rows.append(row_number)
            total, remainder, group_size = Decimal(amount), Decimal(amount), 0
    return total_rows if abs(remainder) <= total / 10**12 and group_size > 1 else []
