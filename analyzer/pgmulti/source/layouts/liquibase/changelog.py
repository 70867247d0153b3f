"""Follows a changelog's includes, to the changesets that `liquibase update` runs on an empty PostgreSQL database."""

import functools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pgmulti.source.changelog_events import Condition
from pgmulti.source.errors import InputError
from pgmulti.source.events import Unfollowable, Unreadable
from pgmulti.source.layouts.liquibase import DOCUMENT_SUFFIXES, is_formatted_sql
from pgmulti.source.layouts.liquibase.documents import read_document
from pgmulti.source.layouts.liquibase.formatted_sql import read_formatted_sql
from pgmulti.source.layouts.liquibase.names import Names
from pgmulti.source.layouts.liquibase.nodes import Damaged, Node, read_whole
from pgmulti.source.layouts.liquibase.paths import CODE_SUFFIXES, included_files, resolve
from pgmulti.source.layouts.liquibase.preconditions import condition_to_run
from pgmulti.source.layouts.liquibase.properties import Properties, java_properties
from pgmulti.source.layouts.unread import unread_at
from pgmulti.source.reading import limits
from pgmulti.source.reading.files import Source, looked_at
from pgmulti.source.statement import Statement, start_of

_NOT_CHANGES = ("preConditions", "rollback", "comment", "validCheckSum", "validCheckSums", "modifySql", "changes")
_READ_FILES = ("sqlFile", "createProcedure", "createView", "createFunction", "createTrigger")
# Entries of changelogs that are included again. A long entry counts as several.
_MOST_REPEATED = 20_000
_ENTRY_LENGTH = 500

Fault = Unreadable | Unfollowable


class Change(NamedTuple):
    """One change of a changeset. `file` has its SQL, if that is not in the changelog."""

    node: Node
    file: str | None = None


class ChangeSet(NamedTuple):
    """`names` has its node, with the properties and the quoting in force there.

    `changelogs` are the one that it is in, and then those that include that, short of the master.
    """

    names: Names
    condition: Condition
    changes: list[Change | Fault]
    changelogs: tuple[str, ...]


class _Scope(NamedTuple):
    """What a changelog takes from those that include it. `open_files` are their real paths."""

    properties: Properties
    open_files: tuple[str, ...] = ()
    runs: bool = True
    may_be_filtered: bool = False
    quoting: str = ""


