"""What the reader of a migration tool's files is given, and what it provides."""

from collections.abc import Iterator
from typing import Protocol

from pgmulti.source.events import Event
from pgmulti.source.reading.files import Source
from pgmulti.source.statement import Edit, Statement


class ReadSql(Protocol):
    """Reads, as psql would, a file or a piece of one that begins on `line`."""

    def __call__(self, source: Source, *, line: int = 1) -> Iterator[Event]: ...


class Sections:
    """Follows the marker comments of one file. While `skipping`, the file's SQL does not run."""

    skipping = False

    @property
    def is_waiting(self) -> bool:
        """Whether the next statement, or a comment before it, may need a closer look than plain SQL gets."""
        return True

    def start(self, head: str) -> Iterator[Event]:
        """Called before the first piece is read, with the start of the file."""
        yield from ()

    def edits(self, statement: Statement) -> list[Edit]:
        """What the tool changes in a statement before it sends it."""
        return []

    def enter(self, marker: Statement) -> Iterator[Event]:
        """Called for each comment line that matches `Splitter.marker`."""
        yield from ()

    def close(self) -> Iterator[Event]:
        """Called at the end of the file."""
        yield from ()
