"""Extensions from outside contrib: their types, and what calls of their functions do to tables.

`OBSERVED` is what PostGIS 3.6, pgvector 0.8 and TimescaleDB 2.21 did on PostgreSQL 17, and pg_partman 4.7 on 15. To
ask servers again, list installations that have them: PGMULTI_TEST_EXTENSIONS=/opt/pg17:/usr/lib/postgresql/15.
"""

import contextlib
import os
from typing import NamedTuple

import psycopg
import pytest

import pgmulti
from support.extension_servers import extension_server


class Case(NamedTuple):
    extension: str
    schema: str
    change: str
    rewrites: bool

    @property
    def setup(self):
        return f'CREATE EXTENSION "{self.extension}" CASCADE; {self.schema};'


def retyped(extension, old, new, rewrites):
    return Case(extension, f"CREATE TABLE t (c {old})", f"ALTER TABLE t ALTER c TYPE {new}", rewrites)


def added(arguments, change, rewrites):
    return Case("postgis", f"CREATE TABLE t (n int); SELECT AddGeometryColumn({arguments})", change, rewrites)


TABLES = "CREATE TABLE crate (at timestamptz NOT NULL, n int); CREATE TABLE pallet (n int);"
BY_TRIGGER = "SELECT partman.create_parent('public.crate', 'at', 'partman', 'daily');"
UNDO = "SELECT partman.undo_partition('public.crate');"
RANGED = "CREATE TABLE t (at timestamptz NOT NULL, n int) PARTITION BY RANGE (at)"
NATIVE = f"{RANGED}; SELECT create_parent('public.t', 'at', 'native', 'daily')"
POINTS = "CREATE TABLE t (c geometry(Point, 4326))"
OBSERVED = [
    retyped("vector", "vector(384)", "vector(768)", True),
    retyped("vector", "vector(384)", "vector(384)", False),
    retyped("vector", "vector(384)", "vector", False),
    retyped("vector", "vector", "vector(384)", True),
    retyped("vector", "vector(384)", "halfvec(384)", True),
    retyped("vector", "halfvec(3)", "halfvec(4)", True),
    retyped("vector", "sparsevec(3)", "sparsevec", False),
    retyped("vector", "real[]", "vector(3)", True),
    retyped("vector", "vector(3)[]", "vector(4)[]", True),
    retyped("postgis", "geometry(Point, 4326)", "geometry(Point, 3857)", True),
    retyped("postgis", "geometry(Point, 4326)", "geometry('POINT', 4326)", False),
    retyped("postgis", "geometry(Point, 4326)", "geometry(Geometry, 4326)", True),
    retyped("postgis", "geometry(Point, 4326)", "geometry(PointZ, 4326)", True),
    retyped("postgis", "geometry(Point, 4326)", "geometry", False),
    retyped("postgis", "geometry(Point, 4326)", "geography(Point, 4326)", True),
    retyped("postgis", "geometry", "geometry(Point)", True),
    retyped("postgis", "geometry(Point)", "geometry(Point, 0)", False),
    retyped("postgis", "geometry(Point, -1)", "geometry(Point)", False),
    retyped("postgis", "geography(Point)", "geography(Point, 4326)", False),
    retyped("postgis", "geography(Point)", "geography(Point, 4269)", True),
    Case("postgis", POINTS, "ALTER TABLE t ADD d geometry DEFAULT ST_SetSRID(ST_MakePoint(1, 2), 4326)", False),
    Case("postgis", POINTS, "ALTER TABLE t ADD d geometry DEFAULT ST_MakePoint(random(), 2)", True),
    Case("postgis", POINTS, "SELECT AddGeometryColumn('t', 'd', 4326, 'POINT', 2)", False),
    Case("postgis", POINTS, "SELECT UpdateGeometrySRID('t', 'c', 3857)", True),
    Case("postgis", POINTS, "SELECT UpdateGeometrySRID('public', 't', 'c', 4326)", True),
    Case("postgis", "CREATE TABLE t (c geometry)", "SELECT UpdateGeometrySRID('', 'public', 't', 'c', 4326)", True),
    Case("postgis", POINTS, "SELECT DropGeometryColumn('t', 'c'); ALTER TABLE t ADD c serial", True),
    Case("postgis", POINTS, "SELECT DropGeometryTable('t'); CREATE TABLE t (c int)", False),
    added("'t', 'c', 4326, 'POINT', 2", "ALTER TABLE t ALTER c TYPE geometry(Point, 4326)", False),
    added("'t', 'c', 4326, 'POINT', 3, true", "ALTER TABLE t ALTER c TYPE geometry(PointZ, 4326)", False),
    added("'public', 't', 'c', 4326, 'POINTM', 3", "ALTER TABLE t ALTER c TYPE geometry(PointM, 4326)", False),
    added("'', 't', 'c', '4326', 'POINT', 4", "ALTER TABLE t ALTER c TYPE geometry(PointZM, 4326)", False),
    added("'t', 'c', 4326, 'POINT', 2, false", "SELECT UpdateGeometrySRID('t', 'c', 3857)", False),
    added("'t', 'c', 4326, 'POINT', 2, use_typmod => false", "ALTER TABLE t ALTER c TYPE geometry(Point)", True),
    Case(
        "postgis_topology",
        "CREATE TABLE t (n int); SELECT topology.CreateTopology('net');"
        "SELECT topology.AddTopoGeometryColumn('net', 'public', 't', 'c', 'POINT')",
        "ALTER TABLE t RENAME c TO d; ALTER TABLE t ALTER n TYPE bigint",
        True,
    ),
    Case(
        "postgis_topology",
        "CREATE TABLE t (n int); SELECT topology.CreateTopology('net');"
        "SELECT topology.AddTopoGeometryColumn('net', 'public', 't', 'c', 'POINT');"
        "SELECT topology.RenameTopoGeometryColumn('t', 'c', 'd')",
        "SELECT topology.DropTopoGeometryColumn('public', 't', 'd'); ALTER TABLE t ADD c int, ADD d int",
        False,
    ),
    added("'t', 'c', 4326, 'POINT', 2, false", "ALTER TABLE t DROP CONSTRAINT enforce_geotype_c", False),
    Case("pg_partman", NATIVE, "SELECT drop_partition_column('public.t', 'n'); ALTER TABLE t ADD n int", False),
    Case("pg_partman", RANGED, "ALTER TABLE t ALTER n TYPE bigint", False),
    Case("pg_partman", NATIVE, "ALTER TABLE t ALTER n TYPE bigint", True),
    Case("pg_partman", NATIVE, "SELECT run_maintenance(); ALTER TABLE t ADD m int DEFAULT 1", False),
    Case("pg_partman", f"{NATIVE}; DROP TABLE t_default", "ALTER TABLE t ALTER n TYPE bigint", True),
]


