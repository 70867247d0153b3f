"""`pgmulti verify --against`. Without a patched build, a setting that only one DSN has stands in for the patch."""

import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

from pgmulti.server.differences.run import ServerPair, server_pair
from pgmulti.source.errors import InputError
from support import builds
from support.cases import all_cases
from support.command_line import ENVIRONMENT, PROGRAM, refusal, run
from support.postgres import Server, running

PATCHED = "(current_setting('my.patch', true) IS NOT NULL)"
TABLE = "CREATE TABLE t (id serial, a int, at timestamptz DEFAULT clock_timestamp());"
ODD_ROW = f"INSERT INTO t (a) VALUES (1), ({PATCHED}::int + 2);"
SLEEPS = f"SELECT pg_sleep({PATCHED}::int * 60);"


def patched(server: Server) -> str:
    return f"{server.dsn()} options=-cmy.patch=on"


def leftovers(server: Server) -> str:
    return server.psql("SELECT datname FROM pg_database WHERE datname LIKE 'pgmulti%'").stdout


def sleeper(server: Server) -> int:
    for _ in range(1000):
        if pid := server.psql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'").stdout:
            return int(pid)
        time.sleep(0.02)
    raise AssertionError("no statement is sleeping")


def listed(pair: ServerPair, *lines: str) -> list[tuple[int, str, str | None]]:
    return [(each.location.line, each.kind, each.table) for each in pair.compare("\n".join(lines))]


@pytest.fixture(scope="module")
def other(installations) -> Iterator[Server]:
    with running(installations[-1], {"timezone": "Asia/Tokyo"}) as cluster:
        yield cluster


@pytest.fixture
def pair(newest_server: Server, other: Server) -> Iterator[ServerPair]:
    with server_pair(newest_server.dsn(), patched(other)) as servers:
        yield servers
    assert leftovers(newest_server) == leftovers(other) == ""


def test_each_kind_is_found_at_its_statement(pair: ServerPair) -> None:
    rows, result, copied, error, context = pair.compare(
        f"""{TABLE} BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
        {ODD_ROW} ROLLBACK;
        SELECT now(), {PATCHED};
        COPY (SELECT {PATCHED}) TO stdout;
        SELECT 1 / {PATCHED}::int;
        CREATE TEMP TABLE c AS SELECT ('x' || {PATCHED})::int;"""
    )
    assert (rows.kind, rows.location.line, rows.operation, rows.table) == ("rows", 2, "insert", "public.t")
    assert (rows.server.columns, rows.server.rows, rows.against.rows) == (("id", "a"), (("2", "2"),), (("2", "3"),))
    assert (result.kind, result.table, result.server.rows, result.against.rows) == ("rows", None, (("f",),), (("t",),))
    assert (copied.location.line, copied.against.rows) == (4, (("t",),))
    assert (error.kind, error.server.error.sqlstate, error.against.tag) == ("error", "22012", "SELECT 1")
    assert (context.kind, context.operation) == ("error-context", "create-table-as")


def test_what_changes_from_run_to_run_is_no_difference(pair: ServerPair) -> None:
    assert not listed(
        pair,
        "CREATE TABLE t AS SELECT random() r, random() < 0.5 b, now()::timestamp(0) at, clock_timestamp()::text c,",
        "  current_database() d, md5(clock_timestamp()::text)::uuid u, txid_current() x FROM generate_series(1, 9);",
        "SELECT *, 't'::regclass::oid, pg_backend_pid() FROM t; TABLE t; TABLE pg_settings; SHOW data_directory;",
        "RESET ALL; SELECT timestamptz '2020-01-01 00:00Z'; EXPLAIN ANALYZE SELECT * FROM t;",
        f"CREATE TABLE o AS SELECT g FROM generate_series(1, 9) g ORDER BY g * ({PATCHED}::int - 0.5); TABLE o;",
        "INSERT INTO o SELECT 1 FROM t WHERE c::timestamptz < clock_timestamp() AND u::text < '0001';",
        "DO $$BEGIN EXECUTE 'SELECT (' || quote_literal(now() || current_database()) || ')::int'; END$$;",
    )


