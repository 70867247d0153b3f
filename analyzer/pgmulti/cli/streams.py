"""stdout and stderr for every command. They escape what a CI runner would obey, and survive a closed pipe."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from pgmulti.report.ci.log_commands import without_commands

_BLOCK_LENGTH = 1 << 16


class _Pipe(io.FileIO):
    """An output that drops what nobody reads any more, so that the command still ends with its own status."""

    _has_failed = False

    def write(self, data: Any, /) -> int:
        if self._has_failed:
            return len(data)
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)
        except OSError:
            # A full disk is reported once. Raised again at exit, it would bring a traceback and status 120.
            self._has_failed = True
            raise


class _Guarded(io.TextIOWrapper):
    """A stream that escapes CI commands. It sees whole lines, since two harmless parts may join into a command."""

    def write(self, text: str, /) -> int:
        super().write(without_commands(text))
        return len(text)


def _guarded(stream: TextIO | None, is_stderr: bool) -> TextIO:
    if stream is None:  # The descriptor was closed before we started.
        return _Guarded(io.BufferedWriter(io.FileIO(os.devnull, "w")), "utf-8", "backslashreplace")
    stream.flush()
    is_terminal = stream.isatty()
    buffer: Any = stream.buffer if is_terminal else io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return _Guarded(buffer, stream.encoding, "backslashreplace", line_buffering=is_terminal or is_stderr)


def guard_streams() -> None:
    """A stream that the calling program has replaced is left alone."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _guarded(sys.stdout, is_stderr=False)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _guarded(sys.stderr, is_stderr=True)


def write_commands(lines: Iterable[str]) -> None:
    """For workflow commands of our own, whose arguments are already escaped."""
    for text in _in_blocks(lines):
        if isinstance(sys.stdout, _Guarded):
            io.TextIOWrapper.write(sys.stdout, text)
        else:
            sys.stdout.write(text)


def write_lines(lines: Iterable[str]) -> None:
    for text in _in_blocks(lines):
        sys.stdout.write(text)


def _in_blocks(lines: Iterable[str]) -> Iterator[str]:
    """Many lines at a time, since each write is searched for commands."""
    block, length = [], 0
    for line in lines:
        block.append(line)
        if (length := length + len(line)) > _BLOCK_LENGTH:
            yield "\n".join(block) + "\n"
            block, length = [], 0
    if block:
        yield "\n".join(block) + "\n"