class Changelog:
    """A master changelog with all that it includes.

    `used` has the real paths of the other files that it runs, and `named` also those that it names and never runs.
    """

    def __init__(self, source: Source, variables: Mapping[str, str]) -> None:
        self.steps: list[ChangeSet | Fault] = []
        self.preambles: list[Node] = []
        self.used: set[str] = set()
        self.named: set[str] = set()
        self.includes_others = False
        self._master = source.path
        self._roots: dict[str, Node] = {}
        self._seen: set[tuple[str, int, str, str]] = set()
        self._earlier: set[tuple[str, str]] = set()
        self._repeated = 0
        self._entries: dict[str, int] = {}
        self._real_path = functools.cache(os.path.realpath)
        self._resolve = functools.cache(resolve)
        self._included_files = functools.cache(included_files)
        self._include(source, _Scope(Properties.given(variables)))
        self.steps.sort(key=_run_order)

    def _include(self, source: Source, scope: _Scope) -> None:
        real = self._real_path(source.path)
        if scope.open_files:
            self._note_file(real, scope.runs)
        try:
            if real in self._roots:
                self._repeated += self._entries[real]
            else:
                text = read_whole(source)
                self._roots[real] = _read(source, text)
                self._entries[real] = len(self._roots[real].children) + len(text) // _ENTRY_LENGTH + 1
            root = self._roots[real]
            quoting = scope.properties.get(root, "objectQuotingStrategy", scope.quoting)
            scope = scope._replace(open_files=(*scope.open_files, real), quoting=quoting)
            self._children(root, scope._replace(runs=scope.runs and _is_selected(root, scope.properties)))
        except InputError as error:
            self._fail(Damaged(str(error), start_of(source.path), "make the file readable"), scope)
        except Damaged as error:
            if self._repeated > _MOST_REPEATED and len(scope.open_files) > 1:
                raise
            self._fail(error, scope)

    def _fail(self, error: Damaged, scope: _Scope) -> None:
        if scope.runs:
            self.steps.append(Unreadable(str(error), error.at, error.advice))

    def _note_file(self, path: str, runs: bool) -> None:
        self.named.add(real := self._real_path(path))
        if runs:
            self.used.add(real)

    def _children(self, parent: Node, scope: _Scope) -> None:
        for position, node in enumerate(parent.children):
            if node.name == "changeSet":
                self._changeset(node, position, scope)
            elif node.name == "property":
                scope = scope._replace(properties=self._property(node, scope))
            elif node.name in ("include", "includeAll"):
                self.includes_others = True
                self._includes(node, scope._replace(runs=scope.runs and _is_selected(node, scope.properties)))
            elif node.name == "modifyChangeSets":
                self._children(node, scope)
            elif node.name == "preConditions":
                is_for_others = condition_to_run(Names(node, scope.properties, scope.quoting), self._earlier) is False
                scope = scope._replace(runs=scope.runs and not is_for_others)
            elif node.name == "preamble" and scope.runs:
                self.preambles.append(node)

    def _property(self, node: Node, scope: _Scope) -> Properties:
        properties = scope.properties
        if not (properties.is_for_postgresql(node) and _is_selected(node, properties)):
            return properties
        if not node.child("file"):
            values = {properties.get(node, "name"): properties.get(node, "value")}
        elif (path := self._find(node, "file", scope)) and os.path.isfile(looked_at(path)):
            values = dict(java_properties(read_whole(Source(path))))
        else:
            return properties  # Each use of its properties then asks for a value.
        return properties.defined(values, properties.flag(node, "global", True))

    def _find(self, node: Node, attribute: str, scope: _Scope) -> str | None:
        name, is_relative = (
            scope.properties.get(node, attribute),
            scope.properties.flag(node, "relativeToChangelogFile"),
        )
        return self._resolve(name, node.place.path, self._master, is_relative) if name else None

    def _includes(self, node: Node, scope: _Scope) -> None:
        properties, is_one = scope.properties, node.name == "include"
        attribute, option = ("file", "errorIfMissing") if is_one else ("path", "errorIfMissingOrEmpty")
        path = self._find(node, attribute, scope)
        if path is None or not (os.path.isfile if is_one else os.path.isdir)(looked_at(path)):
            if scope.runs and properties.flag(node, option, True):
                self.steps.append(_missing(node, attribute, properties))
            return
        if is_one and self._real_path(path) in scope.open_files:
            self._fail(Damaged(f"this includes {path}, which is being included already", node.at), scope)
            return
        if properties.get(node, "filter") or properties.get(node, "resourceFilter"):
            scope = scope._replace(may_be_filtered=True)
        for each in [path] if is_one else self._folder_files(path, node, scope):
            if len(scope.open_files) > limits.DEEPEST_INCLUDE or self._repeated > _MOST_REPEATED:
                self._repeated = _MOST_REPEATED + 1  # So that all the changelogs above give up too.
                limit = f"{limits.DEEPEST_INCLUDE} deep, or repeat more than {_MOST_REPEATED:,} entries"
                raise Damaged(f"includes go past the limit of {limit}", node.at, "include each changelog once")
            if not each.lower().endswith(CODE_SUFFIXES):
                self._include(Source(each), scope)
                continue
            self._note_file(each, scope.runs)
            if scope.runs and not unread_at(each).is_declared_harmless():
                self.steps.append(Unfollowable(f"the changelog {each} is not in a format that is read", node.at))
        if scope.runs and properties.get(node, "resourceComparator"):
            self.steps.append(Unfollowable("a Java class sets the order of these files", node.at))

    def _folder_files(self, folder: str, node: Node, scope: _Scope) -> list[str]:
        def depth(name: str, default: int) -> int:
            if not re.fullmatch(r"\d{1,10}|", written := scope.properties.get(node, name)):
                raise Damaged(f"{name} must be a whole number", node.at)
            return int(written or default)

        ending = scope.properties.get(node, "endsWithFilter")
        paths = self._included_files(folder, depth("minDepth", 0), depth("maxDepth", sys.maxsize), ending)
        return [path for path in paths if self._real_path(path) not in scope.open_files]

    def _changeset(self, node: Node, position: int, scope: _Scope) -> None:
        properties = scope.properties
        names = Names(node, properties, properties.get(node, "objectQuotingStrategy", scope.quoting))
        identity = properties.get(node, "id"), properties.get(node, "author")
        key = (scope.open_files[-1], position, *identity)
        is_chosen = scope.runs and properties.is_for_postgresql(node) and _is_selected(node, properties)
        guard = node.child("preConditions")
        condition = condition_to_run(names._replace(node=guard), self._earlier) if guard and is_chosen else True
        runs = is_chosen and condition is not False and key not in self._seen
        for inner in _descendants(node):
            if inner.name in _READ_FILES and (path := self._find(inner, "path", scope)):
                self._note_file(path, runs=False)
        if is_chosen:
            self._seen.add(key)
            self._earlier.add(identity)
        if runs:
            changes = [self._change(each, scope) for each in _changes(node) if properties.is_for_postgresql(each)]
            changelogs = (node.place.path, *scope.open_files[-2:0:-1])
            self.steps.append(ChangeSet(names, None if scope.may_be_filtered else condition, changes, changelogs))

    def _change(self, node: Node, scope: _Scope) -> Change | Fault:
        if node.name != "sqlFile" and not (node.name in _READ_FILES and node.child("path")):
            return Change(node)
        path = self._find(node, "path", scope)
        if path is None or not os.path.isfile(looked_at(path)):
            return _missing(node, "path", scope.properties)
        self._note_file(path, runs=True)
        return Change(node, path)