def test_a_difference_is_reported_once(pair: ServerPair) -> None:
    assert listed(
        pair,
        f"{TABLE} CREATE VIEW v AS TABLE t; CREATE TABLE u (id serial, a int CHECK (a < 3));",
        ODD_ROW,
        "TABLE v; UPDATE t SET a = a * 2; INSERT INTO t (a) VALUES (7); CREATE TABLE c AS TABLE v; TABLE c;",
        f"BEGIN; INSERT INTO u (a) VALUES ({PATCHED}::int + 2), (1);",
        "INSERT INTO u (a) VALUES (1); SELECT 1; ROLLBACK;",
        "INSERT INTO u (a) VALUES (1) RETURNING id; TABLE u; SELECT nextval('u_id_seq'); TRUNCATE t;",
        ODD_ROW,
    ) == [(2, "rows", "public.t"), (4, "error", None), (7, "rows", "public.t")]


def test_what_an_extension_on_one_server_brings_is_reported_once(pair: ServerPair) -> None:
    assert listed(
        pair,
        f"SELECT set_config('search_path', CASE WHEN {PATCHED} THEN 'nil' ELSE 'public' END, false) IS NULL;",
        "CREATE EXTENSION hstore;",
        "SELECT public.akeys('a=>1');",
    ) == [(2, "error", None)]


def test_large_and_temporary_tables_are_compared_under_any_role(pair: ServerPair) -> None:
    assert listed(
        pair,
        f"CREATE TEMP TABLE t AS SELECT g + (g = 7 AND {PATCHED})::int, now() FROM generate_series(1, 10001) g;",
        'CREATE TABLE "u v" ("a%" int); GRANT INSERT ON "u v" TO PUBLIC; SET ROLE pg_monitor; SET search_path = nil;',
        f'INSERT INTO public."u v" VALUES (nullif({PATCHED}::int, 0));',
    ) == [(1, "rows", "pg_temp.t"), (3, "rows", "public.u v")]


def test_an_error_differs_only_if_batching_makes_it(pair: ServerPair) -> None:
    # The check stands in for a patch whose wording depends on whether the table can batch.
    script = f"""CREATE TABLE t (a int);
        CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE 'at %', now() USING DETAIL = {PATCHED} AND
          (TG OR NOT EXISTS (SELECT FROM pg_trigger)); END$$;
        INSERT INTO t VALUES (f());"""
    assert listed(pair, script.replace("TG", "false")) == [(4, "error-context", None)]
    assert listed(pair, script.replace("TG", "true")) == []


def test_the_wording_of_versions_is_no_difference(installations, other: Server) -> None:
    script = "CREATE TABLE t (a int NOT NULL); INSERT INTO t VALUES (1), (NULL); SELECT 'x'::int;"
    script += "CREATE TABLE f AS SELECT 0.1::float8 + 0.2 AS sum, random(); TABLE f;"
    with running(installations[0]) as oldest, server_pair(oldest.dsn(), other.dsn()) as pair:
        assert pair.compare(script + "COPY t FROM stdin;\n1\n\\N\n\\.\n") == []


def test_scripts_share_a_database_and_leave_nothing_to_the_next(pair: ServerPair) -> None:
    script = f"""CREATE SCHEMA s; CREATE TABLE t (a int); CREATE EXTENSION citext; CREATE PUBLICATION p;
        SELECT lo_create(1); SELECT 1 / {PATCHED}::int;"""
    assert listed(pair, script) == [(2, "error", None)]
    assert listed(pair, f"CREATE PUBLICATION p; CREATE TABLE t AS SELECT {PATCHED};") == [(1, "rows", "public.t")]


def test_two_servers_of_one_release_agree_on_the_corpus(pair: ServerPair) -> None:
    local = [case for case in all_cases() if "SERVER" not in case.text.upper() and "ROLE" not in case.text.upper()]
    compared = 0
    for case in random.Random(1).sample(local, 8):
        try:
            assert pair.compare(case.text, case.name) == []
            compared += 1
        except InputError as error:
            assert "reaches outside" in str(error)
    assert compared >= 5


