"""The comments by which a migration tool divides a file: its halves, its statements, or several migrations."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pgmulti.source.events import Event, MigrationStart, ToolTransaction
from pgmulti.source.layouts.sections import Sections
from pgmulti.source.layouts.tools import PSQL, TOOLS, Tool
from pgmulti.source.lexer import tokens
from pgmulti.source.psql.client import Client
from pgmulti.source.psql.conditions import Conditions
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.reading.files import Source, looked_at, open_text
from pgmulti.source.statement import Edit, Statement
from pgmulti_rules.facts import Location

# The markers of these tools can mean nothing else, so they count in any file, whatever its folder looks like.
_UNMISTAKABLE = ("goose", "dbmate", "sql-migrate", "tern", "mybatis")
# Alembic's offline SQL, Liquibase's update-sql, and our own, for SQL that has been concatenated.
_NEXT_MIGRATION = r"--\s*(?:Running (?:up|down)grade |Changeset \S.*::.*::|pgmulti\s*:\s*migration\b)"
_COPY_FROM = r"--\s*name:\s*\w+\s+:copyfrom\b"
_ANY_FILE = (
    r"--\s*(?i:\+goose\s|\+migrate\s|migrate:(?:up|down)\b|//.*@UNDO)|---- create above / drop below ----"
    rf"|--> statement-breakpoint|{_NEXT_MIGRATION}|{_COPY_FROM}"
)
_SEARCHED_FOR_SIGNS = 1 << 16
# The statements that PreventInTransactionBlock() refuses, and the one that it refused until PostgreSQL 12.
_NEEDS_NO_TRANSACTION = (
    r"(?is)(?:vacuum|discard\s+all|alter\s+system|(?:create|drop)\s+(?:database|tablespace|subscription)"
    r"|(?:create\s+(?:unique\s+)?|drop\s+)index\s+concurrently|reindex\s.*\b(?:concurrently|schema|database|system)"
    r"|alter\s+table\s[^;(]*\sdetach\s+partition\s.*\sconcurrently|(?P<enum>alter\s+type\s+\S+\s+add\s+value))\b"
)
_ADDS_VALUES_IN_TRANSACTION = 12


class File(NamedTuple):
    """A file that is being read. `include` reads another, by its path, for the include at a place."""

    path: str
    splitter: Splitter
    client: Client
    conditions: Conditions
    include: Callable[[str, Location], Iterator[Event]]


def tool_marked_in(text: str) -> Tool:
    """The tool whose markers the start of a file has, for a file without a folder that tells."""
    start = text[:_SEARCHED_FOR_SIGNS].lower()
    likely = (tool for tool in TOOLS.values() if any(sign in start for sign in tool.signs))
    return next((tool for tool in likely if re.search(tool.signature, text)), PSQL)


def settings_in(path: str, section: str = "") -> dict[str, str]:
    """The `name = value` lines of a tool's settings file, or of one of its sections. It need not exist."""
    if not os.path.isfile(looked_at(path)):
        return {}
    with open_text(Source(path)) as stream:
        parts = re.split(r"(?m)^\[(.*)\][ \t]*$", stream.read())
    text = dict(zip(["", *parts[1::2]], parts[::2], strict=True)).get(section, "")
    return {name: value.strip() for name, value in re.findall(r"(?m)^[ \t]*([\w.]+)[ \t]*=(.*)", text)}


def leaving_transaction(events: Iterator[Event]) -> Iterator[Event]:
    """Ends the tool's transaction before a statement that cannot run in one.

    Flyway does so unasked. Another tool must have been told to, in a setting that is not in the file.
    """
    pattern = re.compile(_NEEDS_NO_TRANSACTION)
    for event in events:
        if type(event) is Statement and (found := pattern.match(event.text)):
            yield ToolTransaction(False, _ADDS_VALUES_IN_TRANSACTION if found["enum"] else None)
        yield event


class Markers(Sections):
    """Follows the markers that a tool's description gives, to skip the file's down migration."""

    is_plain = True
    # Further comments that a subclass is to be given.
    own_markers = ""

    def __init__(self, file: File) -> None:
        self._file = file
        self._tool = tool = file.client.tool
        self._is_included = len(file.client.open_files) > 1
        self._has_begun = False
        self._is_copy_next = False
        self._cut_at(tool.up, tool.down, tool.separator, self.own_markers)

    def _cut_at(self, *own: str) -> None:
        # A flag at the start of a pattern is to cover only that pattern.
        scoped = (re.sub(r"(?s)^\(\?(\w+)\)(.*)", r"(?\1:\2)", pattern) for pattern in own if pattern)
        self._file.splitter.marker = "(?m)" + "|".join((_ANY_FILE, *scoped))

    def start(self, head: str) -> Iterator[Event]:
        tool = self._tool
        found = None if self._is_included or not tool.no_transaction else re.search(tool.no_transaction, head)
        # On an Up marker, it is only for that section.
        if found and not (tool.up and re.match(tool.up, found[0])):
            yield ToolTransaction(False)

    def enter(self, marker: Statement) -> Iterator[Event]:
        text = marker.text
        for tool in (self._tool, *map(TOOLS.__getitem__, _UNMISTAKABLE)):
            if tool.down and re.match(tool.down, text):
                self.skipping = True
                return
            if tool.up and re.match(tool.up, text):
                yield from self._up(tool, text)
                return
        if self.skipping or self._file.conditions.skipping:
            return
        self._is_copy_next = re.match(_COPY_FROM, text) is not None
        if re.match(_NEXT_MIGRATION, text) and not (self._is_included or self._file.conditions.in_doubt):
            yield MigrationStart(marker.path)

    def _up(self, tool: Tool, marker: str) -> Iterator[Event]:
        """dbmate runs each of a file's Up sections in a transaction of its own."""
        is_switched_off = bool(tool.no_transaction and re.match(tool.no_transaction, marker))
        if is_switched_off or (self._has_begun and tool.is_transaction):
            yield ToolTransaction(not is_switched_off)
        self.skipping, self._has_begun = False, True

    @property
    def is_waiting(self) -> bool:
        return self._is_copy_next or not self.is_plain

    def edits(self, statement: Statement) -> list[Edit]:
        is_copy, self._is_copy_next = self._is_copy_next, False
        return _as_copy(statement.text) if is_copy else []


def _as_copy(insert: str) -> list[Edit]:
    """sqlc sends the INSERT of a `:copyfrom` query as a COPY of the same columns."""
    words = [token for token in tokens(insert) if token.kind == "word"]
    values = next((word for word in words if word.name == "values"), None)
    if not values or [word.name for word in words[:2]] != ["insert", "into"]:
        return []
    return [Edit(0, words[1].end, "COPY"), Edit(values.start, len(insert.rstrip(";")), "FROM STDIN")]
