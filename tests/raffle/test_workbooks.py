"""A workbook is read as a spreadsheet application displays it."""

import datetime
import re
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Font

from urnkit import raffle
from urnkit.raffle import Question, RaffleError, Reading

ROWS = [["name", "tickets"], ["Ann", 1], ["Bo", 5], ["Cy", 2]]


@pytest.fixture
def workbook(write_file):
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    return workbook


def load_tickets(workbook, *edits, **options):
    """Save and load `workbook`. `edits` replace bytes, for XML that openpyxl cannot write."""
    workbook.save("saved.xlsx")
    with zipfile.ZipFile("saved.xlsx") as saved, zipfile.ZipFile("a.xlsx", "w") as edited:
        parts = {name: saved.read(name) for name in saved.namelist()}
        for old, new in edits:
            assert any(old in data for data in parts.values())
            renamed = (name.replace(old.decode(), new.decode()) for name in parts)
            parts = {
                name: data.replace(old, new)
                for name, data in zip(renamed, parts.values(), strict=True)
            }
        for name, data in parts.items():
            edited.writestr(name, data)
    return {
        odds.label: odds.tickets
        for odds in raffle.load("a.xlsx", reading=Reading(**options)).odds()
    }


def test_cells_are_read_as_displayed(workbook):
    for row in ([1042, 0.1 + 0.7], ["Di_x000D_", 1e-5]):
        workbook.active.append(row)
    assert load_tickets(workbook) == dict(ROWS[1:]) | {
        "1042": Decimal("0.8"),
        "Di": Decimal("0.00001"),
    }


def test_distant_cell_is_ignored(workbook):
    workbook.active["XFD5000"] = "x"
    assert load_tickets(workbook) == dict(ROWS[1:])


def test_a_column_without_a_heading_is_read(workbook):
    workbook.active["D3"] = "refunded"
    with pytest.raises(Question, match="row 3: which rows count"):
        load_tickets(workbook)


@pytest.mark.parametrize("row_kind", ["hidden", "struck"])
def test_hidden_and_struck_rows_raise_question(workbook, row_kind):
    for row_number in range(5, 20):
        workbook.active.append([f"P{row_number}", 1])
        workbook.active.row_dimensions[row_number].hidden = row_kind == "hidden"
        workbook.active.cell(row_number, 1).font = Font(strike=row_kind == "struck")
    with pytest.raises(
        Question, match=rf"(?s)rows 5, 6.*--drop-rows {row_kind}.*--keep-rows {row_kind}"
    ):
        load_tickets(workbook)
    assert load_tickets(workbook, drop_rows=row_kind) == dict(ROWS[1:])
    assert len(load_tickets(workbook, keep_rows=row_kind)) == 18


def test_formula_requires_a_computed_result(workbook):
    workbook.active["B3"] = "=2+3"
    add_result, clear_recalculation_flag = (
        (b"</f><v />", b"</f><v>5</v>"),
        (b' fullCalcOnLoad="1"', b""),
    )
    for edits in ([], [add_result], [clear_recalculation_flag]):
        with pytest.raises(Question, match=r"row 3 .*never computed"):
            load_tickets(workbook, *edits)
    assert load_tickets(workbook, add_result, clear_recalculation_flag) == dict(ROWS[1:])
    assert load_tickets(workbook, equal=True) == {"Ann": 1, "Bo": 1, "Cy": 1}


def test_merged_tickets_are_not_counted_twice(workbook):
    workbook.active["C1"], workbook.active["C5"] = "notes", "by post"
    workbook.active.merge_cells("A4:A5")
    workbook.active.merge_cells("B4:B5")
    with pytest.raises(Question, match=r"row 5 .*merged"):
        load_tickets(workbook)
    assert load_tickets(workbook, drop_rows=5) == dict(ROWS[1:])


def test_bold_first_row_may_be_a_header(write_file):
    workbook = openpyxl.Workbook()
    for name in ("Rose Hill", "Di Fox", "Bo Park"):
        workbook.active.append([name])
    workbook.active["A1"].font = Font(bold=True)
    with pytest.raises(Question, match="a header or title"):
        load_tickets(workbook)
    workbook.active["A2"].font = workbook.active["A3"].font = Font(bold=True)
    assert len(load_tickets(workbook)) == 3


