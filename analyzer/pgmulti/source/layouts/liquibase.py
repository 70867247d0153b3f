"""Liquibase: a changelog in XML, YAML or JSON names the SQL files and their order."""

import itertools
import json
import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, History, ancestors, is_sql, is_within, read_text
from pgmulti.source.layouts.other_languages import is_code, is_sql_like, may_be_migration

# The keys that lead to a value, and the value.
_Entry = tuple[tuple[str, ...], str]
_REFERENCES = (("include", "file"), ("includeAll", "path"), ("sqlFile", "path"))
_NO_CHANGES = ("sqlFile", "rollback", "comment", "preConditions", "validCheckSum", "tagDatabase")


def histories(folder: str, files: list[str]) -> Iterator[History]:
    changelogs = {file: _Changelog(file, files) for file in files if _is_changelog(file)}
    included = {file for changelog in changelogs.values() for file in changelog.runs if file != changelog.path}
    for master in [path for path in changelogs if path not in included] or list(changelogs)[:1]:
        run, reached = _reached_from(master, changelogs, files)
        read = [changelogs[path] for path in reached if path in changelogs]
        sql_files = {path for changelog in read for path in changelog.sql_files}
        unread = frozenset(path for path in run if not (is_sql(path) or path in sql_files))
        claimed = reached.union(*(changelog.rollbacks for changelog in read))
        yield History(os.path.dirname(master), run, claimed, unread)


def _reached_from(master: str, changelogs: dict[str, "_Changelog"], files: list[str]) -> tuple[list[str], set[str]]:
    """What runs, in order, and every file that is reached. `changelogs` gains those that lie outside the folder."""
    run: list[str] = []
    reached: set[str] = set()
    pending = [("", master)]
    while pending:
        includer, path = pending.pop()
        if path == includer:
            run.append(path)
        elif path not in reached:
            reached.add(path)
            if path not in changelogs and _is_changelog(path):
                changelogs[path] = _Changelog(path, files)
            if path in changelogs:
                pending += ((path, each) for each in reversed(changelogs[path].runs))
            else:
                run.append(path)
    return [path for path, _ in itertools.groupby(run)], reached


def _is_changelog(path: str) -> bool:
    return path.endswith(CHANGELOG_SUFFIXES) and "databaseChangeLog" in read_text(path, 8192)


class _Changelog:
    """One changelog file. `runs` lists the files that it runs, and its own path for changes that are not SQL files.

    `sql_files` are those that it names as SQL, whatever their suffix.
    """

    def __init__(self, path: str, files: list[str]) -> None:
        self.path = path
        self.runs: list[str] = []
        self.rollbacks: list[str] = []
        self.sql_files: set[str] = set()
        try:
            entries = list(_entries(path))
        except (ValueError, SyntaxError, RecursionError):
            entries, self.runs = [], [path]
        for keys, value in entries:
            if keys[-2:] in _REFERENCES:
                found = self._resolve(value, files)
                (self.rollbacks if "rollback" in keys else self.runs).extend(found or [path])
                if keys[-2] == "sqlFile":
                    self.sql_files.update(found or ())
            elif "changeSet" in keys[:-2] and not any(key in _NO_CHANGES for key in keys):
                self.runs.append(path)

    def _resolve(self, name: str, files: list[str]) -> list[str] | None:
        """A name is relative to the changelog or to the search path, which is some folder above it."""
        for folder in ancestors(self.path):
            path = os.path.normpath(os.path.join(folder, name.removeprefix("classpath:").lstrip("/")))
            if os.path.isfile(path):
                return [path]
            if os.path.isdir(path):
                inside = {file for file in files if is_within(file, path) and file != self.path}
                return sorted(file for file in inside if _is_included(file, inside)) or None
        return None


def _is_included(path: str, present: set[str]) -> bool:
    """Whether `includeAll` takes a file of its folder."""
    is_other = (is_code(path) or is_sql_like(path)) and may_be_migration(path, present)
    return is_sql(path) or is_other or _is_changelog(path)


def _entries(path: str) -> Iterator[_Entry]:
    text = read_text(path)
    if path.endswith(".xml"):
        return _xml_entries(text)
    return _json_entries(json.loads(text), ()) if path.endswith(".json") else _yaml_entries(text)


def _xml_entries(text: str) -> Iterator[_Entry]:
    from xml.etree import ElementTree

    def walk(element: ElementTree.Element, above: tuple[str, ...]) -> Iterator[_Entry]:
        keys = (*above, element.tag.rpartition("}")[2])
        yield (*keys, ""), element.text or ""
        yield from (((*keys, name), value) for name, value in element.items())
        for child in element:
            yield from walk(child, keys)

    return walk(ElementTree.fromstring(text), ())


def _json_entries(value: object, keys: tuple[str, ...]) -> Iterator[_Entry]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _json_entries(inner, (*keys, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _json_entries(inner, keys)
    else:
        yield keys, str(value)


def _yaml_entries(text: str) -> Iterator[_Entry]:
    """The entries of a YAML changelog. Only block style is read, which spares every user a YAML library."""
    above: list[tuple[int, str]] = []
    for indent, key, value in re.findall(r"(?m)^([ -]*)(\w+):[ \t]*(.*?)(?:[ \t]+#.*)?[ \t]*$", text):
        if value.startswith(("{", "[")):
            raise ValueError("flow style")
        above = [*(outer for outer in above if outer[0] < len(indent)), (len(indent), key)]
        yield tuple(name for _, name in above), value.strip("'\"")
