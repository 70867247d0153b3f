"""The comments by which goose, dbmate, sql-migrate and Liquibase divide a file."""

import re
from collections.abc import Iterator

from pgmulti.source.events import MaybeEnd, MaybeStart
from pgmulti.source.splitter import MARKER, Piece, Splitter
from pgmulti.source.statement import Statement


class Sections:
    """Knows whether the statements being read belong to the half that migrates down."""

    def __init__(self, splitter: Splitter) -> None:
        self.skipping = False
        self._splitter = splitter
        self._liquibase = False
        self._conditional = False

    def is_marker(self, comment: Piece) -> bool:
        if comment.before.strip():
            return False
        self._liquibase |= re.match(r"(?i)--\s*liquibase\s+formatted", comment.text) is not None
        liquibase_only = self._liquibase and re.match(r"(?i)--\s*(precondition-|ignoreLines:)", comment.text)
        return bool(liquibase_only or re.match(MARKER, comment.text))

    def enter(self, marker: Statement) -> Iterator[MaybeStart | MaybeEnd]:
        if half := re.match(r"(?i)--\s*(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b", marker.text):
            self.skipping = half[1].lower() == "down"
        elif not self._liquibase:
            return
        elif re.match(r"(?i)--\s*changeset", marker.text):
            yield from self.close()
            self._changeset(marker.text)
        elif ignored := re.match(r"(?i)--\s*ignoreLines:(start|end)", marker.text):
            self.skipping = ignored[1].lower() == "start"
        elif not self._conditional and re.match(r"(?i)--\s*precondition-", marker.text):
            self._conditional = True
            yield MaybeStart(marker.location())

    def close(self) -> Iterator[MaybeEnd]:
        if self._conditional:
            self._conditional = False
            yield MaybeEnd()

    def _changeset(self, text: str) -> None:
        attributes = {name.lower(): value.strip('"') for name, value in re.findall(r'(\w+):("[^"]*"|\S+)', text)}
        systems = attributes.get("dbms", "all").lower().replace(" ", "").split(",")
        wanted = [system for system in systems if not system.startswith("!")] or ["all"]
        for_postgresql = "!postgresql" not in systems and ("all" in wanted or "postgresql" in wanted)
        self.skipping = not for_postgresql or attributes.get("ignore") == "true"
        delimiter = attributes.get("enddelimiter", ";").replace("\\n", "").replace("\\", "")
        custom = re.compile(rf"(?im){re.escape(delimiter)}[ \t]*$") if delimiter not in ("", ";") else None
        self._splitter.delimiter = custom
