"""Raw 64-bit words from a NumPy bit generator.

The compiled build uses bitgen.pxd instead, which reads the same words through NumPy's C API.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from urnkit._core.runtime import register_at_fork

# Blocks fork() while a fetch holds a generator's lock, which the child could never acquire.
_fetch_lock = threading.Lock()
register_at_fork(
    before=_fetch_lock.acquire,
    after_in_parent=_fetch_lock.release,
    after_in_child=_fetch_lock.release,
)


def get_bitgen(bit_generator: np.random.BitGenerator) -> Callable[[], int]:
    if type(bit_generator) in (np.random.PCG64, np.random.PCG64DXSM, np.random.SFC64):
        return bit_generator.random_raw
    interface = bit_generator.ctypes  # slower, but random_raw may return only 32 bits

    def fetch_word() -> int:
        with _fetch_lock, bit_generator.lock:
            return int(interface.next_uint64(interface.state))

    return fetch_word


def next_uint64(handle: Callable[[], int]) -> int:
    return handle()


def wrap_uint64(value: int) -> int:
    """Reduce `value` modulo 2**64, as C does implicitly."""
    return value & 0xFFFFFFFFFFFFFFFF


def reinterpret_as_word(value: Any) -> Any:
    """Return the bits of a float64: a scalar in compiled code, and otherwise an array."""
    return np.asarray(value).view(np.uint64)


def reinterpret_as_float(word: Any) -> Any:
    """The inverse of `reinterpret_as_word`."""
    return word.view(np.float64)


def holds_gil() -> bool:
    """False only in compiled code that has released the GIL."""
    return True
