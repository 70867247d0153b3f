"""The comments by which goose, dbmate and sql-migrate divide a file."""

import re
from collections.abc import Iterator

from pgmulti.source.events import Event
from pgmulti.source.layouts.sections import Sections
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.statement import Statement

_HALF = r"(?i)--\s*(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b"
_GOOSE = rf"{_HALF}|--\s*\+(?:goose|migrate)\s+Statement"


class Markers(Sections):
    """Tracks the markers in a file, to skip its down migration."""

    def __init__(self, splitter: Splitter) -> None:
        splitter.marker = _GOOSE

    def enter(self, marker: Statement) -> Iterator[Event]:
        if half := re.match(_HALF, marker.text):
            self.skipping = half[1].lower() == "down"
        yield from ()
