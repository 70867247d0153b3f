"""Triggers and event triggers: runs their functions, with the variables and rows that the server gives them."""

import re
from decimal import Decimal

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.fired_triggers import Fired, event_triggers
from pgmulti.replay.routines.effects import without_comments
from pgmulti.replay.routines.functions import FunctionRunner
from pgmulti.replay.routines.interpreter import Interpreter
from pgmulti.replay.routines.values import Oid, Placeholders, Record, Value
from pgmulti.replay.routines.variables import Variable, Variables
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.names import find_relation
from pgmulti.source.lexer import split_names
from pgmulti.source.statement import Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.parser import Parsed
from pgmulti_rules.facts import Unknown

# These run other commands, on objects of any kind.
_RUN_OTHERS = ("CREATE SCHEMA", "CREATE EXTENSION", "ALTER EXTENSION", "IMPORT FOREIGN SCHEMA")
_OBJECT_TYPES = {
    "table": "table",
    "partitioned": "table",
    "foreign": "foreign table",
    "view": "view",
    "matview": "materialized view",
}
# ALTER TABLE and the table's name, in text with one space between tokens.
_ALTERED_TABLE = r'(?i)alter table (?:if exists )?(?:only )?((?:(?:\w+|"[^"]+") \. )*(?:\w+|"[^"]+"))'
_SUBCOMMANDS = (("index", "CREATE INDEX"), ("sequence", "CREATE SEQUENCE"), ("sequence", "ALTER SEQUENCE"))


class TriggerRunner:
    """Follows the functions of the triggers that a statement fires, since they may run DDL."""

    def __init__(self, interpreter: Interpreter, functions: FunctionRunner) -> None:
        self._interpreter = interpreter
        self._catalog = interpreter.catalog
        self._executor = interpreter.executor
        self._functions = functions
        self._running: set[str] = set()

    def fire_table_triggers(self, node: s.Node, statement: Statement) -> None:
        """Whether a statement changes any row is not known, so each trigger may or may not run."""
        firing = self._executor.firing
        if fired := firing.table_triggers(node):
            for each in fired:
                self.run(each.trigger, _trigger_variables(self._catalog, each), statement)
            firing.note_followed(node)

    def fire_event_triggers(self, event: str, tag: str, parsed: Parsed) -> None:
        triggers = event_triggers(self._catalog, event, tag) if tag else []
        if not triggers:
            return
        outer = self._interpreter.ddl_commands
        self._interpreter.ddl_commands = _ddl_commands(self._catalog, self._interpreter.placeholders, parsed, tag)
        try:
            for trigger in triggers:
                if self._catalog.function(trigger.function):
                    self.run(trigger, {"tg_event": Variable(event), "tg_tag": Variable(tag)}, parsed.statement)
                elif table := _subject_of(self._catalog, parsed):
                    doubt = _unseen_event_function(trigger, parsed.statement)
                    mark = self._catalog.mark()
                    taint.taint(self._catalog, [table], doubt)
                    self._executor.report(doubt, mark)
        finally:
            self._interpreter.ddl_commands = outer

    def run(self, trigger: o.Trigger | o.EventTrigger, variables: Variables, statement: Statement) -> None:
        """Follow a trigger's function, but not recursively. A function written in C is assumed to run no DDL."""
        function = self._catalog.get(o.Function, trigger.function)
        if trigger.id in self._running or not (function and function.definition):
            return
        if function.definition.body.language in ("c", "internal"):
            return
        kind = "event trigger" if isinstance(trigger, o.EventTrigger) else "trigger"
        self._running.add(trigger.id)
        outer = self._interpreter.trigger_doubt
        try:
            at = statement.location()
            self._interpreter.trigger_doubt = doubt = Unknown(
                "not-analyzed", f"{kind} {trigger.name} may run DDL when it fires at {at.path}:{at.line}", at=at
            )
            with self._executor.without_writes(), self._executor.maybe(doubt):
                self._functions.invoke(function, variables)
        finally:
            self._running.remove(trigger.id)
            self._interpreter.trigger_doubt = outer


