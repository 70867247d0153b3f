"""`pgmulti replication` against a real publisher and subscriber, native and pglogical."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from support.command_line import report
from support.postgres import Installation, Server, running
from support.replication import (
    decoded_runs,
    inserted_tuples,
    pglogical_settings,
    wait_until,
)

NATIVE = {"wal_level": "logical", "wal_retrieve_retry_interval": "50ms", "max_worker_processes": "16"}
FUNCTION = "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';\n"
PLAIN = ("a", "b", "c", "done")
JUDGED = ("triggered", "after_row", "extra_volatile", "extra_stable", "extra_serial", "same_volatile", "both_ways")
TABLES = "".join(f"CREATE TABLE {name} (id int PRIMARY KEY, x float8);\n" for name in PLAIN + JUDGED)
DIFFERENCES = f"""{FUNCTION}
CREATE TRIGGER t BEFORE INSERT ON triggered FOR EACH ROW EXECUTE PROCEDURE keep();
CREATE TRIGGER t AFTER INSERT ON after_row FOR EACH ROW EXECUTE PROCEDURE keep();
ALTER TABLE extra_volatile ADD y float8 DEFAULT random();
ALTER TABLE extra_stable ADD y timestamptz DEFAULT now();
ALTER TABLE extra_serial ADD y serial;
ALTER TABLE same_volatile ALTER x SET DEFAULT random();
ALTER TABLE both_ways ALTER x SET DEFAULT random(), ADD y int;
"""
PARTITIONED = """
CREATE TABLE listed (id int PRIMARY KEY, x float8 DEFAULT random());
CREATE TABLE root (id int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF root FOR VALUES FROM (0) TO (20);
CREATE TABLE high PARTITION OF root DEFAULT;
"""
# A partition's first change makes the publisher describe its root again, which the runs leave out.
STREAM = r"""
INSERT INTO root VALUES (3);
INSERT INTO root VALUES (300);
BEGIN;
INSERT INTO a VALUES (101), (102);
INSERT INTO private VALUES (1);
INSERT INTO a SELECT generate_series(103, 110);
SAVEPOINT s;
INSERT INTO b VALUES (101);
ROLLBACK TO s;
COPY a (id) FROM stdin (FORMAT csv, HEADER);
id
111
112
\.
INSERT INTO b SELECT 200 + 10 * i + j FROM generate_series(1, 3) i, generate_series(8, 2, -2) j;
UPDATE a SET x = 1 WHERE id = 101;
INSERT INTO b VALUES (102);
DELETE FROM b WHERE id = 102;
INSERT INTO b VALUES (103);
ALTER TABLE b ALTER x SET DEFAULT 0;
INSERT INTO b VALUES (104);
TRUNCATE c;
INSERT INTO root VALUES (1), (500), (2);
COMMIT;
BEGIN;
INSERT INTO a VALUES (999);
ROLLBACK;
DO $$ BEGIN INSERT INTO c VALUES (1); COMMIT; INSERT INTO c VALUES (2); INSERT INTO c VALUES (3); END $$;
"""


def fill(tables: tuple[str, ...], first: int) -> str:
    return "".join(f"INSERT INTO {name} SELECT generate_series({first}, {first + 39});\n" for name in tables)


def analyze(folder: Path, publisher: str, subscriber: str, *options: str) -> dict[str, Any]:
    (folder / "subscriber.sql").write_text(subscriber)
    return report("replication", "-", "--schema", folder / "subscriber.sql", *options, sql=publisher)


def said(result: dict[str, Any], operation: str) -> dict[str, str]:
    writes = [write for write in result["writes"] if write["operation"] == operation]
    return {leaf["target"]: leaf["verdict"] for write in writes for leaf in write["partitions"] or [write]}


def seen(counts: dict[str, Counter[str]]) -> dict[str, str]:
    return {table: "multi" if tuples["batched"] else "single" for table, tuples in counts.items()}


def apply(publisher: Server, subscriber: Server, script: str) -> dict[str, Counter[str]]:
    with inserted_tuples(subscriber) as counts:
        publisher.psql(script)
        wait_until(subscriber, "EXISTS (SELECT FROM done WHERE id = 0)")
    return counts


def test_native_replication(
    request: pytest.FixtureRequest, installations: tuple[Installation, ...], tmp_path: Path
) -> None:
    # Column lists need 15.
    installation = installations[-1] if installations[-1].major >= 15 else request.getfixturevalue("pglogical")
    tables = (*PLAIN, *JUDGED, "listed", "root")
    trigger = "CREATE TRIGGER t BEFORE INSERT ON low FOR EACH ROW EXECUTE PROCEDURE keep();"
    schema = TABLES + PARTITIONED + DIFFERENCES + trigger
    setup = f"""{TABLES}{PARTITIONED}CREATE TABLE private (id int);{fill(tables, 1)}
    CREATE PUBLICATION p FOR TABLE {", ".join(PLAIN + JUDGED)}, listed (id), root WITH (publish_via_partition_root);
    """
    script = f"{STREAM}{fill(tables, 1001)}INSERT INTO done VALUES (0);"
    result = analyze(tmp_path, setup + script, schema, "--profile", f"pg{installation.major}")
    with running(installation, NATIVE) as publisher, running(installation, NATIVE) as subscriber:
        publisher.psql(setup)
        subscriber.psql(schema)
        with inserted_tuples(subscriber) as synced:
            subscriber.psql(f"CREATE SUBSCRIPTION s CONNECTION '{publisher.dsn()}' PUBLICATION p")
            wait_until(subscriber, "bool_and(srsubstate = 'r') FROM pg_subscription_rel")
        publisher.execute("SELECT pg_create_logical_replication_slot('watch', 'pgoutput')")
        applied = apply(publisher, subscriber, script)
        runs = decoded_runs(publisher, "watch", "p")
    assert seen(synced) == said(result, "table-sync")
    slow = {name for name, verdict in seen(synced).items() if verdict == "single"}
    assert slow == {"public.triggered", "public.extra_volatile", "public.listed", "public.low"}
    assert seen(applied) == said(result, "apply")
    assert [(run["target"], run["rows"], run["ended_by"]["kind"]) for run in result["runs"]] == runs


def _random_transactions() -> Iterator[str]:
    """Runs around the threshold, where what came before decides."""
    choose, key = random.Random(1), 2000
    for _ in range(60):
        yield "BEGIN;"
        for _ in range(choose.randint(1, 4)):
            table, rows = choose.choice("abc"), choose.choice((1, 1, 2, 3, 6, 7, 8, 9, 10, 20))
            yield f"INSERT INTO {table} SELECT generate_series({key}, {key + rows - 1});"
            # An old row: 2.4.2 can stop with an error at the UPDATE of one that it has just inserted.
            yield f"UPDATE {table} SET x = 1 WHERE id = 1;" * (choose.random() < 0.2)
            key += rows
        yield choose.choice(("COMMIT;", "COMMIT;", "COMMIT;", "ROLLBACK;"))


@pytest.mark.parametrize(
    "given",
    [
        {"pglogical.conflict_resolution": "error"},
        {},
        {"pglogical.conflict_resolution": "error", "pglogical.batch_inserts": "off"},
    ],
    ids=["error", "defaults", "off"],
)
def test_pglogical(pglogical: Installation, tmp_path: Path, given: dict[str, str]) -> None:
    settings = NATIVE | pglogical_settings(pglogical)
    script = fill(JUDGED, 1001) + "\n".join(_random_transactions()) + "INSERT INTO done VALUES (0);"
    options = [f"--set={name}={value}" for name, value in given.items()]
    result = analyze(tmp_path, TABLES + script, TABLES + DIFFERENCES, "--profile", "pglogical", *options)
    with running(pglogical, settings) as publisher, running(pglogical, settings | given) as subscriber:
        node = "CREATE EXTENSION pglogical; SELECT pglogical.create_node('{}', '{}');"
        publisher.psql(TABLES + fill(PLAIN + JUDGED, 1) + node.format("publisher", publisher.dsn()))
        publisher.psql("SELECT pglogical.replication_set_add_all_tables('default', ARRAY['public'])")
        subscriber.psql(TABLES + DIFFERENCES + node.format("subscriber", subscriber.dsn()))
        with inserted_tuples(subscriber) as synced:
            subscriber.psql(f"SELECT pglogical.create_subscription('s', '{publisher.dsn()}')")
            wait_until(subscriber, "bool_and(status = 'replicating') FROM pglogical.show_subscription_status()")
        applied = apply(publisher, subscriber, script)
    assert seen(synced) == said(result, "table-sync")
    assert seen(applied) == said(result, "apply")
    expected: dict[str, Counter[str]] = {}
    for run in result["runs"]:
        tuples = Counter(batched=run["batched_rows"], alone=run["rows"] - run["batched_rows"])
        expected[run["target"]] = expected.get(run["target"], Counter()) + tuples
    assert applied == expected
    assert applied["public.extra_stable"]["alone"] == (7 if len(given) == 1 else 40)