def test_the_guard_holds_on_the_second_server(pair: ServerPair, other: Server) -> None:
    with pytest.raises(InputError, match="reaches outside"):
        pair.compare(f"DO $$BEGIN IF {PATCHED} THEN EXECUTE reverse('redurtni ELOR ETAERC'); END IF; END$$;")
    assert other.psql("SELECT FROM pg_roles WHERE rolname = 'intruder'").stdout == ""


def test_a_crash_is_reported_and_the_next_script_runs(pair: ServerPair, other: Server) -> None:
    with ThreadPoolExecutor() as threads:
        found = threads.submit(pair.compare, f"{TABLE}{ODD_ROW}\n{SLEEPS}\nSELECT {PATCHED};")
        os.kill(sleeper(other), signal.SIGKILL)
        rows, crash = found.result()
    assert (rows.kind, crash.kind, crash.location.line) == ("rows", "crash", 2)
    assert (crash.server.crashed, crash.against.crashed) == (False, True)
    assert listed(pair, TABLE, ODD_ROW) == [(2, "rows", "public.t")]


def test_ctrl_c_leaves_nothing_on_either_server(newest_server: Server, other: Server, tmp_path) -> None:
    (tmp_path / "a.sql").write_text(SLEEPS)
    command = [PROGRAM, "verify", "--dsn", newest_server.dsn(), "--against", patched(other), "a.sql"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT) as process:
        sleeper(other)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, leftovers(newest_server), leftovers(other)) == (130, "", "")


def test_the_command_with_two_dsns_for_one_server(newest_server: Server) -> None:
    command = ("verify", "--dsn", newest_server.dsn(), "--against", patched(newest_server), "-")
    done = run(*command, "--format=json", sql=TABLE + ODD_ROW)
    result = json.loads(done.stdout)
    [found] = result["differences"]
    assert (done.returncode, result["disagreements"], result["same_server"]) == (1, 0, True)
    assert (found["kind"], found["sql"], found["against"]["rows"]) == ("rows", ODD_ROW, [["2", "3"]])
    done = run(*command, sql="SELECT 1;")
    assert done.returncode == 0 and done.stdout.endswith("(the same server): 0 differences in 1 statement\n")
    done = run(*command, "--allow-outside", sql="CREATE ROLE twice;")
    assert done.returncode == 2 and "reach the same server" in done.stderr
    assert leftovers(newest_server) == ""


def test_what_reaches_outside_runs_once_on_each_server(newest_server: Server, other: Server, tmp_path) -> None:
    script = f"\\! echo ran >> log\n{TABLE}{ODD_ROW}"
    arguments = ("--dsn", newest_server.dsn(), "--against", patched(other), "--allow-outside", "-")
    done = run("verify", *arguments, sql=script, cwd=tmp_path)
    assert "against: 2 rows; only here, as (id, a):\n             (2, 3)\n" in done.stdout
    assert (tmp_path / "log").read_text() == "ran\nran\n"


def test_a_server_that_cannot_be_reached_is_named(newest_server: Server, tmp_path) -> None:
    against = f"host={tmp_path} password=hush-hush"
    message = refusal("verify", "--dsn", newest_server.dsn(), "--against", against, "corpus/example/load.sql")
    assert message.startswith("--against: cannot connect") and "hush" not in message


@builds.needs("buffered-v1")
def test_the_faults_of_the_buffered_build(newest_server: Server) -> None:
    script = """CREATE TABLE t (a bigint); CREATE VIEW v AS SELECT a FROM t WHERE a > 0 WITH CHECK OPTION;
        CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
        INSERT INTO t SELECT f() FROM generate_series(1, 3);
        INSERT INTO v VALUES (1), (-1);"""
    with running(builds.installation("buffered-v1")) as build, server_pair(build.dsn(), newest_server.dsn()) as pair:
        assert listed(pair, script) == [(3, "rows", "public.t"), (4, "error", None)]
