"""Interpreter and platform differences: free threading and fork support."""

import os
import sys
from collections.abc import Callable

FREE_THREADED = sys.abi_info.free_threaded


def register_at_fork(**hooks: Callable[[], object]) -> None:
    """Call `os.register_at_fork`, or do nothing on a platform without `fork`."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)
