"""`pgmulti replication`: what is published, the runs of inserts, and the verdicts."""

import re
import shlex
from typing import Any

import pytest

from pgmulti import Source
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.engine.replication import Replication, replication
from pgmulti_rules.all_rules import RULES
from support.command_line import ROOT, refusal, report, run

AB = "CREATE TABLE a (id int, x int); CREATE TABLE b (id int, x int);"
VOLATILE = "CREATE TABLE a (id int, x float8 DEFAULT random()); CREATE TABLE b (id int, x int);"
PARTS = """CREATE TABLE p (id int, x int) PARTITION BY LIST (id);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p DEFAULT;"""
EXAMPLE = ("corpus/example/replication/publisher.sql", "--schema", "corpus/example/replication/subscriber.sql")


def analyze(publisher: str, subscriber: str = AB, profile: str = "logical-apply-v1", **options: Any) -> Replication:
    project = open_project(Configuration(profile=profile, **options), [Source("pub.sql", publisher)])
    return replication(project, Source("sub.sql", subscriber))


def runs(publisher: str, subscriber: str = AB) -> str:
    found = (judged.run for judged in analyze(publisher, subscriber).runs)
    return ", ".join(f"{r.table.split('.')[1]} {r.rows if r.is_exact else '?'} {r.ended_by.kind}" for r in found)


def verdicts(result: Replication, operation: str) -> dict[str, str]:
    return {w.target.split(".")[1]: w.verdict for w in result.report.writes if w.operation == operation}


@pytest.mark.parametrize(
    ("source", "rows"),
    [
        ("VALUES (1), (2)", 2),
        ("DEFAULT VALUES", 1),
        ("VALUES (generate_series(1, 5))", 5),
        ("SELECT generate_series(1, 3), generate_series(-1, 2 * 2)", 6),
        ("SELECT abs(n) FROM generate_series(1, 1_000::bigint, 3) n", 334),
        ("SELECT * FROM generate_series(1, 9) i CROSS JOIN (VALUES (1), (2)) v LIMIT 11", 11),
        ("SELECT count(*) FROM generate_series(1, 9)", "?"),
        ("SELECT unnest(ARRAY[1, 2])", "?"),
        ("SELECT n FROM generate_series(1, 9) n WHERE n > 3", "?"),
        ("SELECT DISTINCT 1 FROM generate_series(1, 9)", "?"),
        ("SELECT generate_series(1, 9, 0)", "?"),
        ("SELECT * FROM b", "?"),
        ("VALUES (1) ON CONFLICT DO NOTHING", "?"),
    ],
)
def test_rows_are_counted_or_said_to_be_not_known(source: str, rows: object) -> None:
    assert runs(f"{AB} INSERT INTO a {source};") == f"a {rows} commit"


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("", "a 2 commit"),
        ("INSERT INTO b VALUES (1);", "a 1 table, b 1 table, a 1 commit"),
        ("INSERT INTO b SELECT generate_series(1, 0);", "a 2 commit"),
        ("COPY a FROM 'file';", "a ? commit"),
        ("UPDATE b SET x = 1;", "a 1 update, a 1 commit"),
        ("CREATE VIEW v AS TABLE b; DELETE FROM v;", "a 1 delete, a 1 commit"),
        ("WITH gone AS (DELETE FROM b RETURNING *) SELECT 1;", "a 1 delete, a 1 commit"),
        ("CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'DELETE FROM b'; SELECT f();", "a 1 delete, a 1 commit"),
        ("TRUNCATE b;", "a 1 truncate, a 1 commit"),
        ("COMMIT AND CHAIN;", "a 1 commit, a 1 commit"),
        ("ROLLBACK; BEGIN;", "a 1 commit"),
        ("PREPARE TRANSACTION 'x'; COMMIT PREPARED 'x';", "a 1 commit, a 1 commit"),
        ("PREPARE TRANSACTION 'x'; ROLLBACK PREPARED 'x';", "a 1 commit"),
        ("SAVEPOINT s; DELETE FROM b; ROLLBACK TO s;", "a 2 commit"),
        ("CREATE TEMP TABLE t AS SELECT 1; CREATE UNLOGGED TABLE u AS SELECT 1;", "a 2 commit"),
        ("PREPARE q AS INSERT INTO a VALUES (1), (2); EXECUTE q; EXECUTE q;", "a 6 commit"),
        ("DO $$ BEGIN INSERT INTO b VALUES (1); RAISE 'x'; EXCEPTION WHEN others THEN END $$;", "a 2 commit"),
    ],
)
def test_what_breaks_a_run(between: str, expected: str) -> None:
    assert runs(f"{AB} BEGIN; INSERT INTO a VALUES (1); {between} INSERT INTO a VALUES (2); COMMIT;") == expected


