"""Looks at each file once in a run, though the listing, the cache and the replay all ask about it."""

import contextlib
import os
import stat
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

_LONGEST_KEPT = 1 << 18
_MOST_BYTES_KEPT = 16 << 20
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class _File(NamedTuple):
    real_path: str
    mode: int = 0  # 0 if nothing is there.
    size: int = 0


class _Kept:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._contents: dict[str, bytes | None] = {}
        self._room = _MOST_BYTES_KEPT

    def file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = self._in_its_folder(path) or _look_up(path, os.path.realpath(path))
        return self._files[path]

    def _in_its_folder(self, path: str) -> _File | None:
        """Resolves a folder's path once for all its files."""
        head, _, name = path.rpartition(os.sep)
        is_plain = head and name not in ("", os.curdir, os.pardir) and not os.altsep
        if not (is_plain and stat.S_ISDIR((folder := self.file(head)).mode)):
            return None
        place = folder.real_path.rstrip(os.sep) + os.sep + name
        return self._files.get(place) or _look_up(path, place)

    def content(self, path: str) -> bytes | None:
        real, mode, size = self.file(path)
        if real not in self._contents:
            fits = stat.S_ISREG(mode) and size <= min(self._room, _LONGEST_KEPT)
            self._contents[real] = content = _read(path, size) if fits else None
            self._room -= len(content or b"")
        return self._contents[real]


_KEPT: ContextVar[_Kept | None] = ContextVar("kept files", default=None)


@contextlib.contextmanager
def keeping_files() -> Iterator[None]:
    """Within the block, a short file stays as it was first seen. Not for an editor, whose files change."""
    token = _KEPT.set(_Kept())
    try:
        yield
    finally:
        _KEPT.reset(token)


def real_path(path: str) -> str:
    return kept.file(path).real_path if (kept := _KEPT.get()) else os.path.realpath(path)


def is_file(path: str) -> bool:
    return stat.S_ISREG(kept.file(path).mode) if (kept := _KEPT.get()) else os.path.isfile(path)


def kept_content(path: str) -> bytes | None:
    """The bytes of a short file, within `keeping_files`. With None, the caller reads it, and reports what fails."""
    return kept.content(path) if (kept := _KEPT.get()) else None


def _look_up(path: str, place: str) -> _File:
    """`place` is the path with its folder resolved, which is all that is needed unless it is a link."""
    try:
        if stat.S_ISLNK((status := os.lstat(path)).st_mode):
            place = os.path.realpath(path)
            status = os.stat(path)
    except (OSError, ValueError):
        return _File(place)
    return _File(place, status.st_mode, status.st_size)


def _read(path: str, size: int) -> bytes | None:
    try:
        descriptor = os.open(path, _READING)
        try:
            content = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return content if len(content) == size else None
