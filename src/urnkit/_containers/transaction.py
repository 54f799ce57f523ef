# cython: boundscheck=True
"""`TransactionLock`: mutual exclusion and rollback for every call on a container.

Locking. The lock is FIFO and not reentrant. With the GIL, an uncontended caller only writes its
thread ID to `_owner`. Any other caller appends a waiter to `_queue` and blocks on the waiter at
the head. A waiter is a `threading.Lock` that its thread holds until it calls `_release`. On a
free-threaded build every caller uses the queue.

Transactions. A mutation runs between `begin_transaction` and `commit_transaction`, and writes an
undo log. If it is interrupted (by an exception, by KeyboardInterrupt, or by a fork in another
thread), the next `_acquire` calls `_roll_back`, so methods need no exception handlers. Each
container defines `_begin`, which starts its undo log and then the transaction, and `_commit`,
which ends the transaction and then drops the log.

A line marked "atomic" makes no calls, so no thread switch or signal handler can interrupt it.
"""

import functools
from collections.abc import Callable
from threading import Lock, get_ident
from typing import Any, TypeVar

from urnkit._containers.interrupt_safety import install_release_wrappers
from urnkit._core.runtime import FREE_THREADED, register_at_fork
from urnkit._core.scratch import COMPILED

MethodT = TypeVar("MethodT", bound=Callable[..., Any])
_fork_count = 0  # forks between the original process and this one
_forking_thread_id = 0  # the only thread that survived the latest fork
_fork_reset_lock = Lock()


def record_fork() -> None:
    global _fork_count, _forking_thread_id, _fork_reset_lock
    _fork_count, _forking_thread_id, _fork_reset_lock = _fork_count + 1, get_ident(), Lock()


register_at_fork(after_in_child=record_fork)


def synchronized(method: MethodT) -> MethodT:
    """Decorate a method so that it runs with the container's lock held.

    The wrapper costs more than a draw, so the fastest methods call `_acquire` and `_release`
    directly. So do properties and special methods, which Cython does not allow to be decorated.
    """

    @functools.wraps(method)
    def call_with_lock(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        lock = as_transaction_lock(self)
        lock._acquire()
        try:
            return method(lock, *args, **kwargs)
        finally:
            lock._release()

    return call_with_lock  # type: ignore[return-value]


class TransactionLock:
    __slots__ = ("_fork_count", "_is_consistent", "_owner", "_queue")
    _is_consistent: bool

    def _roll_back(self) -> None:
        """Undo the interrupted transaction. Must be idempotent: if interrupted, it runs again."""

    def _handle_fork(self) -> None:
        """Update the container in the child process after a fork."""

    def _init_lock(self) -> None:
        """Allow `_acquire`. Call this only once the contents are initialized."""
        self._owner, self._fork_count = 0, _fork_count
        commit_transaction(self)
        self._queue: list[Lock] = []

    def _acquire(self) -> None:
        thread_id = get_ident()
        if self._queue is None or self._fork_count != _fork_count or self._owner == thread_id:
            self._check_caller(thread_id)
        if not FREE_THREADED:
            self._owner = self._owner if self._owner or self._queue else thread_id  # atomic
        if self._owner != thread_id:
            self._wait_for_lock(thread_id)
        if not self._is_consistent:
            try:
                self._roll_back()
            except BaseException:
                self._release()
                raise
            commit_transaction(self)

    def _release(self) -> None:
        self._owner, waiter = 0, self._queue[0] if self._queue else None  # atomic
        if waiter is not None:
            del self._queue[0]
            waiter.release()

    def _check_caller(self, thread_id: int) -> None:
        if self._queue is None:  # uncompiled, reading the unset slot raises AttributeError
            raise AttributeError(f"{type(self).__name__}.__init__ has not been called")
        if self._fork_count != _fork_count:
            self._reset_after_fork()
        if self._owner == thread_id:
            raise RuntimeError(
                f"reentrant call: this {type(self).__name__} was accessed "
                "while one of its methods was running in the same thread"
            )

    def _wait_for_lock(self, thread_id: int) -> None:
        queue, waiter = self._queue, make_waiter()
        without_owner = [waiter]
        # An owner that took the fast path has no waiter to block on, so enqueue one for it.
        with_owner = without_owner if FREE_THREADED else [make_waiter(), waiter]
        try:
            queue += with_owner if self._owner and not queue else without_owner  # atomic
            wait_until_first(queue, waiter)
        except BaseException:
            if waiter in queue:
                queue.remove(waiter)
            waiter.release()
            raise
        self._owner = thread_id

    def _reset_after_fork(self) -> None:
        """Drop the ownership and the waiters of threads that do not exist in the child."""
        with _fork_reset_lock:
            if self._fork_count != _fork_count:
                if self._owner == _forking_thread_id:  # it forked during a call, which continues
                    self._queue = self._queue[:1]
                else:
                    self._owner, self._queue = 0, []
                    self._handle_fork()
                self._fork_count = _fork_count


if not COMPILED:
    install_release_wrappers(TransactionLock)


def begin_transaction(lock: TransactionLock) -> None:
    lock._is_consistent = False


def commit_transaction(lock: TransactionLock) -> None:
    lock._is_consistent = True


def as_transaction_lock(container: Any) -> TransactionLock:
    """When compiled, this is a checked cast, which gives access to the C methods."""
    return container  # type: ignore[no-any-return]


def make_waiter() -> Lock:
    waiter = Lock()
    waiter.acquire()
    return waiter


def wait_until_first(queue: list[Lock], waiter: Lock) -> None:
    head = queue[0]
    while head is not waiter:
        with head:
            head = queue[0]
