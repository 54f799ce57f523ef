"""Bundles: products, such as a book of five, of which each unit is several tickets."""

import re
from collections.abc import Collection

from urnkit.raffle._errors import Choice, OptionError
from urnkit.raffle._formatting import format_truncated_list, quote_text
from urnkit.raffle._normalization import fold_case, fold_case_all
from urnkit.raffle._reader import patterns
from urnkit.raffle._reader.number_parsing import COUNT_IN_TEXT
from urnkit.raffle._reader.patterns import TICKET_WORDS, Role, make_search_pattern, matches_pattern
from urnkit.raffle._reader.table import CellType, Column, EntryTable

_MENTIONS_TICKETS = make_search_pattern(TICKET_WORDS)
_NON_PRODUCT_HEADING = make_search_pattern("event|campaign|action|id|code|sku|number|no")
_NUMBER_WORDS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10, "twenty": 20}
# Matches a count, but not a price, a year, a date, an ordinal or a code.
_SIZE = re.compile(
    r"(?i)(?<![^\s(x\xd7])(?<![$£€] )(?:[1-9]\d{0,2}(?![.,:/]?\d|\s?[$£€%])(?=x?\b|er\b|[枚口])"
    rf"|(?<!x)(?:{'|'.join(_NUMBER_WORDS)})\b)"
)
# A whole name that mentions no other goods: "Book of 5", but not "Cookies, pack of 6".
_BUNDLE_NAME = re.compile(
    rf"(?i)((raffle|{TICKET_WORDS})\W+)*"
    rf"((book|strip|pack|bundle)s? of \w+|\d+.?pack|x ?\d+|\d+ for \S+)( ({TICKET_WORDS}))?"
    r"\)?( ?[-(] ?[$£€]?\d.*)?"
)


def assign_product_column(table: EntryTable) -> None:
    """Find the column that has the products of --bundle. A product may also be a heading."""
    if not (sizes := table.reading._parse_bundles()):
        return
    products = sizes.keys() - {fold_case(column.heading) for column in table.columns}
    matches = {
        column: products.intersection(fold_case_all(list(column.count_values())))
        for column in table.columns
        if products and column.cell_type is not CellType.EMAIL
    }
    if matches:
        table.product_column = max(matches, key=lambda column: len(matches[column]))
        products -= matches[table.product_column]
    if products:
        raise OptionError(
            f"--bundle: no row has the product {quote_text(min(products))}; "
            "spell it as in the file, or leave it out"
        )


def select_ticket_products(table: EntryTable, products: Collection[str]) -> set[str]:
    """Return the bundles, and the products that mention a raffle or, if none does, tickets."""
    sizes = table.reading._parse_bundles()
    selected = {name for name in products if matches_pattern(patterns.MENTIONS_RAFFLE, name)}
    selected = selected or {name for name in products if matches_pattern(_MENTIONS_TICKETS, name)}
    bundles = {
        name for name in products if fold_case(name) in sizes or _BUNDLE_NAME.fullmatch(name)
    }
    if bundles:
        selected |= {name for name in products if matches_pattern(r"singles?( \d+)*", name)}
    # Bundles alone do not show that the remaining products are other goods.
    return selected | bundles if selected or len(bundles) == len(products) else set()


def check_bundles(table: EntryTable) -> None:
    """Add an ambiguity if a product's name has a number, and --bundle does not give its size."""
    reading, quantity_columns = table.reading, table.weight_columns
    if reading.equal or reading.numbers is not None or reading.ticket_price is not None:
        return
    sizes = reading._parse_bundles()
    headings = [column.heading for column in quantity_columns]
    products = list(filter(_is_bundle_name, headings))
    # An amount of money already reflects the size of a bundle.
    if all(column.role not in (Role.PURCHASE, Role.STATUS) for column in quantity_columns):
        column = table.product_column or find_product_column(table)
        if column and column not in quantity_columns:
            table.product_column = column
            products += _find_numbered_products(column)
    if not (products := [name for name in products if fold_case(name) not in sizes]):
        return
    unit_choice = Choice("one ticket each", bundle=[f"{name}=1" for name in products])
    parsed_sizes = {name: _parse_size(name) for name in products}
    size_choice = Choice(
        f"the number in the name: {format_truncated_list(list(parsed_sizes.values()), 3)}",
        bundle=[f"{name}={size}" for name, size in parsed_sizes.items()],
    )
    # Under a heading such as "Tickets", the quantity may already include the bundle's size.
    counts_tickets = any(matches_pattern(_MENTIONS_TICKETS, heading) for heading in headings)
    is_clear = all(map(_is_bundle_name, products)) and not counts_tickets
    names = format_truncated_list(list(map(quote_text, products)), 3)
    table.add_ambiguity(
        f"how many tickets is one {names}?",
        [unit_choice, size_choice],
        size_choice if is_clear else None,
        is_advisory=True,
    )


def find_product_column(table: EntryTable) -> Column | None:
    """Return the first column that has products with numbers in their names."""
    candidates = (column for column in table.other_columns if _may_have_bundles(table, column))
    return next(filter(_find_numbered_products, candidates), None)


def _may_have_bundles(table: EntryTable, column: Column) -> bool:
    if column.role is Role.NOTE or column.cell_type not in (CellType.TEXT, CellType.DATA_VALUE):
        return False
    products = set(column.sample)
    is_product_list = (
        column.role is Role.PURCHASE
        and matches_pattern(patterns.PURCHASED_ITEM_HEADING, column.heading)
        and not matches_pattern(_NON_PRODUCT_HEADING, column.heading)
    )
    return (is_product_list and bool(table.weight_columns)) or any(map(_is_bundle_name, products))


def _find_numbered_products(column: Column) -> list[str]:
    names = list(filter(re.compile(r"[^\W\d]{2}").search, column.count_values()))
    # A number in the only product cannot change the odds, and is rarely a size.
    return [
        name for name in names if _parse_size(name) > 1 and (names[1:] or _is_bundle_name(name))
    ]


def _is_bundle_name(name: str) -> bool:
    return _parse_size(name) > 1 and bool(
        _BUNDLE_NAME.fullmatch(name) or COUNT_IN_TEXT.search(name)
    )


def _parse_size(name: str) -> int:
    """Return the ticket count that `name` suggests, or 1 if it has no number."""
    texts = COUNT_IN_TEXT.findall(name) or _SIZE.findall(name) or ["1"]
    return _NUMBER_WORDS.get(texts[0].lower()) or int(texts[0])


def get_row_multipliers(table: EntryTable) -> list[int]:
    """Return the tickets for each unit of each row's product, or [] if no row has a bundle."""
    if table.product_column is None or table.product_column in table.weight_columns:
        return []
    sizes, cells = table.reading._parse_bundles(), table.product_column.get_cells()
    return list(
        map({cell: sizes.get(fold_case(cell), 1) for cell in set(cells)}.__getitem__, cells)
    )
