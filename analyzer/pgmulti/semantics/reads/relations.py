"""Which relations a function really reads, through other functions, views and the triggers that it fires."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Convert, Id, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import names
from pgmulti.semantics.binding.overloads import function_candidates
from pgmulti.semantics.reads import mentions
from pgmulti.semantics.types import domains
from pgmulti.source.lexer import split_names
from pgmulti.syntax import expressions as e
from pgmulti.syntax.parser import Parsed, Unparsed

_SYSTEM_PREFIXES = ("pg_", "information_schema.")
# Built-in and contrib functions that run SQL which they are given or put together.
_RUN_SQL = (
    *("query_to_xml", "cursor_to_xml", "table_to_xml", "schema_to_xml", "database_to_xml", "ts_stat"),
    *("dblink", "crosstab", "connectby", "xpath_table", "check_primary_key", "check_foreign_key"),
)


class Reads(NamedTuple):
    """The relations and functions that something uses. Unless it is `complete`, there may be more."""

    relations: frozenset[Id] = frozenset()
    functions: frozenset[Id] = frozenset()
    complete: bool = True
    only_reads: bool = True


class ReadAnalysis:
    """Finds what functions read in the catalog as it is now: make a new one after a change."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._direct: dict[Id, Reads] = {}

    def of(self, *starts: Id) -> Reads:
        """Everything that these functions, triggers or views read or call, directly or not."""
        seen: set[Id] = set()
        relations: set[Id] = set()
        pending, complete, only_reads = list(starts), True, True
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                if current not in self._direct:
                    self._direct[current] = self._read_directly(current)
                direct = self._direct[current]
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
                cast_to = (part.type,) if isinstance(part, Convert) else ()
                ids = part.relations if isinstance(part, BoundQuery) else cast_to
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
        if not (definition and origin) or definition.kind == "aggregate" or definition.body.language == "internal":
            return Reads(complete=not function.name.startswith(_RUN_SQL))
        if definition.statements is None:
            return self._resolved(function, mentions.in_body(definition.body, origin, self._catalog.server))
        statements: list[Parsed | Unparsed] = [Parsed(origin.statement, node) for node in definition.statements]
        return self._resolved(function, mentions.in_statements(statements))

    def _resolved(self, function: o.Function, found: mentions.Mentions) -> Reads:
        catalog, complete = self._catalog, found.complete
        path = split_names(dict(function.settings).get("search_path", ""))

        def qualified_names(name: e.Name) -> list[e.Name]:
            return [*((schema, *name) for schema in path if len(name) == 1), name]

        relations, functions = set(), set()
        for table, commands in found.tables:
            if table[0].startswith(("pg_", "information_schema")) or catalog.is_transition_table(function.id, table[0]):
                continue
            relation = next(filter(None, (names.find_relation(catalog, name) for name in qualified_names(table))), None)
            complete &= relation is not None
            relations |= {relation.id} if relation else set()
            if relation and commands:
                functions |= {t.id for t in catalog.all(o.Trigger, relation.id) if t.events & commands}
        for call in found.calls:
            choices = (function_candidates(catalog, call._replace(name=name)) for name in qualified_names(call.name))
            candidates = next(filter(None, choices), [])
            functions |= {candidate.function.id for candidate in candidates}
            complete &= bool(
                candidates or call.aggregate or names.find_type(catalog, call.name) or call.name[0] == o.PG_CATALOG
            )
        for operator in found.operators:
            functions |= {op.function for op in names.visible_operators(catalog, operator) if o.is_user_object(op.id)}
        return Reads(frozenset(relations), frozenset(functions), complete, found.only_reads)


def _of_bound(nodes: tuple[Bound | BoundQuery, ...]) -> Reads:
    parts = [part for node in nodes for part in walk(node)]
    queries = [part for part in parts if isinstance(part, BoundQuery)]
    calls = [part for part in parts if isinstance(part, Apply)]
    unseen = [name for query in queries for name, _ in query.unseen if not name.startswith(_SYSTEM_PREFIXES)]
    return Reads(
        frozenset(relation for query in queries for relation in query.relations),
        frozenset(function for call in calls for function in call.functions),
        not unseen and all(call.functions for call in calls),
    )