def _unseen_event_function(trigger: o.EventTrigger, statement: Statement) -> Unknown:
    at = statement.location()
    message = f"the function of event trigger {trigger.name}, which fires at {at.path}:{at.line}, is not in the input"
    return Unknown("not-analyzed", message, "pass its definition with --schema, or pass a snapshot of the database", at)


def _trigger_variables(catalog: Catalog, fired: Fired) -> Variables:
    """The TG_ variables. NEW and OLD are left out, so their fields are unknown."""
    trigger, table, event = fired
    values: dict[str, Value] = {
        "tg_name": trigger.name,
        "tg_op": event.upper(),
        "tg_when": trigger.timing,
        "tg_level": "ROW" if trigger.per_row else "STATEMENT",
    }
    if trigger.arguments is not None:
        values["tg_nargs"] = Decimal(len(trigger.arguments))
    # On a partitioned table, TG_TABLE_NAME is that of whichever partition gets the row.
    if table.kind != "partitioned" and (schema := catalog.get(o.Schema, table.owner)):
        values |= {"tg_table_name": table.name, "tg_relname": table.name, "tg_table_schema": schema.name}
    return {name: Variable(value) for name, value in values.items()}


def _subject_of(catalog: Catalog, parsed: Parsed) -> o.Relation | None:
    """The relation that a statement has just created or altered."""
    match parsed.node:
        case s.CreateTable(name) | s.AlterTable(name) | s.AlterAccess(name):
            return find_relation(catalog, name)
        case s.CreateAs(table) | s.CreateView(table):
            return find_relation(catalog, table.name)
        case s.Rename(s.ObjectRef("relation", name), new_name, to_schema):
            return find_relation(catalog, (new_name, name[-1]) if to_schema else (*name[:-1], new_name))
        case s.Irrelevant("AlterTableStmt"):
            named = re.match(_ALTERED_TABLE, without_comments(parsed.statement.sql))
            return find_relation(catalog, split_names(named[1])) if named else None
    return None


def _ddl_commands(catalog: Catalog, placeholders: Placeholders, parsed: Parsed, tag: str) -> list[Record]:
    """The rows that pg_event_trigger_ddl_commands() may give. A field that is left out is not known."""
    node, table = parsed.node, _subject_of(catalog, parsed)
    schema = catalog.get(o.Schema, table.owner) if table else None
    if table is None or schema is None or table.kind not in _OBJECT_TYPES:
        if tag in _RUN_OTHERS:
            return [Record({}, False)]
        fields: dict[str, Value] = {"command_tag": tag}
        if isinstance(node, s.Rename) and tag == "ALTER TABLE" and node.object.kind in ("column", "constraint"):
            fields["object_type"] = f"table {node.object.kind}"
        elif tag.startswith("CREATE") and table is None:
            fields["object_type"] = tag.partition(" ")[2].lower().replace("foreign data", "foreign-data")
        return [Record(fields, False)]
    identity = f"{quote_identifier(schema.name)}.{quote_identifier(table.name)}"
    own: dict[str, Value] = {
        "object_type": _OBJECT_TYPES[table.kind],
        "object_identity": identity,
        "objid": Oid(table.id, identity),
        "schema_name": schema.name,
    }
    # A foreign key is added by an ALTER TABLE of its own.
    has_key = isinstance(node, s.CreateTable) and any(each.references for each in table.constraints)
    rows = [own | {"command_tag": each} for each in ((tag, "ALTER TABLE") if has_key else (tag,))]
    if isinstance(node, s.CreateTable | s.AlterTable):
        for kind, command in _SUBCOMMANDS:
            name = f'{quote_identifier(schema.name)}."{table.name}_{placeholders.new(may_be_null=False)}"'
            rows.append({"object_type": kind, "command_tag": command, "object_identity": name})
    return [Record(row, False) for row in rows]
