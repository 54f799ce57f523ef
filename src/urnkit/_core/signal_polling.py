"""Signal polling for compiled loops, which otherwise never handle Ctrl-C or release the GIL.

A long loop counts its steps and polls with `step_count = poll_signals(step_count + new_steps)`.
"""

from urnkit._core import bitgen, signal_hook

_poll_interval = 2**16  # a step takes 1 to 1,000 ns, so both overhead and latency are low


def poll_signals(step_count: int) -> int:
    """Handle signals if `step_count` reaches the interval. Return the steps since the last poll."""
    if step_count < _poll_interval:
        return step_count
    if bitgen.holds_gil():  # a loop without the GIL blocks no thread, and callers keep it short
        call_signal_hook()
    return 0


def call_signal_hook() -> None:
    signal_hook.handle_signals()


def set_poll_interval(step_count: int) -> int:
    """Set the interval and return the previous one. Tests lower it to reach every polling point."""
    global _poll_interval
    previous_interval, _poll_interval = _poll_interval, step_count
    return previous_interval
