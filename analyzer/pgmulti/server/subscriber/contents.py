"""Compares the published rows and columns of a table on the publisher and on the subscriber."""

from collections import Counter
from typing import NamedTuple

from psycopg import sql

from pgmulti.engine.subscriber_results import RowCounts
from pgmulti.server.verify.wal_reader import Connection, one_row

# Through JSON, because the view has its last two columns only from 15.
_PUBLISHED = """
SELECT schemaname::text, tablename::text, to_jsonb(t) -> 'attnames', to_jsonb(t) ->> 'rowfilter',
       (SELECT bool_and(value::boolean) FROM jsonb_each_text(to_jsonb(p)) WHERE key ~ '^pub(ins|upd|del|trunc)')
FROM pg_publication_tables t JOIN pg_publication p USING (pubname)
WHERE pubname = coalesce(%s::name, pubname) ORDER BY 1, 2, pubname"""
_COLUMNS = """
SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute a
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
  AND coalesce(to_jsonb(a) ->> 'attgenerated', '') = '' ORDER BY attnum"""


class Published(NamedTuple):
    """A published table. Without `columns` it sends all; without `sends_everything`, only some kinds of change."""

    schema: str
    table: str
    columns: list[str] | None
    row_filter: str | None
    sends_everything: bool

    @property
    def name(self) -> str:
        return f"{self.schema}.{self.table}"

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.table)


def published_tables(publisher: Connection, publication: str | None = None) -> dict[str, Published]:
    """Those of one publication, or of all."""
    tables: dict[str, Published] = {}
    for table in map(Published._make, publisher.execute(_PUBLISHED, [publication]).fetchall()):
        earlier = tables.get(table.name, table)
        # A row is sent if any publication sends it.
        filters = dict.fromkeys((earlier.row_filter, table.row_filter))
        tables[table.name] = table._replace(
            row_filter=None if None in filters else " OR ".join(map(str, filters)),
            sends_everything=earlier.sends_everything or table.sends_everything,
        )
    return tables


def own_rows(connection: Connection, table: Published) -> sql.Composed:
    """The table in a FROM clause: with its partitions, but without inheritance children."""
    query = "SELECT relkind = 'p' FROM pg_class WHERE oid = %s::regclass"
    [is_partitioned] = one_row(connection, query, table.identifier.as_string())
    return sql.SQL("{}" if is_partitioned else "ONLY {}").format(table.identifier)


def _digests(
    connection: Connection, table: Published, values: list[sql.Composed], condition: str | None
) -> Counter[str]:
    query = sql.SQL("SELECT md5(ROW({})::text), count(*) FROM {} WHERE {} GROUP BY 1").format(
        sql.SQL(", ").join(values), own_rows(connection, table), sql.SQL(condition or "true")
    )
    # Read-only, since a cast or a domain's check may be a script's own function.
    with connection.transaction(force_rollback=True):
        connection.execute("SET TRANSACTION READ ONLY")
        return Counter(dict(connection.execute(query).fetchall()))


def compare_rows(publisher: Connection, subscriber: Connection, table: Published) -> RowCounts:
    """Where a column's types differ, the publisher's values are read as the subscriber's type, if it has that type."""
    here, there = (dict(side.execute(_COLUMNS, [table.identifier.as_string()])) for side in (publisher, subscriber))
    sent, stored = [], []
    for name in here:
        if name in there and (table.columns is None or name in table.columns):
            converts = here[name] != there[name] and one_row(publisher, "SELECT to_regtype(%s)", there[name])[0]
            sent.append(
                sql.SQL("{}::text::{}").format(sql.Identifier(name), sql.SQL(there[name] if converts else "text"))
            )
            stored.append(sql.SQL("{}" if converts else "{}::text").format(sql.Identifier(name)))
    ours, theirs = _digests(publisher, table, sent, table.row_filter), _digests(subscriber, table, stored, None)
    return RowCounts(ours.total(), theirs.total(), (ours - theirs).total(), (theirs - ours).total())
