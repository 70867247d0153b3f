"""Every '-- built:' line is what that build does. These tests run only when a variable names the build."""

import time
from collections.abc import Iterator

import pytest

from support import builds
from support.apply_cases import APPLY_CASES, scripts_of
from support.cases import Case, all_cases
from support.postgres import Server, running
from support.replication import inserted_tuples, wait_until
from support.wal import observe

BUFFERED, APPLY = "buffered-v1", "logical-apply-v1"
STOPPED = "NOT (SELECT subenabled FROM pg_subscription)"
CRASHES = [case for case in APPLY_CASES if case.built[APPLY] == "crashed"]
SETTINGS = {"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}
ERRORS = {
    "apply-worker-stops": "insufficient data left in message",
    "apply-trigger-fails": "cannot execute SQL without an outer snapshot or portal",
}


@pytest.fixture(scope="module")
def buffered() -> Iterator[Server]:
    with running(builds.installation(BUFFERED)) as server:
        yield server


@pytest.fixture(scope="module")
def pair() -> Iterator[tuple[Server, Server]]:
    build = builds.installation(APPLY)
    with running(build, SETTINGS) as publisher, running(build, SETTINGS) as subscriber:
        yield publisher, subscriber


@builds.needs(BUFFERED)
@pytest.mark.parametrize("case", [case for case in all_cases() if BUFFERED in case.built], ids=lambda case: case.name)
def test_the_buffered_build_agrees(buffered: Server, case: Case) -> None:
    observation = observe(buffered, case, BUFFERED)
    assert observation.verdict == case.built[BUFFERED], f"{case.location}: {observation.rejection}"
    assert observation.disagreements == ()


@builds.needs(BUFFERED)
def test_the_buffered_build_has_both_hazards(buffered: Server) -> None:
    script = """CREATE TABLE t (a bigint);
    CREATE VIEW v AS SELECT a FROM t WHERE a < 9 WITH CHECK OPTION;
    CREATE FUNCTION so_far() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
    INSERT INTO t SELECT so_far() FROM generate_series(1, 3);
    INSERT INTO v VALUES (10);
    SELECT a FROM t ORDER BY a;"""
    with buffered.scratch() as database:
        assert buffered.psql(script, database).stdout.split() == ["0", "0", "0", "10"]


@builds.needs(APPLY)
@pytest.mark.parametrize("case", [case for case in APPLY_CASES if case not in CRASHES], ids=lambda case: case.name)
def test_the_apply_build_agrees(pair: tuple[Server, Server], case: Case) -> None:
    (publisher, subscriber), scripts = pair, scripts_of(case)
    empty = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n"
    subscriber.psql(empty + scripts.subscriber)
    publisher.psql(f"{empty}{scripts.publisher} CREATE PUBLICATION p FOR ALL TABLES;")
    subscriber.execute(
        f"CREATE SUBSCRIPTION s CONNECTION $${publisher.dsn()}$$ PUBLICATION p"
        " WITH (copy_data = false, disable_on_error = true)"
    )
    log = subscriber.home / "log"
    logged = len(log.read_text())
    try:
        with inserted_tuples(subscriber) as counts:
            publisher.psql(scripts.changes)
            [(sent,)] = publisher.execute("SELECT count(*) FROM t")
            wait_until(subscriber, f"{STOPPED} OR (SELECT count(*) FROM t) = {sent}")
        [(has_stopped,)] = subscriber.execute(f"SELECT {STOPPED}")
    finally:
        subscriber.execute("DROP SUBSCRIPTION s")
        publisher.execute("DROP PUBLICATION p")
    if case.built[APPLY] == "stopped":
        assert has_stopped and ERRORS[case.header("hazard")] in log.read_text()[logged:]
        assert subscriber.execute("SELECT count(*) FROM t").fetchone() == (0,)
    else:
        assert not has_stopped and counts["public.t"] == {"batched" if case.built[APPLY] == "multi" else "alone": sent}


@builds.needs(APPLY)
@pytest.mark.parametrize("case", CRASHES, ids=lambda case: case.name)
def test_the_apply_build_crashes(case: Case) -> None:
    build, scripts = builds.installation(APPLY), scripts_of(case)
    with running(build, SETTINGS) as publisher, running(build, SETTINGS | {"restart_after_crash": "off"}) as subscriber:
        publisher.psql(f"{scripts.publisher} CREATE PUBLICATION p FOR ALL TABLES;")
        subscriber.psql(
            f"{scripts.subscriber} CREATE SUBSCRIPTION s CONNECTION $${publisher.dsn()}$$ PUBLICATION p"
            " WITH (copy_data = false);"
        )
        publisher.psql(scripts.changes)
        deadline = time.monotonic() + 20
        while "terminated by signal" not in (subscriber.home / "log").read_text():
            assert time.monotonic() < deadline, "the subscriber did not crash"
            time.sleep(0.05)
