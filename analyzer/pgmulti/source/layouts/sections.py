"""What a migration tool's reader is given, and what it must provide, to divide a file or to follow a changelog."""

import re
from collections.abc import Iterator, Mapping
from typing import Protocol

from pgmulti.source.events import Event
from pgmulti.source.reading.files import Source
from pgmulti.source.statement import Edit, Statement


class ReadSql(Protocol):
    """Reads a file, or with `source.text` a piece of one that begins on `line`, in the current session.

    `variables` fill its placeholders, except those that the user has given. A statement ends at a semicolon, as on the
    server, and also where `delimiter` matches. Raises InputError if the file cannot be opened.
    """

    def __call__(
        self,
        source: Source,
        *,
        line: int = 1,
        variables: Mapping[str, str] | None = None,
        delimiter: re.Pattern[str] | None = None,
    ) -> Iterator[Event]: ...


class Changelog(Source):
    """A script that is not SQL itself, but says which SQL runs."""

    def events(self, read: ReadSql, variables: Mapping[str, str]) -> Iterator[Event]:
        raise NotImplementedError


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
