"""Why the server refuses rows for a foreign table."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.store import Catalog
from pgmulti.source.psql.conditions import parse_boolean


def refusal(catalog: Catalog, table: o.Relation, target: o.Relation) -> str:
    """The server's error when a write to `target` sends rows to `table`. Empty unless it is certain."""
    server = catalog.get(o.Server, table.server)
    if table.kind != "foreign" or server is None or server.doubt or table.gap("storage"):
        return ""
    wrapper = catalog.get(o.Handler, server.wrapper)
    handler = wrapper and (wrapper.function or f"{wrapper.name}_handler")
    if handler == "file_fdw_handler":
        return f'cannot insert into foreign table "{table.name}", since file_fdw only reads'
    updatable = dict(server.options + table.foreign_options).get("updatable", "true")
    if handler == "postgres_fdw_handler" and parse_boolean(updatable) is False:
        return f'foreign table "{table.name}" does not allow inserts, since its option updatable is off'
    if catalog.server >= releases.NO_TRANSITION_ROWS_FROM_FOREIGN_TABLES and table.id != target.id:
        for trigger in catalog.all(o.Trigger, target.id):
            if trigger.has_new_table and "insert" in trigger.events and not trigger.doubt:
                return f'trigger "{trigger.name}" cannot collect transition rows from foreign table "{table.name}"'
    return ""
