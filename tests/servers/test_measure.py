"""The measurement of `probe --measure`, at small sizes."""

import json
import threading

import psycopg
import pytest

from pgmulti.report.measure import measurement_json, render_markdown, render_text
from pgmulti.report.terminal import Paint
from pgmulti.server.probe.measure import measure
from pgmulti.server.verify.wal_reader import Wal, one_row
from pgmulti.source.errors import InputError
from support import builds
from support.postgres import running

LEFT = """SELECT datname FROM pg_database WHERE datname LIKE 'pgmulti%'
UNION ALL SELECT slot_name FROM pg_replication_slots WHERE slot_name LIKE 'pgmulti%'"""


def test_a_busy_server_against_itself(newest_server):
    dsn, stop = newest_server.dsn(), threading.Event()

    def write_elsewhere(database):
        with psycopg.connect(newest_server.dsn(database), autocommit=True) as other:
            other.execute("CREATE TABLE noise (a int)")
            while not stop.wait(0.002):
                other.execute("INSERT INTO noise VALUES (1)")

    with newest_server.scratch() as database:
        writer = threading.Thread(target=write_elsewhere, args=[database])
        writer.start()
        try:
            result = measure(dsn, f"{dsn} options=-cwork_mem=5MB", widths=(1, 32), sizes=(1, 2000), rounds=2)
        finally:
            stop.set()
            writer.join()
    assert newest_server.execute(LEFT).fetchall() == []
    document = json.loads(json.dumps(measurement_json(result)))
    cases = document["cases"]
    assert [(case["operation"], case["server"]["batched"]) for case in cases] == [("copy", False), ("copy", True)] * 2
    assert [case["server"]["wal_bytes_per_row"] for case in cases] == pytest.approx([64, 12.3, 192, 137.3], abs=0.5)
    assert all(case["wal_ratio"] == {"median": 1, "lowest": 1, "highest": 1} for case in cases)
    assert all(len(case["against"]["seconds"]) == 2 for case in cases)
    assert "insert" in document["never_batched"]
    assert document["warnings"] == ["settings differ between --dsn and --against: work_mem (4MB, 5MB)"]
    text = list(render_text(result, Paint(False)))
    assert text[1].split()[:8] == ["copy", "1", "1", "neither", "64.0", "/", "64.0", "1.00"]
    assert "work_mem" in text[-1]
    assert sum(line.startswith("| copy") for line in render_markdown(result)) == 4


def test_page_images_and_other_transactions_do_not_count(newest_server):
    with newest_server.scratch() as database, psycopg.connect(newest_server.dsn(database), autocommit=True) as session:
        wal = Wal(session)
        # This setting adds a page image to each record, and keeps its data.
        session.execute("CREATE TABLE t (a int); SET wal_consistency_checking = heap")
        start = wal.position()
        session.execute("INSERT INTO t SELECT generate_series(1, 100)")
        [xid] = one_row(session, "INSERT INTO t VALUES (1) RETURNING xmin::text::bigint")
        assert list(wal.heap_wal_since(start, xid, session).values()) == [(64, False)]


def test_no_rows_are_refused():
    with pytest.raises(InputError, match="at least one"):
        measure("", "", sizes=(0,))


@builds.needs("buffered-v1", "pg19")
def test_the_buffered_build_saves_wal_only_on_several_rows():
    with running(builds.installation("buffered-v1")) as patched, running(builds.installation("pg19")) as base:
        result = measure(patched.dsn(), base.dsn(), widths=(1,), sizes=(1, 1000), rounds=1)
    one, many = (case for case in result.cases if case.operation == "insert")
    assert (one.server.is_batched, many.server.is_batched, many.against.is_batched) == (False, True, False)
    assert one.wal_ratio.median >= 1 and many.wal_ratio.median < 0.25
    assert result.never_batched == ("merge", "rewrite")
