"""The command's output formats, exit statuses and stream handling."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

import urnkit as package

ENTRIES = "name,tickets\nAnn,3\n佐藤 美咲,2\nCy,1\n"
COMMAND = [sys.executable, "-m", "urnkit"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits or a terminal")


@pytest.fixture(autouse=True)
def _set_pythonpath(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(package.__file__).parents[1]))


def test_draw_output_is_consistent_across_formats(run_cli, write_file):
    draw_arguments = ["draw", write_file(ENTRIES), "--prize", "Car", "--prize", "Cup"]
    draw_arguments += ["--waitlist", 1, "--seed", "x"]
    document = json.loads(run_cli(*draw_arguments, "--format", "json").out)
    places = document["winners"] + document["waitlist"]
    names = [place["name"] for place in places]
    assert {p["name"]: p["tickets"] for p in places} == {"Ann": 3, "佐藤 美咲": 2, "Cy": 1}
    assert [(p["place"], p["prize"]) for p in places] == [(1, "Car"), (2, "Cup"), (3, None)]
    plain_run = run_cli(*draw_arguments)
    assert plain_run.out.splitlines() == names[:2]
    assert (
        plain_run.err.partition("\n")[2]
        == f"seed: x\ndigest: {document['digest']}\nwaitlist, place 3: {names[2]}\n"
    )
    rows = csv.DictReader(io.StringIO(run_cli(*draw_arguments, "--format", "csv").out))
    assert [row["name"] for row in rows] == names
    table = run_cli(*draw_arguments, "--format", "table").out.splitlines()
    assert all(name in line for name, line in zip(names, table[2:5], strict=True))
    assert len({cell_len(line[: line.index(" w")]) for line in table[2:5]}) == 1


def test_generated_seed_is_printed_and_reproduces_the_draw(run_cli, write_file):
    first_run = run_cli("draw", write_file(ENTRIES), "-k", 3)
    seed = re.search(r"seed: (\w{32})\n", first_run.err)[1]
    assert run_cli("draw", "entries.csv", "-k", 3, "--seed", seed) == first_run


def test_odds_output_in_each_format(run_cli, write_file):
    odds_arguments = ["odds", write_file(ENTRIES), "-k", 2]
    document = json.loads(run_cli(*odds_arguments, "--format", "json").out)
    assert [row["chance"] for row in document] == pytest.approx([17 / 20, 11 / 15, 5 / 12])
    assert run_cli(*odds_arguments).out.splitlines()[0] == "Ann\t3\t0.85"
    bar_lengths = [
        line.count("█")
        for line in run_cli(*odds_arguments, "--format", "table").out.splitlines()[2:]
    ]
    assert bar_lengths[0] > bar_lengths[1] > bar_lengths[2] > 0


def test_table_never_rounds_a_probability_to_zero_or_one(run_cli, write_file):
    table = run_cli("odds", write_file("Ann,999999\nBo,1\n"), "--format", "table").out
    assert ">99.99%" in table
    assert "1 in 1,000,000" in table


@pytest.mark.parametrize("output_format", ["table", "plain", "csv", "json"])
def test_draw_and_verify_report_skips_in_every_format(run_cli, write_file, output_format):
    digest = json.loads(
        run_cli("commit", write_file(ENTRIES), "--out", "l", "--format", "json").out
    )
    winner = run_cli("draw", "l", "--seed", "x").out.strip()
    draw_run = run_cli(
        "draw", "l", "--seed", "x", "--skip", winner, "--receipt", "r", "--format", output_format
    )
    verify_run = run_cli(
        "verify", "r", "l", "--digest", digest["digest"], "--format", output_format
    )
    assert (draw_run.status, verify_run.status) == (0, 0)
    for run in (draw_run, verify_run):
        if output_format == "json":
            [skipped] = json.loads(run.out)["skipped"]
            assert (skipped["name"], skipped["place"]) == (winner, 1)
        else:
            assert f"skipped {winner}: place 1" in run.out + run.err
    failed_run = run_cli("verify", "r", "l", "--seed", "y", "--format", output_format)
    assert failed_run.status == 1
    assert "not the published" in failed_run.out


@pytest.mark.parametrize(
    "arguments",
    [
        "draw missing.csv",
        "draw .",
        "draw entries.csv -k 4",
        "draw entries.csv --waitlist -1",
        "draw entries.csv --skip Di --seed x",
        "draw entries.csv --reveal --receipt receipt.json",
        "draw entries.csv --receipt entries.csv",
        "draw entries.csv --receipt nowhere/receipt.json",
        "draw",
        "draw entries.csv --range 1-5",
        "draw --range Ann",
        "draw --range 5-1",
        "draw --range 1,000-2,000",
        "draw --range 1-5 --range 5-9",
        "draw --range 1-5 --equal",
        "draw --range 1-5 -k 6",
        "draw --range 1-99999999999999999999999",
        "odds entries.csv -k 4",
        "commit entries.csv -k 4 --out list.json",
        "verify entries.csv entries.csv",
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(run_cli, write_file, arguments):
    write_file(ENTRIES)
    status, out, err = run_cli(*arguments.split())
    assert (status, out) == (2, "")
    assert re.fullmatch(r"urnkit: .+\n", err)
    assert os.listdir() == ["entries.csv"]
    assert Path("entries.csv").read_bytes() == ENTRIES.encode()


@pytest.mark.parametrize("output_format", ["table", "plain", "csv", "json"])
@pytest.mark.parametrize("command", ["draw", "odds"])
def test_names_are_escaped_in_every_format(run_cli, write_file, command, output_format):
    names = ["\x1b[2Ja", "\x9b1mb", "\u202ec", "[bold]d[/] :dog:", "=1+1", "-2", "@e", "f;=1"]
    write_file("name\n" + "\n".join(f'"{name}"' for name in [*names, names[0]]))
    options = ["-k", 8, "--equal", "--keep-rows", "sparse", "--format", output_format]
    status, out, err = run_cli(command, "entries.csv", *options)
    assert status == 0
    assert (out + err).replace("\n", "").replace("\t", "").isprintable()
    assert "[bold]d[/] :dog:" in out
    if output_format == "csv":
        assert not re.search(r'(?m)(^|[,;])"?[-=+@]', out)
    if output_format == "json":
        document = json.loads(out)
        records = document if command == "odds" else document["winners"]
        assert {record["name"] for record in records} == set(names)


def test_help_and_version(run_cli, capsys):
    build_type = "(compiled)" if package.COMPILED else "not compiled"
    for arguments, text in ((["--version"], build_type), (["verify", "-h"], "examples:\n  urnkit")):
        with pytest.raises(SystemExit, match="0"):
            run_cli(*arguments)
        assert text in capsys.readouterr().out


@pytest.mark.slow
def test_piped_output_is_utf8_in_any_locale_and_does_not_import_rich():
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-X", "importtime", "-m", "urnkit", "draw", "-"]
    process = subprocess.run(
        command, input="佐藤\n".encode(), capture_output=True, env=ascii_locale
    )
    assert process.stdout.decode().splitlines() == ["佐藤"]
    assert b" urnkit._cli" in process.stderr
    assert not re.search(rb"\| +rich", process.stderr)


@pytest.mark.slow
@posix_only
def test_broken_pipe_exits_141_without_an_error_message(write_file):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command = [*COMMAND, "odds", write_file(ENTRIES), "--format", "table"]
    process = subprocess.run(command, stdout=write_fd, stderr=subprocess.PIPE)
    os.close(write_fd)
    assert (process.returncode, process.stderr.partition(b"\n")[2]) == (141, b"")


@pytest.mark.slow
@posix_only
def test_failed_receipt_write_leaves_no_file_and_prints_no_winner(write_file):
    import resource

    process = subprocess.run(
        [
            sys.executable,
            "-B",
            "-m",
            "urnkit",
            "draw",
            write_file(ENTRIES),
            "--receipt",
            "receipt.json",
        ],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (process.returncode, process.stdout) == (2, b"")
    assert process.stderr.startswith(b"urnkit: receipt.json: ")
    assert os.listdir() == ["entries.csv"]


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("redirect", [">&-", ">/dev/full", "2>/dev/full", "2>&-", ">&- 2>&-"])
def test_output_error_never_exits_with_the_mismatch_status(run_cli, write_file, redirect):
    if "full" in redirect and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    run_cli("draw", write_file(ENTRIES), "--receipt", "r")
    command = f"{shlex.join(COMMAND)} verify r entries.csv {redirect}"
    process = subprocess.run(command, shell=True, capture_output=True)
    assert process.returncode == (0 if redirect == "2>&-" else 2)
    assert b"Traceback" not in process.stderr
    assert b"note" not in process.stdout


@pytest.mark.slow
def test_redirected_stderr_is_utf8(write_file):
    command = [*COMMAND, "draw", write_file(ENTRIES), "--seed", "春"]
    process = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "seed: 春" in process.stderr.decode()


@pytest.mark.parametrize("options", ["-k 1 -k 2", "--seed a --seed b", "--header --no-header"])
def test_repeated_option_is_an_error(run_cli, write_file, capsys, options):
    with pytest.raises(SystemExit, match="2"):
        run_cli("draw", write_file(ENTRIES), *options.split())
    assert f"error: give {options.split()[0]} " in capsys.readouterr().err


def test_noninteractive_ambiguity_prints_the_review_as_the_error(run_cli, write_file):
    review = run_cli("read", write_file("Name,Stück,Status\nAnn,3,Paid\nBo,5,Held\nCy,1,Paid\n"))
    assert review.status == 2
    assert '--where "Status=Paid"' in review.out
    assert review.out.endswith("add: --weight Stück\n")
    assert run_cli("draw", "entries.csv") == (2, "", f"urnkit: {review.out}")


def test_excel_csv_is_csv_with_a_byte_order_mark(run_cli, write_file):
    arguments = ["draw", write_file(ENTRIES), "--seed", "x", "--waitlist", 2, "--format"]
    status, out, err = run_cli(*arguments, "csv")
    assert run_cli(*arguments, "excel-csv") == (status, "\ufeff" + out, err)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            "name,tickets\nZed,1\nBo,6\nAl,1\n",
            [],
            'the first entrant is "Zed"; "Bo" has the most, 6 tickets (75.0%)',
        ),
        ("name\nZed\nAl\n", [], 'the first entrant is "Zed"; each has 1 ticket (50.0%)'),
        (
            "name,tickets\nZed,2\nBo,2\nAl,1\n",
            [],
            '"Bo" has the most, 2 tickets (40.0%), tied with 1 other',
        ),
        (
            "name,tickets,basket\nZed,1,Spa\nBo,3,Spa\nAl,2,Wine\n",
            ["--by", "basket"],
            '"Bo" has the most, 3 tickets (75.0% of "Spa")',
        ),
    ],
)
def test_every_summary_names_the_first_entrant_and_largest_holder(
    run_cli, write_file, content, options, expected
):
    path = write_file(content)
    for command in (["read"], ["odds"], ["draw", "--receipt", "r"], ["verify", "r"]):
        run = run_cli(*command, path, *options)
        assert expected in run.out + run.err
    assert expected in run_cli("commit", path, *options, "--out", "l").err
    assert expected.rpartition("; ")[2] in run_cli("draw", "l").err


@pytest.mark.parametrize("query", ["jose garcia", "Garcia, Jose", "José Garcai"])
def test_misspelled_forfeit_suggests_the_name(run_cli, write_file, query):
    path = write_file("name\nJosé García\nAnn Lee\n")
    status, _, err = run_cli("draw", path, "--seed", "x", "--skip", query)
    assert status == 2
    assert err.endswith('matches no entrant; did you mean "José García"?\n')


def test_page_prints_the_reveal_url(run_cli, write_file):
    arguments = ["draw", write_file(ENTRIES), "--seed", "x", "--page"]
    url = run_cli(*arguments, "a #1.html").err.partition(" open ")[2].split()[0]
    assert url == f"{Path.cwd().as_uri()}/a%20%231.html#reveal"
    run_cli(*arguments, "b.html", "--reveal")
    package.raffle.load("entries.csv").draw("x").save(page="c.html", reveal=True)
    assert Path("a #1.html").read_bytes() != Path("b.html").read_bytes()
    assert Path("b.html").read_bytes() == Path("c.html").read_bytes()


def test_range_option_reads_like_a_file_of_ranges(run_cli, write_file):
    ranges = ["--range", "001-030", "--range", "077"]
    numbers = [f"{number:03}" for number in (*range(1, 31), 77)]
    digest = run_cli("commit", *ranges, "-k", 31, "--out", "l").out.strip()
    assert digest == package.raffle.load(write_file("001-030\n077\n"), k=31).digest
    assert digest == package.raffle.from_ranges(["001-030", "077"], k=31).digest
    run = run_cli("draw", *ranges, "-k", 31, "--receipt", "r")
    assert sorted(run.out.splitlines()) == numbers
    assert "read 31 numbered tickets" in run.err
    for source in (ranges, ["l"], ["entries.csv"]):
        assert run_cli("verify", "r", "--digest", digest, *source).status == 0
    assert run_cli("verify", "r", "--range", "001-031").status == 1
    odds = json.loads(run_cli("odds", *ranges, "--format", "json").out)
    assert {row["name"]: row["chance"] for row in odds} == pytest.approx(
        dict.fromkeys(numbers, 1 / 31)
    )


def test_range_option_can_exclude_earlier_winning_numbers(run_cli):
    first_run = run_cli("draw", "--range", "1-20", "-k", 5, "--receipt", "r")
    second_run = run_cli("draw", "--range", "1-20", "-k", 15, "--exclude", "r")
    assert sorted(map(int, (first_run.out + second_run.out).split())) == list(range(1, 21))


@pytest.mark.parametrize(
    ("content", "options", "tickets"),
    [
        ("Name,From,To\nAl,1,10\n", ["--first-number", "From", "--last-number", "To"], 10),
        ("Name,Product,Qty\nAl,Book of 5,2\n", ["--bundle", "Book of 5=5"], 10),
        ("Name,Amount\nAl,25.00\n", ["--ticket-price", "2.50"], 10),
    ],
)
def test_ticket_options_reach_the_reader(run_cli, write_file, content, options, tickets):
    assert run_cli("odds", write_file(content), *options).out.startswith(f"Al\t{tickets}\t")


@pytest.mark.parametrize("command", ["", "read", "odds", "commit", "draw", "verify", "checker"])
def test_help_fits_80_columns(run_cli, capsys, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit, match="0"):
        run_cli(*command.split(), "--help")
    assert max(map(len, capsys.readouterr().out.splitlines())) <= 80
