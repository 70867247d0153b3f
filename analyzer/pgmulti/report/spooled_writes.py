"""Holds the writes of a JSON report in a temporary file, so that their number costs no memory."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO

from pgmulti.engine.results import Write
from pgmulti.report.json_format import WriteEncoder
from pgmulti_rules.facts import Location

_MOST_IN_MEMORY = 1 << 20


@contextlib.contextmanager
def spooled_writes() -> Iterator["SpooledWrites"]:
    with tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY) as file:
        yield SpooledWrites(file)


class SpooledWrites:
    """Takes writes as they are judged. `lines` gives each once, though a loop or a routine may run it many times."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._encode = WriteEncoder().encode
        self._furthest: dict[str, tuple[int, int]] = {}
        # Only a write that does not lie past all earlier ones of its file can repeat one.
        self._perhaps_repeated: set[str] = set()

    def add(self, write: Write, at: Location) -> None:
        line = self._encode(write, at)
        if (at.line, at.column) > self._furthest.get(at.path, (0, 0)):
            self._furthest[at.path] = at.line, at.column
        elif line in self._perhaps_repeated:
            return
        else:
            self._perhaps_repeated.add(line)
        self._file.write(f"{line}\n".encode())

    def lines(self) -> Iterator[str]:
        given: set[str] = set()
        self._file.seek(0)
        for line in (each[:-1].decode() for each in self._file):
            if line not in given:
                yield line
            if line in self._perhaps_repeated:
                given.add(line)
