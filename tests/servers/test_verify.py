"""`pgmulti verify` against real servers."""

import json
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pgmulti.server.verify.guard import sql_outside_effect
from support.cases import all_cases
from support.command_line import ENVIRONMENT, PROGRAM, ROOT, refusal, run
from support.postgres import Installation, Server, running
from support.scripts import write_files
from support.wal import observe

ROWS = "1\n2\n3\n\\.\n"
EXAMPLE = "corpus/example/load.sql"
TABLE = "CREATE TABLE t (a int);\n"
LOAD = f"COPY t FROM stdin;\n{ROWS}"


def leftovers(server: Server) -> list[Any]:
    names = "SELECT datname FROM pg_database UNION ALL SELECT slot_name FROM pg_replication_slots"
    return server.execute(f"SELECT * FROM ({names}) n WHERE datname LIKE 'pgmulti%'").fetchall()


def verify(server: Server, sql: str, *arguments: str | Path, cwd: Path = ROOT, user: str = "postgres") -> Any:
    paths = ["-"] if sql else []
    done = run("verify", "--dsn", f"{server.dsn()} user={user}", "--format=json", *paths, *arguments, sql=sql, cwd=cwd)
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == (result["disagreements"] > 0)
    assert leftovers(server) == []
    return result


def seen(result: Any, *keys: str) -> list[tuple[Any, ...]]:
    return [tuple(each[key] for key in keys or ("table", "outcome", "observed")) for each in result["comparisons"]]


@pytest.fixture(scope="module")
def nowhere(tmp_path_factory: pytest.TempPathFactory) -> str:
    """A DSN at which nothing listens."""
    return f"host={tmp_path_factory.mktemp('empty')} password=hush-hush"


def test_tuples_are_counted_per_record_and_leaf(server: Server) -> None:
    result = verify(
        server,
        f"""CREATE TABLE p (a int) PARTITION BY LIST (a);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1, 2);
        CREATE TABLE p2 PARTITION OF p FOR VALUES IN (3);
        CREATE TABLE p3 PARTITION OF p FOR VALUES IN (4);
        BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
        {TABLE}{LOAD}INSERT INTO p VALUES (1), (2), (3); ROLLBACK;""",
    )
    assert (result["profile"], result["not_run"]) == (f"pg{server.major}", [])
    assert seen(result, "table", "outcome", "single_records", "multi_records", "tuples") == [
        ("public.t", "agree", 0, 1, 3),
        ("public.p1", "agree", 2, 0, 2),
        ("public.p2", "agree", 1, 0, 1),
    ]


def test_large_writes_with_page_images_and_checkpoints(installation: Installation, tmp_path: Path) -> None:
    (tmp_path / "rows").write_text("".join(f"{n}\t{'x' * 900}\n" for n in range(25_000)))
    script = """CREATE TABLE t (a int, b text); INSERT INTO t VALUES (0); CHECKPOINT; INSERT INTO t VALUES (0);
        CHECKPOINT;
        \\copy t from rows
        DO $$BEGIN INSERT INTO t VALUES (1); PERFORM pg_switch_wal(); CHECKPOINT; CHECKPOINT;
        INSERT INTO t VALUES (2, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 999) n)); END$$;"""
    with running(installation, {"full_page_writes": "on", "wal_compression": "on"}) as server:
        result = verify(server, script, cwd=tmp_path)
    assert seen(result, "outcome", "tuples") == [("agree", 1), ("agree", 1), ("agree", 25_000), ("agree", 2)]


def test_what_the_wal_cannot_show(server: Server) -> None:
    result = verify(
        server,
        f"""CREATE UNLOGGED TABLE u (a int); COPY u FROM stdin;\n{ROWS}CREATE TEMP TABLE m (a int);
        INSERT INTO m VALUES (1); {TABLE} INSERT INTO t SELECT * FROM t;
        DO $$BEGIN INSERT INTO t VALUES (1); TRUNCATE t; END$$; INSERT INTO t VALUES (1);""",
    )
    notes = [note for outcome, note in seen(result, "outcome", "note") if outcome == "not-observable"]
    assert all(word in note for word, note in zip(["unlogged", "temporary", "no rows", "truncate"], notes, strict=True))


