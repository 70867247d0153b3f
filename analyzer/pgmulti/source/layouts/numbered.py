"""Layouts whose names give the order: golang-migrate, goose, dbmate, diesel, Prisma and plain numbered files."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import History, ancestors, is_sql, is_within, natural_key, read_text
from pgmulti.source.layouts.other_languages import is_code, is_sql_like, may_be_migration

# diesel and Prisma give each migration a folder, which bears its name.
IN_OWN_FOLDER = ("up.sql", "down.sql", "migration.sql")
_UP_IN_OWN_FOLDER = r"(?:up|(?:data[-_])?migration)\.[\w.]+"
_MIGRATION_FOLDERS = ("migrations", "migration", "migrate")
# What stands before the version in `v2_name` or `m20240101_name`.
_VERSION_PREFIX = r"\D*(?=\d)"
# The second half is for tools that keep one file per database system.
_NEVER_RUNS = r"(?i)\d.*\.(?:down|undo|rollback|mysql|mariadb|sqlite3?|cockroach)\."


def histories(folder: str, files: list[str]) -> Iterator[History]:
    present = set(files)
    by_folder: dict[str, list[str]] = {}
    for file in files:
        parent, name = os.path.split(file)
        in_own_folder = is_in_own_folder(file) and name != "down.sql"
        by_folder.setdefault(os.path.dirname(parent) if in_own_folder else parent, []).append(file)
    for parent, members in by_folder.items():
        scripts = [file for file in members if is_sql(file)]
        skipped = {file for file in scripts if _migrates_down(file, present) or _is_dbmate_dump(file, by_folder)}
        prefixes = {_version_prefix(file) for file in scripts}
        unread = frozenset(file for file in members if _is_unread_migration(file, parent, prefixes, present))
        nested = [file for file in (*scripts, *unread) if os.path.dirname(file) != parent]
        yield History(parent, sorted(nested, key=_folder_version), {*nested, *skipped}, unread.intersection(nested))
        for file in sorted(unread.difference(nested)):
            place = file if scripts else _place_among_sql(file, folder, files)
            yield History(place, [file], {file}, frozenset([file]))


def is_in_own_folder(path: str) -> bool:
    """Whether the file's folder bears the name of its migration."""
    folder, name = os.path.split(path)
    is_half = name in IN_OWN_FOLDER or (not is_sql(name) and re.fullmatch(_UP_IN_OWN_FOLDER, name) is not None)
    return is_half and os.path.basename(folder)[:1].isdigit()


def never_runs(path: str) -> bool:
    """Whether the name alone marks a down migration, or one for another database system."""
    return re.match(_NEVER_RUNS, os.path.basename(path)) is not None


def _folder_version(script: str) -> tuple[str, object]:
    """diesel and Prisma compare text, not numbers. diesel first drops the dashes of a date."""
    name = os.path.basename(os.path.dirname(script))
    version = name.partition("_")[0].replace("-", "") if os.path.basename(script).startswith("up.") else name
    return version, (natural_key(name), not is_sql(script), script)


def _migrates_down(script: str, present: set[str]) -> bool:
    """Whether it is a down migration. Unless a dot precedes "down", the matching up migration has to exist."""
    folder, name = os.path.split(script)
    halves = (re.sub(r"(?<![^._-])down(?=\.)", "up", name), "migration.sql" if name == "down.sql" else name)
    return never_runs(script) or any(half != name and os.path.join(folder, half) in present for half in halves)


def _is_dbmate_dump(script: str, by_folder: dict[str, list[str]]) -> bool:
    """dbmate writes the outcome of `migrations` to a schema.sql beside it."""
    folder, name = os.path.split(script)
    migrations = filter(is_sql, by_folder.get(os.path.join(folder, "migrations"), ()))
    return name == "schema.sql" and any("migrate:up" in read_text(file, 4096) for file in migrations)


def _version_prefix(path: str) -> str | None:
    found = re.match(_VERSION_PREFIX, os.path.basename(path))
    return found[0].lower() if found else None


def _migrations_folder(path: str) -> str | None:
    """The nearest of the file's folder and the one above it that is named as one."""
    return next((each for each in ancestors(path)[:2] if os.path.basename(each).lower() in _MIGRATION_FOLDERS), None)


def _is_unread_migration(path: str, parent: str, sql_prefixes: set[str | None], present: set[str]) -> bool:
    """Whether it is a migration that is not SQL. A tool's own runner, such as embed.go, has no version."""
    if is_sql(path):
        return False
    folder, name = os.path.split(path)
    if os.path.basename(folder) == "versions" and os.path.join(os.path.dirname(folder), "env.py") in present:
        return is_code(path) and name != "__init__.py"  # Alembic names its revisions by hash.
    prefix = _version_prefix(path)
    has_version = prefix == "" or (prefix is not None and (prefix in sql_prefixes or re.search(r"\d{8}", name)))
    is_among_migrations = sql_prefixes or _migrations_folder(path)
    if not (is_sql_like(path) or folder != parent or (has_version and is_among_migrations)):
        return False
    return not _migrates_down(path, present) and not name.startswith("down.") and may_be_migration(path, present)


def _place_among_sql(path: str, top: str, files: list[str]) -> str:
    """The path by which to sort code that has a folder of its own: after the SQL file with the next lower number."""
    home, key = _migrations_folder(path) or top, natural_key(os.path.basename(path))
    numbered = (file for file in files if is_sql(file) and is_within(file, home) and _version_prefix(file) == "")
    earlier = [file for file in numbered if natural_key(os.path.basename(file)) < key]
    if _version_prefix(path) != "" or not earlier:
        return path
    return os.path.join(max(earlier, key=natural_key), os.path.basename(path))
