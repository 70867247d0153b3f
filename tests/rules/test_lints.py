"""The lints on a migration as a whole. Every case lists all of its findings."""

from pathlib import Path

import pytest

import pgmulti
from support.command_line import run
from support.migrations import diagnostics, findings, trigger
from support.postgres import Server

G = trigger()
VOLATILE = "ALTER TABLE t ALTER b SET DEFAULT random();"
F = "FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'"
USES_F = f"CREATE {F} STABLE; ALTER TABLE t ALTER b SET DEFAULT f();"
WRAPS_F = f"""CREATE {F} STABLE; CREATE FUNCTION w() RETURNS int LANGUAGE sql AS 'SELECT f()';
    ALTER TABLE t ALTER b SET DEFAULT w();"""
DOMAIN = "CREATE DOMAIN d AS int; ALTER TABLE t ADD x d; ALTER TABLE u ADD x d;"
PARTITIONED = "CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);"
GUARD = """CREATE FUNCTION guard(name text) RETURNS void LANGUAGE plpgsql AS $$BEGIN
    EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE stamp()', name); END$$;"""
NEW = "CREATE TABLE n (a int, b int DEFAULT random());"
WIDEN_A, WIDEN_B = "ALTER TABLE t ALTER a TYPE bigint;", "ALTER TABLE t ALTER b TYPE bigint;"


def lost(line: int, *tables: str, severity: str = "warning") -> list[str]:
    return [" ".join((f"{line} {severity} lost-multi-insert", *(f"public.{table}" for table in tables)))]


def rewrite(line: int, table: str = "t") -> list[str]:
    return [f"{line} warning table-rewrite public.{table}"]


LOSSES = {
    "trigger": ("", f"SELECT 1;\n{G}\nALTER TABLE t ADD z int;", lost(2, "t")),
    "default": ("", VOLATILE, lost(1, "t")),
    "after trigger": ("", G.replace("BEFORE", "AFTER"), []),
    "dropped again": ("", f"{G}\nDROP TRIGGER g ON t;", []),
    "table dropped": ("", f"{G}\nDROP TABLE t;", []),
    "already blocked": (G, VOLATILE, []),
    "trigger recreated": (G, f"DROP TRIGGER g ON t;\n{G}", []),
    "one blocker for another": (G, f"DROP TRIGGER g ON t;\n{VOLATILE}", []),
    "first blocker dropped": ("", f"{G}\n{VOLATILE}\nDROP TRIGGER g ON t;", lost(2, "t")),
    "rolled back": ("", f"BEGIN;\n{G}\nROLLBACK;", []),
    "savepoint": ("", f"BEGIN; SAVEPOINT s;\n{G}\nROLLBACK TO s;\n{trigger('u')}\nCOMMIT;", lost(4, "u")),
    "cure rolled back": ("", f"{G}\nBEGIN; DROP TRIGGER g ON t; ROLLBACK;", lost(1, "t")),
    "renamed after": ("", f"{G}\nALTER TABLE t RENAME TO r;", lost(1, "r")),
    "renamed before": ("", f"ALTER TABLE t RENAME TO r;\n{trigger('r')}", lost(2, "r")),
    "blocked and renamed": (G, "ALTER TABLE t RENAME TO r;", []),
    "moved": ("CREATE SCHEMA s;" + G, "ALTER TABLE t SET SCHEMA s;", []),
    "swapped in": ("", f"{NEW}\nALTER TABLE t RENAME TO old;\nALTER TABLE n RENAME TO t;", lost(3, "t")),
    "swapped in later": (NEW, "DROP TABLE t;\nALTER TABLE n RENAME TO t;", lost(2, "t")),
    "blocked for blocked": (G, f"{NEW}\nDROP TABLE t;\nALTER TABLE n RENAME TO t;", []),
    "recreated": ("", "DROP TABLE t;\nCREATE TABLE t (a int DEFAULT random());", lost(2, "t")),
    "relabelled": (USES_F, "ALTER FUNCTION f() VOLATILE;", lost(1, "t")),
    "replaced without its label": (USES_F, f"CREATE OR REPLACE {F};", lost(1, "t")),
    "replaced with its label": (USES_F, f"CREATE OR REPLACE {F} STABLE;", []),
    "relabelled behind a wrapper": (WRAPS_F, "SELECT 1;\nALTER FUNCTION f() VOLATILE;", lost(2, "t")),
    "recreated behind a wrapper": (WRAPS_F, f"DROP FUNCTION f();\nCREATE {F};", lost(2, "t")),
    "wrapper no longer inlined": (WRAPS_F, "ALTER FUNCTION w() SECURITY DEFINER;", lost(1, "t")),
    "domain": (DOMAIN, "ALTER DOMAIN d SET DEFAULT random();", lost(1, "t", "u")),
    "attached": (PARTITIONED + trigger("u"), "ALTER TABLE p ATTACH PARTITION u FOR VALUES IN (2);", lost(1, "p")),
    "attached to a blocked table": (
        PARTITIONED + trigger("p"),
        "ALTER TABLE p ATTACH PARTITION u FOR VALUES IN (2);",
        lost(1, "u"),
    ),
    "new partition of a blocked table": (
        PARTITIONED + trigger("p"),
        "CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);",
        [],
    ),
    "one more blocked partition": (
        f"{PARTITIONED} CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); {trigger('p1')}",
        trigger("p2"),
        lost(1, "p"),
    ),
    "detached": (PARTITIONED + trigger("p1"), "ALTER TABLE p DETACH PARTITION p1;", []),
    "inherited": ("CREATE TABLE k () INHERITS (t);", VOLATILE, lost(1, "t", "k")),
    "block": ("", f"DO $$BEGIN\n{G}\nEND$$;", lost(2, "t")),
    "helper": (GUARD, "SELECT guard('t');\nSELECT guard('u');", lost(1, "t") + lost(2, "u")),
    "born blocked": ("", NEW, lost(1, "n", severity="note")),
    "born, then blocked": ("", f"CREATE TABLE n (a int);\n{trigger('n')}", lost(2, "n", severity="note")),
    "temporary": ("", NEW.replace("TABLE", "TEMP TABLE"), []),
    "never seen": ("", trigger("elsewhere"), lost(1, "elsewhere")),
}


