"""Output files are written atomically, even if a signal terminates the process."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from urnkit import raffle
from urnkit.raffle._page import render_checking_page

# A program that sends itself a signal after call number `call_number` of an `os` function.
SIGNALLED_PROGRAM = """
import itertools, os, signal, sys
sys.path.insert(0, {source_directory!r})
from urnkit._cli import main

signal.signal(signal.{signal_name}, signal.{handler})
original_function, call_counter = os.{function_name}, itertools.count(1)

def call_then_signal(*arguments):
    original_function(*arguments)
    if next(call_counter) == {call_number}:
        os.kill(os.getpid(), signal.{signal_name})

os.{function_name} = call_then_signal
sys.exit(main(["draw", "entries.csv", "--receipt", "r", "--page", "p"]))
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("signal_name", "handler", "function_name", "call_number", "expected_status", "expected_files"),
    [
        ("SIGTERM", "SIG_DFL", "fsync", 2, -15, []),
        ("SIGHUP", "SIG_DFL", "link", 1, -1, []),
        ("SIGINT", "default_int_handler", "link", 1, 130, []),
        ("SIGHUP", "SIG_IGN", "fsync", 2, 0, ["p", "r"]),  # As under nohup.
    ],
)
def test_signal_leaves_both_files_or_neither(
    write_file, signal_name, handler, function_name, call_number, expected_status, expected_files
):
    write_file("Ann\nBo\n")
    source_directory = str(Path(raffle.__file__).parents[2])
    program = SIGNALLED_PROGRAM.format(**locals())
    process = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (process.returncode, sorted(os.listdir())) == (
        expected_status,
        ["entries.csv", *expected_files],
    )
    assert b"Traceback" not in process.stderr


def test_save_works_in_any_thread_and_restores_signal_handlers(write_file):
    result, original_handler = (
        raffle.from_tickets({"Ann": 1}).draw(),
        signal.getsignal(signal.SIGTERM),
    )
    result.save("a")
    with ThreadPoolExecutor() as executor:
        executor.submit(result.save, "b").result()
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert signal.getsignal(signal.SIGTERM) == original_handler


def test_checker_writes_the_page_and_never_overwrites(run_cli):
    assert [run_cli("checker").status, run_cli("checker").status] == [0, 2]
    assert run_cli("checker", "--out", "other.html").status == 0
    expected = render_checking_page()
    assert Path("check.html").read_bytes() == Path("other.html").read_bytes() == expected


@pytest.fixture(params=["missing", "unsupported"])
def without_hard_links(request, monkeypatch):
    def reject_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")  # as Linux does on a FAT drive

    if request.param == "missing":
        monkeypatch.delattr(os, "link")
    else:
        monkeypatch.setattr(os, "link", reject_link)


@pytest.mark.usefixtures("without_hard_links")
def test_receipt_is_written_without_hard_links(write_file, run_cli):
    entries = write_file("Ann\nBo\n")
    assert run_cli("draw", entries, "--receipt", "receipt.json").status == 0
    assert sorted(os.listdir()) == [entries, "receipt.json"]
    assert run_cli("verify", "receipt.json", entries).status == 0


@pytest.mark.usefixtures("without_hard_links")
@pytest.mark.parametrize("content", [b"", b"an earlier receipt"])
def test_file_is_never_overwritten_without_hard_links(write_file, content):
    path = write_file(content, "receipt.json")
    with pytest.raises(raffle.RaffleError, match="never overwritten"):
        raffle.from_tickets({"Ann": 1}).draw().save(path)
    assert os.listdir() == [path]
    assert Path(path).read_bytes() == content
