"""Reads a changelog as a script: each changeset is a migration, with its statements in their own files and lines."""

import functools
import re
from collections.abc import Iterator, Mapping

from pgmulti.source import events as e
from pgmulti.source.changelog_events import Connective
from pgmulti.source.directives import Directives
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.liquibase.changelog import Change, Changelog, ChangeSet, Fault
from pgmulti.source.layouts.liquibase.declarative import declarative_events
from pgmulti.source.layouts.liquibase.names import Names
from pgmulti.source.layouts.liquibase.nodes import Damaged, Node, read_whole
from pgmulti.source.layouts.liquibase.statements import delimiter_pattern, split
from pgmulti.source.layouts.sections import ReadSql
from pgmulti.source.layouts.unread import unread_at
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import quote_literal, quote_name
from pgmulti.source.reading import limits
from pgmulti.source.reading.files import Source
from pgmulti.source.statement import Edit, Statement

# The changes that hold SQL, and the keys under which YAML and JSON have it.
_BODIES = {
    "sql": ("sql",),
    "sqlFile": (),
    "createProcedure": ("procedureText", "procedureBody"),
    "createFunction": ("functionBody", "functionText"),
    "createTrigger": ("triggerBody", "triggerText"),
    "createView": ("selectQuery",),
}
_SETS_PATH = (
    r"(?is)set\s+(?:session\s+)?(?:search_path|schema)\b"
    r"|select\s+(?:pg_catalog\.)?set_config\s*\(\s*'search_path'.*false"
)
_RESETS_PATH = r"(?i)reset\s+(?:search_path|all)\b|set\s+(?:session\s+)?search_path\s*(?:=|to)\s*default\b"


def read_changelog(
    source: Source, variables: Mapping[str, str], directives: Directives, psql: ReadSql, default_schema: str
) -> Iterator[e.Event]:
    """`psql` reads the changesets that have runWith:psql."""
    changelog, reader = (
        Changelog(source, {"database.defaultSchemaName": default_schema, **variables}),
        _Reader(directives, psql, default_schema),
    )
    for preamble in changelog.preambles:
        yield from _preamble(preamble, directives)
    for step in changelog.steps:
        if isinstance(step, ChangeSet):
            yield from reader.changeset(step)
        else:
            yield e.MigrationStart(step.at.path, False, (step.at.path,))
            yield from _fault(step)
    yield e.ToolTransaction(False)


def _preamble(preamble: Node, directives: Directives) -> Iterator[e.Event]:
    for statement in split(preamble.value, "", False, directives):
        yield e.MigrationStart(statement.path, False, (statement.path,))
        yield e.Skipped("Liquibase does not run what stands before the first --changeset line", statement.location())
        return


def _fault(fault: Fault) -> Iterator[e.Event]:
    yield from e.missing_sql_events(fault, "a part of the changelog") if isinstance(fault, e.Unreadable) else [fault]


