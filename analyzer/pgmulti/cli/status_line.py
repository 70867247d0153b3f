"""A status line on stderr during a long run."""

import contextlib
import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from pgmulti.report.terminal import display_width, printable

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_SPINNER = "|/-\\"


class _StatusLine(io.StringIO):
    """Replaces stderr while the line is shown, so that it can be cleared before a message."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__()
        self.lock = threading.Lock()
        self._terminal = terminal
        self._started = time.monotonic()
        self._state = ("", "starting")
        self._drawn = 0
        self._frames = 0

    def update(self, done: int, total: int, path: str) -> None:
        self._state = (f"file {done + 1:,} of {total:,}: ", path)

    def write(self, text: str, /) -> int:
        with self.lock:
            self.clear()
            return self._terminal.write(text)

    def draw(self) -> None:
        count, path = self._state
        self._frames += 1
        head = f"{_SPINNER[self._frames % len(_SPINNER)]} {time.monotonic() - self._started:.0f} s, {count}"
        # A line that wraps could not be cleared. A path's end says more than its start.
        columns = (os.get_terminal_size(self._terminal.fileno()).columns or 80) - 1
        tail = printable(path).encode(self._terminal.encoding, "backslashreplace").decode(self._terminal.encoding)
        while tail and len(head) + display_width(tail) > columns:
            tail = tail[1:]
        line = head[:columns] + tail
        width = display_width(line)
        self._show(line + " " * (min(self._drawn, columns) - width))
        self._drawn = width

    def clear(self) -> None:
        if self._drawn:
            self._show(" " * self._drawn + "\r")
            self._drawn = 0

    def _show(self, text: str) -> None:
        self._terminal.write(f"\r{text}")
        self._terminal.flush()


@contextlib.contextmanager
def status_line() -> Iterator[Callable[[int, int, str], None]]:
    """The line is gone when the block ends, however it ends."""
    line, finished = _StatusLine(sys.stderr), threading.Event()

    # A thread, since the analysis reports only between files, and one file may take minutes.
    def keep_drawing() -> None:
        with contextlib.suppress(OSError):  # The terminal may hang up.
            pause = _QUIET_SECONDS
            while not finished.wait(pause):
                with line.lock:
                    line.draw()
                pause = _REDRAW_SECONDS
            line.clear()

    thread = threading.Thread(target=keep_drawing, daemon=True)
    thread.start()
    try:
        with contextlib.redirect_stderr(line):
            yield line.update
    finally:
        finished.set()
        thread.join()
