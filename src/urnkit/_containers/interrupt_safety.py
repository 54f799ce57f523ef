"""Release a container's lock after KeyboardInterrupt, in the uncompiled build.

The interpreter can raise KeyboardInterrupt on entry to `TransactionLock._release`, which would
leave the lock held forever. Each method that calls `_release` is therefore wrapped in a handler
that checks the lock again. Compiled code does not check for signals there, and needs no wrapper.
"""

import functools
from threading import get_ident
from types import FunctionType
from typing import Any


def install_release_wrappers(lock_class: Any) -> None:
    """Wrap the methods and properties of every subclass of `lock_class` that is defined later."""

    def wrap_methods(subclass: Any, /, **kwargs: Any) -> None:
        super(lock_class, subclass).__init_subclass__(**kwargs)
        for name, member in list(vars(subclass).items()):
            if isinstance(member, property) and has_release_call(member.fget):
                setattr(subclass, name, member.getter(wrap_with_release(member.fget)))
            elif has_release_call(member):
                setattr(subclass, name, wrap_with_release(member))

    lock_class.__init_subclass__ = classmethod(wrap_methods)


def has_release_call(member: object) -> bool:
    return isinstance(member, FunctionType) and "_release" in member.__code__.co_names


def wrap_with_release(method: Any) -> Any:
    @functools.wraps(method)
    def call_and_release(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_reentrant = self._owner == get_ident()
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            if self._owner == get_ident() and not is_reentrant:
                self._release()
            raise

    return call_and_release
