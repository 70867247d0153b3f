"""A plain `check` starts quickly, because it loads nothing that only other commands or broken SQL need."""

import pytest

from support.command_line import LOAD, MIGRATIONS, run

HEAVY_LIBRARIES = {"psycopg", "sqlglot", "pygls", "lsprotocol", "asyncio"}
OTHER_COMMANDS = {"pgmulti.lsp", "pgmulti.writes.replication", "pgmulti.server.connection"}


def imported_by(*arguments, sql=""):
    """The modules that the installed command loads, as Python itself lists them."""
    done = run(*arguments, sql=sql, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 1 and done.stdout, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("output", ["text", "json"])
def test_check_loads_no_heavy_library_and_no_other_command(output):
    modules = imported_by("check", MIGRATIONS, LOAD, "--format", output)
    assert "pglast" in modules
    assert modules & (HEAVY_LIBRARIES | OTHER_COMMANDS) == set()


def test_a_library_that_is_loaded_late_is_seen():
    assert "sqlglot" in imported_by("check", "-", sql="CREATE TABLE t (a int); INSERT INTO t VALUES (1) oops;")
