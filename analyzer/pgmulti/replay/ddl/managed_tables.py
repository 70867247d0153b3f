"""The statements, other than calls, that hand a table to an extension."""

from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.ownership import TRACES
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.syntax import statements as s


def manager_named_by(options: s.Options) -> str:
    """The extension that the WITH clause of a CREATE TABLE asks for, if any."""
    turned_on = [name for name, value in options if parse_boolean(value or "")]
    return next((each.extension for each in TRACES for name in turned_on if name in each.options), "")


def restore_registry(draft: Draft, node: s.Copy) -> None:
    """A full dump has the rows of an extension's list of the tables that it manages."""
    columns = node.columns or ()
    for traces in TRACES:
        if traces.registry and traces.registry[0] == ".".join(node.table.name):
            for line in draft.statement.data.splitlines():
                row = dict(zip(columns, line.split("\t"), strict=False))
                name = tuple(row.get(column, "") for column in traces.registry[1:])
                if table := find_relation(draft.catalog, name):
                    draft.catalog.put(table._replace(managed_by=traces.extension))
