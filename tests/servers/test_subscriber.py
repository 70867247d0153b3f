"""`replication --dsn` and the subscriber's part of `probe`, on real servers."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from pgmulti.engine.project.profile_choice import profile_named
from pgmulti.server.subscriber.probe import probe_subscriber
from support import builds
from support.command_line import PROGRAM, run
from support.postgres import running
from support.replication import wait_until

ROOT = Path(__file__).parents[2]
LOGICAL = {"wal_level": "logical", "wal_retrieve_retry_interval": "100ms"}
LEFT_BEHIND = """SELECT (SELECT count(*) FROM pg_database WHERE datname LIKE 'pgmulti%') + (SELECT count(*) FROM
pg_subscription) + (SELECT count(*) FROM pg_replication_slots) + (SELECT count(*) FROM pg_replication_origin)"""
TABLE = "CREATE TABLE t (id int PRIMARY KEY, x text);\n"
PUBLISH = "CREATE PUBLICATION p FOR ALL TABLES;\n"
FILL = "INSERT INTO t SELECT generate_series(1, 50);\n"


@pytest.fixture(scope="module")
def publishing(installations):
    with running(installations[-1], LOGICAL) as server:
        yield server


@pytest.fixture
def logical(publishing):
    yield publishing
    assert publishing.execute(LEFT_BEHIND).fetchone() == (0,)


@pytest.fixture
def patched():
    with running(builds.installation("logical-apply-v1"), LOGICAL) as server:
        yield server
        assert server.execute(LEFT_BEHIND).fetchone() == (0,)


def arguments(folder, dsn, publisher, subscriber):
    (folder / "publisher.sql").write_text(publisher)
    schema = folder / ("publisher.sql" if subscriber == publisher else "subscriber.sql")
    schema.write_text(subscriber)
    return ["replication", str(folder / "publisher.sql"), "--schema", str(schema), "--dsn", dsn]


def checked(folder, server, publisher, subscriber, *options):
    """The exit status, the report's `subscriber`, and its tables by name and operation."""
    done = run(*arguments(folder, server.dsn(), publisher, subscriber), "--format=json", *options)
    assert done.stdout, done.stderr
    found = json.loads(done.stdout)["subscriber"]
    tables = {(each["target"].removeprefix("public."), each["operation"]): each for each in found["tables"]}
    return done.returncode, found, tables


def assert_gates_are_those_of(name, result):
    profile = profile_named(name)
    for operation, gates in result.gates.items():
        own = {gate.rule.id: gate.parameters for gate in profile.gates[operation] + profile.cautions[operation]}
        for rule, parameters in gates.items():
            assert (rule in own) == (parameters is not False), (operation, rule)
            assert dict(parameters or {}).items() <= own.get(rule, {}).items()


def test_a_release_gives_its_own_gates_and_no_fault(logical):
    result = probe_subscriber(logical.dsn())
    assert (result.faults, result.unexpressed, result.skipped) == ([], [], "")
    assert result.gates["apply"] == {"no-multi-insert-path": {}}
    assert result.gates["table-sync"]["volatile-default"] == {}
    assert_gates_are_those_of(f"pg{logical.major}", result)
    assert [each.case for each in result.observations if each.stop] == ["conflict"]


def test_the_docs_show_what_the_command_prints(logical):
    example = ROOT / "corpus/example/replication"
    done = run(
        "replication", str(example / "publisher.sql"), f"--schema={example / 'subscriber.sql'}", "--dsn", logical.dsn()
    )
    shown = (ROOT / "docs/replication.md").read_text().partition("After the verdicts it prints:\n\n```text\n")[2]
    assert done.returncode == 0
    assert shown.partition("```")[0] in done.stdout


def test_a_wrong_profile_disagrees(logical, tmp_path):
    status, _, tables = checked(tmp_path, logical, TABLE + FILL, TABLE, "--profile=logical-apply-v1")
    assert status == 1
    assert [tables["t", "apply"][key] for key in ("outcome", "predicted", "observed")] == [
        "disagree",
        "multi",
        "single",
    ]
    assert tables["t", "table-sync"]["outcome"] == "agree"


def test_tables_and_publications_that_come_later_are_followed(logical, tmp_path):
    if logical.major < 15:
        pytest.skip("row filters came with 15")
    script = f"""{TABLE}{FILL}CREATE PUBLICATION p FOR TABLE t WHERE (id > 10);
    INSERT INTO t VALUES (51), (52);
    CREATE TABLE root (id int) PARTITION BY RANGE (id);
    CREATE TABLE leaf PARTITION OF root DEFAULT;
    CREATE PUBLICATION q FOR TABLE root WITH (publish_via_partition_root);
    INSERT INTO root VALUES (1), (2), (3);
    INSERT INTO t VALUES (51);"""
    status, found, tables = checked(tmp_path, logical, script, script)
    assert (status, {each["outcome"] for each in tables.values()}) == (0, {"agree"})
    assert {key: each["wal"]["tuples"] for key, each in tables.items()} == {
        ("root", "table-sync"): 3,
        ("root", "apply"): 3,
        ("t", "table-sync"): 42,
        ("t", "apply"): 2,
    }
    assert {each["sqlstate"] for each in found["not_run"]} == {"23505"}