def sources(*scripts):
    return [pgmulti.Source(f"{number}.sql", script) for number, script in enumerate(scripts)]


@pytest.mark.parametrize("case", OBSERVED, ids=lambda case: f"{case.schema}; {case.change}")
def test_rewrites_are_as_observed(case):
    setup, change = sources(case.setup, case.change)
    found = {each.rule for each in pgmulti.check(change, schema=setup).diagnostics}
    assert found - {"lost-multi-insert", "volatile-default"} == ({"table-rewrite"} if case.rewrites else set())


@pytest.fixture(scope="module")
def servers():
    prefixes = list(filter(None, os.environ.get("PGMULTI_TEST_EXTENSIONS", "").split(os.pathsep)))
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(extension_server(prefix)) for prefix in prefixes]


def having(servers, extension):
    available = f"SELECT FROM pg_available_extensions WHERE name = '{extension}'"
    server = next((each for each in servers if each.execute(available).rowcount), None)
    assert server, f"no installation in PGMULTI_TEST_EXTENSIONS has {extension}"
    return server


if os.environ.get("PGMULTI_TEST_EXTENSIONS"):

    @pytest.mark.server
    @pytest.mark.parametrize("extension", sorted({case.extension for case in OBSERVED}))
    def test_a_server_rewrites_as_observed(servers, extension):
        server = having(servers, extension)
        files = "SELECT oid, relfilenode FROM pg_class WHERE relkind = 'r' AND relname ~ '^t($|_)'"
        wrong = []
        with server.scratch() as database, psycopg.connect(server.dsn(database)) as connection:
            connection.execute(f'CREATE EXTENSION "{extension}" CASCADE')
            connection.commit()
            for case in (each for each in OBSERVED if each.extension == extension):
                connection.execute(case.schema)
                before = dict(connection.execute(files).fetchall())
                connection.execute(case.change)
                if any(before.get(oid, file) != file for oid, file in connection.execute(files)) != case.rewrites:
                    wrong.append(case)
                connection.rollback()
        assert not wrong

    @pytest.mark.server
    def test_a_server_partitions_by_trigger_until_it_is_undone(servers):
        server = having(servers, "pg_partman")
        triggers = "SELECT count(*) FROM pg_trigger WHERE tgname = 'crate_part_trig' AND tgtype = 7;"
        script = f"CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman; {TABLES} {BY_TRIGGER} {triggers}"
        with server.scratch() as database:
            assert server.psql(script, database).stdout.split()[-1] == "1"
            assert server.psql(UNDO + triggers, database).stdout.split()[-1] == "0"


