"""Run the blocks of a batch on several threads, all of which exit before the call returns."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Thread


def get_default_worker_count() -> int:
    setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (int(setting) if setting.isdecimal() else 0) or os.process_cpu_count() or 1


def run_blocks(run_block: Callable[[int], object], block_count: int, worker_count: int) -> None:
    """Call run_block(block) for each block, on `worker_count` threads including the caller's.

    If any blocks fail, raise the error of the one with the lowest index.
    """
    pending_blocks = deque(range(block_count))
    # An element is cleared when its block succeeds, so a thread that dies cannot drop a block.
    errors: list[Exception | None] = [RuntimeError("a worker thread failed")] * block_count

    def run_pending_blocks() -> None:
        while True:
            try:
                block = pending_blocks.popleft()
            except IndexError:
                return
            try:
                run_block(block)
                errors[block] = None
            except Exception as error:
                errors[block] = error
                pending_blocks.clear()

    # With a persistent thread, every fetch from a caller's generator would have to take its lock.
    # `concurrent.futures` cannot be imported or used once the main thread has finished.
    threads = [Thread(target=run_pending_blocks) for _ in range(worker_count - 1)]
    try:
        with suppress(RuntimeError):  # no thread can start, as during interpreter shutdown
            for thread in threads:
                thread.start()
        run_pending_blocks()
    finally:
        pending_blocks.clear()  # after Ctrl-C, wait only for the blocks in progress
        for thread in threads:
            if thread.is_alive():
                thread.join()
    for block_error in errors:
        if block_error is not None:
            raise block_error
