"""Layouts whose names give the order: golang-migrate, goose, dbmate, diesel, Prisma and plain numbered files."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import CODE_SUFFIXES, History, is_sql, natural_key, read_text

# diesel and Prisma give each migration a folder, which bears its name.
IN_OWN_FOLDER = ("up.sql", "down.sql", "migration.sql")
_MIGRATION_FOLDERS = ("migrations", "migration", "migrate")
# The second half is for tools that keep one file per database system.
_NEVER_RUNS = r"(?i)\d.*\.(?:down|undo|rollback|mysql|mariadb|sqlite3?|cockroach)\."


def histories(folder: str, files: list[str]) -> Iterator[History]:
    present = set(files)
    by_folder: dict[str, list[str]] = {}
    for file in files:
        parent, name = os.path.split(file)
        in_own_folder = name in ("up.sql", "migration.sql") and os.path.basename(parent)[:1].isdigit()
        by_folder.setdefault(os.path.dirname(parent) if in_own_folder else parent, []).append(file)
    for parent, members in by_folder.items():
        scripts = [file for file in members if is_sql(file)]
        skipped = {file for file in scripts if _migrates_down(file, present) or _is_dbmate_dump(file, by_folder)}
        nested = sorted((file for file in scripts if os.path.dirname(file) != parent), key=_folder_version)
        others = tuple(file for file in members if _is_code_migration(file, bool(scripts), present))
        yield History(parent, nested, {*nested, *skipped}, others)


def never_runs(path: str) -> bool:
    """Whether its name alone says so."""
    return re.match(_NEVER_RUNS, os.path.basename(path)) is not None


def _folder_version(script: str) -> tuple[str, object]:
    """diesel and Prisma compare text, not numbers. diesel first drops the dashes of a date."""
    name = os.path.basename(os.path.dirname(script))
    version = name.partition("_")[0].replace("-", "") if script.endswith("up.sql") else name
    return version, natural_key(name)


def _migrates_down(script: str, present: set[str]) -> bool:
    """Elsewhere than after a dot, "down" may be just a word, so the other half has to exist."""
    folder, name = os.path.split(script)
    halves = (re.sub(r"(?<![^._-])down(?=\.)", "up", name), "migration.sql" if name == "down.sql" else name)
    return never_runs(script) or any(half != name and os.path.join(folder, half) in present for half in halves)


def _is_dbmate_dump(script: str, by_folder: dict[str, list[str]]) -> bool:
    """dbmate writes the outcome of `migrations` to a schema.sql beside it."""
    folder, name = os.path.split(script)
    migrations = filter(is_sql, by_folder.get(os.path.join(folder, "migrations"), ()))
    return name == "schema.sql" and any("migrate:up" in read_text(file, 4096) for file in migrations)


def _is_code_migration(path: str, beside_sql: bool, present: set[str]) -> bool:
    folder, name = os.path.split(path)
    if not name.endswith(CODE_SUFFIXES) or name.endswith("_test.go") or name == "__init__.py":
        return False
    if os.path.basename(folder) == "versions" and os.path.join(os.path.dirname(folder), "env.py") in present:
        return True  # Alembic names its revisions by hash.
    return name[0].isdigit() and (beside_sql or os.path.basename(folder).lower() in _MIGRATION_FOLDERS)
