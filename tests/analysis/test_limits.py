"""A statement of any size gets an answer or a clear refusal, and the next is still judged."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import pgmulti
from pgmulti.cli import main
from pgmulti.source.reading import window
from pgmulti.syntax import limits
from support.command_line import PROGRAM, report, verdicts

pytestmark = pytest.mark.slow

TABLE = "CREATE TABLE t (a int, b text);\n"
NEXT = "\nCOPY t FROM stdin;\n"
TOO_DEEP, TOO_LARGE = (f"the statement is {problem} to analyze" for problem in ("nested too deeply", "too large"))


def with_default(expression: str) -> str:
    return f"CREATE TABLE d (a int DEFAULT {expression}, b int);\nCOPY d (b) FROM stdin;"


def operators(count: int) -> str:
    return "random()" + " + 1" * count


def cases(count: int) -> str:
    return "CASE WHEN true THEN " * count + "random()" + " END" * count


def union(count: int) -> str:
    return "INSERT INTO t (a) " + " UNION ALL ".join(["SELECT 1"] * count) + ";"


def judged(sql: str, command: str = "check") -> tuple[list[str], list[str]]:
    """In a process of its own, where an overflow of the C stack would show."""
    found = report(command, "-", sql=TABLE + sql + NEXT)
    refusals = [each["message"] for each in found["diagnostics"] if each["rule"] == "not-analyzed"]
    return [each["verdict"] for each in found.get("writes") or found["tables"]], refusals[:1]


ANSWERED = {
    "operators": with_default(operators(1500)),
    "cases": with_default(cases(600)),
    "calls": with_default("abs(" * 1000 + "random()" + ")" * 1000),
    "casts": with_default("random()" + "::int" * 1500),
    "arms": union(3000),
    "subqueries": "INSERT INTO t (a) SELECT " + "(SELECT " * 400 + "1" + ")" * 400 + " WHERE random() > 0;",
}
REFUSED = {
    "operators": with_default(operators(30_000)),
    "a few more operators": with_default(operators(1600)),
    "cases": with_default(cases(700)),
    "arms": union(20_000),
    "between": "COPY t FROM stdin WHERE " + "(" * 40 + "a" + " BETWEEN 1 AND 2)::int" * 40 + " = 1;",
}


@pytest.mark.parametrize("name", ANSWERED)
def test_deep_statements_are_answered(name: str) -> None:
    assert judged(ANSWERED[name]) == (["single", "multi"], [])


def test_the_audit_has_room_for_them_too() -> None:
    assert judged(ANSWERED["cases"], "tables") == (["single", "multi"], [])


@pytest.mark.parametrize("name", REFUSED)
def test_deeper_ones_are_refused(name: str) -> None:
    assert judged(REFUSED[name]) == (["unknown", "multi"], [TOO_DEEP])


def test_the_caller_keeps_its_recursion_limit() -> None:
    before = sys.getrecursionlimit()
    assert pgmulti.check(pgmulti.Source("deep.sql", ANSWERED["cases"])).writes[0].verdict == "single"
    assert sys.getrecursionlimit() == before


@pytest.mark.parametrize(("limit", "value"), [("MOST_TOKENS", 5000), ("MOST_TREE_BYTES", 50_000)])
def test_only_rows_of_literals_may_be_any_number(limit: str, value: int, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, limit, value)

    def check(row: str) -> pgmulti.Report:
        rows = ", ".join(row.format(n) for n in range(2000))
        return pgmulti.check(pgmulti.Source("rows.sql", f"{TABLE}INSERT INTO t VALUES {rows};{NEXT}"))

    literal, computed = check("({0}, 'žluť {0}')"), check("({0}, lower('žluť {0}'))")
    assert [(write.verdict, write.wal.rows) for write in literal.writes] == [("single", 2000), ("multi", None)]
    assert [write.verdict for write in computed.writes] == ["unknown", "multi"]
    assert (computed.diagnostics[0].message, computed.diagnostics[0].line) == (TOO_LARGE, 2)


def test_huge_ddl_that_does_not_parse_puts_the_tables_in_doubt() -> None:
    assert verdicts("-", sql=f"{TABLE}ALTER TABLE t ADD c int DEFAULT {'1 + ' * 200_000};{NEXT}") == ["unknown"]


def peak_of_check(path: Path) -> int:
    """Of a second run, when all is imported."""
    main(["check", str(path)])
    tracemalloc.start()
    try:
        assert main(["check", str(path)]) == 0
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("rows", "length", "count"), [(1, 3000, 2000), (300, 200, 100)])
def test_a_summary_keeps_no_write(rows: int, length: int, count: int, tmp_path: Path, capsys, monkeypatch) -> None:
    monkeypatch.setattr(window, "CHUNK", 10_000)
    values = ", ".join([f"(1, '{'x' * length}')"] * rows)
    (tmp_path / "dump.sql").write_text(TABLE + f"INSERT INTO t VALUES {values};\n" * count)
    assert peak_of_check(tmp_path / "dump.sql") < 3_000_000
    assert f"pg18: {count:,} writes" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["check", "-"], ["tables", "-"], ["tables", "--schema", "/dev/stdin"]])
def test_a_long_dump_in_a_pipe_names_its_version_and_is_read_to_its_end(command: list[str]) -> None:
    data = "1\ta\n" * 400_000
    last = "CREATE TABLE late (a int, b float8 DEFAULT random());\nCOPY late (a) FROM stdin;\n\\.\n"
    dump = f"-- Dumped from database version 12.3\n{TABLE}COPY t FROM stdin;\n{data}\\.\n{last}"
    dump += "-- PostgreSQL database dump complete\n"
    summary = subprocess.run([PROGRAM, *command], input=dump, capture_output=True, text=True).stdout.splitlines()[-1]
    assert summary.startswith("pg12: 2 ") and "(1 batched, 1 row by row)" in summary
