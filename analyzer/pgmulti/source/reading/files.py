"""Opens a file or a pipe as text, whatever its encoding, gzipped or not."""

import codecs
import contextlib
import functools
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TextIO

from pgmulti.source.errors import InputError
from pgmulti.source.reading.kept_files import is_file, kept_content
from pgmulti.source.reading.limits import BEFORE_READING, MOST_DOCUMENT_CHARACTERS, megabytes
from pgmulti.source.reading.pipes import Pipe

STDIN = "-"
# pg_dumpall names the version only after all the roles.
HEAD_LENGTH = 1 << 18
_HEAD_BYTES = 512
_GZIP = b"\x1f\x8b"
_ARCHIVES = (b"PGDMP", b"toc.dat\0")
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
    return Source(path) if path != STDIN and is_file(path) else Piped(path)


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
            elif (content := kept_content(looked_at(source.path))) is not None:
                binary = io.BufferedReader(io.BytesIO(content))
            else:
                binary = stack.enter_context(open(source.path, "rb"))
            if binary.peek(2).startswith(_GZIP):
                import gzip

                binary = stack.enter_context(gzip.open(binary))
            start = binary.peek(_HEAD_BYTES)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{source.path}: {getattr(error, 'strerror', None) or error}") from error
        refuse_archive(source.path, start)
        if isinstance(source, Piped):
            _refuse_empty_pipe(source.path, start)
        yield _Text(source.path, binary, *_encoding(start))


def head(source: Source, length: int = HEAD_LENGTH) -> str:
    """The start of the text, to tell what kind of file it is. Damage is reported, with its place, when it is run."""
    content = kept_content(looked_at(source.path)) if type(source) is Source and source.text is None else None
    if content is not None and not content.startswith((_GZIP, *_ARCHIVES)):
        return content.decode(*_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")[:length]
    with open_text(source, start_only=True) as stream:
        try:
            return stream.read(length)
        except (OSError, EOFError, UnicodeError, zlib.error):
            return ""


class _Text(io.TextIOWrapper):
    """A file's text. Reading it whole, as for a snapshot or a baseline, raises InputError past a limit."""

    def __init__(self, path: str, binary: Any, encoding: str, errors: str) -> None:
        super().__init__(binary, encoding, errors)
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


def _refuse_empty_pipe(path: str, start: bytes) -> None:
    """An empty pipe most often comes from a command that failed, and must not pass as a clean script."""
    if len(start) < _HEAD_BYTES and not start.removeprefix(codecs.BOM_UTF8).strip() and path != os.devnull:
        name = "standard input" if path == STDIN else f"{path}: the pipe"
        raise InputError(f"{name} is empty, so there is nothing to check; did the command that writes to it fail?")


def refuse_archive(path: str, start: bytes) -> None:
    if start.startswith(_ARCHIVES):
        import shlex

        command = f"pg_restore --schema-only -f schema.sql {shlex.quote(path)}"
        raise InputError(f"{path}: this is a pg_dump archive, not SQL; convert it with: {command}")


def _encoding(start: bytes) -> tuple[str, str]:
    """The codec, and its handler for bytes that it cannot decode."""
    if start[:8].isascii() and 0 not in start[:8]:
        return "utf-8", "surrogateescape"
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding, _AS_NUL
    # Without a mark, UTF-16 shows in the zero halves of the ASCII that a script begins with.
    even, odd = start[0:8:2], start[1:8:2]
    if len(start) >= 8 and all(even) and not any(odd):
        return "utf-16-le", _AS_NUL
    if len(start) >= 8 and all(odd) and not any(even):
        return "utf-16-be", _AS_NUL
    return "utf-8-sig", "surrogateescape"
