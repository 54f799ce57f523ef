"""The command on a terminal: tables, the progress bar and the interactive review."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

import urnkit

termios = pytest.importorskip("termios")
pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "urnkit"]
SOURCE_ROOT = str(Path(urnkit.__file__).parents[1])
ENTRIES = "name,tickets\nAnn,3\n佐藤 美咲,2\nCy,1\n"
AMBIGUOUS_ENTRIES = "Name,Stück,Status\nAnn,3,Paid\nBo,5,Held\nCy,1,Paid\n"


def run_on_terminal(arguments, interrupt_at=None, answers=None):
    """Run the command on an 80 by 24 pseudo-terminal, and return its status and output.

    Each of `answers` is typed at a prompt; without them, standard input is an open pipe. SIGINT is
    sent when the bytes `interrupt_at` appear in the output.
    """
    primary_fd, secondary_fd = os.openpty()
    termios.tcsetwinsize(secondary_fd, (24, 80))
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stdin=subprocess.PIPE if answers is None else secondary_fd,
        stdout=secondary_fd,
        stderr=secondary_fd,
        env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1", "PYTHONPATH": SOURCE_ROOT},
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(60)),
    ) as process:
        os.close(secondary_fd)
        output = b""
        with suppress(OSError):  # Linux raises EIO when the other end is closed.
            while block := os.read(primary_fd, 4096):
                output += block
                if answers and output.endswith(b"to stop: "):
                    os.write(primary_fd, answers.pop(0))
                if interrupt_at and interrupt_at in output:
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
    os.close(primary_fd)
    return process.returncode, output.decode()


@pytest.mark.parametrize("no_color", [False, True])
def test_terminal_output_is_a_table_and_respects_no_color(write_file, monkeypatch, no_color):
    monkeypatch.setenv("NO_COLOR", "1")
    if not no_color:
        monkeypatch.delenv("NO_COLOR")
    status, output = run_on_terminal(["odds", write_file(ENTRIES)])
    assert status == 0, output
    assert "█" in output
    assert bool(re.search(r"\x1b\[[\d;]*3\d[m;]", output)) == (not no_color)


def test_slow_read_shows_progress_and_sigint_exits_cleanly():
    status, output = run_on_terminal(["draw", "-"], interrupt_at=b"Reading")
    assert status == 130
    assert "Traceback" not in output
    assert "\x1b[?25h" in output  # The cursor is visible again.


def split_screens(output):
    """Return the text of each prompt, after asserting that it fits 80 by 24."""
    *screens, _ = re.split(r"(?<=to stop: ).*\n", output.replace("\r", ""))
    screens = [re.sub(r"(?s)^\x1b.*\x1b\[[\d?]*\w", "", screen) for screen in screens]  # Progress.
    for lines in map(str.splitlines, screens):
        assert len(lines) <= 24
        assert max(map(cell_len, lines)) < 81
    return screens


def test_review_asks_one_question_at_a_time_and_prints_the_options(run_cli, write_file):
    arguments = ["odds", write_file(AMBIGUOUS_ENTRIES), "--format", "plain"]
    # Invalid responses are ignored, and an answer can be changed.
    answers = [b"99\n", b"\n", b"2\n", b"\n", b"b\n", b"b\n", b" 1\n", b"\n", b"\n"]
    status, output = run_on_terminal(arguments, answers=answers)
    assert (status, answers) == (0, []), output
    screens = split_screens(output)
    questions = [re.findall(r"Question (\d) of 2", screen) for screen in screens]
    assert questions == [["1"], [], [], ["2"], [], ["2"], ["1"], ["2"], []]
    assert '1  only "Paid"' in screens[0]
    assert screens[0].endswith(screens[6])
    assert "1 person with 5 tickets" in screens[4]
    assert "3  Ann\n        1  Cy\n" in screens[-1]
    assert output.endswith("Ann\t3\t0.75\r\nCy\t1\t0.25\r\n")
    options = re.search(r"add: (.*)\r", output)[1]
    assert run_cli(*arguments, *shlex.split(options)).out == "Ann\t3\t0.75\nCy\t1\t0.25\n"


def test_shop_export_review_fits_the_screen_and_hides_addresses(write_file, fixtures_directory):
    path = write_file((fixtures_directory / "entries" / "shop-orders.csv").read_bytes())
    status, output = run_on_terminal(["commit", path, "--out", "l"], answers=[b"\n"] * 9)
    assert status == 0, output
    assert "9 people with 29 tickets" in split_screens(output)[-1]
    assert "@" not in output
    assert len(json.loads(Path("l").read_bytes())["entrants"]) == 9


def test_commit_waits_for_confirmation_and_pages_the_whole_list(write_file):
    names = [f"{'佐藤 美咲 ' * (index % 12)}P{index}" for index in range(30)]
    path = write_file("\n".join(["name", *names]))
    status, output = run_on_terminal(
        ["commit", path, "--out", "l"], answers=[b"m\n", b"m\n", b"\n"]
    )
    assert status == 0, output
    screens = split_screens(output)
    assert "m for the top" in screens[-1]
    assert set(re.findall(r"P(\d+)\n", "".join(screens))) == set(map(str, range(30)))


def test_commit_review_shows_numbered_tickets_as_ranges(write_file):
    arguments = ["commit", "--range", "701-750", "--range", "1-500", "--out", "l"]
    status, output = run_on_terminal(arguments, answers=[b"\n"])
    assert status == 0, output
    assert "  550  1-500, 701-750\n" in split_screens(output)[0]


def test_commit_review_reports_shared_names_before_writing(write_file):
    path = write_file("name,email\nAnn,ann1@example.com\nAnn,ann2@example.com\n")
    status, output = run_on_terminal(["commit", path, "--out", "l"], answers=[b"q\n"])
    assert (status, os.listdir()) == (2, [path])
    assert 'cannot tell apart 2 entrants named "Ann"' in split_screens(output)[0]


@pytest.mark.parametrize("keystrokes", [b"q\n", b"\x04"])
def test_quitting_the_prompt_writes_nothing(write_file, keystrokes):
    status, output = run_on_terminal(
        ["draw", write_file(AMBIGUOUS_ENTRIES), "--receipt", "r"], answers=[keystrokes]
    )
    assert (status, os.listdir()) == (2, ["entries.csv"]), output
