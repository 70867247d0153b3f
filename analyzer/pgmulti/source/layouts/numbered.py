"""Layouts whose migrations lie in one folder: the tools that `tools` describes, and plain numbered files."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.bystanders import is_down_migration
from pgmulti.source.layouts.common import History, LeftOut, ancestors, is_sql, is_within, natural_key, text_or_nothing
from pgmulti.source.layouts.orders import ORDERS
from pgmulti.source.layouts.other_languages import is_code, is_sql_like, may_be_migration
from pgmulti.source.layouts.recognition import home_of, recognise, runs
from pgmulti.source.layouts.tools import PSQL, Tool

_MIGRATION_FOLDERS = ("migrations", "migration", "migrate")
# What stands before the version in `v2_name` or `m20240101_name`.
_VERSION_PREFIX = r"\D*(?=\d)"


def histories(folder: str, files: list[str], chosen: Tool | None = None) -> Iterator[History]:
    """The history of each folder that has a tool. One that lies within another's folder is not run."""
    present, roots = set(files), list[str]()
    homes = _by_home(files)
    scripts = {home: sql for home, members in homes.items() if (sql := list(filter(is_sql, members)))}
    tools = {home: recognise(home, each) for home, each in scripts.items()}
    if chosen:
        fitting = [home for home, each in scripts.items() if any(runs(chosen, home, script) for script in each)]
        likely = [home for home in fitting if tools[home] is not PSQL or migrations_folder(scripts[home][0])]
        tools = dict.fromkeys(likely or fitting, chosen)
    for home in sorted(tools, key=len):
        tool = tools[home]
        if tool is PSQL or (tool.spans_folders and not chosen) or any(is_within(home, root) for root in roots):
            continue
        roots.append(home)
        unread = _unread(home, homes[home], present, tool)
        named = [script for script in scripts[home] if runs(tool, home, script)]
        order, reason = ORDERS.get(tool.order, ORDERS["number"])
        run = order(home, [*named, *unread])
        first = [path for name in tool.first if (path := os.path.normpath(os.path.join(home, name))) in present]
        left_out = dict.fromkeys({*named, *unread}.difference(run), LeftOut(reason))
        owned = tuple(os.path.normpath(os.path.join(home, name)) for name in tool.owns)
        yield History(home, [*first, *run], tool, unread, left_out, (home, *owned))


def unread_migrations(files: list[str], present: set[str]) -> set[str]:
    """The migrations that are not SQL, among files that belong to no tool."""
    homes = {} if all(map(is_sql, files)) else _by_home(files)
    return {file for home, members in homes.items() for file in _unread(home, members, present, PSQL)}


def _by_home(files: list[str]) -> dict[str, list[str]]:
    homes: dict[str, list[str]] = {}
    for file in files:
        homes.setdefault(home_of(file), []).append(file)
    return homes


def _unread(home: str, members: list[str], present: set[str], tool: Tool) -> frozenset[str]:
    others = [file for file in members if not is_sql(file)]
    prefixes = {_version_prefix(file) for file in members if others and is_sql(file)}
    return frozenset(
        file
        for file in others
        if _is_unread_migration(file, home, prefixes, present)
        # yoyo's migrations need no version.
        or (tool.order == "depends" and file.endswith(".py") and "step(" in text_or_nothing(file, 1 << 16))
    )


def _version_prefix(path: str) -> str | None:
    found = re.match(_VERSION_PREFIX, os.path.basename(path))
    return found[0].lower() if found else None


def migrations_folder(path: str) -> str | None:
    """The nearest of the file's folder and the one above it that is named as one."""
    return next((each for each in ancestors(path)[:2] if os.path.basename(each).lower() in _MIGRATION_FOLDERS), None)


def _is_unread_migration(path: str, home: str, sql_prefixes: set[str | None], present: set[str]) -> bool:
    """Whether it is a migration that is not SQL. A tool's own runner, such as embed.go, has no version."""
    folder, name = os.path.split(path)
    if os.path.basename(folder) == "versions" and os.path.isfile(os.path.join(os.path.dirname(folder), "env.py")):
        return is_code(path) and name != "__init__.py"  # Alembic names its revisions by hash.
    prefix = _version_prefix(path)
    has_version = prefix == "" or (prefix is not None and (prefix in sql_prefixes or re.search(r"\d{8}", name)))
    is_among_migrations = sql_prefixes or migrations_folder(path)
    if not (is_sql_like(path) or folder != home or (has_version and is_among_migrations)):
        return False
    return not is_down_migration(path, present) and not name.startswith("down.") and may_be_migration(path, present)


def script_before(code: str, top: str, scripts: list[str]) -> str | None:
    """For code in a folder without SQL, the script with the next lower number."""
    if _version_prefix(code) != "":
        return None
    home, key = migrations_folder(code) or top, natural_key(os.path.basename(code))
    numbered = (file for file in scripts if is_within(file, home) and _version_prefix(file) == "")
    return max((file for file in numbered if natural_key(os.path.basename(file)) < key), key=natural_key, default=None)
