"""Which relations a function really reads, through other functions, views and the triggers that it fires."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Convert, Id, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import names
from pgmulti.semantics.bodies import parse_sql_body
from pgmulti.semantics.overloads import function_candidates
from pgmulti.semantics.types import domains
from pgmulti.source.bodies import body_text
from pgmulti.source.lexer import split_names
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax import plpgsql
from pgmulti.syntax.parser import Parsed, Unparsed, parse
from pgmulti.syntax.walk import find_all
from pgmulti_rules.tuples import NamedTuple

# Built-in and contrib functions that run SQL which they are given or put together.
_RUN_SQL = (
    *("query_to_xml", "cursor_to_xml", "table_to_xml", "schema_to_xml", "database_to_xml", "ts_stat"),
    *("dblink", "crosstab", "connectby", "xpath_table", "check_primary_key", "check_foreign_key"),
)


class Reads(NamedTuple):
    """Without `complete`, there may be more."""

    relations: frozenset[Id] = frozenset()
    functions: frozenset[Id] = frozenset()
    complete: bool = True
    only_reads: bool = True


class ReadAnalysis:
    """For the catalog as it is now: make a new one after a change."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._direct = functools.cache(self._read_directly)

    def of(self, *starts: Id) -> Reads:
        """All that the functions, triggers or views reach."""
        seen: set[Id] = set()
        relations: set[Id] = set()
        pending, complete, only_reads = list(starts), True, True
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                direct = self._direct(current)
                relations |= direct.relations
                pending += direct.functions | direct.relations
                complete &= direct.complete
                only_reads &= direct.only_reads
        return Reads(frozenset(relations), frozenset(seen - relations), complete, only_reads)

    def seeing_new_rows(self, start: Id) -> frozenset[Id]:
        """What is read under a fresh snapshot, which only a volatile function takes."""
        reached = filter(None, map(self._catalog.function, self.of(start).functions))
        return self.of(*(function.id for function in reached if function.volatility == "volatile")).relations

    def calls_in(self, node: Bound | BoundQuery) -> Iterator[Apply]:
        """The calls in an expression or query, in the views that it reads, and in the domains that it casts to."""
        pending = [node]
        seen: set[Id] = set()
        while pending:
            for part in walk(pending.pop()):
                if isinstance(part, Apply):
                    yield part
                ids = (
                    part.relations
                    if isinstance(part, BoundQuery)
                    else (part.type,)
                    if isinstance(part, Convert)
                    else ()
                )
                for each in set(ids) - seen:
                    seen.add(each)
                    view = self._catalog.get(o.Relation, each)
                    pending += [view.query] if view and view.kind == "view" and view.query else []
                    pending += (
                        c.check.expression for d in domains(self._catalog, each) for c in d.constraints if c.check
                    )

    def _read_directly(self, object_id: Id) -> Reads:
        subject = self._catalog.function(object_id) or self._catalog.find(object_id)
        match subject:
            case o.Trigger():
                in_condition = (used for used in subject.uses if self._catalog.function(used))
                return Reads(functions=frozenset({subject.function, *in_condition}))
            case o.Relation(kind="view", query=BoundQuery() as query):
                return _of_bound((query,))._replace(complete=not subject.doubt and _of_bound((query,)).complete)
            case o.Relation():
                return Reads(complete=subject.kind != "unseen")
            case o.Function():
                found = self._of_function(subject)
                defaults = _of_bound(tuple(p.default.expression for p in subject.parameters if p.default))
                return found._replace(
                    functions=found.functions | defaults.functions, complete=found.complete and not subject.doubt
                )
        return Reads(complete=False)

    def _of_function(self, function: o.Function) -> Reads:
        definition, origin = function.definition, function.origin
        if (
            definition is None
            or origin is None
            or definition.kind == "aggregate"
            or definition.body.language == "internal"
        ):
            return Reads(complete=not function.name.startswith(_RUN_SQL))
        if definition.statements is not None:
            return self._of_statements(function, [Parsed(origin.statement, node) for node in definition.statements])
        if definition.body.language == "sql":
            return self._of_statements(function, list(parse_sql_body(definition.body, origin, self._catalog.server)))
        if definition.body.language != "plpgsql":
            return Reads(complete=False)
        try:
            block = plpgsql.parse_plpgsql(body_text(origin.statement, definition.body.at, definition.body.text))
        except plpgsql.PlpgsqlError:
            return Reads(complete=False)
        texts, complete = self._texts(block)
        found = self._of_statements(
            function, [result for text in texts for result in parse(text, self._catalog.server)]
        )
        return found._replace(complete=found.complete and complete)

    def _texts(self, block: plpgsql.Block) -> tuple[list[Statement], bool]:
        """The SQL in a body, with that of each EXECUTE of a constant; and whether that is all."""
        texts = list(plpgsql.fragments(block))
        complete = True
        for run in (run for run in find_all(plpgsql.Run, block) if run.dynamic_at):
            match next(parse(run.sql, self._catalog.server)):
                case Parsed(node=e.Query(outputs=(e.Output(value=e.Constant("string", text)),))):
                    texts.append(Statement(run.sql.path, run.sql.line, "", text))
                case _:
                    complete = False
        return texts, complete

    def _of_statements(self, function: o.Function, statements: list[Parsed | Unparsed]) -> Reads:
        catalog = self._catalog
        nodes = tuple(statement.node for statement in statements if isinstance(statement, Parsed))
        complete = len(nodes) == len(statements)
        path = split_names(dict(function.settings).get("search_path", ""))
        own = {table.alias.name for table in find_all(e.CommonTable, nodes)}
        own |= {name for t in catalog.all(o.Trigger) if t.function == function.id for name in t.transition_tables}

        def spellings(name: e.Name) -> list[e.Name]:
            return [*((schema, *name) for schema in path if len(name) == 1), name]

        relations, functions = set(), set()
        changed = {modify.table: modify for modify in find_all(e.Modify, nodes)}
        for table in find_all(e.TableRef, nodes):
            if table.name[0] in own or table.name[0].startswith(("pg_", "information_schema")):
                continue
            relation = next(filter(None, (names.find_relation(catalog, name) for name in spellings(table.name))), None)
            complete &= relation is not None
            relations |= {relation.id} if relation else set()
            if relation and table in changed:
                commands = (
                    {"insert", "update", "delete"} if changed[table].command == "merge" else {changed[table].command}
                )
                functions |= {t.id for t in catalog.all(o.Trigger, relation.id) if t.events & commands}
        for call in find_all(e.Call, nodes):
            found = next(
                filter(None, (function_candidates(catalog, call._replace(name=n)) for n in spellings(call.name))), []
            )
            functions |= {candidate.function.id for candidate in found}
            complete &= bool(
                found or call.aggregate or names.find_type(catalog, call.name) or call.name[0] == o.PG_CATALOG
            )
        for operation in find_all(e.Operation, nodes):
            functions |= {
                op.function for op in names.visible_operators(catalog, operation.name) if o.is_user_object(op.id)
            }
        locks = any(
            re.search(r"(?i)\bfor\s+(no\s+key\s+|key\s+)?(update|share)\b", each.statement.sql) for each in statements
        )
        only_reads = not changed and not locks and all(isinstance(node, e.Query) for node in nodes)
        return Reads(frozenset(relations), frozenset(functions), complete, only_reads)


def _of_bound(nodes: tuple[Bound | BoundQuery, ...]) -> Reads:
    parts = [part for node in nodes for part in walk(node)]
    queries = [part for part in parts if isinstance(part, BoundQuery)]
    calls = [part for part in parts if isinstance(part, Apply)]
    unseen = [
        name for query in queries for name, _ in query.unseen if not name.startswith(("pg_", "information_schema."))
    ]
    return Reads(
        frozenset(relation for query in queries for relation in query.relations),
        frozenset(function for call in calls for function in call.functions),
        not unseen and all(call.functions for call in calls),
    )
