"""A stream that can be read only once, but whose start can be looked at first."""

from __future__ import annotations

import io
from typing import Any, BinaryIO

_START_BYTES = 1 << 20


class Pipe:
    """A pipe, by its path or descriptor. Nothing is read until it is asked for."""

    def __init__(self, file: str | int) -> None:
        self._file = file
        self._kept = b""
        self._rest: BinaryIO | None = None

    def keep_all(self) -> None:
        """Read all of it into memory, so that it can be read twice."""
        if not (rest := self._opened()).closed:
            with rest:
                self._kept += rest.read()

    def reader(self, start_only: bool) -> io.BufferedReader[Any]:
        rest = self._opened()
        return io.BufferedReader(_Joined(self._kept, None if start_only or rest.closed else rest))

    def _opened(self) -> BinaryIO:
        if self._rest is None:
            self._rest = open(self._file, "rb", closefd=isinstance(self._file, str))  # noqa: SIM115
            self._kept = self._rest.read(_START_BYTES)
            if len(self._kept) < _START_BYTES:
                self._rest.close()
        return self._rest


class _Joined(io.RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        return self._start.readinto(buffer) or (self._rest.readinto(buffer) if self._rest else 0)

    def close(self) -> None:
        if self._rest:
            self._rest.close()
        super().close()
