"""Finds the folder that holds a file's history, where no configuration names it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from pgmulti.engine.inputs import list_files
from pgmulti.engine.listing import Lister
from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, ancestors, is_sql, name_within
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.recognition import home_of, recognise, runs
from pgmulti.source.layouts.tools import PSQL, tool_named
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source

# A number, or one of Flyway's prefixes.
_MIGRATION_NAME = r"[VUB]?\d|R__"


class Migrations(NamedTuple):
    """The scripts of one history, in order, and the lister that knows their tool."""

    scripts: list[Source]
    lister: Lister


def is_named_like_migration(path: str) -> bool:
    """Whether the file, or the folder of its own that it lies in, has a version in its name."""
    path = os.path.abspath(path)
    return re.match(_MIGRATION_NAME, name_within(home_of(path), path)) is not None


def is_migration(path: str, chosen: str | None) -> bool:
    """Whether the file is named like a migration, or a tool's plan, changelog or folder takes it for one."""
    path = os.path.abspath(path)
    home = home_of(path)
    if is_named_like_migration(path) or history_folder(path) != home:
        return True
    tool = tool_named(chosen) if chosen else recognise(home, sorted({path, *filter(is_sql, entries(home))}))
    return (tool is not PSQL and runs(tool, home, path)) or _has_changelog(home)


def history_folder(path: str) -> str:
    """The folder with the file's sqitch plan or master changelog, or else the one with its neighbours."""
    path = os.path.abspath(path)
    nearest = next(filter(_has_changelog, ancestors(path)[:4]), None)
    if nearest is None or os.path.isfile(os.path.join(nearest, "sqitch.plan")):
        return nearest or home_of(path)
    # The nearest changelog may be one that a master further up includes.
    return [nearest, *filter(_has_changelog, ancestors(nearest)[:3])][-1]


def migrations_in(folder: str, tool: str | None, named: Sequence[str] = ()) -> Migrations | None:
    """The folder's scripts, in order, unless none of the `named` ever runs.

    A subfolder with SQL in it is another database, unless a changelog lists it.
    """
    from pgmulti.source.layouts.bystanders import never_runs  # Only a hook and an editor need it.

    if named and all(map(never_runs, named)):  # A folder in which nothing runs cannot be listed.
        return None
    lister = Lister(tool)
    scripts, top = list_files(folder, lister), os.path.abspath(folder)
    if _has_changelog(folder):
        return Migrations(scripts, lister)
    below = (each for each in scripts if "/" in name_within(folder, each.path))
    homes = {each: home_of(os.path.abspath(each.path)) for each in below}
    others = {home for each, home in homes.items() if not isinstance(each, Unread)} - {top}
    return Migrations([each for each in scripts if homes.get(each) not in others], lister)


def entries(folder: str) -> list[str]:
    """The paths in a folder that are not hidden; none if it cannot be read."""
    inside = os.path.join(folder, "")
    try:
        return [inside + name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []


def _has_changelog(folder: str) -> bool:
    documents = (path for path in entries(folder) if path.lower().endswith(CHANGELOG_SUFFIXES))
    return os.path.exists(os.path.join(folder, "sqitch.plan")) or any(map(_is_readable_changelog, documents))


def _is_readable_changelog(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and is_changelog(Source(path))