def test_minimal_wal_and_prepared_transactions(installation: Installation) -> None:
    settings = {"wal_level": "minimal", "max_wal_senders": "0", "max_prepared_transactions": "1"}
    with running(installation, settings) as server:
        result = verify(server, f"BEGIN; {TABLE}{LOAD}COMMIT; BEGIN; {LOAD}PREPARE TRANSACTION 'left';")
    assert seen(result, "outcome") == [("not-observable",), ("agree",)]
    assert "wal_level=minimal" in result["comparisons"][0]["note"]


def test_a_wrong_profile_disagrees_on_the_corpus(server: Server) -> None:
    other = 10 if server.major >= 12 else 18
    cases = [
        case
        for case in all_cases()
        if {case.observed.get(server.major), case.observed.get(other)} == {"single", "multi"}
    ]
    local = [case for case in cases if "remote" not in case.text and not case.header("unknown")][:8]
    assert local and all(observe(server, case, f"pg{other}").disagreements for case in local)


def test_the_documented_example(newest_server: Server) -> None:
    page = (ROOT / "docs/patches/verify.md").read_text()
    [script], [shown] = (re.findall(rf"(?ms)^```{kind}\n(.*?)^```$", page) for kind in ("sql", "text"))
    if newest_server.major < 12:
        shown = ""
    done = run("verify", "--dsn", newest_server.dsn(), "--profile", "pg11", "-", sql=script)
    assert done.returncode == bool(shown)
    assert re.sub(r"server \d.*:", "server 18.6:", done.stdout).endswith(shown.replace("load.sql", "-"))


def test_neither_a_write_by_a_trigger_nor_unknown_disagrees(newest_server: Server) -> None:
    result = verify(
        newest_server,
        f"""{TABLE} CREATE TABLE log (a int);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN NULL; END';
        CREATE TRIGGER g AFTER DELETE ON t EXECUTE PROCEDURE f();
        DELETE FROM t;
        DO $$BEGIN EXECUTE reverse(')1( SEULAV t OTNI TRESNI'); END$$;
        INSERT INTO t VALUES (2);""",
    )
    assert seen(result, "table", "outcome", "predicted") == [
        ("public.log", "trigger", None),
        ("public.t", "unknown", "unknown"),
        ("public.t", "agree", "single"),
    ]


def test_rows_that_an_update_moves_to_another_partition_are_no_write(server: Server) -> None:
    script = """CREATE TABLE p (a int) PARTITION BY LIST (a);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
        INSERT INTO p VALUES (1), (1), (1);
        UPDATE p SET a = 2;
        MERGE INTO p USING (SELECT) s ON true WHEN MATCHED THEN UPDATE SET a = 1;"""
    assert seen(verify(server, script)) == [("public.p1", "agree", "single")]


def test_rejections_are_placed_and_the_run_goes_on(server: Server) -> None:
    script = f"""{TABLE}COPY t FROM stdin;\nx\n\\.
        BEGIN; ALTER TABLE t ADD b float8 DEFAULT random(); SELECT 1 / 0; COMMIT;
        \\copy t from missing.csv
        SELECT :absent;
        {LOAD}"""
    result = verify(server, script)
    assert [(each["line"], each["kind"], each["sqlstate"]) for each in result["not_run"]] == [
        (2, "rejected", "22P02"),
        (5, "rejected", "22012"),
        (6, "skipped", None),
        (7, "skipped", None),
    ]
    assert seen(result)[-1] == ("public.t", "agree", "multi")


def test_psql_features(newest_server: Server) -> None:
    result = verify(
        newest_server,
        f"""{TABLE}SELECT 't' AS name, true AS go \\gset
        \\if :go
        COPY :name FROM stdin; COPY t FROM stdin;\n{ROWS}4\n\\.
        \\else
        INSERT INTO t VALUES (1);
        \\endif
        \\c
        COPY t TO stdout; SET client_encoding = 'SQL_ASCII'; SET search_path = '';
        SELECT 'INSERT INTO public.t VALUES (' || 7 % 4 || ')' \\gexec
        """,
    )
    assert (seen(result, "observed", "tuples"), result["disagreements"]) == (
        [("multi", 3), ("multi", 1), ("single", 1)],
        0,
    )
    assert result["not_run"] == []


