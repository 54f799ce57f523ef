"""The Python function that `signal_polling` calls.

This module must not be compiled: signals are handled only when the interpreter runs bytecode.
"""

import inspect
import os
import warnings

PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
# The build writes this marker file if it attempted compilation and failed.
_is_warning_pending = os.path.exists(os.path.join(PACKAGE_DIRECTORY, "_core", "not_compiled.txt"))


def handle_signals() -> None:
    """Enter the interpreter, which then handles Ctrl-C and lets other threads run."""
    if _is_warning_pending:
        warn_not_compiled()


def warn_not_compiled() -> None:
    global _is_warning_pending
    _is_warning_pending = False
    frame, stack_level = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(PACKAGE_DIRECTORY + os.sep):
        frame, stack_level = frame.f_back, stack_level + 1
    warnings.warn(
        "urnkit could not be compiled when it was installed, so large calls can be 100 times "
        "slower. Install a C compiler, then reinstall urnkit with `pip install --force-reinstall "
        "--no-cache-dir`. To keep this build without the warning, reinstall with "
        "URNKIT_BUILD=pure.",
        stacklevel=stack_level,
    )