def test_several_nonempty_sheets_require_sheet_option(workbook):
    workbook.create_sheet("empty")
    assert load_tickets(workbook) == dict(ROWS[1:])
    workbook.create_sheet("Late").append(["Di"])
    with pytest.raises(Question, match="--sheet Late"):
        load_tickets(workbook)
    assert load_tickets(workbook, sheet="late") == {"Di": 1}
    with pytest.raises(RaffleError, match='no sheet "x"'):
        load_tickets(workbook, sheet="x")


def test_empty_workbook_is_rejected(write_file):
    with pytest.raises(RaffleError, match="no entries"):
        load_tickets(openpyxl.Workbook())


@pytest.mark.slow
def test_missing_extra_error_names_the_packages(fixtures_directory, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(raffle.__file__).parents[2]))
    script = "import sys, urnkit._cli; sys.modules['openpyxl'] = None; sys.exit(urnkit._cli.main())"
    command = [sys.executable, "-c", script, "odds", fixtures_directory / "titled.xlsx"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 2
    assert re.search(r'"excel" extra.*pip install openpyxl', process.stderr)


def make_rich_text(*parts):
    return CellRichText(*(TextBlock(InlineFont(strike=struck), text) for text, struck in parts))


def test_struck_runs_within_a_cell_are_ignored(workbook):
    workbook.active["B3"] = make_rich_text(("1", True), ("2", False))
    # The first run of a cell inherits the cell's font.
    workbook.active["B4"], workbook.active["B4"].font = (
        CellRichText("7", *make_rich_text(("3", False))),
        Font(strike=True),
    )
    workbook.active.append([make_rich_text(("Di ", True), ("Fox", True)), 4])
    with pytest.raises(Question) as raised:
        load_tickets(workbook)
    expected = {"Ann": 1, "Bo": 2, "Cy": 3}
    assert {entrant.name: entrant.tickets for entrant in raised.value.review.entrants} == expected
    assert load_tickets(workbook, drop_rows="struck", keep_rows="corrected") == expected


@pytest.mark.parametrize("height", [b"0", b"0.00"])
def test_zero_height_row_is_hidden(workbook, height):
    with pytest.raises(Question, match=r"row 3 .*hidden"):
        load_tickets(workbook, (b'<row r="3"', b'<row r="3" customHeight="1" ht="%s"' % height))


def test_date_cell_is_not_a_timestamp(workbook):
    workbook.active.append(["Ann", 4])
    for row, day in enumerate([None, 1, 2, 3, 4], 1):
        workbook.active.cell(row, 3, datetime.date(2020, 1, day) if day else "Date")
    assert load_tickets(workbook)["Ann"] == 5
    workbook.active["C1"] = "Geboren"
    with pytest.raises(Question, match=r'one person\? They differ in "Geboren"'):
        load_tickets(workbook)


def test_escapes_are_decoded_once(workbook):
    workbook.active["A2"], workbook.active["A3"] = "jo_x005F_x2000_", "the_xdead_one"
    assert load_tickets(workbook) == {"jo_x2000_": 1, "the_xdead_one": 5, "Cy": 2}


def test_workbook_part_may_have_any_name(workbook):
    assert load_tickets(workbook, (b"workbook.xml", b"main.xml")) == dict(ROWS[1:])


def test_escaped_surrogate_pair_is_one_character(workbook):
    workbook.active["A2"] = "_xD842__xDFB7_田"
    assert load_tickets(workbook) == {"𠮷田": 1, "Bo": 5, "Cy": 2}


@pytest.mark.parametrize(
    ("area", "make_rule", "options"),
    [
        ("A2:B1048576", FormulaRule, {"formula": ["$B2=5"]}),
        ("A1:A9", FormulaRule, {"formula": ['$A1="bo"']}),
        ("A2:A9", FormulaRule, {"formula": ["B2=5"]}),
        ("B2:B9", CellIsRule, {"operator": "equal", "formula": ["5"]}),
    ],
)
def test_conditional_strikethrough_raises_question(workbook, area, make_rule, options):
    workbook.active.conditional_formatting.add(area, make_rule(font=Font(strike=True), **options))
    with pytest.raises(Question, match=r"row 3 .*struck through by conditional"):
        load_tickets(workbook)
    assert load_tickets(workbook, drop_rows="conditional") == {"Ann": 1, "Cy": 2}


def test_conditional_format_that_strikes_no_row_is_ignored(workbook):
    add_rule = workbook.active.conditional_formatting.add
    add_rule("A2:B9", FormulaRule(['$C2<>""'], font=Font(strike=True)))
    add_rule("A2:B9", FormulaRule(["ISODD($B2)"], font=Font(bold=True)))
    assert load_tickets(workbook) == dict(ROWS[1:])


def test_unsupported_strikethrough_formula_raises_question(workbook):
    rule = FormulaRule(["ISODD($B2)"], font=Font(strike=True))
    workbook.active.conditional_formatting.add("A2:B9", rule)
    with pytest.raises(Question, match="may strike rows through"):
        load_tickets(workbook, drop_rows="conditional")
    assert load_tickets(workbook, keep_rows="conditional", drop_rows="2-3") == {"Cy": 2}


STRICT_EDITS = [
    (b"schemas.openxmlformats.org/spreadsheetml/2006/", b"purl.oclc.org/ooxml/spreadsheetml/"),
    (
        b"schemas.openxmlformats.org/officeDocument/2006/relationships",
        b"purl.oclc.org/ooxml/officeDocument/relationships",
    ),
]


def test_strict_ooxml_requires_keep_rows_unseen(workbook):
    with pytest.raises(Question, match="hidden or struck-through rows cannot be detected"):
        load_tickets(workbook, *STRICT_EDITS)
    assert load_tickets(workbook, *STRICT_EDITS, keep_rows="unseen") == dict(ROWS[1:])


def make_ods_cell(text="", **attributes):
    attribute_text = "".join(
        f' table:number-{name.replace("_", "-")}="{value}"' for name, value in attributes.items()
    )
    content = f' office:value-type="string"><text:p>{text}</text:p>' if text else ">"
    return f"<table:table-cell{attribute_text}{content}</table:table-cell>"


def make_ods_row(*cells, repeat_count=1):
    content = "".join(cell if "<" in str(cell) else make_ods_cell(cell) for cell in cells)
    return (
        f'<table:table-row table:number-rows-repeated="{repeat_count}">{content}</table:table-row>'
    )


def write_ods(*sheets):
    """Write a.ods. Each of `sheets` is a list of rows from `make_ods_row`."""
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    tables = "".join(
        f'<table:table table:name="S{index}">{"".join(rows)}</table:table>'
        for index, rows in enumerate(sheets)
    )
    with zipfile.ZipFile("a.ods", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "a.ods"


def read_tickets(path, **options):
    odds = raffle.load(path, reading=Reading(keep_rows="unseen", **options)).odds()
    return {row.name: row.tickets for row in odds}


def test_merged_cell_in_xls_applies_to_all_its_rows(fixtures_directory):
    assert read_tickets(fixtures_directory / "workbooks/merged.xls") == {"Ann": 1, "Di": 4}


def test_merged_cell_in_ods_applies_to_all_its_rows(write_file):
    indent = make_ods_cell(columns_repeated=2)
    rows = [
        make_ods_row("", repeat_count=3),
        make_ods_row(indent, "Name", "Status"),
        make_ods_row(indent, "Bo", make_ods_cell("Refunded", rows_spanned=2)),
        make_ods_row(indent, "Cy", "<table:covered-table-cell/>"),
        make_ods_row(indent, "Ann", "Paid"),
    ]
    assert read_tickets(write_ods([], rows)) == {"Ann": 1}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
class TestMemoryLimit:
    @pytest.mark.slow
    def test_distant_cell_in_xls_is_rejected(self, fixtures_directory):
        with pytest.raises(RaffleError, match="spans too many cells"):
            read_tickets(fixtures_directory / "workbooks/distant.xls")

    @pytest.mark.slow
    def test_distant_cell_in_strict_ooxml_is_rejected(self, workbook):
        workbook.active.cell(60_000, 1000, "x")
        with pytest.raises(RaffleError, match="spans too many cells"):
            load_tickets(workbook, *STRICT_EDITS, keep_rows="unseen")

    @pytest.mark.slow
    @pytest.mark.parametrize(
        "rows",
        [
            [
                make_ods_row("", repeat_count=60_000),
                make_ods_row(make_ods_cell(columns_repeated=1000), "x"),
            ],
            [make_ods_row(make_ods_cell("x", columns_repeated=1000), repeat_count=60_000)],
            [make_ods_row("Di", 1, repeat_count=1_000_000)],
            [make_ods_row("x" * 9000, repeat_count=20_000)],
        ],
        ids=["distant cell", "repeated columns", "repeated rows", "repeated long text"],
    )
    def test_oversized_ods_is_rejected(self, write_file, rows):
        with pytest.raises(RaffleError, match="spans too many cells"):
            read_tickets(write_ods([*(make_ods_row(*row) for row in ROWS), *rows]))