def test_input_options(newest_server: Server, tmp_path: Path) -> None:
    step = "CREATE TABLE :name (a int); INSERT INTO :name SELECT * FROM seed;"
    schema = "CREATE SCHEMA app; CREATE TABLE seed AS SELECT 1;"
    write_files(tmp_path, {"schema.sql": schema, "a.sql": step, "b.sql": step})
    options = ["a.sql", "b.sql", "--schema=schema.sql", "--var=name=t", "--set=search_path=app, public"]
    isolated = verify(newest_server, "", *options, "--isolate", "--single-transaction", cwd=tmp_path)
    assert (seen(isolated), isolated["not_run"]) == ([("app.t", "agree", "single")] * 2, [])
    assert [each["path"] for each in verify(newest_server, "", *options, cwd=tmp_path)["not_run"]] == ["b.sql"]
    assert "only a restart" in refusal(
        "verify", "--dsn", newest_server.dsn(), "a.sql", "--set=wal_level=logical", cwd=tmp_path
    )


@pytest.mark.parametrize(
    "sql",
    [
        "COPY t FROM PROGRAM 'true'",
        "copy (SELECT CASE WHEN a THEN 1 END FROM t) to 'f'",
        "COPY t FROM E'f'",
        "ALTER /* x */ SYSTEM RESET ALL",
        "CREATE USER u",
        "DROP DATABASE d",
        "CREATE TABLESPACE s LOCATION ''",
        "CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p",
        "GRANT a TO b",
        "GRANT ALL ON DATABASE d TO b",
        "SELECT lo_export(1, 'f')",
        "DO $$BEGIN IF true THEN CREATE ROLE r; END IF; END$$",
        "DO 'BEGIN EXECUTE format(''COPY t TO %L'', f); END'",
        "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS E'\\nALTER ROLE r LOGIN'",
    ],
)
def test_the_guard_sees(sql: str) -> None:
    assert sql_outside_effect(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "COPY program FROM stdin(FORMAT csv)",
        "INSERT INTO t VALUES ('drop database d')",
        "ALTER TABLE t DROP role",
        "GRANT SELECT ON database TO PUBLIC",
        "SET ROLE r",
        "DO $$BEGIN RAISE NOTICE 'create role first'; END$$",
    ],
)
def test_the_guard_lets_pass(sql: str) -> None:
    assert sql_outside_effect(sql) is None


@pytest.mark.parametrize(
    "line", ["\\! true", "\\copy t from program 'true'", "\\copy t to out.csv", "\\connect d", "CREATE ROLE r;"]
)
def test_refusal_comes_before_connecting(line: str, tmp_path: Path, nowhere: str) -> None:
    write_files(tmp_path, {"a.sql": "\\i b.sql", "b.sql": f"{TABLE}{line}\n"})
    message = refusal("verify", "--dsn", nowhere, "a.sql", cwd=tmp_path)
    assert message.startswith("b.sql:2:1: ") and "--allow-outside" in message


def test_generated_text_is_guarded_when_it_appears(newest_server: Server) -> None:
    done = run("verify", "--dsn", newest_server.dsn(), "-", sql="SELECT 'CREATE ' || 'ROLE r' \\gexec")
    assert (done.returncode, "CREATE ROLE reaches outside" in done.stderr, leftovers(newest_server)) == (2, True, [])


