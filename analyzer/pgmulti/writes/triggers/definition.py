"""CREATE TRIGGER statements for a trigger in the catalog, under the names that its objects have now."""

from collections.abc import Collection
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import references
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.columns import row_scope
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import sql_name
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.parser import Parsed, parse
from pgmulti.writes.copy_text import on_one_line

_STATES = {"never": "DISABLE", "always": "ENABLE ALWAYS", "replica": "ENABLE REPLICA"}


class Definition(NamedTuple):
    """A trigger with the statement that created it. `when` is the text of its WHEN clause, `call` of its EXECUTE."""

    trigger: o.Trigger
    node: s.CreateTrigger
    table: str
    when: str
    call: str

    def create(self, timing: str, events: Collection[str], name: str = "", verb: str = "CREATE") -> str:
        columns = f" OF {', '.join(map(quote_identifier, self.node.columns))}" if self.node.columns else ""
        listed = (("insert", "INSERT"), ("update", f"UPDATE{columns}"), ("delete", "DELETE"))
        trigger = self.trigger
        parts = (
            f"{verb} TRIGGER {quote_identifier(name or trigger.name)} {timing}",
            " OR ".join(text for event, text in listed if event in events),
            f"ON {self.table}",
            f"REFERENCING NEW TABLE AS {quote_identifier(trigger.transition_tables[0])}"
            if trigger.has_new_table
            else "",
            "FOR EACH ROW" if trigger.per_row else "FOR EACH STATEMENT",
            self.when,
            self.call,
        )
        return " ".join(filter(None, parts)) + ";"

    @property
    def drop(self) -> str:
        return f"DROP TRIGGER {quote_identifier(self.trigger.name)} ON {self.table};"


def definition(catalog: Catalog, trigger: o.Trigger) -> Definition | None:
    """None where the trigger cannot be written out for certain, as when a column that it names has been renamed."""
    statement, table = trigger.origin.statement, catalog.relation(trigger.owner)
    function, nodes = catalog.function(trigger.function), list(parse(statement, catalog.server))
    node = nodes[0].node if len(nodes) == 1 and isinstance(nodes[0], Parsed) else None
    if not isinstance(node, s.CreateTrigger) or function is None or trigger.arguments is None:
        return None
    if trigger.doubt or trigger.copy_of or placeholders_in(statement.sql) or len(trigger.transition_tables) > 1:
        return None
    uses = {column.id for column in table.columns if column.name in node.columns}
    when = ""
    if node.condition:
        uses |= references(Binder(catalog, statement).condition(node.condition, row_scope(table, "new", "old")))
        words = [word for word in tokens(statement.sql) if word.kind == "word"]
        start = next(word.start for word in words if word.name == "when")
        end = max(word.start for word in words if word.name == "execute")
        when = on_one_line(statement.sql[start:end])
    if uses != trigger.uses or any("\\" in each or not each.isprintable() for each in (when, *trigger.arguments)):
        return None
    arguments = ", ".join("'" + each.replace("'", "''") + "'" for each in trigger.arguments)
    keyword = "FUNCTION" if catalog.server >= releases.PRINTS_EXECUTE_FUNCTION else "PROCEDURE"
    call = f"EXECUTE {keyword} {sql_name(catalog, function)}({arguments})"
    return Definition(trigger, node, sql_name(catalog, table), when, call)


def drop_and_restore(catalog: Catalog, trigger: o.Trigger) -> tuple[str, str] | None:
    """The SQL that drops the trigger, and the SQL that brings it back in the same state."""
    found = definition(catalog, trigger)
    if found is None:
        return None
    restore = found.create(trigger.timing, trigger.events)
    if state := _STATES.get(trigger.enabled):
        restore += f" ALTER TABLE {found.table} {state} TRIGGER {quote_identifier(trigger.name)};"
    return found.drop, restore