@pytest.mark.parametrize("name", LOSSES)
def test_lost_batching(name: str) -> None:
    earlier, sql, expected = LOSSES[name]
    assert findings(sql, earlier) == findings(sql, earlier, single_transaction="BEGIN;" not in sql) == expected


def test_a_loss_names_its_cause_and_cost() -> None:
    [found] = diagnostics("ALTER FUNCTION f() VOLATILE;", WRAPS_F)
    assert "takes public.t off the batched COPY path" in found.title and found.wal.saving_share > 0.5
    assert "public.f() through public.w()" in found.causes[0].message


def test_bulk_loaded_tables_raise_the_severity() -> None:
    assert findings(f"{G}\n{trigger('u')}\n{NEW}", bulk_loaded=["t", "public.n*"]) == [
        *lost(1, "t", severity="error"),
        *lost(2, "u", severity="note"),
        *lost(3, "n"),
    ]


REWRITES = {
    "wider integer": ("", WIDEN_A, rewrite(1)),
    "longer varchar": ("", "ALTER TABLE t ALTER c TYPE varchar(20), ALTER a SET NOT NULL;", []),
    "constant default": ("", "ALTER TABLE t ADD z int DEFAULT 1;", []),
    "serial": ("", "ALTER TABLE t ADD z serial;", rewrite(1)),
    "unlogged": ("", "ALTER TABLE t SET UNLOGGED;", rewrite(1)),
    "new table": ("", "CREATE TABLE n (a int); ALTER TABLE n ALTER a TYPE bigint;", []),
    "recreated": ("", f"DROP TABLE t; CREATE TABLE t (a int); {WIDEN_A}", []),
    "renamed": ("", "ALTER TABLE t RENAME TO r;\nALTER TABLE r ALTER a TYPE bigint;", rewrite(2, "r")),
    "rolled back, after the work": ("", f"BEGIN;\n{WIDEN_A}\nROLLBACK;", rewrite(2)),
    "block": ("", f"DO $$BEGIN\n{WIDEN_A}\nEND$$;", rewrite(2)),
    "partitioned": (PARTITIONED, "ALTER TABLE p ADD z serial;", rewrite(1, "p")),
    "no partitions": ("CREATE TABLE p (a int) PARTITION BY LIST (a);", "ALTER TABLE p ADD z serial;", []),
    "never seen": ("", "ALTER TABLE elsewhere ADD z serial;", rewrite(1, "elsewhere")),
    "twice": ("", f"{WIDEN_A}\n{WIDEN_B}", rewrite(1) + rewrite(2)),
}


