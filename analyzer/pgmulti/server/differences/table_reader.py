"""Reads every table in the script's own session, which alone sees its temporary tables and uncommitted rows."""

import json
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg import sql
from psycopg.pq import TransactionStatus

from pgmulti.server.differences.rows import MOST_ROWS_KEPT, Rows
from pgmulti.server.verify.wal_reader import Connection

# Names that differ from run to run.
RUN_NAMES = r"(pgmulti_verify|pg_temp|pg_toast_temp|pg_toast)_[0-9a-f]+"
# The functions run as their owner and with their own settings, whatever role and settings the script has taken.
_FUNCTIONS = r"""
CREATE SCHEMA IF NOT EXISTS {schema};
GRANT USAGE ON SCHEMA {schema} TO PUBLIC;

CREATE VIEW {schema}.user_tables AS
SELECT c.oid, relkind, CASE relpersistence WHEN 't' THEN 'pg_temp' ELSE nspname::text END || '.' || relname AS name
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE c.oid >= 16384 AND relkind IN ('r', 'm') AND NOT pg_catalog.pg_is_other_temp_schema(n.oid)
AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e');

CREATE FUNCTION {schema}.read_tables(known_utf8 bytea) RETURNS SETOF bytea LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET row_security = off SET lock_timeout = '50ms' SET extra_float_digits = 0
SET timezone = 'UTC' SET datestyle = 'ISO' SET intervalstyle = 'postgres' SET bytea_output = 'hex' AS $$
DECLARE
  known jsonb := convert_from(known_utf8, 'UTF8');
  t record; c record; source text; total bigint; checksum numeric; sums json; content json;
BEGIN
  FOR t IN SELECT * FROM {schema}.user_tables LOOP
    BEGIN
      total := 0; checksum := 0; sums := NULL; content := NULL;
      IF pg_relation_size(t.oid) > 0 THEN
        SELECT json_agg(json_build_array(attname, atttypid::bigint, attidentity <> '' OR EXISTS (
                 SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)
                 AND pg_get_expr(adbin, adrelid) LIKE '%nextval(%')) ORDER BY attnum) AS columns,
               string_agg(format('CASE num_nulls(t.%1$I) WHEN 0 THEN regexp_replace(concat(t.%1$I) COLLATE "C", %2$L,'
                                 ' %3$L, %4$L) END', attname, {run_names}, E'\\1', 'g'), ', ' ORDER BY attnum) AS texts,
               count(*) AS width
        INTO c FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped;
        source := format('(SELECT ARRAY[%s]::text[] AS r FROM ONLY %s t OFFSET 0) s', c.texts, t.oid::regclass);
        EXECUTE 'SELECT count(*), coalesce(sum({schema}.checksum(r::text)), 0) FROM ' || source INTO total, checksum;
      END IF;
      IF total > 0 AND (known -> t.name)::text IS DISTINCT FROM checksum::text THEN
        EXECUTE format('SELECT json_agg(total ORDER BY n) FROM (SELECT n, sum({schema}.checksum(quote_nullable(v)))'
                       ' AS total FROM %s, unnest(r) WITH ORDINALITY u (v, n) GROUP BY n) sums', source) INTO sums;
        IF total <= {most_rows} THEN
          EXECUTE 'SELECT json_agg(r) FROM ' || source INTO content;
        END IF;
        content := json_build_array(c.columns, sums, content);
      END IF;
      RETURN NEXT convert_to(json_build_array(t.name, total, checksum, content)::text, 'UTF8');
    EXCEPTION WHEN OTHERS THEN
      -- A prepared transaction has locked it, for example.
      RETURN NEXT convert_to(json_build_array(t.name, NULL, NULL, NULL)::text, 'UTF8');
    END;
  END LOOP;
END$$;

CREATE FUNCTION {schema}.checksum(text) RETURNS bigint LANGUAGE sql STABLE
AS $$SELECT ('x' || left(md5(convert_to($1, 'UTF8')), 15))::bit(60)::bigint$$;

CREATE FUNCTION {schema}.keep_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';

CREATE FUNCTION {schema}.stop_batching() RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $$
DECLARE
  t regclass;
BEGIN
  FOR t IN SELECT oid FROM {schema}.user_tables u WHERE relkind = 'r'
           AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = u.oid AND tgname = 'pgmulti') LOOP
    EXECUTE format('CREATE TRIGGER pgmulti BEFORE INSERT ON %s FOR EACH ROW EXECUTE PROCEDURE {schema}.keep_row()', t);
  END LOOP;
END$$;
"""
_EMPTY = Rows(columns=(), types=(), count=0, checksum=0, column_checksums=(), values=())

Tables = Mapping[str, Rows]


def install(scratch: Connection) -> None:
    """The functions go beside the guard's, in the schema that is named like the database."""
    values = {"run_names": sql.Literal(RUN_NAMES), "most_rows": sql.Literal(MOST_ROWS_KEPT)}
    scratch.execute(sql.SQL(_FUNCTIONS).format(schema=sql.Identifier(scratch.info.dbname), **values))


def read_tables(session: Connection, schema: str, before: Tables) -> Tables:
    """Only what changed since `before` is fetched. What cannot be read is taken to be unchanged."""
    known = json.dumps({name: rows.checksum for name, rows in before.items()}).encode()
    found = _call(session, f"SELECT {schema}.read_tables(pg_catalog.decode('{known.hex()}', 'hex'))")
    if found is None:
        return before
    tables = {}
    for [line] in found:
        name, count, checksum, content = json.loads(line)
        if content:
            tables[name] = _rows(count, checksum, *content)
        else:
            tables[name] = _EMPTY if count == 0 else before.get(name, _EMPTY)
    return before if tables == before else tables


def stop_batching(session: Connection, schema: str) -> None:
    """Gives every table a BEFORE ROW trigger that changes nothing. No release or known patch batches past one."""
    _call(session, f"SELECT {schema}.stop_batching()")


def _rows(count: int, checksum: int, columns: list[Any] | None, sums: list[int] | None, values: Any) -> Rows:
    columns = columns or []
    return Rows(
        columns=tuple(name for name, _, _ in columns),
        types=tuple(type_id for _, type_id, _ in columns),
        count=count,
        checksum=checksum,
        column_checksums=tuple(sums or ()),
        values=None if values is None else tuple(map(tuple, values)),
        from_sequences=frozenset(position for position, (_, _, is_serial) in enumerate(columns) if is_serial),
    )


def _call(session: Connection, query: str) -> list[Any] | None:
    """None if it fails, as under a short statement_timeout. The script's transaction goes on."""
    in_transaction = session.info.transaction_status != TransactionStatus.IDLE
    if in_transaction:
        session.execute("SAVEPOINT pgmulti")
    try:
        found = session.execute(query, binary=True).fetchall()
    except psycopg.Error:
        if session.closed:
            raise
        found = None
    if in_transaction:
        session.execute("RELEASE pgmulti" if found is not None else "ROLLBACK TO pgmulti; RELEASE pgmulti")
    return found