def _read(source: Source, text: str) -> Node:
    if source.path.lower().endswith(DOCUMENT_SUFFIXES):
        return read_document(source.path, text)
    if is_formatted_sql(text):
        return read_formatted_sql(source.path, text)
    # Plain SQL is one changeset, which Liquibase leaves to the driver to split.
    top = Statement(source.path, 1, "", "")
    sql = Node("sql", top, top._replace(text=text), [Node("splitStatements", top, top._replace(text="false"), [])])
    return Node("databaseChangeLog", top, top, [Node("changeSet", top, top, [sql])])


def _is_selected(node: Node, properties: Properties) -> bool:
    """An update that is given no contexts runs all but those that require one, as `@test` does."""
    contexts = properties.get(node, "contextFilter") or properties.get(node, "context")
    needs_context = all("@" in each for each in re.split(r"(?i),|\sor\s", contexts))
    return not (needs_context or properties.flag(node, "ignore"))


def _run_order(step: ChangeSet | Fault) -> int:
    order = step.names.node.child("runOrder") if isinstance(step, ChangeSet) else None
    return {"first": -1, "last": 1}.get(order.value.text, 0) if order else 0


def _changes(changeset: Node) -> Iterator[Node]:
    for child in changeset.children:
        for each in child.children if child.name == "changes" else [child]:
            if each.name not in _NOT_CHANGES and (each.children or each.name in ("sql", "createProcedure")):
                yield each


def _descendants(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.children:
            yield child
            yield from _descendants(child)


def _missing(node: Node, attribute: str, properties: Properties) -> Fault:
    """A file on the search path may be in a library, so its absence is no error."""
    name = properties.get(node, attribute)
    if unset := re.search(r"\$\{([^{}]*)\}", name):
        return Unfollowable(
            f"the path {name} has a property without a value", node.at, advice=f"pass --var {unset[1]}=VALUE"
        )
    if not name:
        return Unreadable(f"this {node.name} has no {attribute}", node.at, "correct the changelog")
    if properties.flag(node, "relativeToChangelogFile"):
        return Unreadable(f"{name} is not found beside the changelog", node.at, "correct the path")
    advice = "put it in a folder above the changelog, or check the output of `liquibase update-sql`"
    return Unfollowable(f"{name} is not found", node.at, advice=advice)
