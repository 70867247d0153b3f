"""Types and path functions that all migration layouts share."""

import functools
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pgmulti.source.errors import InputError
from pgmulti.source.layouts.tools import Tool
from pgmulti.source.reading.files import Source, head, looked_at
from pgmulti.source.reading.kept_files import is_file

SQL_SUFFIXES = (".sql", ".sql.gz", ".psql", ".pgsql")
CHANGELOG_SUFFIXES = (".xml", ".yaml", ".yml", ".json")
_VERSION = re.compile(r"(\d+(?:\.\d+)*)")


class LeftOut(NamedTuple):
    """Why a file does not run. The reason is empty where it goes without saying, as for a down migration."""

    reason: str
    runs_if_named: bool = False


class Doubt(NamedTuple):
    """A choice between two readings of a folder, of which the user is told."""

    path: str
    message: str
    advice: str


class History(NamedTuple):
    """One tool's migrations. `root` orders it among other histories, and nothing else in its `folders` runs.

    `unread` are those of the `scripts` that are not read as SQL.
    """

    root: str
    scripts: list[str]
    tool: Tool
    unread: frozenset[str] = frozenset()
    left_out: Mapping[str, LeftOut] = {}
    folders: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def is_sql(path: str) -> bool:
    return path.lower().endswith(SQL_SUFFIXES)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def ancestors(path: str) -> list[str]:
    """The folders above an absolute path, nearest first."""
    parent = os.path.dirname(path)
    return [] if parent == path else [parent, *ancestors(parent)]


def natural_key(path: str) -> list[list[Any]]:
    """Orders `2_b` before `10_a`, and `1_a` before `1.1_b`."""
    return list(map(_name_key, path.split(os.sep)))


@functools.lru_cache(maxsize=1 << 14)
def _name_key(name: str) -> list[Any]:
    """Texts and versions in turn."""
    parts: list[Any] = _VERSION.split(name)
    parts[1::2] = [list(map(int, version.split("."))) for version in parts[1::2]]
    return parts


def read_text(path: str, limit: int = -1) -> str:
    try:
        with open(looked_at(path), encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def text_or_nothing(path: str, limit: int) -> str:
    """The start of a file. One that cannot be read is reported if and when it runs."""
    try:
        return head(Source(path), limit) if is_file(looked_at(path)) else ""
    except InputError:
        return ""


def name_within(folder: str, path: str) -> str:
    """The path below the folder, with forward slashes."""
    return path[len(folder) :].replace(os.sep, "/").lstrip("/")
