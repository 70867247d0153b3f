"""Liquibase: a changelog in XML, YAML or JSON names the SQL files and their order."""

import json
import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, History, ancestors, is_sql, is_within, read_text

# The keys that lead to a value, and the value.
_Entry = tuple[tuple[str, ...], str]
_REFERENCES = (("include", "file"), ("includeAll", "path"), ("sqlFile", "path"))
_NO_CHANGES = ("sqlFile", "rollback", "comment", "preConditions", "validCheckSum", "tagDatabase")


def histories(folder: str, files: list[str]) -> Iterator[History]:
    changelogs = {file: _Changelog(file, files) for file in files if _is_changelog(file)}
    included = {file for changelog in changelogs.values() for file in changelog.runs if file != changelog.path}
    for master in [path for path in changelogs if path not in included] or list(changelogs)[:1]:
        run = _reached_from(master, changelogs, files)
        read = [changelogs[path] for path in run if path in changelogs]
        sql_files = {path for changelog in read for path in changelog.sql_files}
        scripts, others = [], []
        for path in run:
            if path in changelogs:
                if changelogs[path].has_more:
                    others.append(path)
            elif is_sql(path) or path in sql_files:
                scripts.append(path)
            else:
                others.append(path)
        claimed = set(run).union(*(changelog.rollbacks for changelog in read))
        yield History(os.path.dirname(master), scripts, claimed, tuple(others))


def _reached_from(master: str, changelogs: dict[str, "_Changelog"], files: list[str]) -> list[str]:
    """Each file once, in the order in which it runs. `changelogs` gains those that lie outside the folder."""
    run: dict[str, None] = {}
    pending = [master]
    while pending:
        if (path := pending.pop()) not in run:
            run[path] = None
            if path not in changelogs and _is_changelog(path):
                changelogs[path] = _Changelog(path, files)
            pending += reversed(changelogs[path].runs if path in changelogs else [])
    return list(run)


def _is_changelog(path: str) -> bool:
    return path.endswith(CHANGELOG_SUFFIXES) and "databaseChangeLog" in read_text(path, 8192)


class _Changelog:
    """`has_more` says that it makes changes which are in none of the files that it `runs`.

    `sql_files` are those that it names as SQL, whatever their suffix.
    """

    def __init__(self, path: str, files: list[str]) -> None:
        self.path = path
        self.runs: list[str] = []
        self.rollbacks: list[str] = []
        self.sql_files: set[str] = set()
        self.has_more = False
        try:
            entries = list(_entries(path))
        except (ValueError, SyntaxError, RecursionError):
            entries, self.has_more = [], True
        for keys, value in entries:
            if keys[-2:] in _REFERENCES:
                found = self._resolve(value, files)
                (self.rollbacks if "rollback" in keys else self.runs).extend(found or ())
                self.has_more |= found is None
                if keys[-2] == "sqlFile":
                    self.sql_files.update(found or ())
            elif "changeSet" in keys[:-2] and not any(key in _NO_CHANGES for key in keys):
                self.has_more = True

    def _resolve(self, name: str, files: list[str]) -> list[str] | None:
        """A name is relative to the changelog or to the search path, which is some folder above it."""
        for folder in ancestors(self.path):
            path = os.path.normpath(os.path.join(folder, name.removeprefix("classpath:").lstrip("/")))
            if os.path.isfile(path):
                return [path]
            if os.path.isdir(path):
                return sorted(f for f in files if is_within(f, path) and (is_sql(f) or _is_changelog(f))) or None
        return None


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
    """Block style only, which spares every user a YAML library."""
    above: list[tuple[int, str]] = []
    for indent, key, value in re.findall(r"(?m)^([ -]*)(\w+):[ \t]*(.*?)(?:[ \t]+#.*)?[ \t]*$", text):
        if value.startswith(("{", "[")):
            raise ValueError("flow style")
        above = [*(outer for outer in above if outer[0] < len(indent)), (len(indent), key)]
        yield tuple(name for _, name in above), value.strip("'\"")
