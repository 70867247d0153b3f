"""Commands, options and exit status."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from support.command_line import ENVIRONMENT, LOAD, MIGRATIONS, PROGRAM, refusal, report, run, verdicts

COPY = "COPY t FROM 'rows';\n"
TABLE = "CREATE TABLE t (a int);\n"
FINDINGS = {
    "clean": TABLE + COPY,
    "note": COPY,
    "warning": "CREATE TABLE t (a int, b float8 DEFAULT random()); COPY t (a) FROM 'rows';",
    "error": TABLE + TABLE,
}


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ((), {"warning", "error"}),
        (("--fail-on", "error"), {"error"}),
        (("--fail-on", "note"), {"note", "warning", "error"}),
        (("--fail-on", "never"), set()),
    ],
)
def test_exit_status(options: tuple[str, ...], failing: set[str]) -> None:
    statuses = {name: run("check", "-", *options, sql=sql).returncode for name, sql in FINDINGS.items()}
    assert statuses == {name: int(name in failing) for name in FINDINGS}


def test_a_write_that_can_never_batch_is_counted_and_is_no_finding() -> None:
    sql = TABLE + "INSERT INTO t VALUES (1), (2);"
    done = run("check", "-", "--fail-on", "note", sql=sql)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "pg18: 1 write (1 of a kind that never batches); no findings (--all lists every write)\n"
    assert run("check", "-", "--all", sql=sql).stdout.startswith("-:2:1: single insert public.t [no-multi-insert-path]")


def test_schema_is_replayed_but_not_reported_on() -> None:
    assert {write["path"] for write in report("check", "--schema", MIGRATIONS, LOAD)["writes"]} == {LOAD}
    assert verdicts("--schema", MIGRATIONS, LOAD) == ["multi", "single", "mixed", "single"]


def test_tables_lists_blocked_tables_first_and_takes_a_schema_alone() -> None:
    for arguments in ([MIGRATIONS], ["--schema", MIGRATIONS]):
        assert [(table["target"], table["verdict"]) for table in report("tables", *arguments)["tables"]] == [
            ("public.parcel", "single"),
            ("public.scan", "mixed"),
            ("public.customer", "multi"),
        ]


def test_files_build_on_each_other_unless_isolated(tmp_path: Path) -> None:
    (tmp_path / "2_table.sql").write_text(TABLE)
    (tmp_path / "10_load.sql").write_text(COPY)
    assert verdicts(tmp_path) == ["multi"]
    assert verdicts(tmp_path, "--isolate") == ["unknown"]
    assert verdicts("10_load.sql", "2_table.sql", cwd=tmp_path) == ["unknown"]
    assert verdicts("2_table.sql", "--profile", "pg12", "10_load.sql", cwd=tmp_path) == ["multi"]


def test_each_file_has_its_own_settings_and_temporary_tables(tmp_path: Path) -> None:
    (tmp_path / "1.sql").write_text(
        f"BEGIN; {TABLE} CREATE TEMP TABLE gone (a int); CREATE SCHEMA s; SET search_path = s;"
    )
    (tmp_path / "2.sql").write_text(COPY + "COPY gone FROM 'rows';")
    assert verdicts(tmp_path) == ["multi", "unknown"]


def test_single_transaction_keeps_set_local() -> None:
    sql = "CREATE SCHEMA s; SET LOCAL search_path = s;" + TABLE
    assert report("tables", "-", sql=sql)["tables"][0]["target"] == "public.t"
    assert report("tables", "-", "--single-transaction", sql=sql)["tables"][0]["target"] == "s.t"


def test_set_and_var() -> None:
    [table] = report("tables", "-", "--set", "search_path=app", "--var", "name=t", sql="CREATE TABLE :name ();")[
        "tables"
    ]
    assert table["target"] == "app.t"


def test_a_dump_chooses_the_profile_unless_one_is_given(tmp_path: Path) -> None:
    dump = tmp_path / "dump.sql"
    dump.write_text("--\n-- PostgreSQL database dump\n--\n\n-- Dumped from database version 13.23\n" + TABLE)
    assert report("tables", dump)["profile"] == "pg13"
    assert report("tables", dump, "--profile", "pg16")["profile"] == "pg16"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check"], "nothing to read"),
        (["tables"], "nothing to read"),
        (["chekc"], "invalid choice: 'chekc'"),
        (["check", LOAD, "--prof", "pg12"], "unrecognized arguments: --prof ... (see `pgmulti check --help`)"),
        (["check", LOAD, "--set", "timezone"], "expected NAME=VALUE, but there is no ="),
        (["check", LOAD, "--set", "zone=UTC"], 'unknown setting "zone"; choose from timezone'),
        (["explain", "volatile-defualt"], 'did you mean "volatile-default"?'),
        (["explain", "zzz"], "`pgmulti rules` lists them"),
    ],
)
def test_misuse(arguments: list[str], words: str) -> None:
    assert words in refusal(*arguments)


@pytest.mark.parametrize("command", [[], ["check"], ["tables"], ["rules"], ["profiles"], ["explain"]])
def test_help(command: list[str]) -> None:
    done = run(*command, "--help")
    assert done.returncode == 0
    assert done.stdout.startswith(" ".join(["usage: pgmulti", *command]))


def test_version_from_the_script_and_the_module() -> None:
    module = subprocess.check_output([sys.executable, "-m", "pgmulti", "--version"], text=True)
    assert run("--version").stdout == module == f"pgmulti {version('pgmulti')}\n"


def test_a_reader_that_stops_early_is_no_error(tmp_path: Path) -> None:
    (tmp_path / "many.sql").write_text(TABLE + COPY * 3000)
    command = [PROGRAM, "check", "--all", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
