"""Room on the stack for the deepest statement that `limits` lets through, from any number of threads."""

import contextvars
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

# Analysis takes up to two frames for each level. An 8 MB stack holds this many, even if each passes through C.
# Windows gives the main thread less, so there a shallower statement is refused.
_MOST_FRAMES = 8000 if os.name == "posix" else 0
_WORKER_STACK_BYTES = 32 << 20

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class _Worker(threading.Thread):
    """A thread with a large stack. Workers are reused, because libpg_query never frees its key for a thread."""

    def __init__(self) -> None:
        super().__init__(name="pgmulti", daemon=True)
        self._calls: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

    def run(self) -> None:
        while True:
            try:
                self._outcomes.put((self._calls.get()(), None))
            except BaseException as error:
                self._outcomes.put((None, error))

    def outcome(self, call: Callable[[], Any]) -> tuple[Any, BaseException | None]:
        self._calls.put(call)
        return self._outcomes.get()


class DeepStack:
    """The recursion limit belongs to the process: the first call to enter raises it, and the last restores it."""

    def __init__(self) -> None:
        self._entered = 0
        self._callers_limit = 0
        self._forget_threads()
        if os.name == "posix":
            os.register_at_fork(after_in_child=self._forget_threads)

    def _forget_threads(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._entered:
                self._callers_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._callers_limit, _MOST_FRAMES))
            self._entered += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._entered -= 1
            if not self._entered and sys.getrecursionlimit() == _MOST_FRAMES:
                sys.setrecursionlimit(self._callers_limit)

    def __call__(self, function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.wraps(function)
        def with_room(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            thread = threading.current_thread()
            with self:
                if thread is threading.main_thread() or isinstance(thread, _Worker):
                    return function(*arguments, **keywords)
                return self._on_worker(functools.partial(function, *arguments, **keywords))

        return with_room

    def _on_worker(self, call: Callable[[], Result]) -> Result:
        """The stack of a caller's thread may be as small as 128 kB, and nothing tells its size."""
        with self._lock:
            worker = self._idle.pop() if self._idle else _started_worker()
        result: Result
        result, error = worker.outcome(functools.partial(contextvars.copy_context().run, call))
        self._idle.append(worker)
        if error is not None:
            raise error
        return result


def _started_worker() -> _Worker:
    worker, callers_size = _Worker(), threading.stack_size(_WORKER_STACK_BYTES)
    try:
        worker.start()
    finally:
        threading.stack_size(callers_size)
    return worker


DEEP_STACK = DeepStack()
