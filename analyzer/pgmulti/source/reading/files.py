"""Opens a file or a pipe as text, whatever its encoding, gzipped or not."""

import codecs
import contextlib
import functools
import gzip
import io
import os
import shlex
import zlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TextIO

from pgmulti.source.errors import InputError
from pgmulti.source.reading.limits import BEFORE_READING, MOST_DOCUMENT_CHARACTERS, megabytes
from pgmulti.source.reading.pipes import Pipe

STDIN = "-"
_HEAD_BYTES = 512
_BLOCK = 1 << 18
# Asked before any file is read, an included one too. An editor answers with the text that it has not saved.
UNSAVED: ContextVar[Callable[[str], str | None] | None] = ContextVar("unsaved", default=None)
# Told of each path that a script's run reads or looks for, since a checkpoint holds only while they stay as they are.
LOOKING_AT: ContextVar[Callable[[str], None] | None] = ContextVar("looking at", default=None)
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
# UTF-16 has no way to escape invalid bytes, so they are decoded as NUL, which is reported too.
_AS_NUL = "pgmulti.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", getattr(error, "end", 0)))


class Source(NamedTuple):
    """A script to analyze. With `text`, the file is not read."""

    path: str
    text: str | None = None


class Piped(Source):
    """Stdin, or another file that cannot be opened twice."""

    @functools.cached_property
    def pipe(self) -> "Pipe":
        return Pipe(0 if self.path == STDIN else self.path)


def source_at(path: str) -> Source:
    return Source(path) if path != STDIN and os.path.isfile(path) else Piped(path)


def looked_at(path: str) -> str:
    """Wrap a path in this before asking whether it exists, or what it holds."""
    if note := LOOKING_AT.get():
        note(path)
    return path


def keep_whole(source: Source) -> None:
    """Lets the source be read again, at the price of holding it in memory if it is a pipe."""
    if isinstance(source, Piped):
        source.pipe.keep_all()


@contextlib.contextmanager
def open_text(source: Source, start_only: bool = False) -> Iterator[TextIO]:
    """Open a source. Bytes that are not UTF-8 become surrogates, since the script may yet name its encoding.

    With `start_only`, a pipe is not used up, and may seem to end after its first megabyte.
    """
    unsaved = UNSAVED.get()
    text = unsaved(source.path) if source.text is None and unsaved else source.text
    if text is not None:
        yield io.StringIO(text.removeprefix("\ufeff"), newline=None)
        return
    with contextlib.ExitStack() as stack:
        try:
            if isinstance(source, Piped):
                binary: Any = stack.enter_context(source.pipe.reader(start_only))
            else:
                binary = stack.enter_context(open(looked_at(source.path), "rb"))
            if binary.peek(2).startswith(b"\x1f\x8b"):
                binary = stack.enter_context(gzip.open(binary))
            head = binary.peek(_HEAD_BYTES)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{source.path}: {getattr(error, 'strerror', None) or error}") from error
        refuse_archive(source.path, head)
        if isinstance(source, Piped):
            _refuse_empty_pipe(source.path, head)
        encoding = _encoding(head)
        yield _Text(source.path, binary, encoding)


class _Text(io.TextIOWrapper):
    """A file's text. Reading it whole, as for a snapshot or a baseline, raises InputError past a limit."""

    def __init__(self, path: str, binary: Any, encoding: str) -> None:
        super().__init__(binary, encoding, "surrogateescape" if encoding == "utf-8-sig" else _AS_NUL)
        self._path = path

    def read(self, size: int | None = -1, /) -> str:
        if size is not None and size >= 0:
            return super().read(size)
        blocks, length = [], 0
        try:
            while block := super().read(_BLOCK):
                BEFORE_READING.get()()
                blocks.append(block)
                if (length := length + len(block)) > MOST_DOCUMENT_CHARACTERS:
                    limit = f"{megabytes(MOST_DOCUMENT_CHARACTERS)} for a snapshot, a baseline or a configuration"
                    raise InputError(f"{self._path}: the text is longer than the limit of {limit}")
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            raise InputError(f"{self._path}: the file is truncated or damaged: {error}") from None
        return "".join(blocks)


def _refuse_empty_pipe(path: str, head: bytes) -> None:
    """An empty pipe most often comes from a command that failed, and must not pass as a clean script."""
    if len(head) < _HEAD_BYTES and not head.removeprefix(codecs.BOM_UTF8).strip() and path != os.devnull:
        name = "standard input" if path == STDIN else f"{path}: the pipe"
        raise InputError(f"{name} is empty, so there is nothing to check; did the command that writes to it fail?")


def refuse_archive(path: str, head: bytes) -> None:
    if head.startswith((b"PGDMP", b"toc.dat\0")):
        command = f"pg_restore --schema-only -f schema.sql {shlex.quote(path)}"
        raise InputError(f"{path}: this is a pg_dump archive, not SQL; convert it with: {command}")


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero halves of the ASCII that a script begins with.
    even, odd = head[0:8:2], head[1:8:2]
    if len(head) >= 8 and all(even) and not any(odd):
        return "utf-16-le"
    if len(head) >= 8 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8-sig"
