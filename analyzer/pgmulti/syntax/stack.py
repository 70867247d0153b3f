"""Gives the analysis enough stack for the deepest statement that `limits` allows, from any thread."""

import contextlib
import contextvars
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

# Analysis takes up to two frames for each level. An 8 MB stack holds this many, even if each passes through C.
# Windows gives the main thread less, so there a shallower statement is refused.
_MOST_FRAMES = 8000 if os.name == "posix" else 0
_WORKER_STACK_BYTES = 32 << 20

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class _Worker(threading.Thread):
    """A thread with a large stack. It is reused, because libpg_query never frees its key for a thread.

    ThreadPoolExecutor would refuse a caller that outlives the main thread.
    """

    def __init__(self) -> None:
        super().__init__(name="pgmulti", daemon=True)
        self.calls: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
        self.outcomes: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        callers_size = threading.stack_size(_WORKER_STACK_BYTES)
        try:
            self.start()
        finally:
            threading.stack_size(callers_size)

    def run(self) -> None:
        while True:
            try:
                self.outcomes.put((self.calls.get()(), None))
            except BaseException as error:
                self.outcomes.put((None, error))


_lock = threading.Lock()
_free_workers: list[_Worker] = []
_running_calls = _callers_limit = 0
if os.name == "posix":
    # A child process inherits no threads, and must not inherit a lock that one of them holds.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
    os.register_at_fork(after_in_child=_free_workers.clear)


@contextlib.contextmanager
def _raised_recursion_limit() -> Iterator[None]:
    """The limit belongs to the process, so the first call raises it and the last one restores it."""
    global _running_calls, _callers_limit
    with _lock:
        if not _running_calls:
            _callers_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(max(_callers_limit, _MOST_FRAMES))
        _running_calls += 1
    try:
        yield
    finally:
        with _lock:
            _running_calls -= 1
            if not _running_calls and sys.getrecursionlimit() == _MOST_FRAMES:
                sys.setrecursionlimit(_callers_limit)


def with_deep_stack(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A decorator. Any thread but the main one may have a stack of only 128 kB, so its calls run on a worker."""

    @functools.wraps(function)
    @_raised_recursion_limit()
    def wrapper(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        thread = threading.current_thread()
        if thread is threading.main_thread() or isinstance(thread, _Worker):
            return function(*arguments, **keywords)
        with _lock:
            worker = _free_workers.pop() if _free_workers else _Worker()
        worker.calls.put(functools.partial(contextvars.copy_context().run, function, *arguments, **keywords))
        result: Result
        result, error = worker.outcomes.get()
        _free_workers.append(worker)
        if error is not None:
            raise error
        return result

    return wrapper
