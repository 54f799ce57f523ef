"""File input with size limits, and atomic file output that never overwrites."""

import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress

from urnkit.raffle._errors import RaffleError

type Path = str | os.PathLike[str]
type ProgressCallback = Callable[[float], None]
"""A callback that receives the fraction of a file that has been read."""

MAX_ROWS = 10_000_000
MAX_BYTES = 2 << 30
TOO_MANY_ROWS_MESSAGE = f"the file has more than {MAX_ROWS:,} rows, which is the limit"
_TOO_LARGE_MESSAGE = f"the file is larger than {MAX_BYTES >> 30} GiB, which is the limit"
_FILE_EXISTS_MESSAGE = "the file already exists and is never overwritten; choose another name"
_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def attach_file_name(path: Path) -> Iterator[None]:
    """Prefix `path` to a `RaffleError` raised in the block, and convert an `OSError` to one."""
    file_name = "standard input" if path == "-" else os.fspath(path)
    try:
        yield
    except RaffleError as error:
        error.file = error.file or file_name
        raise
    except OSError as error:
        raise RaffleError(f"{file_name}: {error.strerror or error}") from error


def is_json(data: bytes) -> bool:
    """Return whether `data` starts like a JSON object or array. The rest is not validated."""
    return re.match(rb'(\xef\xbb\xbf)?\s*(\{\s*("|\}|\Z)|\[\s*["{\[])', data) is not None


def read_input_bytes(path: Path) -> bytes:
    """Return the bytes of the file at `path`, or of standard input if `path` is `-`."""
    if path == "-" and sys.stdin is None:
        raise RaffleError("it is closed, so nothing can be read")
    content = io.BytesIO()
    remaining_line_count = MAX_ROWS + 1
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if path != "-" and os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise RaffleError(_TOO_LARGE_MESSAGE)
        while block := file.read(1 << 20):
            if content.tell() == 0 and is_json(block):
                # A public list has more lines than entrants, so only the size limit applies.
                remaining_line_count = MAX_BYTES
            content.write(block)
            remaining_line_count -= block.count(b"\n") or block.count(b"\r")
            if remaining_line_count < 0:
                raise RaffleError(TOO_MANY_ROWS_MESSAGE)
            if content.tell() > MAX_BYTES:
                raise RaffleError(_TOO_LARGE_MESSAGE)
    return content.getvalue()


def validate_output_path(path: Path) -> None:
    """Raise early if `path` exists or its directory does not, as `write_new_files` would."""
    with attach_file_name(path):
        if os.path.lexists(path):
            raise RaffleError(_FILE_EXISTS_MESSAGE)
        os.stat(os.path.dirname(path) or os.curdir)


def write_new_files(outputs: Iterable[tuple[Path, Iterable[bytes]]]) -> None:
    """Create a file for each `(path, chunks)`, or none of them if any fails or a signal arrives.

    No file is ever visible with partial content, and no existing file is replaced. On a file
    system without hard links, a file is briefly visible as empty.
    """
    with _defer_termination_signals() as received_signals, ExitStack() as rollback:
        for path, chunks in outputs:
            _write_file_atomically(path, chunks)
            rollback.callback(os.unlink, path)
        if not received_signals:
            rollback.pop_all()


@contextmanager
def _defer_termination_signals() -> Iterator[list[int]]:
    """Record signals that would terminate the process, and raise the first after the block."""
    received_signals: list[int] = []
    try:
        with ExitStack() as cleanup:
            for signal_number in _TERMINATION_SIGNALS:
                previous_handler = signal.getsignal(signal_number)
                if previous_handler in (signal.SIG_DFL, signal.default_int_handler):
                    with suppress(ValueError):  # Only the main thread may set a handler.
                        signal.signal(
                            signal_number, lambda number, _: received_signals.append(number)
                        )
                        cleanup.callback(signal.signal, signal_number, previous_handler)
            yield received_signals
    finally:
        if received_signals:
            signal.raise_signal(received_signals[0])
            # PID 1 in a container ignores signals that have the default handler.
            sys.exit(128 + received_signals[0])


def _write_file_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    temporary_path = os.path.join(os.path.dirname(path), f".urnkit-{os.urandom(8).hex()}.tmp")
    with attach_file_name(path):
        if path == "-":
            raise RaffleError('"-" cannot be used for output; give a file name')
        try:
            with open(temporary_path, "xb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            _link_or_rename(temporary_path, path)
        except FileExistsError:
            raise RaffleError(_FILE_EXISTS_MESSAGE) from None
        finally:
            with suppress(OSError):
                os.unlink(temporary_path)


def _link_or_rename(temporary_path: str, path: Path) -> None:
    """Make the temporary file visible at `path`, or raise `FileExistsError` if `path` exists."""
    try:
        os.link(temporary_path, path)  # Unlike a rename, this fails if `path` exists.
    except FileExistsError:
        raise
    except OSError, AttributeError:  # FAT drives have no hard links, and Pyodide has no `os.link`.
        try:
            open(path, "xb").close()
            os.replace(temporary_path, path)
        except FileExistsError:
            raise
        except BaseException:  # Remove the empty placeholder, also on KeyboardInterrupt.
            with suppress(OSError):
                if os.path.getsize(path) == 0:
                    os.unlink(path)
            raise