@pytest.mark.parametrize("name", REWRITES)
def test_rewrites(name: str) -> None:
    earlier, sql, expected = REWRITES[name]
    assert findings(sql, earlier) == expected


def test_one_alter_is_advised_once() -> None:
    first, second = diagnostics(f"{WIDEN_A}\nALTER TABLE t -- why\n  ALTER b TYPE numeric(9, 2);")
    assert second.sql == "ALTER TABLE public.t ALTER a TYPE bigint, ALTER b TYPE numeric(9, 2);"
    assert "again, after line 1" in second.title and not first.sql and "lock" in first.advice


@pytest.mark.parametrize(
    "sql",
    [
        f"{WIDEN_A} ALTER TABLE t ALTER a TYPE numeric;",
        f"{WIDEN_A} ALTER TABLE t ALTER b TYPE bigint USING a;",
        f"{WIDEN_A} ALTER TABLE t RENAME a TO z; {WIDEN_B}",
        f"BEGIN; SAVEPOINT s; {WIDEN_A} ROLLBACK TO s; {WIDEN_B} COMMIT;",
        "ALTER TABLE t SET UNLOGGED; ALTER TABLE t SET LOGGED;",
    ],
)
def test_alters_are_not_joined_where_that_changes_their_meaning(sql: str) -> None:
    assert [each.sql for each in diagnostics(sql)] == ["", ""]


def test_a_snapshot_gives_the_size(newest_server: Server, tmp_path: Path) -> None:
    with newest_server.scratch() as database:
        newest_server.psql("CREATE TABLE t AS SELECT generate_series(1, 20000) AS a; ANALYZE t;", database)
        (tmp_path / "live.json").write_text(run("snapshot", newest_server.dsn(database)).stdout)
    [found] = pgmulti.check(pgmulti.Source("m.sql", WIDEN_A), schema=tmp_path / "live.json").diagnostics
    assert "20,000 rows, about" in found.title and "of WAL" in found.title


COPY = "COPY t FROM '/rows';"
TWICE = f"\n{COPY}\n{COPY}\n"
MINIMAL = {"profile": "pg12", "settings": {"wal_level": "minimal", "shared_buffers": "8GB"}}
SYNC = ["2 warning wal-minimal-sync public.t"]
SYNCS = {
    "truncated": (f"BEGIN; TRUNCATE t;{TWICE}COMMIT;", SYNC),
    "created": (f"BEGIN; DROP TABLE t; CREATE TABLE t (a int);{TWICE}COMMIT;", SYNC),
    "created by a query": (f"BEGIN; DROP TABLE t; CREATE TABLE t AS SELECT 1 AS a;{TWICE}COMMIT;", SYNC),
    "released savepoint": (f"BEGIN; SAVEPOINT s; TRUNCATE t; RELEASE s;{TWICE}COMMIT;", SYNC),
    "block": (f"DO $$BEGIN TRUNCATE t;{TWICE}END$$;", SYNC),
    "autocommit": (f"TRUNCATE t;{TWICE}", []),
    "committed first": (f"BEGIN; TRUNCATE t; COMMIT; BEGIN;{TWICE}COMMIT;", []),
    "chained": (f"BEGIN; TRUNCATE t; COMMIT AND CHAIN;{TWICE}COMMIT;", []),
    "savepoint rolled back": (f"BEGIN; SAVEPOINT s; TRUNCATE t; ROLLBACK TO s;{TWICE}COMMIT;", []),
    "another table": (f"BEGIN; TRUNCATE u;{TWICE}COMMIT;", []),
    "already there": (f"BEGIN; CREATE TABLE IF NOT EXISTS t (a int);{TWICE}COMMIT;", []),
    "unlogged": (f"BEGIN; DROP TABLE t; CREATE UNLOGGED TABLE t (a int);{TWICE}COMMIT;", []),
    "one COPY": (f"BEGIN; TRUNCATE t; {COPY} COMMIT;", []),
    "one COPY each": (
        f"BEGIN; TRUNCATE t, u; {COPY} COPY u FROM '/rows'; COMMIT;",
        ["1 note wal-minimal-sync public.t public.u"],
    ),
}