def not_batching(script):
    report = pgmulti.tables(sources(TABLES + script))
    assert not [found for found in report.diagnostics if found.severity == "error"]
    return {each.target.removeprefix("public."): each.verdict for each in report.tables if each.verdict != "multi"}


@pytest.mark.parametrize(
    "script",
    [
        "SELECT postgis_version();",
        "SELECT postgis_function_of_a_later_release();",
        "CREATE EXTENSION postgis; SELECT postgis_full_version(); SELECT ST_EstimatedExtent('crate', 'n');",
        "CREATE EXTENSION postgis SCHEMA gis; SELECT gis.postgis_extensions_upgrade();",
        "SELECT cron.schedule('sweep', '15 4 * * *', 'DROP TABLE crate');",
        "CREATE EXTENSION pg_cron; SELECT cron.unschedule('crate'); SELECT cron.schedule(1, 2, 3, 4, 5);",
        "CALL partman.run_maintenance_proc(); SELECT partman.function_of_a_later_release('crate');",
        "SELECT create_hypertable('crate', 'at'); SELECT add_retention_policy('crate', interval '1 day');",
        "SELECT create_hypertable('crate', by_range('at')); SELECT add_dimension('crate', by_hash('n', 4));",
        "CREATE EXTENSION timescaledb; SELECT _timescaledb_internal.start_background_workers();",
        "DO $$ BEGIN PERFORM net.http_post('url'); PERFORM pgmq.create('crate'); END $$;",
        "SELECT pgsodium.create_key(); SELECT hypopg_reset(); SELECT citus_add_node('worker', 5432);",
        "CREATE EXTENSION pgtap; SELECT plan(1); SELECT has_table('crate'); SELECT * FROM finish();",
        "ALTER TABLE crate ADD at_first geometry(Point, 4326) DEFAULT ST_SetSRID(ST_MakePoint(1, 2), 4326);",
        "SET search_path = ''; CREATE EXTENSION with_a_schema_of_its_own;",
        "SELECT gen_salt('bf');",
        "CREATE EXTENSION postgis; CREATE FUNCTION st_letters(text, json) RETURNS int LANGUAGE sql AS 'SELECT 1';",
        "CREATE EXTENSION pgjwt; SELECT sign('{}', 'secret');",
        "CREATE EXTENSION http; SELECT * FROM http_get('url');",
    ],
)
def test_most_functions_change_no_table(script):
    assert not_batching(script) == {}


@pytest.mark.parametrize(
    ("script", "doubted"),
    [
        ("SELECT create_trigger('crate');", {"crate"}),  # pg_partman has one of this name.
        ("SELECT app.schedule();", {"crate", "pallet"}),
        ("SELECT create_hypertable('cr' || n, 'at') FROM pallet;", {"crate"}),
        ("SELECT has_audit('crate');", {"crate"}),
        ("CREATE EXTENSION citus; SELECT create_distributed_table('crate', 'n');", {"crate"}),
    ],
)
def test_other_functions_may_still_run_ddl(script, doubted):
    assert not_batching(script) == dict.fromkeys(doubted, "unknown")


