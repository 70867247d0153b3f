"""The comments by which Liquibase divides a changelog in formatted SQL."""

import re
from collections.abc import Iterator

from pgmulti.source.events import Event, MaybeEnd, MaybeStart, MigrationStart, Unfollowable
from pgmulti.source.layouts.sections import ReadSql, Sections
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.statement import Statement

_MARKER = r"(?i)--\s*(changeset\s+.*:|preconditions\s+\w+:|ignoreLines:|property\s+name|include(?:All)?\s+\w+:)"


class FormattedSql(Sections):
    """Tracks the changesets in a file, to skip those that do not run."""

    def __init__(self, splitter: Splitter, variables: dict[str, str], read: ReadSql) -> None:
        self._splitter = splitter
        self._variables = variables
        self._conditional = False
        splitter.marker = _MARKER

    def enter(self, marker: Statement) -> Iterator[Event]:
        text = marker.text[2:].strip().lower()
        if text.startswith("changeset"):
            yield from self.close()
            self._changeset(marker.text)
            yield MigrationStart(marker.path, _attributes(marker.text).get("runintransaction") != "false")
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
