"""Finds the triggers that a statement fires and whose functions may run DDL."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.settings import current_database, setting
from pgmulti.source.lexer import tokens
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Name, Query
from pgmulti.syntax.parser import Parsed
from pgmulti.syntax.walk import find_all
from pgmulti_rules.facts import Unknown

_RUN_ROUTINES = frozenset({s.Do, s.CallProcedure, s.Execute})
_RUN_QUERIES = frozenset({Query, Modify, s.CreateAs})
_CHANGE_ROWS = frozenset({Query, Modify, s.Copy, s.Truncate})
_MAY_RUN_DDL = r"(?i)\b(?:create|alter|drop|execute)\b"
# As in PERFORM helper(NEW.table_name).
_PASSES_A_TABLE = r"(?i)\w\s*\(\s*(?:new\.\w+\s*,\s*)?new\.\w*(?:table|tbl|rel)_?name\b"


class Fired(NamedTuple):
    """A row or statement trigger, with the table and the command that it fires for."""

    trigger: o.Trigger
    table: o.Relation
    event: str


class Firing:
    """Finds, and caches, the triggers that one session's statements fire."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._revision = -1
        # The login triggers, until they have been followed.
        self.at_login = event_triggers(catalog, "login", "LOGIN") if catalog.by_name[o.EventTrigger] else []
        self._fired: dict[tuple[Name, str], list[Fired]] = {}

    def may_run_routines(self, parsed: Parsed) -> bool:
        """Whether the statement needs the PL/pgSQL interpreter. Most do not."""
        kind = type(parsed.node)
        if self.at_login or kind in _RUN_ROUTINES or (parsed.has_calls and kind in _RUN_QUERIES):
            return True
        if kind in _CHANGE_ROWS:
            return bool(self.table_triggers(parsed.node))
        return bool(self._catalog.by_name[o.EventTrigger])

    def table_triggers(self, node: s.Node) -> list[Fired]:
        catalog = self._catalog
        if not catalog.by_name[o.Trigger]:
            return []
        if self._revision != catalog.revision:
            self._revision, self._fired = catalog.revision, {}
        found = []
        for change in _row_changes(node):
            if change not in self._fired:
                self._fired[change] = list(self._triggers_on(*change))
            found += self._fired[change]
        return found

    def note_followed(self, node: s.Node) -> None:
        """Skip this statement's triggers until the catalog changes: without the rows, a second run adds nothing."""
        if self._revision != self._catalog.revision:
            self._revision, self._fired = self._catalog.revision, {}
        self._fired.update((change, []) for change in _row_changes(node))

    def _triggers_on(self, name: Name, event: str) -> Iterator[Fired]:
        catalog = self._catalog
        if (target := find_relation(catalog, name)) is None:
            return
        for table in _reached(catalog, target):
            for trigger in catalog.all(o.Trigger, table.id):
                if (
                    event in trigger.events
                    and _is_enabled(catalog, trigger)
                    and _may_run_ddl(catalog, trigger.function)
                ):
                    yield Fired(trigger, table, event)


def event_triggers(catalog: Catalog, event: str, tag: str) -> list[o.EventTrigger]:
    """Those that fire, in the server's order."""
    triggers = catalog.all(o.EventTrigger, current_database(catalog))
    fired = (t for t in triggers if t.event == event and (not t.tags or tag in t.tags) and _is_enabled(catalog, t))
    return sorted(fired, key=lambda trigger: trigger.name)


def _row_changes(node: s.Node) -> list[tuple[Name, str]]:
    if type(node) is s.Copy:
        return [(node.table.name, "insert")]
    if type(node) is s.Truncate:
        return [(name, "truncate") for name in node.tables]
    if not isinstance(node, Modify | Query):
        return []
    statements = [node] if isinstance(node, Modify) else []
    statements += find_all(Modify, node.common_tables) if node.common_tables else ()
    return [(each.table.name, event) for each in statements for event in _events(each)]


def _events(node: Modify) -> tuple[str, ...]:
    if node.command == "merge":
        return "insert", "update", "delete"
    return (node.command, "update") if node.on_conflict else (node.command,)


def _reached(catalog: Catalog, target: o.Relation) -> list[o.Relation]:
    """The tables whose triggers a write may fire: also a view's table, and a partition's ancestors."""
    reached = {each.id: each for each in (*catalog.family(target), *catalog.partition_ancestry(target))}
    while target.query and (base := catalog.get(o.Relation, target.query.base)) and base.id not in reached:
        reached |= {each.id: each for each in catalog.family(base)}
        target = base
    return list(reached.values())


def _is_enabled(catalog: Catalog, trigger: o.Trigger | o.EventTrigger) -> bool:
    role = setting(catalog, "session_replication_role")
    if isinstance(role, Unknown):
        return trigger.enabled != "never"
    return trigger.enabled in ("always", "replica" if role == "replica" else "origin")


def _may_run_ddl(catalog: Catalog, function_id: Id) -> bool:
    """Judged from the text of the function, and of those that it names."""
    first = catalog.get(o.Function, function_id)
    pending, seen = [first] if first else [], {function_id}
    while pending:
        definition = pending.pop().definition
        if definition and definition.body.language not in ("c", "internal"):
            has_ddl, names = _read(definition.body.text)
            if has_ddl:
                return True
            called = [each for name in names for each in catalog.anywhere(o.Function, name) if each.id not in seen]
            seen.update(each.id for each in called)
            pending += called
    return False


@functools.lru_cache(maxsize=1024)
def _read(body: str) -> tuple[bool, frozenset[str]]:
    words = list(tokens(body))
    has_ddl = any(re.search(_MAY_RUN_DDL, word.text) for word in words) or bool(re.search(_PASSES_A_TABLE, body))
    return has_ddl, frozenset(word.name for word in words)
