"""Types and path functions that all migration layouts share."""

import os
import re
from typing import NamedTuple

from pgmulti.source.errors import InputError

SQL_SUFFIXES = (".sql", ".sql.gz", ".psql", ".pgsql")
CHANGELOG_SUFFIXES = (".xml", ".yaml", ".yml", ".json")


class History(NamedTuple):
    """One tool's migrations. `root` orders it among other histories, and `claimed` includes files that never run.

    `unread` are those of the `scripts` that are not read as SQL.
    """

    root: str
    scripts: list[str]
    claimed: set[str]
    unread: frozenset[str] = frozenset()


def is_sql(path: str) -> bool:
    return path.lower().endswith(SQL_SUFFIXES)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def ancestors(path: str) -> list[str]:
    """The folders above an absolute path, nearest first."""
    parent = os.path.dirname(path)
    return [] if parent == path else [parent, *ancestors(parent)]


def natural_key(path: str) -> list[list[tuple[str, list[int]]]]:
    """Orders `2_b` before `10_a`, and `1_a` before `1.1_b`."""
    return [
        [
            (text, [int(number) for number in version.split(".") if number])
            for text, version in re.findall(r"(\D*)(\d+(?:\.\d+)*)?", part)
        ]
        for part in path.split(os.sep)
    ]


def read_text(path: str, limit: int = -1) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
