"""The comments by which goose, dbmate, sql-migrate and Liquibase divide a file."""

import re
from collections.abc import Iterator

from pgmulti.source.events import MaybeEnd, MaybeStart, Unfollowable
from pgmulti.source.psql.splitter import Piece, Splitter
from pgmulti.source.statement import Statement

_HALF = r"(?i)--\s*(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b"
_GOOSE = rf"{_HALF}|--\s*\+(?:goose|migrate)\s+Statement"
_LIQUIBASE = r"(?i)--\s*(changeset\s+.*:|preconditions\s+\w+:|ignoreLines:|property\s+name|include(?:All)?\s+\w+:)"


class Sections:
    """Tracks the markers in a file, to skip its down migration and the changesets that do not run."""

    def __init__(self, splitter: Splitter, variables: dict[str, str]) -> None:
        self.skipping = False
        self.is_liquibase = False
        self._splitter = splitter
        self._variables = variables
        self._conditional = False
        splitter.marker = _GOOSE

    def is_marker(self, comment: Piece) -> bool:
        """Whether the comment is a marker. Also notes a `liquibase formatted sql` header."""
        if comment.hidden or comment.before.strip("\ufeff \t"):
            return False
        if re.match(r"(?i)--\s*liquibase\s+formatted", comment.text):
            self.is_liquibase, self._splitter.marker = True, _LIQUIBASE
        return bool(self._splitter.marker and re.match(self._splitter.marker, comment.text))

    def enter(self, marker: Statement) -> Iterator[MaybeStart | MaybeEnd | Unfollowable]:
        text = marker.text[2:].strip().lower()
        if half := re.match(_HALF, marker.text):
            self.skipping = half[1].lower() == "down"
        elif text.startswith("changeset"):
            yield from self.close()
            self._changeset(marker.text)
        elif text.startswith(("ignorelines:start", "ignorelines:end")):
            self.skipping = text.startswith("ignorelines:start")
        elif text.startswith("include"):
            yield Unfollowable("Liquibase includes another changelog", marker.location())
        elif text.startswith("property"):
            attributes = _attributes(marker.text)
            if "name" in attributes and _for_postgresql(attributes):
                self._variables.setdefault(attributes["name"], attributes.get("value", ""))
        elif not self._conditional and re.search(r"onfail:(mark_ran|continue)", text):
            # By default a failed precondition stops the run; these skip the changeset and go on.
            self._conditional = True
            yield MaybeStart(marker.location())

    def close(self) -> Iterator[MaybeEnd]:
        if self._conditional:
            self._conditional = False
            yield MaybeEnd()

    def _changeset(self, text: str) -> None:
        attributes = _attributes(text)
        self.skipping = not _for_postgresql(attributes) or attributes.get("ignore") == "true"
        delimiter = attributes.get("enddelimiter", ";").replace("\\n", "").replace("\\", "")
        custom = re.compile(rf"(?im){re.escape(delimiter)}[ \t]*$") if delimiter not in ("", ";") else None
        self._splitter.delimiter = custom


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): value.strip('"') for name, value in re.findall(r'(\w+)[:=]("[^"]*"|\S+)', text)}


def _for_postgresql(attributes: dict[str, str]) -> bool:
    systems = attributes.get("dbms", "all").lower().replace(" ", "").split(",")
    wanted = [system for system in systems if not system.startswith("!")] or ["all"]
    return "!postgresql" not in systems and ("all" in wanted or "postgresql" in wanted)