def test_the_flag_allows_it(newest_server: Server, tmp_path: Path) -> None:
    script = f"{TABLE}\\! echo 5 > five\n\\copy t from program 'cat five'\n\\copy t to out\n\\c - postgres\n{LOAD}"
    assert seen(verify(newest_server, script, "--allow-outside", cwd=tmp_path), "tuples") == [(1,), (3,)]
    assert (tmp_path / "out").read_text() == "5\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_database_is_dropped_after_a_signal(server: Server, number: int, tmp_path: Path) -> None:
    (tmp_path / "slow.sql").write_text("SELECT pg_sleep(100);")
    command = [PROGRAM, "verify", "--dsn", server.dsn(), str(tmp_path / "slow.sql")]
    with subprocess.Popen(
        command,
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not server.execute("SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%'").rowcount:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 128 + number)
    assert leftovers(server) == []


def test_a_session_that_the_server_ends(newest_server: Server, tmp_path: Path) -> None:
    (tmp_path / "slow.sql").write_text("SELECT pg_sleep(100);")
    command = [PROGRAM, "verify", "--dsn", newest_server.dsn(), "slow.sql"]
    end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%'"
    with subprocess.Popen(command, env=ENVIRONMENT, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not newest_server.execute(end).rowcount:
            assert process.poll() is None
            time.sleep(0.05)
        assert "slow.sql:1:1: the connection was lost: terminating" in process.communicate(timeout=30)[1]
    assert (process.returncode, leftovers(newest_server)) == (2, [])


def test_a_lost_connection_names_its_statement(newest_server: Server) -> None:
    sql = "SELECT 1;\nSELECT pg_terminate_backend(pg_backend_pid());"
    done = run("verify", "--dsn", newest_server.dsn(), "--allow-outside", "-", sql=sql)
    assert (done.returncode, "-:2:1: the connection was lost" in done.stderr, leftovers(newest_server)) == (2, True, [])


@pytest.fixture
def reviewer(server: Server) -> Iterator[str]:
    with server.scratch():  # Drops the role.
        server.execute("CREATE ROLE reviewer LOGIN")
        yield f"{server.dsn()} user=reviewer"


def test_privileges(server: Server, reviewer: str) -> None:
    assert "cannot read the WAL" in refusal("verify", "--dsn", reviewer, EXAMPLE)
    if server.major > 10:
        server.execute("GRANT EXECUTE ON FUNCTION pg_read_binary_file(text, bigint, bigint, boolean) TO reviewer")
        assert "CREATEDB" in refusal("verify", "--dsn", reviewer, EXAMPLE)
        server.execute("ALTER ROLE reviewer CREATEDB")
        assert seen(verify(server, TABLE + LOAD, user="reviewer")) == [("public.t", "agree", "multi")]


def test_what_cannot_run(tmp_path: Path, nowhere: str) -> None:
    message = refusal("verify", "--dsn", nowhere, EXAMPLE)
    assert message.startswith("cannot connect") and "hush-hush" not in message
    (tmp_path / "live.json").write_text('{"server_version": 180000}')
    assert "snapshot" in refusal("verify", "--dsn", nowhere, EXAMPLE, "--schema", tmp_path / "live.json")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (TABLE, "the scripts insert no rows"),
        (LOAD, '1 rejected (-:1:1: relation "t" does not exist)'),
        ("CREATE UNLOGGED TABLE t AS SELECT 1;", "1 not observable (-:1:1: an unlogged table writes no WAL)"),
        ("INSERT INTO :name VALUES (1);", "1 skipped (-:1:1: the placeholder"),
        (f"{TABLE}DO $$BEGIN EXECUTE reverse(')1( SEULAV t OTNI TRESNI'); END$$;", "1 unknown (-:2:1: "),
    ],
)
def test_comparing_nothing_is_no_success(newest_server: Server, sql: str, cause: str) -> None:
    done = run("verify", "--dsn", newest_server.dsn(), "-", sql=sql)
    assert (done.returncode, "0 agreed" in done.stdout) == (2, True)
    assert done.stderr.startswith(f"pgmulti: no write could be compared: {cause}")


