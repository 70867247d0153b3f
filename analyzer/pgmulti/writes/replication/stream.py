"""The changes that a publisher's script sends, in the order of its statements."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import SendingTransaction, SentChange
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed
from pgmulti.semantics.names import creation_schema, find_relation, search_path
from pgmulti.semantics.settings import setting
from pgmulti.source.lexer import tokens
from pgmulti.source.statement import character_index
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Name, Query
from pgmulti.writes.replication.publications import Named, Sent, named, publications_of, sent_as
from pgmulti.writes.routing import Route, destinations
from pgmulti.writes.row_counts import RowCounter, copied_rows
from pgmulti.writes.tables import leaves
from pgmulti_rules.facts import Location, Unknown

_MAY_WRITE = r"(?i)\b(?:insert\s+into|update\s+\S+(?:\s+\S+){0,2}\s+set|delete\s+from|merge\s+into|truncate|execute)\b"
_ADVICE = "check this run on a real subscriber"


class Change(NamedTuple):
    """One statement's rows for one table. `rows` is the most that there are, or None where not known.

    With a `doubt`, other messages may come between them. `is_routed` says that those are rows for other partitions.
    `is_early` says that there was no publication yet.
    """

    action: str
    sent: Sent
    rows: int | None
    at: Location
    doubt: Unknown | None = None
    is_routed: bool = False
    is_exact: bool = True
    transaction: str = ""
    is_early: bool = False


class _Effect(NamedTuple):
    action: str
    table: Named
    rows: int | None = None
    doubt: Unknown | None = None
    is_exact: bool = True


class Stream:
    """Collects the changes that the publisher's statements send.

    Each change leaves a `SentChange` note in the catalog, so a rollback takes it back together with the DDL.
    """

    def __init__(self, catalog: Catalog, subscriber_tables: frozenset[str]) -> None:
        self._catalog = catalog
        self._subscriber_tables = subscriber_tables
        self._changes: dict[str, Change] = {}
        self.problems: list[Problem] = []

    def committed(self) -> list[Change]:
        return [self._changes[sent.change] for sent in self._catalog.notes(SentChange)]

    def observe(self, step: Executed) -> None:
        catalog, at = self._catalog, step.statement.location()
        effects = [effect for effect in self._effects(step) if effect.rows != 0]
        parts = [changes for effect in effects if (changes := list(self._sent(effect, at)))]
        doubt = step.doubt
        if len(parts) > 1:
            doubt = doubt or Unknown(
                "not-analyzed", "the statement writes several tables, whose changes may be interleaved", _ADVICE, at
            )
        for change in itertools.chain.from_iterable(parts):
            sent = catalog.put_note(SentChange(catalog.new_id()))
            sending = catalog.note(SendingTransaction) or catalog.put_note(SendingTransaction(sent.change))
            self._changes[sent.change] = change._replace(
                rows=None if step.doubt else change.rows,
                doubt=change.doubt or doubt,
                transaction=sending.transaction,
                is_early=not publications_of(catalog),
            )

    def _effects(self, step: Executed) -> Iterator[_Effect]:
        match node := step.node:
            case s.Copy():
                yield _Effect("insert", self._table(node.table.name), copied_rows(step, node))
            case s.Truncate():
                for name in node.tables:
                    yield from self._with_children("truncate", self._table(name))
                    yield from self._cascades("truncate", self._table(name)) if node.cascades else ()
            case s.CreateAs(query=Query() as query, with_data=True) if step.created:
                yield from self._modifications(step, query)
                yield _Effect("insert", named(self._catalog, step.created), RowCounter(self._catalog).query(query))
            case Modify() | Query():
                yield from self._modifications(step, node)

    def _modifications(self, step: Executed, node: Modify | Query) -> Iterator[_Effect]:
        for common in node.common_tables + (node.query.common_tables if isinstance(node, Modify) else ()):
            yield from self._modifications(step, common.body)
        if isinstance(node, Query):
            return
        catalog, target, at = self._catalog, self._table(node.table.name), step.statement.location()
        if node.command == "merge":
            for action in ("update", "delete"):
                if re.search(rf"(?i)\bthen\s+{action}\b", step.definition.sql):
                    yield from self._with_children(action, target)
        elif node.command != "insert":
            yield from self._with_children(node.command, target)
            if node.command == "delete" or _sets_a_key(target.relation, step.definition.sql):
                yield from self._cascades(node.command, target)
        for route in destinations(catalog, Route(node, target.relation, target.qualified, None)):
            table = named(catalog, route.table) if route.table else self._table(tuple(route.name.split(".", 1)))
            rows = RowCounter(catalog).query(node.query) if node.command == "insert" and route.node is node else None
            is_exact = not (node.on_conflict or (target.relation and catalog.all(o.RewriteRule, target.relation.id)))
            if table.relation and table.relation.kind == "view":
                message = f"a trigger decides where the rows for view {table.qualified} go"
                self.problems.append(Problem("not-analyzed", f"{message}, so the runs leave them out", at, _ADVICE))
            yield _Effect("insert", table, rows, route.doubt, is_exact)
        if node.on_conflict and re.search(r"(?i)\bdo\s+update\b", step.definition.sql):
            yield _Effect("update", target)

    def _cascades(self, action: str, table: Named) -> Iterator[_Effect]:
        """What foreign keys pass on to the tables that refer to this one, at any depth."""
        pending = [(action, table.relation.id)] if table.relation else []
        seen = set(pending)
        while pending:
            cause, referenced = pending.pop()
            for user in self._catalog.users(referenced):
                for key in user.constraints if isinstance(user, o.Relation) else ():
                    passed = _referential_action(key, cause) if key.references == referenced else None
                    if passed and isinstance(user, o.Relation) and (passed, user.id) not in seen:
                        seen.add((passed, user.id))
                        pending.append((passed, user.id))
                        yield _Effect(passed, named(self._catalog, user))

    def _table(self, name: Name) -> Named:
        catalog = self._catalog
        if found := find_relation(catalog, name):
            return named(catalog, found)
        if len(name) > 1:
            return Named(name[-2], name[-1])
        schemas = (each for each in search_path(catalog) if f"{each}.{name[0]}" in self._subscriber_tables)
        return Named(next(schemas, creation_schema(catalog) or "public"), name[0])

    def _with_children(self, action: str, table: Named) -> Iterator[_Effect]:
        catalog, relation = self._catalog, table.relation
        if relation and relation.kind == "view" and relation.query:
            if base := catalog.get(o.Relation, relation.query.base):
                yield from self._with_children(action, named(catalog, base))
        elif relation and relation.kind == "table":
            yield from (_Effect(action, named(catalog, each)) for each in catalog.family(relation))
        else:
            yield _Effect(action, table)

    def _sent(self, effect: _Effect, at: Location) -> Iterator[Change]:
        catalog, relation = self._catalog, effect.table.relation
        holders = [effect.table]
        if relation and relation.kind == "partitioned":
            holders = [named(catalog, leaf) for leaf in leaves(catalog, relation)[0]]
        publications = publications_of(catalog) or None
        published = [sent_as(catalog, holder, publications) for holder in holders]
        tables = {sent.table.qualified: sent for sent in published if sent and effect.action in sent.actions}
        doubt, is_exact = effect.doubt, effect.is_exact and len(tables) == 1 and all(published)
        for trigger, body in self._triggers([effect.table, *holders], effect.action):
            is_before_row = trigger.per_row and trigger.timing == "BEFORE"
            if is_before_row and (body is None or re.search(r"(?i)\breturn\s+null\b", body)):
                is_exact = False
            if body is None or re.search(_MAY_WRITE, body):
                message = f"the publisher's trigger {trigger.name} may write published tables"
                self.problems.append(Problem("not-analyzed", f"{message}, and the runs leave that out", at, _ADVICE))
                if is_before_row:
                    doubt = doubt or Unknown("not-analyzed", message, _ADVICE, trigger.origin.location())
        is_routed = len(tables) > 1 and effect.action == "insert"
        if is_routed:
            message = f"the rows for {effect.table.qualified} are sent under their partitions' names, in any order"
            advice = "load each partition directly, or sort the rows by the partition key"
            doubt = doubt or Unknown("not-analyzed", message, advice, at)
        for sent in tables.values():
            yield Change(
                effect.action,
                sent,
                effect.rows,
                at,
                doubt=doubt,
                is_routed=is_routed,
                is_exact=is_exact and not sent.filtered,
            )

    def _triggers(self, tables: list[Named], action: str) -> Iterator[tuple[o.Trigger, str | None]]:
        """Those that fire, each with its function's text if that can be read."""
        catalog = self._catalog
        role = "replica" if setting(catalog, "session_replication_role") == "replica" else "origin"
        holders = {up.id for table in tables if table.relation for up in catalog.partition_ancestry(table.relation)}
        for trigger in (trigger for holder in sorted(holders) for trigger in catalog.all(o.Trigger, holder)):
            if action in trigger.events and trigger.enabled in (role, "always"):
                function = catalog.function(trigger.function)
                body = function.definition.body if function and function.definition else None
                yield trigger, body.text if body and body.language == "plpgsql" else None


def _sets_a_key(table: o.Relation | None, update: str) -> bool:
    if table is None:
        return False
    words = [token.name for token in tokens(update)]
    assigned = set(itertools.takewhile(lambda word: word != "where", words))
    keys = {used for each in table.constraints if each.kind in ("primary key", "unique") for used in each.uses}
    return any(column.id in keys and column.name in assigned for column in table.columns)


def _referential_action(key: o.Constraint, action: str) -> str | None:
    """The change that a foreign key makes to its own table when a referenced row gets this one."""
    if action == "truncate" or key.origin is None:
        return action
    statement, offset = key.origin
    words = " ".join(token.name for token in tokens(statement.sql, character_index(statement.sql, max(offset, 0))))
    clauses = [*words.split("references "), ""][1]
    found = re.search(rf"\bon {action} (cascade|set)\b", clauses)
    return found and (action if found[1] == "cascade" else "update")
