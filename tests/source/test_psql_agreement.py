"""A script leaves the tables that it leaves when psql runs it."""

from pathlib import Path

import pytest

import pgmulti
from support.postgres import Server
from support.scripts import write_files

A, B, C, D = (f"CREATE TABLE {name} (n int)" for name in "abcd")
OFF = "\\set AUTOCOMMIT off\n"
GO_ON = "\\set ON_ERROR_STOP off\n"
UNDO = "\\set ON_ERROR_ROLLBACK on\n"
LOCAL = "SET LOCAL search_path = s"
TRANSACTIONS = {
    "uncommitted at the end": f"{OFF}{A}; COMMIT; {B};",
    "rollback without begin": f"{OFF}{A}; ROLLBACK; {B}; END;",
    "begin is no second start": f"{OFF}{A}; BEGIN; {B}; ROLLBACK; {C}; COMMIT;",
    "own begin left open": f"{OFF}BEGIN; {A};",
    "uncommitted at connect": f"{OFF}{A};\n\\c\n{B}; COMMIT; {C};",
    "uncommitted at quit": f"{OFF}{A}; COMMIT; {B};\n\\q\nCOMMIT;",
    "switched on too late": f"{OFF}{A};\n\\set AUTOCOMMIT on\n{B};",
    "switched on after commit": f"{OFF}{A}; COMMIT;\n\\set AUTOCOMMIT\n{B};",
    "unset is off": f"{A};\n\\unset AUTOCOMMIT\n{B};",
    "a semicolon spoils the value": f"\\set AUTOCOMMIT off;\n{A}; ROLLBACK;",
    "saved and restored": f"\\set old :AUTOCOMMIT\n{OFF}{A}; ROLLBACK;\n\\set AUTOCOMMIT :old\n{B}; ROLLBACK;",
    "set local lasts": f"CREATE SCHEMA s;\n{OFF}{LOCAL}; {A}; COMMIT; {B}; COMMIT;",
    "savepoint begins": f"{OFF}SAVEPOINT x; {A}; ROLLBACK TO x; {B}; COMMIT;",
    "no begin before vacuum": f"{OFF}VACUUM;\n\\set AUTOCOMMIT on\n{A};",
    "no begin before an index": f"{A};\n{OFF}CREATE UNIQUE INDEX CONCURRENTLY ON a (n);\n\\set AUTOCOMMIT 1\n{B};",
    "begin before analyze": f"{A};\n{OFF}ANALYZE a;\n\\set AUTOCOMMIT on\n{B};",
    "gexec begins": f"{OFF}SELECT '{A}' \\gexec\nROLLBACK; {B}; COMMIT;",
    "include shares it": f"{OFF}\\ir part.sql\nROLLBACK; {A}; COMMIT;",
    "error aborts": f"{GO_ON}{OFF}{A}; {A}; {B}; COMMIT; {C}; COMMIT;",
    "error is undone": f"{GO_ON}{UNDO}BEGIN; {A}; {A}; {B}; COMMIT;",
    "error is undone without autocommit": f"{UNDO}{OFF}{A}; {A}; CREATE TABEL; {B}; COMMIT;",
    "interactive is off in a script": f"{GO_ON}\\set ON_ERROR_ROLLBACK interactive\nBEGIN; {A}; {A}; COMMIT; {B};",
    "own savepoints": f"{UNDO}BEGIN; {A}; SAVEPOINT x; {B}; {B}; ROLLBACK TO x; {C}; RELEASE x; {C}; COMMIT;",
    "too late to undo": f"{GO_ON}BEGIN; {A}; {A};\n{UNDO}{B}; COMMIT; {C};",
    "joined share settings": f"CREATE SCHEMA s; {LOCAL} \\; {A}; {B};",
    "joined fail together": f"{GO_ON}{A}; {B} \\; {A} \\; {C}; {D};",
    "joined roll back": f"{A} \\; ROLLBACK \\; {B};",
    "joined commit": f"{GO_ON}{A} \\; COMMIT \\; {B} \\; {A} \\; COMMIT \\; {C};",
    "joined begin": f"{A} \\; BEGIN \\; {B}; ROLLBACK; {C};",
    "joined are undone together": f"{UNDO}BEGIN; {A}; {B} \\; {A}; {C}; COMMIT;",
    "joined without autocommit": f"{OFF}{A} \\; COMMIT \\; {B};",
    "joined are reset together": f"{A} \\; {B} \\r\n{C};",
    "joined at the end": f"{A} \\; {B} \\;",
    "joined copy": f"{A} \\; COPY a FROM stdin \\;\n{B};\n1\n\\.\n{C};",
}
READING = {
    "variables are filled as read": "\\set t a\nCREATE TABLE :t\n\\set t b\n(n int) \\; CREATE TABLE :t (n int);",
    "repeated as it was sent": "\\set t a\nCREATE TABLE :t (n int) \\gdesc\n\\set t b\n\\g",
    "reset keeps the previous query": f"{A} \\gdesc\n{B} \\r\n\\g",
    "escapes": "\\set t '\\x61\\142\\q\\303\\251''\\t\\\\\\xg\\0z' x\nCREATE TABLE :\"t\" (n int);",
    "unclosed quote": "\\set t a b'c d\nCREATE TABLE :t (n int);",
    "set keeps a semicolon": '\\set t a;\nCREATE TABLE :"t" (n int);',
    "include": f"\\ir part.sql;;\n{A};",
    "include quoted": "\\include_relative 'part.sql';",
    "include by variable": "\\set f part.sql\n\\i :f; \\\\ " + A,
    "connect": f"{A};\n\\connect -;\n{B};",
    "no boolean": f"\\if true;\n{A};\n\\else\n{B};\n\\endif",
    "semicolon after a command": f"{A};\n\\q;\n{B};",
}
PREPARED = {
    "parse only": f"{A} \\parse p\n{B};",
    "parse and bind": f"{A} \\parse p\n{B} \\parse ''\n\\bind_named p \\g\n\\bind_named '' \\\\ ;\n{C};",
    "bind ignores the buffer": f"{A} \\parse p\n{B} \\bind_named p \\\\ ;",
    "parse and execute": f"{A} \\parse p\n{B} \\parse q\nDEALLOCATE q; EXECUTE p;",
    "closed": f"{A} \\parse p\n\\close_prepared p\n{B} \\parse p\n\\bind_named p \\g",
    "parameters": "SELECT $1::int n INTO a \\parse p\n\\bind_named p 1 \\g\nSELECT $1::int n INTO b \\bind 1 \\g",
    "prepare and bind": "PREPARE p AS SELECT 1 n INTO a;\n\\bind_named p \\g",
    "one at a time": f"{A} \\; {B} \\bind \\g\n{C};",
    "pipeline shares a SET": f"CREATE SCHEMA s;\n\\startpipeline\n{LOCAL}; {A};\n\\syncpipeline\n{B};\n\\endpipeline",
    "pipeline fails together": f"{GO_ON}\\startpipeline\n{A}; {A}; {B};\n\\syncpipeline\n{C};\n\\endpipeline\n{D};",
    "pipeline binds": f"\\startpipeline\n{A} \\parse p\n{B} \\bind \\sendpipeline\n"
    "\\bind_named p \\sendpipeline\n\\endpipeline",
    "pipeline without its end": f"{A};\n\\startpipeline\n{B}; {C};",
    "no pipeline": f"{A} \\bind \\sendpipeline\n\\r\n{B};",
}
SCRIPTS = TRANSACTIONS | READING | PREPARED
TABLES = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname IN ('public', 's')"