@pytest.mark.parametrize("definition", ["", "CREATE TABLE t (id int PRIMARY KEY, x text, hidden int);"])
def test_a_publication_beside_the_schema_stands_for_the_publishers(logical, tmp_path, definition):
    if logical.major < 15:
        pytest.skip("column lists came with 15")
    schema = "CREATE TABLE t (id bigint PRIMARY KEY, x float8 DEFAULT random()); CREATE PUBLICATION p FOR TABLE t (id);"
    _, _, tables = checked(tmp_path, logical, definition + FILL, schema)
    seen = [(each["outcome"], each["observed"], each["rows"]["equal"]) for each in tables.values()]
    assert seen == [("agree", "single", True)] * 2


def test_workers_that_stop_are_reported_with_their_errors(logical, tmp_path):
    strict = "CREATE TABLE t (id int PRIMARY KEY CONSTRAINT small CHECK (id < 9), x text);"
    status, found, tables = checked(tmp_path, logical, TABLE + PUBLISH + FILL, strict)
    assert status == 1
    assert 'violates check constraint "small"' in found["stop"]["error"]
    assert 'violates check constraint "small"' in tables["t", "table-sync"]["stop"]["error"]
    assert (tables["t", "apply"]["outcome"], tables["t", "apply"]["rows"]["missing"]) == ("disagree", 50)


def test_rows_that_differ_disagree(logical, tmp_path):
    script = f"CREATE TABLE t (id int PRIMARY KEY);{PUBLISH}{FILL}ALTER PUBLICATION p SET (publish = 'insert');"
    script += "DELETE FROM t WHERE id = 1; ALTER PUBLICATION p SET (publish = 'insert, update, delete, truncate');"
    status, _, tables = checked(tmp_path, logical, script, TABLE)
    assert (status, tables["t", "apply"]["outcome"], tables["t", "apply"]["rows"]["extra"]) == (1, "disagree", 1)


@pytest.mark.parametrize(
    ("publisher", "subscriber", "message"),
    [
        (TABLE + "CREATE ROLE r;", TABLE, "publisher.sql:2:1: CREATE ROLE reaches outside"),
        (TABLE, TABLE + "CREATE ROLE r;", "subscriber.sql:2:1: CREATE ROLE reaches outside"),
        (TABLE + FILL, "CREATE TABLE u ();", "public.t is published, but the subscriber has no such table"),
    ],
)
def test_bad_input_is_refused(logical, tmp_path, publisher, subscriber, message):
    done = run(*arguments(tmp_path, logical.dsn(), publisher, subscriber))
    assert done.returncode == 2
    assert message in done.stderr


def test_a_server_without_logical_wal_says_so(newest_server, tmp_path):
    done = run(*arguments(tmp_path, newest_server.dsn(), TABLE + FILL, TABLE))
    assert "needs wal_level = logical" in probe_subscriber(newest_server.dsn()).skipped
    assert done.returncode == 2
    assert "needs wal_level = logical, and the server has replica" in done.stderr


def test_ctrl_c_leaves_nothing_and_shows_no_password(logical, tmp_path):
    script = TABLE + PUBLISH + FILL + "SELECT pg_sleep(60);"
    command = arguments(tmp_path, logical.dsn() + " password=hunter2", script, TABLE)
    with subprocess.Popen([PROGRAM, *command], stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(logical, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')")
            [(address,)] = logical.execute("SELECT subconninfo FROM pg_subscription")
        finally:
            process.send_signal(signal.SIGINT)
        assert "hunter2" not in process.communicate()[1] + (logical.home / "log").read_text()
    assert process.returncode == 130
    assert f"host={logical.home}" in address
    assert "dbname=pgmulti_verify_" in address


def test_the_probe_finds_the_faults_of_logical_apply_v1(patched):
    result = probe_subscriber(patched.dsn())
    assert_gates_are_those_of("logical-apply-v1", result)
    assert result.gates["apply"]["interleaved-inserts"] == {"alone": "0", "count": "per-run"}
    assert result.gates["apply"]["apply-trigger-fails"] == result.gates["apply"]["apply-worker-crashes"] == {}
    faults = {fault.case: fault for fault in result.faults}
    for case in ("before-row-trigger", "before-row-trigger-not-fired", "stored-generated-column", "partitioned-target"):
        assert "insufficient data left in message" in faults[case].message
    assert "outer snapshot" in faults["after-row-trigger"].message
    assert "sees_earlier_rows" in faults["check-reads-table"].message
    assert faults["several-buffers"].kind == "crash"


def test_logical_apply_v1_batches_stops_and_crashes(patched, tmp_path):
    profile = "--profile=logical-apply-v1"
    status, _, tables = checked(tmp_path, patched, TABLE + FILL, TABLE, profile)
    assert (status, tables["t", "apply"]["wal"]["most_per_record"]) == (0, 50)
    generated = TABLE + "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (id * 2) STORED;"
    status, found, tables = checked(tmp_path, patched, TABLE + FILL, generated, profile)
    assert (status, tables["t", "apply"]["outcome"]) == (1, "agree")
    assert found["stop"] == {"error": "insufficient data left in message", "crash": False}
    many = "INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 2500) n;"
    status, found, _ = checked(tmp_path, patched, TABLE + many, TABLE, profile)
    assert (status, found["stop"]["crash"]) == (1, True)
