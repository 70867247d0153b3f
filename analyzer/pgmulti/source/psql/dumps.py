"""Tells whether the output of pg_dump or pg_dumpall has been truncated."""

import os
import re

from pgmulti.source.statement import Statement

_TITLE = r"-- PostgreSQL database( cluster)? dump( complete)?"
_VERSION = ("-- Dumped from database version", "-- Dumped by pg_dump")
_OBJECT_HEADING = r"-- (?:(?:Data for )?Name: .*; Type: |TOC entry \d|Dependencies: \d)"
# File names of Flyway, golang-migrate, diesel and Prisma.
_TOOL_NAME = r"(?i)[VB]\d[\d._]*__|R__|(?:.*\.)?up\.|migration\.sql"
_TOOL_FOLDER = r"(?i)migrat|changelog"
_BACKUP_NAME = r"(?i).*(?:dump|backup|\.gz$)|\d{4}-?\d\d-?\d\d(?!\d)"


class DumpProgress:
    """Follows the comments that open and close a dump. pg_dumpall's enclose one dump for each database.

    People also paste the start of a dump into a migration. That file is all that ever runs, so nothing is missing.
    """

    def __init__(self, path: str) -> None:
        self.has_tool_markers = False
        self._path = path
        self._in_cluster = False
        self._in_database = False
        self._is_restricted = False
        self._starts_file: bool | None = None
        self._heading_line = 0

    @property
    def is_open(self) -> bool:
        return self._in_cluster or self._in_database

    def comment(self, comment: Statement, follows_sql: bool) -> None:
        text = comment.text
        if title := re.fullmatch(_TITLE, text):
            is_opening = not title[2]
            self._in_cluster = is_opening if title[1] else self._in_cluster
            self._in_database = is_opening and not title[1]
            self._is_restricted = False
        elif text.startswith(_VERSION):
            self._in_database = True
        if self._starts_file is None and self.is_open:
            self._starts_file = not follows_sql
        if text != "--":
            self._heading_line = comment.line if re.match(_OBJECT_HEADING, text) else 0

    def restrict(self, is_on: bool, follows_sql: bool) -> None:
        """`\\restrict` and `\\unrestrict` still enclose a dump whose comments have been stripped."""
        self._is_restricted = is_on
        if self._starts_file is None:
            self._starts_file = not follows_sql

    def missing_end(self, last: Statement | None) -> str | None:
        """The closing line that the file lacks, if any. `last` is its last statement."""
        if self.is_open:
            line = f"-- PostgreSQL database {'cluster ' if self._in_cluster else ''}dump complete"
        elif self._is_restricted:
            line = "\\unrestrict"
        else:
            return None
        if last is None or self._heading_line > last.line:
            return line
        # pg_dump writes its keywords in capitals.
        is_edited = self.has_tool_markers or not self._starts_file or last.text[0].islower()
        return None if is_edited or _is_named_as_migration(self._path) else line


def _is_named_as_migration(path: str) -> bool:
    folder, name = os.path.split(os.path.abspath(path))
    folder = os.path.basename(folder)
    if re.match(_TOOL_NAME, name) or (folder == "deploy" and not re.match(_BACKUP_NAME, name)):
        return True
    return name[:1].isdigit() and bool(re.search(_TOOL_FOLDER, folder) or not re.match(_BACKUP_NAME, name))