def left_by_psql(server: Server, script: Path, *options: str) -> set[str]:
    with server.scratch() as database:
        server.run("psql", "-Xq", *options, "-f", script, database, check=False, cwd=script.parent)
        return set(server.psql(TABLES, database).stdout.splitlines())


def certain_tables(report: pgmulti.Report) -> set[str]:
    assert {table.verdict for table in report.tables} <= {"multi"}
    return {table.target for table in report.tables}


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_same_tables_are_left(newest_server: Server, tmp_path: Path, name: str) -> None:
    if name in PREPARED and newest_server.major < 18:
        pytest.skip("needs psql 18")
    script = write_files(tmp_path, {"main.sql": SCRIPTS[name], "part.sql": f"{D};"}) / "main.sql"
    assert certain_tables(pgmulti.tables(script)) == left_by_psql(newest_server, script)


@pytest.mark.parametrize("single_transaction", [False, True])
def test_switches_from_the_command_line(newest_server: Server, tmp_path: Path, single_transaction: bool) -> None:
    script = write_files(tmp_path, {"main.sql": f"{A}; {A}; {B}; COMMIT; {C};"}) / "main.sql"
    variables = {"AUTOCOMMIT": "off", "ON_ERROR_ROLLBACK": "on", "ON_ERROR_STOP": "0"}
    options = [f"-v{name}={value}" for name, value in variables.items()] + ["-1"] * single_transaction
    report = pgmulti.tables(script, variables=variables, single_transaction=single_transaction)
    assert certain_tables(report) == left_by_psql(newest_server, script, *options)


def test_a_switch_needs_a_value_that_psql_takes() -> None:
    with pytest.raises(pgmulti.InputError, match="AUTOCOMMIT takes on or off"):
        pgmulti.tables(pgmulti.Source("a.sql", A), variables={"AUTOCOMMIT": "never"})


@pytest.mark.parametrize(
    "script",
    [
        "\\set AUTOCOMMIT `cat mode`\nALTER TABLE a ALTER n DROP DEFAULT;",
        "\\set AUTOCOMMIT :mode\nALTER TABLE a ALTER n DROP DEFAULT; ROLLBACK;",
        f"\\if :dry_run\n{OFF}\\endif\nALTER TABLE a ALTER n DROP DEFAULT;",
        f"{OFF}ALTER TABLE a ALTER n DROP DEFAULT;\n\\if :really\nCOMMIT;\n\\endif",
        "\\set more '\\\\i more.sql'\n:more\n",
    ],
)
def test_what_may_not_have_been_committed_is_unknown(script: str) -> None:
    report = pgmulti.tables(pgmulti.Source("a.sql", f"CREATE TABLE a (n float DEFAULT random());\n{script}"))
    assert [table.verdict for table in report.tables] == ["unknown"]


@pytest.mark.parametrize(
    "script",
    [
        f"-- café\n{A}; -- café\n-- café",
        f"\\echo café\n\\if false\nSELECT 'café';\n\\endif\n{A};",
        "CREATE TABLE a ( -- café\nn int);",
        f"/* one */\n-- café\n{A};",
        f"SELECT 1 \\; -- café\n{A};",
        f"/* café */ {A};",
        "CREATE TABLE a (/* -- café */ n int);",
        "CREATE TABLE a (n text DEFAULT $$ -- café\n$$);",
    ],
)
def test_bad_bytes_are_an_error_where_they_reach_the_server(server: Server, tmp_path: Path, script: str) -> None:
    (path := tmp_path / "main.sql").write_text(script, encoding="cp1252")
    report = pgmulti.tables(path, profile=f"pg{server.major}")
    is_refused = any(found.rule == "unreadable-input" for found in report.diagnostics)
    assert is_refused == (not left_by_psql(server, path))