@pytest.mark.parametrize("name", SYNCS)
def test_wal_minimal_sync(name: str) -> None:
    sql, expected = SYNCS[name]
    assert findings(sql, **MINIMAL) == expected


def test_truncate_reaches_children_and_referencing_tables() -> None:
    child = "ALTER TABLE t INHERIT u;"
    reference = "ALTER TABLE u ADD PRIMARY KEY (a); ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u;"
    assert findings(f"BEGIN; TRUNCATE u;{TWICE}", child, **MINIMAL) == SYNC
    assert findings(f"BEGIN; TRUNCATE ONLY u;{TWICE}", child, **MINIMAL) == []
    assert findings(f"BEGIN; TRUNCATE u CASCADE;{TWICE}", reference, **MINIMAL) == SYNC


def test_the_sync_needs_an_old_server_and_a_minimal_wal() -> None:
    sql = f"TRUNCATE t;{TWICE}"
    [found] = diagnostics(sql, single_transaction=True, **MINIMAL)
    assert "2 COPYs" in found.title and "1,048,576 buffers" in found.title and "2,097,152 in all" in found.title
    assert findings(sql, single_transaction=True, **MINIMAL | {"profile": "pg13"}) == []
    assert findings(sql, single_transaction=True, profile="pg12") == []


@pytest.mark.parametrize(
    ("earlier", "sql", "is_noted"),
    [
        (G, "ALTER TABLE t DISABLE TRIGGER g;", True),
        (G, "ALTER TABLE t DISABLE TRIGGER ALL;", True),
        (G, "SET session_replication_role = replica;", True),
        (G, "SET session_replication_role = 'REPLICA';", True),
        (G, "SET session_replication_role = replica; RESET session_replication_role;", False),
        (G, "ALTER TABLE t DISABLE TRIGGER g; ALTER TABLE t ENABLE TRIGGER g;", False),
        (G.replace("BEFORE", "AFTER") + VOLATILE, "ALTER TABLE t DISABLE TRIGGER ALL;", False),
    ],
)
def test_disabled_triggers(earlier: str, sql: str, is_noted: bool) -> None:
    assert ("2 note disabled-trigger-blocks public.t" in findings(f"{sql}\n{COPY}", earlier)) == is_noted


def insert(rows: int, row: str = "(1, -2)", ending: str = "") -> str:
    return f"INSERT INTO t (a, b) VALUES {', '.join([row] * rows)} {ending};\n"


@pytest.mark.parametrize(
    ("earlier", "sql", "is_noted"),
    [
        ("", insert(1000), True),
        ("", insert(500) * 2, True),
        (VOLATILE, insert(1000), True),
        ("", insert(999), False),
        ("", insert(1000, "(1, random())"), False),
        ("", insert(1000, "(1, DEFAULT)"), False),
        ("", insert(1000, ending="ON CONFLICT DO NOTHING"), False),
        ("", insert(1000, ending="RETURNING a"), False),
        (G, insert(1000), False),
    ],
    ids=range(9),
)
def test_an_insert_that_could_be_a_copy(earlier: str, sql: str, is_noted: bool) -> None:
    assert findings(sql, earlier) == ["1 note insert-could-copy public.t"] * is_noted
