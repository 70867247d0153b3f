"""`pgmulti verify` through PgBouncer: it runs in the scratch database or not at all, and leaves nothing behind."""

import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.command_line import ENVIRONMENT, PROGRAM, run
from support.pooler import pooling
from support.postgres import Server
from support.scripts import write_files

SCRIPT = "DROP TABLE IF EXISTS keep; CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\n2\n\\.\n"
LEFT = """SELECT datname FROM pg_database WHERE datname LIKE 'pgmulti%'
UNION ALL SELECT slot_name FROM pg_replication_slots"""

pytestmark = pytest.mark.parametrize("mode", ["session", "transaction"])


@pytest.fixture
def app(newest_server: Server) -> Iterator[str]:
    """A database that must come through untouched."""
    with newest_server.scratch() as name:
        newest_server.psql("CREATE TABLE keep AS SELECT 1", name)
        yield name
        relations = "SELECT relname FROM pg_class WHERE oid >= 16384 UNION ALL SELECT proname FROM pg_proc"
        assert newest_server.psql(f"{relations} WHERE oid >= 16384", name).stdout == "keep\n"


@pytest.mark.parametrize("options", [[], ["--isolate"], ["--allow-outside"]], ids=str)
def test_a_wildcard_to_one_database(
    pgbouncer: str, newest_server: Server, app: str, mode: str, options: list[str]
) -> None:
    with pooling(pgbouncer, newest_server, mode, {"*": f"dbname={app}"}) as dsn:
        done = run("verify", "--dsn", f"{dsn} dbname={app}", *options, "-", sql=SCRIPT)
        assert (done.returncode, newest_server.execute(LEFT).fetchall()) == (2, [])
    assert f'arrived in "{app}"' in done.stderr


def test_an_ordinary_entry(pgbouncer: str, newest_server: Server, app: str, mode: str) -> None:
    with pooling(pgbouncer, newest_server, mode, {app: ""}) as dsn:
        done = run("verify", "--dsn", f"{dsn} dbname={app}", "-", sql=SCRIPT)
        assert (done.returncode, newest_server.execute(LEFT).fetchall()) == (2, [])
    assert "cannot enter the scratch database (a pooler" in done.stderr


def test_a_plain_wildcard(pgbouncer: str, newest_server: Server, app: str, mode: str, tmp_path: Path) -> None:
    inserts = "INSERT INTO t VALUES (1);\n" * 8
    first = f"CREATE SCHEMA s; {SCRIPT}\\c\nBEGIN; {inserts} COMMIT; SELECT 1 / 0; SET search_path = nowhere;"
    write_files(tmp_path, {"a.sql": first, "b.sql": "INSERT INTO t VALUES (2); INSERT INTO s.t VALUES (3);"})
    with pooling(pgbouncer, newest_server, mode, {"*": ""}) as dsn:
        done = run("verify", "--dsn", f"{dsn} dbname={app}", "--set=search_path=s", "a.sql", "b.sql", cwd=tmp_path)
        assert (done.returncode, done.stderr, newest_server.execute(LEFT).fetchall()) == (0, "", [])
    assert done.stdout.endswith("0 disagreements, 11 agreed (10 of one row), 1 rejected\n")


def test_connect_must_arrive_where_it_says(pgbouncer: str, newest_server: Server, app: str, mode: str) -> None:
    with pooling(pgbouncer, newest_server, mode, {"other": f"dbname={app}", "*": ""}) as dsn:
        done = run("verify", "--dsn", f"{dsn} dbname={app}", "--allow-outside", "-", sql=f"\\c other\n{SCRIPT}")
        assert (done.returncode, newest_server.execute(LEFT).fetchall()) == (2, [])
    assert f'"other" arrived in "{app}"' in done.stderr


def test_ctrl_c_drops_the_slot(pgbouncer: str, newest_server: Server, app: str, mode: str, tmp_path: Path) -> None:
    (tmp_path / "slow.sql").write_text("SELECT pg_sleep(100);")
    with pooling(pgbouncer, newest_server, mode, {"*": ""}) as dsn:
        command = [PROGRAM, "verify", "--dsn", f"{dsn} dbname={app}", str(tmp_path / "slow.sql")]
        with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE) as process:
            while not newest_server.execute("SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sl%'").rowcount:
                assert process.poll() is None
                time.sleep(0.05)
            assert newest_server.execute("SELECT FROM pg_replication_slots").rowcount == 1
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        assert newest_server.execute(LEFT).fetchall() == []
