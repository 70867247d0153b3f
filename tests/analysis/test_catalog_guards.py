"""Conditions on the system catalogs that migrations guard their DDL with."""

import pytest

import pgmulti

SCHEMA = """CREATE TABLE crate (n float8); CREATE VIEW crates AS SELECT 1; CREATE MATERIALIZED VIEW totals AS SELECT 1;
CREATE TABLE log (n int) PARTITION BY RANGE (n); CREATE SCHEMA old; CREATE TABLE old.pallet (n int);"""
CONDITIONS = {
    "pg_views WHERE viewname = 'crates' AND schemaname = 'public'": True,
    "pg_views WHERE viewname = 'totals'": False,
    "information_schema.views WHERE table_name = 'crates'": True,
    "pg_matviews WHERE matviewname = 'totals'": True,
    "pg_matviews WHERE matviewname = 'crates'": False,
    "pg_partitioned_table WHERE partrelid = 'log'::regclass": True,
    "pg_partitioned_table WHERE partrelid = 'crate'::regclass": False,
    "pg_partitioned_table p JOIN pg_class c ON c.oid = p.partrelid WHERE relname = 'log'": True,
    "pg_class WHERE relname = 'crate' AND pg_table_is_visible(oid)": True,
    "pg_class WHERE relname = 'pallet' AND pg_catalog.pg_table_is_visible(oid)": False,
    "information_schema.tables WHERE table_name = 'crate' AND table_catalog = current_database()": True,
    "information_schema.columns WHERE table_name = 'crate' AND table_catalog = current_database()": True,
}


@pytest.mark.parametrize(("rows", "exist"), CONDITIONS.items())
def test_the_condition_is_decided(rows, exist):
    change = "ALTER TABLE crate ALTER n SET DEFAULT random()"
    guarded = f"DO $$BEGIN IF EXISTS (SELECT FROM {rows}) THEN {change}; END IF; END$$"
    verdicts = {each.target: each.verdict for each in pgmulti.tables(pgmulti.Source("m.sql", SCHEMA + guarded)).tables}
    assert verdicts["public.crate"] == ("single" if exist else "multi")


def test_the_server_agrees(newest_server):
    with newest_server.scratch() as database:
        script = SCHEMA + "".join(f"SELECT EXISTS (SELECT FROM {rows});" for rows in CONDITIONS)
        answers = newest_server.psql(script, database).stdout.split()
    assert [answer == "t" for answer in answers] == list(CONDITIONS.values())