@pytest.mark.parametrize(
    "words",
    [
        ["HOST", "password=hush", "-"],
        ["HOST", "password", "=", "hush"],
        ["HOST", "password=", "hush"],
        ["HOST", "password='one", "hush'"],
        ["password=one", "hush", "HOST"],
        ["HOST password=one", "hush"],
        ["HOST", "postgresql://u:hush@/db"],
        ["HOST password=one hush", "-"],
    ],
    ids=" ".join,
)
def test_an_unquoted_dsn_is_not_repeated(words: list[str], tmp_path: Path) -> None:
    message = refusal("verify", "--dsn", *(word.replace("HOST", f"host={tmp_path}") for word in words))
    assert "hush" not in message


@pytest.mark.parametrize("options", [[], ["--isolate"]], ids=str)
def test_a_file_of_the_schema_runs_once(newest_server: Server, tmp_path: Path, options: list[str]) -> None:
    write_files(tmp_path, {"m/1.sql": TABLE + LOAD, "m/2.sql": "CREATE TABLE u AS SELECT 1;", "load.sql": LOAD})
    result = verify(newest_server, "", "--schema=m", "m/2.sql", "load.sql", *options, cwd=tmp_path)
    assert (seen(result, "path", "outcome"), result["not_run"]) == ([("m/2.sql", "agree"), ("load.sql", "agree")], [])


def test_a_migration_that_is_not_sql(newest_server: Server, tmp_path: Path) -> None:
    files = {"m/1_a.sql": TABLE + LOAD, "m/2_b.py": 'op.execute("ALTER TABLE t ADD b int")', "m/3_c.sql": LOAD}
    result = verify(newest_server, "", "m", cwd=write_files(tmp_path, files))
    assert seen(result, "outcome") == [("agree",), ("unknown",)]
    assert [(each["path"], each["kind"]) for each in result["not_run"]] == [("m/2_b.py", "skipped")]


def test_a_rejection_does_not_repeat_a_variable(newest_server: Server) -> None:
    result = verify(newest_server, f"{TABLE}{LOAD}SELECT :'key'::int;", "--var=key=hush")
    assert len(result["not_run"]) == 1 and "hush" not in json.dumps(result)


@pytest.mark.parametrize(
    ("script", "rows_left"),
    [
        ("\\set AUTOCOMMIT off\nINSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2);", 1),
        (
            "\\set ON_ERROR_ROLLBACK on\nBEGIN; INSERT INTO t VALUES (1); SELECT 1 / 0; INSERT INTO t VALUES (2); END;",
            2,
        ),
        ("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2) \\; SELECT 1 / 0 \\; INSERT INTO t VALUES (3);", 1),
        (f"\\set AUTOCOMMIT off\n\\set ON_ERROR_ROLLBACK on\n{LOAD}SELECT 1 / 0; COMMIT;", 3),
    ],
)
def test_the_transactions_of_psql(newest_server: Server, tmp_path: Path, script: str, rows_left: int) -> None:
    write_files(tmp_path, {"a.sql": TABLE + script, "b.sql": "INSERT INTO t SELECT * FROM t;"})
    assert seen(verify(newest_server, "", "a.sql", "b.sql", cwd=tmp_path), "path", "tuples")[-1] == ("b.sql", rows_left)
    with newest_server.scratch() as database:
        newest_server.run("psql", "-Xq", "-f", "a.sql", database, check=False, cwd=tmp_path)
        assert newest_server.psql("SELECT count(*) FROM t", database).stdout == f"{rows_left}\n"


def test_the_configured_history_runs_first_and_only_the_named_file_is_compared(newest_server, tmp_path):
    files = {"pgmulti.toml": 'paths = ["m"]\n', "m/1.sql": f"{TABLE}{LOAD}", "m/2.sql": LOAD}
    result = verify(newest_server, "", "m/2.sql", cwd=write_files(tmp_path, files))
    assert seen(result, "path", "outcome") == [("m/2.sql", "agree")]


def test_a_configured_snapshot_is_refused_before_connecting(nowhere, tmp_path):
    files = {"pgmulti.toml": 'schema = ["s.json"]\n', "s.json": '{"server_version": 180000, ', "a.sql": LOAD}
    done = run("verify", "--dsn", nowhere, "a.sql", cwd=write_files(tmp_path, files))
    assert done.returncode == 2
    assert "s.json: a server cannot run a snapshot" in done.stderr
