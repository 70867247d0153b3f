"""Tells the SQL files that are no migrations: rollbacks, other systems' files, tests, seeds and schema dumps."""

import collections
import functools
import os
import re
from collections.abc import Container, Iterable

from pgmulti.source.layouts.common import LeftOut, name_within, text_or_nothing

_ROLLBACK_WORDS = frozenset({"down", "downgrade", "rollback", "undo", "revert"})
_POSTGRESQL = frozenset({"postgres", "postgresql", "pg", "pgsql", "psql"})
_OTHER_SYSTEMS = frozenset(
    [
        "mysql",
        "mariadb",
        "sqlite",
        "sqlite3",
        "h2",
        "hsql",
        "hsqldb",
        "mssql",
        "sqlserver",
        "db2",
        "cockroach",
        "cockroachdb",
        "clickhouse",
        "cassandra",
    ]
)
# These are ordinary words too, so they count only beside a twin for PostgreSQL.
_PERHAPS_SYSTEMS = frozenset(
    ["oracle", "derby", "hana", "spanner", "snowflake", "redshift", "firebird", "informix", "sybase", "duckdb"]
)
_FILLERS = frozenset(["migration", "migrations", "migrate", "sql", "db", "database", "schema", "script", "scripts"])
_AUXILIARY = {
    **dict.fromkeys(("test", "tests", "testdata", "spec", "pgtap", "fixture", "fixtures"), "tests"),
    **dict.fromkeys(("seed", "seeds", "seeders"), "seeds"),
}
_NOT_OURS = {**dict.fromkeys(("target", "build", "dist"), "build output"), "vendor": "another project's"}
_FOR_OTHER_SYSTEM = "for another database system"
_CREATE_TABLE = r"(?i)\bcreate\s+(?:unlogged\s+)?table\s+(?:if\s+not\s+exists\s+)?(?:[^\s(]*\.)?\"?(\w+)"
_SEARCHED_LENGTH = 1 << 22


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _subject(folder_name: str) -> str:
    """The one word that names a folder, as `mysql` does `mysql_migrations`."""
    words = [word for word in _words(folder_name) if word not in _FILLERS]
    return words[0] if len(words) == 1 else ""


def never_runs(path: str) -> bool:
    """Whether its name, or its folder's, marks a down migration or one for another database system."""
    folder, name = os.path.split(path)
    subject = _subject(os.path.basename(folder))
    return _is_marked_down(name) or _is_for_other_system(name) or subject in _ROLLBACK_WORDS | _OTHER_SYSTEMS


def _is_marked_down(name: str) -> bool:
    return name == "down.sql" or not {"down", "undo", "rollback"}.isdisjoint(name.lower().split(".")[1:-1])


def _is_for_other_system(name: str) -> bool:
    return not _OTHER_SYSTEMS.isdisjoint(name.lower().split(".")[1:-1])


def is_down_migration(path: str, present: Container[str]) -> bool:
    """Unless a dot precedes "down", the matching up migration has to exist."""
    folder, name = os.path.split(path)
    up = re.sub(r"(?<![^._-])down(?=\.)", "up", name) if "down." in name else name
    return _is_marked_down(name) or (up != name and os.path.join(folder, up) in present)


def set_aside(top: str, files: list[str]) -> dict[str, LeftOut]:
    """The files that no layout runs, by their names and those of their folders below `top`."""
    present, found = set(files), {}
    why_not = functools.cache(functools.partial(_why_not_this_folder, top))
    marks = re.compile("|".join(_ROLLBACK_WORDS | _OTHER_SYSTEMS | _PERHAPS_SYSTEMS))
    for file in files:
        folder, name = os.path.split(file)
        may_be_marked = marks.search(name.lower())
        if may_be_marked and is_down_migration(file, present):
            found[file] = LeftOut("")
        elif reason := why_not(folder):
            found[file] = LeftOut(reason)
        elif may_be_marked and (_is_for_other_system(name) or not present.isdisjoint(_for_postgresql(file))):
            found[file] = LeftOut(_FOR_OTHER_SYSTEM)
    return found


def _why_not_this_folder(top: str, folder: str) -> str:
    if folder == top:
        return ""
    subject = _subject(os.path.basename(folder))
    if subject in _ROLLBACK_WORDS:
        return "named as a rollback"
    if subject in _OTHER_SYSTEMS or any(map(os.path.isdir, _for_postgresql(folder))):
        return _FOR_OTHER_SYSTEM
    return _why_not_this_folder(top, os.path.dirname(folder))


def _for_postgresql(path: str) -> list[str]:
    """What a file or folder with another system in its name would be called for PostgreSQL."""
    folder, name = os.path.split(path)
    systems = [word for word in _words(name) if word in _OTHER_SYSTEMS or word in _PERHAPS_SYSTEMS]
    return [os.path.join(folder, name.replace(each, own)) for each in systems for own in _POSTGRESQL]


def auxiliary_folder(top: str, path: str) -> str:
    """What a folder below `top` says that the file is, such as "tests" or "seeds"; empty if it is an ordinary one."""
    for name in name_within(top, path).split("/")[:-1]:
        if kind := _AUXILIARY.get(_subject(name)) or _NOT_OURS.get(name):
            return kind
    return ""


def auxiliary_file(path: str) -> str:
    """As `auxiliary_folder`, for `seed.sql` or `crate.test.sql`."""
    words = _words(os.path.basename(path))[:-1]
    return next(filter(None, map(_AUXILIARY.get, words[:1] + words[-1:])), "")


def named_as_rollbacks(scripts: list[str]) -> tuple[list[str], list[str]]:
    """Of plain scripts, the rollbacks, and those that only may be.

    A script with a version of its own is a step forward, even if it undoes an earlier one.
    """
    likely = (script for script in scripts if any(map(script.lower().__contains__, _ROLLBACK_WORDS)))
    named = {script: words for script in likely if _ROLLBACK_WORDS & set(words := _words(os.path.basename(script)))}
    if not named:
        return [], []
    versions = collections.Counter(_version(script) for script in scripts if script not in named)
    stems = {(os.path.dirname(script), *_words(os.path.basename(script))) for script in scripts}
    rollbacks, doubtful = [], []
    for script, words in named.items():
        text = [word for word in words[:-1] if not word.isdigit()]
        has_twin = (os.path.dirname(script), *(word for word in words if word not in _ROLLBACK_WORDS)) in stems
        # "down" is also a part of names such as scale_down.
        is_first, is_last = (bool(set(end) & (_ROLLBACK_WORDS - {"down"})) for end in (text[:1], text[-1:]))
        is_marked = is_first or is_last or text == ["down"]
        if has_twin or (is_marked and (not words[0].isdigit() or versions[_version(script)])):
            rollbacks.append(script)
        elif is_last:
            doubtful.append(script)
    return rollbacks, doubtful


def _version(script: str) -> tuple[str, ...]:
    folder, name = os.path.split(script)
    return folder, *_words(name[: len(name) - len(name.lstrip("0123456789._-"))])


def created_tables(scripts: Iterable[str]) -> set[str]:
    texts = (text_or_nothing(script, _SEARCHED_LENGTH) for script in scripts)
    return {name.lower() for text in texts for name in re.findall(_CREATE_TABLE, text)}


def creates_objects(script: str) -> bool:
    """Whether it creates what a migration may build on."""
    pattern = r"(?i)\bcreate\s+(?:or\s+replace\s+)?(?:table|schema|extension|role|user|database|type|domain|function)\b"
    return re.search(pattern, text_or_nothing(script, _SEARCHED_LENGTH)) is not None
