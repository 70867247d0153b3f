"""The statements that take a snapshot. The server writes the whole file, so psql and psycopg give the same bytes."""

import os
from typing import NamedTuple

from pgmulti.server.snapshot import workload
from pgmulti.server.snapshot.masks import masked_line

# What the catalogs gained, by the name that query.sql uses: the first version, the SQL from then on, and before.
_BY_VERSION = {
    "parent_constraint": (11, "conparentid", "0"),
    "generated": (12, "attgenerated", "''::text"),
    "has_oids": (12, "false", "relhasoids"),
    "counted": (14, "reltuples >= 0", "(relpages > 0 OR reltuples > 0)"),
    "multirange": (14, "rngmultitypid", "0"),
    "published_columns": (15, "prattrs::int2[]", "NULL::int2[]"),
    "published_rows": (15, "pg_get_expr(prqual, prrelid)", "NULL"),
    "published_schemas": (
        15,
        "(SELECT array_agg(nspname ORDER BY nspname) FROM pg_publication_namespace"
        " JOIN schemas n ON n.oid = pnnspid WHERE pnpubid = p.oid)",
        "NULL",
    ),
}
# TimescaleDB's list of hypertables, if it is the extension's own table and this role may read it.
_HYPERTABLES = """CASE WHEN EXISTS (
        SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
        JOIN pg_extension e ON e.oid = refobjid
        WHERE (extname, nspname, relname, relkind) = ('timescaledb', '_timescaledb_catalog', 'hypertable', 'r')
            AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))
        THEN 'SELECT schema_name, table_name FROM _timescaledb_catalog.hypertable'
        ELSE 'SELECT NULL::name, NULL::name WHERE false' END AS hypertables"""
# All but the last decide how the server prints names and constants.
_SETTINGS = """\
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL standard_conforming_strings = on;
SET LOCAL quote_all_identifiers = off;
SET LOCAL timezone = 'UTC';
SET LOCAL datestyle = 'ISO';
SET LOCAL intervalstyle = 'postgres';
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = 'hex';
SET LOCAL max_parallel_workers_per_gather = 0;"""
_PSQL_HEADER = r"""-- Prints a pgmulti catalog snapshot, and changes nothing. For PostgreSQL 10 and later:
--   psql -X -f snapshot.sql DSN > catalog.json
\set QUIET on
\set ON_ERROR_STOP on
\set ECHO none
\set AUTOCOMMIT on
\timing off
\encoding UTF8
\pset format unaligned
\pset tuples_only on
\pset expanded off
\pset pager off"""


class Timeouts(NamedTuple):
    """lock_timeout and statement_timeout, in seconds; 0 is no limit."""

    lock: float
    statement: float


def begin(timeouts: Timeouts) -> str:
    lock, statement = (max(1, round(seconds * 1000)) if seconds else 0 for seconds in timeouts)
    return (
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;\n"
        f"SET LOCAL lock_timeout = '{lock}ms';\nSET LOCAL statement_timeout = '{statement}ms';\n{_SETTINGS}"
    )


def fragments_query(with_workload: bool = False) -> str:
    """One row, with a column for each `:name` in the main query. It also spares that query the cost of JIT."""
    columns = [
        f"CASE WHEN version >= {since} THEN $${newer}$$ ELSE $${older}$$ END AS {name}"
        for name, (since, newer, older) in _BY_VERSION.items()
    ]
    columns.append(_HYPERTABLES)
    columns += workload.fragment_columns() if with_workload else []
    columns.append("CASE WHEN version >= 11 THEN set_config('jit', 'off', true) ELSE 'off' END AS jit")
    listed = ",\n    ".join(columns)
    return f"SELECT\n    {listed}\nFROM (SELECT current_setting('server_version_num')::int / 10000 AS version) server"


def main_query(with_workload: bool = False) -> str:
    with open(os.path.join(os.path.dirname(__file__), "query.sql"), encoding="utf-8") as file:
        query = file.read().rstrip().replace("@workload@", workload.entries() if with_workload else "")
    return query.replace("@masked_line@", masked_line())


def psql_script(timeouts: Timeouts, with_workload: bool = False) -> str:
    fragments, query = fragments_query(with_workload), main_query(with_workload)
    return f"{_PSQL_HEADER}\n{begin(timeouts)}\n{fragments} \\gset\n{query};\nROLLBACK;\n"