def test_the_inputs_own_function_wins():
    script = """CREATE FUNCTION create_parent(name text) RETURNS void LANGUAGE plpgsql AS $$
        BEGIN EXECUTE format('ALTER TABLE %I ALTER n SET DEFAULT random()', name); END $$;
        SELECT create_parent('crate');"""
    assert not_batching(script) == {"crate": "single"}


@pytest.mark.parametrize(
    "call",
    [
        "SELECT create_hypertable('crate', 'at', chunk_time_interval => interval '1 day', if_not_exists => true)",
        "SELECT * FROM public.create_hypertable('public.crate'::regclass, by_range('at'))",
        "SELECT create_hypertable(time_column_name => 'at', relation => 'crate')",
        "SELECT create_hypertable(main_table => 'crate', time_column_name => 'at')",
        "SELECT create_hypertable(oid, 'at') FROM pg_class WHERE relname = 'crate'",
        "DO $$ BEGIN IF NOT EXISTS (SELECT FROM timescaledb_information.hypertables WHERE hypertable_name = 'crate') "
        "THEN PERFORM create_hypertable('crate', 'at'); END IF; END $$",
        "CREATE FUNCTION f(t text) RETURNS void LANGUAGE sql AS $$ SELECT create_hypertable(t::regclass, 'at') $$;"
        "SELECT f('crate')",
    ],
)
@pytest.mark.parametrize("created", ["", "CREATE EXTENSION timescaledb;"])
def test_a_hypertable_batches_with_a_volatile_default(created, call):
    defaults = "ALTER TABLE crate ALTER n SET DEFAULT random(); ALTER TABLE pallet ALTER n SET DEFAULT random();"
    assert not_batching(f"{created} {defaults} {call};") == {"pallet": "single"}


@pytest.mark.parametrize(
    "arguments",
    [
        "'public.t', 'at', 'native', 'daily'",
        "'public.t', 'at', '1 day'",
        "p_parent_table := 'public.t', p_control := 'at', p_interval := '1 day', p_default_table := false",
    ],
)
@pytest.mark.parametrize("created", ["", "CREATE EXTENSION pg_partman SCHEMA partman;"])
def test_create_parent_of_any_release_makes_partitions(created, arguments):
    script = f"{created} {RANGED}; SELECT partman.create_parent({arguments});"
    setup, change = sources(script, "ALTER TABLE t ALTER n TYPE bigint")
    assert [each.rule for each in pgmulti.check(change, schema=setup).diagnostics] == ["table-rewrite"]
    assert not_batching(script) == {}


def test_a_call_for_each_release_leaves_the_table_decided():
    script = f"""CREATE EXTENSION pg_partman; {RANGED}; DO $$ BEGIN
        IF (SELECT extversion FROM pg_extension WHERE extname = 'pg_partman') LIKE '4.%'
        THEN PERFORM create_parent('public.t', 'at', 'native', 'daily');
        ELSE PERFORM create_parent('public.t', 'at', '1 day'); END IF; END $$;"""
    assert not_batching(script) == {}


def test_create_partition_can_do_without_a_default_partition():
    call = "SELECT partman.create_partition('public.t', 'at', '1 day', 'range', 'none', 4, NULL, false)"
    setup, change = sources(f"{RANGED}; {call}", "ALTER TABLE t ALTER n TYPE bigint; CREATE TABLE t_default (n int)")
    assert [each.rule for each in pgmulti.check(change, schema=setup).diagnostics] == ["table-rewrite"]


def test_the_argument_of_an_extensions_function_may_be_volatile():
    assert not_batching("ALTER TABLE crate ADD g geometry DEFAULT ST_MakePoint(random(), 2);") == {"crate": "single"}


def test_partitioning_by_trigger_stops_batching_until_it_is_undone():
    assert not_batching(BY_TRIGGER) == {"crate": "single"}
    assert not_batching(BY_TRIGGER + UNDO) == {}
