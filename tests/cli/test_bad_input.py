"""Bad input gives a diagnostic, or one line and exit status 2. `run` itself fails on a traceback."""

import gzip
import random
import socket
from pathlib import Path

import pytest

from support.command_line import LOAD, refusal, report, run, verdicts

GOOD = "CREATE TABLE t (a int);\nCOPY t FROM 'rows';\n"


def errors(document: dict) -> list[tuple[str, int, int]]:
    found = (each for each in document["diagnostics"] if each["severity"] == "error")
    return [(each["rule"], each["line"], each["column"]) for each in found]


@pytest.mark.parametrize(
    ("bad", "line", "column"),
    [
        ("SELEC 1;", 1, 1),
        ("CREATE TABLE u (\n  a int,,\n  b int);", 2, 9),
        ("SELECT '日本語' FROM FROM;", 1, 19),
        ("SELECT 1; SELECT 1 1;", 1, 20),
    ],
)
def test_a_syntax_error_has_its_place_and_the_rest_is_judged(bad: str, line: int, column: int) -> None:
    document = report("check", "-", sql=f"{bad}\n{GOOD}")
    assert errors(document) == [("syntax-error", line, column)]
    assert [write["verdict"] for write in document["writes"]] == ["multi"]


@pytest.mark.parametrize("rest", ["SELECT 'open", 'SELECT "open', "SELECT $$open", "/* open", "SELECT (1"])
def test_a_file_that_ends_too_soon(rest: str) -> None:
    document = report("check", "-", sql=GOOD + rest)
    assert [error[:2] for error in errors(document)] == [("syntax-error", 3)]
    assert document["writes"][0]["verdict"] == "multi"


def test_broken_ddl_puts_only_its_own_table_in_doubt() -> None:
    sql = "CREATE TABLE u (a int); ALTER TABLE u ADD b float8 DEFALT random(); COPY u (a) FROM 'rows';\n" + GOOD
    assert verdicts("-", sql=sql) == ["unknown", "multi"]


def test_a_rejected_statement_aborts_its_transaction_only_if_the_script_goes_on_after_errors() -> None:
    sql = "BEGIN;\nCREATE TABLE t (a int);\nCREATE TABLE t (a int);\nCOMMIT;\nCOPY t FROM 'rows';"
    assert errors(report("check", "-", sql=sql)) == [("rejected-statement", 3, 1)]
    assert verdicts("-", sql=sql) == ["multi"]
    assert verdicts("-", sql="\\set ON_ERROR_STOP off\n" + sql) == ["unknown"]


@pytest.mark.parametrize("number", ["0", "-1.5"])
def test_a_number_where_a_definition_needs_a_name(number: str) -> None:
    definitions = """
        CREATE AGGREGATE a(int) (sfunc = N, stype = int);
        CREATE AGGREGATE b(int) (sfunc = +, stype = N, mstype = N, msfunc = true);
        CREATE AGGREGATE c (basetype = N, sfunc = int4pl, stype = int);
        CREATE TYPE d AS RANGE (subtype = N);
        CREATE TYPE e AS RANGE (subtype = int, subtype_diff = N, multirange_type_name = N);
        CREATE TYPE f (input = N, output = N);
        CREATE OPERATOR + (function = N, leftarg = int, rightarg = N);
    """
    assert verdicts("-", sql=definitions.replace("= N", f"= {number}") + GOOD) == ["multi"]


def test_a_statement_too_deep_to_analyze() -> None:
    assert verdicts("-", sql=f"SELECT {' + '.join(['1'] * 5000)};\n{GOOD}") == ["multi"]


def test_missing_input(tmp_path: Path) -> None:
    assert refusal("check", LOAD, "missing.sql") == "missing.sql: no such file or folder"
    assert refusal("check", LOAD, "--schema", "missing.sql") == "missing.sql: no such file or folder"
    assert refusal("check", "two\nlines.sql") == r"two\nlines.sql: no such file or folder"
    assert refusal("tables", tmp_path).startswith(f"{tmp_path}: the folder holds no ")


def test_an_unknown_profile() -> None:
    assert refusal("check", LOAD, "--profile", "pg9").startswith('unknown profile "pg9"; choose from pg10, pg11')


def test_a_file_that_cannot_be_opened(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # File modes do not stop root, but no one can open a socket or a dangling link.
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as own:
        own.bind("socket.sql")
    assert refusal("check", "socket.sql", cwd=tmp_path).startswith("socket.sql: ")
    Path("folder").mkdir()
    Path("folder/1.sql").symlink_to("gone.sql")
    assert refusal("check", "folder", cwd=tmp_path).startswith("folder/1.sql: ")


@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_a_bad_byte_costs_one_statement(byte: bytes, tmp_path: Path) -> None:
    (tmp_path / "a.sql").write_bytes(b"SELECT 'a" + byte + b"';\n" + GOOD.encode())
    document = report("check", tmp_path)
    assert errors(document) == [("unreadable-input", 1, 10)]
    assert [write["verdict"] for write in document["writes"]] == ["multi"]


@pytest.mark.parametrize(
    "content",
    [random.Random(0).randbytes(4096), bytes(4096), gzip.compress(GOOD.encode() * 99)[:-20], b"\x1f\x8b\x08\x00" * 9],
    ids=["noise", "zeros", "truncated gzip", "damaged gzip"],
)
def test_a_binary_file(content: bytes, tmp_path: Path) -> None:
    (tmp_path / "a.sql").write_bytes(content)
    done = run("check", "a.sql", cwd=tmp_path)
    if done.returncode == 2:
        assert refusal("check", "a.sql", cwd=tmp_path).startswith("a.sql: ")
    else:
        assert done.returncode == 1 and "error[unreadable-input]" in done.stdout
        assert "\x1b" not in done.stdout