@pytest.mark.parametrize(
    ("key", "between", "expected"),
    [
        ("ON DELETE CASCADE", "DELETE FROM owner;", "a 1 delete, a 1 commit"),
        ("ON DELETE SET NULL", "DELETE FROM owner;", "a 1 update, a 1 commit"),
        ("ON UPDATE CASCADE", "DELETE FROM owner;", "a 2 commit"),
        ("ON UPDATE CASCADE", "UPDATE owner SET id = 2;", "a 1 update, a 1 commit"),
        ("ON UPDATE CASCADE", "UPDATE owner SET n = 2 WHERE id = 1;", "a 2 commit"),
        ("", "TRUNCATE owner CASCADE;", "a 1 truncate, a 1 commit"),
    ],
)
def test_a_foreign_key_carries_a_change_to_a_published_table(key: str, between: str, expected: str) -> None:
    schema = f"""{AB} CREATE TABLE owner (id int PRIMARY KEY, n int);
    ALTER TABLE b ADD FOREIGN KEY (x) REFERENCES owner {key}; CREATE PUBLICATION p FOR TABLE a, b;"""
    assert runs(f"{schema} BEGIN; INSERT INTO a VALUES (1); {between} INSERT INTO a VALUES (2); COMMIT;") == expected


@pytest.mark.parametrize("home", ["publisher", "subscriber", "subscriber, and no DDL on the publisher"])
@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("", {"a": "multi", "b": "multi"}),
        ("CREATE PUBLICATION p FOR ALL TABLES;", {"a": "multi", "b": "multi"}),
        ("CREATE PUBLICATION p FOR TABLES IN SCHEMA public;", {"a": "multi", "b": "multi"}),
        ("CREATE PUBLICATION p FOR TABLES IN SCHEMA other;", {}),
        ("CREATE PUBLICATION p FOR TABLE a (id);", {"a": "single"}),
        ("CREATE PUBLICATION p; ALTER PUBLICATION p ADD TABLE a (id), b;", {"a": "single", "b": "multi"}),
        ("CREATE PUBLICATION p FOR TABLE a (id), b; ALTER PUBLICATION p SET TABLE a;", {"a": "multi"}),
        ("CREATE PUBLICATION p FOR TABLE a, b; ALTER PUBLICATION p DROP TABLE a;", {"b": "multi"}),
        ("CREATE PUBLICATION p FOR TABLE b; ALTER PUBLICATION p SET (publish = 'insert');", {"b": "multi"}),
        ("CREATE PUBLICATION p FOR TABLE a (id); CREATE PUBLICATION q FOR TABLE a (id, x);", {"a": "single"}),
        (
            "CREATE PUBLICATION p FOR TABLE a; CREATE PUBLICATION q FOR TABLE b;"
            "ALTER PUBLICATION p RENAME TO r; DROP PUBLICATION r;",
            {"b": "multi"},
        ),
    ],
)
def test_publications_count_wherever_they_are_written(home: str, statements: str, expected: dict[str, str]) -> None:
    publisher = {"publisher": AB + statements, "subscriber": AB}.get(home, "")
    # Under this profile a volatile default shows which columns are published, in the sync and in apply.
    result = analyze(publisher, VOLATILE + ("" if home == "publisher" else statements), "table-modify-v19")
    assert verdicts(result, "table-sync") == verdicts(result, "apply") == expected


def test_a_publication_follows_renames_and_forgets_a_dropped_table() -> None:
    script = """CREATE TABLE old (key int, x int); CREATE TABLE b (id int);
    CREATE PUBLICATION p FOR TABLE old (key), b;
    ALTER TABLE old RENAME TO a; ALTER TABLE a RENAME key TO id; DROP TABLE b; CREATE TABLE b (id int);"""
    assert verdicts(analyze(script, VOLATILE), "table-sync") == {"a": "single"}


def test_what_is_not_published_sends_nothing() -> None:
    script = "BEGIN; INSERT INTO a VALUES (1); DELETE FROM a; INSERT INTO b VALUES (1); INSERT INTO a VALUES (2); END;"
    assert runs(f"{AB} CREATE PUBLICATION p FOR TABLE a WITH (publish = 'insert'); {script}") == "a 2 commit"
    result = analyze(f"{AB} {script} CREATE PUBLICATION p FOR TABLE a WITH (publish = 'update'); {script}")
    assert (verdicts(result, "table-sync"), verdicts(result, "apply"), result.early) == ({"a": "multi"}, {}, 4)


def test_a_row_filter_leaves_only_a_bound() -> None:
    script = f"{AB} CREATE PUBLICATION p FOR TABLE a WHERE (x > 0); INSERT INTO a VALUES (1);"
    assert runs(script) == "a ? commit"
    assert verdicts(analyze(script), "apply") == {"a": "single"}


def test_partitions() -> None:
    insert = "INSERT INTO p SELECT generate_series(1, 50);"
    routed = f"{PARTS} CREATE PUBLICATION q FOR TABLE p; {insert}"
    assert runs(routed, PARTS) == "p1 ? partition, p2 ? partition"
    assert verdicts(analyze(routed, PARTS), "apply") == {"p1": "unknown", "p2": "unknown"}
    via_root = f"{PARTS} CREATE PUBLICATION q FOR TABLE p WITH (publish_via_partition_root = true); {insert}"
    assert runs(via_root, PARTS) == "p 50 commit"
    assert verdicts(analyze(via_root, "CREATE TABLE p (id int, x int);"), "apply") == {"p": "multi"}