class _Reader:
    def __init__(self, directives: Directives, psql: ReadSql, default_schema: str) -> None:
        self._default_schema = default_schema
        self._has_set_path = False
        self._directives = directives
        self._psql = psql
        self._is_harmless = functools.cache(lambda path: unread_at(path).is_declared_harmless())

    def changeset(self, changeset: ChangeSet) -> Iterator[e.Event]:
        node, properties, _ = changeset.names
        sql_files = [each.file for each in changeset.changes if isinstance(each, Change) and each.file]
        files = (*sql_files, *changeset.changelogs)
        is_transaction = properties.flag(node, "runInTransaction", True)
        yield e.MigrationStart(files[0], is_transaction, files)
        if self._has_set_path:
            yield self._default_schema_first(node, is_transaction)
        condition = changeset.condition
        if not properties.flag(node, "failOnError", True):
            condition = Connective("all", (condition, None))
        if condition is not True:
            yield e.MaybeStart((node.child("preConditions") or node).at, condition)
        for change in changeset.changes:
            try:
                yield from self._change(change, changeset.names) if isinstance(change, Change) else _fault(change)
            except Damaged as error:
                yield from _fault(e.Unreadable(str(error), error.at, error.advice))
            except InputError as error:
                yield from _fault(e.Unreadable(str(error), node.at, "make the file readable"))
        if condition is not True:
            yield e.MaybeEnd()

    def _default_schema_first(self, changeset: Node, is_local: bool) -> Statement:
        """Before each changeset, Liquibase puts its default schema at the head of the search path."""
        rest = "CASE current_setting('search_path') WHEN '' THEN '' ELSE ', ' || current_setting('search_path') END"
        path = f"{quote_literal(quote_name(self._default_schema))} || {rest}"
        return changeset.as_statement(f"SELECT set_config('search_path', {path}, {is_local})")

    def _change(self, change: Change, changeset: Names) -> Iterator[e.Event]:
        node, properties, names = change.node, changeset.properties, changeset._replace(node=change.node)
        if node.name not in _BODIES:
            for event in declarative_events(names):
                if not (isinstance(event, e.Unfollowable) and self._is_harmless(node.place.path)):
                    yield event
            return
        body = next(filter(None, map(node.child, _BODIES[node.name])), node)
        sql = Statement(change.file, 1, "", read_whole(Source(change.file))) if change.file else body.value
        if properties.get(changeset.node, "runWith").lower() == "psql":
            yield from self._psql(Source(sql.path, properties.expand(sql.text, node.place)), line=sql.line)
            return
        is_split = properties.flag(node, "splitStatements", node.name in ("sql", "sqlFile"))
        written = properties.get(node, "endDelimiter")
        delimiter = delimiter_pattern(written) if is_split or written else ""
        statements = map(
            properties.filled, split(sql, delimiter, body.is_one_line and not change.file, self._directives)
        )
        for count, statement in enumerate(statements):
            if re.match(_RESETS_PATH, statement.text):
                self._has_set_path = False
            elif re.match(_SETS_PATH, statement.text):
                self._has_set_path = True
            is_view = node.name == "createView" and not count
            yield from _modified(_as_view(statement, names) if is_view else statement, changeset)


def _as_view(query: Statement, names: Names) -> Statement:
    node, properties, _ = names
    if properties.flag(node, "fullDefinition") or next(tokens(query.text)).name == "create":
        return query
    verb = "CREATE OR REPLACE" if properties.flag(node, "replaceIfExists") else "CREATE"
    return query.edited([Edit(0, 0, f"{verb} VIEW {names.sql('schemaName', 'viewName')} AS ")])


def _modified(statement: Statement, changeset: Names) -> Iterator[e.Event]:
    """Applies the changeset's modifySql. A regular expression is not applied, since Java's differ from ours."""
    properties = changeset.properties
    modifiers = [each for each in changeset.node.children if each.name == "modifySql"]
    if not modifiers:
        yield statement
        return
    sql = original = re.sub(r";$", "", statement.sql)
    doubts = []
    for node in (node for each in modifiers if properties.is_for_postgresql(each) for node in each.children):
        given = {each.name: properties.expand(each.value.text, node.place) for each in node.children}
        if node.name == "replace" and given.get("replace"):
            if sql.count(given["replace"]) * len(given.get("with", "")) + len(sql) > limits.MOST_STATEMENT_CHARACTERS:
                raise Damaged("this makes the statement longer than the limit", node.at)
            sql = sql.replace(given["replace"], given.get("with", ""))
        elif node.name in ("append", "prepend"):
            sql = sql + given.get("value", "") if node.name == "append" else given.get("value", "") + sql
        elif node.name == "regExpReplace":
            doubts.append(node.at)
    yield statement if sql == original else statement._replace(edits=(Edit(0, len(statement.text), sql),))
    if doubts:
        created = re.sub(r"(?i)^create\s+(?:unlogged\s+)?table\b", "ALTER TABLE", sql)
        yield e.Unfollowable("a regular expression changes the statement", doubts[0], created)