def test_a_publishers_trigger_that_writes_leaves_the_run_unknown() -> None:
    result = analyze(f"""{AB}
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO b VALUES (1); RETURN NEW; END';
    CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW EXECUTE FUNCTION f();
    INSERT INTO a SELECT generate_series(1, 50);""")
    assert [judged.verdict for judged in result.runs] == ["unknown"]


@pytest.mark.parametrize(
    "subscriber", ["CREATE TABLE other ();", "CREATE TABLE a (id int);", "CREATE VIEW a AS SELECT 1 AS id, 2 AS x;"]
)
def test_a_subscriber_that_cannot_take_the_rows_is_unknown(subscriber: str) -> None:
    result = analyze("CREATE TABLE a (id int, x int); INSERT INTO a VALUES (1);", subscriber)
    assert {write.verdict for write in result.report.writes} == {"unknown"}


@pytest.mark.parametrize(
    ("profile", "rows", "batched"),
    [
        ("pg18", 100, 0),
        ("logical-apply-v1", 1, 0),
        ("logical-apply-v1", 2, 2),
        ("logical-apply-v1", 100, 100),
        ("pglogical", 8, 0),
        ("pglogical", 100, 93),
        ("table-modify-v19", 100, None),
    ],
)
def test_how_many_rows_batch(profile: str, rows: int, batched: int | None) -> None:
    script = f"INSERT INTO a SELECT generate_series(1, {rows});"
    [judged] = analyze(script, AB, profile, settings={"pglogical.conflict_resolution": "error"}).runs
    assert (judged.batched, judged.verdict) == (batched, "single" if batched == 0 else "multi")


@pytest.mark.parametrize(
    ("rule", "profile", "basis"),
    [
        ("interleaved-inserts", "logical-apply-v1", "observed"),
        ("stored-generated-column", "logical-apply-v1", "observed"),
        ("conflict-resolution", "pglogical", "observed"),
    ],
)
def test_a_gate_blocks_its_own_example(rule: str, profile: str, basis: str) -> None:
    writes = analyze(RULES[rule].example, RULES[rule].example, profile).report.writes
    found = {(w.verdict, r.rule, r.basis) for w in writes if w.operation == "apply" for r in w.reasons}
    assert found == {("single", rule, basis)}


def test_pglogical_counts_a_dropped_column() -> None:
    options = {"profile": "pglogical", "settings": {"pglogical.conflict_resolution": "error"}}
    dropped = VOLATILE + "ALTER TABLE a ADD z int; ALTER TABLE a DROP z;"
    assert verdicts(analyze(AB, VOLATILE, **options), "apply")["a"] == "multi"
    assert verdicts(analyze(AB, dropped, **options), "apply")["a"] == "single"


def test_json_has_the_writes_of_the_contract_and_the_runs() -> None:
    result = report("replication", *EXAMPLE, "--profile", "logical-apply-v1")
    [checked] = report("check", "-", sql="CREATE TABLE t (a int); COPY t FROM 'f';")["writes"]
    assert all(write.keys() == checked.keys() for write in result["writes"])
    assert [write["operation"] for write in result["writes"]] == ["table-sync", "apply"] * 2
    first = result["runs"][0]
    assert (first["line"], first["rows"], first["batched_rows"], first["ended_by"]["kind"]) == (6, 500, 500, "table")


def test_the_docs_show_what_the_command_prints() -> None:
    page = (ROOT / "docs/replication.md").read_text()
    command, output = re.search(r"(?s)```sh\npgmulti (.*?)\n```\s+```text\n(.*?)```", page).groups()
    done = run(*shlex.split(command.replace("\\\n", "")))
    assert done.returncode == 1 and done.stdout.endswith(output)


def test_mistakes_on_the_command_line() -> None:
    assert "--schema" in refusal("replication", EXAMPLE[0])
    assert "nothing to read" in refusal("replication", *EXAMPLE[1:])
    assert "choose from error, " in refusal("replication", *EXAMPLE, "--set", "pglogical.conflict_resolution=fail")
    assert "choose from on, off" in refusal("replication", *EXAMPLE, "--set", "pglogical.batch_inserts=2")


def test_a_snapshot_brings_its_publications(newest_server, tmp_path) -> None:
    with newest_server.scratch() as database:
        newest_server.psql(f"{VOLATILE} CREATE PUBLICATION narrow FOR TABLE a (id);", database)
        assert run("snapshot", newest_server.dsn(database), "-o", tmp_path / "subscriber.json").returncode == 0
    result = replication(
        open_project(Configuration(profile="pg18"), [Source("pub.sql", AB)]), tmp_path / "subscriber.json"
    )
    assert verdicts(result, "table-sync") == {"a": "single"}
